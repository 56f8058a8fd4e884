"""Words the answer on a folder without labels: before its review, during it, and afterwards.

The recommendation is about the folder itself. What to expect on other documents is said apart, and can be less sure.
"""

from collections.abc import Iterator, Sequence

from parsefleet.text.phrases import count, listed
from parsefleet_scorer.board import summary
from parsefleet_scorer.board.choice import Choice
from parsefleet_scorer.board.cost_and_time import Cost
from parsefleet_scorer.board.folder_choice import FolderStandings
from parsefleet_scorer.board.ranking import MIN_COMPLETE, Row
from parsefleet_scorer.board.review_progress import ReviewProgress
from parsefleet_scorer.board.statements import Part, Statement
from parsefleet_scorer.board.summary import Subject
from parsefleet_scorer.render.wording import gap, points, rate
from parsefleet_scorer.stats.intervals import ALPHA
from parsefleet_suites.suite import Column, Review

BLIND_SPOT = (
    "This method cannot see whatever every parser missed. A score counts only what at least one of them found, so all "
    "may be too high."
)
WEAK_BY = 0.05
"""How far a parser is behind the best at something, such as tables, to be called weak at it."""

_NAMED = 8
_UNREAD_NAMED = 3


def statements(
    standings: FolderStandings,
    choice: Choice | None,
    subject: Subject,
    progress: ReviewProgress,
    aspects: Sequence[Column],
) -> list[Statement]:
    """The whole answer. Its first statement is the choice, or says that there is none yet."""
    review, found = standings.review, verdict(standings, choice, subject)
    said = [Statement("choice", [_headline(standings, choice, subject)])]
    if progress.next_step != "stop" or found == "undecided":
        said.append(Statement("next", [f"{progress.headline} {progress.detail}"]))
    if progress.command:
        said.append(Statement("command", [progress.command]))
    said.append(Statement("tested", [f"{_tested(standings)} {subject.meaning}"]))
    if choice and choice.runner_up and found not in ("too_early", "undecided"):
        said += [
            Statement("cost", list(summary.leaders_figures(standings, choice, subject))),
            Statement("runner_up", list(summary.runners_up_figures(standings, choice, choice.runner_up, subject))),
            Statement("certainty", [_on_this_folder(standings, choice, choice.runner_up)]),
            Statement("certainty", [_elsewhere(standings, choice.leader, choice.runner_up, subject)]),
        ]
    elif len(scored := [row for row in standings.parsers if row["score"] is not None]) > 1:
        said.append(Statement("order", [_order(scored, review), *_costs(scored)]))
        if choice and found == "undecided":
            said.append(Statement("certainty", [_open_lead(standings, choice)]))
    if weak := _weaknesses(standings, aspects):
        said.append(Statement("weak", [weak]))
    if answers := " ".join(_answers(review)):
        said.append(Statement("answers", [answers]))
    left_out = _incomplete(standings) if review.is_provisional else summary.left_out(standings, choice, subject)
    caveats = [*_failures(standings, subject), *left_out, *_families(review)]
    return [*said, *(Statement("caveat", [text]) for text in [*caveats, BLIND_SPOT, *subject.caveats])]


def verdict(standings: FolderStandings, choice: Choice | None, subject: Subject) -> str:
    """As on any board, but that agreement alone gives no verdict on two parsers or more."""
    if len(standings.parsers) == 1 and not subject.too_early:
        return "only_one"
    if standings.review.is_provisional and choice:
        return "too_early"
    return summary.verdict(standings, choice, subject)


def _headline(standings: FolderStandings, choice: Choice | None, subject: Subject) -> str:
    found = verdict(standings, choice, subject)
    if found == "only_one" and len(standings.parsers) == 1:
        return f"Only {standings.parsers[0]['arm']} was tested. Without labels, a second parser is needed to score it."
    if found == "too_early" and not subject.too_early:
        return "No winner yet: the order is provisional until the parsers' disagreements are reviewed."
    if not choice:
        return summary.headline(standings, choice, subject)
    name, within = choice.leader["arm"], points(standings.margin, "percentage point")
    match found:
        case "undecided":
            return f"No winner yet: it could still be {summary.names([choice.leader, *choice.undecided], 'or')}."
        case "most_accurate":
            most = "more" if len(standings.parsers) == 2 else "most"
            judged = len(standings.candidates) if len(standings.candidates) > 1 else len(standings.parsers)
            which = "tested" if judged == len(standings.parsers) else "that could be judged"
            return f"Use {name}: on this folder, it is the {most} accurate of the {count(judged, 'parser')} {which}."
        case "cheapest":
            return f"Use {name}: on this folder, it is the cheapest parser within {within} of the most accurate."
        case "either":
            rows = [choice.leader, *choice.equals]
            on_price = ", whichever costs you less" if any(row["cost_gap"] for row in rows) else ""
            either = summary.names(rows, "or")
            return f"Use {either}{on_price}: on this folder, each is within {within} of the most accurate."
        case _:
            return summary.headline(standings, choice, subject)


