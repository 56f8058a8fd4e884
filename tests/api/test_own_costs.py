"""What a parser on one's own machines costs, in a real run: measured, adjustable, and no spend."""

import json
import shutil
import subprocess
import sys
import threading
import time

import pytest

import parsefleet
from parsefleet.errors import InputError
from parsefleet.store.folder import FolderStore
from parsefleet.v1.scorer_pb2 import PublishRequest
from parsefleet_scorer.bundles.folder import open_bundle
from parsefleet_scorer.bundles.publish import bundle_files
from parsefleet_scorer.bundles.verify import verify
from tests.support.commands import by_arm
from tests.support.forging import change_json, rehash, rewrite_readme
from tests.support.needs import ROOT
from tests.support.quiet import Quiet

BURNT = 0.1
BURN = [sys.executable, "-S", "-c", f"import time\nwhile time.process_time() < {BURNT}: pass\nprint('text')"]


def burn():
    until = time.thread_time() + BURNT
    while time.thread_time() < until:
        pass


def threaded(pdf):
    thread = threading.Thread(target=burn)
    thread.start()
    thread.join()
    return "text"


def spawning(pdf):
    return subprocess.check_output(BURN, text=True)


def waiting(pdf):
    time.sleep(0.3)
    return "text"


async def concurrent(pdf):
    return "text"


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    """A run whose program, functions and built-in parser all work at once."""
    folder = tmp_path_factory.mktemp("costs")
    in_a_child = ["sh", "-c", '"$@"; true', "sh", *BURN]
    (folder / "arms.yaml").write_text(json.dumps({"arms": {"program": {"like": "command", "command": in_a_child}}}))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PARSEFLEET_ARMS", str(folder / "arms.yaml"))
        arms = [waiting, "program", "pymupdf-text", threaded, spawning, concurrent]
        options = {"run_id": "r", "store": folder / "store", "quiet": True, "monthly_pages": "1,5M"}
        result = parsefleet.run(suite="docfail", dataset=ROOT / "examples/checks", arms=arms, **options)
    assert (result["monthly_pages"], result["spend"]["total_usd"]) == (1_500_000, 0)
    return folder / "store"


def test_each_arm_is_charged_its_own_cpu_time_and_no_others(store):
    rows = by_arm(parsefleet.load("r", store=store, core_hour_usd=0.36, monthly_pages="2 million"))
    cpu = {name: row["cpu_seconds_per_page"] for name, row in rows.items()}
    for name in ("program", "threaded", "spawning"):
        assert 0.8 * BURNT < cpu[name] < 1.6 * BURNT, name
        assert rows[name]["monthly_usd"] == pytest.approx(cpu[name] * 2e6 / 3600 * 0.36)
    assert (cpu["waiting"] < BURNT / 4, "mostly waits" in rows["waiting"]["cost_gap"]) == (True, True)
    assert (rows["pymupdf-text"]["cost_basis"], rows["pymupdf-text"]["usd_per_1k_pages"] > 0) == ("cpu_time", True)
    assert (rows["concurrent"]["monthly_usd"], "not recorded" in rows["concurrent"]["cost_gap"]) == (None, True)
    for bad in ({"core_hour_usd": 0}, {"core_hour_usd": float("nan")}, {"monthly_pages": "1.500M"}):
        with pytest.raises(InputError, match=r"core.hour|monthly_pages"):
            parsefleet.load("r", store=store, **bad)


@pytest.mark.parametrize("private", [False, True])
def test_a_bundle_verifies_at_its_publishers_price_whatever_the_verifiers(store, private, tmp_path, monkeypatch):
    monkeypatch.setenv("PARSEFLEET_CORE_HOUR_USD", "0.2")
    for path, content in bundle_files(FolderStore(store), PublishRequest(run_ids=["r"], private=private)):
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_bytes(content)
    monkeypatch.setenv("PARSEFLEET_CORE_HOUR_USD", "7")
    findings = verify(*open_bundle(tmp_path), [], Quiet())
    assert (findings.problems, findings.boards[0].report["core_hour_usd"]) == ([], 0.2)


def test_a_bundle_of_the_first_release_is_held_to_that_releases_sentences(tmp_path):
    shutil.unpack_archive(ROOT / "tests/released/0.1.0.tar.xz", tmp_path)
    root = tmp_path / "private"
    change_json(root / "reports/docfail.json", lambda report: report.update(summary=["Buy strike now."]))
    rewrite_readme(root)
    rehash(root)
    with pytest.raises(InputError, match="other sentences"):
        verify(*open_bundle(root), [], Quiet())
