"""`… | worldos-tap`: whatever else goes wrong, the bytes get through."""

import gc
import os
import sys
from collections.abc import Callable, Iterable

from ..pipe import reads
from ..pipe.forward import Forwarder
from ..pipe.stderr import say

SidePath = tuple[Callable[[bytes], None], Callable[[], None]]
_PLAIN_COPY: SidePath = (lambda data: None, lambda: None)


def run(arguments: list[str]) -> int:
    if sys.stdout is None:
        return 1
    for stream in (sys.stdin, sys.stderr):
        if stream is None:
            os.open(os.devnull, os.O_RDWR)  # or the sidecar would be opened in its place
    if {"-h", "--help", "--version"}.intersection(arguments) or os.isatty(0):
        from .usage import explain

        return explain(arguments)
    forwarder = Forwarder()
    reads.widen()
    gc.disable()  # start-up makes nothing that it could collect
    source, side_path = _prepare(arguments)
    gc.freeze()
    gc.enable()
    try:
        forwarder.run(source, *side_path)
    except BrokenPipeError:
        return 1
    except OSError as error:
        say(f"cannot forward the stream: {error.strerror}")
        return 1
    return 0


def _prepare(arguments: list[str]) -> tuple[Iterable[bytes], SidePath]:
    source = reads.until_eof()
    try:
        from ..settings import load_settings

        flags = {}
        if arguments:
            from .usage import pipe_flags

            flags = pipe_flags(arguments)
        if marker := flags.get("while_exists"):
            source = reads.while_exists(marker)
        settings = load_settings(flags, os.environ)
        if settings.enabled:
            from ..pipe.publisher import Publisher

            publisher = Publisher(settings.rules(), settings.beat, settings.state_dir)
            return source, (publisher.feed, publisher.finish)
    except Exception as fault:
        say(f"{fault}; copying without tapping")
    return source, _PLAIN_COPY
