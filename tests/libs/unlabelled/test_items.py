"""Facts become items with pictures, and answered items become a docfail dataset."""

import io
import json
from types import SimpleNamespace

import pymupdf
import pytest
from PIL import Image

import parsefleet
from parsefleet.errors import InputError
from parsefleet.markdown.reading import Reading
from parsefleet.pdf.locate import Quote
from parsefleet.pdf.marks import Region, Request, draw_marked
from parsefleet.pdf.scan import scanned_copy
from parsefleet.processes.workers import Workers
from parsefleet.records.reviews import store_answers
from parsefleet.records.runs import RunRecords, read_run
from parsefleet.store import open_store
from parsefleet.text.letters import letters
from parsefleet.v1.review_pb2 import REPLY_NO, REPLY_UNSURE, REPLY_YES, Correction, ReviewAnswer, ReviewItem
from parsefleet_suites.unlabelled.contest import Contest
from parsefleet_suites.unlabelled.export import export
from parsefleet_suites.unlabelled.facts import PageOutputs, stated_facts
from parsefleet_suites.unlabelled.items import Items
from parsefleet_suites.unlabelled.sources import PageFinder
from parsefleet_suites.unlabelled.spots import Pictures
from parsefleet_suites.unlabelled.wording import Mention, PageWording
from tests.support.folders import make_folder


def wordings(*texts):
    facts = {fact for stated in stated_facts([PageOutputs((), texts)])[0] for fact in stated}
    wording = PageWording([Reading(text, ()) for text in texts])
    return {(fact.kind, *wording.wording(fact)) for fact in facts}


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("The **Well-known** [O’Neil](http://a.b) case", ("text", "The Well-known O’Neil")),
        ("of CO<sub>2</sub> rose by", ("text", "CO2 rose by")),
        ("it fell: − 5.2 % (net)", ("text", "fell: − 5.2 % (net)")),
        ("an exam-\nple of it", ("text", "an exam-ple of")),
        ("- one\n- two &amp; three", ("text", "one two &")),
        ("Terms . . . . . . 12\n\nFees", ("text", "Terms … 12 Fees")),
        ("甲 方，应\n在3天-5天内", ("text", "甲方，应")),
        ("甲方应在3天-5天内", ("text", "5天内")),
        ("**שלום**, לכל העולם", ("text", "שלום, לכל העולם")),
        ("## *2.1* Net  Sales ##", ("heading", "2.1 Net Sales")),
        ("in ~~Thirty (30)~~ <del>days,</del> or", ("struck", "Thirty (30) days,")),
        ("| **Net<br>sales** | -$1,200 |\n|---|---|", ("cells", "Net sales", "-$1,200")),
    ],
)
def test_an_item_has_the_words_as_they_were_written(markdown, expected):
    assert expected in wordings(markdown)


def test_the_wording_is_that_of_most_outputs_in_any_order():
    texts = ["An exam- ple here", "AN EXAMPLE HERE", "An example here", "An *example* here"]
    assert wordings(*texts) == wordings(*texts[::-1]) == {("text", "An example here")}


def test_a_scans_page_is_found_by_form_feeds_or_else_guessed():
    pages = [" ".join(f"{name}{letter}" for letter in "abcdefghijkl"[:size]) for name, size in (("x", 4), ("y", 12))]
    mention = Mention(Reading(" ".join(pages), None), 5, 8)
    assert PageFinder(2, ["", ""], [], ["\f".join(pages)]).page_of([mention]) == 2
    assert PageFinder(2, ["", ""], [], []).page_of([mention._replace(start=12, stop=15)]) == 2


LINES = {
    100: "The buyer pays the fee within thirty days.",
    130: "The seller pays the fee without any delay.",
    400: "Notices go to the address above, in writing.",
}
CELLS = [["Item", "Old", "New"], ["Rent", "12", "15"], ["Fuel", "15", "12"], ["Tax", "9", "15"]]