def _tested(standings: FolderStandings) -> str:
    review, parsers = standings.review, len(standings.parsers)
    tested = f"{count(parsers, 'parser')} {'was' if parsers == 1 else 'were'} tested on"
    pages, documents = count(review.pages, "page"), count(review.documents, "document")
    if review.pages >= review.folder_pages:
        return f"{tested} the whole folder: {pages} in {documents}."
    whole = count(review.folder_pages, "page")
    whole += f" in {count(review.folder_documents, 'document')}" if review.folder_documents else ""
    return f"{tested} {pages} of {documents}, drawn at random from the folder's {whole}."


def _order(rows: Sequence[Row], review: Review) -> str:
    order = listed([f"{row['arm']} ({rate(row['score'])})" for row in rows], _NAMED)
    if not review.is_provisional:
        return f"The order so far is {order}."
    mostly = "mostly " if review.answers or review.model_answers else ""
    basis = "a model's answers and the parsers' agreement" if review.model_answers else "how far the parsers agree"
    return f"The provisional order is {order}. It rests {mostly}on {basis}, and several can agree on a mistake."


def _costs(rows: Sequence[Row]) -> Iterator[Part]:
    costs = [(row["arm"], cost) for row in rows if (cost := Cost.of(row))]
    for place, (name, cost) in enumerate(costs[:_NAMED]):
        if not place:
            yield from (" At ", *summary.volume(), f", {name} costs ", cost)
        else:
            yield from (f"{' and' if place == len(costs) - 1 else ','} {name} ", cost)
    if costs:
        yield "."
        yield from summary.cost_basis(rows, "parser")


def _open_lead(standings: FolderStandings, choice: Choice) -> str:
    name, rival = choice.leader["arm"], choice.undecided[0]["arm"]
    return f"On this folder, {name} could be {_range(*standings.lead(name, rival).bounds, rival)}."


def _on_this_folder(standings: FolderStandings, choice: Choice, runner_up: Row) -> str:
    name, rival, review = choice.leader["arm"], runner_up["arm"], standings.review
    low, high = standings.lead(name, rival).bounds
    if choice.verdict != "most_accurate":
        chosen = summary.names([choice.leader, *choice.equals], "or")
        shown = f"no parser is {points(standings.margin)} ahead of {chosen}"
    elif gap(low) == gap(high):
        shown = f"{name} is {gap(low)} percentage points ahead of {rival}"
    else:
        shown = f"{name} is {gap(low)} to {gap(min(high, 1))} percentage points ahead of {rival}"
    unseen = ["the questions that were not asked"] if review.open_items else []
    unseen += ["the pages that were not drawn"] if review.pages < review.folder_pages else []
    if not unseen:
        return f"On this folder, {shown}."
    return f"With 95% confidence, {shown} on this folder. That allows for {listed(unseen)}."


def _elsewhere(standings: FolderStandings, leader: Row, rival: Row, subject: Subject) -> str:
    """What the intervals and the tiers are about, which the folder's own result does not promise."""
    others = f"other {subject.document_noun}s like these"
    if not (lead := standings.difference(leader["arm"], rival["arm"])):
        return f"The folder is too small to say how they would do on {others}."
    low, high = lead.bounds(ALPHA / 2)
    if rival["arm"] in leader["better_than"]:
        return f"On {others}, expect it to be {gap(low)} to {gap(high)} points ahead."
    tier = " The tiers are about those, so the two share one." if leader["tier"] == rival["tier"] else ""
    return f"Less is known of {others}: on them, {leader['arm']} could be {_range(low, high, rival['arm'])}.{tier}"


