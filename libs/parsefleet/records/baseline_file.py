"""The format of a baseline file: a run's scores without its content, for a team to commit beside its code.

docs/reference/deciding.md describes it. The scorer's compare/file_baselines.py makes one, and gates against it.
"""

import json
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Annotated, Any

import pydantic

from parsefleet import limits, settings
from parsefleet.errors import DocumentError, InputError, NotFoundError
from parsefleet.formats import userfiles
from parsefleet.formats.json_values import read_json
from parsefleet.v1.catalog_pb2 import Model
from parsefleet.v1.run_pb2 import Manifest

FORMAT_VERSION = 1
WITHOUT_LABELS = (
    "A run without labels cannot have a baseline file: it is scored together with its baseline, from the outputs of "
    "both. Keep the store and use `parsefleet baseline set`, or export a review's answers as checks and gate on those."
)

_MARK = "parsefleet_baseline"
_Share = Annotated[float, pydantic.Field(ge=0, le=1 + 1e-9)]


class _Part(pydantic.BaseModel, extra="forbid", strict=True, allow_inf_nan=False):
    pass


class SavedCase(_Part):
    """What a case is, whichever arm takes it."""

    files: str
    """A digest of its documents."""
    label: str
    """A digest of what it tests. It is keyed by those documents, so no guess can be checked without them."""
    spare: list[str] = []
    """The same, keyed by the documents before and after its own, to recognise it after those were saved again."""
    critical: bool = False


class SavedResult(_Part):
    """One arm's result on one case."""

    score: _Share | None
    weight: Annotated[float, pydantic.Field(ge=0)] = 1
    wrong: list[str] = []
    """The places that cost points. If there are none and the score is under 1, nothing is known to have been right."""


class SavedArm(_Part):
    """One arm, in one lane."""

    arm: str
    lane: str = ""
    supported: bool = True
    completion: _Share
    completed: dict[str, _Share] = {}
    """By document. Those that a case names are left out if they are complete."""
    results: dict[str, SavedResult]


class BaselineFile(_Part):
    parsefleet_baseline: int
    suite: str
    split: str
    smoke: bool = False
    scoring: str
    scoring_version: int
    headline: str
    extras: dict[str, bool] = {}
    reader: str = ""
    judge: str = ""
    """These two as `describe_model` writes them."""
    arms: Annotated[list[SavedArm], pydantic.Field(min_length=1)]
    labels: str
    """A digest of what all the cases test. It shows that a document which has changed still has its label."""
    cases: dict[str, SavedCase]

    @pydantic.model_validator(mode="after")
    def _require_whole(self) -> "BaselineFile":
        if len({(arm.lane, arm.arm) for arm in self.arms}) < len(self.arms):
            raise ValueError("an arm is listed twice")
        for lane in {arm.lane for arm in self.arms}:
            if {arm.arm for arm in self.arms if arm.lane == lane} != {arm.arm for arm in self.arms}:
                raise ValueError(f"an arm is missing from the lane {lane}")
        if odd := {id_ for arm in self.arms for id_ in arm.results} ^ self.cases.keys():
            raise ValueError(f"{min(odd)} is in only one of `results` and `cases`")
        return self


def is_baseline_file(baseline: str) -> bool:
    """Whether what was given as a baseline is a path, and not a name or a run's id."""
    return "/" in baseline or baseline.lower().endswith(".json")


def require_writable(path: Path) -> None:
    """Refuses a name that is no baseline's, and sound JSON of another kind, such as a schema, that would be lost."""
    if path.suffix.lower() != ".json":
        raise InputError(f"A baseline file's name ends in .json, and {path} does not.")
    try:
        value = userfiles.parse_json(userfiles.read_file(path), str(path))
    except InputError:  # It is new, or damaged.
        return
    if value and not (isinstance(value, dict) and _MARK in value):
        raise InputError(f"{path} exists, and is not a baseline file. Give the baseline another name.")


def describe_model(model: Model) -> str:
    """Names a reader or a judge, with a digest of its settings. Empty if the suite has none."""
    return f"{model.name} ({model.fingerprint[:8]})" if model.name else ""


def how_to_save(path: str) -> str:
    return f"parsefleet baseline save RUN --out {path}"


def read_bytes(path: str) -> bytes:
    try:
        return userfiles.read_file(settings.user_path(path), limits.MAX_BASELINE_BYTES)
    except NotFoundError as error:
        raise NotFoundError(
            f"The baseline file {path} does not exist. Check the path, and that it is committed. "
            f"To make it: {how_to_save(path)}"
        ) from error


