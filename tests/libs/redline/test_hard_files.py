"""Word files as compare tools and scripts write them. LibreOffice 7.4 refuses or misprints each of these as it is."""

import io
import random
import zipfile

import pytest

from parsefleet.formats.office_package import Package
from parsefleet.printing import libreoffice as printer
from parsefleet.printing.cleaning import SIMPLER_COPIES
from parsefleet.printing.printable import printable_copy
from parsefleet_strike.text_layer.reader import read_pages
from parsefleet_suites.redline.forge.build import Options, forge
from parsefleet_suites.redline.forge.printout import Printout
from parsefleet_suites.redline.forge.redline import paragraphs
from parsefleet_suites.redline.forge.revisions import read_redline
from tests.support import word
from tests.support.quiet import Quiet
from tests.support.word import paragraph, revision, run

CLAUSE = "The Customer shall pay within {--30--}{++45++} days of each invoice."
COMMENTED = '<w:p><w:commentRangeStart w:id="1"/><w:r><w:commentReference w:id="1"/></w:r></w:p>'


def note(number):
    return f'<w:r><w:footnoteReference w:id="{number}"/></w:r>'


def notes(bodies):
    separators = '<w:footnote w:type="separator" w:id="-1"><w:p/></w:footnote>'
    separators += '<w:footnote w:type="continuationSeparator" w:id="0"><w:p/></w:footnote>'
    written = (f'<w:footnote w:id="{number}">{paragraph(text)}</w:footnote>' for number, text in bodies.items())
    return {"footnotes": ("footnotes", separators + "".join(written))}


def box(content, points):
    shape = f'<v:rect xmlns:v="urn:schemas-microsoft-com:vml" style="width:400pt;height:{points}pt">'
    inside = f"<v:textbox><w:txbxContent>{content}</w:txbxContent></v:textbox>"
    return f"<w:p><w:r><w:pict>{shape}{inside}</v:rect></w:pict></w:r></w:p>"


def style(name, base):
    return (
        f'<w:style w:type="paragraph" w:styleId="{name}"><w:name w:val="{name}"/><w:basedOn w:val="{base}"/></w:style>'
    )


EXACT_ROW = '<w:tr><w:trPr><w:trHeight w:val="300" w:hRule="exact"/></w:trPr>'
FAULTS = {
    "a lost header": {"xml": '<w:sectPr><w:headerReference w:type="default" r:id="lost"/></w:sectPr>'},
    "lost comments": {"xml": COMMENTED},
    "damaged parts": {
        "xml": COMMENTED,
        "parts": {kind: (kind, "<w:open>") for kind in ("comments", "numbering", "settings", "styles")},
    },
    "a lost note": {"xml": f"<w:p>{note(5)}</w:p>"},
    "circular styles": {"parts": {"styles": ("styles", style("A", "B") + style("B", "A"))}},
    "no content types": {"rename": lambda name: name.replace("[Content_Types]", "other")},
    "Windows paths in another case": {"rename": lambda name: name.replace("/", "\\").replace("document", "Document")},
    "a deletion around paragraphs": {"xml": revision("del", paragraph("Late sums bear interest.")), "struck": 4},
    "no double strike": {"xml": "<w:p>" + run("void", '<w:strike/><w:dstrike w:val="0"/>') + "</w:p>", "struck": 1},
    "a row that cuts off": {
        "xml": word.table([f"|{'filler ' * 40}{{--cut off--}}|b|"]).replace("<w:tr>", EXACT_ROW),
        "struck": 2,
    },
    "notes out of order, deleted and moved": {
        "xml": f"<w:p>{run('One ')}{note(1002)}{run(' two ')}{revision('del', note(7))}{run(' three ')}"
        f"{revision('moveFrom', note(1))}{run(' four ')}{revision('moveTo', note(1))}</w:p>",
        "parts": notes({1: "Moved remark", 7: "Deleted remark", 8: "Unused", 1002: "First {--old--} remark"}),
        "struck": 5,
    },
}


def write_faulty(path, xml="", parts=None, rename=lambda name: name, struck=0):
    word.write_docx(path, xml=paragraph(path.stem) + paragraph(CLAUSE) + xml, parts=parts)
    with zipfile.ZipFile(io.BytesIO(path.read_bytes())) as written, zipfile.ZipFile(path, "w") as renamed:
        for name in written.namelist():
            renamed.writestr(rename(name), written.read(name))
    return path