def _range(low: float, high: float, rival: str) -> str:
    low, high = max(low, -1), min(high, 1)
    if low > 0:
        return f"{gap(low)} to {gap(high)} points ahead of {rival}"
    if high < 0:
        return f"{gap(high)} to {gap(low)} points behind {rival}"
    worst = f"{gap(low)} points behind" if float(gap(low)) else "level with"
    return f"anywhere from {worst} {rival} to {gap(high)} points ahead"


def _weaknesses(standings: FolderStandings, aspects: Sequence[Column]) -> str:
    """Names what each parser does clearly worse than another does."""
    rows = standings.candidates
    tops = {column: max((row[column.key] or 0 for row in rows), default=0) for column in aspects}
    verb = "looks" if standings.review.is_provisional else "is"
    said: list[str] = []
    for row in rows:
        behind = {column: top - row[column.key] for column, top in tops.items() if row[column.key] is not None}
        worst_first = sorted((column for column in behind if behind[column] >= WEAK_BY), key=lambda key: -behind[key])
        if weak := [f"{column.title.lower()} ({rate(row[column.key])})" for column in worst_first]:
            said.append(f"{row['arm']}{'' if said else f' {verb} weak'} at {listed(weak)}")
    if not said:
        return ""
    more = [f"and {len(said) - _NAMED:,} more, as the table shows"] if len(said) > _NAMED else []
    opening = "Judged mostly by agreement" if standings.review.is_provisional else "Beside the best at each"
    # The review asks what moves the leaders apart, which can leave a whole kind without an answer.
    is_partial = standings.review.open_items and not standings.review.is_provisional
    doubt = " These are rough: what the review did not ask about is still judged by agreement." if is_partial else ""
    return f"{opening}, {'; '.join([*said[:_NAMED], *more])}.{doubt}"


def _answers(review: Review) -> Iterator[str]:
    if review.answers:
        yield f"The scores rest on {count(review.answers, 'yes-or-no answer')} by people."
    if review.unsure:
        yield f"On {count(review.unsure, 'question')}, they were unsure."
    if review.unsampled_answers:
        yield (
            f"Not counted in the sample: {count(review.unsampled_answers, 'answer')} to questions that were picked, "
            "or whose turn has not come in this run."
        )
    if not review.model_answers:
        return
    labelled = f"{count(review.model_answers, 'answer')} {'is' if review.model_answers == 1 else 'are'} model-labelled."
    if not review.model_checked:
        yield f"{labelled} No person has checked any, so how often the model errs is unknown."
    else:
        wrong = f"{review.model_wrong:,} ({review.model_wrong / review.model_checked:.0%})"
        yield f"{labelled} People checked {review.model_checked:,}, and the model was wrong on {wrong}."
        yield "The scores allow for that."


def _failures(standings: FolderStandings, subject: Subject) -> Iterator[str]:
    """Says what no parser could read, and then what only some could not."""
    noun, cases = subject.case_noun, next(iter(standings.cases.values()), [])
    unread = {id_ for case in cases if case.about.unread for id_ in case.about.documents}
    if unread:
        them, scans = ("it", "a scan or a picture") if len(unread) == 1 else ("them", "scans or pictures")
        yield (
            f"No parser read anything on {len(unread):,} of the {count(len(cases), noun)}, so the result says nothing "
            f"about {them}: {listed(sorted(unread), _UNREAD_NAMED)}. For {scans}, add a parser that has OCR, such as "
            "liteparse-ocr."
        )
    failed = {
        row["arm"]: len({document for group in row["failures"] for document in group["documents"]} - unread)
        for row in standings.parsers
    }
    if each := [f"{name} on {count(number, noun)}" for name, number in failed.items() if number]:
        yield f"{'Other failures' if unread else 'Failures'}, which score 0: {listed(each, _NAMED)}."


def _incomplete(standings: FolderStandings) -> Iterator[str]:
    if standings.candidates and (rows := [row for row in standings.parsers if row not in standings.candidates]):
        yield f"{summary.names(rows)} cannot win, for getting through less than {MIN_COMPLETE:.0%} of the test."


def _families(review: Review) -> Iterator[str]:
    for family in review.families:
        yield f"{listed(family, _NAMED)} read nearly the same words, or use one engine, so they share one vote."
