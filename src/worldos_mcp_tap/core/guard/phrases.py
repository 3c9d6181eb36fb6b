"""Finds listed phrases in text, and the places where one may still be arriving.

One trie-shaped pattern runs over the text's skeleton, its letters alone, and finds the few words that could start a
phrase. The exact pattern for a word is compiled when that word is first met, which keeps the tap's start short.
"""

import re
from collections.abc import Iterable
from functools import cache
from itertools import groupby

from .syntax import LONGEST_WORD, PART, is_word, pattern_of, terms_of

CONTEXT = 10  # characters before a phrase that can bear on it
_SKELETON = bytes(byte if ord("a") <= byte <= ord("z") else ord(" ") for byte in range(256))
# A quote may close the last sentence, but not open this one: a character can say "Plan: we run."
_AFTER_SENTENCE_END = r"""(?:[.!?…。！？]["']?|[:\n])[ _>#/—–(\[\])]{0,7}\Z"""
_REACH = LONGEST_WORD + 8  # past a gap and a word
_WILDCARD_STARTS = {"*": [""], "#": [*"0123456789"], "$": [*".!\n])"]}
_COMMON_WORD = 3  # letters: a word up to this long is taken up only with the start of the word after it


class Phrases:
    def __init__(self, phrases: Iterable[str]) -> None:
        self._by_first_part: dict[str, list[str]] = {}
        self._starting_with = cache(self._compile)
        second_parts: dict[str, set[str]] = {}
        for phrase in phrases:
            first, second, *_ = *terms_of(phrase), "*"
            for choice in first.split("|"):
                part, *others = PART.findall(choice)
                self._by_first_part.setdefault(part, []).append(phrase)
                seconds = others[:1] or [PART.findall(choice)[0] for choice in second.split("|")]
                second_parts.setdefault(part, set()).update(seconds)
        words = {part: seconds for part, seconds in second_parts.items() if is_word(part)}
        self._followers = {word.encode(): _followers(seconds) for word, seconds in words.items()}
        self._first_word = re.compile(f" ({_trie(words)})".encode())
        self._first_mark = re.compile("|".join(re.escape(part) for part in second_parts if part not in words) or "(?!)")

    def find(self, folded: str, at: int, end: int) -> list[re.Match[str]]:
        """Each phrase from `at` (which is above 0) on. One that reaches `end` may be unfinished.

        A match has a group if its phrase takes the rest of the line.
        """
        found = []
        for start, part in self._first_parts(folded[:end], at):
            phrase = self._starting_with(part, True).match(folded, start, end)
            if phrase and not re.search(_AFTER_SENTENCE_END, folded[max(0, start - CONTEXT) : start]):
                phrase = self._starting_with(part, False).match(folded, start, end)
            if phrase:
                found.append(phrase)
        return found

    def _first_parts(self, folded: str, at: int) -> list[tuple[int, str]]:
        """The few places where a phrase could start, going by its first two parts."""
        skeleton = folded.encode("ascii", "replace").translate(_SKELETON)
        firsts = [
            (word.start(1), word[1].decode())
            for word in self._first_word.finditer(skeleton, at - 1)
            if folded[(after := word.end()) : after + _REACH].lstrip(" ").startswith(self._followers[word[1]])
        ]
        before, blank, last_word = skeleton.rstrip().rpartition(b" ")  # nothing follows this one yet
        if last_word in self._followers and blank and len(before) >= at - 1:
            firsts.append((len(before) + 1, last_word.decode()))
        if self._first_mark.search(folded, at):
            firsts = sorted(firsts + [(mark.start(), mark[0]) for mark in self._first_mark.finditer(folded, at)])
        return firsts

    def _compile(self, part: str, opens_sentence: bool) -> re.Pattern[str]:
        phrases = [phrase for phrase in self._by_first_part[part] if opens_sentence or phrase[0] != "^"]
        longest_first = sorted({pattern_of(phrase, part) for phrase in phrases}, key=lambda p: (-len(p), p))
        return re.compile("|".join(longest_first) or "(?!)")


def _followers(second_parts: set[str]) -> tuple[str, ...]:
    """How the text after a first word must start. An underscore may be only emphasis."""
    return ("_", *(start for part in second_parts for start in _WILDCARD_STARTS.get(part, [part])))


def _trie(second_parts: dict[str, set[str]]) -> str:
    """Grouped by first letter, so that most words are turned down in a step or two."""

    def rest_of(word: str) -> str:
        if len(word) > _COMMON_WORD or not all(map(is_word, second_parts[word])):
            return rf"{word[1:]}\b"
        return f"{word[1:]}(?= (?: |{'|'.join(sorted({second[:3] for second in second_parts[word]}))}))"

    groups = groupby(sorted(second_parts), key=lambda word: word[0])
    return "|".join(f"{letter}(?:{'|'.join(map(rest_of, group))})" for letter, group in groups) or "(?!)"
