"""`worldos-tap element`"""

import sys

from ..viewer.module import scene_module
from .options import Parser


def run(arguments: list[str]) -> int:
    Parser("element").parse_args(arguments)
    sys.stdout.buffer.write(scene_module().encode())
    return 0
