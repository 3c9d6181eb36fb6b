"""The engine's story log, as far as a player may see it."""

import math
import threading
from bisect import bisect_left
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from ..core.guard import GuardRules, clean, clean_speaker
from ..core.rows import Row, string_at
from ..core.text import digest, mend
from ..sidecar.follower import Follower

_KINDS = ("narration", "dialogue")


class Chronicle:
    """A log, or a folder whose newest log is followed. Neither need exist yet."""

    def __init__(self, path: Path, guard: GuardRules | None, say: Callable[[str], None]) -> None:
        self._path = path
        self._guard = guard
        self._say = say
        self._lock = threading.Lock()
        self._follower = Follower("")
        self._start_over()

    def since(self, cursor: int) -> Row:
        """In the shape of the game's own /events. A cursor counts rows, shown or not."""
        with self._lock:
            self._catch_up()
            entries = self._entries[bisect_left(self._entries, cursor, key=lambda entry: entry["seq"]) :]
            session = Path(self._follower.path).stem if self._follower.has_file else None
            return {"entries": entries, "next": self._rows + self._follower.damaged, "sid": session}

    def _start_over(self) -> None:
        self._entries: list[Row] = []
        self._rows = self._follower.damaged = 0
        self._file = self._follower.files

    def _catch_up(self) -> None:
        follower = self._follower
        follower.path = str(self._newest_log() if self._path.is_dir() else self._path)
        follower.look_for_swap()
        if follower.files != self._file or not follower.has_file:
            self._start_over()
        was_damaged = follower.damaged
        for row in follower.read():
            self._add(row)
        if last_row := follower.take_unended_row():
            self._add(last_row)
        if follower.damaged and not was_damaged:
            self._say(f"{follower.path} has lines that are not JSON objects in UTF-8, which are skipped")

    def _add(self, row: Row) -> None:
        seq = self._rows + self._follower.damaged
        self._rows += 1
        kind, text = (string_at(row, "kind") or "").strip().lower(), mend(string_at(row, "text") or "")
        if kind in _KINDS and (shown := clean(text, self._guard)).strip():
            speaker = clean_speaker(mend(string_at(row, "speaker") or ""), self._guard)
            entry = {"t": _time(row.get("t")), "kind": kind, "text": shown, "speaker": speaker, "seq": seq}
            self._entries.append(entry | {"digest": digest(text)})

    def _newest_log(self) -> Path:
        """A state folder holds other JSON lines too, so logs in a sessions/ folder come first."""
        ranks = {}
        for log in self._path.rglob("*.jsonl"):
            with suppress(OSError):
                if log.parent.name != "stream" and log.is_file():
                    ranks[log] = log.parent.name == "sessions", log.stat().st_mtime_ns, log.name
        return max(ranks, key=ranks.__getitem__, default=self._path)


def _time(value: object) -> object:
    is_plain = isinstance(value, int | str) or (isinstance(value, float) and math.isfinite(value))
    return value if is_plain else None
