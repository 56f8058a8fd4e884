"""Headings, captions, contents, formulas, lists and the order in which a page is read."""

import textwrap

import pymupdf
import pytest

from parsefleet_strike.text_layer.fonts import font_of
from tests.support.parsing import markdown_of

RIVERS = (
    "The committee met in the spring to weigh the evidence that had been gathered over the winter, and it found that "
    "the rivers in the north had risen faster than the models had said they would, and by more than in any year before."
)
FARMS = (
    "Farmers in the valley have long relied on seasonal floods, but the pattern has changed in recent years and many "
    "now plant later than their parents did, so that the cost of the change falls mostly on the smallest holdings."
)


@pytest.fixture
def page():
    return pymupdf.open().new_page()


def put(page, x, y, text, width=100, **style):
    style = {"fontsize": 11, "fontname": "tiro"} | style
    for number, line in enumerate(textwrap.wrap(text, width) if isinstance(text, str) else text):
        page.insert_text((x, y + 1.2 * style["fontsize"] * number), line, **style)


def blocks_of(page):
    return markdown_of(page).rstrip("\n").split("\n\n")


def between_paragraphs(page, text, **style):
    put(page, 72, 120, RIVERS)
    put(page, 72, 180, text, **style)
    put(page, 72, 204, FARMS)


@pytest.mark.parametrize(
    ("text", "style"),
    [
        ("Effects on farming", {"fontname": "tiit"}),
        ("Effects on farming", {"fontname": "helv"}),
        ("Effects on farming", {"color": (0, 0.4, 0.7)}),
        ("Effects on farming", {"render_mode": 2, "border_width": 0.03}),
        ("EFFECTS ON FARMING", {}),
        ("2.3 Effects on farming", {}),
        ("Why do the rivers rise so early in the year?", {"fontname": "tibo"}),
    ],
)
def test_a_heading_needs_no_larger_size(page, text, style):
    between_paragraphs(page, text, **style)
    first, heading, last = blocks_of(page)
    assert (first, heading.lstrip("#"), last) == (RIVERS, f" {text}", FARMS)


@pytest.mark.parametrize(
    ("text", "style"),
    [
        ("Figure 3. Floods by year", {"fontname": "tibo"}),
        ("Tabelle 2: Pegel", {"fontsize": 14}),
        ("Never leave the gates open when the river is high.", {"fontname": "tibo"}),
        ('"We had never seen the water so high"', {"fontsize": 18}),
        ("85% of farms", {"fontsize": 18}),
        ("Effects on farming", {}),
    ],
)
def test_what_only_stands_out_is_no_heading(page, text, style):
    between_paragraphs(page, text, **style)
    assert blocks_of(page) == [RIVERS, text, FARMS]


def test_a_coloured_insertion_in_a_redline_is_no_heading(page):
    between_paragraphs(page, "Effects on farming", color=(0, 0.4, 0.7))
    put(page, 72, 270, "Effects on trade")
    page.draw_line((72, 267), (72 + pymupdf.get_text_length("Effects on trade", "tiro", 11), 267))
    assert blocks_of(page) == [RIVERS, "Effects on farming", FARMS, "~~Effects on trade~~"]


@pytest.mark.parametrize(
    ("name", "bold"),
    [
        ("Inter-Medium", True),
        ("Arial-Black", True),
        ("CMBX12", True),
        ("AdvOT12.B", True),
        ("CMR10", False),
        ("BlackadderITC", False),
    ],
)
def test_a_fonts_name_shows_its_weight(name, bold):
    assert font_of({"font": name, "flags": 0, "color": 0}).bold == bold


def test_a_chapters_number_and_the_lines_of_its_title_are_one_heading(page):
    put(page, 260, 120, "Chapter 3", fontsize=13)
    for y, line in ((160, "Rivers and"), (190, "The People Who Live by Them")):
        put(page, 297 - pymupdf.get_text_length(line, "tiro", 24) / 2, y, line, fontsize=24)
    put(page, 200, 230, "Ann Lee, Bo Chan and Carl Diaz", fontsize=13)
    put(page, 72, 270, RIVERS)
    assert blocks_of(page) == [
        "# Chapter 3 Rivers and The People Who Live by Them",
        "Ann Lee, Bo Chan and Carl Diaz",
        RIVERS,
    ]


