"""Removes code: fences, JSON, comments, placeholders, calls, and later arguments that the string swallowed."""

import re
from collections.abc import Container

from .. import limits
from .filters import Filter, Step, to_the_end, until

# These stand where data or a call was, until the rest of that sentence has been judged. Prose cannot hold them, because
# the decoder lets no half of a surrogate pair through.
DATA_MARK, CALL_MARK = "\ud800", "\ud801"

SNAKE_CASE = r"[A-Za-z][A-Za-z0-9-]*+(?:_++[A-Za-z0-9-]++)+"
# Emoji, bullets, brackets and emphasis that a model may put before a name.
LEAD = r"(?:[\u2190-\u27bf\U0001f300-\U0001faff]\ufe0f?)?[ \t>*_`#\[(•-]*+(?:[0-9]++[.)] `?)?"

_OBJECT = r"""[\[\s]*+\{\s*+(?:"[^"\n]*+"\s*+:|'\w++' ?:|[a-z_]++: ?["'0-9{\[]|\})"""
_ARRAY = r"""\[\s*+(?:"[^"\n]*+",\s*+"|\d++,[\d,.\s]*+\])|\[\r?\n\s*+\""""
_TILDES = r"~~~(?= ?[a-z]++\r?\n|\r?\n(?:[{\[]|[a-z_]++ ?[:=(]))"  # bare ones divide scenes
_PLACEHOLDER = "|".join(
    [
        r"\{\{\{.*?\}\}\}|\{\{(?!\{).*?\}\}|\{%.*?%\}|\$\{.*?\}|<%.*?%>",
        rf"\{{(?:[a-z][\w.]*+|{SNAKE_CASE}|[0-9])\}}|<{SNAKE_CASE}>|%[A-Z_]{{3,}}%|%\(\w++\)[a-z]",
    ]
)
_VALUE = r"""(?:["'\d\[{]|[Tt]rue|[Ff]alse|null|None)"""
_LATER_ARGUMENT = rf"""["']?,\s{{0,8}}(?:(["'])[a-z_]++\1 ?: ?|[a-z_]++=){_VALUE}"""
_ARGUMENT_SO_FAR = r"""[\s"'\w]{0,48}(?:(?:[:=]| :)\s?\w{0,4})?"""
_CODE_ARGUMENTS = r"""\((?:\)|\s*+["'{]|\s*+[a-z_]++ ?=|\w++, ?["'\d])"""
# How each trigger starts, for as long as more text could change what it is.
_UNSETTLED = {
    "`": r"`*",
    "~": r"~{1,2}|~~~\s{0,2}[a-z_]*+\s?",
    "/": "/",
    '"': rf'"|",{_ARGUMENT_SO_FAR}',
    "'": f"'|',{_ARGUMENT_SO_FAR}",
    ",": f",{_ARGUMENT_SO_FAR}",
    "(": r"\([\w\s,]{0,48}",
    "[": r"[^\]}]*",
    "{": r"[^\]}]*|\{[{%].*",
    "$": r"\$(?:\{.*)?",
    "%": r"%[\w()]*",
    "<": r"<(?:%.*|[\w-]*)",
}


class Code(Filter):
    trigger = re.compile(r"""[`~\[{$%<]|(?<=[\w`])\(|["'](?=[,}]|\Z)|(?<=[.!?]),|/(?=\*|\Z)""")

    def __init__(self, off: Container[str]) -> None:
        super().__init__()
        self._off = off

    def meet(self, before: str, window: str, may_grow: bool) -> Step | None:
        if may_grow and re.fullmatch(_UNSETTLED[window[0]], window) and not re.match(_PLACEHOLDER, window):
            return None
        step = _read_call(before, window) or _read_data(before, window)
        return step if step and step.group not in self._off else Step(1, window[0])


def _read_call(before: str, window: str) -> Step | None:
    if window[0] not in "({":
        return None
    is_call = re.search(rf"{SNAKE_CASE}`?\Z", before) or (
        window[0] == "("
        and re.search(r"[A-Za-z]{2}\Z", before)
        and (re.match(_CODE_ARGUMENTS, window) or _starts_in_lower_case(before))
        and not re.match(r"\(e?s\)", window)
    )
    return Step(1, CALL_MARK, "calls", [_Brackets()]) if is_call else None


def _starts_in_lower_case(before: str) -> bool:
    """A sentence of prose does not, so `recall(abbot)` there is a call whatever its arguments."""
    return re.search(rf"(?:\n|[.!?] ){LEAD}[a-z][\w.]*+\Z", before) is not None


def _read_data(before: str, window: str) -> Step | None:
    if fence := re.match("`{3,16}", window) or (before.rstrip(" \t")[-1:] == "\n" and re.match(_TILDES, window)):
        return Step(fence.end(), DATA_MARK, "code", [until(fence[0]), until("(?=[^`~])")])
    if placeholder := re.match(_PLACEHOLDER, window):
        return Step(placeholder.end(), DATA_MARK, "code")
    if re.match(f"{_OBJECT}|{_ARRAY}", re.split(r"(?<=[\]}])", window, maxsplit=1)[0]):
        return Step(1, DATA_MARK, "code", [_Brackets()])
    if window.startswith("/*") and not re.search(r"[\w*]\Z", before):  # unlike "*yes*/*no*"
        return Step(2, DATA_MARK, "code", [until(r"\*/")])
    closes_the_call = window.startswith(('"}', "'}")) and before.rfind("{") <= before.rfind("}")
    if closes_the_call or re.match(_LATER_ARGUMENT, window):
        return Step(1, group="code", skips=[to_the_end])
    return None


class _Brackets:
    """Up to the bracket that balances. One that never closes must not eat the story, so prose on a new line ends it."""

    def __init__(self) -> None:
        self._depth = 1
        self._in_string = False

    def __call__(self, text: str, at: int, may_grow: bool) -> tuple[int, bool]:
        for token in re.compile(r'["\n(){}\[\]]').finditer(text, at):
            mark = token[0]
            if mark == "\n":
                ahead = text[token.end() : token.end() + limits.SHAPE_CHARACTERS]
                if not self._goes_on(ahead):
                    return token.start(), not may_grow or len(ahead) == limits.SHAPE_CHARACTERS
            elif mark == '"':
                self._in_string = not self._in_string
            elif not self._in_string:
                self._depth += 1 if mark in "({[" else -1
                if not self._depth:
                    return token.end(), True
        return len(text), False

    def _goes_on(self, ahead: str) -> bool:
        if self._in_string:
            return re.match(r'[^"]*"\s*[,}\])]', ahead) is not None
        return re.match(r"""\s*(?:[a-z0-9{}\[\]),/#]|(["'])[^"\n]*\1\s*[:,}\])])|[ \t]+\S""", ahead) is not None
