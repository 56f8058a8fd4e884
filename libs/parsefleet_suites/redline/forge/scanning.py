"""Makes the scanned split."""

import contextlib
import json
import zlib
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

from parsefleet.datasets import open_dataset
from parsefleet.errors import InputError
from parsefleet.pdf.scan import QUALITIES, scanned_copy
from parsefleet.processes.workers import Workers
from parsefleet.progress import Progress
from parsefleet.text.phrases import suggest
from parsefleet_suites.redline.dataset import FORGE_LOG_PATH, read_rows, write_rows


@dataclass(frozen=True)
class Scans:
    """How to simulate scans."""

    quality: str = "clean"
    seed: int = 0

    def __post_init__(self) -> None:
        if self.quality not in QUALITIES:
            raise InputError(f"There is no scan quality {self.quality!r}. {suggest(self.quality, QUALITIES)}")

    def of(self, document: str, pdf: bytes, workers: Workers) -> bytes:
        """Returns a PDF as a scan. Each document gets its own skew and noise, whatever others are forged with it."""
        seed = zlib.crc32(f"{self.seed} {document}".encode())
        return workers.run(partial(scanned_copy, quality=self.quality, seed=seed), pdf).result


def scan_path(document: str) -> str:
    return f"documents_scanned/{document}.pdf"


def copy_with_scans(dataset: Path, copy: Path, scans: Scans, progress: Progress) -> None:
    """Copies a dataset that was forged without scans. The copy has only the scanned split."""
    rows = read_rows(open_dataset(str(dataset))).values()
    pdfs = {document: path for row in rows for document, path in zip(row.documents, row.pdf, strict=True)}
    scanned = [row.model_copy(update={"pdf": [], "pdf_scanned": list(map(scan_path, row.documents))}) for row in rows]
    log = json.loads((dataset / FORGE_LOG_PATH).read_bytes()) | {"scans": asdict(scans)}
    files = {f"views/{view.name}": view.read_bytes() for view in (dataset / "views").iterdir()}
    files |= write_rows(scanned)
    files[FORGE_LOG_PATH] = json.dumps(log).encode()
    with contextlib.closing(Workers(1)) as workers:
        for done, (document, path) in enumerate(pdfs.items(), 1):
            files[scan_path(document)] = scans.of(document, (dataset / path).read_bytes(), workers)
            progress.update("scan", done, len(pdfs))
    for path, data in files.items():
        (copy / path).parent.mkdir(parents=True, exist_ok=True)
        (copy / path).write_bytes(data)
