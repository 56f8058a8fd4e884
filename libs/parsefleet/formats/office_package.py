"""A Word or Excel file as a zip of XML parts."""

import io
import posixpath
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple
from urllib.parse import unquote

from lxml import etree

from parsefleet import limits
from parsefleet.errors import DocumentError

Element = etree._Element

_OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"
_UNREADABLE = (zipfile.BadZipFile, zlib.error, etree.XMLSyntaxError, EOFError, RuntimeError, ValueError, OSError)
_PROGRAMS = {"docx": ("Word", "a Word"), "xlsx": ("Excel", "an Excel")}


def name_of(element: Element) -> str:
    """Returns an element's name without the namespace, which differs between transitional and strict files."""
    return str(element.tag).rpartition("}")[2]


def namespace_of(element: Element) -> str:
    """Returns an element's namespace in braces, to put before a name."""
    return str(element.tag).removesuffix(name_of(element))


def attribute(element: Element | None, name: str = "val") -> str | None:
    """Returns an attribute's value, whatever its namespace."""
    if element is None:
        return None
    return next((value for key, value in element.items() if key.rpartition("}")[2] == name), None)


def child(element: Element | None, *path: str) -> Element | None:
    """Returns the element at a path of names, in any namespace."""
    return None if element is None else element.find("/".join(f"{{*}}{step}" for step in path))


def column_count(element: Element | None) -> int:
    """Reads a `gridSpan` or a `gridBefore`. Word allows 63 columns, so a longer number is damage."""
    count = attribute(element) or ""
    return int(count) if count.isdecimal() and len(count) <= 2 else 0


def add(parent: Element, name: str, **attributes: str) -> Element:
    """Appends a new child, in its parent's namespace."""
    namespace = namespace_of(parent)
    return etree.SubElement(parent, namespace + name, {namespace + key: value for key, value in attributes.items()})


def remove(element: Element) -> None:
    if (parent := element.getparent()) is not None:
        parent.remove(element)


def relationships_name(part: str) -> str:
    """Names the part that holds this one's links. The package's own links are those of the empty name."""
    folder, file = posixpath.split(part)
    return posixpath.join(folder, "_rels", f"{file}.rels")


class Link(NamedTuple):
    """A relationship that leads to a part of the package."""

    id: str
    type: str
    target: str

    @property
    def kind(self) -> str:
        return self.type.rpartition("/")[2]


class Package:
    """An open Word or Excel file, checked against the limits on size. `main` names its main part."""

    def __init__(self, data: bytes, file_type: str = "docx") -> None:
        self._file_type = file_type
        if data.startswith(_OLE_SIGNATURE):
            fix = f"Save it as .{file_type} with no password."
            raise DocumentError("encrypted", f"It is encrypted, or in the old .{file_type[:-1]} format. {fix}")
        with self._readable():
            self._zip = zipfile.ZipFile(io.BytesIO(data))
        entries = self._zip.infolist()
        # zipfile never yields more than an entry declares, so the declared sizes can be trusted.
        limits.check_size("Unzipped, it", sum(entry.file_size for entry in entries), limits.MAX_UNZIPPED_BYTES)
        xml = sum(entry.file_size for entry in entries if entry.filename.endswith((".xml", ".rels")))
        limits.check_size("Unzipped, its XML", xml, limits.MAX_XML_BYTES)
        most = limits.MAX_ZIP_ENTRIES
        if len(entries) > most:
            raise DocumentError("too_large", f"It has over {most:,} parts, which is the limit. Split it.")
        # Some programs write Windows paths. And to Office, the names of parts have no case.
        self._entries = {entry.filename.replace("\\", "/").lstrip("/"): entry for entry in entries}
        self.names = list(self._entries)
        self._by_lower_case = {name.lower(): name for name in self.names}
        main = self._targets("", "officeDocument")
        if not main:
            raise self.damaged()
        self.main = main[0]

    def read(self, name: str) -> bytes:
        with self._readable(), self._zip.open(self._entries[name]) as part:
            return part.read(self._entries[name].file_size)

    def xml(self, name: str) -> Element:
        limits.check_size(f"Unzipped, its part {name}", self._entries[name].file_size, limits.MAX_XML_BYTES)
        parser = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True)
        with self._readable():
            root = etree.fromstring(self.read(name), parser)
        if root.getroottree().docinfo.doctype:  # Word writes none, and entities could reach other files.
            raise self.damaged()
        return root

    def related(self, kind: str) -> list[str]:
        """Names the main document's parts of one kind, such as `footnotes` or `header`."""
        return self._targets(self.main, kind)

    def readable_xml(self, names: Iterable[str]) -> dict[str, Element]:
        """Parses parts that hold no text of the document, and so can be done without if they are damaged."""
        parts = {}
        for name in names:
            try:
                parts[name] = self.xml(name)
            except DocumentError as error:
                if error.reason != "corrupt":
                    raise
        return parts

    def links(self, source: str) -> list[Link]:
        """Returns a part's links, without those that lead outside the package or to nothing."""
        relations = self._by_lower_case.get(relationships_name(source).lower())
        links = []
        for link in self.xml(relations) if relations else ():
            path = posixpath.join(posixpath.dirname(source), link.get("Target", "").replace("\\", "/"))
            path = posixpath.normpath(path).lstrip("/").lower()
            if target := self._by_lower_case.get(path) or self._by_lower_case.get(unquote(path)):
                links.append(Link(link.get("Id", ""), link.get("Type", ""), target))
        return links

    def _targets(self, source: str, kind: str) -> list[str]:
        return [link.target for link in self.links(source) if link.kind == kind]

    def damaged(self) -> DocumentError:
        program, kind = _PROGRAMS[self._file_type]
        fix = f"Open it in {program} and save it as .{self._file_type}."
        return DocumentError("corrupt", f"It is not {kind} file, or it is damaged. {fix}")

    @contextmanager
    def _readable(self) -> Iterator[None]:
        try:
            yield
        except _UNREADABLE as error:
            raise self.damaged() from error
