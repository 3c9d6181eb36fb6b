"""A note often runs on into a sentence that looks innocent alone, so the one after a note is doubted sooner."""

import re

# How far the threshold drops. Of story that follows, these veil about one sentence in fifty, in ten and in six.
_AFTER_A_NOTE, _AFTER_A_HEADING, _AFTER_A_CORRECTION = 4.5, 8.0, 10.0

_CORRECTION = re.compile(
    r"(?i)correct|retcon|continuity|consisten|contradict|mistak|scratch that|strike th|oops|earlier|previous"
    r"|established|overlook|revis|\bI(?:['’]ve been| have)? (?:\w+ly )?(?:said|call|wrote|describ|had|gave)"
)
_ENDING = re.compile(r"[.!?…)\]][\"'”’*_]{0,4}\Z")


def suspicion_after(note: str) -> float:
    """A heading leads in to its brief, and a correction to the right fact."""
    if _CORRECTION.search(note):
        return _AFTER_A_CORRECTION
    return _AFTER_A_NOTE if _ENDING.search(note) else _AFTER_A_HEADING
