"""Finds listed phrases in text, and the places where one may still be arriving.

One trie-shaped pattern finds first words. What may follow a word is compiled when that word is first met, which keeps
the tap's start short. docs/guard.md describes how a phrase is written.
"""

import re
from collections.abc import Iterable
from itertools import groupby

CONTEXT = 10  # characters before a phrase that can bear on it
LONGEST_WORD = 32
_LONGEST_PHRASE = 200
_MOST_PARTS = 40

# Each stands for its like, one character for one, so that a place in folded text is the same place in the text.
_LIKENESSES = {**dict.fromkeys("\t\r\xa0\u200b\u202f\u2011-`\\", " "), "’": "'", "“": '"', "”": '"', "ς": "σ"}
_PART = re.compile(r"[a-z]++|[0-9]++|.")
_WILDCARDS = {"#": "[0-9]{1,4}(?![0-9])", "*": "[a-z]{1,24}(?![a-z])", "$": r"(?=[.!\n\])])"}
_GAP = "[ _]{0,4}"
_SENTENCE_START = r"""(?<=[.!?:…。！？\n])[ _"'>#(\[\])]{0,8}?"""


def fold(text: str) -> str:
    """Lower case, with emphasis marks, hyphens and odd spaces as plain spaces."""
    return _fold_all_but_stars(text).replace("*", " ")


def _fold_all_but_stars(text: str) -> str:
    folded = text.replace("İ", "i").lower()  # the one letter whose lower case is longer
    for character, likeness in _LIKENESSES.items():
        if character in folded:
            folded = folded.replace(character, likeness)
    return folded


class Phrases:
    def __init__(self, phrases: Iterable[str]) -> None:
        self._anywhere: dict[str, list[str]] = {}
        self._openers: dict[str, list[str]] = {}
        self._compiled: dict[tuple[bool, str], re.Pattern[str]] = {}
        for phrase in phrases:
            table = self._openers if phrase.startswith("^") else self._anywhere
            for choice in _terms(phrase)[0].split("|"):
                table.setdefault(_PART.findall(choice)[0], []).append(phrase)
        self._first_word = re.compile(
            f"[^a-z](?:{_SENTENCE_START}({_trie(self._openers)})|({_trie(self._anywhere)}))(?!(?<=[a-z])[a-z])"
        )

    def find(self, folded: str, at: int, end: int) -> tuple[int, int] | None:
        """The span of the first phrase from `at` on. One that reaches `end` may be unfinished."""
        search_from = max(0, at - CONTEXT)
        while first := self._first_word.search(folded, search_from, end):
            opens = first[1] is not None
            start = first.start(2 - opens)
            if start >= at and (phrase := self._starting_with(opens, first[2 - opens]).match(folded, start, end)):
                return phrase.span()
            search_from = first.start() + 1
        return None

    def _starting_with(self, opens: bool, word: str) -> re.Pattern[str]:
        if (opens, word) not in self._compiled:
            phrases = self._anywhere.get(word, []) + (self._openers[word] if opens else [])
            patterns = sorted({_pattern(phrase, word) for phrase in phrases}, key=lambda p: (-len(p), p))
            self._compiled[opens, word] = re.compile("|".join(patterns))
        return self._compiled[opens, word]


def fault_in(phrase: str) -> str | None:
    """Why a phrase cannot be used, if it cannot."""
    terms = _terms(phrase)
    choices = [choice for term in terms for choice in term.split("|")]
    if not terms or "" in choices or "\n" in phrase:
        return "is empty, has an empty choice, or has a line break"
    if any(choice[0] in _WILDCARDS for choice in terms[0].split("|")):
        return "starts with a wildcard"
    parts = sum(max(len(_PART.findall(choice)) for choice in term.split("|")) for term in terms)
    if len(phrase) > _LONGEST_PHRASE or parts > _MOST_PARTS or max(map(len, choices)) > LONGEST_WORD:
        return f"is too long: {_LONGEST_PHRASE} characters, {_MOST_PARTS} parts, or {LONGEST_WORD} in one word at most"
    return None


def _terms(phrase: str) -> list[str]:
    return _fold_all_but_stars(phrase.removeprefix("^")).split()


def _pattern(phrase: str, first_word: str) -> str:
    """Matches the phrase, and also any start of it that runs into the end of the text."""
    first, *others = (term.split("|") for term in _terms(phrase))
    terms = [[choice for choice in first if _PART.findall(choice)[0] == first_word], *others]
    body = _GAP.join(f"(?:{'|'.join(map(_choice_pattern, choices))}|\\Z)" for choices in terms)
    # Scripts with capitals put spaces between words. Others do not, so there a phrase matches anywhere.
    before = r"(?<![^\W\d_])" if first_word.islower() and not first_word.isascii() else ""
    after = r"(?![^\W\d_])" if phrase[-1].lower().islower() and not phrase[-1].isascii() else ""
    return before + body + after


def _choice_pattern(choice: str) -> str:
    pattern, previous = "", ""
    for part in _PART.findall(choice):
        ending = "(?![a-z])" if "a" <= part[0] <= "z" else "(?![0-9])" if "0" <= part[0] <= "9" else ""
        exact = _WILDCARDS.get(part) or re.escape(part) + ending
        gap = "" if previous.isalpha() and part.isalpha() else _GAP
        pattern += f"{gap}(?:{exact}|\\Z)" if previous else exact
        previous = part
    return pattern


def _trie(words: Iterable[str]) -> str:
    """Words grouped by first letter, so that a word which starts no phrase is turned down in a step or two."""
    groups = groupby(sorted(words), key=lambda word: word[0])
    branches = [f"{re.escape(letter)}(?:{'|'.join(word[1:] for word in group)})" for letter, group in groups]
    return "|".join(branches) or "(?!)"
