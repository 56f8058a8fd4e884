"""Corrects the characters that MuPDF reports: those of symbol fonts, and glyphs that have no Unicode mapping."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

from parsefleet.pdf import symbol_fonts
from parsefleet.pdf.geometry import Point
from parsefleet.pdf.symbol_fonts import UNKNOWN

if TYPE_CHECKING:
    import pymupdf

_SPAN_FONT_LENGTH = 24  # MuPDF cuts a font's name to 31 characters, with the 7 that mark a subset.


class Decoder:
    """Decodes the spans of one page. They are as PyMuPDF gives them."""

    def __init__(self, page: "pymupdf.Page") -> None:
        self._page = page

    @staticmethod
    def is_needed(span: dict[str, Any]) -> bool:
        return UNKNOWN in span["text"] or symbol_fonts.may_differ(span["text"], span["font"])

    def decode(self, span: dict[str, Any], characters: list[dict[str, Any]], is_level: bool) -> None:
        """Rewrites a span's text and its characters."""
        font = span["font"]
        for character in characters:
            x0, y0, x1, y1 = character["bbox"]
            width = (x1 - x0 if is_level else y1 - y0) / (span["size"] or 1)
            if character["c"] != UNKNOWN:
                character["c"] = symbol_fonts.shown(character["c"], font, width)
            elif (fonts := self._names.get(font[:_SPAN_FONT_LENGTH])) and character["origin"] in self._codes:
                code = self._codes[character["origin"]]
                # Subsets of one font have the same name. Those with a name that MuPDF knows are not meant.
                names = {names[code] for names in fonts if code in names}
                names = {name for name in names if not symbol_fonts.is_standard_name(name)} or names
                if len(names) < 2:
                    character["c"] = symbol_fonts.unmapped(code, min(names, default=None), font, width)
        span["text"] = "".join([character["c"] for character in characters])

    @cached_property
    def _codes(self) -> dict[Point, int]:
        """The code of each unmapped glyph, by its place."""
        import pymupdf

        flags = pymupdf.TEXT_MEDIABOX_CLIP | pymupdf.TEXT_PRESERVE_WHITESPACE | pymupdf.TEXT_INHIBIT_SPACES
        text = self._page.get_textpage(flags=flags | pymupdf.TEXT_USE_CID_FOR_UNKNOWN_UNICODE).extractRAWDICT()
        spans = (span for block in text["blocks"] for line in block["lines"] for span in line["spans"])
        return {one["origin"]: ord(one["c"]) for span in spans for one in span["chars"]}

    @cached_property
    def _names(self) -> dict[str, list[dict[int, str]]]:
        """The glyph names of the page's one-byte fonts: by the font's name, for each of its subsets, by code."""
        from pymupdf import mupdf

        document = mupdf.pdf_specifics(self._page.parent.this)
        fonts: dict[str, list[dict[int, str]]] = {}
        for xref, _, kind, font, *_ in self._page.get_fonts():
            if xref and kind != "Type0":
                differences = mupdf.pdf_dict_getp(mupdf.pdf_new_indirect(document, xref, 0), "Encoding/Differences")
                names, code = {}, 0
                for at in range(mupdf.pdf_array_len(differences)):
                    item = mupdf.pdf_array_get(differences, at)
                    if mupdf.pdf_is_name(item):
                        names[code], code = mupdf.pdf_to_name(item), code + 1
                    else:
                        code = mupdf.pdf_to_int(item)
                fonts.setdefault(font.rpartition("+")[2][:_SPAN_FONT_LENGTH], []).append(names)
        return fonts
