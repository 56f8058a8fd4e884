"""Makes the copy of a Word file that is printed, and that the key is read from.

It has nothing left that LibreOffice would work out anew, hide, repeat or fetch, so the page and the key can agree.
"""

import copy
import io
import re
import zipfile
from collections.abc import Iterable, Mapping

from lxml import etree

from parsefleet import limits
from parsefleet.formats.equations import write_out_equations
from parsefleet.formats.office_package import Element, Package, add, attribute, child, name_of, namespace_of, remove
from parsefleet.printing.styles import Numbering, Styles

NOTES = ("footnote", "endnote")

_SYMBOL_FONT = {
    **{ord(character): character for character in " !#%&()+,./0123456789:;<=>?[]_{|}"},
    **dict(zip(b"abdlmpsDSW", "αβδλμπσΔΣΩ", strict=True)),
    **dict(zip(bytes.fromhex("2da3a5acaeb0b1b3b4b7b8b9bbbed2d3d4e2e3e4"), "−≤∞←→°±≥×•÷≠≈—®©™®©™", strict=True)),
}
_OTHER_SYMBOL = "□"
_ARABIC = re.compile("[\u0620-\u064a]")


def printable_copy(package: Package) -> bytes:
    """Returns the Word file with its fields frozen, its list numbers written out and its outside links cut."""
    styles = Styles(package)
    numbering = Numbering(package, styles)
    changed = {}
    for name in [package.main, *package.related("footnotes"), *package.related("endnotes")]:
        story = changed[name] = package.xml(name)
        _freeze_fields(story)
        _show_as_stored(story, styles)
        _stop_repeating_struck_rows(story, styles)
        numbering.write_out(story)
    for name in [*package.related("header"), *package.related("footer")]:
        story = changed[name] = package.xml(name)
        _show_as_stored(story, styles)
        for paragraph in list(story.iter("{*}p")):
            if not _numbers_pages(paragraph):
                _freeze_fields(paragraph)
    for kind in NOTES:
        for name in package.related(f"{kind}s")[:1]:
            _one_note_for_each_reference(changed[package.main], changed[name], kind)
    textless = [name for kind in ("styles", "settings", "numbering") for name in package.related(kind)]
    changed |= package.readable_xml(textless)
    for name in changed.keys() & package.related("styles"):
        etree.strip_elements(changed[name], "{*}framePr")  # It would reach the cells that lose their own, below.
    for name in changed.keys() & package.related("settings"):
        etree.strip_elements(changed[name], "{*}revisionView")  # With markup turned off, no deletion prints.
    relationships = [name for name in package.names if name.lower().endswith(".rels")]
    for name, links in package.readable_xml(relationships).items():
        changed[name] = links
        _cut_outside_links(links)
    damaged = {*textless, *relationships} - changed.keys()
    kept = (name for name in package.names if name not in damaged)
    return zipped({name: changed[name] if name in changed else package.read(name) for name in kept})


def zipped(parts: Mapping[str, Element | bytes]) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, part in parts.items():
            archive.writestr(name, part if isinstance(part, bytes) else etree.tostring(part, encoding="UTF-8"))
    return file.getvalue()


def _one_note_for_each_reference(body: Element, notes: Element, kind: str) -> None:
    """Numbers the notes in the order of their references, since LibreOffice takes them in turn whatever their ids.

    A note that was moved with its sentence can have two references, and is then printed once for each.
    """
    by_id = {attribute(note, "id"): note for note in notes if attribute(note, "type") in (None, "normal")}
    for reference in list(body.iter(f"{{*}}{kind}Reference")):
        if attribute(reference, "id") not in by_id:
            remove(reference)
    references = list(body.iter(f"{{*}}{kind}Reference"))
    referred = [by_id[attribute(reference, "id")] for reference in references]
    sizes = {note: len(etree.tostring(note)) for note in by_id.values()}
    limits.check_size("The XML of its notes", sum(sizes[note] for note in referred), limits.MAX_XML_BYTES)
    for note in [note for note in notes if attribute(note, "type") in (None, "normal")]:
        notes.remove(note)
    separators = (attribute(note, "id") or "" for note in notes)
    first = max((int(id_) for id_ in separators if re.fullmatch("[0-9]{1,5}", id_)), default=0) + 1
    for number, (reference, note) in enumerate(zip(references, referred, strict=True), first):
        notes.append(copy.deepcopy(note))
        for element in (reference, notes[-1]):
            element.set(f"{namespace_of(element)}id", str(number))


