import pytest

from parsefleet.store import open_store
from parsefleet_scorer.monitoring.gauges import StoreCollector
from tests.support.commands import by_arm
from tests.support.needs import wait_for


def test_the_gauges_come_from_the_store_and_compare_like_with_like(parsefleet, dataset, vendor):
    standin = vendor("mistral-ocr")
    run = ("run", "--dataset", dataset, "--arms", "mistral-ocr", "--max-cost-usd")
    first = by_arm(parsefleet.json(*run, 5))["mistral-ocr"]
    standin.manner = "empty"
    parsefleet(*run, 5, "--scoring", "compatible")
    latest = parsefleet.json(*run, 5, "--run-id", "latest")
    parsefleet(*run, 0.001, "--run-id", "capped", exit_code=3)

    collector = StoreCollector(open_store(str(parsefleet.store)))
    samples = wait_for(lambda: [one for family in list(collector.collect())[1:] for one in family.samples])

    def values(name, **labels):
        return [
            one.value for one in samples if one.name == f"parsefleet_{name}" and labels.items() <= one.labels.items()
        ]

    assert values("arm_completion") == [0]
    assert values("arm_run") == values("arm_run", run_id="latest") == [1]
    assert values("arm_previous_score", dataset="dataset") == [first["score"]] != [0]
    assert values("arm_previous_usd_per_1k_pages") == [first["parser_usd_per_1k_pages"]]
    assert values("run_spend_usd", run_id="latest") == [pytest.approx(latest["spend"]["total_usd"])]
    assert values("run_units", run_id="latest", stage="parse", state="failed") == [7]
    assert (values("run_status", run_id="capped", status="capped"), values("run_cap_usd", run_id="capped")) == (
        [1],
        [0.001],
    )
