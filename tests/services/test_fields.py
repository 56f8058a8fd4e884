"""Accuracy by field: its figures, and the reports that show them."""

import json
from collections import Counter

import pytest

from parsefleet.store import open_store
from parsefleet_scorer.board.build import build_board
from parsefleet_scorer.reports.board import board_output
from parsefleet_scorer.reports.formats import render
from parsefleet_suites.extraction.dataset import Entry
from parsefleet_suites.extraction.fields import FieldTotals
from parsefleet_suites.extraction.graders import longextract, strict
from parsefleet_suites.extraction.grading import Graded
from tests.support import invoices
from tests.support.commands import Parsefleet
from tests.support.explorer import data_of, parts_of
from tests.support.invoices import SCHEMA, label, write_json

COUNTS = ("right", "wrong", "missing", "invented")


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    """A run of each suite on four invoices. `shaky` gets one right, spoils one, fails one and lacks one."""
    folder = tmp_path_factory.mktemp("fields")
    dataset = invoices.in_docubench_layout(folder / "D", [f"{id_}.txt" for id_ in "abcd"])
    for id_ in "abcd":
        write_json(folder / f"exact/{id_}.json", label(id_))
    spoilt = {"number": "INV-b", "lines": [{"item": "rope", "price": 45, "zqxkey": "zqxvalue"}]}
    for id_, result in {"a": label("a"), "b": spoilt, "c": {"status": "failed", "data": {}, "error": "No."}}.items():
        write_json(folder / f"shaky/{id_}.json", result)
    parsefleet = Parsefleet(folder)
    for suite in ("docubench", "longextract"):
        outputs = ("--outputs", "exact=exact", "shaky=shaky")
        parsefleet("score", "--suite", suite, "--dataset", dataset, *outputs, "--run-id", suite)
    return open_store(str(parsefleet.store))


def field_scores(schema, *documents, grader=strict):
    """Each document is a label and its repeats' results. Returns the one arm's scores, by field."""
    totals = FieldTotals()
    for number, (wanted, *results) in enumerate(documents):
        grades = [grader.grade(schema, wanted, result) for result in results]
        graded = [Graded(repeat, "success", grade, lost=grade.lost) for repeat, grade in enumerate(grades)]
        totals.add(Entry(id=f"d{number}"), "file", schema, {"arm": graded})
    return {score.field: score for score in totals.scores()}


def counts(score):
    return tuple(getattr(score, name) for name in COUNTS)


@pytest.mark.parametrize(
    ("run_id", "scoring", "expected"),
    [
        # A failure and a missing file both lose every value.
        ("docubench", "strict", {"lines[].price": (2, 1, 5, 0), "lines[].item": (3, 0, 5, 0), "number": (2, 0, 2, 0)}),
        # DocuBench leaves out the missing file.
        (
            "docubench",
            "compatible",
            {"lines[].price": (2, 1, 3, 0), "lines[].item": (3, 0, 3, 0), "number": (2, 0, 1, 0)},
        ),
        # LongExtractBench leaves out both, and the missing row too.
        (
            "longextract",
            "compatible",
            {"lines[].price": (2, 1, 0, 0), "lines[].item": (3, 0, 0, 0), "number": (2, 0, 0, 0)},
        ),
    ],
)
def test_fields_count_what_the_grader_scores_and_add_up_to_its_score(store, run_id, scoring, expected):
    report = build_board(store, run_id, scoring).report
    shaky = {row["field"]: row for row in report["by_field"] if row["arm"] == "shaky"}
    found = {field: tuple(row[name] for name in COUNTS) for field, row in shaky.items()}
    assert found == expected | {"lines[].*": (0, 0, 0, 1)}
    assert list(shaky) == [*expected, "lines[].*"]
    assert shaky["lines[].price"]["accuracy"] == 2 / sum(expected["lines[].price"])
    for row in report["ranking"]:
        lost = sum(field["points_lost"] for field in report["by_field"] if field["arm"] == row["arm"])
        assert lost == pytest.approx(1 - row["score"])


