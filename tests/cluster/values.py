"""Values for a small release that calls the stand-ins."""

import os

from tests.cluster import neighbours
from tests.cluster.standins import LIMITED_VENDOR_PORT, MODEL_PORT, VENDOR_PORT
from tests.support.commands import SERVICES

SMALL = {"resources": {"requests": {"cpu": "20m", "memory": "64Mi"}}}


def image_values(variable):
    """Empty if it is not set, which leaves the chart's own image."""
    repository, _, tag = os.environ.get(variable, "").rpartition(":")
    return {"repository": repository, "tag": tag} if repository else {}


def slim_image():
    return f"{os.environ['IMAGE']}-slim"


def small_release(namespace):
    """It has only what the chart of 0.1.0 has too."""
    host = f"standins.{namespace.name}.svc"
    values = {name: SMALL | {"graceSeconds": 2} for name in SERVICES}
    for name in ("gateway", "scorer"):
        values[name] |= {"env": {"PARSEFLEET_PDF_WORKERS": "1"}}
    return values | {
        "image": image_values("IMAGE"),
        "minio": SMALL | {"image": image_values("MINIO_IMAGE"), "size": "1Gi"},
        "job": dict(SMALL),
        "keys": {"vendors": "vendors", "models": "models"},
        "submitters": [neighbours.account("laptop", namespace.name)],
        "env": {
            "PARSEFLEET_EXTEND_BASE_URL": f"http://{host}:{VENDOR_PORT}",
            "PARSEFLEET_REDUCTO_BASE_URL": f"http://{host}:{LIMITED_VENDOR_PORT}",
            "OPENAI_BASE_URL": f"http://{host}:{MODEL_PORT}/v1",
            "PARSEFLEET_POLL_SECONDS": "0.2",
            "PARSEFLEET_SETTLE_SECONDS": "2",
        },
    }
