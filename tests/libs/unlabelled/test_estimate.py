"""The estimate without labels: exact once all is answered, fair before that, and the same under any names."""

import random
from itertools import combinations, islice

import numpy as np
import pytest
from scipy import sparse, special

from parsefleet_suites.unlabelled.estimate.next_items import next_facts
from parsefleet_suites.unlabelled.estimate.pool import PageFacts, Pool
from parsefleet_suites.unlabelled.estimate.posterior import Estimator
from parsefleet_suites.unlabelled.estimate.probit import Observations, Posterior
from parsefleet_suites.unlabelled.estimate.sample import Answers
from parsefleet_suites.unlabelled.estimate.votes import families
from parsefleet_suites.unlabelled.facts import Fact

PAGES, WORDS = 20, 60


def runs(words):
    return {Fact("text", tuple(words[at : at + 3])): at for at in range(len(words) - 2)}


def parser(name, misread, finds_headings=True):
    """Its facts on each page. A wrong word ends in `!`, so a fact shows whether it is true."""
    pages = []
    for page in range(PAGES):
        chance = random.Random(f"{name} {page}")
        words = [f"w{at}{name}!" if chance.random() < misread else f"w{at}" for at in range(WORDS)]
        pages.append(runs(words) | ({Fact("heading", (words[0],)): 0} if finds_headings else {}))
    return pages


def estimator_of(*parsers, engines=None):
    pages = [PageFacts(f"page {number}", columns) for number, columns in enumerate(zip(*parsers, strict=True))]
    return Estimator(Pool(pages, engines or [""] * len(parsers)))


def truth(estimator, indexes=None):
    pool = estimator.pool
    indexes = range(len(pool.ids)) if indexes is None else indexes
    return {pool.ids[at]: "no" if "!" in "".join(pool.facts[at].key) else "yes" for at in indexes}


