"""Reads and writes that lose nothing, even on a descriptor that another process has made non-blocking."""

import os
import select

_READ_BYTES = 1 << 18


def read_some(descriptor: int) -> bytes:
    while True:
        try:
            return os.read(descriptor, _READ_BYTES)
        except BlockingIOError:
            select.select([descriptor], [], [])


def write_all(descriptor: int, data: bytes) -> None:
    rest: bytes | memoryview = data
    while rest:
        try:
            written = os.write(descriptor, rest)
            rest = memoryview(rest)[written:] if written < len(rest) else b""
        except BlockingIOError:
            select.select([], [descriptor], [])
