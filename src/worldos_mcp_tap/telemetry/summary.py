"""The figures for each type of beat."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import inf

from ..core.beat import BEAT_TYPES
from .read import TimedBeat


@dataclass(frozen=True)
class Summary:
    beats: int
    without_prose: int
    retried: int
    failed: int
    in_a_burst: int
    p50_s: float
    p95_s: float
    scene_p50_s: float
    scene_p95_s: float
    reading_share: float
    budget_s: float
    ok: bool


def wait(beat: TimedBeat) -> float:
    """A beat with no prose kept the player waiting to its end."""
    return beat.duration if beat.first_prose == inf else beat.first_prose


def nearest_rank(ordered: Sequence[float], percent: int) -> float:
    # In whole numbers: 0.95 * 60 is a hair off 57 as a float.
    return ordered[-(-len(ordered) * percent // 100) - 1]


def by_type(beats: Iterable[TimedBeat]) -> dict[str, list[TimedBeat]]:
    """A type with no beats is left out."""
    groups: dict[str, list[TimedBeat]] = {type: [] for type in BEAT_TYPES}
    for beat in beats:
        groups[beat.type].append(beat)
    return {type: group for type, group in groups.items() if group}


def summarise(groups: Mapping[str, Sequence[TimedBeat]], budgets: Mapping[str, float]) -> dict[str, Summary]:
    return {type: _summary(beats, budgets[type]) for type, beats in groups.items()}


def _summary(beats: Sequence[TimedBeat], budget: float) -> Summary:
    waits = sorted(map(wait, beats))
    scene_waits = sorted(min(beat.scene, beat.duration) for beat in beats)
    total = sum(beat.duration for beat in beats)
    return Summary(
        beats=len(beats),
        without_prose=sum(beat.first_prose == inf for beat in beats),
        retried=sum(beat.attempts > 1 for beat in beats),
        failed=sum(not beat.ended_well for beat in beats),
        in_a_burst=sum(beat.is_burst for beat in beats),
        p50_s=nearest_rank(waits, 50),
        p95_s=nearest_rank(waits, 95),
        scene_p50_s=nearest_rank(scene_waits, 50),
        scene_p95_s=nearest_rank(scene_waits, 95),
        reading_share=round(max(0, 1 - sum(scene_waits) / total), 3) if total else 0,
        budget_s=budget,
        ok=nearest_rank(waits, 95) <= budget,
    )
