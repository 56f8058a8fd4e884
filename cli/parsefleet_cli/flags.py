"""Flags that several commands share, alone or in groups."""

import copy
import functools
import inspect
import os
import shlex
from collections.abc import Callable, Container
from pathlib import Path
from typing import Annotated, Any, get_args

from typer import Argument, Option

from parsefleet.errors import InputError
from parsefleet_cli.gate_reports import GateReports
from parsefleet_cli.output import Output

Command = Callable[..., None]

DATASET = Option(metavar="PATH|URL", help="A folder, s3://BUCKET/PREFIX, hf://REPO@REVISION or store://NAME.")

_STORE_FORMS = "DIR|s3://BUCKET/PREFIX"

Store = Annotated[str, Option("--store", envvar="PARSEFLEET_STORE", metavar=_STORE_FORMS, help="Where runs are kept.")]
Json = Annotated[bool, Option("--json", help="Print one JSON document. Progress goes to standard error.")]
Cases = Annotated[bool, Option("--cases", help="Also report every case.")]
RunId = Annotated[str, Argument(metavar="RUN", help="A run's id, as `parsefleet runs` lists it.")]
MaxCost = Annotated[float | None, Option(help="The most to spend, over all resumes. Paid work needs it.")]
Approval = Annotated[str | None, Option(help="Who or what allowed the spend, such as a purchase order.")]
Team = Annotated[str | None, Option(metavar="NAME", help="Whose budget pays. [default: PARSEFLEET_TEAM]")]
OnlyTeam = Annotated[str | None, Option(metavar="NAME", help="Only this team's runs.")]
Scoring = Annotated[
    str,
    Option(
        metavar="compatible|strict", help="Score it again in this mode. [default: each run's own]", show_default=False
    ),
]
Private = Annotated[bool, Option("--private", help="Only scores, counts and salted ids: no text, name or path.")]
MaxDrop = Annotated[
    float | None, Option(help="Also trip the gate if a score fell by more than this, such as 0.05 for 5 points.")
]
MinScore = Annotated[float | None, Option(help="Trip the gate if a score is under this, such as 0.9.")]
Margin = Annotated[
    float | None, Option(help="The difference in score that does not matter. [default: 0.05, or 0.02 without labels]")
]
MonthlyPages = Annotated[
    str | None, Option(metavar="N", help="Your volume for the monthly costs, such as 400k or 1.5M. [default: 100,000]")
]
CoreHour = Annotated[
    float | None,
    Option(metavar="USD", help="Your price for an hour of one core, for arms that you host. [default: 0.05]"),
]
BundleFolder = Annotated[Path, Argument(metavar="DIR", help="The bundle.")]
TrustedKeys = Annotated[
    list[Path] | None,
    Option("--trusted-key", metavar="FILE", help="SSH public keys, one of which must have signed it."),
]


def _format_flags(
    format_: Annotated[
        str | None, Option("--format", metavar="table|md|json|csv|html", help="[default: table, or as --out is named]")
    ] = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="Write to this file.")] = None,
    as_json: Json = False,
) -> None:
    """Only a signature: the flags of every command that writes a report."""


