"""The functions of `import parsefleet`. Each blocks until it is done, and takes its command's flags as keywords."""

import numbers
import os
from collections.abc import Awaitable, Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, Literal, TypedDict, TypeVar, Unpack

from parsefleet import settings
from parsefleet.errors import InputError, ParsefleetError
from parsefleet.progress import Progress, Silent
from parsefleet.text.phrases import suggest
from parsefleet.v1.scorer_pb2 import CompareRequest, GateRequest, ReportRequest
from parsefleet_api import DEFAULT_STORE, gating, model_review, reviewing, scorer
from parsefleet_api.blocking import Caller
from parsefleet_api.function_arms import ArmChoice, Arms, FunctionArms
from parsefleet_api.installing import InstalledArm, install_arms, installed_arms, uninstall_arms
from parsefleet_api.locations import Place, Where, place_flags, place_of_runs, scorer_of
from parsefleet_api.model_review import ModelReview
from parsefleet_api.plans import plan_run
from parsefleet_api.progress import Lines
from parsefleet_api.results import ParseResult, Plan, Report, Result, Review
from parsefleet_api.runs import SingleParse, SuiteRun, Work, same_kind
from parsefleet_jobs.planning.spec import Spec, for_ranking, load_spec
from parsefleet_jobs.planning.supplied import named_folders

Location = str | os.PathLike[str]
Scoring = Literal["strict", "compatible"]
Value = TypeVar("Value")

_FORMAT = "json+text"  # A result's data, its text, and the source of its HTML.


class RunFlags(TypedDict, total=False):
    """The flags of `parsefleet run`. None is the same as leaving one out."""

    suite: str | None
    dataset: Location | None
    split: str | None
    pages: int | Literal["all"] | None
    repeats: int | None
    asks: int | None
    reader: str | None
    judge: str | None
    smoke: bool | None
    scoring: Scoring | None
    allow_stale_gold: bool | None
    max_cost_usd: float | None
    approval_id: str | None
    team: str | None
    concurrency: int | None
    run_id: str | None
    reuse: str | None
    baseline: Location | None
    create_baseline: bool | None
    max_drop: float | None
    min_score: float | None
    monthly_pages: int | str | None
    core_hour_usd: float | None


class PlaceFlags(TypedDict, total=False):
    """Where stored runs are: in a store, or in a release in a cluster."""

    store: Location | None
    namespace: str | None
    release: str | None
    context: str | None


def run(
    spec: Location | None = None,
    *,
    arms: Arms | None = None,
    store: Location | None = None,
    quiet: bool = False,
    **flags: Unpack[RunFlags],
) -> Result:
    """Runs a benchmark, and returns its board.

    `spec` is a YAML file of flags. `flags` are those of `parsefleet run`, such as `suite`, `dataset`, `run_id` and
    `max_cost_usd`, and win over the file. An arm is a name, a function, or a pair of a name and a function.

    It raises if the run stops short or trips its gate. The error's `result` is then the board so far.
    """
    functions = FunctionArms(arms)
    return _run(_spec(spec, functions, flags), functions, {}, store, quiet)


def rank(
    folder: Location | None = None,
    *,
    arms: Arms | None = None,
    store: Location | None = None,
    quiet: bool = False,
    **flags: Unpack[RunFlags],
) -> Result:
    """Ranks parsers on a folder of documents that have no labels, as `run` would with `suite="unlabelled"`.

    `pages` is the size of the sample, or "all". With no `arms`, it takes every free parser that is installed. The
    order is provisional until `parsefleet review` has answers.
    """
    functions = FunctionArms(arms)
    spec = for_ranking(_spec(None, functions, flags), None if folder is None else _path("folder", folder))
    return _run(spec, functions, {}, store, quiet)


def score(
    *,
    outputs: Mapping[str, Location],
    arms: Arms | None = None,
    store: Location | None = None,
    quiet: bool = False,
    **flags: Unpack[RunFlags],
) -> Result:
    """Grades outputs that were made elsewhere, as `run` would. `outputs` gives each arm's folder or file, by name."""
    if not isinstance(outputs, Mapping) or not outputs:
        raise InputError('Give `outputs` as each arm\'s name and folder, such as {"ours": "out"}.')
    folders = named_folders([f"{name}={_path('outputs', path)}" for name, path in outputs.items()])
    functions = FunctionArms(arms)
    return _run(_spec(None, functions, flags), functions, folders, store, quiet)


