"""The demo, and the turn guard that its action box runs on."""

import pytest

from tests.browser.watching import frames, open_viewer, until


@pytest.fixture
def guard(page, processes):
    """A turn guard whose dispatches the test settles by hand, on a scene whose story the test sets."""
    open_viewer(page, processes.serve())
    page.evaluate("""async () => {
        const { createTurnGuard } = await import("/worldos-scene.js");
        window.sent = [];
        window.interrupts = 0;
        window.guard = createTurnGuard({
            scene: scene(),
            dispatch: (action, signal) => new Promise((accept, fail) => sent.push({ action, signal, accept, fail })),
            interrupt: () => interrupts++,
        });
        window.begin = (attempt) => scene().store.setState({ attempt, running: true, outcome: null });
        window.end = (outcome) => scene().store.setState({ running: false, outcome });
    }""")

    def after(script):
        page.evaluate(f"() => {{ {script} }}")
        state = page.evaluate("({ ...guard.getState(), error: 0, sent: sent.map((request) => request.action) })")
        return state["status"], state["sent"], state["queue"], state["returned"]

    return after


def test_actions_typed_during_a_beat_are_sent_in_order_once_idle(guard):
    assert guard("guard.submit('a'); guard.submit(' '); guard.submit('b')") == ("dispatching", ["a"], ["b"], [])
    assert guard("sent[0].accept(); begin('1'); guard.submit('c')") == ("running", ["a"], ["b", "c"], [])
    assert guard("end('ok')") == ("dispatching", ["a", "b"], ["c"], [])
    assert guard("begin('2'); end('ok'); sent[1].accept()") == ("dispatching", ["a", "b", "c"], [], [])
    guard("sent[2].accept()")
    assert guard("begin('3'); end('ok')")[0] == "idle"


def test_a_retry_is_the_same_turn(guard):
    assert guard("begin('1'); guard.submit('a'); end('aborted')") == ("running", [], ["a"], [])
    assert guard("begin('2'); end('ok')") == ("dispatching", ["a"], [], [])


def test_escape_cancels_while_dispatching(page, guard):
    assert guard("guard.submit('a'); guard.submit('b'); guard.escape(); sent[0].accept()") == (
        "idle",
        ["a"],
        [],
        ["a", "b"],
    )
    assert page.evaluate("[sent[0].signal.aborted, interrupts]") == [True, 0]


def test_escape_interrupts_while_running_and_the_old_beats_end_is_not_the_next_ones(page, guard):
    assert guard("begin('1'); guard.submit('a'); guard.submit('b'); guard.escape()") == (
        "dispatching",
        ["a"],
        ["b"],
        [],
    )
    assert guard("sent[0].accept(); end('ok')") == ("running", ["a"], ["b"], [])
    assert page.evaluate("interrupts") == 1


def test_a_failed_dispatch_keeps_the_players_words(page, guard):
    assert guard("guard.submit('a'); guard.submit('b'); sent[0].fail('offline')") == ("idle", ["a"], [], ["a", "b"])
    assert page.evaluate("[guard.getState().error, guard.takeReturned(), guard.takeReturned()]") == [
        "offline",
        ["a", "b"],
        [],
    ]


def act(page, action):
    page.get_by_role("textbox").fill(action)
    page.keyboard.press("Enter")


def test_the_demo_from_its_first_beat_through_a_retry(page, processes):
    open_viewer(page, processes.serve("--speed", "2", command="demo"))
    assert "recorded" in page.locator("footer").inner_text()
    page.get_by_text("Esc interrupts").wait_for()
    act(page, "<b>I knock.</b>")
    act(page, "I ask.")
    assert page.locator("#queue li").all_text_contents() == ["<b>I knock.</b>", "I ask."]
    until(page, "[document.querySelectorAll('#story > *').length, preview()]", [8, []])
    story = page.locator("#story > *").all_text_contents()
    assert (story[2], story[5], len(set(story))) == ("<b>I knock.</b>", "I ask.", 8)
    ever = str(frames(page))
    assert ("She laughs" in ever, "She laughs" in str(story), "spine" in ever) == (True, False, False)


def test_escape_interrupts_the_demo_and_a_failed_action_returns_to_the_box(page, processes):
    demo = open_viewer(page, processes.serve("--speed", "0.3", command="demo"))
    until(page, "preview().length", 1)
    page.keyboard.press("Escape")
    until(page, "onScreen()", [])
    page.get_by_text("Enter plays").wait_for()
    demo.terminate()
    demo.wait()
    act(page, "I wait.")
    page.get_by_text("did not go through").wait_for()
    assert page.get_by_role("textbox").input_value() == "I wait."


@pytest.mark.parametrize(("scheme", "width"), [("light", 1100), ("dark", 360)])
def test_axe_finds_no_violation(page, processes, npm_file, scheme, width):
    page.add_init_script(path=npm_file("axe-core/axe.min.js"))
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 600})
    open_viewer(page, processes.serve(command="demo"))
    page.get_by_text("Esc interrupts").wait_for()
    act(page, "I knock.")
    for passages in (1, 3):
        until(page, f"onScreen().length >= {passages}")
        assert page.evaluate("axe.run({ preload: false }).then((result) => result.violations)") == []
