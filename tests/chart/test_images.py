"""Which image each pod gets, as docs/reference/images.md says."""

import pytest

from parsefleet import __version__
from tests.chart.test_chart import pods, render

DIGEST, OTHER = (f"sha256:{digit * 64}" for digit in "01")


@pytest.mark.parametrize(
    ("values", "gateway", "others"),
    [
        ({}, f":{__version__}", f":{__version__}-slim"),
        ({"image": {"tag": "ours", "slim": None}}, ":ours", ":ours"),  # As --reuse-values gives 0.1.0's.
        ({"image": {"digest": DIGEST, "slim": {"tag": "small"}}}, f"@{DIGEST}", ":small"),
        ({"image": {"slim": {"digest": OTHER}}, "gateway": {"image": {"tag": "arms"}}}, ":arms", f"@{OTHER}"),
    ],
)
def test_all_but_the_gateway_get_the_slim_image_unless_one_is_named_for_all(values, gateway, others):
    found = {name: pod["containers"][0]["image"] for name, pod in pods(render(values)).items() if name != "minio"}
    assert found == dict.fromkeys(found, f"parsefleet{others}") | {"gateway": f"parsefleet{gateway}"}
