"""Lays out a page as plain text for a terminal, or as Markdown."""

import io
import re
from collections.abc import Iterator

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table

from parsefleet_scorer.render.page import Grid, Page
from parsefleet_scorer.render.wording import to_type

_UNLIMITED = 10_000
_GUTTER = 2
_RULE_UNDER_HEADER = box.Box("    \n    \n ── \n    \n    \n    \n    \n    \n")


def as_table(page: Page, width: int) -> str:
    """Lays out a page for a terminal of this width. Zero lets it be as wide as it needs."""
    width = width or _UNLIMITED
    text = io.StringIO()
    # In a notebook, rich would display the text in the cell, and write none to the file.
    console = Console(
        file=text, force_jupyter=False, width=_UNLIMITED, color_system=None, markup=False, emoji=False, highlight=False
    )
    paragraphs = [page.title, page.warning, *page.summary, "\n".join(page.facts)]
    console.print(*filter(None, paragraphs), sep="\n\n", width=width)
    for grid in page.grids:
        console.print()
        if grid.title:
            console.print(grid.title, width=width)
        for index, columns in enumerate(_column_groups(grid, width)):
            console.print(*([""] if index else []), _terminal_table(grid, columns), sep="")
    console.print()
    notes = Table.grid(padding=(0, 1))
    notes.add_column()
    notes.add_column(overflow="fold")
    for note in page.notes:
        notes.add_row("*", note)
    console.print(notes, width=width)
    if page.command:  # Last, where the eye is, and on one line, so that it can be copied.
        console.print(f"\n{to_type(page.command)}")
    return "".join(f"{line.rstrip()}\n" for line in text.getvalue().rstrip().splitlines())


def _column_groups(grid: Grid, width: int) -> Iterator[list[int]]:
    """Splits a wide table into groups of columns that fit, each led by the labels. No figure is cut short."""
    labels = list(range(grid.labels))
    columns = list(labels)
    for column in range(grid.labels, len(grid.header)):
        if columns != labels and sum(_width(grid, index) + _GUTTER for index in [*columns, column]) - _GUTTER > width:
            yield columns
            columns = list(labels)
        columns.append(column)
    yield columns


def _width(grid: Grid, column: int) -> int:
    return max(map(cell_len, [*grid.header[column].split(), *(row[column] for row in grid.rows)]))


def _terminal_table(grid: Grid, columns: list[int]) -> Table:
    table = Table(box=_RULE_UNDER_HEADER, show_edge=False, padding=(0, _GUTTER - 1, 0, 0), pad_edge=False)
    for column in columns:
        justify = "left" if column < grid.labels else "right"
        table.add_column(grid.header[column], justify=justify, width=_width(grid, column))  # type: ignore[arg-type]
    for row in grid.rows:
        table.add_row(*(row[column] for column in columns))
    return table


def as_markdown(page: Page) -> str:
    blocks = [f"# {_escaped(page.title)}"]
    if page.warning:
        blocks.append(f"> {_escaped_block(page.warning)}")
    blocks += map(_escaped_block, page.summary)
    blocks += [to_type("").rstrip(), f"    {page.command}"] if page.command else []
    blocks += map(_escaped_block, page.facts)
    for grid in page.grids:
        blocks += [f"## {_escaped(grid.title)}", _markdown_table(grid)] if grid.title else [_markdown_table(grid)]
    if page.notes:
        blocks += ["## Notes", "\n".join(f"- {_escaped_block(note)}" for note in page.notes)]
    return "\n\n".join(blocks) + "\n"


def _markdown_table(grid: Grid) -> str:
    rule = ["---"] * grid.labels + ["--:"] * (len(grid.header) - grid.labels)
    label = _as_code if grid.is_quoted else _escaped
    body = ([*map(label, row[: grid.labels]), *map(_escaped, row[grid.labels :])] for row in grid.rows)
    rows = [list(map(_escaped, grid.header)), rule, *body]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _as_code(text: str) -> str:
    """Sets a table's cell as code, between more backticks than it holds in a row."""
    if not text.strip():
        return ""
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    # Readers differ on whether a backslash before the escape of a bar undoes it, so the two are kept apart.
    code = text.replace("\\|", "\\ |").replace("|", "\\|")
    return f"{fence} {code} {fence}" if "`" in code else f"`{code}`"


def _escaped_block(text: str) -> str:
    """Escapes a paragraph, at whose start a name could also open a heading or a list."""
    return re.sub(r"^(\d*)([#+=-]|(?<=\d)[.)])", r"\1\\\2", _escaped(text.strip()))


def _escaped(text: str) -> str:
    """Escapes Markdown, so that names from a dataset stay text.

    A dollar before a digit cannot close a formula, so prices are left readable.
    """
    return re.sub(r"[\\`*\[\]<>|~&]|\$(?!\d)|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)
