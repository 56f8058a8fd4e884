"""Describes a run's cases for a baseline file, by digests alone, and finds which of a file's cases a run still has."""

from collections.abc import Iterable

from parsefleet import identity
from parsefleet.errors import InputError
from parsefleet.records.baseline_file import BaselineFile, SavedCase, how_to_save
from parsefleet.text.phrases import listed
from parsefleet.units import SOURCE
from parsefleet.v1.run_pb2 import Manifest
from parsefleet_suites.suite import CaseScore, Scores

_DIGEST_CHARS = 12
_SPARE_CHARS = 8


class CaseDigests:
    """Hashes values together with a run's documents, without which no guess at the values can be checked."""

    def __init__(self, manifest: Manifest) -> None:
        self._sources = {file.id: file.sha256 for file in manifest.dataset.documents if file.role == SOURCE}

    def of(self, case: CaseScore, *values: str) -> str:
        return self._salted(case.id, _documents(case), *values)

    def saved(self, cases: Iterable[CaseScore]) -> dict[str, SavedCase]:
        """The cases as a file has them, in the order of their ids."""
        cases = sorted(cases, key=lambda case: case.id)
        neighbours = self._neighbours(cases)
        return {
            case.id: SavedCase(
                files=self.of(case),
                label=self.of(case, case.about.version),
                spare=[
                    self._salted(case.id, documents, case.about.version)[:_SPARE_CHARS]
                    for documents in neighbours.get(_documents(case), ())
                ],
                critical=case.about.critical,
            )
            for case in cases
        }

    def _neighbours(self, cases: Iterable[CaseScore]) -> dict[tuple[str, ...], list[tuple[str, ...]]]:
        """For each case's documents, those before and after them by name. Any that the dataset lacks are no salt."""
        ring = sorted(own for own in set(map(_documents, cases)) if own and all(id_ in self._sources for id_ in own))
        return {own: sorted({ring[at - 1], ring[(at + 1) % len(ring)]} - {own}) for at, own in enumerate(ring)}

    def _salted(self, id_: str, documents: Iterable[str], *values: str) -> str:
        return identity.digest(id_, [self._sources.get(document) for document in documents], *values)[:_DIGEST_CHARS]


def cases_by_id(scores: Scores) -> dict[str, CaseScore]:
    """Each case by its id, as an arm that supports it has it."""
    return {case.id: case for arm in sorted(scores.arms, key=lambda arm: arm.supported) for case in arm.cases}


def digest_of_labels(cases: Iterable[CaseScore]) -> str:
    return identity.digest(sorted((case.id, case.about.version) for case in cases))


def shared_cases(saved: BaselineFile, path: str, manifest: Manifest, scores: Scores) -> dict[str, CaseScore]:
    """The run's cases that test what they did in the file. It needs no result, and so is also asked before a run.

    Raises an InputError if most have changed, since a pass would then say next to nothing.
    """
    own = {id_: case for id_, case in cases_by_id(scores).items() if id_ in saved.cases}
    if saved.labels == digest_of_labels(own.values()):
        return own
    shared = {
        id_: own[id_]
        for id_, now in CaseDigests(manifest).saved(own.values()).items()
        if now.label == saved.cases[id_].label or set(now.spare) & set(saved.cases[id_].spare)
    }
    changed = sorted(own.keys() - shared.keys())
    if len(changed) > len(shared):
        raise InputError(
            f"The baseline {path} is of another dataset, or of other labels: {len(changed):,} of the {len(own):,} "
            f"cases with its ids have changed ({listed(changed, 3)}), and would go unchecked. "
            f"If that is meant, run without it, and save it again: {how_to_save(path)}"
        )
    return shared


def _documents(case: CaseScore) -> tuple[str, ...]:
    return tuple(sorted(case.about.documents))
