"""Stores what an arm returned, whichever kind of arm it is."""

from collections.abc import Iterable

from parsefleet import identity
from parsefleet.elements import storable
from parsefleet.errors import DocumentError
from parsefleet.records import codec
from parsefleet.store import Store, layout
from parsefleet.v1.records_pb2 import Block, Blocks, ParseRecord
from parsefleet_gateway import parser


def keep_text(store: Store, run_id: str, markdown: str) -> ParseRecord:
    """Stores the Markdown, and returns the fields that name it. Empty output is never taken for a parse."""
    if not markdown.strip():
        raise DocumentError("empty_output", "The arm returned no text. Check that the document has some.")
    text = markdown.encode(errors="replace")
    text_sha256 = identity.sha256(text)
    store.put(layout.text(run_id, text_sha256), text)
    return ParseRecord(text_sha256=text_sha256, text_bytes=len(text))


def as_stored(block: parser.Block) -> Block:
    box = [round(edge, 1) for edge in block.box]
    return Block(kind=block.kind, markdown=storable(block.markdown), page=block.page, box=box)


def keep_blocks(store: Store, run_id: str, blocks: Iterable[Block]) -> str:
    """Returns the hash that names them."""
    content = codec.encode(Blocks(blocks=blocks))
    store.put(layout.blocks(run_id, identity.sha256(content)), content)
    return identity.sha256(content)
