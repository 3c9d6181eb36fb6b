"""Gives each sentence of a passage its verdict, from its shape, its phrases and the judge."""

import re
from itertools import groupby
from operator import attrgetter
from typing import Literal

from .code import CALL_MARK, DATA_MARK, LEAD, SNAKE_CASE
from .findings import Finding, Verdict
from .phrases import Match
from .rules import GuardRules
from .sentences import Sentence

# How far a note runs on past the sentence that gave it away.
Reach = Literal["sentence", "line", "list", "heading"]

_HEADLESS = rf"\W*{DATA_MARK}['’,]? ?[a-z]"  # a sentence whose first word was a placeholder
_STUB = rf"(?:^(?!{_HEADLESS})\W*|(?:[:=→]|->)[\s*_`]*){DATA_MARK}"  # data alone, or after words that introduce it
_CODE = "|".join(
    [
        r"""["'][a-z]\w*+["']: ?(?:["'\d\[{]|true|false|null)""",  # a member of a JSON object, or of a dict
        r"""\b[a-z_]++=["']|[a-z]\.[a-z]\S*+ [-+]?= """,  # an attribute, or an assignment
        r"\{\{|\{%|\$\{|<%",  # a placeholder that never closes
        rf"\[(?:{SNAKE_CASE}|object Object)\]",
    ]
)
_NAME = rf"{SNAKE_CASE}[*`]{{0,2}}"
_ADVISORY = rf"{LEAD}(?:[a-z][\w-]*+\.)?(?:{_NAME}(?: ?:|\])|(?=[a-z]){_NAME} ?[-—–=→>|(\[])"
# Story can hold these two as well: a hacker's handle, a terminal's read-out, a line of verse.
_IDENTIFIER = rf"(?<![\w@/])(?=[a-z]){SNAKE_CASE}(?!_)|^\W*{SNAKE_CASE}\W*$|`[a-z]++(?:-\w++)++`"
_SETTING = r"(?:- )?[a-z][a-z_]*+(?::| =)(?: |$)|//"
_CLOSED_NOTE = r"(?s)[*_]*[(\[]\W*+\w[^:.]*+[:.]\W*+\w.*[)\]][*_.]*"  # a label and its words, all in one bracket
_LIST_ITEM = r"(?:[-*•]|\d\d?[.)]) "
_FIELD = r"[*_]*+\w[\w ]{0,24}:[*_ ]*+\w"  # "Goal: the barge", but not a speaker's name before a quotation
_CLAUSE_END = rf"(?<=[,;] )|(?<=—)|(?<= )(?=[`\w.]++{CALL_MARK})|(?<={CALL_MARK})(?=[ ,])|(?<={CALL_MARK}`)"
_MIXED_WITH_STORY = ("judge", "rolls", "tools")  # the rest of any other group's sentence is the note itself
# What each group is about, loosely. A user who turns one off wants such text shown, so the judge is not asked about it.
_SUBJECTS = {
    "tool_markup": r"<[/|｜\w]",
    "html": r"<[/!\w]",
    "code": r"[{}`]|\[[\"\d]",
    "calls": r"\w[(_]\w",
    "tools": r"\w_\w",
    "rolls": r"(?i)\d|\b(?:roll|check|saving|save|dice|natural)",
}


