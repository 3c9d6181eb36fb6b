"""Decodes a tool call's JSON arguments as they arrive, cut anywhere, and never looks at a character twice."""

import re
from collections.abc import Container
from json.decoder import scanstring  # type: ignore[attr-defined]

from . import limits
from .text import split_half_pair

# A top-level key, more of its value, and whether the value starts and ends here. What is not a string reads as "".
Piece = tuple[str, str, bool, bool]

_TOKEN = re.compile(r"[ \t\r\n]*+([-+.0-9A-Za-z]++|[^ \t\r\n])")
_NESTED_TOKEN = re.compile(r'[^"{}\[\]]*+(.)')
# The usual spelling of a member whose value is a string: as far as its opening quote, or all of a short plain one.
_STRING_MEMBER = re.compile(r' ?([{,]) ?"([a-z_]{1,64})": ?"(?:([ !#-[\]-~]{0,64}+)")?')
_BEFORE_MEMBER = {("start", "{"), ("comma", ","), ("literal", ",")}
_LONGEST_KEY = 256

# What may come next at the top level: (state, token) -> state. "0" stands for any number or literal.
_GRAMMAR = {
    ("start", "{"): "first key",
    ("first key", '"'): "colon",
    ("first key", "}"): "done",
    ("key", '"'): "colon",
    ("colon", ":"): "value",
    ("value", '"'): "comma",
    ("value", "{"): "comma",
    ("value", "["): "comma",
    ("value", "0"): "literal",
    ("literal", "0"): "literal",
    ("literal", ","): "key",
    ("literal", "}"): "done",
    ("comma", ","): "key",
    ("comma", "}"): "done",
}


class TooDeep(ValueError):
    """The arguments nest past the limit."""


class ArgumentDecoder:
    """Reports the values of the wanted top-level keys. Raises ValueError for text that cannot be JSON."""

    def __init__(self, wanted: Container[str]) -> None:
        self._wanted = wanted
        self._state = "start"
        self._depth = 0  # of brackets open inside the current value
        self._key = ""
        self._in_string = False
        self._reporting = False
        self._half_escape = ""
        self._half_pair = ""

    @property
    def done(self) -> bool:
        """The object has closed. Whatever follows it is ignored."""
        return self._state == "done"

    def feed(self, fragment: str) -> list[Piece]:
        if self._half_escape:
            fragment, self._half_escape = self._half_escape + fragment, ""
        # Most fragments are plain prose. Neither a control character nor half a pair is printable.
        elif (
            self._reporting and not (self._half_pair or '"' in fragment or "\\" in fragment) and fragment.isprintable()
        ):
            return [(self._key, fragment, False, False)]
        if "\\" in fragment[-5:]:
            fragment, self._half_escape = _split_half_escape(fragment)
        pieces: list[Piece] = []
        # With a quote of our own at the end, the library's scanner takes a whole run of a string, closed or not.
        source, at = fragment + '"', 0
        while at < len(fragment) and self._state != "done":
            if self._in_string:
                text, at = scanstring(source, at)
                self._in_string = at == len(source)
                self._take_string(text, pieces)
            elif (member := _STRING_MEMBER.match(fragment, at)) and self._take_member(member, pieces):
                at = member.end()
            elif token := (_NESTED_TOKEN if self._depth else _TOKEN).match(fragment, at):
                self._take_token(token[1], pieces)
                at = token.end()
            else:
                break
        return pieces

    def _take_member(self, member: re.Match[str], pieces: list[Piece]) -> bool:
        """Four or five tokens in one step."""
        mark, key, value = member.groups()
        if self._depth or (self._state, mark) not in _BEFORE_MEMBER:
            return False
        self._key, self._state, self._in_string = key, "comma", value is None
        if key in self._wanted:
            self._reporting = self._in_string
            pieces.append((key, value or "", True, not self._in_string))
        return True

    def _take_token(self, token: str, pieces: list[Piece]) -> None:
        self._in_string = token == '"'
        if not self._depth:
            symbol = "0" if token[0].isalnum() or token[0] in "+-." else token
            before, self._state = self._state, _GRAMMAR.get((self._state, symbol), "broken")
            if self._state == "broken":
                raise ValueError("the arguments are not a JSON object")
            if self._state == "colon":
                self._key = ""
            if before != "value":
                return
            if self._key in self._wanted:
                self._reporting = self._in_string
                pieces.append((self._key, "", True, not self._in_string))
        self._depth += (token in "{[") - (token in "]}")
        if self._depth >= limits.NESTING:
            raise TooDeep

    def _take_string(self, text: str, pieces: list[Piece]) -> None:
        if self._reporting:
            text, self._half_pair = split_half_pair(self._half_pair + text)
            if not self._in_string:
                text += "\ufffd" * len(self._half_pair)
                self._half_pair, self._reporting = "", False
            pieces.append((self._key, text, False, not self._in_string))
        elif self._state == "colon":
            self._key = (self._key + text)[:_LONGEST_KEY]


def _split_half_escape(fragment: str) -> tuple[str, str]:
    """Takes off an escape that the fragment cuts short."""
    before, _, after = fragment.rpartition("\\")
    is_escaped = (len(before) - len(before.rstrip("\\"))) % 2
    if is_escaped or (after and not (after[0] == "u" and after.isalnum())):
        return fragment, ""
    return before, "\\" + after