def plan(
    spec: Location | None = None,
    *,
    arms: Arms | None = None,
    store: Location | None = None,
    quiet: bool = False,
    **flags: Unpack[RunFlags],
) -> Plan:
    """Returns the calls, cost, time and hosts of the same call of `run`. It spends and stores nothing."""
    functions = FunctionArms(arms)
    return functions.wait(plan_run(_spec(spec, functions, flags), _store(store), _progress(quiet), functions))


def load(
    run_id: str,
    *,
    scoring: Scoring | None = None,
    margin: float | None = None,
    private: bool = False,
    monthly_pages: int | str | None = None,
    core_hour_usd: float | None = None,
    **where: Unpack[PlaceFlags],
) -> Result:
    """Rebuilds a stored run's board from its records, also if the run is unfinished. It is free."""
    place = _place(where, run_id)
    request = ReportRequest(
        run_id=run_id,
        format=_FORMAT,
        cases=True,
        scoring=scoring or "",
        margin=_number("margin", margin),
        private=private,
        monthly_pages=scorer.pages_a_month(monthly_pages, "`monthly_pages`"),
        core_hour_usd=_number("core_hour_usd", core_hour_usd),
        place_flags=place_flags(place),
    )

    async def fetch() -> str:
        async with scorer_of(place) as peer:
            return await scorer.fetch_report(peer, request)

    return Result(Caller().wait(fetch()))


def review(
    run_id: str,
    *,
    answers: Location | Iterable[Mapping[str, Any]] | None = None,
    count: int | Literal["all"] | None = None,
    export: Location | None = None,
    pictures: bool = False,
    answered_by: str | None = None,
    again: bool = False,
    reviewer: str | None = None,
    max_cost_usd: float | None = None,
    approval_id: str | None = None,
    team: str | None = None,
    concurrency: int | None = None,
    quiet: bool = False,
    **where: Unpack[PlaceFlags],
) -> Review:
    """Stores any `answers` to a run without labels, and returns its review's status and the next `count` items.

    `answers` is a file of JSON Lines, or the items of an earlier call, each with an "answer": "yes", "no" or "unsure".
    `export` also writes the next items to a file, and `pictures` their pictures beside it.

    With `reviewer`, that vision model answers instead, until `count` items have a model's answer. If it stops short,
    the error's `result` is the review so far.
    """
    paying = {"max_cost_usd": max_cost_usd, "approval_id": approval_id, "team": team, "concurrency": concurrency}
    if reviewer is not None:
        if answers is not None or export is not None or pictures or answered_by is not None or again:
            raise InputError("With `reviewer`, a model answers. Give people's answers and files in another call.")
        size = reviewing.read_count(model_review.DEFAULT_COUNT if count is None else count, "`count`")
        spec = load_spec(None, paying)
        return _review_by_model(ModelReview(run_id, str(reviewer), size, spec, _place(where, run_id), _progress(quiet)))
    if any(value is not None for value in paying.values()):
        raise InputError("`max_cost_usd`, `approval_id`, `team` and `concurrency` are for a `reviewer`.")
    if pictures and export is None:
        raise InputError("`pictures` are written beside a file. Give `export` too.")
    place, size = (
        _place(where, run_id),
        reviewing.read_count(reviewing.DEFAULT_COUNT if count is None else count, "`count`"),
    )
    file = None
    if isinstance(answers, str | os.PathLike):
        file = reviewing.AnswersFile.read(settings.user_path(_path("answers", answers)))
    elif answers is not None:
        file = reviewing.AnswersFile.of_items(answers)
    path = None if export is None else settings.user_path(_path("export", export))
    wanted = reviewing.Round(run_id, file, answered_by, again, size, path, pictures)

    async def fetch() -> Review:
        async with scorer_of(place) as peer:
            return await reviewing.review_round(peer, wanted, place_flags(place), _progress(quiet))

    return Caller().wait(fetch())


