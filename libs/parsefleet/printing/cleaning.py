"""Makes simpler copies of a printable copy, for a file that LibreOffice cannot open, hangs on or misprints.

Each has the same text, with the same characters struck. Only the known parts go into a new package, so what was wrong
with the old one need not be found.
"""

import mimetypes
import posixpath
from collections.abc import Callable
from itertools import cycle

from lxml import etree

from parsefleet.formats.office_package import (
    Element,
    Link,
    Package,
    add,
    attribute,
    child,
    name_of,
    namespace_of,
    relationships_name,
    remove,
)
from parsefleet.printing.printable import NOTES, set_property, zipped
from parsefleet.printing.styles import Styles

_STORIES = ("footnotes", "endnotes", "header", "footer")
_LOOKS = ("styles", "settings", "theme")
_WORD_TYPE = "application/vnd.openxmlformats-officedocument.wordprocessingml.{}+xml"
_CONTENT_TYPES = {
    "officeDocument": _WORD_TYPE.format("document.main"),
    "theme": "application/vnd.openxmlformats-officedocument.theme+xml",
}
_PACKAGE = "http://schemas.openxmlformats.org/package/2006"
_AUTHORS_COLOURS = ("C00000", "0646A2", "579D1C", "692B9D", "B35900")

_REMOVALS = ("del", "moveFrom", "cellDel")
_REVISIONS = (*_REMOVALS, "ins", "moveTo", "cellIns")
_GRAPHICS = ("drawing", "pict", "object", "AlternateContent")
_NEVER_PRINTED = (
    *(f"{start}Range{end}" for start in ("comment", "moveFrom", "moveTo") for end in ("Start", "End")),
    *(f"customXml{kind}Range{end}" for kind in ("Ins", "Del", "MoveFrom", "MoveTo") for end in ("Start", "End")),
    *(f"{kind}Change" for kind in ("rPr", "pPr", "sectPr", "tblPr", "tblPrEx", "tblGrid", "trPr", "tcPr", "numbering")),
    *("bookmarkStart", "bookmarkEnd", "permStart", "permEnd", "proofErr", "commentReference", "cellMerge"),
    *("smartTagPr", "customXmlPr", "altChunk", "subDoc"),
)
_PLAIN_PROPERTIES = {
    "rPr": {"b", "i", "u", "strike", "dstrike", "color", "rtl"},
    "pPr": {"bidi", "sectPr"},
    "sectPr": {"headerReference", "footerReference", "titlePg"},
    "tblPr": {"tblBorders", "bidiVisual"},
    "tblPrEx": set(),
    "trPr": set(),
    "tcPr": {"gridSpan"},
}


def cleaned_copy(package: Package) -> bytes:
    """Returns a copy that looks much the same, with its revisions drawn as formatting, and without its comments."""
    return _rebuilt(package, plain=False)


def plain_copy(package: Package) -> bytes:
    """Returns a cleaned copy that also has no styles, pictures or page layout. Text boxes become paragraphs."""
    return _rebuilt(package, plain=True)


PLAIN = "plain"
SIMPLER_COPIES: dict[str, Callable[[Package], bytes]] = {"cleaned": cleaned_copy, PLAIN: plain_copy}
"""By name, in the order in which to try them."""


