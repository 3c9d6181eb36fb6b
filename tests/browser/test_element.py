import json
from itertools import pairwise
from urllib.parse import urlsplit

import pytest

from tests.browser.watching import frames, open_viewer, until
from tests.support import streams as s
from tests.support.processes import TAP, run, send
from tests.support.prose import FOLD_CASES
from worldos_mcp_tap import digest

DOOR = "The door groans open on a hall of wet stone."
BELL = "Somewhere below, a bell begins to toll."
STATUS = "scene().shadowRoot.querySelector('[role=status]').textContent"


@pytest.fixture
def viewer(page, processes):
    return open_viewer(page, processes.serve())


@pytest.fixture
def tap(viewer, processes):
    return processes.pipe()


def settle(page, text, **more):
    """As a host would: the row goes into the story as soon as the element gives its text."""
    script = """async (row) => {
        const { renderPassage } = await import("/worldos-scene.js");
        const story = document.getElementById("story");
        scene().settle(row).then((text) => text && story.append(renderPassage({ ...row, text })));
    }"""
    page.evaluate(script, {"kind": "narration", "text": text, **more})


def test_the_two_folds_agree_and_so_do_the_digests(page, viewer):
    script = """async (rows) => {
        const { fold, emptyStory } = await import("/worldos-scene.js");
        const { segments, outcome } = rows.reduce(fold, emptyStory);
        return [segments.filter((s) => s.text).map((s) => [s.kind, s.speaker, s.text, s.state]), outcome];
    }"""
    assert [page.evaluate(script, case["rows"]) for case in FOLD_CASES] == [
        [c["left"], c["outcome"]] for c in FOLD_CASES
    ]
    in_browser = page.evaluate("""import("/worldos-scene.js").then((m) => ["", "é龍🐉\\ud83d"].map(m.digest))""")
    assert in_browser == [digest(""), digest("é龍🐉\ud83d")]


def test_it_shows_the_dm_at_work_then_types_live_and_keeps_the_story(page, tap):
    until(page, STATUS, "The DM is at work…")
    lines = s.call(s.narration(f"{DOOR} {BELL}"))
    send(tap, *lines[:14])
    until(page, f"preview()[0]?.startsWith('{DOOR}')")
    until(page, STATUS, "")
    send(tap, *lines[14:], s.result())
    until(page, "onScreen()", [f"{DOOR} {BELL}"])
    typed = [frame[0] for frame in frames(page) if frame]
    assert len(typed) > 10
    assert all(later.startswith(earlier) for earlier, later in pairwise(typed))


def test_the_typewriter_holds_an_unfinished_sentence_but_never_for_a_second(page, viewer):
    """On a clock that the test moves."""
    page.clock.install(time=0)
    page.clock.pause_at(10)
    show = """(text) => scene().store.setState({
        segments: [{ key: "a:1", kind: "narration", speaker: null, state: "open", text }],
    })"""
    page.evaluate(show, "Rain. Here is the ")
    page.clock.run_for(700)
    assert page.evaluate("preview()") == ["Rain."]
    page.evaluate(show, "Rain. ")
    page.evaluate(show, text := "Rain. " + "and on " * 200)
    page.clock.run_for(990)
    assert page.evaluate("preview()") == [text]


def test_erased_and_retracted_text_goes(page, tap):
    send(tap, *s.half_written(f"{DOOR} Here is "))
    until(page, "preview()", [f"{DOOR} Here is "])
    send(tap, s.delta("the spine hook. Rain "))
    until(page, "preview()", [f"{DOOR} Rain "])
    send(tap, s.row("system", subtype="api_retry"))
    until(page, "preview()", [])


def test_a_retry_clears_the_old_attempt(page, tap):
    send(tap, *s.call(s.narration(BELL), "kept"), *s.half_written("A false start, "))
    until(page, "preview()", [BELL, "A false start, "])
    tap.kill()
    run(input=s.beat(DOOR))
    until(page, "preview()", [BELL, DOOR])


def test_a_late_joiner_gets_the_text_at_once(page, processes):
    send(processes.pipe(), *s.half_written(f"{DOOR} {BELL} "))
    open_viewer(page, processes.serve())
    until(page, "preview()", [f"{DOOR} {BELL} "])
    assert [frame for frame in frames(page) if frame] == [[f"{DOOR} {BELL} "]]


