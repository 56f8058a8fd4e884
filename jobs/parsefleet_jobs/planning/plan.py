"""Step 4: works out what is left of a run, what that costs, and what prevents it from starting."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from parsefleet import settings
from parsefleet.errors import InputError, NotFoundError
from parsefleet.money.cost import dollars, is_free, is_paid
from parsefleet.money.teams import TEAM
from parsefleet.money.turns import rooms_for
from parsefleet.records import baseline_file, cache
from parsefleet.records.kinds import is_result
from parsefleet.records.ledger import current_ledger
from parsefleet.records.runs import (
    RunRecords,
    read_run,
    read_state,
)
from parsefleet.store import Store, layout
from parsefleet.units import ExtractUnit, ParseUnit, missing_work, working_arms
from parsefleet.v1.run_pb2 import RUN_STATUS_COMPLETE, RUN_STATUS_RUNNING, Manifest, RunState
from parsefleet_jobs.planning.draft import Draft
from parsefleet_jobs.planning.estimate import Estimate, estimate
from parsefleet_jobs.planning.forecast import Forecast
from parsefleet_jobs.planning.select_arms import ALL_ARMS
from parsefleet_jobs.planning.spec import missing_baseline
from parsefleet_suites import find_suite


@dataclass(frozen=True)
class Plan:
    draft: Draft
    left: Estimate
    problems: list[str]
    """What must be fixed before it can start."""
    approval_id: str
    finished: RunState | None = None
    """The state of a run that is complete already. It is not to be driven."""

    @property
    def needed_usd(self) -> float:
        """What the run must reserve before it starts."""
        return min(Forecast(self.left).least_usd, max((self.draft.spec.max_cost_usd or 0) - self.left.spent_usd, 0))

    @property
    def warning(self) -> str:
        cap, total = self.draft.spec.max_cost_usd, self.left.spent_usd + self.left.expected_usd
        if cap is None or total <= cap or not self.left.expected_usd:
            return ""
        return f"Warning: the run is expected to cost {dollars(total)}, and will stop at its cap of {dollars(cap)}."


def make_plan(draft: Draft, store: Store, *, repack: bool = False) -> Plan:
    """Reads the run's records, and plans the rest. `repack` also stores them in a form that is faster to read again."""
    manifest, spec = draft.run.manifest, draft.spec
    state = read_state(store, manifest.run_id) if draft.stored else RunState()
    records = RunRecords(store, manifest.run_id, repack=repack) if draft.stored else None
    complete = records is not None and state.status == RUN_STATUS_COMPLETE and not _has_work_left(draft, records)
    reused = None if complete else reused_records(store, manifest)
    parses = {unit.id: unit for unit in draft.units if isinstance(unit, ParseUnit)}
    if records:
        _note_charges(parses, records)
    left = estimate(manifest, draft.units, records, reused, spec.concurrency)

    problems = []
    if not complete:
        problems += _setup_problems(draft, left)
        problems += _money_problems(draft, left, state)
        problems += _team_problems(draft, left, state)
    if spec.baseline and baseline_file.is_baseline_file(spec.baseline):
        problems += _baseline_file_problems(draft, spec.baseline)
    elif spec.baseline and not (draft.stored or spec.create_baseline or _names_a_baseline(store, spec.baseline)):
        problems.append(missing_baseline(spec.baseline))
    if reused and not draft.stored:
        problems += _reuse_problems(manifest, parses, reused, store)
    return Plan(draft, left, problems, _approval_id(draft, state), state if complete else None)


def plan_to_start(draft: Draft, store: Store) -> Plan:
    """Plans a run that is about to be driven. A large run that is known to be complete is not read again."""
    run_id = draft.run.manifest.run_id
    if draft.stored and not draft.supplied:
        state = read_state(store, run_id)
        if state.status == RUN_STATUS_COMPLETE and cache.is_finished(store, run_id):
            return Plan(draft, Estimate([], state.spent_usd, 0), [], _approval_id(draft, state), state)
    return make_plan(draft, store, repack=True)  # The driver reads the records again, once it has the lease.


