"""Holds the vendors' own books against a run's claims. Each check yields a sentence for each breach."""

from collections import Counter, defaultdict
from itertools import pairwise

from tests.support.soak.checks import ROUNDING_USD
from tests.support.soak.faults import IN_PARTS, POLLED
from tests.support.soak.history import records, values


class Claims:
    """A run has one repeat, so an arm and a document name a parse."""

    def __init__(self, purchases, writes, objects):
        self._bought, self._claims, self._charges = defaultdict(list), defaultdict(list), defaultdict(dict)
        """`_claims` has each write of a parse's claim, with its content."""
        self._kept = defaultdict(set)
        for purchase in purchases:
            if purchase.job:
                self._bought[purchase.place, purchase.document].append(purchase)
        self._records, parses = records(objects, "parses"), {}
        for record in self._records:
            parse = parses[record["id"]] = record["arm"], record["document_sha256"]
            attempt = record["attempt"]
            self._charges[parse][attempt["allowance_id"], attempt["end_time"]] = sum(attempt["charge"].values())
        for write in writes:
            if "/kept-" in write.key and write.stored_at:
                self._kept[write.key].add(write.data)
            if "/claims/" in write.key:
                parse = parses.get(write.key.rpartition("/")[2].removesuffix(".json"))
                self._claims[parse].append((write, *values(write.key, write.data)))

    def breaches(self):
        for check in (self._none_bought_twice, self._no_part_bought_twice, self._no_id_lost, self._each_counted):
            yield from check()

    def never_stored(self):
        """The jobs whose id reached no claim."""
        polled = (one for bought in self._bought.values() for one in bought if one.place in POLLED)
        return [one for one in polled if not one.job.polls and not self._writes_of_id(one)]

    def _none_bought_twice(self):
        for parse, bought in self._bought.items():
            if any(self._writes_of_id(one) for one in bought[:-1]):
                yield f"{parse} was bought again after its job's id had been stored."
            claims = self._claims[parse]
            parsed = (n for n, (write, claim) in enumerate(claims) if write.stored_at and _is_parsed(claim))
            until_parsed = claims[: next(parsed, len(claims)) + 1]
            most_of_a_part = max(Counter(one.job.part for one in bought).values())
            if most_of_a_part > len({claim["allowance"]["id"] for _, claim in until_parsed if claim["buying"]}):
                yield f"{parse} was bought after it was parsed, or with no claim and allowance of its own."

    def _no_part_bought_twice(self):
        """A part may be bought again only if its reply was spoiled, or its gateway was killed."""
        for parse, bought in self._bought.items():
            for part in {one.job.part for one in bought if one.place in IN_PARTS}:
                for first, second in pairwise(one for one in bought if one.job.part == part):
                    if not first.spoiled and not 0 < (first.sender.killed_at or 0) < second.opened_at:
                        yield f"A part of {parse} came back whole to a gateway that lived, and was bought again."
        for key, copies in self._kept.items():
            if len(copies) > 1:
                yield f"{key} was stored, and then bought again."

    def _no_id_lost(self):
        for one in (one for bought in self._bought.values() for one in bought if one.place in POLLED):
            if one.job.polls and not self._writes_of_id(one):
                yield f"{one.place}'s {one.job.id} was polled, and its id was never stored."
        for one in self.never_stored():
            if not one.spoiled and not one.sender.killed_at:
                yield f"{one.sender.name} lived, and lost the id of {one.place}'s {one.job.id}."

    def _each_counted(self):
        for parse, bought in self._bought.items():
            counted, billed = sum(self._charges[parse].values()), sum(one.job.usd for one in bought)
            if counted < billed - ROUNDING_USD:
                yield f"{parse} counts ${counted:.6f}, and was billed ${billed:.6f}."

    def _writes_of_id(self, purchase):
        """The confirmed writes of a claim that hold the job's id."""
        claims = self._claims[purchase.place, purchase.document]
        return [one for one, claim in claims if one.stored_at and claim["job_id"].split("/")[-1] == purchase.job.id]


def _is_parsed(claim):
    return bool(claim.get("record", {}).get("text_sha256"))
