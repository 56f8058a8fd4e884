"""Tables as they are really set, and what only looks like one."""

import pymupdf
import pytest

from parsefleet.markdown.document import Document
from parsefleet.text.markup import live_text, read_spans
from parsefleet.text.tables import read_tables
from tests.support.parsing import markdown_of, parse

XS = [72, 190, 330, 450]
HEIGHT = 32
ROWS = [
    ["Service", "What it covers", "Fee"],
    ["Hosting", "Servers in Leeds\nYork and Hull", "400"],
    ["Support\nDesk", "Calls", "150"],
    ["Training", "Two days\nOn site", "90"],
    ["Travel", "", "35"],
]
PROSE = "The supplier shall deliver the goods to the place that is named in the order, at its own risk."


@pytest.fixture
def page():
    return pymupdf.open().new_page()


def put(page, x, y, text, **style):
    for number, line in enumerate(text.splitlines()):
        page.insert_text((x, y + 12 * number), line, **{"fontsize": 10} | style)


def put_rows(page, top, rows, xs=XS, height=HEIGHT):
    for at, row in enumerate(rows):
        for x, text in zip(xs, row, strict=False):
            put(page, x + 4, top + height * at + 13, text)


def levels(page, ys, x0=XS[0], x1=XS[-1]):
    for y in ys:
        page.draw_line((x0, y), (x1, y), width=0.5)


def uprights(page, xs, y0, y1):
    for x in xs:
        page.draw_line((x, y0), (x, y1), width=0.5)


def shade(page, *box):
    page.draw_rect(box, color=None, fill=(0.85, 0.9, 1))


def tables(markdown):
    """Each table's slots. A merged cell's text is in all that it covers."""
    return [[[cell.text for cell in row] for row in table.grid] for table in read_tables(markdown)]


def unwrapped(rows):
    return [[text.replace("\n", " ") for text in row] for row in rows]


YS = range(200, 200 + 6 * HEIGHT, HEIGHT)
STYLES = {
    "grid": lambda page: (levels(page, YS), uprights(page, XS, YS[0], YS[-1])),
    "level rules": lambda page: levels(page, YS),
    "three rules": lambda page: levels(page, [YS[0], YS[1], YS[-1]]),
    "upright rules": lambda page: uprights(page, XS, YS[0], YS[-1]),
    "ruled columns": lambda page: (levels(page, [YS[0], YS[1], YS[-1]]), uprights(page, XS, YS[0], YS[-1])),
    "zebra": lambda page: [shade(page, XS[0], y, XS[-1], y + HEIGHT) for y in YS[1:-1:2]],
    "shaded header": lambda page: shade(page, XS[0], YS[0], XS[-1], YS[1]),
    "nothing": lambda page: None,
}


@pytest.mark.parametrize("style", STYLES)
def test_a_table_is_the_same_however_it_is_ruled(page, style):
    put(page, 72, 160, PROSE)
    put(page, 72, 192, "Table 1. Fees")
    STYLES[style](page)
    put_rows(page, 200, ROWS)
    put(page, 72, 372, "Source: the supplier", fontsize=8)
    markdown = markdown_of(page)
    assert tables(markdown) == [unwrapped(ROWS)]
    assert "<table" not in markdown


def merged_grid(page, top, body):
    """A grid whose header has a heading over two columns, beside one that is two rows high."""
    ys = range(top, top + 20 * (len(body) + 3), 20)
    levels(page, [ys[0], *ys[2:]])
    levels(page, [ys[1]], XS[1])
    uprights(page, [XS[0], XS[1], XS[3]], ys[0], ys[-1])
    uprights(page, [XS[2]], ys[1], ys[-1])
    put_rows(page, top, [["Service", "Fee"], ["", "Now", "Later"], *body], height=20)


def test_merged_cells_are_html_with_strikes_and_escaped_text(page):
    merged_grid(page, 200, [["<td> & ~~x~~", "3045", "a|b"]])
    page.draw_line((194, 250), (205.1, 250), width=0.6)
    markdown = markdown_of(page)
    assert markdown.splitlines() == [
        "<table>",
        '<tr><th rowspan="2">Service</th><th colspan="2">Fee</th></tr>',
        "<tr><th>Now</th><th>Later</th></tr>",
        "<tr><td>&#60;td> & &#126;&#126;x&#126;&#126;</td><td>~~30~~45</td><td>a&#124;b</td></tr>",
        "</table>",
    ]
    assert [span.text for span in read_spans(markdown) if span.struck] == ["30"]
    assert " ".join(live_text(markdown).split()) == "Service Fee Now Later <td> & ~~x~~ 45 a|b"
    assert len(Document(markdown).tables) == 1


