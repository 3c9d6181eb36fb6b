"""`worldos-tap watch`"""

import os
import sys
import time

from ..pipe.stderr import say
from ..sidecar.folder import readable_sidecar_path
from ..sidecar.follower import Follower, poll_interval
from ..viewer.terminal import PlainView, TypedView
from .options import Parser
from .output import write


def run(arguments: list[str]) -> int:
    parser = Parser("watch", ["state_dir"])
    parser.add_argument("--once", action="store_true", help="stop at the end of the first beat shown")
    options = parser.parse_args(arguments)
    follower = Follower(readable_sidecar_path(parser.settings(options).state_dir))
    is_terminal = sys.stdout.isatty() and os.environ.get("TERM") != "dumb"
    view = TypedView(write) if is_terminal else PlainView(write)
    if is_terminal and not os.path.exists(follower.path):
        say(f"waiting for a beat in {follower.path}")
    row, is_first_look, is_typing = None, True, False
    while True:
        rows = 0
        for row in follower.poll():
            view.take(row)
            rows += 1
        if rows or is_typing:
            is_typing = view.draw(at_once=is_first_look)
        if options.once and view.story.outcome and not is_typing:
            return 0
        is_first_look = False
        time.sleep(poll_interval(row))
