"""The one object that the pipe, the proxy, the library and the tests all drive."""

from collections.abc import Mapping

from . import limits, shortcuts
from .events import Begin, Event, Notice, Outcome
from .lines import LineBuffer
from .rows import Row, held_a_delta, object_at, parse_row
from .rules import Rules
from .segment import Origin
from .turn import HANDLERS, Turn

_LONG_LINE = Notice(f"skipped a line of more than {limits.LINE_BYTES // limits.MIB} MiB")
_UNREADABLE_LINE = Notice("skipped a line that is not a JSON object (the input should be --output-format stream-json)")


class Tap:
    """Each method returns the events that its input caused. A damaged stream is an event, never an exception."""

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._lines = LineBuffer()
        self._idle_rows = shortcuts.IdleRows(rules)
        self._events: list[Event] = []
        self._turn = Turn(rules, self._events)

    def feed(self, data: bytes) -> list[Event]:
        """Takes the next bytes of `--output-format stream-json`, cut anywhere."""
        # A live read is one delta, after a pause that left every cache cold, so it takes the shortest way.
        is_live = self._turn.open_blocks and not self._lines.size and len(data) < shortcuts.BACKLOG_BYTES
        if is_live and data.startswith(shortcuts.DELTA) and (fragment := shortcuts.joined_fragments([data])):
            self._turn.take_arguments(*fragment)
            return self._drain()
        for lines in self._lines.feed(data):
            if lines is None:
                self._events.append(_LONG_LINE)
                self._turn.lose_delta()  # it may have been one
            else:
                self._take_lines(lines)
        return self._drain()

    def feed_row(self, row: Row) -> list[Event]:
        """Takes a decoded row of the CLI's, or a streaming event or a whole message of the Messages API."""
        self._take_row(row)
        return self._drain()

    def call(self, id: str, name: str, arguments: Mapping[str, object]) -> list[Event]:
        """Takes a finished tool call, whether or not its deltas were seen."""
        if self._rules.allows_tool(name):
            self._current_turn().calls.confirm(id, arguments, Origin(None, None))
        return self._drain()

    def answer(self, id: str, *, accepted: bool) -> list[Event]:
        """Takes the engine's answer to a call."""
        self._turn.answer(id, accepted)
        return self._drain()

    def finish(self, outcome: Outcome = "aborted") -> list[Event]:
        """Ends the beat, unless its `result` row has, and retracts whatever is unsettled."""
        if last_row := parse_row(self._lines.flush()):
            self._take_row(last_row)
        if not self._turn.ended:
            self._turn.end(outcome)
        return self._drain()

    def _take_lines(self, lines: bytes) -> None:
        is_behind = len(lines) >= shortcuts.BACKLOG_BYTES
        deltas: list[bytes] = []
        for start, run in shortcuts.runs(lines):
            if start.startswith(shortcuts.DELTA):
                if self._turn.open_blocks:
                    self._take_deltas(deltas)
                    deltas = list(run)
                continue
            for line in run:
                turn = self._turn
                if turn.open_blocks or turn.ended or not self._idle_rows.include(line, bool(turn.calls.awaited)):
                    row = parse_row(line if len(line) <= limits.MIB else shortcuts.slimmed(line))
                    # Catching up, there is no point in a preview of a call whose final input is in hand.
                    if deltas and not (is_behind and row and turn.is_final_input(row) and shortcuts.is_shallow(line)):
                        self._take_deltas(deltas)
                    deltas = []
                    self._take_parsed(row, line)
        self._take_deltas(deltas)

    def _take_deltas(self, run: list[bytes]) -> None:
        if run and (fragments := shortcuts.joined_fragments(run)):
            self._turn.take_arguments(*fragments)
        elif len(run) == 1:
            self._take_parsed(parse_row(run[0]), run[0])
        else:
            for line in run:
                self._take_deltas([line])

    def _take_parsed(self, row: Row | None, line: bytes) -> None:
        if row is not None:
            self._take_row(row)
        elif not line.isspace():
            self._events.append(_UNREADABLE_LINE)
            if held_a_delta(line):
                self._turn.lose_delta()

    def _take_row(self, row: Row) -> None:
        if row.get("parent_tool_use_id") is not None:
            return
        body = object_at(row, "event") or row
        type = body.get("role") or body.get("type")
        if self._turn.ended and (type in ("message_start", "assistant") or row.get("subtype") == "init"):
            self._current_turn()
        if not self._turn.ended and isinstance(type, str) and type in HANDLERS:
            HANDLERS[type](self._turn, body, row)

    def _current_turn(self) -> Turn:
        if self._turn.ended:
            self._events.append(Begin())
            self._turn = Turn(self._rules, self._events)
        return self._turn

    def _drain(self) -> list[Event]:
        events = self._events.copy()
        self._events.clear()
        return events
