"""`worldos-tap shell`, and the two questions that the kit asks, so that no setting is parsed in bash."""

import os
from contextlib import suppress

from ..settings import shipped_text
from ..sidecar.folder import sidecar_path
from ..sidecar.writer import next_beat_number
from .options import ALL_SETTINGS, Parser


def run(arguments: list[str]) -> int:
    parser = Parser("shell", ALL_SETTINGS)
    parser.add_argument("--is-on", action="store_true", help="for the kit: exit 0 only if streaming is on")
    parser.add_argument(
        "--submit",
        metavar="LAST",
        type=int,
        help="for the kit: remove the sidecar, and print the number, type and time of the beat after beat LAST",
    )
    options = parser.parse_args(arguments)
    if not options.is_on and options.submit is None:
        print(shipped_text("tap.sh"), end="")
        return 0
    settings = parser.settings(options)
    if settings.enabled and options.submit is not None:
        beat, number = settings.beat, settings.beat.number
        if number is None:
            number = max(options.submit + 1, next_beat_number(settings.state_dir, beat))
        with suppress(OSError):  # the tap will say what is wrong with the folder
            os.unlink(sidecar_path(settings.state_dir))
        print(number, beat.type, f"{beat.submit_ts:.6f}")
    return 0 if settings.enabled else 1
