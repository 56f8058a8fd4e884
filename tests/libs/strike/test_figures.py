"""Charts that are drawn with shapes, and the text in pictures."""

import asyncio
import random

import pymupdf
import pytest

from parsefleet.processes.workers import Timed
from parsefleet_strike import parser
from parsefleet_strike.scan import engine
from parsefleet_strike.text_layer.reader import read_pages

BEFORE = "The paragraph before it has a line that runs right across the page, as prose does."
AFTER = "The paragraph after it is just as long, and must not be taken for one of its labels."
ROWS = [["Item", "Count", "Price"], ["Bolts", "7", "12.50"], ["Wire", "0", "980"], ["Glass", "12", "-"]]
NOTE = "Payment is due within thirty days of the invoice date"
BLUE = (0.2, 0.3, 0.7)


def page_of_prose(document=None):
    page = (pymupdf.open() if document is None else document).new_page()
    page.insert_text((72, 190), BEFORE)
    page.insert_text((72, 480), AFTER)
    return page


def parsed(page, calls=None):
    async def here(function, data):
        if calls is not None:
            calls.append(function)
        return Timed(function(data), 0)

    return asyncio.run(parser.parse(page.parent.tobytes(), here)).result


def between(page):
    """The kind and Markdown of the blocks between the two paragraphs."""
    first, *blocks, last = parsed(page).blocks
    assert (first.markdown, last.markdown) == (BEFORE, AFTER)
    return [(block.kind, block.markdown.replace("  \n", " / ")) for block in blocks]


def columns(page):
    for at in range(4):
        page.insert_text((100, 254 + 40 * at), f"{30 - 10 * at:2}")
        page.draw_line((120, 250 + 40 * at), (400, 250 + 40 * at), color=0.7)
    for at, (name, height) in enumerate([("North", 100), ("South", 60), ("West", 25)]):
        page.draw_rect((140 + 90 * at, 370 - height, 180 + 90 * at, 370), fill=BLUE, color=None)
        page.insert_text((145 + 90 * at, 388), name)
    return "30 / 20 / 10 / 0 / North South West"


def bars(page):
    for at, (name, value) in enumerate([("North", 45), ("South", 30), ("West", 12)]):
        page.insert_text((110, 262 + 30 * at), name)
        page.draw_rect((150, 250 + 30 * at, 150 + 5 * value, 268 + 30 * at), fill=BLUE, color=None)
        page.insert_text((155 + 5 * value, 262 + 30 * at), f"{value}%")
    return "North 45% / South 30% / West 12%"


def pie(page):
    for at, (start, angle) in enumerate([((260, 320), 180), ((140, 320), 90), ((200, 380), 90)]):
        page.draw_sector((200, 320), start, angle, fill=(0.9, 0.3 * at, 0.5), color=None)
        page.insert_text((190, 290 + 30 * at), f"{angle / 3.6:.0f}%")
        page.draw_rect((320, 283 + 30 * at, 327, 290 + 30 * at), fill=BLUE, color=None)
        page.insert_text((332, 290 + 30 * at), ["Oil", "Gas", "Coal"][at])
    return "50% Oil / 25% Gas / 25% Coal"


def flow_chart(page):
    for at, name in enumerate(["Order", "Deliver", "Pay"]):
        x = 100 + 130 * at
        page.draw_rect((x, 280, x + 90, 320))
        page.insert_text((x + 20, 304), name, fontname="hebo", fontsize=14)
        if at:
            page.draw_line((x - 40, 300), (x - 6, 300))
            page.draw_polyline([(x - 7, 296), (x, 300), (x - 7, 304)], fill=0, closePath=True)
    return "Order Deliver Pay"


def table(page, ground=1, ink=0, rows=ROWS):
    for row, cells in enumerate(rows):
        for column, cell in enumerate(cells):
            x, y = 100 + 90 * column, 250 + 22 * row
            page.draw_rect((x, y, x + 90, y + 22), color=0.6, fill=ground if row else BLUE, width=0.7)
            page.insert_text((x + 6, y + 15), cell, color=ink if row else 1)