def pdf_of(rotation=0):
    with pymupdf.open() as document:
        page = document.new_page()
        for y, line in LINES.items():
            page.insert_text((72, y), line)
        for row, cells in enumerate(CELLS):
            for column, cell in enumerate(cells):
                page.insert_text((72 + 100 * column, 200 + 30 * row), cell)
        page.insert_text((72, 500), "甲方应在三十日内付款乙方应在十日内交货", fontname="china-s")
        page.insert_text((700, 100), "Left over from the facing page")
        page.set_rotation(rotation)
        return document.tobytes()


def quoted(text):
    """`before [the words] after`, as one output has them."""
    before, words, after = text.replace("]", "[").split("[")
    return [Quote(letters(before), words.lower().split(), letters(after))]


def marked_words(marked):
    page = pymupdf.open(stream=pdf_of())[0]
    inner = [[(x0 + 1, y0 + 5, x1 - 1, y1 - 5) for x0, y0, x1, y1 in boxes] for boxes in marked.boxes]
    return [[(page.get_textbox(box).strip(), round(box[3] + 2, -1)) for box in boxes] for boxes in inner]


@pytest.mark.parametrize(
    ("quote", "expected"),
    [
        ("The seller [pays the fee] without", [("pays the fee", 130)]),
        ("The buyer [pays the fee] within", [("pays the fee", 100)]),
        ("pays the fee [wilhin thirty days] The seller", [("within thirty days", 100)]),
        ("without [any delay Notices] go to the", [("any delay.", 130), ("Notices", 400)]),
        ("付款乙方[应 在 十]日内", [("应在十", 500)]),
    ],
)
@pytest.mark.parametrize("rotation", [0, 90])
def test_the_words_are_marked_where_the_output_has_them(quote, expected, rotation):
    assert marked_words(draw_marked(Request(1, [quoted(quote)], "words"), pdf_of(rotation))) == [expected]


def test_cells_are_marked_in_line_and_in_two_colours():
    marked = draw_marked(Request(1, [quoted("[12]"), quoted("[15]")], "below"), pdf_of())
    (first,), (second,) = marked.boxes
    assert (second[0], second[1]) == pytest.approx((first[0], first[1] + 30))
    colours = {colour for _, colour in Image.open(io.BytesIO(marked.data)).getcolors(1 << 16)}
    assert {(0xD9, 0x48, 0x0F), (0x18, 0x64, 0xAB)} <= colours


def test_words_beyond_the_pages_edge_are_said_to_be_hidden():
    marked = draw_marked(Request(1, [quoted("Left [over from the] facing")], "words"), pdf_of())
    assert (marked.precision, marked.spot) == ("hidden", None)


def test_on_a_scan_a_block_gives_the_area_and_without_one_the_page_is_whole():
    scan, request = scanned_copy(pdf_of(), dpi=50), Request(1, [quoted("go to [the address above] in")], "words")
    regions = [Region(letters(line), (72, y - 12, 300, y + 4)) for y, line in LINES.items()]
    marked = draw_marked(request._replace(regions=regions, whole_page=True), scan)
    assert marked.precision == "area"
    assert [round(842 * share) for share in marked.spot[1::2]] == [388, 404]
    assert draw_marked(request, scan).precision == "none"


@pytest.fixture(scope="module")
def scored(tmp_path_factory):
    """Whole documents of three pages each, with every item."""
    root = tmp_path_factory.mktemp("items")
    folder, location = make_folder(root, documents=3, pages=3, qualities={"exact": 0, "poor": 0.3}), root / "store"
    parsefleet.score(suite="unlabelled", dataset=folder.documents, outputs=folder.outputs, store=location, run_id="a")
    store, workers = open_store(str(location)), Workers(1)
    run, records = read_run(store, "a"), RunRecords(store, "a")
    items = Items(Contest([(run, records)]), workers)
    every = [items.item(index) for index in range(len(items.contest.estimator.pool.ids))]
    yield SimpleNamespace(
        folder=folder, store=store, run=run, records=records, items=items, every=every, workers=workers
    )
    workers.close()


