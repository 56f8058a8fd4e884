"""Gathers the evidence for the explorer's cases, and keeps it within a size."""

import base64
import contextlib
import gzip
import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

from parsefleet.errors import ParsefleetError
from parsefleet.filetypes import PICTURES, picture_as_pdf
from parsefleet.pdf.crops import MEDIA_TYPE, Crop, carried_over, cut_pictures, find_passages, page_sizes
from parsefleet.pdf.workers import PdfWorkers
from parsefleet.records.runs import RunRecords
from parsefleet_scorer.board import Board, Source
from parsefleet_scorer.wording import count
from parsefleet_suites import find_suite
from parsefleet_suites.evidence import ArmEvidence, Evidence, Outcome, Spot

_WRAPPING_BYTES = 80  # Of the element that holds a case's evidence.
_LEAST_CASE_BYTES = 8_000  # With a picture. No more cases are looked up than could fit at this size.
_NOT_FOUND = "This passage could not be placed on a page: no text layer of these pages has it, and no arm gave its box."
_LEFT_OUT = "The picture was left out, to keep this file small."

_Picture = Crop | str
"""A string says why there is none."""


@dataclass(frozen=True)
class Packed:
    by_case: dict[str, str]
    """JSON, in gzip, in base64."""
    notice: str | None


def pack_evidence(board: Board, room_bytes: int) -> Packed:
    """Text comes before pictures, and the cases that part the arms come before the rest."""
    if board.source is None:
        return Packed({}, "This report is private, so its cases have scores but no evidence.")
    ids = _most_telling_first(board)
    wanted = ids[: max(room_bytes, 0) // _LEAST_CASE_BYTES]
    found = {one.case_id: one for one in _explained(board, board.source, set(wanted))} if wanted else {}
    packed: dict[str, str] = {}
    for id_ in (id_ for id_ in wanted if id_ in found):
        text = _packed(found[id_], [_LEFT_OUT] * len(found[id_].spots))
        if len(text) + _WRAPPING_BYTES <= room_bytes:
            packed[id_] = text
            room_bytes -= len(text) + _WRAPPING_BYTES
    pictures = iter(_pictures([spot for id_ in packed for spot in found[id_].spots], board.source.records))
    unpictured = 0
    for id_, text in packed.items():
        whole = _packed(found[id_], [next(pictures) for _ in found[id_].spots])
        if len(whole) - len(text) <= room_bytes:
            packed[id_] = whole
            room_bytes -= len(whole) - len(text)
        else:
            unpictured += 1
    return Packed(packed, _notice(len(ids) - len(packed), unpictured, board.scores.case_noun))


def _most_telling_first(board: Board) -> list[str]:
    scores = defaultdict(list)
    parsers = [arm for arm in board.scores.arms if not board.rows[arm.arm]["reference"]] or board.scores.arms
    best = next((arm.arm for arm in parsers if board.rows[arm.arm]["best"]), None)
    urgent = set()
    for arm in parsers:
        for case in arm.cases:
            scores[case.id].append(case.score or 0)
            if case.score != 1 and (case.about.critical or arm.arm == best):
                urgent.add(case.id)
    return sorted(scores, key=lambda id_: (id_ not in urgent, sum(scores[id_])))


def _explained(board: Board, source: Source, case_ids: set[str]) -> Iterable[Evidence]:
    if explain := find_suite(board.manifest.suite).explain:
        return explain(source.run, source.records, board.scores, case_ids)
    arms = defaultdict(list)
    for arm in board.scores.arms:
        for case in (case for case in arm.cases if case.id in case_ids):
            passed = None if case.score is None else case.score == 1
            verdict = {None: "unscored", True: "passed", False: "failed"}[passed]
            fields = json.dumps(case.fields, ensure_ascii=False) if case.fields else ""
            arms[case.id].append(ArmEvidence(arm.arm, [], [Outcome("", verdict, fields, passed)]))
    return [Evidence(id_, found) for id_, found in arms.items()]


def _pictures(spots: Sequence[Spot], records: RunRecords) -> list[_Picture]:
    by_file = defaultdict(list)
    for spot in spots:
        by_file[spot.sha256].append(spot)
    with contextlib.closing(PdfWorkers()) as workers, ThreadPoolExecutor(workers.count) as pool:
        cut = dict(zip(by_file, map(iter, pool.map(partial(_cut, workers, records), by_file.values())), strict=True))
    return [next(cut[spot.sha256]) for spot in spots]


def _cut(workers: PdfWorkers, records: RunRecords, spots: Sequence[Spot]) -> list[_Picture]:
    """The spots are of one file. A file that cannot be drawn costs only its own pictures."""
    try:
        source = records.document(spots[0].sha256)
        if spots[0].file_type in PICTURES:
            source = workers.run(picture_as_pdf, source).result
        passages = [spot.passage for spot in spots if spot.passage]
        found = {}
        with contextlib.suppress(ParsefleetError):
            text = records.document(spots[0].text_sha256) if spots[0].text_sha256 else source
            located = workers.run(partial(find_passages, passages), text).result
            if spots[0].text_sha256:
                sizes, scan_sizes = (workers.run(page_sizes, one).result for one in (text, source))
                located = [carried_over(one, sizes, scan_sizes) for one in located]
            found = dict(zip(passages, located, strict=True))
        places = [(found.get(spot.passage) if spot.passage else None) or spot.places for spot in spots]
        return [picture or _NOT_FOUND for picture in workers.run(partial(cut_pictures, places), source).result]
    except ParsefleetError as error:
        return [f"The page could not be drawn. {error}"] * len(spots)


def _packed(evidence: Evidence, pictures: Sequence[_Picture]) -> str:
    spots = [
        _shown(spot, crop)
        for spot, crop in zip(evidence.spots, pictures, strict=True)
        if not (spot.optional and isinstance(crop, str))
    ]
    value = {"facts": evidence.facts, "spots": spots, "arms": evidence.arms}
    return _base64(gzip.compress(json.dumps(value, default=vars, separators=(",", ":")).encode(), 6, mtime=0))


def _shown(spot: Spot, crop: _Picture) -> dict[str, str | None]:
    if isinstance(crop, str):
        return {"label": spot.label, "picture": None, "note": crop}
    picture = f"data:{MEDIA_TYPE};base64,{_base64(crop.picture)}"
    return {"label": f"{spot.label}, page {crop.page}", "picture": picture, "note": spot.note}


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _notice(without_any: int, without_pictures: int, noun: str) -> str | None:
    left_out = [f"the evidence of {count(without_any, noun)}"] * bool(without_any)
    left_out += [f"the page pictures of {count(without_pictures, noun)}"] * bool(without_pictures)
    if not left_out:
        return None
    return (
        f"To stay within its size, this file leaves out {' and '.join(left_out)}. Those that most arms pass are "
        "dropped first. PARSEFLEET_EXPLORER_MB sets the size, and `report --cases --json` has every answer."
    )
