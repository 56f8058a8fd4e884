"""Outputs become facts, and how an output is written changes none of them."""

import random
import textwrap
import unicodedata
from dataclasses import dataclass

import pytest

from parsefleet.markdown.margins import margin_rows
from parsefleet_suites.unlabelled.estimate.pool import item_id
from parsefleet_suites.unlabelled.facts import Fact, PageOutputs, stated_facts
from tests.support.needs import need_data

HEADER, FOOTER = "Northwind Annual Report", "For the members of the board alone."
SYLLABLES = ["ba", "ké", "di", "fo", "gu", "la", "mö", "ni", "po", "ru", "sa", "fi", "tu", "ve"]


def facts_of(*texts, margins=(), pages=1):
    return [set(stated) for stated in stated_facts([PageOutputs(margins, texts, pages)])[0]]


def keys(facts, kind):
    return {fact.key for fact in facts if fact.kind == kind}


@dataclass(frozen=True)
class Style:
    """One way to write a page."""

    heading: str = "# {}"
    emphasis: str = "{}"
    strike: str = "~~{}~~"
    splits_strikes: bool = False
    bullet: str = "-"
    picture: str = ""
    width: int = 10_000
    hyphenates: bool = False
    is_html: bool = False
    merged: str = "blanks"
    blank_header: bool = False
    form: str = "NFC"
    line_end: str = "\n"


def any_style(rng):
    is_html = rng.random() < 0.5
    return Style(
        rng.choice(["## {}", "### **{}** ###", "<h2>{}</h2>", "{}\n==="]),
        rng.choice(["**{}**", "_{}_", "<b>{}</b>", "[{}](https://example.com/a_b)", "`{}`", "<u>{}</u>"]),
        rng.choice(["~~{}~~", "<del>{}</del>", "<s>{}</s>", "{{--{}--}}", "\\sout{{{}}}"]),
        rng.random() < 0.5,
        rng.choice("-*+•"),
        rng.choice(
            [
                "![A chart of sales](chart-1.png)",
                "<!-- image -->",
                '<img src="a.png" alt="logo">',
                "[Image]",
                "<img>A chart</img>",
            ]
        ),
        rng.choice([28, 60, 10_000]),
        rng.random() < 0.5,
        is_html,
        rng.choice(["blanks", "repeats", "spans"] if is_html else ["blanks", "repeats"]),
        rng.random() < 0.5,
        rng.choice(["NFC", "NFD", "NFKC"]),
        rng.choice(["\n", "\r\n"]),
    )


def write(seed, style):
    """Returns a page's Markdown. What it says depends only on the seed."""
    rng = random.Random(seed)

    def words(count):
        made = ["".join(rng.choices(SYLLABLES, k=4)) for _ in range(count)]
        return [word.replace("fi", "ﬁ") if style.form == "NFD" else word for word in made]

    def paragraph():
        said = words(18)
        said[2], said[5] = style.emphasis.format(said[2]), f"{rng.uniform(-90, 90):.2f}"
        if style.hyphenates:
            said[14] = f"{said[14][:-2]}-\0{said[14][-2:]}" if said[14][-1] != "ﬁ" else said[14]
        struck = said[8:12]
        said[8:12] = map(style.strike.format, struck if style.splits_strikes else [" ".join(struck)])
        lines = textwrap.wrap(" ".join(said), style.width, break_long_words=False, break_on_hyphens=False)
        return "\n".join(lines).replace("\0", "\n")

    title, first = style.heading.format(" ".join(words(3)).title()), paragraph()
    items = "\n".join(f"{style.bullet} {' '.join(words(4))}" for _ in range(2))
    text = "\n\n".join([title, first, style.picture, items, table(rng, words, style), paragraph()])
    return unicodedata.normalize(style.form, text.replace("ﬁ", "\1")).replace("\1", "ﬁ").replace("\n", style.line_end)


def table(rng, words, style):
    grid = [[rng.choice([" ".join(words(2)), str(rng.randrange(4)), *words(3)]) for _ in range(4)] for _ in range(5)]
    top, left, height, width = rng.randrange(3), rng.randrange(2), rng.randint(1, 3), rng.randint(1, 3)
    grid[top][left] = " ".join(words(2))
    rows = [[("", cell) for cell in row] for row in grid]
    for row in range(top, top + height):
        for column in range(left, left + width):
            if (row, column) != (top, left):
                filler = {"blanks": ("", ""), "repeats": ("", grid[top][left]), "spans": None}
                rows[row][column] = filler[style.merged]
    if style.merged == "spans":
        rows[top][left] = f' rowspan="{height}" colspan="{width}"', grid[top][left]
    rows = [[("", "")] * 4, *rows] if style.blank_header else rows
    if style.is_html:
        cells = ("".join(f"<td{cell[0]}>{cell[1]}</td>" for cell in row if cell) for row in rows)
        return f"<table>{''.join(f'<tr>{row}</tr>' for row in cells)}</table>"
    lines = [f"| {' | '.join(text for _, text in row)} |" for row in rows]
    return "\n".join([lines[0], "|---" * 4 + "|", *lines[1:]])