def test_an_item_of_a_whole_document_names_its_page_and_is_drawn_there(scored):
    pages = {
        (f"{stem}.pdf", word.lower(), number)
        for stem, its_pages in scored.folder.truth.items()
        for number, page in enumerate(its_pages, 1)
        for word in page.words
    }
    for item in scored.every:
        words = (item.text or item.first).lower().split()  # A misread word has a letter more.
        assert {(item.document, read, item.page) for word in words for read in (word, word[:-1])} & pages, item
    pictures = Pictures(scored.items, scored.workers)
    for index in {item.kind: index for index, item in enumerate(scored.every) if item.page == 3}.values():
        crop, whole = pictures.picture(index), pictures.picture(index, whole_page=True)
        assert (crop.is_found, crop.note) == (True, "")
        assert Image.open(io.BytesIO(crop.data)).height < Image.open(io.BytesIO(whole.data)).height / 2


def test_the_truth_passes_the_exported_checks_and_a_poor_parser_fails_them(scored, tmp_path):
    with pytest.raises(InputError, match="no person's yes or no"):
        list(export(scored.run, scored.records, ""))

    # The reviewer of these tests looks at one page, so what goes on to the next is not asked.
    starts = {page.heading[0] for pages in scored.folder.truth.values() for page in pages}
    answers = [
        ReviewAnswer(
            item=ReviewItem(**item.fields()),
            document_sha256=scored.items.case(index)["document_sha256"],
            reply=REPLY_YES if scored.folder.answer(item.fields()) == "yes" else REPLY_NO,
            reviewer="someone",
        )
        for index, item in enumerate(scored.every)
        if starts.isdisjoint(item.text.split()[1:])
    ]
    wrong = [answer for answer in answers if answer.reply == REPLY_NO and answer.item.kind == "text"]
    corrected, unsure, marked, by_model = wrong[:4]
    true_words = " ".join(scored.folder.truth[corrected.item.document[:-4]][0].paragraphs[0][:5])
    corrected.MergeFrom(ReviewAnswer(correction=Correction(text=true_words), note="Misread."))
    unsure.reply, marked.leave_out, by_model.reviewer, by_model.model = REPLY_UNSURE, True, "", "a-model"
    store_answers(scored.store, answers)

    for path, content in export(scored.run, RunRecords(scored.store, "a"), ""):
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).write_bytes(content if isinstance(content, bytes) else content.encode())
    cases = json.loads((tmp_path / "cases.json").read_text())["cases"]
    checks = {check["id"]: check for case in cases for check in case["assertions"]}
    assert set(checks) == {answer.item.id for answer in answers} - {one.item.id for one in (unsure, marked, by_model)}
    assert checks[corrected.item.id]["params"] == {"text": true_words, "holds": True}
    assert checks[corrected.item.id]["description"] == "Misread."
    assert "| Answered only by a model | 1 |" in (tmp_path / "README.md").read_text()
    assert (tmp_path / cases[0]["document"]["path"]).read_bytes() == (
        scored.folder.documents / "doc-01.pdf"
    ).read_bytes()

    result = parsefleet.score(
        suite="docfail", dataset=tmp_path, outputs=scored.folder.outputs, store=tmp_path / "store"
    )
    scores = {row["arm"]: row["score"] for row in result.ranking}
    assert scores["exact"] == 1
    assert scores["poor"] < 0.5
    assert {case["type"] for case in result.cases} == {"words_in_row", "table_neighbours", "heading", "struck_text"}


def test_the_parses_are_exported_in_a_layout_of_their_own(scored):
    files = dict(export(scored.run, scored.records, "outputs"))
    assert files["poor/markdown/doc-02.md"] == (scored.folder.outputs["poor"] / "doc-02.md").read_text()
    assert len(files) == 6
