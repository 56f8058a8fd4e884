"""PyMuPDF4LLM, the usual free way from a PDF to Markdown."""

from importlib.metadata import PackageNotFoundError, version

from parsefleet.pdf.llm_markdown import llm_markdown
from parsefleet_gateway.parser import Block, Parsed, Parser, Tools


async def _parse(pdf: bytes, tools: Tools) -> Parsed:
    pages, seconds = (await tools.in_worker(llm_markdown, pdf)).result
    blocks = [Block(kind, text, number, box) for number, page in enumerate(pages, 1) for kind, text, box in page.blocks]
    return Parsed("\n\n".join(page.markdown for page in pages), seconds, len(pages), blocks=blocks)


def _arms() -> list[Parser]:
    try:
        settings = {"pymupdf4llm": version("pymupdf4llm"), "ocr": "false"}
    except PackageNotFoundError:
        return []
    summary = "PyMuPDF4LLM's Markdown, without OCR."
    return [Parser("pymupdf4llm", summary, settings, _parse, usd_per_page=0, by_default=False)]


ARMS = _arms()
