"""Prometheus counters. No label holds a run, a document or anything else that grows without bound."""

import math
from collections.abc import Iterable, Iterator
from itertools import pairwise
from wsgiref.types import StartResponse, WSGIEnvironment

import prometheus_client
from prometheus_client import Counter, Gauge, Histogram, Metric

import parsefleet
from parsefleet import runbook, settings
from parsefleet.money.cost import counted_usd
from parsefleet.v1.records_pb2 import FAILURE_KIND_TRANSIENT, Attempt, Failure, ParseRecord, Usage

_SECONDS = (0.01, 0.05, 0.25, 1, 2.5, 5, 10, 20, 40, 60, 120, 300, 600, 1800)
_TOKEN_KINDS = ("fresh", "cached", "cache_write", "output")
_REASONS_BY_CAUSE = {
    "rate_limited": "rate_limited busy",
    "server_error": "server_error job_failed job_gone exit_status not_started arm_error no_space",
    "network": "unreachable dropped download_failed",
    "timeout": "timeout still_running time_limit",
    "refused": "key_refused no_credit not_served retention bad_setup daily_quota free_tier",
    "bad_reply": "unreadable_reply unsafe_link cut_off empty_reply empty_output missing_pages no_verdict output_cap "
    "refusal invalid_json not_an_object",
    "document": "corrupt crash encrypted no_text_layer not_pdf rejected too_large too_long too_many_pages "
    "odd_schema unsupported_input",
    "interrupted": "interrupted allowance",
    "other": "",
}
_CAUSES = {reason: cause for cause, reasons in _REASONS_BY_CAUSE.items() for reason in reasons.split()}


def _fine_edges() -> list[float]:
    """Bucket edges from a millisecond to over an hour, the coarse ones among them.

    A quantile is estimated within its bucket. Each edge is under 1.1 times the last, so it is under 10% off.
    """
    edges = [0.001]
    for low, high in pairwise((*edges, *_SECONDS, 4000)):
        steps = math.ceil(math.log(high / low, 1.098))  # With room for the rounding.
        edges += [float(f"{low * (high / low) ** (step / steps):.4g}") for step in range(1, steps + 1)]
    return edges


# A parse has no model. A read or a verdict has no arm: arms share it, and the judge is never told one.
_WORK = ["stage", "arm", "model"]
_INFO = Gauge("parsefleet_service_info", "A service is up.", ["component", "version"])
_RPC_SECONDS = Histogram("parsefleet_rpc_seconds", "Time to answer an RPC.", ["method", "code"], buckets=_SECONDS)
# Fine buckets for each code too would be several times as many series.
_RPC_LATENCY = Histogram("parsefleet_rpc_latency_seconds", "The same, finely.", ["method"], buckets=_fine_edges())
_HTTP_SECONDS = Histogram("parsefleet_http_seconds", "Time to serve a page.", ["route", "code"], buckets=_SECONDS)
_PARSE_SECONDS = Histogram("parsefleet_parse_seconds", "Time of a successful parse.", ["arm"], buckets=_fine_edges())
_PAGES = Counter("parsefleet_pages_total", "Pages parsed.", ["arm"])
_SUCCESSES = Counter("parsefleet_successes_total", "Parses and model calls that succeeded.", _WORK)
_RETRIES = Counter("parsefleet_retries_total", "Passing faults, which are tried again.", [*_WORK, "cause"])
_FAILURES = Counter("parsefleet_failures_total", "All other faults.", [*_WORK, "cause"])
_SPEND = Counter("parsefleet_spend_usd_total", "Cost, known or assumed.", _WORK)
_TOKENS = Counter("parsefleet_tokens_total", "Tokens that endpoints reported.", ["stage", "model", "kind"])


