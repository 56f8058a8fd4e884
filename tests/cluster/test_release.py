"""One release, from its install to a purge. The tests run in order, and later ones use the runs of earlier ones."""

import contextlib
import json
import re
import time
from urllib.parse import urlsplit

import pytest
import yaml

from tests.cluster.contracts import CAP, CONTRACTS, JOBS, MARKER, PAID, REPEATS, scores
from tests.cluster.namespace import RELEASE, WEB_URL
from tests.support import dashboards, web
from tests.support.commands import SERVICES, Parsefleet, by_arm
from tests.support.folders import make_folder
from tests.support.invoices import in_docubench_layout
from tests.support.model_standin import ModelStandIn
from tests.support.needs import wait_for
from tests.support.vendors.parsers import Extend

pytestmark = pytest.mark.cluster

CALL_WITHOUT_TOKEN = """
import grpc, importlib, json
codes = {}
for name in %r:
    (service,) = importlib.import_module(f"parsefleet.v1.{name}_pb2").DESCRIPTOR.services_by_name.values()
    channel = grpc.insecure_channel(f"%s-{name}:50051")
    for method in service.methods:
        try:
            list(channel.stream_stream(f"/{service.full_name}/{method.name}")(iter([b""]), timeout=30))
            codes[method.name] = "OK"
        except grpc.RpcError as error:
            codes[method.name] = error.code().name
print(json.dumps(codes))
"""
LIST_RUNS_AS_THE_APP = """
import asyncio, json, os
from parsefleet.rpc.client import ScorerForWeb
from parsefleet.v1 import scorer_pb2, scorer_pb2_grpc
async def run_ids():
    async with ScorerForWeb(os.environ["PARSEFLEET_SCORER_ADDRESS"]).call() as channel:
        replies = scorer_pb2_grpc.ScorerServiceStub(channel).ListRuns(scorer_pb2.ListRunsRequest())
        return [reply.run.run_id async for reply in replies]
print(json.dumps(asyncio.run(run_ids())))
"""
LIST_ANSWERS = """
import gzip, json, os
from parsefleet.store import open_store
store = open_store(os.environ["PARSEFLEET_STORE"])
chunks = [gzip.decompress(store.get(key)) for key in store.keys("reviews/") if key.endswith(".jsonl.gz")]
answers = [json.loads(line) for chunk in chunks for line in chunk.splitlines()]
print(json.dumps([[answer["item"]["id"], answer["reviewer"]] for answer in answers]))
"""
FIND_MARKER = """
import gzip, json, os, pymupdf
from parsefleet.store import open_store
store = open_store(os.environ["PARSEFLEET_STORE"])
def text(data):
    if data.startswith(b"%%PDF"):
        return "".join(page.get_text() for page in pymupdf.open(stream=data))
    return (gzip.decompress(data) if data.startswith(b"\\x1f\\x8b") else data).decode(errors="ignore")
print(json.dumps([key for key in store.keys("") if %r in text(store.get(key))]))
"""


@pytest.fixture(scope="module", autouse=True)
def scrapes_end_with_these_tests(release):
    yield
    release.kubectl("delete", "pod", "prometheus", "--wait=false")  # They take CPU, and no later test reads them.


@pytest.fixture(scope="module")
def embedded(contracts, tmp_path_factory):
    """The report of the same run on this machine."""
    command = Parsefleet(tmp_path_factory.mktemp("embedded"))
    with Extend() as vendor, ModelStandIn() as model:
        command.environment = vendor.environment() | {"OPENAI_BASE_URL": f"{model.url}/v1", "OPENAI_API_KEY": model.key}
        return command.json("run", "--dataset", contracts, *PAID, "--cases")


def total(samples):
    return sum(float(sample["value"][1]) for sample in samples)


@contextlib.contextmanager
def signed_in(release, issuer, link, who):
    """A tab that has opened a link of the web app."""
    # No controller serves the Ingress here, so the browser finds the app's host at a forwarded port.
    with release.forwarded(f"{RELEASE}-web", 80) as address:
        hosts = (urlsplit(WEB_URL).hostname, address), (urlsplit(issuer).hostname,) * 2
        with web.loopback_browser(*hosts) as browser:
            page = browser.new_page()
            page.goto(link, wait_until="commit")
            web.answer_provider(page, who)
            yield page


