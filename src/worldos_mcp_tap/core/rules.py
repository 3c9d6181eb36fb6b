"""What counts as prose: which tools, which of their arguments, and which kinds."""

from typing import NamedTuple

from .guard import GuardRules


class Rules(NamedTuple):
    tools: tuple[str, ...]
    fields: tuple[str, ...]  # best first
    asides: tuple[str, ...]  # fields that wait until no better one can follow
    kinds: tuple[str, ...]  # "*" allows any, or none
    guard: GuardRules | None
    reply_text: bool

    def allows_tool(self, name: str) -> bool:
        return name in self.tools or name.rpartition("__")[2] in self.tools

    def allowed_kind(self, value: object) -> str | None:
        """The kind to show for a call's `kind` argument, or None if the call is not for the player."""
        kind = value.strip().lower() if isinstance(value, str) else ""
        if kind in self.kinds and kind != "*":
            return kind
        if "*" in self.kinds:
            # An unlisted value is the model's own unguarded text, so it is never passed on.
            return "dialogue" if kind == "dialogue" else "narration"
        return None
