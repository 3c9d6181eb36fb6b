"""Gives out a transcript's lines at about the pace of a model."""

import time
from collections.abc import Iterable, Iterator

DELTA_INTERVAL_S = 0.02


def paced(lines: Iterable[bytes], speed: float = 1) -> Iterator[bytes]:
    due = time.monotonic()
    for line in lines:
        if b'"content_block_delta"' in line:
            # After a reader has held us up, go on at the same pace and do not rush to catch up.
            due = max(due + DELTA_INTERVAL_S / speed, time.monotonic())
            time.sleep(max(0, due - time.monotonic()))
        yield line