def test_the_outline_gives_levels_and_plain_headings_but_makes_no_sentence_one(page):
    put(page, 72, 100, "Rivers", fontname="tibo")
    between_paragraphs(page, "Effects on farming")
    put(page, 72, 270, "The gates stay shut.")
    page.parent.set_toc([[1, "Rivers", 1], [2, "Effects on farming", 1], [2, "The gates stay shut.", 1]])
    assert blocks_of(page) == ["# Rivers", RIVERS, "## Effects on farming", FARMS, "The gates stay shut."]


def test_a_tagged_heading_is_one(page):
    for y, text in ((120, RIVERS), (204, FARMS), (180, "Effects on farming")):
        put(page, 72, y, text)
    document, stream = page.parent, page.get_contents()[-1]
    document.update_stream(stream, b"/H1 <</MCID 0>> BDC " + document.xref_stream(stream) + b" EMC")
    root, heading = document.get_new_xref(), document.get_new_xref()
    document.update_object(heading, f"<</S/H1/P {root} 0 R/Pg {page.xref} 0 R/K 0>>")
    document.update_object(root, f"<</Type/StructTreeRoot/K {heading} 0 R/ParentTree<</Nums[0[{heading} 0 R]]>>>>")
    document.xref_set_key(document.pdf_catalog(), "StructTreeRoot", f"{root} 0 R")
    document.xref_set_key(page.xref, "StructParents", "0")
    assert blocks_of(page) == [RIVERS, "# Effects on farming", FARMS]


ENTRIES = [("Preface", "ix"), ("Rivers", "1"), ("Farms", "14"), ("Towns", "27"), ("Index", "103")]


def test_contents_are_lines_with_their_page_numbers(page):
    for at, (title, number) in enumerate(ENTRIES):
        put(page, 72, 150 + 14 * at, title)
        put(page, 500 - pymupdf.get_text_length(number, "tiro", 11), 150 + 14 * at, number)
    assert blocks_of(page) == [f"{title} {number}" for title, number in ENTRIES]


def test_entries_with_leaders_stay_apart(page):
    entries = [f"{title} {'. ' * 40}{number}" for title, number in ENTRIES]
    put(page, 72, 150, entries)
    assert blocks_of(page) == entries


def test_rising_figures_under_a_heading_stay_a_table(page):
    for at, row in enumerate(
        [("Plan", "Days"), *((f"Tier {name}", f"{10 + 5 * n}") for n, name in enumerate("ABCDEF"))]
    ):
        put(page, 72, 150 + 14 * at, row[0])
        put(page, 300, 150 + 14 * at, row[1])
    assert markdown_of(page).startswith("| Plan | Days |\n| --- | --- |\n| Tier A | 10 |")


def test_numbered_formulas_are_no_table(page):
    for y, formula, number in ((150, "y = a + b", "(1)"), (170, "z = a + c", "(2)")):
        put(page, 250, y, formula)
        put(page, 500, y, number)
    assert blocks_of(page) == ["y = a + b (1)", "z = a + c (2)"]


def test_a_notes_mark_that_is_drawn_apart_joins_its_line(page):
    put(page, 72, 150, ["The fee is due on day 5", "of each month."])
    put(page, 72 + pymupdf.get_text_length("The fee is due on day 5", "tiro", 11), 143, "2", fontsize=7)
    assert blocks_of(page) == ["The fee is due on day 5² of each month."]


def test_text_that_wraps_around_a_caption_stays_whole(page):
    wide, *rest = textwrap.wrap(RIVERS, 100)
    put(page, 72, 150, [wide, *textwrap.wrap(" ".join(rest), 52)])
    caption = "Figure 2. The river at its height, seen from the old bridge."
    put(page, 330, 166, caption, 35, fontsize=9)
    assert blocks_of(page) == [RIVERS, caption]


