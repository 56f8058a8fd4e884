"""A folder as people have it, and the sample of its pages."""

import io
import os
import re
import threading
import zipfile
from collections import Counter

import pymupdf
import pytest
from PIL import Image

from parsefleet import identity, limits
from parsefleet.datasets import open_dataset
from parsefleet.errors import DocumentError, InputError
from parsefleet.pdf.pages import is_all_blank, separate_pages
from parsefleet.pdf.scan import scanned_copy
from parsefleet.printing import libreoffice as printing
from parsefleet.processes.workers import Timed
from parsefleet.store import open_store
from parsefleet.store.marker import prepare_store
from parsefleet_suites.sampling import Sample, read_pages
from parsefleet_suites.unlabelled import dataset
from parsefleet_suites.unlabelled.folder import pages as making
from parsefleet_suites.unlabelled.folder.names import document_names, skipped_notices
from parsefleet_suites.unlabelled.folder.survey import Found
from parsefleet_suites.unlabelled.outputs import read_outputs
from tests.support.folders import HEADER, as_pdf, make_page
from tests.support.needs import need_data
from tests.support.pdfs import blank_pages, encrypted
from tests.support.quiet import Quiet
from tests.support.word import write_docx


class InProcess:
    """Workers that need no start. They take one call at a time, as PyMuPDF must."""

    count = 1

    def __init__(self):
        self._lock = threading.Lock()

    def run(self, function, data):
        with self._lock:
            return Timed(function(data), 0)

    def close(self):
        pass


@pytest.fixture(autouse=True)
def _in_process(monkeypatch):
    monkeypatch.setattr(dataset, "Workers", InProcess)


def pdf(name, pages=1):
    return as_pdf([make_page(f"{name} {page}") for page in range(pages)])


def write(root, files):
    for path, data in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(data)
    return root


def draw(folder, pages="all", smoke=False):
    return dataset.draw(open_dataset(str(folder)), Sample(str(pages), smoke), Quiet())


def sources(listing):
    return {file.document_id: file.content() for file in listing.files}


def drawn(listing):
    """Each page with its bytes, in order, whatever its file is called."""
    hashes = (identity.sha256(file.content()) for file in listing.files)
    return [(case["document_sha256"], case["page"], next(hashes)) for case in listing.cases]


def picture(name):
    pixels = pymupdf.open(stream=pdf(name))[0].get_pixmap(dpi=40, colorspace=pymupdf.csGRAY)
    return Image.frombytes("L", (pixels.width, pixels.height), pixels.samples)


def saved(image, format_, **options):
    file = io.BytesIO()
    image.save(file, format_, **options)
    return file.getvalue()


