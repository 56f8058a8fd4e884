"""Step 2: fills in a spec from the run that it resumes or reuses, and checks that a resume changes nothing."""

import secrets
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime

from parsefleet.errors import InputError, NotFoundError
from parsefleet.identity import describe_changes
from parsefleet.records.runs import (
    SINGLE_PARSE,
    Run,
    read_purge,
    read_run,
    would_undo_purge,
)
from parsefleet.store import Store, layout
from parsefleet.units import can_read, working_arms
from parsefleet.v1.catalog_pb2 import Arm, Model
from parsefleet.v1.run_pb2 import Manifest
from parsefleet_jobs.planning.spec import Spec, require_usable_gate
from parsefleet_suites import Suite, find_suite
from parsefleet_suites.dataset import require_sampling


@dataclass(frozen=True)
class Resolved:
    """A spec with nothing left to look up."""

    spec: Spec
    run_id: str
    suite: Suite
    split: str
    pages: str
    """For a suite that draws a sample: the pages that were asked for, or else the earlier run's. Else empty."""
    stored: Run | None
    """The run that it resumes."""
    earlier: Run | None
    """The run that it resumes, or else the one that it reuses."""


def resolve(spec: Spec, store: Store) -> Resolved:
    run_id = spec.run_id or new_run_id(spec.suite)
    stored = earlier = stored_run(store, run_id)
    if spec.reuse == run_id:
        raise InputError(f"A run cannot reuse itself. To resume {run_id}, drop --reuse; else give a new --run-id.")
    if spec.reuse and not stored:
        earlier = read_run(store, spec.reuse)
    if stored and spec.dataset is not None and read_purge(store, run_id).document_ids:
        raise would_undo_purge(run_id)

    if spec.dataset is None and earlier:
        if "suite" in spec.model_fields_set and earlier.manifest.suite not in (spec.suite, SINGLE_PARSE) and not stored:
            raise InputError(
                f"{spec.reuse} is of the suite {earlier.manifest.suite}, and not {spec.suite}. Give a dataset too."
            )
        spec = with_stored_settings(spec, earlier.manifest)
        needs_other_cases = (spec.smoke, spec.split) != (earlier.manifest.smoke, earlier.manifest.split)
        needs_other_cases |= spec.pages not in (None, earlier.manifest.pages)
        if needs_other_cases and not stored:
            spec.dataset = earlier.manifest.dataset.location
    if stored:
        spec = _with_stored_options(spec, stored.manifest)

    require_usable_gate(spec)
    suite = find_suite(spec.suite)
    if not spec.run_id:
        run_id = new_run_id(suite.name)  # A reused run may have named the suite.
    if not suite.asks_questions and (spec.reader, spec.judge, spec.asks) != (Spec().reader, Spec().judge, 1):
        raise InputError(f"The suite {suite.name} asks no questions. Drop --reader, --judge and --asks.")
    require_sampling(suite, spec.pages)
    pages = spec.pages or (earlier.manifest.pages if earlier and suite.sampling else "")
    return Resolved(spec, run_id, suite, spec.split or suite.splits[0], pages, stored, earlier)


def new_run_id(prefix: str) -> str:
    return f"{prefix}-{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"


def stored_run(store: Store, run_id: str) -> Run | None:
    try:
        if store.size(layout.manifest(run_id)) is None:
            return None
    except NotFoundError:  # A plan does not make the bucket.
        return None
    return read_run(store, run_id)


def with_stored_settings(spec: Spec, manifest: Manifest) -> Spec:
    """Takes the suite, arms and models from a stored run, except for those that the spec gives."""
    if manifest.suite == SINGLE_PARSE:
        raise InputError(f"{manifest.run_id} is a single parse. Give its --run-id to `parsefleet parse`.")
    if manifest.review_of:
        command = f"parsefleet review {manifest.review_of} --reviewer MODEL"
        raise InputError(f"{manifest.run_id} is a model's review. To go on with it: {command}")
    stored = Spec(
        suite=manifest.suite,
        split=manifest.split,
        arms=[arm.name for arm in manifest.arms],
        repeats=manifest.repeats,
        asks=manifest.asks,
        reader=manifest.reader.name or Spec().reader,
        judge=manifest.judge.name or Spec().judge,
        smoke=manifest.smoke and spec.pages in (None, manifest.pages),
    )
    mode = {"scoring": manifest.scoring} if manifest.scoring_named else {}
    return stored.model_copy(update=mode | spec.model_dump(exclude_unset=True))


