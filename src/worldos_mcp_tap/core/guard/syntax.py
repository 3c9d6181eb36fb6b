"""How a phrase is written, and the pattern that it stands for. docs/guard.md has the user's view of it."""

import re

LONGEST_WORD = 32
_LONGEST_PHRASE = 200
_MOST_PARTS = 40

PART = re.compile(r"[a-z]++|[0-9]++|.")  # a word, a number, or any other character
# Each stands for its like, one character for one, so that a place in folded text is the same place in the text.
_LIKENESSES = dict.fromkeys("\t\r\xa0\u200b\u202f\u2011-`", " ") | dict(zip("’“”ς\\", '\'""σ_', strict=True))
_WILDCARDS = {"#": "[0-9]{1,4}(?![0-9])", "*": "[a-z]{1,24}(?![a-z])", "$": r"(?=[.!\n\])])"}
_REST_OF_LINE = " ..."
_GAP = "[ _]{0,4}"


def fold(text: str) -> str:
    """Lower case, with emphasis marks, hyphens and odd spaces as plain spaces."""
    return _fold_all_but_stars(text).replace("*", " ")


def _fold_all_but_stars(text: str) -> str:
    folded = text.replace("İ", "i").lower()  # the one letter whose lower case is longer
    for character, likeness in _LIKENESSES.items():
        if character in folded:
            folded = folded.replace(character, likeness)
    return folded


def fault_in(phrase: str) -> str | None:
    """Why a phrase cannot be used, if it cannot."""
    terms = terms_of(phrase)
    choices = [choice for term in terms for choice in term.split("|")]
    if not terms or "" in choices or "\n" in phrase:
        return "is empty, has an empty choice, or has a line break"
    if any(choice[0] in _WILDCARDS for choice in terms[0].split("|")):
        return "starts with a wildcard"
    parts = sum(max(len(PART.findall(choice)) for choice in term.split("|")) for term in terms)
    if len(phrase) > _LONGEST_PHRASE or parts > _MOST_PARTS or max(map(len, choices)) > LONGEST_WORD:
        return f"is too long: {_LONGEST_PHRASE} characters, {_MOST_PARTS} parts, or {LONGEST_WORD} in one word at most"
    return None


def terms_of(phrase: str) -> list[str]:
    return _fold_all_but_stars(phrase.removeprefix("^").removesuffix(_REST_OF_LINE)).split()


def pattern_of(phrase: str, first_word: str) -> str:
    """Matches the phrase, and also any start of it that runs into the end of the text."""
    first, *others = (term.split("|") for term in terms_of(phrase))
    terms = [[choice for choice in first if PART.findall(choice)[0] == first_word], *others]
    body = _GAP.join(map(_term_pattern, terms))
    # Scripts with capitals put spaces between words. Others do not, so there a phrase matches anywhere.
    before = r"(?<![^\W\d_])" if first_word.islower() and not first_word.isascii() else ""
    after = r"(?![^\W\d_])" if phrase[-1].lower().islower() and not phrase[-1].isascii() else ""
    return before + body + after + "()" * phrase.endswith(_REST_OF_LINE)


def _term_pattern(choices: list[str]) -> str:
    if all(choice.isascii() and choice.isalpha() for choice in choices):  # the same, and quicker to compile
        return f"(?:{'|'.join(choices)}|\\Z)(?![a-z])"
    return f"(?:{'|'.join(map(_choice_pattern, choices))}|\\Z)"


def _choice_pattern(choice: str) -> str:
    pattern, previous = "", ""
    for part in PART.findall(choice):
        ending = "(?![a-z])" if is_word(part) else "(?![0-9])" if "0" <= part[0] <= "9" else ""
        exact = _WILDCARDS.get(part) or ("__?" if part == "_" else re.escape(part) + ending)  # Markdown writes \_
        is_one_word = (previous + part).isalpha() or {previous, part} & {"_", "'"}
        pattern += f"{'' if is_one_word else _GAP}(?:{exact}|\\Z)" if previous else exact
        previous = part
    return pattern


def is_word(part: str) -> bool:
    return "a" <= part[0] <= "z"
