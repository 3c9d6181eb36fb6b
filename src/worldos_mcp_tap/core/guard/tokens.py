"""The special tokens with which models mark their turns, their reasoning and their tool calls."""

import re

from .filters import Step, to_the_end, until
from .findings import Verdict

_B = "[|｜]"
_ASSISTANT = "(?i:assistant|model)"
_FINAL_CHANNEL = rf"<{_B}channel{_B}>final<{_B}message{_B}>"
_THOUGHT_ENDS = rf"<{_B}(?i:end_of_thought|end_thinking){_B}>|<channel{_B}>|◁/think▷|\[/THINK\]"
_PROSE_RESUMES = r"(?=\n[A-Z][a-z '’])"
_CALLS = r"(?:tool[▁_]calls(?:_section)?|function_calls)"

# What could be the start of a token. The longest, with its role or its channel, is shorter than _LONGEST.
_START = re.compile(rf"</?{_B}|<<(?:/?SYS|/?S?Y?\Z)|<(?:/?\w*{_B}|start_(?:of_turn|function))|[◁✿]|\[/?[A-Z_]*\Z")
_LONGEST = 96

_DROP, _STOP, _FALSE_START = "", "stop", "false start"
# A token, and what goes with it: nothing, all that follows, all that came before, or all up to a closing token.
_TOKENS = (
    (rf"<{_B}start{_B}>assistant|{_FINAL_CHANNEL}|<{_B}(?i:begin_of_solution|start_response|start_text){_B}>", _DROP),
    (rf"<{_B}(?:begin[▁_]of[▁_](?:sentence|text)|startoftext|{_ASSISTANT}){_B}>|\[/INST\]", _DROP),
    (rf"(?:<{_B}im_start{_B}>|<start_of_turn>){_ASSISTANT}\n?", _DROP),
    (rf"<{_B}start_header_id{_B}>{_ASSISTANT}<{_B}end_header_id{_B}>", _DROP),
    (rf"<{_B}channel{_B}>", rf"{_FINAL_CHANNEL}|<{_B}end{_B}>(?=\s{{0,2}}[A-Z])"),
    (rf"<{_B}(?i:begin_of_thought|start_thinking){_B}>|<{_B}channel>|◁think▷|\[THINK\]", _THOUGHT_ENDS),
    (rf"{_THOUGHT_ENDS}|<{_B}end{_B}><{_B}start{_B}>assistant{_FINAL_CHANNEL}", _FALSE_START),
    (rf"<{_B}{_CALLS}[▁_]begin{_B}>", rf"<{_B}{_CALLS}[▁_]end{_B}>"),
    (rf"<{_B}(?:tool[▁_]call|action)(?:[▁_]begin|_start)?{_B}?>", rf"<{_B}?/?(?:tool[▁_]call|action)(?:[▁_]end)?{_B}>"),
    (rf"<{_B}python_tag{_B}>", rf"<{_B}eo[mt]_id{_B}>|{_PROSE_RESUMES}"),
    (r"\[TOOL_CALLS\]", r"\}\](?= ?[A-Z])|(?=\n[A-Z])"),
    ("✿FUNCTION✿", _PROSE_RESUMES),
    ("<start_function_call>", "<end_function_call>"),
    (rf"<{_B}DSML{_B}{_CALLS}>", rf"</{_B}DSML{_B}{_CALLS}>"),
    (r"<<SYS>>", "<</SYS>>"),
    (r"\[INST\]", r"\[/INST\]"),
    (r"\[TOOL_RESULTS\]", r"\[/TOOL_RESULTS\]"),
    (r'</?｜[A-Za-z]|</?\|(?:DSML\||[\w▁"]{1,40}\|?>)|<(?a:\w){1,32}\|>|\[/?(?:TOOL_[A-Z_]+|ARGS)\]|✿[A-Z]+✿', _STOP),
)


def may_be_arriving(window: str) -> bool:
    return len(window) < _LONGEST and _START.match(window) is not None


def token_at(window: str) -> Step | None:
    for pattern, effect in _TOKENS:
        if token := re.match(pattern, window[:_LONGEST]):
            if effect == _FALSE_START:
                return Step(token.end(), group="tool_markup", verdict=Verdict.FALSE_START)
            skips = [] if effect == _DROP else [to_the_end if effect == _STOP else until(effect)]
            return Step(token.end(), group="tool_markup", skips=skips)
    return None
