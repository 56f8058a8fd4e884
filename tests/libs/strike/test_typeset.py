"""Pages of journals, reports and Chinese documents, each read without the pages around it."""

import pymupdf
import pytest

from parsefleet.text.markup import Span
from parsefleet.text.tables import read_tables
from parsefleet_strike.layout.parts import lay_out
from parsefleet_strike.markdown import write
from parsefleet_strike.page import Line, Page
from tests.libs.strike.test_layout import FIRST, SECOND, put, wrapped
from tests.support.parsing import markdown_of

DELIVERY = (
    "甲方应当按照本合同约定的时间和地点向乙方交付货物，并承担货物在乙方签收之前发生的一切毁损和灭失风险，直至验收合格。"
)
PAYMENT = (
    "乙方应当在收到发票之日起三十日内支付没有争议的款项，对于暂缓支付的部分，应当以书面形式向甲方说明理由及付款期限。"
)
CHINESE = {"fontname": "china-s"}


@pytest.fixture
def page():
    return pymupdf.open().new_page()


def put_columns(page, y):
    put(page, 60, y, wrapped(FIRST, 38))
    put(page, 310, y, wrapped(SECOND, 38))


def put_table(page, y, xs, rows):
    for number, row in enumerate(rows):
        for x, cell in zip(xs, row, strict=False):
            put(page, x, y + 18 * number, cell)


def cells(page):
    """The page's only table, with a merged cell's text in each slot that it covers."""
    (table,) = read_tables(markdown_of(page))
    return [[cell.text for cell in row] for row in table.grid]


def test_a_running_head_is_kept_whole_and_out_of_the_columns(page):
    put(page, 60, 40, "Trade Review")
    put(page, 510, 40, "447")
    put_columns(page, 80)
    assert markdown_of(page) == f"Trade Review 447\n\n{FIRST}\n\n{SECOND}\n"


def test_text_that_is_printed_over_a_running_head_is_kept(page):
    put(page, 510, 40, "447")
    put(page, 60, 40, "Trade Review")
    put(page, 62, 40, "Withdrawn")
    put_columns(page, 80)
    assert markdown_of(page).startswith("Trade Review 447\n\nWithdrawn\n")


@pytest.mark.parametrize(
    ("x", "y", "text", "rest"),
    [(290, 750, "62", ""), (520, 800, "62", ""), (60, 750, "62", "\n62\n"), (285, 750, "2024", "\n2024\n")],
)
def test_a_lone_number_is_left_out_only_where_pages_are_numbered(page, x, y, text, rest):
    put(page, 60, 200, wrapped(FIRST, 38))
    put(page, x, y, text)
    assert markdown_of(page) == f"{FIRST}\n{rest}"


def test_a_lone_number_stays_if_it_is_struck_or_answers_a_label(page):
    put(page, 60, 200, wrapped(FIRST, 38))
    put(page, 290, 40, "30")
    page.draw_line((290, 37), (302, 37), width=0.6)
    put(page, 260, 720, "Units due:")
    put(page, 290, 750, "62")
    assert markdown_of(page) == f"~~30~~\n\n{FIRST}\n\nUnits due:\n\n62\n"


def test_panels_that_are_numbered_across_are_read_across(page):
    for number, x, y in ((1, 60, 150), (3, 60, 300), (2, 310, 150), (4, 310, 300)):
        put(page, x, y, f"{number}. Duty", fontsize=14)
        put(page, x, y + 25, wrapped(FIRST, 38))
    assert markdown_of(page) == "\n".join(f"# {number}. Duty\n\n{FIRST}\n" for number in (1, 2, 3, 4))


def test_slanted_headings_are_no_watermark_and_those_over_them_span(page):
    xs = range(160, 400, 40)
    for x, region in zip(xs[::2], ("North", "South", "Total"), strict=True):
        put(page, x + 5, 150, region)
    put(page, 72, 195, "Item")
    for x, heading in zip(xs, ["Plan", "Actual"] * 3, strict=True):
        foot = pymupdf.Point(x + 6, 195)
        put(page, *foot, heading, morph=(foot, pymupdf.Matrix(50)))
    body = [["Hosting", *"123456"], ["Support", *"654321"]]
    put_table(page, 215, [72, *xs], body)
    assert cells(page) == [
        ["Item", "North", "North", "South", "South", "Total", "Total"],
        ["Item", *["Plan", "Actual"] * 3],
        *body,
    ]


@pytest.mark.parametrize(
    ("below", "headings"),
    [
        (["2025", "2024", "2023"], [["", "Year", "Year", "Year"], ["", "2025", "2024", "2023"]]),
        (["Fees", "cost", "Dues"], [["", "Fees", "Year cost", "Dues"]]),
    ],
)
def test_a_centred_heading_spans_years_but_not_unlike_columns(page, below, headings):
    put(page, 280, 189, "Year")
    body = [["Hosting", "4000", "3000", "2000"], ["Support", "1500", "1400", "1300"]]
    put_table(page, 200, [72, 200, 280, 360], [["", *below], *body])
    assert cells(page) == [*headings, *body]


