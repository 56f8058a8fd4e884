"""Writes figures, times and names for the templates, which use these functions as filters."""

import re

from google.protobuf.timestamp_pb2 import Timestamp
from markupsafe import Markup, escape

from parsefleet.demo import DEMO_NAME, is_demo
from parsefleet.money.cost import CENTS, dollars
from parsefleet.money.turns import describe_wait
from parsefleet.records.runs import UNLABELLED, status_name
from parsefleet.v1.baseline_pb2 import GateOutcome
from parsefleet.v1.scorer_pb2 import RunSummary

_UNKNOWN = "–"
_DIRECTION_OVERRIDES = re.compile(r"[\u202a-\u202e\u2066-\u2069]")


def money(usd: float, decimals: int = CENTS) -> str:
    return dollars(usd, decimals)


def rate(value: float | None) -> str:
    """Writes a rate as a percentage. Only a perfect score reads as 100%."""
    if value is None:
        return _UNKNOWN
    return "99.9%" if 0.999 < value < 1 else f"{value:.1%}"


def change(value: float | None) -> str:
    """Writes a difference of rates in points, with its sign."""
    if value is None:
        return _UNKNOWN
    return f"{100 * value:+.1f}" if value else "0.0"


def moment(time: Timestamp) -> str:
    return f"{time.ToDatetime():%Y-%m-%d %H:%M}"


def status(run: RunSummary) -> str:
    return status_name(run.state)


def waiting_for(run: RunSummary) -> str:
    return describe_wait(run.state.wait)


def reviewable(run: RunSummary) -> bool:
    return run.suite == UNLABELLED and len(run.arms) > 1 and status(run) not in ("running", "waiting", "purged")


def gate_outcome(run: RunSummary) -> str:
    """`passed`, `tripped` or `unusable`; or `unspecified` if none is recorded."""
    return GateOutcome.Name(run.gate.outcome).removeprefix("GATE_OUTCOME_").lower()


def dataset_name(run: RunSummary) -> str:
    """The last part of the dataset's location, without its revision. A viewer, who is given no location, gets an id."""
    if is_demo(run.dataset):
        return DEMO_NAME
    name = re.sub(r"^((?:hf|store)://.*)@.*", r"\1", run.dataset).rstrip("/").rpartition("/")[2]
    return _DIRECTION_OVERRIDES.sub("", name) or f"Dataset {run.history_id[1:7]}"


def dataset_location(run: RunSummary) -> str:
    """Where the dataset is. Empty for a viewer, and for the demo, whose place in the package says nothing."""
    return "" if is_demo(run.dataset) else run.dataset


def sentence(text: str) -> Markup:
    """Sets the parts of a message that are between backticks as code. No name in it can reverse the rest."""
    parts = re.split(r"`([^`]+)`", _DIRECTION_OVERRIDES.sub("", text))
    return Markup().join(
        Markup("<code>%s</code>") % part if index % 2 else escape(part) for index, part in enumerate(parts)
    )


_OF_A_RUN = (status, waiting_for, gate_outcome, dataset_name, dataset_location)
FILTERS = {function.__name__: function for function in (money, rate, change, moment, sentence, *_OF_A_RUN)}
