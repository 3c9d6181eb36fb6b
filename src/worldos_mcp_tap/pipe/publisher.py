"""The side path: the core's events go to the sidecar and the telemetry, and no failure comes back out."""

import time
from collections.abc import Callable
from contextlib import suppress

from ..core.beat import Beat
from ..core.events import Begin, End, Event, Notice, Outcome, Retract
from ..core.rules import Rules
from ..core.tap import Tap
from ..sidecar.writer import Writer, is_held_by_a_pipe
from ..telemetry import record
from .stderr import say


class Publisher:
    """A pipe locks its sidecar. Any other publisher gives way to a pipe, whichever of the two started first."""

    def __init__(self, rules: Rules, beat: Beat, state_dir: str, *, is_pipe: bool = True) -> None:
        self._tap = Tap(rules)
        self._beat = beat
        self._state_dir = state_dir
        self._is_pipe = is_pipe
        self._said: set[str] = set()
        self._writer: Writer | None = None
        self._stopped = not is_pipe and is_held_by_a_pipe(state_dir)
        self.publish(lambda tap: [Begin()])

    def feed(self, data: bytes) -> None:
        self.publish(lambda tap: tap.feed(data))

    def finish(self, outcome: Outcome = "aborted") -> None:
        self.publish(lambda tap: tap.finish(outcome))
        self._stop()

    def publish(self, step: Callable[[Tap], list[Event]]) -> None:
        """Takes one step with the core, and writes down what came of it."""
        if self._stopped:
            return
        try:
            if (
                not self._is_pipe
                and self._writer
                and self._writer.is_displaced()
                and is_held_by_a_pipe(self._state_dir)
            ):
                self._stop()
                return
            if events := step(self._tap):
                self._write(events)
        except OSError as error:
            self._give_up(f"cannot write the sidecar in {self._state_dir}: {error.strerror or error}")
        except Exception as bug:
            # Only the type: the message might quote the stream.
            self._give_up(f"stopped by a bug in the tap ({type(bug).__name__})")

    def _write(self, events: list[Event]) -> None:
        now = time.time()
        for event in events:
            if isinstance(event, Begin):
                if self._writer and self._writer.is_displaced():  # a leftover must not take the sidecar back
                    self._stop()
                    return
                self._begin(now)
            elif isinstance(event, Notice):
                self._say_once(event.message)
            elif isinstance(event, End):
                self._end(event, now)
            elif self._writer:
                self._writer.add(event, now)
                self._recorder.note(event, now)
        if self._writer:
            self._writer.flush()

    def _begin(self, now: float) -> None:
        if writer := self._writer:
            self._writer = None
            writer.close()
            self._beat = Beat((self._beat.number or 0) + 1, "routine", self._beat.lane, now)
        self._writer = Writer(self._state_dir, self._beat, now, is_pipe=self._is_pipe)
        self._beat = self._writer.beat
        self._recorder: record.Recorder = record.Recorder(self._beat, self._writer.attempt)
        self._has_ended = False

    def _end(self, end: End, now: float) -> None:
        assert self._writer
        self._has_ended = True
        row = self._recorder.row(end, now)
        # First, so that whoever sees the `end` row finds the telemetry too.
        try:
            record.append(self._writer.folder, row)
        except OSError as error:
            self._say_once(f"cannot record telemetry in {self._writer.folder}: {error.strerror or error}")
        self._writer.add_row({"type": "end", **{key: row[key] for key in ("outcome", "time_to_first_prose_s")}}, now)
        self._writer.flush()

    def _give_up(self, why: str) -> None:
        say(f"{why}; still forwarding")
        if self._writer and not self._has_ended:
            # The core cannot be trusted to wind up now, but readers should not be left with half a scene.
            with suppress(Exception):
                retractions: list[Event] = [Retract(number, "cut") for number in self._recorder.unsettled]
                self._write([*retractions, End("aborted", None, 0, 0)])
        self._stop()

    def _stop(self) -> None:
        self._stopped = True
        if self._writer:
            with suppress(OSError):
                self._writer.close()
            self._writer = None

    def _say_once(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            say(message)
