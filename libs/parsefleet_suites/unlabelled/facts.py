"""Breaks an output into facts: small statements that a person can check at a glance."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from parsefleet.markdown.document import Document
from parsefleet.markdown.running import Lines
from parsefleet.markdown.words import words_of

Kind = Literal["text", "cells", "heading", "struck"]
KINDS: tuple[Kind, ...] = ("text", "cells", "heading", "struck")
RUN_WORDS = 3
"""How many words in a row make a fact of text."""


class Fact(NamedTuple):
    """What an output says of its page, whatever its markup.

    Stored answers find their facts by `key`. So a change to how keys are made loses users' answers.
    """

    kind: Kind
    key: tuple[str, ...]


Stated = dict[Fact, int]
"""One output's facts. For words in a row, the number is the first one's place among the output's words."""


class PageOutputs(NamedTuple):
    """What the parsers made of one page."""

    margin_rows: Sequence[Sequence[str]] | None
    """Its running text, as the PDF shows it. None without a text layer."""
    texts: Sequence[str | None]
    """By column. Empty for a parse that failed, and None for one that has no result."""


def stated_facts(pages: Sequence[PageOutputs]) -> list[list[Stated | None]]:
    """Returns each output's facts, by page and column."""
    return [[None if text is None else _facts(text, page.margin_rows) for text in page.texts] for page in pages]


def _facts(markdown: str, margin_rows: Sequence[Sequence[str]] | None) -> Stated:
    document = Document(markdown)
    running = Lines(document, margin_rows is not None).running(margin_rows or (), ())
    words = words_of("\n".join(line for index, line in enumerate(document.lines) if index not in running))
    facts = {Fact("text", tuple(words[at : at + RUN_WORDS])): at for at in range(len(words) - RUN_WORDS + 1)}
    for table in document.tables:
        rows = [["".join(words_of(cell.text)) for cell in row] for row in table.grid]
        for direction, lines in (("right", rows), ("below", zip(*rows, strict=True))):
            pairs = (pair for line in lines for pair in pairwise(line) if all(pair) and pair[0] != pair[1])
            facts |= {Fact("cells", (direction, *pair)): 0 for pair in pairs}
    return facts | {Fact("heading", ("".join(heading.words),)): 0 for heading in document.headings}
