"""Characters that a text layer reports otherwise than the page shows them, and what a line's end stood for."""

import pymupdf
import pytest

from parsefleet.pdf.symbol_fonts import shown, unmapped
from parsefleet.text.markup import Span
from parsefleet_strike.layout.joiner import Joiner
from parsefleet_strike.layout.pieces import piece_of
from parsefleet_strike.page import Line
from parsefleet_strike.text_layer import right_to_left
from parsefleet_strike.text_layer.glyphs import Glyph
from tests.support.parsing import markdown_of


@pytest.fixture
def page():
    return pymupdf.open().new_page()


def typeset(page, operators):
    """Sets the page's content to these text operators, in Helvetica. Returns the font's xref."""
    page.insert_text((72, 100), "x")
    page.parent.update_stream(page.get_contents()[0], f"BT /helv 11 Tf 72 700 Td {operators} ET".encode())
    return page.get_fonts()[0][0]


@pytest.mark.parametrize(
    ("font", "reported", "width", "expected"),
    [
        ("ZapfDingbats", "348l", 0.8, "✓✔✘●"),
        ("Wingdings-Regular", "þ¨\uf0fd\uf0a7àØ➢", 0.9, "☑☐☒▪→➢➢"),
        ("Wingdings 2", "R£\uf050", 0.9, "☑☐✓"),
        ("Wingdings 2", "\uf09e\uf0d0\uf055", 0.9, "◉✕⊗"),
        ("Wingdings3", "\uf075\uf080\uf0a8\uf0b0\uf0c6\uf0db\uf0dc\uf0f0", 0.9, "▶▾➔➔➡↑↓▼"),
        ("SymbolMT", "\uf0b3£m\uf02d\uf0b7°5≥", 0.55, "≥≤μ−•°5≥"),
        ("Symbol", "®", 0.99, "→"),
        ("Symbol", "®", 0.79, "®"),
        ("OpenSymbol", "\uf0a3\uf06d", 0.6, "≤μ"),
        ("OpenSymbol", "\uf0a3\uf0fe", 0.9, "☐☑"),
        ("SegoeUISymbol", "a3", 0.5, "a3"),
        ("AdvP4C4E74", "¼þ", 0.77, "=+"),
    ],
)
def test_a_symbol_font_is_read_as_it_shows(font, reported, width, expected):
    assert "".join(shown(character, font, width) for character in reported) == expected


def test_a_dingbat_in_a_sentence_is_no_digit(page):
    page.insert_text((72, 100), "Paid 25")
    page.insert_text((110, 100), "3", fontname="zadb")
    assert markdown_of(page).replace(" ", "") == "Paid25✓\n"


@pytest.mark.parametrize(("code", "expected"), [("u", "- Towels\n"), ("3", "- ✓ Towels\n")])
def test_a_dingbat_begins_a_list_item_and_a_tick_stays(page, code, expected):
    page.insert_text((72, 100), code, fontname="zadb")
    page.insert_text((92, 100), "Towels")
    assert markdown_of(page) == expected


def test_a_glyph_without_a_mapping_is_read_by_its_name(page):
    font = typeset(page, r"(Take \001 of all) Tj")
    page.parent.xref_set_key(font, "Encoding", "<</BaseEncoding/WinAnsiEncoding/Differences[1/summationdisplay]>>")
    assert markdown_of(page) == "Take ∑ of all\n"
    assert unmapped(2, "f_f_i.alt", "Minion", 1) == "ffi"
    assert unmapped(2, "g17", "Minion", 1) == "\ufffd"


@pytest.mark.parametrize(
    ("base", "small", "rise", "expected"),
    [
        ("10", "-3", 4, "10⁻³"),
        ("2", "n", 4, "2ⁿ"),
        ("$19", "99", 4, "$19⁹⁹"),
        ("5", "\\(1\\)", 4, "5⁽¹⁾"),
        ("101", "2", -2, "101₂"),
        ("1", "st", 4, "1st"),
        ("CO", "2", -2, "CO2"),
    ],
)
def test_small_type_does_not_change_a_number(page, base, small, rise, expected):
    typeset(page, f"(It is {base}) Tj /helv 7 Tf {rise} Ts ({small}) Tj")
    assert markdown_of(page) == f"It is {expected}\n"


