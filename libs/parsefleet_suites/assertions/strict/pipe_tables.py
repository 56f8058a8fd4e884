"""Finds pipe tables: those of GitHub's Markdown, and rows with outer pipes that lack the rule under the header."""

import re
from collections.abc import Iterator
from itertools import groupby

from parsefleet import limits
from parsefleet_suites.assertions.strict.written import WrittenCell, WrittenRow, WrittenTable

_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_PIPE = re.compile(r"(?<!\\)\|")
_RULE = re.compile(r":?-+:?")
_LONG_RULE = re.compile(r":?-{3,}:?")


def pipe_tables(markdown: str, start: int, end: int) -> Iterator[WrittenTable]:
    for has_pipe, group in groupby(_LINE.finditer(markdown, start, end), lambda line: bool(_PIPE.search(line[0]))):
        if has_pipe:
            yield from _tables(list(group))


def _tables(lines: list[re.Match[str]]) -> Iterator[WrittenTable]:
    rule = next((index for index in range(1, len(lines)) if _is_rule(lines[index][0], _RULE)), None)
    if rule is None:
        for is_fenced, group in groupby(lines, lambda line: _is_fenced(line[0])):
            if is_fenced and len(run := list(group)) > 1:
                yield _table(run[:1], run[1:], run)
        return
    first = rule - 1
    while first and _is_fenced(lines[first - 1][0]):
        first -= 1
    if rule - first > 1 and not _is_rule(lines[rule][0], _LONG_RULE):
        yield _table(lines[first : first + 1], lines[first + 1 :], lines[first:])  # The dashes are a row of values.
    else:
        yield _table(lines[first:rule], lines[rule + 1 :], lines[first:])


def _table(head: list[re.Match[str]], body: list[re.Match[str]], lines: list[re.Match[str]]) -> WrittenTable:
    # The syntax demands a header, so a table that has none is written with a blank one.
    rows = [_row(line, is_heading=True) for line in head if any(_texts(line[0]))]
    rows += [_row(line, is_heading=False) for line in body if not _is_rule(line[0], _LONG_RULE)]
    return WrittenTable(lines[0].start(), _end(lines[-1]), rows)


def _row(line: re.Match[str], is_heading: bool) -> WrittenRow:
    return WrittenRow(line.start(), _end(line), [WrittenCell(text, is_heading) for text in _texts(line[0])])


def _end(line: re.Match[str]) -> int:
    return line.start() + len(line[0].rstrip())


def _texts(line: str) -> list[str]:
    texts = _PIPE.split(line.strip().removeprefix("|"))
    if len(texts) > 1 and not texts[-1]:
        texts.pop()
    return [text.strip().replace("\\|", "|") for text in texts[: limits.MAX_TABLE_COLUMNS]]


def _is_rule(line: str, dashes: re.Pattern[str]) -> bool:
    return "-" in line and all(dashes.fullmatch(text) for text in _texts(line))


def _is_fenced(line: str) -> bool:
    return line.lstrip().startswith("|") and line.rstrip().endswith("|")
