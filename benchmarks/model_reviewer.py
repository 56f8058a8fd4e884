"""Simulates what a model's answers add to a person's, on DP-Bench's saved outputs and labels.

Usage: python -m benchmarks.model_reviewer [--data FOLDER] [--sets N] [--seed N]

No model is called, and no figure here is any real model's. Each simulated one answers 300 items at once, as
`review --reviewer` has it do. A simulated person, who answers from the labels, then answers 30 in rounds of ten.
"""

import argparse
import random
import time
from itertools import islice
from pathlib import Path

import numpy as np

from parsefleet.markdown.margins import margin_rows
from parsefleet_suites.unlabelled.estimate.next_items import next_facts
from parsefleet_suites.unlabelled.estimate.pool import PageFacts, Pool
from parsefleet_suites.unlabelled.estimate.posterior import Estimator
from parsefleet_suites.unlabelled.estimate.sample import Answers
from parsefleet_suites.unlabelled.facts import PageOutputs, stated_facts

PARSERS, BY_MODEL, ROUNDS, ROUND = 5, 300, 3, 10
Z_95_PERCENT = 1.96


def read_pages(data):
    """By page: the facts of its label, and then those of each saved output."""
    folders = [data / "ground-truth/markdown", *sorted(data.glob("prediction/*/markdown"))]
    pdfs = sorted(data.glob("pdfs/*.pdf"))
    if not pdfs:
        raise SystemExit(f"{data} has no pdfs/. Give --data.")
    pages = []
    for pdf in pdfs:
        files = [folder / f"{pdf.stem}.md" for folder in folders]
        texts = [file.read_text("utf-8") if file.exists() else "" for file in files]
        pages.append(PageOutputs(margin_rows(pdf.read_bytes()), texts))
    return dict(zip((pdf.stem for pdf in pdfs), stated_facts(pages), strict=True))


class Trial:
    """One set of parsers, with the truth of each of their facts."""

    def __init__(self, pages, columns, name):
        # The name gives each trial its own item ids, and so its own random order.
        facts = {key: PageFacts(f"{name} {key}", [page[column] for column in columns]) for key, page in pages.items()}
        keys = [key for key, page in facts.items() if any(page.columns)]
        self.estimator = Estimator(Pool([facts[key] for key in keys], [""] * len(columns)))
        self.pool = pool = self.estimator.pool
        self.truth = np.array([fact in pages[keys[page]][0] for fact, page in zip(pool.facts, pool.page, strict=True)])
        true_counts = np.bincount(pool.batch, self.truth)[:, None]
        self.reviewed = self.estimator.scorer.scores(true_counts)[:, :, 0].mean(axis=0)
        self._unreviewed = self.estimator.estimate(Answers())
        self._for_model = list(islice(next_facts(self.estimator, self._unreviewed, for_model=True), BY_MODEL))

    def models(self, generator):
        """What each simulated model would say of every fact."""
        luck, pool = generator.random(len(self.truth)), self.pool
        return {
            "None": None,
            "Right 95% of the time": self.truth ^ (luck < 0.05),
            "Right 80% of the time": self.truth ^ (luck < 0.20),
            "Always says yes": np.ones_like(self.truth),
            "Believes one parser": pool.stated[pool.group, generator.integers(pool.outputs)],
        }

    def review(self, says):
        """Returns the pick's loss, the share of intervals that hold, their mean width, and the answers checked."""
        estimator, estimate = self.estimator, self._unreviewed
        by_model, drawn = {} if says is None else self._answers(self._for_model, says), {}
        if by_model:
            estimate = estimator.estimate(Answers(by_model=by_model))
        for _ in range(ROUNDS):
            drawn |= self._answers(islice(next_facts(estimator, estimate), ROUND), self.truth)
            estimate = estimator.estimate(Answers(drawn=drawn, by_model=by_model))
        scores, reach = estimate.draws.mean(axis=1), Z_95_PERCENT * estimate.draws.std(axis=1)
        loss = self.reviewed.max() - self.reviewed[scores.argmax()]
        return loss, (np.abs(scores - self.reviewed) <= reach).mean(), 2 * reach.mean(), len(drawn.keys() & by_model)

    def _answers(self, indexes, says):
        return {self.pool.ids[index]: "yes" if says[index] else "no" for index in indexes}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data/dpbench"))
    parser.add_argument("--sets", type=int, default=30)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    pages, results = read_pages(options.data), {}
    saved = range(1, len(next(iter(pages.values()))))
    for number in range(options.sets):
        name = f"{options.seed} {number}"
        trial = Trial(pages, random.Random(name).sample(saved, PARSERS), name)
        for model, says in trial.models(np.random.default_rng([options.seed, number])).items():
            results.setdefault(model, []).append(trial.review(says))
    print("| Simulated model | Points lost | Within 2 points | Intervals that hold | Their width | Checked |")
    print("| --- | --- | --- | --- | --- | --- |")
    for model, rows in results.items():
        loss, held, width, checked = np.array(rows).T
        print(
            f"| {model} | {100 * loss.mean():.2f} | {(loss <= 0.02).sum()} of {len(loss)} | {held.mean():.0%} "
            f"| {100 * np.median(width):.1f} | {checked.mean():.1f} |"
        )
    print(f"{time.process_time():.0f} CPU seconds")


if __name__ == "__main__":
    main()
