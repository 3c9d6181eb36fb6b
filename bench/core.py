"""The decoder against jiter, the guard's cost, and how time grows with the size of one scene."""

import json
from functools import partial

import jiter

from tests.support import streams
from worldos_mcp_tap import Tap, load_rules
from worldos_mcp_tap.core.arguments import ArgumentDecoder
from worldos_mcp_tap.core.guard import Guard

from . import workloads
from .harness import show, side_by_side
from .workloads import MB

RULES = load_rules()
LINEAR = 1.5  # ten times the size may cost this much more a character, for caches and noise


def decoder() -> None:
    fragments = streams.cut(json.dumps(streams.narration(workloads.text_of("prose", 20_000)), ensure_ascii=False), 24)
    encoded = [fragment.encode() for fragment in fragments]

    def ours() -> None:
        feed = ArgumentDecoder(("kind", "text")).feed
        for fragment in fragments:
            feed(fragment)

    def jiters() -> None:
        so_far = b""
        for fragment in encoded:
            so_far += fragment
            jiter.from_json(so_far, partial_mode="trailing-strings")

    mine, peer = (seconds / len(fragments) * 1e6 for seconds in side_by_side(ours, jiters, rounds=21))
    show("the decoder, a 20 KB scene", peer / mine, "x jiter's", f"{mine:.2f} us a fragment; jiter {peer:.2f}", least=5)


def _guard(pieces: list[str]) -> None:
    assert RULES.guard
    feed = Guard(RULES.guard).feed
    for piece in pieces:
        feed(piece)


def guard() -> None:
    kinds = ("prose", "near misses", "leaks")
    jobs = [partial(_guard, streams.cut(workloads.text_of(k, size), 24)) for k in kinds for size in (20_000, 200_000)]
    times = side_by_side(*jobs)
    for kind, small, large in zip(kinds, times[::2], times[1::2], strict=True):
        detail = f"{large / 200_000 * 24e6:.1f} us a delta, {large / times[1]:.1f}x prose"
        show(f"the guard on {kind}, 10x the size", large / small / 10, "x a character", detail, most=LINEAR)


def _feed(reads: list[bytes]) -> None:
    feed = Tap(RULES).feed
    for data in reads:
        feed(data)


def one_scene() -> None:
    """Through the library, a delta a read, as in a live beat."""
    cases = [(kind, 24) for kind in ("prose", "no spaces", "all escapes", "CJK")] + [("prose", 1)]
    for kind, delta in cases:
        sizes = (20_000, 200_000, 2 * MB)
        scenes = (workloads.text_of(kind, size // (3 if kind == "CJK" else 1)) for size in sizes)
        streams_ = [streams.call(streams.narration(scene), size=delta) for scene in scenes]
        times = side_by_side(*(partial(_feed, reads) for reads in streams_), rounds=1 if delta == 1 else 3)
        costs = [seconds / len(reads) * 1e6 for seconds, reads in zip(times, streams_, strict=True)]
        detail = ", ".join(f"{cost:.1f}" for cost in costs) + " us a delta at 20 KB, 200 KB, 2 MB"
        show(f"{kind} in deltas of {delta}, 100x the size", costs[2] / costs[0], "x a character", detail, most=LINEAR)


BENCHMARKS = [decoder, guard, one_scene]
