"""The lanes whose arms return values: structured, research, change and lifecycle."""

from collections.abc import Iterable
from typing import Any

from parsefleet_suites.lab.expectations import ChangeExpected, LifecycleExpected, ResearchExpected, StructuredExpected
from parsefleet_suites.lab.inputs import ResearchInput
from parsefleet_suites.lab.marks import Marks, share
from parsefleet_suites.lab.observations import Changes, Details, Event, Research, Structured
from parsefleet_suites.lab.schemas import fits_schema, same_value


def mark_structured(marks: Marks, expected: StructuredExpected, schema: dict[str, Any] | None) -> None:
    payload = marks.completed_with(Structured)
    if marks.strict and schema is not None and fits_schema(schema, payload.value) is False:
        marks.check("schema.valid", False, "a value that fits the schema", payload.value)
    else:
        marks.check("schema.valid", payload.schema_valid, True, payload.schema_valid)
    if (value := expected.expected_value) is not None:
        marks.check("value.exact", same_value(payload.value, value, marks.strict), value, payload.value)
    for id_ in expected.required_evidence_ids:
        marks.present(f"evidence.required:{id_}", id_ in payload.evidence_ids)
    marks.metrics["evidence_count"] = len(payload.evidence_ids)


def mark_research(marks: Marks, given: ResearchInput, expected: ResearchExpected) -> None:
    made = marks.completed_with(Research).claims
    by_id, values, citations, excerpts = {claim.claim_id: claim for claim in made}, [], [], []
    for wanted in expected.claims:
        id_, terms = wanted.claim_id, wanted.required_excerpt_terms
        claim = by_id.get(id_)
        value, cited, quoted = (claim.value, claim.evidence_ids, claim.excerpts) if claim else (None, [], [])
        equal = claim is not None and same_value(value, wanted.value, marks.strict)
        values.append(marks.check(f"claim.value:{id_}", equal, wanted.value, value))
        whole = claim is not None and set(wanted.evidence_ids) <= set(cited)
        citations.append(marks.check(f"claim.evidence:{id_}", whole, wanted.evidence_ids, cited))
        covered = claim is not None and all(map(marks.haystack("\n".join(quoted)).has, terms))
        excerpts.append(marks.check(f"claim.excerpts:{id_}", covered, terms, quoted))
    marks.metrics.update(
        claim_accuracy=share(values), citation_completeness=share(citations), excerpt_coverage=share(excerpts)
    )
    if marks.strict:
        invented = sorted(by_id.keys() - {claim.claim_id for claim in expected.claims})
        marks.check("claims.unexpected", not invented, [], invented)
        marks.at_most("claims.repeated", len(made) - len(by_id), 0)
        marks.at_most("claims.maximum", len(made), given.max_claims)


def mark_change(marks: Marks, expected: ChangeExpected) -> None:
    payload = marks.completed_with(Changes)
    found, wanted = _triples(payload.events), _triples(expected.events)
    marks.check("events.recall", wanted <= found, sorted(wanted, key=str), sorted(found, key=str))
    marks.at_most("events.maximum_false_positives", len(found - wanted), expected.maximum_false_positives)
    marks.metrics.update(
        event_precision=share(event in wanted for event in found),
        event_recall=share(event in found for event in wanted),
        false_positives=len(found - wanted),
        delay_seconds=payload.delay_seconds,
    )


def mark_lifecycle(marks: Marks, expected: LifecycleExpected) -> None:
    details = marks.completed_with(Details).details
    for key, value in expected.required_details.items():
        equal = same_value(details.get(key), value, marks.strict) and (key in details or not marks.strict)
        marks.check(f"detail.required:{key}", equal, value, details.get(key))
    marks.metrics["detail_count"] = len(details)


def _triples(events: Iterable[Event]) -> set[tuple[str, str, str | None]]:
    return {(event.identity, event.kind, event.category) for event in events}
