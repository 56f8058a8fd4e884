"""Stores what an arm returned, whichever kind of arm it is: its text, its blocks and its exchanges."""

import asyncio
import time
import traceback
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from parsefleet import identity
from parsefleet.errors import CrashError, DocumentError, NotFoundError, OwnFaultError, UnavailableError
from parsefleet.formats.elements import bounding_box, finite_numbers, storable
from parsefleet.processes import own_faults
from parsefleet.store import Store, codec, layout
from parsefleet.v1.records_pb2 import FAILURE_KIND_BAD_REPLY, Block, Blocks, Failure, ParseRecord
from parsefleet_gateway import parser
from parsefleet_gateway.adapter import UNREADABLE_BOXES, Region
from parsefleet_gateway.exchanges import Exchanges

STORE_PATIENCE_SECONDS = 300

Value = TypeVar("Value")


def keep_text(store: Store, run_id: str, markdown: str) -> ParseRecord:
    """Stores the Markdown, and returns the fields that name it. Empty output is never taken for a parse."""
    if not markdown.strip():
        raise DocumentError("empty_output", "The arm returned no text. Check that the document has some.")
    text = markdown.encode(errors="replace")
    text_sha256 = identity.sha256(text)
    store.put(layout.text(run_id, text_sha256), text)
    return ParseRecord(text_sha256=text_sha256, text_bytes=len(text))


def as_stored(block: parser.Block) -> Block:
    """A free parser's block in the stored form."""
    box = [round(edge, 1) for edge in block.box]
    return Block(kind=block.kind, markdown=storable(block.markdown), page=block.page, box=box)


def place(regions: Iterable[Region], page_sizes: Sequence[tuple[float, float]]) -> tuple[list[Block], list[str]]:
    """Turns a vendor's regions into blocks, ordered by page, and returns them with any warning.

    The parse is paid for, so nothing here may fail it. A region on no page is left out, and an odd box is dropped.
    """
    blocks, warnings = [], []
    try:
        for region in regions:
            page = finite_numbers([region.page])
            if page and page[0].is_integer() and 1 <= page[0] <= len(page_sizes):
                number = int(page[0])
                box = _in_points(region, *page_sizes[number - 1])
                blocks.append(Block(kind=storable(region.kind), markdown=storable(region.text), page=number, box=box))
    except Exception:  # An adapter's generator runs only now, so that its faults end here.
        warnings.append(UNREADABLE_BOXES)
    return sorted(blocks, key=lambda block: block.page), warnings


def _in_points(region: Region, width: float, height: float) -> list[float]:
    """A region's box in points from the top left of the page. Empty if it makes no sense."""
    box, size = bounding_box(region.corners), finite_numbers(list(region.page_size))
    if not box or len(size) != 2 or min(size) <= 0:
        return []
    left, top, right, bottom = (edge / whole for edge, whole in zip(box, size * 2, strict=True))
    if region.from_bottom:
        top, bottom = 1 - bottom, 1 - top
    for _ in range(region.quarter_turns % 4):
        left, top, right, bottom = top, 1 - right, bottom, 1 - left
    return bounding_box([round(edge, 2) for edge in (left * width, top * height, right * width, bottom * height)])


def keep_blocks(store: Store, run_id: str, blocks: Iterable[Block]) -> str:
    """Stores the blocks, and returns the hash that names them."""
    content = codec.encode(Blocks(blocks=blocks))
    store.put(layout.blocks(run_id, identity.sha256(content)), content)
    return identity.sha256(content)


def own_failure(error: OwnFaultError | CrashError, exchanges: Exchanges) -> Failure:
    """The failure for a fault of ours: unscored, and tried again on resume. Its traceback joins the exchanges."""
    reason = error.reason if isinstance(error, OwnFaultError) else own_faults.ARM_ERROR
    if notes := getattr(error, "__notes__", None):  # From a worker.
        exchanges.note(stderr=notes[-1])
    elif error.__cause__ and reason != own_faults.NO_SPACE:
        exchanges.note(stderr="".join(traceback.format_exception(error.__cause__)))
    return Failure(kind=FAILURE_KIND_BAD_REPLY, reason=reason, message=error.message)


async def patiently(use_store: Callable[[], Value]) -> Value:
    """Calls the store, and waits for one that is down, since what is stored has been paid for."""
    deadline = time.monotonic() + STORE_PATIENCE_SECONDS
    while True:
        try:
            return await asyncio.to_thread(use_store)
        except UnavailableError:
            if time.monotonic() > deadline:
                raise
        await asyncio.sleep(1)


class AttemptFiles:
    """The folder of one parse's exchanges, which all its attempts share."""

    def __init__(self, store: Store, run_id: str, parse_id: str) -> None:
        self._store = store
        self._run_id = run_id
        self._parse_id = parse_id

    async def put(self, name: str, data: bytes) -> None:
        await patiently(lambda: self._store.put(layout.exchange(self._run_id, self._parse_id, name), data))

    async def keep(self, label: str, data: bytes) -> None:
        """Stores part of a result, for whichever gateway carries on with this parse."""
        await self.put(_kept_name(label), data)

    async def kept(self, label: str) -> bytes | None:
        key = layout.exchange(self._run_id, self._parse_id, _kept_name(label))
        try:
            return await patiently(lambda: self._store.get(key))
        except NotFoundError:
            return None


def _kept_name(label: str) -> str:
    return f"kept-{identity.digest(label)}.json"