def test_the_titles_of_groups_do_not_merge_the_columns_they_cross(page):
    group = [["1", "Easy", "0.8"], ["2", "Hard", "0.4"]]
    rows = [["No", "Level", "Score"], ["Chemistry"], *group, ["Astronomy"], *group]
    put_table(page, 200, [72, 105, 200], rows)
    assert cells(page) == [row * (3 // len(row)) for row in rows]


def test_cells_that_are_centred_beside_a_taller_one_are_in_its_row(page):
    put_table(page, 180, [72, 200, 280], [["Item", "Fee", "Due"]])
    for y, name in ((200, "Hosting"), (240, "Support")):
        put(page, 72, y, name)
        put(page, 80, y + 9, ["as agreed", "in writing"], fontsize=7)
        put_table(page, y + 7, [200, 280], [["400", "May"]])
    assert [row[1:] for row in cells(page)] == [["Fee", "Due"], ["400", "May"], ["400", "May"]]


def test_one_page_can_show_that_it_breaks_words(page):
    lines = [
        "The supplier shall carry all the mer-",
        "chandise to the place that is men-",
        "tioned in the order within thirty-",
        "five days, and shall then be respon-",
        "sible for it until it is signed for.",
    ]
    put(page, 72, 200, lines)
    assert markdown_of(page) == (
        "The supplier shall carry all the merchandise to the place that is mentioned in the order within thirty-five "
        "days, and shall then be responsible for it until it is signed for.\n"
    )


def test_words_that_are_set_very_tight_stay_apart(page):
    x, words = 72, ["Composition", "of", "the", "monthly", "fee"]
    for word in words:
        put(page, x, 200, word)
        x += 6 * len(word) + 1.3
    assert markdown_of(page).split() == words


def test_an_accent_that_is_drawn_apart_joins_its_letter(page):
    put(page, 72, 200, "Jim´")
    put(page, 90, 200, "enez wrote it´s so")
    assert markdown_of(page) == "Jiménez wrote it´s so\n"


def test_single_quotes_that_are_set_in_pairs_are_double_ones(page):
    page.insert_htmlbox((72, 100, 500, 200), "The ‘‘Goods’’ are the seller’s ‘own’.")
    assert markdown_of(page) == "The “Goods” are the seller’s ‘own’.\n"


@pytest.mark.parametrize(("last", "is_kept"), [("That is all.", False), ("Units that were shipped", True)])
def test_a_centred_number_after_the_last_sentence_numbers_the_page(page, last, is_kept):
    put(page, 72, 400, [*wrapped(FIRST, 38), last])
    put(page, page.rect.width / 2 - 5, 620, "47")
    assert ("47" in markdown_of(page)) == is_kept


def test_a_sentence_above_much_small_print_is_no_heading(page):
    put(page, 72, 150, "We thank all those who read the draft.")
    put(page, 72, 200, wrapped(FIRST, 70), fontsize=8)
    assert markdown_of(page).startswith("We thank")


def test_a_scanned_line_of_misjudged_size_stays_in_its_paragraph():
    texts = enumerate(wrapped(FIRST, 50))
    lines = [Line([Span(text, False)], 72, 372, 200 + 13 * at, 8 if at == 1 else 10) for at, text in texts]
    assert write(lay_out([Page(lines, 600, 800, is_scan=True)]))[0] == f"{FIRST}\n"


@pytest.mark.parametrize("ending", ["", " "])
def test_chinese_columns_are_joined_without_spaces(page, ending):
    for x, text in ((60, DELIVERY), (310, PAYMENT)):
        put(page, x, 200, [line + ending for line in wrapped(text, 16)], **CHINESE)
    put(page, 250, 800, "第 3 页 共 9 页", **CHINESE)
    assert markdown_of(page) == f"{DELIVERY}\n\n{PAYMENT}\n"


def test_chinese_that_is_stretched_or_set_off_from_digits_gains_no_spaces(page):
    x = 72
    for text in ("应", "在", "30", "日", "内 付款"):
        put(page, x, 200, text, **({} if text.isascii() else CHINESE))
        x += 3 + (12 if text.isascii() else 10)
    assert markdown_of(page) == "应在30日内 付款\n"


def test_a_chinese_label_begins_a_paragraph_after_a_full_line(page):
    clauses = [
        "（一）甲方应当按时交付全部货物；",
        "（二）乙方应当按时支付全部价款。",
        "三、本合同自双方签字之日起生效。",
    ]
    put(page, 72, 200, clauses, **CHINESE)
    assert markdown_of(page).split() == clauses


def test_a_likely_compound_keeps_its_hyphen_among_broken_words(page):
    lines = [
        "The supplier shall send all mer-",
        "chandise to the place that is men-",
        "tioned here, with an English-",
        "speaking driver, and on a non-",
        "exclusive basis pay the market-",
        "price of it, if the market has a price.",
    ]
    put(page, 60, 200, lines)
    words = markdown_of(page).split()
    assert {"merchandise", "mentioned", "English-speaking", "non-exclusive", "market-price"} <= set(words)
