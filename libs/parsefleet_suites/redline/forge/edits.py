"""Finds a document's edits: each stretch of struck text, with whatever replaces it, widened to whole words."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import compress, groupby, islice

from parsefleet.text.letters import letters
from parsefleet.text.quoted_questions import LIST_LABEL
from parsefleet.text.words import WORD, joins
from parsefleet_suites.redline.forge.redline import Mark, Redline, Table, paragraphs

WALL = "\f"
"""Separates the body from a note, a text box or a running line. No edit or quotation crosses it."""

_ADDED_NOT = re.compile(r"\b(?:not|never)\b", re.IGNORECASE)
_MAX_WORDS_FROM_NOT = 8
_MIN_WORDS_APART = 3  # Edits that are closer leave little to quote between them, and read as one.
_MAX_HEADING_CHARS = 120  # Contracts often give whole clauses a heading's style, for its numbering.
_LABEL = re.compile(rf" *{LIST_LABEL} *")
_PAUSE = re.compile(r"[.;”\"]\W* \w")
_CONNECTORS = set(".,'’-‑/")  # Within a word, as in 2.5, party's and thirty-five.


@dataclass(frozen=True)
class Edit:
    """A range of a `MarkedText`."""

    start: int
    end: int


@dataclass(frozen=True)
class ParagraphRange:
    """A paragraph's range in a `MarkedText`, without its line feed."""

    start: int
    end: int
    words_start: int
    """After its number or letter, if it has one."""
    is_heading: bool
    in_table: bool
    opens_row: bool
    can_be_asked: bool
    """Not if the PDF misprints it, or if it is a header or footer, which many parsers leave out on purpose."""


class MarkedText:
    """A redline as one string, as printed, with a mark for each character. A line feed ends each paragraph."""

    def __init__(self, redline: Redline) -> None:
        texts: list[str] = []
        self.marks: list[Mark] = []
        self.paragraphs: list[ParagraphRange] = []
        rows = (row for block in redline.blocks if isinstance(block, Table) for row in block.rows)
        row_openers = {id(next(paragraphs(block for cell in row for block in cell), None)) for row in rows}
        story = 0
        for paragraph in paragraphs(redline.blocks):
            wall = f"{WALL}\n" if paragraph.story != story else ""
            story, start = paragraph.story, len(self.marks) + len(wall)
            for text, mark in [
                (wall, Mark.KEPT),
                *((re.sub(r"\s", " ", text), mark) for text, mark in paragraph.pieces),
                ("\n", Mark.KEPT),
            ]:
                texts.append(text)
                self.marks += [mark] * len(text)
            line = "".join(texts[-len(paragraph.pieces) - 1 :])
            label = None if paragraph.in_table else _LABEL.match(line)
            agreed = "".join(piece.text for piece in paragraph.pieces if not piece.mark.struck)
            is_title = label is not None and (line[label.end() :].istitle() or agreed.istitle())
            self.paragraphs.append(
                ParagraphRange(
                    start,
                    len(self.marks) - 1,
                    words_start=start + (label.end() if label else 0),
                    is_heading=(paragraph.heading_level > 0 or is_title) and len(line) <= _MAX_HEADING_CHARS,
                    in_table=paragraph.in_table,
                    opens_row=id(paragraph) in row_openers,
                    can_be_asked=not (paragraph.left_out or paragraph.is_running),
                )
            )
        self.text = "".join(texts)
        self.struck = [mark.struck for mark in self.marks]

    def paragraph_number(self, position: int) -> int:
        return max(bisect_right(self.paragraphs, position, key=lambda paragraph: paragraph.start) - 1, 0)

    def paragraph_at(self, position: int) -> ParagraphRange:
        return self.paragraphs[self.paragraph_number(position)]

    def can_be_asked(self, start: int, end: int) -> bool:
        """Whether a question may touch this range."""
        touched = self.paragraphs[self.paragraph_number(start) : self.paragraph_number(end - 1) + 1]
        return all(paragraph.can_be_asked for paragraph in touched)

    def characters(self, start: int, end: int, keeps: Callable[[Mark], bool]) -> str:
        """Returns the characters of a range whose marks `keeps` accepts, with their white space as it is."""
        return "".join(compress(self.text[start:end], map(keeps, self.marks[start:end])))

    def reading(self, start: int, end: int, keeps: Callable[[Mark], bool] = lambda _: True) -> str:
        """As `characters`, single-spaced. By default that is the text as printed."""
        return " ".join(self.characters(start, end, keeps).split())

    def agreed(self, start: int, end: int) -> str:
        """Returns a range with its changes accepted."""
        return self.reading(start, end, lambda mark: not mark.struck)

    def old(self, start: int, end: int) -> str:
        """Returns a range with its changes rejected."""
        return self.reading(start, end, lambda mark: mark not in (Mark.INSERTED, Mark.WITHDRAWN))

    def is_word_edge(self, position: int) -> bool:
        """Whether a cut here splits no word, as printed or as agreed."""
        before, after = range(position - 1, -1, -1), range(position, len(self.text))
        live = ((index for index in side if not self.struck[index]) for side in (before, after))
        return not self._splits_word(before, after) and not self._splits_word(*live)

    def _splits_word(self, before: Iterable[int], after: Iterable[int]) -> bool:
        (left, far_left), (right, far_right) = (
            [*(self.text[index] for index in islice(side, 2)), "", ""][:2] for side in (before, after)
        )
        if joins(left):
            return joins(right) or (right in _CONNECTORS and joins(far_right))
        return left in _CONNECTORS and joins(far_left) and joins(right)


