// Score against cost and against time, with what each chart leaves out said beside it.

import { armName, byEnvironment, frontierOf, hasScore, isIncomplete, showsPrices } from "./arms.js";
import { legend, legendLine, legendMarker, legendWhisker, MARKER_SHAPES } from "./chart.js";
import { hint, html, isolated, joined } from "./dom.js";
import { dollars, fixed, seconds } from "./format.js";
import { scatterChart } from "./scatter.js";

const FRONTIER_MEANING =
  "A parser is on the frontier if no other scored as well for less, or better for the same. " +
  "That goes by the scores as measured: where intervals overlap, another run could change it.";

const plainNumber = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 6 }).format;

/** @type {Expense} */
const COST = {
  title: "Price per 1,000 pages",
  of: (arm) => arm.usd_per_1k_pages,
  text: (usd) => `${dollars(usd)} per 1,000 pages`,
  tick: (usd) => `$${Number.isInteger(usd) || usd < 0.01 ? plainNumber(usd) : fixed(usd, 2)}`,
  whyMissing: () => "cost unknown",
};

/** @type {Expense} */
const TIME = {
  title: "Median parse time",
  of: (arm) => arm.median_seconds,
  text: seconds,
  whyMissing: () => "not timed",
  tick: (value) => `${plainNumber(value)} s`,
};

/** @type {(data: ExplorerData, arms: Arm[], filtered: boolean) => Child} */
export function tradeoffs(data, arms, filtered) {
  const scored = arms.filter(hasScore);
  const references = scored.filter((arm) => arm.reference);
  const parsers = scored.filter((arm) => !arm.reference);
  if (!parsers.length) return html("p.empty", {}, "No parser has a score, so there is nothing to draw.");
  const environments = [...byEnvironment(parsers)];
  const compared = timedTogether(parsers);
  const unranked = parsers.filter((arm) => !compared.some(([, timed]) => timed.includes(arm)));
  const unscored = arms.filter((arm) => arm.score === null);
  return [
    hint(
      data.provisional ? "The scores are provisional, so no parser is marked as better value." : FRONTIER_MEANING,
      filtered && html("b", {}, " Scores follow the filter. Prices and times are the whole run’s."),
    ),
    html(
      "div.figures",
      {},
      showsPrices(data) && tradeoffFigure(data, scored, COST, `${data.headline} against cost`),
      compared.map(([environment, timed]) =>
        tradeoffFigure(data, [...timed, ...references], TIME, `${data.headline} against time`, environment),
      ),
    ),
    legend([
      !data.provisional && legendMarker("frontier", MARKER_SHAPES.frontier, "On the frontier"),
      legendMarker("parser", MARKER_SHAPES.parser, data.provisional ? "Parser" : "Other parser"),
      parsers.some((arm) => isIncomplete(data, arm)) &&
        legendMarker("incomplete", MARKER_SHAPES.incomplete, "Incomplete, so kept off the frontier"),
      legendWhisker(),
      references.length > 0 && legendLine("reference", "Reference"),
    ]),
    environments.length > 1 && hint("Times from different environments are not ranked against each other."),
    unranked.length > 0 && hint("Not ranked by time: ", joined(unranked.map(whyTimeIsUnranked), "; "), "."),
    unscored.length > 0 && hint("Not drawn, for want of a score: ", joined(unscored.map(armName)), "."),
  ];
}

/** @type {<T extends Arm>(arms: T[]) => [string | null, T[]][]} */
export function timedTogether(arms) {
  return [...byEnvironment(arms)].filter(([environment, timed]) => environment !== null && timed.length > 1);
}

/** @type {(data: Frame, arms: Scored<Arm>[], expense: Expense, title: string, environment?: string | null) => Child} */
function tradeoffFigure(data, arms, expense, title, environment = null) {
  const frontier = frontierOf(data, arms, expense.of);
  const verdict = frontier.length
    ? ["Frontier: ", joined(frontier.map(armName)), "."]
    : `No frontier: fewer than two complete parsers have a ${expense === COST ? "price" : "time"}.`;
  return html(
    "figure",
    {},
    html(
      "figcaption",
      {},
      html("h3", {}, title, environment !== null && html("small", {}, " ", isolated(environment))),
      !data.provisional && html("p.hint.verdict", {}, verdict),
    ),
    scatterChart(data, arms, expense, frontier),
  );
}

/** @type {(arm: Arm) => Child} */
function whyTimeIsUnranked(arm) {
  if (arm.median_seconds === null) return [armName(arm), " (not timed)"];
  const where = arm.environment === null ? "mixed environments" : "alone in its environment";
  return [armName(arm), ` (${seconds(arm.median_seconds)}, ${where})`];
}
