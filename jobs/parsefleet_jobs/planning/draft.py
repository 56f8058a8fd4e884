"""Step 3: makes a run's manifest and its units of work, from the dataset and from what the services offer."""

import asyncio
import contextlib
import json
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import parsefleet
from parsefleet import identity
from parsefleet.datasets import open_dataset
from parsefleet.datasets.pushed import is_pushed, part_of, read_pushed
from parsefleet.errors import DocumentError, InputError
from parsefleet.formats.filetypes import PDF, WORD, file_type_of, measure
from parsefleet.network.hosts import destinations_of, forbidden
from parsefleet.processes.workers import Workers
from parsefleet.progress import Progress
from parsefleet.records.kinds import now
from parsefleet.records.runs import (
    SINGLE_PARSE,
    Run,
    read_document,
)
from parsefleet.rpc.callers import own_name
from parsefleet.rpc.client import Fleet
from parsefleet.store import Store
from parsefleet.text.phrases import listed
from parsefleet.units import SOURCE, TEXT_TWIN, ParseUnit, Unit, working_arms
from parsefleet.v1.catalog_pb2 import Model
from parsefleet.v1.run_pb2 import Dataset, Document, Manifest
from parsefleet_jobs.planning.offer import Offer, ask_fleet
from parsefleet_jobs.planning.resume import Resolved, new_run_id, require_same, reuse_notices, stored_run
from parsefleet_jobs.planning.rivals import more_to_install, require_rivals, with_free_parsers_by_default
from parsefleet_jobs.planning.select_arms import ALL_ARMS, Kind, choose_arms, find_arm, kind_of, require_own_names
from parsefleet_jobs.planning.spec import Spec
from parsefleet_jobs.planning.supplied import Supplied, read_supplied
from parsefleet_suites.dataset import Fetch, LoadedDataset, load_dataset, only_cases
from parsefleet_suites.sampling import ALL, DEFAULT_PAGES, WHOLE, Sample


@dataclass(frozen=True)
class Draft:
    """A run with today's prices and hosts. Nothing of it has been written."""

    run: Run
    units: Sequence[Unit]
    spec: Spec
    offer: Offer
    stored: Run | None
    """The run that it resumes."""
    fetch: Fetch
    """Reads one of its documents."""
    supplied: Sequence[Supplied] = ()

    @property
    def team(self) -> str:
        """The team that pays. A run keeps the one that it began with."""
        return (self.stored or self.run).manifest.team


async def draft_run(
    resolved: Resolved,
    store: Store,
    store_id: str,
    fleet: Fleet,
    progress: Progress,
    *,
    offline: bool = False,
    outputs: Mapping[str, str] | None = None,
) -> Draft:
    """Drafts a suite's run. `outputs` are the folders of arms whose work was done elsewhere, by name."""
    spec, suite, stored, earlier = resolved.spec, resolved.suite, resolved.stored, resolved.earlier
    outputs = outputs or {}

    offer = await ask_fleet(fleet, store, store_id, spec, offline)
    if not suite.asks_questions:
        offer = replace(offer, reader=Model(), judge=Model())
    if earlier:
        offer = offer.with_stored_arms(earlier.manifest.arms)
    if stored:
        offer = offer.with_all_as_in(stored.manifest.arms).with_built_in_as_in(stored.manifest)
    require_own_names(outputs, spec.arms or [], offer.arms)
    for name in spec.arms or []:  # A misspelt arm is refused before the dataset is downloaded.
        if name not in (ALL_ARMS, *outputs):
            find_arm(offer.arms, name, kind_of(suite))
    # A gate's rerun has one arm, which is scored together with those of its run.
    needs_rivals = suite.score_together and not (stored and stored.manifest.rerun_of)
    if needs_rivals:
        offer = with_free_parsers_by_default(offer)
        if (spec.arms or outputs) and ALL_ARMS not in (spec.arms or []):
            require_rivals([*(spec.arms or []), *outputs], offer)

    pages = _pages_of(resolved, bool(outputs))
    loaded = await asyncio.to_thread(_dataset_of, resolved, pages, store, progress)
    supplied = await asyncio.to_thread(read_supplied, suite, outputs, loaded, progress)
    if supplied:
        supplied_arms = [folder.arm for folder in supplied]
        offer = offer.with_arms(supplied_arms)
        spec = spec.model_copy(update={"arms": [*(spec.arms or []), *(arm.name for arm in supplied_arms)]})

    manifest = _new_manifest(spec, resolved.run_id, resolved.split, loaded.dataset, offer, kind_of(suite), progress)
    manifest.pages = loaded.pages or pages
    run = Run(manifest, loaded.cases)
    if stored:
        require_same(stored.manifest, manifest)
    elif loaded.dataset.strict_refusal and manifest.scoring == "strict":
        raise InputError(loaded.dataset.strict_refusal)
    if needs_rivals:
        require_rivals([arm.name for arm in manifest.arms], offer)
    for notice in suite.review(run):
        progress.notice(notice)
    if suite.score_together and not spec.arms and (advice := more_to_install(manifest.arms, offer)):
        progress.notice(advice)
    if earlier and not stored:
        for notice in reuse_notices(earlier.manifest, manifest):
            progress.notice(notice)

    if _needs_page_counts(manifest):
        known = earlier.manifest.dataset.documents if earlier else []
        await asyncio.to_thread(_measure_documents, manifest.dataset, known, loaded.fetch, progress)
    units = await asyncio.to_thread(suite.units, run)
    return Draft(run, units, spec, offer, stored, loaded.fetch, supplied)


