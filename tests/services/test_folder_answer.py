"""What a report says of a folder without labels: before its review, during it and afterwards."""

import json
import shutil
from dataclasses import replace

import pytest

import parsefleet
from parsefleet.store import open_store
from parsefleet.v1.scorer_pb2 import ReportRequest
from parsefleet_scorer.board.build import build_board, ranked_board
from parsefleet_scorer.board.folder_summary import BLIND_SPOT
from parsefleet_scorer.board.review_status import review_status
from parsefleet_scorer.reports.run import run_report
from parsefleet_suites.unlabelled.evidence import explain
from tests.support.answering import answer_next
from tests.support.folders import make_folder


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """The folder, and the stores of its run before and after a review. `twin` is a copy of `poor`."""
    root = tmp_path_factory.mktemp("answers")
    folder = make_folder(root, qualities={"exact": 0, "fair": 0.15, "poor": 0.4})
    outputs = folder.outputs | {"twin": folder.outputs["poor"]}
    flags = {"suite": "unlabelled", "dataset": folder.documents, "run_id": "first", "quiet": True}
    parsefleet.score(outputs=outputs, store=root / "before", **flags)
    after = shutil.copytree(root / "before", root / "after")
    answer_next(after, "first", lambda item: "yes", 40, model="eager")
    answer_next(after, "first", folder.answer, 80)
    return folder, open_store(str(root / "before")), open_store(str(after))


@pytest.fixture(scope="module")
def reviewed(runs):
    return build_board(runs[2], "first")


def report(store, format_="json", **request):
    content = run_report(store, ReportRequest(run_id="first", format=format_, **request)).decode()
    return json.loads(content) if format_ == "json" else content


def close_race(board, lead, doubt, spread=0.0, **review):
    """The board, had `exact` been ahead of `fair` by `lead` give or take `spread` on each page, and `fair` cheaper."""

    def arm(name, offset, error, usd):
        own = board.arm(name)
        cases = [
            replace(case, score=0.8 + offset + (spread * (-1) ** place if offset else 0), doubt=(error,))
            for place, case in enumerate(own.cases)
        ]
        return replace(own, cases=cases, effort=replace(own.effort, usd_per_1k_pages=usd))

    arms = [arm("exact", lead, doubt, 10), arm("fair", 0, 0, 1)]
    scores = replace(board.scores, arms=arms, review=replace(board.scores.review, **review))
    return ranked_board(board.manifest, board.source.state, scores, "strict", None)


def test_before_the_review_there_is_an_order_and_no_winner(runs):
    data = report(runs[1], place_flags=["--store", "my runs"])
    said = " ".join(data["summary"])
    assert data["summary"][0].startswith("No winner yet")
    assert not any(word in said for word in ("highest", "runner-up", "Use ", "recommend"))
    assert (data["answer"]["verdict"], data["answer"]["use"], data["answer"]["leader"]) == ("too_early", [], None)
    assert {(row["tier"], row["best"], row["within_margin"]) for row in data["ranking"]} == {(1, False, False)}
    assert (data["margin"], data["review"]["next_step"], data["review"]["progress"]) == (0.02, "answer", 0)
    assert "on the whole folder: 12 pages in 12 documents" in said
    assert "Judged mostly by agreement" in said
    assert data["review"]["families"] == [["poor", "twin"]]
    assert BLIND_SPOT in data["summary"]
    assert "Next, type: parsefleet review first --store 'my runs'" in data["summary"]


def test_the_command_is_never_wrapped(runs):
    flags = ["--store", "x" * 80]
    assert report(runs[1], "table", width=60, place_flags=flags).endswith(f"review first --store {flags[1]}\n")


