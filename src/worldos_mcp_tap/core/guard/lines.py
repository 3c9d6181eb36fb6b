"""Removes lines that are not prose: heartbeats, fenced code, JSON, and calls or advisories with a snake_case name."""

import re
from functools import cache

from .. import limits
from .rules import GuardRules

# Most lines are settled by how they start, so the patterns below compile only if some line needs them.
_PLAIN_START = r"""["“]|[A-Z][a-z]*+[ ,'’!?;]|[A-Z][a-z]*+[:.] """
_TELLING = 16  # characters are enough to tell most lines from a heartbeat

# Emoji, bullets, brackets and emphasis that a model may put before a name.
_LEAD = r"(?:[\u2190-\u27bf\U0001f300-\U0001faff]\ufe0f?)?[ \t>*_`#\[(•-]*+(?:[0-9]++[.)] `?)?"
_NAME = r"(?:[a-z][\w-]*+\.)?[A-Za-z][A-Za-z0-9-]*+(?:_++[A-Za-z0-9-]++)+"
_JSON_OBJECT = r"""[\[\s]*+\{\s*+(?:"[^"\n]*+"\s*+:|'\w++' ?:|[a-z_]++: ?["'0-9{\[]|\})"""
_JSON_ARRAY = r"""\[\s*+(?:"[^"\n]*+",\s*+"|\d++,[\d,.\s]*+\])|\[\r?\n\s*+\""""
_BACKTICKS = "`{3,16}+"
_SCAFFOLDING = "|".join(
    [
        # A bare ~~~ divides scenes, unless code comes straight after it.
        rf"(?a)[ \t]*+(?P<fence>{_BACKTICKS}(?=[^`])|~~~(?= ?[a-z]++\r?\n|\r?\n(?:[{{\[]|[a-z_]++ ?[:=(])))",
        rf"[ \t`]*+(?=[\[{{])(?P<json>(?={_JSON_OBJECT}|{_JSON_ARRAY}))",
        rf"""{_LEAD}(?P<call>{_NAME}`? ?(?=[({{])|[a-z]{{2,}}+(?=\((?:["']|[a-z_]++=)))""",
        rf"{_LEAD}(?P<advisory>{_NAME}[*`]{{0,2}}(?: ?:|\]))",
    ]
)
# Every start of the above that runs into the end of the text.
_COULD_BECOME_SCAFFOLDING = "|".join(
    [
        r"(?a)[ \t]*+(?:~~?|~~~ ?[a-z]*+\r?|~~~\r?\n[a-z_]*+ ?)\Z",
        r"""[ \t`]*+[\[{][\[{\s]*+(?:"[^"\n]*+(?:"[\s,]*+)?|'\w*+'? ?|[a-z_]++(?:: ?)?|\d[\d,.\s]*+)?\Z""",
        rf"{_LEAD}(?:[0-9]++\)|[a-z]++\(\w*+|[\w.-]*+(?:[*`]{{1,2}} ?)?|{_NAME} )\Z",
    ]
)
_GROUPS = {"fence": "code", "json": "code", "call": "calls", "advisory": "calls"}
_BRACKET_OR_QUOTE = r'\\[^\n]?|["\n(){}\[\]]'


@cache
def _plain_lines(heartbeats: tuple[str, ...]) -> re.Pattern[str]:
    starts = "|".join(re.escape(beat[:_TELLING]) for beat in heartbeats) or "(?!)"
    return re.compile(rf"(?:\n|(?=.{{{_TELLING}}})(?!(?i:{starts}))(?:{_PLAIN_START}).*+\n?)+")


