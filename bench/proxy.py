"""What the MCP proxy adds to an engine's start and to a call, against what FastMCP's proxy adds."""

import json
import os
import statistics
import subprocess
import sys
import time

from tests.support.processes import Processes
from tests.support.rig import ENGINE

from . import workloads
from .harness import TAP, scratch, show

FASTMCP = """
import os, sys
from fastmcp.client.transports import StdioTransport
from fastmcp.server import create_proxy
create_proxy(StdioTransport(sys.argv[1], sys.argv[2:], env=dict(os.environ))).run(show_banner=False)
"""
COMMANDS = {
    "direct": ENGINE,
    "proxy": [TAP, "mcp", "--", *ENGINE],
    "proxy --publish": [TAP, "mcp", "--publish", "--", *ENGINE],
    "FastMCP": [sys.executable, "-c", FASTMCP, *ENGINE],
}


def _ask(server: "subprocess.Popen[bytes]", method: str, **params: object) -> None:
    assert server.stdin and server.stdout
    server.stdin.write(json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode() + b"\n")
    server.stdin.flush()
    while "id" not in (answer := json.loads(server.stdout.readline())):
        pass
    assert not answer["result"].get("isError")


def _session(command: list[str], environment: dict[str, str]) -> tuple[float, float]:
    """Seconds until the tools are listed, and the median seconds of a call that logs 2 KB."""
    arguments = {"kind": "narration", "text": workloads.text_of("prose", 2000)}
    with Processes() as processes:
        start = time.perf_counter()
        server = processes.start(*command, env=environment, bufsize=-1, stderr=subprocess.DEVNULL)
        _ask(
            server,
            "initialize",
            protocolVersion="2025-06-18",
            capabilities={},
            clientInfo={"name": "b", "version": "1"},
        )
        server.stdin.write(b'{"jsonrpc":"2.0","method":"notifications/initialized"}\n')
        _ask(server, "tools/list")
        marks = [time.perf_counter()]
        for _ in range(100):
            _ask(server, "tools/call", name="log_event", arguments=arguments)
            marks.append(time.perf_counter())
        server.communicate()
    return marks[0] - start, statistics.median(map(float.__sub__, marks[1:], marks))


def overhead() -> None:
    with scratch() as (_, environment):
        environment |= {"WORLDOS_CHRONICLE": os.devnull, "FASTMCP_CHECK_FOR_UPDATES": "off"}
        rounds = [{name: _session(command, environment) for name, command in COMMANDS.items()} for _ in range(5)]
    for place, (what, most) in enumerate([("start-up", 100), ("a call", 1)]):
        added = {
            name: statistics.median(r[name][place] - r["direct"][place] for r in rounds) * 1e3 for name in COMMANDS
        }
        for name in ("proxy", "proxy --publish"):
            show(f"{name} adds to {what}", added[name], "ms", most=most)
            detail = f"FastMCP adds {added['FastMCP']:.1f} ms"
            show(f"{name}, {what}", added[name] / added["FastMCP"], "x FastMCP's", detail, most=0.5)


BENCHMARKS = [overhead]