def with_picture_of(draw, page=None, tiles=1, box=(90, 235, 420, 400), to=None):
    """Puts what `draw` draws on a page, as a picture of low resolution."""
    source, page = pymupdf.open().new_page(), page or page_of_prose()
    draw(source)
    x0, y0, x1, y1 = box
    shift = (to or y0) - y0
    for at in range(tiles):
        top, bottom = y0 + (y1 - y0) * at / tiles, y0 + (y1 - y0) * (at + 1) / tiles
        picture = source.get_pixmap(dpi=108, clip=(x0, top, x1, bottom))
        page.insert_image((x0, top + shift, x1, bottom + shift), pixmap=picture, keep_proportion=False)
    return page


def photograph():
    noise = random.Random(1).randbytes(3 * 90 * 120)
    return pymupdf.Pixmap(pymupdf.Pixmap(pymupdf.csRGB, 90, 120, noise, False), 270, 360, None)


@pytest.mark.parametrize("draw", [columns, bars, pie, flow_chart])
def test_a_figures_labels_stand_together_in_rows(draw):
    page = page_of_prose()
    labels = draw(page)
    assert between(page) == [("figure", labels)]


def test_a_caption_and_the_next_heading_are_no_labels():
    page = page_of_prose()
    labels = columns(page)
    page.insert_text((120, 404), "Figure 2. Sales")
    page.insert_text((72, 455), "Outlook", fontname="hebo", fontsize=16)
    figure, caption, heading = between(page)
    assert (figure, caption[1], heading[0]) == (("figure", labels), "Figure 2. Sales", "heading")


def test_a_shaded_table_of_falling_numbers_and_highlights_are_no_charts():
    page = page_of_prose()
    table(page, 0.9, rows=[["Score", "Grade"], *([str(100 - 10 * at), "ABCDE"[at]] for at in range(5))])
    for at, text in enumerate(["Pay 100", "Deliver within 30", "Give notice by day 14"]):
        box = (100, 400 + 14 * at, 100 + pymupdf.get_text_length(text), 413 + 14 * at)
        page.draw_rect(box, fill=(1, 1, 0), color=None)
        page.insert_text((100, 410 + 14 * at), text)
    assert not read_pages(page.parent.tobytes())[0].figures


@pytest.mark.parametrize(("ground", "ink", "tiles"), [(1, 0, 1), (0.1, 0.9, 5)])
def test_a_picture_of_a_table_is_a_table(ground, ink, tiles):
    typed = page_of_prose()
    table(typed)
    ((kind, _),) = expected = between(typed)
    assert kind == "table"
    assert between(with_picture_of(lambda page: table(page, ground, ink), tiles=tiles)) == expected


def test_a_picture_of_a_chart_is_a_figure():
    assert between(with_picture_of(bars)) == [("figure", "North 45% / South 30% / West 12%")]


@pytest.mark.parametrize(("start", "end", "marks"), [(100, 100 + pymupdf.get_text_length(NOTE), "~~"), (0, 500, "")])
def test_a_strike_in_a_picture_strikes_and_a_gridline_does_not(start, end, marks):
    def note(page):
        page.insert_text((130, 260), NOTE)
        page.draw_line((start + 30, 256.8), (end + 30, 256.8), width=0.7)

    assert between(with_picture_of(note)) == [("paragraph", f"{marks}{NOTE}{marks}")]


def test_what_is_typed_over_a_picture_or_covered_in_it_is_not_read():
    def notes(page):
        for at, text in enumerate([NOTE, "The old price was higher", "Goods travel at the risk of the buyer"]):
            page.insert_text((100, 260 + 50 * at), text)

    page = with_picture_of(notes)
    page.draw_rect((95, 295, 400, 320), fill=1, color=None)
    page.insert_text((100, 360), "Goods travel at the risk of the buyer")
    assert [text for _, text in between(page)] == [NOTE, "Goods travel at the risk of the buyer"]


