"""Which characters `strike` marks. How it lays text out is in tests/libs/strike/test_layout.py."""

import json

import pymupdf
import pytest

from parsefleet import limits
from parsefleet.errors import DocumentError
from parsefleet.pdf.scan import scanned_copy
from parsefleet.text.markup import read_spans
from parsefleet_strike.scan import engine
from parsefleet_strike.text_layer.glyphs import Glyph, spans_of
from parsefleet_strike.text_layer.reader import read_pages
from parsefleet_strike.text_layer.right_to_left import as_seen, in_reading_order
from tests.support import pdfs
from tests.support.parsing import markdown_of, parse

TEXT = "pay within 3045 days"


def level(height):
    return pdfs.BASELINE - height * pdfs.SIZE


def line(page, start, end, height, **style):
    page.draw_line((start, level(height)), (end, level(height)), width=0.7, **style)


def bar(page, start, end, height, thickness=0.6):
    box = start, level(height) - thickness / 2, end, level(height) + thickness / 2
    page.draw_rect(box, color=None, fill=(1, 0, 0), overlay=thickness < 1)


def polygons(page, start, end):
    """Two outlines in one filled path."""
    shape = page.new_shape()
    for top in (level(0.25), 300):
        shape.draw_polyline([(start, top), (end, top), (end, top + 0.6), (start, top + 0.6), (start, top)])
    shape.finish(color=None, fill=0)
    shape.commit()


def picture(page, start, end):
    dot = pymupdf.Pixmap(pymupdf.csGRAY, 1, 1, b"\0", False)
    page.insert_image((start, level(0.28), end, level(0.23)), pixmap=dot, keep_proportion=False)


def in_form_object(page, start, end):
    inner = pymupdf.open().new_page()
    line(inner, start, end, 0.25)
    page.show_pdf_page(page.rect, inner.parent, 0)


def clipped(page, start, end):
    inner = pymupdf.open().new_page()
    line(inner, 20, 500, 0.25)
    window = pymupdf.Rect(start, 80, end, 110)
    page.show_pdf_page(window, inner.parent, 0, clip=window)


def dashes(page, start, end):
    for x in range(20, 500, 9):
        line(page, x, x + 6, 0.25)


STRIKES = {
    "stroke": lambda page, a, b: line(page, a, b, 0.25),
    "rectangle": lambda page, a, b: bar(page, a, b, 0.22),
    "double": lambda page, a, b: (bar(page, a, b, 0.18), bar(page, a, b, 0.27)),
    "also underlined": lambda page, a, b: (line(page, a, b, 0.25), line(page, a, b + 13, -0.13)),
    "polygon": polygons,
    "picture": picture,
    "form object": in_form_object,
    "annotation": lambda page, a, b: page.add_strikeout_annot(pymupdf.Rect(a, 88, b, 103)),
    "by hand": lambda page, a, b: page.add_ink_annot([[(a, level(0.25)), (a + 6, level(0.35)), (b, level(0.25))]]),
    "clipped": clipped,
    "line annotation": lambda page, a, b: page.add_line_annot((a - 1, level(0.3)), (b + 1, level(0.27))),
}
OTHER_LINES = {
    "underline": lambda page, a, b: line(page, a, b, -0.13),
    "overline": lambda page, a, b: line(page, a, b, 0.95),
    "highlight": lambda page, a, b: bar(page, a, b, 0.3, thickness=13),
    "striped shading": lambda page, a, b: [bar(page, a, b, step / 20) for step in range(-4, 20)],
    "underline annotation": lambda page, a, b: page.add_underline_annot(pymupdf.Rect(a, 88, b, 103)),
    "highlight annotation": lambda page, a, b: page.add_highlight_annot(pymupdf.Rect(a, 88, b, 103)),
    "gridline": lambda page, a, b: line(page, 30, 500, 0.3),
    "dashed gridline": lambda page, a, b: line(page, a - 5, b + 5, 0.3, dashes="[2 2] 0"),
    "gridline in pieces": dashes,
    "form blank": lambda page, a, b: line(page, pdfs.LEFT, 400, 0.15),
    "side of a box": lambda page, a, b: page.draw_rect((a, level(0.3), b, 200)),
    "behind a label": lambda page, a, b: (
        page.draw_rect((a - 2, 85, b + 2, 105), color=None, fill=1, overlay=False),
        line(page, a - 1, b + 1, 0.3, overlay=False),
    ),
    "white": lambda page, a, b: line(page, a, b, 0.25, color=(1, 1, 1)),
}


