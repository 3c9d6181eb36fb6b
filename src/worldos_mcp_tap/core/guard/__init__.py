r"""Keeps the DM's working voice out of streamed prose, and leaves the story alone.

How this works
--------------
Text passes through small stages. Each holds back only what it cannot yet decide, so the result does not depend on how
the text was cut. Take this argument:

    Rain falls.\n<b>Mara</b> nods (DC 15). I should stall them here. {"hp": 3}

    escapes     decode what was escaped twice    the \n becomes a line break
    wrapping    comes off a scene inside JSON
    markup      removes tags and models' tokens  <b> and </b> go
    heartbeats  remove the wrappers' own lines
    code        removes JSON, fences and calls   {"hp": 3} goes
    sentences   wait for each sentence's end     "Rain falls."  "Mara nods (DC 15)."  "I should stall them here."
    verdicts    ask the phrases, then the judge  story          story, less its bracket   doubtful
    spacing     closes up the gaps

Story is shown, what is doubtful is veiled, and what is certain is never written.
"""

from .findings import Finding, Verdict
from .guard import Guard, Guarded, clean_speaker, guard_text
from .phrases import Phrases
from .rules import BUILT_IN_GROUPS, GuardRules, Judge, JudgeError, Opinion
from .syntax import fault_in

__all__ = [
    "BUILT_IN_GROUPS",
    "Finding",
    "Guard",
    "GuardRules",
    "Guarded",
    "Judge",
    "JudgeError",
    "Opinion",
    "Phrases",
    "Verdict",
    "clean_speaker",
    "fault_in",
    "guard_text",
]
