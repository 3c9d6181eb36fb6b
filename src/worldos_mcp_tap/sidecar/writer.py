"""Writes one attempt's sidecar."""

import fcntl
import json
import os
from contextlib import suppress
from json.encoder import encode_basestring_ascii
from typing import get_args

from ..core import limits
from ..core.beat import Beat
from ..core.events import Event
from ..core.rows import Row, parse_row
from .folder import FORMAT, make_private_folder, open_regular, sidecar_path

# Filling one in is quicker than encoding `as_row`.
_TEMPLATES = {
    event: f'{{"type":"{event.__name__.lower()}"' + "".join(f',"{name}":%s' for name in event._fields)
    for event in get_args(Event)
}


def as_row(event: Event) -> Row:
    """An event's own part of its sidecar row, which is all that a Story needs."""
    return {"type": type(event).__name__.lower(), **event._asdict()}


class Writer:
    """Swaps in a new file that holds the `begin` row. Rows wait for `flush`, so that one read costs one write."""

    def __init__(self, state_dir: str, beat: Beat, now: float, *, is_pipe: bool) -> None:
        self.folder = make_private_folder(state_dir)
        self._path = sidecar_path(state_dir)
        self.beat = beat if beat.number is not None else beat._replace(number=next_beat_number(state_dir, beat))
        self.attempt = os.urandom(4).hex()
        self._now, self._ending = -1.0, ""  # the rows of one read all end alike
        self._seq = self._size = self._waiting_size = 0
        self._waiting: list[str] = []
        draft = os.path.join(self.folder, f".{self.attempt}.jsonl")
        self._descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL | os.O_APPEND, 0o600)
        try:
            if is_pipe:
                with suppress(OSError):  # some network file systems have no locks
                    fcntl.flock(self._descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            begin = {"type": "begin", "v": FORMAT, "lane": beat.lane, "pid": os.getpid(), "submit_ts": beat.submit_ts}
            self.add_row(begin | {"writer": "pipe" if is_pipe else "proxy"}, now)
            self.flush()
            os.replace(draft, self._path)
        except OSError:
            self.close()
            os.unlink(draft)
            raise

    def add(self, event: Event, now: float) -> None:
        values = [encode_basestring_ascii(v) if isinstance(v, str) else "null" if v is None else v for v in event]
        self._add(_TEMPLATES[type(event)] % tuple(values), now)

    def add_row(self, row: Row, now: float) -> None:
        self._add(json.dumps(row, separators=(",", ":"))[:-1], now)

    def flush(self) -> None:
        data = "".join(self._waiting).encode()
        self._waiting, self._waiting_size = [], 0
        try:
            written = 0
            while written < len(data):
                written += os.write(self._descriptor, data[written:])
        except OSError:
            os.ftruncate(self._descriptor, self._size + data.rfind(b"\n", 0, written) + 1)  # whole lines only
            raise
        self._size += written

    def is_displaced(self) -> bool:
        """Another attempt has swapped its own file in."""
        try:
            return not os.path.samestat(os.fstat(self._descriptor), os.stat(self._path))
        except OSError:
            return False

    def close(self) -> None:
        os.close(self._descriptor)

    def _add(self, start: str, now: float) -> None:
        if now != self._now:
            self._now, self._ending = now, f',"beat":{self.beat.number},"attempt":"{self.attempt}","ts":{now:.6f}}}\n'
        self._waiting.append(f'{start},"seq":{self._seq}{self._ending}')
        self._seq += 1
        self._waiting_size += len(start)
        if self._waiting_size > limits.SLICE:
            self.flush()


def is_held_by_a_pipe(state_dir: str) -> bool:
    descriptor = open_regular(sidecar_path(state_dir))
    if descriptor is None:
        return False
    try:
        fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    finally:
        os.close(descriptor)
    return False


def next_beat_number(state_dir: str, beat: Beat) -> int:
    """One more than the last sidecar's, unless this is another attempt at the same action."""
    descriptor = open_regular(sidecar_path(state_dir))
    if descriptor is None:
        return 1
    with open(descriptor, "rb") as file:
        last = parse_row(file.readline(4096)) or {}
    number = last.get("beat")
    if type(number) is not int or number < 0:
        return 1
    return number if last.get("submit_ts") == beat.submit_ts else number + 1
