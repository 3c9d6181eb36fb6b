"""`worldos-tap doctor [TRANSCRIPT] [-- ENGINE…]`"""

import logging
import os
from collections.abc import Iterable, Iterator

from ..doctor import setup
from ..doctor.finding import Finding
from ..doctor.last_sidecar import check_last_sidecar
from ..doctor.transcript import check_transcript
from ..settings import Settings
from ..viewer.typeset import one_line
from .options import ALL_SETTINGS, Parser, split_at_dashes
from .output import write_line


def run(arguments: list[str]) -> int:
    parser = Parser("doctor", ALL_SETTINGS, "worldos-tap doctor [SETTING ...] [TRANSCRIPT] [-- ENGINE ...]")
    parser.add_argument("transcript", metavar="TRANSCRIPT", nargs="?", help="a beat's stream-json output")
    own, engine = split_at_dashes(arguments)
    options = parser.parse_args(own)
    faults = 0
    for title, findings in _checks(parser.settings(options), options.transcript, engine):
        write_line(title)
        for finding in findings:
            faults += finding.level == "fault"
            write_line(
                f"  {finding.level.upper() if finding.level == 'fault' else finding.level:7}{one_line(finding.fact)}"
            )
            if finding.remedy:
                write_line(f"{'':9}-> {one_line(finding.remedy)}")
    write_line(f"\n{faults} fault{'s' * (faults > 1)} to put right." if faults else "\nNo fault found.")
    return 1 if faults else 0


def _checks(settings: Settings, transcript: str | None, engine: list[str]) -> Iterator[tuple[str, Iterable[Finding]]]:
    checked = None
    if transcript:
        with open(transcript, "rb") as file:  # first, so that a wrong path is all that is said
            checked = list(check_transcript(file, settings.rules()))
    yield "Settings", setup.check_settings(settings)
    yield "The state folder", setup.check_state_folder(settings.state_dir)
    yield "The CLI", setup.check_cli(os.environ)
    if engine:
        from ..doctor.engine import check_engine  # the mcp SDK takes most of a second to import

        logging.disable()  # it logs a traceback for each line that is not JSON
        yield "The engine", check_engine(engine, settings.rules())
    if checked:
        yield "The transcript", checked
    yield "The last sidecar", check_last_sidecar(settings.state_dir)
