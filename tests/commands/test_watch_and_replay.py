import os
import pty
import signal

import pyte
import pytest

from tests.support import streams as s
from tests.support.processes import TAP, refusal, run, send
from worldos_mcp_tap.demo import pace

DOOR = "The door groans open on a hall of wet stone."


@pytest.fixture
def terminal(processes, monkeypatch):
    """`watch` in an emulated terminal of 30 columns. Returns a function that waits for a screen."""
    for name, value in {"COLUMNS": "30", "LINES": "24", "TERM": "xterm"}.items():
        monkeypatch.setenv(name, value)
    leader, follower = pty.openpty()
    processes.start(TAP, "watch", stdout=follower)
    os.close(follower)
    screen = pyte.Screen(30, 24)
    stream = pyte.ByteStream(screen)

    def until(*lines):
        while [line.rstrip() for line in screen.display if line.strip()] != list(lines):
            stream.feed(os.read(leader, 4096))
        return screen

    yield until
    os.close(leader)


def test_watch_types_erases_and_withdraws(processes, terminal):
    tap = processes.pipe()
    send(tap, *s.half_written(f"{DOOR} Here is "))
    terminal("The door groans open on a", "hall of wet stone. Here is")
    send(tap, s.delta("the spine hook. "))
    terminal("The door groans open on a", "hall of wet stone.")
    send(tap, *s.call({"kind": "dialogue", "speaker": "Ma\x1b[2Jra", "text": "Hush\x1b]0;x\x07\x9b."}, "toolu_2"))
    withdrawn = ["The door groans open on a", "hall of wet st…", "[withdrawn: the DM broke", "off]"]
    screen = terminal(*withdrawn, "Ma\ufffd[2Jra", "  Hush\ufffd]0;x\ufffd\ufffd.")
    assert screen.buffer[0][0].strikethrough
    assert screen.title == ""


def test_watch_gives_a_pipe_only_settled_text():
    rejected = s.call(s.narration("Refused."), "toolu_0", error=True)
    spoken = s.call({"kind": "dialogue", "speaker": "Mara", "text": "Hush.\x1b[2J"}, "toolu_9")
    run(input=b"".join([*rejected, *spoken, s.beat(DOOR)]))
    assert run("watch", "--once").stdout.decode() == f"Mara: Hush.\ufffd[2J\n\n{DOOR}\n\n"


def test_watch_waits_for_a_beat_and_stops_on_ctrl_c(processes):
    watch = processes.start(TAP, "watch", preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    run(input=s.beat(DOOR))
    assert watch.stdout.readline().decode() == f"{DOOR}\n"
    watch.send_signal(signal.SIGINT)
    assert (watch.wait(), watch.stderr.read()) == (130, b"")


def test_replay_changes_no_byte(tmp_path):
    data = b"\xef\xbb\xbf\r\nnoise\n" + s.beat(DOOR).replace(b"\n", b"\r\n") + b"\xff half"
    (tmp_path / "beat").write_bytes(data)
    assert run("replay", tmp_path / "beat", "--speed", "99").stdout == data


def test_replay_pauses_before_deltas_only(monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(pace.time, "monotonic", lambda: clock[0])
    monkeypatch.setattr(pace.time, "sleep", lambda seconds: clock.__setitem__(0, clock[0] + seconds))
    moments = [clock[0] for _ in pace.paced([s.message_start(), s.delta("a"), s.delta("b"), s.result()], speed=2)]
    assert moments == pytest.approx([0, 0.01, 0.02, 0.02])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["replay", "missing.jsonl"], "missing.jsonl: No such file"),
        (["replay", __file__], "not a transcript"),
        (["replay", __file__, "--speed", "1e-320"], "not a speed"),
        (["replay"], "FILE"),
        (["watch", "--state-dir", __file__], "Not a directory"),
        (["contract", "--x"], "--x"),
        (["serve", "--port", "99999"], "not a port"),
        (["serve", "--allow-origin", "*"], "not an origin"),
        (["doctor", "missing.jsonl"], "missing.jsonl: No such file"),
        (["doctor", "--lane", "tv"], "not a lane"),
        (["mcp"], "two dashes"),
        (["mcp", "--", ""], "two dashes"),
    ],
)
def test_bad_input_gets_one_clear_line(arguments, cause):
    assert cause in refusal(run(*arguments))