async def draft_parse(
    file: Path, data: bytes, name: str, spec: Spec, store: Store, store_id: str, fleet: Fleet, progress: Progress
) -> Draft:
    """Drafts one file through one arm as a run, so that a paid parse has a cap, a ledger and a resume."""
    spec = spec.model_copy(update={"suite": SINGLE_PARSE, "arms": [name]})
    offer = await ask_fleet(fleet, store, store_id, spec)
    arm = find_arm(offer.arms, name)
    if arm.reference:
        raise InputError(f"{name} is no parser: it returns a view from a dataset. Choose another --arm.")
    sha256 = identity.sha256(data)
    document = Document(id=file.stem, role=SOURCE, path=file.name, sha256=sha256, size_bytes=len(data))
    if file_type_of(file.name) == WORD:
        if not arm.reads_word:
            readers = listed([other.name for other in offer.arms if other.reads_word])
            raise InputError(f"{name} reads no Word files. Give it a PDF, or choose an --arm of: {readers}.")
        document.file_type = WORD
    dataset = Dataset(location=str(file.parent.absolute()), digest=identity.digest(sha256), documents=[document])
    if arm.HasField("account"):
        await asyncio.to_thread(_measure_documents, dataset, [], lambda _: data, progress)
    manifest = _new_manifest(spec, spec.run_id or new_run_id(SINGLE_PARSE), "", dataset, offer, Kind.PARSES, progress)
    stored = await asyncio.to_thread(stored_run, store, manifest.run_id)
    if stored:
        require_same(stored.manifest, manifest)
    return Draft(Run(manifest, []), [ParseUnit(arm, dataset.documents[0], 1)], spec, offer, stored, lambda _: data)


def _pages_of(resolved: Resolved, has_outputs: bool) -> str:
    """The size of the run's sample. Outputs that were made elsewhere are of whole documents, unless it says not."""
    spec = resolved.spec
    if not resolved.suite.sampling:
        return ""
    if has_outputs and spec.dataset and not (spec.pages or resolved.stored):
        return ALL if is_pushed(spec.dataset) else WHOLE
    return resolved.pages or DEFAULT_PAGES


