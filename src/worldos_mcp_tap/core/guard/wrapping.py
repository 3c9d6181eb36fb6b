"""Takes off the JSON, the call or the fence in which a model has wrapped its whole scene."""

import re
from collections.abc import Container

from .filters import Filter, Step

_PROSE = '"(?:text|message|content|narration|line)"'
_LABEL = r'"(?:(?:kind|type)": ?"(?:narration|dialogue)|(?:speaker|campaign_id)": ?"[^"]*)"'
_CALL = r"(?:<function_calls>\s*)?<invoke [^>]*>\s*"
_LABEL_TAG = r'<parameter name="(?:kind">(?:narration|dialogue)|(?:speaker|campaign_id)">[^<]*)</parameter>\s*'
# Each one's opener, its closer, and the group whose rule it is. The later stages remove the closer.
_WRAPPINGS = (
    (rf'\{{\s*(?:{_LABEL},\s*)*{_PROSE}: ?"', r'"\s*(?:\}|,\s*"\w+":)', "code"),
    (r"```(?:markdown|md|narration|text)\r?\n", "```", "code"),
    (r"<!\[CDATA\[", r"\]\]>", "html"),
    (rf"{_CALL}(?:{_LABEL_TAG})*<parameter name={_PROSE}>", "</parameter>", "tool_markup"),
)
_LATER_ARGUMENTS = r"(?s)(?:[^{}]*\}|\s*<.*>)?\s*"
_STARTS = ('{"', "{ ", "{\n", "{\r", "```", "<![", "<invoke", "<function_calls")


class Wrapping(Filter):
    """One that closes within a shape's length, with the scene still to come, goes whole like any other code."""

    trigger = re.compile("[{`<]")

    def __init__(self, off: Container[str]) -> None:
        super().__init__()
        self._off = off

    def meet(self, before: str, window: str, may_grow: bool) -> Step | None:
        if self.has_passed_words:
            return Step(1, window[0])
        if may_grow and any(start.startswith(window[: len(start)]) for start in _STARTS):
            return None
        self.has_passed_words = True
        for opener, closer, group in _WRAPPINGS:
            if group not in self._off and (opened := re.match(opener, window)):
                _, *after = re.split(closer, window[opened.end() :], maxsplit=1)
                if not after or re.fullmatch(_LATER_ARGUMENTS, after[0]):
                    return Step(opened.end(), group=group)
        return Step(1, window[0])
