"""The stages, in a row."""

from .code import Code
from .escapes import Escapes
from .filters import Filter
from .findings import Finding, Verdict
from .heartbeats import Heartbeats
from .markup import Markup
from .rules import GuardRules
from .sentences import Sentences
from .spacing import Spacing
from .verdicts import Verdicts
from .wrapping import Wrapping


class Stages:
    def __init__(self, rules: GuardRules, kind: str) -> None:
        self._rules = rules
        self._kind = kind
        self._escapes = None if "escapes" in rules.off else Escapes()
        self._wrapping = Wrapping(rules.off)
        self._markup = Markup(rules.off)
        self._prose = _Prose(rules, kind)
        self._has_closed_reasoning = False

    def feed(self, text: str, last: bool) -> list[Finding]:
        if self._escapes:
            text = "".join(map(str, self._escapes.feed(text, last)))
        text, findings = _sift(self._wrapping, text, last)
        for result in self._markup.feed(text, last):
            if isinstance(result, Finding):
                self._has_closed_reasoning |= result.verdict == Verdict.FALSE_START
                findings += self._prose.spacing.add_removal(result._replace(verdict=Verdict.CERTAIN))
                continue
            # Only words after the closer show that the story is still to come. With none, it was merely a stray tag.
            if self._has_closed_reasoning and (result := result.lstrip()):
                findings += self._prose.spacing.flush()
                self._has_closed_reasoning, self._prose = False, _Prose(self._rules, self._kind)
                findings.append(Finding(Verdict.FALSE_START, "", "html: all of the above was reasoning"))
            findings += self._prose.feed(result, last=False)
        return findings + self._prose.feed("", last=True) if last else findings


class _Prose:
    """The stages after markup, which start afresh after a false start."""

    def __init__(self, rules: GuardRules, kind: str) -> None:
        self._filters: list[Filter] = [Heartbeats(rules.heartbeats)] * ("heartbeats" not in rules.off)
        self._filters.append(Code(rules.off))
        self._sentences = Sentences()
        self._verdicts = Verdicts(rules, kind)
        self.spacing = Spacing()

    def feed(self, text: str, last: bool) -> list[Finding]:
        findings: list[Finding] = []
        if not text and not last:
            return findings
        for filter in self._filters:
            text, removals = _sift(filter, text, last)
            findings += [finding for removal in removals for finding in self.spacing.add_removal(removal)]
        for result in self._sentences.feed(text, last):
            if isinstance(result, str):
                self._verdicts.pass_gap(result)
                findings += self.spacing.add_gap(result)
            else:
                findings += self.spacing.add_sentence(self._verdicts.read(result))
        return findings + self.spacing.flush() if last else findings


def _sift(filter: Filter, text: str, last: bool) -> tuple[str, list[Finding]]:
    """What passes, and what is removed."""
    results = filter.feed(text, last)
    passed = "".join(result for result in results if isinstance(result, str))
    return passed, [result for result in results if isinstance(result, Finding)]
