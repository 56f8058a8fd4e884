"""The parts that show a whole document: each arm's output, the reference, and the pages."""

import base64
import contextlib
import io
import json
import shutil
import sys

import pytest
from PIL import Image

import parsefleet as api
from parsefleet.formats.json_values import in_key_order
from parsefleet.formats.page_pictures import count_pages, draw_page
from parsefleet.processes.workers import Workers
from parsefleet.store import open_store
from parsefleet_scorer.board.build import build_board
from parsefleet_scorer.explorer import documents
from parsefleet_scorer.explorer.documents import DocumentParts, document_list
from parsefleet_scorer.explorer.parts import Budget, key_of, size_in_file
from parsefleet_suites.lab.evidence import show_output
from tests.support import invoices
from tests.support.needs import ROOT


@pytest.fixture(scope="module")
def workers():
    with contextlib.closing(Workers(1)) as pool:
        yield pool


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """The store of release 0.2.0, which has a run of each of its suites."""
    folder = tmp_path_factory.mktemp("released")
    shutil.unpack_archive(ROOT / "tests/released/0.2.0.tar.xz", folder)
    return open_store(str(folder / ".parsefleet"))


def opened(board, workers, id_=None):
    """A document's part, its sides' outputs by name, and a function that gets its other parts."""
    parts = DocumentParts(board.source, workers)
    key = key_of(id_ or document_list(board)["documents"][0]["id"])
    document = parts.part(f"document-{key}")
    outputs = {side["name"]: side["part"] and parts.part(side["part"]) for side in document["sides"]}
    return document, outputs, lambda kind, *rest: parts.part("-".join([kind, key, *rest]))


def test_a_contract_has_its_outputs_its_pages_and_their_lines(released, workers):
    document, outputs, part = opened(build_board(released, "paid"), workers, "cloud-services-agreement")
    assert [(side["label"], side["reference"]) for side in document["sides"]] == [
        ("oracle (reference)", True),
        ("blind (reference)", False),
        ("stand-in", False),
    ]
    assert "~~" in outputs["oracle"]["text"]
    assert "~~" not in outputs["blind"]["text"]
    assert part("lines")[0][0][1] == "Cloud Services Agreement"
    picture = Image.open(io.BytesIO(base64.b64decode(part("picture", "1")["picture"].partition(",")[2])))
    assert picture.width > 1_100
    assert any(red - blue > 100 for _, (red, _, blue) in picture.convert("RGB").getcolors()), "Its edits are in colour."
    assert [part("picture", "0"), part("picture", "2"), part("picture", "x"), part("output", "0" * 16)] == [None] * 4


def test_an_extraction_has_its_labels_and_a_file_without_pages_says_so(released, workers):
    board = build_board(released, "docubench")
    document, outputs, _ = opened(board, workers, "a")
    assert (document["pages"], document["note"]) == (0, "This type of file has no pages to draw.")
    assert outputs["(reference)"] == outputs["ours"], document
    assert (outputs["ours"]["format"], json.loads(outputs["ours"]["text"])) == ("json", invoices.label("a"))
    assert opened(board, workers, "b")[2]("picture", "1")["picture"].startswith("data:image/webp")


def test_the_order_of_keys_and_the_form_of_a_number_are_no_difference():
    assert in_key_order('{"b": [{"d": 2.0, "c": 1.50}], "a": "é"}') == in_key_order(
        '{"a":"\\u00e9","b":[{"c":1.5,"d":2}]}'
    )
    assert [in_key_order(text) for text in ('{"torn": ', "1e400", "[" * 9_999)] == [
        '{"torn": ',
        "Infinity",
        "[" * 9_999,
    ]


def test_the_lab_shows_content_as_markdown_and_never_a_credential(released, workers):
    _, outputs, _ = opened(build_board(released, "lab").lanes["parse"], workers)
    assert outputs["ours"]["format"] == "markdown"
    assert "Skerry Harbour" in outputs["ours"]["text"]
    content = {"kind": "content", "records": [{"url": "", "content": "Sent Bearer s3cret"}]}
    for reply in ({"status": "completed", "payload": content}, {"status": "failed", "error": "Sent Bearer s3cret"}):
        text = show_output(json.dumps(reply)).text
        assert "Sent" in text
        assert "s3cret" not in text


