"""The calls of one beat: those that await the engine's answer, and the latest that have had it."""

from collections import OrderedDict
from collections.abc import Container, Mapping
from itertools import takewhile

from . import limits
from .call import Call
from .events import Notice, Reason
from .rules import Rules
from .segment import Origin, Outbox, Segment

TOO_MANY = f"gave up on a call, because {limits.AWAITED_CALLS} others still await their results"
_LABEL_BYTES = 1024  # a kind and a speaker, which are not worth adding up


class Calls:
    def __init__(self, rules: Rules, outbox: Outbox) -> None:
        self.awaited: dict[str, Call] = {}  # in the order of their starts
        self._answered: OrderedDict[tuple[str | None, str], tuple[Origin, Segment | None]] = OrderedDict()
        self._rules = rules
        self._outbox = outbox

    def start(self, id: str) -> Call | None:
        self.drop(id, "cut")
        if len(self.awaited) >= limits.AWAITED_CALLS:
            self._outbox.add(Notice(TOO_MANY))
            return None
        call = self.awaited[id] = Call(self._rules, self._outbox, id)
        return call

    def feed(self, call: Call, fragment: str) -> None:
        """Segments open in the order of their calls, even when the deltas of two blocks alternate."""
        if self.awaited.get(call.id) is not call:
            return
        calls = self.awaited.values()
        call.feed(fragment, may_open=call.segment is not None or not self._must_wait(call))
        if call.held_bytes > _LABEL_BYTES and sum(other.held_bytes for other in calls) > limits.WAITING_BYTES:
            call.stall()

    def confirm(self, id: str, arguments: Mapping[str, object], origin: Origin) -> None:
        call = self.awaited.get(id)
        is_repeat = call.confirmed if call else (origin.message_id, id) in self._answered
        if is_repeat or not (call := call or self.start(id)):
            return
        call.origin = origin
        shown_as = call.segment and call.segment.number
        call.confirm(arguments)
        if call.segment and call.segment.number != shown_as:
            self._requeue_after(call)
        elif not call.segment:
            del self.awaited[id]

    def answer(self, id: str, accepted: bool) -> Call | None:
        """Returns the call if this put it in the story."""
        call = self.awaited.pop(id, None)
        if call is None:
            return None
        if accepted and call.segment and call.written:
            call.segment.commit()
        else:
            call.retract("cut" if accepted else "rejected")
        self._answered[call.origin.message_id, id] = call.origin, call.segment
        if len(self._answered) > limits.REMEMBERED_CALLS:
            self._answered.popitem(last=False)
        return call if call.segment else None

    def drop(self, id: str, reason: Reason) -> None:
        if call := self.awaited.pop(id, None):
            call.retract(reason)

    def supersede(self, row_uuids: Container[str | None], ids: Container[str] = ()) -> None:
        """Takes back the calls of these rows, and those with these ids, even if the engine has accepted them."""
        for call in list(self.awaited.values()):
            if call.origin.row_uuid in row_uuids or call.id in ids:
                self.drop(call.id, "superseded")
        for (_, id), (origin, segment) in self._answered.items():
            if segment and (origin.row_uuid in row_uuids or id in ids):
                segment.retract("superseded")

    def _must_wait(self, call: Call) -> bool:
        earlier = takewhile(lambda other: other is not call, self.awaited.values())
        return any(other.yet_to_open for other in earlier)

    def _requeue_after(self, call: Call) -> None:
        """Its segment is the newest now, so the previews of later calls must follow it again."""
        for later in reversed(self.awaited.values()):
            if later is call:
                break
            if not later.confirmed and later.segment and later.segment.number:
                later.retract("revised")
