"""A model document is written as Word's XML, and read by `forge` and by the text extractor."""

import contextlib
import io

from hypothesis import example, given, settings
from hypothesis import strategies as st

from parsefleet.errors import DocumentError
from parsefleet.formats.office_package import Package
from parsefleet.formats.word import word_text
from parsefleet.printing.printable import printable_copy
from parsefleet.text.markup import read_spans
from parsefleet_suites.redline.forge.output import write_view
from parsefleet_suites.redline.forge.revisions import read_redline
from tests.support.word import NUMBERING, revision, run, write_docx

REVISIONS = [(), ("ins",), ("del",), ("ins", "del"), ("moveFrom",), ("moveTo",), ("moveTo", "del"), ("ins", "moveFrom")]
STRIKING = ["<w:strike/>", '<w:dstrike w:val="true"/>', '<w:rStyle w:val="Cancelled"/>']
NOT_STRIKING = [
    "",
    '<w:u w:val="single"/>',
    '<w:strike w:val="0"/>',
    '<w:rStyle w:val="Cancelled"/><w:strike w:val="false"/>',
    revision("rPrChange", "<w:rPr><w:strike/></w:rPr>"),
    revision("rPrChange", "<w:rPr><w:vanish/></w:rPr>"),
]
CONTROL = "<w:sdt><w:sdtPr><w:text/></w:sdtPr><w:sdtContent>@</w:sdtContent></w:sdt>"
FIELD = (
    '<w:r><w:fldChar w:fldCharType="begin"/></w:r><w:r><w:instrText>REF a</w:instrText></w:r>'
    '<w:r><w:fldChar w:fldCharType="separate"/></w:r>@<w:r><w:fldChar w:fldCharType="end"/></w:r>'
)
WRAPPERS = st.sampled_from(
    [
        "@",
        CONTROL,
        FIELD,
        '<w:hyperlink w:anchor="a">@</w:hyperlink>',
        '<w:smartTag w:element="place"><w:smartTagPr/>@</w:smartTag>',
        '<w:fldSimple w:instr="DATE">@</w:fldSimple>',
        '<w:bookmarkStart w:id="0" w:name="a"/><w:proofErr w:type="spellStart"/>@<w:bookmarkEnd w:id="0"/>',
    ]
)
RUNS = st.tuples(
    st.sampled_from(["30", "45", " days ", "un", "Café", "合同", "a|b", "<del>", "~~", "R&D"]),
    st.sampled_from(REVISIONS),
    st.sampled_from(NOT_STRIKING + STRIKING),
    WRAPPERS,
    WRAPPERS,
)
PARAGRAPH_MARKS = ["", revision("ins"), revision("del"), "<w:strike/>"]
CELL = "<w:tc><w:tcPr>{}</w:tcPr>@</w:tc>"
ROW = "<w:tbl><w:tr><w:trPr>{}</w:trPr>{}</w:tr></w:tbl>"
BOX = "<w:txbxContent>@</w:txbxContent>"
# Each with whether it removes what it holds.
PLACES = [
    ("@", False),
    (CONTROL, False),
    (ROW.format("", CELL.format("")), False),
    (ROW.format(revision("ins"), CONTROL.replace("@", CELL.format(""))), False),
    (ROW.format("", CELL.format("").replace("@", ROW.format("", CELL.format("")) + "<w:p/>")), False),
    (ROW.format(revision("del"), CELL.format("")), True),
    (ROW.format("", CELL.format(revision("cellDel"))), True),
    (
        f"<w:p><w:r><mc:AlternateContent><mc:Choice><w:drawing>{BOX}</w:drawing></mc:Choice>"
        f"<mc:Fallback><w:pict>{BOX}</w:pict></mc:Fallback></mc:AlternateContent></w:r></w:p>",
        False,
    ),
    (f"<w:p>{revision('del', f'<w:r><w:pict>{BOX}</w:pict></w:r>')}</w:p>", True),
]
PARAGRAPHS = st.tuples(
    st.sampled_from(PLACES), st.sampled_from(PARAGRAPH_MARKS), st.lists(RUNS, min_size=1, max_size=4)
)


def run_xml(text, revisions, properties, inner, outer):
    xml = inner.replace("@", run(text, properties, "delText" if "del" in revisions else "t"))
    for name in reversed(revisions):
        xml = revision(name, xml)
    return outer.replace("@", xml)


def docx(xml, parts=None):
    return write_docx(io.BytesIO(), xml=xml, parts=parts).getvalue()


def oracle(data):
    return write_view(read_redline(Package(printable_copy(Package(data)))), "oracle")


def characters(pieces):
    return [(character, struck) for text, struck in pieces for character in text if not character.isspace()]


@settings(max_examples=100)
@given(st.lists(PARAGRAPHS, min_size=1, max_size=3))
def test_revisions_read_back_wherever_they_stand(paragraphs):
    body, printed, accepted = "", [], ""
    for (place, place_removes), mark, runs in paragraphs:
        content = "".join(run_xml(*one) for one in runs)
        body += place.replace("@", f"<w:p><w:pPr><w:rPr>{mark}</w:rPr></w:pPr>{content}</w:p>")
        for text, revisions, properties, *_ in runs:
            removed = place_removes or "del" in revisions or "moveFrom" in revisions
            printed.append((text, removed or properties in STRIKING))
            accepted += "" if removed else text
    data = docx(body)
    assert characters(read_spans(oracle(data))) == characters(printed)
    assert "".join(word_text(data).split()) == "".join(accepted.split())


NAMES = "p pPr r rPr t del ins moveFrom tbl tr trPr tc tcPr gridSpan sdt sdtContent fldChar sym numPr numId ilvl vanish"
ELEMENTS = st.recursive(
    st.sampled_from(["", "a", run("a"), '<w:numPr><w:numId w:val="1"/></w:numPr>']),
    lambda inner: st.builds(
        '<w:{0} w:val="{1}" w:char="{1}" w:fldCharType="{1}">{2}</w:{0}>'.format,
        st.sampled_from(NAMES.split()),
        st.sampled_from(["1", "-1", "", "²", "D800", "9" * 5000, "begin", "end"]),
        st.lists(inner, max_size=3).map("".join),
    ),
    max_leaves=8,
)


@settings(max_examples=100)
@given(
    st.sampled_from(
        [
            "@",
            "<w:p>@</w:p>",
            "<w:p><w:pPr>@</w:pPr></w:p>",
            "<w:p><w:r>@</w:r></w:p>",
            ROW.format("", CELL.format("@")),
        ]
    ),
    ELEMENTS,
)
@example(ROW.format("", CELL.format("@")), f'<w:gridSpan w:val="{"9" * 5000}"/>')
def test_any_xml_is_read_or_refused(place, xml):
    data = docx(place.replace("@", xml) + "<w:p/>", NUMBERING)
    for read in (oracle, word_text):
        with contextlib.suppress(DocumentError):
            read(data).encode()


SAMPLE = docx(f"<w:p>{run('a')}</w:p>")


@given(st.integers(0, len(SAMPLE) - 1), st.integers(0, 255))
def test_a_damaged_file_reads_the_same_or_is_refused(at, byte):
    with contextlib.suppress(DocumentError):
        assert oracle(SAMPLE[:at] + bytes([byte]) + SAMPLE[at + 1 :]) == "a\n"
