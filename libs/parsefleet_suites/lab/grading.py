"""Grades one observation against its case."""

from dataclasses import dataclass

from parsefleet_suites.lab import content_lanes, expectations, inputs, outcomes, ranking_lanes, value_lanes
from parsefleet_suites.lab.cases import LabCase, OutcomeClass
from parsefleet_suites.lab.marks import Check, Marks, Metric, share
from parsefleet_suites.lab.observations import Category, Observation
from parsefleet_suites.lab.policy_lane import mark_policy


@dataclass(frozen=True)
class Grade:
    checks: list[Check]
    metrics: dict[str, Metric]
    category: Category | None
    outcome: OutcomeClass
    conforms: bool
    """Whether the outcome is of the class that the case expects."""
    ended_as_expected: bool
    """With the status or the refusal that the case expects, whatever it held."""

    @property
    def passed(self) -> bool:
        return all(check.passed for check in self.checks)

    @property
    def check_rate(self) -> float:
        return share(check.passed for check in self.checks)


def grade(case: LabCase, observation: Observation, strict: bool, *, by_harness: bool = False) -> Grade:
    """`by_harness` means that the arm gave no observation, and this one stands in for it."""
    marks, outcome = Marks(observation, strict), outcomes.outcome_of(observation, strict)
    category, wanted = outcomes.category_of(observation, strict), case.metadata.expected_outcome
    conforms = outcome == wanted
    if strict and outcome != "extract":
        conforms &= not by_harness and (wanted == "untyped_error" or outcomes.is_refusal(observation))
    if isinstance(case.input, inputs.ExtractInput) and wanted != "extract":
        ended = marks.check("outcome.contract", conforms, wanted, f"{outcome} ({category or 'no category'})")
    elif isinstance(case.expected, expectations.PolicyExpected):
        terms = case.expected.required_error_terms
        explained = bool(terms) and all(map(marks.haystack(observation.error or "").has, terms))
        ended = _mark_status(marks, case, by_harness, explained and not outcomes.has_crashed(observation))
        mark_policy(marks, case.expected)
    elif case.expected_status != "completed":
        ended = _mark_status(marks, case, by_harness, explained=False)
    else:
        ended = observation.status == "completed" or conforms
        _mark_payload(marks, case)
    return Grade(marks.checks, marks.metrics, category, outcome, conforms, ended)


def _mark_status(marks: Marks, case: LabCase, by_harness: bool, explained: bool) -> bool:
    status: str = marks.observation.status
    if (
        marks.strict
        and status == "failed"
        and (by_harness or not (explained or outcomes.is_refusal(marks.observation)))
    ):
        status = "failed, with no sign that the input was the cause"
    return marks.check("status.expected", status == case.expected_status, case.expected_status, status)


def _mark_payload(marks: Marks, case: LabCase) -> None:
    match case.input, case.expected:
        case inputs.CrawlInput() as crawl, expectations.CrawlExpected() as pages:
            content_lanes.mark_crawl(marks, crawl, pages, case.html_tokens)
        case _, expectations.ExtractExpected() as page:
            content_lanes.mark_extract(marks, page, case.html_tokens)
        case _, expectations.ParseExpected() as text:
            content_lanes.mark_parse(marks, text)
        case _, expectations.PackExpected() as pack:
            content_lanes.mark_pack(marks, pack)
        case inputs.RetrievalInput() as retrieval, expectations.RetrievalExpected() as hits:
            ranking_lanes.mark_retrieval(marks, retrieval, hits)
        case inputs.SearchInput() as search, expectations.SearchExpected() as results:
            ranking_lanes.mark_search(marks, search, results)
        case _, expectations.StructuredExpected() as value:
            value_lanes.mark_structured(marks, value, case.json_schema)
        case inputs.ResearchInput() as research, expectations.ResearchExpected() as claims:
            value_lanes.mark_research(marks, research, claims)
        case _, expectations.ChangeExpected() as events:
            value_lanes.mark_change(marks, events)
        case _, expectations.LifecycleExpected() as details:
            value_lanes.mark_lifecycle(marks, details)