def test_every_report_shows_the_fields_and_a_private_one_has_no_word_of_them(store, monkeypatch):
    monkeypatch.setenv("PARSEFLEET_EXPLORER_MB", "1")
    output = board_output(build_board(store, "docubench"), with_cases=True)
    for format_ in ("table", "md"):
        (line,) = (
            line for line in render(output, format_).decode().splitlines() if "price" in line and " of 8" in line
        )
        assert line.index("100.0% of 8") < line.index("25.0% of 8")
    html = render(output, "html").decode()
    price = data_of(html)["fields"][0]
    assert (price["field"], [cell[:4] for cell in price["cells"]]) == ("lines[].price", [[8, 0, 0, 0], [2, 1, 5, 0]])
    ((arm, lost),) = parts_of(html)[price["part"]]
    assert arm == "shaky"
    assert [(value["document"], value["expected"], value["actual"], value["failure"]) for value in lost[:3]] == [
        ("b", "4.5", "45", None),
        ("b", "12", None, None),
        ("c", "4.5", None, "failed"),
    ]

    private = board_output(build_board(store, "docubench", private=True), with_cases=True)
    for format_ in ("table", "md", "json", "csv", "html"):
        text = render(private, format_).decode()
        assert not [word for word in ("lines[]", "].price", "zqx", "INV-", "by_field") if word in text]
    assert (data_of(text)["fields"], parts_of(text)) == ([], {})


def test_each_repeat_counts_and_a_value_that_several_lose_is_listed_once():
    wrong = label("a") | {"number": "X"}
    scores = field_scores(SCHEMA, (label("a"), wrong, wrong, label("a")), (label("b"), label("b")))
    assert counts(scores["number"]) == (2, 2, 0, 0)
    assert [(value.actual, value.repeats) for value in scores["number"].lost] == [('"X"', 2)]
    assert scores["number"].points_lost == pytest.approx((1 / 5) * (2 / 3) / 2)


def test_a_sample_of_many_lost_values_has_every_document():
    long = {"lines": [{"price": price} for price in range(300)]}
    score = field_scores(SCHEMA, (long, {}), (label("a"), {}), (long, {}))["lines[].price"]
    assert score.missing == 602
    assert Counter(value.document for value in score.lost) == {"d0": 49, "d1": 2, "d2": 49}


def test_only_the_schema_names_fields():
    rate = {"type": "object", "properties": {"usd": {"type": "number"}}}
    properties = {"a.b": {"type": "string"}, "rates": {"additionalProperties": {"$ref": "#/$defs/rate"}}}
    wanted = {"a.b": "x", "rates": {"Ada": {"usd": 1}, "Bo": {"usd": 2}}}
    result = wanted | {"a.b": ["x"], "made": {"up": [1, 2]}, "too": 3}
    scores = field_scores({"properties": properties, "$defs": {"rate": rate}}, (wanted, result))
    assert {field: (counts(score), score.in_schema) for field, score in scores.items()} == {
        '["a.b"]': ((0, 0, 1, 0), True),
        '["a.b"].*': ((0, 0, 0, 1), False),
        "rates.*.usd": ((2, 0, 0, 0), True),
        "*": ((0, 0, 0, 3), False),
    }


def test_a_zero_that_no_value_explains_is_the_whole_documents():
    scores = field_scores(SCHEMA, ({"lines": label("a")["lines"]}, {"lines": []}), grader=longextract)
    assert {field: score.points_lost for field, score in scores.items()} == {"$": 1}


def test_documents_share_fields_if_their_schemas_differ_only_in_remarks():
    totals = FieldTotals()
    other = {"properties": {"number": {"type": "integer"}}}
    schemas = [SCHEMA, SCHEMA | {"description": "Ours"}, other | {"title": "Order"}, {"title": "Order"} | SCHEMA, other]
    for id_, schema in zip("abcde", schemas, strict=True):
        grade = strict.grade(schema, {"number": 1}, {"number": 1})
        totals.add(Entry(id=id_), id_, schema, {"arm": [Graded(0, "success", grade)]})
    found = [(score.schema, score.right) for score in totals.scores()]
    assert found == [("a and 1 more", 2), ("Order (c)", 1), ("Order (d)", 1), ("e", 1)]


def test_on_public_results_the_counts_give_each_documents_score(docubench):
    for file in (docubench / "labels").glob("*.json"):
        folders = ("schemas", "labels", "results/claude")
        schema, wanted, result = (json.loads((docubench / folder / file.name).read_text("utf-8")) for folder in folders)
        scores = field_scores(schema, (wanted, result["data"])).values()
        right, wrong, missing, invented = (sum(getattr(score, name) for score in scores) for name in COUNTS)
        score = strict.grade(schema, wanted, result["data"]).score
        assert 2 * right / (2 * right + 2 * wrong + missing + invented) == pytest.approx(score)
