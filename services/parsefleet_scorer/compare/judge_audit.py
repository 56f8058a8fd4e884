"""Checks a run's judge against a person's labels, on a blind sample that is stratified by the judge's buckets."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import Any

from parsefleet import identity
from parsefleet.errors import InputError
from parsefleet.records.kinds import bucket_name, succeeded
from parsefleet.records.runs import WITHOUT_BOARD, RunRecords, read_run
from parsefleet.store import Store
from parsefleet.text.phrases import count, listed
from parsefleet.units import JudgeUnit, ReadUnit
from parsefleet.v1.judge_pb2 import AnswerKey
from parsefleet_scorer.stats.intervals import interval, mean_score
from parsefleet_suites import find_suite
from parsefleet_suites.suite import CaseScore


@dataclass(frozen=True)
class JudgedAnswer:
    """One distinct answer to one question, and the judge's bucket for it."""

    id: str
    key: AnswerKey
    answer: str
    bucket: str


def judged_answers(store: Store, run_id: str) -> list[JudgedAnswer]:
    """Every distinct answer of a run that the judge has graded."""
    run, records = read_run(store, run_id), RunRecords(store, run_id)
    manifest = run.manifest
    answer_ids: dict[ReadUnit, dict[tuple[str, int], str]] = {}
    judged: dict[str, JudgedAnswer] = {}
    for unit in find_suite(manifest.suite).units(run) if manifest.suite not in WITHOUT_BOARD else []:
        if isinstance(unit, ReadUnit):
            parts = unit.parts(records.parses)
            answer_ids[unit] = unit.answer_ids(parts, manifest.reader) if parts else {}
        elif isinstance(unit, JudgeUnit):
            asked = (
                answer_ids[read].get((unit.key.question, ask + 1), "")
                for read in unit.reads
                for ask in range(read.asks)
            )
            for answer in (records.answers[id_].answer for id_ in asked if id_ in records.answers):
                verdict = records.verdicts.get(unit.verdict_id(manifest.judge, answer))
                if verdict and succeeded(verdict):
                    id_ = f"a{verdict.id[:15]}"  # A spreadsheet would take some hexadecimal ids for numbers.
                    judged.setdefault(id_, JudgedAnswer(id_, unit.key, answer, bucket_name(verdict.bucket)))
    if not judged:
        raise InputError(f"{run_id} has no answer that a judge has graded, so there is nothing to audit.")
    return list(judged.values())


def sample(answers: Sequence[JudgedAnswer], size: int, seed: int) -> list[JudgedAnswer]:
    """Draws equally from each bucket, while it has any. A larger sample with the same seed contains the smaller."""
    strata = defaultdict(list)
    for answer in sorted(answers, key=lambda answer: identity.digest("draw", seed, answer.id)):
        strata[answer.bucket].append(answer)
    drawn = [answer for answer in chain.from_iterable(zip_longest(*strata.values())) if answer][:size]
    return sorted(drawn, key=lambda answer: identity.digest("order", seed, answer.id))


def agreement(answers: Sequence[JudgedAnswer], labels: Mapping[str, str]) -> dict[str, Any]:
    """The audit's report: agreement and Cohen's kappa, on the sample and weighted to the whole run."""
    by_id = {answer.id: answer for answer in answers}
    if unknown := [id_ for id_ in labels if id_ not in by_id]:
        raise InputError(
            f"The run has no answer with the id {listed(unknown, 3, 'or')}. Give the run that the sample was drawn "
            "from, and leave the ids as they were."
        )
    if not labels:
        raise InputError("No answer has a label yet. Fill in the column `label`.")
    labelled = [by_id[id_] for id_ in labels]
    stratum_sizes = Counter(answer.bucket for answer in answers)
    drawn = Counter(answer.bucket for answer in labelled)
    # The sample has more than their share of the rare buckets, which are also the hardest.
    weights = [stratum_sizes[answer.bucket] / drawn[answer.bucket] for answer in labelled]
    pairs = [(answer.bucket, labels[answer.id]) for answer in labelled]
    agreed = [
        CaseScore(answer.id, answer.key.question, float(answer.bucket == labels[answer.id]), weight)
        for answer, weight in zip(labelled, weights, strict=True)
    ]
    equal_weights = [1.0] * len(pairs)
    notices = [
        f"No label is of the {count(size, 'answer')} judged {bucket}, so the weighted figures leave them out."
        for bucket, size in stratum_sizes.items()
        if bucket not in drawn
    ]
    return {
        "answers": len(answers),
        "sample_size": len(pairs),
        "agreement": sum(judge == person for judge, person in pairs) / len(pairs),
        "cohen_kappa": cohen_kappa(pairs, equal_weights),
        "pass_kappa": cohen_kappa(pairs, equal_weights, _passes),
        "weighted": {
            "agreement": mean_score(agreed),
            "agreement_ci95": interval(agreed),
            "cohen_kappa": cohen_kappa(pairs, weights),
            "pass_kappa": cohen_kappa(pairs, weights, _passes),
        },
        "buckets": [
            {
                "judge": bucket,
                "answers": size,
                "labels": dict(Counter(person for judge, person in pairs if judge == bucket)),
            }
            for bucket, size in stratum_sizes.most_common()
        ],
        "disagreements": [
            {
                "id": answer.id,
                "judge": answer.bucket,
                "label": labels[answer.id],
                "question": answer.key.question,
                "answer": answer.answer,
            }
            for answer in labelled
            if answer.bucket != labels[answer.id]
        ],
        "notices": notices,
    }


def cohen_kappa(
    pairs: Sequence[tuple[str, str]], weights: Sequence[float], kind: Callable[[str], object] = str
) -> float | None:
    """Cohen's kappa of weighted pairs of labels, each mapped by `kind`. None if only one label is ever given."""
    total = math.fsum(weights)
    shares: list[dict[object, float]] = [defaultdict(float), defaultdict(float)]
    for pair, weight in zip(pairs, weights, strict=True):
        for side, label in zip(shares, pair, strict=True):
            side[kind(label)] += weight / total
    if len({*shares[0], *shares[1]}) < 2:
        return None
    observed = math.fsum(weight for (a, b), weight in zip(pairs, weights, strict=True) if kind(a) == kind(b))
    chance = math.fsum(share * shares[1][label] for label, share in shares[0].items())
    return (observed / total - chance) / (1 - chance)


def _passes(bucket: str) -> bool:
    return bucket == "correct"
