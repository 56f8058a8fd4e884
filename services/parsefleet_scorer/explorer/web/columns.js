// The columns that the boards share. Each function returns a Column for rows that are arms.

import { armBadges, armName, byEnvironment, markClasses } from "./arms.js";
import { chosenAssumptions } from "./assumptions.js";
import { scoreAxis } from "./axes.js";
import { html, isolated, joined, screenReaderText, svg } from "./dom.js";
import {
  CENTS,
  capitalized,
  chosenRate,
  counted,
  decimalsFor,
  dollars,
  figure,
  fixed,
  rate,
  rateRange,
  seconds,
  UNKNOWN,
} from "./format.js";
import { groupedBy, isPresent, sumOf } from "./lists.js";

const UPRIGHT_FROM_ARMS = 8;
/** @type {Partial<Record<Arm["cost_basis"], string>>} */
const COST_BASES = { compute_price: "your price", cpu_time: "estimate" };

/** @type {() => Column<Arm>} */
export function tierColumn() {
  return {
    key: "tier",
    title: "Tier",
    classes: "tier",
    value: (arm) => arm.tier ?? null,
    cell: (arm) => html("span.tier-mark", {}, arm.tier ?? UNKNOWN),
  };
}

/** @type {(data: Frame, badgesOf?: (arm: Arm) => Child) => Column<Arm>} */
export function armColumn(data, badgesOf) {
  return {
    key: "arm",
    title: capitalized(data.noun),
    classes: "arm",
    names: true,
    value: (arm) => arm.arm,
    cell: (arm) => [armName(arm), badgesOf ? badgesOf(arm) : armBadges(data, arm)],
  };
}

/** @type {(title: string) => Column<Arm>} */
export function scoreColumn(title) {
  return {
    key: "score",
    title,
    classes: "figure score",
    descending: true,
    value: (arm) => arm.score,
    cell: (arm) => rate(arm.score),
  };
}

/** @type {() => Column<Arm>} */
export function intervalColumn() {
  return {
    key: "interval",
    title: "95% interval",
    classes: "figure interval",
    descending: true,
    value: (arm) => arm.ci95?.[0] ?? null,
    cell: (arm) => rateRange(arm.ci95),
  };
}

/**
 * The intervals drawn on one scale. They repeat the figures beside them, so a screen reader is spared them.
 * @type {(data: Frame, arms: Arm[]) => Column<Arm>}
 */
export function intervalPlotColumn(data, arms) {
  const axis = scoreAxis(arms, 0, 100, 5);
  /** @param {number} value */
  const at = (value) => `${axis.at(value)}%`;
  /** @param {Child[]} marks */
  const strip = (...marks) => svg("svg.strip", { "aria-hidden": "true" }, marks);
  /** @param {Arm} arm */
  const drawn = (arm) =>
    strip(
      axis.ticks.map((tick) => svg("line.grid", { x1: at(tick), x2: at(tick), y1: 0, y2: "100%" })),
      svg(
        "g",
        { class: markClasses(data, arm) },
        arm.ci95 && svg("line.span", { x1: at(arm.ci95[0]), x2: at(arm.ci95[1]), y1: "50%", y2: "50%" }),
        arm.score !== null && svg("line.estimate", { x1: at(arm.score), x2: at(arm.score), y1: "14%", y2: "86%" }),
      ),
    );
  const ticks = strip(axis.ticks.map((tick) => svg("text.tick.middle", { x: at(tick), y: "75%" }, chosenRate(tick))));
  return { key: "plot", title: screenReaderText("The interval, drawn"), aside: ticks, classes: "plot", cell: drawn };
}

/** @type {() => Column<Arm>} */
export function completionColumn() {
  return {
    key: "completion",
    title: "Completion",
    label: "Completion",
    classes: "figure completion",
    descending: true,
    value: (arm) => arm.completion,
    cell: (arm) => [
      rate(arm.completion),
      arm.score !== null && (arm.coverage ?? 0) < 1 && html("small", {}, `${rate(arm.coverage)} scored`),
      failureReasons(arm.failures ?? []).map((reason) => html("small.failure", {}, reason)),
    ],
  };
}

/** @type {(failures: Failure[]) => string[]} */
function failureReasons(failures) {
  const groups = groupedBy(failures, ({ stage, reason }) => [`${stage}: ${reason.replaceAll("_", " ")}`]);
  return [...groups].map(([cause, group]) => {
    if (group[0].count !== null)
      return `${cause}\u00a0×\u00a0${fixed(
        sumOf(group, ({ count }) => count ?? 0),
        0,
      )}`;
    return `${cause}, ${counted(new Set(group.flatMap(({ documents }) => documents)).size, "document")}`;
  });
}

