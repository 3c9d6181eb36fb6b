"""The life of one piece of prose, from its first word to its commit or retraction."""

from typing import NamedTuple

from . import limits
from .events import Close, Commit, Erase, Event, Open, Reason, Retract, Text, Withheld
from .guard import Guard, GuardRules, clean_speaker
from .text import Digest

TOO_LONG = f"gave up on a segment of more than {limits.SEGMENT_BYTES // limits.MIB} MiB"


class Origin(NamedTuple):
    """The `assistant` row that holds a segment's final text."""

    message_id: str | None
    row_uuid: str | None


class Outbox:
    """Where the segments of one beat put their events."""

    def __init__(self, events: list[Event], guard: GuardRules | None) -> None:
        self.add = events.append
        self.guard = guard
        self.segments = 0
        self.guarded_characters = 0
        self.broken_off: list[int] = []  # segments of the latest message that a stop reason may explain


class Segment:
    """It gets its number, and is heard of, only when the guard releases its first text."""

    def __init__(self, outbox: Outbox, kind: str, speaker: str | None, tool_use_id: str | None) -> None:
        self.number = 0
        self.kind = kind
        self.speaker = speaker
        self.source = Digest()  # of the text before the guard
        self.flushed = False
        self.closed = False
        self._outbox = outbox
        self._tool_use_id = tool_use_id
        self._guard = Guard(outbox.guard) if outbox.guard else None

    def write(self, text: str, *, last: bool = False) -> None:
        if len(text) > limits.SLICE:
            for at in range(0, len(text), limits.SLICE):
                self.write(text[at : at + limits.SLICE])
            text = ""
        self.source.add(text.encode())
        if self._guard:
            erased, text = self._guard.feed(text, last)
            if erased:
                self._outbox.add(Erase(self.number, erased))
            if last:
                self._outbox.guarded_characters += self._guard.removed
                self._guard = None
        self.flushed = last
        if not text:
            return
        if not self.number:
            self._outbox.segments = self.number = self._outbox.segments + 1
            self._outbox.add(Open(self.number, self.kind, self._shown_speaker(), self._tool_use_id))
        self._outbox.add(Text(self.number, text))

    def close(self, speaker: str | None) -> None:
        self.speaker = speaker
        if not self.flushed:
            self.write("", last=True)
        if self.number and not self.closed:
            self._outbox.add(Close(self.number, self._shown_speaker(), str(self.source)))
        elif self._tool_use_id and not self.closed:
            self._outbox.add(Withheld(str(self.source)))
        self.closed = True

    def commit(self) -> None:
        if self.number:
            self._outbox.add(Commit(self.number))

    def retract(self, reason: Reason) -> None:
        if self.number:
            self._outbox.add(Retract(self.number, reason))
            if reason == "cut":
                self._outbox.broken_off.append(self.number)
        self.number = 0

    def _shown_speaker(self) -> str | None:
        return clean_speaker(self.speaker, self._outbox.guard) if self.speaker else None
