"""What a bundle holds, and where. A full one is laid out as a store, and can be read as one."""

import copy
import re
from typing import Any

from parsefleet.records.kinds import LOGS
from parsefleet.records.runs import RunRecords
from parsefleet.store import Store, layout
from parsefleet.v1.bundle_pb2 import BundledRun
from parsefleet.v1.run_pb2 import Manifest
from parsefleet_scorer.board.assumptions import Assumptions
from parsefleet_scorer.board.build import Board

INDEX, METHOD, REPORTS = layout.BUNDLE_INDEX, "README.md", "reports/"
SUMS, SIGNATURE = "SHA256SUMS", "SHA256SUMS.sig"
SIGNATURE_NAMESPACE = "parsefleet-bundle"


def is_allowed_path(path: str) -> bool:
    """Whether a bundle may hold this path. It may not hold, say, a `.env` that a command run inside it would read."""
    return path in (INDEX, METHOD) or bool(re.fullmatch(r"(documents|reports|runs)(/[A-Za-z0-9][\w.-]*)+", path))


def report(run_id: str, format_: str) -> str:
    return f"{REPORTS}{run_id}.{format_}"


def private_scores(run_id: str) -> str:
    return f"{layout.run(run_id)}scores.json.gz"


def stored_keys(store: Store, manifest: Manifest, records: RunRecords) -> list[str]:
    """The keys of a run's files that a bundle holds, apart from its manifest. Exchanges with vendors stay out."""
    run_id, parses = manifest.run_id, records.parse_attempts
    keys = [
        *(layout.document(document.sha256) for document in manifest.dataset.documents),
        *(layout.text(run_id, parse.text_sha256) for parse in parses if parse.text_sha256),
        *(layout.blocks(run_id, parse.blocks_sha256) for parse in parses if parse.blocks_sha256),
        *(key for log in LOGS for key in store.keys(layout.log(run_id, log.name))),
        *records.journal_keys,
        layout.cases(run_id, manifest.dataset.digest),
        layout.state(run_id),
    ]
    return list(dict.fromkeys(keys))


def without_owner(manifest: Manifest) -> Manifest:
    """A copy without the team and the submitter, which are one store's own affair."""
    bare = copy.deepcopy(manifest)
    bare.team = bare.submitter = ""
    return bare


def assumptions_of(entry: BundledRun) -> Assumptions:
    """Those of a bundle's report: the publisher's, whatever the verifier's own are."""
    return Assumptions(entry.core_hour_usd) if entry.HasField("core_hour_usd") else Assumptions()


def whole_report(board: Board) -> dict[str, Any]:
    """The JSON report with its cases. Their `private_id` is left out, since it would unlock the store's private
    reports.
    """
    cases = [{name: value for name, value in case.items() if name != "private_id"} for case in board.cases()]
    return board.report | {"cases": cases}
