import contextlib
import json

import pymupdf
import pytest

from parsefleet.datasets import open_dataset
from parsefleet.errors import DocumentError, InputError
from parsefleet.processes.workers import Workers
from parsefleet.text.markup import live_text
from parsefleet.text.quoted_questions import read_question
from parsefleet_reader.literal import LiteralReader
from parsefleet_suites.redline.dataset import provenance
from parsefleet_suites.redline.forge.build import Options, forge
from parsefleet_suites.redline.forge.output import write_view
from parsefleet_suites.redline.forge.questions import make_questions
from parsefleet_suites.redline.forge.scanning import Scans
from tests.support import pdfs, word
from tests.support.commands import read_rows
from tests.support.quiet import Quiet
from tests.support.standin import Reply, StandIn
from tests.support.word import printout_of, quoter_of

CLAUSE = "The Customer shall pay within {--30--}{++45++} days of each invoice."


@pytest.fixture
def redline_of(tmp_path):
    return lambda source: word.redline_of(word.write_docx(tmp_path / "a.docx", source))


def questions_of(redline, most=20):
    return make_questions(quoter_of(redline), most)


@pytest.mark.parametrize(
    ("edit", "task_type", "answer", "stale", "fused"),
    [
        ("{--30--}{++45++}", "replaced_numeral", "45", ["30"], ["3045"]),
        ("{++45++} {--30--}", "replaced_numeral", "45", ["30"], ["45 30"]),
        ("$1,{--000--}{++500++}", "replaced_numeral", "$1,500", ["$1,000"], ["$1,000500"]),
        ("{--15--}{++1.5++}%", "replaced_numeral", "1.5%", ["15%"], ["151.5%"]),
        ("{--ten--}{++six++} ({--10--}{++6++})", "replaced_numeral", "six (6)", ["ten (10)"], ["tensix (106)"]),
        ("{--un--}limited", "replaced_words", "limited", ["unlimited"], []),
        ("{--support --}", "deleted_clause", "(nothing)", ["support"], []),
        ("{--one--}{~~two~~}{++six++}", "counter_edit", "six", ["one", "two"], ["onetwosix"]),
        ("{<<if asked<<}", "moved_clause", "(nothing)", ["if asked"], []),
    ],
)
def test_an_edit_gives_its_keys(redline_of, edit, task_type, answer, stale, fused):
    redline = redline_of(f"Here the Supplier will provide {edit} under this very Agreement today.")
    (question,) = questions_of(redline)
    keys = question.keys
    assert (keys.task_type, keys.answer, keys.stale, keys.fused) == (task_type, answer, stale, fused)
    assert read_question(question.text) == ("the Supplier will provide", "under this very Agreement")
    assert LiteralReader(write_view(redline, "oracle")).answer(question.text) == answer


@pytest.mark.parametrize(
    ("edit", "task_type", "answer"),
    [
        ("shall {--not --}assign", "flipped_obligation", "(nothing)"),
        ("{--may--}{++shall not++} assign", "flipped_obligation", "shall not"),
        ("shall {++not ++}pay the fee in {--30--}{++45++} days", "flipped_obligation", "not pay the fee in 45"),
        ("shall {++not ++}pay. It has then {--30--}{++45++} days", "replaced_numeral", "45"),
        ("consents{--, which it shall not withhold or delay for long,--} now", "deleted_clause", "(nothing)"),
        ("obeys Section 4 for {--2--}{++3++} years", "replaced_numeral", "3"),
    ],
)
def test_obligations_are_told_from_other_edits(redline_of, edit, task_type, answer):
    redline = redline_of(f"From today the Supplier {edit} under this very Agreement.")
    (question,) = questions_of(redline)
    assert (question.keys.task_type, question.keys.answer) == (task_type, answer)
    assert LiteralReader(write_view(redline, "oracle")).answer(question.text) == answer
    assert LiteralReader(write_view(redline, "blind")).answer(question.text) != answer


def test_a_redline_made_with_formatting_gives_questions(tmp_path):
    struck, added = word.run("30", "<w:strike/>"), word.run("45", '<w:u w:val="single"/>')
    xml = f"<w:p>{word.run('Invoices are due within ')}{struck}{added}{word.run(' days of their receipt.')}</w:p>"
    (question,) = questions_of(word.redline_of(word.write_docx(tmp_path / "a.docx", xml=xml)))
    assert (question.keys.answer, question.keys.stale, question.keys.fused) == ("45", ["30"], ["3045"])


