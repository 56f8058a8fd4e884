"""PyMuPDF's plain text, which ignores strikes."""

from importlib.metadata import version

from parsefleet.errors import DocumentError
from parsefleet.pdf.document import plain_pages
from parsefleet_gateway.parser import Parsed, Parser, Tools


async def _plain_text(pdf: bytes, tools: Tools) -> Parsed:
    pages, seconds = await tools.in_worker(plain_pages, pdf)
    if not any(page.strip() for page in pages):
        raise DocumentError("no_text_layer", "The PDF has no text layer. Use the original file, or an arm with OCR.")
    return Parsed("\n".join(pages), seconds, len(pages))


ARMS = [
    Parser(
        "pymupdf-text",
        "PyMuPDF's plain text, which marks no strikes.",
        {"pymupdf": version("pymupdf")},
        _plain_text,
        usd_per_page=0,
    )
]
