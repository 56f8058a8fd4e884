"""An arm's graded trials of each case."""

from dataclasses import dataclass

from parsefleet.records.runs import RunRecords
from parsefleet.v1.catalog_pb2 import Arm
from parsefleet_suites.lab.cases import LabCase
from parsefleet_suites.lab.grading import Grade, grade
from parsefleet_suites.lab.observations import Observation
from parsefleet_suites.lab.work import Trial, Work


@dataclass(frozen=True)
class Graded:
    observation: Observation
    grade: Grade
    harness_reason: str
    complete: bool
    """Strictly, so is a refusal that the case expects."""


@dataclass(frozen=True)
class Result:
    case: LabCase
    trials: list[Trial]
    graded: list[Graded]
    """The trials that have ended."""

    @property
    def is_whole(self) -> bool:
        return len(self.graded) == len(self.trials)

    @property
    def passes(self) -> list[bool]:
        return [one.grade.passed for one in self.graded]

    @property
    def completion(self) -> float:
        return sum(one.complete for one in self.graded) / len(self.trials)

    @property
    def telling(self) -> Graded:
        """The first trial that failed, or else the first."""
        return min(self.graded, key=lambda one: one.grade.passed)


def result_of(work: Work, arm: Arm, case: LabCase, records: RunRecords, strict: bool) -> Result:
    trials, graded = work.trials(arm, case, records), []
    for trial in trials:
        if observation := trial.observation:
            found = grade(case, observation, strict, by_harness=bool(trial.harness_reason))
            complete = observation.status == "completed" or (strict and found.ended_as_expected)
            graded.append(Graded(observation, found, trial.harness_reason, complete))
    times = work.trial_count // len(trials)
    return Result(case, trials * times, graded * times)