def compare(
    first: str,
    second: str,
    *,
    scoring: Scoring | None = None,
    margin: float | None = None,
    cases: bool = False,
    private: bool = False,
    **where: Unpack[PlaceFlags],
) -> Report:
    """Tests whether a difference is real. Each side is "RUN" or "RUN:ARM", and the verdict is about the first."""
    request = CompareRequest(
        first=scorer.side(first),
        second=scorer.side(second),
        format=_FORMAT,
        scoring=scoring or "",
        margin=_number("margin", margin),
        cases=cases,
        private=private,
    )
    place = _place(where, request.first.run_id)

    async def fetch() -> str:
        async with scorer_of(place) as peer:
            return await scorer.fetch_comparison(peer, request)

    return Report(Caller().wait(fetch()))


def gate(
    run_id: str,
    *,
    baseline: Location | None = None,
    max_drop: float | None = None,
    min_score: float | None = None,
    arms: Arms | None = None,
    scoring: Scoring | None = None,
    private: bool = False,
    quiet: bool = False,
    **where: Unpack[PlaceFlags],
) -> Report:
    """Returns the gate's report if no arm got worse. Else it raises CheckFailedError, whose `result` is that report.

    `baseline` is a name, a run's id or a baseline file.
    To tell a fall from noise, it runs a free arm's changed cases again. For that, a function must be in `arms`.
    """
    functions = FunctionArms(arms)
    place, progress = _place(where, run_id), _progress(quiet)
    request = GateRequest(
        run_id=run_id,
        format=_FORMAT,
        baseline="" if baseline is None else _path("baseline", baseline),
        max_drop=_number("max_drop", max_drop),
        min_score=_number("min_score", min_score),
        arms=functions.names,
        scoring=scoring or "",
        private=private,
    )

    async def fetch() -> gating.Gated:
        async with scorer_of(place) as peer:
            return await gating.fetch_gate(peer, request, progress, gating.rerun_in(place, progress, functions))

    gated = functions.wait(fetch())
    if gated.tripped:
        gated.tripped.result = Report(gated.report)
        raise gated.tripped
    return Report(gated.report)


def save_baseline(run_id: str, file: Location, *, scoring: Scoring | None = None, **where: Unpack[PlaceFlags]) -> None:
    """Writes a run's scores as a baseline file, which holds no content. Give its path as `baseline`."""
    place, path = _place(where, run_id), settings.user_path(_path("file", file))

    async def save() -> None:
        async with scorer_of(place) as peer:
            await scorer.save_baseline(peer, run_id, path, scoring or "")

    Caller().wait(save())


def parse(
    file: Location,
    *,
    arm: ArmChoice = "strike",
    max_cost_usd: float | None = None,
    approval_id: str | None = None,
    team: str | None = None,
    run_id: str | None = None,
    store: Location | None = None,
    quiet: bool = False,
) -> ParseResult:
    """Returns one file's Markdown, or raises DocumentError. It is stored as a run only with a cap or a `run_id`."""
    functions = FunctionArms([arm])
    if len(functions.names) != 1:
        raise InputError("`arm` must be one arm.")
    spec = load_spec(None, {"max_cost_usd": max_cost_usd, "approval_id": approval_id, "team": team, "run_id": run_id})
    path = settings.user_path(_path("file", file))
    work = SingleParse(path, functions.names[0], spec, _store(store), _progress(quiet), functions)
    return _wait_for(work, work.run, functions)


def install(*names: str, upgrade: bool = False, quiet: bool = False) -> list[InstalledArm]:
    """Installs open-source parsers, each as NAME or NAME@VERSION, and returns them."""
    return install_arms(names, _progress(quiet), upgrade)


def installed() -> list[InstalledArm]:
    """Returns the open-source parsers that are installed on this machine."""
    return installed_arms()


def uninstall(*names: str, quiet: bool = False) -> None:
    """Removes open-source parsers, with their models."""
    uninstall_arms(names, _progress(quiet))


