"""Folds an attempt's rows into its segments. viewer/static/fold.js does the same in the browser."""

from dataclasses import dataclass, field

from ..core.rows import Row, string_at


@dataclass(eq=False)
class Passage:
    """A segment, as a reader sees it."""

    kind: str
    speaker: str | None
    state: str = "open"  # then "closed", and "committed" or "retracted"
    digest: str | None = None
    reason: str | None = None
    _pieces: list[str] = field(default_factory=list, repr=False)

    @property
    def text(self) -> str:
        self._pieces[:] = ["".join(self._pieces)]
        return self._pieces[0]

    def append(self, text: str) -> None:
        self._pieces.append(text)

    def erase(self, suffix: str) -> None:
        tail = ""
        while self._pieces and len(tail) < len(suffix):
            tail = self._pieces.pop() + tail
        self._pieces.append(tail.removesuffix(suffix))


class Story:
    """The current attempt. Rows of an unknown type or the wrong shape change nothing."""

    def __init__(self) -> None:
        self.outcome: str | None = None
        self._passages: dict[int, Passage] = {}

    @property
    def passages(self) -> list[Passage]:
        """What a player should see now, in order."""
        return [passage for passage in self._passages.values() if passage.text]

    def apply(self, row: Row) -> Passage | None:
        """Returns the passage that the row changed."""
        type, number = row.get("type"), row.get("segment")
        if type == "begin":
            self.outcome, self._passages = None, {}
        elif type == "end":
            self.outcome = string_at(row, "outcome")
        if not isinstance(number, int):
            return None
        if type == "open":
            self._passages[number] = Passage(string_at(row, "kind") or "narration", string_at(row, "speaker"))
            return self._passages[number]
        if (passage := self._passages.get(number)) is None:
            return None
        match type:
            case "text":
                passage.append(string_at(row, "text") or "")
            case "erase":
                passage.erase(string_at(row, "suffix") or "")
            case "close":
                passage.state, passage.speaker = "closed", string_at(row, "speaker")
                passage.digest = string_at(row, "digest")
            case "commit":
                passage.state = "committed"
            case "retract":
                passage.state, passage.reason = "retracted", string_at(row, "reason")
                del self._passages[number]
            case _:
                return None
        return passage
