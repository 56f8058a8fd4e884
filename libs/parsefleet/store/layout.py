"""The key of everything in a store. Names that come from a request are checked here, so none can escape its folder."""

import re

from parsefleet.errors import InputError

MARKER = "store.json"
RUNS = "runs/"
DOCUMENTS = "documents/"
DATASETS = "datasets/"
BASELINES = "baselines/"
ERASURES = "erasures/"
AUDIT_LOG = "audit-log/"
BUNDLE_INDEX = "bundle.json"
REVIEWS = "reviews/"
RECENT_ANSWERS = f"{REVIEWS}recent.json"
CASES, EXCHANGES, TEXTS = "cases-", "exchanges", "texts"
CACHE = "_cache"  # No path in a bundle may start with an underscore.
AUDIT_PACKS = f"{AUDIT_LOG}{CACHE}/"


def document(sha256: str) -> str:
    return f"{DOCUMENTS}{_hash(sha256)}"


def reviews(document_sha256: str) -> str:
    return f"{REVIEWS}{_hash(document_sha256)}/"


def is_name(name: str) -> bool:
    """Whether it can name a run, a dataset, a version or a baseline."""
    return bool(re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}", name)) and ".." not in name


def dataset_versions(name: str) -> str:
    return f"{DATASETS}{_name(name, 'a dataset name')}/"


def dataset(name: str, version: str) -> str:
    return f"{dataset_versions(name)}{_name(version, 'a version')}.json"


def baseline(name: str) -> str:
    return f"{BASELINES}{_name(name, 'a baseline name')}/baseline.json"


def gate_result(name: str) -> str:
    return f"{BASELINES}{_name(name, 'a baseline name')}/gate.json"


def run(run_id: str) -> str:
    return f"{RUNS}{_name(run_id, 'a run id')}/"


def rerun_prefix(run_id: str) -> str:
    """The start of the ids of the reruns that a run's gate makes."""
    return f"{run_id[:40]}-rerun-"


def manifest(run_id: str) -> str:
    return f"{run(run_id)}manifest.json"


def state(run_id: str) -> str:
    return f"{run(run_id)}state.json"


def cases(run_id: str, dataset_digest: str) -> str:
    """Returns the key of a run's cases.

    It depends on their content, so that a driver that loses the race for a run id cannot overwrite the winner's.
    """
    return f"{run(run_id)}{CASES}{dataset_digest}.jsonl"


def report(run_id: str) -> str:
    return f"{run(run_id)}report.json.gz"


def explorer(run_id: str) -> str:
    return f"{run(run_id)}report.html"


def run_baseline(run_id: str) -> str:
    """A copy of the baseline file that the run was gated against."""
    return f"{run(run_id)}baseline.json"


def run_gate(run_id: str) -> str:
    return f"{run(run_id)}gate.json"


def review_status(run_id: str) -> str:
    return f"{run(run_id)}review.json"


def saved_reports(run_id: str) -> list[str]:
    return [review_status(run_id), report(run_id), explorer(run_id)]


def holds(run_id: str) -> str:
    return f"{run(run_id)}holds.json"


def bundled_answers(run_id: str) -> str:
    return f"{run(run_id)}review-answers.jsonl.gz"


def text(run_id: str, sha256: str) -> str:
    return f"{run(run_id)}{TEXTS}/{_hash(sha256)}.md"


def blocks(run_id: str, sha256: str) -> str:
    return f"{run(run_id)}{TEXTS}/{_hash(sha256)}.blocks.json"


def cached(run_id: str, name: str) -> str:
    return f"{run(run_id)}{CACHE}/{name}.gz"


def purge(run_id: str) -> str:
    return f"{run(run_id)}purge.json"


def ledger(month: str) -> str:
    return f"ledgers/{_name(month, 'a month')}.json"


def erasure(sha256: str) -> str:
    return f"{ERASURES}{_hash(sha256)}.json"


def audit_day(day: str) -> str:
    return f"{AUDIT_LOG}{day}/"


def audit_pack(day: str) -> str:
    return f"{AUDIT_PACKS}{day}.jsonl.gz"


def claims(run_id: str) -> str:
    return f"{run(run_id)}claims/"


def claim(run_id: str, parse_id: str) -> str:
    return f"{claims(run_id)}{parse_id}.json"


def journals(run_id: str) -> str:
    return f"{run(run_id)}journals/"


def journal(run_id: str, writer: str) -> str:
    return f"{journals(run_id)}{writer}.json"


def revocations(run_id: str) -> str:
    return f"{run(run_id)}revoked/"


def revocation(run_id: str, allowance_id: str) -> str:
    return f"{revocations(run_id)}{_name(allowance_id, 'an allowance id')}.json"


def exchange(run_id: str, parse_id: str, name: str) -> str:
    return f"{run(run_id)}{EXCHANGES}/{parse_id}/{name}"


def item_picture(run_id: str, item_id: str) -> str:
    return exchange(run_id, _name(item_id, "an item id"), "picture")


def shown_item(run_id: str, item_id: str, host_sha256: str) -> str:
    return exchange(run_id, _name(item_id, "an item id"), f"{_hash(host_sha256)[:16]}.json")


def slot_table(account: str) -> str:
    return f"limits/{re.sub(r'^[._]|[^A-Za-z0-9._-]', '-', account)[:200]}.json"


def log(run_id: str, name: str) -> str:
    return f"{run(run_id)}{name}/"


def _name(name: str, what: str) -> str:
    if not is_name(name):
        raise InputError(
            f"{name!r} is not {what}. Use up to 100 letters, digits, dots, hyphens and underscores, "
            "starting with a letter or a digit."
        )
    return name


def _hash(sha256: str) -> str:
    if not re.fullmatch(r"[0-9a-f]{64}", sha256):
        raise InputError("Objects are named by their SHA-256, as 64 hexadecimal digits in lower case.")
    return sha256
