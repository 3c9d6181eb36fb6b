"""`report` and `watch`, at 1x and 10x the size."""

import json
import random
import subprocess
from functools import partial
from pathlib import Path

from tests.support.prose import DATA

from . import workloads
from .harness import TAP, run_on, scratch, show, side_by_side
from .workloads import MB

_quietly = partial(subprocess.run, stdout=subprocess.DEVNULL, check=True)


def _telemetry(path: Path, attempts: int) -> Path:
    row = json.loads((DATA / "telemetry-1.jsonl").read_text().splitlines()[0])
    chance = random.Random(workloads.SEED)
    with path.open("w") as file:
        for number in range(attempts):
            beat, first = number - number // 10, round(chance.uniform(5, 90), 3)  # one attempt in ten is a retry
            times = {"submit_ts": row["submit_ts"] - beat, "time_to_first_prose_s": first, "time_to_scene_s": first}
            print(json.dumps(row | times | {"beat": beat, "duration_s": first + 30}, separators=(",", ":")), file=file)
    return path


def report() -> None:
    with scratch() as (folder, environment):
        files = [_telemetry(folder / f"{attempts}.jsonl", attempts) for attempts in (100_000, 1_000_000)]
        small, large = side_by_side(
            *(partial(_quietly, [TAP, "report", file], env=environment) for file in files), rounds=3
        )
    show("a report on 100,000 attempts", small, "s", most=1)
    show("a report on 10x the attempts", large / small / 10, "x an attempt", f"{large:.2f} s", most=1.5)


def watch() -> None:
    with scratch() as (folder, environment):
        jobs = []
        for size in (5 * MB, 50 * MB):
            state = ["--state-dir", str(folder / str(size))]
            run_on(workloads.write(folder / "stream", workloads.scenes(), size), [TAP, *state], environment)()
            jobs.append(partial(_quietly, [TAP, "watch", "--once", *state], env=environment))
        small, large = side_by_side(*jobs)
    show("watch, 10x the story", large / small / 10, "x a word", f"{large:.2f} s for 1,800 scenes", most=1.5)


BENCHMARKS = [report, watch]
