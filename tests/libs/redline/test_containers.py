"""Text and tracked changes reach the key and the print from every place where Word keeps them."""

import pymupdf
import pytest

from parsefleet.formats.word import word_text
from parsefleet_suites.redline.forge.build import Options, forge
from parsefleet_suites.redline.forge.output import write_view
from tests.support import word
from tests.support.commands import read_rows
from tests.support.quiet import Quiet
from tests.support.word import paragraph, revision, run, runs, write_docx


def m(name, *parts, **settings):
    """An element of an equation. A part that is no XML is a run."""
    own = "".join(f'<m:{key} m:val="{value}"/>' for key, value in settings.items())
    inside = "".join(part if part.startswith("<") else f"<m:r><m:t>{part}</m:t></m:r>" for part in parts)
    return f"<m:{name}>{own and f'<m:{name}Pr>{own}</m:{name}Pr>'}{inside}</m:{name}>"


def changed(name, text):
    """As Word writes it, with the revision inside the run."""
    return f"<m:r>{revision(name, f'<w:rPr><w:i/></w:rPr><m:t>{text}</m:t>')}</m:r>"


def form(data):
    marks = [f'<w:fldChar w:fldCharType="begin"><w:ffData>{data}</w:ffData></w:fldChar>']
    marks += ["<w:instrText>FORMDROPDOWN</w:instrText>", '<w:fldChar w:fldCharType="end"/>']
    return "".join(f"<w:r>{mark}</w:r>" for mark in marks)


def conflict(name, content):
    return f'<w14:conflict{name} w:id="900" w:author="Party A">{content}</w14:conflict{name}>'


def cell(text, settings=""):
    return f"<w:tc><w:tcPr>{settings}</w:tcPr>{paragraph(text)}</w:tc>"


def row(*cells, settings=""):
    return f"<w:tr><w:trPr>{settings}</w:trPr>{''.join(cells)}</w:tr>"


def table(*rows):
    grid = '<w:gridCol w:w="2500"/>' * 3
    return f"<w:tbl><w:tblGrid>{grid}</w:tblGrid>{''.join(rows)}</w:tbl>"


def oracle_of(tmp_path, xml):
    return write_view(word.redline_of(write_docx(tmp_path / "a.docx", xml=xml)), "oracle").strip()


PRICE = m("oMath", "P=", changed("del", "17"), changed("ins", "23"), "w+60")
DELETED_BAR = f"<m:fPr><m:ctrlPr>{revision('del', '<w:rPr/>')}</m:ctrlPr></m:fPr>"
DAYS = '<w:ddList><w:result w:val="1"/><w:listEntry w:val="thirty"/><w:listEntry w:val="sixty"/></w:ddList>'
INLINE = [
    (PRICE, "P=~~17~~23w+60"),
    (m("oMath", "a", revision("del", "<m:r><m:t>+b</m:t></m:r>"), changed("moveFrom", "+c")), "a~~+b+c~~"),
    (revision("del", m("oMath", "k=9")), "~~k=9~~"),
    (m("oMath", "q=", f"<m:r>{revision('ins', revision('del', '<m:t>8</m:t>'))}</m:r>", "5"), "q=~~8~~5"),
    (m("oMath", "u", "<m:r><m:rPr/><w:rPr><w:strike/></w:rPr><m:t>+4</m:t></m:r>"), "u~~+4~~"),
    (m("oMath", "3", m("f", m("num", "1"), m("den", changed("del", "2"), changed("ins", "4")))), "3 1/~~2~~4"),
    (m("oMath", m("f", DELETED_BAR, m("num", "x"), m("den", changed("del", "12")))), "x~~/12~~"),
    (m("oMath", m("f", m("num", "a+b"), m("den", "2")), "=", m("sSup", m("e", "10"), m("sup", "2"))), "(a+b)/2=10^2"),
    (
        m("oMath", m("d", m("e", "1"), m("e", "2"), begChr="[", sepChr=";"), m("rad", m("deg"), m("e", "7"))),
        "[1;2)√(7)",
    ),
    (m("oMath", m("nary", m("sub", "i=1"), m("sup", "n"), m("e", "i"), chr="∑")), r"∑\_(i=1)^n i"),
    (m("oMath", m("m", m("mr", m("e", "1"), m("e", "2")), m("mr", m("e", "3"), m("e", "4")))), "1, 2; 3, 4"),
    (m("oMathPara", m("oMath", "y=1"), m("oMath", "z=", changed("del", "6"), "0")), "y=1 z=~~6~~0"),
    (conflict("Del", run("ten", tag="delText")) + conflict("Ins", run("six")), "~~ten~~six"),
    (form(DAYS) + form("<w:checkBox><w:checked/></w:checkBox>") + form("<w:checkBox/>"), "sixty☒☐"),
    (revision("del", form(DAYS)), "~~sixty~~"),
    (
        f"<w:r><w:ruby><w:rt>{run('guide')}</w:rt><w:rubyBase>{runs('{--old--}{++new++}')}</w:rubyBase></w:ruby></w:r>",
        "~~old~~new",
    ),
    (
        '<w:r><mc:AlternateContent><mc:Choice Requires="w14"><w14:symEx/></mc:Choice>'
        "<mc:Fallback><w:t>✔</w:t></mc:Fallback></mc:AlternateContent></w:r>",
        "✔",
    ),
]


