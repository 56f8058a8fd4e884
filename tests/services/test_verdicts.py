"""The summary, compare, the gate and the decision page, on scores whose right reading is known."""

import itertools
from collections import Counter
from dataclasses import replace

import pytest
from scipy import stats

from benchmarks.statistics_simulation import field_trip_rate, free_trip_rate, trip_rate
from parsefleet.errors import InputError
from parsefleet_scorer.compare.decision import decide
from parsefleet_scorer.compare.gate import gate
from parsefleet_scorer.compare.regressions import Regressions
from parsefleet_scorer.compare.trend import trend
from parsefleet_scorer.compare.verdicts import compare
from parsefleet_scorer.stats.differences import paired_difference
from tests.support.boards import UNEQUAL, arm, board, cases

LARGE = [16] * 94


def losing(*counts):
    """Of 1,504 questions, the first contracts lose one each; then as many again for each further count."""
    return cases(LARGE, [16 - sum(contract < count for count in counts) for contract in range(94)])


def compared(first, second, margin=0.05):
    both = board(arm("a", first), arm("b", second))
    return compare(both, "a", both, "b", margin)["comparisons"][0]


def gated(now, before):
    return gate(board(arm("a", now), run_id="now"), board(arm("a", before), run_id="before"))["arms"][0]


def checks(row):
    return [cause["check"] for cause in row["causes"]]


def test_fields_share_the_gates_five_percent_unless_they_moved_too_little_to_count():
    def row(now, **broken):
        run, before = board(arm("a", now), run_id="now"), board(arm("a", losing(1)), run_id="before")
        return gate(run, before, regressions={("", "a"): Regressions(broken=Counter(broken))})["arms"][0]

    # Five documents of five have a p-value of 1 in 32, which is significant only in a family of one.
    swapped = cases(LARGE, [16] * 93 + [15])
    assert [checks(row(now, total=5)) for now in (losing(1), swapped)] == [["field"], []]
    assert checks(row(swapped, total=6)) == ["field"]
    assert row(losing(30), a=4, b=4)["p_holm"] == row(losing(30))["p_holm"]
    assert field_trip_rate(30, 10, 0, 200) <= 0.05 < 0.5 < field_trip_rate(30, 10, 0.5, 100)


def test_the_cheapest_arm_that_is_shown_to_be_close_leads_while_a_cheaper_one_is_undecided():
    report = board(
        arm("oracle", losing()),
        arm("best", losing(30), 50),
        arm("close", losing(60), 12),
        arm("own", losing(61), 0),
        arm("noisy", cases(LARGE, [0] * 4 + [16] * 90), 2),
        arm("poor", losing(94, 94, 94), 1),
        arm("absent", cases(LARGE, [16] * 80 + [None] * 14), 0.5),
    ).report
    assert [row["arm"] for row in report["ranking"] if row["best"]] == ["best"]
    assert {row["arm"] for row in report["ranking"] if row["within_margin"]} == {"close", "own"}
    answer = report["answer"]
    assert (answer["verdict"], answer["leader"]["arm"], answer["undecided"]) == ("undecided", "close", ["noisy"])


def test_an_arm_of_ones_own_takes_the_operators_price_and_has_its_own_environment(tmp_path, monkeypatch):
    (tmp_path / "prices.yaml").write_text("arms: {own: {usd_per_page: 0.0002, usd_per_scanned_page: 0.003}}")
    arms = [arm(name, losing(), usd, 1) for name, usd in (("own", 0), ("other", 0), ("paid", 9), ("unpriced", None))]
    monkeypatch.setenv("PARSEFLEET_PRICES", str(tmp_path / "prices.yaml"))
    rows = board(*arms).rows
    assert {name: (row["usd_per_1k_pages"], row["cost_basis"]) for name, row in rows.items()} == {
        "own": (0.2, "compute_price"),
        "other": (None, "compute_not_counted"),
        "paid": (9, "billed"),
        "unpriced": (None, "unknown"),
    }
    assert board(*arms, split="scanned").rows["own"]["usd_per_1k_pages"] == 3
    assert rows["own"]["environment"] == rows["other"]["environment"] != rows["paid"]["environment"]


@pytest.mark.parametrize(
    ("first", "second", "verdict"),
    [
        (losing(), losing(94, 20), "better"),
        (losing(94, 20), losing(), "worse"),
        (losing(10), losing(12), "equivalent"),
        (cases([14] * 7, [14] * 7), cases([14] * 7, [14] * 7), "inconclusive"),
        (cases([50], [50]), cases([50], [0]), "inconclusive"),
        (cases(UNEQUAL, [None, 20, 9, 5, 3, 1, 1]), cases(UNEQUAL, [0] * 7), "too_incomplete"),
    ],
)
def test_one_verdict(first, second, verdict):
    assert compared(first, second)["verdict"] == verdict


