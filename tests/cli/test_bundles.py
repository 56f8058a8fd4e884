import gzip
import json
import shutil
import subprocess

import pytest

from parsefleet.datasets import open_dataset
from parsefleet.errors import CheckFailedError, InputError
from parsefleet.records.runs import read_run
from parsefleet.store.folder import FolderStore
from parsefleet_api import signing
from parsefleet_scorer.bundles import consistency
from parsefleet_scorer.bundles.folder import open_bundle
from parsefleet_scorer.bundles.imports import import_runs
from parsefleet_scorer.bundles.verify import verify
from parsefleet_scorer.monitoring.collector import StoreCollector
from tests.support.commands import Parsefleet, by_arm, figures, read_rows
from tests.support.forging import change_json, rehash, rewrite_cases, rewrite_readme
from tests.support.model_standin import MODELS
from tests.support.needs import ROOT, need_katex, need_program, wait_for
from tests.support.quiet import Quiet
from tests.support.samples import SAMPLE_DATASET

CHECKS = ROOT / "examples/checks"


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    """A redline run and a docfail run, in a signed bundle, an unsigned one and a private one; and two keys."""
    command = Parsefleet(folder := tmp_path_factory.mktemp("published"))
    for name in ("ours", "theirs"):
        subprocess.run([need_program("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", folder / name], check=True)
    (folder / "prices.yaml").write_text("arms: {strike: {usd_per_page: 0.002}}")
    command.environment["PARSEFLEET_PRICES"] = "prices.yaml"
    arms = ("--arms", "strike,pymupdf-text")
    command("run", "--dataset", SAMPLE_DATASET, *arms, "--run-id", "red")
    command("run", "--suite", "docfail", "--dataset", CHECKS, *arms, "--run-id", "checks")
    command("publish", "red", "checks", "--out", "signed", "--sign-key", "ours")
    command("publish", "red", "checks", "--out", "unsigned")
    command("publish", "red", "checks", "--out", "private", "--private")
    return folder


@pytest.fixture
def bundle(published, tmp_path):
    return lambda name: shutil.copytree(published / name, tmp_path / name)


def problems(root, *datasets):
    try:
        opened = open_bundle(root)
        signing.check_signature(root, [])
    except CheckFailedError as error:
        return str(error)
    return " ".join(verify(*opened, [open_dataset(str(one)) for one in datasets], Quiet()).problems)


def test_a_bundle_verifies_elsewhere_and_says_how_far_it_can_be_trusted(parsefleet, published):
    both = ("--dataset", SAMPLE_DATASET, "--dataset", CHECKS)
    found = parsefleet.json("verify", published / "signed", "--trusted-key", published / "ours.pub", *both)
    assert (found["signature"]["status"], found["dataset_checked"]) == ("trusted", True)
    assert by_arm(found["runs"][0])["strike"]["usd_per_1k_pages"] == 2  # The publisher's price, which is not set here.
    assert "UNSIGNED" in parsefleet("verify", published / "unsigned").stdout
    private = parsefleet.json("verify", published / "private", *both)
    for full, salted in zip(found["runs"], private["runs"], strict=True):
        for name in ("arm", "score", "tier", "completion", "usd_per_1k_pages"):
            assert [row[name] for row in full["ranking"]] == [row[name] for row in salted["ranking"]]
    assert not parsefleet.store.exists()
    subprocess.run(["sha256sum", "--check", "--quiet", "SHA256SUMS"], cwd=published / "signed", check=True)


def test_a_wrong_signer_or_none_exits_1(parsefleet, published):
    trusting = ("--trusted-key", published / "theirs.pub")
    assert "not a key that you trust" in parsefleet("verify", published / "signed", *trusting, exit_code=1).stderr
    assert parsefleet.json("verify", published / "unsigned", *trusting, exit_code=1)["verified"] is False
    assert "no SSH public key" in parsefleet.refused(
        "verify", published / "signed", "--trusted-key", published / "ours"
    )


@pytest.mark.parametrize("name", ["signed", "private"])
def test_any_changed_byte_removed_file_or_added_file_is_found(bundle, name):
    root = bundle(name)
    assert not problems(root)
    for file in [one for one in root.rglob("*") if one.is_file()]:
        content = file.read_bytes()
        for at in {0, len(content) // 2, len(content) - 1}:
            file.write_bytes(content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :])
            assert "changed" in problems(root), (file, at)
        file.unlink()
        assert "removed" in problems(root), file
        file.write_bytes(content)
    (root / ".env").touch()
    assert "was added" in problems(root)
    rehash(root)
    assert "was added" in problems(root)
    (root / ".env").unlink()
    (root / "reports/link").symlink_to(root / "README.md")
    assert "is a link" in problems(root)


def drop_a_record(log):
    def drop(root):
        chunk = next((root / "runs/red" / log).rglob("*.gz"))
        rest = gzip.decompress(chunk.read_bytes()).splitlines(keepends=True)[1:]
        chunk.write_bytes(gzip.compress(b"".join(rest))) if rest else chunk.unlink()
        if not any(chunk.parent.iterdir()):
            chunk.parent.rmdir()

    return drop


def fail_a_verdict(root):
    chunk = next((root / "runs/red/verdicts").rglob("*.gz"))
    first, *rest = map(json.loads, gzip.decompress(chunk.read_bytes()).splitlines())
    first["attempt"]["failure"] = {"kind": "FAILURE_KIND_TRANSIENT"}
    chunk.write_bytes(gzip.compress("\n".join(map(json.dumps, [first, *rest])).encode()))


def change_failures(fields):
    """Without fields, it drops them."""

    def change(scores):
        for arm in scores["arms"]:
            arm["cases"] = [one if one["score"] else one | fields for one in arm["cases"] if one["score"] or fields]

    return lambda root: change_json(root / "runs/checks/scores.json.gz", change, zipped=True)


def change_report(change):
    def forge(root):
        change_json(root / "reports/red.json", change)
        rewrite_readme(root)

    return forge


def change_run(change):
    return lambda root: rewrite_cases(root, "red", change)


def replace_in(path, old, new):
    def change(root):
        (file,) = root.glob(path)
        assert old in file.read_text()
        file.write_text(file.read_text().replace(old, new, 1))

    return change


@pytest.mark.parametrize(
    ("name", "forge", "found"),
    [
        ("unsigned", drop_a_record("parses"), "lacks a record of"),
        ("unsigned", drop_a_record("answers"), "lacks 1 answer"),
        ("unsigned", drop_a_record("verdicts"), "lacks 1 verdict"),
        ("unsigned", fail_a_verdict, "lacks 1 verdict"),
        ("unsigned", change_report(lambda report: report["ranking"][1].update(score=0.9)), "ranking[1].score"),
        ("unsigned", change_report(lambda report: report["answer"]["runner_up"].update(score=0.9)), "runner_up.score"),
        ("unsigned", replace_in("README.md", "| 0.0% |", "| 90.0% |"), "README.md does not say"),
        ("unsigned", replace_in("runs/checks/cases-*", "74,400", "euros"), "not those that its manifest names"),
        ("unsigned", replace_in("reports/red.json", "{", "["), "not well formed"),
        ("unsigned", change_report(lambda report: report["summary"].append("pymupdf-text won.")), "at 'summary'"),
        ("unsigned", change_report(lambda report: report["notices"].clear()), "at 'notices'"),
        ("unsigned", change_report(lambda report: report["ranking"][1].pop("stale_rate")), "ranking[1].stale_rate"),
        ("unsigned", lambda root: (root / "reports/best.html").touch(), "other files than the two reports"),
        ("unsigned", change_run(lambda cases, files: cases.append(cases[0])), "more than once"),
        ("unsigned", change_run(lambda cases, files: files.append(files[0])), "two files in the place of one"),
        ("private", change_failures(None), "not one for each case"),
        ("private", change_failures({"weight": 0}), "has no weight"),
    ],
)
def test_an_edit_is_found_though_the_hashes_are_redone(bundle, name, forge, found):
    forge(root := bundle(name))
    rehash(root)
    assert found in problems(root)


def test_other_sentences_under_the_name_of_another_release_need_a_trusted_key(bundle):
    root = bundle("unsigned")
    change_json(root / "bundle.json", lambda index: index.update(parsefleet_version="0.0.1"))
    change_report(lambda report: report["summary"].append("pymupdf-text won."))(root)
    rehash(root)
    with pytest.raises(InputError, match="Verify it with that release"):
        problems(root)
    findings = verify(*open_bundle(root), [], Quiet(), trusted=True)
    assert (findings.problems, "the signer's word" in findings.notices[-1]) == ([], True)


def test_a_rewritten_answer_key_cannot_pass_as_a_page_cut_from_the_true_one(published):
    forged, true = (read_run(FolderStore(published / "unsigned"), "red") for _ in range(2))
    oracle = next(one for one in forged.manifest.dataset.documents if one.role == "oracle")
    oracle.whole_sha256, oracle.sha256 = oracle.sha256, "0" * 64
    assert "other files" in " ".join(consistency.dataset_differences(forged, true))


def test_a_private_bundle_holds_no_content(published):
    contents = [file.read_bytes() for file in (published / "private").rglob("*") if file.is_file()]
    text = b"".join(gzip.decompress(one) if one[:2] == b"\x1f\x8b" else one for one in contents).decode()
    row = read_rows(SAMPLE_DATASET)[0]
    full = json.loads((published / "unsigned/runs/red/manifest.json").read_text())["dataset"]
    hashes = [full["digest"], *(document["sha256"] for document in full["documents"])]
    for secret in (row["id"], row["question"], row["answer"], "mutual-nda", "warehouse", "74,400", str(ROOT), *hashes):
        assert secret not in text


def test_an_imported_run_is_scored_again_and_reused_and_its_spend_is_not_this_stores(
    parsefleet, vendor, model, tmp_path
):
    reducto, paid = vendor("reducto"), ("--max-cost-usd", 500, *MODELS)
    first = parsefleet.json(
        "run", "--dataset", SAMPLE_DATASET, "--smoke", "--arms", "reducto", *paid, "--run-id", "a", "--cases"
    )
    parsefleet("publish", "a", "--out", "B")
    findings = verify(*open_bundle(tmp_path / "B"), [open_dataset(str(SAMPLE_DATASET))], Quiet())
    assert (findings.problems, "smoke subset ALONE" in findings.notices[0]) == ([], True)
    assert not list((tmp_path / "B").rglob("exchanges"))
    other = ("--store", "other")
    assert parsefleet.json("import", "B", *other, "--run-id", "theirs")["runs"] == [{"run_id": "theirs", "new": True}]
    assert figures(parsefleet.json("report", "theirs", *other, "--cases"))[:2] == figures(first)[:2]
    assert first["spend"]["total_usd"] > 0
    assert "theirs" not in parsefleet("spend", *other).stdout
    requests = len(reducto.requests)
    again = parsefleet.json("run", "--reuse", "theirs", "--scoring", "strict", *other, *paid, "--run-id", "a")
    assert (len(reducto.requests), again["spend"]["total_usd"], again["status"]) == (requests, 0, "complete")
    assert "another run named a" in parsefleet.refused("import", "B", *other)
    assert "has a already" in parsefleet("import", "B").stdout
    assert "not an empty folder" in parsefleet.refused("publish", "a", "--out", "B")
    parsefleet("purge", "--document", next((tmp_path / "B/documents").iterdir()))
    assert "were purged" in parsefleet.refused("publish", "a", "--out", "C")
    assert not list(tmp_path.glob("C")) + list(tmp_path.glob(".publishing*"))


def gauges(folder):
    collector = StoreCollector(FolderStore(folder))
    families = wait_for(lambda: len(found := list(collector.collect())) > 1 and found)
    return {sample.name: sample.value for family in families for sample in family.samples}


def test_an_imported_run_has_no_gauges(published, tmp_path):
    import_runs(*open_bundle(published / "unsigned"), FolderStore(tmp_path), None)
    assert {"parsefleet_arm_score", "parsefleet_run_spend_usd"} <= gauges(published / ".parsefleet").keys()
    month = {"parsefleet_month_spend_usd": 0, "parsefleet_month_reserved_usd": 0}
    assert gauges(tmp_path) == {"parsefleet_store_up": 1, **month}


def test_a_damaged_saved_report_costs_no_gauge(bundle):
    report = (store := bundle(".parsefleet")) / "runs/red/report.json.gz"
    report.write_bytes(report.read_bytes()[:10] + b"\xff" * 20)
    assert "parsefleet_arm_score" in gauges(store)


def test_a_bundle_scored_without_math_verifies_where_math_is_installed(parsefleet, tmp_path, monkeypatch):
    need_katex()
    monkeypatch.setenv("PARSEFLEET_KATEX", "")
    (tmp_path / "D").mkdir()
    (tmp_path / "D/t.jsonl").write_text('{"pdf": "a.pdf", "page": 1, "id": "m", "type": "math", "math": "x^2"}')
    (tmp_path / "D/a_pg1_repeat1.md").write_text("$x^2$")
    parsefleet.environment["PARSEFLEET_KATEX"] = "off"
    score = ("score", "--suite", "olmocr", "--scoring", "compatible")
    parsefleet(*score, "--dataset", "D", "--outputs", "ours=D", "--run-id", "a")
    parsefleet("publish", "a", "--out", "B")
    findings = verify(*open_bundle(tmp_path / "B"), [open_dataset(str(tmp_path / "D"))], Quiet())
    assert (findings.problems, "ours has NO SCORE on 1 of" in findings.notices[0]) == ([], True)
