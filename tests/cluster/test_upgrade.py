"""`helm upgrade` from the chart and the code of 0.1.0, which come from the repository's history."""

import base64
import io
import lzma
import subprocess
import tarfile

import pytest

from tests.cluster import neighbours
from tests.cluster.contracts import JOBS, PAID, scores
from tests.cluster.standins import SWITCHBOARD_PORT
from tests.cluster.values import small_release
from tests.support.commands import SERVICES, Parsefleet
from tests.support.model_standin import ModelStandIn
from tests.support.needs import ROOT, wait_for
from tests.support.vendors.parsers import Extend

pytestmark = pytest.mark.cluster

COMMIT = "c3de8ca"
CODE = ("libs", "services", "jobs", "cli")
# Pods run the old code on today's libraries, from a ConfigMap, so that no image has to be built for it.
UNPACK = f"""
import os, sys, tarfile
if not os.path.exists("/tmp/code"):
    tarfile.open("/old/code.tar.xz").extractall("/tmp/code")
sys.path[:0] = [f"/tmp/code/{{folder}}" for folder in {CODE}]
"""
SERVICE_VERSION = "import json, parsefleet; print(json.dumps(parsefleet.__version__))"


def archive(*paths):
    made = subprocess.run(["git", "archive", COMMIT, *paths], cwd=ROOT, capture_output=True)
    return pytest.skip("0.1.0 is not in this clone: run git fetch --unshallow") if made.returncode else made.stdout


def install_old_release(namespace, source):
    code = lzma.compress(archive(*CODE, ":!cli/parsefleet_cli/demo_dataset"), preset=2)
    files = {"data": {"sitecustomize.py": UNPACK}, "binaryData": {"code.tar.xz": base64.b64encode(code).decode()}}
    namespace.create(neighbours.named("ConfigMap", "old", **files))
    values = small_release(namespace) | {"spend": {"monthlyCeilingUsd": 100}}
    values["env"]["PYTHONPATH"] = "/old"
    for name in (*SERVICES, "job"):
        values[name] |= neighbours.mounted("old", "/old")
    namespace.upgrade(values, source / "charts/parsefleet")


def old_command(folder, source):
    folder.mkdir()
    command = Parsefleet(folder)
    command.environment["PYTHONPATH"] = ":".join(str(source / name) for name in CODE)
    return command


def test_an_upgrade_from_0_1_0_during_a_paid_run_loses_nothing(new_namespace, parsefleet, contracts, tmp_path):
    source = tmp_path / "0.1.0"
    with tarfile.open(fileobj=io.BytesIO(archive(*CODE, "charts"))) as files:
        files.extraction_filter = getattr(tarfile, "data_filter", None)
        files.extractall(source)
    undisturbed = old_command(tmp_path / "undisturbed", source)
    with Extend() as vendor, ModelStandIn() as model:
        undisturbed.environment |= vendor.environment()
        undisturbed.environment |= {"OPENAI_BASE_URL": f"{model.url}/v1", "OPENAI_API_KEY": model.key}
        undisturbed("run", "--dataset", contracts, *PAID, "--run-id", "old")
    wanted = parsefleet.json("report", "old", "--store", undisturbed.store, "--cases")

    with new_namespace() as namespace:

        def standins(path="state"):
            return namespace.http("standins", SWITCHBOARD_PORT, path)

        def parses_left():
            runs = old_laptop.json("runs")["runs"]
            return next((it["total"] - it["done"] for run in runs for it in run["stages"] if it["stage"] == "parse"), 0)

        install_old_release(namespace, source)
        namespace.kubectl("wait", "--for=condition=Ready", "pod/standins", "--timeout=300s")
        old_laptop = old_command(tmp_path / "laptop", source)
        for command in (old_laptop, parsefleet):
            command.environment["KUBECONFIG"] = str(namespace.kubeconfig_of("laptop"))
        assert namespace.python("gateway", SERVICE_VERSION) == "0.1.0"
        standins("hold/vendor")
        job = old_laptop.json("submit", "--dataset", contracts, *PAID, "--run-id", "old")["job"]
        wait_for(lambda: standins()["jobs"] >= 4, 120, every=1)
        wait_for(lambda: parses_left() == JOBS - 1, 120, every=2)  # Only the vendor's: strike has a new version.
        driver = namespace.pods_of_job(job)

        no_old_code = {name: {"extraVolumes": [], "extraVolumeMounts": []} for name in (*SERVICES, "job")}
        namespace.upgrade(no_old_code | {"env": {"PYTHONPATH": ""}})
        assert namespace.python("gateway", SERVICE_VERSION) != "0.1.0"
        assert [run["status"] for run in parsefleet.json("runs")["runs"]] == ["running"]
        standins("free/vendor")

        parsefleet("watch", "old")
        report, bought = parsefleet.json("report", "old", "--cases"), standins()
        assert namespace.pods_of_job(job) == driver
        assert scores(report) == scores(wanted)
        assert (bought["jobs"], bought["model_calls"]) == (JOBS, len(model.calls))
        assert report["spend"]["total_usd"] == pytest.approx(bought["billed_usd"])
        assert parsefleet.json("spend")["total_usd"] == pytest.approx(bought["billed_usd"])
