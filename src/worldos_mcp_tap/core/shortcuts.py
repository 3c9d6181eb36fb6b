"""Shortcuts through the CLI's own spelling of its commonest rows.

Nearly every line is a delta. A run of argument deltas is taken with one search, and a run that nobody wants is stepped
over. Any other spelling is parsed as JSON, to the same effect.
"""

import re
from itertools import groupby
from json.decoder import scanstring  # type: ignore[attr-defined]
from operator import itemgetter

_ARGUMENT_DELTA_OR_REST = re.compile(
    rb'\{"type":"stream_event","event":\{"type":"content_block_delta","index":([1-9][0-9]{0,3}|0),'
    rb'"delta":\{"type":"input_json_delta","partial_json":"([^"\\]*+(?:\\.[^"\\]*+)*)"\}\},'
    rb'"session_id":"[^"]*+","parent_tool_use_id":null,"uuid":"[^"]*+"[^{\n]*+\n'
    rb"|((?s:.+))"
)
_ARGUMENT_DELTA_START = b'{"type":"stream_event","event":{"type":"content_block_delta"'
_BLOCK_TRAFFIC = re.compile(
    rb'(?:\{"type":"s(?:tream_event","event":\{"type":"content_block_(?:delta|stop)|ystem","subtype":"thinking_tokens)'
    rb'"[^\n]*+\n)*'
)
USER_ROW_START = b'{"type":"user"'


def held_a_delta(line: bytes) -> bool:
    """Whether a line that cannot be read looks like a delta, or like part of one."""
    return b"_delta" in line or b"partial_json" in line or b'"}},"session_id"' in line


def skip_block_traffic(lines: bytes, at: int) -> int:
    """Where the run of rows ends that matter only to an open block."""
    run = _BLOCK_TRAFFIC.match(lines, at)
    return run.end() if run else at


def take_argument_deltas(lines: bytes, at: int) -> tuple[list[tuple[int, str | None]], int]:
    """Each block's index and joined fragments (None if damaged) in the run that starts at `at`, and the run's end."""
    if not lines.startswith(_ARGUMENT_DELTA_START, at):
        return [], at
    deltas = _ARGUMENT_DELTA_OR_REST.findall(lines, at)
    rest = deltas.pop()[2] if deltas[-1][2] else b""
    fragments = [
        (int(index), _unquote(b"".join(map(itemgetter(1), run)))) for index, run in groupby(deltas, itemgetter(0))
    ]
    return fragments, len(lines) - len(rest)


def _unquote(body: bytes) -> str | None:
    try:
        text: str = scanstring(body.decode(errors="replace") + '"', 0)[0]
    except ValueError:
        return None
    return text
