// A score and its interval over some of the cases. This repeats stats/intervals.py, and a test compares them.

import { groupedBy, sumOf } from "./lists.js";

const ALPHA = 0.05;
const Z_95_PERCENT = 1.959963984540054;

/** @type {(cases: ScoredCase[]) => number | null} */
export function meanScore(cases) {
  const weight = sumOf(cases, (row) => row.weight);
  return weight ? sumOf(cases, ({ weight, score }) => weight * score) / weight : null;
}

/**
 * The 95% Korn-Graubard interval: Clopper-Pearson on an effective sample size. Null with fewer than two clusters.
 * An estimated score's `doubt` widens it, as an independent error does.
 * @type {(cases: ScoredCase[], doubt?: number) => Interval | null}
 */
export function interval(cases, doubt = 0) {
  const scored = cases.filter((row) => row.weight);
  const mean = meanScore(scored) ?? 0;
  const weight = sumOf(scored, (row) => row.weight);
  const clusters = [...groupedBy(scored, (row) => [row.cluster]).values()].map((members) => ({
    share: sumOf(members, (row) => row.weight) / weight,
    residual: sumOf(members, (row) => row.weight * (row.score - mean)) / weight,
  }));
  if (clusters.length < 2) return null;
  const effectiveClusters = 1 / sumOf(clusters, ({ share }) => share ** 2);
  const items = 1 / sumOf(scored, (row) => (row.weight / weight) ** 2 / row.items);
  const variance = sumOf(clusters, ({ share, residual }) => residual ** 2 / (1 - share));
  let size = maxEffectiveSize(items, clusters.length, effectiveClusters);
  if (variance > 0) {
    const widening = (Z_95_PERCENT / criticalT(clusters.length - 1, ALPHA)) ** 2;
    size = Math.min(size, Math.max(((mean * (1 - mean)) / variance) * widening, effectiveClusters));
  }
  const [low, high] = clopperPearson(Math.max(mean, 0), size);
  if (!doubt) return [low, high];
  const [below, above] = [mean - low, high - mean].map((side) => Math.hypot(side, Z_95_PERCENT * doubt));
  return [Math.max(mean - below, 0), Math.min(mean + above, 1)];
}

/**
 * The most independent trials that these cases can be worth.
 * @type {(items: number, clusters: number, effectiveClusters: number) => number}
 */
function maxEffectiveSize(items, clusters, effectiveClusters) {
  const correlation = Math.min(Math.max(2 / clusters, 1 / effectiveClusters), 1);
  return 1 / ((1 - correlation) / items + correlation / effectiveClusters);
}

/** @type {(mean: number, size: number) => Interval} */
function clopperPearson(mean, size) {
  const [passed, failed] = [size * mean, size * (1 - mean)];
  return [
    mean > 0 ? betaQuantile(passed, failed + 1, ALPHA / 2) : 0,
    mean < 1 ? betaQuantile(passed + 1, failed, 1 - ALPHA / 2) : 1,
  ];
}

// The rest are the quantiles that Python takes from scipy.special.

/**
 * Stirling's series, after stepping up to where it is exact to a double.
 * @type {(x: number) => number}
 */
function logGamma(x) {
  let steps = 1;
  for (; x < 15; x++) steps *= x;
  const series = [1 / 1188, -1 / 1680, 1 / 1260, -1 / 360, 1 / 12].reduce((sum, term) => sum / (x * x) + term) / x;
  return (x - 0.5) * Math.log(x) - x + Math.log(2 * Math.PI) / 2 + series - Math.log(steps);
}

/**
 * The regularized incomplete beta function. Its continued fraction converges quickly only below the mean.
 * @type {(a: number, b: number, x: number) => number}
 */
function betaProbability(a, b, x) {
  if (x <= (a + 1) / (a + b + 2)) return betaLowerTail(a, b, x);
  return 1 - betaLowerTail(b, a, 1 - x);
}

/** @type {(a: number, b: number, x: number) => number} */
function betaLowerTail(a, b, x) {
  /** @param {number} value */
  const nonZero = (value) => value || 1e-300;
  let [fraction, numerators, denominators] = [1, 1, 0];
  for (let step = 1; step < 20000; step++) {
    const m = Math.floor(step / 2);
    const term = (x * (step % 2 ? -(a + m) * (a + b + m) : m * (b - m))) / ((a + step - 1) * (a + step));
    denominators = 1 / nonZero(1 + term * denominators);
    numerators = nonZero(1 + term / numerators);
    fraction *= numerators * denominators;
    if (Math.abs(numerators * denominators - 1) < 1e-15) break;
  }
  const logFront = logGamma(a + b) - logGamma(a) - logGamma(b) + a * Math.log(x) + b * Math.log1p(-x);
  return Math.exp(logFront) / (a * fraction);
}

/** @type {(a: number, b: number, probability: number) => number} */
function betaQuantile(a, b, probability) {
  let [low, high] = [0, 1];
  for (let step = 0; step < 53; step++) {
    const middle = (low + high) / 2;
    if (betaProbability(a, b, middle) < probability) low = middle;
    else high = middle;
  }
  return high; // It stays 1 where the quantile rounds to that, as in Python.
}

/**
 * The value of Student's t that leaves this much in the two tails together.
 * @type {(degreesOfFreedom: number, tails: number) => number}
 */
function criticalT(degreesOfFreedom, tails) {
  const x = betaQuantile(degreesOfFreedom / 2, 0.5, tails);
  return Math.sqrt((degreesOfFreedom * (1 - x)) / x);
}
