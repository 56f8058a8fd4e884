"""Prints Word files with this machine's LibreOffice or, if it has none, with the gateway's."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from parsefleet import limits
from parsefleet.errors import InputError, UnavailableError
from parsefleet.printing import libreoffice
from parsefleet.rpc.gateway_programs import RemoteGateway, remote_gateway
from parsefleet.v1.gateway_pb2 import PrintWordFilesRequest, PrintWordFilesResponse

_BATCH_BYTES = 20 * limits.MB  # The PDFs come back in one message.

Printer = Callable[[list[Path]], None]
"""Writes NAME.pdf beside each NAME.docx that can be printed."""


class NoPrinterError(InputError):
    """LibreOffice is not installed."""


def find_printer() -> Printer:
    """Raises NoPrinterError with how to install LibreOffice. A gateway that does not answer is another error."""
    try:
        return partial(_print_here, libreoffice.find_libreoffice())
    except InputError as error:
        if not (gateway := remote_gateway()):
            raise NoPrinterError(str(error)) from error
    if lacking := _send(gateway, []).lacking:
        raise NoPrinterError(f"At the gateway: {lacking}")
    return partial(_print_at, gateway)


def _print_here(soffice: str, files: list[Path]) -> None:
    libreoffice.print_pdfs(soffice, files, files[0].parent / "profile")


def _print_at(gateway: RemoteGateway, files: list[Path]) -> None:
    for batch in _batches(files):
        reply = _send(gateway, batch)
        if reply.lacking:
            raise UnavailableError(f"Give all the gateway's replicas the same image. At one of them: {reply.lacking}")
        for file, pdf in zip(batch, reply.pdfs, strict=True):
            if pdf:
                file.with_suffix(".pdf").write_bytes(pdf)


def _batches(files: list[Path]) -> Iterator[list[Path]]:
    batch: list[Path] = []
    for file in files:
        if batch and sum(one.stat().st_size for one in (*batch, file)) > _BATCH_BYTES:
            yield batch
            batch = []
        batch.append(file)
    yield batch


def _send(gateway: RemoteGateway, files: Sequence[Path]) -> PrintWordFilesResponse:
    pieces = [
        PrintWordFilesRequest(index=index, content=piece)
        for index, file in enumerate(files)
        for piece in limits.pieces(file.read_bytes())
    ]
    return gateway.call(lambda stub: stub.PrintWordFiles(iter(pieces)))