def test_helm_test_runs_the_demo_as_a_job(release, laptop):
    release.helm("test", RELEASE)
    assert "pymupdf-text" in release.kubectl("logs", f"job/{RELEASE}-demo")
    (run,) = laptop.json("runs")["runs"]
    assert run["status"] == "complete"
    rows = by_arm(laptop.json("report", run["run_id"]))
    in_the_image = ("liteparse", "markitdown", "opendataloader", "pdfplumber", "pypdf")
    assert [rows[arm]["completion"] for arm in in_the_image] == [1] * len(in_the_image)
    assert rows["opendataloader"]["score"] > rows["pypdf"]["score"]


def test_a_submitted_run_equals_the_embedded_one_and_its_counters(laptop, contracts, embedded, standins, prometheus):
    wait_for(lambda: len(prometheus("parsefleet_service_info")) == len(SERVICES) + 2, every=1)
    submitted = laptop.json("submit", "--dataset", contracts, *PAID, "--run-id", "First_run")
    assert (submitted["run_id"], submitted["url"]) == ("First_run", f"{WEB_URL}/runs/First_run/")
    assert laptop.json("watch", "First_run")["status"] == "complete"
    report = laptop.json("report", "First_run", "--cases")
    assert scores(report) == scores(embedded)
    assert by_arm(report)["strike"]["score"] == 1 > by_arm(report)["blind"]["score"]
    spent = report["spend"]["total_usd"]
    assert spent == pytest.approx(embedded["spend"]["total_usd"]) == pytest.approx(standins()["billed_usd"])
    wait_for(lambda: total(prometheus("parsefleet_spend_usd_total")) == pytest.approx(spent, abs=1e-9), every=1)
    assert len(prometheus('sum by (pod) (parsefleet_successes_total{arm="extend"}) > 0')) == 2


def test_the_link_that_a_run_ends_with_opens_its_explorer_after_sign_in(release, laptop, issuer):
    link = re.search(r"The explorer: (\S+)\s*$", laptop("watch", "First_run").stderr)[1]
    (job,) = (one for one in release.kubectl("get", "jobs", "--output=name").split() if "first-run" in one)
    assert f'"The explorer: {link}"' in release.kubectl("logs", job)
    case = next(case["id"] for case in laptop.json("report", "First_run", "--cases")["cases"] if "secret" in case["id"])
    with signed_in(release, issuer, f"{link}#case={case}", "analyst") as page:
        page.locator("dialog[open] img").first.wait_for()  # The crop of its page, which the scorer draws.
        assert page.url == f"{link}#case={case}"


def test_keys_reach_only_their_own_services_and_no_call_passes_without_the_token(release):
    script = "import json, os; print(json.dumps([name for name in sorted(os.environ) if name.endswith('_API_KEY')]))"
    keys = {name: release.python(name, script) for name in SERVICES}
    models = ["OPENAI_API_KEY"]
    assert keys == {"gateway": ["EXTEND_API_KEY", "REDUCTO_API_KEY"], "reader": models, "judge": models, "scorer": []}
    secrets = "import json, os; print(json.dumps([n for n in os.environ if n.endswith(('KEY', 'TOKEN', 'SECRET'))]))"
    of_web = {name.removeprefix("PARSEFLEET_") for name in release.python("web", secrets)} - {"GPG_KEY"}
    assert of_web == {"WEB_TOKEN", "WEB_SESSION_KEY", "OIDC_CLIENT_SECRET"}
    codes = release.python("scorer", CALL_WITHOUT_TOKEN % (SERVICES, RELEASE))
    assert codes.keys() >= {"Parse", "Read", "Judge", "Purge", "PushFile"}
    assert codes.pop("SignIn") == "INVALID_ARGUMENT"  # Its request holds the credential.
    assert set(codes.values()) == {"UNAUTHENTICATED"}


