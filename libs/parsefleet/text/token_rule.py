"""Buckets an answer by the key phrases that it holds, with no model: upstream's rule, and a better one."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache

from rapidfuzz import fuzz

from parsefleet.text.denials import is_denied_after, is_denied_before
from parsefleet.text.letters import letters
from parsefleet.text.markup import live_text
from parsefleet.text.normalise import normalise
from parsefleet.text.numbers import keeps_numbers_whole, mark_numbers, unmark_numbers
from parsefleet.text.quoted_questions import NOTHING, Quotes, read_question
from parsefleet.text.words import WORD, joins
from parsefleet.v1.judge_pb2 import AnswerKey

TOKEN_JUDGE = "token"

_MIN_DAMAGED_LETTERS = 12
_LEFT_BY_A_STRIKE = re.compile(r" (?=%|[.,;:](?!\d))")  # As in "the fee ~~in full~~."
_LEADING_DASH = re.compile(r"^\s*[-−–](?=\S)")
_NUMBER_GOES_ON = re.compile(r"%|[.,]\d")
_NUMBER_BEGAN = re.compile(r"(?:\d,|(?<![^\W\d])\.)$")  # As in 1,500, 2.5 and .5, but not No.5.


def upstream_matches(phrase: str, answer: str) -> bool:
    """Whether the answer holds the phrase, by upstream's rule: whole words, in either case."""
    if phrase.isascii() and answer.isascii() and phrase.lower() not in answer.lower():  # The pattern is slow.
        return False
    return bool(_upstream_pattern(phrase).search(answer))


def better_matches(phrase: str, answer: str) -> bool:
    """Whether the answer holds the phrase as whole tokens, even if only to deny it."""
    return any(_occurrences(_plain(phrase), _plain(answer)))


def upstream_bucket(key: AnswerKey, answer: str) -> str | None:
    """The bucket by upstream's rule, which compatible scoring reports. None for an empty answer."""
    lists = {"correct": key.match_correct, "stale": key.match_stale, "fused": key.match_fused}
    return _bucket(lists, answer, upstream_matches) if answer.strip() else None


def better_bucket(key: AnswerKey, answer: str) -> str | None:
    """The bucket by our rule, which also sees denials, markup and parts of numbers. None for an empty answer."""
    if not answer.strip():
        return None
    correct = key.match_correct or [key.answer.rstrip(".")]
    lists = {"correct": correct, "stale": key.match_stale, "fused": key.match_fused}
    quotes = read_question(key.question)
    if quotes is None:
        return _bucket_of_claims(lists, answer, {"correct": [key.answer]})
    if _plain(quotes.before).endswith("-"):  # A reply may repeat a minus that the question has already quoted.
        answer = _LEADING_DASH.sub("", answer)
    # Here the answer is bare wording, so more can be asked than that it contains the right words.
    for name, phrases in lists.items():
        if _bare(answer) in map(_bare, phrases):
            return name
    # A narrow cell can break a wrong figure in two, and leave the right one whole beside it.
    spelt = [name for name, phrases in lists.items() if letters(_plain(answer)) in map(letters, phrases)]
    if spelt and "correct" not in spelt:
        return spelt[0]
    for quote in quotes:  # To repeat a quotation claims nothing, though it may hold the struck words.
        if any(better_matches(phrase, quote) for phrase in [*key.match_stale, *key.match_fused]):
            answer = answer.replace(quote, " ", 1)
    if (
        _bucket(lists, answer, better_matches) == "correct"
        and key.answer != NOTHING
        and _adds_only_struck_words(answer, correct, [*key.match_stale, *key.match_fused])
    ):
        return "fused"
    wordings = {name: _in_place(phrases, quotes) for name, phrases in lists.items()}
    wordings["stale"] += key.match_fused
    return _bucket_of_claims(lists, answer, wordings)


def _in_place(phrases: Sequence[str], quotes: Quotes) -> list[str]:
    """Each phrase between the question's two quotations."""
    return [f"{quotes.before} {phrase} {quotes.after}" for phrase in phrases]


