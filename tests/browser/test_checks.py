"""A failed check in the explorer: its page, the boxes over it, and each arm's text."""

import json

import pymupdf
import pytest

from tests.support.accessibility import accessibility_faults
from tests.support.browser import PHONE, chromium_tab

SIZE = (400, 600)
RENT = "租金按月支付"
TABLE = "| Item | Sum |\n|---|---|\n| Deposit | 1,280 |"
_POINTS = """(boxes, size) => boxes.map((box) => [
    size[0] * box.offsetLeft / box.offsetParent.offsetWidth,
    size[1] * box.offsetTop / box.offsetParent.offsetHeight,
])"""
_IN_VIEW = """(box) => {
    const [inner, outer] = [box, box.closest(".scroll")].map((node) => node.getBoundingClientRect());
    return inner.top >= outer.top && inner.bottom <= outer.bottom && inner.left >= outer.left;
}"""


def write_run(folder):
    with pymupdf.open() as document:
        page = document.new_page(width=SIZE[0], height=SIZE[1])
        page.insert_text((50, 100), "Deposit 1,200")
        page.insert_text((200, 500), RENT, fontname="china-s")
        document.save(folder / "lease.pdf")
    assertions = [
        {"id": "rent", "type": "text_presence", "params": {"text": RENT}},
        {"id": "sum", "type": "text_presence", "params": {"text": "Deposit | 1,200"}},
        {"id": "box", "type": "element_grounded", "params": {"text": "Deposit", "bbox": [40, 80, 140, 110]}},
    ]
    case = {"case_id": "lease", "document": {"path": "lease.pdf", "page": 1}, "assertions": assertions}
    (folder / "cases.json").write_text(json.dumps([case]))
    boxes = {"租金按日支付": [195, 485, 300, 505], "Deposit": [40, 300, 140, 330], "lost": [900, 900, 950, 950]}
    outputs = {
        "sloppy": (
            f"{TABLE}\n\n<img src=x> 租金按日支付",
            [{"text": text, "bbox": box} for text, box in boxes.items()],
        ),
        "right": (RENT, [{"text": RENT, "bbox": [0, 0, 5000, 5000]}]),
        "silent": ("", []),
    }
    for arm, (markdown, elements) in outputs.items():
        prediction = {"case_id": "lease", "markdown": markdown, "elements": elements}
        (folder / f"{arm}.json").write_text(json.dumps([prediction]))
    return [f"{arm}={arm}.json" for arm in outputs]


def test_a_failed_check_shows_its_page_the_boxes_and_each_arms_text(parsefleet, tmp_path_factory):
    outputs = write_run(parsefleet.folder)
    parsefleet.environment["PARSEFLEET_EXPLORER_MB"] = "25"
    parsefleet("score", "--suite", "docfail", "--dataset", "cases.json", "--outputs", *outputs, "--run-id", "r")
    stored = (parsefleet.store / "runs/r/report.html").read_bytes()
    assert stored.count(b'id="part-page-') == 1

    with chromium_tab(tmp_path_factory.mktemp("pages")) as tab:
        page = tab.open(stored, "#case=rent")
        sloppy = "dialog article:has(.name:text-is('sloppy'))"

        def corners(kind):
            return page.locator(f".paper .{kind}").evaluate_all(_POINTS, SIZE)

        def go_to_next(title):
            tab.press(".evidence", "ArrowRight")
            page.wait_for_selector(f"dialog dd:text-is('{title}')")

        assert "Every check counts the same" in tab.texts("#answer")[0]
        shown = page.locator("body").inner_text().lower()
        assert "all checks" in shown
        assert "assertion" not in shown
        page.wait_for_selector(".paper[style*=width]")
        assert page.locator("img").evaluate("async (image) => (await image.decode(), image.naturalWidth)") > 900
        assert corners("sought") == [pytest.approx([200, 489], abs=4)]
        assert page.locator(".paper .sought").evaluate(_IN_VIEW)
        assert corners("at-spot") == [pytest.approx([195, 485], abs=1)]
        assert "sloppy: 1 box at this spot1 elsewhere1 empty or off the page" in tab.texts("figcaption:visible")[-1]
        assert tab.texts("dialog article .name") == ["silent", "sloppy", "right"]
        assert tab.texts(f"{sloppy} mark") == ["租金按日支付"]
        assert "Its output for this page is empty." in tab.texts("dialog article .hint")

        width = page.locator(".paper").bounding_box()["width"]
        tab.press(".source-page .scroll", "+")
        assert page.locator(".paper").bounding_box()["width"] > width

        go_to_next("Deposit | 1,200")
        assert tab.texts(f"{sloppy} blockquote")[0].startswith(TABLE)
        page.set_viewport_size(PHONE)
        go_to_next("[40, 80, 140, 110]")
        page.select_option(".source-page select", "sloppy")
        assert corners("sought") == [pytest.approx([40, 80], abs=1)]
        assert corners("at-spot") == [pytest.approx([40, 300], abs=1)]
        page.select_option(".source-page select", "right")
        assert corners("at-spot") == [[0, 0]]
        assert not tab.misfits()
        assert not accessibility_faults(page, "dialog[open]")
        assert not tab.complaints
