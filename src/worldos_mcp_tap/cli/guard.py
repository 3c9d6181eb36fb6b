"""`worldos-tap guard [FILE…]`"""

import re
from collections import Counter
from collections.abc import Iterator
from functools import partial

from ..core import limits
from ..core.guard import Finding, Guard, GuardRules, JudgeError, Verdict
from ..core.rules import Rules
from ..doctor.samples import Sample, Unreadable, samples_in
from ..pipe.stderr import say
from ..viewer.typeset import one_line
from . import Refusal
from .options import Parser
from .output import write_line

_FATES = {Verdict.STORY: "story", Verdict.DOUBTFUL: "veiled", Verdict.CERTAIN: "removed"}


def run(arguments: list[str]) -> int:
    parser = Parser("guard", ["lane", "config", "tools", "fields", "kinds", "veils", "reply_text"])
    parser.add_argument("files", metavar="FILE", nargs="*", help="text, a transcript or a story log; default: stdin")
    parser.add_argument("--hidden", action="store_true", help="list only what is veiled or removed")
    parser.add_argument("--dialogue", action="store_true", help="plain text is a character's speech, not narration")
    options = parser.parse_intermixed_args(arguments)
    settings = parser.settings(options)
    rules = settings._replace(values=settings.values | {"guard": True}).rules()
    assert rules.guard
    fates = _FATES if rules.guard.veils else _FATES | {Verdict.DOUBTFUL: "removed"}
    counts: Counter[str] = Counter()
    try:
        for name in options.files or ["-"]:
            for number, sample in enumerate(_samples(name, rules, "dialogue" if options.dialogue else "narration"), 1):
                heading = f"{_title(name)}: passage {number}, {sample.kind}"
                for verdict, text, reason in _findings(sample, rules.guard):
                    counts[fate := fates.get(verdict, "")] += 1
                    if verdict or not options.hidden:
                        line = f"  {fate:9}{one_line(text)}{f'  <- {one_line(reason)}' * bool(reason)}"
                        write_line(f"{heading}\n{line}" if heading else line)
                        heading = ""
    except JudgeError as error:
        raise Refusal(str(error)) from None
    write_line(", ".join(f"{counts[fate]:,} {fate}" for fate in _FATES.values()))
    return 0


def _title(name: str) -> str:
    return "stdin" if name == "-" else one_line(name)


def _samples(name: str, rules: Rules, kind_of_text: str) -> Iterator[Sample]:
    """A sample of plain text is read as it is judged, so its faults come up here too."""
    title = _title(name)

    def lines() -> Iterator[str]:
        with open(0 if name == "-" else name, encoding="utf-8-sig", closefd=name != "-") as file:
            try:
                yield from iter(partial(file.readline, limits.LINE_BYTES), "")
            except UnicodeDecodeError:
                raise Refusal(f"{title} is not UTF-8 text") from None

    try:
        yield from samples_in(lines(), rules, kind_of_text, lambda fault: say(f"{title} {fault}"))
    except Unreadable as fault:
        raise Refusal(f"{title} {fault}") from None


def _findings(sample: Sample, rules: GuardRules) -> Iterator[Finding]:
    """A word at a time, so that markup is listed where it stood. Markup comes in pieces, which are joined again."""
    guard, markup = Guard(rules, sample.kind), None
    words = (word[0] for text in sample.text for word in re.finditer(r"\s*\S{0,512}\s?", text))
    for finding in _all_of(guard, words):
        if markup and (finding.verdict, finding.reason) == (markup.verdict, markup.reason):
            markup = markup._replace(text=(markup.text + finding.text)[: limits.SENTENCE_CHARACTERS])
            continue
        if markup and markup.text.strip():
            yield markup
        markup = finding if finding.verdict is Verdict.CERTAIN and ":" not in finding.reason else None
        if not markup and (re.search(r"[^\s.,!?]", finding.text) or finding.verdict is Verdict.FALSE_START):
            yield finding
    if markup and markup.text.strip():
        yield markup


def _all_of(guard: Guard, words: Iterator[str]) -> Iterator[Finding]:
    for word in words:
        yield from guard.feed(word)
    yield from guard.feed("", last=True)
