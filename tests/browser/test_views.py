"""The explorer as people move through it: links, Back, the keyboard, and what stays in place."""

import json
from dataclasses import replace
from pathlib import Path
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest

from parsefleet.formats.scripts import joined_script
from parsefleet_scorer import explorer
from parsefleet_scorer.reports.board import board_output
from parsefleet_scorer.reports.formats import render
from tests.browser.simulated import FIELD, HOSTILE, simulated_board
from tests.support import invoices
from tests.support.accessibility import accessibility_faults
from tests.support.browser import LAPTOP, PHONE
from tests.support.invoices import label, write_json

ARMS = [arm for arm in FIELD if arm.name in ("careful", "patchy", HOSTILE)]
ODD_ID = "a&b=c #1+%20\n\ud800"
_VIEW = """() => ({
    text: ["#filters .status", "#board tbody", "#heat tbody", "#cases .listed", "#cases tbody", "dialog[open] h2"]
        .map((selector) => document.querySelector(selector)?.textContent ?? null),
    controls: [...document.querySelectorAll(".filtered :is(input, select)")]
        .map((control) => (control.type === "checkbox" ? control.checked : control.value)),
})"""
_PLACES = """(section) => [...document.querySelectorAll(`#filters, #filters summary, ${section}`)]
    .map((node) => node.getBoundingClientRect()).flatMap((box) => [box.left, box.top, box.width])
    .concat(document.querySelector("#filters").offsetHeight)"""


@pytest.fixture(scope="module")
def board():
    board = simulated_board(ARMS, sizes=[20, 6, 8, 6])
    for arm in board.scores.arms:
        arm.cases[5] = replace(arm.cases[5], id=ODD_ID)
    return board


@pytest.fixture(scope="module")
def html(board):
    return render(board_output(board), "html")


def link_of(page):
    return dict(parse_qsl(urlsplit(page.evaluate("location.href")).fragment))


def go(page, steps):
    """Back or Forward, as the browser's buttons do it."""
    page.evaluate("(steps) => new Promise((done) => { onpopstate = () => done(); history.go(steps); })", steps)


def test_every_step_is_a_link_that_back_forward_and_a_reload_all_show_again(tab, html):
    page = tab.open(html)
    views = [page.evaluate(_VIEW)]

    def step(action):
        action()
        views.append(page.evaluate(_VIEW))
        assert views[-1] != views[-2]

    tab.press(".menu summary")
    step(lambda: tab.press(".menu[open] label:has-text('契約') input", "Space"))
    step(lambda: page.select_option("[name=rows]", "Contract"))
    step(lambda: tab.press("#heat td button"))
    step(lambda: page.locator("[name=q]").press_sequentially("Quest"))
    step(lambda: tab.press("#cases th.failing button"))
    step(lambda: page.select_option("[name=show]", "failed"))
    step(lambda: (tab.press("#cases .link"), page.keyboard.press("ArrowRight")))
    assert link_of(page).items() >= {"tag.Kind": HOSTILE, "rows": "Contract", "row": "c0", "q": "Quest"}.items()

    page.reload()
    assert page.evaluate(_VIEW) == views[-1]
    for view in reversed(views[:-1]):
        go(page, -1)
        assert page.evaluate(_VIEW) == view
    go(page, len(views) - 1)
    assert page.evaluate(_VIEW) == views[-1]

    page.keyboard.press("Escape")
    before = link_of(page)
    tab.press(".masthead a:text('Notes')")
    assert link_of(page) == before | {"at": "notes"}
    assert page.evaluate("document.activeElement.id") == "notes"
    # The heat map's row would otherwise go on narrowing the list, under other rows or another filter.
    page.select_option("[name=rows]", "Kind")
    assert not tab.texts("#cases .chip")
    tab.press("#heat td button")
    assert tab.texts("#cases .chip")
    tab.press("button:text('Clear filters')")
    assert tab.texts("#cases .listed") == ["40 questions listed. "]


