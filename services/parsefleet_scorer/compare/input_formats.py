"""Says whether a parser's result depends on the input format: a Word file, or the PDF printed from it."""

from collections.abc import Iterator
from dataclasses import replace

from parsefleet.errors import InputError
from parsefleet.records.runs import read_manifest, read_state, run_ids
from parsefleet.store import Store
from parsefleet.text.phrases import listed
from parsefleet.v1.run_pb2 import RUN_STATUS_COMPLETE, Manifest
from parsefleet_scorer.board.build import SCANNED, WORD, Board
from parsefleet_scorer.board.ranking import Row
from parsefleet_scorer.compare.overlap import Overlap, require_comparable, require_shared_cases
from parsefleet_scorer.compare.verdicts import pair_verdicts
from parsefleet_scorer.render.wording import points, rate


def find_counterpart(store: Store, manifest: Manifest) -> str | None:
    """Finds a complete run of the same cases in the other format: the latest of those that share the most parsers."""
    if not (manifest.dataset.has_word_files and _word_parsers(manifest)) or manifest.split == SCANNED:
        return None
    found = []
    for run_id in run_ids(store):
        try:
            other = read_manifest(store, run_id)
            if _is_counterpart(manifest, other) and read_state(store, run_id).status == RUN_STATUS_COMPLETE:
                found.append((len(_shared_parsers(manifest, other)), other.create_time.ToNanoseconds(), run_id))
        except InputError:  # A damaged run must not cost this one its report.
            continue
    return max(found)[-1] if found else None


def _is_counterpart(manifest: Manifest, other: Manifest) -> bool:
    if (other.split == WORD) == (manifest.split == WORD) or other.split == SCANNED or other.rerun_of:
        return False
    return _cases_and_graders(other) == _cases_and_graders(manifest) and bool(_shared_parsers(manifest, other))


def _cases_and_graders(manifest: Manifest) -> tuple[object, ...]:
    """What two runs must share. The PDFs tell one dataset from another: a run on Word files has them too."""
    dataset = manifest.dataset
    pdfs = {file.sha256 for file in dataset.documents if file.path.lower().endswith(".pdf")}
    return manifest.suite, list(dataset.case_ids), pdfs, manifest.reader.fingerprint, manifest.judge.fingerprint


def _word_parsers(manifest: Manifest) -> list[str]:
    return [arm.name for arm in manifest.arms if arm.reads_word]


def _shared_parsers(first: Manifest, second: Manifest) -> list[str]:
    """The arms that read Word files, and are in both runs with the same settings."""
    word, printed = (first, second) if first.split == WORD else (second, first)
    fingerprints = {arm.name: arm.fingerprint for arm in printed.arms}
    return [arm.name for arm in word.arms if arm.reads_word and fingerprints.get(arm.name) == arm.fingerprint]


def with_formats_compared(board: Board, other: Board) -> Board:
    """Adds to a board each parser's scores in both formats, with a paired test, and sums that up."""
    word, printed = (board, other) if board.manifest.split == WORD else (other, board)
    require_comparable(printed, word)
    arms = _shared_parsers(word.manifest, printed.manifest)
    if not arms:
        raise InputError(
            f"{word.run_id} and {printed.run_id} share no parser that reads Word files, with the same settings. "
            "Name two runs of the same arms."
        )
    overlaps = [Overlap.of(word.arm(arm), printed.arm(arm)) for arm in arms]
    require_shared_cases(overlaps, printed, word)
    margin = board.report["margin"]
    rows = [
        {
            "arm": test["first"]["arm"],
            "word_run_id": word.run_id,
            "word_score": test["first"]["score"],
            "pdf_run_id": printed.run_id,
            "pdf_score": test["second"]["score"],
            **{name: test[name] for name in ("difference", "ci95", "p_holm", "verdict")},
        }
        for test in pair_verdicts(overlaps, margin)
    ]
    pdfs = "scans" if printed.manifest.split == SCANNED else "PDFs"
    remarks = tuple(_sentences(rows, pdfs, margin))
    summary = [*board.report["summary"], *remarks]
    return replace(board, report=board.report | {"summary": summary, "input_formats": rows}, remarks=remarks)


def with_formats_suggested(board: Board, manifest: Manifest) -> Board:
    """Adds to a board how to learn whether the format matters, if its dataset and arms allow that."""
    arms = _word_parsers(manifest)
    if not (arms and manifest.dataset.has_word_files) or manifest.split == SCANNED:
        return board
    files, split = ("PDFs", "tagged") if manifest.split == WORD else ("Word files", WORD)
    notice = (
        f"The input format can change a parser's result. To see whether it does for {listed(arms)}, "
        f"try the {files}, in a new run with: --reuse {manifest.run_id} --split {split}"
    )
    return replace(board, report=board.report | {"notices": [*board.report["notices"], notice]})


def _sentences(rows: list[Row], pdfs: str, margin: float) -> Iterator[str]:
    for row in rows:
        arm, verdict = row["arm"], row["verdict"]
        scores = f"{rate(row['word_score'])} on the Word files and {rate(row['pdf_score'])} on their {pdfs}"
        if verdict in ("better", "worse"):
            advice = "Give it the Word file" if verdict == "better" else "Give it the PDF"
            yield f"The input format changes the result of {arm}: it scores {scores}. {advice}."
        elif verdict == "too_incomplete" and row["difference"] is not None:
            yield f"{arm} scores {scores}, but did too little of the work on one of them to be judged."
        elif verdict == "inconclusive" and abs(row["difference"] or 0) > margin:
            yield f"The input format may change the result of {arm}: it scores {scores}, on too few contracts to tell."
    if same := [row["arm"] for row in rows if row["verdict"] == "equivalent"]:
        yield f"The input format makes less than {points(margin)} of difference to {listed(same)}."
