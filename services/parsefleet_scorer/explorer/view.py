"""Turns a board into the data that the explorer's scripts take. web/data.d.ts has its types."""

import contextlib
import math
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

from parsefleet.processes.workers import Workers
from parsefleet_scorer.board.build import Board
from parsefleet_scorer.board.cost_and_time import COST_COLUMNS
from parsefleet_scorer.board.ranking import MIN_COMPLETE, Row, is_supported
from parsefleet_scorer.explorer.answer_view import answer_view, assumptions_view
from parsefleet_scorer.explorer.documents import DocumentParts, document_list
from parsefleet_scorer.explorer.drawings import RememberingWorkers
from parsefleet_scorer.explorer.evidence import CaseParts, case_part_name, pack_evidence
from parsefleet_scorer.explorer.fields import FieldParts, fields_data
from parsefleet_scorer.explorer.html import as_script_json
from parsefleet_scorer.explorer.parts import Budget, PartMaker, size_in_file
from parsefleet_scorer.render.page import Page, View
from parsefleet_suites.suite import CaseScore, Column

_ARM_FIELDS = (
    *("arm", "reference", "score", "ci95", "tier", "completion", "coverage", *COST_COLUMNS),
    *("median_seconds", "environment", "best", "within_margin"),
)
_MAX_TITLE_CHARS = 1_000
_FIELDS_SHARE = 0.25
_EVIDENCE_SHARE = 5 / 6  # Of a file, at most. Whole documents get what is left.


def view_frame(kind: str, board: Board, page: Page) -> dict[str, Any]:
    """The fields that the data of every kind of page has."""
    return {
        "kind": kind,
        "title": page.title,
        "warning": page.warning,
        "facts": page.facts,
        "notes": page.notes,
        "private": board.report["private"],
        "headline": board.scores.headline.title,
        "case_noun": board.scores.plain_case_noun,
        "cluster_noun": board.scores.cluster_noun,
        "margin": board.report["margin"],
        "min_complete": MIN_COMPLETE,
        "estimated": board.scores.review is not None,
        "provisional": board.is_provisional,
        "noun": board.noun,
        "assumptions": assumptions_view(board.assumptions),
    }


def shown_figure(row: Row, column: Column) -> float | None:
    """A row's figure in one of the suite's columns. A cost of zero is hidden unless it was billed, since it is not
    free.
    """
    value: float | None = row.get(column.key)
    return None if column.kind == "usd" and not value and row["cost_basis"] != "billed" else value


def shown_columns(board: Board) -> list[Column]:
    """The suite's columns in which some arm has a figure to show."""
    ranking = board.report["ranking"]
    return [column for column in board.scores.columns if any(shown_figure(row, column) is not None for row in ranking)]


def part_makers(board: Board, workers: Workers) -> list[PartMaker]:
    """All that makes the parts of a run's served explorer."""
    assert board.source
    cases = [CaseParts(_without_unsupported(lane), workers) for lane in board.lanes.values()]
    return [*cases, FieldParts(board), DocumentParts(board.source, workers)]


def explorer_view(board: Board, page: Page, room_bytes: int) -> View:
    """The explorer of a run without lanes, with as many parts as fit in `room_bytes`."""
    (data,), parts = _with_parts([(board, page)], room_bytes)
    return View(data, parts)


def lanes_view(lanes: Sequence[tuple[Board, Page]], room_bytes: int) -> View:
    """An explorer for each lane, with as many parts as fit in `room_bytes`."""
    shown, parts = _with_parts(lanes, room_bytes)
    return View({"lanes": [data | {"lane": board.lane} for data, (board, _) in zip(shown, lanes, strict=True)]}, parts)


