"""Boards made from invented scores, with no run behind them."""

from parsefleet.v1.catalog_pb2 import Account, Arm, ArmPrice, Model
from parsefleet.v1.run_pb2 import RUN_STATUS_COMPLETE, Manifest, RunState
from parsefleet_scorer.board.build import ranked_board
from parsefleet_suites.suite import About, ArmScores, CaseScore, Column, Effort, Scores, Setback, Slice

UNEQUAL = [20, 20, 9, 5, 3, 1, 1]


def cases(sizes, passes, critical=()):
    """The first questions of each contract pass. A contract with None for its passes was not parsed."""
    return [
        CaseScore(
            f"{contract}-{question}",
            str(contract),
            None if passed is None else float(question < passed),
            about=About(documents=(str(contract),), critical=f"{contract}-{question}" in critical),
        )
        for contract, (size, passed) in enumerate(zip(sizes, passes, strict=True))
        for question in range(size)
    ]


def arm(name, own_cases, usd=None, seconds=None, environment="here", cpu_seconds=None):
    completed = {case.cluster: float(case.score is not None) for case in own_cases}
    effort = Effort(seconds, usd, frozenset([environment]), cpu_seconds)
    return ArmScores(name, sum(completed.values()) / len(completed), {}, own_cases, [], [], completed, effort)


def board(*arms, run_id="run", split="tagged", reader="literal", suite="invented", assumptions=None):
    """An arm that cost nothing is built in, and `oracle` is a reference."""
    described = [
        Arm(name=one.arm, reference=one.arm == "oracle", price=ArmPrice())
        if one.effort.usd_per_1k_pages == 0 or one.arm == "oracle"
        else Arm(name=one.arm, host="vendor.example", account=Account(vendor=one.arm))
        for one in {one.arm: one for one in arms}.values()
    ]
    manifest = Manifest(run_id=run_id, suite=suite, split=split, arms=described, reader=Model(name=reader))
    scores = Scores(Column("accuracy", "Accuracy", "rate"), [], [], "question", "contract", list(arms), [], {})
    return ranked_board(manifest, RunState(status=RUN_STATUS_COMPLETE), scores, "strict", 0.05, None, assumptions)


def in_lane(name, lane, passes):
    """`passes` has a 1 or a 0 for each case, and is None for an arm that lacks the lane."""
    if passes is None:
        refused = Setback("observe", "unsupported", "", f"{lane}-0")
        return ArmScores(
            name, 0, {}, [CaseScore(f"{lane}-0", f"{lane}-0", 0)], [refused], [], lane=lane, supported=False
        )
    ids = [f"{lane}-{number}" for number in range(len(passes))]
    own = [
        CaseScore(id_, id_, float(passed), about=About(documents=(id_,)))
        for id_, passed in zip(ids, passes, strict=True)
    ]
    slices = [Slice("family", "secret", frozenset(ids), 1, {"passed": sum(passes)})]
    return ArmScores(name, 1, {}, own, [], [], dict.fromkeys(ids, 1.0), lane=lane, slices=slices)
