"""A round of a review through files: takes in answers, and writes the next items as JSON Lines."""

import asyncio
import json
import mimetypes
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from parsefleet import limits
from parsefleet.datasets.files import inner_path
from parsefleet.errors import InputError
from parsefleet.formats import userfiles
from parsefleet.progress import Progress
from parsefleet.rpc.client import Peer
from parsefleet.store import codec
from parsefleet.text.phrases import count
from parsefleet.v1 import scorer_pb2 as pb
from parsefleet.v1.review_pb2 import ReviewStatus
from parsefleet.v1.scorer_pb2_grpc import ScorerServiceStub
from parsefleet_api.files import write_files
from parsefleet_api.results import Review

DEFAULT_COUNT = 100

_PICTURES_AT_ONCE = 8


@dataclass(frozen=True)
class AnswersFile:
    """JSON Lines, as they were saved, and what messages call them."""

    name: str
    content: bytes

    @classmethod
    def read(cls, path: Path) -> "AnswersFile":
        return cls(str(path), userfiles.read_file(path))

    @classmethod
    def of_items(cls, items: Iterable[Mapping[str, Any]]) -> "AnswersFile":
        try:
            return cls("`answers`", "".join(json.dumps(dict(item)) + "\n" for item in items).encode())
        except (TypeError, ValueError) as error:
            raise InputError("`answers` takes a file, or dicts of JSON values with `id` and `answer`.") from error


@dataclass(frozen=True)
class Round:
    """What one call is to do, in this order."""

    run_id: str
    answers: AnswersFile | None = None
    reviewer: str | None = None
    """Whose answers they are. None is the caller."""
    again: bool = False
    count: int | None = 0
    """How many items to get. None is all."""
    export: Path | None = None
    pictures: bool = False


def read_count(given: str | int, name: str) -> int | None:
    """Reads a number of items, or `all` as None. `name` is the flag or the argument."""
    text = str(given).strip().lower()
    if text == "all":
        return None
    if not (text.isascii() and text.isdigit() and len(text) < 10 and int(text)):
        raise InputError(f"{name} takes a number of items from 1, or all.")
    return int(text)


async def review_round(scorer: Peer, wanted: Round, place_flags: Sequence[str], progress: Progress) -> Review:
    """Carries out a round, and returns where the review then stands."""
    if wanted.export and wanted.export.is_dir():
        raise InputError(f"{wanted.export} is a folder. Export to a file, such as items.jsonl.")
    if wanted.export and wanted.export.suffix.lower() in (".csv", ".tsv", ".xlsx", ".xls"):
        raise InputError(f"An export is JSON Lines, and no spreadsheet. Name it {wanted.export.with_suffix('.jsonl')}.")
    imported = await _import(scorer, wanted, wanted.answers) if wanted.answers else None
    status = await fetch_status(scorer, wanted.run_id, place_flags)
    if wanted.export:
        await _require_replaceable(scorer, wanted, wanted.export)
    items = await _next_items(scorer, wanted) if wanted.count != 0 else []
    if wanted.export:
        if wanted.pictures:
            await _add_pictures(scorer, wanted.run_id, items, wanted.export, progress)
        # With ensure_ascii off, a person can read every script.
        lines = (json.dumps(item, ensure_ascii=False) + "\n" for item in items)
        write_files({wanted.export: "".join(lines).encode()}, "--export")
    fields = {"more_answers": None} | codec.to_dict(status)
    return Review(wanted.run_id, fields, items, codec.to_dict(imported) if imported else None)


async def fetch_status(scorer: Peer, run_id: str, place_flags: Sequence[str]) -> ReviewStatus:
    request = pb.GetReviewRequest(run_id=run_id, place_flags=place_flags)
    async with scorer.call() as channel:
        return (await ScorerServiceStub(channel).GetReview(request)).status


def pictures_folder(export: Path) -> Path:
    return export.with_name(f"{export.stem}-pictures")


async def _import(scorer: Peer, wanted: Round, file: AnswersFile, dry_run: bool = False) -> pb.ImportAnswersResponse:
    about = pb.ImportAnswersRequest(
        run_id=wanted.run_id,
        file_name=file.name.encode(errors="replace").decode(),
        reviewer=wanted.reviewer or "",
        again=wanted.again and not dry_run,
        dry_run=dry_run,
    )
    pieces = [about, *(pb.ImportAnswersRequest(content=piece) for piece in limits.pieces(file.content))]
    async with scorer.call() as channel:
        return await ScorerServiceStub(channel).ImportAnswers(iter(pieces))


async def _require_replaceable(scorer: Peer, wanted: Round, path: Path) -> None:
    """Refuses to write over a file, unless all the answers that it holds are stored."""
    if not (await asyncio.to_thread(lambda: path.is_file() and path.stat().st_size)):
        return
    try:
        found = await _import(scorer, wanted, AnswersFile.read(path), dry_run=True)
    except InputError as error:
        raise InputError(
            f"{path} exists, and may hold work that is not stored. Export to another file, or delete it. "
            f"It cannot be imported into {wanted.run_id}: {str(error).splitlines()[0].rstrip(':')}"
        ) from error
    if unsaved := found.added + found.changed:
        raise InputError(
            f"{path} holds {count(unsaved, 'answer')} not yet imported. Import it first, or export to another file."
        )


async def _next_items(scorer: Peer, wanted: Round) -> list[dict[str, Any]]:
    """Each item with the fields of its kind, its place in the export, and the export's id."""
    request, items = pb.NextItemsRequest(run_id=wanted.run_id, count=wanted.count or 0), list[dict[str, Any]]()
    async with scorer.call() as channel:
        async for piece in ScorerServiceStub(channel).NextItems(request):
            for item in piece.items:
                fields = {field.name: value for field, value in item.ListFields()}
                items.append(fields | {"position": len(items) + 1, "export": piece.export_id})
    return items


async def _add_pictures(
    scorer: Peer, run_id: str, items: list[dict[str, Any]], export: Path, progress: Progress
) -> None:
    """Writes each item's picture into a folder beside the export, and gives the item its path from there."""
    folder, waiting, done, failed = pictures_folder(export), iter(items), 0, 0

    async def draw_some() -> None:
        nonlocal done, failed
        for item in waiting:
            try:
                async with scorer.call() as channel:
                    request = pb.DrawItemRequest(run_id=run_id, item_id=item["id"])
                    pieces = [piece async for piece in ScorerServiceStub(channel).DrawItem(request)]
            except InputError:  # One page that cannot be drawn need not stop the rest.
                failed += 1
            else:
                name = inner_path(item["id"] + (mimetypes.guess_extension(pieces[0].media_type) or ""))
                content = b"".join(piece.content for piece in pieces)
                await asyncio.to_thread(write_files, {folder / name: content}, "--export")
                item["picture"] = f"{folder.name}/{name}"
                done += 1
            progress.update("draw", done, len(items), failed)

    await asyncio.gather(*(draw_some() for _ in range(_PICTURES_AT_ONCE)))
    if failed:
        progress.notice(f"The page of {count(failed, 'item')} could not be drawn. Those lines have no `picture`.")