def _rebuilt(package: Package, plain: bool) -> bytes:
    """Copies the stories, and unless `plain` their looks and pictures, into a package with new lists of parts."""
    main = next(link for link in package.links("") if link.kind == "officeDocument")
    linked = package.links(package.main)
    kinds = {link.target: link.kind for link in [main, *(link for link in linked if link.kind in _STORIES)]}
    stories = {name: package.xml(name) for name in kinds}
    looks = package.readable_xml(link.target for link in linked if link.kind in _LOOKS and not plain)
    kinds |= {link.target: link.kind for link in linked if link.target in looks}
    _draw_revisions(stories, Styles(package))
    parts: dict[str, Element | bytes] = {**looks, **stories, relationships_name(""): _relationships("", [main])}
    types = {name: _CONTENT_TYPES.get(kind, _WORD_TYPE.format(kind)) for name, kind in kinds.items()}
    for name, part in (stories | looks).items():
        links = [
            link
            for link in package.links(name)
            if (link.target in kinds and name == package.main) or (link.kind == "image" and not plain)
        ]
        if name in stories:
            _repair_story(part, plain, has_notes={f"{kind}s" for kind in NOTES} & {link.kind for link in links})
        _break_style_cycles(part)
        _remove_dangling_references(part, {link.id for link in links})
        for picture in (link.target for link in links if link.kind == "image" and link.target not in parts):
            parts[picture] = package.read(picture)
            types[picture] = mimetypes.guess_type(picture)[0] or "application/octet-stream"
        if links:
            parts[relationships_name(name)] = _relationships(name, links)
    return zipped({"[Content_Types].xml": _content_types(types), **parts})


def _relationships(source: str, links: list[Link]) -> Element:
    root = etree.fromstring(f'<Relationships xmlns="{_PACKAGE}/relationships"/>')
    for link in {link.id: link for link in links}.values():
        target = posixpath.relpath(f"/{link.target}", f"/{posixpath.dirname(source)}")
        etree.SubElement(root, f"{namespace_of(root)}Relationship", Id=link.id, Type=link.type, Target=target)
    return root


def _content_types(types: dict[str, str]) -> Element:
    root = etree.fromstring(
        f'<Types xmlns="{_PACKAGE}/content-types">'
        '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/></Types>'
    )
    for name, content_type in types.items():
        etree.SubElement(root, f"{namespace_of(root)}Override", PartName=f"/{name}", ContentType=content_type)
    return root


def _draw_revisions(stories: dict[str, Element], styles: Styles) -> None:
    """Strikes removed runs and underlines inserted ones, in their author's colour. LibreOffice prints that right."""
    colours: dict[str | None, str] = {}
    unused_colours = cycle(_AUTHORS_COLOURS)
    of_notes: dict[tuple[str, str | None], list[Element]] = {}

    def draw(element: Element, revisions: list[Element], paragraph: Element) -> None:
        name = name_of(element)
        if name in NOTES:
            revisions = of_notes.get((name, attribute(element, "id")), [])
        elif name.removesuffix("Reference") in NOTES:
            of_notes.setdefault((name.removesuffix("Reference"), attribute(element, "id")), revisions)
        elif name in _REVISIONS:
            revisions = [*revisions, element]
        elif name in ("tr", "tc"):
            revisions = [
                *revisions,
                *(one for one in element.iterfind(f"{{*}}{name}Pr/*") if name_of(one) in _REVISIONS),
            ]
        for inner in element:
            if not name_of(inner).endswith("Pr"):
                draw(inner, revisions, element if name == "p" else paragraph)
        if name == "r":
            _draw_strike(element, paragraph, revisions, styles)
            if revisions:
                author = attribute(revisions[-1], "author")
                colours[author] = colours.get(author) or next(unused_colours)
                set_property(element, "rPr", "color", colours[author])

    for story in stories.values():  # The body is first, so each note's reference has been seen.
        draw(story, [], story)
        for revision in list(story.iter(*_any_namespace(*_REVISIONS))):
            if not len(revision):
                remove(revision)
        etree.strip_tags(story, *_any_namespace(*_REVISIONS))
        for text in story.iter("{*}delText"):
            text.tag = f"{namespace_of(text)}t"