def test_a_table_with_merged_cells_is_joined_across_pages():
    document = pymupdf.open()
    merged_grid(document.new_page(), 640, [["Hosting", "400", "450"], ["Help with", "150", "160"]])
    merged_grid(document.new_page(), 130, [["moving", "", ""], ["Travel", "35", "40"]])
    header = [["Service", "Fee", "Fee"], ["Service", "Now", "Later"]]
    body = [["Hosting", "400", "450"], ["Help with moving", "150", "160"], ["Travel", "35", "40"]]
    assert tables(parse(document.tobytes()).markdown) == [header + body]


def test_a_short_rule_shows_the_columns_that_a_heading_spans(page):
    levels(page, [200, 240, 280])
    levels(page, [219], XS[1])
    body = [["Hosting", "400", "450"], ["Support", "150", "160"]]
    put_rows(page, 200, [["", "Fee"], ["Service", "Now", "Later"], *body], height=20)
    assert tables(markdown_of(page)) == [[["Service", "Fee", "Fee"], ["Service", "Now", "Later"], *body]]


def test_a_label_spans_the_rows_on_which_it_is_centred(page):
    levels(page, [200, 220, 300])
    put_rows(page, 200, [["Region", "Town", "Fee"]], height=20)
    for top, region, rows in ((220, "North", [["Hull", "4"], ["York", "5"]]), (260, "South", [["Bath", "6"]] * 2)):
        put(page, 76, top + 23, region)
        put_rows(page, top, rows, XS[1:], height=20)
    ((_, *body),) = tables(markdown_of(page))
    assert body == [["North", "Hull", "4"], ["North", "York", "5"], ["South", "Bath", "6"], ["South", "Bath", "6"]]


@pytest.mark.parametrize("style", ["grid", "level rules"])
def test_a_worksheet_keeps_its_empty_rows(page, style):
    STYLES[style](page)
    put_rows(page, 200, ROWS[:1])
    assert tables(markdown_of(page)) == [[ROWS[0], *[["", "", ""]] * 4]]


def test_cells_that_stand_close_are_cut_apart(page):
    rows = [["Name", "Fee"], ["Hull", "400"], ["Scarborough", "150"], ["York", "90"]]
    levels(page, [200, 220, 280], 72, 170)
    put_rows(page, 200, rows, [72, 136], height=20)
    assert tables(markdown_of(page)) == [rows]


def test_tables_side_by_side_and_stacked_stay_apart(page):
    rows = [["Town", "Fee"], ["Hull", "400"], ["York", "90"]]
    for x, top in ((72, 200), (320, 200), (72, 300)):
        put(page, x, top - 8, "Table 1")
        levels(page, [top, top + 20, top + 60], x, x + 200)
        put_rows(page, top, rows, [x, x + 120], height=20)
    assert tables(markdown_of(page)) == [rows] * 3


def test_one_ruled_column_under_a_header_is_a_table(page):
    shade(page, 72, 200, 250, 220)
    levels(page, range(200, 300, 20), 72, 250)
    uprights(page, [72, 250], 200, 280)
    rows = [["Towns"], ["Hull"], ["York"], ["Bath"]]
    put_rows(page, 200, rows, height=20)
    assert tables(markdown_of(page)) == [rows]


def boxed_caption(page):
    levels(page, [200, 220])
    uprights(page, [72, 190, 450], 200, 220)
    put_rows(page, 200, [["Figure 2", "Fees by town"]])


def call_out(page):
    shade(page, 66, 200, 520, 220)
    page.draw_rect((66, 200, 520, 270))
    put_rows(page, 200, [["Take care"], [f"{PROSE}\n{PROSE}"]], height=20)


def columns_between_rules(page):
    levels(page, [190, 340], 72, 520)
    for x in (72, 310):
        put(page, x, 205, "the supplier shall deliver all of the goods to the\n" * 11)


def labels_and_entries(page):
    put_rows(page, 200, [["To:", "The buyer"], ["From:", "The supplier"], ["Date:", "1 May"]], height=14)


def equations(page):
    put_rows(page, 200, [["a = b + c", "(1)"], ["d = e + f", "(2)"], ["g = h", "(3)"]], [200, 450], height=20)


@pytest.mark.parametrize("draw", [boxed_caption, call_out, columns_between_rules, labels_and_entries, equations])
def test_what_only_looks_like_a_table_is_none(page, draw):
    draw(page)
    markdown = markdown_of(page)
    assert tables(markdown) == []
    assert sorted(markdown.replace("#", "").split()) == sorted(page.get_text().split())


def test_prose_between_two_grids_is_in_neither(page):
    for top in (200, 250):
        levels(page, [top, top + 20])
        uprights(page, XS, top, top + 20)
        put_rows(page, top, ROWS[:1])
    put(page, 72, 232, f"{PROSE[:80]}\nAnd no later.")
    assert tables(markdown_of(page)) == [ROWS[:1]] * 2


def test_labels_between_three_rules_are_rows_to_fill_in(page):
    rows = [["Town", "Fee", "Due"], *([town, "", ""] for town in ("Hull", "York", "Bath"))]
    levels(page, [200, 220, 280])
    put_rows(page, 200, rows, height=20)
    assert tables(markdown_of(page)) == [rows]


