"""The forge from end to end: read each Word file, print it, check the print, and write questions about it."""

import contextlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path

from parsefleet.errors import DocumentError, InputError
from parsefleet.formats import userfiles
from parsefleet.formats.office_package import Package
from parsefleet.pdf.document import producer_of
from parsefleet.printing import libreoffice
from parsefleet.printing.cleaning import PLAIN, SIMPLER_COPIES
from parsefleet.printing.printable import printable_copy
from parsefleet.processes.cleanup import temporary_folder
from parsefleet.processes.workers import Workers
from parsefleet.progress import Progress
from parsefleet_strike.text_layer.reader import read_pages
from parsefleet_suites.redline.forge.edits import MarkedText
from parsefleet_suites.redline.forge.output import DatasetWriter, ForgeLog, Included, LeftOut, Paired, new_dataset
from parsefleet_suites.redline.forge.printout import Checked, Printout
from parsefleet_suites.redline.forge.questions import Question, make_questions, questions_across
from parsefleet_suites.redline.forge.quotations import Quoter
from parsefleet_suites.redline.forge.redline import Mark, Redline, paragraphs
from parsefleet_suites.redline.forge.revisions import read_redline
from parsefleet_suites.redline.forge.scanning import Scans
from parsefleet_suites.redline.forge.sources import Contract, Names, Source, find_sources, pair_by_list, pair_by_name
from parsefleet_suites.redline.synthetic.recipe import Recipe

_CONTRACTS_PER_PRINT = 6  # LibreOffice takes over a second to start.
_SHARE_ACROSS_DRAFTS = 1 / 3  # Of a later draft's questions, at most.


@dataclass(frozen=True)
class Draft:
    """One Word file on its way through the forge."""

    id: str
    source: Source
    original: bytes
    printable: bytes
    redline: Redline

    def without_strikes(self) -> DocumentError | None:
        """Returns the error to give if nothing in it is struck, and else None."""
        marks = {
            piece.mark
            for paragraph in paragraphs(self.redline.blocks)
            for piece in paragraph.pieces
            if piece.text.strip()
        }
        if any(mark.struck for mark in marks):
            return None
        lacks = (
            "tracked insertions, but no deleted text" if Mark.INSERTED in marks else "no tracked changes to its text"
        )
        return DocumentError("no_changes", f"It has {lacks}. Use a draft whose deletions are not yet accepted.")


@dataclass(frozen=True)
class PrintedDraft:
    """A draft with a PDF that has been checked against it."""

    draft: Draft
    pdf: bytes
    pages: int
    producer: str
    printed_from: str | None
    printout: Printout
    checked: Checked

    @cached_property
    def quoter(self) -> Quoter:
        return Quoter(MarkedText(self.checked.redline), self.printout)


def _check_print(draft: Draft, printed: Path, printed_from: str | None, workers: Workers) -> PrintedDraft:
    """Compares a draft with its PDF, and raises DocumentError if nothing of the PDF can be trusted.

    `printed` is where LibreOffice's PDF is, unless the user has their own.
    """
    own_pdf = draft.source.own_pdf()
    if not own_pdf and not printed.exists():
        raise DocumentError(
            "not_printed",
            "LibreOffice could not print it, nor a cleaned copy. Check that Writer is installed, or put Word's own "
            "PDF beside the file.",
        )
    pdf = userfiles.read_file(own_pdf or printed)
    try:
        pages = workers.run(read_pages, pdf).result
        if own_pdf and all(page.is_scan or not page.lines for page in pages):
            raise DocumentError("no_text_layer", "It is a scan, or has no text. Export it from Word, or move it away.")
    except DocumentError as error:
        raise DocumentError(error.reason, f"{own_pdf.name}: {error}" if own_pdf else str(error)) from error
    printout = Printout(pages, own_pdf.name if own_pdf else None)
    checked = printout.check(draft.redline)
    return PrintedDraft(draft, pdf, len(pages), workers.run(producer_of, pdf).result, printed_from, printout, checked)


def _may_gain(best: PrintedDraft | None, copy_name: str | None) -> bool:
    """Whether to print from this copy. A plain one loses the layout, so a few passages are not worth it."""
    if best is None:
        return True
    return best.checked.is_mostly_left_out if copy_name == PLAIN else best.checked.faults > 0


@dataclass(frozen=True)
class Options:
    max_questions: int
    scans: Scans | None
    replace: bool = False
    word: bool = True
    """Whether the dataset gets a copy of each Word file."""


