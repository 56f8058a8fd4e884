"""Reads labels that are written as JSON: a file for each document in `labels/`, or all in `labels.json`."""

import difflib
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from parsefleet.datasets import DatasetFiles
from parsefleet.errors import DocumentError, InputError, many_problems
from parsefleet.formats import userfiles
from parsefleet.formats.json_values import Json
from parsefleet.text.phrases import listed
from parsefleet_suites.extraction.folder.layout import LABELS_FILE, id_of
from parsefleet_suites.extraction.graders.grade import FieldPath, Path, field_path, format_field, format_path
from parsefleet_suites.extraction.graders.records import canonical
from parsefleet_suites.extraction.graders.shape import Shape
from parsefleet_suites.extraction.labels import with_schema_types
from parsefleet_suites.extraction.sheets import Answers

_FILE_KEYS = ("file", "filename", "file_name", "document", "path", "id", "name")
_FIELDS_NAMED = 8
_MISSPELT = 0.8  # How alike a key and a field must be, for the one to be taken as a slip for the other.


class _Written(NamedTuple):
    """One label, before it is checked."""

    document: str
    """As its key, or its file's name, has it."""
    where: str
    value: Json


def read_json_labels(files: DatasetFiles, paths: Sequence[str], schema: Json, documents: Sequence[str]) -> Answers:
    """Reads each document's label, as the schema types it. Raises one InputError for all the faults."""
    shape, answers, problems = Shape(schema, [schema]), Answers(), list[str]()
    by_name = {_caseless(name): path for path in documents for name in (id_of(path), path.rpartition("/")[2])}
    first_at: dict[str, str] = {}
    unasked: dict[str, None] = {}
    for name, where, value in _written_labels(files, paths, by_name.keys(), shape, problems):
        if not isinstance(value, dict):
            problems.append(f"{where} is not an object. Write the label as the schema lays it out.")
            continue
        try:
            typed = with_schema_types(schema, value)
        except DocumentError as error:
            problems.append(f"{where}: {error}")
            continue
        problems += (f"{where}: {fault}" for fault in [*typed.problems, *_misfits(typed.value, shape, (), unasked)])
        document = by_name.get(_file_name(name))
        if document is None:
            fault = f"{where} is for {name}, and there is no such document. Add it, or correct or remove the label."
            answers.absent[name] = typed.value, fault
        elif first_at.setdefault(document, where) != where:
            problems.append(f"{first_at[document]} and {where} are both for {document}. Keep one.")
        else:
            answers.labels[document] = typed.value
    if problems:
        raise many_problems(f"The dataset {files.location}", problems)
    answers.unlabelled = list(_never_named(list(answers.labels.values()), shape, ()))
    if answers.unlabelled:
        fields = listed([f"`{format_field(path)}`" for path in answers.unlabelled], _FIELDS_NAMED, "or")
        answers.notices.append(
            f"No label has {fields}, so that counts neither way. To say that a document has no such value, write null."
        )
    if unasked:
        fields = listed([f"`{name}`" for name in unasked], _FIELDS_NAMED)
        answers.notices.append(f"The schema does not ask for the labels' {fields}, so that is not graded.")
    return answers


def _written_labels(
    files: DatasetFiles, paths: Sequence[str], names: Iterable[str], shape: Shape, problems: list[str]
) -> Iterator[_Written]:
    for path in paths:
        where = files.name(path)
        try:
            value = userfiles.parse_json(files.read(path), where)
        except InputError as error:
            problems.append(str(error))
            continue
        if path.lower() != LABELS_FILE:
            yield _Written(id_of(path), where, value)
        elif isinstance(value, dict):
            yield from (_Written(name, f"{where}, entry {name!r}", label) for name, label in value.items())
        elif isinstance(value, list) and (key := _file_key(value, set(names))):
            for number, entry in enumerate(value, 1):
                if not isinstance(entry, dict) or entry.get(key) is None:
                    problems.append(f"{where}, entry {number} has no `{key}`. Name its document there.")
                    continue
                label = {name: child for name, child in entry.items() if name != key or key in shape.named_keys}
                yield _Written(str(entry[key]), f"{where}, entry {number}", label)
        else:
            problems.append(
                f'{where} names no documents. Write it as {{"1001.pdf": LABEL, ...}}, or as a list of labels that '
                'each have a "file".'
            )


def _file_key(entries: list[Json], names: set[str]) -> str | None:
    """Returns the key by which a list's entries name their documents: of the usual ones, that which names the most."""
    objects = [entry for entry in entries if isinstance(entry, dict)]
    keys = {key: None for entry in objects for key in entry if key.lower() in _FILE_KEYS}
    ordered = sorted(keys, key=lambda key: _FILE_KEYS.index(key.lower()))
    return max(ordered, key=lambda key: sum(_file_name(str(one.get(key))) in names for one in objects), default=None)


def _file_name(written: str) -> str:
    return _caseless(written.strip().replace("\\", "/").rpartition("/")[2])


def _caseless(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _misfits(value: Json, shape: Shape, path: Path, unasked: dict[str, None]) -> Iterator[str]:
    """Yields each misspelt key, and each value outside its `enum`. Adds the schema's other strangers to `unasked`."""
    if isinstance(value, dict):
        lacking = {key.casefold(): key for key in sorted(shape.keys - value.keys())}
        for key, child in value.items():
            if not shape.keys or key in shape.keys:
                yield from _misfits(child, shape.child(key), (*path, key), unasked)
            elif close := difflib.get_close_matches(key.casefold(), lacking, 1, _MISSPELT):
                yield f"`{format_path((*path, key))}` is not in the schema. Did you mean `{lacking[close[0]]}`?"
            else:
                unasked[format_field(field_path((*path, key)))] = None
    elif isinstance(value, list):
        for place, child in enumerate(value):
            yield from _misfits(child, shape.child(place if shape.is_tuple else None), (*path, place), unasked)
    elif shape.choices and canonical(value) not in (None, *map(canonical, shape.choices)):
        choices = listed(shape.choices, _FIELDS_NAMED, "or")
        yield f"`{format_path(path)}` is none of the schema's choices: {choices}. Correct the label or the schema."


def _never_named(values: Sequence[Json], shape: Shape, path: FieldPath) -> Iterator[FieldPath]:
    """Yields the schema's fields that none of these values has a key for, as a sheet may have no column for one."""
    objects = [value for value in values if isinstance(value, dict) and (value or not path)]
    for key in sorted(shape.named_keys) if objects else ():
        if children := [one[key] for one in objects if key in one]:
            yield from _never_named(children, shape.child(key), (*path, key))
        else:
            yield (*path, key)
    if rows := [row for value in values if isinstance(value, list) for row in value]:
        yield from _never_named(rows, shape.child(None), (*path, None))
