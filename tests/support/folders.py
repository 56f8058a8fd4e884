"""A small folder of documents whose truth is known, with outputs of several qualities and a reviewer who never errs.

folder = make_folder(tmp_path)
parsefleet.score(suite="unlabelled", dataset=folder.documents, outputs=folder.outputs)
folder.answer(item)  # "yes" or "no", for an item as `review --export` writes it
"""

import random
import re
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path, PurePosixPath

import pymupdf

QUALITIES = {"exact": 0.0, "good": 0.04, "fair": 0.15, "poor": 0.4}
"""By the name of an arm: the share of words that it misreads. It loses headings, tables and strikes twice as often."""
HEADER = "Quarterly Papers"

_SYLLABLES = [first + vowel for first in "bdfgklmnprstvz" for vowel in "aeiou"]
_LEFT, _SIZE, _LINE, _CELL_WIDTH, _WORDS_IN_A_LINE = 72, 11, 16, 130, 9


@dataclass(frozen=True)
class Page:
    """What a page shows, from the top. The struck words are in the first paragraph."""

    heading: list[str]
    paragraphs: list[list[str]]
    table: list[list[str]]
    struck: range

    @property
    def words(self):
        return [*self.heading, *(word for part in (*self.paragraphs, *self.table) for word in part)]


@dataclass(frozen=True)
class Folder:
    documents: Path
    outputs: dict[str, Path]
    truth: dict[str, list[Page]]
    """By each file's stem."""

    @property
    def flags(self):
        """All that `parsefleet score` needs."""
        named = [f"{name}={path}" for name, path in self.outputs.items()]
        return ["--suite", "unlabelled", "--dataset", str(self.documents), "--outputs", *named]

    def answer(self, item):
        pages = self.truth[PurePosixPath(item["document"]).stem]
        shown = [pages[item["page"] - 1]] if item["page"] and len(pages) > 1 else pages
        return "yes" if any(_holds(page, item) for page in shown) else "no"


def make_folder(root, documents=12, pages=1, qualities=QUALITIES, seed=0):
    """Writes `documents/doc-NN.pdf` and `outputs/NAME/doc-NN.md` below `root`. A larger folder starts as a smaller."""
    truth = {
        f"doc-{number:02}": [make_page(f"{seed} {number} {page}") for page in range(pages)]
        for number in range(1, documents + 1)
    }
    folder = Folder(root / "documents", {name: root / "outputs" / name for name in qualities}, truth)
    for path in (folder.documents, *folder.outputs.values()):
        path.mkdir(parents=True, exist_ok=True)
    for stem, its_pages in truth.items():
        (folder.documents / f"{stem}.pdf").write_bytes(as_pdf(its_pages))
        for name, error_rate in qualities.items():
            rng = random.Random(f"{seed} {stem} {name}")
            markdown = "\n".join(as_markdown(page, error_rate, rng) for page in its_pages)
            (folder.outputs[name] / f"{stem}.md").write_text(markdown)
    return folder


def make_page(seed):
    """A page of made-up words. One in two has a table, and one in three has struck words."""
    rng = random.Random(seed)

    def words(count):
        return ["".join(rng.choices(_SYLLABLES, k=rng.randint(2, 3))) for _ in range(count)]

    rows = [[*words(1), str(rng.randint(100, 999)), f"{rng.uniform(-90, 90):.2f}"] for _ in range(3)]
    return Page(
        heading=[word.capitalize() for word in words(3)],
        paragraphs=[words(rng.randint(20, 26)) for _ in range(2)],
        table=[[word.capitalize() for word in words(3)], *rows] if rng.random() < 1 / 2 else [],
        struck=range(3, 6) if rng.random() < 1 / 3 else range(0),
    )


def as_pdf(pages):
    """Draws the pages. If there are several, each has a running header and its number."""
    with pymupdf.open() as document:
        for number, page in enumerate(pages, 1):
            shape = document.new_page().new_shape()
            _draw(page, shape)
            if len(pages) > 1:
                shape.insert_text((_LEFT, 40), HEADER, fontsize=9)
                shape.insert_text((290, 810), str(number), fontsize=9)
            shape.commit()
        return document.tobytes(no_new_id=True)


def as_markdown(page, error_rate=0.0, rng=None):
    """What a parser would make of the page."""
    rng = rng or random.Random(0)

    def read(words):
        return [word + rng.choice("chjqwx") if rng.random() < error_rate else word for word in words]

    def keeps():
        return rng.random() >= 2 * error_rate

    paragraphs = [read(paragraph) for paragraph in page.paragraphs]
    if page.struck and keeps():
        paragraphs[0][page.struck[0]] = "~~" + paragraphs[0][page.struck[0]]
        paragraphs[0][page.struck[-1]] += "~~"
    parts = [("# " if keeps() else "") + " ".join(read(page.heading)), *map(" ".join, paragraphs)]
    rows = [read(row) for row in page.table]
    if rows and keeps():
        parts.append("\n".join(f"| {' | '.join(row)} |" for row in [rows[0], ["---"] * 3, *rows[1:]]))
    elif rows:
        parts.append("\n".join(map(" ".join, rows)))
    return "\n\n".join(parts) + "\n"


def _draw(page, shape):
    shape.insert_text((_LEFT, 150), " ".join(page.heading), fontsize=18, fontname="hebo")
    if page.struck:
        before, through = (" ".join(page.paragraphs[0][:end]) for end in (page.struck.start, page.struck.stop))
        start, end = (_LEFT + pymupdf.get_text_length(text, fontsize=_SIZE) for text in (f"{before} ", through))
        shape.draw_line((start, 186.8), (end, 186.8))
    y = 190
    for paragraph in page.paragraphs:
        for at in range(0, len(paragraph), _WORDS_IN_A_LINE):
            shape.insert_text((_LEFT, y), " ".join(paragraph[at : at + _WORDS_IN_A_LINE]), fontsize=_SIZE)
            y += _LINE
        y += _LINE
    for row in page.table:
        for column, cell in enumerate(row):
            left = _LEFT + column * _CELL_WIDTH
            shape.draw_rect((left, y, left + _CELL_WIDTH, y + 22))
            shape.insert_text((left + 5, y + 15), cell, fontsize=_SIZE)
        y += 22
    shape.finish(width=0.6, closePath=False)


def _holds(page, item):
    if item["kind"] == "cells":
        lines = page.table if item["direction"] == "right" else zip(*page.table, strict=True)
        pair = _plain(item["first"]), _plain(item["second"])
        return any(pair == (_plain(one), _plain(other)) for line in lines for one, other in pairwise(line))
    if item["kind"] == "heading":
        return _plain(item["text"]) == _plain(" ".join(page.heading))
    words = [page.paragraphs[0][at] for at in page.struck] if item["kind"] == "struck" else page.words
    return f" {_plain(item['text'])} " in f" {_plain(' '.join(words))} "


def _plain(text):
    return " ".join(re.findall(r"-?\w+(?:\.\w+)?", text.lower().replace("\N{MINUS SIGN}", "-")))
