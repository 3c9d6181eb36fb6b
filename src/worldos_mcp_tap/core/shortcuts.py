"""Shortcuts through the CLI's own spelling of its rows. Any other spelling is parsed as JSON, to the same effect.

Nearly every line is a delta, and those of one block start alike. So lines are taken in runs: a run that nobody wants is
stepped over, and the fragments of one that is wanted are sliced out and decoded together.
"""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from io import BytesIO
from itertools import groupby
from operator import itemgetter

from . import limits
from .rows import value_at
from .rules import Rules

# A live stream comes a line or two a read. This much at once has been waiting.
BACKLOG_BYTES = 48 * 1024

_EVENT = b'{"type":"stream_event","event":{"type":"'
DELTA = _EVENT + b'content_block_delta"'
_USER = b'{"type":"user"'
_ASSISTANT = b'{"type":"assistant"'
_BLOCK_START = _EVENT + b'content_block_start"'
_MESSAGE_STOP = _EVENT + b'message_stop"'
_FOR_OPEN_BLOCKS = (DELTA, _EVENT + b'content_block_stop"', b'{"type":"system","subtype":"thinking_tokens"')

_BEFORE_FRAGMENT = DELTA + b',"index":0,"delta":{"type":"input_json_delta","partial_json":"'
_ARGUMENT_DELTA = re.compile(
    rb',"index":([1-9]?[0-9]),"delta":\{"type":"input_json_delta","partial_json":"([^"\\]*+(?:\\.[^"\\]*+)*)'
    # What follows is too short to hold a second delta, glued on where this line was torn.
    rb'("\}\},"session_id":"[\w-]*+","parent_tool_use_id":null,"uuid":").{1,160}\n'
)
_start_of = itemgetter(slice(len(_BEFORE_FRAGMENT)))


def runs(lines: bytes) -> Iterator[tuple[bytes, Iterator[bytes]]]:
    """Each run of lines that start alike, after that start."""
    return groupby(BytesIO(lines), _start_of)


def joined_fragments(run: list[bytes]) -> tuple[int, str] | None:
    """The block's index and its fragments, if these are argument deltas of the DM's own that differ in no other way."""
    first = _ARGUMENT_DELTA.fullmatch(run[0], len(DELTA))
    if not first:
        return None
    body = first[2]
    if len(run) > 1:
        start, end = first.start(2), first.end(2) - len(run[0])
        if list(map(itemgetter(slice(end, end + len(first[3]))), run)).count(first[3]) < len(run):
            return None
        body = b'","'.join(map(itemgetter(slice(start, end)), run))
    elif b"\\" not in body and (plain := body.decode(errors="replace")).isprintable():
        return int(first[1]), plain
    array = f'["{body.decode(errors="replace")}"]'
    try:
        fragments, end = value_at(array)
        return (int(first[1]), "".join(fragments)) if (len(fragments), end) == (len(run), len(array)) else None
    except (ValueError, TypeError, RecursionError):
        return None


def is_shallow(line: bytes) -> bool:
    """Whether a row is surely within the limit on nesting, which only the deltas are checked against."""
    return line.count(b"[") + line.count(b"{") < limits.NESTING


def slimmed(long_line: bytes) -> bytes:
    """The same row as far as the tap cares, in a form that takes less memory to parse."""
    if b'"assistant"' in long_line or b'_delta"' in long_line:
        return long_line
    # The CLI repeats a tool's result as a structure, which may be millions of small values.
    repeat = long_line.rfind(b',"tool_use_result":') if long_line.startswith(_USER) else -1
    if 0 <= long_line.find(b'"parent_tool_use_id":') < repeat:
        long_line = long_line[:repeat] + b"}"
    # One emoji would make Python keep four bytes for every character.
    return long_line.removeprefix(BOM_UTF8).translate(bytes(range(128)) + b"?" * 128)


class IdleRows:
    """Knows the rows that cannot matter while no block is open."""

    def __init__(self, rules: Rules) -> None:
        # A reply may be in any block, and is affected by how its message ends.
        self._never = _FOR_OPEN_BLOCKS if rules.reply_text else (*_FOR_OPEN_BLOCKS, _MESSAGE_STOP)
        self._only_with_a_sign = () if rules.reply_text else (_BLOCK_START, _ASSISTANT)
        names = [tool.encode() if tool.isascii() else b"" for tool in rules.tools]
        self._signs = (*names, b'"supersedes"', b'"aborted"', b'"stop_reason":"')

    def include(self, line: bytes, answers_are_awaited: bool) -> bool:
        if line.startswith(self._only_with_a_sign):
            return not any(map(line.__contains__, self._signs))
        return line.startswith(self._never) or (not answers_are_awaited and line.startswith(_USER))
