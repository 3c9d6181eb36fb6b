"""The side path: bytes go to the core and its events to the attempt, and no failure comes back out."""

import time
from collections.abc import Callable
from contextlib import suppress

from ..core.beat import Beat
from ..core.events import Begin, Event, Notice, Outcome
from ..core.rules import Rules
from ..core.tap import Tap
from ..sidecar.writer import is_held_by_a_pipe
from .attempt import Attempt
from .stderr import say


class Publisher:
    """A pipe locks its sidecar. Any other publisher gives way to a pipe, whichever of the two started first."""

    def __init__(self, rules: Rules, beat: Beat, state_dir: str, *, is_pipe: bool = True) -> None:
        self._tap = Tap(rules)
        self._state_dir = state_dir
        self._is_pipe = is_pipe
        self._said: set[str] = set()
        self._attempt: Attempt | None = None  # None once the tapping is over
        try:
            if is_pipe or not is_held_by_a_pipe(state_dir):
                self._attempt = Attempt(state_dir, beat, time.time(), is_pipe, self._say_once)
        except OSError as error:
            self._cannot_write(error)

    def feed(self, data: bytes) -> None:
        self.publish(lambda tap: tap.feed(data))

    def finish(self, outcome: Outcome = "aborted") -> None:
        self.publish(lambda tap: tap.finish(outcome))
        self._stop()

    def publish(self, step: Callable[[Tap], list[Event]]) -> None:
        """Takes one step with the core, and writes down what came of it."""
        try:
            if not self._is_pipe and self._is_displaced():
                self._stop()
            if self._attempt and (events := step(self._tap)):
                self._write(events)
        except OSError as error:
            self._cannot_write(error)
        except Exception as bug:
            # Only the type: the message might quote the stream.
            say(f"stopped by a bug in the tap ({type(bug).__name__}); still forwarding")
            if self._attempt:
                with suppress(Exception):
                    self._attempt.abort(time.time())
            self._stop()

    def _write(self, events: list[Event]) -> None:
        now = time.time()
        for event in events:
            if isinstance(event, Notice):
                self._say_once(event.message)
            elif self._attempt and isinstance(event, Begin):
                self._begin_next(self._attempt.sidecar.beat, now)
            elif self._attempt:
                self._attempt.add(event, now)
        if self._attempt:
            self._attempt.sidecar.flush()

    def _begin_next(self, last: Beat, now: float) -> None:
        is_leftover = self._is_displaced()  # it must not take the sidecar back from a newer attempt
        self._stop()
        if not is_leftover:
            beat = Beat((last.number or 0) + 1, "routine", last.lane, now)
            self._attempt = Attempt(self._state_dir, beat, now, self._is_pipe, self._say_once)

    def _is_displaced(self) -> bool:
        return self._attempt is not None and self._attempt.sidecar.is_displaced()

    def _cannot_write(self, error: OSError) -> None:
        say(f"cannot write the sidecar in {self._state_dir}: {error.strerror or error}; still forwarding")
        self._stop()

    def _stop(self) -> None:
        attempt, self._attempt = self._attempt, None
        if attempt:
            with suppress(OSError):
                attempt.sidecar.close()

    def _say_once(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            say(message)
