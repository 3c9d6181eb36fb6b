"""Follows the rows of one beat, and tells each call and reply what they mean for it."""

from collections import deque

from . import limits
from .call import Call
from .calls import Calls
from .events import End, Event, Explain, Outcome, Reason
from .replies import Replies, TextBlock
from .rows import Row, object_at, objects_at, string_at, strings_at
from .rules import Rules
from .segment import Origin, Outbox

# The model stopped of its own accord, or was stopped. A stop reason that is neither is not passed on.
_FINISHED = ("end_turn", "tool_use", "stop_sequence", "pause_turn")
_BROKEN_OFF: dict[str | None, Reason] = {
    "max_tokens": "max_tokens",
    "refusal": "refusal",
    "model_context_window_exceeded": "max_tokens",
}
_MESSAGES_KEPT = 4


class Message:
    """One response of the API. Its `message_delta` may come after the next has begun."""

    def __init__(self, id: str | None) -> None:
        self.id = id
        self.output_tokens = 0
        self.broken_off: list[int] = []
        self.text_blocks: dict[int, TextBlock] = {}
        self.finished = False


class Turn:
    def __init__(self, rules: Rules, events: list[Event]) -> None:
        self.open_blocks: dict[int, Call | TextBlock] = {}  # only those that may hold prose
        self.ended = False
        self._rules = rules
        self._outbox = Outbox(events, rules.guard)
        self.calls = Calls(rules, self._outbox)
        self._replies = Replies(self._outbox) if rules.reply_text else None
        self._streaming = Message(None)
        self._messages = deque([self._streaming], maxlen=_MESSAGES_KEPT)
        self._output_tokens = 0
        self._stop_reason: str | None = None

    def take_arguments(self, index: int, fragment: str) -> None:
        if isinstance(block := self.open_blocks.get(index), Call):
            self.calls.feed(block, fragment)

    def is_final_input(self, row: Row) -> bool:
        """Whether this row has the final input of the only open block."""
        call, *others = self.open_blocks.values()
        if others or not isinstance(call, Call) or row.get("type") != "assistant" or row.get("parent_tool_use_id"):
            return False
        return call.id in map(self._allowed_call_id, objects_at(object_at(row, "message"), "content"))

    def lose_delta(self) -> None:
        for block in self.open_blocks.values():
            block.stall()

    def answer(self, id: str, accepted: bool) -> None:
        if (call := self.calls.answer(id, accepted)) and self._replies:
            self._replies.note_logged(call.text)

    def end(self, outcome: Outcome) -> None:
        self._finish_message()
        for id in list(self.calls.awaited):
            self.calls.drop(id, "unanswered")
        if self._replies:
            self._replies.settle(outcome == "ok")
        self._outbox.add(End(outcome, self._stop_reason, self._output_tokens, self._outbox.guarded_characters))
        self.ended = True

    def _message_start(self, event: Row, row: Row) -> None:
        self._abandon()
        self._streaming = self._message(string_at(object_at(event, "message"), "id"), is_new=True)
        self._outbox.broken_off = self._streaming.broken_off

    def _block_start(self, event: Row, row: Row) -> None:
        index, head = event.get("index"), object_at(event, "content_block")
        if not isinstance(index, int):
            return
        self._cut(index)
        if id := self._allowed_call_id(head):
            if call := self.calls.start(id):
                self.open_blocks[index] = call
        elif self._replies and head.get("type") == "text" and len(self._streaming.text_blocks) < limits.AWAITED_CALLS:
            self.open_blocks[index] = self._streaming.text_blocks[index] = TextBlock(self._replies)

    def _block_delta(self, event: Row, row: Row) -> None:
        match event:
            case {"index": int(index), "delta": {"type": "input_json_delta", "partial_json": str(fragment)}}:
                self.take_arguments(index, fragment)
            case {"index": int(index), "delta": {"type": "text_delta", "text": str(fragment)}}:
                if isinstance(block := self.open_blocks.get(index), TextBlock):
                    block.feed(fragment)

    def _block_stop(self, event: Row, row: Row) -> None:
        index = event.get("index")
        if isinstance(index, int) and isinstance(call := self.open_blocks.get(index), Call):
            call.feed("")
            # The CLI stops dead blocks too. An SDK sends no final input, so there a stop is all that a call gets.
            call.stopped_whole = call.written

    def _message_delta(self, event: Row, row: Row) -> None:
        message = self._message(string_at(row, "api_message_id"))
        stop_reason = string_at(object_at(event, "delta"), "stop_reason")
        if stop_reason and message is self._streaming:
            self._finish_message(_BROKEN_OFF.get(stop_reason, "cut"))
        self._count(message, stop_reason, object_at(event, "usage"))

    def _message_stop(self, event: Row, row: Row) -> None:
        if self._message(string_at(row, "api_message_id")) is not self._streaming:
            return
        self._finish_message()
        if isinstance(first := object_at(row, "abandoned_blocks").get("from_block_index"), int):
            for index in [index for index in self.open_blocks if index >= first]:
                self._cut(index)
            if self._replies:
                self._replies.retract_from([b for at, b in self._streaming.text_blocks.items() if at >= first], "cut")

    def _assistant(self, body: Row, row: Row) -> None:
        whole = object_at(row, "message") or row
        origin = Origin(string_at(whole, "id"), string_at(row, "uuid"))
        blocks = objects_at(whole, "content")
        calls = {id: object_at(block, "input") for block in blocks if (id := self._allowed_call_id(block))}
        for index, block in list(self.open_blocks.items()):
            if isinstance(block, Call) and block.id in calls:
                del self.open_blocks[index]
        if "supersedes" in row:
            self._supersede(strings_at(row, "supersedes"))
        message = self._message(origin.message_id) if self._streaming.id else self._streaming
        if stop_reason := string_at(whole, "stop_reason"):
            self._count(message, stop_reason, object_at(whole, "usage"))
        if row.get("aborted"):
            self._abandon()
            self._supersede([origin.row_uuid] if origin.row_uuid else [])
            self.calls.supersede((), calls)
            return
        if message is not self._streaming:  # the CLI asked again without streaming, or gave up
            self._abandon()
        for id, arguments in calls.items():
            self.calls.confirm(id, arguments, origin)
        if self._replies:
            for text in [string_at(block, "text") for block in blocks if block.get("type") == "text"]:
                self._replies.confirm(message.text_blocks.values(), text or "", origin)

    def _user(self, body: Row, row: Row) -> None:
        for block in objects_at(object_at(row, "message") or row, "content"):
            if block.get("type") == "tool_result" and (id := string_at(block, "tool_use_id")):
                self.answer(id, accepted=not block.get("is_error"))

    def _system(self, body: Row, row: Row) -> None:
        if row.get("subtype") == "api_retry":
            self._abandon()
        self._supersede(strings_at(row, "retracted_message_uuids"))

    def _error(self, body: Row, row: Row) -> None:
        self._abandon()

    def _result(self, body: Row, row: Row) -> None:
        failed = row.get("is_error") or row.get("api_error_status") or row.get("subtype", "success") != "success"
        self.end("error" if failed else "ok")

    def _allowed_call_id(self, block: Row) -> str | None:
        name = string_at(block, "name") if block.get("type") == "tool_use" else None
        return string_at(block, "id") if name and self._rules.allows_tool(name) else None

    def _message(self, id: str | None, is_new: bool = False) -> Message:
        if not is_new:
            if id is None or id == self._streaming.id:
                return self._streaming
            if known := next((message for message in self._messages if message.id == id), None):
                return known
        self._messages.append(Message(id))
        return self._messages[-1]

    def _count(self, message: Message, stop_reason: str | None, usage: Row) -> None:
        tokens = usage.get("output_tokens")
        if isinstance(tokens, int) and message.output_tokens < tokens < 1 << 32:
            self._output_tokens += tokens - message.output_tokens
            message.output_tokens = tokens
        if message is self._messages[-1] and stop_reason in (*_FINISHED, *_BROKEN_OFF):
            self._stop_reason = stop_reason
        if stop_reason and stop_reason in _BROKEN_OFF:
            while message.broken_off:
                self._outbox.add(Explain(message.broken_off.pop(0), _BROKEN_OFF[stop_reason]))

    def _supersede(self, row_uuids: list[str]) -> None:
        if row_uuids:
            self.calls.supersede(set(row_uuids))
            if self._replies:
                self._replies.supersede(set(row_uuids))

    def _finish_message(self, reason: Reason = "cut") -> None:
        self._streaming.finished = True
        for index, block in list(self.open_blocks.items()):
            if not (isinstance(block, Call) and block.stopped_whole):
                self._cut(index, reason)

    def _abandon(self) -> None:
        """No more of the streaming message will come. Calls whose final input has come still count."""
        for index in list(self.open_blocks):
            self._cut(index)
        if self._replies and not self._streaming.finished:
            self._replies.retract_from(self._streaming.text_blocks.values(), "cut")

    def _cut(self, index: int, reason: Reason = "cut") -> None:
        block = self.open_blocks.pop(index, None)
        if isinstance(block, TextBlock):
            block.retract_unclosed()
        elif block and not block.confirmed:
            self.calls.drop(block.id, reason)


# Each takes the API's event (the row itself, if it wraps none), and the row.
HANDLERS = {
    "message_start": Turn._message_start,
    "content_block_start": Turn._block_start,
    "content_block_delta": Turn._block_delta,
    "content_block_stop": Turn._block_stop,
    "message_delta": Turn._message_delta,
    "message_stop": Turn._message_stop,
    "error": Turn._error,
    "assistant": Turn._assistant,
    "user": Turn._user,
    "system": Turn._system,
    "result": Turn._result,
}
