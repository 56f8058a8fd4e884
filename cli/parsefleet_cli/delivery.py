"""Hands a report over, on standard output or in the file that --out names."""

import sys
from pathlib import Path

from parsefleet.errors import InputError
from parsefleet_cli import console
from parsefleet_cli.flags import Shown


def layout_of(shown: Shown) -> tuple[str, int]:
    """The format and the width to ask for. It refuses now what could not be delivered."""
    if shown.out is None and shown.format == "html" and sys.stdout.isatty():
        raise InputError("HTML is not for a terminal. Give --out report.html, and open that file.")
    if shown.out and not shown.out.parent.is_dir():
        raise InputError(f"There is no folder {shown.out.parent}. Make it, or give another --out.")
    return shown.format, 0 if shown.out else console.table_width()


def deliver(text: str, out: Path | None) -> None:
    if out is None:
        print(text, end="", flush=True)
        return
    try:
        out.write_text(text, "utf-8", newline="")
    except OSError as error:
        raise InputError(f"{out} cannot be written: {error.strerror}. Give another --out.") from error
    console.tell(f"Wrote {out}.")
