"""What to say before a run starts, and which of its arms share an engine."""

from parsefleet.records.runs import Run
from parsefleet.text.phrases import count
from parsefleet.v1.catalog_pb2 import Arm
from parsefleet_suites.units import Work

__all__ = ["Work", "engine_of", "review"]

_MUPDF, _PDFMINER, _PDFIUM = "MuPDF", "pdfminer", "PDFium"
_PACKAGE_ENGINES = {
    "pymupdf4llm": _MUPDF,
    "markitdown": _PDFMINER,
    "pdfplumber": _PDFMINER,
    "liteparse": _PDFIUM,
    "marker-pdf": _PDFIUM,
    "mineru": _PDFIUM,
}
"""By distribution. Any other is an engine of its own."""
_SERVER_PACKAGES = {
    "docling": "docling",
    "marker-server": "marker-pdf",
    "mineru-server": "mineru",
    "paddleocr-server": "paddleocr",
    "tika": "tika",
}
"""By account: the distribution that a server runs."""


def review(run: Run) -> list[str]:
    """Says which files were skipped, and how much of the folder is parsed."""
    pages, folder_pages = sum(case["pages"] for case in run.cases), run.cases[0]["folder_pages"]
    documents = count(len({case["document_sha256"] for case in run.cases}), "document")
    drawn = f"Taking {count(pages, 'page')}, from {documents}."
    if pages < folder_pages:
        drawn += f" That is a sample of the folder's {folder_pages:,} pages, and only it is parsed."
    return [*run.manifest.dataset.notices, drawn]


def engine_of(arm: Arm) -> str:
    """The library with which an arm reads a PDF's text, or "" if that is unknown. Arms of one engine share a vote.

    It is unknown for saved outputs, functions and programs, whose names tell nothing.
    """
    if arm.HasField("account") and not arm.account.self_hosted:
        return f"vendor {arm.account.vendor}"
    if package := arm.open_source.distribution or _SERVER_PACKAGES.get(arm.account.vendor):
        return _PACKAGE_ENGINES.get(package, package)
    return _MUPDF if "pymupdf" in arm.settings else ""
