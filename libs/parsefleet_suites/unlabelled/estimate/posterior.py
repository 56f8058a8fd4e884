"""Estimates every output's score from the answers so far, with draws that show how far it may be off."""

from dataclasses import dataclass

import numpy as np

from parsefleet_suites.unlabelled.estimate.aspects import Aspects
from parsefleet_suites.unlabelled.estimate.page_score import PageScorer
from parsefleet_suites.unlabelled.estimate.pool import Flags, Floats, Ints, Pool
from parsefleet_suites.unlabelled.estimate.prior import prior_of
from parsefleet_suites.unlabelled.estimate.probit import Observations, Posterior
from parsefleet_suites.unlabelled.estimate.sample import NO, YES, Answers, Order, Sample, is_decided

_DRAWS, _DRAWS_AT_ONCE = 256, 64
_SLIPS = 0.02  # The share of a person's answers that are taken to be wrong.
# Times a model's error rates: how far it may lean on a group of facts, and side with or against one output.
_LEANING, _SIDING = 1.5, 6.0
_HEARING, _LEAST_HEARD = 2, 0.01  # The answers that a lone group is owed, if it can sway a score by this much.
_MOST_FITTED = 600  # The fit's time grows with the cube of this. Further answers count for their own facts.


@dataclass(frozen=True)
class ModelErrors:
    """How a model's answers compare with people's, on the sampled items that both decided."""

    true_items: int
    false_items: int
    false_noes: int
    false_yeses: int

    @property
    def rates(self) -> tuple[float, float]:
        """The chances of a false yes and of a false no. With nothing to go by, each is a quarter."""
        false_yes, false_no = (
            (self.false_yeses + 1) / (self.false_items + 4),
            (self.false_noes + 1) / (self.true_items + 4),
        )
        shrink = min(0.98 / (false_yes + false_no), 1)  # A model that is no better than chance tells nothing.
        return false_yes * shrink, false_no * shrink


@dataclass(frozen=True)
class Estimate:
    sample: Sample
    page_scores: Floats
    """By page and output: the score that is expected once every fact is answered."""
    draws: Floats
    """By output and draw: what its mean score may then turn out to be."""
    true: Floats
    """By batch: how many of its facts are expected to be true."""
    chance: Floats
    """By batch: that one of its open facts is true."""
    model_errors: ModelErrors


class Estimator:
    """Holds all that follows from a pool alone, so that a new answer costs little."""

    def __init__(self, pool: Pool) -> None:
        """The pool must have a fact."""
        self.pool, self.scorer, self._prior = pool, PageScorer(pool), prior_of(pool)
        weights = self.scorer.fact_weights()
        self.order, self.aspects = Order(pool, weights), Aspects(pool, self.scorer)
        lone_shares = np.bincount(pool.batch_group, weights * pool.batch_size * self._prior.is_lone) / pool.pages
        self._hearings = np.minimum(_HEARING * (lone_shares >= _LEAST_HEARD), self.order.sizes)

    def owed(self, is_sampled: Flags) -> Ints:
        """By group: the answers that it must still have before a winner is named.

        No parser is judged before what it alone states has been looked at, as a newcomer's has not.
        """
        sampled = np.bincount(self.pool.group[is_sampled], minlength=len(self._hearings))
        return np.asarray(np.maximum(self._hearings - sampled, 0))

    def estimate(self, answers: Answers) -> Estimate:
        """The same facts and answers always give the same estimate."""
        from scipy import special

        pool, design = self.pool, self._prior.design
        sample = Sample(pool, self.order, answers)
        errors = _model_errors(sample)
        batches = len(pool.batch_size)
        yeses, noes = (np.bincount(pool.batch[sample.by_person == code], minlength=batches) for code in (YES, NO))
        unknown = pool.batch_size - yeses - noes
        posterior = Posterior(self._observations(sample, errors, unknown))
        generator = np.random.RandomState(0)  # NumPy keeps only this one's draws the same, and bundles must verify.
        page_scores, true, chance = np.zeros(pool.scored.shape), np.zeros(batches), np.zeros(batches)
        draws = []
        for _ in range(_DRAWS // _DRAWS_AT_ONCE):
            effects = posterior.draw(generator, _DRAWS_AT_ONCE)[: design.shape[1]]
            chances = special.ndtr(self._prior.offset[:, None] + design @ effects)
            counts = (yeses[:, None] + generator.binomial(unknown[:, None], chances)).astype(np.float64)
            scores = self.scorer.scores(counts)
            draws.append(np.einsum("po,pod->od", pool.scored, scores) / np.maximum(pool.scored.sum(axis=0), 1)[:, None])
            page_scores += scores.sum(axis=2)
            true += counts.sum(axis=1)
            chance += chances.sum(axis=1)
        return Estimate(sample, page_scores / _DRAWS, np.hstack(draws), true / _DRAWS, chance / _DRAWS, errors)

    def _observations(self, sample: Sample, errors: ModelErrors, unknown: Ints) -> Observations:
        from scipy import sparse

        pool = self.pool
        is_person = sample.fair & is_decided(sample.by_person)
        is_model = sample.fair_by_model & is_decided(sample.by_model) & ~is_person
        facts = np.flatnonzero(is_person | is_model) if unknown.any() else np.zeros(0, dtype=np.int64)
        is_done = np.bincount(pool.batch_group, unknown)[pool.group[facts]] == 0
        facts = facts[np.lexsort((self.order.rank[facts], is_done, is_model[facts]))[:_MOST_FITTED]]
        batch, by_model = pool.batch[facts], is_model[facts]
        false_yes, false_no = errors.rates
        # A model may err more on some parsers' facts than on others', the more so the more it errs at all.
        # It may even read as one parser does. Its answers would then crown that parser, however many there were.
        sides = sparse.csr_array(np.where(pool.stated[pool.group[facts]], _SIDING, -_SIDING))
        leaning = sparse.hstack([_LEANING * self._prior.shared_design[batch], sides])
        leaning = sparse.diags_array(by_model * (false_yes + false_no)) @ leaning
        return Observations(
            design=sparse.hstack([self._prior.design[batch], leaning], format="csr"),
            offset=self._prior.offset[batch],
            is_yes=np.where(by_model, sample.by_model[facts], sample.by_person[facts]) == YES,
            false_yes=np.where(by_model, false_yes, _SLIPS),
            false_no=np.where(by_model, false_no, _SLIPS),
        )


def _model_errors(sample: Sample) -> ModelErrors:
    both = sample.fair & is_decided(sample.by_person) & is_decided(sample.by_model)
    is_true, is_wrong = sample.by_person[both] == YES, sample.by_person[both] != sample.by_model[both]
    return ModelErrors(*(int(flags.sum()) for flags in (is_true, ~is_true, is_true & is_wrong, ~is_true & is_wrong)))