def _gate_report_flags(
    format_: Annotated[
        str | None,
        Option(
            "--format",
            metavar="table|md|junit|json|csv|html",
            help="Of the gate's report. [default: table, or as --out is named]",
        ),
    ] = None,
    out: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="Write the gate's report here, such as gate.xml or gate.md. It may be repeated."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Only a signature: the flags of every command that gates."""


def _place_flags(
    namespace: Annotated[
        str | None, Option("--namespace", "-n", help="Use the release in this Kubernetes namespace.")
    ] = None,
    release: Annotated[str | None, Option(help="The Helm release, if the namespace has several.")] = None,
    context: Annotated[str | None, Option(help="The kubeconfig's context. [default: the current one]")] = None,
    store: Annotated[
        str | None, Option(metavar=_STORE_FORMS, help="Where runs are kept. [default: PARSEFLEET_STORE or .parsefleet]")
    ] = None,
) -> None:
    """Only a signature: the flags that say where runs are."""


def _run_flags(
    spec: Annotated[Path | None, Argument(metavar="[SPEC.yaml]", help="A file of these flags. Flags win.")] = None,
    suite: Annotated[str | None, Option(help="The benchmark. [default: redline]")] = None,
    dataset: Annotated[str | None, DATASET] = None,
    split: Annotated[str | None, Option(help="As `parsefleet suites` lists them. [default: the first]")] = None,
    pages: Annotated[
        str | None, Option(metavar="N|all", help="Of a folder without labels: how many pages to draw. [default: 100]")
    ] = None,
    arms: Annotated[
        str | None, Option(metavar="A,B|all", help="What to test. [default: the free ones, unless outputs are given]")
    ] = None,
    repeats: Annotated[int | None, Option(help="Parses of each document by each arm. [default: 1]")] = None,
    asks: Annotated[int | None, Option(help="Times each question is put to each parse. [default: 1]")] = None,
    reader: Annotated[str | None, Option(metavar="MODEL", help="Answers the questions. [default: literal]")] = None,
    judge: Annotated[str | None, Option(metavar="MODEL", help="Grades the answers. [default: token]")] = None,
    smoke: Annotated[bool | None, Option("--smoke/--no-smoke", help="Only 12 fixed cases, asked once.")] = None,
    scoring: Annotated[
        str | None,
        Option(metavar="strict|compatible", help="Compatible is for reproducing a published board. [default: strict]"),
    ] = None,
    allow_stale_gold: Annotated[
        bool | None,
        Option("--allow-stale-gold/--no-allow-stale-gold", help="Also run lab cases whose answers have expired."),
    ] = None,
    max_cost_usd: MaxCost = None,
    approval_id: Approval = None,
    team: Team = None,
    concurrency: Annotated[int | None, Option(help="Calls at once to each vendor or model. [default: 8]")] = None,
    run_id: Annotated[str | None, Option(help="Names the run. The same id again resumes it.")] = None,
    reuse: Annotated[
        str | None, Option(metavar="RUN", help="Take this run's results, and pay only for the rest.")
    ] = None,
    baseline: Annotated[
        str | None, Option(metavar="FILE|NAME|RUN", help="Gate the run against a baseline file, a named one or a run.")
    ] = None,
    create_baseline: Annotated[
        bool | None,
        Option("--create-baseline/--no-create-baseline", help="If there is no such baseline, this run becomes it."),
    ] = None,
    max_drop: MaxDrop = None,
    min_score: MinScore = None,
    monthly_pages: MonthlyPages = None,
    core_hour_usd: CoreHour = None,
) -> None:
    """Only a signature: the flags of every command that takes a spec."""


def _spec(spec: Path | None = None, **values: Any) -> object:
    from parsefleet_jobs.planning.spec import load_spec

    if spec and not spec.suffix:
        _refuse_a_stray_word(spec, after_arms=bool(values.get("arms")))
    return load_spec(spec, values)


def _refuse_a_stray_word(word: Path, after_arms: bool) -> None:
    """Explains a word that has no flag. It is taken for the spec, but is more often a dataset, a run or an arm."""
    if not os.path.lexists(word):
        arms = " Arms are joined by commas, with no spaces." if after_arms else ""
        raise InputError(f"There is no spec file {word}.{arms} A run's id goes after --run-id.")
    if word.is_dir():
        raise InputError(
            f"{word} is a folder, and not a spec file. For a dataset, give --dataset {word}. "
            f"If it has no labels, add --suite unlabelled, or run: parsefleet rank {shlex.quote(str(word))}"
        )


def _where(**values: Any) -> object:
    from parsefleet_api.locations import Where

    return Where(**values)


def _flag_group(
    parameter_name: str,
    signature: Callable[..., None],
    build: Callable[..., object],
    without: Container[str] = (),
    hidden: Container[str] = (),
) -> Callable[[Command], Command]:
    """Makes a decorator that gives a command the flags of `signature`, in place of one of its parameters.

    That parameter then gets `build(**flags)`. A `hidden` flag does not apply to the command, but is still accepted.
    """
    flags = [
        _hidden(flag) if name in hidden else flag
        for name, flag in inspect.signature(signature).parameters.items()
        if name not in without
    ]

    def decorate(command: Command) -> Command:
        def with_flags(**given: Any) -> None:
            given[parameter_name] = build(**{flag.name: given.pop(flag.name) for flag in flags})
            command(**given)

        parameters: list[inspect.Parameter] = []
        for parameter in inspect.signature(command).parameters.values():
            parameters += flags if parameter.name == parameter_name else [parameter]
        # Typer reads these four.
        vars(with_flags)["__signature__"] = inspect.Signature(
            [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in parameters]
        )
        with_flags.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        with_flags.__name__, with_flags.__doc__ = command.__name__, command.__doc__
        return with_flags

    return decorate


def _hidden(flag: inspect.Parameter) -> inspect.Parameter:
    type_, option = get_args(flag.annotation)
    option = copy.copy(option)
    option.hidden = True
    return flag.replace(annotation=Annotated[type_, option])


def _with_gate_reports(build: Callable[..., GateReports]) -> Callable[[Command], Command]:
    """Makes the decorator for a command's `reports`. Put it outermost, so that it reports errors in other flags too."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def guarded(**given: Any) -> None:
            given["reports"].require_apart_from(given["baseline"])
            with given["reports"].reporting_errors(private=given.get("private", False)):
                command(**given)

        return _flag_group("reports", _gate_report_flags, build)(guarded)

    return decorate


taking_gate_reports = _with_gate_reports(GateReports.of_gate)
taking_run_reports = _with_gate_reports(GateReports.of_run)
taking_a_spec = _flag_group("spec", _run_flags, _spec)
taking_a_spec_to_plan = _flag_group(
    "spec", _run_flags, _spec, hidden=["max_drop", "min_score", "monthly_pages", "core_hour_usd"]
)
taking_run_flags = _flag_group("spec", _run_flags, _spec, without=["spec"])
taking_flags_to_rank = _flag_group(
    "spec",
    _run_flags,
    _spec,
    without=["spec"],
    hidden=["suite", "dataset", "split", "asks", "reader", "judge", "scoring", "allow_stale_gold"],
)
taking_a_place = _flag_group("where", _place_flags, _where)
taking_a_cluster = _flag_group("where", _place_flags, _where, without=["store"])
taking_a_format = _flag_group("output", _format_flags, Output)
