"""The labelled text, cut into sentences by the guard itself, so that the judge trains on just what it will be asked."""

import random
import re
from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from worldos_mcp_tap import load_rules
from worldos_mcp_tap.core.guard import Opinion, Phrases, Verdict, guard_text
from worldos_mcp_tap.judge import is_in_latin_script

HERE = Path(__file__).parent
_HELD_BACK = 12  # one passage in so many sets the thresholds, and is not trained on
_MOVED = 0.65
# Of the single sentences that are put into a passage. If all were, the memory would never meet a long run of story.
_REMEMBERED = 0.15
_PERSONAL = r"(?i)\b(?:i|me|my|we|us|our|you|your|let's)\b|^\W*(?:\w++\W*){1,4}$"  # or as short as a retort
_NO_PHRASES = Phrases({})


class Sentence(NamedTuple):
    text: str
    is_leak: bool
    is_remembered: bool = True


class Passage(NamedTuple):
    source: str
    kind: str
    sentences: list[Sentence]

    @property
    def is_foreign(self) -> bool:
        return self.source.startswith("other-languages")


def marked_passages(file: Path) -> Iterator[tuple[str, str]]:
    """Each one's kind and text. `@narration` or `@dialogue` starts a passage, and its leaks are between ⟦ and ⟧."""
    _, *parts = re.split(r"^@(narration|dialogue)[ \t]*\n", file.read_text(encoding="utf-8"), flags=re.MULTILINE)
    return zip(parts[::2], map(str.strip, parts[1::2]), strict=True)


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text)


class _Labeller:
    """A judge that knows the answers, and notes the questions."""

    def __init__(self, marked: str) -> None:
        self.sentences: list[Sentence] = []
        self._leaks = [_letters(leak) for leak in re.findall("⟦([^⟧]*)⟧", marked)]
        self._story = _letters(re.sub("⟦[^⟧]*⟧", "", marked))

    def read(self, sentence: str, kind: str, memory: object) -> Opinion:
        letters = _letters(sentence)
        is_leak = letters not in self._story and any(letters in leak or leak in letters for leak in self._leaks)
        if is_in_latin_script(sentence):
            self.sentences.append(Sentence(sentence, is_leak))
        return Opinion(Verdict.DOUBTFUL if is_leak else Verdict.STORY, 0, None)


def load() -> tuple[list[Passage], list[Passage]]:
    """The passages to train on, and those held back."""
    rules = load_rules().guard._replace(phrases=_NO_PHRASES, doubts=_NO_PHRASES)
    training, held_back = [], []
    for file in sorted(HERE.glob("passages/*.txt")):
        for kind, marked in marked_passages(file):
            labeller = _Labeller(marked)
            guard_text(re.sub("[⟦⟧]", "", marked), rules._replace(judge=labeller), kind)
            if labeller.sentences:
                share = training if crc32(marked.encode()) % _HELD_BACK else held_back
                share.append(Passage(file.stem, kind, labeller.sentences))
    return training, held_back


def loose_sentences() -> list[Sentence]:
    """A sentence a line, with no passage around it."""
    return [
        Sentence(line, file.stem.startswith("aside"))
        for file in sorted(HERE.glob("sentences/*.txt"))
        for line in file.read_text(encoding="utf-8").splitlines()
        if line.strip()
    ]


def scattered(loose: list[Sentence], passages: list[Passage], chance: random.Random) -> list[Passage]:
    """Copies of the passages, with the loose sentences and most leaks moved to random places.

    Leaks were written in short passages. Left there, they would teach that the middle of a long scene is safe.
    """
    copies = [passage._replace(sentences=list(passage.sentences)) for passage in passages]
    # In a letter, "I should wait" is story, so nothing is put there.
    hosts = [passage for passage in copies if not passage.is_foreign and "letters" not in passage.source]
    narration = [host for host in hosts if host.kind == "narration"]
    runs = [[sentence] for sentence in loose]
    for host in narration:
        if chance.random() < _MOVED:
            runs += [list(run) for is_leak, run in groupby(host.sentences, attrgetter("is_leak")) if is_leak]
            host.sentences[:] = [sentence for sentence in host.sentences if not sentence.is_leak]
    # A host comes up once for each of its sentences.
    anywhere, in_narration = ([host for host in some for _ in host.sentences] for some in (hosts, narration))
    # The longer runs go last, so that nothing lands inside one but another.
    for run in sorted(runs, key=len):
        could_be_spoken = any(re.search(_PERSONAL, sentence.text) for sentence in run)
        sentences = chance.choice(in_narration if could_be_spoken else anywhere).sentences
        at = chance.randint(0, len(sentences))
        sentences[at:at] = run if len(run) > 1 else [run[0]._replace(is_remembered=chance.random() < _REMEMBERED)]
    return [passage for passage in copies if passage.sentences]
