"""Removes each sentence that holds a listed phrase, and takes back the start of it that was already released."""

import re
from string import ascii_lowercase, digits

from .. import limits
from .phrases import CONTEXT, Phrases
from .syntax import LONGEST_WORD, fold

_WORD = ascii_lowercase + digits + "_"

_CLOSERS = r"""["'”’»」』)\]*_]{0,6}+"""
_NOT_ABBREVIATED = r"(?<!\b[MD]r)(?<!\bMrs)(?<!\bSt)(?<!\b[Vv]s)(?<!e\.g)(?<!i\.e)"
# A full stop always ends a sentence. Other marks do not before lower case: "Run!" she says.
_SENTENCE_END = (
    rf"(?=[\r\n.!?…؟।。！？])(?:(?=\r?\n)|[。！？]{_CLOSERS}(?![。！？])"
    rf"|{_NOT_ABBREVIATED}(?:(?<!\.)\.(?=\s)|[.!?…؟।]{_CLOSERS}(?=\s)(?! [a-z])))"
)
# What is being dropped runs on after a line that ends in a colon. A note runs on over a list too.
_NOT_AFTER_COLON = "".join(rf"(?<!:{after})" for after in ("", r"\s", r"\s\s", r"\s\s\s", r"\*\*", r"\*\*\s"))
_NOTE_END = _NOT_AFTER_COLON + r"(?=\n(?!\r?\n?[ \t]{0,8}(?:[-*•]|\d\d?[.)]) ))"
# Each way to drop text: the pattern that ends it, and how far that pattern looks ahead.
_ENDS = {"sentence": (f"(?:{_SENTENCE_END}){_NOT_AFTER_COLON}", 2), "note": (_NOTE_END, 16)}
_LONGEST_END = 32
# The white space that goes with a dropped sentence, by how many line breaks came before it.
_GAPS = (r"[ \t]*", r"[ \t\r]*(\n)?", r"\s*")


class SentenceFilter:
    def __init__(self, phrases: Phrases) -> None:
        self._phrases = phrases
        self._context = "\n"  # the input just before what is held
        self._held = ""
        self._shown = ""  # the latest of what was released since the last drop
        self._kept_any = False  # before that
        self._breaks = 2  # line breaks before that
        self._dropping = ""
        self._depth = 0
        self._is_all_in_brackets = False

    def feed(self, text: str, last: bool) -> tuple[str, str]:
        """Returns what to erase from the end of the text released so far, and then what to append."""
        source = self._context + self._held + text + "\n" * last
        folded = fold(source)
        at = len(self._context)
        settled = _start_of_run(folded, len(folded), digits if folded[-1] in digits else ascii_lowercase)
        phrases = iter(self._phrases.find(folded, at, settled))
        erased, released = "", []
        while True:
            if self._dropping:
                at = self._drop(source, at, last)
                if self._dropping:
                    break
            while (found := next(phrases, None)) and found.start() < at:
                pass  # it was in what has just been dropped
            if not found or found.end() == settled:
                undecided = found.start() if found else settled
                hold = max(at, _start_of_run(folded, undecided, _WORD) - last)
                released.append(source[at:hold])
                self._shown = (self._shown + released[-1])[-limits.ERASED_CHARACTERS :]
                at = hold
                break
            start, end = found.span()
            too_many = self._begin_drop(source[at:start], source[start:end], bool(found.lastindex)) - (start - at)
            if too_many > 0:
                erased = self._shown[-too_many:]
            else:
                released.append(source[at : at - too_many])
            self._shown, at = "", end
        self._context, self._held = source[max(0, at - CONTEXT) : at], source[at:]
        return erased, "".join(released)

    def _begin_drop(self, unreleased: str, phrase: str, takes_line: bool) -> int:
        """Chooses how far to drop, and returns how many characters before the phrase are of its sentence."""
        before = (self._shown + unreleased)[-limits.ERASED_CHARACTERS :]
        ends = (end.end() for end in re.finditer(_SENTENCE_END, before + phrase[0]))
        lead_in = before[max((end for end in ends if end <= len(before)), default=0) :].lstrip()
        kept = before[: len(before) - len(lead_in)]
        self._breaks = min(2, kept[len(kept.rstrip()) :].count("\n") + (0 if kept.strip() else self._breaks))
        self._kept_any = self._kept_any or bool(kept.strip()) or len(before) == limits.ERASED_CHARACTERS
        sentence = lead_in + phrase
        self._depth = sum(map(sentence.count, "([{")) - sum(map(sentence.count, ")]}"))
        self._is_all_in_brackets = sentence.lstrip("*_")[:1] in ("(", "[", "{")
        # A label that starts a further line has that line to itself. On the first, the story may follow it.
        is_label = self._breaks and (takes_line or lead_in.startswith("#") or (phrase[-1] == ":" and self._kept_any))
        self._dropping = "brackets" if self._depth > 0 else "note" if is_label else "sentence"
        return len(lead_in if self._kept_any else before)

    def _drop(self, source: str, at: int, last: bool) -> int:
        """Goes as far as it can. If the drop is not over, the text from there on is looked at again."""
        while True:
            step = self._dropping
            if step in _ENDS:
                at = self._drop_to_end(source, at, last)
            elif step == "brackets":
                at = self._drop_brackets(source, at)
            elif step:
                at = self._drop_trailers(source, at)
            if self._dropping == step:
                return at

    def _drop_to_end(self, source: str, at: int, last: bool) -> int:
        pattern, lookahead = _ENDS[self._dropping]
        end = re.compile(pattern).search(source, at)
        if end and (last or end.end() + lookahead <= len(source)):
            self._dropping = "gap"
            return end.end()
        return max(at, len(source) - _LONGEST_END)

    def _drop_brackets(self, source: str, at: int) -> int:
        for mark in re.compile(r"[(\[{}\])]|(?=\n\r?\n)").finditer(source, at):
            self._depth += 1 if mark[0] in ("(", "[", "{") else -1
            at = mark.end()
            if not mark[0] or not self._depth:
                is_over = not mark[0] or self._is_all_in_brackets or source[at - 2] in ".!?"
                self._dropping = "marks" if is_over else "sentence"
                return at
        return max(at, len(source) - 2)

    def _drop_trailers(self, source: str, at: int) -> int:
        run = re.compile("[.!*_]*" if self._dropping == "marks" else _GAPS[self._breaks]).match(source, at)
        assert run
        if run.end() < len(source) or run.lastindex:
            self._dropping = "gap" if self._dropping == "marks" else ""
        return run.end()


def _start_of_run(folded: str, end: int, characters: str) -> int:
    """Where the run of these characters before `end` starts. One too long to be in any phrase need not wait."""
    tail = folded[max(0, end - LONGEST_WORD - 1) : end]
    rest = tail.rstrip(characters)
    return end - len(tail) + len(rest) if rest else end
