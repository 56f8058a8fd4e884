"""`parsefleet review`."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import BadParameter, Option

from parsefleet_cli import console
from parsefleet_cli.flags import Approval, Json, MaxCost, RunId, taking_a_place
from parsefleet_cli.signals import stop_signals

if TYPE_CHECKING:
    from parsefleet.rpc.client import Peer
    from parsefleet_api.locations import Where
    from parsefleet_api.results import Review
    from parsefleet_api.reviewing import Round


@taking_a_place
def review(
    run_id: RunId,
    where: "Where",
    export: Annotated[
        Path | None, Option(metavar="FILE", help="Write the next unanswered items, as JSON Lines.")
    ] = None,
    count: Annotated[
        str | None,
        Option(metavar="N|all", help="How many to export, or for a model to answer in all. [default: 100, or 300]"),
    ] = None,
    pictures: Annotated[bool, Option("--pictures", help="Also write each one's picture, beside the file.")] = False,
    import_: Annotated[
        Path | None,
        Option("--import", metavar="FILE", help='Store those lines, each with "answer": "yes", "no" or "unsure".'),
    ] = None,
    answered_by: Annotated[
        str | None, Option(metavar="NAME", help="Who answered the file. [default: your own name]")
    ] = None,
    again: Annotated[
        bool, Option("--again", help="Let lines that were imported before replace your later answers.")
    ] = False,
    reviewer: Annotated[str | None, Option(metavar="MODEL", help="Have this vision model answer.")] = None,
    max_cost_usd: MaxCost = None,
    approval_id: Approval = None,
    team: Annotated[str | None, Option(metavar="NAME", help="Whose budget pays, if the run has no team.")] = None,
    concurrency: Annotated[int | None, Option(help="Calls at once to the model. [default: 8]")] = None,
    port: Annotated[int | None, Option(min=0, max=65535, help="On 127.0.0.1. [default: 8765, or a free one]")] = None,
    browser: Annotated[bool, Option("--browser/--no-browser", help="Open the page, or only print its link.")] = True,
    as_json: Json = False,
) -> None:
    """Answer yes or no where parsers disagree, until the winner is clear.

    It opens the review page. --export and --import do the same through a file, and --json alone gives the status.
    """
    from parsefleet_api import reviewing
    from parsefleet_api.locations import ask_scorer, place_flags, place_of_runs

    paying = {"max_cost_usd": max_cost_usd, "approval_id": approval_id, "team": team, "concurrency": concurrency}
    if reviewer is not None:
        if export or import_ or pictures or answered_by is not None or again:
            raise BadParameter("with --reviewer, a model answers. Give --export or --import in another command.")
        _ask_model(run_id, reviewer, count, paying, where, as_json)
        return
    if any(value is not None for value in paying.values()):
        raise BadParameter("--max-cost-usd, --approval-id, --team and --concurrency are for --reviewer MODEL.")
    if not export and (count is not None or pictures):
        raise BadParameter("--count and --pictures are for --export FILE.")
    if not import_ and (answered_by is not None or again):
        raise BadParameter("--answered-by and --again are for --import FILE.")
    size = reviewing.read_count(reviewing.DEFAULT_COUNT if count is None else count, "--count") if export else 0
    answers = reviewing.AnswersFile.read(import_) if import_ else None
    wanted = reviewing.Round(run_id, answers, answered_by, again, size, export, pictures)
    with console.showing_progress() as progress:
        place = place_of_runs(where, progress, run_id)
        flags = place_flags(place)
        done = (
            ask_scorer(place, reviewing.review_round, wanted, flags, progress) if export or import_ or as_json else None
        )
    done = done or ask_scorer(place, _open_page, wanted, flags, port, browser)
    if as_json:
        exported = {"file": str(export), "items": len(done.items)} if export else None
        console.print_json({"run_id": run_id, "imported": done.imported, "exported": exported, **done.status})
    else:
        print(*_lines(done, wanted, flags), sep="\n")


def _ask_model(
    run_id: str, reviewer: str, count: str | None, paying: dict[str, Any], where: "Where", as_json: bool
) -> None:
    from parsefleet_api.locations import place_flags, place_of_runs
    from parsefleet_api.model_review import DEFAULT_COUNT, ModelReview
    from parsefleet_api.reviewing import Round, read_count
    from parsefleet_cli.stopping import run_until_signal
    from parsefleet_jobs.planning.spec import load_spec

    size, spec = read_count(DEFAULT_COUNT if count is None else count, "--count"), load_spec(None, paying)
    with console.showing_progress() as progress:
        place = place_of_runs(where, progress, run_id)
        work = ModelReview(run_id, reviewer, size, spec, place, progress)
        done, incomplete = run_until_signal(work, work.run, ["review"])
    if as_json:
        console.print_json({"run_id": run_id, "by_model": done.by_model, **done.status})
    elif done.by_model and done.by_model["answered"]:
        print(*_by_model(done.by_model, done.status), *_lines(done, Round(run_id), place_flags(place)), sep="\n")
    if incomplete:
        raise incomplete


def _by_model(counts: Mapping[str, Any], status: Mapping[str, Any]) -> Iterator[str]:
    from parsefleet.money.cost import dollars

    unsure = f", of which {counts['unsure']:,} unsure" if counts["unsure"] else ""
    yield f"Model-labelled items: {counts['answered']:,}{unsure}. Spent so far: {dollars(counts['spent_usd'])}."
    if status["is_provisional"]:
        yield (
            "A model's answers alone name no winner. A person is now given items that the model has answered: that "
            "shows how often it errs, and corrects the scores."
        )
    yield ""


async def _open_page(
    scorer: "Peer", wanted: "Round", flags: Sequence[str], port: int | None, browser: bool
) -> "Review":
    """Serves the page until it is stopped, and returns where the review then stands."""
    from parsefleet.progress import Silent
    from parsefleet_api.reviewing import fetch_status, review_round
    from parsefleet_api.web import serve_locally

    await fetch_status(scorer, wanted.run_id, flags)  # So that a refusal shows here, and the first item comes at once.
    await serve_locally(scorer, wanted.run_id, port, browser, stop_signals(), "review", flags)
    return await review_round(scorer, wanted, flags, Silent())


def _lines(done: "Review", wanted: "Round", flags: Sequence[str]) -> Iterator[str]:
    """Yields what was done, the status, and what to type next."""
    from parsefleet.text.phrases import count
    from parsefleet_api.reviewing import pictures_folder

    def typed(command: str, *more: object) -> str:
        return shlex.join(["parsefleet", command, wanted.run_id, *map(str, more), *flags])

    if wanted.answers and done.imported:
        yield from _imported(done.imported, wanted.answers.name)
    if wanted.export:
        beside = f", and their pictures to {pictures_folder(wanted.export)}" if wanted.pictures and done.items else ""
        yield f"Wrote {count(len(done.items), 'item')} to {wanted.export}{beside}."
    if wanted.answers or wanted.export:
        yield ""
    yield f"{done}\n"
    if done.items:
        yield 'Give each line "answer": "yes", "no" or "unsure". Go in order, and pass over none.'
        yield f"Then: {typed('review', '--import', wanted.export)}"
    elif wanted.answers and done.status["next_step"] == "answer":
        yield f"Next: {typed('review', '--export', wanted.answers.name)}"
    else:
        yield f"Next: {done.status['command'] or typed('report')}"


def _imported(counts: Mapping[str, int], name: str) -> Iterator[str]:
    from parsefleet.text.phrases import count, listed

    outcomes = {
        "added": "new",
        "changed": "changed",
        "unchanged": "stored already",
        "superseded": "replaced since",
    }
    answers = sum(counts[key] for key in outcomes)
    parts = listed([f"{counts[key]:,} {words}" for key, words in outcomes.items() if counts[key]])
    yield f"{name} has {count(answers, 'answer')}: {parts}." if answers else f'No line of {name} has an "answer" yet.'
    if answers and counts["unanswered"]:
        yield f"Left open, for want of an answer: {count(counts['unanswered'], 'line')}."
    if counts["superseded"]:
        yield "Where a line was imported before, the later answer stands. --again takes the file's instead."
    if counts["picked"]:
        yield (
            f"Kept out of the scores: {count(counts['picked'], 'answer')}. Too many lines before them have none, and "
            "items that a person picks are no sample. They count once the gaps are answered."
        )
    if counts["upgraded"]:
        yield f"Now in the scores, since the gaps are answered: {count(counts['upgraded'], 'earlier answer')}."
    if counts["disputed"]:
        yield f"People differ on {count(counts['disputed'], 'item')}. The majority stands, and a tie counts as unsure."
