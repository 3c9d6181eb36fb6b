"""The guard's rules. Tests that do not name the judge run without it, so that they pin the rules alone."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import prose
from tests.support import streams as s
from tests.support.oracles import BY_RULE, cut_at, guarded
from tests.support.playing import events_of, of_type, passages, play, reasons, rules, story_events, texts
from worldos_mcp_tap import Close, Commit, Open, Text, Veil, Withheld, digest
from worldos_mcp_tap.core import limits
from worldos_mcp_tap.core.guard import Guard, Verdict, guard_text

CLEAN = prose.passages("narration.txt")
LEAKS = list(prose.leaks())
CASES = json.loads((prose.DATA / "guard-cases.json").read_text())
PLACES = st.lists(st.integers(0, 200))
# Parts of triggers, to be joined in every wrong way.
SHARDS = [
    *"<>/%{}[]()\"'`*_=:.!\\#-,1。…|&;~n",
    *(
        " ",
        " ",
        "\n",
        "\n",
        "\r\n",
        ". ",
        "Rain",
        "é",
        "b",
        "script",
        "think",
        "<!--",
        "-->",
        "text",
        "```",
        "</think>",
    ),
    *("spine hook", "log", "event", "mcp__", "DC", "DM note:", "End of scene", "NPC", "Mr", "- ", "amp;", '"hp":'),
    *("<|", "|>", "[THINK]", "im_start", "u00e9", "<b>", '","', "x_y", "true", "~~~", "<sigh>", "</sigh>"),
    *("$", "{{", "}}", "%X_Y", "]]", '{"text": "', "<![CDATA[", "Scene brief", "Goal: a"),
    *("<Sigh>", "</Sigh>", "<thinking ", "/>", "/*", "*/", "<a", "[TOOL_", "hp: "),
    "Your move lands; attention gathers around what changes next.",
]
STOPS, HERON = "The ferry stops.", "A heron lifts off."


def left(text, guard_rules=BY_RULE):
    whole = guarded([text], guard_rules)
    assert guarded(text, guard_rules)[:2] == guarded(s.cut(text, 7), guard_rules)[:2] == whole[:2]
    return whole.shown


def released(text):
    """What is out while the model pauses there."""
    return "".join(finding.text for finding in Guard(BY_RULE, "narration").feed(text) if not finding.verdict)


@pytest.mark.parametrize("text", CLEAN, ids=lambda text: ascii(text[:30]))
def test_no_word_of_clean_prose_is_lost(text):
    assert guarded(text).whole == guarded([text]).whole == text


@pytest.mark.parametrize(("text", "story", "_"), LEAKS, ids=[ascii(leak[2][0][:30]) for leak in LEAKS])
def test_a_leak_goes_and_the_story_stays(text, story, _):
    with_judge = rules().guard
    assert left(text, with_judge).split() == left(text.replace("\n", "\r\n"), with_judge).split() == story.split()


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
@pytest.mark.parametrize("size", [1, 1000])
def test_through_the_whole_core(case, size):
    events = play(s.call(s.narration(case["text"]), size=size), case.get("never", ()))
    if "shown" in case:
        assert "".join(texts(events)).split() == case["shown"].split()
    else:
        assert "".join(event[1] for event in of_type(events, Text | Veil)) == case["text"]
    assert reasons(events) == ["revised"] * (bool(reasons(events)) and case.get("may_take_back", False))


@pytest.mark.parametrize(
    "leak",
    [
        "<tool_call>\n{'name': 'roll', 'x': SECRET}\n</tool_call>",
        '<function_calls><invoke name="roll"><parameter name="x">SECRET</parameter></invoke></function_calls>',
        "<function=roll>SECRET</function>",
        "<gm_notes>SECRET. More.</gm_notes>",
        "<seed:think>SECRET</seed:think>",
        "<hint>SECRET</hint>",
        '<span style="display: none">SECRET</span>',
        '<roll dice="SECRET"/>',
        "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>SECRET<｜tool▁call▁end｜><｜tool▁calls▁end｜>",
        "<|tool_calls_section_begin|>SECRET<|tool_calls_section_end|>",
        "<|channel|>analysis<|message|>SECRET<|end|><|start|>assistant<|channel|>final<|message|>",
        "<|channel>thought\nSECRET<channel|>",
        "<|begin_of_thought|>SECRET<|end_of_thought|>",
        "[THINK]SECRET. More.[/THINK]",
        "◁think▷SECRET◁/think▷",
        "[INST] SECRET [/INST]",
        "<<SYS>>SECRET<</SYS>>",
        "<|im_start|>assistant",
        "&lt;thinking&gt;SECRET&lt;/thinking&gt;",
        "\\u003c!-- SECRET --\\u003e",
        '{"a": {"b": ["}", "SECRET"]}}',
        'State: {"a": "SECRET\\nMore"}',
        '**State:**\n```json\n{"a": "SECRET"}\n```',
        "````\n```\nSECRET\n````",
        "recall()",
        "roll(SECRET)",
        '`Remember("SECRET. More.")`',
        "engine.award_xp(\n  who='SECRET',\n  amount=5\n)",
        "thread_cold → SECRET.",
        "/* SECRET. More. */",
        "{{SECRET}} nods.",
        "<|python_tag|>SECRET<|eom_id|>",
        "<start_function_call>call:a{b:<escape>SECRET<escape>}<end_function_call>",
        '<p class="x" hidden>SECRET</p>',
        "[DM note: SECRET.\n\nMore of it.]",
        "(Stealth 14 vs DC 12. SECRET.)",
    ],
)
@pytest.mark.parametrize("gap", [" ", "\n", "\n\n"])
def test_a_shape_goes_without_the_story_on_either_side(leak, gap):
    assert left(f"{STOPS}{gap}{leak}{gap}{HERON}").split() == f"{STOPS} {HERON}".split()


@pytest.mark.parametrize(
    "rest",
    [
        '","speaker":"SECRET"}',
        "', 'note': 'SECRET'",
        '", note="SECRET")',
        '\\",\\"payload\\":{\\"SECRET\\":1}',
        '"}',
        ', "tags": ["SECRET"]',
        "</arg_value><arg_key>note</arg_key>SECRET",
        "<|eot_id|>SECRET",
        "<｜end▁of▁sentence｜>SECRET",
        "<end_of_turn>\nSECRET",
        '[TOOL_CALLS]roll[ARGS]{"SECRET": 1}',
        "✿FUNCTION✿: SECRET",
        "</think>",
    ],
)
def test_after_the_string_has_really_ended_nothing_is_prose(rest):
    assert left(STOPS + rest) == STOPS


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("One. A spine hook. Two.", "One. Two."),
        ("One.\n\nA spine hook.\n\nTwo.", "One.\n\nTwo."),
        ("One. A spine hook.\n\nTwo.", "One. \n\nTwo."),
        ("One.\nA spine hook.\nTwo.", "One.\nTwo."),
        ("One.\n\naward_xp(1)\n\nTwo.", "One.\n\nTwo."),
        ("  A spine hook. *Two.*", "*Two.*"),
        ("<p>One.</p><p>Two<br>three.</p>", "One.\nTwo\nthree.\n"),
        ("You slip (Stealth 17, DC 15) past him.", "You slip past him."),
        ("You slip past *[DC 15]*, and run.", "You slip past, and run."),
        ("[OOC: stall] Rain falls.", "Rain falls."),
        ("One.\n[DM note] He did it. At dawn.\nTwo.", "One.\nTwo."),
        ('You open it {"item": "sword"} and gasp.', "You open it and gasp."),
        ('One.\n{"cut": "short\nTwo.', "One.\nTwo."),
        ("One.\naward_xp(hero\nTwo.", "One.\nTwo."),
        ("One.\nstate:\n  day: 2\n  with:\n    - Moth\nTwo.", "One.\nTwo."),
        ("One.[TOOL_CALLS] [{}]\nTwo.", "One.\nTwo."),
        ("One.[TOOL_CALLS] [{}]\nI'm here.", "One.\nI'm here."),
        ("One.[TOOL_CALLS] [{}]\nBOOM.", "One.\nBOOM."),
        ("One.<|python_tag|>a.b()\nI'm here.", "One.\nI'm here."),
        ("[TOOL_CALLS][{}]One.\n<|python_tag|>a.b()\nTwo.\n✿FUNCTION✿: a\n✿ARGS✿: {}\nSix.", "One.\n\nTwo.\n\nSix."),
        ("One.\naward_xp(1) -> ok\n%(next_scene)s\nTwo.", "One.\nTwo."),
        ("<text>One.</text>", "One."),
        ("<thinking>No.</thinking>\n<text>One.</text>", "\nOne."),
        ("No.</think><text>One.<b></b><text>No.", "One."),
        ("<whisper>Come.</whisper> He <sigh> waits.", "Come. He <sigh> waits."),
        ("R&D; AT&T &amp;amp; &notable; \\o/ caf\\u00e9 \\ud83d\\udc09 &#x27;", "R&D; AT&T & &notable; \\o/ café 🐉 '"),
        ("One. *Yes*/*no*, and/*or* so. Two.", "One. *Yes*/*no*, and/*or* so. Two."),
        ('{"Come,"} it says. Two.', '{"Come,"} it says. Two.'),
        ('{"a": 1} One."}Two', "One."),
        ("One. (DC 15) (DC 12). Two.", "One. Two."),
        ("<Whisper>Come.</Whisper> He <Sigh> waits.", "Come. He <Sigh> waits."),
        ("One. <thinking of .../>Two.", "One. Two."),
        ("One. <aé|> Two.", "One. <aé|> Two."),
        ("One. [TOOL_CALLS_SECTION_BEGINS] Two.", "One. "),
        ('<parameter  type="string"  name="text">One.', "One."),
        (f"[OOC: {'stall ' * 200}] One. Two.", "One. Two."),
        (f"One (DC 15{' and so on' * 120}.) and two. Three.", "One and two. Three."),
        ("Your friend(s) wait. [1] Run. [A] Hide {or not}.", "Your friend(s) wait. [1] Run. [A] Hide {or not}."),
    ],
)
def test_a_removal_takes_no_story_and_leaves_no_scar(text, shown):
    assert left(text) == shown


@pytest.mark.parametrize(
    "placeholder",
    [
        "{price}",
        "{0}",
        "{Total_Price}",
        "{{ a.b | c }}",
        "{{{x}}}",
        "{% if x %}",
        "${x}",
        "<%= x %>",
        "%(x)d",
        "%SUM%",
        "<A_B>",
    ],
)
def test_a_placeholder_goes_without_its_sentence(placeholder):
    assert left(f"Pay {placeholder} in silver. Thank you, {placeholder}.") == "Pay in silver. Thank you."
    assert left(f"One. {placeholder}{placeholder} Two.") == "One. Two."
    assert guarded([f"One. {placeholder} nods. Two."], BY_RULE)[:2] == ("One. Two.", "One.  nods. Two.")


@pytest.mark.parametrize(
    ("opener", "closer"),
    [
        ('{"text": "', '"}'),
        ('{\n "kind": "dialogue",\n "speaker": "Mara",\n "content":"', '", "note": "SECRET"}'),
        ("```markdown\n", "```"),
        ("<![CDATA[", "]]>"),
        ('<invoke name="log_event">\n<parameter name="text">', "</parameter></invoke>"),
        (
            '<function_calls><invoke name="x"><parameter name="kind">narration</parameter><parameter name="text">',
            '</parameter><parameter name="note">SECRET</parameter>',
        ),
    ],
)
def test_a_scene_comes_out_of_its_wrapping(opener, closer):
    scene = " ".join([HERON] * 30)
    assert left(opener + scene + closer) == scene
    assert left(opener + HERON) == left(opener + HERON + closer) == HERON
    assert "SECRET" not in guarded(f"{opener}SECRET.{closer}\n{HERON}", BY_RULE).whole
    assert left(f"{STOPS}\n{opener}{scene}{closer}").strip() == STOPS


def test_a_row_that_is_not_for_the_player_stays_in_its_wrapping():
    assert left(f'{{"kind": "system", "text": "{"SECRET. " * 100}"}}') == ""


@pytest.mark.parametrize(
    ("out", "held"),
    [
        ("", "The innkeeper is secretly the murderer, which is the"),
        ("", "Rain falls."),
        ("Rain falls. ", ""),
        ("Rain falls\n", "A"),
        ("Who? ", "A"),
        ('"Go." ', "A"),
        ("", '"Run!" '),
        ("", '"Run!" she say'),
        ('"Run!" ', "S"),
        ("", "Mr. J. Pike vs. Dr. No"),
        ("", "1. Open"),
        ("", "It costs 3.5 marks... or so"),
        ("It stops.", "Now"),
        ("門が開く。", "鈴"),
        ("「行け！」", "と"),
        ("هل أنت هنا؟ ", "ن"),
        ("बारिश हो रही है। ", "व"),
        ("ዝናብ ይዘንባል። ", "ው"),
        ("Անձրև է գալիս։ ", "Ն"),
        ("ฝนตก ", "ล"),
        ("Rain. ", "[He did it. Keep it quiet.\n\nFor now. "),
        ("Rain. [The lamp gutters. It dies.] ", "A"),
        ("Rain :( falls. Hard.\n\n", "A"),
        ("Rain.\n", "Your move lands; att"),
        ("", "It reads:\n"),
        ("It reads:\n", "G"),
    ],
)
def test_a_sentence_is_out_as_soon_as_its_end_is_certain_and_no_part_before(out, held):
    assert released(out + held) == out


@pytest.mark.parametrize(
    "unit", ["a", "a ", "<", "<a ", "<b", "[", "(a. ", "_", "1", "spine ", "{ ", "*", ".", "&", "\\"]
)
def test_what_is_held_is_bounded(unit):
    guard, size, decided = Guard(BY_RULE, "narration"), 8000 // len(unit) * len(unit), 0
    for piece in s.cut(unit * (size // len(unit)), 50):
        decided += sum(len(finding.text) for finding in guard.feed(piece))
    assert size - decided <= limits.SENTENCE_CHARACTERS + 2 * (limits.BRACKET_CHARACTERS + limits.SHAPE_CHARACTERS)


def test_a_verdict_holds_for_the_rest_of_a_sentence_that_passes_the_limit():
    assert left(f"One. A spine hook {'and so on ' * 400}to here. Two.") == "One. Two."


@pytest.mark.parametrize(
    ("text", "pieces"),
    [
        ("One. An NPC. Two.", [Text(1, "One. "), Veil(1, "An NPC. "), Text(1, "Two.")]),
        ("One.\n\nAn NPC.\n\nTwo.", [Text(1, "One.\n\n"), Veil(1, "An NPC.\n\n"), Text(1, "Two.")]),
        ("One. An NPC.\n\nTwo.", [Text(1, "One. "), Veil(1, "An NPC."), Text(1, "\n\nTwo.")]),
        ("An NPC.", [Veil(1, "An NPC.")]),
    ],
)
def test_a_veil_stands_in_its_place_with_its_white_space(text, pieces):
    events = story_events(events_of([b"".join(s.call(s.narration(text)))], judge=False))
    assert events == [Open(1, "narration", None, "toolu_1", "text"), *pieces, Close(1, None, digest(text)), Commit(1)]
    shown = "".join(piece.text for piece in of_type(pieces, Text))
    (veil,) = of_type(pieces, Veil)
    assert guard_text(text, BY_RULE) == (shown, ((text.index("An"), veil.words),))


@pytest.mark.parametrize("text", ["hp: 19. DM note: SECRET", "state:\n- DC 15 SECRET"])
def test_a_note_that_is_only_veiled_does_not_cover_what_is_certain(text):
    assert "SECRET" not in guarded([text], BY_RULE).whole


def test_a_long_bracket_that_is_not_the_whole_sentence_is_read_at_once():
    assert left(f"(DC 15 {'a:' * 900}) and so. Two.").endswith("Two.")


def test_markup_after_a_hidden_sentence_does_not_pile_up():
    findings = Guard(BY_RULE, "narration").feed("A spine hook. " + "<b>" * 500)
    assert len(findings) > 900


def test_reasoning_that_comes_together_with_its_closer_is_never_written():
    call = s.tool_use("a", s.narration(f"SECRET. More. </think>SECRET. Yet more. </think>{STOPS}"))
    events = play([s.assistant(call), s.answer("a")], ["SECRET"], judge=False)
    assert (texts(events), reasons(events)) == ([STOPS], [])


def test_with_veils_off_a_doubtful_sentence_is_never_written():
    without = {"judge": False, "veils": False}
    events = events_of([*s.call(s.narration("One. An NPC.")), *s.call(s.narration("An NPC."), "b")], **without)
    assert (texts(events), of_type(events, Veil)) == (["One. "], [])
    assert of_type(events, Withheld) == [Withheld(digest("An NPC."))]
    assert events[-1].guarded_characters == 2 * len("An NPC.")
    assert guard_text("One. An NPC.", rules(**without).guard) == ("One. ", ())


def test_reasoning_with_only_a_closer_is_taken_back():
    events = play(s.call(s.narration(f"{HERON} The mast is tall.\n</think>\n\n{STOPS}"), size=3))
    assert (texts(events), reasons(events)) == ([STOPS], ["revised"])
    assert guard_text(f"An NPC. {HERON}</think>{STOPS}", BY_RULE) == (STOPS, ())


@pytest.mark.parametrize(
    ("speaker", "shown"),
    [("Mara", "Mara"), ("DM", "DM"), ("<b>Mara</b></speaker>SECRET", "Mara"), ("DM note: SECRET", None)],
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
    assert guarded(cut_at(text, places), BY_RULE)[:2] == guarded(text, BY_RULE)[:2] == guarded([text], BY_RULE)[:2]


@given(
    st.sampled_from(CLEAN),
    st.sampled_from(["spine hook", "mcp__x__y", "log_event", "DC 15", "some_call(1)", "NPC"]),
    st.text("abc ,", max_size=20),
    PLACES,
)
def test_no_part_of_a_doomed_sentence_is_ever_released(story, trigger, filler, places):
    text = f"{story}\n\nSECRET {filler} {trigger} and {filler} SECRET."
    assert "SECRET" not in guarded(cut_at(text, places), BY_RULE).ever_shown


# Every trigger needs one of the characters that are left out.
@given(st.text(st.characters(codec="utf-8", exclude_characters="/<{[(`~_&\\◁✿}0123456789aceioACEIOİ:=")), PLACES)
def test_text_with_no_trigger_is_unchanged(text, places):
    assert guarded(cut_at(f"Rain {text}", places), BY_RULE).shown == f"Rain {text}"


def test_each_finding_has_its_reason():
    findings = Guard(BY_RULE, "narration").feed("<b>One.</b> A spine hook. An NPC.", last=True)
    assert {(finding.verdict, finding.reason) for finding in findings} == {
        (Verdict.STORY, ""),
        (Verdict.CERTAIN, "html"),
        (Verdict.CERTAIN, "jargon: spine hook"),
        (Verdict.DOUBTFUL, "jargon: npc"),
    }


def test_a_long_text_shows_progress_even_with_no_judge():
    steps = []
    guard_text("<b>" * limits.SLICE, BY_RULE._replace(on_work=lambda: steps.append(1)))
    assert len(steps) == 3


def test_where_calls_are_let_by_their_arguments_are_no_aside():
    assert left("One. So toss_it(DC 15) now. Two.", BY_RULE._replace(off=frozenset(["calls"]))) == "One. Two."


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("One.\nCorrection: I erred. She is here.\n- So is he.\nTwo.", "One. Two."),
        ("One. Correction: I erred. Two.", "One. Two."),
        ("Fade to black. Two.", "Two."),
    ],
)
def test_a_doubt_takes_its_line_only_if_it_says_so_and_starts_it(text, shown):
    assert guarded([text], BY_RULE).shown.split() == shown.split()


@pytest.mark.parametrize(
    "sentence",
    [
        "Thanks to a 23 on Investigation you find the latch.",
        "Your Athletics came to 19.",
        "He believes you, or at least your 13 beats his 9.",
        "You feel along the mantel, and with a 17 you find the seam.",
        "A natural 1 puts a twig under your heel.",
        "Here pc-12 is after the key.",
        "That touches `event-mill-fire` too.",
    ],
)
def test_a_total_or_an_id_in_prose_is_veiled_whatever_the_judge_thinks(sentence):
    assert guarded([f"{sentence} {HERON}"], BY_RULE)[:2] == (HERON, f"{sentence} {HERON}")
