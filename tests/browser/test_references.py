"""A document of a dpbench run in the explorer: its page, and where each output differs from the reference."""

from tests.support.accessibility import accessibility_faults
from tests.support.browser import PHONE, chromium_tab
from tests.support.needs import ROOT

EXAMPLE = ROOT / "examples/references"


def test_a_document_opens_to_its_page_and_its_differences(parsefleet, tmp_path):
    output = (EXAMPLE / "rates.md").read_text().replace("7.25", "7.26").replace("## Discounts", "Discounts")
    (tmp_path / "out").mkdir()
    (tmp_path / "out/rates.md").write_text(output.replace("north quay", "<Customer> quay"))
    parsefleet.environment["PARSEFLEET_EXPLORER_MB"] = "24"
    parsefleet("score", "--suite", "dpbench", "--dataset", EXAMPLE, "--outputs", "ours=out", "--run-id", "r")
    with chromium_tab(tmp_path) as tab:
        page = tab.open((parsefleet.store / "runs/r/report.html").read_bytes(), "#case=rates", PHONE)
        page.wait_for_selector(".faults")
        assert page.locator(".beside img").count() == 1
        assert tab.rows(".faults", "th", "td:nth-child(2)", "td:nth-child(3)")[:2] == [
            ["Heading 3 missed", "## Discounts", ""],
            ["Table 1, row 3, column 3 wrong cell", "7.25", "7.26"],
        ]
        assert [text.strip() for text in tab.texts(".raw mark")] == ["north", "7.25", "<Customer>", "7.26"]
        assert not tab.misfits()
        assert not accessibility_faults(page, "dialog[open]")
        assert not tab.complaints