def test_documents_are_told_by_their_content_and_all_other_files_are_named(tmp_path, monkeypatch):
    monkeypatch.setenv("PARSEFLEET_SOFFICE", "no-such-program")
    turned = Image.Exif()
    turned[274] = 6
    frames = [Image.new("L", (300, 400), 245), picture("third")]
    documents = {
        "A.PDF": pdf("a"),
        "sub/deep/no ending": pdf("b"),
        " spaced.txt": pdf("c"),
        os.fsdecode(b"caf\xe9.pdf"): b"junk\r\n" + pdf("d"),
        "photo.JPG": saved(picture("photo").rotate(90, expand=True), "JPEG", exif=turned),
        "fax.tif": saved(picture("first"), "TIFF", save_all=True, append_images=frames),
        "shot.pdf": saved(picture("shot"), "WEBP"),
    }
    others = {
        "A (1).pdf": (documents["A.PDF"], "copy of A.PDF"),
        "locked.pdf": (encrypted(pdf("e")), "encrypted"),
        "short.pdf": (pdf("f")[:900], "damaged"),
        "short.jpg": (saved(picture("g"), "JPEG")[:1500], "damaged"),
        "empty.pdf": (b"", "empty"),
        "blank.pdf": (blank_pages(3), "blank"),
        "notes.md": (b"A PDF starts with %PDF-1.7, they say.", "neither"),
        "old.doc": (b"\xd0\xcf\x11\xe0", "only .docx"),
    }
    unseen = {".hidden.pdf": pdf("h"), "~$letter.docx": b"x", "destinations.yaml": b"allowed: []"}
    unseen[f"results/documents/{'0' * 64}"] = pdf("stored")
    write(tmp_path, documents | unseen | {path: data for path, (data, _) in others.items()})
    prepare_store(open_store(str(tmp_path / "results")))
    write_docx(tmp_path / "letter.docx", "Dear all")
    with zipfile.ZipFile(tmp_path / "more.zip", "w") as archive:
        archive.writestr("a.pdf", pdf("zipped"))
    (tmp_path / "linked").symlink_to(tmp_path / "sub")

    listing = draw(tmp_path)
    made = sources(listing)
    assert made.keys() == {"A", "no ending", " spaced", "caf\\xe9", "photo", "fax-p1", "fax-p3", "shot"}
    assert made["A"] == documents["A.PDF"]
    (photo,) = pymupdf.open(stream=made["photo"])
    assert photo.rect.height > photo.rect.width
    assert {(case["folder_pages"], case["folder_documents"]) for case in listing.cases} == {(8, 7)}
    for case, file in zip(listing.cases, listing.files, strict=True):
        assert case["document_sha256"] == (file.whole_sha256 or identity.sha256(file.content()))

    reasons = {path: reason for path, (_, reason) in others.items()}
    reasons |= {"letter.docx": "LibreOffice", "more.zip": "archive", "linked/": "link"}
    assert listing.inventory.skipped.keys() == reasons.keys()
    for path, reason in reasons.items():
        assert reason in listing.inventory.skipped[path]
        assert path in " ".join(listing.notices)


def test_a_folder_with_no_document_is_refused_with_the_reasons(tmp_path):
    with pytest.raises(InputError, match="It has no files"):
        draw(tmp_path)
    with pytest.raises(InputError, match=r"(?s)no PDF, picture or Word.*a\.pdf.*encrypted"):
        draw(write(tmp_path, {"a.pdf": encrypted(pdf("a"))}))


def test_a_sample_is_spread_and_nested_and_keeps_its_pages_when_files_are_renamed_or_added(tmp_path):
    mostly_blank = pymupdf.open(stream=blank_pages(20))
    mostly_blank.insert_pdf(pymupdf.open(stream=pdf("alone")), start_at=7)
    files = {"long.pdf": pdf("long", 14), "three.pdf": pdf("three", 3), "one.pdf": pdf("one")}
    write(tmp_path, files | {"sparse.pdf": mostly_blank.tobytes()})
    small, large, every = draw(tmp_path, 4), draw(tmp_path, 9), draw(tmp_path)
    assert len({case["document"] for case in small.cases}) == 4
    assert Counter(case["document"][:-4] for case in large.cases) == {"long": 4, "three": 3, "one": 1, "sparse": 1}
    assert drawn(small) == drawn(large)[:4]
    assert drawn(large) == drawn(every)[:9]
    assert drawn(draw(tmp_path, 100, smoke=True)) == drawn(every)[:12]
    assert dataset.first_cases(every.cases, 9) == large.cases
    assert [one.cases[0]["folder_pages"] for one in (large, draw(tmp_path, 19), every)] == [39, 19, 19]
    assert "sparse-p8" in sources(small)

    (tmp_path / "long.pdf").rename(tmp_path / "renamed.pdf")
    assert drawn(draw(tmp_path, 9)) == drawn(large)
    write(tmp_path, {"new.pdf": pdf("new")})
    assert set(drawn(draw(tmp_path, 10))) > set(drawn(large))


def test_the_order_is_that_of_earlier_releases(tmp_path):
    """Else next month's run would draw other pages, and users' answers would be of no use."""
    for name in "abc":
        frames = [Image.linear_gradient("L").resize((40, 40)).point(lambda shade: shade % 64 * 4)] * 3
        frames[0].save(tmp_path / f"{name}.tif", save_all=True, append_images=frames[1:], description=name)
    hashes = {path.stem: identity.sha256(path.read_bytes()) for path in tmp_path.iterdir()}
    order = sorted(hashes, key=lambda name: identity.digest("sample", hashes[name]))
    first = [min((1, 2, 3), key=lambda page, name=name: identity.digest(hashes[name], page)) for name in order]
    assert list(sources(draw(tmp_path, 3))) == [f"{name}-p{page}" for name, page in zip(order, first, strict=True)]


