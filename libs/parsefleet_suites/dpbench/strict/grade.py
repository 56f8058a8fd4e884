"""Grades an output against its reference: the mean of the scores for reading order, tables and headings."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from parsefleet.markdown.alignment import equal_pairs, gaps
from parsefleet.markdown.document import Document
from parsefleet.markdown.running import Lines, is_page_number
from parsefleet.markdown.words import UNKNOWN, is_figure, words_of
from parsefleet.text.plain import fold
from parsefleet_suites.dpbench.strict.differences import Comparison, Difference
from parsefleet_suites.dpbench.strict.headings import compare_headings
from parsefleet_suites.dpbench.strict.tables import cells_of, compare_tables, rows_of

READING_ORDER, TABLES, HEADINGS = PARTS = ("reading_order", "tables", "headings")

_INVENTED_WEIGHT = 0.25  # Of a part that takes the whole output, such as a list of contents written as a table.

Phrases = Sequence[list[str]]


@dataclass(frozen=True)
class Grade:
    """One output's score, and all that it lost."""

    comparisons: dict[str, Comparison]
    weights: dict[str, float]
    """1 for a part that the reference has. For one that only the output has, it grows with its share of the output."""
    output: Document
    missing: set[int]
    """The indexes of the reference's words that the output lacks, or has elsewhere."""
    extra: set[int]
    """The same of the output's words."""

    @property
    def score(self) -> float:
        points = math.fsum(weight * self.comparisons[part].score for part, weight in self.weights.items())
        return points / math.fsum(self.weights.values())

    def losses(self) -> Iterator[tuple[Difference, float]]:
        """Yields each difference with what it took off the score."""
        for part, comparison in self.comparisons.items():
            lost = self.weights[part] * (1 - comparison.score) / math.fsum(self.weights.values())
            total = comparison.loss
            yield from ((difference, lost * difference.loss / total) for difference in comparison.differences)


