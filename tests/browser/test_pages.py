"""The HTML reports in Chromium. The tests are few and long, since each worker that takes one must start a browser."""

import json
import random
from dataclasses import asdict, replace
from pathlib import Path

import pytest

from parsefleet.formats.scripts import joined_script
from parsefleet.money.cost import dollars
from parsefleet_scorer import explorer
from parsefleet_scorer.render.wording import change, changes, cost_cells, rate, rates, seconds
from parsefleet_scorer.reports.board import board_output
from parsefleet_scorer.reports.decision import decision_output
from parsefleet_scorer.reports.formats import render
from parsefleet_scorer.reports.trend import trend_output
from parsefleet_scorer.stats.intervals import interval, mean_score
from parsefleet_suites.suite import CaseScore
from tests.browser.simulated import FIELD, HOSTILE, Invented, simulated_board
from tests.support.accessibility import accessibility_faults
from tests.support.browser import PHONE
from tests.support.commands import read_rows, write_rows

WEB = Path(explorer.__file__).with_name("web")
FIGURES = (".name", ".score", ".interval")


def typeset(text):
    """The pages have real dashes and minus signs."""
    return "–" if text == "-" else text.replace("-", "−")


def figures(name, score, bounds):
    return [name, typeset(rate(score)), typeset(rates(bounds))]


def ranked_figures(ranking):
    return [figures(row["arm"], row["score"], row["ci95"]) for row in ranking]


def test_the_explorer_shows_the_reports_figures_and_recomputes_them_as_python_would(tab):
    board = simulated_board()
    page = tab.open(render(board_output(board), "html"), "#pages=250000")
    check_the_board(tab, board)
    check_bills(tab)
    check_frontiers(tab)
    check_sorting(tab, board)
    check_filters(tab, board)
    check_the_heat_map_and_cases(tab, board)
    check_the_arithmetic(page)
    assert not page.locator("img").count()
    assert not tab.misfits()
    page.set_viewport_size(PHONE)
    assert not tab.misfits()

    tab.press("button:text('Dark theme')")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(20, 23, 28)"


def check_the_board(tab, board):
    ranking = board.report["ranking"]
    assert not tab.page.locator("#static").count()
    assert tab.rows("#board", *FIGURES) == ranked_figures(ranking)
    assert tab.rows("#board", ".tier") == [[str(row["tier"] or "–")] for row in ranking]
    rows = {name: cells for name, *cells in tab.rows("#board", ".name", ".arm", ".completion")}
    assert rows["careful"] == ["careful highest score", "100.0%"]
    assert rows["patchy"] == ["patchy incomplete", "85.7% 79.2% scored parse: timeout × 2"]
    assert rows["oracle"][0] == "oracle reference"
    assert dict(tab.rows("#further", ".name", "td:last-child"))["built-in"] == "–"


def check_bills(tab):
    def bills(*names):
        shown = dict(tab.rows("#board", ".name", ".bill"))
        return [shown[name] for name in names]

    assert bills("dear", "own-gpu", "oracle") == ["$27,417.50", "$500.00 your price", "–"]
    assert bills("built-in", "unpriced") == ["unknown", "unknown"]
    tab.page.fill("#volume", "3")
    assert bills("dear", "built-in") == ["$0.33", "unknown"]


def check_frontiers(tab):
    """`patchy` would be on both but is incomplete. `built-in` has no price, and it and `roaming` no rival in time."""
    assert tab.texts("#tradeoffs .verdict") == [
        "Frontier: cheap, own-gpu, quick, roaming, careful.",
        "Frontier: quick, careful.",
    ]
    assert not tab.misfits()
    assert len(tab.texts("#tradeoffs figure:first-child .frontier .label")) == 5
    assert " ".join(tab.texts(".gutter text")) == "cost unknown"
    assert "roaming (2.0 s, mixed environments)" in tab.page.inner_text("#tradeoffs")


def check_sorting(tab, board):
    def order():
        return [name for (name,) in tab.rows("#board", ".name")]

    for direction, first in (("ascending", ["patchy", "cheap"]), ("descending", ["dear", "careful"])):
        tab.press("#board th.price button")
        assert tab.page.get_attribute("#board th.price", "aria-sort") == direction
        assert order()[:2] == first
        assert set(order()[-4:]) == {"oracle", "blind", "built-in", "unpriced"}
    tab.page.keyboard.press("Enter")
    assert order() == list(board.rows)
    tab.press("#board th.time button")
    assert order()[:2] + order()[7:10] == ["patchy", "quick", "dear", "built-in", "own-gpu"]


