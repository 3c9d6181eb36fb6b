"""`worldos-tap replay FILE`"""

import sys
from functools import partial
from itertools import chain

from ..core import limits
from ..core.rows import parse_row
from ..demo.pace import paced
from . import Refusal
from .options import Parser, speed


def run(arguments: list[str]) -> int:
    parser = Parser("replay")
    parser.add_argument("file", metavar="FILE", help="output of claude -p --output-format stream-json")
    parser.add_argument("--speed", type=speed, default=1, help="1 is a delta every 20 ms (the default)")
    options = parser.parse_args(arguments)
    with open(options.file, "rb") as file:
        lines = iter(partial(file.readline, limits.LINE_BYTES), b"")
        opening = bytearray()
        for line in lines:
            if "type" in (parse_row(line) or {}):
                break
            opening += line
            if len(opening) > limits.MIB:
                raise Refusal(f"{options.file} is not a transcript: its first MiB holds no stream-json row")
        else:
            raise Refusal(f"{options.file} is not a transcript: it holds no stream-json row in UTF-8")
        for piece in paced(chain([bytes(opening), line], lines), options.speed):
            sys.stdout.buffer.write(piece)
            sys.stdout.buffer.flush()
    return 0
