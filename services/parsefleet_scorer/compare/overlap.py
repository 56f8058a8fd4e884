"""What two runs have in common, and whether their scores can be compared at all."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from parsefleet.errors import InputError
from parsefleet.identity import describe_changes
from parsefleet.text.phrases import count, listed
from parsefleet.units import SOURCE
from parsefleet_scorer.board.build import Board
from parsefleet_scorer.stats.differences import with_shared_weights
from parsefleet_suites.suite import ArmScores, CaseScore


def grading_differences(old: Board, new: Board) -> list[str]:
    """Describes each way in which two runs were graded differently."""
    differences = [
        f"the {name} is {old.report[name]} in {old.run_id} and {new.report[name]} in {new.run_id}"
        for name in ("suite", "reader", "judge", "scoring", "headline")
        if old.report[name] != new.report[name]
    ]
    for role in ("reader", "judge"):
        before, now = getattr(old.manifest, role), getattr(new.manifest, role)
        if before.name == now.name and before.fingerprint != now.fingerprint:
            changes = describe_changes(before.settings, now.settings)
            differences.append(f"the {role} {before.name} of {old.run_id} had {changes}")
    return differences


def require_comparable(old: Board, new: Board) -> None:
    differences = grading_differences(old, new)
    if not differences:
        return
    fix = f"To grade one run's parses as the other's were, run it again with --reuse {old.run_id}."
    if old.report["suite"] != new.report["suite"]:
        differences, fix = differences[:1], "Name two runs of one suite."
    elif len(differences) == 1 and old.report["scoring"] != new.report["scoring"]:
        fix = "Give --scoring, to score both in one mode."
    raise InputError(f"{old.run_id} and {new.run_id} cannot be compared: {'; '.join(differences)}. {fix}")


def arms_with_changed_settings(old: Board, new: Board) -> list[str]:
    """The arms of both whose fingerprints differ."""
    before = {arm.name: arm.fingerprint for arm in old.manifest.arms}
    return [arm.name for arm in new.manifest.arms if before.get(arm.name, arm.fingerprint) != arm.fingerprint]


def confounders(old: Board, new: Board) -> Iterator[str]:
    """What may explain a difference between two runs, other than the arms themselves."""
    for board in (old,) if old is new else (old, new):
        if board.report["status"] != "complete":
            yield f"{board.run_id} is {board.report['status']}, so work that it has not done counts as missing."
    before, after = _source_hashes(old), _source_hashes(new)
    if old.manifest.split != new.manifest.split:
        yield f"{old.run_id} is of the {old.manifest.split} split, and {new.run_id} of the {new.manifest.split}."
    elif old.scored_with:
        yield together_notice(old)
    elif changed := sum(before.get(id_, sha256) != sha256 for id_, sha256 in after.items()):
        yield f"The files of {count(changed, 'document')} differ between the two runs."
    if arms := arms_with_changed_settings(old, new):
        yield f"The settings of {listed(arms)} differ between the two runs."
    for board, other in ((old, new), (new, old)):
        if board.manifest.reused_run_id == other.run_id:
            yield f"{board.run_id} reuses results of {other.run_id}, which cannot differ for an arm that is unchanged."


def together_notice(board: Board) -> str:
    return (
        f"The runs were scored together, on the {board.scores.case_noun}s that they share and against what any of them "
        "found. So these scores can differ from those of a run's own report."
    )


def _source_hashes(board: Board) -> dict[str, str]:
    return {file.id: file.sha256 for file in board.manifest.dataset.documents if file.role == SOURCE}


@dataclass(frozen=True)
class Overlap:
    """Two arms, on the cases that both were given."""

    first: ArmScores
    second: ArmScores
    pairs: Sequence[tuple[CaseScore, CaseScore]]
    only_first: Sequence[str]
    only_second: Sequence[str]
    rewritten: Sequence[str]
    """Cases that have one id in both, but test different things."""

    @classmethod
    def of(cls, first: ArmScores, second: ArmScores) -> "Overlap":
        first_cases = {case.id: case for case in first.cases}
        second_cases = {case.id: case for case in second.cases}
        both = [(case, second_cases[id_]) for id_, case in first_cases.items() if id_ in second_cases]
        return cls(
            first,
            second,
            pairs=[(a, b) for a, b in both if a.about.version == b.about.version],
            only_first=[id_ for id_ in first_cases if id_ not in second_cases],
            only_second=[id_ for id_ in second_cases if id_ not in first_cases],
            rewritten=[a.id for a, b in both if a.about.version != b.about.version],
        )

    @property
    def supported(self) -> bool:
        return self.first.supported and self.second.supported

    @property
    def scored(self) -> tuple[list[CaseScore], list[CaseScore]]:
        """Each side's cases, where both have a score."""
        both = [(a, b) for a, b in self.pairs if a.score is not None and b.score is not None]
        return with_shared_weights([a for a, _ in both], [b for _, b in both])

    @property
    def documents(self) -> list[str]:
        """The documents of the shared cases that both were given. If the cases name none, all that both were given."""
        named = dict.fromkeys(document for case, _ in self.pairs for document in case.about.documents)
        return [
            id_ for id_ in named or self.first.completed if id_ in self.first.completed and id_ in self.second.completed
        ]

    def completed(self) -> tuple[list[CaseScore], list[CaseScore]]:
        """Each side's completion of each document, as scores that can be tested.

        As on the board, the documents that no arm could read are left out, unless they are all that there is.
        """
        unread = {id_ for a, b in self.pairs if a.about.unread and b.about.unread for id_ in a.about.documents}
        documents = [id_ for id_ in self.documents if id_ not in unread] or self.documents
        return (
            [CaseScore(id_, id_, self.first.completed[id_]) for id_ in documents],
            [CaseScore(id_, id_, self.second.completed[id_]) for id_ in documents],
        )

    def covered(self) -> tuple[list[CaseScore], list[CaseScore]]:
        """Whether each side has a score on each case that should have one, as scores that can be tested."""
        required = [(a, b) for a, b in self.pairs if not a.about.optional]
        return (
            [CaseScore(a.id, a.cluster, float(a.score is not None)) for a, _ in required],
            [CaseScore(b.id, a.cluster, float(b.score is not None)) for a, b in required],
        )


def require_shared_cases(overlaps: Sequence[Overlap], old: Board, new: Board) -> None:
    if not any(overlap.pairs or not overlap.supported for overlap in overlaps):
        rewritten = any(overlap.rewritten for overlap in overlaps)
        why = " Those with one id differ in what they test." if rewritten else ""
        raise InputError(f"{old.run_id} and {new.run_id} share no case.{why} Name two runs of one dataset.")
