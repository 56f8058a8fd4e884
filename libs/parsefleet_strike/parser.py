"""Parses a PDF: reads its text layer, then any scanned pages and pictures, and lays them all out."""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from importlib.metadata import version
from typing import Protocol, TypeVar

from parsefleet.errors import DocumentError
from parsefleet.pdf.pictures import without_text
from parsefleet.processes.garbage import seldom_collected
from parsefleet.processes.workers import Timed
from parsefleet.text.phrases import count, listed
from parsefleet_strike.layout.parts import lay_out
from parsefleet_strike.markdown import Block, write
from parsefleet_strike.page import Page
from parsefleet_strike.pictures.placing import PictureText, with_typed_text
from parsefleet_strike.pictures.plan import Plan, Request
from parsefleet_strike.scan import engine
from parsefleet_strike.text_layer.reader import read_pages

VERSION = "4"

_PAGES_PER_CALL = 4  # So that workers share a long scan, and the time limit is not one on its length.
_PAGES_NAMED = 20

Argument = TypeVar("Argument")
Result = TypeVar("Result")


class InWorker(Protocol):
    """Runs a module-level function in a worker process."""

    def __call__(self, function: Callable[[Argument], Result], data: Argument, /) -> Awaitable[Timed[Result]]: ...


@dataclass(frozen=True)
class Output:
    """What strike makes of a document."""

    markdown: str
    page_count: int
    warnings: list[str]
    blocks: list[Block]


def settings() -> dict[str, str]:
    """Returns everything that affects the output. The arm's fingerprint is made of it."""
    return {"version": VERSION, "pymupdf": version("pymupdf"), **engine.identity()}


async def parse(pdf: bytes, in_worker: InWorker) -> Timed[Output]:
    """Returns the output, and the seconds that one worker would have taken. Raises DocumentError."""
    pages, seconds = await in_worker(_parse_text_layer, pdf)
    if isinstance(pages, Output):
        return Timed(pages, seconds)
    scans = [number for number, page in enumerate(pages, 1) if page.is_scan]
    warnings = []
    # The hidden text that OCR leaves in a scan has no strikes, so passing it on would turn struck terms live.
    if what_to_install := engine.what_to_install():
        if len(scans) == len(pages):
            raise DocumentError("no_text_layer", f"The PDF is a scan. {what_to_install}")
        if scans:
            warnings = [f"These pages are scans, and were not read: {listed(scans, _PAGES_NAMED)}. {what_to_install}"]
    else:
        seconds += await _replace_scans(pages, scans, pdf, in_worker)
        seconds += await _add_pictures(pages, pdf, in_worker)
    output, layout_seconds = await in_worker(_output_of, pages)
    return Timed(replace(output, warnings=warnings + output.warnings), seconds + layout_seconds)


def read_scanned_pages(numbers: Sequence[int], data: bytes, typed: Collection[int] = ()) -> list[Page]:
    """Reads these pages, numbered from 1, from their pixels: with their annotations, and without invisible text.

    Those that are `typed` are read without their visible text too.
    """
    if what_to_install := engine.what_to_install():
        raise DocumentError("no_ocr", what_to_install)
    from parsefleet_strike.pictures.pages import read_page

    return [
        read_page(1, without_text(number, data)) if number in typed else read_page(number, data) for number in numbers
    ]


def _read_pictures(requests: Sequence[Request], data: bytes) -> list[list[PictureText]]:
    from parsefleet_strike.pictures.pages import read_pictures

    return [read_pictures(request, data) for request in requests]


@seldom_collected()
def _parse_text_layer(pdf: bytes) -> Output | list[Page]:
    """Returns the whole output in one call of a worker, or if there are pixels to read, all the pages."""
    pages = read_pages(pdf)
    return pages if any(page.is_scan or page.pictures for page in pages) else _output_of(pages)


async def _replace_scans(pages: list[Page], scans: list[int], pdf: bytes, in_worker: InWorker) -> float:
    """Reads the scans into their places in `pages`, and returns the seconds that one worker would have taken."""
    typed = tuple(number for number in scans if pages[number - 1].lines)
    read, seconds = await _shared(partial(read_scanned_pages, typed=typed), scans, pdf, in_worker)
    for number, page in zip(scans, read, strict=True):
        pages[number - 1] = with_typed_text(page, pages[number - 1])
    return seconds


async def _add_pictures(pages: list[Page], pdf: bytes, in_worker: InWorker) -> float:
    """Adds the text of their pictures to `pages`, and returns the seconds that one worker would have taken."""
    plan = Plan(pages)
    texts, seconds = await _shared(_read_pictures, plan.requests, pdf, in_worker)
    pages[:] = plan.pages_with(texts)
    return seconds


async def _shared(
    read: Callable[[Sequence[Argument], bytes], list[Result]],
    pages: Sequence[Argument],
    pdf: bytes,
    in_worker: InWorker,
) -> Timed[list[Result]]:
    """Shares the reading of pages among workers, and returns a result for each page."""
    batches = [pages[first : first + _PAGES_PER_CALL] for first in range(0, len(pages), _PAGES_PER_CALL)]
    calls = [asyncio.ensure_future(in_worker(partial(read, batch), pdf)) for batch in batches]
    try:
        results = await asyncio.gather(*calls)
    finally:
        for call in calls:
            call.cancel()
    return Timed([result for batch, _ in results for result in batch], sum(seconds for _, seconds in results))


@seldom_collected()
def _output_of(pages: Sequence[Page]) -> Output:
    markdown, blocks = write(lay_out(pages))
    warnings = []
    if pictured := [number for number, page in enumerate(pages, 1) if page.has_unread_picture]:
        warnings.append(
            f"Any text in the large pictures of these pages was not read: {listed(pictured, _PAGES_NAMED)}."
        )
    if hiding := [number for number, page in enumerate(pages, 1) if page.hidden_characters and not page.is_scan]:
        total = sum(pages[number - 1].hidden_characters for number in hiding)
        warnings.append(
            f"Text that does not show was left out: {count(total, 'character')}, "
            f"on these pages: {listed(hiding, _PAGES_NAMED)}."
        )
    if doubtful := [number for number, page in enumerate(pages, 1) if page.is_doubtful and page.is_scan]:
        warnings.append(
            f"Much of these scanned pages could not be read: {listed(doubtful, _PAGES_NAMED)}. "
            f"If their script is not Latin, Chinese or Japanese, set {engine.LANGUAGES_SETTING}."
        )
    if partly := [number for number, page in enumerate(pages, 1) if page.is_doubtful and not page.is_scan]:
        warnings.append(f"Some text in the pictures of these pages could not be read: {listed(partly, _PAGES_NAMED)}.")
    return Output(markdown, len(pages), warnings, blocks)