def reviewed(estimator, count, answers=()):
    answers = dict(answers)
    for _ in range(count // 20):
        answers |= truth(estimator, islice(next_facts(estimator, estimator.estimate(Answers(answers))), 20))
    return answers


def scores(estimator, answers):
    """Each column's score and its standard error."""
    draws = estimator.estimate(answers).draws[estimator.pool.output_of]
    return draws.mean(axis=1), draws.std(axis=1)


GOOD, FAIR, WEAK = parser("good", 0.01), parser("fair", 0.05), parser("weak", 0.12, finds_headings=False)


def test_with_every_answer_the_score_is_the_weighted_f1():
    words = [f"w{at}" for at in range(12)]
    right, wrong = runs(words) | {Fact("heading", ("w0",)): 0}, runs([*words[:5], "x!", *words[6:]])
    estimator = estimator_of([right], [wrong])
    means, errors = scores(estimator, Answers(truth(estimator)))
    text_weight, heading_weight = 20 / (20 + 10), 1 / (1 + 0.5)  # It states 7 of 10 runs, and lacks the heading.
    assert means == pytest.approx([1, 0.7 * text_weight / (text_weight + heading_weight)])
    assert errors == pytest.approx([0, 0])


def test_neither_order_nor_copies_change_a_score_or_the_next_item():
    plain, copied = estimator_of(GOOD, FAIR, WEAK), estimator_of(WEAK, WEAK, GOOD, WEAK, FAIR)
    answers = reviewed(plain, 40)
    assert list(answers) == list(reviewed(copied, 40))
    assert scores(copied, Answers(answers))[0][[2, 4, 0]] == pytest.approx(scores(plain, Answers(answers))[0])


def test_near_copies_and_one_engine_share_a_vote_unless_the_engines_are_known_to_differ():
    near = [WEAK[0] | runs(["a!", "b!", "c!"]), *WEAK[1:]]

    def text_families(*parsers, engines=None):
        pool = estimator_of(*parsers, engines=engines).pool
        return len(set(families(pool)[0]))

    assert text_families(GOOD, WEAK, near) == 2
    assert text_families(GOOD, WEAK, near, engines=["", "one", "other"]) == 3
    assert text_families(GOOD, WEAK, FAIR) == 3
    assert text_families(GOOD, WEAK, FAIR, engines=["", "one", "one"]) == 2


def test_a_review_overturns_what_weak_parsers_agree_on():
    def with_own_slips(name):
        return [shared | runs([f"{name}!"] * 3 + ["a!", "b!"]) for shared in WEAK]

    estimator = estimator_of(GOOD, *map(with_own_slips, "abc"))
    assert scores(estimator, Answers())[0].argmax() != 0
    means, errors = scores(estimator, Answers(reviewed(estimator, 60)))
    assert means[0] - means[1:].max() > 5 * errors.max()


def test_the_estimate_closes_in_on_the_fully_reviewed_score():
    estimator = estimator_of(GOOD, FAIR, WEAK)
    full, before = scores(estimator, Answers(truth(estimator)))[0], scores(estimator, Answers())[1]
    means, errors = scores(estimator, Answers(reviewed(estimator, 100)))
    assert (abs(means - full) < 2.5 * errors).all()
    assert errors.max() < before.max() / 2


def test_every_open_fact_comes_once_and_overlapping_ones_last():
    estimator = estimator_of(GOOD, FAIR, WEAK)
    pool, answers = estimator.pool, reviewed(estimator, 100)
    rest = list(next_facts(estimator, estimator.estimate(Answers(answers))))
    assert sorted([*answers, *(pool.ids[at] for at in rest)]) == sorted(pool.ids)
    for one, other in combinations([pool.index[id_] for id_ in answers], 2):
        assert pool.batch[one] != pool.batch[other] or abs(pool.place[one] - pool.place[other]) >= 3


def test_picked_answers_move_nothing_until_the_order_reaches_them():
    estimator = estimator_of(GOOD, FAIR, WEAK)
    everything, drawn = truth(estimator), reviewed(estimator, 40)
    noes = {id_: reply for id_, reply in everything.items() if reply == "no"}
    for given in ({}, drawn):
        assert (scores(estimator, Answers(given, noes))[0] == scores(estimator, Answers(given))[0]).all()
    yeses = {id_: reply for id_, reply in everything.items() if reply == "yes"}
    assert (scores(estimator, Answers(yeses, noes))[0] == scores(estimator, Answers(everything))[0]).all()


def test_a_parser_that_joins_later_is_scored_fairly_and_nothing_is_asked_again():
    first, later = estimator_of(FAIR, WEAK), estimator_of(FAIR, WEAK, GOOD)
    earlier = reviewed(first, 200)
    assert later.estimate(Answers(earlier)).sample.fair.sum() > len(earlier) / 2
    assert earlier.keys().isdisjoint(later.pool.ids[at] for at in next_facts(later, later.estimate(Answers(earlier))))
    full = scores(later, Answers(truth(later)))[0]
    for answers in (earlier, truth(first)):
        before, doubt = scores(later, Answers(answers))
        means, errors = scores(later, Answers(reviewed(later, 40, answers)))
        assert before.argmax() == 2
        assert doubt[2] > 3 * errors[2]  # However many answers the others had, its own facts are open.
        assert (abs(means - full) <= 2.5 * errors + 1e-9).all()


def test_what_a_newcomer_alone_states_is_owed_answers_and_asked_first():
    first, later = estimator_of(FAIR, WEAK), estimator_of(FAIR, WEAK, GOOD)
    answers = truth(first)
    estimate = later.estimate(Answers(answers))
    owed = later.owed(estimate.sample.fair).sum()
    assert owed > 0
    answers |= truth(later, islice(next_facts(later, estimate), owed))
    assert not later.owed(later.estimate(Answers(answers)).sample.fair).any()


def test_answers_that_were_drawn_for_other_parsers_are_no_sample_of_these():
    """All that FAIR agreed with is answered, and true. That must not pass for a sample of what WEAK alone states."""
    with_fair, without = estimator_of(FAIR, WEAK), estimator_of(parser("junk", 1, finds_headings=False), WEAK)
    agreed = np.flatnonzero(with_fair.pool.stated[with_fair.pool.group].all(axis=1))
    sample = without.estimate(Answers(truth(with_fair, agreed))).sample
    assert sample.fair.sum() < 10 < 500 < np.count_nonzero(sample.by_person)


def test_slopes_are_those_of_the_score():
    estimator = estimator_of(GOOD, FAIR, WEAK)
    scorer, true = estimator.scorer, estimator.pool.batch_size * 0.6
    nudged = scorer.scores(true[:, None] + 1e-6 * np.eye(len(true))) - scorer.scores(true[:, None])
    assert scorer.slopes(true) == pytest.approx(nudged.sum(axis=0).T / 1e-6, abs=1e-5)


@pytest.mark.parametrize(("yeses", "noes"), [(0, 0), (1, 0), (7, 3), (0, 12)])
def test_the_posterior_of_one_effect_is_that_of_integration(yeses, noes):
    count, size, offset, slips = yeses + noes, 2.0, 0.5, 0.02
    is_yes, rates = np.arange(count) < yeses, np.full(count, slips)
    seen = Observations(sparse.csr_array(np.full((count, 1), size)), np.full(count, offset), is_yes, rates, rates)
    draws = Posterior(seen).draw(np.random.RandomState(1), 20_000)[0]
    grid = np.linspace(-6, 6, 2_001)
    chance = slips + (1 - 2 * slips) * special.ndtr(offset + size * grid)
    weights = np.exp(-(grid**2) / 2) * chance**yeses * (1 - chance) ** noes
    mean = np.average(grid, weights=weights)
    assert draws.mean() == pytest.approx(mean, abs=0.03)
    assert draws.std() == pytest.approx(np.average((grid - mean) ** 2, weights=weights) ** 0.5, rel=0.2)
