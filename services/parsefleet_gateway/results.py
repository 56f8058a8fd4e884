"""The record of a parse, whichever kind of arm made it."""

from collections.abc import Sequence

from parsefleet import identity
from parsefleet.errors import DocumentError
from parsefleet.records import codec
from parsefleet.records.codec import FORMAT_VERSION
from parsefleet.store import Store, layout
from parsefleet.v1.gateway_pb2 import ParseRequest
from parsefleet.v1.records_pb2 import Blocks, ParseRecord
from parsefleet_gateway import parser
from parsefleet_gateway.environment import environment


def new_record(request: ParseRequest) -> ParseRecord:
    return ParseRecord(
        format_version=FORMAT_VERSION,  # As in the log, so that the copy in a claim compares equal.
        id=identity.parse_id(request.document_sha256, request.arm_fingerprint, request.repeat),
        arm=request.arm,
        document_sha256=request.document_sha256,
        repeat=request.repeat,
        environment=environment(),
    )


def keep_text(store: Store, run_id: str, markdown: str) -> ParseRecord:
    """Stores the Markdown, and returns the fields that name it. Empty output is never taken for a parse."""
    if not markdown.strip():
        raise DocumentError("empty_output", "The arm returned no text. Check that the document has some.")
    text = markdown.encode(errors="replace")
    text_sha256 = identity.sha256(text)
    store.put(layout.text(run_id, text_sha256), text)
    return ParseRecord(text_sha256=text_sha256, text_bytes=len(text))


def keep_blocks(store: Store, run_id: str, blocks: Sequence[parser.Block]) -> str:
    """Returns the hash that names them."""
    stored = Blocks()
    for one in blocks:
        markdown, box = one.markdown.encode(errors="replace").decode(), [round(edge, 1) for edge in one.box]
        stored.blocks.add(kind=one.kind, markdown=markdown, page=one.page, box=box)
    content = codec.encode(stored)
    store.put(layout.blocks(run_id, identity.sha256(content)), content)
    return identity.sha256(content)
