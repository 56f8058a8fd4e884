"""The evidence behind each document's score: the page, where each output differs, and what each difference cost."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Mapping
from functools import lru_cache
from itertools import groupby

from parsefleet.markdown.alignment import equal_pairs
from parsefleet.markdown.document import Document
from parsefleet.markdown.words import words_of
from parsefleet.pdf.geometry import Box
from parsefleet.records.kinds import succeeded
from parsefleet.records.runs import Run, RunRecords
from parsefleet.text.phrases import count, listed
from parsefleet.units import SOURCE, ParseUnit
from parsefleet.v1.records_pb2 import ParseRecord
from parsefleet_suites.dpbench.grading import DocumentGrader
from parsefleet_suites.dpbench.strict.grade import READING_ORDER, Grade
from parsefleet_suites.evidence import ArmEvidence, Evidence, Fault, Outcome, Overlay, RawExcerpt, Sheet
from parsefleet_suites.suite import CaseScore, Scores, Setback
from parsefleet_suites.units import Work

_MOST_FAULTS = 60
_MOST_RUNNING_LINES = 6
_LONGEST_VALUE = 200
_CONTEXT = 5  # Words on each side of a difference.
_LONGEST_EXCERPT = 1_500
_TABLE_TAG = r"</?(?:t[dhr]|table|thead|tbody|tfoot)\b[^<>]*>"
_PIECE = re.compile(rf"(?:{_TABLE_TAG}\s*)+|\|[\s|]*|(?:(?!{_TABLE_TAG})[^\s|])+\s*|\s+", re.IGNORECASE)


def explain(run: Run, records: RunRecords, scores: Scores, case_ids: set[str]) -> Iterator[Evidence]:
    work = Work(run)
    is_strict = scores.columns[0].key == READING_ORDER
    cases = {(arm.arm, case.id): case for arm in scores.arms for case in arm.cases}
    failures: dict[tuple[str, str], Counter[Setback]] = defaultdict(Counter)
    for arm in scores.arms:
        for failure in arm.failures:
            failures[arm.arm, failure.document][failure] += 1
    for id_ in (id_ for id_ in work.cases if id_ in case_ids):
        reference = DocumentGrader(id_, work, records, "strict").reference
        parses = {arm.arm: _successes(work.parses[arm.arm, id_], records) for arm in scores.arms}
        marker, arms = _Marker(reference.document), []
        for arm in scores.arms:
            case, texts = cases[arm.arm, id_], dict.fromkeys(parse.text_sha256 for parse in parses[arm.arm])
            grades = [reference.grade(records.text(sha256)) for sha256 in texts]
            parts = {column.title: case.fields[column.key] for column in scores.columns}
            known = {title: value for title, value in parts.items() if value is not None}
            outcomes = _outcomes(case, known, failures[arm.arm, id_], len(grades))
            if not grades:
                arms.append(ArmEvidence(arm.arm, [], outcomes))
                continue
            worst = min(grades, key=lambda grade: grade.score)
            faults = _faults(worst) if is_strict else _published_faults(known)
            arms.append(ArmEvidence(arm.arm, _excerpts(marker, worst), outcomes, faults))
        facts = [("Reference", _summary(reference.document))]
        if is_strict and (running := list(dict.fromkeys(reference.running_lines))):
            facts.append(("Running text, free to keep or drop", listed(running, _MOST_RUNNING_LINES)))
        if (pages := max((parse.page_count for repeats in parses.values() for parse in repeats), default=0)) > 1:
            facts.append(("Pages", f"{pages:,}, of which the first is shown"))
        source = work.files.get((id_, SOURCE))
        boxes = {arm: _first_page_boxes(repeats[0], records) for arm, repeats in parses.items() if repeats}
        yield Evidence(id_, arms, facts, overlay=Overlay(Sheet(source.sha256 if source else None, boxes=boxes)))


def _successes(units: list[ParseUnit], records: RunRecords) -> list[ParseRecord]:
    return [record for unit in units if (record := records.parses.get(unit.id)) and succeeded(record)]


def _first_page_boxes(parse: ParseRecord, records: RunRecords) -> list[Box]:
    blocks = records.blocks(parse.blocks_sha256).blocks if parse.blocks_sha256 else []
    return [(one.box[0], one.box[1], one.box[2], one.box[3]) for one in blocks if one.box and one.page == 1]


def _summary(document: Document) -> str:
    sizes = {"word": len(document.words), "table": len(document.tables), "heading": len(document.headings)}
    return listed([count(size, noun) for noun, size in sizes.items()])


def _outcomes(case: CaseScore, parts: Mapping[str, float], failures: Counter[Setback], texts: int) -> list[Outcome]:
    outcomes = [Outcome("", one.reason, one.message, False, times) for one, times in failures.items()]
    if case.score is None:
        return outcomes or [Outcome("", "unscored", "", None)]
    if outcomes and not texts:
        return outcomes
    figures = " · ".join(f"{title} {value:.1%}" for title, value in parts.items())
    if texts > 1:
        figures += f". The repeats gave {texts} different outputs, and the worst is shown."
    return [Outcome("", "correct" if case.score == 1 else "differs", figures, case.score == 1), *outcomes]


def _excerpts(reference: "_Marker", grade: Grade) -> list[RawExcerpt]:
    if not (grade.missing or grade.extra):
        return []
    return [
        reference.excerpt("The reference, marked where the output differs", grade.missing),
        _Marker(grade.output).excerpt("The output, marked where the reference differs", grade.extra),
    ]


def _faults(grade: Grade) -> list[Fault]:
    """Lists the differences, the costliest first."""
    losses = sorted(grade.losses(), key=lambda loss: -loss[1])
    faults = [
        Fault(one.place, one.kind, _shortened(one.expected), _shortened(one.actual), points)
        for one, points in losses[:_MOST_FAULTS]
    ]
    if rest := losses[_MOST_FAULTS:]:
        faults.append(Fault(f"{len(rest):,} more", "", "", "", math.fsum(points for _, points in rest)))
    return faults


def _published_faults(parts: Mapping[str, float]) -> list[Fault]:
    """Lists what each metric took off the score. They do not say where."""
    lost = {title: value for title, value in parts.items() if value < 1}
    return [Fault(title, "", "1", f"{value:.3f}", (1 - value) / len(parts)) for title, value in lost.items()]


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]} …"


class _Marker:
    """Marks some of a document's words in its text as it was written."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._pieces: list[str] = []
        self._piece_of: dict[int, int] = {}

    def excerpt(self, label: str, words: set[int]) -> RawExcerpt:
        if not words:
            return RawExcerpt(label, (), "Nowhere.")
        if not self._pieces:
            self._locate_words()
        marked = {self._piece_of[word] for word in words if word in self._piece_of}
        return RawExcerpt(label, tuple(self._around(marked)))

    def _locate_words(self) -> None:
        read = list(map(_read_piece, _PIECE.findall(self._document.text)))
        self._pieces = [shown for shown, _ in read]
        found = [(word, number) for number, (_, words) in enumerate(read) for word in words]
        pairs = equal_pairs(self._document.words, [word for word, _ in found])
        self._piece_of = {word: found[index][1] for word, index in pairs}
        # A word that a hyphen parts is in neither of its pieces. It gets the piece after that of the word before it.
        for word in range(len(self._document.words)):
            self._piece_of.setdefault(word, min(self._piece_of.get(word - 1, -1) + 1, len(self._pieces) - 1))

    def _around(self, marked: Container[int]) -> Iterator[tuple[str, bool]]:
        room = _LONGEST_EXCERPT
        for is_marked, run in groupby(range(len(self._pieces)), marked.__contains__):
            numbers = list(run)
            pieces = [self._pieces[number] for number in numbers]
            after_mark = _CONTEXT if numbers[0] else 0
            before_mark = _CONTEXT if numbers[-1] < len(self._pieces) - 1 else 0
            if len(pieces) > after_mark + before_mark and not is_marked:
                pieces[after_mark : len(pieces) - before_mark] = ["… "]
            text = "".join(pieces)
            if len(text) > room:
                yield from ((text[:room], is_marked), (" …", False))
                return
            room -= len(text)
            yield text, is_marked


@lru_cache(maxsize=2**14)  # Every arm's output has much the same.
def _read_piece(piece: str) -> tuple[str, list[str]]:
    """Returns a piece as it is shown, and its words. A table's tags are shown as borders, and only rows end a line."""
    if re.match(_TABLE_TAG, piece, re.IGNORECASE):
        return "\n" if re.search(r"</?t(?:r|able)\b", piece, re.IGNORECASE) else " | ", []
    shown = re.sub(
        r"\s+", lambda space: "\n" if "\n" in space[0] and "|" in piece else " ", re.sub("---+", "---", piece)
    )
    word = piece.rstrip().rstrip(".,")
    return shown, [word.lower()] if word.isascii() and word.isalpha() else words_of(piece)
