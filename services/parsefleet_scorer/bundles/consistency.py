"""Checks that a run's records match its list of cases, and that list a dataset."""

from collections import Counter
from collections.abc import Iterator, Sequence

from parsefleet import identity
from parsefleet.records.reviews import read_bundled_answers
from parsefleet.records.runs import Run, RunRecords
from parsefleet.text.phrases import count, listed
from parsefleet.units import SOURCE, ParseUnit, missing_work
from parsefleet.v1.review_pb2 import REPLY_NO, REPLY_UNSURE, REPLY_YES
from parsefleet.v1.run_pb2 import Document
from parsefleet_suites import find_suite
from parsefleet_suites.dataset import digest_of

_MAX_NAMED = 3
_REPLIES = (REPLY_YES, REPLY_NO, REPLY_UNSURE)


def find_inconsistencies(run: Run, records: RunRecords) -> Iterator[str]:
    """Yields what is wrong with a complete run's records.

    It must have a result for all the work that its cases call for, and no parse of anything else.
    """
    manifest, dataset = run.manifest, run.manifest.dataset
    case_ids = [case["id"] for case in run.cases]
    if case_ids != dataset.case_ids or digest_of(run.cases, dataset.documents) != dataset.digest:
        yield "its cases and files are not those that its manifest names."
        return
    if repeated := [id_ for id_, times in Counter(dataset.case_ids).items() if times > 1]:
        yield f"it counts {listed(repeated, _MAX_NAMED)} more than once."
        return
    if len({(file.id, file.role) for file in dataset.documents}) != len(dataset.documents):
        yield "it has two files in the place of one."
        return
    units = find_suite(manifest.suite).units(run)
    yield from (f"it lacks {what}." for what in missing_work(manifest, units, records))
    if foreign := records.parses.keys() - {unit.id for unit in units if isinstance(unit, ParseUnit)}:
        yield f"it has {count(len(foreign), 'record')} of work that none of its cases calls for."
    answers = read_bundled_answers(records.store, manifest.run_id)
    documents = {document.whole_sha256 or document.sha256 for document in dataset.documents}
    if any(answer.reply not in _REPLIES or answer.document_sha256 not in documents for answer in answers):
        yield "it has a reviewer's answer that is no yes, no or unsure, or that is on none of its documents."
    if len({(answer.item.id, bool(answer.model)) for answer in answers}) < len(answers):
        yield "it has two answers in the place of one."


def answer_key(run: Run) -> str:
    """A hash of all that a dataset expects. Documents are left out, since `score` can do without them."""
    files = sorted(
        (file.id, file.role, file.sha256) for file in run.manifest.dataset.documents if _is_answer_key(file.role)
    )
    return identity.digest("answer key", run.cases, files)


def dataset_differences(run: Run, wanted: Run) -> Iterator[str]:
    """Yields how a run differs from `wanted`, which has the cases and files that a dataset gives for its split."""
    cases = {case["id"]: case for case in run.cases}
    wanted_cases = {case["id"]: case for case in wanted.cases}
    yield from case_differences(list(cases), list(wanted_cases))
    changed = [
        id_ for id_, case in cases.items() if identity.digest(wanted_cases.get(id_, case)) != identity.digest(case)
    ]
    if changed:
        yield f"the dataset has other wording or answers for {listed(changed, _MAX_NAMED)}."
    files, wanted_files = _files(run), _files(wanted)
    differing = [key for key in files | wanted_files if files.get(key) != wanted_files.get(key)]
    # `score` can do without the documents, so one counts only if both sides have it.
    in_both = files.keys() & wanted_files.keys()
    ids = [id_ for id_, role in differing if _is_answer_key(role) or (id_, role) in in_both]
    if ids and cases.keys() == wanted_cases.keys():
        yield f"the dataset has other files for {listed(list(dict.fromkeys(ids)), _MAX_NAMED)}."


def case_differences(actual: Sequence[str], wanted: Sequence[str]) -> Iterator[str]:
    if lacking := sorted(set(wanted) - set(actual)):
        yield f"it lacks {count(len(lacking), 'case')} of the dataset: {listed(lacking, _MAX_NAMED)}."
    if extra := sorted(set(actual) - set(wanted)):
        yield f"it has {count(len(extra), 'case')} that the dataset has not: {listed(extra, _MAX_NAMED)}."


def _files(run: Run) -> dict[tuple[str, str], tuple[str, str]]:
    return {(file.id, file.role): _content(file) for file in run.manifest.dataset.documents}


def _content(file: Document) -> tuple[str, str]:
    """What identifies a file's content. For a page it is its whole PDF, since another release may cut other bytes."""
    return file.whole_sha256, "" if file.whole_sha256 else file.sha256


def _is_answer_key(role: str) -> bool:
    return role != SOURCE