def write_tangled(path):
    """Several authors' nested changes and moves, in lists, tables, notes, text boxes and sections."""
    dice, bodies = random.Random(1), {}
    vocabulary = "party shall pay fees within days notice term data law cap year any the of".split()  # noqa: SIM905

    def text(stretches):
        signs = dice.choices(["", "--", "++", "~~", "<<", ">>"], [8, 2, 2, 1, 1, 1], k=stretches)
        pieces = ((sign, " ".join(dice.choices(vocabulary, k=dice.randint(1, 5)))) for sign in signs)
        return " ".join(f"{{{sign}{words}{sign}}}" if sign else words for sign, words in pieces)

    xml = ""
    for section in range(1, 5):
        xml += "".join(word.numbered(dice.randrange(3), text(12), dice.choice(["", "", "del"])) for _ in range(10))
        table = word.table([f"|{text(1)}|{text(4)}|{text(1)}|" for _ in range(4)])
        xml += table.replace("<w:tr>", f"<w:tr><w:trPr>{revision('del')}</w:trPr>", 1) + box(paragraph(text(4)), 60)
        bodies[section] = text(4)
        xml += f"<w:p>{run('See ')}{revision(dice.choice(['ins', 'del']), note(section), f'Counsel {section}')}</w:p>"
        xml += '<w:p><w:pPr><w:sectPr><w:footerReference w:type="default" r:id="footer"/></w:sectPr></w:pPr></w:p>'
    footer = {"footer": ("ftr", paragraph("Draft of {--May--}{++June++}"))}
    return word.write_docx(path, xml=xml, parts=word.NUMBERING | notes(bodies) | footer)


def spans_of(data):
    return [spans for one in paragraphs(read_redline(Package(data)).blocks) if (spans := one.spans())]


def assert_copies_keep_the_text(path):
    printable = printable_copy(Package(path.read_bytes()))
    for name, simplify in SIMPLER_COPIES.items():
        assert spans_of(simplify(Package(printable))) == spans_of(printable), (path.name, name)


@pytest.mark.parametrize("fault", FAULTS)
def test_simpler_copies_keep_the_text_and_its_strikes(tmp_path, fault):
    assert_copies_keep_the_text(write_faulty(tmp_path / "a.docx", **FAULTS[fault]))


def test_simpler_copies_of_the_public_files_keep_the_text_and_its_strikes(redlines):
    for path in (redlines / "docx").iterdir():
        assert_copies_keep_the_text(path)


def test_every_copy_of_a_faulty_file_prints_true(tmp_path, libreoffice):
    keys = {}
    for number, fault in enumerate(FAULTS.values()):
        printable = printable_copy(Package(write_faulty(tmp_path / "a.docx", **fault).read_bytes()))
        for name, simplify in SIMPLER_COPIES.items():
            path = tmp_path / f"{number}-{name}.docx"
            path.write_bytes(simplify(Package(printable)))
            keys[path] = read_redline(Package(printable)), 1 + fault.get("struck", 0)
    printer.print_pdfs(printer.find_libreoffice(), list(keys), tmp_path / "profile")
    for path, (key, struck) in keys.items():
        checked = Printout(read_pages(path.with_suffix(".pdf").read_bytes())).check(key)
        assert (checked.faults, checked.struck_words) == (0, struck), path.name


def test_forge_keeps_every_file_and_says_what_is_not_scored(tmp_path, libreoffice):
    files = [
        write_faulty(tmp_path / "cut.docx", box(paragraph("line") * 4 + paragraph("Unseen {--words--}"), 22)),
        write_faulty(tmp_path / "refused.docx", **FAULTS["a lost header"]),
        write_tangled(tmp_path / "tangled.docx"),
    ]
    assert_copies_keep_the_text(files[-1])
    cut, refused, tangled = forge(files, tmp_path / "D", Quiet(), Options(20, None)).documents
    assert [(one.starts, one.removed_words) for one in cut.left_out_passages] == [("Unseen words", 1)]
    assert (cut.questions, cut.struck_words, cut.printed_from) == (1, 1, None)
    assert (refused.questions, refused.left_out_passages) == (1, [])
    assert (tangled.left_out_passages, tangled.struck_words > 400) == ([], True)
    assert (tmp_path / "D/documents/refused.docx").read_bytes() == files[1].read_bytes()


def test_a_field_that_is_never_closed_takes_no_text_with_it(tmp_path):
    field = '<w:p><w:r><w:fldChar w:fldCharType="begin"/></w:r><w:r><w:instrText>REF x</w:instrText></w:r></w:p>'
    path = word.write_docx(tmp_path / "a.docx", xml=field + paragraph("Pay {--now--}"))
    assert spans_of(printable_copy(Package(path.read_bytes()))) == [[("Pay ", False), ("now", True)]]


@pytest.mark.parametrize("failure", ["exec sleep 600", "exit 1"])
def test_a_file_that_hangs_or_crashes_the_printer_is_tried_once_and_costs_no_other(tmp_path, monkeypatch, failure):
    program, files = tmp_path / "soffice", [tmp_path / f"{name}.docx" for name in ("a", "bad", "c")]
    program.write_text(
        f'#!/bin/sh\nfor file; do case "$file" in *bad.docx) echo tried >> "$file"; {failure};; '
        '*.docx) echo > "${file%docx}pdf";; esac; done\n'
    )
    program.chmod(0o755)
    monkeypatch.setattr(printer, "_SECONDS_PER_FILE", 2)
    printer.print_pdfs(str(program), files, tmp_path / "profile")
    assert (sorted(pdf.stem for pdf in tmp_path.glob("*.pdf")), files[1].read_text()) == (["a", "c"], "tried\n")