def test_a_schedule_fires_and_leaves_a_report_and_every_dashboard_query_has_data(
    release, laptop, contracts, embedded, prometheus
):
    # A run has sent all but the Word files.
    assert laptop.json("dataset", "push", contracts)["files_sent"] == len(list(contracts.glob("documents/*.docx")))
    spec = {"dataset": "store://contracts", "arms": ["oracle", "blind", "strike", "extend"], "repeats": REPEATS}
    spec |= {"reader": "gpt-6-luna", "judge": "gpt-6-sol", "max_cost_usd": 20, "approval_id": "PO $(HOME) 7"}
    schedule = {"name": "often", "schedule": "* * * * *", "spec": spec | {"team": "platform"}}
    release.upgrade({"schedules": [schedule]})

    def fired():
        jobs = release.find("jobs", "app.kubernetes.io/component=run")
        return [
            job["metadata"]["name"]
            for job in jobs
            if "ownerReferences" in job["metadata"] and "startTime" in job["status"]
        ]

    (run_id,) = wait_for(fired, 150, every=1)
    release.upgrade({"schedules": [schedule | {"suspend": True}]})
    assert laptop.json("watch", run_id)["spend"]["max_cost_usd"] == 20
    assert scores(laptop.json("report", run_id, "--cases")) == scores(embedded)
    assert {line["approval_id"] for line in laptop.json("spend")["lines"]} == {None, "PO $(HOME) 7"}
    (baseline,) = laptop.json("baseline", "list")["baselines"]
    assert (baseline["name"], baseline["run_id"]) == ("often", run_id)
    assert [move["run_id"] for move in baseline["moves"]] == [run_id]

    def gate(name):
        samples = prometheus(f'parsefleet_gate_{name}{{baseline="often"}}')
        return {sample["metric"].get("arm"): float(sample["value"][1]) for sample in samples}

    assert wait_for(lambda: gate("usable"), every=1) == {None: 1}
    assert [sample["metric"]["run_id"] for sample in prometheus("parsefleet_gate_run")] == [run_id]
    assert gate("tripped") == gate("score_change") == dict.fromkeys(spec["arms"], 0)
    wait_for(lambda: prometheus("parsefleet_arm_previous_score"), every=1)
    queries = dashboards.queries(f"{release.name}/{RELEASE}", "15m")
    without_data = [title for title, query in queries if all(one["value"][1] == "NaN" for one in prometheus(query))]
    assert queries
    assert without_data == []
    assert all(total(prometheus(query)) >= 1 for title, query in queries if title == "Services up")
    groups = release.http("prometheus", 9090, "api/v1/rules")["data"]["groups"]
    rules = [rule for group in groups for rule in group["rules"]]
    assert {rule["health"] for rule in rules} == {"ok"}
    quiet = ("ParsefleetServiceAbsent", "ParsefleetScoreDown", "ParsefleetGateUnusable", "ParsefleetJobsUnreadable")
    assert {rule["state"] for rule in rules if rule["name"] in quiet} == {"inactive"}


def test_a_run_outlives_its_pod_a_gateway_and_an_upgrade(release, laptop, contracts, embedded, standins):
    token = ("get", "secret", f"{RELEASE}-token", f"{RELEASE}-web", "--output=jsonpath={..data}")
    first_token, bought = release.kubectl(*token), standins("hold/vendor")["jobs"]
    job = laptop.json("submit", "--dataset", contracts, *PAID, "--run-id", "shaken")["job"]
    watch = laptop.start("watch", "shaken", "--json")
    wait_for(lambda: standins()["jobs"] == bought + 1 + 4, every=0.5)
    assert "already running" in laptop.refused("submit", "--run-id", "shaken", *CAP)

    (first_driver,), first_gateways = release.pods_of_job(job), release.pods("gateway")
    release.kubectl("delete", "pod", first_driver, "--wait=false")
    release.kubectl("delete", "pod", first_gateways[0], "--grace-period=0", "--force")
    wait_for(
        lambda: any(pod["status"]["phase"] == "Running" for pod in release.find("pods", f"job-name={job}")), every=1
    )
    release.upgrade({"env": {"UPGRADED": "1"}})
    assert not set(release.pods("gateway")) & set(first_gateways)
    assert release.kubectl(*token) == first_token

    standins("free/vendor")
    watch.finish()
    report = laptop.json("report", "shaken", "--cases")
    assert scores(report) == scores(embedded)
    assert by_arm(report)["extend"]["parser_usd_per_1k_pages"] == by_arm(embedded)["extend"]["parser_usd_per_1k_pages"]
    assert standins()["jobs"] == bought + JOBS


