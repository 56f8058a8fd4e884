"""Writes a forged dataset in OB-LegalQA's layout, with its two views. It appears whole, or not at all."""

import json
import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path

import parsefleet
from parsefleet.errors import InputError
from parsefleet.network.hosts import DESTINATIONS_FILE
from parsefleet.processes.cleanup import temporary_folder
from parsefleet.text.markup import Span, write_spans
from parsefleet_suites.redline.dataset import (
    FORGE_LOG_PATH,
    VIEWS,
    DocumentRow,
    QuestionRow,
    view_path,
    word_path,
    write_rows,
)
from parsefleet_suites.redline.forge.keys import TaskType
from parsefleet_suites.redline.forge.printout import Misprint
from parsefleet_suites.redline.forge.questions import Question
from parsefleet_suites.redline.forge.redline import Block, Paragraph, Redline, Role, Table, paragraphs
from parsefleet_suites.redline.forge.scanning import Scans, scan_path
from parsefleet_suites.redline.strikes import LEFT_OUT_END, LEFT_OUT_START, REMOVED_NOTE, STRAY_STRIKES
from parsefleet_suites.redline.synthetic.recipe import Recipe

WORD_FOLDER = "synthetic_docx"
_OWN_ENTRIES = {"data", "documents", "documents_scanned", "views", FORGE_LOG_PATH}


@dataclass(frozen=True)
class Included:
    id: str
    file: str
    pages: int
    questions: int
    own_pdf: bool
    printed_by: str
    printed_from: str | None
    """Which of the simpler copies, if LibreOffice failed on the usual one."""
    struck_words: int
    """Those on which parsers are scored."""
    left_out_passages: list[Misprint]
    stray_strikes: list[str]


@dataclass(frozen=True)
class Paired:
    files: list[str]
    """Oldest first."""
    paired_by: str
    questions: int


@dataclass(frozen=True)
class LeftOut:
    file: str
    reason: str
    message: str


@dataclass
class ForgeLog:
    """What forge.json holds: how the dataset was made, and what became of each file."""

    forged_by: str = f"parsefleet {parsefleet.__version__}"
    synthetic: Recipe | None = None
    scans: Scans | None = None
    task_types: dict[str, int] = field(default_factory=dict)
    documents: list[Included] = field(default_factory=list)
    drafts: list[Paired] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)


class DatasetWriter:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._rows: list[QuestionRow] = []
        self._documents: list[DocumentRow] = []
        self._asked = Counter[str]()

    def add_word_file(self, name: str, data: bytes) -> Path:
        self._write(f"{WORD_FOLDER}/{name}", data)
        return self._root / WORD_FOLDER / name

    def add_document(self, document: str, redline: Redline, pdf: bytes, scan: bytes | None, word: bytes | None) -> None:
        path = f"documents/{document}.pdf"
        self._documents.append(DocumentRow(id=document, pdf=[path], pdf_scanned=[scan_path(document)] if scan else []))
        self._write(path, pdf)
        if word:
            self._write(word_path(path), word)
        if scan:
            self._write(scan_path(document), scan)
        for view in VIEWS:
            self._write(view_path(document, view), write_view(redline, view).encode())

    def add_questions(self, documents: list[str], questions: list[Question], scanned: bool) -> None:
        """Adds a row for each question. They are numbered under the last of the documents."""
        for question in questions:
            self._asked[documents[-1]] += 1
            row = QuestionRow(
                id=f"{documents[-1]}-{self._asked[documents[-1]]:03d}",
                task_type=question.keys.task_type.value,
                question=question.text,
                answer=question.keys.answer,
                answer_detail=question.keys.detail,
                documents=documents,
                pdf=[f"documents/{document}.pdf" for document in documents],
                pdf_scanned=[scan_path(document) for document in documents if scanned],
                match_correct=question.keys.correct,
                match_stale=question.keys.stale,
                match_fused=question.keys.fused,
                tags=[question.term.value],
            )
            self._rows.append(row)

    def finish(self, log: ForgeLog) -> None:
        log.task_types = {kind.value: sum(row.task_type == kind for row in self._rows) for kind in TaskType}
        asked = {document for row in self._rows for document in row.documents}
        for path, data in write_rows([*self._rows, *(row for row in self._documents if row.id not in asked)]).items():
            self._write(path, data)
        self._write(FORGE_LOG_PATH, f"{json.dumps(asdict(log), indent=2)}\n".encode())

    def _write(self, path: str, data: bytes) -> None:
        (self._root / path).parent.mkdir(exist_ok=True)
        (self._root / path).write_bytes(data)


