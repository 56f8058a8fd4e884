"""Step 1: what a run is asked to be, from a YAML file, flags, or flags over a file."""

from pathlib import Path
from typing import Annotated, Any, Literal

import pydantic

from parsefleet import settings
from parsefleet.errors import InputError, many_problems
from parsefleet.formats import userfiles
from parsefleet.formats.yaml_loader import Keys
from parsefleet.money.cost import MAX_CORE_HOUR_USD
from parsefleet.money.teams import TEAM, team_name
from parsefleet.records.baseline_file import is_baseline_file
from parsefleet.records.runs import UNLABELLED
from parsefleet.store import layout
from parsefleet.text.volume import read_volume
from parsefleet_suites.sampling import read_pages

_Name = Annotated[str, pydantic.StringConstraints(strip_whitespace=True, min_length=1)]
_VOLUME = ("monthly_pages", "monthly-pages")  # As a YAML number, 400.000 would be 400.
_NAMES = ("run_id", "run-id", "reuse", "baseline", "approval_id", "approval-id", "team")
_KEYS = Keys(texts=("dataset", "pages", "arms", *_NAMES, *_VOLUME))


class Spec(pydantic.BaseModel, extra="forbid"):
    """The fields have the names of the flags of `parsefleet run`, whose help describes them."""

    suite: _Name = "redline"
    dataset: _Name | None = None
    split: _Name | None = None
    pages: str | None = None
    arms: Annotated[list[_Name], pydantic.Field(min_length=1)] | None = None
    repeats: Annotated[int, pydantic.Field(ge=1, le=100), userfiles.NUMBER] = 1
    asks: Annotated[int, pydantic.Field(ge=1, le=100), userfiles.NUMBER] = 1
    reader: _Name = "literal"
    judge: _Name = "token"
    smoke: bool = False
    scoring: Literal["compatible", "strict"] = "strict"
    allow_stale_gold: bool = False
    max_cost_usd: Annotated[float, pydantic.Field(ge=0, allow_inf_nan=False), userfiles.NUMBER] | None = None
    concurrency: Annotated[int, pydantic.Field(ge=1, le=512), userfiles.NUMBER] = 8
    run_id: _Name | None = None
    reuse: _Name | None = None
    baseline: _Name | None = None
    create_baseline: bool = False
    max_drop: Annotated[float, pydantic.Field(ge=0, lt=1), userfiles.NUMBER] | None = None
    min_score: Annotated[float, pydantic.Field(ge=0, le=1), userfiles.NUMBER] | None = None
    approval_id: Annotated[_Name, pydantic.Field(max_length=200, pattern=r"^[^\x00-\x1f\x7f]+$")] | None = None
    team: str | None = None
    monthly_pages: int | None = None
    core_hour_usd: Annotated[float, pydantic.Field(gt=0, le=MAX_CORE_HOUR_USD), userfiles.NUMBER] | None = None

    @pydantic.field_validator("arms", mode="before")
    @classmethod
    def _split_at_commas(cls, arms: Any) -> Any:
        return [name for name in arms.split(",") if name.strip()] if isinstance(arms, str) else arms

    @pydantic.field_validator("pages", mode="before")
    @classmethod
    def _number_or_all(cls, pages: Any) -> str | None:
        return None if pages is None else read_pages(pages)

    @pydantic.field_validator("team")
    @classmethod
    def _one_spelling(cls, team: str | None) -> str | None:
        try:
            return None if team is None else team_name(team)
        except InputError as error:
            raise ValueError(str(error)) from error

    @pydantic.field_validator("monthly_pages", mode="before")
    @classmethod
    def _read_as_typed(cls, pages: Any) -> int | None:
        try:
            return None if pages is None else read_volume(pages)
        except InputError as error:
            raise ValueError(str(error)) from error


def load_spec(path: Path | None, flags: dict[str, Any]) -> Spec:
    """Reads the file, if there is one, and lays the flags over it. A flag that is None was not given."""
    given = {name: value for name, value in flags.items() if value is not None}
    written = _read_spec_file(path) if path else {}
    if given.get("smoke") and not written.get("smoke"):  # A smoke test of a full spec asks once, as upstream's does.
        written |= {"repeats": 1, "asks": 1}
    if "team" not in written | given and (usual := settings.text(TEAM)):
        try:
            given["team"] = team_name(usual)
        except InputError as error:
            raise InputError(f"{TEAM}: {error}") from error
    try:
        return Spec.model_validate(written | given)
    except pydantic.ValidationError as error:
        faults = (fault.replace("`", "--", 1).replace("`", "", 1) for fault in userfiles.explain(error, Spec))
        raise many_problems("The command", [fault.replace("_", "-") for fault in faults]) from error


def for_ranking(spec: Spec, folder: str | None) -> Spec:
    """Returns the spec of `parsefleet rank FOLDER`, from that of its flags."""
    if "suite" in spec.model_fields_set and spec.suite != UNLABELLED:
        raise InputError(f"rank is for a folder that has no labels. For the suite {spec.suite}, use `parsefleet run`.")
    if folder and spec.dataset:
        raise InputError("The folder is given twice. Drop --dataset.")
    if folder == "" or not (folder or spec.dataset or spec.run_id or spec.reuse):
        raise InputError("Name the folder of documents, as in: parsefleet rank ~/Documents/contracts")
    return spec.model_copy(update={"suite": UNLABELLED} | ({"dataset": folder} if folder else {}))


def require_usable_gate(spec: Spec) -> None:
    """Refuses options of the gate that would check nothing."""
    if spec.baseline:
        if not is_baseline_file(spec.baseline):
            layout.baseline(spec.baseline)
    elif spec.max_drop is not None or spec.create_baseline:
        flag = "--create-baseline" if spec.create_baseline else "--max-drop"
        raise InputError(f"{flag} needs a baseline. Give --baseline NAME.")


def missing_baseline(name: str) -> str:
    return (
        f"No baseline or run is named {name}. To set it: parsefleet baseline set {name} RUN --reason TEXT. "
        "To make this run the first baseline, add --create-baseline. A baseline file is named FILE.json."
    )


def as_flags(spec: Spec) -> list[str]:
    """Spells what was given as flags. Defaults are left out, since a resume takes those from its run."""
    flags = []
    for name, value in spec.model_dump(exclude_unset=True, exclude_none=True).items():
        flag = name.replace("_", "-")
        if isinstance(value, bool):
            flags.append(f"--{flag}" if value else f"--no-{flag}")
        else:
            flags.append(f"--{flag}={','.join(value) if isinstance(value, list) else value}")
    return flags


def _read_spec_file(path: Path) -> dict[str, Any]:
    values = {}
    for name, value in userfiles.read_yaml(path, _KEYS).items():
        if (field := str(name).replace("-", "_")) in values:
            raise InputError(f"{path}: `{field}` is given twice. Keep one.")
        if value is not None:
            values[field] = value
    written = userfiles.validate(values, Spec, str(path)).model_dump(exclude_unset=True)
    if (dataset := written.get("dataset")) and "://" not in dataset:
        written["dataset"] = str(path.parent / settings.user_path(dataset))  # So that a spec works from any folder.
    if is_baseline_file(baseline := written.get("baseline", "")):
        written["baseline"] = str(path.parent / settings.user_path(baseline))
    return written