@pytest.mark.parametrize("seed", range(40))
def test_markup_and_dialect_change_no_fact(seed):
    style = any_style(random.Random(seed))
    (plain,), (styled,) = facts_of(write(seed, Style())), facts_of(write(seed, style))
    assert {fact.kind for fact in plain} == {"text", "cells", "heading", "struck"}
    assert styled == plain, style


RUNNING = {
    "lines": "{header}\n\n{body}\n\n{footer}\n\n{number}",
    "wrapped": "{header}\n{body}\n{footer}\nPage {number} of 9",
    "heading": "## {header}\n\n{body}\n\n- {number} -",
    "glued": "{header} {body} {footer} {number}",
    "tagged": "<header>{header}</header>\n\n{body}\n\n<page_number>{number}</page_number>",
    "table": "| {header} | {number} |\n|---|---|\n\n{body}",
    "last": "{body}\n\n{header} {number}",
}


def body_of(seed):
    return write(seed, Style(heading="{}")) + "."


def with_running_text(form, number):
    return RUNNING[form].format(header=HEADER, footer=FOOTER, number=number + 11, body=body_of(number))


@pytest.mark.parametrize("form", RUNNING)
@pytest.mark.parametrize("source", ["margins", "not in the PDF", "scan"])
def test_a_page_states_the_same_with_its_running_text_and_without(form, source):
    def margins(number):
        return {"margins": [[HEADER], [FOOTER, str(number + 11)]], "not in the PDF": [], "scan": None}[source]

    both = stated_facts([PageOutputs(margins(n), [body_of(n), with_running_text(form, n)]) for n in range(4)])
    alone = stated_facts([PageOutputs(margins(n), [body_of(n)]) for n in range(4)])
    for (dropped, kept), (only,) in zip(both, alone, strict=True):
        assert kept == dropped == only


@pytest.mark.parametrize("form", RUNNING)
@pytest.mark.parametrize("between", ["\n\n", "\f"])
@pytest.mark.parametrize("has_margins", [True, False])
def test_so_does_a_whole_document(form, between, has_margins):
    margins = [row for n in range(6) for row in ([HEADER], [FOOTER, str(n + 11)])] if has_margins else None
    bare = "\n\n".join(body_of(number) for number in range(6))
    kept = between.join(with_running_text(form, number) for number in range(6))
    one, other = facts_of(bare, kept, margins=margins, pages=6)
    (alone,) = facts_of(bare, margins=margins, pages=6)
    assert one == other <= alone
    assert len(one) > 0.9 * len(alone)


def test_a_word_that_is_hyphenated_across_a_page_costs_neither_choice():
    start, end = "one two three four five", "six seven eight nine ten"
    kept = f"{start} exam-\n\n7\n\n{HEADER}\n\nple {end}"
    one, other, third = facts_of(
        kept, f"{start} exam-\n\nple {end}", f"{start} example {end}", margins=[["7"], [HEADER]]
    )
    assert one == other == third
    assert len(one) == 6


def test_a_title_that_forms_share_is_still_a_heading():
    texts = [[f"# Order form\n\n{body_of(n)}", f"Order form\n\n{body_of(n)}"] for n in range(4)]
    for marked, flat in stated_facts([PageOutputs([], pair) for pair in texts]):
        assert marked.keys() - flat.keys() == {Fact("heading", ("order form",))}


def test_a_total_that_a_parser_drops_from_every_page_is_missed():
    texts = [[f"{body_of(n)}\n\nUnits shipped: {40 + n}", body_of(n)] for n in range(4)]
    assert all(len(whole) == len(cut) + 3 for whole, cut in stated_facts([PageOutputs([], pair) for pair in texts]))


def test_an_output_cannot_take_a_page_out_of_the_score():
    body = "\n\n".join(body_of(number) for number in range(2))
    tagged = "\n\n".join(f"<header>{part}</header>" for part in body.split("\n\n") if "|" not in part)
    assert facts_of(body, tagged)[0] >= facts_of(body)[0]


def test_no_fact_joins_what_only_our_cleaning_put_side_by_side():
    rows = "| a | b | c | d |\n|---|---|---|---|\n| x | 0 | 0 | y |\n"
    as_table, as_text = facts_of(rows, "a b c d x 0 0 y")
    assert keys(as_table, "text") == keys(as_text, "text") == {tuple(run) for run in ("abc", "bcd", "cdx", "dx0", "y")}
    assert ("right", "0", "y") not in keys(as_table, "cells")