def test_a_link_says_what_is_unknown_and_shows_the_rest(tab, html):
    asked = [("tag.Kind", "table"), ("tag.Kind", "<b>"), ("tag.Size", "1"), ("case", "gone"), ("fails", "nobody")]
    page = tab.open(html, f"#{urlencode([*asked, ('lane', 'slow')])}")
    assert sorted(tab.texts("#link-notice p:not(.hint)")) == [
        f"This report has no {what}."
        for what in ("filter “Size”", "kind “<b>”", "lane “slow”", "parser “nobody”", "question “gone”")
    ]
    assert tab.texts("#filters .terms") == [" · Kind: table"]
    assert not accessibility_faults(page, "#link-notice")
    tab.press("#link-notice button")

    page.fill("[name=q]", "a&b=c")
    page.locator("#cases .link").click()
    assert not page.is_visible("#link-notice")
    link = page.evaluate("location.hash")
    page = tab.open(html, link, PHONE)
    assert tab.texts("#case-title") == ["Question 5 of c0"]
    assert page.is_visible("dialog #link-notice")
    page.click("dialog button:text('Close')")
    assert (page.locator("dialog[open]").count(), tab.texts("#cases :focus")) == (0, ["Question 5 of c0"])


def test_one_parser_fails_where_another_passes(tab, html, board):
    def expected(failing, passing, mark):
        """`patchy` has no score on the documents that it could not parse, and so fails there."""
        pairs = zip(board.arm(failing).cases, board.arm(passing).cases, strict=True)
        return sum((a.score or 0) < mark <= (b.score or 0) for a, b in pairs)

    def sentence(failing, passing, mark=1):
        here, there = expected(failing, passing, mark), expected(passing, failing, mark)
        assert min(here, there) > 1
        return f"{here} questions where {failing} fails and {passing} passes. The other way round: {there} questions. "

    page = tab.open(html)
    board_before = tab.texts("#board tbody")
    page.select_option("[name=fails]", "patchy")
    page.select_option("[name=passes]", HOSTILE)
    assert tab.texts("#cases .listed") == [sentence("patchy", HOSTILE)]
    assert tab.texts("#cases thead .name") == ["patchy", HOSTILE, "careful"]
    assert tab.texts("#board tbody") == board_before
    tab.press("button:text('Swap')")
    assert link_of(page) == {"fails": HOSTILE, "passes": "patchy"}
    assert tab.texts("#cases .listed") == [sentence(HOSTILE, "patchy")]
    page.select_option("[name=fails]", "patchy")
    page.select_option("[name=pass_mark]", "50")
    assert tab.texts("#cases .listed")[0].startswith(f"{expected('patchy', HOSTILE, 0.5)} questions where patchy fails")


@pytest.mark.parametrize("viewport", [LAPTOP, PHONE], ids=["laptop", "phone"])
def test_a_filter_moves_neither_its_bar_nor_the_section_in_view(tab, html, viewport):
    page = tab.open(html, "#at=cases", viewport | {"height": 500})
    before = page.evaluate(_PLACES, "#cases")

    def click(selector):
        box = page.locator(selector).first.bounding_box()  # Playwright's own click would scroll first.
        page.mouse.click(box["x"] + 8, box["y"] + 8)

    click(".menu + .menu summary")
    click(".menu[open] label + label")
    assert tab.texts("#filters .count:not(label *)") == ["6 of 40 questions, in 1 contract"]
    assert page.evaluate(_PLACES, "#cases") == pytest.approx(before, abs=1.5)
    assert not tab.misfits()
    for key in ("Tab", "Space", "Escape", "Tab", "Enter"):
        page.keyboard.press(key)
        assert page.evaluate(_PLACES, "#cases") == pytest.approx(before, abs=1.5)
    assert not link_of(page)


def test_the_keyboard_has_a_short_way_and_the_theme_is_kept(tab, html):
    page = tab.open(html, "#show=all")
    for key in ("Tab", "Enter"):
        page.keyboard.press(key)
    assert tab.texts("#cases :focus") == ["Question 0 of c0"]
    page.keyboard.press("ArrowDown")
    assert tab.texts("#cases :focus") == ["Question 1 of c0"]
    assert link_of(page)["show"] == "all"
    stops = "(parts) => parts.map((part) => part.querySelectorAll('button:not([tabindex=\"-1\"])').length)"
    assert (
        page.locator("#board thead, #heat :is(thead, tbody), #cases :is(thead, tbody)").evaluate_all(stops) == [1] * 5
    )
    for key in ("Shift+Tab", "End", "ArrowLeft", "Enter"):
        page.keyboard.press(key)
    assert link_of(page)["cases.sort"] == f"parser.{tab.texts('#cases thead .name')[-2]}"

    tab.press("button:text('Dark theme')")
    # With the page's own script cut off, only the one in the head can have applied it.
    tab.open(html[: html.index(b"<body>")])
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(20, 23, 28)"
    page = tab.open(html)
    page.evaluate("() => { localStorage.clear(); Storage.prototype.setItem = () => { throw new Error('Full'); }; }")
    tab.press("button:text('Light theme')")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(255, 255, 255)"


