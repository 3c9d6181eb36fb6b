"""The real claude CLI, a scripted API and a real MCP server."""

import json
import os
import signal
import sqlite3
import subprocess
from contextlib import closing

import pytest

from tests.support.processes import TAP, rows_in, run, shown, sidecar, telemetry, wait_for
from tests.support.rig import ROOT, Reply, claude_command, narrate, scripted_api
from tests.support.shell import BASH, needs_jq

pytestmark = pytest.mark.usefixtures("real_cli")

FIRST_HALF, SECOND_HALF = "The door groans open on a hall of wet stone. ", "Somewhere below, a bell tolls."
SCENE = FIRST_HALF + SECOND_HALF


def held_scene():
    return Reply([("thinking", "SECRET plan"), narrate(SCENE)], hold_at=json.dumps(narrate(SCENE)[1]).index("Some"))


def last_sentence():
    return Reply([("text", SECOND_HALF)])


@pytest.fixture
def play(processes, tmp_path, state):
    def start(replies, **variables):
        environment, requests = processes.enter_context(scripted_api(tmp_path, replies))
        environment |= {"WORLDOS_STATE_DIR": str(state), **variables}
        return processes.start(
            BASH, ROOT / "proxy/play.sh", "--model", "sonnet", env=environment, cwd=tmp_path
        ), requests

    return start


def chronicle(state):
    return [row["text"] for log in state.glob("sessions/*.jsonl") for row in rows_in(log)]


def test_the_scene_is_live_and_one_figure_is_everywhere(processes, tmp_path, state):
    scene = held_scene()
    with scripted_api(tmp_path, [scene]) as (environment, _):
        claude = processes.start(*claude_command(), env=environment, cwd=tmp_path, stdin=subprocess.DEVNULL)
        tap = processes.start(TAP, stdin=claude.stdout)
        wait_for(lambda: shown(state) == [FIRST_HALF])
        scene.go_on.set()
        output, complaints = tap.communicate()
    assert (json.loads(output.splitlines()[-1])["result"], complaints) == ("Your move.", b"")
    assert shown(state) == [row["text"] for row in rows_in(tmp_path / "chronicle.jsonl")] == [SCENE]
    assert "SECRET" not in json.dumps(sidecar(state))
    run("report", "--ledger", tmp_path / "scores.db", "--run-id", "r")
    with closing(sqlite3.connect(tmp_path / "scores.db")) as ledger:
        (in_ledger,) = ledger.execute("SELECT time_to_first_prose_s FROM runs").fetchone()
    assert 0 < in_ledger == sidecar(state)[-1]["time_to_first_prose_s"] == telemetry(state)[0]["time_to_first_prose_s"]


@needs_jq
def test_play_sh_plays_two_beats_through_the_kit_and_the_proxy(play, state):
    scene = held_scene()
    game, requests = play([scene, last_sentence(), Reply([narrate("It is dark.")]), Reply([("text", "It is dark.")])])
    wait_for(lambda: shown(state) == [FIRST_HALF])
    scene.go_on.set()
    assert game.communicate(b"\n--go north\r\n")[0].decode() == f"{SECOND_HALF}\nIt is dark.\n"
    (tool,) = [tool for tool in requests[0]["tools"] if tool["name"].endswith("log_event")]
    assert tool["eager_input_streaming"] is True
    assert list(tool["input_schema"]["properties"]) == ["kind", "speaker", "text"]
    assert run("contract").stdout.decode().strip() in tool["description"]
    assert all(words in json.dumps(requests[-1]["messages"]) for words in (SCENE, "--go north"))
    assert chronicle(state) == [SCENE, "It is dark."]
    assert [(row["beat"], row["beat_type"]) for row in telemetry(state)] == [(1, "cold-open"), (2, "routine")]


@needs_jq
def test_a_deadline_gives_124_and_a_clean_retry(play, state):
    game, _ = play([held_scene(), Reply([narrate(SCENE)]), last_sentence()], WORLDOS_DEADLINE="10")
    output, complaints = game.communicate()
    assert (output.decode(), b"status 124" in complaints, game.returncode) == (f"{SECOND_HALF}\n", True, 0)
    assert shown(state) == chronicle(state) == [SCENE]
    assert [(row["beat"], row["outcome"]) for row in telemetry(state)] == [(1, "aborted"), (1, "ok")]


@needs_jq
def test_a_tap_killed_in_mid_scene_still_gives_the_reply(play, state):
    scene = held_scene()
    game, _ = play([scene, last_sentence()])
    wait_for(lambda: shown(state) == [FIRST_HALF])
    os.kill(sidecar(state)[0]["pid"], signal.SIGKILL)
    scene.go_on.set()
    assert (game.communicate()[0].decode(), chronicle(state)) == (f"{SECOND_HALF}\n", [SCENE])


def test_doctor_finds_the_real_clis_flag(tmp_path):
    with scripted_api(tmp_path, []) as (environment, _):
        done = subprocess.run([TAP, "doctor"], env=environment, cwd=tmp_path, capture_output=True, text=True)
    assert "claude has --include-partial-messages" in done.stdout