def test_after_a_cancel_nothing_is_bought_and_a_resume_collects_what_was(laptop, contracts, embedded, standins):
    before = standins("hold/vendor") | standins("hold/model")
    laptop("submit", "--dataset", contracts, *PAID, "--run-id", "cancelled")
    wait_for(
        lambda: (now := standins())["jobs"] == before["jobs"] + 1 + 4 and now["model_calls"] > before["model_calls"],
        every=0.5,
    )
    cancel = laptop.start("cancel", "cancelled")
    wait_for(lambda: "Deleted the Job" in cancel.err.read_text())
    time.sleep(2)
    stopped = standins("free/vendor") | standins("free/model")  # Whatever still runs would now go on.
    assert "parsefleet submit --run-id cancelled" in cancel.finish().stderr
    assert laptop.json("watch", "cancelled", exit_code=4)["status"] == "cancelled"
    assert (standins()["jobs"], standins()["model_calls"]) == (before["jobs"] + 1 + 4, stopped["model_calls"])

    report = laptop.json("submit", "--run-id", "cancelled", *CAP, "--watch")
    assert scores(report)[0] == scores(embedded)[0]
    assert standins()["jobs"] == before["jobs"] + JOBS
    assert report["spend"]["total_usd"] == pytest.approx(standins()["billed_usd"] - before["billed_usd"])


def test_a_bad_spec_or_a_reached_cap_fails_the_job_at_once_and_a_stuck_pod_is_explained(
    release, laptop, contracts, prometheus
):
    pushed = ("--dataset", "store://contracts")
    bad = laptop.start("submit", *pushed, "--arms", "extnd", "--run-id", "bad", "--watch")
    capped = laptop.start(
        "submit", *pushed, "--arms", "extend", "--max-cost-usd", 0.001, "--run-id", "capped", "--watch"
    )
    manifest = yaml.safe_load(laptop("submit", "--dataset", contracts, "--run-id", "stuck", "--dry-run").stdout)
    (container,) = manifest["spec"]["template"]["spec"]["containers"]
    (whole,) = (one["location"] for one in laptop.json("dataset", "list")["datasets"] if not one.get("run_id"))
    assert f"--dataset={whole}" in container["args"]
    container["resources"]["requests"]["cpu"] = "10000"
    release.create(manifest)
    stuck = laptop.start("watch", "stuck")
    wait_for(lambda: "Insufficient cpu" in stuck.err.read_text())
    wait_for(lambda: prometheus('parsefleet_job_not_started{run_id="stuck",reason="unschedulable"}'), every=1)
    laptop("run", "--dataset", contracts, "--arms", "oracle", "--run-id", "stuck")  # The same id, on the laptop.
    assert "before it began" in laptop("cancel", "stuck").stdout
    stuck.finish(exit_code=2)

    assert "extend" in bad.finish(exit_code=2).stderr
    assert f"parsefleet submit --run-id capped -n {release.name}" in capped.finish(exit_code=3).stderr
    assert [len(release.pods_of_job(f"{RELEASE}-run-{name}")) for name in ("bad", "capped")] == [1, 1]
    wait_for(lambda: prometheus('parsefleet_job_failed{run_id="bad",reason="refused"}'), every=1)
    wait_for(lambda: prometheus('ALERTS{alertname="ParsefleetJobFailed",alertstate="firing",run_id="bad"}'), every=1)