def _bucket_of_claims(lists: Mapping[str, Sequence[str]], answer: str, wordings: Mapping[str, Sequence[str]]) -> str:
    """Buckets an answer by the phrases that it holds and does not deny.

    `wordings` has, for a bucket, the document's or the key's own sentences with its phrases.
    """
    hits = [
        name
        for name, phrases in lists.items()
        if any(_is_claimed(_plain(phrase), _plain(answer), wordings.get(name, ())) for phrase in phrases)
    ]
    return _single_bucket(hits)


def _is_claimed(phrase: str, answer: str, wordings: Sequence[str]) -> bool:
    """Whether the answer holds the phrase and does not deny it.

    A negation that the wording has too, as in "shall not be 45", is a quotation and denies nothing.
    """
    if phrase not in answer:
        return False
    denials = [
        (is_denied_before(answer, start), is_denied_after(answer, end)) for start, end in _occurrences(phrase, answer)
    ]
    if (False, False) in denials:
        return True
    quoted = [(text, place) for text in map(_plain, wordings) for place in _occurrences(phrase, text)]
    quotes_before = any(is_denied_before(text, start) for text, (start, _) in quoted)
    quotes_after = any(is_denied_after(text, end) for text, (_, end) in quoted)
    return any((quotes_before or not before) and (quotes_after or not after) for before, after in denials)


def _bucket(lists: Mapping[str, Sequence[str]], answer: str, matches: Callable[[str, str], bool]) -> str:
    return _single_bucket(
        [name for name, phrases in lists.items() if any(matches(phrase, answer) for phrase in phrases)]
    )


def _single_bucket(hits: Sequence[str]) -> str:
    if len(hits) > 1:
        return "ambiguous"
    return hits[0] if hits else "other"


def _adds_only_struck_words(answer: str, correct: Sequence[str], struck: Sequence[str]) -> bool:
    """Whether all that the answer has besides the correct phrase is struck text.

    That happens when a parser misses one line of a long strike. A sentence around the answer has other words too.
    """
    text = _plain(answer)
    start, end = next(place for phrase in correct for place in _occurrences(_plain(phrase), text))
    sides = [_spaced_words(text[:start]), _spaced_words(text[end:])]
    added = [side for side in sides if side.strip()]
    return bool(added) and all(any(_comes_from(side, _plain(phrase)) for phrase in struck) for side in added)


def _comes_from(words: str, struck: str) -> bool:
    """Whether the words are part of the struck text. A long stretch counts even if OCR has damaged it."""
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
    """The text without what is quoted as struck, emphasis, curly quotes and runs of spaces."""
    spaced = " ".join(normalise(mark_numbers(live_text(text))).split())
    return unmark_numbers(_LEFT_BY_A_STRIKE.sub("", spaced))


@lru_cache(maxsize=4096)
def _upstream_pattern(phrase: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w%])(?<!\d\.){re.escape(phrase)}(?![\w%])(?!\.\d)", re.IGNORECASE)


def _occurrences(phrase: str, text: str) -> Iterator[tuple[int, int]]:
    """Yields the start and end of each place where the phrase stands as whole tokens."""
    if phrase in ("yes", "no"):  # As a reply, not as in "with no cap".
        replies = re.finditer(rf"^\W*({phrase})\b(?!-\w)|\b({phrase})(?=[.,;:!)\"']|$)(?!\.\s?\d)", text)
        yield from (reply.span(reply.lastindex or 0) for reply in replies)
        return
    start = text.find(phrase) if phrase else -1
    while start >= 0:
        end = start + len(phrase)
        before, after = text[max(start - 2, 0) : start], text[end : end + 2]
        in_word = (joins(before[-1:]) and joins(phrase[0])) or (joins(phrase[-1]) and joins(after[:1]))
        in_number = (phrase[0].isdigit() and _NUMBER_BEGAN.search(before)) or (
            phrase[-1].isdigit() and _NUMBER_GOES_ON.match(after)
        )
        if not in_word and not in_number and keeps_numbers_whole(phrase, text, start, end):
            yield start, end
        start = text.find(phrase, start + 1)
