"""Outputs as files: made elsewhere and given to `score`, or written by `export`."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from parsefleet.datasets import DatasetFiles
from parsefleet.datasets.files import by_name, match_names, stem_of
from parsefleet.errors import InputError
from parsefleet.formats import userfiles
from parsefleet.records.kinds import is_result
from parsefleet.records.runs import Run, RunRecords
from parsefleet.text.phrases import listed
from parsefleet.units import ParseUnit
from parsefleet.v1.catalog_pb2 import Arm
from parsefleet.v1.records_pb2 import ParseRecord
from parsefleet_suites.scoring import final_record, known_usd
from parsefleet_suites.suite import Output
from parsefleet_suites.units import Work

MARKDOWN = (".md", ".markdown")
NO_OUTPUT = "no_output"
EMPTY = ("empty_output", "no_text_layer")
"""The reasons of a parse that ended well, and found no text."""


def find_outputs(files: DatasetFiles, forms: Sequence[str], document_ids: Sequence[str]) -> dict[str, str]:
    """Returns the path of each document's output. `forms` are patterns with `{id}`, and the first that fits any is
    used.
    """
    require_folder(files)
    present = files.paths()
    for form in forms:
        ids = {form.replace("{id}", id_): id_ for id_ in document_ids}
        if found := match_names(ids, present):
            return {id_: found[path] for path, id_ in ids.items() if path in found}
    raise no_outputs(files, " or ".join(form.replace("{id}", document_ids[0]) for form in forms[:2]))


def read_markdown_outputs(files: DatasetFiles, name: str, ids: Sequence[str]) -> dict[str, list[Output]]:
    """Reads STEM.md for each document: from the folder, from `markdown` or the arm's folder in it, or from below."""
    require_folder(files)
    paths = files.paths()
    for folder in (f"{name}/markdown/", "markdown/", f"{name}/", ""):
        named = by_name(paths, folder, MARKDOWN)
        # A folder of documents may itself be called `markdown`, or like the arm. Then other outputs lie beside it.
        if folder and any("/" not in other for other in match_names(ids, by_name(paths, "", MARKDOWN)).values()):
            continue
        if found := match_outputs(files, ids, named):
            return {id_: [read_markdown(files, path)] for id_, path in found.items()}
    raise no_outputs(files, f"{ids[0]}.md or markdown/{ids[0]}.md")


def match_outputs(files: DatasetFiles, ids: Sequence[str], named: Mapping[str, str]) -> dict[str, str]:
    """Finds each id as a whole name, or else as the stem of one file in a folder below."""
    found = {id_: named[name] for id_, name in match_names(ids, named).items()}
    taken, by_stem = set(found.values()), defaultdict(list)
    for name, path in named.items():
        if path not in taken:
            by_stem[stem_of(name)].append(path)
    for id_, stem in match_names((id_ for id_ in ids if id_ not in found), by_stem).items():
        if len(by_stem[stem]) > 1:
            raise InputError(
                f"{files.location} has several outputs for {id_}: {listed(by_stem[stem], 3)}. Name one arm's folder."
            )
        found[id_] = by_stem[stem][0]
    return found


def require_folder(files: DatasetFiles) -> None:
    if files.entry:
        raise InputError(f"The folder of outputs {files.location} is not a folder. Check the path.")


def no_outputs(files: DatasetFiles, wanted: str) -> InputError:
    """Returns the error for a folder in which no file is named like `wanted`."""
    contents = f"It has files such as {paths[0]}." if (paths := files.paths()) else "It is empty."
    return InputError(f"{files.location} has no output for any of the documents, such as {wanted}. {contents}")


def read_markdown(files: DatasetFiles, path: str) -> Output:
    """Reads one output. A file that is empty or unreadable is a failure of the arm, and no error."""
    try:
        data = files.read(path)
        encoding = userfiles.encoding_of(data)
        text = userfiles.decode(data, "The file", encoding=encoding, may_hold_nul=True)
    except InputError as error:
        return Output(failure=("unreadable", str(error)))
    return Output(text, encoding=encoding) if text.strip() else Output(failure=("empty_output", "The file is empty."))


def stated_amount(value: object) -> float | None:
    """Returns a time, a cost or a count as a number, also if a script wrote it in quotes. Anything else is None."""
    is_quoted = isinstance(value, str) and re.fullmatch(r"\d+(\.\d+)?", value.strip())
    return amount(float(str(value)) if is_quoted else value)


def amount(value: object) -> float | None:
    """Returns a JSON number that could be a time, a cost or a count. Anything else is None."""
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    return float(value) if 0 <= value < 1e12 else None


def repeat_name(arm: Arm, repeat: int) -> str:
    """Returns the name under which one repeat of an arm is exported, such as `strike.r2`."""
    return f"{arm.name}.r{repeat}" if repeat > 1 else arm.name


def exportable(
    arm: Arm, units: Sequence[ParseUnit], records: RunRecords
) -> Iterator[tuple[str, str, ParseRecord, float | None]]:
    """Yields each finished parse: the name of its arm and repeat, its document, its record and its cost."""
    usd = known_usd(units, records)
    for unit in units:
        record = final_record(unit, records)
        if record and is_result(record) and record.attempt.failure.reason != NO_OUTPUT:
            yield repeat_name(arm, unit.repeat), unit.document.id, record, usd[unit.id]


def markdown_files(run: Run, records: RunRecords) -> Iterator[tuple[str, str]]:
    """Yields ARM/markdown/ID.md for each parse, as `read_markdown_outputs` reads it. One that failed has no file."""
    work = Work(run)
    for arm in run.manifest.arms:
        for name, id_, record, _ in exportable(arm, work.of(arm), records):
            if record.text_sha256 or record.attempt.failure.reason in EMPTY:
                yield f"{name}/markdown/{id_}.md", records.text(record.text_sha256) if record.text_sha256 else ""
