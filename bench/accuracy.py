"""How much the guard lets through, and how much story it takes: python -m bench.accuracy [-v] [FOLDER_OF_FICTION]"""

import re
import sys
from collections import Counter
from pathlib import Path

from tests.support import prose
from tests.support.oracles import guarded
from tests.support.streams import cut

VERBOSE = "-v" in sys.argv
DELTA = 24


def sentences(text: str) -> Counter[str]:
    return Counter(" ".join(part.split()) for part in re.split(r"(?<=[.!?。])[\"”’']?\s+", text) if part.strip())


def words(text: str) -> Counter[str]:
    return Counter(re.findall(r"\w+", text))


def measure_clean(name: str, passages: list[str]) -> None:
    total = lost = erased = 0
    for text in passages:
        shown, sent = guarded(cut(text, DELTA))
        total += sentences(text).total()
        lost += (sentences(text) - sentences(shown)).total()
        erased += sent != shown
        if VERBOSE and shown != text:
            print("    lost:", list(sentences(text) - sentences(shown)))
    count = sum(len(text.split()) for text in passages)
    print(f"{name:28}{count:>10,} words {total:>8,} sentences {lost:>4} lost or changed {erased:>4} with an erase")


def measure_leaks(name: str) -> None:
    """A leak is shown if any word of it is left."""
    cases = shown_count = lost = erased = 0
    for text, story, _ in prose.leaks(name):
        shown, sent = guarded(cut(text, DELTA))
        story_words, shown_words = words(re.sub(r"\W", " ", story)), words(shown)
        is_exact = "".join(shown.split()) == "".join(story.split())
        leaked, missing = (not is_exact and bool(c) for c in (shown_words - story_words, story_words - shown_words))
        cases, shown_count, lost, erased = cases + 1, shown_count + leaked, lost + missing, erased + (sent != shown)
        if VERBOSE and not is_exact:
            print(f"    {'shown' if leaked else 'lost'}: {_!r}" + f" -> {shown!r}" * (missing or not leaked))
    print(f"{name:28}{cases:>10} cases {shown_count:>8} leaks shown {lost:>4} lost story {erased:>6} with an erase")


if __name__ == "__main__":
    for file in sorted(prose.DATA.glob("leaks*.txt")):
        measure_leaks(file.name)
    for file in sorted(prose.DATA.glob("narration*.txt")):
        measure_clean(file.name, prose.passages(file.name))
    for folder in (argument for argument in sys.argv[1:] if argument != "-v"):
        for file in sorted(Path(folder).glob("*.txt")):
            # A model does not wrap its lines, so a paragraph is one line.
            paragraphs = re.split(r"\n\s*\n", file.read_text(encoding="utf-8", errors="replace"))
            measure_clean(file.name, [" ".join(paragraph.split()) for paragraph in paragraphs if paragraph.strip()])
