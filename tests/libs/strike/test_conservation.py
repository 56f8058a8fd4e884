"""Whatever a page's layout, each word that shows comes out once, struck only if it is struck."""

import random
import re
from collections import Counter
from collections.abc import Callable
from itertools import count, product

import pymupdf
import pytest

from tests.support.parsing import markdown_of

_WORD = re.compile(r"(?i)zq[a-j]+|7\d{4}")


class _Sheet:
    """A page of random parts, in which no two words are alike."""

    def __init__(self, page: pymupdf.Page, seed: int) -> None:
        self.shape = page.new_shape()
        self.random = random.Random(seed)
        self.shown: Counter[tuple[str, bool]] = Counter()
        self._numbers = count(70000)

    def write(self, x: float, y: float, words: int, size: float = 9, *, font: str = "helv", label: str = "") -> None:
        """Writes a line of words, or one figure if `words` is 0. A few words are struck, and a few are invisible."""
        if label:
            self.shape.insert_text((x, y), label, fontsize=size)
            x += 2.5 * size
        for _ in range(words or 1):
            number = next(self._numbers)
            word = "zq" + "".join("abcdefghij"[int(digit)] for digit in str(number)[2:]) if words else str(number)
            word = word.title() if self.random.random() < 0.3 else word
            width, luck = pymupdf.get_text_length(word, font, size), self.random.random()
            self.shape.insert_text((x, y), f"{word} ", fontsize=size, fontname=font, render_mode=3 * (luck > 0.98))
            if luck < 0.1:
                self.rule(x, y - 0.3 * size, x + width, y - 0.3 * size)
            if luck <= 0.98:
                self.shown[word, luck < 0.1] += 1
            x += width + 0.28 * size

    def rule(self, x0: float, y0: float, x1: float, y1: float) -> None:
        self.shape.draw_line((x0, y0), (x1, y1))
        self.shape.finish(width=0.5, closePath=False)

    def fill(self, x0: float, y0: float, x1: float, y1: float, colour: tuple[float, float, float]) -> None:
        self.shape.draw_rect((x0, y0, x1, y1))
        self.shape.finish(color=None, fill=colour)


def _prose(sheet: _Sheet, x: float, y: float, width: float) -> None:
    if sheet.random.random() < 0.3:
        sheet.fill(x - 4, y, x + width, y + 105, (0.9, 0.9, 1))
    sheet.write(x, y + 16, 2, sheet.random.choice([9, 12, 16]), font="hebo")
    for line in range(sheet.random.randint(1, 6)):
        sheet.write(x, y + 32 + 12 * line, int(width / 32))


def _clauses(sheet: _Sheet, x: float, y: float, width: float) -> None:
    label = sheet.random.choice(["{}.", "2.{}", "({})", "-"])
    for line in range(sheet.random.randint(2, 6)):
        sheet.write(x, y + 14 + 15 * line, sheet.random.randint(1, int(width / 40)), label=label.format(line + 1))


def _form(sheet: _Sheet, x: float, y: float, width: float) -> None:
    for line, across in product(range(4), (0, width / 2)):
        box = pymupdf.Rect(0, 0, 8, 8) + (x + across, y + 10 + 20 * line) * 2
        sheet.shape.draw_rect(box)
        if sheet.random.random() < 0.4:
            sheet.shape.draw_line(box.tl, box.br)
            sheet.shape.draw_line(box.bl, box.tr)
        sheet.shape.finish(width=0.5, closePath=False)
        sheet.write(box.x1 + 5, box.y1, 2)


def _table(sheet: _Sheet, x: float, y: float, width: float) -> None:
    rows, columns = sheet.random.randint(2, 4), sheet.random.randint(2, int(width / 70))
    has_levels, has_uprights, has_shades = (sheet.random.random() < 0.5 for _ in range(3))
    pitch = width / columns
    for row, column in product(range(rows), range(columns)):
        left, top = x + column * pitch, y + row * 26
        if has_shades and row % 2 == 0:
            sheet.fill(left, top, left + pitch, top + 26, (0.85, 0.85, 0.85))
        for level in (top, top + 26) if has_levels and sheet.random.random() < 0.9 else ():
            sheet.rule(left, level, left + pitch, level)
        for side in (left, left + pitch) if has_uprights and sheet.random.random() < 0.9 else ():
            sheet.rule(side, top, side, top + 26)
        lines = sheet.random.choice([[], [11], [11], [16], [11, 22]])
        for down in lines:
            sheet.write(left + 4, top + down, sheet.random.randint(0, 2))


def _chart(sheet: _Sheet, x: float, y: float, width: float) -> None:
    sheet.rule(x, y + 90, x + width, y + 90)
    for left in range(int(x) + 10, int(x + width) - 40, 45):
        top = y + sheet.random.uniform(20, 80)
        sheet.fill(left, top, left + 25, y + 90, (0.2, 0.4, 0.8))
        sheet.write(left, top - 3, 0, 7)
        sheet.write(left, y + 100, 1, 7)


def _scatter(sheet: _Sheet, x: float, y: float, width: float) -> None:
    for line in range(6):
        left, size = x + sheet.random.uniform(0, width - 90), sheet.random.uniform(5, 13)
        sheet.write(left, y + 14 + 16 * line, sheet.random.randint(0, 2), size)


_PARTS: list[Callable[[_Sheet, float, float, float], None]] = [
    _prose,
    _clauses,
    _form,
    _table,
    _table,
    _chart,
    _scatter,
]


def _page(seed: int) -> tuple[pymupdf.Page, Counter[tuple[str, bool]]]:
    """Returns a page of parts in one or two columns, and the words that it shows, each with whether it is struck."""
    page = pymupdf.open().new_page()
    sheet = _Sheet(page, seed)
    for y in range(90, 500, 115):
        for x, width in sheet.random.choice([[(50, 490)], [(50, 230), (310, 230)]]):
            sheet.random.choice(_PARTS)(sheet, x, y, width)
    sheet.shape.commit()
    page.set_rotation(sheet.random.choice([0, 0, 90, 180, 270]))
    return page, sheet.shown


@pytest.mark.parametrize("seed", range(20))
def test_each_word_that_shows_comes_out_once_with_its_strike(seed: int) -> None:
    page, shown = _page(seed)
    parts = markdown_of(page).split("~~")
    read = Counter((word, at % 2 == 1) for at, part in enumerate(parts) for word in _WORD.findall(part))
    assert (shown - read, read - shown) == ({}, {})