@pytest.mark.parametrize("sizes", [[1, 1, 1, 1], [2, 2], [3, 1], [4]])
def test_four_cases_never_prove_equivalence(sizes):
    four = cases(sizes, sizes)
    outcomes = [
        [replace(case, score=score, items=items) for case, score in zip(four, scores, strict=True)]
        for scores in itertools.product((0.0, 1.0), repeat=4)
        for items in (1, 1000)
    ]
    assert not any(paired_difference(*pair).is_within(0.2) for pair in itertools.product(outcomes, repeat=2))


def test_independent_cases_get_the_exact_mcnemar_test_and_their_flips_are_listed():
    first, second = cases([1] * 40, [1] * 2 + [0] * 9 + [1] * 29), cases([1] * 40, [0] * 2 + [1] * 38)
    result = compared(first, second)
    assert result["mcnemar_p"] == result["p_holm"] == pytest.approx(stats.binomtest(2, 11).pvalue)
    assert result["ci95"][0] < result["difference"] == pytest.approx(-7 / 40)
    assert result["ci95"][1] >= 0
    assert [one["id"] for one in result["flipped"]] == [f"{contract}-0" for contract in range(11)]
    assert compared(losing(), losing(9))["mcnemar_p"] is None


@pytest.mark.parametrize("second", [[12, 14, 9, 13, 10, 14, 8], [14, 13, 12, 11, 12, 13, 10]])
def test_the_documents_that_it_asks_for_do_settle_it(second):
    first = [13, 14, 12, 12, 13, 12, 9]
    asked = compared(cases([14] * 7, first), cases([14] * 7, second))
    assert asked["verdict"] == "inconclusive"

    def verdict(times):
        return compared(cases([14] * 7 * times, first * times), cases([14] * 7 * times, second * times))["verdict"]

    times = 1 + asked["more_documents"] // 7
    assert (verdict(times // 3 or 1), verdict(times + 1) == "inconclusive") == ("inconclusive", False)


def test_two_arms_get_their_boards_correction_and_two_runs_what_they_share():
    many = board(*(arm(name, losing(count)) for name, count in (("a", 0), ("b", 7), ("c", 8), ("d", 9))))
    result = compare(many, "a", many, "b", 0.05)["comparisons"][0]
    on_board = next(one for one in many.report["comparisons"] if (one["higher"], one["lower"]) == ("a", "b"))
    assert result["p_value"] < 0.05 < result["p_holm"] == on_board["p_holm"]

    old, new = losing(), losing()[1:]
    new[0] = replace(new[0], score=0.0, about=replace(new[0].about, version="another question"))
    both = compare(board(arm("a", new), arm("z", new), run_id="new"), "", board(arm("a", old)), "", 0.05)
    assert (both["comparisons"][0]["cases"], both["comparisons"][0]["difference"]) == (1502, 0)
    assert both["comparisons"][0]["left_out"] == {
        "only_first": [],
        "only_second": ["0-0"],
        "rewritten": ["0-1"],
        "unscored": [],
    }
    assert both["notices"] == ["Only new has z."]
    with pytest.raises(InputError, match="the reader is literal in run and a-model in new"):
        compare(board(arm("a", new), run_id="new", reader="a-model"), "", board(arm("a", old)), "", 0.05)


def test_a_five_point_drop_trips_the_gate_and_noise_does_not():
    assert trip_rate(accuracy=0.85, drop=0.05, arms=1, redrawn=1, runs=100) >= 0.85
    assert trip_rate(accuracy=0.85, drop=0, arms=1, redrawn=1, runs=100) <= 0.1


@pytest.mark.parametrize("sizes", [[12], [3, 2], UNEQUAL, LARGE])
def test_an_arm_that_fails_or_skips_everything_trips_the_gate(sizes):
    before = cases(sizes, sizes)
    assert checks(gated(cases(sizes, [0] * len(sizes)), before)) == ["score"]
    assert checks(gated(cases(sizes, [None] * len(sizes)), before)) == ["completion"]
    ungraded = replace(arm("a", before), cases=cases(sizes, [None] * len(sizes)))
    assert checks(gate(board(ungraded), board(arm("a", before)))["arms"][0]) == ["coverage"]
    assert checks(gate(board(arm("other", before)), board(arm("a", before)))["arms"][0]) == ["absent"]


def test_small_falls_are_advisory_unless_a_case_is_critical():
    sizes, one_wrong = [14] * 7, [13] + [14] * 6
    assert checks(gated(cases(sizes, one_wrong), cases(sizes, sizes))) == []
    assert "may be noise" in gated(cases(sizes, [None] + [14] * 6), cases(sizes, sizes))["advisories"][0]
    assert checks(gated(cases(LARGE, [None] * 6 + [16] * 88), losing())) == ["completion"]
    critical = cases(sizes, sizes, critical=["0-13"])
    assert gated(cases(sizes, one_wrong), critical)["critical_failures"] == ["0-13"]
    assert gated(cases(one_wrong, one_wrong), critical)["critical_failures"] == ["0-13"]  # It was deleted.
    assert not gated(cases(sizes, one_wrong), cases(sizes, one_wrong, critical=["0-13"]))["tripped"]


def test_slower_or_dearer_is_advisory_and_only_in_one_environment():
    before = board(arm("a", losing(), usd=10, seconds=5))
    same, moved = (gate(board(arm("a", losing(), 15, 9, place)), before) for place in ("here", "elsewhere"))
    assert same["passed"]
    assert [text.partition(":")[0] for text in same["arms"][0]["advisories"]] == ["it is slower", "it is dearer"]
    assert [text.partition(":")[0] for text in moved["arms"][0]["advisories"]] == ["it is dearer"]


def test_a_trend_shows_a_decline_that_no_single_step_does():
    runs = [board(arm("a", losing(count)), run_id=f"r{count}") for count in (0, 4, 8, 12)]
    assert all(gate(now, before)["passed"] for before, now in itertools.pairwise(runs))
    assert not gate(runs[-1], runs[0])["passed"]
    found = trend([*runs, board(arm("a", losing(50)), reader="a-model")], 0.05)
    assert [run["series"] for run in found["runs"]] == [0, 0, 0, 0, 1]
    verdicts = [point["change"] and point["change"]["verdict"] for point in found["arms"][0]["points"]]
    assert verdicts == [None, "equivalent", "worse", "worse", None]


def test_the_share_of_scans_decides_between_a_steady_arm_and_one_that_prefers_scans():
    def scoring(passes):
        return cases(LARGE, [passes] * 94)

    tagged = board(arm("steady", scoring(14), 10), arm("visual", scoring(10), 50), arm("text", scoring(16), 5))
    scanned = board(arm("steady", scoring(13), 10), arm("visual", scoring(15), 70), split="scanned")
    none, some, most = (decide(tagged, scanned, share, 0.05)["ranking"] for share in (0, 0.25, 0.9))
    assert [ranking[0]["arm"] for ranking in (none, some, most)] == ["text", "steady", "visual"]
    assert [(row["score"], row["usd_per_1k_pages"]) for row in some] == [
        (pytest.approx(13.75 / 16), 10),
        (pytest.approx(11.25 / 16), 55),
        (None, None),
    ]
    # The same questions twice are no more evidence than once.
    assert decide(tagged, replace(tagged, manifest=scanned.manifest), 0.5, 0.05)["ranking"][1]["ci95"] == pytest.approx(
        tagged.rows["steady"]["ci95"]
    )


def test_an_arm_that_is_too_incomplete_to_win_has_no_tier_and_stands_below_the_winner():
    picky, poor = (cases(LARGE, [passes] * 80 + [None] * 14) for passes in (16, 4))
    report = board(arm("picky", picky, 1), arm("poor", poor, 1), arm("whole", losing(94), 1)).report
    assert [(row["arm"], row["tier"], row["best"]) for row in report["ranking"]] == [
        ("whole", 1, True),
        ("poor", 2, False),
        ("picky", None, False),
    ]


@pytest.mark.parametrize("prices", list(itertools.permutations([30, 10, 20])))
def test_the_cheapest_of_the_arms_that_tie_is_named_and_listed_first(prices):
    arms = (arm(f"{name}{usd}", cases([4] * 3, [4] * 3), usd) for name, usd in zip("abc", prices, strict=True))
    report = board(*arms).report
    assert [(row["usd_per_1k_pages"], row["best"]) for row in report["ranking"]] == [
        (10, True),
        (20, False),
        (30, False),
    ]
    assert [report["answer"][role]["monthly_usd"] for role in ("leader", "runner_up")] == [1000, 2000]


def test_reruns_show_a_steady_arms_fall_and_seldom_take_noise_for_one():
    assert free_trip_rate([1.0] * 10, broken=2, runs=5) == 1
    for chances in ([0.9] * 10, [0.5] * 10, [1.0] * 9 + [0.05]):
        assert free_trip_rate(chances, broken=0, runs=300) <= 0.05


def test_a_total_difference_on_two_documents_is_inconclusive_and_says_how_many_more_would_settle_it():
    made = board(arm("all", cases([4, 4], [4, 4])), arm("none", cases([4, 4], [0, 0])))
    [result] = compare(made, "all", made, "none", 0.05)["comparisons"]
    assert (result["verdict"], result["difference"]) == ("inconclusive", 1)
    more = result["more_documents"]
    sizes = [4] * (2 + more)
    assert (more, compared(cases(sizes, sizes), cases(sizes, [0] * len(sizes)))["verdict"]) == (1, "better")
