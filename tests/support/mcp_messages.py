"""Lines of MCP, for tests in which `cat` is the engine."""

import json


def message(**fields):
    return json.dumps({"jsonrpc": "2.0", **fields}).encode() + b"\n"


def call(id, text, kind="narration"):
    return message(id=id, method="tools/call", params={"name": "log_event", "arguments": {"kind": kind, "text": text}})
