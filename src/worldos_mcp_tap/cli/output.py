"""Text on stdout, at once, in whatever characters the terminal has."""

import sys


def write(text: str) -> None:
    sys.stdout.buffer.write(text.encode(sys.stdout.encoding, "replace"))
    sys.stdout.buffer.flush()


def write_line(text: str) -> None:
    write(f"{text}\n")
