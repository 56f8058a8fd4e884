import random
import re

import pymupdf
import pytest
from markdown_it import MarkdownIt
from rapidfuzz.distance import LCSseq

from benchmarks.dpbench_scoring import Writer, table
from parsefleet.markdown.alignment import equal_pairs
from parsefleet.markdown.document import Document
from parsefleet.markdown.margins import margin_rows
from parsefleet.markdown.running import Lines
from parsefleet_suites.dpbench.strict.grade import Reference
from tests.support.needs import need_data

TABLE = """| Region | Sales | Change |
|---|---|---|
| North & east | 1,250.50 | -3% |
| South | 980 | 12% |
| West | | 4% |"""
PAGE = f"""# Annual figures

The office's profit rose to $40 in the first quarter, a hard-fought gain at the café.

## By region

{TABLE}

- Costs fell sharply.
- Orders held steady.

## Outlook

We expect more of the same next year."""
BODY = "The tenant pays the rent on the first day of each month, and keeps the rooms and the garden in good order."


def score(output, reference=PAGE, **running):
    return Reference(reference, **running).grade(output).score


def part(name, output, reference=PAGE):
    return Reference(reference).grade(output).comparisons[name].score


def changed(old, new):
    assert old in PAGE
    return PAGE.replace(old, new)


MARKUP = {
    "the same": PAGE,
    "html": MarkdownIt().enable("table").render(PAGE),
    "bold": re.sub(r"[A-Za-z]{4,}", r"**\g<0>**", PAGE),
    "bold cells": changed("1,250.50 | -3%", "**1,250.50** | _-3%_"),
    "escapes": changed("$40", r"\$40").replace("-3", r"\-3").replace("50.50", r"50\.50"),
    "entities": changed("&", "&amp;").replace("'", "&#x27;").replace("the same", "the&nbsp;same"),
    "indented": "".join(f"    {line}\n" for line in PAGE.splitlines()),
    "bullets": changed("- Costs", "+ Costs").replace("- Orders", "- • Orders"),
    "quoted": changed("We expect", "> We expect"),
    "links": changed("first quarter", '[first\nquarter](https://a.example/b_(c) "A title")'),
    "pictures": f'![A chart](a b.png)\n\n{PAGE}\n\n<img src="a.png" alt="Logo">\n![](data:image/png;base64,AA)',
    "placeholder": f"{PAGE}\n\n**==> picture [120 x 40] intentionally omitted <==**",
    "comments": f"<!-- page 1 -> 2\n# Not this\n-->\n{PAGE}<!-- image -->",
    "unicode": changed("office's profit", "oﬃce’s proﬁt").replace("é", "e\u0301").replace("-3", "−3"),
    "hyphenation": changed("quarter", "quar-\nter").replace("hard-", "hard-\n"),
    "setext": changed("# Annual figures", "Annual figures\n===").replace("## Outlook", "Outlook\n---"),
    "closed heading": changed("## Outlook", "## **Outlook** ##"),
    "other levels": re.sub(r"(?m)^#+", lambda marks: marks[0] * 2, PAGE),
    "fenced": f"```markdown\n{PAGE}\n```",
    "front matter": f"---\ntitle: Figures\n---\n{PAGE}",
    "windows": "\ufeff" + PAGE.replace("\n", "\r\n"),
    "empty tags": changed("980", "980" + "<i></i>" * 97),
    "empty span": MarkdownIt().enable("table").render(PAGE).replace("<td>", '<td colspan="">'),
    "empty column and row": changed(TABLE, re.sub(r"(?m)^\|", "| |", TABLE).replace("| |-", "|-|-") + "\n| | | |"),
    "page number": f"{PAGE}\n\nPage 3 of 9",
}


@pytest.mark.parametrize("name", MARKUP)
def test_markup_costs_nothing_on_either_side(name):
    assert score(MARKUP[name]) == 1
    assert score(PAGE, MARKUP[name]) == 1


