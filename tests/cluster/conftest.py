import contextlib
import os
import socket
import uuid

import pytest

from tests.cluster import neighbours
from tests.cluster.contracts import CONTRACTS
from tests.cluster.namespace import RELEASE, WEB_URL, Namespace
from tests.cluster.standins import PORTS, SWITCHBOARD_PORT
from tests.cluster.values import SMALL, slim_image, small_release
from tests.support import web
from tests.support.commands import Parsefleet
from tests.support.model_standin import ModelStandIn
from tests.support.needs import ROOT, need_program, wait_for
from tests.support.vendors.parsers import Extend, Reducto
from tests.support.word import write_docx

TEAMS = ("platform", "legal", "finance")
"""The first is that of every run that names none."""


@pytest.fixture(scope="session")
def new_namespace(kubeconfig, tmp_path_factory):
    """Makes a namespace that enforces Pod Security `restricted`, with the stand-ins and their keys."""
    for program in ("kubectl", "helm"):
        need_program(program)

    @contextlib.contextmanager
    def make():
        made = Namespace(f"parsefleet-test-{uuid.uuid4().hex[:6]}", kubeconfig, tmp_path_factory.mktemp("cluster"))
        made.kubectl("create", "namespace", made.name)
        try:
            modes = (f"pod-security.kubernetes.io/{mode}=restricted" for mode in ("enforce", "warn"))
            made.kubectl("label", "namespace", made.name, *modes)
            wait_for(lambda: "default" in made.kubectl("get", "serviceaccounts", "--output=name"), every=0.5)
            keys = {"EXTEND_API_KEY": Extend().key, "REDUCTO_API_KEY": Reducto().key}
            made.create(
                *neighbours.standins(slim_image(), PORTS),
                neighbours.named("Secret", "vendors", stringData=keys),
                neighbours.named("Secret", "models", stringData={"OPENAI_API_KEY": ModelStandIn.key}),
                neighbours.named("ServiceAccount", "laptop"),
            )
            yield made
        finally:
            if not os.environ.get("KEEP_NAMESPACE"):
                made.kubectl("delete", "namespace", made.name, "--wait=false")

    return make


@pytest.fixture(scope="session")
def namespace(new_namespace):
    with new_namespace() as made:
        yield made


@pytest.fixture(scope="session")
def contracts(libreoffice, tmp_path_factory):
    folder = tmp_path_factory.mktemp("contracts")
    for name, text in CONTRACTS.items():
        write_docx(folder / f"{name}.docx", text)
    Parsefleet(folder)("forge", folder, "--out", "contracts", "--no-scans")
    return folder / "contracts"


@pytest.fixture(scope="session")
def issuer(namespace):
    """An OpenID provider on this machine, at the address by which the cluster's node knows it."""
    node = namespace.kubectl("get", "nodes", "--output=jsonpath={..addresses[?(@.type=='InternalIP')].address}")
    with socket.socket(type=socket.SOCK_DGRAM) as route:
        route.connect((node.split()[0], 1))  # It sends nothing, and only picks our own address.
        host = route.getsockname()[0]
    with web.provider([WEB_URL], host) as url:
        yield url


@pytest.fixture(scope="session")
def release(namespace, issuer):
    """The chart, installed with keys for the stand-ins. Gives the namespace."""
    programs = {path.name: path.read_text() for path in ROOT.glob("examples/*/*.py")}
    namespace.create(
        *neighbours.prometheus(os.environ["PROMETHEUS_IMAGE"], namespace.name, f"{RELEASE}-alerts"),
        neighbours.named("Secret", "oidc", stringData={"client-secret": web.CLIENT_SECRET}),
        neighbours.named("ConfigMap", "programs", data=programs),
        *(neighbours.named("ServiceAccount", f"{team}-runner") for team in TEAMS),
    )
    values = small_release(namespace)
    values["image"]["slim"] = {"tag": slim_image().rpartition(":")[2]}
    values["gateway"] |= {"replicas": 2} | neighbours.mounted("programs", "/programs")
    values |= {
        "arms": neighbours.command_arms("/programs", "/programs"),
        "spend": {"monthlyCeilingUsd": 500},
        "vendors": {"reducto": {"concurrency": 2}},
        "teams": {
            team: {"monthlyBudgetUsd": 100, "runners": [neighbours.account(f"{team}-runner", namespace.name)]}
            for team in TEAMS
        },
        "web": SMALL
        | {
            "enabled": True,
            "url": WEB_URL,
            "oidc": {"issuer": issuer, "clientId": web.CLIENT_ID, "existingSecret": "oidc", "scopes": ["groups"]},
            "roles": {"viewer": ["staff"], "reviewer": ["checkers"], "analyst": web.PEOPLE["analyst"]["groups"][1:]},
            "ingress": {"enabled": True},
        },
    }
    assert f"helm test {RELEASE}" in namespace.upgrade(values)
    namespace.kubectl("wait", "--for=condition=Ready", "pod/standins", "pod/prometheus", "--timeout=300s")
    return namespace


@pytest.fixture
def laptop(release, parsefleet):
    """The command line, with only a kubeconfig, whose user has only the submitter's Role."""
    parsefleet.environment["KUBECONFIG"] = str(release.kubeconfig_of("laptop"))
    parsefleet.environment["PARSEFLEET_TEAM"] = TEAMS[0]
    return parsefleet


@pytest.fixture
def standins(release):
    def ask(path="state"):
        return release.http("standins", SWITCHBOARD_PORT, path)

    yield ask
    for held in ("vendor", "limited", "model"):
        ask(f"free/{held}")


@pytest.fixture
def prometheus(release):
    return lambda query: release.http("prometheus", 9090, "api/v1/query", query=query)["data"]["result"]
