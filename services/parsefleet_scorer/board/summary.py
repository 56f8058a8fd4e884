"""Words the answer on top of a report, for someone who knows no statistics and none of our terms.

The sentences are in the JSON report, which `verify` compares with a bundle's. So rewording one changes how the bundles
of earlier releases verify.
"""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from parsefleet.text.phrases import count, listed
from parsefleet_scorer.board.choice import Choice, Standings
from parsefleet_scorer.board.cost_and_time import Cost
from parsefleet_scorer.board.ranking import MIN_COMPLETE, Row, is_complete, is_tie
from parsefleet_scorer.board.statements import Gap, Part, Setting, Statement, UnlessGiven
from parsefleet_scorer.render.wording import gap, points, rate
from parsefleet_scorer.stats.differences import Difference
from parsefleet_scorer.stats.intervals import ALPHA
from parsefleet_suites.suite import WHOLLY_RIGHT

POOR_SCORE = 0.5
"""Under this, a parser gets more wrong than right, and is not recommended even if it is the best."""
MAX_MORE_DOCUMENTS = 10_000

_NAMED = 4
_WEAK_FIELDS = 3


@dataclass(frozen=True)
class Subject:
    """What was tested, in plain words."""

    noun: str
    """What is chosen, such as "parser"."""
    documents: int
    document_noun: str
    cases: int
    case_noun: str
    meaning: str
    mistakes: str
    """As in `PlainWords`."""
    files: Sequence[Part] = ()
    """What the documents were given as, to follow their count."""
    too_early: str = ""
    """Why nothing can be recommended yet, if that is so."""
    is_compatible: bool = False
    """Whether it was scored as a published benchmark is, faults included."""
    has_costs: bool = True
    caveats: Sequence[str] = ()
    by_field: Sequence[Row] = ()
    """As in the JSON report."""


def statements(standings: Standings, choice: Choice | None, subject: Subject) -> list[Statement]:
    """The whole answer. Its first statement is the choice."""
    said = [Statement("choice", [headline(standings, choice, subject)])]
    if scored := [row for row in standings.parsers if row.get(WHOLLY_RIGHT) is not None]:
        said.append(Statement("fields", list(_what_was_right(scored, choice.leader if choice else scored[0], subject))))
    if standings.parsers:
        said.append(Statement("tested", _tested(standings, subject)))
    if choice:
        said.append(Statement("cost", list(leaders_figures(standings, choice, subject))))
        if choice.runner_up:
            said.append(Statement("runner_up", list(runners_up_figures(standings, choice, choice.runner_up, subject))))
        said.append(Statement("certainty", [_certainty(standings, choice, subject)]))
    caveats = [*left_out(standings, choice, subject), *subject.caveats]
    return [*said, *(Statement("caveat", [text]) for text in caveats)]


def verdict(standings: Standings, choice: Choice | None, subject: Subject) -> str:
    """The choice's verdict, unless something else rules out a recommendation."""
    if not standings.parsers:
        return "no_parsers"
    if subject.too_early:
        return "too_early"
    if not choice:
        return "none_complete"
    return "none_good" if standings.candidates[0]["score"] < POOR_SCORE else choice.verdict


def more_documents(choice: Choice, subject: Subject) -> int | None:
    """How many more would settle the choice, rounded up to two digits. None if no practical number would."""
    if not choice.growth:
        return None
    more = max(math.ceil(subject.documents * (choice.growth - 1) - 1e-9), 1)
    step = 10 ** max(len(str(more)) - 2, 0)
    return int(math.ceil(more / step) * step) if more <= MAX_MORE_DOCUMENTS else None


def in_plain_words(caveat: str) -> str:
    """Rewords a dataset's caveat, which an earlier release or an outside suite may have written in our own terms."""
    text = re.sub(r"\b([Aa])n arm\b", r"\1 parser", caveat.replace("`", ""))
    return re.sub(r"\barm(s?)\b", r"parser\1", text).replace("parsefleet's forge", "parsefleet")


