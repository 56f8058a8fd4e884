"""`parsefleet validate`."""

from dataclasses import asdict, astuple
from pathlib import Path
from typing import Annotated

from typer import BadParameter, Option

from parsefleet.errors import CheckFailedError, InputError, many_problems
from parsefleet_cli import console
from parsefleet_cli.flags import DATASET, Json


def validate(
    dataset: Annotated[str, DATASET],
    suite: Annotated[str, Option(help="The benchmark.")] = "redline",
    split: Annotated[str | None, Option(help="Check only this split.")] = None,
    submission: Annotated[
        Path | None, Option(metavar="FILE", help="Check this file of predictions instead, and score it as upstream.")
    ] = None,
    results: Annotated[Path | None, Option(metavar="FILE", help="The results that the submission claims.")] = None,
    save_schema: Annotated[
        bool,
        Option("--save-schema", help="If an extraction folder has no schema.json, save the one that is proposed."),
    ] = False,
    as_json: Json = False,
) -> None:
    """Check a dataset's cases and open each of its documents."""
    if submission:
        _validate_submission(suite, dataset, split, submission, results, as_json)
    elif results:
        raise BadParameter("--results is for --submission.")
    else:
        _validate_dataset(suite, dataset, split, save_schema, as_json)


def _validate_dataset(suite_name: str, location: str, only_split: str | None, save_schema: bool, as_json: bool) -> None:
    from parsefleet.datasets import open_dataset
    from parsefleet_api.validation import save_proposal, validate_dataset
    from parsefleet_suites import find_suite

    suite, files = find_suite(suite_name), open_dataset(location)
    proposal = suite.propose(files) if suite.propose else None
    if proposal and not save_schema:
        about = {"suite": suite.name, "dataset": files.location}
        console.print_json(about | {"proposed_schema": proposal.content} if as_json else proposal.content)
        raise InputError(proposal.advice)
    with console.showing_progress() as progress:
        if proposal:
            progress.notice(f"Saved {save_proposal(files, proposal)}. Check its types, and describe its fields.")
            files = open_dataset(location)
        elif save_schema:
            progress.notice("No schema was saved: one is proposed only for a sheet of labels that has none.")
        splits = validate_dataset(suite, files, only_split, progress)
    if as_json:
        contents = {
            split: {name: value for name, value in asdict(found).items() if value is not None}
            for split, found in splits.items()
        }
        console.print_json({"suite": suite.name, "dataset": files.location, "splits": contents})
        return
    print(f"{files.location} is a valid {suite.name} dataset.")
    rows = [
        [split, str(found.cases), str(found.documents), str(found.pages), _listed(found.views)]
        for split, found in splits.items()
    ]
    console.print_columns(["Split", "Cases", "Documents", "Pages", "Other files"], rows)
    if columns := [list(astuple(column)) for found in splits.values() for column in found.columns or ()]:
        print()
        console.print_columns(["Sheet", "Column", "Field", "Read as", "Example"], columns)
    for notice in dict.fromkeys(notice for found in splits.values() for notice in found.notices):
        print(f"* {notice}")
    if skipped := [[path, why] for found in splits.values() for path, why in (found.skipped or {}).items()]:
        print()
        console.print_columns(["Skipped", "Reason"], skipped)


def _validate_submission(
    suite_name: str, location: str, split: str | None, submission: Path, results: Path | None, as_json: bool
) -> None:
    from parsefleet_api.validation import check_submission
    from parsefleet_suites import find_suite

    checked = check_submission(find_suite(suite_name), location, split, submission, results)
    if as_json:
        console.print_json(checked.data)
    else:
        print("\n".join(checked.sentences))
    if checked.differences:
        raise CheckFailedError(str(many_problems(str(results), checked.differences)))


def _listed(views: dict[str, int]) -> str:
    return ", ".join(f"{count} {view}" for view, count in views.items()) or "none"
