"""Where the explorer's evidence points, and what it leaves out to stay within its size."""

import json
import random
import re
from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path

import pymupdf
import pytest

from parsefleet import limits
from parsefleet.pdf.crops import Crop, Place, places_on_scan
from parsefleet.pdf.previews import draw_preview
from parsefleet.processes.workers import Workers
from parsefleet.text.letters import Letters
from parsefleet.text.markup import read_spans
from parsefleet.text.quoted_questions import read_question
from parsefleet.text.similarity import find_alike
from parsefleet_scorer.board.build import Source
from parsefleet_scorer.explorer import evidence, html, pictures
from parsefleet_scorer.explorer.view import explorer_view
from parsefleet_scorer.render.page import Output, Page
from parsefleet_scorer.reports.formats import render
from parsefleet_suites.evidence import Evidence, Overlay, Sheet, Spot
from parsefleet_suites.redline.dataset import QuestionRow
from parsefleet_suites.redline.passages import PassageFinder
from tests.support.boards import arm, board, cases
from tests.support.commands import read_rows
from tests.support.explorer import evidence_of
from tests.support.samples import SAMPLE_DATASET


def test_a_question_in_plain_words_is_placed_by_its_key():
    guides = {
        view.name: PassageFinder(read_spans(view.read_text("utf-8")))
        for view in SAMPLE_DATASET.glob("views/*.oracle.md")
    }
    for row in map(QuestionRow.model_validate, read_rows(SAMPLE_DATASET)):
        guide = guides[f"{row.documents[0]}.oracle.md"]
        topic = " and ".join(sorted(" ".join(read_question(row.question)).split(), key=len)[-2:])
        plain = row.model_copy(update={"question": f"What was agreed on {topic}?", "answer_detail": None})
        (guessed, named), (true, _) = guide.passage_of(plain), guide.passage_of(row)
        assert not named
        assert guessed.text in "".join(true), row.id


def test_a_place_is_carried_over_only_to_a_scan_of_the_same_pages():
    places, letter = [Place(1, (10, 20, 30, 40))], (612, 792)
    assert places_on_scan(places, [letter], [(1224, 1584)]) == [Place(1, (20, 40, 60, 80))]
    assert places_on_scan(places, [letter], [letter, letter]) == places_on_scan(places, [letter], [(792, 612)]) == []


def test_an_explorer_stays_within_its_size_and_says_what_it_left_out(monkeypatch):
    made = replace(board(arm("a", cases([4, 4], [4, 1]))), source=Source(None, None, None, None))
    noise = random.Random(0).randbytes(9_000)
    monkeypatch.setattr(pictures.Painter, "_cut", lambda _, spots: [Crop(1, noise)] * len(spots))
    monkeypatch.setattr(
        evidence, "_explained", lambda board, source, ids: [Evidence(one, [], [], [Spot(one, "")]) for one in ids]
    )
    page = Page("", [], [], [], [])

    def explorer(most_bytes):
        monkeypatch.setenv("PARSEFLEET_EXPLORER_MB", f"{most_bytes / limits.MB:g}")
        html = render(Output({}, [], page, partial(explorer_view, made, page)), "html").decode()
        return html, json.loads(re.search(r'id="data">([^<]*)', html)[1])["evidence_notice"]

    assert explorer(10**6)[1] is None
    bare, notice = explorer(0)
    assert "leaves out the evidence of 8 questions." in notice
    tight, notice = explorer(most := len(bare.encode()) + 45_000)
    assert len(tight.encode()) <= most
    assert "the evidence of 4 questions and the page pictures of 2 questions." in notice
    assert [one["spots"][0]["label"] for one in evidence_of(tight)] == [
        "0-0",
        "1-1, page 1",
        "1-2, page 1",
        "1-3",
    ]


def test_failed_cases_get_their_shared_pages_first(monkeypatch):
    made = replace(board(arm("a", cases([4, 4, 4], [4, 1, 2]))), source=Source(None, None, None, None))
    sheets, drawn = {name: Sheet(name) for name in "012"}, []

    def draw(_, wanted):
        for shared in wanted:
            drawn.append(sorted(shared))
            yield "x" * 15_000

    monkeypatch.setattr(pictures.Painter, "packed_pages", draw)
    monkeypatch.setattr(
        evidence,
        "_explained",
        lambda board, source, ids: [Evidence(one, [], overlay=Overlay(sheets[one[0]])) for one in ids],
    )
    assert evidence.pack_evidence(made, 50_000, Workers()).notice is None
    assert [ids[0] for ids in drawn] == ["1-0", "2-0", "0-0"]
    assert drawn[0] == ["1-0", "1-1", "1-2", "1-3"]
    tight = evidence.pack_evidence(made, 20_000, Workers())
    assert Counter(name.partition("-")[0] for name in tight.parts) == {"case": 12, "page": 1}
    assert "leaves out the page pictures of 8 questions." in tight.notice
    assert evidence.pack_evidence(replace(made, source=None), 50_000, Workers()).parts == {}


@pytest.mark.parametrize(
    ("source", "wanted", "found"),
    [
        ("3.12, 412, 12,000 and 12", "12", ["12"]),
        ("营 业\n收 入", "营业收入", ["营 业\n收 入"]),
        ("on January 15th, 1864, he", "January 10th 1864", ["January 15th, 1864"]),
        ("so α + sin β = 1", r"\alpha + \sin\beta = 1", ["α + sin β = 1"]),
        ("the", "the quick brown fox", []),
        ("a — b", "—", ["—"]),
        ("", "anything at all", []),
    ],
)
def test_a_text_or_the_nearest_is_found(source, wanted, found):
    assert [source[start:end] for start, end in find_alike(Letters(source), wanted)] == found


def test_a_text_is_boxed_on_a_turned_page_as_a_viewer_shows_it():
    with pymupdf.open() as document:
        page = document.new_page(width=400, height=600)
        page.insert_text((50, 100), "Deposit")
        page.set_rotation(90)
        drawing = draw_preview(["deposit", "rent"], document.tobytes())
    assert drawing.size == (600, 400)
    assert drawing.found == {"deposit": [[pytest.approx((497, 50, 512, 87), abs=1)]], "rent": []}


def test_the_explorers_modules_join_into_one_script():
    script = html.joined_script(Path(html.__file__).with_name("web").glob("*.js"))
    names = Counter(re.findall(r"(?m)^(?:async function|function|class|const|let) (\w+)", script))
    assert names["explorerPage"] == 1
    assert [name for name, times in names.items() if times > 1] == []
    assert not re.search(r"(?m)^(import|export)\b|</script|<!--", script)