def names(rows: Sequence[Row], last: str = "and") -> str:
    return listed([row["arm"] for row in rows], _NAMED if len(rows) > _NAMED + 1 else None, last)


def headline(standings: Standings, choice: Choice | None, subject: Subject) -> str:
    noun, found = subject.noun, verdict(standings, choice, subject)
    if found == "no_parsers":
        if any(not row["reference"] for row in standings.unsupported):
            return f"No {noun} in this test can do this work, so there is nothing to choose from."
        return f"No {noun} was tested, only yardsticks that are not for sale, so there is nothing to choose from."
    if found == "too_early":
        return f"It is too early to choose: {subject.too_early}."
    if not choice:
        return f"No {noun} can be recommended: none got through {MIN_COMPLETE:.0%} of the test."
    name, within = choice.leader["arm"], points(standings.margin, "percentage point")
    use = "By the published benchmark's scoring, use" if subject.is_compatible else "Use"
    match found:
        case "none_good":
            return f"No {noun} did well enough to recommend: the highest score is {_score(standings.candidates[0])}."
        case "only_one" if len(standings.parsers) == 1:
            return f"Only {name} was tested, so there is nothing to compare it with."
        case "only_one":
            return f"Only {name} got through enough of the test to be judged."
        case "most_accurate":
            judged = "tested" if len(standings.candidates) == len(standings.parsers) else "that could be judged"
            most = "more" if len(standings.candidates) == 2 else "most"
            return f"{use} {name}: it is the {most} accurate of the {count(len(standings.candidates), noun)} {judged}."
        case "cheapest":
            return f"{use} {name}: it is the cheapest {noun} that is shown to be within {within} of the most accurate."
        case "either":
            either = names([choice.leader, *choice.equals], "or")
            is_open = any(row["cost_gap"] for row in (choice.leader, *choice.equals))
            on_price = ", whichever costs you less" if is_open else ""
            return f"{use} {either}{on_price}: each is shown to be within {within} of the highest accuracy."
        case _:
            either = names([choice.leader, *choice.undecided], "or")
            return f"This test cannot tell which is the one to use: {either}."


def _score(row: Row) -> str:
    return rate(row["score"])


def _what_was_right(rows: Sequence[Row], leader: Row, subject: Subject) -> Iterator[str]:
    """Each extractor's share of documents that are wholly right, and the leader's weakest fields."""
    name, others = leader["arm"], [row for row in rows if row["arm"] != leader["arm"]]
    yield f"{name} got {rate(leader[WHOLLY_RIGHT])} of the documents wholly right"
    shares = [f"{row['arm']} got {rate(row[WHOLLY_RIGHT])}" for row in others[:_NAMED]]
    yield f"; {listed(shares)}." if shares else "."
    weak = [row for row in subject.by_field if row["arm"] == name and row["right"] < row["values"]]
    weak.sort(key=lambda row: row["accuracy"])
    if named := [f"{row['field']} ({rate(row['accuracy'])} right)" for row in weak[:_WEAK_FIELDS]]:
        fields = "field" if len(named) == 1 else "fields"
        yield f" The weakest {fields} of {name} {'is' if len(named) == 1 else 'are'} {listed(named)}."


def _tested(standings: Standings, subject: Subject) -> list[Part]:
    parsers = len(standings.parsers)
    tested = f"{count(parsers, subject.noun)} {'was' if parsers == 1 else 'were'} tested on "
    has_cases = subject.case_noun != subject.document_noun
    cases = f", with {count(subject.cases, subject.case_noun)}" if has_cases else ""
    ending = f"{cases}. {subject.meaning}".rstrip()
    return [tested + count(subject.documents, subject.document_noun), *subject.files, ending]


def volume() -> list[Part]:
    return [UnlessGiven("pages", "an assumed "), Setting("pages"), " a month"]