def _show_as_stored(story: Element, styles: Styles) -> None:
    _keep_one_alternative(story)
    _unwrap_content_controls(story)
    _treat_conflicts_as_revisions(story)
    write_out_equations(story)
    _remove_hidden_text(story, styles)
    _spell_out_symbols(story)
    _strike_what_would_print_live(story)
    _stop_stretching_arabic(story, styles)
    for cell in story.iter("{*}tc"):
        etree.strip_elements(cell, "{*}framePr")  # After one in a table, LibreOffice shows no change anywhere.


def _keep_one_alternative(story: Element) -> None:
    """Drops the second copy that a text box has for older programs. For an emoji it keeps that copy, which is text."""
    for alternatives in list(story.iter("{*}AlternateContent")):
        plain = child(alternatives, "Fallback", "t")
        plain = child(alternatives, "Fallback", "delText") if plain is None else plain
        if plain is not None and (run := alternatives.getparent()) is not None:
            run.replace(alternatives, plain)
        else:
            del alternatives[1:]


def _treat_conflicts_as_revisions(story: Element) -> None:
    """Makes a co-author's unresolved edit a tracked change, as Word shows it. LibreOffice would print it as live."""
    for conflict in list(story.iter("{*}conflictIns", "{*}conflictDel")):
        conflict.tag = namespace_of(story) + name_of(conflict).removeprefix("conflict").lower()


def _strike_what_would_print_live(story: Element) -> None:
    """Strikes removed text that LibreOffice can leave unstruck: if also inserted, or if only its row or cell is
    removed.
    """
    rows = (row for row in story.iter("{*}tr") if child(row, "trPr", "del") is not None)
    cells = (cell for cell in story.iter("{*}tc") if child(cell, "tcPr", "cellDel") is not None)
    in_removed_cells = _runs_in([*rows, *cells])
    removed, inserted = _runs_in(story.iter("{*}del", "{*}moveFrom")), _runs_in(story.iter("{*}ins", "{*}moveTo"))
    for run in (removed & inserted) | (in_removed_cells - removed):
        set_property(run, "rPr", "strike", "true")


def _runs_in(elements: Iterable[Element]) -> set[Element]:
    return {run for outer in elements for run in outer.iter("{*}r")}


def _stop_stretching_arabic(story: Element, styles: Styles) -> None:
    """Turns off justification for Arabic, whose joining strokes can reach the PDF's text as stray letters."""
    for paragraph in story.iter("{*}p"):
        is_arabic = any(_ARABIC.search(text.text or "") for text in paragraph.iter("{*}t", "{*}delText"))
        if is_arabic and attribute(styles.paragraph_setting(paragraph, "jc")) not in ("center", "right", "end"):
            set_property(paragraph, "pPr", "jc", "start")


def set_property(element: Element, holder: str, name: str, value: str) -> None:
    """Sets a property of a run or a paragraph. `holder` is `rPr` or `pPr`."""
    if (properties := child(element, holder)) is None:
        properties = add(element, holder)
        element.insert(0, properties)
    etree.strip_elements(properties, f"{{*}}{name}")
    add(properties, name, val=value)


def _stop_repeating_struck_rows(story: Element, styles: Styles) -> None:
    """Keeps a table's heading row from repeating its strikes on each page."""
    for row in list(story.iter("{*}tr")):
        if child(row, "trPr", "tblHeader") is not None:
            runs = ((run, paragraph) for paragraph in row.iter("{*}p") for run in paragraph.iter("{*}r"))
            formatted = any(styles.is_on(name, *run) for run in runs for name in ("strike", "dstrike"))
            if formatted or next(row.iter("{*}del", "{*}moveFrom", "{*}cellDel"), None) is not None:
                etree.strip_elements(row, "{*}tblHeader")


