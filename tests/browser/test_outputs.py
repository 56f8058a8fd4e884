"""The view of whole outputs, in a report of two documents. One has three pages, and a parser's hostile output."""

import random
from urllib.parse import parse_qsl, urlsplit

import pymupdf
import pytest

from tests.support.accessibility import accessibility_faults
from tests.support.commands import Parsefleet

DESKTOP, PHONE = {"width": 1280, "height": 500}, {"width": 390, "height": 700}
REFERENCES = "D/ground-truth/markdown"
WORDS = ["fee", "term", "notice", "party", "goods", "month", "claim", "order", "price", "shall", "under", "within"]
HOSTILE = '<img src=probe.png onerror="console.log(1)"></script><script>console.log(2)</script> ![](probe.png)'
WIDE_TABLE = f"|{'column|' * 30}\n|{'-|' * 30}"
_BOXES = "(nodes) => nodes.map((node) => node.getBoundingClientRect().toJSON())"
_TOP_LINES = """(panes) => panes.map((pane) => [...pane.querySelectorAll("p")]
    .find((one) => one.getBoundingClientRect().bottom > pane.getBoundingClientRect().top + pane.clientHeight / 3)
    .textContent.match(/Clause (\\d+)/)[1]).map(Number)"""


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """`sound` is right. `lossy` lacks a strike on page 2, has a wrong digit on page 3, and has no `note`."""
    folder, chance = tmp_path_factory.mktemp("outputs"), random.Random(1)
    clauses = [f"Clause {number} {' '.join(chance.choices(WORDS, k=12))}." for number in range(90)]
    clauses[45] += " Pay in ~~30~~45 days."
    clauses[75] += " It costs 7.25 a ton."
    contract = pymupdf.open()
    for first in range(0, 90, 30):
        text = "\n\n".join(clauses[first : first + 30]).replace("~~", "")
        contract.new_page().insert_text((40, 40), text, fontsize=9)
    whole = "\n\n".join(clauses)
    lossy = whole.replace("~~", "").replace("7.25", "7.26").replace("Clause 10 ", f"{'Padding. ' * 150}Clause 10 ")
    files = {
        f"{REFERENCES}/contract.md": whole,
        f"{REFERENCES}/note.md": "A note",
        "sound/contract.md": whole,
        "sound/note.md": "A note",
        "lossy/contract.md": lossy,
        "hostile/contract.md": f"{HOSTILE}\n\n{WIDE_TABLE}\n\n- [x] שלום {'W' * 200}",
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")
    (folder / "D/pdfs").mkdir()
    contract.save(folder / "D/pdfs/contract.pdf")
    parsefleet = Parsefleet(folder)
    parsefleet.environment["PARSEFLEET_EXPLORER_MB"] = "5"
    outputs = [f"{name}={name}" for name in ("sound", "lossy", "hostile")]
    parsefleet("score", "--suite", "dpbench", "--dataset", "D", "--run-id", "r", "--outputs", *outputs)
    return (parsefleet.store / "runs/r/report.html").read_bytes()


def link(page):
    return dict(parse_qsl(urlsplit(page.evaluate("location.href")).fragment))


def shows(page, number, tally):
    """Waits until the view shows that page, and says that of the differences."""
    page.wait_for_selector(f'.outputs img[alt="Page {number} of the document"]')
    page.wait_for_selector(f'.outputs .place:has-text("{tally}")')


def test_by_keyboard_from_its_section_through_the_differences_and_back(report, tab):
    page = tab.open(report, "", DESKTOP)
    tab.press("#outputs select", "c")
    tab.press("#outputs button")
    shows(page, 1, "3 differences, 1 in strikes")
    assert [one.input_value() for one in page.locator(".outputs select").all()] == ["contract", "sound", "lossy"]
    for key, number, tally in (("p", 3, "3 of 3 “5” against “6”"), ("p", 2, "2 of 3 Only sound strikes “30”")):
        page.keyboard.press(key)
        shows(page, number, tally)
    assert tab.texts(".output mark.current") == ["30", "30"]
    assert page.locator(".output").evaluate_all(_TOP_LINES) == pytest.approx([45, 45], abs=1)

    tab.press(".outputs .window", "+")
    tab.press('.outputs button:text-is("Raw")')
    shows(page, 2, "4 differences")
    assert page.locator(".output").first.evaluate("(pane) => pane.scrollTop") > 500, "It keeps its place."
    tab.press('[aria-label="Next difference"]')
    shows(page, 2, "2 of 4 Only sound has “~~”")
    assert link(page) == {"doc": "contract", "as": "raw", "diff": "2", "zoom": "150"}
    page.reload()
    shows(page, 2, "2 of 4")
    assert page.locator(".outputs .sheet").evaluate("(sheet) => sheet.style.width") == "150%"
    page.go_back()
    page.wait_for_selector(".outputs", state="detached")
    assert link(page) == {}


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_the_page_and_both_outputs_share_the_window(report, tab, viewport):
    page = tab.open(report, "#doc=contract", viewport)
    shows(page, 1, "3 differences")
    picture, first, second = page.locator(".outputs :is(.picture, .side)").evaluate_all(_BOXES)
    step, count, rendered, raw = page.locator(
        '[aria-label="Next difference"], .outputs [role=status], [aria-label=Form] button'
    ).evaluate_all(_BOXES)
    start, end = ("left", "right") if viewport is DESKTOP else ("top", "bottom")
    assert [first[start], second[start]] == pytest.approx([picture[end], first[end]], abs=1)
    assert [second["right"], second["bottom"]] == pytest.approx([viewport["width"], viewport["height"]], abs=1)
    assert [first["width"], first["height"]] == pytest.approx([second["width"], second["height"]], abs=1)
    across = "top" if viewport is DESKTOP else "left"
    assert first[across] == second[across] == picture[across]
    assert min(box["height"] for box in (picture, first, second)) > viewport["height"] / 4
    assert 0 < count["left"] - step["right"] < 20
    assert step["top"] < count["top"] < count["bottom"] < step["bottom"]
    assert raw["left"] == pytest.approx(rendered["right"], abs=1)
    assert accessibility_faults(page, ".outputs") == []


def test_the_outputs_and_the_page_follow_each_other(report, tab):
    page = tab.open(report, "#doc=contract&left=lossy&right=(reference)&page=2", DESKTOP)
    shows(page, 2, "3 differences")
    panes = page.locator(".output")
    assert panes.evaluate_all(_TOP_LINES) == pytest.approx([30, 30], abs=1)
    panes.last.hover()
    page.mouse.wheel(0, 2_000)
    shows(page, 3, "3 differences")
    left, right = panes.evaluate_all(_TOP_LINES)
    assert left == pytest.approx(right, abs=1)
    assert right > 60
    assert link(page)["page"] == "3"
    page.click('[aria-label="Previous page"]')
    shows(page, 2, "3 differences")
    assert panes.evaluate_all(_TOP_LINES) == pytest.approx([30, 30], abs=1)


def test_a_case_opens_at_its_place_and_escape_returns_to_it(report, tab):
    page = tab.open(report, "#case=contract&fails=lossy&passes=sound", DESKTOP)
    tab.press(".to-outputs a")
    page.wait_for_selector(".output .pointer", state="attached")
    assert [one.input_value() for one in page.locator(".side select").all()] == ["lossy", "sound"]
    assert page.locator(".output").evaluate_all(_TOP_LINES) == pytest.approx([75, 75], abs=1), "At the wrong digit."
    page.reload()
    page.wait_for_selector(".output .pointer", state="attached")
    page.keyboard.press("Escape")
    page.wait_for_selector(".outputs", state="detached")
    assert link(page) == {"case": "contract", "fails": "lossy", "passes": "sound"}
    assert page.locator("dialog[open] #case-title").is_visible()


def test_what_is_missing_says_why(report, tab):
    page = tab.open(report, "#doc=note&left=nobody&right=lossy&page=9&diff=x")
    page.wait_for_selector('.place:has-text("Nothing to compare")')
    said = " ".join(page.locator(".outputs :is(.hint, .notice):visible").all_text_contents())
    assert "This document has no output of nobody." in said
    assert "the dataset lacked the file" in said
    assert "(no_output)" in said
    page.select_option('[aria-label="Second parser"]', page.input_value('[aria-label="First parser"]'))
    page.wait_for_selector('.place:has-text("Both sides show one output")')
    page.evaluate("location.hash = 'doc=other'")
    page.wait_for_selector(".outputs", state="detached")
    assert "no document “other”" in page.inner_text("#link-notice")


def test_on_a_phone_a_hostile_output_is_text_and_nothing_is_off_screen(report, tab):
    page = tab.open(report.replace(b"Content-Security-Policy", b"none", 1), "#doc=contract&left=hostile", PHONE)
    shows(page, 1, "difference")
    assert "</script><script>console.log(2)</script>" in page.locator(".output").first.inner_text()
    off_screen = page.locator(".outputs :is(button, select, input, .output, .window):visible").evaluate_all(
        """(nodes) => nodes.filter((node) => {
            const { left, right, bottom, height } = node.getBoundingClientRect();
            return left < 0 || right > innerWidth || bottom > innerHeight + 1 || height < 24;
        }).map((node) => node.outerHTML.slice(0, 80))"""
    )
    assert off_screen == []
    assert accessibility_faults(page, ".outputs") == []
