"""The lanes whose arms return ranked hits: retrieval and search."""

import math
from collections.abc import Iterable, Sequence

from parsefleet_suites.lab import urls
from parsefleet_suites.lab.expectations import RetrievalExpected, SearchExpected
from parsefleet_suites.lab.inputs import RetrievalInput, SearchInput
from parsefleet_suites.lab.marks import Marks, share
from parsefleet_suites.lab.observations import Retrieval, Search


def mark_retrieval(marks: Marks, given: RetrievalInput, expected: RetrievalExpected) -> None:
    payload = marks.completed_with(Retrieval)
    ids, unwanted = [hit.identity for hit in payload.results], expected.expected_empty and bool(payload.results)
    marks.check("results.expected_empty", not unwanted, [], ids)
    marks.metrics["recall_at_k"] = recall = _rank(marks, ids, set(expected.relevant_ids), given.max_results)
    marks.check("results.recall", recall == 1, expected.relevant_ids, ids)
    forbidden = sorted(set(ids) & set(expected.forbidden_ids))
    marks.check("results.forbidden", not forbidden, [], forbidden)
    marks.metrics.update(result_count=len(ids), index_bytes=payload.index_bytes)
    if marks.strict and unwanted:
        marks.metrics["ndcg"] = 0.0


def mark_search(marks: Marks, given: SearchInput, expected: SearchExpected) -> None:
    hits = marks.completed_with(Search).results
    found = [urls.comparable(hit.url or hit.identity) for hit in hits]
    relevant = set(map(urls.comparable, expected.relevant_urls))
    recall = _rank(marks, found, relevant, given.max_results)
    marks.check("results.url_recall", recall == 1, expected.relevant_urls, found)
    counted = list(zip(found, hits, strict=True))[: given.max_results if marks.strict else None]
    hosts = sorted({urls.host_of(url) for url, _ in counted})
    domains = share(domain in hosts for domain in set(map(str.lower, expected.relevant_domains)))
    marks.check("results.domain_coverage", domains == 1, expected.relevant_domains, hosts)
    haystack = marks.haystack("\n".join(f"{hit.url or hit.identity} {hit.title} {hit.excerpt}" for _, hit in counted))
    seen = [term for term in expected.required_identifiers if haystack.has(term)]
    identifiers = share(term in seen for term in expected.required_identifiers)
    marks.check("results.identifier_coverage", identifiers == 1, expected.required_identifiers, seen)
    marks.metrics.update(url_recall_at_k=recall, domain_coverage=domains, identifier_coverage=identifiers)


def _rank(marks: Marks, hits: Sequence[str], relevant: set[str], limit: int) -> float:
    """Notes MRR and nDCG, and gives the recall. Strictly, a hit counts once, and only within the limit."""
    if marks.strict:
        marks.at_most("results.maximum", len(hits), limit)
        marks.at_most("results.repeated", len(hits) - len(set(hits)), 0)
        hits = hits[:limit]
        ranks = sorted(hits.index(one) + 1 for one in relevant.intersection(hits))
    else:
        ranks = [rank for rank, hit in enumerate(hits, 1) if hit in relevant]
    ideal = _gain(range(1, 1 + min(len(relevant), limit if marks.strict else len(hits))))
    marks.metrics.update(mrr=1 / ranks[0] if ranks else 0.0, ndcg=_gain(ranks) / ideal if ideal else 1.0)
    return share(one in hits for one in relevant)


def _gain(ranks: Iterable[int]) -> float:
    return math.fsum(1 / math.log2(rank + 1) for rank in ranks)
