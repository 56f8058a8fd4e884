"""The headings that a PDF itself states, in its outline or its tags. Either can be wrong or out of date."""

import html
import re
from collections import defaultdict
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import pymupdf

_TAGGED_PAGES = 3  # Tags cost a second run of a page, and the first few show which style has which level.
_HEADING = re.compile(r"<h([1-6])>(.*?)</h\1>", re.DOTALL)
_MARKUP = re.compile(r"<[^>]*>")


class StatedHeading(NamedTuple):
    level: int
    """From 1."""
    text: str


def stated_headings(document: "pymupdf.Document") -> dict[int, list[StatedHeading]]:
    """Returns the headings by page, from 0: those of the outline, or without one, those tagged on the first pages."""
    import pymupdf

    headings = defaultdict(list)
    try:
        for level, text, number in document.get_toc():
            headings[number - 1].append(StatedHeading(level, text))
        if headings or document.xref_get_key(document.pdf_catalog(), "StructTreeRoot")[0] == "null":
            return headings
        for page in document.pages(0, min(_TAGGED_PAGES, len(document))):
            tagged = page.get_textpage(flags=pymupdf.TEXT_COLLECT_STRUCTURE).extractHTML()
            for level, text in _HEADING.findall(tagged):
                headings[page.number].append(StatedHeading(int(level), html.unescape(_MARKUP.sub("", text))))
    except (RuntimeError, ValueError, pymupdf.mupdf.FzErrorBase):  # The pages can be read without them.
        return {}
    return headings
