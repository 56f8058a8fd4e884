"""One request to the gateway, the input that it names, and the measuring of that input."""

import asyncio
import contextlib
import os
import platform
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

from parsefleet import identity, settings
from parsefleet.errors import DocumentError
from parsefleet.formats import filetypes, userfiles
from parsefleet.formats.json_values import read_json
from parsefleet.money.cost import instruction_bytes
from parsefleet.pdf.crops import page_sizes
from parsefleet.records.runs import read_document, read_text
from parsefleet.store import Store, codec
from parsefleet.v1.gateway_pb2 import ExtractRequest, ParseRequest
from parsefleet.v1.records_pb2 import ParseRecord
from parsefleet_gateway.adapter import CaseFormat, Given
from parsefleet_gateway.parser import Result, Tools

_MEASURES_KEPT = 4_096


@dataclass(frozen=True)
class Task:
    """A parse, an extraction or a suite's case."""

    request: ParseRequest
    extraction: ExtractRequest | None = None
    case_format: CaseFormat | None = None
    """Set if the request names a suite's case, and not a document."""

    @property
    def file_type(self) -> str:
        return self.request.file_type or filetypes.PDF

    @property
    def parses_word(self) -> bool:
        return self.file_type == filetypes.WORD and not self.extraction

    def encoded(self) -> str:
        """The request as a claim keeps it: without the allowance, which the claim has of its own."""
        whole = ExtractRequest()
        whole.CopyFrom(self.extraction or ExtractRequest(work=self.request))
        whole.work.ClearField("allowance")
        return codec.encode(whole).decode()

    def new_record(self) -> ParseRecord:
        """The record's identity, before anything is known of the outcome."""
        request, extraction, source = self.request, self.extraction, self.request.document_sha256
        if extraction:
            source = identity.extraction_input(
                extraction.parse_id or source, self.file_type, extraction.schema_sha256, extraction.guidelines_sha256
            )
        return ParseRecord(
            format_version=codec.FORMAT_VERSION,  # As in the log, so that the copy in a claim compares equal.
            id=identity.parse_id(source, request.arm_fingerprint, request.repeat),
            arm=request.arm,
            document_sha256=request.document_sha256,
            repeat=request.repeat,
            environment=environment(),
        )

    async def read(self, store: Store, tools: Tools) -> Given:
        """Loads what the arm is given. For a parse, a picture becomes a PDF."""
        if self.case_format:
            return await asyncio.to_thread(self._read_case, store, self.case_format)
        if self.parses_word:
            return Given(await asyncio.to_thread(read_document, store, self.request.document_sha256), self.file_type)
        if self.file_type not in (filetypes.MEDIA_TYPES if self.extraction else filetypes.PAGED):
            raise DocumentError("unsupported_input", f"This arm cannot take a file of the type {self.file_type!r}.")
        if self.extraction:
            return await asyncio.to_thread(self._read_extraction, store, self.extraction)
        data = await asyncio.to_thread(read_document, store, self.request.document_sha256)
        if self.file_type != filetypes.PDF:
            data = (await tools.in_worker(filetypes.picture_as_pdf, data)).result
        return Given(data)

    def _read_case(self, store: Store, case_format: CaseFormat) -> Given:
        data = read_document(store, self.request.document_sha256)
        attachments = {sha256: read_document(store, sha256) for sha256 in case_format.attachments(data)}
        return Given(data, self.file_type, attachments=attachments)

    def _read_extraction(self, store: Store, extraction: ExtractRequest) -> Given:
        schema_file = read_document(store, extraction.schema_sha256)
        guidelines_file = read_document(store, extraction.guidelines_sha256) if extraction.guidelines_sha256 else b""
        schema = read_json(userfiles.decode(schema_file, "The schema"))
        if not isinstance(schema, dict):
            raise DocumentError("odd_schema", "The schema is not a JSON object. Write one.")
        guidelines = userfiles.decode(guidelines_file, "The guidelines").strip()
        if extraction.parse_id:
            data, file_type = read_text(store, self.request.run_id, extraction.text_sha256).encode(), filetypes.TEXT
        else:
            data, file_type = read_document(store, self.request.document_sha256), self.file_type
        return Given(data, file_type, schema, guidelines, instruction_bytes(len(schema_file), len(guidelines_file)))


class Measures:
    """What must be known of a document before it is paid for. Every arm and repeat asks, so it is cached."""

    def __init__(self, tools: Tools) -> None:
        self._tools = tools
        self._found: dict[tuple[str, str], asyncio.Future[Any]] = {}

    async def size(self, given: Given) -> tuple[int, int]:
        """The pages, and the bytes of text that a model may be charged for."""
        pages, text_bytes = await self._once(given.file_type, partial(filetypes.measure, given.file_type), given.data)
        return pages, text_bytes + given.instruction_bytes

    async def page_sizes(self, given: Given) -> list[tuple[float, float]]:
        return await self._once("page sizes", page_sizes, given.data)

    async def _once(self, name: str, function: Callable[[bytes], Result], data: bytes) -> Result:
        key = name, await asyncio.to_thread(identity.sha256, data)
        if key not in self._found:
            if len(self._found) >= _MEASURES_KEPT:
                del self._found[next(iter(self._found))]
            self._found[key] = asyncio.ensure_future(self._tools.in_worker(function, data))
            self._found[key].add_done_callback(partial(self._forget_failure, key))
        result: Result = (await asyncio.shield(self._found[key])).result
        return result

    def _forget_failure(self, key: tuple[str, str], found: asyncio.Future[Any]) -> None:
        if found.cancelled() or found.exception():
            self._found.pop(key, None)


def environment() -> str:
    """Names the place where this gateway runs. Times are ranked only within one place."""
    return settings.text("PARSEFLEET_ENVIRONMENT") or _machine()


@cache
def _machine() -> str:
    """The processor and its count. The host's name is left out, since it would travel with every report."""
    processor = platform.machine()
    with contextlib.suppress(OSError):
        if named := re.search(r"^model name\s*: (.+)", Path("/proc/cpuinfo").read_text(), re.MULTILINE):
            processor = " ".join(named[1].split())
    return f"{os.cpu_count()} × {processor}"