def test_a_ruled_table_of_contents_is_a_list_but_rising_fees_are_a_table(page):
    entries = [["Scope", "1"], ["Fees", "4"], ["Term", "12"], ["Notices", "20"], ["Law", "31"]]
    for top, rows in ((150, entries), (400, [["Topic", "Fee"], *entries])):
        levels(page, range(top, top + 20 * len(rows) + 1, 20))
        put_rows(page, top, rows, [72, 400], height=20)
    assert tables(markdown_of(page)) == [[["Topic", "Fee"], *entries]]


def test_a_centred_title_is_no_part_of_the_unruled_table_under_it(page):
    put(page, 240, 120, "SUPPLY AGREEMENT")
    put(page, 270, 150, "between us")
    rows = [["Goods", "means what is ordered"], ["Fees", "means the sums due"], ["Term", "means one year"]]
    put_rows(page, 180, rows, height=16)
    assert tables(markdown_of(page)) == [rows]


def test_scattered_labels_are_no_table(page):
    places = [(80, 330), (150, 420), (100, 370), (190, 310), (75, 450), (130, 350)]
    for row, (left, right) in enumerate(places):
        put(page, left, 200 + 20 * row, f"Hill {row}")
        put(page, right, 200 + 20 * row, f"Lake {row}")
    assert tables(markdown_of(page)) == []


FEES = [["Service", "Now", "Later"], ["Hosting", "400", "450"], ["Support", "150", "160"]]
TERMS = [["Goods", "what is ordered"], ["Fees", "the sums due"], ["Term", "one year"]]


@pytest.mark.parametrize("is_ruled_below", [False, True])
@pytest.mark.parametrize(("text", "size"), [("Fees exclude all taxes.", 10), ("Definitions", 13)])
def test_a_note_or_a_heading_ends_a_table(page, text, size, is_ruled_below):
    levels(page, [200, 218, 236, 254, *[350] * is_ruled_below])
    put_rows(page, 200, FEES, height=18)
    put(page, 76, 270, text, fontsize=size)
    put_rows(page, 282, TERMS, xs=[72, 230], height=16)
    assert tables(markdown_of(page)) == [FEES, TERMS]


def test_a_heading_parts_two_unruled_tables(page):
    put_rows(page, 200, TERMS, height=16)
    put(page, 76, 275, "More terms", fontsize=14)
    put_rows(page, 282, TERMS, height=16)
    assert tables(markdown_of(page)) == [TERMS, TERMS]


@pytest.mark.parametrize("heading", ["Definitions", ""])
def test_a_narrow_grid_does_not_part_the_next_section_into_columns(page, heading):
    levels(page, [100, 118, 136, 154], x1=252)
    uprights(page, [72, 132, 192, 252], 100, 154)
    put_rows(page, 100, FEES, xs=[72, 132, 192], height=18)
    put(page, 76, 190, heading, fontsize=14)
    put_rows(page, 200, TERMS, xs=[72, 400], height=16)
    assert tables(markdown_of(page)) == [FEES, TERMS]


def test_blocks_with_other_columns_are_two_tables(page):
    parties = [["Bill to", "Ship to"], ["Bolt", "Depot"], ["Austin", "Houston"]]
    put_rows(page, 200, TERMS, xs=[72, 420], height=16)
    put_rows(page, 270, parties, xs=[72, 250], height=16)
    assert tables(markdown_of(page)) == [TERMS, parties]


def test_a_currency_sign_goes_with_the_amount_after_it(page):
    xs = [72, 200, 250, 282, 350]
    rows = [["Asset", "", "Now", "", "Then"], ["Cash", "$", "1,200", "$", "9,000"], ["Stock", "", "3,000", "", "2,800"]]
    put_rows(page, 200, [*rows, ["Total", "$", "4,200", "$", "8,100"]], xs=xs, height=16)
    assert tables(markdown_of(page))[0][1] == ["Cash", "$ 1,200", "$ 9,000"]


def test_the_spaces_of_a_monospaced_font_part_no_cells():
    page = pymupdf.open().new_page()
    rows = [
        [["Stage"], ["Due"], ["Proof"]],
        [["Plan made and", "agreed"], ["9 May 2026"], ["signed by both", "sides"]],
        [["Trial at the", "first depot", "finished"], ["31 May 2026"], ["a report with", "measurements"]],
        [["Handover"], ["2 June 2026"], ["a certificate"]],
    ]
    y = 100
    for row in rows:
        page.draw_line((72, y), (520, y), width=0.5)
        for x, lines in zip((77, 230, 390), row, strict=True):
            page.insert_text((x, y + 11), lines, fontname="cour", fontsize=9.5, lineheight=1.13)
        y += 5 + 11 * max(map(len, row))
    page.draw_line((72, y), (520, y), width=0.5)
    written = [f"| {' | '.join(map(' '.join, row))} |" for row in rows]
    assert markdown_of(page).splitlines() == [written[0], "| --- | --- | --- |", *written[1:]]
