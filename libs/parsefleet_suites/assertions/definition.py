"""The suites `docfail` and `olmocr`, as the driver and the scorer see them."""

from functools import partial

from parsefleet.printing import katex
from parsefleet_suites.assertions import units
from parsefleet_suites.assertions.docfail import dataset as docfail_dataset
from parsefleet_suites.assertions.docfail import outputs as docfail_outputs
from parsefleet_suites.assertions.docfail import scoring as docfail_scoring
from parsefleet_suites.assertions.docfail import submission
from parsefleet_suites.assertions.docfail.rules import RULES as DOCFAIL_RULES
from parsefleet_suites.assertions.evidence import explain, mistakes
from parsefleet_suites.assertions.olmocr import dataset as olmocr_dataset
from parsefleet_suites.assertions.olmocr import outputs as olmocr_outputs
from parsefleet_suites.assertions.olmocr import scoring as olmocr_scoring
from parsefleet_suites.assertions.olmocr.rules import RULES as OLMOCR_RULES
from parsefleet_suites.suite import Suite

_COMPATIBLE_FAULTS = (
    "It finds 200 in 1,200 and 40 in -40, and an empty output or a failed parse passes every check of absence."
)

SUITES = [
    Suite(
        name="docfail",
        summary="Which fact broke: DocFailBench's assertions on text, tables, formulas and boxes.",
        splits=("all", units.HOSTED_SAFE),
        load=docfail_dataset.load,
        review=units.review,
        units=units.units,
        score=docfail_scoring.score,
        documents_of=lambda case: [case["page"]],
        explain=partial(explain, DOCFAIL_RULES),
        mistakes=mistakes,
        read_outputs=docfail_outputs.read_outputs,
        export=docfail_outputs.export,
        asks_questions=False,
        takes_files=True,
        check_submission=submission.check_submission,
        compatible_faults=_COMPATIBLE_FAULTS,
    ),
    Suite(
        name="olmocr",
        summary="olmOCR-Bench's tests of text, order, tables and maths, one page at a time.",
        splits=("all",),
        load=olmocr_dataset.load,
        review=units.review,
        units=units.units,
        score=olmocr_scoring.score,
        documents_of=lambda case: [case["page"]],
        explain=partial(explain, OLMOCR_RULES),
        mistakes=mistakes,
        read_outputs=olmocr_outputs.read_outputs,
        export=olmocr_outputs.export,
        asks_questions=False,
        takes_files=True,
        compatible_faults=_COMPATIBLE_FAULTS,
        extras=(katex.SETTING,),
    ),
]
