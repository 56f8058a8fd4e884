"""Results as plain files of JSON, one for each document: read for `score`, and written by `export`."""

from collections.abc import Callable, Iterator
from functools import partial

from parsefleet.datasets import DatasetFiles
from parsefleet.datasets.files import by_name, match_names
from parsefleet.errors import InputError
from parsefleet.formats.json_values import Json, as_object, read_json, write_json
from parsefleet.records.runs import Run, RunRecords
from parsefleet.units import SOURCE
from parsefleet.v1.run_pb2 import Dataset, Document
from parsefleet_suites.extraction import outputs
from parsefleet_suites.extraction.dataset import SCHEMA
from parsefleet_suites.extraction.graders.shape import Shape
from parsefleet_suites.extraction.units import Work
from parsefleet_suites.outputs import exportable, match_outputs, no_outputs, require_folder
from parsefleet_suites.suite import Output

_JSON = (".json",)


def read_outputs(
    files: DatasetFiles, name: str, dataset: Dataset, fetch: Callable[[Document], bytes]
) -> dict[str, list[Output]]:
    """Reads STEM.json or STEM.pdf.json for each document: from the folder, from the arm's folder in it, or below."""
    require_folder(files)
    file_names = {file.id: file.path.rpartition("/")[2] for file in dataset.documents if file.role == SOURCE}
    schema = read_json(fetch(next(file for file in dataset.documents if file.role == SCHEMA)).decode())
    as_output = partial(_as_output, name, Shape(schema, [schema]).named_keys)
    paths = files.paths()
    # Beside outputs at the top, a folder holds something else, such as last week's.
    at_the_top = [path for path in paths if "/" not in path]
    for among, folder in ((at_the_top, ""), (paths, f"{name}/"), (paths, f"results/{name}/"), (paths, "")):
        if found := _find(files, among, folder, file_names):
            return {id_: [outputs.read_result(files, path, as_output)] for id_, path in found.items()}
    raise no_outputs(files, f"{next(iter(file_names))}.json")


def _find(files: DatasetFiles, paths: list[str], folder: str, file_names: dict[str, str]) -> dict[str, str]:
    """Returns the path of each document's output below one folder."""
    named = by_name(paths, folder, _JSON)
    by_stem = match_outputs(files, list(file_names), named)
    # Beside a.pdf.txt, the file a.pdf.json is that document's, and not a.pdf's.
    own_names = match_names(file_names.values(), file_names)
    by_file = match_outputs(files, [name for name in file_names.values() if name not in own_names], named)
    for id_, name in file_names.items():
        if name in by_file and by_stem.setdefault(id_, by_file[name]) != by_file[name]:
            raise InputError(f"{files.name(by_stem[id_])} and {by_file[name]} are both for {name}. Keep one.")
    return by_stem


def _as_output(name: str, fields: frozenset[str], value: Json) -> Output:
    result = as_object(value)
    return outputs.unwrap(result, name) if _is_envelope(fields, result) else Output(write_json(result))


def _is_envelope(fields: frozenset[str], value: dict[str, Json]) -> bool:
    """Whether an object wraps a result, or says that there is none. A key that the schema asks for is never a sign."""
    own, others = value.keys() & fields, value.keys() - fields
    if others & {"_meta", "time_sec"} and value.keys() & outputs.PAYLOAD_KEYS and own <= outputs.ENVELOPE_KEYS:
        return True
    payloads = [value[key] for key in outputs.PAYLOAD_KEYS if key in others and isinstance(value[key], dict)]
    if any(payload.keys() & fields for payload in payloads):
        return own <= outputs.ENVELOPE_KEYS
    return not own and value.keys() <= outputs.ENVELOPE_KEYS


def export(run: Run, records: RunRecords, layout: str) -> Iterator[tuple[str, str]]:
    """Writes ARM/STEM.json for each result, as `score` reads it. One that failed has no file."""
    if layout not in ("", run.manifest.suite):
        yield from outputs.export(run, records, layout)
        return
    work = Work(run)
    for arm in run.manifest.arms:
        for name, id_, record, _ in exportable(arm, work.of(arm), records):
            if record.text_sha256 and not record.attempt.failure.reason:
                yield f"{name}/{id_}.json", write_json(read_json(records.text(record.text_sha256)), indent=2) + "\n"
