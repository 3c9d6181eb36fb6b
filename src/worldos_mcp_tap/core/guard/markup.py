"""Removes what begins with `<`: tool-call markup, hidden elements, comments and HTML tags."""

import re

from .. import limits
from .rules import GuardRules


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


# After one of these, the model is no longer writing prose. Any name with `_` or `:` in it is one too.
_TOOL_MARKUP = _names("arguments content function functions invoke kind message note parameter payload speaker text")
# These are tags whatever words follow the name, unless written as a title.
_ALWAYS_TAGS = _names("script style thinking")
# These go with their bodies.
HIDDEN_ELEMENTS = _ALWAYS_TAGS | _names("""
    analysis internal notes ooc plan planning reasoning reflection scratchpad secret system-reminder think thought
    thoughts
""")
_WRAPPERS = _names("dialogue narration response scene")
_BREAKING = _names("blockquote br div h1 h2 h3 h4 h5 h6 hr li p tr")
_OTHER_TAGS = _WRAPPERS | _names("""
    a abbr address area article aside audio b base bdi bdo big blink body button canvas caption center cite code col
    colgroup data datalist dd del details dfn dialog dl dt em embed fieldset figcaption figure font footer form frame
    frameset head header hgroup html i iframe img input ins kbd label legend link main map mark marquee math menu meta
    meter nav noscript object ol optgroup option output param picture pre progress q rp rt ruby s samp search
    section select slot small source span strike strong sub summary sup svg table tbody td template textarea tfoot th
    thead time title track tt u ul var video wbr
""")
_BARE_ATTRIBUTES = _names("""
    allowfullscreen async autofocus autoplay checked controls defer disabled hidden loop multiple muted open readonly
    required selected
""")

# These compile when first used, because most beats have no `<` in them.
_NAME = r"(?a)<(/ ?|)([A-Za-z][\w:-]{0,63}+)"
# Bare words, then what settles whether this is a tag: an attribute's `=`, the `>`, or something else.
_AFTER_NAME = r"(?as)((?:[\s/]{1,16}+[A-Za-z][\w:-]{0,31}+){0,8})[\s/]{0,16}+(.?)"
_SPECIAL = {"<!--": "comment", "<!doctype": "tag", "<?xml": "tag", "<![cdata[": "tag"}
_SPECIAL_TOKEN = r"(?a)<\|\w{0,32}+(\|>|\|?\Z)"
_IN_TAG = r""">|=\s{0,8}(["'])"""
_LOOKBACK = 32  # more than any closing marker


class MarkupFilter:
    def __init__(self, rules: GuardRules) -> None:
        self._tool_markup = "tool_markup" in rules.shapes
        self._html = "html" in rules.shapes
        self._held = ""
        self._state = "prose"
        self._quote = ""
        self._element = ""  # the hidden one that we are in, or whose opening tag we are in
        self._depth = 0
        self._at_line_start = True

    def feed(self, text: str, last: bool) -> str:
        if self._state == "prose" and not self._held and "<" not in text:
            return self._release(text)
        text, self._held = self._held + text, ""
        released, at = [], 0
        while at < len(text) and self._state != "stopped":
            if self._state != "prose":
                at = self._skip(text, at)
                continue
            opener = re.compile(r"<(?:[/!?|A-Za-z]|\Z)").search(text, at)
            released.append(self._release(text[at : opener.start() if opener else None]))
            if not opener:
                break
            at, shown = self._open(text, opener.start(), last)
            released.append(self._release(shown))
        return "".join(released)

    def _release(self, text: str) -> str:
        if text:
            self._at_line_start = text[-1] == "\n"
        return text

    def _open(self, text: str, at: int, last: bool) -> tuple[int, str]:
        """Decides what the `<` at `at` begins. Returns where to go on, and what to show in its place."""
        head = text[at : at + limits.HELD_CHARACTERS]
        tag = re.match(_NAME, head)
        verdict = self._judge_tag(tag, last) if tag else self._judge_special(head, last)
        if verdict == "undecided":
            self._held = head
            return len(text), ""
        if verdict == "prose":
            return at + 1, "<"
        self._state = verdict
        name = tag[2].lower() if tag else ""
        breaks_line = name == "br" or (name in _BREAKING and not self._at_line_start)
        return at + (tag.end() if tag else 2), "\n" if breaks_line else ""

    def _judge_tag(self, tag: re.Match[str], last: bool) -> str:
        closes, spelling, name = bool(tag[1]), tag[2], tag[2].lower()
        after = re.compile(_AFTER_NAME).match(tag.string, tag.end())
        assert after
        words, mark = after[1].lower().replace("/", " ").split(), after[2]
        is_word = spelling.istitle() and not closes and mark != "="  # "<Message>" may head one in the story
        is_hidden = self._html and name.rpartition(":")[2] in HIDDEN_ELEMENTS
        stops = self._tool_markup and not is_hidden and not is_word and _is_tool_markup(spelling)
        # "<I am here>" and "<Thinking of you>" are how fiction writes telepathy. A tag has a tag's grammar.
        is_tag = (mark == "=" and bool(words)) or (mark == ">" and _BARE_ATTRIBUTES.issuperset(words))
        is_tag = is_tag or (name in _ALWAYS_TAGS and not spelling.istitle() and after[0][:1].isspace())
        if not is_tag and not mark and last:
            return "stopped" if stops or is_hidden or (closes and self._tool_markup) else "prose"
        if not (stops or is_hidden or (self._html and (name in _OTHER_TAGS or name in _BREAKING))):
            could_be_ours = not after[0] or name in _TOOL_MARKUP
            return "undecided" if could_be_ours and not mark else "prose"
        if not is_tag:
            return "prose" if mark else "undecided"
        if is_hidden and not closes and (name == "script" or not after[0].endswith("/>")):
            self._element, self._depth = name, 1
        return "stopped" if stops else "tag"

    def _judge_special(self, head: str, last: bool) -> str:
        if self._tool_markup and (token := re.match(_SPECIAL_TOKEN, head)):
            return "stopped" if token[1] == "|>" else "prose" if last else "undecided"
        start = head[:16].lower()
        for opener, state in _SPECIAL.items():
            if self._html and start.startswith(opener):
                return state
        could_open = head in ("</", "</ ") or any(opener.startswith(start) for opener in _SPECIAL)
        return "undecided" if could_open and not last else "prose"

    def _skip(self, text: str, at: int) -> int:
        """Drops text up to whatever ends the current state."""
        ends = {
            "comment": "-->",
            "tag": _IN_TAG,
            "quote": self._quote,
            "body": rf"(?ai)<(/?){self._element}(?=[\s/>])",
        }
        found = re.compile(ends[self._state]).search(text, at)
        if not found:
            self._held = text[max(at, len(text) - _LOOKBACK - len(self._element)) :]
            return len(text)
        if self._state == "body":
            # Thinking nests. In a script or a style, an opening tag is only text.
            self._depth += -1 if found[1] else self._element not in ("script", "style")
            self._state = "body" if self._depth else "tag"
        elif self._state == "tag" and found[1]:
            self._state, self._quote = "quote", found[1]
        elif self._state == "quote":
            self._state = "tag"
        else:
            self._state = "body" if self._depth else "prose"
        return found.end()


def _is_tool_markup(spelling: str) -> bool:
    return spelling.lower() in _TOOL_MARKUP or re.fullmatch(r"[a-z][a-z0-9-]*[_:][a-z][\w:-]*", spelling) is not None