def test_no_grapheme_is_split(page, tap):
    graphemes = ["👩🏽‍🚀", "🇳🇿", "🇯🇵", "e\u0301", "👨‍👩‍👧"] * 8
    send(tap, *s.call(s.narration("".join(graphemes)), size=1))
    until(page, "preview()", ["".join(graphemes)])
    assert {frame[0] for frame in frames(page) if frame} <= {"".join(graphemes[:end]) for end in range(41)}


def test_markup_is_text_and_emphasis_is_shown(page, viewer):
    text = "<img src=x onerror=alert(1)> A **cold *and* wet** _key_, 2 * 3, a_b_c.\n\n*Run. **Now** go!*\nGo *on."
    run("--guard", "off", input=b"".join(s.call({"kind": "dialogue", "speaker": "<b>Mara</b>", "text": text}, size=2)))
    expected = "<b>Mara</b>|<img src=x onerror=alert(1)> A cold and wet key, 2 * 3, a_b_c.|Run. Now go!\nGo *on."
    until(page, "preview()", [expected])
    assert page.locator("img, b").count() == 0
    assert page.locator("strong").all_text_contents() == ["cold and wet", "Now"]
    assert page.locator("em").all_text_contents() == ["and", "key", "Run. Now go!"]


def test_a_row_takes_the_place_of_just_its_segment_with_the_guarded_text(page, tap):
    leaky = f"{DOOR} A spine hook."
    send(tap, *s.call(s.narration(leaky), "a"), *s.call(s.narration(leaky), "b"), *s.half_written("Next, "))
    until(page, "preview()", [DOOR, DOOR, "Next, "])
    seen = len(frames(page))
    settle(page, leaky)
    until(page, "preview()", [DOOR, "Next, "])
    settle(page, leaky)
    until(page, "preview()", ["Next, "])
    assert frames(page)[seen - 1 :] == [[DOOR, DOOR, "Next, "]]


@pytest.mark.parametrize("is_shown_first", [True, False])
def test_a_row_that_comes_before_its_segment_is_never_on_screen_twice(page, tap, is_shown_first):
    lines = s.call(s.narration(DOOR))
    send(tap, *lines[: 3 if is_shown_first else 10])
    settle(page, DOOR)
    if is_shown_first:
        until(page, "onScreen()", [DOOR])
    send(tap, *lines[3 if is_shown_first else 10 :], *s.call(s.narration(BELL), "next"))
    until(page, "[onScreen(), preview()]", [[DOOR, BELL], [BELL]])
    assert all(sum(text.startswith("The") for text in frame) <= 1 for frame in frames(page))


def test_a_row_waits_for_the_guarded_text_of_a_segment_that_is_still_open(page, tap):
    lines = s.call(s.narration(leaky := f"{DOOR} A spine hook. {BELL}"))
    send(tap, *lines[:11])
    until(page, "preview().length", 1)
    settle(page, leaky)
    send(tap, *lines[11:])
    until(page, "[onScreen(), preview()]", [[f"{DOOR} {BELL}"], []])


def test_a_row_for_a_segment_that_is_refused_stands_for_the_second_try(page, tap):
    send(tap, *s.call(s.narration(DOOR), "first")[:-1])
    settle(page, DOOR)
    until(page, "[onScreen(), preview()]", [[DOOR], []])
    send(tap, s.answer("first", error=True), *s.call(s.narration(DOOR), "second"), *s.call(s.narration(BELL)))
    until(page, "[onScreen(), preview()]", [[DOOR, BELL], [BELL]])


def test_a_segment_that_stalls_gives_way_to_its_row(page, tap):
    lines = s.call(s.narration(DOOR))
    send(tap, *lines[:11])
    settle(page, DOOR)
    until(page, "[onScreen(), preview()]", [[DOOR], []])
    send(tap, *lines[11:], *s.call(s.narration(BELL), "next"))
    until(page, "onScreen()", [DOOR, BELL])


def test_a_replys_row_stands_for_all_of_its_scenes(page, viewer):
    reply = f"<scene>{DOOR}</scene> Then: <scene>{BELL}</scene>"
    run("--reply-text", "on", input=b"".join([*s.reply(reply), s.result()]))
    settle(page, reply)
    until(page, "[onScreen(), preview()]", [[f"{DOOR}|{BELL}"], []])


def test_rows_that_the_guard_emptied_or_that_never_streamed(page, tap):
    send(tap, *s.call(s.narration("DM notes: SECRET")))
    settle(page, "DM notes: SECRET")
    settle(page, BELL)
    until(page, "onScreen()", [BELL])