def forge(
    paths: Iterable[Path], out: Path, progress: Progress, options: Options, draft_list: Path | None = None
) -> ForgeLog:
    """Writes a dataset from these Word files.

    A file that cannot be used is left out and logged. Raises InputError if that leaves none.
    """
    sources = find_sources(paths)
    contracts = pair_by_list(sources, draft_list) if draft_list else pair_by_name(sources, progress.notice)
    with new_dataset(out, options.replace) as writer:
        return _fill(writer, contracts, ForgeLog(scans=options.scans), options, progress)


def forge_synthetic(recipe: Recipe, out: Path, progress: Progress, options: Options) -> ForgeLog:
    """Writes synthetic contracts as Word files, and a dataset from them."""
    libreoffice.find_libreoffice()
    with new_dataset(out, options.replace) as writer:
        sources = []
        for name, data in recipe.word_files():
            sources.append(Source(writer.add_word_file(name, data), name))
            progress.update("write", len(sources), recipe.files)
        log = ForgeLog(synthetic=recipe, scans=options.scans)
        return _fill(writer, pair_by_name(sources, progress.notice), log, options, progress)


def _fill(
    writer: DatasetWriter, contracts: list[Contract], log: ForgeLog, options: Options, progress: Progress
) -> ForgeLog:
    """Forges the contracts batch by batch, and finishes the dataset."""
    files = sum(len(contract.drafts) for contract in contracts)
    with (
        temporary_folder() as scratch,
        contextlib.closing(Workers(1)) as workers,
    ):
        job = _Forge(writer, log, scratch, workers, options)
        progress.update("forge", 0, files)
        for first in range(0, len(contracts), _CONTRACTS_PER_PRINT):
            for _ in job.take(contracts[first : first + _CONTRACTS_PER_PRINT]):
                progress.update("forge", len(log.documents), files, len(log.left_out))
    if not log.documents:
        reasons = "".join(f"\n  {entry.file}: {entry.message}" for entry in log.left_out)
        raise InputError(f"No file could be used, so no dataset was written.{reasons}")
    log.left_out.sort(key=lambda entry: entry.file)
    writer.finish(log)
    return log


