"""The suite `dpbench`, as the driver and the scorer see it."""

from parsefleet_suites.dpbench import dataset, evidence, outputs, scoring, units
from parsefleet_suites.outputs import read_markdown_outputs
from parsefleet_suites.suite import Suite
from parsefleet_suites.units import parse_units

SUITES = [
    Suite(
        name="dpbench",
        summary="Markdown against a reference, as in DP-Bench: reading order, tables and headings.",
        splits=("all",),
        load=dataset.load,
        review=units.review,
        units=parse_units,
        score=scoring.score,
        documents_of=lambda case: [case["id"]],
        explain=evidence.explain,
        read_outputs=read_markdown_outputs,
        export=outputs.export,
        reference_role=dataset.REFERENCE,
        asks_questions=False,
        compatible_faults=(
            "A wrong digit in a table costs almost nothing and empty tags raise the score, while markup and a dropped "
            "page header lower it."
        ),
    )
]