def _with_stored_options(spec: Spec, manifest: Manifest) -> Spec:
    """Fills in the options that a run keeps when it is resumed, whatever their defaults are."""
    kept = {
        "scoring": manifest.scoring,
        "reuse": manifest.reused_run_id or None,
        "allow_stale_gold": manifest.allow_stale_gold,
        "baseline": manifest.baseline or None,
        "create_baseline": manifest.create_baseline and spec.baseline in (None, manifest.baseline),
        "max_drop": manifest.max_drop if manifest.HasField("max_drop") else None,
        "min_score": manifest.min_score if manifest.HasField("min_score") else None,
    }
    return spec.model_copy(update={name: value for name, value in kept.items() if name not in spec.model_fields_set})


def require_same(stored: Manifest, wanted: Manifest) -> None:
    """Refuses a resume with other settings.

    Prices, hosts and the dataset's location may differ: none of them changes a result.
    """
    if changes := list(_changes(stored, wanted)):
        raise InputError(
            f"The run {stored.run_id} began with other settings: {'; '.join(changes)}. Nothing was changed. "
            f"To resume it as it began, give only --run-id {stored.run_id}. For these settings, use a new --run-id, "
            f"with --reuse {stored.run_id} to keep the work that they leave unchanged."
        )


def _changes(stored: Manifest, wanted: Manifest) -> Iterator[str]:
    for field in ("suite", "split", "pages", "smoke", "repeats", "asks", "scoring", "reused_run_id"):
        if getattr(stored, field) != getattr(wanted, field):
            was, is_now = (str(getattr(side, field)) or "not given" for side in (stored, wanted))
            yield f"{'reuse' if field == 'reused_run_id' else field} was {was}, and is now {is_now}"
    if stored.dataset.digest != wanted.dataset.digest:
        before, after = ({file.path: file.sha256 for file in side.dataset.documents} for side in (stored, wanted))
        changed = [path for path in before if after.get(path, before[path]) != before[path]]
        yield f"the dataset's {changed[0]} has changed" if changed else "the dataset has other cases or files"
    old_arms, new_arms = ({arm.name: arm for arm in side.arms} for side in (stored, wanted))
    if old_arms.keys() != new_arms.keys():
        yield f"arms were {','.join(old_arms)}, and are now {','.join(new_arms)}"
    for name in old_arms.keys() & new_arms.keys():
        if (could := can_read(old_arms[name], stored.dataset)) != can_read(new_arms[name], stored.dataset):
            yield f"{name} {'read Word files, and now does not' if could else 'read no Word files, and now does'}"
    pairs: list[tuple[str, Arm | Model, Arm | Model]] = [
        ("reader", stored.reader, wanted.reader),
        ("judge", stored.judge, wanted.judge),
        *(("arm", arm, new_arms[name]) for name, arm in old_arms.items() if name in new_arms),
    ]
    for role, old, new in pairs:
        if old.name != new.name:
            yield f"{role} was {old.name}, and is now {new.name}"
        elif old.fingerprint != new.fingerprint and isinstance(new, Arm) and new.supplied:
            yield f"the outputs of {old.name} have changed"
        elif old.fingerprint != new.fingerprint:
            yield f"the {role} {old.name} had {describe_changes(old.settings, new.settings)}"


def reuse_notices(earlier: Manifest, new: Manifest) -> list[str]:
    """Says what people may expect to be reused, and will not be."""
    steps = {arm.name: arm for arm in working_arms(new)}
    notices = []
    for old in working_arms(earlier):
        step = steps.get(old.name)
        if step is None or step.fingerprint == old.fingerprint:
            continue
        if step.supplied:
            notices.append(f"{old.name} has the outputs that are given now, and not those of {earlier.run_id}.")
        else:
            changes = describe_changes(old.settings, step.settings)
            notices.append(f"{old.name} is parsed afresh: in {earlier.run_id} it had {changes}.")
    kept = {arm.name for arm in new.arms}
    if dropped := [arm.name for arm in earlier.arms if arm.name not in kept]:
        notices.append(
            f"These arms of {earlier.run_id} are not in --arms, and so not on this board: {','.join(dropped)}."
        )
    return notices
