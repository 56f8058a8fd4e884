// The arms' figures over a selection of cases. A selection is a list of indexes into the data's cases.

import { counted } from "./format.js";
import { groupedBy, isPresent, required, sumOf } from "./lists.js";
import { interval, meanScore } from "./stats.js";

// As on the whole run's board, an arm with less of the fullest arm's coverage is listed last, whatever it scored.
const MIN_RANKED_COVERAGE = 0.5;

/** @type {(data: ExplorerData, selection: Iterable<number>, tag: number) => Map<string, number[]>} */
export function casesByValue(data, selection, tag) {
  return groupedBy(selection, (index) => new Set(data.cases[index].tags[tag]));
}

/**
 * What a selection's cases lie in, the smaller unit first: "10 documents" and "7 contracts", if some have drafts.
 * @type {(data: ExplorerData, selection: number[]) => string[]}
 */
export function unitsOf({ cases, case_noun, cluster_noun }, selection) {
  if (cluster_noun === case_noun) return [];
  const clusters = new Set(selection.map((index) => cases[index].cluster)).size;
  const documents = new Set(selection.flatMap((index) => cases[index].documents)).size;
  const hasDrafts = documents > clusters && ![case_noun, cluster_noun].includes("document");
  return [...(hasDrafts ? [counted(documents, "document")] : []), counted(clusters, cluster_noun)];
}

/** @type {(data: ExplorerData, arm: ExplorerArm, selection: number[]) => ScoredCase[]} */
export function scoredCases(data, arm, selection) {
  return selection
    .filter((index) => arm.scores[index] !== null)
    .map((index) => ({
      cluster: data.cases[index].cluster,
      score: required(arm.scores[index]),
      weight: arm.weights[index],
      items: arm.items[index],
    }));
}

/**
 * The share with a score, of the cases that should have one.
 * @type {(data: ExplorerData, arm: ExplorerArm, selection: number[]) => number}
 */
export function coverageOver(data, arm, selection) {
  const wanted = selection.filter((index) => !data.cases[index].optional);
  return wanted.filter((index) => arm.scores[index] !== null).length / Math.max(wanted.length, 1);
}

/**
 * The arms' figures over a selection, best first. What needs the whole run, such as tiers, is blanked.
 * @type {(data: ExplorerData, selection: number[]) => ExplorerArm[]}
 */
export function armsOver(data, selection) {
  const documents = new Set(selection.flatMap((index) => data.cases[index].documents));
  const arms = data.arms.map((arm) => {
    const cases = scoredCases(data, arm, selection);
    const completed = [...documents].map((index) => arm.completed[index]).filter(isPresent);
    return {
      ...arm,
      score: meanScore(cases),
      ci95: interval(cases, arm.doubt),
      coverage: selection.length ? coverageOver(data, arm, selection) : null,
      completion: completed.length ? sumOf(completed) / completed.length : null,
      failures: arm.failures.map((failure) => failureAmong(failure, documents)).filter(isPresent),
      tier: null,
      best: false,
      within_margin: false,
    };
  });
  const least = MIN_RANKED_COVERAGE * (Math.max(...arms.map((arm) => arm.coverage ?? 0)) || 1);
  /** @param {Arm} arm */
  const sparse = (arm) => (arm.coverage ?? 0) < least;
  return arms.sort((a, b) => Number(sparse(a)) - Number(sparse(b)) || (b.score ?? -1) - (a.score ?? -1));
}

/**
 * The part of a failure that is on these documents. Its count is not kept by document, and so becomes null.
 * @type {(failure: Failure, documents: Set<number>) => Failure | null}
 */
function failureAmong(failure, documents) {
  const among = failure.documents.filter((index) => documents.has(index));
  return among.length ? { ...failure, count: null, documents: among } : null;
}