def require_room(plan: Plan, store: Store, *, may_write: bool = True) -> None:
    """Refuses a run that would not fit its team's budget, or the ceiling, even if all other runs ended now."""
    draft, limits, needed_usd = plan.draft, plan.draft.offer.limits, plan.needed_usd
    if not needed_usd or (limits.ceiling_usd is None and not limits.has_budgets):
        return
    entries = current_ledger(store, may_write=may_write).entries
    for room in rooms_for(entries, limits, draft.run.manifest.run_id, draft.team):
        if not room.can_ever_give(needed_usd):
            part = " With a lower --max-cost-usd, it would do a part." if room.left_usd >= 0.01 else ""
            raise InputError(f"{room.shortfall(needed_usd)}{part}")


def reused_records(store: Store, manifest: Manifest) -> RunRecords | None:
    return RunRecords(store, manifest.reused_run_id) if manifest.reused_run_id else None


def _setup_problems(draft: Draft, left: Estimate) -> list[str]:
    """Lists missing keys, prices and programs. An arm with no work left needs none: last month's vendor may be gone."""
    manifest, offer = draft.run.manifest, draft.offer
    names = [arm.name for arm in working_arms(manifest) if left.has_work("parse", arm.name)]
    # An outdated arm waits for the others, since only a resume collects the jobs that they have bought.
    names = [name for name in names if name not in offer.outdated] or names
    problems = [text for name in names for text in offer.readiness[name].obstacles]
    blocked = {name for name in names if offer.readiness[name].obstacles}
    ready = [arm.name for arm in manifest.arms if blocked.isdisjoint(step.name for step in arm.steps or [arm])]
    if problems and ready and ALL_ARMS in (draft.spec.arms or []):
        problems.append(f"Or name only the arms that are ready: --arms {','.join(ready)}")
    return problems + [text for stage, text in offer.model_problems.items() if text and left.has_work(stage)]


def _money_problems(draft: Draft, left: Estimate, state: RunState) -> list[str]:
    """Paid work needs a cap, and a cap over the operator's threshold needs an approval."""
    manifest, cap, threshold = draft.run.manifest, draft.spec.max_cost_usd, draft.offer.approval_over_usd
    models = {"read": manifest.reader, "judge": manifest.judge}
    paid = [arm.name for arm in working_arms(manifest) if left.has_work("parse", arm.name) and is_paid(arm)]
    paid += [model.name for stage, model in models.items() if left.has_work(stage) and not is_free(model.price)]
    if not paid:
        return []
    if cap is None:
        return [
            f"Calls to {', '.join(dict.fromkeys(paid))} cost money. "
            "Give --max-cost-usd: the most that this run may spend, over all its resumes."
        ]
    if threshold is None or cap <= threshold or draft.spec.approval_id:
        return []
    if not state.approval_id:
        return [f"A cap over {dollars(threshold)} needs an approval. Give --approval-id, or a lower cap."]
    if cap > state.max_cost_usd:
        return [
            f"{state.approval_id} was given for a cap of {dollars(state.max_cost_usd)}. "
            "Give --approval-id with the approval of the higher one."
        ]
    return []


def _team_problems(draft: Draft, left: Estimate, state: RunState) -> list[str]:
    """Where teams have budgets, no paid work may go uncounted against one. Nor may one team spend another's."""
    limits, manifest, team, asked = draft.offer.limits, draft.run.manifest, draft.team, draft.spec.team
    escapes_budgets = bool(left.worst_usd) and limits.has_budgets and team not in limits.budgets
    teams = ", ".join(sorted(limits.budgets))
    if manifest.review_of and team and asked and asked != team:
        return [f"Team {team} pays for a model's review of {manifest.review_of}, and not {asked}. Give --team {team}."]
    if not draft.stored:
        if unknown := limits.unknown_team(team):
            return [unknown]
        return [f"Teams have budgets here, so paid work needs --team or {TEAM}. One of: {teams}."] * escapes_budgets
    instead = f" For a team to pay for the rest: --reuse {manifest.run_id} --team NAME"
    if team and asked and asked != team:
        return [f"{manifest.run_id} is of team {team}, not {asked}. To resume it, give --team {team}.{instead}"]
    # It began before the budgets did, and may finish within the cap that it was given then.
    if escapes_budgets and not manifest.review_of and (draft.spec.max_cost_usd or 0) > state.max_cost_usd:
        return [f"{manifest.run_id} is of none of the teams ({teams}), so its cap cannot be raised.{instead}"]
    return []