def test_text_that_is_drawn_as_curves_is_read():
    source = pymupdf.open().new_page()
    source.insert_text((100, 260), NOTE)
    curves = pymupdf.open("pdf", pymupdf.open("svg", source.get_svg_image().encode()).convert_to_pdf())
    page = page_of_prose()
    page.show_pdf_page(page.rect, curves)
    assert NOTE not in page.get_text()
    assert between(page) == [("paragraph", NOTE)]


@pytest.mark.parametrize("box", [(60, 60, 540, 700), (0, 0, 595, 842)])
def test_a_photograph_gives_no_text_and_its_caption_is_kept(box):
    page = pymupdf.open().new_page()
    page.insert_image(box, pixmap=photograph(), keep_proportion=False)
    page.draw_rect((60, 710, 540, 740), fill=1, color=None)
    page.insert_text((72, 730), "The trail in 1965, at l10 m.")
    assert not read_pages(page.parent.tobytes())[0].is_scan
    assert parsed(page).markdown == "The trail in 1965, at l10 m.\n"


def test_a_scan_of_few_lines_keeps_the_stamp_that_is_typed_on_it():
    source, page = pymupdf.open().new_page(), pymupdf.open().new_page()
    source.insert_text((72, 100), f"{NOTE}.\n" * 3, fontsize=14)
    page.insert_image(page.rect, pixmap=source.get_pixmap(dpi=150))
    page.insert_text((72, 600), "Ref l0O-I1l")
    assert read_pages(page.parent.tobytes())[0].is_scan
    markdown = parsed(page).markdown
    assert (markdown.count(NOTE), markdown.count("Ref"), markdown.count("Ref l0O-I1l")) == (3, 1, 1)


def test_a_logo_is_not_read_but_a_note_in_its_place_is():
    calls = []
    logo = with_picture_of(lambda page: page.insert_text((100, 260), "ACME Ltd"), box=(90, 240, 200, 270), to=40)
    assert (parsed(logo, calls).markdown, len(calls)) == (f"{BEFORE}\n\n{AFTER}\n", 1)
    note = with_picture_of(
        lambda page: page.insert_text((100, 255), f"{NOTE}\n{NOTE}"), box=(90, 240, 420, 280), to=110
    )
    assert parsed(note).markdown.count(NOTE) == 2


def test_a_picture_on_every_page_is_read_and_written_once():
    document, calls = pymupdf.open(), []
    for _ in range(6):
        page = with_picture_of(lambda page: page.insert_text((100, 260), NOTE), page_of_prose(document))
    assert parsed(page, calls).markdown.count(NOTE) == 1
    assert [len(call.args[0]) for call in calls if hasattr(call, "args")] == [1]


def test_without_the_extra_a_large_picture_is_named(monkeypatch):
    monkeypatch.setattr(engine, "what_to_install", lambda: "Install it.")
    output = parsed(with_picture_of(table, box=(20, 200, 575, 460)))
    assert output.warnings == ["Any text in the large pictures of these pages was not read: 1."]
    assert output.markdown == f"{BEFORE}\n\n{AFTER}\n"


def test_names_that_stand_far_from_their_bars_stay_with_their_values():
    page = page_of_prose()
    for at, (name, value) in enumerate([("North", 45), ("South", 30), ("West", 12)]):
        page.insert_text((72, 262 + 30 * at), name)
        page.draw_rect((200, 250 + 30 * at, 200 + 5 * value, 268 + 30 * at), fill=BLUE, color=None)
        page.insert_text((205 + 5 * value, 262 + 30 * at), f"{value}%")
    assert between(page) == [("figure", "North 45% / South 30% / West 12%")]