def test_with_a_chronicle_the_scene_is_there_once_before_and_after_a_reload(page, processes, tmp_path):
    open_viewer(page, processes.serve("--chronicle", tmp_path / "log.jsonl"))
    run(input=s.beat(leaky := f"{DOOR} A spine hook."))
    (tmp_path / "log.jsonl").write_text(json.dumps({"kind": "narration", "text": leaky}) + "\n")
    for _ in range(2):
        until(page, "[onScreen(), preview(), scene().store.getState().outcome]", [[DOOR], [], "ok"])
        assert max(map(len, frames(page))) == 1
        page.reload()


def test_it_carries_on_when_the_server_comes_back(page, processes, viewer, tap):
    lines = s.call(s.narration(f"{DOOR} {BELL}"))
    send(tap, *lines[:12])
    until(page, "preview().length", 1)
    viewer.kill()
    viewer.wait()
    send(tap, *lines[12:], s.result())
    processes.start(TAP, "serve", "--port", urlsplit(viewer.url).port)
    until(page, "onScreen()", [f"{DOOR} {BELL}"])


def test_a_screen_reader_gets_each_sentence_once_and_at_most_four_changes_a_second(page, tap):
    page.evaluate("""() => {
        window.changes = [];
        const isHeard = (node) => !(node.closest ? node : node.parentElement)?.closest("[aria-hidden]");
        new MutationObserver((records) => {
            const added = records.filter((r) => isHeard(r.target)).flatMap((r) => [...r.addedNodes]);
            const heard = added.filter((node) => node.nodeType === Node.TEXT_NODE || !node.ariaHidden);
            if (heard.length) changes.push(performance.now());
        }).observe(scene().shadowRoot, { subtree: true, childList: true });
    }""")
    sentences = [f"This is sentence {number}." for number in range(40)]
    for number, line in enumerate(s.call(s.narration(" ".join(sentences)), size=12)):
        send(tap, line)
        if number % 10 == 0:
            until(page, f"(preview()[0] ?? '').length >= {12 * (number - 16)}")
            said = page.get_by_role("log").aria_snapshot().split("paragraph:")[1:]
            assert all(" ".join(sentences).startswith(text.strip(' "')) and text.endswith(".") for text in said)
    until(page, "scene().shadowRoot.querySelector('p > [aria-hidden]').textContent + preview()[0]", " ".join(sentences))
    assert page.get_by_role("log").aria_snapshot().count("sentence") == len(sentences)
    changes = page.evaluate("changes")
    assert len(changes) > 4
    assert all(fifth - first >= 1000 for first, fifth in zip(changes, changes[4:], strict=False))


def test_reduced_motion_shows_whole_sentences(page, processes):
    page.emulate_media(reduced_motion="reduce")
    open_viewer(page, processes.serve())
    run(input=s.beat(f"{DOOR} {BELL}"))
    until(page, "preview()", [f"{DOOR} {BELL}"])
    assert all(frame[0].endswith(".") for frame in frames(page) if frame)


def test_a_phone_right_to_left_text_and_a_long_word(page, viewer):
    page.set_viewport_size({"width": 320, "height": 600})
    run(input=s.beat("يفتح الباب ببطء.\n\n" + "a" * 200))
    until(page, "preview()[0]?.length", 217)
    assert page.locator(".passage p").evaluate_all("(all) => all.map((p) => p.matches(':dir(rtl)'))") == [True, False]
    assert page.locator("main").evaluate("(main) => main.scrollWidth <= main.clientWidth")


def test_it_follows_the_newest_text_unless_the_reader_has_scrolled_up(page, tap):
    end_in_view = "scene().getBoundingClientRect().bottom <= innerHeight + 2"

    def write(mark):
        send(tap, *s.call(s.narration(f"{DOOR}\n\n" * 20 + mark), mark, size=99))
        until(page, f"preview().at(-1)?.endsWith('{mark}')")

    write("ONE")
    until(page, end_in_view)
    page.locator("main").evaluate("(main) => main.scrollTo(0, 50)")
    write("TWO")
    assert page.locator("main").evaluate("(main) => main.scrollTop") == 50
    page.locator("main").evaluate("(main) => main.scrollTo(0, main.scrollHeight)")
    write("THREE")
    until(page, end_in_view)
