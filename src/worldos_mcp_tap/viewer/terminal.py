"""Two ways to show a sidecar on stdout: typed out for a terminal, and plain for anything else."""

import shutil
import time
from collections import deque
from collections.abc import Callable
from itertools import takewhile
from operator import eq

from ..core.rows import Row
from ..sidecar.fold import Passage, Story
from .typeset import harmless, one_line, wrap

_BOLD, _DIM, _STRUCK, _PLAIN = "\x1b[1m", "\x1b[2m", "\x1b[2;9m", "\x1b[0m"
_WIDEST = 88
_CATCH_UP_S = 0.25
_SLOWEST_CHARACTERS_PER_S = 60
_REASONS = {
    "cut": "the DM broke off",
    "max_tokens": "the DM ran out of tokens",
    "refusal": "the model refused to go on",
    "invalid": "the call was malformed",
    "rejected": "the engine refused it",
    "revised": "the DM changed it",
    "superseded": "it was replaced",
    "unanswered": "the engine never answered",
    "limit": "it was too long",
}


def _withdrawal(passage: Passage) -> str:
    return f"[withdrawn: {_REASONS.get(passage.reason or '', 'the DM took it back')}]"


def _opening_words(passage: Passage) -> str:
    words = one_line(passage.text[:200])
    return words if len(words) <= 40 else words[:40].rstrip() + "…"


class View:
    """Follows a story, and keeps in order the passages that have not been written out for good."""

    def __init__(self, write: Callable[[str], None]) -> None:
        self.story = Story()
        self._write = write
        self._waiting: deque[Passage] = deque()

    def take(self, row: Row) -> None:
        if row.get("type") == "begin":
            self.abandon()
        passage = self.story.apply(row)
        if passage and row["type"] == "open":
            self._waiting.append(passage)
        elif passage and row["type"] == "retract" and passage.text and passage not in self._waiting:
            self._withdraw_written(passage)

    def abandon(self) -> None:
        """The attempt is over, without a word from its tap."""
        for passage in self._waiting:
            if passage.state in ("open", "closed"):
                passage.state, passage.reason = "retracted", "cut"

    def draw(self, at_once: bool) -> bool:
        """Returns whether there is more to type."""
        raise NotImplementedError

    def _withdraw_written(self, passage: Passage) -> None:
        self._waiting.append(passage)


class PlainView(View):
    """Only what the engine has accepted."""

    def draw(self, at_once: bool) -> bool:
        while self._waiting and self._waiting[0].state in ("committed", "retracted"):
            passage = self._waiting.popleft()
            if passage.state == "committed" and passage.text.strip():
                speaker = f"{one_line(passage.speaker)}: " if passage.speaker else ""
                self._write(f"{speaker}{harmless(passage.text).strip()}\n\n")
        return False

    def _withdraw_written(self, passage: Passage) -> None:
        self._write(f"{_withdrawal(passage)} {_opening_words(passage)}\n\n")


class TypedView(View):
    """Redraws the lines of the unsettled passages, from the first that has changed."""

    def __init__(self, write: Callable[[str], None]) -> None:
        super().__init__(write)
        self._typed: dict[Passage, float] = {}
        self._on_screen: list[str] = []
        self._last_frame = time.monotonic()

    def draw(self, at_once: bool) -> bool:
        now = time.monotonic()
        seconds, self._last_frame = min(now - self._last_frame, 0.05), now
        columns, rows = shutil.get_terminal_size()
        lines: list[str] = []
        finished = finished_lines = 0
        is_typing = False
        for place, passage in enumerate(self._waiting):
            is_typing = self._type(passage, float("inf") if at_once else seconds)
            lines += self._lines(passage, max(8, min(columns - 2, _WIDEST)))
            if is_typing:
                break
            if place == finished and passage.state in ("committed", "retracted"):
                finished, finished_lines = finished + 1, len(lines)
        self._repaint(lines, rows)
        self._on_screen = lines[finished_lines:]
        for _ in range(finished):
            self._typed.pop(self._waiting.popleft(), None)
        return is_typing

    def _type(self, passage: Passage, seconds: float) -> bool:
        length = len(passage.text)
        typed = self._typed.get(passage, 0)
        speed = max(_SLOWEST_CHARACTERS_PER_S, (length - typed) / _CATCH_UP_S)
        self._typed[passage] = min(length, typed + speed * seconds)
        return self._typed[passage] < length and passage.state != "retracted"

    def _lines(self, passage: Passage, width: int) -> list[str]:
        if passage.state == "retracted" and passage.text:
            struck = [f"{_STRUCK}{line}{_PLAIN}" for line in wrap(_opening_words(passage), width)]
            return [*struck, *(f"{_DIM}{line}{_PLAIN}" for line in wrap(_withdrawal(passage), width)), ""]
        text = harmless(passage.text[: int(self._typed[passage])]).strip()
        if not text:
            return []
        speaker = (
            [f"{_BOLD}{line}{_PLAIN}" for line in wrap(one_line(passage.speaker), width)] if passage.speaker else []
        )
        indent = "  " if speaker else ""
        return [*speaker, *(indent + row for line in text.split("\n") for row in wrap(line, width - len(indent))), ""]

    def _repaint(self, lines: list[str], rows: int) -> None:
        if lines == self._on_screen:
            return
        same = sum(takewhile(bool, map(eq, self._on_screen, lines)))
        # Lines that have scrolled away cannot be reached, so what replaces them is written below.
        up = min(len(self._on_screen) - same, rows - 1)
        self._write(f"\r\x1b[{up}A" * bool(up) + "\x1b[J" + "".join(f"{line}\n" for line in lines[same:]))