def test_a_grid_of_panels_is_read_one_by_one(page):
    names = ["Hosting", "Backup", "Search", "Billing", "Support", "Training"]
    for at, name in enumerate(names):
        x, y = 72 + 160 * (at % 3), 150 + 120 * (at // 3)
        put(page, x, y, name, fontsize=15)
        put(page, x, y + 22, f"{name} is sold by the month and can be ended at any time.", 26)
    expected = [
        text for name in names for text in (f"# {name}", f"{name} is sold by the month and can be ended at any time.")
    ]
    assert blocks_of(page) == expected


def test_footnotes_under_each_column_follow_the_body(page):
    lines = textwrap.wrap(f"{RIVERS} {FARMS}", 45)
    for x, half, note in ((72, lines[:4], "1 See the minutes."), (310, lines[4:], "2 See the survey.")):
        put(page, x, 600, half)
        put(page, x, 700, note, fontsize=8)
    assert blocks_of(page) == [f"{RIVERS} {FARMS}", "1 See the minutes.", "2 See the survey."]


def test_bullets_that_are_drawn_make_a_nested_list(page):
    for at, (x, text) in enumerate([(90, "Fruit"), (115, "Apples"), (115, "Pears"), (90, "Grain")]):
        page.draw_circle((x - 9, 146.5 + 14 * at), 1.7, color=None, fill=(0, 0, 0))
        put(page, x, 150 + 14 * at, text)
    assert blocks_of(page) == ["- Fruit", "  - Apples", "  - Pears", "- Grain"]


def test_a_lone_pages_running_foot_comes_last_and_is_no_heading(page):
    put(page, 72, 120, RIVERS, 45)
    put(page, 310, 120, FARMS, 45)
    put(page, 72, 800, "Annual Review", fontname="tibo")
    assert blocks_of(page) == [RIVERS, FARMS, "Annual Review"]


def test_a_sentence_goes_on_past_the_caption_that_heads_the_next_page():
    document, lines = pymupdf.open(), textwrap.wrap(f"{RIVERS} {FARMS}", 90)
    put(document.new_page(), 72, 700, lines[:2])
    page = document.new_page()
    put(page, 72, 300, "Figure 1. The river", fontsize=9)
    put(page, 72, 330, lines[2:])
    assert blocks_of(page) == [f"{RIVERS} {FARMS}", "Figure 1. The river"]


def test_formulas_on_one_level_stay_in_their_own_columns(page):
    put(page, 72, 170, RIVERS, 45)
    for x, left, right in ((100, "y =", "a"), (340, "z =", "b")):
        put(page, x + 19, 145, right)
        put(page, x, 145, left)
    put(page, 310, 170, FARMS, 45)
    assert blocks_of(page) == ["y = a", RIVERS, "z = b", FARMS]


@pytest.mark.parametrize("count", [2, 3, 4])
def test_a_clause_number_that_is_centred_beside_its_lines_comes_first(page, count):
    lines = textwrap.wrap(RIVERS, 60)[:count]
    put(page, 72, 120, FARMS)
    put(page, 72, 180 + 6.6 * (count - 1), "2.1")
    put(page, 110, 180, lines)
    assert " ".join(blocks_of(page)) == " ".join([FARMS, "2.1", *lines])


def test_a_title_with_a_shadow_is_read_once(page):
    put(page, 75, 103, "Rivers", fontsize=36, color=(0.7, 0.7, 0.7))
    put(page, 72, 100, "Rivers", fontsize=36)
    put(page, 72, 150, RIVERS)
    assert blocks_of(page) == ["# Rivers", RIVERS]


def test_a_centred_sentence_stays_whole(page):
    put(page, 72, 120, RIVERS)
    for y, text in ((180, "Floods on the farms in each"), (193, "year")):
        put(page, 200 - pymupdf.get_text_length(text, "tiro", 11) / 2, y, text)
    assert blocks_of(page) == [RIVERS, "Floods on the farms in each year"]


def test_a_sidebar_in_the_style_of_the_body_does_not_cut_a_sentence(page):
    lines = textwrap.wrap(RIVERS, 55)
    put(page, 360, 120, FARMS[:55] + " and rain that came in the early spring.", width=34)
    put(page, 72, 120, [*lines[:3], " ".join(lines[3:]) + " It met again in the autumn."])
    assert blocks_of(page)[0] == f"{RIVERS} It met again in the autumn."
