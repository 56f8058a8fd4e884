"""Two teams share one release, and one vendor's limit."""

import hashlib

import pytest

from tests.cluster.contracts import CAP
from tests.support.commands import Parsefleet
from tests.support.folders import make_folder
from tests.support.needs import wait_for

pytestmark = pytest.mark.cluster


def make_dataset(root, documents, pages):
    """Returns a dataset for `dpbench`, and its documents' hashes."""
    folder = make_folder(root, documents, pages, {"exact": 0}, seed=root.name)
    for reference in folder.outputs["exact"].iterdir():
        reference.rename(folder.documents / reference.name)
    return folder.documents, {hashlib.sha256(pdf.read_bytes()).hexdigest() for pdf in folder.documents.glob("*.pdf")}


def test_two_teams_at_once_keep_to_a_vendors_limit_and_each_pays_its_own_bill(release, laptop, standins, tmp_path):
    datasets = {"legal": make_dataset(tmp_path / "legal", 8, 1), "finance": make_dataset(tmp_path / "finance", 6, 2)}

    def bills():
        bought = standins()["limited"]["bought"]
        return {team: [usd for sha256, usd in bought if sha256 in own] for team, (_, own) in datasets.items()}

    standins("hold/limited")
    submits = []
    for team, (dataset, _) in datasets.items():
        runner = Parsefleet(tmp_path / team)
        runner.environment["KUBECONFIG"] = str(release.kubeconfig_of(f"{team}-runner"))
        run = ("--suite", "dpbench", "--dataset", dataset, "--arms", "reducto", "--concurrency", 4, *CAP)
        submits.append(runner.start("submit", *run, "--team", team, "--run-id", team, "--watch"))
    wait_for(lambda: all(bills().values()) or any(one.process.poll() is not None for one in submits), 120, every=1)
    standins("free/limited")
    for submit in submits:
        submit.finish()

    assert standins()["limited"]["most_open"] == 2
    assert {team: len(bill) for team, bill in bills().items()} == {"legal": 8, "finance": 6}
    spent = {row["team"]: row["spent_usd"] for row in laptop.json("spend")["teams"] if row["team"] in datasets}
    assert spent == pytest.approx({team: sum(bill) for team, bill in bills().items()})
    runs = {run["run_id"]: run for run in laptop.json("runs")["runs"]}
    for team in datasets:
        runner = f"system:serviceaccount:{release.name}:{team}-runner"
        assert (runs[team]["status"], runs[team]["team"], runs[team]["submitter"]) == ("complete", team, runner)
        (record,) = laptop.json("audit-log", "--team", team, "--run", team, "--act", "submitted")["records"]
        assert (record["who"], record["role"]) == (runner, "runner")
