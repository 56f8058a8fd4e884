"""What a report says, apart from how a format lays it out."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Grid:
    """A table of text."""

    title: str
    header: list[str]
    rows: list[list[str]]
    labels: int = 1
    """The leading columns that name a row. The rest are figures."""
    is_quoted: bool = False
    """Its labels are documents' own text, which Markdown sets as code so that none becomes a link or a mention."""


@dataclass(frozen=True)
class Page:
    """A report for people, which the terminal, Markdown and plain HTML each lay out."""

    title: str
    summary: list[str]
    facts: list[str]
    grids: list[Grid]
    notes: list[str]
    warning: str | None = None
    """Shown straight under the title."""
    command: str = ""
    """What to type next."""

    def printable(self) -> "Page":
        """A copy without control characters, and without empty tables."""
        grids = [
            Grid(
                printable([grid.title])[0],
                printable(grid.header),
                list(map(printable, grid.rows)),
                grid.labels,
                grid.is_quoted,
            )
            for grid in self.grids
            if grid.rows
        ]
        summary, facts, notes = map(printable, (self.summary, self.facts, self.notes))
        title, command = printable([self.title, self.command])
        return Page(title, summary, facts, grids, notes, self.warning, command)


@dataclass(frozen=True)
class Test:
    """One test case of a JUnit report."""

    group: str
    name: str
    """The same in every build, since CI compares builds by it."""
    outcome: str
    """`passed`, `failure` or `error`."""
    message: str = ""
    details: Sequence[str] = ()


@dataclass(frozen=True)
class View:
    """What the explorer's scripts are given. explorer/web/data.d.ts has its types."""

    data: dict[str, Any]
    parts: Mapping[str, str] = field(default_factory=dict)
    """Packed, by name. See explorer/parts.py."""


@dataclass(frozen=True)
class Output:
    """One report, for every format."""

    data: dict[str, Any]
    """For JSON."""
    rows: Sequence[dict[str, Any]]
    """For CSV."""
    page: Page
    view: Callable[[int], View] | None = None
    """Makes the explorer's data, within a size in bytes. Without it, the HTML is just the page."""
    tests: Sequence[Test] = ()
    """For JUnit. Only a gate has any."""


def printable(texts: Sequence[str]) -> list[str]:
    """Blanks control characters, so that a dataset's words cannot steer a terminal, break a row or reverse figures."""
    return [re.sub(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]", " ", text) for text in texts]
