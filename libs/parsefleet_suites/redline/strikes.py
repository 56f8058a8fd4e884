"""Measures a parse's strikes against the oracle view, word by word, with no model.

A word is a run of letters or digits with one strike state, so `~~304~~5` gets neither 30 nor 45 right.
"""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import repeat

from rapidfuzz.distance import Levenshtein

from parsefleet.text.markup import read_spans
from parsefleet.text.normalise import normalise
from parsefleet.text.words import WORD

# LibreOffice prints a deleted list item's old label, struck and in brackets. The Word file holds no such text.
_GENERATED_LABEL = re.compile(r"\[[^\[\]\n]{1,20}\]")
REMOVED_NOTE = "<!-- deleted note -->"
"""In an oracle view, it opens a note whose number is printed struck: once in the text, and once beside the note."""
LEFT_OUT_START, LEFT_OUT_END = "<!-- left out -->", "<!-- end of left out -->"
"""In an oracle view, they enclose a passage that the PDF misprints. No parse is charged or credited for it."""
STRAY_STRIKES = "<!-- struck only in the PDF: {} -->"
"""In an oracle view, it lists words that the PDF strikes and the text does not. A parse may strike each once."""
_LEFT_OUT = re.compile(f"{LEFT_OUT_START}(.*?){LEFT_OUT_END}")
_STRAY_STRIKES = re.compile(STRAY_STRIKES.format("([^<>]*)"))
_NOTE_NUMBER = r"(?:[0-9]{1,3}|[ivxl]{1,6})"
_RUNNING_LINE = re.compile(r"^<(header|footer)>.*</\1>$", re.MULTILINE)


@dataclass(frozen=True)
class Words:
    """A text's words, and which of them are struck."""

    texts: list[str]
    struck: list[int]
    """Indexes, in order."""
    labels: set[int]
    """Those of the struck words that a program may have added."""


@dataclass(frozen=True)
class Oracle:
    """The answer key for one document's strikes."""

    words: Words
    """Without the running headers and footers, which a parser may keep once, repeat or drop."""
    struck_in_running_lines: frozenset[str]
    removed_notes: int
    left_out: frozenset[int] = frozenset()
    """The indexes of the words in misprinted passages. None of them is among the struck ones."""
    stray: Counter[str] = field(default_factory=Counter)

    @cached_property
    def numbers(self) -> dict[str, int]:
        """A number for each distinct word, which aligns faster than its text. Zero is left for words that it lacks."""
        return {text: number for number, text in enumerate(dict.fromkeys(self.words.texts), 1)}

    @cached_property
    def numbered(self) -> list[int]:
        return [self.numbers[text] for text in self.words.texts]


@dataclass(frozen=True)
class StrikeCounts:
    right: int = 0
    marked: int = 0
    """Struck words in the parse."""
    true: int = 0
    """Struck words in the oracle view."""

    def __add__(self, other: "StrikeCounts") -> "StrikeCounts":
        return StrikeCounts(self.right + other.right, self.marked + other.marked, self.true + other.true)

    @property
    def precision(self) -> float | None:
        return self.right / self.marked if self.marked else None

    @property
    def recall(self) -> float | None:
        return self.right / self.true if self.true else None

    @property
    def f1(self) -> float | None:
        return 2 * self.right / (self.marked + self.true) if self.marked + self.true else None


def _words_in(line: str) -> list[str]:
    return WORD.findall(normalise(line))


def words_of(markdown: str, words_in: Callable[[str], list[str]] = _words_in) -> Words:
    texts: list[str] = []
    struck: list[int] = []
    labels: set[int] = set()
    for span in read_spans(markdown):
        first = len(texts)
        for line in span.text.split("\n"):
            texts += words_in(line)
        if span.struck:
            struck += range(first, len(texts))
            labels.update(first + number for number in _label_words(normalise(span.text)))
    return Words(texts, struck, labels)


def _label_words(text: str) -> list[int]:
    inside = {index for label in _GENERATED_LABEL.finditer(text) for index in range(*label.span())}
    return [number for number, word in enumerate(WORD.finditer(text)) if word.start() in inside] if inside else []


def read_oracle(view: str) -> Oracle:
    running = (words_of(line[0]) for line in _RUNNING_LINE.finditer(view))
    struck = frozenset(words.texts[index] for words in running for index in words.struck)
    texts: list[str] = []
    scored: list[int] = []
    left_out: set[int] = set()
    for number, part in enumerate(map(words_of, _LEFT_OUT.split(_RUNNING_LINE.sub("", view)))):
        if number % 2:
            left_out.update(range(len(texts), len(texts) + len(part.texts)))
        else:
            scored += (len(texts) + index for index in part.struck)
        texts += part.texts
    stray = Counter(_words_in(" ".join(_STRAY_STRIKES.findall(view))))
    return Oracle(Words(texts, scored, set()), struck, view.count(REMOVED_NOTE), frozenset(left_out), stray)


