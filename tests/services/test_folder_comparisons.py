"""The gate, `compare` and trends on a folder without labels, where a score depends on the other parsers."""

import json
import random
import shutil
from dataclasses import replace

import pymupdf
import pytest

import parsefleet
from parsefleet.errors import CheckFailedError
from parsefleet.store import open_store
from parsefleet.v1.scorer_pb2 import CompareRequest, GateRequest, ReportRequest, Side
from parsefleet_scorer.compare.reruns import Changes
from parsefleet_scorer.monitoring.survey import Survey
from parsefleet_scorer.reports.comparison import comparison_report
from parsefleet_scorer.reports.gate import gate_report
from parsefleet_scorer.reports.run import run_report
from parsefleet_suites.suite import CaseScore
from tests.support.answering import answer_next
from tests.support.folders import as_markdown, make_folder


def whole(page):
    return as_markdown(page)


def without_tables(page):
    return as_markdown(replace(page, table=[])) + "\n" + "\n".join(map(" ".join, page.table))


def misreading(seed):
    def parse(page):
        rng = random.Random(f"{seed} {page.heading}")
        words = without_tables(page).split(" ")
        return " ".join(word + "x" if word.isalpha() and rng.random() < 0.05 else word for word in words)

    return parse


def dropping_words(page):
    kept = [[word for place, word in enumerate(part) if place % 10 != 8] for part in page.paragraphs]
    return as_markdown(replace(page, paragraphs=kept))


OTHERS = {"second": misreading(1), "third": misreading(2), "fourth": misreading(3)}
MONTHS = {
    "before": {"ours": whole, **OTHERS},
    "tables-lost": {"ours": without_tables, **OTHERS},
    "words-dropped": {"ours": dropping_words, **OTHERS},
    "other-parsers": {"ours": whole, "second": OTHERS["second"], "third": OTHERS["third"], "new": dropping_words},
}


@pytest.fixture(scope="module")
def months(tmp_path_factory):
    """A store of runs on one folder, in which only `ours` finds the tables. In the last, the folder has changed."""
    root = tmp_path_factory.mktemp("months")

    def score(run_id, folder, parsers):
        for name, parse in parsers.items():
            (root / run_id / name).mkdir(parents=True)
            for stem, (page,) in folder.truth.items():
                (root / run_id / name / f"{stem}.md").write_text(parse(page))
        outputs = {name: root / run_id / name for name in parsers}
        flags = {"suite": "unlabelled", "dataset": folder.documents, "store": root / "store", "run_id": run_id}
        parsefleet.score(outputs=outputs, quiet=True, **flags)

    folder = make_folder(root, qualities={})
    for run_id, parsers in MONTHS.items():
        score(run_id, folder, parsers)
    grown = make_folder(root, documents=15, qualities={})
    first, second = (grown.documents / f"doc-0{number}.pdf" for number in (1, 2))
    for old, new in ((first, root / "spare"), (second, first), (root / "spare", second)):
        old.rename(new)
    swapped = {"doc-01": grown.truth["doc-02"], "doc-02": grown.truth["doc-01"]}
    score("more-files", replace(grown, truth=grown.truth | swapped), MONTHS["before"])
    return root / "store", folder


@pytest.fixture(scope="module", params=["without answers", "with answers"])
def store(request, months, tmp_path_factory):
    location, folder = months
    if request.param == "with answers":
        location = shutil.copytree(location, tmp_path_factory.mktemp("reviewed") / "store")
        answer_next(location, "before", folder.answer, 60)
    return open_store(str(location))


def gated(store, run_id, baseline="before", **request):
    response = gate_report(store, GateRequest(run_id=run_id, baseline=baseline, format="json", **request))
    return json.loads(response.content)


def causes(gate):
    return {row["arm"]: [cause["check"] for cause in row["causes"]] for row in gate["arms"] if row["tripped"]}


def board(store, *run_ids):
    return json.loads(run_report(store, ReportRequest(run_id=run_ids[0], more_run_ids=run_ids[1:], format="json")))


def compared(store, first, second):
    sides = [Side(run_id=side.partition(":")[0], arm=side.partition(":")[2]) for side in (first, second)]
    request = CompareRequest(first=sides[0], second=sides[1], format="json")
    return json.loads(comparison_report(store, request))["comparisons"]


@pytest.mark.parametrize("private", [False, True])
def test_the_only_parser_that_found_the_tables_trips_the_gate_by_losing_them(store, private):
    scores = [board(store, run_id)["ranking"] for run_id in ("before", "tables-lost")]
    before, now = (next(row["score"] for row in ranking if row["arm"] == "ours") for ranking in scores)
    assert now > before - 0.01, "alone, its score shows no loss"
    assert list(causes(gated(store, "tables-lost", private=private))) == ["ours"]
    assert compared(store, "tables-lost:ours", "before")[0]["verdict"] in ("worse", "provisional", "inconclusive")


def test_a_parser_that_begins_to_find_the_tables_passes(store):
    assert gated(store, "before", baseline="tables-lost")["passed"]


def test_a_parser_that_drops_a_tenth_of_its_words_trips_the_gate(store):
    assert causes(gated(store, "words-dropped")) == {"ours": ["score"]}
    assert "lost" not in str(gated(store, "before", baseline="words-dropped"))
    assert compared(store, "words-dropped:ours", "before")[0]["verdict"] == "worse"


def test_other_parsers_that_come_or_go_change_nothing_for_the_rest(store):
    gate = gated(store, "other-parsers", arms=["ours", "second", "third"], max_drop=0)
    assert gate["passed"]
    assert [row["difference"] for row in gate["arms"]] == [0, 0, 0]
    assert causes(gated(store, "other-parsers")) == {"fourth": ["absent"]}


