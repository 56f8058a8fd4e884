"""Each run's own copy of the dataset, marked so that a stand-in can tell whose request it has.

The product sends a vendor nothing that names a run. So each document of each run has pages of a width of its own,
which a part keeps too, and each question ends with the run's id.
"""

import hashlib
import itertools
import re
import shutil
from dataclasses import dataclass

import pymupdf

from tests.support.commands import read_rows, write_rows
from tests.support.pdfs import lengthened
from tests.support.samples import SAMPLE_DATASET
from tests.support.vendors.base import PDF_LOCK

# The last is more than any arm buys at once.
PAGES = {"supply-agreement": 1, "consulting-agreement": 1, "mutual-nda": 3, "office-lease": 17}
QUESTIONS_PER_DOCUMENT = 3

_FIRST_WIDTH, _WIDTH_STEP = 620, 0.125
_MARK = re.compile(rb" Asked by ([a-z]+-\d+)\.")


@dataclass(eq=False)
class Run:
    id: str
    team: str
    vendors: tuple
    abandoned: bool = False
    """Whether its driver was killed, and is not to be started again until the other runs have ended."""
    report: dict | None = None
    """Once it is complete."""


class Workload:
    def __init__(self, folder):
        self._folder = folder
        self._numbers = itertools.count(1)
        self._runs, self._by_width = {}, {}

    def new_run(self, team, vendors):
        """Writes the dataset of a new run, in a folder with the run's id."""
        run = Run(f"{team}-{next(self._numbers)}", team, vendors)
        self._runs[run.id], dataset, rows = run, self._folder / run.id, []
        for folder in ("documents", "views", "data"):
            (dataset / folder).mkdir(parents=True)
        for name, pages in PAGES.items():
            (dataset / f"documents/{name}.pdf").write_bytes(self._marked_pdf(run, name, pages))
            for view in SAMPLE_DATASET.glob(f"views/{name}.*"):
                shutil.copy(view, dataset / "views")
            rows += [row for row in read_rows(SAMPLE_DATASET) if row["documents"] == [name]][:QUESTIONS_PER_DOCUMENT]
        write_rows(dataset, [row | {"question": f"{row['question']} Asked by {run.id}."} for row in rows])
        return run

    def run(self, run_id):
        return self._runs[run_id]

    def owner_of_page(self, width):
        """The run, and the SHA-256 of the whole document."""
        return self._by_width[width]

    def owner_of_prompt(self, body):
        """The run, and the request without its mark."""
        return self._runs[_MARK.search(body)[1].decode()], _MARK.sub(b"", body)

    def _marked_pdf(self, run, name, pages):
        width = _FIRST_WIDTH + len(self._by_width) * _WIDTH_STEP
        original = (SAMPLE_DATASET / f"documents/{name}.pdf").read_bytes()
        with PDF_LOCK, pymupdf.open(stream=lengthened(original, name, pages)) as document:
            for page in document:
                page.set_mediabox(pymupdf.Rect(0, 0, width, page.mediabox.height))
            pdf = document.tobytes(no_new_id=True)
        self._by_width[width] = run, hashlib.sha256(pdf).hexdigest()
        return pdf
