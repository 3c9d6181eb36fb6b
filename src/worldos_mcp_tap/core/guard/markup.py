"""Removes markup: the tags of tool calls, hidden elements, comments, HTML and models' special tokens."""

import re
from collections.abc import Container

from . import tokens
from .filters import Filter, Skip, Step, to_the_end, undecided_from, until
from .findings import Verdict


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


# A model may wrap the whole of its prose in one of these.
_PROSE_ARGUMENTS = _names("content message text")
# After any other use of those, or of these, it is writing the call's other arguments and no longer prose.
_ARGUMENTS = _PROSE_ARGUMENTS | _names("arg_key arg_value arguments campaign_id eos kind parameter payload speaker")
# A whole call goes with its body, and so does an element with `_` or `:` in its name.
_CALLS = _names("function functions invoke note")
# These are tags whatever words follow the name, unless written as a title.
_ALWAYS_TAGS = _names("script style thinking")
_REASONING = _names("analysis reasoning reflection scratchpad think thinking thought thoughts")
_PRIVATE = _names("""
    debug details dice dm gm hidden hint internal notes ooc plan planning private roll secret secrets spoiler state
    system-reminder todo
""")
HIDDEN_ELEMENTS = _ALWAYS_TAGS | _REASONING | _PRIVATE
_BREAKING = _names("blockquote br div h1 h2 h3 h4 h5 h6 hr li p tr")
_KNOWN = _BREAKING | _names("""
    a abbr address answer area article aside audio b base bdi bdo big blink body button canvas caption center cite code
    col colgroup data datalist dd del details dfn dialog dialogue dl dt em embed fieldset figcaption figure font footer
    form frame frameset head header hgroup html i iframe img input ins kbd label legend link main map mark marquee math
    menu meta meter narration nav noscript object ol optgroup option output param picture pre progress q response rp rt
    ruby s samp scene search section select slot small source span strike strong sub summary sup svg table tbody td
    template textarea tfoot th thead time title track tt u ul var video wbr
""")
_BARE_ATTRIBUTES = _names("""
    allowfullscreen async autofocus autoplay checked controls defer disabled hidden loop multiple muted open readonly
    required selected
""")

# The name, any bare words, and then what settles whether this is a tag: an attribute's `=`, the `>`, or neither.
_TAG = r"(?as)<(/ ?|)([A-Za-z][\w:-]{0,63}+)((?:[\s/]{1,16}+[A-Za-z][\w:-]{0,31}+){0,8})([\s/]{0,16}+)(.?)"
_DECLARATIONS = {"<!--": "-->", "<!doctype": ">", "<?xml": ">", "<![cdata[": ">"}
_END_OF_CDATA = "]]>"
_AT_A_BREAK = rf"(?i)(?:\n|</(?:{'|'.join(_BREAKING)})>)(?:<[^<>]*>)*\Z"
_IS_INVISIBLE = r"[^>]*(?:\shidden\b|display: ?none)"


class Markup(Filter):
    trigger = re.compile(r"<(?=[/!?|｜<A-Za-z]|\Z)|\[(?=[/A-Z]|\Z)|[◁✿]|\](?=\]|\Z)")

    def __init__(self, off: Container[str]) -> None:
        super().__init__()
        self._off = off

    def meet(self, before: str, window: str, may_grow: bool) -> Step | None:
        if "tool_markup" not in self._off:
            if may_grow and tokens.may_be_arriving(window):
                return None
            if token := tokens.token_at(window):
                return token
        tag = re.match(_TAG, window)
        step = _read_tag(tag, before, may_grow, self.has_passed_words) if tag else _read_declaration(window, may_grow)
        return Step(1, window[0]) if step and step.group in self._off else step


def _read_declaration(window: str, may_grow: bool) -> Step | None:
    start = window[:16].lower()
    for opener, closer in _DECLARATIONS.items():
        if start.startswith(opener):
            return Step(2, group="html", skips=[until(closer)])
    if start.startswith(_END_OF_CDATA):
        return Step(len(_END_OF_CDATA), group="html")
    could_open = window in ("</", "</ ", "]", "]]") or any(opener.startswith(start) for opener in _DECLARATIONS)
    return None if could_open and may_grow else Step(1, window[0])


