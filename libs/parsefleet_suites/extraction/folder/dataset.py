"""Reads a folder of documents, its one schema and its labels into cases.

The schema and each label are stored in one form, so that saving them another way changes no case.
"""

import re
import shlex
import unicodedata
from collections.abc import Sequence

from parsefleet.datasets import DatasetFiles
from parsefleet.errors import InputError, many_problems
from parsefleet.formats import filetypes, userfiles
from parsefleet.formats.json_values import Json, write_json
from parsefleet.text.phrases import count, listed
from parsefleet.units import SOURCE
from parsefleet_suites.dataset import smoke_subset
from parsefleet_suites.extraction.dataset import (
    GUIDELINES,
    LABEL,
    SCHEMA,
    described_entries,
    encoding_notices,
    misspelt_types,
)
from parsefleet_suites.extraction.folder.json_labels import read_json_labels
from parsefleet_suites.extraction.folder.layout import (
    DOCUMENTS_FOLDER,
    LABELS_FILE,
    LABELS_FOLDER,
    SCHEMA_FILE,
    Layout,
    find_layout,
    id_of,
    is_extraction_folder,
    shared_stems,
)
from parsefleet_suites.extraction.graders.grade import format_field
from parsefleet_suites.extraction.graders.limits import shallow
from parsefleet_suites.extraction.graders.shape import Shape
from parsefleet_suites.extraction.leniency import only_labelled
from parsefleet_suites.extraction.sheets import Answers, propose_schema, read_answers
from parsefleet_suites.extraction.sheets.sources import spreadsheets
from parsefleet_suites.suite import Listing, Proposal, WantedFile

SPLITS = ("all",)

_DOCUMENTS_NAMED = 5


def load(files: DatasetFiles, split: str, smoke: bool) -> Listing:
    """Lists the documents that have a label, each with that label, the schema and any guidelines."""
    layout = _checked_layout(files)
    schema = _read_schema(files, layout)
    answers = _read_labels(files, layout, schema)
    documents = [path for path in layout.documents if path not in answers.sheets]
    paths = sorted(answers.labels, key=id_of)
    chosen = smoke_subset(paths, id_of) if smoke else paths
    shape, unlabelled = Shape(schema, [schema]), sorted(answers.unlabelled, key=format_field)
    shared = _shared_files(files, layout, schema)
    problems: list[str] = []
    described = described_entries(files, list(map(id_of, paths)), problems)
    if problems:
        raise many_problems(f"The dataset {files.location}", problems)
    entries, wanted = [], []
    for path in chosen:
        id_, file_type = id_of(path), filetypes.file_type_of(path) or ""
        label = _stored_form(only_labelled(answers.labels[path], shape, unlabelled), shape)
        entries.append(described[id_].model_copy(update={"file_type": file_type, "unlabelled": unlabelled}))
        made = [*shared, (LABEL, f"{LABELS_FOLDER}{id_}.json", write_json(label or {}).encode())]
        wanted.append(WantedFile(id_, SOURCE, path, "document", files.location, file_type))
        wanted += (WantedFile(id_, role, name, "shared", None, content=content) for role, name, content in made)
    left_out = [path for path in documents if path not in answers.labels]
    return Listing(
        cases=[entry.model_dump() for entry in entries],
        files=wanted,
        notices=[*answers.notices, *_left_out_notices(left_out), *encoding_notices(files, chosen)],
        columns=answers.columns,
    )


def propose(files: DatasetFiles) -> Proposal | None:
    """Returns a schema for a folder that has a sheet of labels and no schema. For any other, it returns None."""
    layout = find_layout(files.paths())
    if files.entry or not layout.sheets or _has_schema(files, layout):
        return None
    schema = propose_schema(files, _checked_layout(files).documents)
    advice = (
        f"{files.location} has no {SCHEMA_FILE}, so this one is proposed from {layout.sheets[0]}. Check its types, "
        f"and save it there. This command does that:\n  {_saving_command(files)}"
    )
    return Proposal(layout.schema or SCHEMA_FILE, schema, advice)


def recognises(files: DatasetFiles) -> bool:
    return is_extraction_folder(files.paths())


