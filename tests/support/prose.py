"""Model-written prose and leaks, kept in tests/data/."""

import random
import re
from pathlib import Path

DATA = Path(__file__).parent.parent / "data"


def passages(name):
    """The entries of a file in which a line of %% stands between each and the next."""
    return (DATA / name).read_text(encoding="utf-8").removesuffix("\n").split("\n%%\n")


def scenes(size, seed=0):
    """Endless clean scenes of about `size` characters, no two alike."""
    sentences = re.findall(r"[A-Z][^.!?\n]{20,}[.!?]", "\n".join(passages("narration.txt")))
    chance = random.Random(seed)
    while True:
        paragraphs, length = [], 0
        while length < size:
            paragraphs.append(" ".join(chance.sample(sentences, 4)))
            length += len(paragraphs[-1]) + 2
        yield "\n\n".join(paragraphs)


def leaks(name="leaks.txt"):
    """Each entry's text, what should be left of it, and the parts between ⟦ and ⟧ that should not."""
    for entry in passages(name):
        yield re.sub("[⟦⟧]", "", entry), re.sub("⟦[^⟧]*⟧", "", entry), re.findall("⟦([^⟧]*)⟧", entry)
