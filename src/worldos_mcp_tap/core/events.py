"""What the core reports. An event's name and fields are those of its sidecar row."""

from typing import Literal, NamedTuple

Outcome = Literal["ok", "error", "aborted"]
Reason = Literal["cut", "max_tokens", "refusal", "invalid", "rejected", "revised", "superseded", "unanswered", "limit"]


class Begin(NamedTuple):
    """The same process has started a further turn, which is the next beat."""


class Open(NamedTuple):
    """A segment's first text follows."""

    segment: int
    kind: str
    speaker: str | None
    tool_use_id: str | None


class Text(NamedTuple):
    """Append this."""

    segment: int
    text: str


class Erase(NamedTuple):
    """Take this off the end: it began a sentence that the guard then dropped."""

    segment: int
    suffix: str


class Close(NamedTuple):
    """Fully written; the engine has not answered yet."""

    segment: int
    speaker: str | None
    digest: str


class Commit(NamedTuple):
    """The engine accepted it."""

    segment: int


class Retract(NamedTuple):
    """It will not be in the story: remove it."""

    segment: int
    reason: Reason


class Explain(NamedTuple):
    """Why the model broke off a segment that was retracted as cut before the API said so."""

    segment: int
    stop_reason: str


class Withheld(NamedTuple):
    """The guard left nothing of a call, so it has no segment. Its canonical row should not be shown either."""

    digest: str


class End(NamedTuple):
    """The beat is over, and every segment has been committed or retracted."""

    outcome: Outcome
    stop_reason: str | None
    output_tokens: int
    guarded_characters: int


class Notice(NamedTuple):
    """Some input was given up on. The message is for whoever runs the tap, and quotes none of the input."""

    message: str


Event = Begin | Open | Text | Erase | Close | Commit | Retract | Explain | Withheld | End | Notice
