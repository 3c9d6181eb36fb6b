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
_COMMON_WORD = 4  # letters: a word up to this long is taken up only with the start of the word after it


class Phrases:
    def __init__(self, phrases: Iterable[str]) -> None:
        self._by_first_part: dict[str, list[str]] = {}
        self._starting_with = cache(self._compile)
        self._followers: dict[str, set[str]] = {}  # the parts that may come second
        for phrase in phrases:
            first, second, *_ = *terms_of(phrase), "*"
            for choice in first.split("|"):
                part, *others = PART.findall(choice)
                followers = others[:1] or [PART.findall(choice)[0] for choice in second.split("|")]
                self._by_first_part.setdefault(part, []).append(phrase)
                self._followers.setdefault(part, set()).update("#" if f.isdigit() else f for f in followers)
        words = [part for part in self._followers if is_word(part)]
        marks = [re.escape(part) for part in self._followers if not is_word(part)]
        self._first_word = re.compile(f" ({_trie(words, self._followers)})".encode())
        self._first_mark = re.compile("|".join(marks) or "(?!)")

    def find(self, folded: str, at: int, end: int) -> list[re.Match[str]]:
        """Each phrase from `at` (which is above 0) on. One that reaches `end` may be unfinished.

        A match has a group if its phrase takes the rest of the line.
        """
        skeleton = folded[:end].encode("ascii", "replace").translate(_SKELETON)
        firsts = [(word.start() + 1, word[1].decode()) for word in self._first_word.finditer(skeleton, at - 1)]
        # Nothing follows the last word yet, so the pattern cannot have judged it.
        before, blank, last_word = skeleton.rstrip().rpartition(b" ")
        if blank and len(before) >= at - 1 and last_word.decode() in self._by_first_part:
            firsts.append((len(before) + 1, last_word.decode()))
        if self._first_mark.search(folded, at, end):
            firsts = sorted(firsts + [(mark.start(), mark[0]) for mark in self._first_mark.finditer(folded, at, end)])
        found = []
        for start, part in firsts:
            if not self._may_follow(part, folded[start + len(part) : min(end, start + len(part) + _REACH)]):
                continue
            phrase = self._starting_with(part, True).match(folded, start, end)
            if phrase and not re.search(_AFTER_SENTENCE_END, folded[max(0, start - CONTEXT) : start]):
                phrase = self._starting_with(part, False).match(folded, start, end)
            if phrase:
                found.append(phrase)
        return found

    def _may_follow(self, first_part: str, rest: str) -> bool:
        """A quick no for most words, which saves compiling their patterns."""
        followers, part = self._followers[first_part], PART.match(rest.lstrip(" "))
        if not part or part[0] == "_" or part[0] in followers or "*" in followers:
            return True
        return "#" in followers if part[0].isdigit() else "$" in followers and not part[0].isalpha()

    def _compile(self, part: str, opens_sentence: bool) -> re.Pattern[str]:
        phrases = [phrase for phrase in self._by_first_part[part] if opens_sentence or phrase[0] != "^"]
        longest_first = sorted({pattern_of(phrase, part) for phrase in phrases}, key=lambda p: (-len(p), p))
        return re.compile("|".join(longest_first) or "(?!)")


def _trie(words: list[str], followers: dict[str, set[str]]) -> str:
    """Grouped by first letter, so that most words are turned down in a step or two."""

    def rest_of(word: str) -> str:
        if len(word) > _COMMON_WORD or not all(map(is_word, followers[word])):
            return f"{word[1:]}\\b"
        return f"{word[1:]}(?= (?: |{'|'.join(sorted({follower[:3] for follower in followers[word]}))}))"

    groups = groupby(sorted(words), key=lambda word: word[0])
    return "|".join(f"{letter}(?:{'|'.join(map(rest_of, group))})" for letter, group in groups) or "(?!)"
