"""Reads and writes that lose nothing, even on a descriptor that another process has made non-blocking."""

import os
import select
from collections.abc import Iterator

_USUAL_READ, LARGEST_READ = 1 << 16, 1 << 18


def reads_of(descriptor: int) -> Iterator[bytes]:
    """Until EOF. Reads are large only while they come full: a large buffer is mapped afresh, which delays a line."""
    size = _USUAL_READ
    while True:
        try:
            data = os.read(descriptor, size)
        except BlockingIOError:
            select.select([descriptor], [], [])
            continue
        if not data:
            return
        size = LARGEST_READ if len(data) >= _USUAL_READ else _USUAL_READ
        yield data


def write_all(descriptor: int, data: bytes) -> None:
    rest: bytes | memoryview = data
    while rest:
        try:
            written = os.write(descriptor, rest)
            rest = memoryview(rest)[written:] if written < len(rest) else b""
        except BlockingIOError:
            select.select([], [descriptor], [])