/** @type {(arms: Arm[], aside?: Child) => Column<Arm>} */
export function priceColumn(arms, aside) {
  const decimals = decimalsFor(arms.map((arm) => arm.usd_per_1k_pages));
  return {
    key: "price",
    title: "Per 1,000 pages",
    label: "1,000 pages",
    aside,
    classes: "figure price",
    value: (arm) => arm.usd_per_1k_pages,
    cell: (arm) => (arm.usd_per_1k_pages === null ? noCost(arm) : dollars(arm.usd_per_1k_pages, decimals)),
  };
}

/**
 * Its rows must be `repriced`.
 * @type {(data: Frame) => Column<Arm>}
 */
export function billColumn(data) {
  /** @param {Arm} arm */
  const basis = (arm) => COST_BASES[arm.cost_basis] && html("small", {}, COST_BASES[arm.cost_basis]);
  return {
    key: "bill",
    title: "A month",
    label: "A month",
    aside: html("small", {}, `at ${counted(chosenAssumptions(data).pages, "page")}`),
    classes: "figure bill",
    value: (arm) => arm.monthly_usd,
    cell: (arm) => (arm.monthly_usd === null ? noCost(arm) : [dollars(arm.monthly_usd, CENTS), basis(arm)]),
  };
}

/** @type {(arm: Arm) => Child} */
function noCost(arm) {
  return html("span.excuse", {}, arm.reference || arm.completion === null ? UNKNOWN : "unknown");
}

/**
 * The median time. Times sort only within their environment.
 * @type {(arms: Arm[], aside?: Child) => Column<Arm>}
 */
export function timeColumn(arms, aside) {
  const letters = environmentLetters(arms);
  return {
    key: "time",
    title: "Median time",
    label: "Median time",
    aside,
    classes: "figure time",
    value: (arm) => (arm.environment === null ? null : arm.median_seconds),
    group: (arm) => letters.get(arm.environment),
    cell: (arm) => timeOf(arm, arm.median_seconds, letters),
  };
}

/**
 * A column that the suite adds. Its times and prices are treated as the board's are.
 * @type {(data: ExplorerData, column: SuiteColumn) => Column<ExplorerArm>}
 */
export function suiteColumn(data, { key, title, kind }) {
  /** @param {ExplorerArm} arm */
  const amountOf = (arm) => arm.columns[key] ?? null;
  const column = { key: `suite ${key}`, title, classes: "figure", descending: kind === "rate", value: amountOf };
  if (kind === "seconds") {
    const letters = environmentLetters(data.arms);
    return {
      ...column,
      value: (arm) => (arm.environment === null ? null : amountOf(arm)),
      group: (arm) => letters.get(arm.environment),
      cell: (arm) => timeOf(arm, amountOf(arm), letters),
    };
  }
  const decimals = decimalsFor(data.arms.map(amountOf));
  /** @param {number | null} amount */
  const written = (amount) => (kind === "usd" && amount !== null ? dollars(amount, decimals) : figure(amount, kind));
  return { ...column, cell: (arm) => written(amountOf(arm)) };
}

/**
 * A letter for each environment in which arms were timed. Empty if there is only one.
 * @type {(arms: Arm[]) => Map<string | null, string>}
 */
function environmentLetters(arms) {
  const environments = [...byEnvironment(arms).keys()];
  if (environments.length < 2) return new Map();
  /** @param {number} index */
  const letter = (index) => (index < 26 ? String.fromCharCode(97 + index) : `#${index + 1}`);
  return new Map(environments.filter(isPresent).map((environment, index) => [environment, letter(index)]));
}

/** @type {(arm: Arm, value: number | null, letters: Map<string | null, string>) => Child} */
function timeOf(arm, value, letters) {
  if (value === null) return UNKNOWN;
  if (arm.environment === null) return [seconds(value), html("small", {}, "mixed environments")];
  const letter = letters.get(arm.environment);
  return [seconds(value), letter && html("sup", { title: arm.environment }, letter)];
}

/** @type {(arms: Arm[]) => Child} */
export function environmentKey(arms) {
  const places = [...environmentLetters(arms)].map(([name, letter]) => [` (${letter}) `, isolated(name ?? "")]);
  if (!places.length) return null;
  return html("li", {}, html("b", {}, "Times "), "compare only within one environment:", joined(places, ";"), ".");
}

/** @type {(data: ExplorerData) => string} */
export function matrixClasses(data) {
  return data.arms.length >= UPRIGHT_FROM_ARMS ? "matrix upright" : "matrix";
}
