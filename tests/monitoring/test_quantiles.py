from itertools import pairwise

import prometheus_client

from parsefleet import telemetry
from parsefleet.v1.records_pb2 import Attempt, ParseRecord
from tests.monitoring.promtool import assert_all_hold, selector
from tests.support.dashboards import queries


def scrape(name):
    """The histograms of one arm or method."""
    samples = (sample for family in prometheus_client.REGISTRY.collect() for sample in family.samples)
    return [one for one in samples if name in one.labels.values() and one.name.endswith(("_bucket", "_count"))]


def test_no_bucket_from_a_millisecond_to_an_hour_is_a_tenth_wide_and_idle_arms_have_none():
    telemetry.expect_arm("ready", is_ready=True)
    telemetry.expect_arm("keyless", is_ready=False)
    edges = [float(one.labels["le"]) for one in scrape("ready") if "le" in one.labels][:-1]
    assert (edges[0], edges[-1] > 3600, len(edges) < 175) == (0.001, True, True)
    assert max(high / low for low, high in pairwise(edges)) < 1.1
    assert {0.01, 0.05, 0.25, 1, 2.5, 5, 10, 20, 40, 60, 120, 300, 600, 1800} < set(
        edges
    )  # Queries of 0.1.0 name them.
    assert scrape("keyless") == []


def test_the_panels_are_within_a_tenth_for_new_restarted_and_changed_series(tmp_path):
    series = {}

    def play(name, minutes, pod="a", start=0):
        """Each minute's latencies come before its scrape. No series exists until its first."""
        for minute, latencies in enumerate(minutes, start):
            for seconds in latencies:
                telemetry.count_parse(ParseRecord(arm=name, attempt=Attempt(duration_seconds=seconds)))
                if name == "once-2.0":
                    telemetry.count_rpc(name, "OK", seconds)
            for sample in scrape(name):
                labels = {"arm": name.partition(" ")[0]} if "arm" in sample.labels else {}
                values = series.setdefault(selector(sample, fleet="local", pod=pod, **labels), ["_"] * 11)
                values[minute] = int(sample.value)

    # Just over an edge, and seen by a single scrape.
    expected = {f"once-{seconds}": (seconds * 1.0001,) * 2 for seconds in (0.001, 0.25, 2.0, 2.5, 60, 3600)}
    for name, (seconds, _) in expected.items():
        play(name, [[seconds]], start=10)
    # `rate` would extrapolate only the buckets that the slow start had filled, and show 40 s as the p95.
    play("sped-up", [[40] * 9, *[[]] * 6, [], [1.01] * 9, [1.01] * 9, [1.01] * 9])
    play("restarted before", [[40] * 30, *[[]] * 7])
    play("restarted after", [[5.01] * 2, [], []], start=8)
    play("two one", [[0.3] * 9, [], []], start=8)
    play("two other", [[700] * 2, []], pod="b", start=9)
    expected |= {"sped-up": (1.01, 1.01), "restarted": (5.01, 5.01), "two": (0.3, 700)}

    def near(title, arm, seconds):
        return f"abs(({dict(queries('local', '4m', arm=arm))[title]}) / {seconds} - 1) < 0.1"

    claims = [near("RPC latency, p95", "", 2.0002)]
    for arm, (median, p95) in expected.items():
        claims += [near("Parse time, p50", arm, median), near("Parse time, p95", arm, p95)]
    assert_all_hold(tmp_path, series, claims, minute=10)
