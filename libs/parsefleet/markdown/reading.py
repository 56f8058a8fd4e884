"""Reads one output as a row of words, with the places of its paragraphs, headings and cells among them."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, dropwhile, groupby, pairwise, product
from typing import NamedTuple

from parsefleet.markdown.document import Document, Heading
from parsefleet.markdown.running import Lines, is_page_number
from parsefleet.markdown.words import words_of
from parsefleet.text.letters import letters
from parsefleet.text.markup import read_spans
from parsefleet.text.plain import fold, has_words
from parsefleet.text.tables import Table

Words = tuple[str, ...]
MarginRows = Sequence[Sequence[str]] | None
"""A page's running text, as its PDF shows it. None without a text layer."""

RUN_WORDS = 3
"""How many words in a row make a fact of text."""

_PLACEHOLDER = re.compile(
    r"^[ \t*_]*+\[(?:image|picture|figure|photo|logo|img)(?:[ _]?\d*|:[^\]\n]*)\][ \t\r*_]*$"
    r"|<img>[^<>]*</img>"  # A model's description of a picture.
    r"|^\{\d+\}-{10,}\r?$",  # Marker's line between two pages.
    re.IGNORECASE | re.MULTILINE,
)
# The forms of a strike that `fold` would leave in the words.
_STRIKE_MARKUP = re.compile(
    r"[\u0335\u0336]|\\(?:sout|st|xout|cancel)(?=\{)|\{(?:--|\+\+)|(?:--|\+\+)\}|~>(?=[^~]*~~\})"
)
_MAY_STRIKE = re.compile(r"~~|<(?:del|s|strike)\b|line-through|(?:class|type)\s*=|[\u0335\u0336]|\{--|\\[csx]", re.I)
_PARAGRAPH_BREAK = re.compile(r"\n[ \t]*\n")
_BROKEN_WORD = re.compile(r"[^\W\d_][-\u00ad\u2010\u2011][*_~]{0,4}\Z")
_CAPTION = re.compile(r"<caption\b[^<>]*>((?:(?!</?caption)[\s\S])*)</caption>", re.IGNORECASE)
_SIGNED_CELL = re.compile(r"- [^\w-]?(\d[\d.,]*)\W*|\((\d+)\)")
_UNITS = frozenset("%$£¥₹")  # Each is part of its number. A euro sign can stand on either side, and so is a word.
_SPACE_BY_UNIT = re.compile(r"(?<=[\d)]) (?=%)|(?<=[$£¥₹]) (?=[-(.]?\d)")
_TICKS = re.compile("[✓✔✗✘☐☑☒]")
_PLAIN_TICKS = str.maketrans("✔✘", "✓✗")
_LONGEST_PAGE_NUMBER = 30  # Characters.
_LONGEST_CACHED = 200


class Block(NamedTuple):
    """A paragraph, a heading or a cell: its Markdown, and where its words start and stop among the output's."""

    source: str
    start: int
    stop: int


class Strike(NamedTuple):
    """A struck passage: its plain text, its words, and about where they start among the output's."""

    text: str
    words: Words
    start: int

    def runs(self) -> Iterable[Words]:
        return runs_of(self.words) if len(self.words) >= RUN_WORDS else [self.words]


class _Slot(NamedTuple):
    """A place in a table. It has a cell, or else it may belong to the nearest cell to its left or above it."""

    cell: Block | None
    left: str
    above: str


_OUTSIDE = _Slot(None, "", "")


