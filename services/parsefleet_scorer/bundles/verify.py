"""Builds each board of a bundle again, and compares it with the one that was published."""

import contextlib
import copy
import json
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

import parsefleet
from parsefleet.datasets import DatasetFiles
from parsefleet.errors import InputError
from parsefleet.formats.json_values import Json
from parsefleet.progress import Progress
from parsefleet.records.runs import Run, read_manifest
from parsefleet.store import Store
from parsefleet.text.phrases import listed
from parsefleet.v1.bundle_pb2 import Bundle, BundledRun
from parsefleet.v1.run_pb2 import Dataset, Manifest
from parsefleet_scorer.board.build import Board, build_board
from parsefleet_scorer.bundles import consistency, contents, private, summary_0_1_0
from parsefleet_scorer.bundles.contents import assumptions_of, whole_report
from parsefleet_scorer.bundles.folder import MALFORMED, read_checked_run, why_malformed
from parsefleet_scorer.bundles.mismatches import Mismatch, mismatches
from parsefleet_scorer.bundles.readme import readme_page
from parsefleet_scorer.render.data import as_json
from parsefleet_suites import find_suite
from parsefleet_suites.dataset import load_dataset

_MAX_SHOWN = 5


@dataclass
class Findings:
    """What `verify` found. A bundle verifies if there are no problems."""

    problems: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    boards: list[Board] = field(default_factory=list)
    """As they were built again."""


def verify(
    bundle: Bundle, store: Store, datasets: Sequence[DatasetFiles], progress: Progress, *, trusted: bool = False
) -> Findings:
    """Checks each run against its records, and against the nearest of `datasets` if any are given.

    `trusted` means that the bundle is signed by a key that the verifier trusts.
    """
    findings = Findings()
    reports, reworded = [], []
    same_release = bundle.parsefleet_version == parsefleet.__version__
    for entry in bundle.runs:
        try:
            published = {**json.loads(store.get(contents.report(entry.run_id, "json")))}
            board, problems = (
                _rebuild_private(entry, store, published) if bundle.private else _rebuild_full(entry, store)
            )
            differences = list(mismatches(published, _as_published(board, bundle))) if board else []
        except MALFORMED as error:
            board, problems = None, [why_malformed(error)]
        if board:
            wrong = [
                mismatch
                for mismatch in differences
                if mismatch.kind == "figure" or (mismatch.kind != "detail" and same_release)
            ]
            dataset_problems, dataset = _compare_with_datasets(board, datasets, progress)
            problems = [*map(_described, wrong[:_MAX_SHOWN]), *dataset_problems]
            if wrong and not same_release:
                problems.append(_may_be_corrected(bundle))
            reworded += [mismatch for mismatch in differences if mismatch.kind == "wording"]
            notices = list(_omissions(board, dataset))
            notices += _added_since(bundle, board, differences)
            if any(mismatch.kind == "detail" for mismatch in differences):
                notices.append("some of its cases' messages are not those that this machine writes.")
            findings.notices += (f"Run {entry.run_id}: {notice}" for notice in notices)
            findings.boards.append(board)
            reports.append(published | {"cases": None})
        findings.problems += (f"Run {entry.run_id}: {problem}" for problem in problems)
    if not findings.problems and not _readme_matches(bundle, store, reports):
        findings.problems.append(f"{contents.METHOD} does not say what its reports do.")
    if reworded and not findings.problems:
        findings.notices.append(_other_wording_notice(bundle, trusted))
    return findings


def _as_published(board: Board, bundle: Bundle) -> Json:
    """The report that a bundle should hold for this board. One of 0.1.0 has that release's sentences."""
    report = whole_report(board)
    if bundle.parsefleet_version == summary_0_1_0.VERSION:
        report["summary"] = summary_0_1_0.summary(board)
    return json.loads(as_json(report))


def _rebuild_full(entry: BundledRun, store: Store) -> tuple[Board | None, list[str]]:
    run, _, problems = read_checked_run(store, entry.run_id)
    if problems:
        return None, problems
    with _turned_off([name for name in find_suite(run.manifest.suite).extras if not entry.extras.get(name, True)]):
        prices, assumptions = dict(entry.compute_prices), assumptions_of(entry)
        board = build_board(store, entry.run_id, entry.scoring, prices=prices, assumptions=assumptions)
    if any(entry.extras.get(name) and not there for name, there in board.scores.extras.items()):
        raise InputError(f"{entry.run_id} was scored with an extra that is missing here. {board.scores.notices[0]}")
    return board, []


def _rebuild_private(entry: BundledRun, store: Store, published: Json) -> tuple[Board | None, list[str]]:
    manifest = read_manifest(store, entry.run_id)
    scores = private.read_scores(store.get(contents.private_scores(entry.run_id)))
    problems = list(private.find_inconsistencies(manifest, scores))
    return None if problems else private.private_board(entry, manifest, scores, published["spend"]), problems


