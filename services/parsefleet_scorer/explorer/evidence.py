"""The parts that show a case: its evidence, and the whole page that some suites show beside it."""

import contextlib
import json
import zlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from functools import cached_property, lru_cache
from itertools import groupby
from typing import Any

from parsefleet import identity
from parsefleet.pdf.crops import MEDIA_TYPE
from parsefleet.processes.workers import Workers
from parsefleet.records.cache import Memo
from parsefleet.text.phrases import count
from parsefleet_scorer.board.build import Board, Source
from parsefleet_scorer.explorer.parts import Budget, as_json, data_url, key_of, packed, size_in_file, unpacked
from parsefleet_scorer.explorer.pictures import Painter, Picture
from parsefleet_scorer.render.data import dumps
from parsefleet_suites import find_suite
from parsefleet_suites.evidence import ArmEvidence, Evidence, Outcome, Overlay, Sheet, Spot
from parsefleet_suites.suite import ArmScores

_MIN_CASE_BYTES = 8_000  # With a picture. No more cases are looked up than could fit at this size.
_LEFT_OUT = "The picture was left out, to keep this file small."


def case_part_name(board: Board, case_id: str) -> str:
    return f"case-{key_of(board.lane, case_id)}"


def _page_part_name(board: Board, case_id: str) -> str:
    """A page is named after a case on it. In a file that is the first, and all the others share it."""
    return f"page-{key_of(board.lane, case_id)}"


@dataclass(frozen=True)
class Packed:
    """The evidence that fits in a file."""

    parts: dict[str, str]
    """By name."""
    notice: str | None
    """Says what does not fit."""
    unpictured: list[str]
    """The names of the cases whose pictures do not."""
    request: str = ""
    """A digest of the room and of the order of the cases, which is all that it follows from beside the scores."""


class CaseParts:
    """Gives the parts of one board or lane: from the evidence that its last file kept, or else made when asked for."""

    def __init__(self, board: Board, workers: Workers) -> None:
        assert board.source
        self._board, self._source, self._painter = board, board.source, Painter(board.source.records, workers)
        ids = {case.id for arm in board.scores.arms for case in arm.cases}
        self._ids = {key_of(board.lane, id_): id_ for id_ in ids}
        self._evidence = lru_cache(maxsize=4)(self._explain)  # A case's page is asked for just after it.

    def part(self, name: str) -> dict[str, Any] | None:
        kind, _, key = name.partition("-")
        if kind not in ("case", "page") or key not in self._ids:
            return None
        id_ = self._ids[key]
        page = _page_part_name(self._board, id_)  # Its own, so that any scorer can make it from the name alone.
        if packed_case := self._kept.get(case_part_name(self._board, id_)):
            case = unpacked(packed_case)
            if "page" not in case:
                return case if kind == "case" else None
            return case | {"page": page} if kind == "case" else unpacked(self._kept[case["page"]])
        evidence = self._evidence(id_)
        if kind == "page":
            return self._painter.page({id_: evidence.overlay}) if evidence.overlay else None
        return _Case(evidence).part(self._painter.crops(evidence.spots), page if evidence.overlay else None)

    @cached_property
    def _kept(self) -> dict[str, str]:
        """The packed parts that lack nothing."""
        kept = _recalled(_memo(self._board))
        return {name: kept.parts[name] for name in kept.parts.keys() - kept.unpictured} if kept else {}

    def _explain(self, case_id: str) -> Evidence:
        return next(iter(_explained(self._board, self._source, {case_id})), Evidence(case_id, []))


class _Case:
    """A case's evidence while it waits for its pictures. Its text is compressed, since a whole board's is large."""

    def __init__(self, evidence: Evidence) -> None:
        self.id = evidence.case_id
        self.spots = evidence.spots
        self.overlay = evidence.overlay
        self._text = zlib.compress(as_json({"facts": evidence.facts, "arms": evidence.arms}), 1)

    def part(self, pictures: Sequence[Picture], page: str | None = None) -> dict[str, Any]:
        """`pictures` are those of its spots, and `page` names the part that has its whole page."""
        spots = [
            _spot_data(spot, crop)
            for spot, crop in zip(self.spots, pictures, strict=True)
            if not (spot.optional and isinstance(crop, str))
        ]
        text: dict[str, Any] = json.loads(zlib.decompress(self._text))
        return text | {"spots": spots} | ({"page": page} if page else {})


