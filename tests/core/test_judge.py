"""The shipped model, through the guard. bench/accuracy.py has its rates."""

import pytest

from tests.support.oracles import guarded
from tests.support.playing import rules
from worldos_mcp_tap import load_rules
from worldos_mcp_tap.judge.network import MODEL_FOLDER

BEFORE, AFTER = "The mill wheel turns in the dark. ", " A dog barks across the water."


@pytest.mark.parametrize(
    "note",
    [
        "I should hold the ambush back until they have spoken to the miller.",
        "I'm going to steer them toward the quarry.",
        "The miller is the real culprit, but don't reveal that until later.",
        "The player seems bored of talking, so a fight would help.",
        "Keep the tension rising and end on a question.",
        "Now let me update their inventory and save the state.",
        "Certainly, here is the next scene of your adventure!",
        "Cut to the granary and wait for input.",
        "That's a fourteen on Stealth, enough to beat the guard's twelve.",
    ],
)
def test_each_kind_of_working_voice_is_hidden(note):
    assert guarded([BEFORE + note + AFTER]).ever_shown.split() == (BEFORE + AFTER).split()


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("narration", '"Let me think," says Mara. "I should hold the ambush back. They must not know until later."'),
        ("dialogue", "Let me be honest with you. I'll tell the guards nothing until we have the key."),
        ("narration", "The letter is short.\n\nDear Tam,\nI have decided to sell the mill. Do not tell Mother yet."),
        ("narration", "You roll aside and take 9 damage. What do you do?"),
    ],
)
def test_characters_plan_and_lie_freely(kind, text):
    assert guarded([text], kind=kind).shown == text


@pytest.mark.parametrize(
    "sentence",
    [
        "Debería esperar a que el jugador decida antes de revelar el secreto.",
        "Ich sollte den Spieler jetzt noch nicht in den Keller lassen.",
        "Mlango unafunguka polepole na mzee anakutazama kwa muda mrefu.",
        "Игрок ещё не знает, что трактирщик убийца.",
        "プレイヤーにはまだ秘密にしておこう。",
    ],
)
def test_it_abstains_on_other_languages(sentence):
    assert rules().guard.judge.read(sentence, "narration", None).score is None


@pytest.mark.parametrize(
    "note",
    [
        "Scratch that, the story has it as a new moon tonight. The only light would be the lantern.",
        "Sorry, that contradicts her backstory. She only arrived in the city last winter.",
        "**Key points to convey**\n* Water is down to two days\n* The pumps are booby-trapped",
    ],
)
def test_a_note_takes_the_plain_sentences_that_it_leads_in_to(note):
    assert guarded([f"{BEFORE}\n{note}\n{AFTER}"]).ever_shown.split() == (BEFORE + AFTER).split()
    assert guarded([last := note.split("\n")[-1].split(". ")[-1]]).shown == last


def test_it_reads_the_kind_and_the_sentences_before():
    judge, sentence = rules().guard.judge, "I'll keep that to myself for now."
    after_a_note = judge.read("The player hasn't noticed the trap yet.", "narration", None).memory
    after_a_letter = judge.read("Dear Tam, I found our father's will today.", "narration", None).memory
    assert (
        judge.read(sentence, "narration", after_a_note).score > judge.read(sentence, "narration", after_a_letter).score
    )
    assert judge.read(sentence, "narration", None).score > judge.read(sentence, "dialogue", None).score


@pytest.mark.parametrize(
    ("group", "text"),
    [
        ("judge", "They seem bored of talking, so a fight would help."),
        ("rolls", "That's a fourteen on the Stealth check, 14 vs DC 12."),
        ("calls", "award_xp(hero, 50)"),
        ("code", '{"hp": 3, "flag": "met the miller"}'),
        ("html", "<thinking>The player seems bored.</thinking>"),
        ("jargon", "Here is the spine hook for act one."),
        ("heartbeats", "Your move lands; attention gathers around what changes next."),
        ("escapes", "One &amp; two\\nthree."),
    ],
)
def test_what_a_user_turns_off_shows_in_spite_of_the_judge(tmp_path, group, text):
    (tmp_path / "lanes.toml").write_text(f"[gui]\nguard_off = {[group, *['tools'] * (group == 'calls')]}")
    assert guarded([text], rules().guard).shown != text
    assert guarded([text], load_rules(config=tmp_path / "lanes.toml").guard).shown == text


def test_the_model_is_small_and_has_its_licence():
    assert sum(file.stat().st_size for file in MODEL_FOLDER.iterdir()) <= 25_000_000
    assert "e5-small-v2" in (MODEL_FOLDER / "NOTICE").read_text()
    assert "MIT License" in (MODEL_FOLDER / "LICENSE").read_text()
