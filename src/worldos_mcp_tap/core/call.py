"""One call of an allowed tool: which of its arguments is prose, and when that may be shown."""

from collections.abc import Mapping

from . import limits
from .arguments import ArgumentDecoder, TooDeep
from .events import Notice, Reason
from .rules import Rules
from .segment import TOO_LONG, Origin, Outbox, Segment
from .text import mend

TOO_DEEP = f"gave up on a call whose arguments nest more than {limits.NESTING} levels deep"


class Call:
    """Deltas give a preview. The final input is the authority, and puts right whatever they got wrong."""

    def __init__(self, rules: Rules, outbox: Outbox, id: str) -> None:
        self.id = id
        self.origin = Origin(None, None)
        self.segment: Segment | None = None
        self.text = ""  # the final prose, kept only for a reply to be compared with
        self.stopped_whole = False
        self.confirmed = False
        self.held_bytes = 0
        self._rules = rules
        self._outbox = outbox
        self._decoder: ArgumentDecoder | None = ArgumentDecoder(("kind", "speaker", *rules.fields))
        self._values: dict[str, bytearray] = {}  # all but the field on show
        self._unfinished: str | None = None  # the key whose value is still arriving
        self._field_on_show: str | None = None
        self._given_up = False

    @property
    def yet_to_open(self) -> bool:
        """It is being written, and may still open a segment."""
        if self._decoder is None or self._decoder.done:
            return False
        if self.segment:
            return not self.segment.number and not self.segment.flushed
        return self._finished("kind") is None or self._kind() is not None

    @property
    def written(self) -> bool:
        return self.segment is not None and self.segment.closed

    def feed(self, fragment: str, may_open: bool = True) -> None:
        if self._decoder is None:
            return
        try:
            pieces = self._decoder.feed(fragment)
        except TooDeep:
            self._give_up(TOO_DEEP)
            return
        except ValueError:
            self.retract("invalid")
            return
        for key, text, starts, ends in pieces:
            if self.segment and key == self._field_on_show and not starts:
                self.segment.write(text, last=ends)
            else:
                self._hold(key, text, starts, ends)
        if self._decoder and not self.segment and may_open:
            self._start_showing(self._decoder.done)
        if self.segment and self.segment.source.size > limits.SEGMENT_BYTES:
            self._give_up(TOO_LONG)
        if self._decoder and self._decoder.done and self.segment:
            self.segment.close(self._finished("speaker") or None)
            self.stall()

    def stall(self) -> None:
        """Takes no more deltas. After a lost one, there is no telling which argument the next belongs to."""
        self._decoder = None
        self._values, self.held_bytes = {}, 0

    def confirm(self, arguments: Mapping[str, object]) -> None:
        """Takes the final input."""
        self.confirmed = True
        self.stall()
        kind = self._rules.allowed_kind(arguments.get("kind"))
        text = next((value for field in self._rules.fields if (value := _string(arguments, field))), "")
        speaker = _string(arguments, "speaker") or None
        if self._given_up or not kind or not text:
            self.retract("revised" if self.written else "cut")
            return
        data = text.encode()
        if len(data) > limits.SEGMENT_BYTES:
            self._give_up(TOO_LONG)
            return
        if self.segment and not self._leads_to(self.segment, kind, speaker, data):
            self.retract("revised")
        self.segment = self.segment or Segment(self._outbox, kind, speaker, self.id)
        if not self.segment.flushed:
            sent = self.segment.source.size
            self.segment.write(data[sent:].decode() if sent else text, last=True)
        self.segment.close(speaker)
        if self._rules.reply_text:
            self.text = text[: limits.COMPARED_CHARACTERS]

    def retract(self, reason: Reason) -> None:
        self.stall()
        if self.segment:
            self.segment.retract(reason)
            self.segment = None

    def _give_up(self, notice: str) -> None:
        self._given_up = True
        self._outbox.add(Notice(notice))
        self.retract("limit")

    def _hold(self, key: str, text: str, starts: bool, ends: bool) -> None:
        """Keeps a piece of a value that is not on show."""
        if starts:
            self.held_bytes -= len(self._values.get(key, b""))
            self._values[key] = bytearray()
        data = text.encode()
        self._values.setdefault(key, bytearray()).extend(data)
        self.held_bytes += len(data)
        self._unfinished = None if ends else key
        if self.segment and self._field_on_show:
            if key == "kind" and ends and self._has_other_kind(self.segment, self._kind()):
                self.retract("revised")
            elif key == self._field_on_show or (text and key in self._better_than(self._field_on_show)):
                self.segment.retract("revised")
                self.segment = None

    def _start_showing(self, done: bool) -> None:
        kind = self._kind()
        field = next((field for field in self._rules.fields if self._values.get(field)), None)
        if not kind or not field:
            return
        may_be_replaced = not done and any(better not in self._values for better in self._better_than(field))
        if field in self._rules.asides and may_be_replaced:
            return
        self._field_on_show = field
        self.segment = Segment(self._outbox, kind, self._finished("speaker") or None, self.id)
        value = self._values.pop(field)
        self.held_bytes -= len(value)
        self.segment.write(value.decode(), last=field != self._unfinished)

    def _leads_to(self, segment: Segment, kind: str, speaker: str | None, data: bytes) -> bool:
        """Whether the preview is right as far as it goes."""
        if self._has_other_kind(segment, kind) or not segment.source.starts(data):
            return False
        if segment.closed and segment.speaker != speaker:
            return False
        return not segment.flushed or segment.source.size == len(data)

    def _has_other_kind(self, segment: Segment, kind: str | None) -> bool:
        return kind != segment.kind and "*" not in self._rules.kinds

    def _better_than(self, field: str) -> tuple[str, ...]:
        return self._rules.fields[: self._rules.fields.index(field)]

    def _kind(self) -> str | None:
        return self._rules.allowed_kind(self._finished("kind"))

    def _finished(self, key: str) -> str | None:
        return self._values[key].decode() if key in self._values and key != self._unfinished else None


def _string(arguments: Mapping[str, object], key: str) -> str:
    value = arguments.get(key)
    return mend(value) if isinstance(value, str) else ""
