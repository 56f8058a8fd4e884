"""Asks the fleet what it offers, before anything is stored or spent."""

import copy
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, replace

from parsefleet.errors import InputError
from parsefleet.identity import describe_changes
from parsefleet.money.teams import Limits
from parsefleet.records.runs import MODEL_REVIEW
from parsefleet.rpc.client import Fleet, Peer
from parsefleet.store import Store
from parsefleet.units import working_arms
from parsefleet.v1.catalog_pb2 import SELECTION_ALL, SELECTION_DEFAULT, SELECTION_UNSPECIFIED, Arm, Model
from parsefleet.v1.gateway_pb2 import ListArmsRequest, ListArmsResponse, Readiness
from parsefleet.v1.gateway_pb2_grpc import GatewayServiceStub
from parsefleet.v1.judge_pb2 import DescribeJudgeRequest, DescribeJudgeResponse
from parsefleet.v1.judge_pb2_grpc import JudgeServiceStub
from parsefleet.v1.reader_pb2 import DescribeReaderRequest, DescribeReaderResponse
from parsefleet.v1.reader_pb2_grpc import ReaderServiceStub
from parsefleet.v1.run_pb2 import Manifest
from parsefleet.v1.scorer_pb2 import DescribeScorerRequest, DescribeScorerResponse
from parsefleet.v1.scorer_pb2_grpc import ScorerServiceStub
from parsefleet_jobs.planning.select_arms import THEN, is_not_installed
from parsefleet_jobs.planning.spec import Spec

FUNCTION_SETTING = "python_function"
"""The setting that marks an arm as a Python caller's function. Its value is a hash of that function."""

_DESCRIBE_SECONDS = 60


@dataclass(frozen=True)
class Offer:
    arms: Sequence[Arm]
    readiness: Mapping[str, Readiness]
    reader: Model
    judge: Model
    model_problems: dict[str, str]
    """By stage: why the reader or the judge cannot be called now."""
    approval_over_usd: float | None
    limits: Limits
    outdated: frozenset[str] = frozenset()
    """The stored run's built-in arms that an upgrade has changed."""

    def with_arms(self, arms: Sequence[Arm], problem: str | None = None) -> "Offer":
        """Adds arms, in place of any of the same name. `problem` says, after an arm's name, why it cannot work."""
        readiness = {arm.name: Readiness(obstacles=[f"{arm.name} {problem}"] if problem else []) for arm in arms}
        offered = [*(arm for arm in self.arms if arm.name not in readiness), *arms]
        return replace(self, arms=offered, readiness={**self.readiness, **readiness})

    def with_stored_arms(self, arms: Sequence[Arm]) -> "Offer":
        """Adds the arms of an earlier run that no gateway has. Their records can serve, but they can do no work."""
        supplied = [arm for arm in arms if arm.supplied]
        taken = {arm.name for arm in self.arms if not arm.HasField("open_source")}
        functions = [arm for arm in arms if FUNCTION_SETTING in arm.settings and arm.name not in taken]
        missing = {arm.name for arm in self.arms if is_not_installed(arm)}
        steps = (step for arm in arms for step in arm.steps or [arm])
        uninstalled = {step.name: step for step in steps if step.name in missing and step.HasField("open_source")}
        offer = replace(self, arms=[uninstalled.get(arm.name, arm) for arm in self.arms])
        offer = offer.with_arms(
            supplied, "was made elsewhere, and some of its outputs are not stored. Give `parsefleet score` its folder."
        )
        return offer.with_arms(functions, "is a Python function, and has work left. Give it in `arms`, from Python.")

    def with_all_as_in(self, arms: Sequence[Arm]) -> "Offer":
        """Keeps out of `all` the parsers that were installed after a run began, so that its command resumes it."""
        names, offered = {arm.name for arm in arms}, list(map(copy.copy, self.arms))
        for arm in offered:
            if arm.HasField("open_source"):
                arm.selection = SELECTION_ALL if arm.name in names else SELECTION_UNSPECIFIED
        return replace(self, arms=offered)

    def with_built_in_as_in(self, manifest: Manifest) -> "Offer":
        """Puts back the built-in arms that an upgrade has changed since a run began, so that its other arms can go on.

        They can do no more work, or one score would mix two versions.
        """
        offer, today = self, {arm.name: arm for arm in self.arms if _is_built_in(arm)}
        for arm in filter(_is_built_in, working_arms(manifest)):
            if arm.name in today and today[arm.name].fingerprint != arm.fingerprint:
                changes = describe_changes(arm.settings, today[arm.name].settings)
                advice = f"To keep the other arms' parses, begin a new run with --reuse {manifest.run_id}."
                offer = offer.with_arms([arm], f"has work left, but it had {changes}. {advice}")
                offer = replace(offer, outdated=offer.outdated | {arm.name})
        return offer

    def with_defaults(self, names: Container[str]) -> "Offer":
        """Makes these, and no others, the arms of a run that names none."""
        offered = list(map(copy.copy, self.arms))
        for arm in offered:
            arm.selection = SELECTION_DEFAULT if arm.name in names else min(arm.selection, SELECTION_ALL)
        return replace(self, arms=offered)


