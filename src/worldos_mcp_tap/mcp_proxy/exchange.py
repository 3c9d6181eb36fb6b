"""Watches the messages that pass, and pairs each answer with its request."""

import json
import threading
from collections.abc import Callable
from itertools import count

from ..core.events import Event
from ..core.rows import Row, object_at, string_at
from ..core.rules import Rules
from ..core.tap import Tap
from .listing import rewrite_answers, streamed_name

Publish = Callable[[Callable[[Tap], list[Event]]], None]
RequestId = str | int | float

_MOST_REQUESTS = 4096  # past this, the oldest was surely never going to be answered


class Exchange:
    """The two directions run in threads of their own, so each holds the lock while it looks at a line."""

    def __init__(self, rules: Rules, contract: str, publish: Publish | None) -> None:
        self.lock = threading.Lock()
        self.unanswered: dict[RequestId, tuple[str, str | None]] = {}  # the method, and the id of a published call
        self._rules = rules
        self._contract = contract
        self._publish = publish
        self._serial = count(1)

    def from_client(self, line: bytes) -> bytes:
        with self.lock:
            for message in _messages(line):
                method, id, params = string_at(message, "method"), _id(message, "id"), object_at(message, "params")
                if method == "notifications/cancelled":
                    self._settle(_id(params, "requestId"), accepted=False)
                elif method and id is not None:
                    self._settle(id, accepted=False)
                    self.unanswered[id] = method, self._publish_call(params) if method == "tools/call" else None
                    if len(self.unanswered) > _MOST_REQUESTS:
                        self._settle(next(iter(self.unanswered)), accepted=False)
        return line

    def from_engine(self, line: bytes) -> bytes:
        with self.lock:
            messages = _messages(line) if self.unanswered else []
            if any(map(self._is_listing, messages)):
                line = rewrite_answers(line, self._is_listing, self._rules, self._contract)
            for message in messages:
                if "method" not in message:  # the engine's own requests have ids of their own
                    self._settle(_id(message, "id"), _is_success(message))
        return line

    def _is_listing(self, message: Row) -> bool:
        id = _id(message, "id")
        return "method" not in message and id in self.unanswered and self.unanswered[id][0] == "tools/list"

    def _publish_call(self, params: Row) -> str | None:
        if not self._publish or not (name := streamed_name(self._rules, string_at(params, "name"))):
            return None
        id = f"mcp_{next(self._serial)}"
        self._publish(lambda tap: tap.call(id, name, object_at(params, "arguments")))
        return id

    def _settle(self, request: RequestId | None, accepted: bool) -> None:
        _, call = self.unanswered.pop(request, ("", None)) if request is not None else ("", None)
        if call and self._publish:
            self._publish(lambda tap: tap.answer(call, accepted=accepted))


def _messages(line: bytes) -> list[Row]:
    try:
        parsed = json.loads(line.decode("utf-8-sig", "surrogateescape"))
    except (ValueError, RecursionError):
        return []
    return [message for message in (parsed if isinstance(parsed, list) else [parsed]) if isinstance(message, dict)]


def _id(message: Row, key: str) -> RequestId | None:
    id = message.get(key)
    return id if isinstance(id, RequestId) else None


def _is_success(answer: Row) -> bool:
    result = answer.get("result")
    # An engine that asks for more input has not run the tool yet. The client will call it again.
    return isinstance(result, dict) and not result.get("isError") and result.get("resultType") != "input_required"
