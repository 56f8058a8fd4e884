"""The answer in Chromium: it says what the terminal does at every setting, and prints as one page."""

import re
from dataclasses import replace
from pathlib import Path

import pymupdf

from parsefleet.errors import InputError
from parsefleet.formats.scripts import joined_script
from parsefleet.money.cost import decimals_for, dollars
from parsefleet.text.volume import read_volume
from parsefleet_scorer import explorer
from parsefleet_scorer.board.assumptions import Assumptions
from parsefleet_scorer.compare.input_formats import with_formats_compared
from parsefleet_scorer.render.wording import cost_cells, rate
from parsefleet_scorer.reports.board import board_output
from parsefleet_scorer.reports.decision import decision_output
from parsefleet_scorer.reports.formats import render
from tests.browser.simulated import Invented, simulated_board
from tests.support.volumes import READABLE, REFUSED

ARMS = (
    Invented("oracle", 1, kind="reference"),
    Invented("vendor", 1, 2, 5),
    Invented("own", 0.995, 0, 40, kind="built-in", cpu_seconds=36.7),
    Invented("light", 0.6, 0, 0.01, kind="built-in", cpu_seconds=0.002),
)
SIZES = [4] * 50


def sentences(tab):
    return tab.texts("#answer .lead, #answer dd p")


def in_terminal(output):
    """The paragraphs between the title and the facts."""
    return render(output, "table").decode().split("\n\n")[1 : 1 + len(output.page.summary)]


def test_the_page_says_what_the_terminal_does_and_the_link_keeps_the_settings(tab):
    def expect(*settings):
        board = simulated_board(ARMS, sizes=SIZES, tagged=False, assumptions=Assumptions(*settings))
        assert sentences(tab) == in_terminal(board_output(board))
        shown = [
            [cell.split(" e")[0].replace("–", "-") for cell in row] for row in tab.rows("#board", ".price", ".bill")
        ]
        assert shown == cost_cells(board.report["ranking"])
        return tab.texts("#board tr:has(.badge.good) .name")

    page = tab.open(render(board_output(simulated_board(ARMS, sizes=SIZES, tagged=False)), "html"))
    assert expect() == ["own"]
    top = page.inner_text("header") + page.inner_text(".answer")
    assert not re.search(r"(?i)\b(arms?|oracle|blind|tagged|holm)\b", top)

    page.fill("#volume", "400.000")
    page.fill("#core-hour", "$0,25")
    assert expect(0.25, 400_000, True) == ["vendor"]
    assert tab.texts(".your-figures small") == ["Read as 400,000 pages.", "Read as $0.25 a core-hour."]
    page.focus("#volume")
    page.hover("#volume")
    page.mouse.wheel(0, 100)
    page.reload()
    assert page.url.endswith("#core_hour=0.25&pages=400000")
    assert (page.input_value("#volume"), expect(0.25, 400_000, True)) == ("400,000", ["vendor"])

    page.fill("#volume", "")
    page.keyboard.type("400.00")  # On the way, it was 400.
    assert "more than one number" in page.inner_text("#volume-reading")
    assert (page.get_attribute("#volume", "aria-invalid"), expect(0.25)) == ("true", ["vendor"])

    page.evaluate("location.hash = 'pages=7&core_hour=-1'")
    page.wait_for_selector("#core-hour[aria-invalid=true]")
    expect(0.05, 7, True)
    check_the_readers_agree(page)


def check_the_readers_agree(page):
    def in_python(entry):
        try:
            return {"value": read_volume(entry)}
        except InputError as error:
            return {"problem": str(error)}

    entries = [entry for group in (*READABLE.values(), *REFUSED.values()) for entry in group]
    columns = [[0], [0.005], [0.125, 10], [0.99996], [0.00005], [0.00004, 3], [0.0625, None], [1234.565, 0.5]]
    scripts = joined_script(Path(explorer.__file__).with_name("web") / f"{name}.js" for name in ("format", "volume"))
    calls = (
        "[entries.map(readVolume), columns.map((sums) => [dollars(sums[0], decimalsFor(sums)), dollars(sums[0], 2)])]"
    )
    volumes, prices = page.evaluate(f"([entries, columns]) => {{ {scripts} return {calls} }}", [entries, columns])
    assert volumes == list(map(in_python, entries))
    assert prices == [[dollars(sums[0], decimals_for(sums)), dollars(sums[0], 2)] for sums in columns]


def test_the_decision_page_answers_in_the_same_words_at_the_share_in_its_link(tab):
    on_scans = [replace(arm, accuracy=0.5) if arm.name == "own" else arm for arm in ARMS[1:3]]

    def output(share, *settings):
        options = {"sizes": SIZES, "tagged": False, "assumptions": Assumptions(*settings)}
        boards = simulated_board(ARMS[1:3], **options), simulated_board(on_scans, "scans", "scanned", **options)
        return decision_output(*boards, share, 0.05)

    page = tab.open(render(output(None), "html"))
    assert sentences(tab) == in_terminal(output(None))
    assert (sentences(tab)[0].startswith("Use vendor"), "an assumed 50%" in sentences(tab)[1]) == (True, True)
    tab.press("#share", "Home")
    page.fill("#volume", "2 million")
    page.reload()
    assert page.url.endswith("#pages=2000000&scans=0")
    assert sentences(tab) == in_terminal(output(0, 0.05, 2_000_000, True))
    assert sentences(tab)[0].startswith("Use own")


def test_a_crowded_answer_prints_as_one_page_and_the_explorer_has_word_against_pdf(tab):
    names = [f"a-parser-with-a-very-long-name-and-its-settings-in-it-{place:02}@12.3.4" for place in range(15)]

    def run(split, accuracy):
        arms = [Invented(name, accuracy - place / 200, 1 + place) for place, name in enumerate(names)]
        board = simulated_board(arms, split, split, sizes=[4] * 12, tagged=False)
        for arm in board.manifest.arms[:-1]:
            arm.reads_word = True
        return board

    word = run("word", 0.95)
    word.scores.arms[-1] = replace(word.scores.arms[-1], supported=False)
    word.rows[names[-1]]["status"] = "unsupported"
    board = with_formats_compared(word, run("tagged", 0.2))
    page = tab.open(render(board_output(board), "html"))
    compared = board.report["input_formats"]
    assert tab.rows("#formats", ".name", ".figure") == [[row["arm"], rate(row["word_score"])] for row in compared]
    assert f"not on the board: {names[-1]}" in page.inner_text("#board .key")
    assert sum("Give it the Word file" in sentence for sentence in sentences(tab)) == 14
    for paper in ("A4", "Letter"):
        with pymupdf.open(stream=page.pdf(format=paper)) as printed:
            assert len(printed) == 1
            text = re.sub(r"\s", "", printed[0].get_text(flags=0))
        assert all(re.sub(r"\s", "", part) in text for part in [*sentences(tab), *names, "Likely range"])