def measure(parses: Sequence[str], view: str) -> tuple[list[StrikeCounts], int]:
    """Each parse's counts against an oracle view, and how many separate stretches of the view are struck."""
    oracle, words_in = read_oracle(view), cache(_words_in)  # Parses of one document share most of their lines.
    struck = set(oracle.words.struck)
    passages = sum(index - 1 not in struck for index in struck)
    return [count_strikes(oracle, words_of(parse, words_in)) for parse in parses], passages


def count_strikes(key: Oracle, parse: Words) -> StrikeCounts:
    """Counts a parse's right and wrong strikes.

    Words are aligned by their text alone, and then their states are compared.
    """
    oracle, (pairs, gaps) = key.words, _aligned_strikes(key, parse)
    found = set(pairs.values()).intersection(oracle.struck)
    lost = [index for index in oracle.struck if index not in found]
    unaligned = [index for index in gaps if index not in parse.labels]
    lost, unaligned = _not_moved(oracle.texts, lost, parse.texts, unaligned)
    unaligned = _not_left_out(key, set(pairs.values()), parse.texts, {index: gaps[index] for index in unaligned})
    extra = [parse.texts[index] for index in unaligned if parse.texts[index] not in key.struck_in_running_lines]
    false = [oracle.texts[index] for index in pairs.values() if index not in found and index not in key.left_out]
    missed, extra = _without_note_numbers([oracle.texts[index] for index in lost], extra, 2 * key.removed_notes)
    true = len(oracle.struck)
    right = true - len(missed)
    return StrikeCounts(right, right + (Counter(false + extra) - key.stray).total(), true)


def _not_left_out(key: Oracle, paired: set[int], parse: list[str], unaligned: dict[int, range]) -> list[int]:
    """Returns the unaligned words without those of a left-out passage: read otherwise in its place, or put elsewhere.

    `unaligned` has, for each, the oracle's words in whose place it stands.
    """
    if not key.left_out:
        return list(unaligned)
    elsewhere = Counter(key.words.texts[index] for index in key.left_out - paired)
    others = []
    for index, gap in unaligned.items():
        if key.left_out.issuperset(gap or (gap.start - 1, gap.start)):
            continue
        elsewhere[parse[index]] -= 1
        if elsewhere[parse[index]] < 0:
            others.append(index)
    return others


def _without_note_numbers(missed: list[str], extra: list[str], numbers: int) -> tuple[list[str], list[str]]:
    """Excuses that many numbers, whether they are alone or touch a struck word, as in `~~fees3~~`."""
    missed, left = list(missed), []
    for extra_word in extra:
        if numbers and (word := next((word for word in missed if _is_with_number(extra_word, word)), None)):
            missed.remove(word)
        elif not (numbers and re.fullmatch(_NOTE_NUMBER, extra_word)):
            left.append(extra_word)
            continue
        numbers -= 1
    return missed, left


def _is_with_number(extra_word: str, word: str) -> bool:
    rests = {extra_word.removeprefix(word), extra_word.removesuffix(word)} - {extra_word}
    return any(re.fullmatch(_NOTE_NUMBER, rest) for rest in rests)


def _not_moved(
    oracle: list[str], lost: list[int], parse: list[str], unaligned: list[int]
) -> tuple[list[int], list[int]]:
    """Returns the missed and the unaligned words, without those that only moved.

    A footnote or a table cell may be elsewhere in a parse. Its words match there, beside the same neighbour.
    """
    for side in (-1, 1):
        waiting = defaultdict(list)
        for index in lost:
            waiting[_with_neighbour(oracle, index, side)].append(index)
        unmatched = []
        for index in unaligned:
            if twins := waiting.get(_with_neighbour(parse, index, side)):
                twins.pop()
            else:
                unmatched.append(index)
        lost, unaligned = [index for twins in waiting.values() for index in twins], unmatched
    return lost, unaligned


def _with_neighbour(words: list[str], index: int, side: int) -> tuple[str, str]:
    return words[index], words[index + side] if 0 <= index + side < len(words) else ""


def _aligned_strikes(key: Oracle, parse: Words) -> tuple[dict[int, int], dict[int, range]]:
    """Maps each struck word of the parse to the oracle's word that a Levenshtein alignment pairs it with.

    The second map has the others, each with the oracle's words that lie between its nearest paired neighbours.
    """
    pairs: dict[int, int] = {}
    gaps: dict[int, range] = {}
    if not (struck := parse.struck):
        return pairs, gaps
    theirs = list(map(key.numbers.get, parse.texts, repeat(0)))
    oracle_end = done = 0
    # The last block is empty, and stands at the end of both.
    for block in Levenshtein.editops(key.numbered, theirs, score_hint=64).as_matching_blocks():
        first, last = bisect_left(struck, block.b), bisect_left(struck, block.b + block.size)
        gaps |= dict.fromkeys(struck[done:first], range(oracle_end, block.a))
        pairs |= {index: block.a + index - block.b for index in struck[first:last]}
        oracle_end, done = block.a + block.size, last
    return pairs, gaps
