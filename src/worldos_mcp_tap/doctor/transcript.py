"""Reads a beat's transcript for the reasons why it showed nothing, or showed it late."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import BinaryIO

from ..core import limits
from ..core.events import Commit, Event, Retract, Text
from ..core.rows import Row, object_at, objects_at, parse_row, string_at
from ..core.rules import Rules
from ..core.tap import Tap
from .finding import Finding, fault, note, ok
from .setup import PARTIAL_FLAG

_ADD_THE_CONTRACT = 'Give the DM the contract: --append-system-prompt "$(worldos-tap contract)"'
_LONGEST_LAST_SENTENCE = 200


class _Survey:
    """What is in a transcript, and what the real core makes of it."""

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self.rows = self.deltas = self.calls = self.with_prose = self.of_allowed_kind = self.kind_last = 0
        self.reply = ""
        self.other_tools: Counter[str] = Counter()
        self.unconnected: list[str] = []
        self.retractions: Counter[str] = Counter()
        self.shown: Counter[int] = Counter()
        self.committed = 0

    def read(self, file: BinaryIO) -> None:
        tap = Tap(self.rules)
        for line in iter(partial(file.readline, limits.LINE_BYTES), b""):
            if (row := parse_row(line)) and string_at(row, "type"):
                self.rows += 1
                self._note_events(tap.feed_row(row))
                if row.get("parent_tool_use_id") is None:
                    self._note_row(row)
        self._note_events(tap.finish())

    def _note_events(self, events: list[Event]) -> None:
        for event in events:
            match event:
                case Text(segment, text):
                    self.shown[segment] += len(text)
                case Commit(segment):
                    self.committed += self.shown.pop(segment, 0)
                case Retract(_, reason):
                    self.retractions[reason] += 1

    def _note_row(self, row: Row) -> None:
        self.deltas += (object_at(row, "event") or row).get("type") == "content_block_delta"
        self.reply = string_at(row, "result") or self.reply
        servers = objects_at(row, "mcp_servers")
        self.unconnected += [f"{s.get('name')} ({s.get('status')})" for s in servers if s.get("status") != "connected"]
        for block in objects_at(object_at(row, "message"), "content"):
            name = string_at(block, "name") if block.get("type") == "tool_use" else None
            if name and self.rules.allows_tool(name):
                self._note_call(object_at(block, "input"))
            elif name:
                self.other_tools[name] += 1

    def _note_call(self, arguments: Row) -> None:
        keys = list(arguments)
        field = next((field for field in self.rules.fields if string_at(arguments, field)), None)
        self.calls += 1
        self.with_prose += bool(field)
        if field and self.rules.allowed_kind(arguments.get("kind")):
            self.of_allowed_kind += 1
            self.kind_last += "*" not in self.rules.kinds and keys.index("kind") > keys.index(field)


def check_transcript(file: BinaryIO, rules: Rules) -> Iterator[Finding]:
    survey = _Survey(rules)
    survey.read(file)
    if not survey.rows:
        yield fault("It holds no stream-json row in UTF-8.", "Run claude with --output-format stream-json --verbose.")
        return
    if not survey.deltas:
        yield fault("It has no partial messages.", f"Add {PARTIAL_FLAG}, or run claude through the kit's worldos_tap.")
    if survey.committed:
        yield ok(f"{survey.committed:,} characters of prose reach the player.")
    else:
        yield _why_no_prose(survey)
    if survey.kind_last:
        fact = f"In {survey.kind_last} of {survey.calls} calls kind came after the text, which had to wait for it."
        yield fault(fact, f"{_ADD_THE_CONTRACT} The proxy, worldos-tap mcp, also lists kind first.")
    reply = len(survey.reply)
    if reply > survey.committed and (reply > _LONGEST_LAST_SENTENCE or not survey.calls):
        fact = f"The scene seems to be in the reply: it has {reply:,} characters, and the calls {survey.committed:,}."
        yield fault(
            fact, f"{_ADD_THE_CONTRACT} Take out any prompt that asks for a teaser, or for the scene as the reply."
        )
    if survey.committed and survey.retractions:
        yield note(f"Some text was retracted: {_counted(survey.retractions)}.")


def _why_no_prose(survey: _Survey) -> Finding:
    rules, tools = survey.rules, " or ".join(survey.rules.tools)
    if survey.unconnected:
        fact = f"The turn began without the MCP server {', '.join(survey.unconnected)}, and no prose was accepted."
        return fault(fact, "Check it with `worldos-tap doctor -- ENGINE`, and make it start faster.")
    if not survey.calls:
        fact = f"No matching tool: the DM never called {tools}. It called: {_counted(survey.other_tools) or 'nothing'}."
        return fault(fact, f"Set WORLDOS_STREAM_TOOLS to the tool that holds the scene. {_ADD_THE_CONTRACT}")
    if survey.retractions:
        fact = f"All of the prose was retracted: {_counted(survey.retractions)}."
        return fault(fact, f"Read the call's tool_result. A refusal may mean that --allowedTools leaves out {tools}.")
    if not survey.with_prose:
        return fault(f"No call of {tools} had text in {', '.join(rules.fields)}.", "Set WORLDOS_STREAM_FIELDS.")
    if not survey.of_allowed_kind:
        return fault(f"No call of {tools} had the kind {' or '.join(rules.kinds)}.", "Set WORLDOS_STREAM_KINDS.")
    return fault("The guard removed all of the prose.", _ADD_THE_CONTRACT)


def _counted(counts: Counter[str]) -> str:
    return ", ".join(f"{name} ({count})" for name, count in counts.most_common(12))
