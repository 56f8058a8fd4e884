"""Strict scoring is the default. Compatible scoring is kept by the runs that have it, and says what it lets through."""

import pytest

from tests.support import invoices

SCHEMA = {"type": "object", "properties": {"total": {"type": "string"}}}
WARNING = "lets wrong results through"


@pytest.fixture
def score(parsefleet):
    """Scores a result with a lost sign, one with a lost decimal point, a right one, and none at all."""
    dataset = invoices.in_docubench_layout(parsefleet.folder / "invoices", ["a.txt", "b.txt", "c.txt", "d.txt"])
    totals = {"a": ("-1,250.00", "125000"), "b": ("1.5%", "15%"), "c": ("7", "7"), "d": ("8", None)}
    for id_, (label, result) in totals.items():
        invoices.write_json(dataset / f"schemas/{id_}.json", SCHEMA)
        invoices.write_json(dataset / f"labels/{id_}.json", {"total": label})
        if result:
            invoices.write_json(parsefleet.folder / f"ours/{id_}.json", {"data": {"total": result}})
    return "score", "--suite", "docubench", "--dataset", dataset, "--outputs", "ours=ours", "--run-id"


def test_wrong_and_missing_results_are_wrong_by_default(parsefleet, score):
    report = parsefleet.json(*score, "first", "--cases")
    assert [case["score"] for case in report["cases"]] == [0, 0, 1, 0]
    assert (report["scoring"], report["ranking"][0]["score"], report["scoring_warning"]) == ("strict", 0.25, None)
    assert WARNING not in parsefleet("report", "first").stdout


def test_every_compatible_report_begins_with_what_it_lets_through(parsefleet, score):
    for run in ("first", "second"):
        assert parsefleet.json(*score, run, "--scoring", "compatible")["ranking"][0]["score"] == 1
    for command in (
        ("report", "first"),
        ("report", "first", "--private"),
        ("report", "first", "second"),
        ("compare", "first", "second"),
        ("gate", "second", "--baseline", "first"),
    ):
        assert '"-1,250.00" for "125000"' in parsefleet.json(*command)["scoring_warning"]
        assert WARNING in parsefleet(*command).stdout.splitlines()[2]
        assert WARNING in parsefleet(*command, "--format", "md").stdout.splitlines()[2]
        assert WARNING in parsefleet(*command, "--format", "html").stdout.partition("</h1>")[2].splitlines()[1]


def test_a_run_keeps_its_mode_and_passes_on_one_that_was_named(parsefleet, dataset):
    run = ("run", "--dataset", dataset, "--arms", "oracle", "--run-id", "first")
    parsefleet(*run, "--scoring", "compatible")
    assert parsefleet.json(*run)["scoring"] == "compatible"
    assert parsefleet.json("run", "--reuse", "first")["scoring"] == "compatible"
    assert "scoring was compatible, and is now strict" in parsefleet.refused(*run, "--scoring", "strict")