def serve(component: str, host: str, port: int) -> int:
    """Serves /metrics and the alerts' runbook, and returns the port."""
    prometheus_client.disable_created_metrics()  # type: ignore[no-untyped-call]
    _INFO.labels(component, parsefleet.__version__).set(1)
    registry = prometheus_client.CollectorRegistry()
    registry.register(_FleetCollector(settings.text("PARSEFLEET_FLEET") or "local"))
    server, _ = prometheus_client.start_http_server(port, host, registry)
    metrics = prometheus_client.make_wsgi_app(registry)

    def app(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if environ["PATH_INFO"] != runbook.PATH:
            return metrics(environ, start_response)  # type: ignore[no-any-return]
        start_response("200 OK", list(runbook.HEADERS.items()))
        return [runbook.page()]

    server.set_app(app)
    return server.server_port


def expect_arm(arm: str, is_ready: bool) -> None:
    """Exports an arm's series at zero, since `increase()` misses the first value of a new one."""
    _expect("parse", arm, "")
    _PAGES.labels(arm)
    if is_ready:  # The buckets are many, and most arms have no key.
        _PARSE_SECONDS.labels(arm)


def expect_model(stage: str, model: str) -> None:
    """Exports a model's series at zero, as `expect_arm` does."""
    _expect(stage, "", model)
    for kind in _TOKEN_KINDS:
        _TOKENS.labels(stage, model, kind)


def count_rpc(method: str, code: str, seconds: float) -> None:
    _RPC_SECONDS.labels(method, code).observe(seconds)
    if code not in ("UNAUTHENTICATED", "PERMISSION_DENIED"):  # It did no work, and a stranger must add few series.
        _RPC_LATENCY.labels(method).observe(seconds)


def count_request(route: str, code: int, seconds: float) -> None:
    """Counts a request to the web app. `route` is its pattern, and empty if it reached none."""
    _HTTP_SECONDS.labels(route, code).observe(seconds)


def count_parse(record: ParseRecord) -> None:
    _count(record.attempt, "parse", record.arm, "")
    if not record.attempt.failure.reason:
        _PAGES.labels(record.arm).inc(record.page_count)
        if not record.untimed:
            _PARSE_SECONDS.labels(record.arm).observe(record.attempt.duration_seconds)


def count_free_retry(arm: str, failure: Failure) -> None:
    """Counts the retry of an upload, a poll or a download."""
    _RETRIES.labels("parse", arm, "", _cause(failure)).inc()


def count_model_call(stage: str, model: str, attempt: Attempt, usage: Usage | None) -> None:
    _count(attempt, stage, "", model)
    if usage is not None:
        fresh = max(usage.input_tokens - usage.cached_tokens - usage.cache_write_tokens, 0)
        counts = (fresh, usage.cached_tokens, usage.cache_write_tokens, usage.output_tokens)
        for kind, count in zip(_TOKEN_KINDS, counts, strict=True):
            _TOKENS.labels(stage, model, kind).inc(count)


def _expect(*work: str) -> None:
    _SUCCESSES.labels(*work)
    _SPEND.labels(*work)
    for cause in _REASONS_BY_CAUSE:
        _RETRIES.labels(*work, cause)
        _FAILURES.labels(*work, cause)


def _count(attempt: Attempt, *work: str) -> None:
    _SPEND.labels(*work).inc(counted_usd(attempt.charge))
    failure = attempt.failure
    if not failure.reason:
        _SUCCESSES.labels(*work).inc()
    else:
        counter = _RETRIES if failure.kind == FAILURE_KIND_TRANSIENT else _FAILURES
        counter.labels(*work, _cause(failure)).inc()


def _cause(failure: Failure) -> str:
    return _CAUSES.get(failure.reason, "other")


class _FleetCollector:
    """Labels every series with the installation. The labels that a scrape adds differ between Prometheus servers."""

    def __init__(self, fleet: str) -> None:
        self._fleet = fleet

    def collect(self) -> Iterator[Metric]:
        for metric in prometheus_client.REGISTRY.collect():
            named = Metric(metric.name, metric.documentation, metric.type)
            named.samples = [
                sample._replace(labels=sample.labels | {"fleet": self._fleet}) for sample in metric.samples
            ]
            yield named