@pytest.mark.parametrize("name", [*STRIKES, *OTHER_LINES])
def test_only_a_strike_strikes_and_to_the_character(name):
    page = pdfs.page_with(TEXT)
    (STRIKES | OTHER_LINES)[name](page, *pdfs.extent(TEXT, "30"))
    expected = f"pay within {'~~30~~45' if name in STRIKES else '3045'} days\n"
    assert markdown_of(page) == expected
    page.set_cropbox(pymupdf.Rect(15, 40, 550, 700))
    for rotation in (0, 90, 180, 270):
        page.set_rotation(rotation)
        assert markdown_of(page) == expected, rotation


@pytest.mark.parametrize("angle", [90, 180, 270, 30])
def test_turned_text(angle):
    page, turned = pdfs.page_with(TEXT), pymupdf.open().new_page()
    line(page, *pdfs.extent(TEXT, "30"), 0.25)
    turned.show_pdf_page(turned.rect, page.parent, 0, rotate=angle)
    assert markdown_of(turned) == "pay within ~~30~~45 days\n"


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("付款期限为<s>三十</s>四十五天。", "付款期限为~~三十~~四十五天。"),
        ('<p dir="rtl">התשלום בתוך <s>שלושים</s>ארבעים ימים</p>', "התשלום בתוך ~~שלושים~~ארבעים ימים"),
        (
            '<p dir="rtl">دفع (مقدم) في <s>30</s>45 يوما، وفق ITU 7.1 فقط.</p>',
            "دفع (مقدم) في ~~30~~45 يوما، وفق ITU 7.1 فقط.",
        ),
        ("the <s>office</s>first floor", "the ~~office~~first floor"),
        ("see clause 5<sup>2</sup> and <s>6<sup>3</sup></s>7", "see clause 5² and ~~6³~~7"),
        ("about ~5 or ~~6~~", r"about \~5 or \~\~6\~\~"),
    ],
)
def test_other_scripts_ligatures_and_tildes(html, expected):
    page = pymupdf.open().new_page()
    page.insert_htmlbox((72, 72, 500, 200), html)
    page.parent.subset_fonts()
    assert markdown_of(page) == f"{expected}\n"


def test_an_arabic_ligature_keeps_the_order_of_its_letters():
    """As MuPDF gives it: the second letter has no width, and comes first."""
    drawn = [Glyph("إ", 20, 25, False), Glyph("ا", 20, 20, True), Glyph("ل", 10, 20, True)]
    (line,) = in_reading_order([as_seen(drawn, 12)], page_reads_leftward=True)
    assert spans_of(line) == [("إ", False), ("لا", True)]


@pytest.mark.parametrize("angle", [0, 45])
def test_a_watermark_is_not_struck_and_breaks_no_sentence(angle):
    page = pdfs.page_with(f"{TEXT} of the date on which the\ninvoice is received by the buyer")
    line(page, *pdfs.extent(TEXT, "30"), 0.25)
    line(page, *pdfs.extent(TEXT, "pay within"), -0.13)
    origin = pymupdf.Point(pdfs.LEFT, pdfs.BASELINE + 14)
    page.insert_text(origin, "DRAFT", fontsize=40, color=0.8, morph=(origin, pymupdf.Matrix(angle)))
    expected = "pay within ~~30~~45 days of the date on which the invoice is received by the buyer\n\nDRAFT\n"
    assert markdown_of(page) == expected


def test_a_strike_may_run_through_a_tab():
    page = pdfs.page_with("Late fee")
    line(page, pdfs.LEFT, 300, 0.25)
    assert markdown_of(page) == "~~Late fee~~\n"


def test_hidden_words_are_left_out_of_a_line_that_shows():
    page = pdfs.page_with("Shown")
    page.insert_text((110, pdfs.BASELINE), " and many more hidden words", fontsize=pdfs.SIZE, render_mode=3)
    assert markdown_of(page) == "Shown\n"


@pytest.mark.parametrize(("height", "is_scan"), [(640, True), (330, False)])
def test_a_large_picture_under_a_typed_title_is_read_or_named(height, is_scan):
    page = pdfs.page_with("Exhibit A")
    grey = pdfs.page_with(f"{TEXT} of the date on which the invoice is received\n" * 30).get_pixmap()
    page.insert_image((72, 120, 520, 120 + height), pixmap=grey, keep_proportion=False)
    (read,) = read_pages(page.parent.tobytes())
    assert (read.is_scan, read.has_unread_picture) == (is_scan, not is_scan)


