"""Boards of invented arms, made by the scorer from simulated scores."""

import random
from dataclasses import dataclass

from parsefleet.v1.catalog_pb2 import Account, Arm, ArmPrice
from parsefleet.v1.run_pb2 import RUN_STATUS_COMPLETE, Caveat, Dataset, Manifest, RunState
from parsefleet_scorer.board.build import ranked_board
from parsefleet_suites.suite import About, ArmScores, CaseScore, Column, Effort, Scores, Setback

HOSTILE = '</script><img src=x onerror="console.log(1)"><!-- &amp; \u202eשלום 契約 ' + "W" * 120
KINDS = ("numeral", "table", "__proto__", HOSTILE)
CAVEAT = "This dataset favours one arm."
_SIZES = (40, 40, 18, 10, 6, 2, 2, 14, 22, 30, 8, 16, 12, 20)


@dataclass(frozen=True)
class Invented:
    name: str
    accuracy: float | None
    usd: float | None = None
    seconds: float | None = None
    kind: str = "vendor"
    places: tuple[str, ...] = ("office",)
    lost: tuple[str, ...] = ()
    """The documents that it fails to parse."""
    cpu_seconds: float | None = None


FIELD = (
    Invented("oracle", 0.99, kind="reference"),
    Invented("careful", 0.93, 20, 17),
    Invented("dear", 0.86, 109.67, 336),
    Invented("quick", 0.8, 10, 5),
    Invented("__proto__", 0.72, 10, 34),
    Invented(HOSTILE, 0.72, 10, 24),
    Invented("cheap", 0.4, 0.5, 15),
    Invented("patchy", 0.97, 0.25, 1, lost=("c0", "c3")),
    Invented("roaming", 0.85, 15, 2, places=("office", "cluster")),
    Invented("unpriced", 0.6, None, 65),
    Invented("own-gpu", 0.5, 2, 3, kind="self-hosted"),
    Invented("built-in", 0.9, 0, 0.0625, kind="built-in"),
    Invented("blind", 0.25, kind="reference"),
)


def simulated_board(arms=FIELD, run_id="sim", split="tagged", day=0, sizes=_SIZES, tagged=True, assumptions=None):
    cases = [(f"c{number}", index) for number, size in enumerate(sizes) for index in range(size)]
    manifest = Manifest(
        run_id=run_id,
        suite="simulated",
        split=split,
        repeats=1,
        asks=1,
        arms=map(_described, arms),
        dataset=Dataset(case_ids=[f"{one}-{index}" for one, index in cases], caveats=[Caveat(text=CAVEAT)]),
        create_time={"seconds": 86_400 * day},
    )
    scores = Scores(
        headline=Column("accuracy", "Accuracy", "rate"),
        columns=[Column("spent", "Spent", "usd")],
        breakdowns=[],
        case_noun="question",
        cluster_noun="contract",
        arms=[_scored(arm, cases, random.Random(f"{arm.name} {split}"), tagged) for arm in arms],
        notices=[],
        fields={},
    )
    board = ranked_board(manifest, RunState(status=RUN_STATUS_COMPLETE), scores, "strict", 0.05, None, assumptions)
    board.report["spend"] = {"total_usd": 0, "assumed_usd": 0, "reused_usd": 0, "max_cost_usd": None}
    return board


def _described(arm):
    if arm.kind == "vendor":
        return Arm(name=arm.name, host="vendor.example", price=ArmPrice(max_usd_per_page=1))
    host = "gpu.example" if arm.kind == "self-hosted" else ""
    return Arm(name=arm.name, reference=arm.kind == "reference", host=host, account=Account(self_hosted=True))


def _scored(arm, cases, chance, tagged):
    def scored(contract, index):
        kinds = (KINDS[index % 4], *(["table"] if index % 4 == 0 and index % 3 == 0 else []))
        tags = {"Kind": kinds, "Contract": (contract,)} if tagged else {}
        about = About(f"Question {index} of {contract}", documents=(contract,), tags=tags)
        passes = sum(chance.random() < (arm.accuracy or 0) for _ in range(2)) / 2
        score = None if arm.accuracy is None or contract in arm.lost else passes
        return CaseScore(f"{contract}-{index}", contract, score, 1 + index % 3, 1 + index % 2, about=about)

    completed = {contract: float(contract not in arm.lost) for contract, _ in cases}
    return ArmScores(
        arm=arm.name,
        completion=sum(completed.values()) / len(completed),
        columns={"spent": arm.usd},
        cases=[scored(*case) for case in cases],
        failures=[Setback("parse", "timeout", HOSTILE, document) for document in arm.lost],
        warnings=[],
        completed=completed,
        effort=Effort(arm.seconds, arm.usd, frozenset(arm.places), arm.cpu_seconds),
    )
