import os
import socket
import uuid

import pytest

from tests.cluster import neighbours
from tests.cluster.namespace import RELEASE, WEB_URL, Namespace
from tests.cluster.standins import MODEL_PORT, SWITCHBOARD_PORT, VENDOR_PORT
from tests.support import web
from tests.support.commands import SERVICES
from tests.support.model_standin import ModelStandIn
from tests.support.needs import need_program, wait_for
from tests.support.vendors.parsers import Extend


def image_values(variable):
    """Empty if it is not set, which leaves the chart's own image."""
    repository, _, tag = os.environ.get(variable, "").rpartition(":")
    return {"repository": repository, "tag": tag} if repository else {}


@pytest.fixture(scope="session")
def namespace(kubeconfig, tmp_path_factory):
    for program in ("kubectl", "helm"):
        need_program(program)
    made = Namespace(f"parsefleet-test-{uuid.uuid4().hex[:6]}", kubeconfig, tmp_path_factory.mktemp("cluster"))
    made.kubectl("create", "namespace", made.name)
    try:
        modes = (f"pod-security.kubernetes.io/{mode}=restricted" for mode in ("enforce", "warn"))
        made.kubectl("label", "namespace", made.name, *modes)
        wait_for(lambda: "default" in made.kubectl("get", "serviceaccounts", "--output=name"))
        yield made
    finally:
        if not os.environ.get("KEEP_NAMESPACE"):
            made.kubectl("delete", "namespace", made.name, "--wait=false")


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
    namespace.create(
        *neighbours.standins(os.environ["IMAGE"], (VENDOR_PORT, MODEL_PORT, SWITCHBOARD_PORT)),
        *neighbours.prometheus(os.environ["PROMETHEUS_IMAGE"], namespace.name, f"{RELEASE}-alerts"),
        neighbours.named("Secret", "vendors", stringData={"EXTEND_API_KEY": Extend().key}),
        neighbours.named("Secret", "models", stringData={"OPENAI_API_KEY": ModelStandIn.key}),
        neighbours.named("Secret", "oidc", stringData={"client-secret": web.CLIENT_SECRET}),
        neighbours.named("ServiceAccount", "laptop"),
    )
    host = f"standins.{namespace.name}.svc"
    small = {"resources": {"requests": {"cpu": "20m", "memory": "64Mi"}}}
    values = {name: small | {"graceSeconds": 2} for name in SERVICES}
    values["gateway"] |= {"replicas": 2, "env": {"PARSEFLEET_PDF_WORKERS": "1"}}
    values["scorer"] |= {"env": {"PARSEFLEET_PDF_WORKERS": "1"}}
    values |= {
        "image": image_values("IMAGE"),
        "minio": small | {"image": image_values("MINIO_IMAGE"), "size": "1Gi"},
        "job": small,
        "web": small
        | {
            "enabled": True,
            "url": WEB_URL,
            "oidc": {"issuer": issuer, "clientId": web.CLIENT_ID, "existingSecret": "oidc", "scopes": ["groups"]},
            "roles": {"viewer": ["staff"], "reviewer": ["checkers"], "analyst": web.PEOPLE["analyst"]["groups"][1:]},
            "ingress": {"enabled": True},
        },
        "keys": {"vendors": "vendors", "models": "models"},
        "submitters": [neighbours.account("laptop", namespace.name)],
        "env": {
            "PARSEFLEET_EXTEND_BASE_URL": f"http://{host}:{VENDOR_PORT}",
            "OPENAI_BASE_URL": f"http://{host}:{MODEL_PORT}/v1",
            "PARSEFLEET_POLL_SECONDS": "0.2",
            "PARSEFLEET_SETTLE_SECONDS": "2",
        },
    }
    assert f"helm test {RELEASE}" in namespace.upgrade(values)
    namespace.kubectl("wait", "--for=condition=Ready", "pod/standins", "pod/prometheus", "--timeout=300s")
    return namespace


@pytest.fixture
def laptop(release, parsefleet):
    """The command line, with only a kubeconfig, whose user has only the submitter's Role."""
    parsefleet.environment["KUBECONFIG"] = str(release.kubeconfig_of("laptop"))
    return parsefleet


@pytest.fixture
def standins(release):
    def ask(path="state"):
        return release.http("standins", SWITCHBOARD_PORT, path)

    yield ask
    ask("free/vendor")
    ask("free/model")


@pytest.fixture
def prometheus(release):
    return lambda query: release.http("prometheus", 9090, "api/v1/query", query=query)["data"]["result"]
