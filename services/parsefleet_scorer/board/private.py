"""Strips a run down to scores, counts and salted ids. A private report is built from these copies alone.

Each copy names what it keeps, so a field that is added later stays out.
"""

import hmac
import re
import secrets
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from parsefleet.records.runs import counted_case_ids
from parsefleet.store import Store
from parsefleet.store.marker import store_id_of
from parsefleet.v1.catalog_pb2 import Account, Arm
from parsefleet.v1.run_pb2 import Dataset, Document, Manifest, RunState
from parsefleet_suites.suite import About, ArmScores, CaseScore, Effort, Scores, Setback, Slice


@dataclass(frozen=True)
class Salt:
    """Turns a name into an id that cannot be traced to it without the key (HMAC-SHA256)."""

    key: bytes

    @classmethod
    def of(cls, store: Store) -> "Salt":
        """The salt of a store: its random id, which no report shows. So one store's private reports share their ids."""
        return cls((store_id_of(store) or secrets.token_hex()).encode())

    def __call__(self, text: str) -> str:
        return "x" + hmac.new(self.key, text.encode(), "sha256").hexdigest()[:15]  # A spreadsheet keeps it as text.


def private_manifest(manifest: Manifest, salt: Salt) -> Manifest:
    dataset = manifest.dataset
    return Manifest(
        run_id=manifest.run_id,
        create_time=manifest.create_time,
        parsefleet_version=manifest.parsefleet_version,
        suite=manifest.suite,
        dataset=Dataset(
            location=salt(dataset.location),
            digest=salt(dataset.digest),
            case_ids=sorted(map(salt, counted_case_ids(dataset))),
            documents=[
                Document(id=salt(file.id), role=file.role, sha256=salt(file.sha256)) for file in dataset.documents
            ],
            caveats=dataset.caveats,
        ),
        split=manifest.split,
        smoke=manifest.smoke,
        pages=manifest.pages,
        arms=[_private_arm(arm, salt) for arm in manifest.arms],
        reader=manifest.reader,
        judge=manifest.judge,
        repeats=manifest.repeats,
        asks=manifest.asks,
        scoring=manifest.scoring,
        reused_run_id=manifest.reused_run_id,
    )


def private_state(state: RunState) -> RunState:
    return RunState(status=state.status, max_cost_usd=state.max_cost_usd if state.HasField("max_cost_usd") else None)


def private_scores(scores: Scores, salt: Salt) -> Scores:
    """Copies the scores, with every name from the dataset salted and every text dropped."""

    def salted(text: str) -> str:
        return text if text in scores.own_words else salt(text)

    def private_about(about: About) -> About:
        tags = {title: tuple(map(salted, values)) for title, values in about.tags.items()}
        documents = tuple(map(salt, about.documents))
        return About("", about.version, documents, tags, about.critical, about.optional, about.unread)

    # Every arm has the same cases, so each is salted once.
    salted_cases: dict[str, tuple[str, str, About]] = {}

    def private_case(case: CaseScore) -> CaseScore:
        if case.id not in salted_cases:
            salted_cases[case.id] = salt(case.id), salt(case.cluster), private_about(case.about)
        id_, cluster, about = salted_cases[case.id]
        figures = _only_figures(case.fields, scores)
        return CaseScore(id_, cluster, case.score, case.weight, case.items, figures, about, case.doubt)

    def private_slice(part: Slice) -> Slice:
        case_ids = frozenset(map(salt, part.case_ids))
        return Slice(part.kind, salted(part.value), case_ids, part.completion, _only_figures(part.figures, scores))

    def private_arm(arm: ArmScores) -> ArmScores:
        groups = {
            column.key: dict(
                sorted(
                    (salted(key), _only_figures(group, scores))
                    for key, group in arm.columns.get(column.key, {}).items()
                )
            )
            for column in scores.breakdowns
        }
        effort = arm.effort
        return ArmScores(
            arm=arm.arm,
            completion=arm.completion,
            columns=_only_figures(arm.columns, scores) | groups,
            cases=sorted(map(private_case, arm.cases), key=lambda case: case.id),
            failures=_private_setbacks(arm.failures, salt),
            warnings=_private_setbacks(arm.warnings, salt),
            completed=dict(sorted((salt(document), share) for document, share in arm.completed.items())),
            effort=Effort(
                median_seconds=effort.median_seconds,
                usd_per_1k_pages=effort.usd_per_1k_pages,
                environments=frozenset(map(salt, effort.environments)),
                cpu_seconds_per_page=effort.cpu_seconds_per_page,
                step_cpu_seconds_per_page=effort.step_cpu_seconds_per_page,
                busy_cores=effort.busy_cores,
            ),
            lane=arm.lane,
            supported=arm.supported,
            slices=sorted(map(private_slice, arm.slices), key=lambda part: (part.kind, part.value)),
        )

    return Scores(
        headline=scores.headline,
        columns=scores.columns,
        breakdowns=scores.breakdowns,
        case_noun=scores.case_noun,
        cluster_noun=scores.cluster_noun,
        arms=list(map(private_arm, scores.arms)),
        notices=scores.notices,
        fields=_only_figures(scores.fields, scores),
        words=scores.words,
        review=scores.review,
    )


def _private_arm(arm: Arm, salt: Salt) -> Arm:
    return Arm(
        name=arm.name,
        fingerprint=salt(arm.fingerprint),
        input_role=arm.input_role,
        reference=arm.reference,
        price=arm.price if arm.HasField("price") else None,
        account=Account(self_hosted=arm.account.self_hosted),
        host=salt(arm.host) if arm.host else "",
        extracts=arm.extracts,
        observes=arm.observes,
        reads_word=arm.reads_word,
        steps=[_private_arm(step, salt) for step in arm.steps],
        supplied=arm.supplied,
    )


def _only_figures(fields: Mapping[str, Any], scores: Scores) -> dict[str, Any]:
    """Keeps the fields that hold numbers, the suite's own words, or counts under those words."""

    def is_figure(value: object) -> bool:
        if isinstance(value, dict):
            return all(key in scores.own_words and is_figure(inner) for key, inner in value.items())
        return value in scores.own_words if isinstance(value, str) else isinstance(value, int | float | None)

    return {key: value for key, value in fields.items() if is_figure(value)}


def _private_setbacks(setbacks: Iterable[Setback], salt: Salt) -> list[Setback]:
    """Drops the messages of failures and warnings. A reason stays only if it looks like a name from the code."""
    return [
        Setback(
            setback.stage,
            setback.reason if re.fullmatch(r"[a-z_]{1,30}", setback.reason) else "other",
            "",
            salt(setback.document),
        )
        for setback in setbacks
    ]
