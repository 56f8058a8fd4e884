"""The checks and metrics of one trial, as they are gathered."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TypeVar

from parsefleet_suites.lab.observations import Observation, Payload
from parsefleet_suites.lab.terms import Haystack

Kind = TypeVar("Kind", bound=Payload)
Metric = float | str | None


@dataclass(frozen=True)
class Check:
    name: str
    passed: bool
    expected: object
    actual: object


@dataclass
class Marks:
    observation: Observation
    strict: bool
    checks: list[Check] = field(default_factory=list)
    metrics: dict[str, Metric] = field(default_factory=dict)

    def check(self, name: str, passed: bool, expected: object, actual: object) -> bool:
        self.checks.append(Check(name, passed, expected, actual))
        return passed

    def at_least(self, name: str, actual: float, least: float) -> None:
        self.check(name, actual >= least, f"at least {least}", actual)

    def at_most(self, name: str, actual: float, most: float) -> None:
        self.check(name, actual <= most, f"at most {most}", actual)

    def present(self, name: str, found: bool, wanted: bool = True) -> bool:
        return self.check(name, found == wanted, "present" if wanted else "absent", "present" if found else "absent")

    def haystack(self, text: str) -> Haystack:
        return Haystack(text, self.strict)

    def completed_with(self, kind: type[Kind]) -> Kind:
        """Checks the status, and gives the payload. One of another kind counts as empty."""
        status, payload = self.observation.status, self.observation.payload
        self.check("status.completed", status == "completed", "completed", status)
        if isinstance(payload, kind):
            return payload
        if self.strict and payload:  # Or a case that expects no hits would pass on any payload.
            self.check("payload.kind", False, kind.model_fields["kind"].default, payload.kind)
        return kind()


def share(passes: Iterable[bool]) -> float:
    """Of nothing, it is 1."""
    each = list(passes)
    return sum(each) / len(each) if each else 1.0