def _read_tag(tag: re.Match[str], before: str, may_grow: bool, follows_words: bool) -> Step | None:
    slash, spelling, words, gap, mark = tag.groups()
    window, name = tag.string, spelling.lower()
    if may_grow and not mark:
        return None
    # "<I am here>" and "<Thinking of you>" are how fiction writes telepathy. A tag has a tag's grammar.
    is_tag = (
        (mark == "=" and bool(words or name in _CALLS or name in _ARGUMENTS))
        or (mark == ">" and _BARE_ATTRIBUTES.issuperset(words.lower().replace("/", " ").split()))
        or (name in _ALWAYS_TAGS and not spelling.istitle() and bool(words or gap))
    )
    is_hidden = name.rpartition(":")[2] in HIDDEN_ELEMENTS
    is_title = spelling.istitle() and mark != "="  # "<Message>" may head one in the story
    is_tool = not is_hidden and not is_title and (name in _ARGUMENTS or name in _CALLS or _is_identifier(spelling))
    group, name_end = "tool_markup" if is_tool else "html", tag.end(2)
    if not is_tag:
        is_torn_off = not mark and (is_tool or is_hidden or bool(slash))
        return Step(name_end, group=group, skips=[to_the_end]) if is_torn_off else Step(1, "<")
    head, has_closed, _ = window.partition(">")
    if may_grow and not has_closed:
        return None
    if is_tool and (slash or name.rpartition(":")[2] in _ARGUMENTS):
        opens_the_prose = not slash and not follows_words and (name in _PROSE_ARGUMENTS or head.endswith('"text"'))
        return Step(name_end, group=group, skips=[_RestOfTag() if opens_the_prose else to_the_end])
    if slash and name.rpartition(":")[2] in _REASONING:
        return Step(name_end, group=group, skips=[_RestOfTag()], verdict=Verdict.FALSE_START)
    is_empty = name != "script" and head.endswith("/")
    if not slash and not is_empty and (is_hidden or is_tool or re.match(_IS_INVISIBLE, window)):
        return Step(name_end, group=group, skips=[_RestOfTag(), _Body(name), _RestOfTag()])
    if name not in _KNOWN and not (slash or is_empty or mark == "=") and f"</{spelling}>" not in window:
        return None if may_grow else Step(1, "<")  # a lone "<sigh>" is prose
    breaks_line = name == "br" or (name in _BREAKING and not re.search(_AT_A_BREAK, before))
    return Step(name_end, "\n" * breaks_line, group, [_RestOfTag()])


def _is_identifier(spelling: str) -> bool:
    return re.fullmatch(r"[a-z][a-z0-9-]*[_:][a-z][\w:-]*", spelling) is not None


class _RestOfTag:
    """A `>` in an attribute's quotes does not end a tag."""

    def __init__(self) -> None:
        self._quote: Skip | None = None

    def __call__(self, text: str, at: int, may_grow: bool) -> tuple[int, bool]:
        while True:
            if self._quote:
                at, has_closed = self._quote(text, at, may_grow)
                if not has_closed:
                    return at, False
            found = re.compile(r""">|=\s{0,8}(["'])""").search(text, at)
            self._quote = until(found[1]) if found and found[1] else None
            if not found:
                return undecided_from(text, at, may_grow), False
            if not self._quote:
                return found.end(), True
            at = found.end()


class _Body:
    """Up to the name in an element's closing tag. Thinking nests; in a script or a style, an opener is only text."""

    def __init__(self, name: str) -> None:
        self._tags = re.compile(rf"(?ai)<(/{'' if name in ('script', 'style') else '?'}){name}(?=[\s/>])")
        self._depth = 1

    def __call__(self, text: str, at: int, may_grow: bool) -> tuple[int, bool]:
        for tag in self._tags.finditer(text, at):
            self._depth += -1 if tag[1] else 1
            at = tag.end()
            if not self._depth:
                return at, True
        return undecided_from(text, at, may_grow), False