def test_a_page_has_its_own_margin_rows_and_a_whole_document_has_all(tmp_path):
    write(tmp_path, {"long.pdf": pdf("long", 12), "one.pdf": pdf("one")})
    for case in draw(tmp_path / "long.pdf", 5).cases:
        assert sorted(case["margin_rows"]) == [[str(case["page"])], [HEADER]]
    whole = {case["id"]: case for case in draw(tmp_path, "whole").cases}
    assert {id_: (case["page"], case["pages"]) for id_, case in whole.items()} == {"long": (0, 12), "one": (1, 1)}
    assert len(whole["long"]["margin_rows"]) == 24


def test_a_damaged_page_is_left_out_alone(tmp_path, monkeypatch):
    def failing_on_page_two(numbers, data):
        if 2 in numbers:
            raise DocumentError("corrupt", "The PDF is damaged.")
        return separate_pages(numbers, data)

    monkeypatch.setattr(making, "separate_pages", failing_on_page_two)
    listing = draw(write(tmp_path, {"a.pdf": pdf("a", 3)}))
    assert (sources(listing).keys(), list(listing.inventory.skipped)) == ({"a-p1", "a-p3"}, ["a.pdf, page 2"])


def test_word_files_are_printed_only_if_drawn_and_give_the_same_bytes_each_time(tmp_path, libreoffice, monkeypatch):
    for number in range(4):
        write_docx(tmp_path / f"{number}.docx", f"# Letter {number}\n\nPay in {{--thirty--}} {{++ten++}} days.")
    printed, print_pdfs = [], printing.print_pdfs
    monkeypatch.setattr(printing, "print_pdfs", lambda *given: (printed.extend(given[1]), print_pdfs(*given)))
    first = draw(tmp_path, 1)
    assert len(printed) == 2  # The second shows that the folder has more.
    assert "thirty" in pymupdf.open(stream=first.files[0].content())[0].get_text()
    (tmp_path / first.cases[0]["document"]).rename(tmp_path / "renamed")
    assert drawn(draw(tmp_path / "renamed")) == drawn(first)


def test_limits_refuse_before_any_page_is_drawn(tmp_path, monkeypatch):
    write(tmp_path, {"a.pdf": pdf("a", 3), "b.pdf": pdf("b")})
    monkeypatch.setattr(limits, "MAX_RANKED_PAGES", 3)
    monkeypatch.setattr(dataset, "Sampler", None)
    with pytest.raises(InputError, match=r"more than 3 pages.*--pages"):
        draw(tmp_path)
    monkeypatch.setattr(limits, "MAX_FOLDER_FILES", 1)
    with pytest.raises(InputError, match="has 2 files, and the limit is 1"):
        draw(tmp_path, 1)


def test_pages_are_read_as_people_type_them():
    assert list(map(read_pages, [7, "007", " ALL ", "1,000"])) == ["7", "7", "all", "1000"]
    for wrong in (0, -1, 5001, 1.5, True, "1,0", "whole", "", "9" * 5000):
        with pytest.raises(ValueError, match="from 1 to 5,000, or all"):
            read_pages(wrong)


def test_no_two_documents_or_pages_share_an_id():
    paths = ["a.docx", "a.pdf", "x/b.pdf", "y/B.pdf", "x/c.pdf", "c-p2.pdf", "c-p3", "Minutes 3.11", "e\u0301.pdf"]
    found = [Found(path, path, "docx" if "docx" in path else "pdf", 3) for path in paths]
    names = ["a.docx", "a", "x/b", "y/B", "c", "c-p2.pdf", "c-p3-c-p3", "Minutes 3.11", "é"]
    assert document_names(found) == dict(zip(paths, names, strict=True))


def test_a_pdf_keeps_its_stem_against_other_kinds_unless_their_outputs_would_be_mixed_up():
    names = {"pdfs/a.pdf": "a", "pdfs/a.docx": "pdfs/a.docx", "word/a.docx": "word/a", "x/b.pdf": "x/b", "b.docx": "b"}
    assert document_names([Found(path, path, path.rpartition(".")[2], 1) for path in names]) == names