def _dataset_of(resolved: Resolved, pages: str, store: Store, progress: Progress) -> LoadedDataset:
    """Takes the cases from the spec's dataset, or else from the earlier run."""
    spec, stored, earlier = resolved.spec, resolved.stored, resolved.earlier

    def from_store(document: Document) -> bytes:
        return read_document(store, document.sha256)

    location = spec.dataset
    if location is None and earlier:
        return LoadedDataset(earlier.manifest.dataset, earlier.cases, from_store)
    if location is None:
        unknown = f"The store {store.location} has no run {resolved.run_id} to resume. " if spec.run_id else ""
        raise InputError(f"{unknown}A new run needs a dataset. Give --dataset, or a spec file that names one.")
    if not is_pushed(location):
        return load_dataset(resolved.suite, open_dataset(location), resolved.split, spec.smoke, progress, pages=pages)
    if stored and stored.manifest.dataset.location.startswith(f"{location}@"):  # A later push must not end a resume.
        location = stored.manifest.dataset.location
    sampling = resolved.suite.sampling
    part = part_of(read_pushed(store, location), resolved.suite.name, resolved.split, spec.smoke and not sampling)
    cases = [json.loads(case) for case in part.cases]
    if not sampling:
        return LoadedDataset(part.dataset, cases, from_store)
    size = Sample(pages, spec.smoke).size
    is_short = part.pages != ALL and (size is None or size > int(part.pages))
    if is_short and spec.pages:
        raise InputError(
            f"{location} holds only a sample of {int(part.pages):,} pages. For more, give the folder itself, "
            f"{part.dataset.origin}, or push it with a larger --pages."
        )
    cases = sampling.first_cases(cases, size or len(cases))
    return LoadedDataset(only_cases(part.dataset, cases), cases, from_store, pages=part.pages if is_short else "")


def _new_manifest(
    spec: Spec, run_id: str, split: str, dataset: Dataset, offer: Offer, kind: Kind, progress: Progress
) -> Manifest:
    for role, model in (("reader", offer.reader), ("judge", offer.judge)):
        if problem := forbidden(f"The {role} {model.name}", model.host, destinations_of(dataset)):
            raise InputError(f"{problem} Use another {role}, or have the dataset's owner add the host.")
    return Manifest(
        run_id=run_id,
        create_time=now(),
        parsefleet_version=parsefleet.__version__,
        suite=spec.suite,
        dataset=dataset,
        split=split,
        smoke=spec.smoke,
        arms=choose_arms(offer.arms, spec.arms or [], kind, dataset, progress),
        reader=offer.reader,
        judge=offer.judge,
        repeats=spec.repeats,
        asks=spec.asks,
        scoring=spec.scoring,
        scoring_named="scoring" in spec.model_fields_set,
        approval_id=spec.approval_id or "",
        team=spec.team or "",
        submitter=own_name(),
        reused_run_id=spec.reuse or "",
        baseline=spec.baseline or "",
        create_baseline=spec.create_baseline,
        max_drop=spec.max_drop,
        min_score=spec.min_score,
        allow_stale_gold=spec.allow_stale_gold,
    )


def _needs_page_counts(manifest: Manifest) -> bool:
    """Whether any work goes to a vendor, a program or a model, whose cost and time depend on a document's size."""
    calls_a_model = bool(manifest.reader.host or manifest.judge.host)
    if any(document.file_type == WORD for document in manifest.dataset.documents):
        return True  # No parser of a Word file can count its pages.
    return calls_a_model or any(arm.HasField("account") for arm in working_arms(manifest))


def _measure_documents(dataset: Dataset, known: Iterable[Document], fetch: Fetch, progress: Progress) -> None:
    """Fills in each source's pages and text size. A file that cannot be opened gets 0, and is never sent."""
    measured = {file.sha256: (file.page_count, file.text_bytes) for file in known if file.page_count}
    sources = [document for document in dataset.documents if document.role == SOURCE]
    prints = {document.id: document for document in dataset.documents if document.role == TEXT_TWIN}
    with contextlib.closing(Workers()) as workers, ThreadPoolExecutor(workers.count) as pool:

        def sizes(document: Document) -> tuple[int, int]:
            if document.sha256 in measured:
                return measured[document.sha256]
            try:
                pages, text_bytes = workers.run(partial(measure, document.file_type or PDF), fetch(document)).result
            except DocumentError:
                return 0, 0
            if document.file_type == WORD and document.id in prints:  # The print has the pages, and the struck text.
                printed_pages, printed_bytes = sizes(prints[document.id])
                return printed_pages or pages, max(printed_bytes, text_bytes)
            return pages, text_bytes

        for done, (document, found) in enumerate(zip(sources, pool.map(sizes, sources), strict=True), 1):
            document.page_count, document.text_bytes = found
            progress.update("pages", done, len(sources))