@pytest.mark.parametrize(("content", "oracle"), INLINE, ids=[oracle for _, oracle in INLINE])
def test_the_key_has_the_text_and_its_changes(tmp_path, content, oracle):
    assert oracle_of(tmp_path, f"<w:p>{content}</w:p>") == oracle


def test_an_equation_outside_a_paragraph_and_a_box_in_an_object_are_read(tmp_path):
    box = f"<w:p><w:r><w:object><w:txbxContent>{paragraph('in {--a--} box')}</w:txbxContent></w:object></w:r></w:p>"
    assert oracle_of(tmp_path, m("oMathPara", PRICE) + box) == "P=~~17~~23w+60\n\nin ~~a~~ box"


def test_a_word_file_that_is_sent_as_text_keeps_its_fractions(tmp_path):
    half = m("oMath", "3", m("f", m("num", "1"), m("den", changed("del", "4"), changed("ins", "2"))))
    assert word_text(write_docx(tmp_path / "a.docx", xml=f"<w:p>{half}</w:p>").read_bytes()) == "3 1/2"


def test_the_print_strikes_what_the_key_does_and_an_equation_gives_a_question(tmp_path, libreoffice):
    price = f"<w:p>{run('The price of each load is ')}{PRICE}{run(' where w is its weight in tonnes.')}</w:p>"
    others = "".join(f"<w:p>{run('Take ')}{content}{run(' here.')}</w:p>" for content, _ in INLINE[1:])
    log = forge([write_docx(tmp_path / "a.docx", xml=price + others)], tmp_path / "out", Quiet(), Options(20, None))
    assert not log.left_out
    with pymupdf.open(next((tmp_path / "out").rglob("a.pdf"))) as pdf:
        assert "P=1723w+60" in pdf[0].get_text()
    rows = read_rows(tmp_path / "out")
    assert (["23w"], ["17w"]) in [(one["match_correct"], one["match_stale"]) for one in rows]


def test_a_cell_stays_under_its_heading_when_its_row_skips_columns(tmp_path):
    rows = [
        row(cell("Item"), cell("Net"), cell("Gross")),
        row(cell("{--90--}{++75++}"), settings='<w:gridBefore w:val="2"/>'),
        row(cell("60"), settings='<w:gridBefore w:val="1"/><w:gridAfter w:val="1"/>'),
        row(cell("Sum", '<w:gridSpan w:val="2"/>'), cell("135")),
    ]
    lines = oracle_of(tmp_path, table(*rows)).splitlines()
    assert lines[2:] == ["|  |  | ~~90~~75 |", "|  | 60 |  |", "| Sum |  | 135 |"]


@pytest.mark.parametrize(
    "new", [row(cell("Monthly"), settings=revision("ins")), row(cell("Monthly", revision("cellIns")))]
)
def test_an_inserted_row_or_cell_is_no_part_of_the_old_wording(tmp_path, new):
    first, last = (row(cell(text), settings=revision("del")) for text in ("Weekly", "Daily"))
    xml = (
        paragraph("The Supplier reports as follows:")
        + table(first, new, last)
        + paragraph("Reports go to the Customer.")
    )
    marked = word.quoter_of(word.redline_of(write_docx(tmp_path / "a.docx", xml=xml))).marked
    table_range = marked.text.index("Weekly"), marked.text.index("Reports go")
    assert (marked.agreed(*table_range), marked.old(*table_range)) == ("Monthly", "Weekly Daily")
