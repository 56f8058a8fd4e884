"""Finds HTML tables in Markdown, in one pass. An HTML parser would lose their offsets, and misread `a<b` in prose."""

import re

from parsefleet_suites.assertions.strict.written import WrittenCell, WrittenRow, WrittenTable

_TAG = re.compile(r"<(/?)(table|thead|tbody|tfoot|tr|td|th)(?=[\s/>])([^<>]*)>", re.IGNORECASE)
_SPAN = re.compile(r"""(?<![\w-])(row|col)span\s*=\s*\\?["']?\s*(\d{1,9})""", re.IGNORECASE)
_BLANK_LINE = re.compile(r"\n[ \t\r]*\n")
_MAX_NESTING = 8


def html_tables(markdown: str) -> list[WrittenTable]:
    """A table within a cell is a table of its own, and no part of that cell's text."""
    readers: list[_Reader] = []
    unclosed: list[_Reader] = []
    position = 0
    for tag in _TAG.finditer(markdown):
        is_end, name = bool(tag[1]), tag[2].lower()
        if unclosed:
            unclosed[-1].add_text(markdown[position : tag.start()])
        position = tag.end()
        if name == "table" and not is_end:
            if unclosed and (not unclosed[-1].is_in_cell or len(unclosed) == _MAX_NESTING):
                unclosed.pop().break_off()
            readers.append(_Reader(tag))
            unclosed.append(readers[-1])
        elif unclosed:
            unclosed[-1].add_tag(tag, name, is_end)
            if name == "table":
                unclosed.pop()
    if unclosed:
        unclosed[-1].add_text(markdown[position:])
    for reader in unclosed:
        reader.break_off()
    return [reader.table for reader in readers]


class _Reader:
    def __init__(self, start_tag: re.Match[str]) -> None:
        self.table = WrittenTable(start_tag.start(), start_tag.end())
        self.is_in_cell = False
        self._is_in_row = False
        self._is_in_head = False
        self._pieces: list[str] = []

    def add_text(self, text: str) -> None:
        if self.is_in_cell:
            self._pieces.append(text)

    def add_tag(self, tag: re.Match[str], name: str, is_end: bool) -> None:
        self._end_cell(" ".join(self._pieces))
        self.table.end = tag.end()
        is_cell = name in ("td", "th")
        if self._is_in_row:
            self.table.rows[-1].end = tag.end() if is_cell or (is_end and name == "tr") else tag.start()
        if not is_end and (name == "tr" or (is_cell and not self._is_in_row)):
            self.table.rows.append(WrittenRow(tag.start(), tag.end()))
            self._is_in_row = True
        elif not is_cell:
            self._is_in_row = False
        if name in ("thead", "tbody", "tfoot"):
            self._is_in_head = name == "thead" and not is_end
        if is_cell and not is_end:
            spans = {axis.lower(): int(count) for axis, count in _SPAN.findall(tag[3])}
            cell = WrittenCell("", name == "th" or self._is_in_head, spans.get("row", 1), spans.get("col") or 1)
            self.table.rows[-1].cells.append(cell)
            self.is_in_cell = True

    def break_off(self) -> None:
        """A table that never ends must not swallow the rest of the page, so its last cell ends at a blank line."""
        if self.is_in_cell:
            text = _BLANK_LINE.split(self._pieces[0], maxsplit=1)[0]
            self.table.end = self.table.rows[-1].end = self.table.end + len(text)
            self._end_cell(text)

    def _end_cell(self, text: str) -> None:
        if self.is_in_cell:
            self.table.rows[-1].cells[-1].text = text
        self.is_in_cell, self._pieces = False, []