class LineFilter:
    def __init__(self, rules: GuardRules) -> None:
        self._shapes = rules.shapes
        self._heartbeats = rules.heartbeats if "heartbeats" in rules.shapes else ()
        self._plain_lines = _plain_lines(self._heartbeats)
        self._held = ""
        self._state = "start"
        self._shape = ""  # of what is being dropped
        self._fence = ""
        self._depth = 0
        self._in_string = False
        self._after_blank_line = True

    def feed(self, text: str, last: bool) -> str:
        if self._state == "prose" and not self._held and "\n" not in text and "`" not in text:
            return text
        text, self._held = self._held + text, ""
        released, at, backtick = [], 0, -1
        while at < len(text):
            if backtick < at:  # a fence may open in the middle of a line
                backtick = found if (found := text.find("`", at)) >= 0 else len(text)
            if self._state == "start" and (plain := self._plain_lines.match(text, at, backtick)):
                released.append(lines := plain[0])
                self._after_blank_line = lines[-2:] in ("\n", "\n\n")
                self._state, at = "start" if lines[-1] == "\n" else "prose", plain.end()
            elif self._state == "start":
                at = self._start_line(text, at, last)
            elif self._state == "prose" and at == backtick:
                at, shown = self._take_backticks(text, at, last)
                released.append(shown)
            elif self._state == "prose":
                end = text.find("\n", at, backtick) + 1
                released.append(text[at : end or backtick])
                self._state, at = ("start", end) if end else ("prose", backtick)
            else:
                at = _SKIPS[self._state](self, text, at)
        return "".join(released)

    def _take_backticks(self, text: str, at: int, last: bool) -> tuple[int, str]:
        if text.startswith("```", at) and "code" in self._shapes:
            self._state, self._fence = "fence", "```"
            return at + 3, ""
        if not last and text[at : at + 3] in ("`", "``"):
            return self._hold(text[at:], text), ""
        return at + 1, "`"

    def _start_line(self, text: str, at: int, last: bool) -> int:
        head = text[at : at + limits.HELD_CHARACTERS]
        may_grow = not last and len(head) < limits.HELD_CHARACTERS
        line, ended, _ = head.partition("\n")
        words = line.lstrip().lower()
        if may_grow and not ended:
            if any(beat.startswith(words) or beat == words.rstrip() for beat in self._heartbeats):
                return self._hold(head, text)
        elif words.rstrip() in self._heartbeats:
            self._state = "rest"
            return at
        if not re.match(_PLAIN_START, head):
            found = re.match(_SCAFFOLDING, head)
            if found and found.lastgroup and _GROUPS[found.lastgroup] in self._shapes:
                self._shape, self._fence = found.lastgroup, found["fence"]
                self._state = {"fence": "fence", "advisory": "rest"}.get(self._shape, "brackets")
                return at + found.end()
            if may_grow and re.match(_COULD_BECOME_SCAFFOLDING, head):
                return self._hold(head, text)
        self._state, self._after_blank_line = "prose", line in ("", "\r")
        return at

    def _hold(self, held: str, text: str) -> int:
        self._held = held
        return len(text)

    def _skip_fence(self, text: str, at: int) -> int:
        end = text.find(self._fence, at)
        if end < 0:
            return self._hold(text[max(at, len(text) - len(self._fence)) :], text)
        self._state = "rest"
        return end

    def _skip_brackets(self, text: str, at: int) -> int:
        for token in re.compile(_BRACKET_OR_QUOTE).finditer(text, at):
            mark = token[0]
            if mark == "\n":
                self._state = "next line"
                return token.end()
            if mark == "\\" and token.end() == len(text):
                return self._hold(mark, text)
            if mark == '"':
                self._in_string = not self._in_string
            elif not self._in_string and mark[0] != "\\":
                self._depth += 1 if mark in "({[" else -1
                if self._depth <= 0:
                    self._state = "rest"
                    return token.end()
        return len(text)

    def _skip_next_line(self, text: str, at: int) -> int:
        """Brackets that never close must not eat the story: a call ends at a blank line, and JSON at a word."""
        goes_on = text[at] not in "\r\n" if self._shape == "call" else text[at] in " \t\r\n\"'{}[],0123456789"
        if goes_on:
            self._state = "brackets"
        else:
            self._end_drop()
        return at

    def _skip_rest(self, text: str, at: int) -> int:
        end = text.find("\n", at) + 1
        if end:
            self._end_drop()
        return end or len(text)

    def _skip_blank_lines(self, text: str, at: int) -> int:
        if not (words := re.compile(r"[^\r\n]").search(text, at)):
            return len(text)
        self._state = "start"
        return words.start()

    def _end_drop(self) -> None:
        self._depth, self._in_string = 0, False
        self._state = "blank lines" if self._after_blank_line else "start"


_SKIPS = {
    "fence": LineFilter._skip_fence,
    "brackets": LineFilter._skip_brackets,
    "next line": LineFilter._skip_next_line,
    "rest": LineFilter._skip_rest,
    "blank lines": LineFilter._skip_blank_lines,
}
