"""Buckets an answer by the key phrases that it holds, with no model: upstream's rule, and a better one."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache

from rapidfuzz import fuzz

from parsefleet.markup import live_text
from parsefleet.markup.letters import letters
from parsefleet.markup.words import WORD, folded, joins
from parsefleet.v1.judge_pb2 import AnswerKey
from parsefleet_suites.redline.quoted import NOTHING, read_question

TOKEN_JUDGE = "token"

_PLAIN_PUNCTUATION = str.maketrans("‘’‚‛“”„‟‐‑‒–—−", "''''\"\"\"\"------")
_MIN_DAMAGED_LETTERS = 12
_LEFT_BY_A_STRIKE = re.compile(r" (?=%|[.,;:](?!\d))")  # As in "the fee ~~in full~~."
_NUMBER_GOES_ON = re.compile(r"%|[.,]\d")
_NUMBER_BEGAN = re.compile(r"(?:\d,|(?<![^\W\d])\.)$")  # As in 1,500, 2.5 and .5, but not No.5.


def upstream_matches(phrase: str, answer: str) -> bool:
    if phrase.isascii() and answer.isascii() and phrase.lower() not in answer.lower():  # The pattern is slow.
        return False
    return bool(_upstream_pattern(phrase).search(answer))


def better_matches(phrase: str, answer: str) -> bool:
    return _find(_plain(phrase), _plain(answer)) is not None


def upstream_bucket(key: AnswerKey, answer: str) -> str | None:
    lists = {"correct": key.match_correct, "stale": key.match_stale, "fused": key.match_fused}
    return _bucket(lists, answer, upstream_matches) if answer.strip() else None


def better_bucket(key: AnswerKey, answer: str) -> str | None:
    if not answer.strip():
        return None
    correct = key.match_correct or [key.answer.rstrip(".")]
    lists = {"correct": correct, "stale": key.match_stale, "fused": key.match_fused}
    if read_question(key.question) is None:
        return _bucket(lists, answer, better_matches)
    # Here the answer is bare wording, so more can be asked than that it contains the right words.
    for name, phrases in lists.items():
        if _bare(answer) in map(_bare, phrases):
            return name
    # A narrow cell can break a wrong figure in two, and leave the right one whole beside it.
    spelt = [name for name, phrases in lists.items() if letters(_plain(answer)) in map(letters, phrases)]
    if spelt and "correct" not in spelt:
        return spelt[0]
    bucket = _bucket(lists, answer, better_matches)
    if (
        bucket == "correct"
        and key.answer != NOTHING
        and _adds_only_struck_words(answer, correct, [*key.match_stale, *key.match_fused])
    ):
        return "fused"
    return bucket


def _bucket(lists: Mapping[str, Sequence[str]], answer: str, matches: Callable[[str, str], bool]) -> str:
    hits = [name for name, phrases in lists.items() if any(matches(phrase, answer) for phrase in phrases)]
    return "ambiguous" if len(hits) > 1 else hits[0] if hits else "other"


def _adds_only_struck_words(answer: str, correct: Sequence[str], struck: Sequence[str]) -> bool:
    """As when a parser misses one line of a long strike. A sentence around the answer has other words too."""
    text = _plain(answer)
    start, end = next(found for phrase in correct if (found := _find(_plain(phrase), text)))
    sides = [_spaced_words(text[:start]), _spaced_words(text[end:])]
    added = [side for side in sides if side.strip()]
    return bool(added) and all(any(_comes_from(side, _plain(one)) for one in struck) for side in added)


def _comes_from(words: str, struck: str) -> bool:
    """A longer stretch is known even if OCR or letter-spacing has damaged it."""
    if words in _spaced_words(struck):
        return True
    damaged = letters(words)
    return _MIN_DAMAGED_LETTERS <= len(damaged) <= len(struck) and fuzz.partial_ratio(damaged, letters(struck)) >= 85


def _spaced_words(text: str) -> str:
    return f" {' '.join(WORD.findall(text))} "


def _bare(text: str) -> str:
    return _plain(text).lstrip(" \"',;:").rstrip(" \"',;:.")


@lru_cache(maxsize=4096)
def _plain(text: str) -> str:
    """Without what is quoted as struck, emphasis, curly quotes and runs of spaces."""
    return _LEFT_BY_A_STRIKE.sub("", " ".join(folded(live_text(text)).translate(_PLAIN_PUNCTUATION).split()))


@lru_cache(maxsize=4096)
def _upstream_pattern(phrase: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w%])(?<!\d\.){re.escape(phrase)}(?![\w%])(?!\.\d)", re.IGNORECASE)


def _find(phrase: str, text: str) -> tuple[int, int] | None:
    """The first place where the phrase stands as whole tokens."""
    if phrase in ("yes", "no"):  # As a reply, not as in "with no cap".
        found = re.search(rf"^\W*{phrase}\b(?!-\w)|\b{phrase}(?=[.,;:!)\"']|$)(?!\.\s?\d)", text)
        return found.span() if found else None
    start = text.find(phrase) if phrase else -1
    while start >= 0:
        end = start + len(phrase)
        before, after = text[max(start - 2, 0) : start], text[end : end + 2]
        in_word = (joins(before[-1:]) and joins(phrase[0])) or (joins(phrase[-1]) and joins(after[:1]))
        in_number = (phrase[0].isdigit() and _NUMBER_BEGAN.search(before)) or (
            phrase[-1].isdigit() and _NUMBER_GOES_ON.match(after)
        )
        if not in_word and not in_number:
            return start, end
        start = text.find(phrase, start + 1)
    return None