@pytest.mark.parametrize(
    "source",
    [
        "The Supplier will provide {++new ++}goods under this Agreement.",
        "The Supplier shall {++not ++}provide goods under this Agreement.",
        "The Supplier will provide{--,--} goods under this Agreement.",
        "The Supplier will provide {--g--}{++G++}oods under this Agreement.",
        "{--First --}words have nothing before them.",
        "The fee is payable in {--30--}{++45++} 45 days.",
        "same old words {--a--}{++b++} same old words {--c--}{++d++} same old words",
    ],
)
def test_no_question_without_one_fair_answer(redline_of, source):
    assert questions_of(redline_of(source)) == []


def test_quotations_grow_until_they_occur_once(redline_of):
    clause = "The {} shall pay the fee within {} days of the invoice from {}."
    redline = redline_of(clause.format("Buyer", "{--30--}{++45++}", "us") + "\n\n" + clause.format("Agent", "7", "you"))
    (question,) = questions_of(redline)
    assert read_question(question.text) == ("Buyer shall pay the fee within", "days of the invoice from us.")


def test_text_without_spaces(redline_of):
    redline = redline_of("买方应当在收到发票之后{--三十--}{++四十五++}天内向卖方支付全部货款。")
    (question,) = questions_of(redline)
    assert question.keys.answer == LiteralReader(write_view(redline, "oracle")).answer(question.text) == "四十五"


def test_struck_numbers_that_overlap_are_no_misprint(redline_of):
    redline = redline_of(
        "First it is {--12--}1 for us.\n\nThen it is {--50--}2 for you.\n\nLast is {--250--}3 for them."
    )
    assert printout_of(redline).check(redline).faults == 0
    assert len(questions_of(redline)) == 3


def test_a_passage_that_a_page_header_breaks_gives_no_question(redline_of):
    redline = redline_of(CLAUSE)
    printout = printout_of(redline_of(CLAUSE.replace("{++45++}", "{++45++} Page 2 ")))
    assert printout.check(redline).faults == 0
    assert make_questions(quoter_of(redline, printout), 20) == []


def test_a_users_own_pdf_may_strike_old_clause_numbers_and_is_blamed_by_name(redline_of):
    redline, renumbered = redline_of(f"4.1 {CLAUSE}"), redline_of(f"{{--4.2--}} 4.1 {CLAUSE}")
    checked = printout_of(renumbered, "a.pdf").check(redline)
    assert (checked.misprints, checked.redline.stray_strikes) == ([], ["4", "2"])
    unmarked = redline_of("4.1 The Customer shall pay within 3045 days of each invoice.")
    with pytest.raises(DocumentError, match=r"^a\.pdf does not match it: the export misprinted") as refusal:
        printout_of(unmarked, "a.pdf").check(redline)
    assert "LibreOffice" not in str(refusal.value)


def forge_into(out, *sources, replace=False, scans=None):
    return forge(sources, out, Quiet(), Options(20, scans, replace))


def test_forging_a_folder_as_people_keep_it(tmp_path, libreoffice):
    folder = tmp_path / "contracts"
    (folder / "2025").mkdir(parents=True)
    word.write_docx(folder / "MSA (final) v2.DOCX", CLAUSE)
    word.write_docx(folder / "2025/MSA (final) v2.docx", CLAUSE.replace("45", "60"))
    word.write_docx(folder / "copy.docx", CLAUSE)
    word.write_docx(folder / "clean.docx", "Nothing was changed here.")
    (folder / "broken.docx").write_bytes(b"PK")
    (folder / "~$A (final) v2.docx").write_bytes(b"lock")
    log = forge_into(tmp_path / "D", folder, scans=Scans())
    assert {one.file: one.reason for one in log.left_out} == {
        "broken.docx": "corrupt",
        "clean.docx": "no_changes",
        "copy.docx": "duplicate",
    }
    rows = read_rows(tmp_path / "D")
    assert [(row["documents"], row["answer"]) for row in rows] == [(["MSA-final-v2"], "60"), (["MSA-final-v2-2"], "45")]
    with pymupdf.open(tmp_path / "D" / rows[0]["pdf"][0]) as pdf:
        assert pdf.xref_get_key(pdf.pdf_catalog(), "StructTreeRoot")[0] == "xref"
    with pymupdf.open(tmp_path / "D" / rows[0]["pdf_scanned"][0]) as scan:
        (picture,) = scan[0].get_images()
        assert (scan[0].get_text(), picture[8]) == ("", "DCTDecode")
        assert picture[2] / scan[0].rect.width * 72 == pytest.approx(200, abs=0.5)


