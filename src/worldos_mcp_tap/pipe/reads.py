"""Standard input, a read at a time."""

import fcntl
import os
import select
import sys
import termios
import time
from collections.abc import Iterator
from contextlib import suppress

from ..descriptors import LARGEST_READ, reads_of

_STDIN = 0
_CHECK_EVERY_S = 0.2


def widen() -> None:
    """Gives the CLI more room to write into while we are busy, where the system allows it."""
    with suppress(AttributeError, OSError):
        fcntl.fcntl(_STDIN, fcntl.F_SETPIPE_SZ, LARGEST_READ)


def until_eof() -> Iterator[bytes]:
    return reads_of(_STDIN)


def while_exists(path: str) -> Iterator[bytes]:
    """Also ends soon after the file goes, with all that was written until then. An orphan may never close the pipe."""
    reads, exists = until_eof(), True
    while exists:
        # One more round after it goes, for a child of the command to write what it had in hand.
        exists, deadline = os.path.exists(path), time.monotonic() + _CHECK_EVERY_S
        while (wait := deadline - time.monotonic()) > 0 and select.select([_STDIN], [], [], wait)[0]:
            if not (data := next(reads, b"")):
                return
            yield data
    waiting = int.from_bytes(fcntl.ioctl(_STDIN, termios.FIONREAD, bytes(4)), sys.byteorder)
    while waiting > 0 and (data := next(reads, b"")):
        waiting -= len(data)
        yield data
