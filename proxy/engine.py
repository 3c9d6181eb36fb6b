"""A small game engine: an MCP server that rolls dice and keeps the story in $WORLDOS_CHRONICLE."""

import json
import os
import random
import re
import time

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

KINDS = ("narration", "dialogue", "roll", "system", "combat")
CHRONICLE = os.environ.get("WORLDOS_CHRONICLE", "chronicle.jsonl")

server = MCPServer("worldos-engine", log_level="WARNING")


@server.tool()
def log_event(kind: str, text: str, speaker: str | None = None) -> str:
    """Add a row to the story. The kind is narration, dialogue, roll, system or combat."""
    row = {"t": time.time(), "kind": kind.strip().lower(), "text": text, "speaker": speaker or None}
    if row["kind"] not in KINDS or not text:
        raise ToolError(f"give some text, and one of these kinds: {', '.join(KINDS)}")
    with open(CHRONICLE, "a", encoding="utf-8") as chronicle:
        chronicle.write(json.dumps(row) + "\n")
    return "logged"


@server.tool()
def roll(expression: str) -> int:
    """Roll dice, such as d20 or 2d6+3, and give the total."""
    dice = re.fullmatch(r"(\d{0,2})d([1-9]\d{0,2})([+-]\d{1,3})?", expression.replace(" ", "").lower())
    if not dice:
        raise ToolError("write the dice as d20 or 2d6+3")
    return sum(random.randint(1, int(dice[2])) for _ in range(int(dice[1] or 1))) + int(dice[3] or 0)


if __name__ == "__main__":
    server.run()
