"""The suite `redline`, as the driver and the scorer see it."""

from parsefleet_suites.redline import dataset, evidence, outputs, scoring, units
from parsefleet_suites.suite import Suite

_REDLINE = Suite(
    name="redline",
    summary="Questions about redlined contracts, in OB-LegalQA's layout: are struck terms read as binding?",
    splits=tuple(dataset.PDF_FIELDS),
    load=dataset.load,
    review=units.review,
    units=units.units,
    score=scoring.score,
    documents_of=lambda case: case["documents"],
    explain=evidence.explain,
    mistakes=evidence.mistakes,
    scored_ids=units.scored_ids,
    read_outputs=outputs.read_outputs,
    export=outputs.export,
    reference_role="oracle",
    compatible_faults="A document that a parser fails to parse leaves its score, and does not count as wrong.",
)

SUITES = [_REDLINE]