def _is_built_in(arm: Arm) -> bool:
    return not (
        arm.HasField("account") or arm.HasField("open_source") or arm.supplied or FUNCTION_SETTING in arm.settings
    )


async def list_arms(gateway: Peer, names: Sequence[str] = ()) -> ListArmsResponse:
    async with gateway.call() as channel:
        return await GatewayServiceStub(channel).ListArms(ListArmsRequest(names=names), timeout=_DESCRIBE_SECONDS)


async def describe_scorer(scorer: Peer) -> DescribeScorerResponse:
    async with scorer.call() as channel:
        return await ScorerServiceStub(channel).DescribeScorer(DescribeScorerRequest(), timeout=_DESCRIBE_SECONDS)


def limits_of(scorer: DescribeScorerResponse) -> Limits:
    return Limits(
        scorer.monthly_ceiling_usd if scorer.HasField("monthly_ceiling_usd") else None,
        {team.name: team.monthly_budget_usd if team.HasField("monthly_budget_usd") else None for team in scorer.teams},
    )


async def ask_fleet(fleet: Fleet, store: Store, store_id: str, spec: Spec, offline: bool = False) -> Offer:
    """Asks each service of the fleet, and checks that it uses this store. A run without a board has only some."""
    steps = [step for name in spec.arms or [] for step in name.split(THEN)]
    gateway = await list_arms(fleet["gateway"], steps) if "gateway" in fleet else ListArmsResponse()
    reader, judge, scorer = DescribeReaderResponse(), DescribeJudgeResponse(), DescribeScorerResponse()
    if "reader" in fleet:
        async with fleet["reader"].call() as channel:
            reader = await ReaderServiceStub(channel).DescribeReader(
                DescribeReaderRequest(name=spec.reader, offline=offline), timeout=_DESCRIBE_SECONDS
            )
    if "judge" in fleet:
        async with fleet["judge"].call() as channel:
            judge = await JudgeServiceStub(channel).DescribeJudge(
                DescribeJudgeRequest(name=spec.judge, offline=offline, as_reviewer=spec.suite == MODEL_REVIEW),
                timeout=_DESCRIBE_SECONDS,
            )
    if "scorer" in fleet:
        scorer = await describe_scorer(fleet["scorer"])
    used = {"gateway": gateway.store_id, "reader": reader.store_id, "judge": judge.store_id, "scorer": scorer.store_id}
    if mismatched := [name for name in fleet if used[name] != store_id]:
        raise InputError(
            f"These services use another store than {store.location}: {', '.join(mismatched)}. "
            "Give the run and all four services the same --store, and restart any that outlived its store."
        )
    return Offer(
        arms=gateway.arms,
        readiness=gateway.readiness,
        reader=reader.model,
        judge=judge.model,
        model_problems={"read": reader.obstacle, "judge": judge.obstacle},
        approval_over_usd=scorer.approval_over_usd if scorer.HasField("approval_over_usd") else None,
        limits=limits_of(scorer),
    )