class Verdicts:
    def __init__(self, rules: GuardRules, kind: str) -> None:
        self._rules = rules
        self._kind = kind
        self._memory: object = None  # the judge's
        self._starts_line = True
        self._has_story = False
        self._in_quotation = False
        self._note: tuple[Finding, Reach] | None = None  # one that may still be running

    def pass_gap(self, gap: str) -> None:
        if "\n" in gap:
            self._starts_line, self._in_quotation = True, False

    def read(self, sentence: Sentence) -> list[Finding]:
        """The sentence in parts. A bracket can go without the story around it."""
        findings = self._as_more_of_a_note(sentence.text) or self._parts(sentence)
        if sentence.is_cut_short and findings[-1].verdict and not self._note:
            self._note = findings[-1], "sentence"
        elif self._note and self._note[1] == "sentence" and not sentence.is_cut_short:
            self._note = None
        self._has_story = self._has_story or any(finding.verdict == Verdict.STORY for finding in findings)
        self._starts_line = False
        self._in_quotation = _ends_in_quotation(sentence.text, self._in_quotation)
        return findings

    def _as_more_of_a_note(self, text: str) -> list[Finding]:
        if not self._note:
            return []
        (note, reach), self._note = self._note, None
        is_under_heading, reach = reach == "heading", "list" if reach == "heading" else reach
        is_led_to = note.text.rstrip("*_").endswith(":") or (reach == "list" and re.match(_LIST_ITEM, text))
        if self._starts_line and not is_led_to:
            if not is_under_heading and not (reach == "list" and re.match(_FIELD, text)):
                return []
            note = note._replace(verdict=Verdict.DOUBTFUL)  # the story could have begun here
        # A veil can be opened, so it must not cover what is certain.
        if note.verdict is Verdict.DOUBTFUL and (own := self._by_rule(text)[0]).verdict is Verdict.CERTAIN:
            note = own
        note = note._replace(text=_without_marks(text))
        self._note = note, reach
        # The story may have begun on the note's own line, which only the judge can tell.
        may_be_story = self._rules.judge and reach != "sentence" and not self._starts_line
        if note.verdict is Verdict.CERTAIN and may_be_story and self._reads_as_story(text, self._memory):
            return [note._replace(verdict=Verdict.DOUBTFUL)]
        return [note]

    def _parts(self, sentence: Sentence) -> list[Finding]:
        text, parts, at = sentence.text, [], 0
        for start, end in sentence.brackets:
            aside = self._weigh(text[start:end], is_aside=True) if self._is_aside(text, start, end) else None
            if not aside or not aside.verdict:
                continue
            # It takes its emphasis along, and the spaces on one side.
            while start > at and text[start - 1] in "*_" and text[start - 1] == text[end : end + 1]:
                start, end = start - 1, end + 1
            lead = text[at:start].rstrip()
            end = end if lead or at else len(text) - len(text[end:].lstrip())
            parts += [Finding(Verdict.STORY, lead), aside._replace(text=text[at + len(lead) : end])]
            at = end
        parts.append(Finding(Verdict.STORY, text[at:]))
        rest = "".join(part.text for part in parts if not part.verdict)
        whole = self._weigh(rest, is_aside=False)
        if not re.search(r"\w", rest):  # a stop with only hidden brackets before it goes with the mildest of them
            whole = min((part for part in (whole, *parts) if part.verdict), key=attrgetter("verdict"), default=whole)
        verdicts = (part if part.verdict > whole.verdict else whole._replace(text=part.text) for part in parts)
        parts = [part for part in verdicts if part.text]
        if len(parts) == 1 and not self._note:
            parts = self._sparing_clauses(parts[0])
        return [part._replace(text=_without_marks(part.text)) for part in parts]

    def _sparing_clauses(self, sentence: Finding) -> list[Finding]:
        """In "You leap, 17 vs DC 12, and land well", the clauses that read as story are only veiled."""
        may_be_mixed = sentence.reason.partition(":")[0] in _MIXED_WITH_STORY or CALL_MARK in sentence.text
        if sentence.verdict is not Verdict.CERTAIN or not may_be_mixed:
            return [sentence]
        clauses = re.split(_CLAUSE_END, sentence.text)
        if len(clauses) == 1:
            return [sentence]
        return [
            sentence._replace(verdict=Verdict.DOUBTFUL if is_story else Verdict.CERTAIN, text="".join(run))
            for is_story, run in groupby(filter(None, clauses), self._reads_as_story)
        ]

    def _reads_as_story(self, text: str, memory: object = None) -> bool:
        if len(re.findall(r"[^\W\d]+", text)) < 2 or self._by_rule(text)[0].verdict:
            return False
        return not self._rules.judge or not self._rules.judge.read(_without_marks(text), self._kind, memory).verdict

    def _is_aside(self, text: str, start: int, end: int) -> bool:
        """Whether a bracket could go and leave a sentence behind."""
        if re.search(r"\w", text[:start]):
            return not re.search(r"_[^\W_]+\Z", text[:start])  # the arguments of a call, where calls are let by
        first_word = re.search(r"\w", text[end:])
        if not first_word or first_word[0].islower():
            return False
        # A label, such as "[DM note]", is about the words after it.
        phrase = self._rules.phrases.find(text[:end])
        return not (phrase and phrase.takes_line and len(text[:end].strip("[]()*_: ")) <= len(phrase.words))

    def _weigh(self, text: str, is_aside: bool) -> Finding:
        finding, reach = self._by_rule(text)
        if not is_aside and reach != "sentence":
            self._note = finding, reach
        words = _without_marks(text)
        is_too_slight = not re.search(r"\w", words) or (is_aside and re.fullmatch(r"\([^\W\d]+\)", words))
        if not self._rules.judge or is_too_slight:
            return finding
        # It reads even what a rule has settled, because the next sentence may carry on from there.
        opinion = self._rules.judge.read('"' * self._in_quotation + words, self._kind, self._memory)
        self._memory = opinion.memory
        if opinion.verdict <= finding.verdict or self._is_spared(words):
            return finding
        return Finding(opinion.verdict, text, f"judge: {opinion.score:.2f}")

    def _by_rule(self, text: str) -> tuple[Finding, Reach]:
        off, whole_line = self._rules.off, self._starts_line
        if CALL_MARK in text:
            return Finding(Verdict.CERTAIN, text, "calls"), "sentence"
        if re.search(_STUB, text) or ("code" not in off and re.search(_CODE, text)):
            return Finding(Verdict.CERTAIN, text, "code"), "sentence"
        if "calls" not in off and re.match(_ADVISORY, text):
            return Finding(Verdict.CERTAIN, text, "calls"), "line" if whole_line else "sentence"
        if phrase := self._rules.phrases.find(text):
            # A label has its line to itself, unless that is the first: then the story may follow it.
            is_label = phrase.takes_line or text[0] == "#" or (phrase.words.endswith(":") and self._has_story)
            is_closed = re.fullmatch(_CLOSED_NOTE, text)
            runs_on = (whole_line and is_label and not is_closed) or text.rstrip("*_").endswith(":")
            finding = Finding(Verdict.CERTAIN, text, f"{phrase.group}: {phrase.words.strip()}")
            return finding, _reach_below(text, phrase) if runs_on else "sentence"
        if phrase := self._rules.doubts.find(text):
            finding = Finding(Verdict.DOUBTFUL, text, f"{phrase.group}: {phrase.words.strip()}")
            return finding, _reach_below(text, phrase) if whole_line and phrase.takes_line else "sentence"
        if re.match(_HEADLESS, text):
            return Finding(Verdict.DOUBTFUL, text, "code"), "sentence"
        if "code" not in off and whole_line and re.match(_SETTING, text):
            return Finding(Verdict.DOUBTFUL, text, "code"), "list"
        if "calls" not in off and re.search(_IDENTIFIER, text):
            return Finding(Verdict.DOUBTFUL, text, "calls"), "sentence"
        return Finding(Verdict.STORY, text), "sentence"

    def _is_spared(self, text: str) -> bool:
        off = self._rules.off
        if "heartbeats" in off and text.lower() in self._rules.heartbeats:
            return True
        return any(re.search(_SUBJECTS[group], text) for group in off & _SUBJECTS.keys()) or bool(
            self._rules.spared.find(text)
        )


def _reach_below(line: str, label: Match) -> Reach:
    """A label with no words of its own is a heading, so its note is on the next line."""
    return "list" if re.search(r"[^\W_]|[.!]", line[label.start + len(label.words) :]) else "heading"


def _without_marks(text: str) -> str:
    """A comma goes too, if it would be left next to a stop: "Welcome, {name}." """
    return re.sub(f", {DATA_MARK}(?=[.,!?])| ?[{DATA_MARK}{CALL_MARK}]", "", text)


def _ends_in_quotation(text: str, starts_in_one: bool) -> bool:
    if curly := re.findall("[“”«»]", text):
        return curly[-1] in "“«"
    return starts_in_one != bool(text.count('"') % 2)