def test_files_that_are_added_or_renamed_change_nothing(store):
    gate = gated(store, "more-files", max_drop=0)
    assert gate["passed"]
    assert {(row["difference"], row["cases"]) for row in gate["arms"]} == {(0, 12)}
    assert set(compared(store, "more-files", "before")[0]["left_out"]["only_first"]) == {"doc-13", "doc-14", "doc-15"}


def test_a_least_score_is_of_the_runs_own_board(store):
    own = board(store, "words-dropped")["ranking"][0]
    gate = gated(store, "words-dropped", arms=[own["arm"]], min_score=own["score"] + 0.001)
    assert "min_score" in causes(gate)[own["arm"]]
    gate = gated(store, "words-dropped", arms=[own["arm"]], min_score=own["score"])
    assert "min_score" not in causes(gate).get(own["arm"], [])


def test_two_parsers_get_a_verdict_only_after_a_review(store):
    (pair,) = compared(store, "before:ours", "before:second")
    if board(store, "before")["review"]["provisional"]:
        assert (pair["verdict"], pair["p_value"]) == ("provisional", None)
        assert "A review of before will tell" in pair["summary"]
    else:
        assert pair["verdict"] == "better"
        assert 0 < pair["folder_ci95"][0] < pair["difference"] < pair["folder_ci95"][1]


def test_a_trend_is_one_series_on_the_pages_that_all_its_runs_share(store):
    trend = board(store, "before", "words-dropped", "more-files")
    points = next(arm["points"] for arm in trend["arms"] if arm["arm"] == "ours")
    assert [label.partition(",")[0] for label in trend["series"]] == ["12 cases"]
    assert points[1]["change"]["verdict"] == "worse"
    assert points[2]["score"] == points[0]["score"]


def test_no_gauge_sets_an_estimate_against_an_earlier_one(store):
    survey = Survey(store)
    runs = [run for run in survey.runs() if run.run_id != "more-files"]
    ours = next(history for history in survey.histories(runs) if history.labels[-1] == "ours")
    assert (ours.previous[""]["score"], ours.previous[""]["completion"]) == (None, 1)
    assert (ours.latest[""]["score"] is None) == board(store, ours.run_id)["review"]["provisional"]


def test_a_schedule_trips_on_a_small_fall_that_repeats_and_on_lost_words(tmp_path):
    folder = make_folder(tmp_path, documents=6, qualities={})
    pages, broken = [page for (page,) in folder.truth.values()], []

    def ours(pdf):
        page = _page_of(pdf, pages)
        return dropping_words(page) if page in broken else whole(page)

    def theirs(pdf):
        return whole(_page_of(pdf, pages))

    def month(run_id):
        flags = {"suite": "unlabelled", "dataset": folder.documents, "store": tmp_path / "store", "quiet": True}
        return parsefleet.run(arms=[ours, theirs], run_id=run_id, baseline="monthly", create_baseline=True, **flags)

    def cause_of_trip(run_id):
        with pytest.raises(CheckFailedError) as tripped:
            month(run_id)
        (cause,) = (cause for row in tripped.value.result.gate["arms"] for cause in row["causes"])
        return cause["message"]

    month("first")
    broken[:] = pages  # With one other parser and no answers, the estimate cannot tell which of the two is right.
    assert "of its text, on 6 pages" in cause_of_trip("words-dropped")
    broken[:] = pages[:1]
    answer_next(tmp_path / "store", "words-dropped", folder.answer, 100)
    assert "the fall repeated on 1 case" in cause_of_trip("certain")


def test_a_fall_that_is_within_the_doubt_of_the_estimate_is_not_run_again():
    def changes(doubt):
        return Changes([CaseScore("a", "a", 0.89, doubt=(doubt,))], [CaseScore("a", "a", 0.9, doubt=(0,))])

    assert changes(0.005).is_fall
    assert not changes(0.01).is_fall


def _page_of(pdf, pages):
    with pymupdf.open(stream=pdf) as document:
        text = document[0].get_text()
    return next(page for page in pages if " ".join(page.heading) in text)


@pytest.mark.parametrize("private", [False, True])
def test_pages_that_no_parser_read_are_named_in_the_answer_and_lower_no_completion(tmp_path, private):
    folder = make_folder(tmp_path, documents=6, qualities={"exact": 0, "fair": 0.15, "poor": 0.4})
    for outputs in folder.outputs.values():
        (outputs / "doc-01.md").unlink()
    (folder.outputs["poor"] / "doc-02.md").unlink()
    flags = {"suite": "unlabelled", "dataset": folder.documents, "store": tmp_path / "store", "quiet": True}
    for run_id in ("before", "now"):
        parsefleet.score(outputs=folder.outputs, run_id=run_id, **flags)
    store = open_store(str(tmp_path / "store"))

    report = json.loads(run_report(store, ReportRequest(run_id="now", format="json", private=private)))
    said = " ".join(report["summary"])
    assert "No parser read anything on 1 of the 6 pages" in said
    assert ("doc-01" in said) != private
    assert "Other failures, which score 0: poor on 1 page." in said
    expected = {"exact": 1, "fair": 1, "poor": 0.8}
    for rows in (report["ranking"], gated(store, "now", private=private)["arms"]):
        assert {row["arm"]: row["completion"] for row in rows} == expected
    assert compared(store, "now:exact", "now:fair")[0]["verdict"] != "too_incomplete"