def test_letter_spaced_words_stay_whole():
    page, x = pdfs.page_with("A title:"), 120
    for letter in "LEASE":
        page.insert_text((x, pdfs.BASELINE), letter, fontsize=pdfs.SIZE)
        x += pymupdf.get_text_length(letter, fontsize=pdfs.SIZE) + 4
    assert "L E A S E" in page.get_text()
    assert "LEASE" in markdown_of(page)


def test_real_pdfs_from_other_producers(redlines):
    """The phrases are model-labelled."""
    checked = 0
    for name, labels in json.loads((redlines / "expected/pdf-phrases.json").read_text("utf-8"))["files"].items():
        with pymupdf.open(redlines / name) as document:
            document.select([labels["page"] - 1])
            spans = read_spans(parse(document.tobytes()).markdown)
        marks = [(character, span.struck) for span in spans for character in span.text if not character.isspace()]
        text = "".join(character for character, _ in marks)
        for kind in ("struck", "underlined_not_struck", "plain_not_struck"):
            for phrase in ("".join(phrase.split()) for phrase in labels.get(kind, [])):
                places = [at for at in range(len(text)) if text.startswith(phrase, at)]
                states = [{struck for _, struck in marks[at : at + len(phrase)]} for at in places]
                assert {kind == "struck"} in states, (name, phrase)
                checked += 1
    assert checked >= 40


def test_no_strike_is_found_in_charts_forms_tables_and_formulas(redlines):
    files = [file for name in ("docubench", "olmocr-sample") for file in (redlines.parent / name).rglob("*.pdf")]
    lines = [line for file in files for page in read_pages(file.read_bytes()) for line in page.lines]
    assert len(lines) > 1000
    assert [span.text for line in lines for span in line.spans if span.struck] == []


@pytest.fixture(params=["hidden", "under the picture"])
def mixed(request):
    """A text page, and a scan of it with the text that an OCR program would leave, which has no strikes."""
    page = pdfs.page_with(TEXT)
    line(page, *pdfs.extent(TEXT, "30"), 0.25)
    scan = pymupdf.open(stream=scanned_copy(page.parent.tobytes()))
    how = {"render_mode": 3} if request.param == "hidden" else {"overlay": False}
    scan[0].insert_text((72, 100), "\n".join([TEXT] * 30), **how)
    document = page.parent
    document.insert_pdf(scan)
    return document


def test_scans_are_read_page_by_page(mixed):
    parsed = parse(mixed.tobytes())
    assert [(block.page, block.markdown) for block in parsed.blocks] == [
        (n, "pay within ~~30~~45 days") for n in (1, 2)
    ]
    assert parsed.blocks[1].box == pytest.approx(parsed.blocks[0].box, abs=3)


def test_without_ocr_a_scan_is_never_passed_off_as_read(mixed, monkeypatch):
    monkeypatch.setattr(engine, "what_to_install", lambda: "Install it.")
    parsed = parse(mixed.tobytes())
    assert parsed.markdown == "pay within ~~30~~45 days\n"
    assert parsed.warnings == ["These pages are scans, and were not read: 2. Install it."]
    mixed.select([1])
    with pytest.raises(DocumentError, match=r"is a scan\. Install it"):
        parse(mixed.tobytes())


def test_a_scan_in_a_script_that_ocr_does_not_know_gives_a_warning():
    page = pymupdf.open().new_page()
    page.insert_htmlbox((72, 72, 500, 200), "Покупатель обязан оплатить каждый счёт в течение тридцати дней.")
    (warning,) = parse(scanned_copy(page.parent.tobytes())).warnings
    assert "PARSEFLEET_OCR_LANGUAGES" in warning


def test_plain_text_extraction_refuses_a_scan():
    with pytest.raises(DocumentError, match="no text layer"):
        parse(scanned_copy(pdfs.page_with(TEXT).parent.tobytes()), "pymupdf-text")


@pytest.mark.parametrize("arm", ["strike", "pymupdf-text"])
@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda pdf: b"", "not_pdf"),
        (lambda pdf: b"<html>Not found</html>", "not_pdf"),
        (lambda pdf: b"%PDF-1.7 and no more", "corrupt"),
        (lambda pdf: pdf[: len(pdf) * 3 // 4], "corrupt"),
        (pdfs.encrypted, "encrypted"),
        (lambda pdf: pdfs.blank_pages(limits.MAX_PAGES + 1), "too_many_pages"),
    ],
)
def test_a_bad_pdf_is_named_for_what_it_is(arm, spoil, reason):
    with pytest.raises(DocumentError) as raised:
        parse(spoil(pdfs.page_with(TEXT).parent.tobytes()), arm)
    assert raised.value.reason == reason
