import json

import pytest

from parsefleet_suites.assertions.olmocr.rules import RULES
from tests.support.needs import need_data
from tests.support.olmocr_checks import FOLDERS, check, sample, sample_verdicts, verdict

REVENUE = "| 项目 | 2024 |\n|---|---|\n| 收入 | 120 |"
SPANS = """<table><thead><tr><td rowspan="2">Region</td><td colspan="2">Sales</td></tr>
<tr><td>Q1</td><td>Q2</td></tr></thead>
<tr><td rowspan="0">North</td><td>10</td><td>20</td></tr><tr><td>30</td><td>4<br>0 &amp; up</td></tr></table>"""


@pytest.mark.parametrize("folder", FOLDERS)
def test_every_verdict_on_the_sample_is_upstreams(folder):
    expected = json.loads((need_data("olmocr-sample") / "expected.json").read_text())["candidates"][folder]["tests"]
    with RULES.checker(False) as checker:
        verdicts = sample_verdicts(checker, folder, math=False)
    assert len(verdicts) == 104
    assert {name: each.passed for name, each in verdicts.items()} == expected


@pytest.mark.parametrize("strict", [False, True])
def test_what_is_found_is_a_piece_of_the_raw_output(strict):
    with RULES.checker(strict) as checker:
        for name, test, page in sample("perturbed"):
            if test.type != "math":
                result = checker(test, page)
                assert result.found in page.markdown, name
                assert result.found or not result.passed or test.type in ("absent", "baseline"), name


@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize(
    ("markdown", "kind", "params", "passed"),
    [
        ("the quick brawn fox", "present", {"text": "quick brown"}, False),
        ("the quick brawn fox", "present", {"text": "quick brown", "max_diffs": 1}, True),
        ("the quack brawn fox", "present", {"text": "quick brown", "max_diffs": 1}, False),
        ("**It’s**<br/>a _5\u00b5m_ <b>gap</b> — no", "present", {"text": "It's a 5\u03bcm gap - no"}, True),
        ("a RENT b", "present", {"text": "rent", "case_sensitive": None}, False),
        ("a RENT b", "present", {"text": "rent", "case_sensitive": False}, True),
        ("Draft, and then the body", "absent", {"text": "Draft", "last_n": 8}, True),
        ("Draft, and then the body", "absent", {"text": "Draft", "first_n": 8, "last_n": 8}, False),
        ("B A B", "order", {"before": "A", "after": "B"}, True),
        ("B A", "order", {"before": "A", "after": "B"}, False),
        ("frst thing, second", "order", {"before": "first", "after": "second", "max_diffs": 1}, True),
        (REVENUE, "table", {"cell": "120", "top_heading": "2024", "left": "收入", "up": None}, True),
        (REVENUE.replace("120", "1200"), "table", {"cell": "120"}, False),
        (REVENUE, "table", {"cell": "2024", "top_heading": "2024"}, False),
        ("a | b", "table", {"cell": "a"}, False),
        (SPANS, "table", {"cell": "40 & up", "max_diffs": 1, "top_heading": "Sales", "left_heading": "North"}, True),
        (SPANS, "table", {"cell": "30", "top_heading": "Q2"}, False),
        (SPANS, "table", {"cell": "Sales", "down": "Q2", "left": "Region"}, True),
        (SPANS, "table", {"cell": "North", "right": "30", "up": "Region"}, True),
        ("<![x <table><tr><td colspan=x>a<td colspan=999999999>b", "table", {"cell": "a", "right": "b"}, True),
        ("ok" + "." * 30, "baseline", {}, True),
        ("ok" + "." * 31, "baseline", {}, False),
        ("---", "baseline", {}, False),
        ("Done 🚀", "baseline", {}, False),
        ("Done 🚀", "baseline", {"check_disallowed_characters": False}, True),
        ("", "baseline", {"max_length": 0}, True),
        ("![A blank page](p.png)", "baseline", {"max_length": 3}, False),
        ("![A blank page](p.png)", "baseline", {"max_length": 3, "max_length_skips_image_alt_tags": True}, True),
        ("## Terms of use", "format", {"text": "Terms", "format": "heading"}, True),
        ('<H2 id="a">Terms</H2>', "format", {"text": "Terms", "format": "heading"}, True),
        ("**Terms**", "format", {"text": "Terms", "format": "heading"}, False),
        ("<strong>TERMS</strong>", "format", {"text": "terms", "format": "bold", "case_sensitive": False}, True),
        ("**One** Terms **Two**", "format", {"text": "Terms", "format": "bold"}, False),
        ("**Terms**", "format", {"text": "Terms", "format": "italic"}, False),
        ("_Terms_", "format", {"text": "Terms", "format": "italic"}, True),
        ("Rent[^1] is due", "footnote", {"marker": "1", "appears_before_marker": "rent"}, True),
        ("[^1]: Rent", "footnote", {"marker": "1"}, False),
        ("Rent<sup>a</sup>, is due", "footnote", {"marker": "a", "appears_after_marker": "Is due."}, True),
        ("Rent¹² is due", "footnote", {"marker": "12"}, True),
        ("Rent¹² is due", "footnote", {"marker": "1"}, False),
        ("Rent is due every month¹", "footnote", {"marker": "1", "appears_before_marker": "rent"}, False),
    ],
)
def test_both_modes_agree(markdown, kind, params, passed, strict):
    assert verdict(markdown, kind, strict=strict, **params).passed is passed


def test_a_failure_says_what_stands_there_instead():
    result = verdict(REVENUE, "table", cell="120", left="成本")
    assert result.message == "The cell “120” should have “成本” to its left, but has “收入”."
    assert result.found == "| 收入 | 120 |"


@pytest.mark.parametrize(
    ("kind", "params", "problem"),
    [
        ("presnt", {}, "Did you mean present?"),
        ("present", {"text": "a", "lastn": None}, "Did you mean last_n?"),
        ("present", {"text": None}, "`text` is missing"),
        ("present", {"text": " "}, "`text`: it is blank"),
        ("present", {"text": 4}, "`text`"),
        ("table", {"cell": "a", "max_diffs": -1}, "`max_diffs`"),
        ("table", {"cell": "a", "max_diffs": True}, "give a number"),
        ("order", {"before": "abcde", "after": "abcdefgh", "max_diffs": 3}, "Lower it to 2"),
        ("format", {"text": "a", "format": "underline"}, "'heading', 'bold' or 'italic'"),
    ],
)
def test_a_broken_test_is_a_problem(kind, params, problem):
    [found] = RULES.problems(kind, params)
    assert problem in found


def test_the_cell_is_sought_before_its_neighbours():
    test = check("table", cell="120", top_heading="2024", left="收入", up=None, checked="rejected", url="x")
    assert RULES.sought(test) == ["120", "收入", "2024"]
