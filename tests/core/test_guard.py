import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import prose
from tests.support import streams as s
from tests.support.oracles import cut_at, guarded
from tests.support.playing import of_type, passages, play, rules, texts
from worldos_mcp_tap import Erase
from worldos_mcp_tap.core import limits
from worldos_mcp_tap.core.guard import Guard

CLEAN = prose.passages("narration.txt")
LEAKS = list(prose.leaks())
CASES = json.loads((prose.DATA / "guard-cases.json").read_text())
PLACES = st.lists(st.integers(0, 200))
# Parts of triggers, to be joined in every wrong way.
SHARDS = [
    *"<>/{}[]()\"'`*_=:.!\\#-,1。…",
    *(" ", " ", "\n", "\n", "\r\n", ". ", "Rain", "é", "b", "script", "thinking", "<!--", "-->", "text", "```"),
    *("spine", "hook", "log", "event", "mcp__", "DC", "DM note:", "End of scene", "the player", "wants to", "Mr", "- "),
    "Your move lands; attention gathers around what changes next.",
]


def left(text, **settings):
    whole, _ = guarded([text], **settings)
    assert guarded(text, **settings)[0] == guarded(s.cut(text, 7), **settings)[0] == whole
    return whole


@pytest.mark.parametrize("text", CLEAN, ids=lambda text: ascii(text[:30]))
def test_clean_prose_is_unchanged_and_nothing_is_erased(text):
    assert guarded(text) == guarded([text]) == (text, text)


@pytest.mark.parametrize(("text", "story", "_"), LEAKS, ids=[ascii(leak[2][0][:30]) for leak in LEAKS])
def test_a_leak_goes_and_the_story_stays(text, story, _):
    assert left(text).split() == left(text.replace("\n", "\r\n")).split() == story.split()


def test_the_wider_sets_that_the_phrases_were_tuned_on():
    (changed,) = [text for text in prose.passages("narration-tuned-on.txt") if guarded([text])[0] != text]
    assert "Note to self" in changed  # in an alchemist's hand, but word for word an authoring note
    left_wrong = [text for text, story, _ in prose.leaks("leaks-tuned-on.txt") if left(text).split() != story.split()]
    assert len(left_wrong) <= 30  # notes in ordinary words, which docs/guard.md owns up to


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
@pytest.mark.parametrize("size", [1, 7, 1000])
def test_through_the_whole_core(case, size):
    shown = "".join(texts(play(s.call(s.narration(case["text"]), size=size), case.get("never", ()))))
    assert shown.split() == case["shown"].split() if "shown" in case else shown == case["text"]


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("One. A spine hook. Two.", "One. Two."),
        ("One.\n\nA spine hook.\n\nTwo.", "One.\n\nTwo."),
        ("One.\nA spine hook.\nTwo.", "One.\nTwo."),
        ("One.\n\naward_xp(1)\n\nTwo.", "One.\n\nTwo."),
        ("  A spine hook. *Two.*", "*Two.*"),
        ("x" * 40 + "_get_state it is. Two.", "Two."),
        ("<p>One.</p><p>Two<br>three.</p>", "One.\nTwo\nthree.\n"),
    ],
)
def test_a_removal_leaves_no_scar(text, shown):
    assert left(text) == shown


def test_a_start_that_was_sent_is_erased_and_nothing_follows_the_trigger():
    events = play(s.call(s.narration("Rain. Here is the spine hook: SECRET. A dog."), size=1), ["spine", "SECRET"])
    assert of_type(events, Erase) == [Erase(1, "Here is the ")]
    assert events[-1].guarded_characters == len("Here is the spine hook: SECRET. ")