def test_a_numbered_contract_with_fields_and_a_changed_header(tmp_path, libreoffice, parsefleet):
    reference = word.revision(
        "del", f'<w:fldSimple w:instr="REF gone">{word.run("Section 9.9", tag="delText")}</w:fldSimple>'
    )
    xml = "".join(
        word.numbered(*clause)
        for clause in [
            (0, "Payment terms"),
            (1, "Each invoice is payable within {--30 days--}{++45 days++}."),
            (1, "{--Late sums bear interest.--}", "del"),
            (1, "Taxes are stated separately, as the law requires."),
        ]
    )
    xml += f"<w:p>{word.run('Notices must follow ')}{reference}{word.run(' the usual business form.')}</w:p>"
    xml += '<w:sectPr><w:headerReference w:type="default" r:id="header"/></w:sectPr>'
    header = {"header": ("hdr", word.paragraph("Draft of {--May--}{++June++}"))}
    word.write_docx(tmp_path / "a.docx", xml=xml, parts=word.NUMBERING | header)
    forge_into(tmp_path / "D", tmp_path / "a.docx")
    rows = read_rows(tmp_path / "D")
    assert [(row["answer"], row["match_stale"]) for row in rows] == [
        ("45 days", ["30 days"]),
        ("(nothing)", ["1.2 Late sums bear interest"]),
    ]
    assert "Draft of ~~May~~June" in parsefleet("parse", "D/documents/a.pdf").stdout
    assert (tmp_path / "D/views/a.oracle.md").read_text().startswith("<header>Draft of ~~May~~June</header>")
    (strike,) = parsefleet.json("run", "--dataset", "D", "--arms", "strike")["ranking"]
    assert (strike["accuracy"], strike["strike_precision"], strike["strike_recall"]) == (1, 1, 1)


def test_what_hides_deletions_is_undone_and_nothing_is_fetched(tmp_path, libreoffice):
    class Host(StandIn):
        def __init__(self):
            self.asked = []

        def respond(self, method, path, headers, body):
            self.asked.append(path)
            return Reply(status=404)

    control = f"<w:sdt><w:sdtPr><w:text/></w:sdtPr><w:sdtContent>{word.runs(CLAUSE)}</w:sdtContent></w:sdt>"
    picture = (
        '<w:r><w:pict><v:shape xmlns:v="urn:schemas-microsoft-com:vml" style="width:20pt;height:20pt">'
        '<v:imagedata r:id="linked"/></v:shape></w:pict></w:r>'
    )
    settings = {"settings": ("settings", '<w:revisionView w:markup="0" w:insDel="0"/>')}
    with Host() as host:
        link = (
            f'<Relationship Id="linked" Type="{word.RELATION}/image" Target="{host.url}/a.png" TargetMode="External"/>'
        )
        word.write_docx(tmp_path / "a.docx", xml=f"<w:p>{control}{picture}</w:p>", parts=settings, links=link)
        assert [one.questions for one in forge_into(tmp_path / "D", tmp_path / "a.docx").documents] == [1]
    assert host.asked == []


def test_changes_outside_the_body_are_asked_about(tmp_path, libreoffice, parsefleet):
    box = word.paragraph("Reviewers have {--ten--}{++six++} days to comment.")
    xml = (
        f'<w:p><w:r><w:pict><v:rect xmlns:v="urn:schemas-microsoft-com:vml" style="width:300pt;height:40pt">'
        f"<v:textbox><w:txbxContent>{box}</w:txbxContent></v:textbox></v:rect></w:pict></w:r></w:p>"
        f'<w:p>{word.run("Fees are fixed.")}<w:r><w:footnoteReference w:id="2"/></w:r>{word.run(" So are costs.")}'
        + word.revision("del", '<w:r><w:footnoteReference w:id="3"/></w:r>')
        + f"</w:p><w:p><w:pPr><w:pageBreakBefore/></w:pPr>{word.run('A second page follows.')}</w:p>"
        '<w:sectPr><w:footerReference w:type="default" r:id="footer"/>'
        '<w:headerReference w:type="first" r:id="header"/></w:sectPr>'
    )
    notes = ["", "", "Interest runs at {--2--}{~~3~~}{++4++} per cent a year.", "{--An old remark.--}"]
    kinds = [' w:type="separator"', ' w:type="continuationSeparator"', "", ""]
    written = (f'<w:footnote{kinds[n]} w:id="{n}">{word.paragraph(note)}</w:footnote>' for n, note in enumerate(notes))
    parts = {
        "footnotes": ("footnotes", "".join(written)),
        "footer": ("ftr", word.paragraph("Working copy of {--May--}{++June++} for discussion only")),
        "header": ("hdr", word.paragraph("No page shows {--this--}{++that++} header at all")),
    }
    forge_into(tmp_path / "D", word.write_docx(tmp_path / "a.docx", xml=xml, parts=parts))
    assert [row["answer"] for row in read_rows(tmp_path / "D")] == ["six", "4"]
    assert "No page shows" not in (tmp_path / "D/views/a.oracle.md").read_text()
    (strike,) = parsefleet.json("run", "--dataset", "D", "--arms", "strike")["ranking"]
    assert (strike["accuracy"], strike["strike_precision"], strike["strike_recall"]) == (1, 1, 1)