def _numbers_pages(paragraph: Element) -> bool:
    simple = (attribute(field, "instr") for field in paragraph.iter("{*}fldSimple"))
    codes = [*simple, *(code.text for code in paragraph.iter("{*}instrText"))]
    return "PAGE" in "".join(code or "" for code in codes).upper()


def _unwrap_content_controls(story: Element) -> None:
    """Removes content controls, since a deletion in a plain-text one prints as live text."""
    etree.strip_elements(story, "{*}sdtPr", "{*}sdtEndPr")
    etree.strip_tags(story, "{*}sdt", "{*}sdtContent")


def _freeze_fields(story: Element) -> None:
    """Leaves each date or cross-reference as the text that Word last showed for it."""
    etree.strip_tags(story, "{*}fldSimple")
    _remove_unclosed_fields(story)
    in_code: list[bool] = []  # For each open field, whether its code is being read, which never prints.
    for run in list(story.iter("{*}r")):
        for part in list(run):
            event = attribute(part, "fldCharType")
            if event == "begin":
                in_code.append(True)
            elif event and in_code:
                in_code[-1:] = [False] if event == "separate" else []
            if event == "begin" and not any(in_code[:-1]) and (shown := _form_value(child(part, "ffData"))):
                is_removed = next(run.iterancestors("{*}del"), None) is not None
                part.clear()
                part.tag = str(part.tag).removesuffix("fldChar") + ("delText" if is_removed else "t")
                part.text = shown
            elif event or (any(in_code) and name_of(part) != "rPr"):
                run.remove(part)
    etree.strip_elements(story, "{*}instrText", "{*}delInstrText")


def _remove_unclosed_fields(story: Element) -> None:
    """Removes the start of a field that has neither a result nor an end, whose code would take in all later text."""
    open_fields: list[Element | None] = []
    for mark in story.iter("{*}fldChar"):
        event = attribute(mark, "fldCharType")
        if event == "begin":
            open_fields.append(mark)
        elif open_fields:
            open_fields[-1:] = [None] if event == "separate" else []
    for start in open_fields:
        if start is not None:
            remove(start)


def _form_value(form: Element | None) -> str:
    """Returns what a form's drop-down list or check box shows, which Word stores nowhere as text."""
    if (box := child(form, "checkBox")) is not None:
        state = next((one for name in ("checked", "default") if (one := child(box, name)) is not None), None)
        return "☐" if state is None or attribute(state) in ("0", "false", "off") else "☒"
    if (choices := child(form, "ddList")) is None:
        return ""
    entries = {str(number): attribute(one) for number, one in enumerate(choices.iterfind("{*}listEntry"))}
    return entries.get(attribute(child(choices, "result")) or attribute(child(choices, "default")) or "0") or ""


def _remove_hidden_text(story: Element, styles: Styles) -> None:
    """Removes hidden text, which would print once deleted. Text that is hidden only on the web is made to print."""
    etree.strip_elements(story, "{*}webHidden")
    for run in list(story.iter("{*}r")):
        paragraph = next(run.iterancestors("{*}p"), None)
        if paragraph is not None and styles.is_on("vanish", run, paragraph):
            run.clear()


def _spell_out_symbols(story: Element) -> None:
    for symbol in list(story.iter("{*}sym")):
        try:
            code = int(attribute(symbol, "char") or "", 16)
        except ValueError:
            code = 0
        if attribute(symbol, "font") == "Symbol":
            text = _SYMBOL_FONT.get(code % 0x100, _OTHER_SYMBOL)
        else:
            text = chr(code) if 0x100 <= code < 0xD800 else _OTHER_SYMBOL
        symbol.clear()
        symbol.tag, symbol.text = str(symbol.tag).removesuffix("sym") + "t", text


def _cut_outside_links(links: Element) -> None:
    """Blanks links to pictures and templates, which would be fetched from the network or from this machine."""
    for link in links:
        if link.get("TargetMode") == "External" and not link.get("Type", "").endswith("/hyperlink"):
            link.set("Target", "about:blank")