def pack_evidence(board: Board, room_bytes: int, workers: Workers) -> Packed:
    """Packs as much evidence as fits in `room_bytes`. Text comes before pictures, and useful cases before the rest.

    A large run keeps the result, for its next file and for its served page.
    """
    if board.source is None:
        return Packed({}, "This report is private, so its cases have scores but no evidence.", [])
    ids, painter = _most_useful_first(board), Painter(board.source.records, workers)
    if room_bytes < _MIN_CASE_BYTES:
        return Packed({}, _size_notice(len(ids), 0, board.scores.plain_case_noun), [])
    # Three digits, so that a sentence more or less on the page leaves the same room.
    room_bytes -= room_bytes % 10 ** (len(str(room_bytes)) - 3)
    request, memo = identity.digest(room_bytes, ids), _memo(board)
    if (kept := _recalled(memo)) and kept.request == request:
        return kept
    parts, unpictured = _pack(board, board.source, ids, Budget(room_bytes), painter)
    left_out = sum(case_part_name(board, id_) not in parts for id_ in ids)
    made = Packed(parts, _size_notice(left_out, len(unpictured), board.scores.plain_case_noun), unpictured, request)
    if memo and not painter.has_failed:
        memo.keep(json.dumps(asdict(made)).encode())
    return made


def _memo(board: Board) -> Memo | None:
    """Where a board's or a lane's evidence is kept. None if its scores are not."""
    if not (board.source and board.source.stamp):
        return None
    name = f"evidence-{key_of(board.report['scoring'], board.lane)}"
    suite = find_suite(board.manifest.suite)
    modules = __name__, find_suite.__module__, suite.score.__module__
    return board.source.records.memo(name, board.source.stamp, *modules)


def _recalled(memo: Memo | None) -> Packed | None:
    return Packed(**json.loads(kept)) if memo and (kept := memo.recall()) else None