def test_after_a_purge_no_object_holds_the_marker(release, laptop, contracts):
    kinds = {key.split("/")[0] for key in release.python("scorer", FIND_MARKER % MARKER)}
    assert kinds == {"documents", "datasets", "runs"}
    spend = laptop.json("spend")
    purged = laptop("purge", "--document", contracts / "documents/secret.pdf", "--namespace", release.name)
    assert "by extend" in purged.stdout
    assert "bring them back" in laptop.refused("submit", "--dataset", contracts, *PAID, "--run-id", "shaken")
    assert release.python("scorer", FIND_MARKER % MARKER) == []
    assert laptop.json("spend") == spend


def test_a_reviewer_answers_an_item_at_the_link_that_a_run_without_labels_ends_with(release, laptop, issuer, tmp_path):
    documents = make_folder(tmp_path / "folder", documents=3, qualities={}).documents
    run = ("--suite", "unlabelled", "--dataset", documents, "--arms", "strike,pypdf", "--run-id", "folder")
    link = re.search(r"The review: (\S+)", laptop("submit", *run, "--watch").stderr)[1]
    assert link == f"{WEB_URL}/runs/folder/review"
    with signed_in(release, issuer, link, "reviewer") as page:
        item = web.item_on(page)
        page.keyboard.press("y")
        web.item_on(page, other_than=item)
        page.get_by_text("1 answer counted").wait_for()
    assert release.python("scorer", LIST_ANSWERS) == [[item, "reviewer"]]


def test_a_run_works_with_tls_a_private_ca_and_a_proxy(release, laptop):
    # Nothing listens at the proxy, so a call that does not keep within the cluster fails.
    proxy = {"http": "http://127.0.0.1:9", "https": "http://127.0.0.1:9"}
    arms = {"extend-cheap": {"like": "extend", "price": {"usd_per_page": 0.001, "usd_per_credit": 0.001}}}
    trust = {"configMap": "kube-root-ca.crt"}
    release.upgrade(
        {"tls": {"enabled": True}, "privateCA": trust, "proxy": proxy, "arms": arms, "gateway": {"replicas": 1}}
    )
    report = laptop.json("submit", "--dataset", "store://contracts", "--arms", "strike,extend-cheap", *CAP, "--watch")
    assert (report["status"], report["dataset"]["cases"]) == ("complete", len(CONTRACTS) - 1)
    assert set(release.python("scorer", CALL_WITHOUT_TOKEN % (SERVICES, RELEASE)).values()) == {"UNAVAILABLE"}
    assert report["run_id"] in release.python("web", LIST_RUNS_AS_THE_APP)


def test_an_extraction_runs_as_a_job_and_is_metered_and_exported(laptop, standins, tmp_path):
    dataset, before = in_docubench_layout(tmp_path / "invoices", ["a.pdf", "b.csv"]), standins()["billed_usd"]
    run = ("--suite", "docubench", "--dataset", dataset, "--arms", "extend-extract", "--run-id", "invoices", *CAP)
    report = laptop.json("submit", *run, "--watch")
    assert (report["ranking"][0]["successes"], report["ranking"][0]["failures"]) == (2, [])
    assert 0 < report["spend"]["total_usd"] == pytest.approx(standins()["billed_usd"] - before)
    assert len(laptop.json("export", "invoices", "--out", tmp_path / "out")["files"]) == 2


def test_the_audit_log_names_each_act_of_the_tests_above_and_no_content(release, laptop):
    laptop("baseline", "set", "often", "First_run", "--reason", "A test", "--namespace", release.name)
    printed = laptop("audit-log", "--json").stdout
    done = [record for record in json.loads(printed)["records"] if record["outcome"] == "done"]
    acts = {(record["act"], record["who"], run_id) for record in done for run_id in record.get("run_ids") or [None]}
    me = f"system:serviceaccount:{release.name}:laptop"
    on_runs = {"submitted": "First_run", "cancelled": "cancelled", "resumed": "cancelled", "exported": "invoices"}
    on_runs |= {"moved-baseline": "First_run", "purged": "First_run", "pushed": None}
    assert {(act, me, run_id) for act, run_id in on_runs.items()} - acts == set()
    assert ("reviewed", "folder") in {(act, run_id) for act, who, run_id in acts if "reviewer" in who}
    assert [secret for secret in (MARKER, Extend().key, ModelStandIn.key) if secret in printed] == []