def _described(mismatch: Mismatch) -> str:
    published, rebuilt = f"{mismatch.published!a:.80}", f"{mismatch.rebuilt!a:.80}"
    return f"its report has {published} at {mismatch.path!a}, and its records give {rebuilt}."


def _may_be_corrected(bundle: Bundle) -> str:
    return (
        f"it says that parsefleet {bundle.parsefleet_version!a:.40} made it, and CHANGELOG.md lists the figures that "
        "were corrected since. `parsefleet import` still stores a full bundle, to be reported and published anew."
    )


def _added_since(bundle: Bundle, board: Board, differences: Sequence[Mismatch]) -> Iterator[str]:
    """Names the fields that a report of another release lacks. They state nothing, but a warning may be among them."""
    if names := list(
        dict.fromkeys(mismatch.path.rpartition(".")[2] for mismatch in differences if mismatch.kind == "added")
    ):
        yield f"its report, of parsefleet {bundle.parsefleet_version!a:.40}, lacks {listed(names, _MAX_SHOWN)}."
    if "scoring_warning" in names and board.report["scoring_warning"]:
        yield board.report["scoring_warning"]


def _other_wording_notice(bundle: Bundle, trusted: bool) -> str:
    """The notice for a bundle whose figures are right but whose sentences differ. Raises InputError unless trusted.

    Anyone can name another release, so that excuses other sentences only if a trusted key vouches for them.
    """
    said = (
        f"It says that parsefleet {bundle.parsefleet_version!a:.40} made it. Its figures are right, but its reports "
        f"and {contents.METHOD} have other sentences than {parsefleet.__version__} writes."
    )
    if not trusted:
        raise InputError(f"{said} Verify it with that release, or give the publisher's key as --trusted-key.")
    return f"{said} Those are the signer's word."


def _compare_with_datasets(
    board: Board, datasets: Sequence[DatasetFiles], progress: Progress
) -> tuple[list[str], Dataset | None]:
    """Returns how a run differs from the nearest dataset, and the dataset that it matches, if any. One is enough."""
    source = board.source
    differences_from = (
        partial(consistency.dataset_differences, source.run)
        if source
        else partial(private.dataset_differences, board.manifest)
    )
    problem_lists, refusals = [], []
    for files in datasets:
        try:
            wanted = _run_on(files, board.manifest, progress)
        except InputError as error:
            refusals.append(error)
            continue
        if not (problems := list(differences_from(wanted))):
            return [], wanted.manifest.dataset
        problem_lists.append(problems)
    if refusals and not problem_lists:
        raise InputError(f"{board.run_id} needs a {board.manifest.suite} dataset too. {refusals[0]}")
    return min(problem_lists, key=len, default=[]), None


def _run_on(files: DatasetFiles, manifest: Manifest, progress: Progress) -> Run:
    """The run that this manifest would be on these files."""
    intake = load_dataset(
        find_suite(manifest.suite), files, manifest.split, manifest.smoke, progress, pages=manifest.pages
    )
    wanted = copy.deepcopy(manifest)
    wanted.dataset.CopyFrom(intake.dataset)
    return Run(wanted, intake.cases)


def _readme_matches(bundle: Bundle, store: Store, reports: Sequence[Json]) -> bool:
    try:
        return store.get(contents.METHOD) == readme_page(bundle, reports)
    except MALFORMED:
        return False


@contextlib.contextmanager
def _turned_off(settings: Sequence[str]) -> Iterator[None]:
    """Sets these settings to `off` for a while, to score as a publisher who lacked those extras did."""
    before = {name: os.environ.get(name, "") for name in settings}
    os.environ.update(dict.fromkeys(settings, "off"))
    try:
        yield
    finally:
        os.environ.update(before)


def _omissions(board: Board, dataset: Dataset | None) -> Iterator[str]:
    """Yields what a run that verifies still omits, such as unscored cases. `dataset` is the verifier's own.

    An honest run may omit these, and so may one that hides its failures.
    """
    manifest = board.manifest
    if manifest.smoke:
        yield "it is of the smoke subset ALONE, and not of the whole dataset."
    if manifest.split != find_suite(manifest.suite).splits[0]:
        yield f"it is of the split {manifest.split} ALONE."
    cases = Counter[str]()
    unscored = Counter[str]()
    for arm in board.scores.arms:
        cases[arm.arm] += len(arm.cases)
        unscored[arm.arm] += sum(not arm.supported or case.score is None for case in arm.cases)
    supported = {arm.arm for arm in board.scores.arms if arm.supported}
    for name, missing in unscored.items():
        if missing and name not in supported:
            yield f"{name} is UNSUPPORTED, and has no score."
        elif missing:
            yield f"{name} has NO SCORE on {missing:,} of {cases[name]:,} cases, which its figures leave out."
    for caveat in dataset.caveats if dataset else ():
        if caveat not in manifest.dataset.caveats:
            yield f"it omits a caveat of the dataset: {caveat.text}"
