"""Finds what a question in a model's words gives away: an answer, old or new, or that the text was changed."""

import re
from itertools import pairwise

from parsefleet.text.letters import letters
from parsefleet.text.normalise import normalise
from parsefleet.text.quoted_questions import NOTHING
from parsefleet.text.token_rule import better_matches
from parsefleet_suites.redline.dataset import QuestionRow

_TOKEN = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d_]+")
_NUMBER_WORD = re.compile(
    r"(?:zero|nil|one|first|two|second|three|third|four|five|fifth|six|seven|eight|eighth|nine|ninth|ten|eleven|twelve"
    r"|twelfth|(?:thir|four|fif|six|seven|eigh|nine)teen|(?:twen|thir|for|fif|six|seven|eigh|nine)t(?:y|ie)"
    r"|hundred|thousand|[mb]illion|dozen|half|twice|double|triple|treble|fortnight|decade)(?:th)?s?|[ivxl]{2,}"
)
# These also stand for no amount, as in "third party". Each has the other ways to write its value.
_EVERYDAY_NUMBERS = {"one": {"1", "first"}, "first": {"1", "one"}, "second": {"2", "two"}, "third": {"3", "three"}}
_LABEL = re.compile(
    r"(?:sub)?(?:section|clause)s?|article|paragraph|schedule|exhibit|annex|appendix|part|table|item|tier|phase|level"
    r"|stage|milestone|lot|priority|severity|year"
)
_CHANGE_WORD = re.compile(
    r"(?:chang|amend|revis|redlin|strik|struck|stricken|delet|remov|replac|insert|updat|modif|edit|track|negotiat"
    r"|renegotiat|increas|decreas|reduc|rais|lower|extend|shorten|lengthen|adjust|alter|correct|supersed|add|cross)"
    r"(?:e|es|s|ed|ing|y|ied|ions?|ications?|ments?)?|(?:original|previous|former|current|new|initial|final)(?:ly)?"
    r"|now|still|longer|anymore|instead|old|earlier|latest|markup|drafts?|versions?|was|were|did"
)
_FUNCTION_WORD = re.compile(r"a|an|the|of|to|in|on|at|by|for|with|and|or|is|are|be|as|it|its|that|this|which|s")
_STEM_LETTERS = 5
_QUOTED_WORDS = 5


def gives_answer(question: str, row: QuestionRow, unchanged: str) -> bool:
    """Whether a question holds the new or the old answer, or a telling part of one.

    `unchanged` is the contract's text without the passage. A deleted clause can only be asked about by its subject, so
    there single words may stay.
    """
    old = [*row.match_stale, *row.match_fused]
    keys = old if row.answer == NOTHING else [*row.match_correct, *old]
    asked = _tokens(question)
    if any(better_matches(key, question) for key in keys) or _has_number(asked, keys, unchanged):
        return True
    if row.answer == NOTHING:
        return any(_runs(asked) & _runs(_tokens(key)) for key in keys)
    new_stems, *old_stems = (_stems(_tokens(text)) for text in [row.answer, *(row.match_stale or old)])
    return any(_stems(asked) & (new_stems ^ stems) for stems in old_stems)


def hints_at_change(question: str, nearby: str) -> bool:
    """Whether a question speaks of a change. It may use the passage's own terms, such as "change of control"."""
    own_terms = set(pairwise(_tokens(nearby)))
    pairs = pairwise([*_tokens(question), ""])
    return "~~" in question or any(_CHANGE_WORD.fullmatch(pair[0]) and pair not in own_terms for pair in pairs)


def _has_number(asked: list[str], keys: list[str], unchanged: str) -> bool:
    """Whether there is any amount, since "six weeks" gives 42 days away. A label such as "Schedule 2" is none."""
    in_keys = {token for key in keys for token in _tokens(key)}
    for before, token in pairwise(["", *asked]):
        if token in _EVERYDAY_NUMBERS:
            if in_keys & {token, *_EVERYDAY_NUMBERS[token]}:
                return True
        elif token.isnumeric() or token[0].isdigit() or _NUMBER_WORD.fullmatch(token):
            is_label = _LABEL.fullmatch(before) and letters(token) not in map(letters, in_keys)
            if not (is_label and _names(unchanged, before, token)):
                return True
    return False


def _names(text: str, label: str, number: str) -> bool:
    """Whether a text has this label, or a clause that opens with its number."""
    return bool(re.search(rf"(?:\b{label}\s+|^\W*){re.escape(number)}(?!\d)", text, re.IGNORECASE | re.MULTILINE))


def _tokens(text: str) -> list[str]:
    return _TOKEN.findall(normalise(text))


def _stems(tokens: list[str]) -> set[str]:
    """The starts of the words that carry meaning, so that "monthly" meets "months"."""
    return {letters(token).removesuffix("s")[:_STEM_LETTERS] for token in tokens if not _FUNCTION_WORD.fullmatch(token)}


def _runs(tokens: list[str]) -> set[tuple[str, ...]]:
    return {tuple(tokens[start : start + _QUOTED_WORDS]) for start in range(len(tokens) - _QUOTED_WORDS + 1)}
