"""The suite `extraction`, for a team's own folder, and the benchmarks `docubench` and `longextract`.

The two benchmarks differ only in the grader that compatible scoring uses.
"""

from dataclasses import replace

from parsefleet_suites.extraction import dataset, evidence, outputs, scoring, units
from parsefleet_suites.extraction.folder import dataset as folder_dataset
from parsefleet_suites.extraction.folder import outputs as folder_outputs
from parsefleet_suites.extraction.mistakes import mistakes
from parsefleet_suites.suite import Suite


def _suite(name: str, summary: str, compatible_faults: str = "") -> Suite:
    return Suite(
        name=name,
        summary=summary,
        splits=dataset.SPLITS,
        load=dataset.load,
        review=units.review,
        units=units.units,
        score=scoring.score,
        documents_of=lambda case: [case["id"]],
        explain=evidence.explain,
        mistakes=mistakes,
        read_outputs=outputs.read_outputs,
        export=outputs.export,
        reference_role=dataset.LABEL,
        extracts=True,
        asks_questions=False,
        compatible_faults=compatible_faults,
    )


SUITES = [
    replace(
        _suite(dataset.OWN_SUITE, "Your documents, one JSON Schema, and the right answers in a spreadsheet or JSON."),
        splits=folder_dataset.SPLITS,
        load=folder_dataset.load,
        recognises=folder_dataset.recognises,
        propose=folder_dataset.propose,
        read_outputs=None,
        read_outputs_for=folder_outputs.read_outputs,
        export=folder_outputs.export,
    ),
    _suite(
        "docubench",
        "A document and a JSON Schema in, JSON out, graded as DocuBench does: by fields and rows.",
        'It takes the text "-1,250.00" for "125000" and "1.5%" for "15%", and invented top-level fields cost nothing.',
    ),
    _suite(
        "longextract",
        "The same, graded as LongExtractBench does: row precision and recall, and leaf accuracy.",
        'It takes "INV-001" for "INV-1", and leaves missing rows and failed documents out of the score.',
    ),
]