def _with_parts(lanes: Sequence[tuple[Board, Page]], room_bytes: int) -> tuple[list[dict[str, Any]], dict[str, str]]:
    """Returns each lane's data, and the parts that fit beside them."""
    boards = [_without_unsupported(board) for board, _ in lanes]
    shown = [
        _explorer_data(board, page) | {"answer": answer_view(whole.answer)}
        for board, (whole, page) in zip(boards, lanes, strict=True)
    ]
    budget = Budget(room_bytes - len(as_script_json(shown).encode()))
    # A run that has fields has no lanes, and so one board.
    parts = FieldParts(boards[0]).that_fit(Budget(int(budget.bytes_left * _FIELDS_SHARE)))
    budget.take(sum(size_in_file(name, part) for name, part in parts.items()))
    # The small lanes go first, and leave the room that they do not need to the rest.
    smallest_first = sorted(zip(boards, shown, strict=True), key=lambda lane: len(lane[1]["cases"]))
    with contextlib.closing(_workers_for(boards[0])) as workers:
        for place, (board, data) in enumerate(smallest_first):
            added = _lane_parts(board, data, budget.bytes_left // (len(lanes) - place), workers)
            parts |= added
            budget.take(sum(size_in_file(name, part) for name, part in added.items()))
    return shown, parts


def _workers_for(board: Board) -> Workers:
    may_keep = board.scores.review and board.source and board.source.records.repack
    return RememberingWorkers(board.source.records) if may_keep and board.source else Workers()


def _lane_parts(board: Board, data: dict[str, Any], room_bytes: int, workers: Workers) -> dict[str, str]:
    """Packs the cases' evidence, and then whole documents. Adds the notices of what was left out to `data`."""
    outputs = data["outputs"]
    evidence = pack_evidence(board, int(room_bytes * _EVIDENCE_SHARE) if outputs else room_bytes, workers)
    data["evidence_notice"] = evidence.notice
    if not (outputs and board.source):
        return evidence.parts
    budget = Budget(room_bytes - sum(size_in_file(name, part) for name, part in evidence.parts.items()))
    ids = [document["id"] for document in outputs["documents"]]
    documents, outputs["notice"] = DocumentParts(board.source, workers).pack(ids, budget)
    return evidence.parts | documents


def _without_unsupported(board: Board) -> Board:
    """Drops the arms that are unsupported. The answer names them, and here they would seem to have failed."""
    ranking = [row for row in board.report["ranking"] if is_supported(row)]
    arms = [arm for arm in board.scores.arms if arm.supported]
    return replace(board, report=board.report | {"ranking": ranking}, scores=replace(board.scores, arms=arms))


def _explorer_data(board: Board, page: Page) -> dict[str, Any]:
    scores = board.scores
    cases = list({case.id: case for arm in scores.arms for case in arm.cases}.values())
    named = (id_ for arm in scores.arms for id_ in [*arm.completed, *(failure.document for failure in arm.failures)])
    documents = _numbered([*named, *(id_ for case in cases for id_ in case.about.documents)])
    clusters = _numbered([case.cluster for case in cases])
    tagged = (tag for case in cases for tag in case.about.tags.items())
    tags = list(dict.fromkeys(title for title, values in tagged if values and values != (board.lane,)))
    columns = shown_columns(board)
    return view_frame("explorer", board, page) | {
        "input_formats": board.report.get("input_formats", []),
        "arms": [_arm_data(board, row, cases, documents, columns) for row in board.rows.values()],
        "columns": list(map(asdict, columns)),
        "documents": list(documents),
        "outputs": document_list(board),
        "fields": fields_data(board),
        "tags": tags,
        "cases": [
            {
                "id": case.id,
                "title": case.about.title[:_MAX_TITLE_CHARS],
                "cluster": clusters[case.cluster],
                "documents": [documents[id_] for id_ in case.about.documents],
                "critical": case.about.critical,
                "optional": case.about.optional,
                "tags": [case.about.tags.get(title, ()) for title in tags],
                "part": case_part_name(board, case.id),
            }
            for case in cases
        ],
    }


def _arm_data(
    board: Board, row: Row, cases: Sequence[CaseScore], documents: dict[str, int], columns: list[Column]
) -> Row:
    arm = board.arm(row["arm"])
    by_id = {case.id: case for case in arm.cases}
    scores = [by_id.get(case.id) or CaseScore(case.id, case.cluster, None, 0) for case in cases]
    return {name: row[name] for name in _ARM_FIELDS} | {
        "failures": [
            failure | {"documents": [documents[name] for name in failure["documents"]]} for failure in row["failures"]
        ],
        "columns": {column.key: shown_figure(row, column) for column in columns},
        "doubt": math.hypot(*arm.cases[0].doubt) if arm.cases else 0,
        "scores": [case.score for case in scores],
        "weights": [case.weight for case in scores],
        "items": [case.items for case in scores],
        "completed": [arm.completed.get(document) for document in documents],
    }


def _numbered(names: Sequence[str]) -> dict[str, int]:
    return {name: number for number, name in enumerate(dict.fromkeys(names))}
