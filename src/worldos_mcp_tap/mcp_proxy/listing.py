"""Rewrites the streamed tool's entry in a `tools/list` answer, and leaves every byte around it as it was."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from ..core.rows import Row, object_at, objects_at, string_at, value_at
from ..core.rules import Rules

_LABELS = ("kind", "speaker")
_PUNCTUATION = re.compile(r"[\s,:\ufeff]*")


def streamed_name(rules: Rules, name: str | None) -> str | None:
    """The name by which the rules know an engine's tool. They may have it with a client's `mcp__server__` in front."""
    if name is None or rules.allows_tool(name):
        return name
    return next((tool for tool in rules.tools if tool.endswith(f"__{name}")), None)


def rewrite_entry(tool: Row, rules: Rules, contract: str) -> Row:
    """A model tends to write arguments in the schema's order, and no word can be shown before the kind."""
    entry = dict(tool)
    schema = object_at(tool, "inputSchema")
    if properties := object_at(schema, "properties"):
        entry["inputSchema"] = schema | {"properties": {key: properties[key] for key in _ordered(properties, rules)}}
    description = string_at(tool, "description") or ""
    if contract not in description:
        entry["description"] = f"{description}\n\n{contract}".lstrip()
    entry["_meta"] = object_at(tool, "_meta") | {"anthropic/alwaysLoad": True}
    return entry


def rewrite_answers(line: bytes, is_listing: Callable[[Row], bool], rules: Rules, contract: str) -> bytes:
    """`line` holds valid JSON: one message, or a batch of them."""
    text = line.decode(errors="surrogateescape")
    pieces, copied = [], 0
    for tool, start, end in _listed_tools(text, is_listing):
        if isinstance(tool, dict) and streamed_name(rules, string_at(tool, "name")):
            pieces += [text[copied:start], json.dumps(rewrite_entry(tool, rules, contract), separators=(",", ":"))]
            copied = end
    return "".join([*pieces, text[copied:]]).encode(errors="surrogateescape")


def _ordered(properties: Row, rules: Rules) -> list[str]:
    keys = list(properties)
    first_prose = next((place for place, key in enumerate(keys) if key in rules.fields), len(keys))
    late_labels = [key for key in _LABELS if key in keys[first_prose:]]
    return [*keys[:first_prose], *late_labels, *(key for key in keys[first_prose:] if key not in late_labels)]


def _listed_tools(text: str, is_listing: Callable[[Row], bool]) -> Iterator[tuple[Any, int, int]]:
    top = _skip(text, 0)
    for message, start, _ in _items(text, top) if text[top] == "[" else [(value_at(text, top)[0], top, 0)]:
        if isinstance(message, dict) and is_listing(message) and objects_at(object_at(message, "result"), "tools"):
            yield from _items(text, _member(text, _member(text, start, "result"), "tools"))


def _member(text: str, start: int, key: str) -> int:
    """Where the value of an object's key starts."""
    items = list(_items(text, start))
    return {name[0]: value[1] for name, value in zip(items[::2], items[1::2], strict=True)}[key]


def _items(text: str, start: int) -> Iterator[tuple[Any, int, int]]:
    """Each value in an array, or each key and value in an object, with its span."""
    at = _skip(text, start + 1)
    while text[at] not in "]}":
        value, end = value_at(text, at)
        yield value, at, end
        at = _skip(text, end)


def _skip(text: str, at: int) -> int:
    gap = _PUNCTUATION.match(text, at)
    return gap.end() if gap else at
