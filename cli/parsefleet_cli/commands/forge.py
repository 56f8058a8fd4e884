"""`parsefleet forge`."""

import shlex
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Option

from parsefleet.errors import ParsefleetError, UnavailableError
from parsefleet.progress import Progress
from parsefleet_cli import console
from parsefleet_cli.flags import Approval, Json, MaxCost
from parsefleet_cli.output import require_folder_name

if TYPE_CHECKING:
    from parsefleet_api.wording import WordingLog
    from parsefleet_suites.redline.forge.output import ForgeLog, Included


def forge(
    out: Annotated[Path, Option(metavar="DIR", help="A new or empty folder for the dataset.")],
    sources: Annotated[
        list[Path] | None, Argument(metavar="[DOCX_OR_DIR...]", help="Word files, or folders of them.")
    ] = None,
    drafts: Annotated[
        Path | None, Option(metavar="FILE", help="Each contract's drafts on a line, oldest first. [default: by name]")
    ] = None,
    synthetic: Annotated[
        int | None, Option(metavar="N", min=1, max=10_000, help="Write N negotiated contracts, and forge those.")
    ] = None,
    pages: Annotated[
        int | None, Option(min=3, max=30, help="About how long a synthetic contract is. [default: 24]")
    ] = None,
    seed: Annotated[int, Option(help="For synthetic contracts and office scans.")] = 0,
    max_questions: Annotated[
        int | None, Option(min=1, help="The most questions from one document. [default: 20; synthetic: 16]")
    ] = None,
    scans: Annotated[bool, Option(help="Also make the scanned split.")] = True,
    scan_quality: Annotated[
        str | None, Option(metavar="clean|office", help="Office adds skew, noise and blur. [default: clean]")
    ] = None,
    word: Annotated[bool, Option(help="Also make the word split, of copies of the Word files.")] = True,
    replace: Annotated[bool, Option("--replace", help="Replace a dataset that forge made in that folder.")] = False,
    questions: Annotated[
        str | None, Option(metavar="MODEL", help="Have this model word the questions naturally. It gets the contracts.")
    ] = None,
    reader: Annotated[
        str | None, Option(metavar="MODEL", help="The model that tries each such question. [default: the same]")
    ] = None,
    max_cost_usd: MaxCost = None,
    approval_id: Approval = None,
    as_json: Json = False,
) -> None:
    """Make a dataset from Word files with tracked changes. With --synthetic, it writes the files too."""
    from parsefleet_suites.redline.forge import build
    from parsefleet_suites.redline.forge.scanning import Scans
    from parsefleet_suites.redline.synthetic.recipe import Recipe

    if bool(sources) == bool(synthetic):
        raise BadParameter("give Word files or --synthetic N: one of the two.")
    if drafts and synthetic:
        raise BadParameter("give --drafts or --synthetic, not both.")
    if pages and not synthetic:
        raise BadParameter("--pages is for --synthetic.")
    if scan_quality and not scans:
        raise BadParameter("give --scan-quality or --no-scans, not both.")
    if questions is None and (reader, max_cost_usd, approval_id) != (None, None, None):
        raise BadParameter("--reader, --max-cost-usd and --approval-id are for --questions.")
    require_folder_name(out)
    max_questions = max_questions or (16 if synthetic else 20)
    scan_options = Scans(scan_quality or "clean", seed) if scans else None

    def make_dataset(progress: Progress, replacing: bool) -> "ForgeLog":
        options = build.Options(max_questions, scan_options, replacing, word)
        if synthetic:
            return build.forge_synthetic(Recipe(synthetic, seed, pages or 24), out, progress, options)
        return build.forge(sources or [], out, progress, options, drafts)

    if questions is None:
        with console.showing_progress() as progress:
            log = make_dataset(progress, replace)
        _print_log(log, None, out, word, as_json)
        return

    from parsefleet_api.wording import Wording, with_advice
    from parsefleet_cli.stopping import run_cancellably
    from parsefleet_jobs.planning.spec import load_spec

    def explained(error: BaseException | None) -> ParsefleetError:
        return error if isinstance(error, ParsefleetError) else with_advice(UnavailableError("The forge was stopped."))

    money = load_spec(None, {"max_cost_usd": max_cost_usd, "approval_id": approval_id})
    wording = Wording(questions, reader, money, out, sources or [])
    with wording.holding_ledger() as is_resumed, console.showing_progress() as progress:
        log = make_dataset(progress, replace or is_resumed)
        worded, unfinished = run_cancellably(lambda: wording.run(progress), explained)
    _print_log(log, worded, out, word, as_json)
    if unfinished:
        raise unfinished