def check_filters(tab, board):
    def tick(menu, value):
        tab.press(f".menu:not([open]) summary:has-text('{menu}')")
        tab.press(f".menu[open] label:has(bdi:text-is('{value}')) input", "Space")
        tab.page.keyboard.press("Escape")

    def expect_only(kinds, contracts=None):
        def passes(case):
            return kinds & set(case.about.tags["Kind"]) and case.cluster in (contracts or [case.cluster])

        kept = {arm.arm: list(filter(passes, arm.cases)) for arm in board.scores.arms}
        expected = [figures(arm, mean_score(cases), interval(cases)) for arm, cases in kept.items()]
        assert sorted(tab.rows("#board", *FIGURES)) == sorted(expected)
        assert tab.texts(".status .count")[0].startswith(f"{len(kept['oracle'])} of 240 questions")
        return dict(tab.rows("#board", ".name", ".completion"))["patchy"]

    tick("Kind", "table")
    tick("Kind", "__proto__")
    expect_only({"table", "__proto__"})
    assert not tab.page.locator("#board .tier, #board .badge.good").count()
    assert "The answer above, the prices and the times are the whole run’s." in tab.page.inner_text("#board")
    tick("Contract", "c3")
    assert expect_only({"table", "__proto__"}, {"c3"}) == "0.0% parse: timeout, 1 document"
    tick("Contract", "c4")
    assert expect_only({"table", "__proto__"}, {"c3", "c4"}).startswith("50.0% 40.0% scored")
    counts = tab.texts(".menu:first-of-type label")
    assert sorted(counts) == sorted(["numeral 5", "table 7", "__proto__ 3", f"{HOSTILE} 3"])
    tab.press("button:text('Clear filters')")
    assert sorted(tab.rows("#board", *FIGURES)) == sorted(ranked_figures(board.report["ranking"]))


def check_the_heat_map_and_cases(tab, board):
    arm = board.arm(list(board.rows)[2])
    cases = [case for case in arm.cases if "__proto__" in case.about.tags["Kind"]]
    tab.press("#heat td [tabindex='0']", "ArrowRight")
    tab.page.keyboard.press("ArrowRight")
    assert tab.texts("#heat :focus") == [f"{mean_score(cases):.0%}"]
    tab.page.keyboard.press("Enter")
    worst_first = sorted(cases, key=lambda case: case.score)
    assert tab.texts("#cases .link") == [case.about.title for case in worst_first[:12]]
    tab.press("#cases button:text('Next')")
    assert tab.texts("#cases .link") == [case.about.title for case in worst_first[12:24]]
    tab.press("#cases .chip")

    parsers = [arm.cases for arm in board.scores.arms if not board.rows[arm.arm]["reference"]]
    disputed = sum(len({case.score for case in same} - {None}) > 1 for same in zip(*parsers, strict=True))
    tab.page.select_option("[name=show]", "disputed")
    assert tab.texts("#cases .listed") == [f"{disputed} questions listed. "]
    tab.page.select_option("[name=show]", "all")
    tab.page.fill("#cases input", "C12-11")
    assert tab.texts("#cases .link") == ["Question 11 of c12"]


def check_the_arithmetic(page):
    """Beyond the digits that a page shows, and for designs that no one board has."""
    chance = random.Random(1)
    designs = [
        [
            CaseScore("", str(cluster), float(chance.random() < level) * part, chance.choice(weights), items)
            for cluster, size in enumerate(sizes)
            for _ in range(size)
        ]
        for sizes in ([3], [1, 1], [20, 20, 9, 5, 3, 1, 1], [2] * 94)
        for level, part in ((0, 1), (0.5, 1), (0.95, 1), (1, 1), (1, 1 / 3))
        for weights, items in (([1], 1), ([0, 0.5, 7], 400))
    ]
    designs += [[replace(case, doubt=(0.03, -0.04)) for case in cases] for cases in designs[-10:]]
    values = [0, 1e-7, 2e-5, 0.0005, 0.0625, 0.1875, 0.3125, 0.99949, 0.9996, 1, 1.125, 1234.25, 1234567.891]
    scripts = joined_script(WEB / f"{name}.js" for name in ("format", "lists", "stats"))
    calls = (
        "return [JSON.parse(designs).map((cases) => interval(cases, Math.hypot(...cases[0].doubt))), "
        "values.map((one) => [rate(one % 2), dollars(one), seconds(one)])]"
    )
    given = [json.dumps([list(map(asdict, cases)) for cases in designs]), values]
    bounds, texts = page.evaluate(f"([designs, values]) => {{ {scripts} {calls} }}", given)
    assert bounds == [pytest.approx(interval(cases), abs=1e-9) for cases in designs]
    assert texts == [[rate(value % 2), dollars(value), seconds(value)] for value in values]


