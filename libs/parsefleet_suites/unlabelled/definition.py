"""The suite `unlabelled`, as the driver and the scorer see it."""

from parsefleet_suites.suite import Sampling, Suite
from parsefleet_suites.units import parse_units
from parsefleet_suites.unlabelled import answers, dataset, evidence, export, outputs, scoring, units
from parsefleet_suites.unlabelled.contest import page_key

SUITES = [
    Suite(
        name="unlabelled",
        summary="A folder with no labels: where parsers disagree, a person answers yes or no.",
        splits=("all",),
        load=dataset.load,
        review=units.review,
        units=parse_units,
        score=scoring.score,
        score_together=scoring.score_together,
        explain=evidence.explain,
        version_of=page_key,
        reviewed_documents=answers.reviewed_documents,
        used_answers=answers.answers_to_publish,
        documents_of=lambda case: [case["id"]],
        read_outputs=outputs.read_outputs,
        export=export.export,
        sampling=Sampling(dataset.draw, dataset.first_cases),
        takes_files=True,
        asks_questions=False,
        margin=0.02,
    )
]
