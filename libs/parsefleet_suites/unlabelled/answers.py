"""Finds the answers that have been given on a run's documents."""

from parsefleet.records.runs import Run, RunRecords
from parsefleet_suites.unlabelled.estimate.sample import Answers


def answers_of(run: Run, records: RunRecords) -> Answers:
    return Answers()
