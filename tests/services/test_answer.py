"""The answer on top of a report, on scores whose right reading is known."""

import re
from dataclasses import replace

import pytest

from benchmarks.answer_simulation import Design, measure
from parsefleet.errors import InputError
from parsefleet.money.cost import decimals_for, dollars
from parsefleet.text.volume import read_volume
from parsefleet.v1.catalog_pb2 import Account, Arm, ArmPrice
from parsefleet.v1.run_pb2 import RUN_STATUS_CAPPED, RUN_STATUS_COMPLETE, Caveat, RunState
from parsefleet_jobs.planning.spec import load_spec
from parsefleet_scorer.board.assumptions import Assumptions
from parsefleet_scorer.board.build import ranked_board
from parsefleet_scorer.board.cost_and_time import cost_and_time_columns
from parsefleet_scorer.compare.decision import decide
from parsefleet_scorer.reports.board import board_output
from parsefleet_scorer.reports.formats import render
from parsefleet_scorer.reports.notes import merged
from parsefleet_suites.suite import Effort, PlainWords
from tests.browser.simulated import Invented, simulated_board
from tests.support.boards import arm, board, cases
from tests.support.volumes import READABLE, REFUSED

JARGON = re.compile(r"\b(arms?|oracle|blind|tagged|holm|tiers?|split|margin|interval|cluster\w*|p-value)\b", re.I)
SIZES = [8] * 60


def scoring(*losses, sizes=SIZES):
    """For each count, the first so many contracts lose one question."""
    return cases(sizes, [size - sum(place < count for count in losses) for place, size in enumerate(sizes)])


def uneven():
    """Behind by 3.3 points, all of it on two contracts, so that a sample cannot tell how much it matters."""
    return cases(SIZES, [0] * 2 + [8] * 58)


def rebuilt(made, status=RUN_STATUS_COMPLETE, margin=0.05, **changes):
    return ranked_board(made.manifest, RunState(status=status), replace(made.scores, **changes), "strict", margin)


def test_a_clear_winner_is_named_with_its_cost_and_what_the_runner_up_saves_and_loses():
    made = board(arm("oracle", scoring()), arm("good", scoring(12), 15), arm("poor", scoring(60, 48), 2.5))
    report = rebuilt(made, words=PlainWords("It means this.", mistakes="wrong answers")).report
    low, high = (f"{-100 * bound:.1f}" for bound in reversed(report["answer"]["runner_up"]["ci95"]))
    assert report["summary"] == [
        "Use good: it is the more accurate of the 2 parsers tested.",
        "2 parsers were tested on 60 documents (as PDFs), with 480 questions. It means this.",
        "good scored highest, at 97.5%. At an assumed 100,000 pages a month, it costs $1,500.00.",
        "The runner-up, poor, scored 77.5%, which means about 20 more wrong answers in every 100. "
        "It costs $250.00 a month, so it would save $1,250.00.",
        f"The lead is too large to be luck. With 95% confidence, good would be {low} to {high} percentage points ahead "
        "of poor on other documents like these.",
    ]
    assert float(low) < 20 < float(high)
    assert (report["answer"]["use"], report["answer"]["runner_up"]["saves_monthly_usd"]) == (["good"], 1250)


