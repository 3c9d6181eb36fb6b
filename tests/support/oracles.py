"""The pairs that properties and fuzzers compare: a streaming part, and what it must agree with."""

import json
from itertools import pairwise

from worldos_mcp_tap.core.arguments import ArgumentDecoder
from worldos_mcp_tap.core.guard import Guard

from .playing import rules

WANTED = ("text", "kind", "té\\xt", "")


def cut_at(whole, places):
    return [whole[start:end] for start, end in pairwise([0, *sorted(places), max([len(whole), *places])])]


def decoded_in_pieces(pieces):
    decoder, values = ArgumentDecoder(WANTED), {}
    for piece in pieces:
        for key, text, starts, _ in decoder.feed(piece):
            values[key] = text if starts else values[key] + text
    return values if decoder.done else None


def decoded_by_json(source):
    strings = {key: value if isinstance(value, str) else "" for key, value in json.loads(source).items()}
    as_utf16 = {key: value.encode("utf-16", "surrogatepass") for key, value in strings.items() if key in WANTED}
    return {key: value.decode("utf-16", "replace") for key, value in as_utf16.items()}


def guarded(pieces, **settings):
    """What is left, and all that was ever released."""
    guard, shown, sent = Guard(rules(**settings).guard), "", ""
    for piece, last in [*((piece, False) for piece in pieces), ("", True)]:
        erased, released = guard.feed(piece, last)
        assert shown.endswith(erased)
        shown, sent = shown.removesuffix(erased) + released, sent + released
    return shown, sent