def leaders_figures(standings: Standings, choice: Choice, subject: Subject) -> Iterator[Part]:
    """The leader's score and cost, and what that cost rests on."""
    leader, cost = choice.leader, Cost.of(choice.leader)
    is_ahead = choice.runner_up and leader["best"] and not is_tie(leader, choice.runner_up)
    yield f"{leader['arm']} scored {'highest, at ' if is_ahead else ''}{_score(leader)}."
    if not subject.has_costs:
        return
    if cost:
        yield from (" At ", *volume(), ", it costs ", cost)
        yield ", at your own price for a page." if leader["cost_basis"] == "compute_price" else "."
    yield _cost_gap(leader)
    yield from cost_basis(standings.candidates, subject.noun)


def cost_basis(rows: Sequence[Row], noun: str) -> Iterator[Part]:
    """Says that a cost which rests on CPU time is an estimate, if any of these has one."""
    if any(row["core_hours_per_1k_pages"] for row in rows):
        yield f" The cost of any {noun} that runs on your own machines is an estimate: "
        yield from ("its measured processor time, at ", Setting("core_hour"), " a core-hour.")


def _cost_gap(row: Row) -> str:
    if not row["cost_gap"]:
        return ""
    return f" {'That may be too low' if Cost.of(row) else 'Its cost is unknown'}: {row['cost_gap']}."


def runners_up_figures(standings: Standings, choice: Choice, runner_up: Row, subject: Subject) -> Iterator[Part]:
    """What the runner-up would gain or lose, in accuracy and in money."""
    leader = choice.leader
    yield f"The runner-up, {runner_up['arm']}, {_against_the_leader(standings, runner_up, leader, subject)}."
    if not subject.has_costs:
        return
    cost, leaders_cost = Cost.of(runner_up), Cost.of(leader)
    if cost and leaders_cost:
        extra = Gap((cost, leaders_cost))
        if not (extra_usd := (cost - leaders_cost).usd(choice.core_hour_usd)):
            yield " It costs the same."
        elif extra_usd < 0:
            yield from (" It costs ", cost, " a month, so it would save ", extra, ".")
        else:
            yield from (" It costs ", cost, " a month, which is ", extra, " more.")
    elif cost:
        yield from (" At ", *volume(), ", it costs ", cost, ".")
    is_same_gap = not (cost or leaders_cost) and runner_up["cost_gap"] == leader["cost_gap"]
    yield " Its cost is unknown too." if is_same_gap else _cost_gap(runner_up)


def _against_the_leader(standings: Standings, row: Row, leader: Row, subject: Subject) -> str:
    """A score, and what its difference comes to: in mistakes, or else in the cases on which it is better or worse."""
    if is_tie(row, leader):
        return "scored the same"
    behind = leader["score"] - row["score"]
    if subject.mistakes:
        size, among = abs(behind), 100
        while size * among < 2 and among < 100_000:
            among *= 10
        more = f"{'more' if behind > 0 else 'fewer'} {subject.mistakes} in every {among:,}"
        if size * among >= 2:
            return f"scored {_score(row)}, which means about {size * among:.0f} {more}"
    theirs = {case.id: case.score for case in standings.cases[leader["arm"]] if case.score is not None}
    own = {case.id: case.score for case in standings.cases[row["arm"]] if case.score is not None}
    leads = [score - theirs[id_] for id_, score in own.items() if id_ in theirs]
    worse, better = sum(lead < -1e-9 for lead in leads), sum(lead > 1e-9 for lead in leads)
    shared = count(len(leads), subject.case_noun)
    return f"scored {_score(row)}: it did worse on {worse:,} of the {shared}, and better on {better:,}"


