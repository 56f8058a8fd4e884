// The page for several runs. Each series has a section of its own, since only its runs can be compared.

import { armName, describeScore, hasScore, isIncomplete } from "./arms.js";
import { scoreAxis } from "./axes.js";
import { chart, legend, legendMarker, legendWhisker, marker, scoreGrid, whisker } from "./chart.js";
import {
  armColumn,
  completionColumn,
  environmentKey,
  intervalColumn,
  priceColumn,
  scoreColumn,
  timeColumn,
} from "./columns.js";
import { badge, hint, html, isolated, section, svg } from "./dom.js";
import { marginInPoints, rate, signedPoints, UNKNOWN } from "./format.js";
import { notesSection, summaryLines } from "./frame.js";
import { isPresent, last } from "./lists.js";
import { Table } from "./table.js";

/** @typedef {Arm & Omit<TrendPoint, "run"> & {run: Run}} RunRow One arm in one run. */

/** @type {Map<string, [text: string, kind: string]>} */
const VERDICTS = new Map([
  ["better", ["▲ better", "good"]],
  ["worse", ["▼ worse", "bad"]],
  ["equivalent", ["equivalent", ""]],
  ["inconclusive", ["inconclusive", ""]],
  ["too_incomplete", ["too incomplete to say", "warning"]],
  ["provisional", ["needs a review", "warning"]],
  ["unsupported", ["no longer supported", "warning"]],
]);

/** @type {(data: TrendData) => PageBody} */
export function trendPage(data) {
  const everyPoint = data.arms.flatMap(({ points }) => points);
  const several = data.series.length > 1;
  return {
    body: [
      html(
        "div.summary",
        {},
        summaryLines([
          trendLead(data),
          `Each change is against the ${data.noun}’s first run${several ? " in the same series" : ""}. ` +
            `Equivalent means shown to be within ${marginInPoints(data)}. Inconclusive does not mean unchanged.`,
          ...(several ? [`There are ${data.series.length} series, which cannot be compared with each other.`] : []),
        ]),
      ),
      data.series.map((label, series) => seriesSection(data, label, series, everyPoint)),
      notesSection(data),
    ],
  };
}

/**
 * Names the arms whose last run in some series is shown to be worse, or cannot be judged.
 * @type {(data: TrendData) => string}
 */
function trendLead(data) {
  /** @param {string} verdict */
  const endsAs = (verdict) => {
    /** @param {TrendArm} arm */
    const lastOf = (arm) => new Map(arm.points.map((point) => [data.runs[point.run].series, point])).values();
    /** @type {(arm: TrendArm, run: Run) => string} */
    const name = (arm, { lane }) => (lane ? `${arm.arm} in ${lane}` : arm.arm);
    /** @param {TrendArm} arm */
    const ended = (arm) => [...lastOf(arm)].filter(({ change }) => change?.verdict === verdict);
    return [...new Set(data.arms.flatMap((arm) => ended(arm).map((point) => name(arm, data.runs[point.run]))))];
  };
  if (!data.arms.some(({ points }) => points.some(({ change }) => change))) {
    return `No ${data.noun} has two runs that can be compared.`;
  }
  const [worse, unjudged, unreviewed, lost] = ["worse", "too_incomplete", "provisional", "unsupported"].map(endsAs);
  const fallen = worse.length
    ? `Shown to be worse than at first: ${worse.join(", ")}.`
    : `No ${data.noun}’s latest run is shown to be worse than its first.`;
  /**
   * @param {string} what
   * @param {string[]} names
   */
  const also = (what, names) => (names.length ? ` ${what}: ${names.join(", ")}.` : "");
  const open = also("Too incomplete to say", unjudged) + also("Changed in a way that needs a review", unreviewed);
  return fallen + open + also("No longer supported", lost);
}

/** @type {(data: TrendData, label: string, series: number, everyPoint: TrendPoint[]) => Child} */
function seriesSection(data, label, series, everyPoint) {
  const runs = data.runs.filter((run) => run.series === series);
  /** @type {(arm: TrendArm) => RunRow[]} */
  const pointsOf = ({ arm, reference, points }) =>
    points
      .map((point) => ({ ...point, arm, reference, run: data.runs[point.run] }))
      .filter(({ run }) => run.series === series);
  const histories = data.arms.map(pointsOf).filter((points) => points.length);
  const rows = histories.flat();
  /** @type {Table<RunRow>} */
  const table = new Table({
    label: `Every run of ${label}`,
    classes: "runs",
    rowClasses: (row, above) => (above && above.arm !== row.arm ? "new-tier" : null),
  });
  return section(
    `series-${series}`,
    `${data.headline} ${data.series.length > 1 ? `in ${runs[0].lane ?? `series ${series + 1}`}` : "over time"}`,
    hint(isolated(label)),
    html(
      "div.multiples",
      {},
      histories.map((points) => trendFigure(data, runs, points, everyPoint)),
    ),
    legend([
      legendWhisker(),
      rows.some((row) => row.settings_changed) && legendMarker("parser", "diamond", "Its settings changed"),
      rows.some((row) => isIncomplete(data, row)) && legendMarker("incomplete", "triangle", "Incomplete"),
    ]),
    table.show(trendColumns(data, rows), rows).node,
    html("ul.key", {}, environmentKey(rows)),
  );
}

