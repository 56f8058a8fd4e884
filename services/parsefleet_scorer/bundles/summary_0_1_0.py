"""The sentences that 0.1.0 put on top of a board. They must never change.

`verify` writes them again for a bundle of that release, which could else be given any sentences at all.
"""

from collections.abc import Iterator, Sequence

from parsefleet.text.phrases import listed
from parsefleet_scorer.board.build import Board
from parsefleet_scorer.board.lanes import in_lane
from parsefleet_scorer.board.ranking import MIN_COMPLETE, Row, is_complete, is_supported
from parsefleet_scorer.render.wording import points, rate

VERSION = "0.1.0"


def summary(board: Board) -> list[str]:
    sentences = {name: _of_lane(lane.report["ranking"], lane.report["margin"]) for name, lane in board.lanes.items()}
    return [in_lane(name, " ".join(said)) for name, said in sentences.items()] if board.has_lanes else sentences[""]


def _of_lane(ranking: Sequence[Row], margin: float) -> list[str]:
    if not (unsupported := [row["arm"] for row in ranking if not is_supported(row)]):
        return _sentences(ranking, margin)
    if not (supported := list(filter(is_supported, ranking))):
        return ["No arm supports this lane."]
    among = "Of the arms that support it, " if len(supported) > 1 else ""
    return [*_sentences(supported, margin, among), f"Unsupported by {listed(unsupported)}."]


def _sentences(ranking: Sequence[Row], margin: float, among: str = "") -> list[str]:
    parsers = [row for row in ranking if not row["reference"]]
    choices = list(filter(is_complete, parsers))
    if not parsers:
        return ["This run has only references, so there is nothing to choose from."]
    has_lane = "lane" in parsers[0]  # There, a case that an arm did not complete can still have a score.
    if not choices:
        done = "completed" if has_lane else "was scored on"
        return [f"No arm {done} {MIN_COMPLETE:.0%} of the work, so none can be called the best."]
    best, *others = choices
    incomplete = [row["arm"] for row in parsers if not is_complete(row)]
    sentences = [("Of the arms that can be judged, " if incomplete else among) + _the_best(best, others)]
    if others:
        sentences += (_the_close if has_lane else _the_cheapest)(best, others, margin)
        sentences += _the_unknown(best, others, margin)
    if incomplete:
        done = "completed" if has_lane else "scored"
        sentences.append(
            f"Too incomplete to judge, with under {MIN_COMPLETE:.0%} of the work {done}: {listed(incomplete)}."
        )
    return sentences


def _the_best(best: Row, others: Sequence[Row]) -> str:
    score = rate(best["score"]) + (" (95% interval {:.1%} to {:.1%})".format(*best["ci95"]) if best["ci95"] else "")
    if not others:
        alone = "" if "lane" in best else ", and has no other arm to be held against"
        return f"{best['arm']} scores {score}{alone}."
    if tied := [row["arm"] for row in others if row["score"] == best["score"]]:
        return f"{listed([best['arm'], *tied])} share the highest score, {rate(best['score'])}."
    beats_all = all(row["arm"] in best["better_than"] for row in others)
    return f"{best['arm']} scores highest, at {score}{', and is shown to beat every other arm' if beats_all else ''}."


def _the_close(best: Row, others: Sequence[Row], margin: float) -> Iterator[str]:
    if close := [row["arm"] for row in others if row["within_margin"]]:
        yield f"Arms shown to be within {points(margin)} of {best['arm']}: {listed(close)}."


def _the_cheapest(best: Row, others: Sequence[Row], margin: float) -> Iterator[str]:
    close = [best, *(row for row in others if row["within_margin"])]
    priced = [row for row in close if row["usd_per_1k_pages"] is not None]
    within = f"shown to be within {points(margin)} of {best['arm']}"
    if len(close) == 1:
        yield f"No other arm is {within}" + (f", which costs {_price(best)}." if priced else ".")
    elif not priced:
        yield f"Arms {within}: {listed([row['arm'] for row in close[1:]])}."
    elif (cheapest := min(priced, key=lambda row: row["usd_per_1k_pages"])) is best:
        yield f"{best['arm']} costs {_price(best)}, and no priced arm that is {within} costs less."
    else:
        against = f", against {_dollars(best['usd_per_1k_pages'])}" if best in priced else ""
        which = "arm" if len(priced) == len(close) else "priced arm"
        yield f"The cheapest {which} {within} is {cheapest['arm']}, at {_price(cheapest)}{against}."
    for row in close:
        if row["usd_per_1k_pages"] is None:
            subject = row["arm"] if row is best or not priced else f"{row['arm']} is within that margin too. It"
            free = row["cost_basis"] == "compute_not_counted"
            yield f"{subject} {'sends no bill, but its compute is not counted' if free else 'has no known price'}."


def _the_unknown(best: Row, others: Sequence[Row], margin: float) -> Iterator[str]:
    if undecided := [
        row["arm"] for row in others if row["arm"] not in best["better_than"] and not row["within_margin"]
    ]:
        yield (
            f"The data cannot tell {listed(undecided, last='or')} from {best['arm']}. That is not parity: "
            f"{'it' if len(undecided) == 1 else 'each'} may be more than {points(margin)} worse."
        )
    groups: list[list[Row]] = []
    for row in (row for row in others if row["arm"] in best["better_than"] and not row["within_margin"]):
        if groups and not any(row["arm"] in higher["better_than"] for higher in groups[-1]):
            groups[-1].append(row)
        else:
            groups.append([row])
    if tied := [listed([row["arm"] for row in group]) for group in groups if len(group) > 1]:
        yield f"Further down, the data cannot tell apart {'; nor '.join(tied)}."


def _price(row: Row) -> str:
    own = " at your compute price" if row["cost_basis"] == "compute_price" else ""
    return f"{_dollars(row['usd_per_1k_pages'])} for 1,000 pages{own}"


def _dollars(usd: float) -> str:
    if usd == 0 or usd >= 1:
        return f"${usd:,.2f}"
    return f"${usd:.{4 if usd >= 0.001 else 6}f}" if usd >= 1e-6 else "under $0.000001"
