"""The suite `lab`, as the driver and the scorer see it."""

from parsefleet_suites.lab import dataset, outputs, units
from parsefleet_suites.lab.evidence import explain, mistakes, show_output
from parsefleet_suites.lab.scoring import score, slice_test_row
from parsefleet_suites.suite import Suite

SUITES = [
    Suite(
        name="lab",
        summary="Pass-or-fail cases in eleven lanes, from parsing to policy, in the format of DocPull's lab.",
        splits=dataset.SPLITS,
        load=dataset.load,
        review=units.review,
        units=units.units,
        score=score,
        documents_of=lambda case: [case["id"]],
        explain=explain,
        mistakes=mistakes,
        show_output=show_output,
        read_outputs=outputs.read_outputs,
        export=outputs.export,
        slice_test_row=slice_test_row,
        observes=True,
        asks_questions=False,
        takes_files=True,
        compatible_faults=(
            "It finds 5.2% in -5.2%, enforces no limit on results, and takes a tool's word that its JSON is valid."
        ),
    )
]
