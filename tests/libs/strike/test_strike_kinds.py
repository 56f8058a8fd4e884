"""Strikes that slope or are typed, and the lines of formulas and drawings that look like strikes."""

import pymupdf
import pytest

from parsefleet.text.markup import read_spans
from tests.support import pdfs
from tests.support.parsing import markdown_of

TEXT = "pay within 3045 days"
START, END = pdfs.extent(TEXT, "30")
AXIS = pdfs.BASELINE - 3


def struck(page):
    return [span.text for span in read_spans(markdown_of(page)) if span.struck]


def write(page, *pieces):
    """Each piece has a text, its x, how far it is raised, and its size."""
    for text, x, raised, size in pieces:
        page.insert_text((x, pdfs.BASELINE - raised), text, fontsize=size)


def fraction(numerator_size, raised, lowered):
    page = pdfs.page_with("The share is ")
    x = pdfs.extent("The share is 1", "1")[0]
    width = pymupdf.get_text_length("1", fontsize=numerator_size)
    write(page, ("1", x, raised, numerator_size), ("n", x, -lowered, numerator_size), (" of it.", x + width, 0, 12))
    page.draw_line((x, AXIS), (x + width, AXIS), width=0.4)
    return page


@pytest.mark.parametrize("setting", [(8, 4.7, 4.1), (11.9, 8.1, 8.2), (12, 8.1, 8.2)])
def test_a_fraction_is_struck_only_by_a_strike(setting):
    page = fraction(*setting)
    assert struck(page) == []
    start, end = pdfs.extent("The share is", "share")
    page.draw_line((start, AXIS), (end, AXIS), width=0.4)
    assert struck(page) == ["share"]
    page.draw_line((pdfs.LEFT, AXIS), (pdfs.extent("The share is 1 of it.", "it.")[1], AXIS), width=0.4)
    assert "".join(struck(page)).startswith("The share is")


@pytest.mark.parametrize(("text", "font"), [("4", "helv"), ("a", "symb"), (",", "helv"), ("-", "symb")])
def test_a_strike_through_one_character_stays(text, font):
    page = pdfs.page_with("Set\nthe next line runs under it")
    page.insert_text((100, pdfs.BASELINE), text, fontname=font, fontsize=12)
    page.draw_line((100, AXIS), (100 + pymupdf.get_text_length(text, font, 12), AXIS), width=0.5)
    assert len(struck(page)) == 1


def test_a_strike_under_a_note_mark_strikes_it():
    page = pdfs.page_with("Rent")
    x = pdfs.extent("Rent", "Rent")[1]
    write(page, ("2", x, 4, 8), ("the next line runs under it", pdfs.LEFT, -13, 12))
    page.draw_line((x, AXIS), (x + 4.4, AXIS), width=0.5)
    assert struck(page) == ["²"]


def lines(*segments):
    return lambda page: [page.draw_line(segment[:2], segment[2:], width=0.7) for segment in segments]


def typed(marks, **how):
    return lambda page: page.insert_text((START, pdfs.BASELINE), marks, fontsize=pdfs.SIZE, **how)


STRIKES = {
    "rising": lines((START - 1, 102, END + 1, 90)),
    "crossed out": lines((START, 102, END, 90), (START, 90, END, 102)),
    "sloping by hand": lambda page: page.add_ink_annot([[(START, 101), (START + 6, 96), (END, 92)]]),
    "dashes": typed("---"),
    "slashes": typed("////"),
    "crosses": typed("xx"),
    "one cross": lambda page: page.insert_text((START, pdfs.BASELINE), "X", fontsize=15),
}
OTHERS = {
    "a chart's line": lines((40, 80, START, 102), (START, 102, END, 90), (END, 90, 300, 130)),
    "a leader": lines((START, 97, END + 30, 60)),
    "hatching": lines(*((x, 102, x + 13, 90) for x in range(20, 400, 9))),
    "a tick": lambda page: page.draw_polyline([(START, 96), (START + 4, 102), (END, 90)]),
    "an error bar": lines((START, AXIS, 230, AXIS), (230, AXIS - 3, 230, AXIS + 3)),
    "gridlines": lines(*((START, y, 400, y) for y in (AXIS - 30, AXIS, AXIS + 30))),
    "a blank of dashes": typed("---", overlay=False),
    "a date over a label": typed("1/2/3"),
}


@pytest.mark.parametrize("name", [*STRIKES, *OTHERS])
def test_sloping_and_typed_strikes(name):
    page = pdfs.page_with(TEXT)
    (STRIKES | OTHERS)[name](page)
    if name in STRIKES:
        assert markdown_of(page) == "pay within ~~30~~45 days\n"
    else:
        assert struck(page) == []


def test_neither_an_exponent_nor_a_shadow_is_a_typed_strike():
    page = pdfs.page_with("k")
    write(page, ("1", 78, -2, 8), ("-", 78, 4, 8), ("XX", 72, -50, 12), ("XX", 72.6, -50, 12))
    assert struck(page) == []


def test_a_typewriter_strikes_each_letter_in_turn():
    page = pymupdf.open().new_page()
    for at, letter in enumerate("a one-off two-day fee, 1/2 due"):
        for text in (letter, "-") if 2 <= at < 9 else letter:
            page.insert_text((72 + 7.2 * at, 100), text, fontname="cour", fontsize=12)
    assert markdown_of(page) == "a ~~one-off~~ two-day fee, 1/2 due\n"