SITUATIONS = {
    "a cheaper one is as good": (
        [arm("dear", scoring(5), 50), arm("cheap", scoring(8), 10), arm("poor", scoring(60, 60), 1)],
        ("cheapest", ["cheap"]),
        "It costs $5,000.00 a month, which is $4,000.00 more.",
    ),
    "a dearer one is undecided, but not ahead": (
        [arm("cheap", scoring(), 1), arm("dear", uneven(), 50)],
        ("cheapest", ["cheap"]),
        "no other parser would be 5 points ahead of cheap",
    ),
    "a cheaper one is undecided": (
        [arm("dear", scoring(), 50), arm("cheap", uneven(), 1)],
        ("undecided", []),
        "more documents would probably settle it",
    ),
    "as good, and one price is unknown": (
        [arm("priced", scoring(5), 50), arm("unpriced", scoring(8))],
        ("either", ["priced", "unpriced"]),
        "Its cost is unknown: there is no price",
    ),
    "a tie on many documents": (
        [arm("a", scoring(5), 9), arm("b", scoring(5), 9)],
        ("either", ["a", "b"]),
        "scored the same. It costs the same.",
    ),
    "a tie on few": (
        [arm(name, scoring(sizes=[4] * 3), 0, cpu_seconds=cpu) for name, cpu in (("slow", 9), ("swift", 1))],
        ("undecided", []),
        "swift or slow. 2 parsers",
    ),
    "one document": (
        [arm("a", cases([30], [30]), 1), arm("b", cases([30], [3]), 2)],
        ("undecided", []),
        "too small a test",
    ),
    "one parser": ([arm("a", scoring(5), 0)], ("only_one", []), "its processor time for a page was not recorded"),
    "the other is incomplete": (
        [arm("whole", scoring(60), 9), arm("patchy", cases(SIZES, [8] * 50 + [None] * 10), 1)],
        ("only_one", []),
        "95% of the test: patchy. Even so, patchy scored 100.0%",
    ),
    "all are incomplete": ([arm("a", cases([4] * 2, [4, None]), 1)], ("none_complete", []), "none got through 95%"),
    "all are bad": (
        [arm("a", cases(SIZES, [3] * 60), 1), arm("b", cases(SIZES, [0] * 60), 2)],
        ("none_good", []),
        "the highest score is 37.5%",
    ),
    "only references": ([arm("oracle", scoring())], ("no_parsers", []), "nothing to choose from"),
}


@pytest.mark.parametrize(("arms", "expected", "said"), SITUATIONS.values(), ids=SITUATIONS)
def test_only_what_the_evidence_shows_is_recommended_and_in_plain_words(arms, expected, said):
    report = board(*arms).report
    text = " ".join(report["summary"])
    assert (report["answer"]["verdict"], report["answer"]["use"]) == expected
    assert text.startswith("Use ") == bool(expected[1])
    assert said in text
    assert not JARGON.search(text)


def test_a_trial_or_an_unfinished_run_recommends_nothing_and_a_stored_caveat_is_reworded():
    made = board(arm("good", scoring(), 1), arm("poor", scoring(60, 60), 2))
    assert made.report["answer"]["use"] == ["good"]
    stopped = rebuilt(made, RUN_STATUS_CAPPED).report
    made.manifest.smoke = True
    made.manifest.dataset.caveats.append(Caveat(text="An arm is favoured: the `strike` arm."))
    trial = rebuilt(made).report
    assert [(report["answer"]["verdict"], report["answer"]["use"]) for report in (stopped, trial)] == [
        ("too_early", [])
    ] * 2
    assert ("spending cap" in stopped["summary"][0], "quick trial" in trial["summary"][0]) == (True, True)
    for report in (stopped, trial):
        assert "part of the test only" in report["summary"][4]
        assert not re.search("luck|confidence", " ".join(report["summary"]))
    assert trial["summary"][-1] == "A parser is favoured: the strike parser."


def test_no_number_of_documents_is_named_where_none_is_practical():
    one, other = cases([1] * 40, [1] * 30 + [0] * 10), cases([1] * 40, [0] * 10 + [1] * 30)
    made = board(arm("a", one), arm("b", other))
    assert made.report["answer"]["more_documents"] > 1000
    narrow = rebuilt(made, margin=0.005).report
    assert (narrow["answer"]["more_documents"], "No practical number" in narrow["summary"][-1]) == (None, True)


def test_that_many_more_documents_settle_it_about_four_times_in_five():
    found = measure(Design(12, 10, (0.9, 0.8), (10, 1)), runs=60)
    assert found.undecided > 30
    assert 0.7 < found.settled_as_measured < 0.97