def _checked_layout(files: DatasetFiles) -> Layout:
    """Sorts the folder's files. Raises InputError unless it has documents, and labels of one kind."""
    layout, where = find_layout(files.paths()), files.location
    if not layout.schema and any(path.lower().startswith("schemas/") for path in files.paths()):
        raise InputError(
            f"{where} has a schema for each document, in schemas/. Give --suite docubench. Or, if they are all the "
            f"same, save one as {SCHEMA_FILE}."
        )
    in_one_file = [path for path in layout.json_labels if path.lower() == LABELS_FILE]
    in_a_folder = [LABELS_FOLDER] if len(layout.json_labels) > len(in_one_file) else []
    kinds = [*layout.sheets[:1], *in_one_file, *in_a_folder]
    if len(kinds) > 1:
        raise InputError(
            f"{where} has labels in {listed(kinds)}, which could disagree. Keep one, and move the rest out."
        )
    if not kinds:
        named = [path for path in files.paths() if re.fullmatch(r"(?i)labels(\.csv)?\.txt", path)]
        found = named or spreadsheets(files.paths())
        rename = f" If they are in {listed(found, _DOCUMENTS_NAMED, 'or')}, rename that file." if found else ""
        raise InputError(
            f"{where} has no labels. Save the right answers there as labels.csv or labels.xlsx, with a row for each "
            f"document and a column that names its file; or as {LABELS_FILE}, or {LABELS_FOLDER}STEM.json.{rename}"
        )
    if not layout.documents:
        raise InputError(
            f"{where} has no documents. Put them in it, or in its {DOCUMENTS_FOLDER}, as any of: "
            f"{', '.join(filetypes.MEDIA_TYPES)}."
        )
    if problems := shared_stems(layout.documents):
        raise many_problems(f"The dataset {where}", [f"{where}: {problem}" for problem in problems])
    if len(layout.guidelines) > 1:
        raise InputError(f"{where} has both {listed(layout.guidelines)}. Keep one.")
    return layout


def _read_schema(files: DatasetFiles, layout: Layout) -> Json:
    if not (layout.schema and _has_schema(files, layout)):
        advice = "Add the JSON Schema that the extractors are to fill."
        if layout.sheets:
            advice = f"`validate` proposes one from {layout.sheets[0]}. To save it:\n  {_saving_command(files)}"
        raise InputError(f"{files.location} has no {SCHEMA_FILE}. {advice}")
    name, data = files.name(layout.schema), files.read(layout.schema)
    schema = userfiles.parse_json(data, name)
    if misspelt := list(dict.fromkeys(misspelt_types(schema, name))):
        raise many_problems(name, misspelt)
    with shallow(schema=schema):
        shape = Shape(schema, [schema])
    if not shape.named_keys or "object" not in (shape.types or {"object"}):
        raise InputError(
            f'{name} names no fields. Write it as a JSON Schema: {{"type": "object", "properties": '
            '{"total": {"type": "number"}, ...}}.'
        )
    return schema


def _has_schema(files: DatasetFiles, layout: Layout) -> bool:
    """An empty file is none, since `validate > schema.json` makes one before the command starts."""
    return bool(layout.schema and files.read(layout.schema).strip())


def _saving_command(files: DatasetFiles) -> str:
    return f"parsefleet validate --suite extraction --dataset {shlex.quote(files.location)} --save-schema"


def _read_labels(files: DatasetFiles, layout: Layout, schema: Json) -> Answers:
    """Reads either kind of labels. One without its document is refused, since a name is most likely misspelt."""
    if layout.sheets:
        answers = read_answers(files, schema, layout.documents)
    else:
        answers = read_json_labels(files, layout.json_labels, schema, layout.documents)
    if answers.absent:
        raise many_problems(f"The dataset {files.location}", [message for _, message in answers.absent.values()])
    if not answers.labels:
        raise InputError(f"{files.name((layout.sheets or layout.json_labels)[0])} has no labels. Add the answers.")
    return answers


def _shared_files(files: DatasetFiles, layout: Layout, schema: Json) -> list[tuple[str, str, bytes]]:
    """Returns the role, path and content of what every document is extracted with."""
    shared = [(SCHEMA, SCHEMA_FILE, write_json(schema).encode())]
    for path in layout.guidelines:
        if text := userfiles.decode(files.read(path), files.name(path)).strip():
            shared.append((GUIDELINES, path, text.encode()))
    return shared


def _stored_form(value: Json, shape: Shape) -> Json:
    """Returns a label with its keys sorted, 2.0 as 2, and nothing blank. If all of it is blank, that is None."""
    if isinstance(value, dict):
        children = ((key, _stored_form(value[key], shape.child(key))) for key in sorted(value))
        return {key: child for key, child in children if child is not None} or None
    if isinstance(value, list) and shape.is_tuple:
        return [_stored_form(child, shape.child(place)) for place, child in enumerate(value)] or None
    if isinstance(value, list):
        rows = (_stored_form(row, shape.child(None)) for row in value)
        return [row for row in rows if row is not None] or None
    if isinstance(value, str):
        return " ".join(unicodedata.normalize("NFC", value).split()) or None
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _left_out_notices(documents: Sequence[str]) -> list[str]:
    if not documents:
        return []
    return [
        f"Left out, and sent to no extractor, for want of a label: {count(len(documents), 'file')}, "
        f"{listed(documents, _DOCUMENTS_NAMED)}."
    ]