def test_afterwards_it_recommends_and_owns_up_to_the_models_errors(reviewed):
    data, review = reviewed.report, reviewed.scores.review
    assert data["summary"][0] == "Use exact: on this folder, it is the most accurate of the 4 parsers tested."
    assert (data["answer"]["use"], data["review"]["next_step"], data["review"]["command"]) == (["exact"], "stop", None)
    assert [row["arm"] for row in data["ranking"] if row["best"] or row["within_margin"]] == ["exact"]
    assert data["answer"]["runner_up"]["folder_ci95"][1] < 0 < review.model_wrong
    checked = f"People checked {review.model_checked}, and the model was wrong on {review.model_wrong} "
    assert "is still judged by agreement" in " ".join(data["summary"])
    assert f"40 answers are model-labelled. {checked}" in " ".join(data["summary"])
    assert BLIND_SPOT in data["summary"]


def test_a_clear_winner_on_the_folder_can_share_its_tier(reviewed):
    data = close_race(reviewed, lead=0.03, doubt=0.002, spread=0.1).report
    assert (data["answer"]["use"], [row["tier"] for row in data["ranking"]]) == (["exact"], [1, 1])
    assert "The tiers are about those, so the two share one." in " ".join(data["summary"])


def test_of_leaders_that_are_too_close_to_matter_the_cheaper_wins(reviewed):
    board = close_race(reviewed, lead=0.01, doubt=0.002)
    assert (board.report["answer"]["use"], board.rows["fair"]["within_margin"]) == (["fair"], True)
    assert review_status(board).headline == "You can stop: the leaders are too close to matter."


def test_an_open_race_asks_for_answers_and_names_no_parser_to_a_reviewer(reviewed):
    board = close_race(reviewed, lead=0.03, doubt=0.02)
    status = review_status(board, ["-n", "team"])
    assert board.report["summary"][0] == "No winner yet: it could still be exact or fair."
    assert (status.next_step, status.command, status.use) == ("answer", "parsefleet review first -n team", [])
    assert 0 < status.progress < 1
    assert status.more_answers <= int(status.headline.split()[1]) < status.more_answers + 10
    assert "exact" not in str(status)


def test_a_race_that_answers_cannot_settle_asks_for_pages(reviewed):
    board = close_race(reviewed, lead=0.01, doubt=0.001, spread=0.1, folder_pages=500, folder_documents=40)
    assert board.report["review"]["command"] == "parsefleet rank --reuse first --pages 24"
    assert review_status(board, ["-n", "team"]).command == "parsefleet submit --reuse first --pages 24 -n team"
    assert "12 pages of 12 documents, drawn at random from the folder's 500 pages in 40" in str(board.report["summary"])


def test_a_private_report_has_the_same_answer_and_nothing_of_the_folder(runs, reviewed):
    folder, before, after = runs
    data = report(after, private=True)
    assert (data["summary"], data["review"]["answers"]) == (reviewed.report["summary"], reviewed.scores.review.answers)
    assert [row["ci95"] for row in data["ranking"]] == [pytest.approx(row["ci95"]) for row in reviewed.rows.values()]
    secrets = [
        "doc-01",
        "my-store",
        folder.truth["doc-01"][0].heading[0],
        reviewed.source.run.cases[0]["document_sha256"],
    ]
    for format_ in ("json", "html"):
        shown = str(report(before, format_, private=True, cases=True, place_flags=["--store", "my-store"]))
        assert "parsefleet review first" in shown
        assert not [secret for secret in secrets if secret in shown]


def test_a_pages_evidence_has_what_a_parser_lacks_and_what_the_review_said(runs, reviewed):
    source, truth = reviewed.source, runs[0].truth
    pages = list(explain(source.run, source.records, reviewed.scores, set(truth)))
    verdicts = {name: set() for name in reviewed.rows}
    for page in pages:
        for arm in page.arms:
            verdicts[arm.arm] |= {one.verdict for one in arm.outcomes if one.reason.startswith("The review")}
            quotes = [text for excerpt in arm.excerpts[:1] for text, is_marked in excerpt.pieces if is_marked]
            if arm.arm == "exact" and arm.excerpts[0].label.startswith("It has"):
                words = {word for quote in quotes for word in quote.split()} - set("→↓…")
                assert words <= set(truth[page.case_id][0].words)
    assert verdicts["exact"] == {"right"}
    assert {"wrong", "missed"} <= verdicts["poor"]
    assert all(page.overlay.marks for page in pages)