def _run(
    spec: Spec,
    functions: FunctionArms,
    outputs: Mapping[str, str],
    store: Location | None,
    quiet: bool,
) -> Result:
    progress = _progress(quiet)
    work = SuiteRun(spec, _store(store), progress, outputs, functions)
    wanted = ReportRequest(format=_FORMAT, cases=True, save=True)
    wanted.MergeFrom(ReportRequest(monthly_pages=work.spec.monthly_pages or 0, core_hour_usd=work.spec.core_hour_usd))
    ending = _wait_for(work, partial(work.run, wanted), functions)
    if work.already_complete:
        progress.notice(work.already_complete)
    result = (
        Result(ending.report, Report(ending.gate_report).data if ending.gate_report else None)
        if ending.report
        else None
    )
    if ending.incomplete:
        error = _with_resume_advice(ending.incomplete, work)
        if functions.has_failed:
            advice = (
                f"All finished work is kept. A function that you change is a new arm, so then give "
                f"reuse={work.run_id!r} and a new run_id. If it needs no change, resume with run_id={work.run_id!r}."
            )
            error = same_kind(ending.incomplete, f"{ending.incomplete}\n{advice}")
        error.result = result
        raise error from functions.last_exception
    if ending.gate_error:
        ending.gate_error.result = result
        raise ending.gate_error
    assert result  # Only a run that is incomplete can end without a report.
    return result


def _review_by_model(work: ModelReview) -> Review:
    done, incomplete = Caller().wait(work.run())
    if incomplete:
        incomplete.result = done
        raise incomplete
    return done


def _wait_for(work: Work, start: Callable[[], Awaitable[Value]], functions: FunctionArms) -> Value:
    """Carries out work that stores a run. Whatever stops it then says how to resume that run."""
    try:
        return functions.wait(start())
    except KeyboardInterrupt as interrupt:
        if work.run_id:
            interrupt.add_note(_resume_advice(work))
        raise
    except ParsefleetError as error:
        if work.is_resumable_after(error):
            raise _with_resume_advice(error, work) from functions.last_exception
        raise error from functions.last_exception


def _with_resume_advice(error: ParsefleetError, work: Work) -> ParsefleetError:
    return same_kind(error, f"{error}\n{_resume_advice(work)}")


def _resume_advice(work: Work) -> str:
    return f"All finished work is kept. To resume, make the same call with run_id={work.run_id!r}."


def _spec(file: Location | None, functions: FunctionArms, flags: RunFlags) -> Spec:
    if unknown := sorted(flags.keys() - RunFlags.__optional_keys__):
        raise InputError(f"There is no argument `{unknown[0]}`. {suggest(unknown[0], [*Spec.model_fields, 'store'])}")
    given: dict[str, object] = {**flags, "arms": functions.names or None}
    if (dataset := flags.get("dataset")) is not None:
        given["dataset"] = _path("dataset", dataset)
    if (baseline := flags.get("baseline")) is not None:
        given["baseline"] = _path("baseline", baseline)
    return load_spec(None if file is None else settings.user_path(_path("spec", file)), given)


def _store(store: Location | None) -> str:
    if store is None:
        return settings.text("PARSEFLEET_STORE") or DEFAULT_STORE
    return _path("store", store)


def _place(flags: PlaceFlags, run_id: str) -> Place:
    if unknown := sorted(flags.keys() - PlaceFlags.__optional_keys__):
        raise InputError(f"There is no argument `{unknown[0]}`. docs/reference/python.md lists them.")
    if not isinstance(run_id, str):
        raise InputError(f"A run is named by its id, such as result.run_id, and not by a {type(run_id).__name__}.")
    store = flags.get("store")
    location = None if store is None else _path("store", store)
    where = Where(flags.get("namespace"), flags.get("release"), flags.get("context"), location)
    return place_of_runs(where, Lines(), run_id)


def _path(argument: str, value: Location) -> str:
    if not isinstance(value, str | os.PathLike):
        raise InputError(f"`{argument}` takes a str or a Path, and not a {type(value).__name__}.")
    text = os.fspath(value)
    if not text:
        raise InputError(f"`{argument}` is empty. Give it a value, or drop it.")
    if isinstance(value, Path) and text.startswith(("s3:/", "hf:/", "store:/")):
        raise InputError(f"`{argument}` is a URL, of which a Path drops a slash. Give it as a str.")
    if text.encode(errors="replace").decode() != text:
        raise InputError(f"{text!a} is not UTF-8. Rename it.")
    return text


def _number(argument: str, value: float | None) -> float | None:
    if isinstance(value, bool) or not isinstance(value, numbers.Real | None):
        raise InputError(f"`{argument}` takes a number, such as 0.05, and not a {type(value).__name__}.")
    return value


def _progress(quiet: bool) -> Progress:
    return Silent() if quiet else Lines()
