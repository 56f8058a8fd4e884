"""Runs LibreOffice and Chromium for the Jobs and the scorer, whose image has neither. Nothing is stored."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from parsefleet import limits
from parsefleet.errors import InputError
from parsefleet.printing import katex, libreoffice
from parsefleet.processes.cleanup import temporary_folder
from parsefleet.v1.gateway_pb2 import PrintWordFilesRequest, PrintWordFilesResponse, RenderFormulasResponse

_IDLE_SECONDS = 60
_MAX_FILES = 100


class Formulas:
    """One browser, which starts with the first formula and ends once it is idle."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1)  # Playwright needs one thread to itself.
        self._stack = contextlib.ExitStack()
        self._browser: katex.Browser | None = None
        self._idle: asyncio.TimerHandle | None = None

    async def render(self, formulas: Sequence[str]) -> RenderFormulasResponse:
        loop = asyncio.get_running_loop()
        if self._idle:
            self._idle.cancel()
        self._idle = loop.call_later(_IDLE_SECONDS, self._thread.submit, self._end_browser)
        return await loop.run_in_executor(self._thread, self._render, formulas)

    async def close(self) -> None:
        if self._idle:
            self._idle.cancel()
            await asyncio.wrap_future(self._thread.submit(self._end_browser))
        self._thread.shutdown()

    def _render(self, formulas: Sequence[str]) -> RenderFormulasResponse:
        if not self._browser:
            if lacking := katex.missing():
                return RenderFormulasResponse(lacking=lacking)
            self._browser = katex.Browser(self._stack)
        try:
            return RenderFormulasResponse(katex_version=self._browser.version, json=self._browser.render(formulas))
        except Exception:
            self._end_browser()  # The next call gets a new one.
            raise

    def _end_browser(self) -> None:
        self._browser = None
        with contextlib.suppress(Exception):  # One that has crashed cannot be closed.
            self._stack.close()


class WordFiles:
    """Prints one batch at a time, since LibreOffice shares the pod's memory with the parsers."""

    def __init__(self) -> None:
        self._turn = asyncio.Lock()

    async def print(self, pieces: AsyncIterator[PrintWordFilesRequest]) -> PrintWordFilesResponse:
        try:
            soffice = libreoffice.find_libreoffice()
        except InputError as error:
            return PrintWordFilesResponse(lacking=str(error))
        with temporary_folder() as folder:
            if not (files := await _receive(pieces, folder)):
                return PrintWordFilesResponse()
            async with self._turn:
                return await asyncio.to_thread(_print, soffice, files)


async def _receive(pieces: AsyncIterator[PrintWordFilesRequest], folder: Path) -> list[Path]:
    files: list[Path] = []
    async for piece in pieces:
        if piece.index == len(files) < _MAX_FILES:
            files.append(folder / f"{piece.index}.docx")
        elif not files or piece.index != len(files) - 1:
            raise InputError(f"Send at most {_MAX_FILES} files, in the order of their `index`, from 0.")
        with files[-1].open("ab") as file:
            file.write(piece.content)
            limits.check_size("A Word file", file.tell())
    return files


def _print(soffice: str, files: list[Path]) -> PrintWordFilesResponse:
    libreoffice.print_pdfs(soffice, files, files[0].parent / "profile")
    pdfs = (file.with_suffix(".pdf") for file in files)
    return PrintWordFilesResponse(pdfs=[pdf.read_bytes() if pdf.exists() else b"" for pdf in pdfs])
