"""Reads Markdown or HTML as its words, tables and headings."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from parsefleet.markdown.markup import without_wordless_markup
from parsefleet.markdown.words import words_of
from parsefleet.text.tables import Table, read_tables

_FENCE = re.compile(r"\s*(`{3,}|~{3,})\s*([\w+-]*)\s*")
_WRAPPERS = ("markdown", "md", "html")
_MARKED_HEADING = re.compile(r"\s*(#{1,6})\s(.*)")
_UNDERLINE = re.compile(r"\s*(={2,}|-{3,})\s*")
LIST_ITEM = re.compile(r"\s*[-*•]\s")
_HTML_HEADING = re.compile(r"<h([1-6])(?:\s[^<>]*)?>((?:(?!</?h[1-6])[\s\S])*)</h[1-6]\s*>", re.IGNORECASE)


@dataclass(frozen=True)
class Heading:
    level: int
    source: str
    words: list[str]
    span: tuple[int, int]
    """Its start and end in the document's `text`, with its markup."""


class Document:
    """A reference or an output."""

    def __init__(self, markdown: str) -> None:
        self.lines, self._code = _without_fences(without_wordless_markup(markdown).split("\n"))
        self.text = "\n".join(self.lines)
        """The Markdown without comments, pictures, links' targets and other markup that holds no text of the page."""
        self.tables: list[Table] = read_tables(self.text)
        self.headings: list[Heading] = []
        self.prose: dict[int, str] = {}
        """The lines that are not blank, and outside tables and headings, by their indexes."""
        self._read_blocks()

    @cached_property
    def words(self) -> list[str]:
        return words_of(self.text)

    def _read_blocks(self) -> None:
        taken = {index for table in self.tables for index in self.line_span(table.start, len(table.source))}
        found = []
        for tag in _HTML_HEADING.finditer(self.text):
            span = self.line_span(tag.start(), len(tag[0]))
            found.append(Heading(int(tag[1]), tag[2].strip(), words_of(tag[2]), tag.span()))
            taken.update(span)
        for span, level, source in self._markdown_headings(taken | self._code):
            offsets = self.line_starts[span.start], self.line_starts[span.stop] - 1
            found.append(Heading(level, source.strip(), words_of(source), offsets))
            taken.update(span)
        self.headings = [heading for heading in sorted(found, key=lambda heading: heading.span) if heading.words]
        self.prose = {index: line for index, line in enumerate(self.lines) if index not in taken and line.strip()}

    def _markdown_headings(self, skipped: set[int]) -> Iterator[tuple[range, int, str]]:
        """Yields each heading that has `#` before it or a line under it, as its lines, its level and its text."""
        start = 0  # Of the paragraph.
        for index, line in enumerate(self.lines):
            if index in skipped or not line.strip():
                pass
            elif marked := _MARKED_HEADING.match(line):
                yield range(index, index + 1), len(marked[1]), marked[2]
            elif not _UNDERLINE.fullmatch(line):
                continue
            elif (above := self.lines[start:index]) and not any(map(LIST_ITEM.match, above)):
                yield range(start, index + 1), 1 if "=" in line else 2, " ".join(above)
            start = index + 1

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self.lines)]

    def line_span(self, start: int, length: int) -> range:
        """Returns the indexes of the lines that a piece of `text` touches."""
        return range(bisect_right(self.line_starts, start) - 1, bisect_left(self.line_starts, start + length))


def _without_fences(lines: list[str]) -> tuple[list[str], set[int]]:
    """Blanks the lines that open and close code. Returns the lines, and the indexes of those that are code.

    A fence around the whole document, or one that holds Markdown or HTML, is a model's habit and marks no code.
    """
    fences = {index: fence for index, line in enumerate(lines) if (fence := _FENCE.fullmatch(line))}
    filled = [index for index, line in enumerate(lines) if line.strip()]
    code: set[int] = set()
    opened, is_wrapped = None, False
    for index, fence in fences.items():
        if opened is not None:
            if not fence[2] and fence[1].startswith(fences[opened][1]):
                code.update(range(opened, index))
                opened = None
        elif fence[2].lower() in _WRAPPERS or (index == filled[0] and not fence[2] and filled[-1] in fences):
            is_wrapped = True
        elif is_wrapped and not fence[2]:
            is_wrapped = False
        else:
            opened = index
    return ["" if index in fences else line for index, line in enumerate(lines)], code
