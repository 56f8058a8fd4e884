"""Writes results to standard output, or to the place that --out names."""

import mimetypes
import os
import sys
from dataclasses import dataclass
from pathlib import Path

from typer import BadParameter

from parsefleet.errors import InputError
from parsefleet.text.phrases import suggest
from parsefleet_api.files import write_files
from parsefleet_api.progress import print_notice
from parsefleet_cli import console
from parsefleet_cli.streams import print_document

JUNIT = "junit"

_FORMAT_BY_SUFFIX = {
    **{".md": "md", ".markdown": "md", ".json": "json", ".csv": "csv", ".html": "html", ".htm": "html"},
    **{".xml": JUNIT, ".junit": JUNIT},
}
_GATE_FORMATS = ("table", "md", "json", "csv", "html", JUNIT)
# Python's own table of media types adds to these, but lacks many of them.
_FOREIGN_SUFFIXES = {
    *(".pdf", ".doc", ".docx", ".odt", ".rtf", ".ppt", ".pptx", ".odp", ".epub", ".tex", ".rst", ".adoc", ".ipynb"),
    *(".xls", ".xlsx", ".xlsm", ".xlsb", ".ods", ".numbers", ".tsv", ".parquet", ".arrow", ".feather", ".avro"),
    *(".xhtml", ".sarif", ".yaml", ".yml", ".toml", ".jsonl", ".ndjson", ".sql", ".db", ".sqlite"),
    *(".png", ".jpg", ".jpeg", ".webp", ".svg", ".pkl"),
    *(".zip", ".tar", ".gz", ".tgz", ".bz2", ".xz", ".zst", ".7z", ".rar"),
}


@dataclass(frozen=True)
class Output:
    """The flags --format, --out and --json, as they were given."""

    format_: str | None
    out: Path | None
    as_json: bool

    @property
    def format(self) -> str:
        if self.as_json:
            if self.format_ not in (None, "json"):
                raise BadParameter(f"give --json or --format {self.format_}, not both.")
            return "json"
        suffix = self.out.suffix.lower() if self.out else ""
        return self.format_ or _FORMAT_BY_SUFFIX.get(suffix, "table")


def layout_of(output: Output, of_gate: bool = False) -> tuple[str, int]:
    """Returns the format and the width to ask for. It refuses now what could not be written later."""
    if output.format == JUNIT and not of_gate:
        raise InputError(
            "JUnit XML says what passed and what failed, so only a gate writes it: "
            "parsefleet gate RUN --baseline BASELINE --out gate.xml. Without a baseline, give --min-score."
        )
    if of_gate and output.format not in _GATE_FORMATS:  # The scorer would say so only after the run was paid for.
        raise InputError(f"There is no format {output.format!r}. {suggest(output.format, _GATE_FORMATS)}")
    if output.out is None and output.format == "html" and sys.stdout.isatty():
        raise InputError("HTML is not for a terminal. Give --out report.html, and open that file.")
    if output.out:
        _require_fitting_name(output.out, output.format)
        if not os.path.isdir(output.out.parent):  # noqa: PTH112  `Path.is_dir` raises for a name that is too long.
            raise InputError(f"There is no folder {output.out.parent}. Make it, or give another --out.")
        if os.path.isdir(output.out):  # noqa: PTH112
            raise InputError(f"{output.out} is a folder. Give --out a file's name.")
    return output.format, 0 if output.out else console.table_width()


def _require_fitting_name(out: Path, format_: str) -> None:
    suffix = out.suffix.lower()
    if suffix in _FORMAT_BY_SUFFIX:
        if (promised := _FORMAT_BY_SUFFIX[suffix]) != format_:
            raise InputError(f"{out} is named as {promised}, but would hold {format_}. Change its name or the format.")
    elif suffix in _FOREIGN_SUFFIXES or mimetypes.MimeTypes().types_map[True].get(suffix, "text/plain") != "text/plain":
        raise InputError(
            f"parsefleet writes no {suffix} files. Give --out a name that ends in .txt, .md, .json, .csv or .html. "
            "A spreadsheet opens the CSV, and a browser prints the HTML as a PDF."
        )


def require_folder_name(out: Path) -> None:
    """Refuses, for a command that writes a folder, a new name such as `bundle.zip`."""
    suffix = out.suffix.lower()
    if (suffix in _FOREIGN_SUFFIXES or suffix in _FORMAT_BY_SUFFIX) and not os.path.isdir(out):  # noqa: PTH112
        raise InputError(f"This command writes a folder, and not a {suffix} file. Give --out a name without {suffix}.")


def deliver(text: str, output: Output) -> None:
    if output.out:
        write_files({output.out: text.encode()})
        print_notice(f"Wrote {output.out}.")
    elif output.format in ("html", JUNIT):
        print_document(text)
    else:
        print(text, end="", flush=True)
