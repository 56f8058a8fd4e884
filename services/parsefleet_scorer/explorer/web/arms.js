// What may be said of an arm, and its name, badges and score as every page shows them.

import { badge, html } from "./dom.js";
import { marginInPoints, rate, rateRange } from "./format.js";
import { groupedBy, isPresent } from "./lists.js";

/** @type {<T extends {score: number | null}>(thing: T) => thing is Scored<T>} */
export function hasScore(thing) {
  return thing.score !== null;
}

/** @type {(data: Frame, arm: Figures) => boolean} */
export function isIncomplete(data, arm) {
  return [arm.completion, arm.coverage].some((share) => isPresent(share) && share < data.min_complete - 1e-9);
}

/**
 * Marks as best every arm that ties with the best. The data marks only one, which would break the tie by name.
 * @type {<T extends Arm>(data: Frame, arms: T[]) => T[]}
 */
export function withTiesMarked(data, arms) {
  const best = arms.find((arm) => arm.best);
  /** @param {Arm} arm */
  const ties = (arm) => arm.score === best?.score && !arm.reference && !isIncomplete(data, arm);
  return arms.map((arm) => ({ ...arm, best: ties(arm) }));
}

/**
 * The arms that no other matches or beats on both score and expense, least expensive first.
 * One contender is compared with nothing, and so makes no frontier. Nor do provisional scores.
 * @type {(data: Frame, arms: Arm[], expenseOf: Expense["of"]) => Arm[]}
 */
export function frontierOf(data, arms, expenseOf) {
  const contenders = arms.flatMap((arm) => {
    const expense = expenseOf(arm);
    return arm.reference || arm.score === null || expense === null || isIncomplete(data, arm)
      ? []
      : [{ arm, score: arm.score, expense }];
  });
  if (contenders.length < 2 || data.provisional) return [];
  /** @type {(a: (typeof contenders)[0], b: (typeof contenders)[0]) => boolean} */
  const beats = (a, b) => a.score >= b.score && a.expense <= b.expense && (a.score > b.score || a.expense < b.expense);
  return contenders
    .filter((contender) => !contenders.some((other) => beats(other, contender)))
    .sort((a, b) => a.expense - b.expense)
    .map(({ arm }) => arm);
}

/**
 * Timed arms by where they were timed. The key null has those timed in more than one place.
 * @type {<T extends Arm>(arms: T[]) => Map<string | null, T[]>}
 */
export function byEnvironment(arms) {
  return groupedBy(arms, (arm) => (arm.median_seconds === null ? [] : [arm.environment]));
}

/**
 * Whether the page shows prices. A lane's does only if some arm has one, since its cases may have no pages.
 * @type {(data: ExplorerData) => boolean}
 */
export function showsPrices(data) {
  return !data.lane || data.arms.some((arm) => arm.usd_per_1k_pages !== null);
}

/** @type {(arm: ExplorerArm, index: number) => boolean} */
export function losesPoints(arm, index) {
  const score = arm.scores[index];
  return score !== null && score < 1;
}

/** @type {(arm: Arm) => Child} */
export function armName(arm) {
  return html("bdi.name", {}, arm.arm);
}

/** @type {(data: Frame, arm: Arm) => Child} */
export function armBadges(data, arm) {
  return [
    arm.reference && badge("reference"),
    arm.recommended && badge("recommended", "good"),
    arm.best && badge("highest score"),
    arm.within_margin && !arm.best && badge(`within ${marginInPoints(data)}`),
    isIncomplete(data, arm) && badge("incomplete", "warning"),
  ];
}

/**
 * An arm's name at the top of its column. It is set upright where the names would not fit side by side.
 * @type {(data: Frame, arm: Arm) => Child}
 */
export function armHeading(data, arm) {
  const remark = arm.reference ? "reference" : isIncomplete(data, arm) && "incomplete";
  return html("span.arm-heading", { title: arm.arm }, armName(arm), remark && html("small", {}, remark));
}

/** @type {(data: Frame, arm: Arm) => string} */
export function markClasses(data, arm) {
  if (arm.reference) return "reference";
  return isIncomplete(data, arm) ? "incomplete" : "parser";
}

/** @type {(arm: Figures) => string} */
export function describeScore(arm) {
  return `${rate(arm.score)}${arm.ci95 ? ` (${rateRange(arm.ci95)})` : ""}, completion ${rate(arm.completion)}`;
}