def find_edits(marked: MarkedText, min_words_apart: int = _MIN_WORDS_APART) -> list[Edit]:
    """Returns each struck stretch, widened to its replacement and to whole words. Close ones become one."""
    edits: list[Edit] = []
    for start, end in _struck_stretches(marked):
        if edits and end <= edits[-1].end:
            continue
        edit = _with_added_not(marked, _widened(marked, start, end))
        while edits and _are_one(marked, edits[-1], edit, min_words_apart):
            earlier = edits.pop()
            edit = Edit(min(earlier.start, edit.start), edit.end)
        edits.append(edit)
    return [_with_symbols(marked, edit) for edit in edits]


def _are_one(marked: MarkedText, earlier: Edit, later: Edit, min_words_apart: int) -> bool:
    """Whether two edits are close. Across paragraphs or cells, only deletions with nothing between them are."""
    between = marked.text[earlier.end : later.start]
    if "\n" not in between:
        return len(WORD.findall(between)) < min_words_apart and not _PAUSE.search(between)
    last_line = max(earlier.start, marked.paragraph_at(earlier.end - 1).start)
    return WALL not in between and not letters(marked.agreed(last_line, later.end))


def _with_added_not(marked: MarkedText, edit: Edit) -> Edit:
    """Widens an edit to an inserted "not" nearby, which strikes nothing and so cannot be asked about alone."""
    start, end = edit.start, edit.end
    for found in _ADDED_NOT.finditer(marked.text, max(start - 100, 0), end + 100):
        between = marked.text[found.end() : edit.start] + marked.text[edit.end : found.start()]
        near = len(WORD.findall(between)) <= _MAX_WORDS_FROM_NOT and not re.search(r"[.;!?]\s|\n", between)
        if near and marked.marks[found.start()] is Mark.INSERTED and marked.is_word_edge(found.end()):
            start, end = min(start, found.start()), max(end, found.end())
    return Edit(start, end)


def _struck_stretches(marked: MarkedText) -> Iterator[tuple[int, int]]:
    start = 0
    for struck, run in groupby(marked.struck):
        end = start + sum(1 for _ in run)
        if struck:
            yield start, end
        start = end


def _widened(marked: MarkedText, start: int, end: int) -> Edit:
    start, end = _past_insertion(marked, start - 1, -1) + 1, _past_insertion(marked, end, 1)
    while not marked.is_word_edge(start):
        start -= 1
    while not marked.is_word_edge(end):
        end += 1
    return Edit(start, end)


def _past_insertion(marked: MarkedText, first: int, step: int) -> int:
    """The first position beyond the insertion that touches a strike on this side, across spaces only."""
    beyond = position = first
    while 0 <= position < len(marked.text):
        if marked.marks[position] is Mark.INSERTED:
            beyond = position + step
        elif marked.text[position] != " ":
            break
        position += step
    return beyond


def _with_symbols(marked: MarkedText, edit: Edit) -> Edit:
    """Widens a replacement to its currency or per cent sign, and to close the bracket that it opens."""
    agreed = marked.agreed(edit.start, edit.end)
    if not letters(agreed):
        return edit
    before, open_brackets = marked.text[edit.start - 1 : edit.start], agreed.count("(") - agreed.count(")")
    start = edit.start
    if before in set("$€£¥") or (before == "(" and open_brackets < 0):
        start -= 1
    sign = re.match(" ?%", marked.text[edit.end : edit.end + 2])
    end = edit.end + (sign.end() if sign else 0)
    if marked.text[end : end + 1] == ")" and open_brackets > 0:
        end += 1
    return Edit(start, end)