def _printer(made: "Included") -> str:
    if made.own_pdf:
        return f"{made.printed_by} (your PDF)"
    return f"{made.printed_by} (from a {made.printed_from} copy)" if made.printed_from else made.printed_by


def _not_scored(made: "Included") -> Iterator[str]:
    """Yields where a document's PDF and its Word file disagree."""
    from parsefleet.text.phrases import count

    if passages := made.left_out_passages:
        words = count(sum(passage.removed_words for passage in passages), "removed word")
        yield f"{count(len(passages), 'passage')} that the PDF misprints, with {words}, from “{passages[0].starts}”."
    if made.stray_strikes:
        yield f"{count(len(made.stray_strikes), 'word')} that only the PDF strikes, from “{made.stray_strikes[0]}”."


def _without_questions(log: "ForgeLog") -> int:
    """Counts the documents that no question names, not even one across drafts."""
    compared = {file for group in log.drafts if group.questions for file in group.files}
    return sum(not made.questions and made.file not in compared for made in log.documents)


def _print_log(log: "ForgeLog", worded: "WordingLog | None", out: Path, has_word_files: bool, as_json: bool) -> None:
    from parsefleet_suites.redline.forge.output import WORD_FOLDER

    questions = sum(document.questions for document in log.documents)
    if as_json:
        console.print_json(
            {"dataset": str(out), "questions": questions, **asdict(log), "wording": worded and asdict(worded)}
        )
        return
    forged = [
        [made.file, str(made.pages), str(made.questions), str(made.struck_words), _printer(made)]
        for made in log.documents
    ]
    paired = [[group.paired_by, str(group.questions), ", ".join(group.files)] for group in log.drafts]
    for header, rows in (
        (["Forged", "Pages", "Questions", "Struck words", "Printed by"], forged),
        (["Paired by", "Questions", "Drafts, oldest first"], paired),
        (["Kept in part", "Not scored"], [[made.file, note] for made in log.documents for note in _not_scored(made)]),
        (["Left out", "Why"], [[left.file, left.message] for left in log.left_out]),
        (["Task type", "Questions"], [[name, str(count)] for name, count in log.task_types.items() if questions]),
    ):
        if rows:
            console.print_columns(header, rows)
            print()
    if worded:
        _print_wording(worded)
    print(f"Questions: {questions}. Documents: {len(log.documents)}. Left out: {len(log.left_out)}.")
    if not questions:
        print("No edit gave a question, so parsers will be ranked by how well they mark the struck words.")
    elif unasked := _without_questions(log):
        print(
            f"Documents with no question: {unasked}. They are parsed too, and count toward strike precision and recall."
        )
    if log.synthetic:
        print(f"The Word files are in {out / WORD_FOLDER}.")
    elif has_word_files:
        print("For --split word, it holds copies of the Word files, with their comments and authors' names.")
    reader = ["--reader", worded.reader, "--max-cost-usd", "USD"] if worded and worded.outcomes["model_written"] else []
    print(f"Next: {shlex.join(['parsefleet', 'run', '--dataset', str(out), *reader])}")


def _print_wording(worded: "WordingLog") -> None:
    from parsefleet.money.cost import dollars
    from parsefleet_suites.redline.forge.wording import MEANINGS

    counts = worded.outcomes
    rows = [[name, str(counts[name]), meaning] for name, meaning in MEANINGS.items() if counts[name]]
    console.print_columns(["Wording", "Questions", "Why"], rows)
    print(f"\nModel-written, by {worded.model}: {counts['model_written']}. Rule-made: {len(worded.rule_made)}.")
    assumed = (
        f", of which {dollars(worded.assumed_usd)} is assumed for calls of unknown cost" if worded.assumed_usd else ""
    )
    print(f"Spent at {worded.host}: {dollars(worded.spent_usd)}{assumed}.")