def test_an_html_list_has_its_numbers():
    markdown = "3. Open it.\n   - Gently.\n4. Close it."
    assert score(MarkdownIt().render(markdown), markdown) == 1
    assert score("- Open it.\n- Gently.\n- Close it.", markdown) < 1


def test_a_formulas_delimiters_and_spacing_cost_nothing_and_prices_keep_their_signs():
    assert score(r"Add $2 0 . 5 ~ \mathrm { m l }$ now", "Add 20.5 ml now") == 1
    assert score(r"Add $5 \mu l$ or $20 \%$, $(0.5,0.5)$", "Add 5 μ l or 20%, (0.5, 0.5)") == 1
    assert score(r"From \$5 to US\$ 6", "From $5 to US$ 6") == 1
    assert score("From 5 to 6", "From $5 to $6") < 1


@pytest.mark.parametrize("wrong", ["1,250.60", "-1,250.50", "125.050", "1,25050", "(1,250.50)", "$1,250.50", "junk"])
def test_a_wrong_figure_is_a_wholly_wrong_cell(wrong):
    assert part("tables", changed("1,250.50", wrong)) == pytest.approx(10 / 11)


def test_a_typo_is_a_partly_wrong_cell_and_a_shifted_value_is_a_wrong_one():
    assert 10 / 11 < part("tables", changed("South", "Soutb")) < 1
    assert part("tables", changed("| | 4% |", "| 4% | |")) == pytest.approx(10 / 11)


def test_empty_cells_and_tags_earn_nothing():
    assert part("tables", "<table><tr><td>xyz" + "<i></i>" * 97 + "<td><td></table>", "|abc| | |\n|-|-|-|") == 0


@pytest.mark.parametrize("header", ["| Year | Sales | Sales |\n|-|-|-|\n| Year |", "| Year | Sales | |\n|-|-|-|\n| |"])
def test_a_pipe_table_may_repeat_a_spanning_cell_or_leave_its_slots_empty(header):
    spans = "<table><tr><th rowspan=2>Year<th colspan=2>Sales<tr><td>Home<td>Abroad<tr><td>2025<td>7<td>7</table>"
    pipes = f"{header} Home | Abroad |\n| 2025 | 7 | 7 |"
    assert score(pipes, spans) == score(spans, pipes) == 1
    assert score(pipes.replace("7 | 7", "7 |"), spans) < 1


def test_a_split_table_costs_less_than_a_cell():
    split = changed("| South | 980 | 12% |", "\n| South | 980 | 12% |\n|-|-|-|")
    assert 10 / 11 < part("tables", split) < 1
    assert 10 / 11 < part("tables", PAGE, split) < 1


def test_levels_count_where_the_reference_has_some():
    flat = PAGE.replace("## ", "# ")
    assert part("headings", flat) == pytest.approx(2.5 / 3)
    assert part("headings", flat.replace("# Annual", "Annual")) < part("headings", flat)
    assert score(PAGE, flat) == 1


def test_a_comment_in_code_is_no_heading():
    assert Reference("Run this:\n\n```sh\n# not a heading\nls\n```").parts == ["reading_order"]


@pytest.mark.parametrize("form", ["# {}\n", "| {} |\n|-|\n"])
def test_what_is_invented_costs_by_its_size_and_never_helps(form):
    words = BODY.split()
    outputs = [f"{form.format(' '.join(words[:count]))}\n{' '.join(words[count:-3])}" for count in (2, 10)]
    plain, small, large = (score(output, BODY) for output in (" ".join(words[:-3]), *outputs))
    assert plain > small > large > 0.5


@pytest.mark.parametrize(
    ("right", "wrong"),
    [("合同金额为一百元", "合同金额为二百元"), ("किताब मेज़ पर", "कुताब मेज़ पर"), ("ราคาสินค้า", "ราคาสนค้า")],
)
def test_one_wrong_character_costs_a_little_in_any_script(right, wrong):
    assert score(right, right) == 1
    assert 0.6 < score(wrong, right) < 1


