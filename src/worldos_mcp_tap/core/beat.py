"""One turn of the Dungeon Master, as the wrapper describes it."""

from typing import NamedTuple

BEAT_TYPES = ("routine", "cold-open")


class Beat(NamedTuple):
    number: int | None  # None counts on from the last sidecar
    type: str
    lane: str
    submit_ts: float
