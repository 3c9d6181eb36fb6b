"""What a check found."""

from typing import Literal, NamedTuple


class Finding(NamedTuple):
    level: Literal["ok", "note", "fault"]
    fact: str
    remedy: str = ""


def ok(fact: str) -> Finding:
    return Finding("ok", fact)


def note(fact: str, remedy: str = "") -> Finding:
    return Finding("note", fact, remedy)


def fault(fact: str, remedy: str) -> Finding:
    return Finding("fault", fact, remedy)
