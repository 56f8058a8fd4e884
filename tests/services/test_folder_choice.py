"""When a review may stop, and whom it then names."""

from dataclasses import replace

import pytest

from parsefleet.v1.catalog_pb2 import Arm
from parsefleet.v1.run_pb2 import RUN_STATUS_COMPLETE, Manifest, RunState
from parsefleet_scorer.board.build import ranked_board
from parsefleet_scorer.stats.differences import paired_difference
from parsefleet_scorer.stats.intervals import interval
from parsefleet_scorer.stats.tiers import compare_all
from parsefleet_suites.suite import ArmScores, CaseScore, Column, Effort, Review, Scores

REVIEW = Review(
    items=5_000,
    open_items=4_900,
    answers=100,
    needed=30,
    unsure=0,
    unsampled_answers=0,
    model_answers=0,
    model_checked=0,
    model_wrong=0,
    pages=40,
    folder_pages=40,
)


def cases(score, doubt, swing=0.05):
    return [CaseScore(f"{n}", f"{n}", score + swing * (-1) ** n, items=100, doubt=doubt) for n in range(40)]


def decide(lead, error, usd=(None, None), completion=1.0, **review):
    """`first` leads `second` by `lead`, which the review knows to `error`. Both share a far larger doubt."""
    arms = [
        ArmScores("first", 1.0, {}, cases(0.8 + lead, (0.05, error)), [], [], effort=Effort(None, usd[0])),
        ArmScores("second", completion, {}, cases(0.8, (0.05, 0), -0.05), [], [], effort=Effort(None, usd[1])),
    ]
    scores = Scores(Column("score", "Score", "rate"), [], [], "page", "document", arms, [], {})
    manifest = Manifest(suite="unlabelled", run_id="r", arms=[Arm(name=arm.arm) for arm in arms])
    reviewed = replace(scores, review=replace(REVIEW, **review))
    board = ranked_board(manifest, RunState(status=RUN_STATUS_COMPLETE), reviewed, "strict", 0.02, {})
    standings = board.answer.standings
    return board.report, standings.outlook(standings.choose(0.05))


@pytest.mark.parametrize(
    ("lead", "error", "usd", "verdict", "use"),
    [
        (0.10, 0.02, (9, 1), "most_accurate", ["first"]),
        (0.04, 0.02, (9, 1), "undecided", []),
        (0.04, 0.02, (1, 9), "cheapest", ["first"]),  # It is not shown to win, but nothing is worth more money.
        (0.005, 0.005, (9, 1), "cheapest", ["second"]),
        (0.005, 0.005, (None, None), "either", ["first", "second"]),
        (0.005, 0.012, (1, 9), "undecided", []),
        (0.015, 0.0, (9, 1), "cheapest", ["second"]),
        (0.025, 0.0, (9, 1), "most_accurate", ["first"]),
    ],
)
def test_the_choice(lead, error, usd, verdict, use):
    report, outlook = decide(lead, error, usd)
    assert (report["answer"]["verdict"], report["answer"]["use"]) == (verdict, use)
    assert outlook.next_step == ("stop" if use else "answer")


def test_few_answers_name_no_winner_however_large_the_lead():
    report, outlook = decide(0.15, 0.001, answers=29)
    assert (report["answer"]["use"], outlook.next_step, outlook.more_answers) == ([], "answer", 1)
    assert [(row["tier"], row["best"]) for row in report["ranking"]] == [(1, False), (1, False)]


def test_a_small_sample_of_a_large_folder_needs_pages_and_not_answers():
    assert decide(0.025, 0.002)[1].next_step == "stop"
    report, outlook = decide(0.025, 0.002, folder_pages=4_000)
    assert (report["answer"]["use"], outlook.next_step) == ([], "more_pages")
    assert decide(0.025, 0.03, folder_pages=4_000)[1].next_step == "answer"


def test_the_only_parser_that_got_through_wins_if_it_is_shown_to():
    assert decide(0.1, 0.01, completion=0.8)[0]["answer"]["use"] == ["first"]
    report, outlook = decide(0.02, 0.02, completion=0.8)
    assert (report["answer"]["use"], outlook.next_step) == ([], "answer")


def test_doubt_widens_an_interval_and_only_what_is_not_shared_a_difference():
    sure, unsure = interval(cases(0.8, ())), interval(cases(0.8, (0.03, 0.04)))
    assert (0.8 - unsure[0]) ** 2 == pytest.approx((0.8 - sure[0]) ** 2 + (1.96 * 0.05) ** 2, rel=1e-3)
    assert paired_difference(cases(0.9, (0.1, 0)), cases(0.8, (0.1, 0))).p_value < 0.001
    assert paired_difference(cases(0.9, (0.1, 0)), cases(0.8, (0, 0.1))).p_value > 0.4


def test_copies_do_not_make_a_lead_harder_to_show():
    first, second = cases(0.9, (0.04, 0)), cases(0.8, (0, 0))
    (alone,) = compare_all({"a": first, "b": second})
    with_copies = compare_all({"a": first} | dict.fromkeys("bcd", second))
    assert 2 * alone.p_holm < 0.05 < 6 * alone.p_holm
    assert [test.distinct for test in with_copies] == [True] * 3 + [False] * 3