def _reuse_problems(manifest: Manifest, parses: Mapping[str, ParseUnit], reused: RunRecords, store: Store) -> list[str]:
    """Lists why the other run cannot be reused yet.

    What it has paid for and not yet stored would be bought again. That is fine only if it cannot be collected.
    """
    run_id = manifest.reused_run_id
    source = read_run(store, run_id).manifest
    problems = []
    if source.split != manifest.split and any(unit.max_attempts for unit in parses.values()):
        problems.append(f"{run_id} did not keep the retry rule of the split {manifest.split}. Drop --reuse.")
    collectable = {document.sha256 for document in source.dataset.documents}
    wanted = {id_ for id_, unit in parses.items() if unit.document.sha256 in collectable}
    wanted -= {record.id for record in reused.parse_attempts if record.job_open}
    if waiting := [allowance.usd for id_, allowance in reused.spend.open_jobs.items() if id_ in wanted]:
        problems.append(
            f"{run_id} has bought {len(waiting):,} jobs, for up to {dollars(math.fsum(waiting))}, that it has not "
            f"collected. Resume it first, so that they are not bought again: parsefleet run --run-id {run_id}"
        )
    elif read_state(store, run_id).status == RUN_STATUS_RUNNING:
        problems.append(f"{run_id} is still running. Reuse it once it has stopped.")
    return problems


def _baseline_file_problems(draft: Draft, path: str) -> list[str]:
    """Why the run could not be gated against this file when it ends."""
    manifest, suite = draft.run.manifest, find_suite(draft.run.manifest.suite)
    if suite.score_together:
        return [baseline_file.WITHOUT_LABELS]
    case_ids = suite.scored_ids(draft.run) if suite.scored_ids else manifest.dataset.case_ids
    try:
        if draft.spec.create_baseline and not settings.user_path(path).exists():
            baseline_file.require_writable(settings.user_path(path))
            return []
        saved = baseline_file.decode(baseline_file.read_bytes(path), path)
        baseline_file.require_fitting(saved, path, manifest, manifest.scoring, suite.scoring_version, case_ids)
    except InputError as error:
        return [str(error)]
    return []


def _names_a_baseline(store: Store, name: str) -> bool:
    try:
        return any(store.size(key) is not None for key in (layout.baseline(name), layout.manifest(name)))
    except NotFoundError:  # A plan does not make the bucket.
        return False


def _has_work_left(draft: Draft, records: RunRecords) -> bool:
    """Whether a run that ended as complete has lost records, or has a fault of ours that 0.1.0 stored as a result."""
    is_reopened = any(is_result(parse) and id_ not in records.parse_results for id_, parse in records.parses.items())
    return is_reopened or bool(missing_work(draft.run.manifest, draft.units, records))


def _approval_id(draft: Draft, state: RunState) -> str:
    return draft.spec.approval_id or state.approval_id or (draft.stored.manifest.approval_id if draft.stored else "")


def _note_charges(units: Mapping[str, ParseUnit], records: RunRecords) -> None:
    """Raises the worst-case price of each arm that has charged more than its price allows."""
    for record in records.parse_attempts:
        unit = units.get(record.id)
        if isinstance(unit, ExtractUnit) and unit.after:  # It was billed for the text, and not for the document.
            parse = records.parses.get(unit.after.id)
            unit = unit.given_text(parse.text_bytes) if parse else None
        if unit and not record.attempt.reused_from:
            unit.note_charge(record)