def _pack(
    board: Board, source: Source, ids: Sequence[str], budget: Budget, painter: Painter
) -> tuple[dict[str, str], list[str]]:
    """Makes and packs the evidence of these cases, in this order. Returns the parts, and those that lack pictures."""
    wanted = ids[: budget.bytes_left // _MIN_CASE_BYTES]
    by_id, pictures = _with_pictures(map(_Case, _explained(board, source, set(wanted))), painter)
    shares_pages = any(case.overlay for case in by_id.values())
    if shares_pages and (rest := set(ids[len(wanted) :])):  # With no picture of its own, a case is much smaller.
        by_id |= {case.case_id: _Case(case) for case in _explained(board, source, rest)}
    cases = {case_part_name(board, id_): by_id[id_] for id_ in ids if id_ in by_id}
    return _with_pages(board, cases, budget, painter) if shares_pages else _with_crops(cases, budget, pictures)


def _with_pictures(cases: Iterable[_Case], painter: Painter) -> tuple[dict[str, _Case], dict[str, list[Picture]]]:
    """Returns the cases and the pictures of their spots, by id. Workers cut them while later cases are being made."""
    cuts = []
    with ThreadPoolExecutor(painter.threads) as pool:
        for _, group in groupby(cases, lambda case: {spot.sha256 for spot in case.spots}):
            neighbours = list(group)
            spots = [spot for case in neighbours for spot in case.spots]
            cuts.append((neighbours, pool.submit(painter.crops, spots)))
    by_id, pictures = {}, {}
    for neighbours, cut in cuts:
        in_order = iter(cut.result())
        for case in neighbours:
            by_id[case.id], pictures[case.id] = case, [next(in_order) for _ in case.spots]
    return by_id, pictures


def _with_crops(
    cases: Mapping[str, _Case], budget: Budget, pictures: Mapping[str, Sequence[Picture]]
) -> tuple[dict[str, str], list[str]]:
    """Packs cases that show strips of pages. Returns their parts, and the names of those that lack their pictures."""
    parts = _that_fit({name: packed(case.part([_LEFT_OUT] * len(case.spots))) for name, case in cases.items()}, budget)
    unpictured = []
    for name, bare in list(parts.items()):
        whole = packed(cases[name].part(pictures[cases[name].id]))
        if budget.take(len(whole) - len(bare)):
            parts[name] = whole
        else:
            unpictured.append(name)
    return parts, unpictured


def _with_pages(
    board: Board, cases: Mapping[str, _Case], budget: Budget, painter: Painter
) -> tuple[dict[str, str], list[str]]:
    """Packs cases that share whole pages. Returns the parts of both, and the names of the cases that lack their page.

    The cases that some parser failed go in first, with their pages.
    """
    sharing: dict[Sheet, dict[str, Overlay]] = defaultdict(dict)
    for case in cases.values():
        if case.overlay:
            sharing[case.overlay.sheet][case.id] = case.overlay
    pages = {_page_part_name(board, next(iter(shared))): shared for shared in sharing.values()}
    page_of = {case_part_name(board, id_): page for page, shared in pages.items() for id_ in shared}
    failed = _failed(board)
    parts: dict[str, str] = {}
    for failing in (True, False):
        group = [name for name, case in cases.items() if (case.id in failed) == failing]
        added = _that_fit({name: packed(cases[name].part([], page_of[name])) for name in group}, budget)
        parts |= added
        needed = list(dict.fromkeys(page_of[name] for name in added if page_of[name] not in parts))
        with contextlib.closing(painter.packed_pages([pages[page] for page in needed])) as drawn:
            for page, part in zip(needed, drawn, strict=True):
                if not budget.take(size_in_file(page, part)):
                    break
                parts[page] = part
    return parts, [name for name in cases if name in parts and page_of[name] not in parts]


def _that_fit(parts: Mapping[str, str], budget: Budget) -> dict[str, str]:
    return {name: part for name, part in parts.items() if budget.take(size_in_file(name, part))}


def _parsers(board: Board) -> list[ArmScores]:
    return [arm for arm in board.scores.arms if not board.rows[arm.arm]["reference"]] or board.scores.arms


def _failed(board: Board) -> set[str]:
    return {case.id for arm in _parsers(board) for case in arm.cases if case.score not in (None, 1)}


def _most_useful_first(board: Board) -> list[str]:
    """Orders the case ids: first the critical ones that fail and those that the best arm fails, then by lowest score.

    Those that no parser has a score for come last. Without labels, those on which parsers differ most come first.
    """
    scores = defaultdict(list)
    parsers = _parsers(board)
    best = next((arm.arm for arm in parsers if board.rows[arm.arm]["best"]), None)
    urgent, scored = set(), set()
    for arm in parsers:
        for case in arm.cases:
            scores[case.id].append(case.score or 0)
            if case.score is not None:
                scored.add(case.id)
            if case.score != 1 and (case.about.critical or arm.arm == best):
                urgent.add(case.id)
    if board.scores.review:
        return sorted(scores, key=lambda id_: min(scores[id_]) - max(scores[id_]))
    return sorted(scores, key=lambda id_: (id_ not in scored, id_ not in urgent, sum(scores[id_])))


def _explained(board: Board, source: Source, case_ids: set[str]) -> Iterable[Evidence]:
    """The suite's evidence for these cases. For a suite without `explain`, it is each case's fields."""
    if explain := find_suite(board.manifest.suite).explain:
        return explain(source.run, source.records, board.scores, case_ids)
    arms = defaultdict(list)
    for arm in board.scores.arms:
        for case in (case for case in arm.cases if case.id in case_ids):
            passed = None if case.score is None else case.score == 1
            verdict = {None: "unscored", True: "passed", False: "failed"}[passed]
            fields = dumps(case.fields) if case.fields else ""
            arms[case.id].append(ArmEvidence(arm.arm, [], [Outcome("", verdict, fields, passed)]))
    return [Evidence(id_, arm_evidence) for id_, arm_evidence in arms.items()]


def _spot_data(spot: Spot, crop: Picture) -> dict[str, str | None]:
    if isinstance(crop, str):
        return {"label": spot.label, "picture": None, "note": crop}
    picture = data_url(MEDIA_TYPE, crop.picture)
    return {"label": f"{spot.label}, page {crop.page}", "picture": picture, "note": spot.note}


def _size_notice(without_any: int, without_pictures: int, noun: str) -> str | None:
    left_out = []
    if without_any:
        left_out.append(f"the evidence of {count(without_any, noun)}")
    if without_pictures:
        left_out.append(f"the page pictures of {count(without_pictures, noun)}")
    if not left_out:
        return None
    return (
        f"To stay within its size, this file leaves out {' and '.join(left_out)}. Those that most arms pass are "
        "dropped first. PARSEFLEET_EXPLORER_MB sets the size, and `report --cases --json` has every answer."
    )
