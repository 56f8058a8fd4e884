"""Chooses a run's arms from those on offer, by name or by default."""

from collections.abc import Container, Sequence
from enum import Enum

from parsefleet import identity
from parsefleet.errors import InputError
from parsefleet.network.hosts import destinations_of, forbidden
from parsefleet.progress import Progress
from parsefleet.text.phrases import suggest
from parsefleet.units import SOURCE, can_read
from parsefleet.v1.catalog_pb2 import SELECTION_DEFAULT, Arm
from parsefleet.v1.run_pb2 import Dataset
from parsefleet_suites import Suite

ALL_ARMS = "all"
THEN = "+"
LIGHT_PARSERS = ("liteparse", "markitdown", "opendataloader", "pdfplumber", "pypdf")
"""The open-source parsers that are quick to install, and to run."""


class Kind(Enum):
    """What an arm does. A suite takes arms of one kind."""

    PARSES = "parses documents"
    EXTRACTS = "fills a schema"
    OBSERVES = "answers lab cases"


_COMMANDS = {Kind.PARSES: "command", Kind.EXTRACTS: "command-extract", Kind.OBSERVES: "command-lab"}


def kind_of(arm_or_suite: Arm | Suite) -> Kind:
    if arm_or_suite.extracts:
        return Kind.EXTRACTS
    return Kind.OBSERVES if arm_or_suite.observes else Kind.PARSES


def is_not_installed(arm: Arm) -> bool:
    return arm.HasField("open_source") and not arm.open_source.version


def find_arm(offered: Sequence[Arm], name: str, kind: Kind = Kind.PARSES) -> Arm:
    """Finds the arm of this name and kind. `PARSER+EXTRACTOR` is a chain of the two."""
    by_name, fitting = {arm.name: arm for arm in offered}, _of_kind(offered, kind)
    if name in fitting:
        return fitting[name]
    if name in by_name:
        raise _wrong_kind(by_name[name], kind, list(fitting))
    if kind is Kind.EXTRACTS and THEN in name:
        first, _, second = name.partition(THEN)
        return _chain(find_arm(offered, first), find_arm(offered, second, kind))
    raise InputError(f"There is no arm {name!r}. {suggest(name, fitting)}")


def require_own_names(supplied: Container[str], named: Sequence[str], offered: Sequence[Arm]) -> None:
    """Refuses outputs that are named as an arm which is to run, since they would take its place."""
    live = {arm.name for arm in offered if not (arm.supplied or is_not_installed(arm))}
    for name in named:
        steps = [name] if name in live else name.split(THEN)
        if live.issuperset(steps) and (taken := [step for step in (name, *steps) if step in supplied]):
            raise InputError(f"{taken[0]} is in --arms, and also names outputs. Give the outputs another name.")


def choose_arms(
    offered: Sequence[Arm], named: Sequence[str], kind: Kind, dataset: Dataset, progress: Progress
) -> list[Arm]:
    """An arm that cannot run on the dataset is an error if it was named, and is else left out with a notice."""
    asked = {name: find_arm(offered, name, kind) for name in named if name != ALL_ARMS}
    chosen = []
    for arm in (_of_kind(offered, kind) | asked).values():
        by_default = not named and arm.selection == SELECTION_DEFAULT
        if not (arm.name in asked or by_default or (ALL_ARMS in named and arm.selection)):
            continue
        unfit = _why_unfit(arm, dataset)
        if unfit is None:
            chosen.append(arm)
        elif arm.name in asked:
            raise InputError(f"{arm.name} cannot run: {' '.join(unfit)}")
        else:
            progress.notice(f"{arm.name} is left out: {unfit[0]}")
    if not chosen:
        fitting = ", ".join(_of_kind(offered, kind))
        raise InputError(
            f"This run has no arm. Give --arms, with any of: {fitting}. `score` grades outputs that you have."
        )
    return chosen


def _of_kind(offered: Sequence[Arm], kind: Kind) -> dict[str, Arm]:
    return {arm.name: arm for arm in offered if kind_of(arm) is kind}


def _wrong_kind(arm: Arm, kind: Kind, fitting: Sequence[str]) -> InputError:
    sentences = [f"{arm.name} {kind_of(arm).value}, and this needs an arm that {kind.value}."]
    if (kind_of(arm), kind) == (Kind.PARSES, Kind.EXTRACTS):
        sentences.append(f"To parse with it and then extract, name {arm.name}{THEN}EXTRACTOR.")
    if "command" in arm.settings or kind is Kind.OBSERVES:
        sentences.append(f"A program of that kind needs `like: {_COMMANDS[kind]}` in PARSEFLEET_ARMS.")
    sentences.append(suggest(f"{arm.name}-extract" if kind is Kind.EXTRACTS else arm.name, fitting))
    return InputError(" ".join(sentences))


def _why_unfit(arm: Arm, dataset: Dataset) -> tuple[str, str] | None:
    """Returns why the arm cannot run on this dataset, and the fix."""
    if not can_read(arm, dataset):  # It is sent nothing.
        return None
    for step in arm.steps or [arm]:
        if problem := forbidden(step.name, step.host, destinations_of(dataset)):
            return problem, "Drop the arm, or have the dataset's owner add the host."
    present = {document.id for document in dataset.documents if document.role == arm.input_role}
    documents = list(dict.fromkeys(document.id for document in dataset.documents))
    if arm.input_role != SOURCE and (lacking := [document for document in documents if document not in present]):
        return (
            f"the dataset has no {arm.input_role} view of {len(lacking)} of its "
            f"{len(documents)} documents, such as {lacking[0]}.",
            "Add the views, or drop the arm.",
        )
    return None


def _chain(parser: Arm, extractor: Arm) -> Arm:
    if parser.reference or parser.supplied or extractor.supplied or extractor.steps:
        raise InputError(f"{parser.name}{THEN}{extractor.name} is no chain. Name one parser, and one extractor.")
    name = f"{parser.name}{THEN}{extractor.name}"
    settings = {f"{arm.name}.{key}": value for arm in (parser, extractor) for key, value in arm.settings.items()}
    return Arm(
        name=name,
        summary=f"{parser.name} parses, and {extractor.name} fills the schema from its text.",
        settings=settings,
        fingerprint=identity.fingerprint(name, settings),
        input_role=SOURCE,
        extracts=True,
        steps=[parser, extractor],
    )