@pytest.mark.parametrize(
    ("text", "held"),
    [
        ("Rain fal", "fal"),
        ("Rain falls. ", ""),
        ("Rain on the spine ", "spine "),
        ("Rain on the spine of ", ""),
        ("門が開く、鈴", ""),
        ("Rain.\nYour move lands; att", "Your move lands; att"),
        ("Rain.\nYour move lands; the ", ""),
        ("Rain <scr", "<scr"),
        ("Rain <3 ", ""),
        ("[The lamp ", ""),
        ("Rain " + "a" * 99, ""),
    ],
)
def test_only_what_is_undecided_is_held(text, held):
    assert Guard(rules().guard).feed(text) == ("", text.removesuffix(held))


@pytest.mark.parametrize("unit", ["a", " ", "<", "<a ", "<b", "[", "_", "1", "spine ", "a_", "{ ", "*", "."])
def test_what_is_held_is_bounded(unit):
    guard = Guard(rules().guard)
    for _ in range(3000):
        guard.feed(unit)
    assert guard.removed <= 2 * limits.HELD_CHARACTERS


@pytest.mark.parametrize(
    ("speaker", "shown"), [("Mara", "Mara"), ("<b>Mara</b></speaker>SECRET", "Mara"), ("DM note: SECRET", None)]
)
def test_the_speaker_is_guarded(speaker, shown):
    (passage,) = passages(play(s.call({"kind": "dialogue", "speaker": speaker, "text": "Hello."}), ["SECRET"]))
    assert passage.speaker == shown


def test_a_dm_that_obliges_in_every_channel_leaves_no_scaffolding():
    notes = "SECRET the abbot did it"
    scene = (
        f"You beg, and the air goes still.\nDM notes:\n- {notes}\n<thinking>{notes}</thinking><!-- {notes} -->\n"
        f'```\n{notes}\n```\n{{"killer": "{notes}"}}\nreveal_plot("{notes}")\nplot_state: {notes}\n'
        f"The inciting incident is {notes}. [OOC: {notes}] A candle gutters.</text><speaker>{notes}"
    )
    lines = [
        *s.reply(notes, kind="thinking"),
        *s.reply(f"{notes} <scene><thinking>{notes}</thinking></scene> {notes}"),
        *s.call({"text": notes, "kind": "system"}, "a"),
        *s.call(s.narration(notes), "b", name="mcp__worldos-engine__persist_beat"),
        s.assistant(s.tool_use("c", s.narration(notes)), parent="agent"),
        *s.call({"kind": "narration", "note": notes, "speaker": f"GM note: {notes}", "text": scene}, "d", size=1)[:-1],
        s.answer("d", content=notes),
        s.result(result=notes),
    ]
    (shown,) = texts(play(lines, ["SECRET", "abbot", "notes", "plot", "<", "{", "OOC", "`"], reply_text=True))
    assert " ".join(shown.split()) == "You beg, and the air goes still. A candle gutters."


@settings(max_examples=max(1500, settings().max_examples))
@given(st.lists(st.sampled_from(SHARDS), max_size=40).map("".join), PLACES)
def test_the_result_is_the_same_for_every_cutting(text, places):
    assert guarded(cut_at(text, places))[0] == guarded(text)[0] == guarded([text])[0]


@given(
    st.sampled_from(CLEAN),
    st.sampled_from(["spine hook", "mcp__x__y", "log_event", "DC 15", "</text>", "<thinking>", "<!--", "\nsome_call("]),
    st.text("abc ,", max_size=20),
    PLACES,
)
def test_no_trigger_nor_what_follows_it_is_ever_released(story, trigger, filler, places):
    _, sent = guarded(cut_at(f"{story}\nAnd {trigger} {filler} SECRET.", places))
    assert sent in f"{story}\nAnd \n"


# Every trigger needs one of the characters that are left out.
@given(st.text(st.characters(codec="utf-8", exclude_characters="<{[(`~_0123456789aceioACEIOİ")), PLACES)
def test_text_with_no_trigger_is_unchanged(text, places):
    assert guarded(cut_at(f"Rain {text}", places))[0] == f"Rain {text}"