class Reference:
    """A reference, read once for all its outputs.

    `margin_rows` is the running text of its PDF, or None without a text layer. `shared` is that which other
    references have too.
    """

    def __init__(
        self, markdown: str, margin_rows: Sequence[Sequence[str]] | None = None, shared: Collection[str] = ()
    ) -> None:
        self.document = document = Document(markdown)
        self.rows = rows_of(document.tables)
        running = Lines(document, has_text_layer=margin_rows is not None).running(margin_rows or (), shared)
        body = words_of("\n".join(line for index, line in enumerate(document.lines) if index not in running))
        if not body:  # A page that has only a header is about that.
            running, body = set(), document.words
        self.running_lines = [document.lines[index].strip() for index in sorted(running)]
        pairs = equal_pairs(document.words, [word for word in body if word != UNKNOWN] or body)
        self.required = [index for index, _ in pairs]
        """The indexes of the words that are no running text."""
        self.words = [document.words[index] for index in self.required]
        optional = Counter(document.words) - Counter(self.words)
        self._in_text = list(map(words_of, self.running_lines))
        self._in_text += [[word] for word in (optional - _counted(self._in_text)).elements()]  # Cut by a page's end.
        self._in_margins = [words_of(piece) for row in margin_rows or () for piece in row]
        self._knows_page_numbers = margin_rows is not None or any(
            is_page_number(fold(line)) for line in self.running_lines
        )
        self._running_words = {word for phrase in (*self._in_text, *self._in_margins) for word in phrase}
        self._running_phrases = {tuple(phrase) for phrase in (*self._in_text, *self._in_margins)}
        self._longest_phrase = max(map(len, self._running_phrases), default=0)

    @property
    def parts(self) -> list[str]:
        """Those of PARTS that it has."""
        return [part for part, items in zip(PARTS, (True, self.rows, self.document.headings), strict=True) if items]

    def grade(self, markdown: str) -> Grade:
        output = Document(markdown)
        true_cells = {cell.content.key for cell in cells_of(self.rows)}
        rows = rows_of(output.tables, lambda words: self._is_running(words) and true_cells.isdisjoint(words))
        tables = compare_tables(self.rows, rows)
        headings = compare_headings(self.document.headings, output.headings, self._is_running)

        pairs = equal_pairs(self.words, output.words)
        unpaired = list(gaps(pairs, len(self.words), len(output.words)))
        # A number at the output's either end is a page number only if it cannot be one of the reference's, changed.
        at_ends = (gap for gap, _ in unpaired if gap.start == 0 or gap.stop == len(self.words))
        is_changed = self._knows_page_numbers or any(is_figure(self.words[index]) for gap in at_ends for index in gap)
        own = [
            words_of(output.lines[index]) for index in Lines(output).by_page_numbers(with_lone_number=not is_changed)
        ]
        missing = _unexcused(self.words, [gap for gap, _ in unpaired], [], tables.spanned_in_output)
        running = [self._in_text, self._in_margins, own]
        extra = _unexcused(output.words, [gap for _, gap in unpaired], running, tables.spanned_in_reference)
        text = Comparison(len(pairs), list(_text_differences(self.words, output.words, missing, extra)))

        # Were an invented heading a whole part of the score, it would cost a page half its points.
        counted = max(len(pairs) + sum(map(len, extra)), 1)
        invented = {
            TABLES: sum(len(cell.content.words) for cell in cells_of(rows)) / counted,
            HEADINGS: sum(len(words_of(difference.actual)) for difference in headings.differences) / counted,
        }
        return Grade(
            comparisons={READING_ORDER: text, TABLES: tables, HEADINGS: headings},
            weights={part: 1 if part in self.parts else _INVENTED_WEIGHT * min(invented[part], 1) for part in PARTS},
            output=output,
            missing={self.required[index] for gap in missing for index in gap},
            extra={index for gap in extra for index in gap},
        )

    def _is_running(self, words: list[str]) -> bool:
        """Whether some words are whole running lines, one after another."""
        if not words or not self._running_words.issuperset(words):
            return False
        ends = {0}
        for end in range(1, len(words) + 1):
            starts = range(max(end - self._longest_phrase, 0), end)
            if any(start in ends and tuple(words[start:end]) in self._running_phrases for start in starts):
                ends.add(end)
        return len(words) in ends


def _counted(phrases: Iterable[list[str]]) -> Counter[str]:
    return Counter(word for phrase in phrases for word in phrase)


def _unexcused(words: list[str], gaps: list[range], running: Sequence[Phrases], spanned: Phrases) -> list[list[int]]:
    """Returns the words of each gap that are neither running text nor the repeats of a cell that spans.

    Each of `running` is a different view of the same lines. A line is excused only if most of its words are there.
    """
    unpaired = Counter(words[index] for gap in gaps for index in gap)
    excused: Counter[str] = Counter()
    for phrases in running:
        left = unpaired.copy()
        for phrase in phrases:
            there = Counter({word: min(count, left[word]) for word, count in Counter(phrase).items()})
            if 2 * there.total() > len(phrase):
                left.subtract(there)
        excused |= unpaired - left
    excused += _counted(spanned)
    kept: list[list[int]] = [[] for _ in gaps]
    # Gaps that are all excusable go first, so that a header is not charged for a word that junk has too.
    for number in sorted(range(len(gaps)), key=lambda number: not all(excused[words[at]] for at in gaps[number])):
        for index in gaps[number]:
            if excused[words[index]]:
                excused[words[index]] -= 1
            else:
                kept[number].append(index)
    return kept


def _text_differences(
    wanted: list[str], found: list[str], missing: list[list[int]], extra: list[list[int]]
) -> Iterator[Difference]:
    for lacking, added in zip(missing, extra, strict=True):
        if lacking or added:
            kind = "changed" if lacking and added else "missing" if lacking else "extra"
            expected, actual = " ".join(wanted[at] for at in lacking), " ".join(found[at] for at in added)
            yield Difference("Text", kind, expected, actual, len(lacking) + len(added))
