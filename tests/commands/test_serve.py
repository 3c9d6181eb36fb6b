import json
import os
import signal
import socket
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from tests.support import streams as s
from tests.support.processes import PATIENCE_S, refusal, run, send, sidecar
from worldos_mcp_tap import digest


@pytest.fixture
def ask(processes):
    def request(server, path, method="GET", **headers):
        connection = HTTPConnection(urlsplit(server.url).netloc, timeout=PATIENCE_S)
        processes.callback(connection.close)
        connection.request(method, path, headers={name.replace("_", "-"): value for name, value in headers.items()})
        return connection.getresponse()

    return request


def rows_until_end(response):
    rows = []
    while not rows or rows[-1]["type"] != "end":
        if (line := response.readline()).startswith(b"id: "):
            rows.append(json.loads(response.readline().removeprefix(b"data: ")))
            assert line.decode() == f"id: {rows[-1]['attempt']}:{rows[-1]['seq']}\n"
    return rows


def test_the_stream_is_the_sidecar_row_for_row_and_goes_on(processes, ask, state):
    stream = ask(processes.serve(), "/stream")
    assert stream.headers.get_content_type() == "text/event-stream"
    for text in ("One.\n\ndata: 🐉\u2028", "Two."):
        run(input=s.beat(text))
        assert rows_until_end(stream) == sidecar(state)


def test_it_resumes_with_nothing_lost_or_repeated_even_across_attempts(processes, ask, state):
    server = processes.serve()
    witness, beats = ask(server, "/stream"), []
    for text in ("One.", "Two."):
        run(input=s.beat(text))
        beats.append(rows_until_end(witness))
    resumed = ask(server, "/stream", last_event_id=f"{beats[0][0]['attempt']}:2")
    assert [rows_until_end(resumed), rows_until_end(resumed)] == [beats[0][3:], beats[1]]
    assert rows_until_end(ask(server, "/stream", last_event_id="forgotten:2")) == beats[1]
    assert rows_until_end(ask(server, "/stream")) == beats[1]


def test_a_cleared_sidecar_does_not_play_again(processes, ask, state):
    run(input=s.beat("Old."))
    server = processes.serve()
    rows_until_end(ask(server, "/stream"))
    (state / "stream/current.jsonl").unlink()
    stream = ask(server, "/stream")
    run(input=s.beat("New."))
    assert rows_until_end(stream) == sidecar(state)


def test_a_client_that_stops_reading_holds_up_no_one_and_loses_nothing(processes, ask, state):
    server = processes.serve()
    stalled, eager = ask(server, "/stream"), ask(server, "/stream")
    run("--guard", "off", input=b"".join(s.call(s.narration("龍" * 1_300_000), size=50_000)))
    assert rows_until_end(eager) == rows_until_end(stalled) == sidecar(state)


def test_a_damaged_sidecar_is_mentioned_and_the_rest_is_served(processes, ask, state):
    run(input=s.beat("One."))
    rows, path = sidecar(state), state / "stream/current.jsonl"
    path.write_bytes(b'\xff\n{"text":"old"}\n{"attempt":"a\\nid: x","seq":0}\n' + path.read_bytes())
    server = processes.serve()
    assert rows_until_end(ask(server, "/stream")) == rows
    assert b"skipped" in server.stderr.readline()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_it_stops_with_clients_connected(processes, ask, number):
    run(input=s.beat("One."))
    server = processes.serve()
    rows_until_end(ask(server, "/stream"))
    server.send_signal(number)
    assert (server.wait(PATIENCE_S), server.stderr.read()) == (0, b"")


def test_who_is_answered(processes, ask, state):
    server = processes.serve("--allow-origin", "HTTP://127.0.0.1:8765/")
    assert "default-src 'none'" in ask(server, "/").headers["content-security-policy"]
    assert ask(server, "/", host="evil.example").status == ask(server, "/", host="localhost.evil.example").status == 400
    assert ask(server, "/stream", origin="http://evil.example").status == 403
    guest = ask(server, "/worldos-scene.js", origin="http://127.0.0.1:8765")
    assert guest.headers["access-control-allow-origin"] == "http://127.0.0.1:8765"
    assert guest.read() == run("element").stdout
    assert [ask(server, path, "POST").status for path in ("/", "/stream", "/demo/act")] == [405, 405, 404]
    assert ask(server, "/stream", "HEAD").status == 200
    assert ask(server, "/../hub.py").status == 404
    assert not state.exists()


def test_bad_cursors(processes, ask):
    server = processes.serve()
    assert {ask(server, f"/events?since={since}").status for since in ("x", "-1", "", "9" * 5000)} == {400}
    assert ask(server, "/stream", last_event_id="nonsense").status == 400
    assert json.load(ask(server, "/events")) == {"entries": [], "next": 0, "sid": None}


def test_a_port_in_use():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "is in use" in refusal(run("serve", "--port", taken.getsockname()[1]))


def test_events_gives_only_guarded_prose_from_the_newest_log(processes, ask, state):
    server = processes.serve("--chronicle", state)
    assert json.load(ask(server, "/events"))["entries"] == []
    sessions, text = state / "campaigns/c1/sessions", "Rain. A spine hook, SECRET."
    sessions.mkdir(parents=True)
    rows = [
        {"kind": "system", "text": "SECRET"},
        {"t": 5, "kind": " Dialogue", "text": text, "speaker": "<b>Mara</b>", "payload": {"a": "SECRET"}},
        {"kind": "narration", "text": "Your move lands; attention gathers around what changes next."},
        {"kind": "narration", "text": "The end."},
    ]
    (sessions / "one.jsonl").write_text("\ufeffnoise\r\n\r\n" + "\r\n".join(map(json.dumps, rows)), encoding="utf-8")
    os.utime(sessions / "one.jsonl", (1, 1))
    (state / "combined.jsonl").write_text('{"kind": "narration", "text": "SECRET"}\n')
    answer = json.load(ask(server, "/events?since=0"))
    first = {"t": 5, "kind": "dialogue", "text": "Rain. ", "speaker": "Mara", "seq": 2, "digest": digest(text)}
    assert (answer["entries"][0], answer["next"], answer["sid"]) == (first, 5, "one")
    assert [entry["text"] for entry in json.load(ask(server, "/events?since=3"))["entries"]] == ["The end."]
    (sessions / "two.jsonl").write_text('{"kind": "narration", "text": "Anew."}\n{"kind": "narr')
    answer = json.load(ask(server, "/events?since=0"))
    assert ([entry["text"] for entry in answer["entries"]], answer["next"], answer["sid"]) == (["Anew."], 1, "two")


def test_an_idle_stream_gets_keep_alives(processes, ask):
    send(processes.pipe())
    stream = ask(processes.serve(), "/stream")
    assert next(line for line in stream if line.startswith(b":"))


def test_the_demo_plays_by_itself_and_is_closed_to_other_origins(processes, ask, state):
    demo = processes.serve("--speed", "50", command="demo")
    stream = ask(demo, "/stream")
    assert rows_until_end(stream)[-1]["outcome"] == "ok"
    assert ask(demo, "/demo/act", "POST", origin="http://evil.example").status == 403
    assert ask(demo, "/demo/act").status == 405
    assert ask(demo, "/demo/act", "POST").status == 200
    assert rows_until_end(stream)[-1]["beat"] == 2
    assert not state.exists()
