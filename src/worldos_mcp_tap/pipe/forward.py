"""Copies stdin to stdout. Each read is written before anything else looks at it."""

import os
import signal
from collections.abc import Callable, Iterable
from types import FrameType

from ..descriptors import write_all

_STDOUT = 1


class Forwarder:
    """From its creation on, one signal ends only the tapping. A dead tap would lose the CLI's `result` row."""

    def __init__(self) -> None:
        self._signalled = False
        self._on_end: Callable[[], None] | None = None  # set only while the side path is at rest
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup stands
                signal.signal(number, self._on_signal)

    def run(self, reads: Iterable[bytes], on_data: Callable[[bytes], None], on_end: Callable[[], None]) -> None:
        """`on_end` may be called more than once. Raises OSError if the bytes could not be delivered."""
        try:
            self._rest(on_end)
            for data in reads:
                write_all(_STDOUT, data)
                self._on_end = None
                if not self._signalled:
                    on_data(data)
                self._rest(on_end)
        finally:
            self._on_end = None
            on_end()

    def _rest(self, on_end: Callable[[], None]) -> None:
        self._on_end = on_end
        if self._signalled:
            self._end_tapping()

    def _on_signal(self, number: int, frame: FrameType | None) -> None:
        if self._signalled:
            os._exit(128 + number)
        self._signalled = True
        self._end_tapping()

    def _end_tapping(self) -> None:
        on_end, self._on_end = self._on_end, None
        if on_end:
            on_end()
