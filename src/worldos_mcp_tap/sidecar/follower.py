"""Follows files of JSON lines by polling, which works alike on every system.

FSEvents misses appends to a file that is held open, and macOS has no inotify.
"""

import os
from collections.abc import AsyncGenerator, Iterator

from ..core import limits
from ..core.lines import LineBuffer
from ..core.rows import Row, parse_row
from .folder import open_regular, sidecar_path

# Often enough to look instant while a beat is under way, and seldom enough to cost nothing between beats.
BUSY_POLL_S = 0.008
IDLE_POLL_S = 0.02


class Follower:
    """Survives a swap, a half-written line, and a file or folder that does not exist yet."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.damaged = 0  # lines that held no JSON object
        self.files = 0  # goes up each time that it starts on a file, or starts one again
        self._descriptor: int | None = None
        self._offset = 0
        self._lines = LineBuffer()

    @property
    def has_file(self) -> bool:
        return self._descriptor is not None

    def poll(self) -> Iterator[Row]:
        """The rows added since the last poll. An old file is read to its end before the new one."""
        replaced = self._is_replaced()
        yield from self.read()
        if replaced:
            self.look_for_swap()
            yield from self.read()

    def look_for_swap(self) -> None:
        if self._is_replaced():
            self.close()
            self._descriptor = open_regular(self.path)
            self.files += self.has_file

    def read(self) -> Iterator[Row]:
        while self._descriptor is not None and (data := os.pread(self._descriptor, limits.SLICE, self._offset)):
            self._offset += len(data)
            for lines in self._lines.feed(data):
                if lines is None:
                    self.damaged += 1
                    continue
                for line in filter(bytes.strip, lines.split(b"\n")):
                    if (row := parse_row(line)) is None:
                        self.damaged += 1
                    else:
                        yield row

    def take_unended_row(self) -> Row | None:
        """A whole row that lacks only its line break, as the last does in a file that a person has saved."""
        row = parse_row(self._lines.peek())
        if row is not None:
            self._lines.flush()
        return row

    def close(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)
        self._descriptor, self._offset, self._lines = None, 0, LineBuffer()

    def _is_replaced(self) -> bool:
        if self._descriptor is None:
            return True
        try:
            named = os.stat(self.path)
        except OSError:
            return True
        return not os.path.samestat(named, os.fstat(self._descriptor)) or named.st_size < self._offset


def poll_interval(last_row: Row | None) -> float:
    return BUSY_POLL_S if last_row and last_row.get("type") != "end" else IDLE_POLL_S


async def follow(state_dir: str | os.PathLike[str]) -> AsyncGenerator[Row, None]:
    """Yields the sidecar's rows from the current attempt's `begin`, and on through later attempts, for ever."""
    import anyio  # here, so that readers with no event loop do not pay for it

    follower = Follower(sidecar_path(state_dir))
    row = None
    try:
        while True:
            for row in follower.poll():
                yield row
            await anyio.sleep(poll_interval(row))
    finally:
        follower.close()