def decode(data: bytes, path: str) -> BaselineFile:
    """Reads a baseline file, however its JSON is laid out. Raises an InputError that says what is wrong with it."""
    text = userfiles.decode(data, path)
    again = f"Restore it from version control, or save it again: {how_to_save(path)}"
    if marker := re.search(r"(?m)^(<{7}|={7}|>{7})", text):
        line = text.count("\n", 0, marker.start()) + 1
        raise InputError(
            f"{path}, line {line}: the baseline has a merge conflict. Take one side, or run the merged code and save "
            f"it again: {how_to_save(path)}"
        )
    if text.startswith("version https://git-lfs"):
        raise InputError(f"{path} is a Git LFS pointer, and not the baseline itself. Fetch it: git lfs pull")
    if not text.strip():
        raise InputError(f"The baseline {path} is empty. {again}")
    try:
        value = read_json(text, userfiles.unique_keys)
    except DocumentError as error:
        raise InputError(f"The baseline {path} is damaged. {error} {again}") from error
    if not isinstance(value, dict) or _MARK not in value:
        raise InputError(f"{path} is not a baseline file: it has no `{_MARK}`. To make one: {how_to_save('FILE.json')}")
    if isinstance(value[_MARK], int) and value[_MARK] > FORMAT_VERSION:
        raise InputError(f"The baseline {path} was written by a later parsefleet. Upgrade parsefleet to read it.")
    try:
        return BaselineFile.model_validate(value)
    except pydantic.ValidationError as error:
        problem = error.errors()[0]
        where = f" at `{'.'.join(map(str, problem['loc']))}`" if problem["loc"] else ""
        cause = problem["msg"].removeprefix("Value error, ")
        raise InputError(f"The baseline {path} is damaged{where}: {cause}. {again}") from error


def encode(baseline: BaselineFile) -> bytes:
    """Writes JSON with one line for each result and each case, so that a diff shows just what moved."""
    return f"{_laid_out(baseline.model_dump(exclude_defaults=True), '')}\n".encode(errors="backslashreplace")


def _laid_out(value: Any, indent: str, is_line: bool = False) -> str:
    inner = f"{indent}  "
    if is_line or not isinstance(value, dict | list) or not value:
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, list):
        return "[\n" + ",\n".join(inner + _laid_out(item, inner) for item in value) + f"\n{indent}]"
    # A mapping of objects is a table, each of whose rows takes one line.
    is_table = all(isinstance(item, dict) for item in value.values())
    lines = (f"{inner}{_laid_out(key, inner)}: {_laid_out(item, inner, is_table)}" for key, item in value.items())
    return "{\n" + ",\n".join(lines) + f"\n{indent}}}"


def require_fitting(
    baseline: BaselineFile, path: str, manifest: Manifest, scoring: str, scoring_version: int, case_ids: Collection[str]
) -> None:
    """Refuses a run that this file cannot gate. It needs no result, and so is also asked before a run starts."""
    if misfit := next(_misfits(baseline, manifest, scoring, scoring_version, case_ids), None):
        raise InputError(f"The baseline {path} {misfit} To replace it: {how_to_save(path)}")


def _misfits(
    baseline: BaselineFile, manifest: Manifest, scoring: str, scoring_version: int, case_ids: Collection[str]
) -> Iterator[str]:
    for name, saved, now in (
        ("suite", baseline.suite, manifest.suite),
        ("split", baseline.split, manifest.split),
        ("reader", baseline.reader, describe_model(manifest.reader)),
        ("judge", baseline.judge, describe_model(manifest.judge)),
    ):
        if saved != now:
            yield f"has the {name} {saved}, and this run has {now}."
    if baseline.scoring != scoring:
        yield f"has {baseline.scoring} scoring, and cannot be scored again. Give --scoring {baseline.scoring}."
    if baseline.scoring_version != scoring_version:
        release = "an earlier" if baseline.scoring_version < scoring_version else "a later"
        yield (
            f"was scored by {release} parsefleet, whose rules for {baseline.suite} differ. Use that release, or with "
            "this one run the code that the baseline stands for."
        )
    if baseline.smoke and not manifest.smoke:
        yield "is of a smoke run, and has too few cases for a whole one."
    if baseline.cases.keys().isdisjoint(case_ids):
        yield "is of another dataset: it has none of this run's cases."