def test_each_further_corruption_lowers_the_score():
    steps = [
        ("980", "930"),
        ("12%", "1.2%"),
        ("| West | | 4% |", ""),
        ("## Outlook", "Outlook"),
        ("## By", "# By"),
        ("Costs fell sharply.", ""),
        ("next year.", "next year. Lorem ipsum dolor."),
        ("profit", "prof1t"),
        ("- Orders held", "# Orders held"),
    ]
    for seed in range(40):
        output, last = PAGE, 1
        for old, new in random.Random(seed).sample(steps, len(steps)):
            output = output.replace(old, new)
            grade = Reference(PAGE).grade(output)
            assert 0 < grade.score < last, (seed, old)
            assert sum(points for _, points in grade.losses()) == pytest.approx(1 - grade.score)
            last = grade.score
    assert score("") == score("<!-- image -->") == 0


def paged(header, footer, pages=4):
    bodies = [f"{BODY} This is the end of clause {'abcd'[page]}." for page in range(pages)]
    whole = (f"{header}\n\n{body}\n\n{footer.format(number)}" for number, body in enumerate(bodies, 7))
    return "\n\n".join(whole), "\n\n".join(bodies)


@pytest.mark.parametrize("footer", ["{}", "Page {} of 40", "- {} -", "{} | Leases", "Confidential - Page {}"])
def test_running_text_by_page_numbers_may_be_kept_or_dropped(footer):
    kept, dropped = paged("Quay Lettings handbook", footer)
    assert score(kept, kept) == score(dropped, kept) == score(kept.replace("Quay", "# Quay"), kept) == 1
    assert score(kept, dropped) == 1
    assert score(dropped.replace(" This is the end of clause b.", ""), kept) < 1
    assert score(f"{dropped}\n\nQuay", kept) < 1
    assert score(kept + "\n\nQuay Lettings handbook" * 3, kept) < 1


def test_lines_that_only_recur_are_real_text():
    reference = "\n\n".join([BODY, "Signature", "10", "11", "12"] * 4 + [BODY])
    assert Reference(reference).running_lines == []
    assert score(BODY + "\n\nbuy now" * 5, BODY) < 1


def test_a_reference_can_mark_its_running_text():
    assert score(BODY, f"<header>Draft for review.</header>\n\n{BODY}") == 1
    assert score(f"<header>Junk here</header>\n\n{BODY}", BODY) < 1


@pytest.mark.parametrize("pages", [1, 4])
def test_the_pdf_shows_running_text_whether_the_reference_has_it_or_not(pages):
    with pymupdf.open() as document:
        for number in range(7, 7 + pages):
            page = document.new_page()
            page.insert_text((72, 40), "Quay Lettings handbook", fontsize=9)
            page.insert_textbox((72, 80, 300, 300), f"{BODY} This is the end of clause {'abcd'[number - 7]}.")
            page.insert_text((72, 800), f"Leases {number}", fontsize=9)
        rows = margin_rows(document.tobytes())
    kept, dropped = paged("Quay Lettings handbook", "Leases {}", pages)
    assert score(kept, dropped) < 1
    for reference in (kept, dropped):
        assert score(kept, reference, margin_rows=rows) == score(dropped, reference, margin_rows=rows) == 1
        assert score(kept.replace("The tenant pays the rent", "", 1), reference, margin_rows=rows) < 1


def test_each_public_reference_is_perfect_however_its_tables_are_indented():
    for file in (need_data("dpbench") / "ground-truth/markdown").iterdir():
        text = file.read_text("utf-8")
        assert score(text, text) == score(re.sub(r"\s*(</?t[dr]\b[^>]*>)\s*", r"\1", text), text) == 1, file.name


@pytest.mark.parametrize("vocabulary", [2, 5000])
def test_a_long_alignment_is_nearly_the_best(vocabulary):
    chance = random.Random(1)
    first = [str(chance.randrange(vocabulary)) for _ in range(12_000)]
    second = [word if chance.random() < 0.9 else "x" for word in first[:3000] + first[4000:]]
    pairs = equal_pairs(first, second)
    assert all(first[row] == second[column] for row, column in pairs)
    assert all(list(side) == sorted(set(side)) for side in zip(*pairs, strict=True))
    assert len(pairs) >= 0.99 * LCSseq.similarity(first, second)