@pytest.mark.parametrize(
    ("one", "other"),
    [("-5", "5"), ("1.5", "15"), ("1.5", "1,5"), ("(1,200)", "1,200"), ("5%", "5"), ("$5", "£5"), ("0.5", "5")],
)
def test_a_sign_or_a_decimal_point_is_part_of_its_number(one, other):
    first, second = facts_of(*(f"it rose by {n} last year\n\n| a | b |\n|---|---|\n| c | {n} |" for n in (one, other)))
    assert not any(kind == "cells" and key[1] == "c" for kind, key in first & second)
    assert keys(first, "text") != keys(second, "text")


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("甲方应在三十日内付款。", "甲 方 应在\n三十日内 付款."),
        ("ガイドを読む", unicodedata.normalize("NFD", "ガイド を 読む")),
        ("ＡＢＣ　１２３ 株式会社", "ABC 123株式会社"),
        ("السلام عليكم ورحمة الله", "\u200f**ﺍﻟﺴﻼﻡ** عليـكم\nورحمة الله\u200e"),
        ("שלום לכל העולם כולו", "\u202bשלום לכל\nהעולם כולו\u202c"),
        ("it fell by −5 %", "it fell by -5%"),
    ],
)
def test_these_say_the_same(one, other):
    assert facts_of(one) == facts_of(other) != [set()]


def test_a_wrong_character_or_a_reversed_line_is_an_error():
    right, wrong = facts_of("甲方应在三十日内付款", "甲方应在三千日内付款")
    assert len(right - wrong) == 3
    right, reverse = facts_of("שלום לכל העולם כולו", "שלום לכל העולם כולו"[::-1])
    assert not right & reverse


def test_pages_of_one_or_two_words_count():
    pages = [
        PageOutputs([], [text, "", None, f"{text} and some junk"]) for text in ("Draft", "Draft", "Draft", "Part B")
    ]
    for (short, failed, absent, longer), key in zip(
        stated_facts(pages), [("draft",)] * 3 + [("part", "b")], strict=True
    ):
        assert (set(short), failed, absent) == ({Fact("text", key)}, {}, None)
        assert short.keys() < longer.keys()


def test_keys_and_ids_stay_as_stored_answers_have_them():
    (facts,) = facts_of("# 2. Café Terms\n\nPay ~~$1,200.50~~ 税\n\n| Net-rate | Δ |\n|---|---|\n| −3 % | |")
    assert sorted(facts) == [
        ("cells", ("below", "netrate", "-3%")),
        ("cells", ("right", "netrate", "δ")),
        ("heading", ("2 café terms",)),
        ("struck", ("$1,200.50",)),
        ("text", ("$1,200.50", "税", "netrate")),
        ("text", ("2", "café", "terms")),
        ("text", ("café", "terms", "pay")),
        ("text", ("netrate", "δ", "-3%")),
        ("text", ("pay", "$1,200.50", "税")),
        ("text", ("terms", "pay", "$1,200.50")),
        ("text", ("税", "netrate", "δ")),
    ]
    assert item_id("0f:1", Fact("heading", ("2 café terms",))) == "2ce2dc0356aedc858b00"


def test_real_parsers_lose_nothing_by_dropping_running_text():
    root = need_data("dpbench")
    stems = sorted(path.stem for path in (root / "pdfs").iterdir())[::8]
    parsers = sorted((root / "prediction").iterdir())
    pages = []
    for stem in stems:
        margins = margin_rows((root / "pdfs" / f"{stem}.pdf").read_bytes())
        truth = (root / "ground-truth/markdown" / f"{stem}.md").read_text("utf-8")
        running = {piece.casefold() for row in margins or () for piece in (*row, " ".join(row))}
        bare = "\n".join(line for line in truth.split("\n") if line.strip().casefold() not in running)
        outputs = [(parser / "markdown" / f"{stem}.md").read_text("utf-8") for parser in parsers]
        pages.append(PageOutputs(margins, [truth, bare, *outputs]))
    found = stated_facts(pages)
    assert sum(page.texts[0] != page.texts[1] for page in pages) > len(pages) / 3
    assert all(page[0].keys() == page[1].keys() for page in found)
    alone = stated_facts([page._replace(texts=page.texts[:1]) for page in pages])
    # The doubts of 14 parsers take few of the true facts away, and each parser has most of the rest.
    true = sum(len(page[0]) for page in found)
    assert true > 0.9 * sum(len(page[0]) for page in alone)
    for column in range(2, 2 + len(parsers)):
        assert sum(len(page[0].keys() & page[column].keys()) for page in found) > 0.6 * true
