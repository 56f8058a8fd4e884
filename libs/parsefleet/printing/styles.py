"""The properties of Word's styles that change what is printed, and its automatic list numbers."""

import copy
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from parsefleet.formats.office_package import Element, Package, add, attribute, child, name_of

_REMOVALS = ("del", "moveFrom")
_ROMAN = dict(m=1000, cm=900, d=500, cd=400, c=100, xc=90, l=50, xl=40, x=10, ix=9, v=5, iv=4, i=1)  # noqa: C408


class Styles:
    def __init__(self, package: Package) -> None:
        parts = package.readable_xml(package.related("styles")).values()
        found = (style for part in parts for style in part.iterfind("{*}style"))
        self._by_id = {attribute(style, "styleId"): style for style in found}

    def is_on(self, name: str, run: Element, paragraph: Element) -> bool:
        """Whether a switch such as `strike`, `u` or `vanish` is set: on the run, by its style or by its paragraph's."""
        holders = [
            run,
            *self._lineage(attribute(child(run, "rPr", "rStyle"))),
            *self._lineage(attribute(child(paragraph, "pPr", "pStyle"))),
        ]
        for holder in holders:
            if (switch := child(holder, "rPr", name)) is not None:
                return attribute(switch) not in ("0", "false", "off", "none")
        return False

    def paragraph_setting(self, paragraph: Element, *path: str) -> Element | None:
        """Returns a paragraph's own setting, or else its style's."""
        holders = [paragraph, *self._lineage(attribute(child(paragraph, "pPr", "pStyle")))]
        return next((found for holder in holders if (found := child(holder, "pPr", *path)) is not None), None)

    def heading_level(self, paragraph: Element) -> int:
        """Returns a paragraph's level as a heading, from 1 to 6, or 0 for body text."""
        for holder in [paragraph, *self._lineage(attribute(child(paragraph, "pPr", "pStyle")))]:
            name = (attribute(child(holder, "name")) or "").lower()
            if named := re.fullmatch(r"title|heading ([1-9])", name):
                return min(int(named[1] or 1), 6)
            if level := attribute(child(holder, "pPr", "outlineLvl")):
                return min(int(level) + 1, 6) if re.fullmatch("[0-8]", level) else 0
        return 0

    def _lineage(self, style_id: str | None) -> Iterator[Element]:
        """Yields a style, then the one that it is based on, and so on."""
        seen = set()
        while style_id is not None and style_id in self._by_id and style_id not in seen:
            seen.add(style_id)
            yield self._by_id[style_id]
            style_id = attribute(child(self._by_id[style_id], "basedOn"))


@dataclass
class _List:
    """One `w:num`. Those with the same definition go on counting from each other, unless they restart."""

    definition: str
    levels: dict[int, Element]
    restarts: dict[int, int]


@dataclass
class _Count:
    """The counters of all lists, in one reading of the document."""

    values: dict[str, dict[int, int]] = field(default_factory=lambda: defaultdict(dict))
    restarted: set[tuple[int, int]] = field(default_factory=set)

    def next_label(self, list_: _List, depth: int) -> str:
        values, level = self.values[list_.definition], list_.levels[depth]
        if depth in list_.restarts and (id(list_), depth) not in self.restarted:
            self.restarted.add((id(list_), depth))
            values[depth] = list_.restarts[depth]
        else:
            values[depth] = values[depth] + 1 if depth in values else _start(level)
        for deeper in [other for other in values if other > depth]:
            if depth < _number(attribute(child(list_.levels.get(deeper), "lvlRestart")), deeper):
                del values[deeper]
        if attribute(child(level, "numFmt")) == "bullet":
            return "•"

        def shown(placeholder: re.Match[str]) -> str:
            outer = int(placeholder[1]) - 1
            style = None if child(level, "isLgl") is not None else attribute(child(list_.levels.get(outer), "numFmt"))
            return _formatted(values.setdefault(outer, _start(list_.levels.get(outer))), style)

        return re.sub(r"%([1-9])", shown, attribute(child(level, "lvlText")) or "")