def test_long_documents_are_scored_as_short_ones_are():
    rows = Writer(1).rows(1200)
    wrong_column = [re.sub(r"\| (yes|no) \|", "| ? |", row) for row in rows[500:]]
    assert part("tables", table(wrong_column), table(rows)) == pytest.approx(2 * (5 + 4 * 700) / (5 * (1201 + 701)))
    flags = [f"| {' | '.join(random.Random(row).choices('01', k=5))} |" for row in range(1200)]
    assert part("tables", table(flags[:100] + flags[600:]), table(flags)) == pytest.approx(2 * 701 / (1201 + 701))
    pages = Writer(1).pages(40)
    reference = Reference("\n\n".join(pages))
    assert reference.grade("\n\n".join(pages)).score == 1
    assert reference.grade("\n\n".join(pages[:10] + pages[20:])).score == pytest.approx(60 / 70, abs=0.005)
    assert reference.grade("\n\n".join(pages[::-1])).score < 0.3


def margins_of(*pages):
    """Returns the running rows of a PDF whose pages have BODY, and each some lines at the given heights."""
    with pymupdf.open() as document:
        for lines in pages:
            page = document.new_page()
            page.insert_textbox((72, 150, 300, 300), BODY)
            for height, text in lines.items():
                page.insert_text((72, height), text)
        return margin_rows(document.tobytes())


VALUES = ["Rent due: $820.00", "Deposit 900 EUR", "Interest 4%", "Area 61.5", "Status: unpaid", "Lease No. 70413"]


@pytest.mark.parametrize("line", VALUES)
def test_a_value_in_a_margin_is_content_unless_it_recurs(line):
    for height, reference in ((780, f"{BODY}\n\n{line}"), (40, f"{line}\n\n{BODY}")):
        assert score(BODY, reference, margin_rows=margins_of({height: line})) < 1
        assert not Lines(Document(reference)).at_edges()
    rows = margins_of({780: line}, {780: line})
    assert score(f"{BODY}\n\n{BODY}", f"{BODY}\n\n{line}\n\n{BODY}\n\n{line}", margin_rows=rows) == 1


@pytest.mark.parametrize("form", ["Rooms let: {}", "Carried forward $10.{}"])
def test_a_total_that_changes_with_the_page_does_not_recur(form):
    assert margins_of(*({780: form.format(number)} for number in (25, 50, 75))) == []


def test_a_page_number_does_not_excuse_an_amount_beside_it():
    assert score(BODY, f"{BODY}\n\nRent $820.00 - Page 1 of 1") < 1
    assert score(BODY, f"{BODY}\n\n$12", margin_rows=[["12"]]) < 1


@pytest.mark.parametrize(
    "line", ["DOI: 10.1234/rent.2020.17", "https://a.example/v1.2", "Printed: 03.11.2025", "Leases, Vol. 12.3, No. 4"]
)
def test_what_a_footer_cites_is_free(line):
    assert score(BODY, f"{BODY}\n\n{line}", margin_rows=margins_of({780: line})) == 1


def test_a_bare_number_is_a_page_number_only_where_the_page_allows_it():
    plain, labelled = f"{BODY}\n\n37", f"{BODY}\n\nRooms let:\n\n37"
    assert score(BODY, plain) == score(plain, BODY) == 1
    for height in (700, 800):
        assert score(BODY, plain, margin_rows=margins_of({height: "37"})) == 1
    assert score(BODY, plain, margin_rows=margins_of({400: "37"})) < 1
    assert score(plain.replace("37", "87"), plain) < 1
    words = len(BODY.split()) + 3
    for rows in (None, margins_of({380: "Rooms let:", 400: "37"}), margins_of({765: "Rooms let:", 780: "37"})):
        assert score(labelled.replace("37", "87"), labelled, margin_rows=rows) == pytest.approx(1 - 1 / words)
    assert score(f"{BODY} Rooms let\n\n87", f"{BODY} Rooms let 37") == pytest.approx(1 - 1 / words)