def test_a_real_runs_cases_open_to_their_evidence_by_keyboard_and_its_text_stays_text(tab, parsefleet, dataset):
    first, second, *_ = rows = read_rows(dataset)
    first |= {"task_type": HOSTILE, "answer_detail": HOSTILE}
    second |= {"question": f"{second['question']} {HOSTILE}"}
    write_rows(dataset, [first, second, rows[-1]])
    parsefleet.environment["PARSEFLEET_EXPLORER_MB"] = "25"
    report = parsefleet.json("run", "--dataset", dataset, "--arms", "oracle,blind,pymupdf-text", "--run-id", "r")
    stored = (parsefleet.store / "runs/r/report.html").read_bytes()
    page = tab.open(stored)
    assert tab.rows("#board", *FIGURES) == ranked_figures(report["ranking"])

    tab.press("#cases .link")
    page.wait_for_selector("dialog article")
    assert tab.texts("#case-title") == [first["question"]]
    assert HOSTILE in tab.texts("dialog dd")
    assert page.locator("img").evaluate("async (image) => (await image.decode(), image.naturalWidth)") > 300
    oracle, plain = (f"dialog article:has(.name:text-is('{arm}'))" for arm in ("oracle", "pymupdf-text"))
    assert "non-transferable" in tab.texts(f"{oracle} del")
    assert tab.texts(f"{oracle} .outcome .badge") == ["✓ correct"]
    assert not tab.texts(f"{plain} del")
    assert tab.texts(f"{plain} .outcome .badge") == ["✗ fused"]

    page.keyboard.press("ArrowRight")
    assert tab.texts("#case-title") == [second["question"]]
    link = page.evaluate("location.hash")
    page.keyboard.press("Escape")
    page.wait_for_selector("#cases tr:nth-child(2) .link:focus")

    tab.open(stored, link, PHONE)
    page.wait_for_selector("dialog article")
    assert tab.texts("#case-title") == [second["question"]]
    assert not tab.misfits()
    assert not accessibility_faults(page, "dialog[open]")


def test_the_decision_and_trend_pages_and_boards_with_little_to_show(tab):
    check_the_decision(tab)
    check_the_trend(tab)

    for arm, shown in ((FIELD[1], "No frontier"), (Invented("idle", None), "No parser has a score")):
        board = simulated_board([arm], sizes=[3], tagged=False)
        page = tab.open(render(board_output(board), "html"), "#case=c0-1", PHONE)
        assert tab.rows("#board", *FIGURES) == ranked_figures(board.report["ranking"])
        assert shown in page.inner_text("#tradeoffs")
        assert "no evidence" in page.inner_text("dialog .notice")
        assert not page.locator("#filters:visible, #heat").count()
        assert not tab.misfits()


def check_the_decision(tab):
    arms = [arm for arm in FIELD if arm.name in ("oracle", "careful", "dear", "quick", "built-in", HOSTILE)]
    on_scans = [replace(arm, accuracy=0.3, usd=40) if arm.name == "careful" else arm for arm in arms if arm != arms[2]]
    tagged, scanned = simulated_board(arms, sizes=[6] * 7), simulated_board(on_scans, "scans", "scanned", sizes=[6] * 7)
    page = tab.open(render(decision_output(tagged, scanned, 0.33, 0.05), "html"))
    for share, key in ((0.33, "Home"), (0, "End"), (1, "ArrowLeft"), (0.95, "Tab")):
        report = decision_output(tagged, scanned, share, 0.05).data
        assert tab.rows("#board", *FIGURES) == ranked_figures(report["ranking"])
        assert tab.rows("#board", ".price", ".bill") == [
            list(map(typeset, row)) for row in cost_cells(report["ranking"])
        ]
        tab.press("#share", key)
    assert ["dear", rate(tagged.rows["dear"]["score"]), "not run"] in tab.rows(
        "#board", ".name", ".split", ".split + .split"
    )
    page.set_viewport_size(PHONE)
    assert not tab.misfits()
    assert not accessibility_faults(page)


def check_the_trend(tab):
    def run(day, accuracy, split="tagged"):
        return simulated_board([Invented("drifting", accuracy, 10, 5), FIELD[5]], f"day-{day}", split, day)

    output = trend_output([run(0, 0.9), run(1, 0.9), run(2, 0.9, "scanned"), run(3, 0.5)], 0.05)
    tab.open(render(output, "html"), viewport=PHONE)
    assert tab.texts(".lead") == ["Shown to be worse than at first: drifting."]
    for series in (0, 1):
        rows = [row for row in output.rows if row["series"] == series]
        assert tab.rows(f"#series-{series}", *FIGURES) == ranked_figures(rows)
    last = next(row for row in output.rows if (row["arm"], row["run_id"]) == ("drifting", "day-3"))
    fell = typeset(f"{change(last['change_difference'])} {changes(last['change_ci95'])}")
    assert [fell, "▼ worse"] in tab.rows("#series-0", ".change", ".verdict")
    assert not tab.misfits()
    assert [len(tab.texts(f"#series-{series} .chart .dot")) for series in (0, 1)] == [6, 2]
    assert not accessibility_faults(tab.page)