class Reading:
    """One output, the same in every dialect of Markdown.

    A merged cell can be written as a span, as repeats or as blanks, and neither of the last two can be told from cells
    that really are equal or empty. So a cell that repeats its neighbour counts as blank, and a blank as doubtful.
    """

    def __init__(self, markdown: str, margin_rows: MarginRows) -> None:
        self._markdown = markdown = _PLACEHOLDER.sub("", markdown)
        self.document = Document(_STRIKE_MARKUP.sub("", markdown))
        self.lines = Lines(self.document, has_text_layer=margin_rows is not None)
        self.words: list[str] = []
        self.blocks: list[Block] = []
        self.headings: list[Block] = []
        self.lone: list[Block] = []
        """The blocks that are no cells."""
        self.page_breaks: set[int] = set()
        """The places of form feeds. A place is the index of the word that follows."""
        self.broken: set[int] = set()
        """The places after a hyphen that ends a block."""
        self.blanks: dict[int, list[tuple[Words, ...]]] = defaultdict(list)
        """By place: for each blank cell there, the words that it may stand for."""
        self.neighbours: dict[Words, tuple[Block, Block]] = {}
        """By the key of their fact: direction, first and second."""
        self.doubtful_neighbours: set[Words] = set()
        self.running_lines = self.lines.running(margin_rows or (), ())
        self._read()

    def words_in(self, block: Block) -> Words:
        return tuple(self.words[block.start : block.stop])

    def strikes(self) -> list[Strike]:
        """Returns each struck passage. Only a live word ends one, and no break in the markup."""
        if not _MAY_STRIKE.search(self._markdown):
            return []
        spans = read_spans(self._markdown if _STRIKE_MARKUP.search(self._markdown) else self.document.text)
        if not any(span.struck for span in spans):
            return []
        # Letters count the way through the output, since a strike may cut a word in two.
        ends, done, strikes = list(accumulate(len(letters(word)) for word in self.words)), 0, []
        for is_live, group in groupby(spans, lambda span: not span.struck and has_words(span.text)):
            text = "".join(span.text if span.struck or is_live else " " for span in group)
            if not is_live and (words := read_words(text)):
                strikes.append(Strike(text, words, bisect_right(ends, done)))
            done += len(letters(text))
        return strikes

    def _read(self) -> None:
        text, done = self.document.text, 0
        for start, end, part in sorted(self._parts(), key=lambda part: part[:2]):
            if start < done and not isinstance(part, Table):
                continue  # A heading within a cell is that cell's text.
            self._add_prose(text[done:start])
            done = max(done, end)
            if isinstance(part, Table):
                self._add_table(part)
            elif isinstance(part, Heading):
                self.headings.append(self._add(part.source, read_words(part.source)))
                self.lone.append(self.headings[-1])
            elif part == "\f":
                self.page_breaks.add(len(self.words))
            else:
                self._add_prose(part)
        self._add_prose(text[done:])

    def _parts(self) -> Iterator[tuple[int, int, Table | Heading | str]]:
        """Yields all that is no ordinary prose, with its offsets: tables, headings, and lines that stand alone."""
        document = self.document
        yield from ((table.start, table.start + len(table.source), table) for table in document.tables)
        yield from ((*heading.span, heading) for heading in document.headings)
        for index, line in enumerate(document.lines):
            is_apart = index in document.prose and (
                index in self.running_lines or (len(line) <= _LONGEST_PAGE_NUMBER and is_page_number(line.strip()))
            )
            if is_apart or line == "\f":
                yield document.line_starts[index], document.line_starts[index] + len(line), line

    def _add_prose(self, text: str) -> None:
        pieces: list[str] = []
        paragraphs = [piece.rstrip() for piece in _PARAGRAPH_BREAK.split(text) if piece.strip()]
        for number, paragraph in enumerate(paragraphs, 1):
            pieces.append(paragraph)
            is_broken = _BROKEN_WORD.search(paragraph[-8:])
            if is_broken and number < len(paragraphs):
                continue  # The word may go on in the next paragraph.
            source, pieces = "\n\n".join(pieces), []
            if words := read_words(source):
                self.lone.append(self._add(source, words))
                if is_broken:
                    self.broken.add(len(self.words))

    def _add(self, source: str, words: Words) -> Block:
        self.blocks.append(Block(source, len(self.words), len(self.words) + len(words)))
        self.words += words
        return self.blocks[-1]

    def _add_table(self, table: Table) -> None:
        if caption := _CAPTION.search(table.source):
            self._add_prose(caption[1])
        rows = self._add_cells(table)
        for direction, lines in (("right", rows), ("below", list(zip(*rows, strict=True)))):
            for first, second in (pair for line in lines for pair in pairwise(line)):
                if first.cell and second.cell:
                    self.neighbours.setdefault((direction, first.left, second.left), (first.cell, second.cell))
                else:
                    pairs = product((first.left, first.above), (second.left, second.above))
                    self.doubtful_neighbours.update((direction, *pair) for pair in pairs if all(pair))

    def _add_cells(self, table: Table) -> list[list[_Slot]]:
        """Adds a table's words row by row, and returns its slots."""
        read = {cell: cell_words(cell.text) for cell in {cell for row in table.grid for cell in row}}
        keys = {cell: " ".join(words) for cell, words in read.items()}
        words_by_key = {keys[cell]: words for cell, words in read.items()}
        # A pipe table must have a header, so one without has blank rows on top.
        grid = list(dropwhile(lambda cells: not any(map(keys.get, cells)), table.grid))
        rows: list[list[_Slot]] = []
        for number, cells in enumerate(grid):
            row: list[_Slot] = []
            for column, cell in enumerate(cells):
                left, above = (row[-1] if row else _OUTSIDE).left, (rows[-1][column] if rows else _OUTSIDE).above
                written_left = keys[cells[column - 1]] if column else ""
                written_above = keys[grid[number - 1][column]] if number else ""
                if keys[cell] in ("", left, above, written_left, written_above):
                    row.append(_Slot(None, left, above))
                    self.blanks[len(self.words)].append(tuple(words_by_key[key] for key in (left, above) if key))
                else:
                    row.append(_Slot(self._add(cell.text, read[cell]), keys[cell], keys[cell]))
            rows.append(row)
        return rows


def runs_of(words: Sequence[str]) -> Iterator[Words]:
    """Yields every three words in a row."""
    return zip(words, words[1:], words[2:], strict=False)


def read_words(markdown: str) -> Words:
    """Returns a text's words. Those of short texts are remembered, since cells and labels recur."""
    return _cached_words(markdown) if len(markdown) <= _LONGEST_CACHED else _words(markdown)


def _words(markdown: str) -> Words:
    words = words_of(markdown)
    return tuple(words if _UNITS.isdisjoint(words) else _SPACE_BY_UNIT.sub("", " ".join(words)).split())


_cached_words = lru_cache(maxsize=4096)(_words)


def cell_words(source: str) -> Words:
    """Returns a cell's words. Alone in a cell, `- 5` and `(5)` are negative, and a tick is a word."""
    words = read_words(source)
    if not words:
        return tuple(tick.translate(_PLAIN_TICKS) for tick in _TICKS.findall(fold(source))) if source else ()
    if len(words) <= 2 and not source.isalnum() and (signed := _SIGNED_CELL.fullmatch(fold(source))):
        digits = signed[1] or signed[2]
        return tuple(word.replace(digits, f"-{digits}" if signed[1] else f"({digits})") for word in words)
    return words
