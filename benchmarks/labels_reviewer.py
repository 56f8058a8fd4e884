"""A simulated reviewer, who answers items from DP-Bench's labels. It shares no cleaning of text with the suite."""

import html
import re
import unicodedata
from functools import cache
from itertools import pairwise
from pathlib import Path

from parsefleet.text.tables import read_tables
from parsefleet_suites.unlabelled.items import Item

_TAG = re.compile(r"</?[a-z]+(?: [^<>]*)?>")
_WORD = re.compile(r"(?:(?<!\w)-)?\d+(?:[.,]\d+)*|[^\W\d_]+")


def is_true(item: Item, dpbench: Path) -> bool:
    text, headings, neighbours = _labels(dpbench / "ground-truth/markdown" / f"{Path(item.document).stem}.md")
    if item.kind == "cells":
        return (item.direction, _plain(item.first), _plain(item.second)) in neighbours
    if item.kind == "heading":
        return _plain(item.text) in headings
    return item.kind == "text" and f" {_plain(item.text)} " in text  # These pages have no strikes.


@cache
def _labels(file: Path) -> tuple[str, set[str], set[tuple[str, str, str]]]:
    markdown = file.read_text("utf-8")
    neighbours = {
        (direction, _plain(first.text), _plain(second.text))
        for table in read_tables(markdown)
        for direction, lines in (("right", table.grid), ("below", zip(*table.grid, strict=True)))
        for line in lines
        for first, second in pairwise(line)
        if first is not second
    }
    return f" {_plain(markdown)} ", set(map(_plain, re.findall(r"^#+ (.*)", markdown, re.MULTILINE))), neighbours


def _plain(text: str) -> str:
    """Words and numbers, without case, punctuation or the hyphens within and between words."""
    text = unicodedata.normalize("NFKC", html.unescape(_TAG.sub(" ", text))).casefold().replace("\N{MINUS SIGN}", "-")
    return " ".join(_WORD.findall(re.sub(r"(?<=[^\W\d])-\s*(?=[^\W\d])", "", text)))