/** @type {(data: TrendData, runs: Run[], points: RunRow[], everyPoint: TrendPoint[]) => Child} */
function trendFigure(data, runs, points, everyPoint) {
  const [latest, height] = [last(points), 150];
  /** @param {number} width */
  const draw = (width) => {
    const y = scoreAxis(everyPoint, height - 26, 8, 4);
    /** @param {Run} run */
    const at = (run) => 44 + ((width - 48) * (runs.indexOf(run) + 0.5)) / runs.length;
    const scored = points.filter(hasScore);
    // The line breaks at a run where the arm has no score.
    /**
     * @param {Scored<RunRow>} point
     * @param {number} index
     */
    const follows = (point, index) => index > 0 && runs.indexOf(point.run) === runs.indexOf(scored[index - 1].run) + 1;
    const path = scored.map((row, index) => `${follows(row, index) ? "L" : "M"}${at(row.run)},${y.at(row.score)}`);
    /** @param {Scored<RunRow>} point */
    const mark = (point) =>
      svg(
        "g",
        { class: isIncomplete(data, point) ? "incomplete" : "parser" },
        svg("title", {}, `${point.run.run_id}: ${describeScore(point)}`),
        whisker(at(point.run), y, point.ci95),
        marker(trendShape(data, point), at(point.run), y.at(point.score)),
      );
    return [
      scoreGrid(y, 44, width - 4),
      svg("text.tick", { x: 44, y: height - 4 }, dayOf(runs[0])),
      runs.length > 1 && svg("text.tick.end", { x: width - 4, y: height - 4 }, dayOf(last(runs))),
      svg("g", { class: latest.reference ? "reference" : "parser" }, svg("path.line", { d: path.join("") })),
      scored.map(mark),
    ];
  };
  const label = `${data.headline} of ${latest.arm} in each run. The table has the same figures.`;
  const when = latest.run === last(runs) ? "Latest" : `Last run on ${dayOf(latest.run)}:`;
  return html(
    "figure",
    {},
    html(
      "figcaption",
      {},
      html("h3", {}, armName(latest), latest.reference && badge("reference")),
      hint(`${when} ${rate(latest.score)}`, latest.change && verdictBadge(latest.change)),
    ),
    chart({ label, height, printWidth: 220 }, draw),
  );
}

/** @type {(data: Frame, row: RunRow) => Shape} */
function trendShape(data, row) {
  if (isIncomplete(data, row)) return "triangle";
  return row.settings_changed ? "diamond" : "circle";
}

/** @type {(run: Run) => string} */
function dayOf(run) {
  return run.created_at.slice(0, 10);
}

/** @type {(change: Change) => Child} */
function verdictBadge({ verdict }) {
  const [text, kind] = VERDICTS.get(verdict) ?? [verdict, ""];
  return badge(text, kind);
}

/** @type {(data: TrendData, rows: RunRow[]) => Column<RunRow>[]} */
function trendColumns(data, rows) {
  /** @param {RunRow} row */
  const change = ({ change: found }) => [
    isPresent(found?.difference) ? signedPoints(found.difference) : UNKNOWN,
    found?.ci95 && html("small", {}, found.ci95.map(signedPoints).join(" to ")),
  ];
  /** @param {RunRow} row */
  const runCell = ({ run, settings_changed }) => [
    isolated(run.run_id),
    run.status !== "complete" && badge(run.status, "warning"),
    settings_changed && badge("settings changed"),
    html("small", {}, dayOf(run)),
  ];
  return [
    armColumn(data),
    { key: "run", title: "Run", classes: "run", value: (row) => data.runs.indexOf(row.run), cell: runCell },
    scoreColumn(data.headline),
    intervalColumn(),
    completionColumn(),
    {
      key: "change",
      title: "Change, in points",
      classes: "figure change",
      value: (row) => row.change?.difference ?? null,
      cell: change,
    },
    {
      key: "verdict",
      title: "Verdict",
      classes: "verdict",
      value: (row) => row.change?.verdict ?? null,
      cell: (row) => (row.change ? verdictBadge(row.change) : UNKNOWN),
    },
    priceColumn(rows),
    timeColumn(rows),
  ];
}
