"""What shows of one page: its text, its shapes and its pictures."""

from collections.abc import Sequence
from typing import Any

import pymupdf
from pymupdf import mupdf

from parsefleet.pdf.shapes import Shape
from parsefleet.pdf.visibility.canvas import Canvas
from parsefleet.pdf.visibility.lines import shown_shapes
from parsefleet.pdf.visibility.paints import PaintLog, unturned
from parsefleet.pdf.visibility.plain import has_layers
from parsefleet.pdf.visibility.text import remove_hidden


class ShownPage:
    """A page without what nobody can see. `text` and its `lines` hold all of its text."""

    def __init__(self, page: pymupdf.Page, canvas: Canvas, text: pymupdf.TextPage, lines: Sequence[Any]) -> None:
        self._canvas, self._log = canvas, PaintLog(page, canvas.box)
        self.hidden = remove_hidden(self._canvas, self._log, [span for line in lines for span in line["spans"]])
        """The box of each glyph that was taken off the page."""
        self.text, self.hidden_characters = text, 0
        # The canvas also lacks what is wholly clipped away, and stencils through which nothing is painted.
        if self.hidden or self._log.has_clipped_text or self._log.stencils:
            self.text = self._canvas.text_page()
        whole = _with_all_layers(page) if has_layers(page) else text
        if whole is not self.text:
            self.hidden_characters = max(_characters(whole) - _characters(self.text), 0)
        self.pictures = [paint.box for paint in self._log.paints if paint.kind.startswith("fill-im")]

    def shapes(self, drawn: Sequence[Shape], lines: Sequence[Any]) -> list[Shape]:
        """Returns the drawn shapes as they show, given the lines of text that do."""
        return shown_shapes(drawn, [line["bbox"] for line in lines], self._canvas, self._log)


def _with_all_layers(page: pymupdf.Page) -> pymupdf.TextPage:
    """Extracts the text as if every layer were on."""
    text = mupdf.FzStextPage(mupdf.FzRect(mupdf.FzRect.Fixed_INFINITE))
    device = mupdf.fz_new_stext_device(text, mupdf.FzStextOptions(0))
    usage = None  # For no particular use, MuPDF shows every layer.
    with unturned(page):
        source = mupdf.pdf_page_from_fz_page(page.this)
        mupdf.pdf_run_page_with_usage(source, device, mupdf.FzMatrix(), usage, mupdf.FzCookie())
    mupdf.fz_close_device(device)
    return pymupdf.TextPage(text)


def _characters(text: pymupdf.TextPage) -> int:
    return sum(map(str.isprintable, "".join(text.extractText().split())))