def test_the_price_of_a_core_hour_decides_between_a_vendor_and_ones_own_machines():
    arms = [arm("vendor", scoring(5), 2), arm("own", scoring(8), 0, cpu_seconds=36)]
    cheap, dear = (board(*arms, assumptions=Assumptions(usd, 400_000, True)) for usd in (0.05, 0.25))
    assert [made.report["answer"]["use"] for made in (cheap, dear)] == [["own"], ["vendor"]]
    assert "At 400,000 pages a month, it costs $200.00." in cheap.report["summary"][2]
    assert "at $0.05 a core-hour" in cheap.report["summary"][2]
    assert [(one["from_usd"], one["use"]) for one in cheap.answer.by_price()] == [(0, ["own"]), (0.2, ["vendor"])]
    scans = board(arm("vendor", scoring(5), 2), arm("own", scoring(8), 0, cpu_seconds=360), split="scanned")
    assert [decide(board(*arms), scans, share, 0.05)["answer"]["use"] for share in (0.25, 0.5)] == [["own"], ["vendor"]]


def test_a_parser_that_mostly_waits_does_not_win_on_its_cpu_time():
    client = arm("client", scoring(8), 0, seconds=4, cpu_seconds=0.01)
    client = replace(client, effort=replace(client.effort, busy_cores=0.0025))
    report = board(arm("vendor", scoring(5), 2), client).report
    assert report["answer"]["use"] == ["vendor", "client"]
    assert "That may be too low: it mostly waits" in report["summary"][3]


def test_each_step_of_a_chain_costs_its_bill_or_the_operators_price_or_its_cpu_time():
    own, paid = Arm(name="own", price=ArmPrice()), Arm(name="paid", price=ArmPrice(max_usd_per_page=1))
    server = Arm(name="server", host="gpu.example", account=Account(self_hosted=True))

    def cost(steps, billed, prices):
        effort = Effort(usd_per_1k_pages=billed, step_cpu_seconds_per_page={"own": 7.2})
        row = cost_and_time_columns(Arm(name="chain", steps=steps), effort, prices, False, Assumptions())
        return row["usd_per_1k_pages"], row["cost_basis"], row["cost_gap"]

    assert cost([own, paid], 3, {}) == (pytest.approx(3.1), "cpu_time", None)
    assert cost([own, paid], 3, {"own": ArmPrice(usd_per_page=0.002)}) == (5, "compute_price", None)
    assert cost([server, paid], 3, {}) == (3, "billed", "it leaves out the machines that run server")
    usd, basis, gap = cost([own, server], None, {})
    assert (usd, basis, "a server of your own" in gap) == (None, "compute_not_counted", True)


def test_the_terminal_and_markdown_open_with_the_sentences_and_say_nothing_twice():
    arms = [Invented(f"p{place}", 0.9 - place / 50, None, kind="self-hosted", lost=("c5",)) for place in range(14)]
    made = simulated_board([*arms, Invented("whole", 0.9, 1)])
    output, summary = board_output(made), made.report["summary"]
    for format_ in ("table", "md"):
        title, *paragraphs = render(output, format_).decode().split("\n\n")
        assert paragraphs[: len(summary)] == summary
        assert not JARGON.search(" ".join([title, *paragraphs[: len(summary) + 1]]))
    for words in ("parse failure", "Within a tier, these leads", "a server of your own", "was scored on only"):
        assert sum(words in note for note in output.page.notes) == 1
    assert merged(["a: it broke.", "ab has none.", "b: it broke.", "b has none.", "Other."], ["a", "ab", "b"]) == [
        *("For each of a and b: it broke.", "Each of ab and b has none.", "Other.")
    ]


def test_a_column_of_prices_has_equal_decimals_and_nothing_that_costs_reads_as_zero():
    def column(*sums):
        return [dollars(usd, decimals_for(sums)) for usd in sums]

    assert column(1234.5, 0.5, 0) == ["$1,234.50", "$0.50", "$0.00"]
    assert column(10, 0.329) == ["$10.000", "$0.329"]
    assert column(10, 1e-7) == ["$10.0000", "under $0.0001"]
    assert dollars(0.004, 2) == "under $0.01"


def test_a_volume_is_read_as_people_type_it_or_refused(tmp_path):
    for pages, entries in READABLE.items():
        assert list(map(read_volume, entries)) == [pages] * len(entries)
    for problem, entries in REFUSED.items():
        for entry in entries:
            with pytest.raises(InputError, match=problem):
                read_volume(entry)
    (tmp_path / "spec.yaml").write_text("monthly_pages: 400.000")
    assert load_spec(tmp_path / "spec.yaml", {}).monthly_pages == 400_000
