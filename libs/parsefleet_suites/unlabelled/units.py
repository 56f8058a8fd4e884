"""The parses that a run consists of."""

from parsefleet.records.runs import Run
from parsefleet.v1.catalog_pb2 import Arm
from parsefleet_suites.dpbench.units import Work, units

__all__ = ["Work", "engine_of", "review", "units"]


def review(run: Run) -> list[str]:
    return list(run.manifest.dataset.notices)


def engine_of(arm: Arm) -> str:
    """The library with which an arm reads a PDF's text, or "" if that is unknown. Arms of one engine share a vote."""
    return ""
