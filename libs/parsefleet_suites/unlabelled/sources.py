"""Fetches a case's PDF and its arms' boxes, and finds on which page of a whole document some words are."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Sequence

from parsefleet.formats.filetypes import PICTURES, picture_as_pdf
from parsefleet.markdown.reading import RUN_WORDS, Reading, Words, read_words, runs_of
from parsefleet.processes.workers import Workers
from parsefleet.records.runs import Case
from parsefleet.units import SOURCE
from parsefleet.v1.records_pb2 import Block
from parsefleet_suites.unlabelled.contest import Contest, page_key
from parsefleet_suites.unlabelled.wording import Mention

_LEAST_WORDS = 10  # A scan's text layer may hold a stamp or a page number.
_VOTERS = 5  # Words on each side.


def source_of(contest: Contest, case: Case, workers: Workers) -> bytes:
    """Returns what the arms were given for a case, as a PDF."""
    key = page_key(case)
    entry = next(entry for entry in contest.entries if key in entry.case_ids)
    document = entry.work.files[entry.case_ids[key], SOURCE]
    source = entry.records.document(document.sha256)
    return workers.run(picture_as_pdf, source).result if document.file_type in PICTURES else source


def blocks_of(contest: Contest, case: Case) -> list[Block]:
    """Returns the blocks of every arm that gave any for a case, in an order that the arms' own does not affect."""
    key = page_key(case)
    holders = {
        record.blocks_sha256: entry.records
        for entry in contest.entries
        for arm in entry.columns
        if key in entry.case_ids
        for unit in entry.work.parses[arm, entry.case_ids[key]]
        if (record := entry.records.parse_results.get(unit.id)) and record.blocks_sha256
    }
    return [block for sha256 in sorted(holders) for block in holders[sha256].blocks(sha256).blocks]


class PageFinder:
    """Finds an output's words among a document's pages.

    A page's text is its text layer, or else what arms' blocks or form feeds give it. With none of those, the pages are
    taken to be equally full.
    """

    def __init__(self, pages: int, layer: Sequence[str], blocks: Sequence[Block], texts: Sequence[str | None]) -> None:
        self._count = pages
        parsed = defaultdict(list)
        for block in blocks:
            parsed[block.page].append(block.markdown)
        for text in sorted({text for text in texts if text}):
            if len(pieces := text.removesuffix("\n").removesuffix("\f").split("\f")) == pages:
                for number, piece in enumerate(pieces, 1):
                    parsed[number].append(piece)
        self._pages: dict[Words, list[int]] = defaultdict(list)
        for number in range(1, pages + 1):
            words = read_words(layer[number - 1]) if number <= len(layer) else ()
            if len(words) < _LEAST_WORDS:
                words += read_words("\n\n".join(parsed[number]))
            for run in {*zip(words), *runs_of(words)}:
                self._pages[run].append(number)
        self._anchors: dict[Reading, list[tuple[int, int]]] = {}

    def page_of(self, mentions: Sequence[Mention]) -> int:
        """Returns the page, from 1, on which most outputs' words start."""
        votes = Counter(map(self._page_of, mentions))
        return min(votes, key=lambda page: (-votes[page], page), default=1)

    def _page_of(self, mention: Mention) -> int:
        reading, start, stop = mention
        if reading not in self._anchors:
            self._anchors[reading] = self._anchors_in(reading.words)
        anchors = self._anchors[reading]
        at = bisect_left(anchors, (start, 0))
        votes: dict[int, float] = defaultdict(float)
        for place, page in anchors[max(at - _VOTERS, 0) : at + _VOTERS]:
            votes[page] += 1 / (1 + max(place - stop + 1, start - place, 0)) ** 2
        near = max(votes, key=votes.__getitem__, default=1 + self._count * start // (len(reading.words) + 1))
        # If some page has the words, the nearest such page is shown, so that a yes can be seen.
        own = self._pages.get(tuple(reading.words[start:stop][:RUN_WORDS]), [near])
        at = bisect_left(own, near)
        return min(own[max(at - 1, 0) : at + 1], key=lambda page: abs(page - near))

    def _anchors_in(self, words: Sequence[str]) -> list[tuple[int, int]]:
        """Returns the place and the page of each word that only one page has, alone or within a run of three."""
        pages: dict[int, int] = {}
        for runs in (zip(words), runs_of(words)):
            for place, run in enumerate(runs):
                if len(found := self._pages.get(run, [])) == 1:
                    pages.update(dict.fromkeys(range(place, place + len(run)), found[0]))
        return sorted(pages.items())
