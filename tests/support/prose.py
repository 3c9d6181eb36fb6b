"""Model-written prose, leaks and other cases, kept in tests/data/."""

import json
import re
from pathlib import Path

DATA = Path(__file__).parent.parent / "data"
FOLD_CASES = json.loads((DATA / "fold-cases.json").read_text(encoding="utf-8"))


def passages(name):
    """The entries of a file in which a line of %% stands between each and the next."""
    return (DATA / name).read_text(encoding="utf-8").removesuffix("\n").split("\n%%\n")


def leaks(name="leaks.txt"):
    """Each entry's text, what should be left of it, and the parts between ⟦ and ⟧ that should not."""
    for entry in passages(name):
        yield re.sub("[⟦⟧]", "", entry), re.sub("⟦[^⟧]*⟧", "", entry), re.findall("⟦([^⟧]*)⟧", entry)
