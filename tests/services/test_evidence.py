"""Where the explorer's evidence points, and what it leaves out to stay within its size."""

import json
import random
import re
from dataclasses import replace
from functools import partial

from parsefleet import limits
from parsefleet.markup import read_spans
from parsefleet.pdf.crops import Crop, Place, carried_over
from parsefleet_scorer import evidence
from parsefleet_scorer.board import Source
from parsefleet_scorer.outputs.explorer import explorer_view
from parsefleet_scorer.render import render
from parsefleet_scorer.render.page import Output, Page
from parsefleet_suites.evidence import Evidence, Spot
from parsefleet_suites.redline.dataset import Row
from parsefleet_suites.redline.quoted import read_question
from parsefleet_suites.redline.spots import Guide
from tests.support.boards import arm, board, cases
from tests.support.commands import read_rows
from tests.support.explorer import evidence_of
from tests.support.samples import SAMPLE_DATASET


def test_a_question_in_plain_words_is_placed_by_its_key():
    guides = {
        view.name: Guide(read_spans(view.read_text("utf-8"))) for view in SAMPLE_DATASET.glob("views/*.oracle.md")
    }
    for row in map(Row.model_validate, read_rows(SAMPLE_DATASET)):
        guide = guides[f"{row.documents[0]}.oracle.md"]
        topic = " and ".join(sorted(" ".join(read_question(row.question)).split(), key=len)[-2:])
        plain = row.model_copy(update={"question": f"What was agreed on {topic}?", "answer_detail": None})
        (guessed, named), (true, _) = guide.passage_of(plain), guide.passage_of(row)
        assert not named
        assert guessed.text in "".join(true), row.id


def test_a_place_is_carried_over_only_to_a_scan_of_the_same_pages():
    places, letter = [Place(1, (10, 20, 30, 40))], (612, 792)
    assert carried_over(places, [letter], [(1224, 1584)]) == [Place(1, (20, 40, 60, 80))]
    assert carried_over(places, [letter], [letter, letter]) == carried_over(places, [letter], [(792, 612)]) == []


def test_an_explorer_stays_within_its_size_and_says_what_it_left_out(monkeypatch):
    made = replace(board(arm("a", cases([4, 4], [4, 1]))), source=Source(None, None, None))
    noise = random.Random(0).randbytes(9_000)
    monkeypatch.setattr(evidence, "_pictures", lambda spots, records: [Crop(1, noise)] * len(spots))
    monkeypatch.setattr(
        evidence, "_explained", lambda board, source, ids: [Evidence(one, [], [], [Spot(one, "")]) for one in ids]
    )
    page = Page("", [], [], [], [])

    def explorer(most_bytes):
        monkeypatch.setenv("PARSEFLEET_EXPLORER_MB", f"{most_bytes / limits.MB:g}")
        html = render(Output({}, [], page, partial(explorer_view, made, page, 0)), "html").decode()
        return html, json.loads(re.search(r'id="data">([^<]*)', html)[1])["evidence_notice"]

    assert explorer(10**6)[1] is None
    bare, notice = explorer(0)
    assert "leaves out the evidence of 8 questions." in notice
    tight, notice = explorer(most := len(bare.encode()) + 45_000)
    assert len(tight.encode()) <= most
    assert "the evidence of 4 questions and the page pictures of 2 questions." in notice
    assert [one["spots"][0]["label"] for one in evidence_of(tight)] == ["0-0", "1-1, page 1", "1-2, page 1", "1-3"]