@pytest.mark.parametrize("text", ["Pay $1,250.00 in 30 days to us.", "Add +3pt", "TO BE"])
def test_letter_spacing_splits_no_word_or_figure(page, text):
    typeset(page, f"3 Tc ({text}) Tj")
    assert markdown_of(page) == f"{text}\n"


@pytest.mark.parametrize(
    ("seen", "expected"),
    [
        ("דע 10-20% לש", "של 10-20% עד"),
        ("דע 2025-03-15 לש", "של 2025-03-15 עד"),
        ("דע $500 לש", "של $500 עד"),
        ("דע 3M Ltd לש", "של 3M Ltd עד"),
        ("ىلإ 20-10 نم", "من 10-20 إلى"),
        ("ىلإ %5 نم", "من 5% إلى"),
        ("The firm רוא (Light) pays.", "The firm אור (Light) pays."),
    ],
)
def test_a_right_to_left_line_keeps_its_numbers_and_latin_in_order(seen, expected):
    glyphs = [Glyph(character, at, at + 1, False) for at, character in enumerate(seen)]
    (line,) = right_to_left.in_reading_order([glyphs], page_reads_leftward=True)
    assert "".join(glyph.text for glyph in line) == expected


def test_latin_after_a_tab_is_read_from_the_right_margin():
    left, right = (
        [Glyph(letter, x + 5 * at, x + 5 * at + 5, False) for at, letter in enumerate(word)]
        for x, word in ((450, "B/7"), (485, "ADD"))
    )
    (line,) = right_to_left.with_tab_read_leftward([left, right], size=10, margin=500)
    assert "".join(glyph.text for glyph in line) == "ADD B/7"
    assert len(right_to_left.with_tab_read_leftward([left, right], size=10, margin=540)) == 2


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("a rate of 5%-|10% a year", "a rate of 5%-10% a year"),
        ("pages 12–|14", "pages 12–14"),
        ("a loss of (−|5) units", "a loss of (−5) units"),
        ("the price - |5 dollars", "the price - 5 dollars"),
        ("it fell |to just -|5 degrees", "it fell to just -5 degrees"),
        ("code AB\u00ad|1234", "code AB-1234"),
        ("both pre-|and post-closing", "both pre- and post-closing"),
        ("see https://example.|com/terms now", "see https://example.com/terms now"),
        ("see www.example.com.|Then sign", "see www.example.com. Then sign"),
    ],
)
def test_a_line_that_ends_within_a_figure_or_an_address_gains_no_space(lines, expected):
    pieces = pieces_of(lines.split("|"))
    assert "".join(span.text for span in Joiner(pieces).spans(pieces)) == expected


@pytest.mark.parametrize("word", ["cost-|effective", "state-|of-the-art", "EU-|wide", "e-|mail"])
def test_a_compound_keeps_its_hyphen_where_words_are_often_broken(word):
    broken = pieces_of(["the sup-", "plier deliv-", "ers appli-", "ances promp-", "tly to cus-", "tomers"])
    pieces = pieces_of(word.split("|"))
    joiner = Joiner(3 * broken + pieces)
    assert "".join(span.text for span in joiner.spans(broken)).startswith("the supplier delivers")
    assert "".join(span.text for span in joiner.spans(pieces)) == word.replace("|", "")


def pieces_of(texts):
    return [piece_of(Line([Span(text, False)], 0, 100, 12 * at, 10), False, at) for at, text in enumerate(texts)]


@pytest.mark.parametrize(
    ("head", "tail", "is_one"),
    [("Indemnifi", "cation", True), ("1,250,00", "0.00", True), ("1,250,000", "300", False), ("Unit", "price", False)],
)
def test_a_word_that_fills_a_narrow_cell_is_whole_again(page, head, tail, is_one):
    for box in ((72, 80, 126, 100), (126, 80, 250, 100), (72, 100, 126, 135), (126, 100, 250, 135)):
        page.draw_rect(box)
    for x, y, text in ((75, 95, "Term"), (130, 95, "Note"), (75, 114, head), (75, 127, tail), (130, 114, "None")):
        page.insert_text((x, y), text)
    assert (head + tail in markdown_of(page)) == is_one
