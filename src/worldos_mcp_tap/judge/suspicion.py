"""A note often runs on into a sentence that looks innocent alone, so the one after a note is doubted sooner."""

import re

# How far the threshold drops. Each hides about one in fifty, and one in ten, of the story sentences that follow.
_AFTER_A_NOTE, _AFTER_A_LEAD_IN = 4.5, 8.0

_CORRECTION = re.compile(
    r"(?i)correct|retcon|continuity|consisten|contradict|mistak|scratch that|strike th|oops|earlier|previous"
    r"|established|overlook|revis|\bI(?:['’]ve been| have)? (?:\w+ly )?(?:said|call|wrote|describ|had|gave)"
)
_ENDING = re.compile(r"[.!?…)\]][\"'”’*_]{0,4}\Z")


def suspicion_after(note: str) -> float:
    """A heading leads in to its brief, and a correction to the right fact."""
    return _AFTER_A_LEAD_IN if not _ENDING.search(note) or _CORRECTION.search(note) else _AFTER_A_NOTE