def test_many_skipped_files_do_not_hide_a_rare_one():
    first, advice = skipped_notices(dict.fromkeys([*(f"{n}.md" for n in range(99)), "z.xlsx"], "It is no document."))
    assert re.fullmatch(r"Skipped z\.xlsx, .* and 95 more\. Each is no document\.", first)
    assert "validate" in advice


def test_outputs_of_whole_documents_and_of_pages_are_not_mixed_up(tmp_path):
    files = open_dataset(str(write(tmp_path, {"a.md": b"A", "b-p2.md": b"B"})))
    assert read_outputs(files, "x", ["a", "b-p2"]).keys() == {"a", "b-p2"}
    with pytest.raises(InputError, match="has outputs for whole documents"):
        read_outputs(files, "x", ["a-p1", "b-p2"])
    with pytest.raises(InputError, match="has outputs for single pages"):
        read_outputs(files, "x", ["a", "b"])


def test_a_page_keeps_its_strikes_fields_and_hidden_layers_and_has_nothing_of_other_pages():
    document = pymupdf.open()
    for number in range(3):
        document.new_page().insert_text((72, 100), f"Text{number} stays")
        document[number].insert_image((72, 300, 172, 400), stream=saved(picture(str(number)), "PNG"))
    # As some programs write it: all pages share one list of the pictures.
    listed = " ".join(f"/Im{page.number} {page.get_images()[0][0]} 0 R" for page in document)
    for page in document:
        resources = int(document.xref_get_key(page.xref, "Resources")[1].split()[0])
        document.xref_set_key(resources, "XObject", f"<<{listed}>>")
        last = page.get_contents()[-1]
        document.update_stream(last, re.sub(rb"/fzImg\d+", b"/Im%d" % page.number, document.xref_stream(last)))
    page, field = document[1], pymupdf.Widget()
    field.rect, field.field_type = pymupdf.Rect(72, 200, 300, 220), pymupdf.PDF_WIDGET_TYPE_TEXT
    field.field_name, field.field_value = "name", "Filled"
    page.add_widget(field)
    page.add_strikeout_annot(page.search_for("stays")[0]).set_irt_xref(page.add_caret_annot((150, 90)).xref)
    plain = document.tobytes()
    document[0].insert_text((72, 150), "Hidden", oc=document.add_ocg("draft", on=False))
    for data in (plain, document.tobytes()):
        for whole, part in zip(pymupdf.open(stream=data), separate_pages([1, 2, 3], data), strict=True):
            (alone,) = pymupdf.open(stream=part)
            assert alone.get_pixmap(dpi=40).samples == whole.get_pixmap(dpi=40).samples
            assert (alone.get_text(), len(alone.get_images())) == (whole.get_text(), 1)


def test_real_pages_read_the_same_alone_and_in_any_order():
    for file in sorted((need_data("redlines") / "pdf").glob("*.pdf")):
        data = file.read_bytes()
        whole = pymupdf.open(stream=data)
        last, first = separate_pages([whole.page_count, 1], data)
        assert [first, last] == separate_pages([1, whole.page_count], data)
        assert pymupdf.open(stream=last)[0].get_text() == whole[-1].get_text()


def test_a_scan_is_blank_with_dust_and_not_with_one_word():
    document = pymupdf.open()
    document.new_page().insert_text((99, 99), "Paid", fontsize=10)
    assert is_all_blank(scanned_copy(blank_pages(1), "office", dpi=100))
    assert not is_all_blank(scanned_copy(document.tobytes(), "office", dpi=100))


def test_a_word_file_that_libreoffice_refuses_is_printed_from_a_cleaned_copy(tmp_path, libreoffice):
    lost_header = '<w:sectPr><w:headerReference w:type="default" r:id="lost"/></w:sectPr>'
    write_docx(tmp_path / "a.docx", xml=f"<w:p><w:r><w:t>Pay in ten days.</w:t></w:r></w:p>{lost_header}")
    assert "Pay in ten days." in pymupdf.open(stream=draw(tmp_path).files[0].content())[0].get_text()
