"""Draws pages from a folder's documents: one from each, then a second from each, and so on.

Documents, and each one's pages, are in the order of a hash of their content. So a larger sample starts as a smaller
one, a file's name changes nothing, and a new file only takes its own turns. Answers are stored by page, and this is
what lets them serve the next run. A change to the order would cost users their answers.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from itertools import count, islice

from parsefleet import identity
from parsefleet.datasets import DatasetFiles
from parsefleet.errors import DocumentError, InputError
from parsefleet.formats.filetypes import WORD
from parsefleet.progress import Progress
from parsefleet_suites.unlabelled.folder.pages import PdfMaker, Source
from parsefleet_suites.unlabelled.folder.survey import Found, Survey, reason_of

_FILES_PER_BATCH = 25  # LibreOffice starts once for each batch.
_PAGES_PER_CALL = 100  # So that a worker's memory and its time limit do not depend on a document's length.


@dataclass(eq=False)
class _Deck:
    """One document's pages, shuffled."""

    document: Found
    pages: int
    untried: list[int] | None = None
    """None until the document is first drawn from."""
    drawn: list[Source] = field(default_factory=list)
    unfit: int = 0
    """The pages that were blank or damaged."""
    is_damaged: bool = False

    @property
    def size(self) -> int:
        """The most pages that it may yet give."""
        return self.pages if self.untried is None else len(self.drawn) + len(self.untried)


class Sampler:
    """Opens only the documents that it draws from. It adds those that then prove unfit to the survey's `skipped`."""

    def __init__(self, files: DatasetFiles, survey: Survey, maker: PdfMaker, threads: int, progress: Progress) -> None:
        self._files, self._skipped, self._maker = files, survey.skipped, maker
        self._threads, self._progress = threads, progress
        ordered = sorted(survey.documents, key=lambda document: identity.digest("sample", document.sha256))
        self._decks = [_Deck(document, document.pages) for document in ordered]

    def pages(self, size: int) -> list[Source]:
        """Returns the first pages of the order, and one more if the folder has it."""
        while True:  # A blank page, or a Word file's true length, changes whose turn it is.
            turns = list(islice(self._turns(), size + 1))
            shares = Counter(deck for deck, _ in turns)
            short = [deck for deck, share in shares.items() if len(deck.drawn) < share]
            total = min(len(turns), size)
            if not short:
                if total:
                    self._progress.update("draw", total, total)
                return [deck.drawn[index] for deck, index in turns]
            for _ in self._work_on(short, partial(self._draw, shares)):
                done = sum(min(len(deck.drawn), share) for deck, share in shares.items())
                self._progress.update("draw", min(done, total - 1), total)

    def whole_documents(self, size: int) -> list[Source]:
        """Returns the first documents of the order, and one more if the folder has it."""
        sources: list[Source] = []
        decks, total = iter(self._decks), min(len(self._decks), size)
        while batch := list(islice(decks, size + 1 - len(sources))):
            for done in self._work_on(batch, self._take_whole):
                self._progress.update("draw", min(len(sources) + done, total), total)
            sources += [source for deck in batch for source in deck.drawn]
        return sources

    def _turns(self) -> Iterator[tuple[_Deck, int]]:
        decks = self._decks
        for index in count():
            if not (decks := [deck for deck in decks if deck.size > index]):
                return
            yield from ((deck, index) for deck in decks)

    def _work_on(self, decks: Sequence[_Deck], work: Callable[[_Deck], None]) -> Iterator[int]:
        """Works on a batch of documents at a time, and yields how many are done."""
        for first in range(0, len(decks), _FILES_PER_BATCH):
            batch = decks[first : first + _FILES_PER_BATCH]
            unopened = [deck.document for deck in batch if deck.untried is None]
            self._maker.print_all([document for document in unopened if document.kind == WORD])
            pool = ThreadPoolExecutor(self._threads)
            try:
                list(pool.map(partial(self._attempt, work), batch))
            finally:
                pool.shutdown(cancel_futures=True)
            yield first + len(batch)

    def _attempt(self, work: Callable[[_Deck], None], deck: _Deck) -> None:
        path, sha256 = deck.document.path, deck.document.sha256
        try:
            if deck.untried is None:
                deck.pages = self._maker.page_count(deck.document)
                deck.untried = sorted(range(1, deck.pages + 1), key=lambda page: identity.digest(sha256, page))
            work(deck)
        except InputError as error:
            deck.untried, deck.drawn = [], []
            self._skipped[path] = reason_of(error, self._files, path)
        if not (deck.size or deck.is_damaged):
            self._skipped.setdefault(path, "It is blank.")

    def _take_whole(self, deck: _Deck) -> None:
        deck.untried, deck.drawn = [], self._maker.whole(deck.document, deck.pages)

    def _draw(self, shares: Mapping[_Deck, int], deck: _Deck) -> None:
        """Tries a document's next pages, until it has given its share or has none left."""
        while deck.untried and len(deck.drawn) < shares[deck]:
            # The more were blank, the more are tried at once, so that a long blank file is opened only a few times.
            batch = min(shares[deck] - len(deck.drawn) + deck.unfit, _PAGES_PER_CALL)
            numbers, deck.untried = deck.untried[:batch], deck.untried[batch:]
            sound = self._sound_pages(deck, numbers)
            deck.drawn += sound
            deck.unfit += len(numbers) - len(sound)

    def _sound_pages(self, deck: _Deck, numbers: list[int]) -> list[Source]:
        """Leaves out a damaged page alone, so that its document's other pages stay in a larger sample."""
        try:
            return self._maker.pages(deck.document, numbers, deck.pages)
        except DocumentError as error:
            if deck.pages == 1 or error.reason == "timeout":
                raise
            if len(numbers) == 1:
                self._skipped[f"{deck.document.path}, page {numbers[0]}"] = str(error)
                deck.is_damaged = True
                return []
        return [source for number in numbers for source in self._sound_pages(deck, [number])]