def _certainty(standings: Standings, choice: Choice, subject: Subject) -> str:
    leader, best, elsewhere = choice.leader, standings.candidates[0], f"on other {subject.document_noun}s like these"
    name, within = leader["arm"], points(standings.margin)
    if subject.too_early:  # What has been run is no fair sample, so its intervals promise nothing of other documents.
        return "These figures are from part of the test only, and may change. Run all of it before you choose."
    if choice.undecided:
        return _uncertainty(standings, choice, subject, elsewhere)
    if not choice.runner_up:
        if not leader["ci95"]:
            return f"That is too small a test to say how it would do {elsewhere}."
        low, high = map(rate, leader["ci95"])
        return f"With 95% confidence, it would score between {low} and {high} {elsewhere}."
    rival = choice.runner_up["arm"]
    if choice.verdict == "most_accurate" and (lead := standings.difference(name, rival)):
        low, high = map(gap, lead.bounds(ALPHA / 2))
        return (
            f"The lead is too large to be luck. With 95% confidence, {name} would be {low} to {high} percentage points "
            f"ahead of {rival} {elsewhere}."
        )
    if leader is best and not choice.equals:
        sure = f"With 95% confidence, no other {subject.noun} would be {within} ahead of {name} {elsewhere}."
    else:
        behind = names([row for row in (leader, *choice.equals) if row is not best])
        sure = f"With 95% confidence, {behind} would be less than {within} behind {best['arm']} {elsewhere}."
    prices = standings.prices(choice.core_hour_usd)
    if name in prices and min(prices.values()) < prices[name]:
        sure += f" Those that cost less are shown to be behind {best['arm']}, and may be over {within} behind."
    return sure


def _uncertainty(standings: Standings, choice: Choice, subject: Subject, elsewhere: str) -> str:
    """Says how open the nearest comparison is, and what would settle them all."""
    leader, best, rival = choice.leader, standings.candidates[0], choice.undecided[0]
    top, noun = leader if is_tie(leader, best) else best, subject.document_noun
    lead = standings.difference(top["arm"], rival["arm"])
    if not lead:
        return (
            f"That is too small a test to tell a real difference from luck. Test at least 10 unrelated {noun}s, and "
            "the report will say whether more are needed."
        )
    said = [_open_gap(top["arm"], rival["arm"], lead, elsewhere)]
    if top is not leader:
        said.insert(0, f"{leader['arm']} is shown to be within {points(standings.margin)} of {top['arm']}.")
    if more := more_documents(choice, subject):
        said.append(f"About {count(more, f'more {noun}')} would probably settle it, if the results stay as they are.")
    else:
        said.append(f"No practical number of {noun}s would settle it: it would take over {MAX_MORE_DOCUMENTS:,} more.")
    return " ".join(said)


def _open_gap(name: str, rival: str, lead: Difference, elsewhere: str) -> str:
    low, high = lead.bounds(ALPHA / 2)
    if low > 0:  # The interval is not corrected for the number of pairs, as the verdict is.
        return f"Among this many contenders, a lead the size of {name}'s over {rival} can come about by luck."
    doubt = "The difference may be luck" if lead.mean else "The tie may be luck"
    worst = f"{gap(low)} percentage points behind" if float(gap(low)) else "level with"
    return f"{doubt}: {elsewhere}, {name} could be anywhere from {worst} {rival} to {gap(high)} points ahead."


def left_out(standings: Standings, choice: Choice | None, subject: Subject) -> Iterator[str]:
    """Names the parsers that were not judged, and says why."""
    unjudged = [row for row in standings.parsers if not is_complete(row)]
    if choice and (incomplete := [row for row in unjudged if row["completion"] is not None]):
        text = f"Left out, for getting through less than {MIN_COMPLETE:.0%} of the test: {names(incomplete)}."
        scored = [row for row in incomplete if row["score"] is not None]
        if scored and (highest := max(scored, key=lambda row: row["score"]))["score"] > choice.leader["score"]:
            text += f" Even so, {highest['arm']} scored {_score(highest)}, so see why it fell short."
        yield text
    if absent := [row for row in unjudged if row["completion"] is None]:
        yield f"Left out, for not being tested on both kinds of file: {names(absent)}."
    if unable := [row for row in standings.unsupported if not row["reference"]]:
        work = "this kind of work" if "lane" in unable[0] else "this kind of file"
        yield f"Not tested, for not supporting {work}: {names(unable)}."