def _draw_strike(run: Element, paragraph: Element, revisions: list[Element], styles: Styles) -> None:
    kinds = set(map(name_of, revisions))
    double = "moveFrom" in kinds or styles.is_on("dstrike", run, paragraph)
    if double or not kinds.isdisjoint(_REMOVALS) or styles.is_on("strike", run, paragraph):
        # LibreOffice has one setting for both, so it takes "no double strike" for no strike at all.
        for switch in [*run.iterfind("{*}rPr/{*}strike"), *run.iterfind("{*}rPr/{*}dstrike")]:
            remove(switch)
        set_property(run, "rPr", "dstrike" if double else "strike", "true")
    elif kinds:
        set_property(run, "rPr", "u", "double" if "moveTo" in kinds else "single")


def _repair_story(story: Element, plain: bool, has_notes: set[str]) -> None:
    etree.strip_elements(story, *_any_namespace(*_NEVER_PRINTED))
    etree.strip_elements(story, *(f"{{*}}{kind}Reference" for kind in NOTES if f"{kind}s" not in has_notes))
    etree.strip_tags(story, *_any_namespace("hyperlink", "smartTag", "customXml"))
    _unnest_paragraphs(story)
    _show_all_of_each_cell(story)
    if plain:
        _make_plain(story)
    for cell in story.iter("{*}tc", "{*}txbxContent"):
        if not len(cell) or name_of(cell[-1]) != "p":
            add(cell, "p")


def _unnest_paragraphs(story: Element) -> None:
    """Joins a paragraph to one that it stands directly in, which no valid file has."""
    for inner in story.findall(".//{*}p/{*}p"):
        for content in [one for one in inner if name_of(one) != "pPr"]:
            inner.addprevious(content)
        remove(inner)


def _show_all_of_each_cell(story: Element) -> None:
    """Undoes what cuts off a cell's text, turns it, or hides it under the cell above."""
    etree.strip_elements(story, "{*}framePr", "{*}tblpPr")  # A floating table is printed away from its place.
    for direction in story.findall(".//{*}tcPr/{*}textDirection"):
        remove(direction)
    for height in story.iter("{*}trHeight"):
        height.set(f"{namespace_of(height)}hRule", "atLeast")
    for cell in story.iter("{*}tc"):
        merge = child(cell, "tcPr", "vMerge")
        if merge is not None and any((text.text or "").strip() for text in cell.iter("{*}t")):
            merge.set(f"{namespace_of(merge)}val", "restart")


def _make_plain(story: Element) -> None:
    for box in reversed(list(story.iter("{*}txbxContent"))):
        if (anchor := next(box.iterancestors("{*}p"), None)) is not None:
            for block in reversed(list(box)):
                anchor.addnext(block)
    etree.strip_elements(story, *_any_namespace(*_GRAPHICS), "{*}background")
    for holder, kept in _PLAIN_PROPERTIES.items():
        for setting in story.findall(f".//{{*}}{holder}/*"):
            if name_of(setting) not in kept:
                remove(setting)


def _break_style_cycles(styles: Element) -> None:
    """Cuts the link by which a style would be based on itself."""
    bases = {attribute(style, "styleId"): child(style, "basedOn") for style in styles.iterfind("{*}style")}
    for style_id in list(bases):
        path = set()
        while (base := bases.pop(style_id, None)) is not None:
            path.add(style_id)
            if (style_id := attribute(base)) in path:
                remove(base)


def _remove_dangling_references(part: Element, link_ids: set[str]) -> None:
    """Removes whatever refers to a part that the copy lacks, such as a chart or a lost header. Text boxes stay."""
    for element in list(part.iter()):
        for key, value in element.items():
            if str(key).partition("}")[0].endswith("/relationships") and value not in link_ids:
                del element.attrib[key]
                graphic = next(element.iterancestors(*_any_namespace(*_GRAPHICS)), element)
                if (bare := next((one for one in (graphic, element) if _has_no_text(one)), None)) is not None:
                    remove(bare)


def _has_no_text(element: Element) -> bool:
    return element.find(".//{*}p") is None


def _any_namespace(*names: str) -> list[str]:
    return [f"{{*}}{name}" for name in names]
