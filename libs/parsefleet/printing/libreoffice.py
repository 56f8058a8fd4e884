"""Prints Word files as tagged PDFs with LibreOffice, tracked changes showing."""

import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

from parsefleet import settings
from parsefleet.errors import InputError
from parsefleet.processes import cleanup

_MAC_PATH = "/Applications/LibreOffice.app/Contents/MacOS/soffice"
_SECONDS_PER_FILE = 120
_TIME_STAMPS = re.compile(
    rb"/CreationDate\(D:[^)]*\)|/ID \[ ?<[0-9A-F]{32}>\s*<[0-9A-F]{32}> ?\]|/DocChecksum /[0-9A-F]{32}"
)
_OPTIONS = {
    "UseTaggedPDF": {"type": "boolean", "value": "true"},
    "ExportNotes": {"type": "boolean", "value": "false"},  # Else comments become annotations.
}


def find_libreoffice() -> str:
    """Returns the path of `soffice`, or raises InputError with how to install it."""
    named = settings.text("PARSEFLEET_SOFFICE")
    for candidate in [named] if named else ["soffice", "libreoffice", _MAC_PATH]:
        if found := shutil.which(candidate):
            return found
    raise InputError(
        "Word files are printed with LibreOffice, which was not found. Install it (Debian and Ubuntu: "
        "`apt-get install libreoffice-writer`), or set PARSEFLEET_SOFFICE to its `soffice` program."
    )


def print_pdfs(soffice: str, files: list[Path], profile: Path) -> None:
    """Writes NAME.pdf beside each NAME.docx that LibreOffice can print. Its exit status says nothing."""
    waiting = files
    for file in files:
        file.with_suffix(".pdf").unlink(missing_ok=True)
    while waiting:
        _convert(soffice, waiting, profile)
        # It takes them in order. So the one after the last print failed, and the others may not have had their turn.
        last = max((index for index, file in enumerate(waiting) if _is_printed(file)), default=-1)
        waiting = waiting[last + 2 :]
    cleanup.require_room(files[0].parent)  # Else a file would be left out as one that cannot be printed.
    for pdf in (file.with_suffix(".pdf") for file in files):
        if pdf.exists():
            pdf.write_bytes(_without_time(pdf.read_bytes()))


def _is_printed(file: Path) -> bool:
    return file.with_suffix(".pdf").exists()


def _without_time(pdf: bytes) -> bytes:
    """Blanks a PDF's time stamps, so that equal files give equal bytes. Spaces keep every offset right."""
    return _TIME_STAMPS.sub(lambda stamp: b" " * len(stamp[0]), pdf)


def _convert(soffice: str, files: list[Path], profile: Path) -> None:
    """Runs LibreOffice once over these files, and kills it if one of them takes too long."""
    command = [
        soffice,
        f"-env:UserInstallation={profile.as_uri()}",  # Its own, or an open LibreOffice window would take the job.
        *("--headless", "--norestore", "--convert-to", f"pdf:writer_pdf_Export:{json.dumps(_OPTIONS)}"),
        *("--outdir", str(files[0].parent), *map(str, files)),
    ]
    quiet = subprocess.DEVNULL
    environment = {**os.environ, "TMPDIR": str(files[0].parent)}  # Killed, it leaves copies of the files there.
    process = subprocess.Popen(
        command, stdin=quiet, stdout=quiet, stderr=quiet, env=environment, start_new_session=True
    )
    try:
        with cleanup.killed_with_us(process.pid):
            _wait_while_it_prints(process, files)
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)  # The launcher has children.
            process.wait()


def _wait_while_it_prints(process: subprocess.Popen[bytes], files: list[Path]) -> None:
    printed, deadline = 0, time.monotonic() + _SECONDS_PER_FILE
    while process.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(1)
        if (now_printed := sum(map(_is_printed, files))) > printed:
            printed, deadline = now_printed, time.monotonic() + _SECONDS_PER_FILE
