import json
import subprocess

import pytest

from tests.support import docs
from tests.support import streams as s
from tests.support.processes import refusal, run

TEXT = 'Rain falls on the mill.\n\nHere is the spine hook. <b>A dog barks.</b>\n{"hp": 3,\n "secret": 1}\n'
LISTED = [
    "story Rain falls on the mill.",
    "removed Here is the spine hook. <- jargon: spine hook",
    "removed <b></b> <- html",
    "story A dog barks.",
    'removed {"hp": 3, "secret": 1} <- code',
    "2 story, 0 veiled, 3 removed",
]


def listing(*arguments, **options):
    done = run("guard", *arguments, **options)
    assert (done.returncode, done.stderr) == (0, b"")
    return [" ".join(line.split()) for line in done.stdout.decode().splitlines()]


def rows(*values):
    return "".join(json.dumps(value) + "\n" for value in values).encode()


@pytest.mark.parametrize(
    "content",
    [
        TEXT.encode(),
        b"".join([*s.call({"kind": "system", "text": "SECRET"}, "a"), s.beat(TEXT)]),
        rows({"t": 1, "kind": "roll", "text": "SECRET"}, {"t": 2, "kind": "Narration", "text": TEXT}),
        rows(
            {"v": 1, "type": "attempt"},
            {"type": "passage", "kind": "narration", "text": TEXT[5:], "veils": [{"at": 0, "words": TEXT[:5]}]},
        ),
    ],
    ids=["text", "transcript", "an engine's log", "our log"],
)
@pytest.mark.parametrize("resaved", [False, True])
def test_each_form_gives_each_verdict_and_its_reason(tmp_path, content, resaved):
    (tmp_path / "file").write_bytes(b"\xef\xbb\xbf\r\n" + content.replace(b"\n", b"\r\n") if resaved else content)
    assert listing(tmp_path / "file") == [f"{tmp_path / 'file'}: passage 1, narration", *LISTED]


def test_the_example_in_the_docs():
    command, *output = docs.blocks("guard.md", "console")[0].splitlines()
    done = subprocess.run(command.removeprefix("$ "), shell=True, capture_output=True, text=True)
    assert done.stdout.splitlines() == output


def test_only_what_is_hidden_and_whatever_the_lane_says():
    lines = listing("--hidden", "--dialogue", input=TEXT.encode(), WORLDOS_STREAM_GUARD="0")
    assert lines == ["stdin: passage 1, dialogue", *(line for line in LISTED if not line.startswith("story"))]


def test_a_damaged_row_costs_only_itself_and_is_mentioned():
    done = run("guard", input=rows({"text": "Rain falls."}) + b'{"text": "Snow falls.",}\n')
    assert done.stdout.endswith(b"1 story, 0 veiled, 0 removed\n")
    assert b"stdin has 1 line that could not be read" in done.stderr


def test_text_stays_text_in_a_terminal():
    assert "\x1b" not in "".join(listing(input=b"Rain \x1b[2J falls."))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"\x89PNG\r\n\x1a\n", "not UTF-8"),
        (TEXT.encode("utf-16"), "not UTF-8"),
        (TEXT.encode("utf-16-le"), "not UTF-8"),
        (json.dumps([{"text": "Rain."}], indent=1).encode(), "one JSON document"),
        (json.dumps([{"text": "Rain."}]).encode(), "JSON"),
        (rows({"v": 1, "beat": 1}), "no call of log_event"),
        (b"".join(b"12:00:01 " + line for line in s.beat("Rain.").splitlines(True)), "no call of log_event"),
        (None, "No such file"),
    ],
)
def test_anything_else_gets_one_clear_line(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "file").write_bytes(content)
    line = refusal(run("guard", tmp_path / "file"))
    assert cause in line
    assert "file" in line


def test_a_veil_next_to_a_removal_is_listed_as_a_veil(tmp_path):
    (tmp_path / "file").write_text("{{name}} nods at you.")
    assert listing(tmp_path / "file")[1:3] == ["removed {{name}} <- code", "veiled nods at you. <- code"]
