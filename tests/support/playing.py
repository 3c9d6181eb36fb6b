"""Drives the core, under several cuttings, and checks what must hold of any events."""

import json
from functools import cache

from worldos_mcp_tap import Close, Commit, End, Erase, Open, Retract, Tap, Text, as_row, load_rules
from worldos_mcp_tap.core.shortcuts import BACKLOG_BYTES

from .processes import story_of
from .streams import cut

rules = cache(load_rules)
BACKLOG = b" " * BACKLOG_BYTES + b"\n"


def events_of(pieces, finish=True, **settings):
    tap = Tap(rules(**settings))
    return [event for piece in pieces for event in tap.feed(piece)] + (tap.finish() if finish else [])


def passages(events):
    return story_of(map(as_row, events)).passages


def texts(events):
    return [passage.text for passage in passages(events)]


def of_type(events, type):
    return [event for event in events if isinstance(event, type)]


def reasons(events):
    return [event.reason for event in of_type(events, Retract)]


def ever_written(events):
    """All that any reader could have seen."""
    return "".join(event.text for event in of_type(events, Text)) + json.dumps(events, ensure_ascii=False)


def respelled(line):
    """The same row in a spelling that no shortcut knows."""
    try:
        return json.dumps(json.loads(line), sort_keys=True).encode() + b"\r\n"
    except (ValueError, RecursionError):
        return line


def play(lines, never=(), **settings):
    """Plays the lines whole, as a backlog, in odd pieces, respelled, and one by one. Returns the events of the last."""
    data = b"".join(lines)
    lines = [line + b"\n" for line in data.split(b"\n")]
    results = []
    for pieces in (
        [data],
        [BACKLOG + data],
        cut(data, 7 if len(data) < 50_000 else 4099),
        map(respelled, lines),
        lines,
    ):
        events = events_of(pieces, **settings)
        check_order(events)
        assert not [secret for secret in never if secret in ever_written(events)]
        results.append([(passage.kind, passage.speaker, passage.text) for passage in passages(events)])
    assert all(result == results[0] for result in results)
    return events


def check_order(events):
    allowed = {Text: "open", Erase: "open", Close: "open", Commit: "closed", Retract: "open closed committed"}
    after = {Close: "closed", Commit: "committed", Retract: "retracted"}
    states, sent = {}, {}
    for event in events:
        if isinstance(event, Open):
            assert event.segment == len(states) + 1
            states[event.segment], sent[event.segment] = "open", ""
        elif type(event) in allowed:
            assert states[event.segment] in allowed[type(event)].split()
            states[event.segment] = after.get(type(event), "open")
        if isinstance(event, Text):
            assert event.text.encode()  # not empty, and no half of a pair
            sent[event.segment] += event.text
        elif isinstance(event, Erase):
            assert sent[event.segment].endswith(event.suffix)
            sent[event.segment] = sent[event.segment].removesuffix(event.suffix)
        elif isinstance(event, End):
            assert set(states.values()) <= {"committed", "retracted"}
            states = {}
    assert not states
