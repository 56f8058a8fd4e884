"""Makes a bundle's files, one at a time."""

import json
from collections.abc import Generator, Iterator

import parsefleet
from parsefleet import identity
from parsefleet.errors import InputError, UnavailableError
from parsefleet.formats.json_values import Json
from parsefleet.money.cost import is_paid
from parsefleet.money.prices import operators_prices
from parsefleet.records.kinds import now
from parsefleet.records.runs import read_manifest, read_purge, read_state, status_name
from parsefleet.store import Store, codec, layout
from parsefleet.units import working_arms
from parsefleet.v1.bundle_pb2 import Bundle, BundledRun
from parsefleet.v1.run_pb2 import RUN_STATUS_COMPLETE
from parsefleet.v1.scorer_pb2 import PublishRequest
from parsefleet_scorer.board.build import build_board
from parsefleet_scorer.bundles import consistency, contents, private
from parsefleet_scorer.bundles.contents import whole_report
from parsefleet_scorer.bundles.readme import readme_page
from parsefleet_scorer.bundles.sums import write_sums
from parsefleet_scorer.render.data import as_json
from parsefleet_scorer.reports.board import board_output
from parsefleet_scorer.reports.formats import render
from parsefleet_suites import find_suite

File = tuple[str, bytes]


def bundle_files(store: Store, request: PublishRequest) -> Iterator[File]:
    """Yields each file's path and content, and last the list of their hashes."""
    hashes: dict[str, str] = {}
    for path, content in _files(store, request):
        if path not in hashes:  # Runs share documents.
            hashes[path] = identity.sha256(content)
            yield path, content
    yield contents.SUMS, write_sums(hashes)


def _files(store: Store, request: PublishRequest) -> Iterator[File]:
    run_ids = list(dict.fromkeys(request.run_ids))
    if not run_ids:
        raise InputError("A bundle needs a run. Name one.")
    for run_id in run_ids:
        _require_publishable(store, run_id, request.private)
    version, reports = parsefleet.__version__, []
    bundle = Bundle(create_time=now(), parsefleet_version=version, private=request.private, signed=request.signed)
    for run_id in run_ids:
        reports.append((yield from _run_files(store, bundle.runs.add(run_id=run_id), request)))
    yield contents.METHOD, readme_page(bundle, reports)
    yield contents.INDEX, codec.encode(bundle)


def _require_publishable(store: Store, run_id: str, is_private: bool) -> None:
    manifest, state = read_manifest(store, run_id), read_state(store, run_id)
    if read_purge(store, run_id).document_ids:
        raise InputError(
            f"Documents were purged from {run_id}, so its records no longer match its cases. "
            f"Run what is left with --reuse {run_id}, and publish that."
        )
    if state.status != RUN_STATUS_COMPLETE:
        raise InputError(f"{run_id} is {status_name(state)}, and only a complete run can be published. Resume it.")
    if manifest.dataset.restricted and not is_private:
        raise InputError(f"The dataset of {run_id} says that some of it may not be passed on. Give --private.")


def _run_files(store: Store, entry: BundledRun, request: PublishRequest) -> Generator[File, None, Json]:
    """Yields one run's files and fills in its entry. Returns its report, without the cases."""
    run_id = entry.run_id
    board = build_board(store, run_id, request.scoring)
    assert board.source
    board.report["spend"].pop("model_review", None)  # Its records are another run's, so nobody could verify it.
    run, records = board.source.run, board.source.records
    prices = operators_prices()
    if problems := list(consistency.find_inconsistencies(run, records)):
        raise UnavailableError(f"{run_id} cannot be published: {' '.join(problems)} Resume it.")
    entry.scoring = board.report["scoring"]
    entry.core_hour_usd = board.assumptions.core_hour_usd
    entry.extras.update(board.scores.extras)
    for arm in working_arms(run.manifest):
        if arm.name in prices and not is_paid(arm):
            entry.compute_prices[arm.name].CopyFrom(prices[arm.name])
    if request.private:
        manifest, scores = private.without_content(run, board.scores)
        content = private.write_scores(scores)
        board = private.private_board(entry, manifest, private.read_scores(content), board.report["spend"])
        yield contents.private_scores(run_id), content
    else:
        yield from ((key, store.get(key)) for key in contents.stored_keys(store, run.manifest, records))
        used_answers = find_suite(run.manifest.suite).used_answers
        if used_answers and (answers := used_answers(run, records)):
            yield layout.bundled_answers(run_id), codec.encode_chunk(answers)
    yield layout.manifest(run_id), codec.encode(contents.without_owner(board.manifest))
    yield contents.report(run_id, "json"), as_json(whole_report(board))
    yield contents.report(run_id, "html"), render(board_output(board), "html")
    return json.loads(as_json(board.report))