def test_purged_documents_and_private_reports_show_nothing(released, workers):
    board = build_board(released, "purged")
    assert [document["id"] for document in document_list(board)["documents"]] == ["mutual-nda"]
    assert list(opened(board, workers)[1]) == ["(reference)", "strike"]
    assert DocumentParts(board.source, workers).part(f"document-{key_of('data-processing-addendum')}") is None
    assert document_list(build_board(released, "paid", private=True)) is None


def test_a_file_takes_documents_in_order_within_its_limits_and_says_what_it_left_out(released, workers, monkeypatch):
    board = build_board(released, "paid")
    ids = [document["id"] for document in document_list(board)["documents"]]

    def pack(room_bytes):
        parts, notice = DocumentParts(board.source, workers).pack(ids, Budget(room_bytes))
        assert sum(size_in_file(name, part) for name, part in parts.items()) <= room_bytes
        kinds = [
            [kind for kind in ("document", "picture") if any(f"{kind}-{key_of(id_)}" in name for name in parts)]
            for id_ in ids
        ]
        return kinds, notice

    assert pack(1_000_000) == ([["document", "picture"]] * 2, None)
    kinds, notice = pack(7_000)
    assert kinds == [["document"], []]
    assert "the outputs of 1 of the 2 documents, and all the pages of 0" in notice
    assert "`parsefleet ui` shows everything" in notice
    monkeypatch.setattr(documents, "_PAGES_OF_SMALL_RUN", 1)
    monkeypatch.setattr(documents, "_PICTURES_OF_LARGE_RUN", 1)
    kinds, notice = pack(1_000_000)
    assert kinds == [["document", "picture"], ["document"]]
    assert "all outputs, and all the pages of 1" in notice


def test_failures_and_repeats_that_differ_are_told_apart(tmp_path, workers):
    calls = iter(range(99))

    def wavering(document):
        return {"number": "second" if next(calls) == 1 else "usual"}

    def failing(document):
        raise api.DocumentError("refusal", "It will not.")

    dataset = invoices.in_docubench_layout(tmp_path / "D", ["a.pdf"])
    arms = [wavering, failing]
    api.run(suite="docubench", dataset=dataset, arms=arms, repeats=3, run_id="r", store=tmp_path / "S", quiet=True)
    document, outputs, _ = opened(build_board(open_store(str(tmp_path / "S")), "r"), workers)
    _, first, other, failed = document["sides"]
    assert {json.loads(outputs[side["name"]]["text"])["number"] for side in (first, other)} == {"usual", "second"}
    assert sorted(side["label"].split()[1] for side in (first, other)) == ["repeat", "repeats"]
    assert (failed["label"], failed["part"], failed["note"]) == ("failing", None, "It failed (refusal). It will not.")


def test_a_chain_shows_its_extraction_and_not_that_of_its_extractor_alone(parsefleet, workers):
    size = "import json, os, sys; print(json.dumps({'number': str(os.path.getsize(sys.argv[1]))}))"
    parsefleet.configure(
        arms={"sized": {"like": "command-extract", "command": [sys.executable, "-c", size, "{input}"]}}
    )
    dataset = invoices.in_docubench_layout(parsefleet.folder / "D", ["a.pdf", "b.txt"])
    parsefleet(
        "run", "--suite", "docubench", "--dataset", dataset, "--arms", "sized,pymupdf-text+sized", "--run-id", "r"
    )
    board = build_board(open_store(str(parsefleet.store)), "r")
    for id_, file, is_parsed in (("a", "a.pdf", True), ("b", "b.txt", False)):
        outputs = opened(board, workers, id_)[1]
        alone, chained = (int(json.loads(outputs[arm]["text"])["number"]) for arm in ("sized", "pymupdf-text+sized"))
        assert alone == (dataset / "documents" / file).stat().st_size
        assert (chained != alone) == is_parsed


def test_any_page_of_a_long_picture_is_drawn():
    frames = [Image.new("RGB", (40, 60), colour) for colour in ("white", "red", "blue")]
    frames[0].save(tiff := io.BytesIO(), "TIFF", save_all=True, append_images=frames[1:])
    assert count_pages("tiff", tiff.getvalue()) == 3
    drawn = Image.open(io.BytesIO(draw_page("tiff", 3, tiff.getvalue())))
    assert drawn.getpixel((20, 30)) == pytest.approx((0, 0, 255), abs=8)
