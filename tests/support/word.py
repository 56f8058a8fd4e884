"""Writes real Word files with tracked changes, from a small text format.

Paragraphs are split by blank lines, `#` starts a heading, and lines of `|` make a table. Within text:
{--deleted--} {++inserted++} {~~inserted, then deleted~~} {<<moved from here<<} {>>moved to here>>}
"""

import itertools
import re
import zipfile
from xml.sax.saxutils import escape

from parsefleet.formats.office_package import Package
from parsefleet.printing.printable import printable_copy
from parsefleet_strike.page import Line, Page
from parsefleet_suites.redline.forge.edits import MarkedText
from parsefleet_suites.redline.forge.printout import Printout
from parsefleet_suites.redline.forge.quotations import Quoter
from parsefleet_suites.redline.forge.redline import paragraphs
from parsefleet_suites.redline.forge.revisions import read_redline

W = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
RELATION = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
NAMESPACES = (
    f'xmlns:w="{W}" xmlns:r="{RELATION}" xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006" '
    'xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math" '
    'xmlns:w14="http://schemas.microsoft.com/office/word/2010/wordml"'
)

_REVISION = re.compile(r"\{(--|\+\+|~~|<<|>>)(.*?)\1\}")
_ELEMENTS = {"--": ["del"], "++": ["ins"], "~~": ["ins", "del"], "<<": ["moveFrom"], ">>": ["moveTo"]}
_STYLES = (
    '<w:docDefaults><w:rPrDefault><w:rPr><w:rFonts w:ascii="Times New Roman" w:hAnsi="Times New Roman"/>'
    '<w:sz w:val="22"/></w:rPr></w:rPrDefault><w:pPrDefault><w:pPr><w:spacing w:after="120"/></w:pPr></w:pPrDefault>'
    "</w:docDefaults>"
    '<w:style w:type="paragraph" w:styleId="Heading1"><w:name w:val="heading 1"/><w:rPr><w:b/><w:sz w:val="32"/>'
    "</w:rPr></w:style>"
    '<w:style w:type="paragraph" w:styleId="Heading2"><w:name w:val="heading 2"/><w:pPr><w:keepNext/></w:pPr>'
    '<w:rPr><w:b/><w:sz w:val="24"/></w:rPr></w:style>'
    '<w:style w:type="character" w:styleId="Cancelled"><w:name w:val="Cancelled"/><w:rPr><w:strike/></w:rPr></w:style>'
)
_BORDERS = "".join(
    f'<w:{side} w:val="single" w:sz="4"/>' for side in ("top", "left", "bottom", "right", "insideH", "insideV")
)
_LEVELS = "".join(
    f'<w:lvl w:ilvl="{depth}"><w:start w:val="1"/><w:numFmt w:val="{style}"/>{legal}<w:lvlText w:val="{text}"/></w:lvl>'
    for depth, (style, legal, text) in enumerate(
        [("upperRoman", "", "Article %1"), ("decimal", "<w:isLgl/>", "%1.%2"), ("lowerLetter", "", "(%3)")]
    )
)
NUMBERING = {
    "numbering": (
        "numbering",
        f'<w:abstractNum w:abstractNumId="0">{_LEVELS}</w:abstractNum>'
        '<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num><w:num w:numId="2"><w:abstractNumId w:val="0"/>'
        '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="9"/></w:lvlOverride></w:num>',
    )
}
_ids = itertools.count(1)


def run(text, properties="", tag="t"):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:{tag} xml:space="preserve">{escape(text)}</w:{tag}></w:r>'


def revision(name, content="", author="Party B"):
    return f'<w:{name} w:id="{next(_ids)}" w:author="{author}" w:date="2026-01-15T09:00:00Z">{content}</w:{name}>'


def runs(text):
    parts = _REVISION.split(text)
    xml = run(parts[0])
    for sign, changed, following in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        *outer, inner = _ELEMENTS[sign]
        content = revision(inner, run(changed, tag="delText" if inner == "del" else "t"))
        xml += (revision(outer[0], content, "Party A") if outer else content) + run(following)
    return xml


def paragraph(text):
    hashes, text = re.fullmatch(r"(#*) ?(.*)", text, re.DOTALL).groups()
    style = f'<w:pPr><w:pStyle w:val="Heading{len(hashes)}"/></w:pPr>' if hashes else ""
    return f"<w:p>{style}{runs(text)}</w:p>"


def numbered(depth, text, mark="", list_id=1):
    """A paragraph of a list in NUMBERING. `mark` is `ins` or `del`, for a paragraph mark that is a revision."""
    place = f'<w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="{list_id}"/></w:numPr>'
    return f"<w:p><w:pPr>{place}<w:rPr>{mark and revision(mark)}</w:rPr></w:pPr>{runs(text)}</w:p>"


def redline_of(path):
    return read_redline(Package(printable_copy(Package(path.read_bytes()))))


def printout_of(redline, own_pdf=None):
    """As a faultless printer would print it."""
    return Printout([Page([Line(one.spans(), 0, 0, 0, 0) for one in paragraphs(redline.blocks)], 0, 0)], own_pdf)


def quoter_of(redline, printout=None):
    return Quoter(MarkedText(redline), printout or printout_of(redline))


def table(lines):
    rows = [[cell.strip() for cell in line.strip("|").split("|")] for line in lines]
    grid = f'<w:gridCol w:w="{9000 // len(rows[0])}"/>' * len(rows[0])
    cells = ("".join(f"<w:tc>{paragraph(cell)}</w:tc>" for cell in row) for row in rows)
    head = f'<w:tblPr><w:tblW w:w="9000" w:type="dxa"/><w:tblBorders>{_BORDERS}</w:tblBorders></w:tblPr>'
    return f"<w:tbl>{head}<w:tblGrid>{grid}</w:tblGrid>{''.join(f'<w:tr>{row}</w:tr>' for row in cells)}</w:tbl>"


def body(source):
    blocks = source.strip().split("\n\n")
    return "".join(table(block.splitlines()) if block.startswith("|") else paragraph(block) for block in blocks)


def write_docx(path, source=None, *, xml=None, parts=None, links=""):
    """`xml` is a body as it stands. `parts` maps a kind, such as `footnotes`, to its root's name and its content."""
    parts = {"styles": ("styles", _STYLES)} | (parts or {})
    kind = "application/vnd.openxmlformats-officedocument.wordprocessingml"
    package = "http://schemas.openxmlformats.org/package/2006"
    files = {
        "[Content_Types].xml": f'<Types xmlns="{package}/content-types">'
        '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
        f'<Override PartName="/word/document.xml" ContentType="{kind}.document.main+xml"/>'
        + "".join(f'<Override PartName="/word/{name}.xml" ContentType="{kind}.{name}+xml"/>' for name in parts)
        + "</Types>",
        "_rels/.rels": f'<Relationships xmlns="{package}/relationships">'
        f'<Relationship Id="main" Type="{RELATION}/officeDocument" Target="word/document.xml"/></Relationships>',
        "word/_rels/document.xml.rels": f'<Relationships xmlns="{package}/relationships">{links}'
        + "".join(f'<Relationship Id="{name}" Type="{RELATION}/{name}" Target="{name}.xml"/>' for name in parts)
        + "</Relationships>",
        "word/document.xml": f"<w:document {NAMESPACES}><w:body>{xml or body(source)}</w:body></w:document>",
        **{
            f"word/{name}.xml": f"<w:{root} {NAMESPACES}>{content}</w:{root}>"
            for name, (root, content) in parts.items()
        },
    }
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, f'<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n{content}')
    return path
