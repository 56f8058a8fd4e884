"""What must hold after a round, whatever befell it. Each check yields a sentence for each breach."""

import itertools
import json
import math
from collections import Counter, defaultdict
from datetime import datetime

from tests.support.soak.faults import POLLED
from tests.support.soak.history import is_whole, records, values

ROUNDING_USD = 1e-9

_ACCURACY = ("score", "ci95", "tier", "completion", "buckets", "n", "unscored", "strike_precision", "strike_recall")
_MOST_COUNTED_PER_BILLED = 3
_MODEL_LOGS = {"reader": "answers", "judge": "verdicts"}

# No record is lost.


def same_accuracy(report, clean):
    found, wanted = _accuracy(report), _accuracy(clean)
    if differing := [name for name in wanted | found if found.get(name) != wanted.get(name)]:
        first = differing[0]
        yield f"{len(differing)} figures differ. {first} has {found.get(first)}, and should have {wanted.get(first)}."


def _accuracy(report):
    rows = {row["arm"]: [row[name] for name in _ACCURACY] for row in report["ranking"]}
    return rows | {(case["arm"], case["id"]): case["score"] for case in report["cases"]}


def nothing_torn(writes):
    """Each write is a whole object, and none changes or deletes a log's chunk."""
    first = {}
    for write in writes:
        key, data = write.key, write.data
        if data is not None and not is_whole(key, data):
            yield f"{key} is torn."
        elif key.endswith(".jsonl.gz") and "/exchanges/" not in key and first.setdefault(key, data) != data:
            yield f"{key} was deleted, or written over with other records."


def reads_back(writes, objects):
    """Each object holds the last write that the store confirmed, or one that may have landed after that."""
    by_key = defaultdict(list)
    for write in writes:
        by_key[write.key].append(write)
    for key, of_key in by_key.items():
        if confirmed := [write for write in of_key if write.stored_at]:
            latest = (write for write in of_key if not write.stored_at or write.stored_at >= confirmed[-1].sent_at)
            if objects.get(key) not in [write.data for write in latest]:
                yield f"{key} does not read back as it was written."


def replies_recorded(purchases, objects):
    """A model's reply must have a record, unless it was spoiled or its reader or judge was killed."""
    answers = [record for record in records(objects, "answers") if "usage" in record]
    recorded = Counter((record.get("answer"), record["usage"]["input_tokens"]) for record in answers)
    recorded.update(record.get("why") for record in records(objects, "verdicts"))
    delivered = Counter(one.receipt for one in purchases if one.receipt and not (one.spoiled or one.sender.killed_at))
    if lost := delivered - recorded:
        yield f"{lost.total()} replies of a model came whole to a service that lived, and have no record."


def deleted_or_said(left, report):
    """A result that stays at Azure must be one that the report warns of."""
    warnings = [row["warnings"] for row in report["ranking"] if row["arm"] == "azure"]
    if left and "could not be deleted" not in str(warnings):
        yield f"{len(left)} results were left at Azure without a warning."


# Nothing that is stored is bought twice. For vendors' jobs, see `claims.py`.


def no_reply_bought_twice(writes, objects):
    """No money is set aside, and spent, for an answer or a verdict that the store has confirmed by then."""
    granted_at = {one["id"]: _seconds(one["create_time"]) for one in records(objects, "allowances")}
    chunks = (write for write in writes if write.stored_at and write.key.split("/")[2] in _MODEL_LOGS.values())
    stored_at = {}
    for chunk in sorted(chunks, key=lambda write: write.stored_at):
        for record in values(chunk.key, chunk.data):
            if "failure" not in record["attempt"]:
                first = stored_at.setdefault(record["id"], chunk.stored_at)
                if granted_at.get(record["attempt"]["allowance_id"], 0) > first:
                    yield f"{record['id']} was bought again after it was stored, and is in {chunk.key}."


def _seconds(timestamp):
    return datetime.fromisoformat(timestamp).timestamp()


# No cap, budget or ceiling is passed, and the spend covers the bills.


def within(name, limit_usd, billed_usd):
    if billed_usd > limit_usd + ROUNDING_USD:
        yield f"{name} left ${limit_usd:.6f}, and the stand-ins billed ${billed_usd:.6f}."


def spend_covers_bills(spend, bills):
    for stage, billed in bills.items():
        if spend[f"{stage}_usd"] < billed - ROUNDING_USD:
            yield f"The {stage} stage counts ${spend[f'{stage}_usd']:.6f}, and was billed ${billed:.6f}."
    if (known := spend["total_usd"] - spend["assumed_usd"]) > sum(bills.values()) + ROUNDING_USD:
        yield f"${known:.6f} counts as known, and only ${sum(bills.values()):.6f} was billed."


def teams_pay_their_bills(teams, billed_usd, counted_usd):
    """`teams` are as `spend` gives them. The amounts are by team: the stand-ins' bills, and the sums of its boards."""
    spent_usd = {team["team"]: team["spent_usd"] for team in teams}
    for team, billed in billed_usd.items():
        spent, counted = spent_usd.get(team, 0), counted_usd[team]
        if spent < billed - 1e-6 or abs(spent - counted) > 1e-6:
            yield f"{team} has spent ${spent:.6f}. Its boards say ${counted:.6f}, and its bills ${billed:.6f}."


def spend_is_near_bills(counted_usd, billed_usd):
    """A spend far above the bill would stop honest runs at their cap.

    It is for the sum of many runs: in one, a single kill can catch calls in flight that are worth more than its bill.
    """
    if counted_usd > _MOST_COUNTED_PER_BILLED * billed_usd:
        yield f"${counted_usd:.2f} is counted, over {_MOST_COUNTED_PER_BILLED} times the bill of ${billed_usd:.2f}."


# No limit is passed, and no slot or reservation leaks.


def most_open(purchases):
    """The most jobs or calls that were open at once. A call that blocks ends with the process that made it."""
    changes = []
    for one in purchases:
        ends = [one.closed_at, None if one.place in POLLED else one.sender.killed_at]
        closed_at = min(filter(None, ends), default=math.inf)
        if closed_at > one.opened_at:
            changes += [(one.opened_at, 1), (closed_at, -1)]
    return max(itertools.accumulate(change for _, change in sorted(changes)), default=0)


def no_slot_taken(tables):
    """For when no run is at work."""
    for key, data in tables.items():
        table = json.loads(data)
        if left := [*table.get("slots", []), *table.get("queue", [])]:
            yield f"{key} still has slots that are taken or asked for: {left}."


def nothing_reserved(teams):
    """For when no run is at work."""
    for team in teams:
        if team["reserved_usd"]:
            yield f"{team['team']} has no run at work, and ${team['reserved_usd']:.6f} reserved."
