"""What the guard looks for."""

from typing import NamedTuple

from .phrases import Phrases

# The groups of rules that are known by their shape. All other groups are lists of phrases.
SHAPES = ("tool_markup", "html", "code", "calls", "heartbeats")


class GuardRules(NamedTuple):
    shapes: frozenset[str]
    heartbeats: tuple[str, ...]  # trimmed, in lower case
    phrases: Phrases