def test_own_pdfs_need_no_libreoffice(tmp_path, monkeypatch):
    monkeypatch.setenv("PARSEFLEET_SOFFICE", str(tmp_path / "none"))
    for name, days in (("good", "45"), ("unmarked", "60"), ("broken", "90")):
        word.write_docx(tmp_path / f"{name}.docx", CLAUSE.replace("45", days))
        text = f"The Customer shall pay within 30{days} days of each invoice."
        page = pdfs.page_with(text)
        if name == "good":
            page.draw_line(*((x, pdfs.BASELINE - 3) for x in pdfs.extent(text, "30")), width=0.5)
        page.parent.set_metadata({"producer": "Some Exporter"})
        (tmp_path / f"{name}.pdf").write_bytes(b"%PDF-" if name == "broken" else page.parent.tobytes())
    log = forge_into(tmp_path / "D", tmp_path, scans=Scans("office", 7))
    assert [(one.reason, one.message.split()[0]) for one in log.left_out] == [
        ("corrupt", "broken.pdf:"),
        ("pdf_differs", "unmarked.pdf"),
    ]
    assert (tmp_path / "D/documents/good.pdf").read_bytes() == (tmp_path / "good.pdf").read_bytes()
    notices = str(provenance(open_dataset(str(tmp_path / "D")), "scanned"))
    assert "1 by Some Exporter (supplied" in notices
    assert "office quality with seed 7" in notices
    assert "synthetic" not in notices


def test_scans_differ_by_seed_and_document_and_by_nothing_else():
    pdf = pymupdf.open()
    pdf.new_page(width=72, height=72).insert_text((9, 30), "Fees")
    data = pdf.tobytes()
    with contextlib.closing(Workers(1)) as workers:
        cases = [(1, "a"), (1, "a"), (2, "a"), (1, "b")]
        first, again, *others = (Scans("office", seed).of(name, data, workers) for seed, name in cases)
    assert first == again
    assert first not in others


def test_nothing_is_overwritten_or_left_half_made(tmp_path, libreoffice):
    good, clean = word.write_docx(tmp_path / "a.docx", CLAUSE), word.write_docx(tmp_path / "b.docx", "Clean.")
    out = tmp_path / "D"
    with pytest.raises(InputError, match=r"b\.docx: It has no tracked changes"):
        forge_into(out, clean)
    assert not out.exists()
    with pytest.raises(InputError, match="forge did not make it"):
        forge_into(tmp_path, good, replace=True)
    forge_into(out, good)
    (out / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="--replace"):
        forge_into(out, good)
    with pytest.raises(InputError, match="No file could be used"):
        forge_into(out, clean, replace=True)
    assert "45 days" in live_text((out / "views/a.oracle.md").read_text())
    forge_into(out, good.rename(tmp_path / "c.docx"), replace=True)
    assert [one["id"] for one in json.loads((out / "forge.json").read_text())["documents"]] == ["c"]
    assert {path.name for path in (out / "documents").iterdir()} == {"c.pdf", "c.docx"}
    assert (out / "notes.txt").read_text() == "mine"


def test_without_libreoffice_it_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setenv("PARSEFLEET_SOFFICE", str(tmp_path / "none"))
    with pytest.raises(InputError, match="libreoffice-writer"):
        forge_into(tmp_path / "D", word.write_docx(tmp_path / "a.docx", CLAUSE))
