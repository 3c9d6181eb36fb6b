import sys

import pytest

from tests.support import streams as s
from tests.support.mcp_messages import call, message
from tests.support.processes import TAP, run
from tests.support.prose import DATA
from tests.support.rig import BUSY_ENGINE, ENGINE


def diagnose(*arguments, **variables):
    done = run("doctor", *arguments, **variables)
    assert done.stderr == b""
    lines = done.stdout.decode().splitlines()
    faults = [f"{line} {lines[number + 1]}" for number, line in enumerate(lines) if line.startswith("  FAULT")]
    assert done.returncode == bool(faults)
    return "\n".join(faults), "\n".join(lines)


def test_a_healthy_lane(state):
    transcript = DATA / "recordings/routine@2.1.358.jsonl"
    faults, everything = diagnose(
        transcript, "--kinds", "narration", "--", TAP, "mcp", "--publish", "--", *ENGINE, WORLDOS_LANE="party"
    )
    assert faults == ""
    for line in ("lane = party (from WORLDOS_LANE)", "(from --kinds)", "tools = log_event (from [default] in the"):
        assert line in everything
    assert "The engine offers log_event, with text." in everything
    assert "round trip" not in everything
    assert not state.exists()


@pytest.mark.parametrize(
    ("name", "variables", "cause"),
    [
        ("no-partial-flag@2.1.358", {}, "--include-partial-messages"),
        ("no-prose@2.1.358", {}, "in the reply"),
        ("kind-last@2.1.358", {}, "kind came after the text"),
        ("permission-denied@2.1.358", {}, "--allowedTools"),
        ("engine-still-connecting@2.1.170", {}, "began without the MCP server"),
        ("routine@2.1.358", {"WORLDOS_STREAM_TOOLS": "tell"}, "mcp__clawdnd-engine__log_event (3)"),
        ("routine@2.1.358", {"WORLDOS_STREAM_FIELDS": "story"}, "WORLDOS_STREAM_FIELDS"),
        ("routine@2.1.358", {"WORLDOS_STREAM_KINDS": "song"}, "WORLDOS_STREAM_KINDS"),
        ("routine@2.1.358", {"WORLDOS_LANE": "duo"}, "off, by [duo]"),
        ("routine@2.1.358", {"WORLDOS_STATE_DIR": __file__}, "not a folder"),
    ],
)
def test_faults_in_a_transcript_or_the_settings(name, variables, cause):
    assert cause in diagnose(DATA / f"recordings/{name}.jsonl", **variables)[0]


def test_a_teaser_with_the_scene_in_the_reply(tmp_path):
    (tmp_path / "out").write_bytes(b"".join([*s.call(s.narration("A door.")), s.result(result="It opens. " * 40)]))
    assert "in the reply" in diagnose(tmp_path / "out")[0]


@pytest.mark.parametrize(
    ("engine", "variables", "cause"),
    [
        (BUSY_ENGINE, {"WORLDOS_STREAM_TOOLS": "tell"}, "It has: log_event, count, meet"),
        (BUSY_ENGINE, {"WORLDOS_STREAM_TOOLS": "meet", "WORLDOS_STREAM_FIELDS": "mine"}, "has no kind"),
        (BUSY_ENGINE, {"WORLDOS_STREAM_FIELDS": "story"}, "none of the fields"),
        (["no-such-engine"], {}, "did not list its tools"),
        ([sys.executable, "-c", "print('noise'); import no_such_module"], {}, "no_such_module"),
    ],
)
def test_faults_in_the_engine(engine, variables, cause):
    assert cause in diagnose("--", *engine, **variables)[0]


@pytest.mark.parametrize(("usage", "is_old"), [("--include-partial-messages", False), ("--verbose", True)])
def test_the_clis_flag(tmp_path, usage, is_old):
    (tmp_path / "claude").write_text(f"#!/bin/sh\necho {usage}\n")
    (tmp_path / "claude").chmod(0o755)
    faults, everything = diagnose(PATH=str(tmp_path), ANTHROPIC_BASE_URL="http://127.0.0.1:1")
    assert ("has no --include-partial-messages" in faults) == is_old
    assert "Behind a gateway" in everything


def test_a_burst_is_a_fault_of_the_pipe_and_not_of_the_proxy():
    scene = "The door groans open on a hall of wet stone. " * 20
    run(input=b"".join(s.call(s.narration(scene), size=999)))
    assert "one burst" in diagnose()[0]
    run("mcp", "--publish", "--", "cat", input=call(1, scene) + message(id=1, result={}))
    assert diagnose()[0] == ""


def test_rows_of_the_old_tailer(state):
    (state / "stream").mkdir(parents=True)
    (state / "stream/current.jsonl").write_text('{"seq": 0, "text": "The door", "ts": 1}\n')
    assert "old tailer" in diagnose()[0]
