"""The explorer of a folder without labels, before its review."""

from urllib.parse import urlencode

import pytest

import parsefleet
from parsefleet.store import open_store
from parsefleet.v1.scorer_pb2 import ReportRequest
from parsefleet_scorer.reports.run import run_report
from tests.support.accessibility import accessibility_faults
from tests.support.explorer import data_of
from tests.support.folders import make_folder


@pytest.fixture(scope="module", autouse=True)  # So that it comes before the browser, which holds the event loop.
def html(tmp_path_factory):
    root = tmp_path_factory.mktemp("folder")
    folder = make_folder(root, documents=4)
    flags = {"suite": "unlabelled", "dataset": folder.documents, "run_id": "first", "quiet": True}
    parsefleet.score(outputs=folder.outputs, store=root / "store", **flags)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PARSEFLEET_EXPLORER_MB", "5")
        return run_report(open_store(str(root / "store")), ReportRequest(run_id="first", format="html"))


def test_it_calls_for_a_review_and_marks_no_winner(tab, html):
    page = tab.open(html)
    assert tab.texts("#answer .command") == ["parsefleet review first"]
    assert not page.locator("#board .badge, #tradeoffs .frontier, #heat tbody button:not(.heat-none)").count()
    gaps = list(map(int, tab.texts("#cases tbody .failing")))
    assert gaps == sorted(gaps, reverse=True) != sorted(gaps)
    tab.press("#cases tbody button")
    page.wait_for_selector("dialog .paper .box.sought")
    assert "It lacks these, which at least half of the others have" in tab.texts("dialog .readings .hint")
    assert not accessibility_faults(page, "#answer, dialog[open]")


def test_scores_under_the_pass_mark_stand_out(tab, html):
    page = tab.open(html)
    under = len(tab.texts("#cases tbody .mark.warning"))
    page.get_by_label("Pass mark").select_option(label="50%")
    assert 0 < len(tab.texts("#cases tbody .mark.warning")) < under


def test_a_filter_that_keeps_every_page_gives_the_intervals_of_the_board(tab, html):
    tab.open(html)
    whole = tab.texts("#board tbody .interval")
    values = {value for case in data_of(html.decode())["cases"] for value in case["tags"][0]}
    tab.open(html, "#" + urlencode({"tag.Content": sorted(values)}, doseq=True))
    assert "this order proves nothing" in "".join(tab.texts("#board"))
    assert tab.texts("#board tbody .interval") == whole
