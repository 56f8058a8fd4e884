"""The explorer of a run with lanes."""

from tests.support.accessibility import accessibility_faults
from tests.support.browser import PHONE, chromium_tab
from tests.support.lab_runs import score_replays
from tests.support.needs import ROOT


def test_each_lane_has_its_own_board_cases_and_evidence(parsefleet, tmp_path):
    parsefleet.environment["PARSEFLEET_EXPLORER_MB"] = "20"
    score_replays(parsefleet, "run", "fixture", "degraded")
    html = parsefleet("report", "run", "--format", "html").stdout.encode()
    with chromium_tab(tmp_path) as tab:
        page = tab.open(html, "#lane=retrieval", PHONE)
        assert tab.rows("table.board", ".score") == [["100.0%"], ["67.0%"]]
        assert not tab.misfits()
        assert not accessibility_faults(page, "#lanes")
        tab.press("#lanes button:text-is('research')")
        assert tab.rows("table.board", ".score") == [["100.0%"], ["65.0%"]]
        assert "retrieval" not in " ".join(tab.texts("section"))

        page.evaluate("location.hash = 'case=change.fixture.01'")
        page.wait_for_selector("dialog[open] :text('degraded')")
        assert tab.texts("#lanes [aria-pressed=true]") == ["change"]
        assert "could not be unpacked" not in tab.texts("dialog[open]")[0]
        assert "Expected outcome" not in tab.texts("dialog[open]")[0]
        assert not tab.complaints


def test_a_refusal_that_passes_says_that_the_case_expects_it(parsefleet, tmp_path):
    parsefleet.environment["PARSEFLEET_EXPLORER_MB"] = "20"
    dataset, outputs = ROOT / "examples/lab/suite.yaml", f"ours={ROOT}/examples/lab/replay"
    parsefleet("score", "--suite", "lab", "--dataset", dataset, "--outputs", outputs, "--run-id", "r")
    with chromium_tab(tmp_path) as tab:
        page = tab.open((parsefleet.store / "runs/r/report.html").read_bytes(), "#case=extract.members")
        page.wait_for_selector("dialog[open] .outcome")
        assert "passed" in tab.texts("dialog[open] .outcome .badge")[0]
        assert tab.texts("dialog[open] .reply") == ["The tool's status is “failed”, as this case expects."]
