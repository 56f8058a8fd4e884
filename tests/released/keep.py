"""Keeps what this release stores, so that every later one is tested against it: python -m tests.released.keep

The archive has a store, two bundles, and what each command said of them. Its arm `stand-in` is no vendor's.
"""

import json
import os
import shutil
import subprocess
import tarfile
import tempfile
from datetime import UTC, datetime
from pathlib import Path

from parsefleet import __version__
from tests.support import invoices
from tests.support.commands import Parsefleet, read_rows, write_rows
from tests.support.folders import make_folder
from tests.support.model_standin import MODELS, ModelStandIn
from tests.support.needs import ROOT
from tests.support.samples import SAMPLE_DATASET
from tests.support.vendors import PARSERS

COMPLETE = ("paid", "reused", "docubench", "longextract", "docfail", "lab", "dpbench", "unlabelled")
RUNS = (*COMPLETE, "capped", "purged")
ASKED = [
    *(("report", run, "--cases") for run in RUNS),
    ("report", "paid", "--cases", "--private", "--scoring", "strict"),
    ("runs",),
    ("dataset", "list", "--store", ".parsefleet"),
    ("baseline", "list"),
    ("gate", "reused", "--baseline", "monthly"),
    ("spend", "--month", f"{datetime.now(UTC):%Y-%m}"),
    *(("verify", bundle, "--trusted-key", "key.pub") for bundle in ("full", "private")),
]


def contracts(folder, ids):
    shutil.copytree(SAMPLE_DATASET, folder)
    write_rows(folder, [row for row in read_rows(folder) if row["documents"][0] in ids][::3])
    return folder


def make_redline_runs(parsefleet):
    ids = sorted(path.stem for path in (SAMPLE_DATASET / "documents").iterdir())
    parsefleet("dataset", "push", contracts(parsefleet.folder / "contracts", ids[:2]), "--store", parsefleet.store)
    with ModelStandIn() as model, PARSERS["reducto"]() as vendor:
        parsefleet.configure(arms={"stand-in": {"like": "reducto"}})
        parsefleet.environment |= vendor.environment()
        parsefleet.environment |= {"OPENAI_BASE_URL": f"{model.url}/v1", "OPENAI_API_KEY": model.key}
        run = ("run", "--dataset", "store://contracts", "--arms", "oracle,blind,stand-in", *MODELS, "--run-id")
        first_baseline = ("--baseline", "monthly", "--create-baseline")
        parsefleet(*run, "paid", "--max-cost-usd", 9, "--approval-id", "PO-1", *first_baseline)
        parsefleet(*run, "reused", "--max-cost-usd", 9, "--reuse", "paid", "--baseline", "monthly")
        parsefleet(*run, "capped", "--max-cost-usd", 0.1, exit_code=3)
    others = contracts(parsefleet.folder / "others", ids[2:4])
    parsefleet("run", "--dataset", others, "--arms", "strike", "--run-id", "purged")
    parsefleet("purge", "--document", ids[2])


def make_other_runs(parsefleet):
    folder = parsefleet.folder
    invoices.write_json(folder / "results/a.json", invoices.label("a"))
    invoices.write_json(folder / "results/b.json", invoices.label("a"))
    shutil.copytree(ROOT / "examples", folder / "examples")
    scored = {
        "docubench": (invoices.in_docubench_layout(folder / "invoices", ["a.txt", "b.png"]), "results"),
        "longextract": (invoices.in_longextract_layout(folder / "long", ["a", "b"]), "results"),
        "lab": ("examples/lab/suite.yaml", "examples/lab/replay"),
    }
    for suite, (dataset, outputs) in scored.items():
        parsefleet("score", "--suite", suite, "--dataset", dataset, "--outputs", f"ours={outputs}", "--run-id", suite)
    parsefleet("run", "--suite", "docfail", "--dataset", "examples/checks", "--arms", "strike", "--run-id", "docfail")
    references = ("--suite", "dpbench", "--dataset", "examples/references")
    parsefleet("run", *references, "--arms", "strike", "--run-id", "dpbench")


def make_reviewed_run(parsefleet):
    """Its answers find their facts by key, so its figures hold only while keys are made as they were."""
    folder, items = make_folder(parsefleet.folder / "folder", documents=4), parsefleet.folder / "items.jsonl"
    outputs = [f"--outputs={name}=folder/outputs/{name}" for name in ("good", "fair", "poor")]
    parsefleet("score", "--suite", "unlabelled", "--dataset", "folder/documents", *outputs, "--run-id", "unlabelled")
    parsefleet("review", "unlabelled", "--export", items, "--count", 40)
    lines = map(json.loads, items.read_text().splitlines())
    items.write_text("".join(json.dumps(item | {"answer": folder.answer(item)}) + "\n" for item in lines))
    parsefleet("review", "unlabelled", "--import", items, "--answered-by", "simulated")


def main():
    archive = Path(__file__).with_name(f"{__version__}.tar.xz")
    if archive.exists():
        raise SystemExit(f"{archive.name} is kept already, and must never change. Raise the version.")
    os.environ.update(GRPC_VERBOSITY="NONE", GRPC_ENABLE_FORK_SUPPORT="0", KUBECONFIG=os.devnull)
    with tempfile.TemporaryDirectory(prefix="parsefleet-") as name:
        parsefleet = Parsefleet(folder := Path(name))
        parsefleet.environment = {"PARSEFLEET_EXPLORER_MB": "0", "PARSEFLEET_ENVIRONMENT": "a laptop"}
        make_redline_runs(parsefleet)
        make_other_runs(parsefleet)
        make_reviewed_run(parsefleet)
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", folder / "key"], check=True)
        parsefleet("publish", *COMPLETE, "--out", "full", "--sign-key", "key")
        parsefleet("publish", *COMPLETE, "--out", "private", "--sign-key", "key", "--private")
        parsefleet.environment.clear()
        (folder / "said.json").write_text(json.dumps([(command, parsefleet.json(*command)) for command in ASKED]))
        with tarfile.open(archive, "w:xz") as kept:
            for part in (".parsefleet", "full", "private", "key.pub", "said.json"):
                kept.add(folder / part, part)


if __name__ == "__main__":
    main()