def test_drafts_are_counted_as_documents_as_in_the_answer(tab):
    board = simulated_board(ARMS[:1], sizes=[2, 2, 2])
    cases = board.scores.arms[0].cases
    cases[:] = [replace(case, cluster=case.cluster.replace("c2", "c1")) for case in cases]
    tab.open(render(board_output(board), "html"))
    assert "on 3 documents" in tab.texts("#answer")[0]
    assert tab.texts("#filters .status") == ["All 6 questions, in 3 documents"]
    assert "on 6 questions in 3 documents from 2 contracts." in tab.texts("#board .hint")[0]


@pytest.mark.parametrize("viewport", [LAPTOP, PHONE], ids=["laptop", "phone"])
def test_axe_finds_nothing_serious_with_the_method_and_a_filter_open(tab, html, viewport):
    page = tab.open(html, "#at=method&tag.Kind=table&fails=patchy&passes=careful", viewport)
    tab.press(".menu summary")
    assert page.locator("details[open]").count() == 2
    assert not accessibility_faults(page)


def test_searches_ignore_case_and_accents_and_languages_have_names(tab):
    script = joined_script([Path(explorer.__file__).with_name("web") / "search.js"])
    found = [("muller", "MÜLLER"), ("STRASSE", "Straße"), ("lodz 2", "２ Łódź"), ("שלום", "שָׁלוֹם"), ("οδοσ", "ΟΔΌΣ")]
    values = ["he", "pt_BR", "en/ja", "unknown", "not a code!", "x1f3a9c0d2e4b5a6"]
    calls = """return [pairs.map(([query, text]) => matcher(query)(searchable(text))),
        values.map((value) => tagLabel("Language", value)), tagLabel("Tag", "he")]"""
    result = tab.page.evaluate(f"([pairs, values]) => {{ {script} {calls} }}", [[*found, ("miller", "Müller")], values])
    named = ["Hebrew (he)", "Brazilian Portuguese (pt_BR)", "English and Japanese (en/ja)"]
    assert result == [[True] * len(found) + [False], [*named, *values[3:]], "he"]


def test_a_field_leads_to_its_lost_values_and_on_to_their_document(tab, parsefleet, tmp_path):
    dataset = invoices.in_docubench_layout(tmp_path / "D", ["a.txt", "b.txt"])
    sources = [{"doc_id": "a", "name": "Rope", "lang": "he"}, {"doc_id": "b", "lang": "en"}]
    (dataset / "sources.json").write_text(json.dumps(sources))
    for id_ in "ab":
        write_json(tmp_path / f"exact/{id_}.json", label(id_))
        write_json(tmp_path / f"shaky/{id_}.json", label(id_) | ({"number": "INV-<i>"} if id_ == "a" else {}))
    parsefleet.environment["PARSEFLEET_EXPLORER_MB"] = "2"
    outputs = ("--outputs", "exact=exact", "shaky=shaky")
    parsefleet("score", "--suite", "docubench", "--dataset", dataset, *outputs, "--run-id", "r")
    page = tab.open((parsefleet.store / "runs/r/report.html").read_bytes(), "#fails=shaky&passes=exact&q=hebrew", PHONE)
    assert tab.texts("#cases .link") == ["Rope"]
    assert (tab.texts("#outputs a"), tab.texts("#outputs option")) == (["Rope", "b"], ["b", "Rope"])
    assert tab.rows("#fields", "th", ".cell", ".cell + .cell")[0] == ["number", "100.0% 2 of 2", "50.0% 1 of 2"]
    assert not accessibility_faults(page, "#fields")

    page.locator("#fields td button").nth(1).click()
    page.wait_for_selector(".faults.lost")
    assert tab.rows(".faults.lost", "a", "td", "td + td", "td + td mark") == [["Rope", '"INV-a"', '"INV-<i>"', "<i>"]]
    assert not tab.misfits()
    assert not accessibility_faults(page, "dialog[open]")
    tab.press(".faults.lost a")
    assert tab.texts(".failed-by") == ["Failed by shaky"]
    tab.press(".to-outputs a")
    page.wait_for_selector(".output")
    assert page.locator(".outputs select").evaluate_all("(all) => all.map((one) => one.value)").count("shaky") == 1

    page.reload()
    for on_top in (".outputs", "[aria-labelledby=case-title]", "[aria-labelledby=field-title]"):
        assert page.locator(f"dialog{on_top}:focus-within").count() == 1
        page.keyboard.press("Escape")
    assert link_of(page) == {"fails": "shaky", "passes": "exact", "q": "hebrew"}
