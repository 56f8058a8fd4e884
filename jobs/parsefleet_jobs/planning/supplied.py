"""Outputs that were made elsewhere, as arms whose work is already done."""

import asyncio
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from parsefleet import identity, settings
from parsefleet.datasets import open_dataset
from parsefleet.errors import InputError
from parsefleet.formats import userfiles
from parsefleet.money.spend import SUPPLIED
from parsefleet.progress import Progress
from parsefleet.records.chunks import ChunkWriter, read_log
from parsefleet.records.kinds import PARSES, now
from parsefleet.store import Store, codec, layout
from parsefleet.text.phrases import listed
from parsefleet.text.redaction import observation_without_credentials, without_credentials
from parsefleet.units import SOURCE, ParseUnit, Unit
from parsefleet.v1.catalog_pb2 import Arm, ArmPrice
from parsefleet.v1.records_pb2 import FAILURE_KIND_PERMANENT, Attempt, Blocks, Charge, Failure, ParseRecord
from parsefleet_suites import Suite
from parsefleet_suites.dataset import LoadedDataset
from parsefleet_suites.outputs import NO_OUTPUT
from parsefleet_suites.suite import Output

_DOCUMENTS_NAMED = 10
_ABSENT = Output(failure=(NO_OUTPUT, "No file was given for it."), usd=0)


@dataclass(frozen=True)
class Supplied:
    arm: Arm
    outputs: Mapping[str, Sequence[Output]]
    """By document, and then by repeat."""


def named_folders(given: Sequence[str]) -> dict[str, str]:
    """Reads each NAME=PATH. A folder that is given alone lends the arm its own name."""
    folders: dict[str, str] = {}
    for text in given:
        name, _, location = text.partition("=")
        if text and "=" not in text and (folder := settings.user_path(text)).is_dir():
            name, location = re.sub(r"[^\w.+@-]+", "-", folder.resolve().name), text
        if not location or not re.fullmatch(r"(?!all$)[^\W_][\w.+@-]{0,62}", name):
            raise InputError(
                f"{text!r} is not NAME=PATH. Name the arm in letters, digits, dots, hyphens and underscores."
            )
        if name in folders:
            raise InputError(f"Two outputs are named {name}. Rename one.")
        folders[name] = location
    return folders


def read_supplied(
    suite: Suite, folders: Mapping[str, str], loaded: LoadedDataset, progress: Progress
) -> list[Supplied]:
    document_ids = list(dict.fromkeys(document.id for document in loaded.dataset.documents))
    found = []
    for name, location in folders.items():
        files = partial(open_dataset, location, "The folder of outputs")
        if suite.read_outputs_for:
            outputs = suite.read_outputs_for(files(), name, loaded.dataset, loaded.fetch)
        elif suite.read_outputs:
            outputs = suite.read_outputs(files(), name, document_ids)
        else:
            raise InputError(f"The suite {suite.name} cannot read outputs that were made elsewhere. Use `run`.")
        if len(outputs) < len(document_ids):
            lacking = listed([id_ for id_ in document_ids if id_ not in outputs], _DOCUMENTS_NAMED, "or")
            progress.notice(
                f"{name} has outputs for {len(outputs):,} of the {len(document_ids):,} documents. "
                f"It has none for {lacking}."
            )
        encodings = {f"{name}'s {id_}": output.encoding for id_, repeats in outputs.items() for output in repeats}
        for notice in userfiles.guessed_encodings(encodings):
            progress.notice(notice)
        hashed = {id_: [_hashed_fields(output) for output in repeats] for id_, repeats in outputs.items()}
        arm_settings = {"outputs": identity.digest(hashed)}
        arm = Arm(
            name=name,
            summary="Outputs that were made elsewhere.",
            settings=arm_settings,
            fingerprint=identity.fingerprint(name, arm_settings),
            input_role=SOURCE,
            price=ArmPrice(),
            extracts=suite.extracts,
            observes=suite.observes,
            supplied=True,
            supplied_repeats=max(map(len, outputs.values()), default=1),
        )
        found.append(Supplied(arm, outputs))
    return found


async def store_supplied(store: Store, run_id: str, supplied: Sequence[Supplied], units: Sequence[Unit]) -> None:
    """Stores, as parse records, the outputs that the run does not have yet."""
    outputs = {folder.arm.name: folder.outputs for folder in supplied}
    stored = {record.id for record in await asyncio.to_thread(read_log, store, run_id, PARSES)}
    writer = ChunkWriter(store, run_id, PARSES)
    for unit in units:
        if isinstance(unit, ParseUnit) and unit.arm.name in outputs and unit.id not in stored:
            repeats = outputs[unit.arm.name].get(unit.document.id, ())
            output = repeats[unit.repeat - 1] if unit.repeat <= len(repeats) else _ABSENT
            output = _without_credentials(output, unit.arm)
            record = _record(unit, output)
            if output.text:
                await asyncio.to_thread(store.put, layout.text(run_id, record.text_sha256), output.text.encode())
            if output.blocks:
                await asyncio.to_thread(store.put, layout.blocks(run_id, record.blocks_sha256), _blocks(output))
            writer.add(record)
    await writer.close()


def _without_credentials(output: Output, arm: Arm) -> Output:
    """Removes keys, which errors that were written elsewhere can quote."""
    if output.failure:
        reason, message = output.failure
        output = replace(output, failure=(reason, without_credentials(message)))
    return replace(output, text=observation_without_credentials(output.text)) if arm.observes else output


def _hashed_fields(output: Output) -> list[object]:
    return [output.text, output.failure, output.seconds, output.usd, output.pages, _blocks(output).decode()]


def _blocks(output: Output) -> bytes:
    return codec.encode(Blocks(blocks=output.blocks)) if output.blocks else b""


def _record(unit: ParseUnit, output: Output) -> ParseRecord:
    text = output.text.encode()
    reason, message = output.failure or ("", "")
    return ParseRecord(
        id=unit.id,
        attempt=Attempt(
            end_time=now(),
            duration_seconds=output.seconds or 0,
            charge=Charge(usd=output.usd),
            failure=Failure(kind=FAILURE_KIND_PERMANENT, reason=reason, message=message) if reason else None,
            reused_from=SUPPLIED,
        ),
        arm=unit.arm.name,
        repeat=unit.repeat,
        text_sha256=identity.sha256(text) if text else "",
        text_bytes=len(text),
        blocks_sha256=identity.sha256(_blocks(output)) if output.blocks else "",
        page_count=output.pages,
        untimed=output.seconds is None,
    )