class _Forge:
    """Takes contracts through every step, and logs what became of each file."""

    def __init__(self, writer: DatasetWriter, log: ForgeLog, scratch: Path, workers: Workers, options: Options) -> None:
        self._writer = writer
        self._log = log
        self._scratch = scratch
        self._workers = workers
        self._options = options
        self._names = Names()
        self._first_with_text: dict[int, str] = {}

    def take(self, contracts: list[Contract]) -> Iterator[None]:
        """Forges a batch of contracts, which LibreOffice prints together. Yields whenever there is progress to show."""
        read = [self._read(contract) for contract in contracts]
        printed = self._print([draft for drafts in read for draft in drafts])
        yield
        for contract, drafts in zip(contracts, read, strict=True):
            self._add(contract, [printed[draft.id] for draft in drafts if draft.id in printed])
            yield

    def _read(self, contract: Contract) -> list[Draft]:
        drafts = []
        ids = self._names.for_drafts(contract.title, len(contract.drafts))
        for document, source in zip(ids, contract.drafts, strict=True):
            with self._leaving_out(source):
                original = userfiles.read_file(source.path)
                copy = printable_copy(Package(original))
                draft = Draft(document, source, original, copy, read_redline(Package(copy)))
                # A clean draft can still show what a term was before, or after, another draft's change.
                if len(ids) == 1 and (fault := draft.without_strikes()):
                    raise fault
                self._refuse_twin(draft)
                drafts.append(draft)
        return drafts

    def _refuse_twin(self, draft: Draft) -> None:
        """Refuses a copy of an earlier file, which would count as a second contract and make the intervals too
        narrow.
        """
        text = hash(tuple(piece for paragraph in paragraphs(draft.redline.blocks) for piece in paragraph.pieces))
        if twin := self._first_with_text.get(text):
            raise DocumentError("duplicate", f"It has the same text and changes as {twin}.")
        self._first_with_text[text] = draft.source.name

    def _print(self, drafts: list[Draft]) -> dict[str, PrintedDraft]:
        """Returns each draft's best print, by its id. A faulty one is printed again from a simpler copy."""
        best: dict[str, PrintedDraft] = {}
        errors: dict[str, InputError] = {}
        for copy_name in (None, *SIMPLER_COPIES):
            possible = [draft for draft in drafts if not (copy_name and draft.source.own_pdf())]
            waiting = [draft for draft in possible if _may_gain(best.get(draft.id), copy_name)]
            self._print_copies([draft for draft in waiting if not draft.source.own_pdf()], copy_name)
            for draft in waiting:
                pdf = self._copy(draft, copy_name).with_suffix(".pdf")
                try:
                    made = _check_print(draft, pdf, copy_name, self._workers)
                except InputError as error:
                    errors[draft.id] = error
                    continue
                if draft.id not in best or made.checked.faults < best[draft.id].checked.faults:
                    best[draft.id] = made
        for draft in (draft for draft in drafts if draft.id not in best):
            self._leave_out(draft.source, errors[draft.id])
        return best

    def _print_copies(self, drafts: list[Draft], copy_name: str | None) -> None:
        copies = []
        for draft in drafts:
            with contextlib.suppress(DocumentError):  # It then has no print from this copy.
                data = SIMPLER_COPIES[copy_name](Package(draft.printable)) if copy_name else draft.printable
                self._copy(draft, copy_name).parent.mkdir(exist_ok=True)
                self._copy(draft, copy_name).write_bytes(data)
                copies.append(self._copy(draft, copy_name))
        if copies:
            libreoffice.print_pdfs(libreoffice.find_libreoffice(), copies, self._scratch / "profile")

    def _copy(self, draft: Draft, copy_name: str | None) -> Path:
        return self._scratch / (copy_name or "printable") / f"{draft.id}.docx"

    def _add(self, contract: Contract, prints: list[PrintedDraft]) -> None:
        """Asks about each of a contract's drafts and across them, and writes the drafts."""
        most, scans = self._options.max_questions, self._options.scans
        printed: list[PrintedDraft] = []
        questions: dict[str, list[Question]] = {}
        scanned: dict[str, bytes] = {}
        for made in prints:
            with self._leaving_out(made.draft.source):
                questions[made.draft.id] = make_questions(made.quoter, most)
                if scans:
                    scanned[made.draft.id] = scans.of(made.draft.id, made.pdf, self._workers)
                printed.append(made)
        across: dict[str, tuple[str, list[Question]]] = {}
        for earlier, later in pairwise(printed):
            if found := questions_across(earlier.quoter, later.quoter, max(int(most * _SHARE_ACROSS_DRAFTS), 1)):
                across[later.draft.id] = earlier.draft.id, found
                questions[later.draft.id] = make_questions(later.quoter, most - len(found))
        compared = {*across, *(earlier_id for earlier_id, _ in across.values())}
        kept = []
        for made in printed:
            draft = made.draft
            if draft.id not in compared and (fault := draft.without_strikes()):
                self._leave_out(draft.source, fault)
            else:
                self._write(made, scanned.get(draft.id), questions[draft.id], *across.get(draft.id, ("", [])))
                kept.append(draft.source.name)
        if len(kept) > 1:
            self._log.drafts.append(Paired(kept, contract.paired_by, sum(len(found) for _, found in across.values())))

    def _write(
        self, made: PrintedDraft, scan: bytes | None, own: list[Question], earlier_id: str, across: list[Question]
    ) -> None:
        draft, checked = made.draft, made.checked
        word = draft.original if self._options.word else None
        self._writer.add_document(draft.id, checked.redline, made.pdf, scan, word)
        self._writer.add_questions([draft.id], own, scanned=bool(scan))
        self._writer.add_questions([earlier_id, draft.id], across, scanned=bool(scan))
        self._log.documents.append(
            Included(
                id=draft.id,
                file=draft.source.name,
                pages=made.pages,
                questions=len(own) + len(across),
                own_pdf=bool(draft.source.own_pdf()),
                printed_by=made.producer,
                printed_from=made.printed_from,
                struck_words=checked.struck_words,
                left_out_passages=checked.misprints,
                stray_strikes=checked.redline.stray_strikes,
            )
        )

    @contextlib.contextmanager
    def _leaving_out(self, source: Source) -> Iterator[None]:
        """Logs an InputError as the reason why this file is left out, and goes on."""
        try:
            yield
        except InputError as error:
            self._leave_out(source, error)

    def _leave_out(self, source: Source, error: InputError) -> None:
        reason = error.reason if isinstance(error, DocumentError) else "unreadable"
        self._log.left_out.append(LeftOut(source.name, reason, str(error)))