@contextmanager
def new_dataset(out: Path, replace: bool) -> Iterator[DatasetWriter]:
    """Yields a writer, and puts its files in `out` if the block ends well.

    It builds in a hidden folder within `out`, which may be a mount point.
    """
    try:
        old = _replaceable_entries(out, replace)
        made = not out.exists()
        out.mkdir(parents=True, exist_ok=True)
        try:
            with temporary_folder(out, hidden=True) as scratch:
                yield DatasetWriter(scratch)
                if (scratch / WORD_FOLDER).exists() and (out / WORD_FOLDER).exists():
                    old.append(out / WORD_FOLDER)  # Else it stays, since it may be what was just forged.
                for entry in old:
                    if entry.is_dir():
                        shutil.rmtree(entry)
                    else:
                        entry.unlink()
                # The rows go last: without them the folder is no dataset.
                for entry in sorted(scratch.iterdir(), key=lambda entry: entry.name == "data"):
                    entry.rename(out / entry.name)
        finally:
            if made and not any(out.iterdir()):
                out.rmdir()
    except OSError as error:
        raise InputError(
            f"{error.filename or out} cannot be written: {error.strerror}. Check its permissions and the free space."
        ) from error


def _replaceable_entries(out: Path, replace: bool) -> list[Path]:
    """Returns what an earlier forge left in `out`. Raises InputError if the folder may not be written to."""
    if out.is_file():
        raise InputError(f"{out} is a file. Give --out a new or empty folder.")
    entries = [entry for entry in out.iterdir() if not entry.name.startswith(".")] if out.exists() else []
    entries = [entry for entry in entries if entry.name != DESTINATIONS_FILE]
    if not entries:
        return []
    if not (out / FORGE_LOG_PATH).exists():
        raise InputError(f"{out} is not empty, and forge did not make it. Give --out a new or empty folder.")
    if not replace:
        raise InputError(f"{out} already holds a forged dataset. Give --out another folder, or add --replace.")
    return [entry for entry in entries if entry.name in _OWN_ENTRIES]


def write_view(redline: Redline, view: str) -> str:
    """Writes a reference text: `oracle` marks every strike, and `blind` leaves struck text in, unmarked."""
    texts = [_block(block, marked=view == "oracle") for block in redline.blocks]
    if view == "oracle" and redline.stray_strikes:
        texts.append(STRAY_STRIKES.format(" ".join(redline.stray_strikes)))
    return "\n\n".join(text for text in texts if text) + "\n"


def _block(block: Block, marked: bool) -> str:
    if isinstance(block, Table):
        return _table(block, marked)
    text = _inline(block, marked)
    if block.is_running:
        return f"<{block.role.value}>{text}</{block.role.value}>"
    if block.role is Role.REMOVED_NOTE and marked:
        return f"{REMOVED_NOTE} {text}"
    return f"{'#' * block.heading_level} {text}" if text and block.heading_level else text


def _table(table: Table, marked: bool) -> str:
    rows = [
        ["<br>".join(text for paragraph in paragraphs(cell) if (text := _inline(paragraph, marked))) for cell in row]
        for row in table.rows
    ]
    rows = [row for row in rows if any(row)]
    if not rows:
        return ""
    width = max(map(len, rows))
    rows.insert(1, ["---"] * width)
    return "\n".join(f"| {' | '.join(row + [''] * (width - len(row)))} |" for row in rows)


def _inline(paragraph: Paragraph, marked: bool) -> str:
    text = write_spans(Span(span.text, span.struck and marked) for span in paragraph.spans())
    return f"{LEFT_OUT_START}{text}{LEFT_OUT_END}" if marked and paragraph.left_out else text