class Numbering:
    """Writes out automatic list numbers as text, so that the views hold them and a quotation can cross one.

    A live paragraph gets its number in the agreed text. A deleted one gets its old number, struck.
    """

    def __init__(self, package: Package, styles: Styles) -> None:
        self._styles = styles
        entries = [entry for part in package.readable_xml(package.related("numbering")).values() for entry in part]
        definitions = {
            attribute(abstract, "abstractNumId"): abstract for abstract in entries if name_of(abstract) == "abstractNum"
        }
        by_style = {attribute(child(abstract, "styleLink")): abstract for abstract in definitions.values()}
        self._lists: dict[str | None, _List] = {}
        for entry in entries:
            definition = definitions.get(attribute(child(entry, "abstractNumId")))
            if name_of(entry) == "num" and definition is not None:
                definition = by_style.get(attribute(child(definition, "numStyleLink")) or "", definition)
                levels = [*definition.iterfind("{*}lvl"), *entry.iterfind("{*}lvlOverride/{*}lvl")]
                restarts = entry.iterfind("{*}lvlOverride/{*}startOverride")
                self._lists[attribute(entry, "numId")] = _List(
                    attribute(definition, "abstractNumId") or "",
                    {_depth(level): level for level in levels},
                    {_depth(restart.getparent()): _number(attribute(restart), 1) for restart in restarts},
                )

    def write_out(self, story: Element) -> None:
        agreed, old = _Count(), _Count()
        continues = False  # Paragraphs joined by a deleted mark become one, with one number.
        for paragraph in list(story.iter("{*}p")):
            mark_removed = _in_removed_row(paragraph) or any(_has_mark(paragraph, name) for name in _REMOVALS)
            live = not continues and (not mark_removed or _has_live_text(paragraph))
            continues = mark_removed and (continues or live)
            if (place := self._place(paragraph)) is None:
                continue
            is_new = live and (_has_mark(paragraph, "ins") or _has_mark(paragraph, "moveTo"))
            old_label = "" if is_new else old.next_label(*place)
            self._label(paragraph, place[0].levels[place[1]], agreed.next_label(*place) if live else old_label, live)

    def _place(self, paragraph: Element) -> tuple[_List, int] | None:
        """Returns a paragraph's list and its depth in it, or None if it is in no list."""
        list_ = self._lists.get(attribute(self._styles.paragraph_setting(paragraph, "numPr", "numId")))
        if list_ is None:
            return None
        style = attribute(child(paragraph, "pPr", "pStyle"))
        linked = (
            depth for depth, level in list_.levels.items() if style and attribute(child(level, "pStyle")) == style
        )
        depth = _number(attribute(self._styles.paragraph_setting(paragraph, "numPr", "ilvl")), next(linked, 0))
        return (list_, depth) if depth in list_.levels else None

    def _label(self, paragraph: Element, level: Element, label: str, live: bool) -> None:
        """Takes a paragraph out of its list, keeps its indent, and puts the label before its text."""
        properties = child(paragraph, "pPr")
        assert properties is not None  # It names the list, or the style that does.
        own = child(properties, "numPr")
        indent = self._styles.paragraph_setting(paragraph, "ind") if own is None else None
        indent = child(level, "pPr", "ind") if indent is None else indent
        if own is not None:
            properties.remove(own)
        add(add(properties, "numPr"), "numId", val="0")
        if indent is not None and child(properties, "ind") is None:
            properties.append(copy.deepcopy(indent))
        if label:
            holder = add(paragraph, "r") if live else add(paragraph, "del", id="0", author="Numbering")
            run = holder if live else add(holder, "r")
            suffix = attribute(child(level, "suff")) or "tab"
            text = add(run, "t" if live else "delText")
            text.text = f"{label} " if suffix == "space" else label
            text.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")
            if suffix == "tab":
                add(run, "tab")
            properties.addnext(holder)


def _has_mark(paragraph: Element, name: str) -> bool:
    return child(paragraph, "pPr", "rPr", name) is not None


def _in_removed_row(paragraph: Element) -> bool:
    return any(child(row, "trPr", "del") is not None for row in paragraph.iterancestors("{*}tr"))


def _has_live_text(paragraph: Element) -> bool:
    texts = (text for text in paragraph.iter("{*}t") if (text.text or "").strip())
    return any(not any(name_of(outer) in _REMOVALS for outer in text.iterancestors()) for text in texts)


def _number(text: str | None, default: int) -> int:
    return int(text) if text and re.fullmatch("[0-9]{1,5}", text) else default


def _depth(element: Element | None) -> int:
    return _number(attribute(element, "ilvl"), 0)


def _start(level: Element | None) -> int:
    return _number(attribute(child(level, "start")), 1)


def _formatted(value: int, style: str | None) -> str:
    """Writes a number in one of Word's formats. Those not known here, such as numbers in words, become digits."""
    if style == "none":
        return ""
    if style in ("lowerLetter", "upperLetter") and value:
        text = chr(ord("a") + (value - 1) % 26) * ((value - 1) // 26 + 1)
    elif style in ("lowerRoman", "upperRoman") and value:
        text = ""
        for numeral, worth in _ROMAN.items():
            count, value = divmod(value, worth)
            text += numeral * count
    else:
        return f"{value:02d}" if style == "decimalZero" else str(value)
    return text.upper() if style.startswith("upper") else text