def test_a_scan_says_nothing_of_its_margins():
    with pymupdf.open() as document:
        document.new_page()
        assert margin_rows(document.tobytes()) is None


@pytest.mark.parametrize("junk", ["\ufffd", "\ufffd ", "\ue021", "\ue021 ", "\U000f0021\n", "@ ?; !", "□", "}{"])
def test_broken_decoding_costs_by_its_length(junk):
    words, pieces = len(BODY.split()), 100 * len("".join(junk.split()))
    assert score(f"{BODY}\n\n{junk * 500}", BODY) == pytest.approx(2 * words / (2 * words + pieces))


@pytest.mark.parametrize("layout", ["\uf0b7", "." * 90, ". " * 90, "…" * 40, "_" * 70, "─" * 70, "* " * 30, "❖ ❖ ❖"])
def test_bullets_leaders_and_rules_are_no_junk(layout):
    assert score(f"{BODY}\n\n{layout} {BODY}", f"{BODY} {BODY}") == 1


@pytest.mark.parametrize(
    ("right", "other", "share"),
    [
        ("730-", "730", 0),
        ("3/4", "3-4", 0),
        ("09:15", "09-15", 0),
        ("8 mW", "8 MW", 0),
        ("up to 8 Mb a day", "up to 8 MB a day", 0),
        ("2 mg/L", "2 mg/dL", 0),
        ("about €7 million net", "about €7 billion net", 0),
        ("730.00 CR", "730.00 DR", 0),
        ("120 acres", "120 ares", 0),
        ("8 mW", "**8**mW", 1),
        ("3-4", "3 – 4", 1),
        ("€7 million", "€ 7 Million", 1),
        ("730-", "730 −", 1),
    ],
)
def test_a_cells_number_has_its_sign_separator_and_unit(right, other, share):
    assert part("tables", changed("980", other), changed("980", right)) == pytest.approx((10 + share) / 11)


@pytest.mark.parametrize("amount", ["3,400", "$75", "0.25", "6%", "340"])
def test_an_amount_in_brackets_is_another_word(amount):
    reference = f"The result was ({amount}) then."
    assert score(f"The result was {amount} then.", reference) == pytest.approx(1 - 1 / len(Reference(reference).words))
    assert score(f"The result was ( **{amount}** ) then.", reference) == 1


def test_brackets_around_an_items_number_or_a_year_are_free():
    assert score("1. Pay, says Lee 2019.\n2. Leave.", "(1) Pay, says Lee (2019).\n(2) Leave.") == 1
    assert score(r"$$x = y \tag{2.14}$$", "x = y (2.14)") == 1


def test_a_list_that_repeats_its_number_is_read_as_it_is_rendered():
    lazy = "1. Open it.\n   1. Gently.\n   1. Fully.\n\n1. Air it\nwell.\n1. Close it.\n\nThen:\n\n1. Leave."
    counted = "1. Open it.\n   1. Gently.\n   2. Fully.\n\n2. Air it\nwell.\n3. Close it.\n\nThen:\n\n1. Leave."
    assert score(lazy, counted) == score(counted, lazy) == score(MarkdownIt().render(lazy), lazy) == 1
    assert score(counted.replace("3.", "8."), counted) < 1


def test_a_letter_that_the_reference_does_not_know_is_not_demanded():
    assert part("tables", changed("980", "6 μg"), changed("980", "6 \ufffdg")) == 1
    assert part("tables", changed("980", "6 \ufffdg"), changed("980", "6 μg")) == pytest.approx(10 / 11)
    assert score(BODY, f"\ufffd {BODY}") == score(f"\ufffd {BODY}", f"\ufffd {BODY}") == 1


def test_a_subtitle_or_a_sections_number_is_no_value():
    assert margins_of({40: "Old Mill Lettings: handbook"}) == [["Old Mill Lettings: handbook"]]
    assert margins_of({40: "4.2 Repairs 31"}) == [["4.2 Repairs 31"]]
