"""One case of a suite file, as it is written and as a run stores it."""

from dataclasses import dataclass, field
from datetime import date
from typing import Any, Literal, Self

import pydantic

from parsefleet.records.runs import Case
from parsefleet_suites.lab import expectations, inputs
from parsefleet_suites.lab.expectations import Expected
from parsefleet_suites.lab.inputs import Input, Shape, Text

OutcomeClass = Literal["extract", "typed_refusal", "typed_error", "untyped_error"]
BoundaryReason = Literal["managed_access", "robots_policy", "browser_required", "auth_required"]

LANES: dict[str, tuple[type[Input], type[Expected]]] = {
    "extract": (inputs.ExtractInput, expectations.ExtractExpected),
    "crawl": (inputs.CrawlInput, expectations.CrawlExpected),
    "parse": (inputs.ParseInput, expectations.ParseExpected),
    "structured": (inputs.StructuredInput, expectations.StructuredExpected),
    "retrieval": (inputs.RetrievalInput, expectations.RetrievalExpected),
    "search": (inputs.SearchInput, expectations.SearchExpected),
    "research": (inputs.ResearchInput, expectations.ResearchExpected),
    "change": (inputs.ChangeInput, expectations.ChangeExpected),
    "pack": (inputs.PackInput, expectations.PackExpected),
    "lifecycle": (inputs.LifecycleInput, expectations.LifecycleExpected),
    "policy": (inputs.PolicyInput, expectations.PolicyExpected),
}
"""In the order of reports."""


class Rights(Shape):
    redistribution: Literal["allowed", "allowed_with_conditions", "unknown", "prohibited"]
    source: Text
    notes: str | None = None


class Metadata(Shape):
    description: str
    rights: Rights
    split: Literal["dev", "test"] = "dev"
    family: Text = "general"
    product_area: str = "benchmark"
    critical: bool = True
    live: bool = False
    tags: list[str] = []
    comparison_scope: Literal["core", "boundary"] = "core"
    boundary_reason: BoundaryReason | None = None
    expected_outcome: OutcomeClass = "extract"
    reference_checked_at: date | None = None
    reference_expires_at: date | None = None

    @pydantic.model_validator(mode="after")
    def _is_consistent(self) -> Self:
        checked, expires = self.reference_checked_at, self.reference_expires_at
        if self.live and not (checked and expires):
            raise ValueError("A live case needs `reference_checked_at` and `reference_expires_at`. Add them")
        if checked and expires and expires < checked:
            raise ValueError("`reference_expires_at` is before `reference_checked_at`. Mend the dates")
        if self.comparison_scope == "boundary" and not self.boundary_reason:
            raise ValueError("A boundary case needs a `boundary_reason`. Add it")
        if self.comparison_scope == "core" and (self.boundary_reason or self.expected_outcome != "extract"):
            raise ValueError(
                "A core case has no `boundary_reason`, and expects `extract`. Set `comparison_scope: boundary`"
            )
        return self

    def has_expired(self, day: date) -> bool:
        """An answer still holds on its last day."""
        return self.live and self.reference_expires_at is not None and self.reference_expires_at < day


@dataclass(frozen=True)
class LabCase:
    id: str
    input: Input
    expected: Expected
    metadata: Metadata
    json_schema: dict[str, Any] | None = None
    """Of a structured case, if the dataset has it."""
    html_tokens: dict[str, int] = field(default_factory=dict)
    """By scoring mode: the size of the pages behind its URL, if they are fixtures."""

    @property
    def lane(self) -> str:
        return self.input.lane

    @property
    def expected_status(self) -> str:
        return str(getattr(self.expected, "expected_status", "completed"))

    def stored(self) -> Case:
        return {
            "id": self.id,
            "input": self.input.model_dump(mode="json"),
            "expected": self.expected.model_dump(mode="json"),
            "metadata": self.metadata.model_dump(mode="json"),
            "json_schema": self.json_schema,
            "html_tokens": self.html_tokens,
        }

    @classmethod
    def from_stored(cls, case: Case) -> "LabCase":
        given, expected = LANES[case["input"]["lane"]]
        return cls(
            case["id"],
            given.model_validate(case["input"]),
            expected.model_validate(case["expected"]),
            Metadata.model_validate(case["metadata"]),
            case["json_schema"],
            case["html_tokens"],
        )
