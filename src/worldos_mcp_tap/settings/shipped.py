"""The files of config/ and proxy/ that are built into the package."""

import os

# Not importlib.resources, whose imports would slow the pipe's start.
SHIPPED = os.path.join(os.path.dirname(os.path.dirname(__file__)), "shipped")


def shipped_text(name: str) -> str:
    with open(os.path.join(SHIPPED, name), encoding="utf-8") as file:
        return file.read()
