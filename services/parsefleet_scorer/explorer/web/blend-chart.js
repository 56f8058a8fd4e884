// Each arm's score against the share of scans. Lines are named at their ends, so that colour carries nothing.

import { armName, describeScore, hasScore, markClasses } from "./arms.js";
import { linearAxis, multiplesAround, scoreAxis } from "./axes.js";
import { chart, drawBottomAxis, legend, legendLine, legendMarker, MARKER_SHAPES, marker, scoreGrid } from "./chart.js";
import { hint, html, joined, svg } from "./dom.js";
import { chosenRate, marginInPoints } from "./format.js";
import { LABEL_HEIGHT, labelWidth, shortened, stackLabels } from "./labels.js";
import { last } from "./lists.js";

/** @type {(data: DecisionData, chosen: Blend, assumed: boolean) => Child} */
export function blendChart(data, chosen, assumed) {
  const curves = chosen.arms.map((arm) => ({ arm, points: blendPoints(data, arm.arm) }));
  const drawn = curves.filter(({ points }) => points.length > 1);
  const missing = curves.filter((curve) => !drawn.includes(curve)).map(({ arm }) => armName(arm));
  if (!drawn.length) return html("p.empty", {}, "No parser has a score in both runs, so there is nothing to draw.");
  /** @param {Arm} arm */
  const kindOf = (arm) => (arm.best || arm.within_margin ? "frontier" : markClasses(data, arm));
  const height = Math.max(drawn.length > 6 ? 360 : 260, drawn.length * LABEL_HEIGHT + 80);
  const label = `${data.headline} against the share of scans. The board has the figures at both ends.`;
  const caption = `${assumed ? "Assumed" : "Yours"}: ${chosenRate(chosen.scan_share)}`;
  /** @param {number} width */
  const draw = (width) => {
    const names = drawn.map(({ arm }) => shortened(arm.arm, width / 3.4));
    const plot = { left: 44, right: width - Math.max(...names.map(labelWidth)) - 24, top: 30, bottom: height - 50 };
    const x = linearAxis(multiplesAround(0, 1, width < 500 ? 0.5 : 0.25), plot.left, plot.right);
    const y = scoreAxis(
      drawn.flatMap(({ points }) => points),
      plot.bottom - 8,
      plot.top,
    );
    const ends = drawn.map((curve, index) => ({ ...curve, name: names[index], end: y.at(last(curve.points).score) }));
    ends.sort((a, b) => a.end - b.end);
    const heights = stackLabels(
      ends.map(({ end }) => end),
      plot.top - 8,
      plot.bottom,
    );
    const here = x.at(chosen.scan_share);
    /** @type {(curve: (typeof ends)[0], index: number) => Child} */
    const line = ({ arm, points, name, end }, index) =>
      svg(
        "g",
        { class: kindOf(arm) },
        svg("title", {}, `${arm.arm}: ${describeScore(arm)}`),
        svg("path.line", { d: `M${points.map(({ share, score }) => `${x.at(share)},${y.at(score)}`).join("L")}` }),
        svg("line.leader", { x1: plot.right + 2, y1: end, x2: plot.right + 17, y2: heights[index] }),
        svg("text.label", { x: plot.right + 20, y: heights[index] + 4 }, name),
        arm.score !== null && !arm.reference && marker(MARKER_SHAPES[kindOf(arm)], here, y.at(arm.score)),
      );
    return [
      scoreGrid(y, plot.left, plot.right),
      drawBottomAxis(x, { title: "Share of scans", tick: chosenRate }, plot, plot.right),
      svg("line.share", { x1: here, x2: here, y1: 18, y2: plot.bottom }),
      svg("text.share.middle", { x: here, y: 12 }, caption),
      ends.map(line),
    ];
  };
  /** @param {string} kind */
  const has = (kind) => drawn.some(({ arm }) => kindOf(arm) === kind);
  const leading = `Highest score at this share, or shown to be within ${marginInPoints(data)} of it`;
  return [
    chart({ label, height, printWidth: 700 }, draw),
    legend([
      has("frontier") && legendMarker("frontier", MARKER_SHAPES.frontier, leading),
      has("parser") && legendMarker("parser", MARKER_SHAPES.parser, "Other parser"),
      has("incomplete") && legendMarker("incomplete", MARKER_SHAPES.incomplete, "Incomplete"),
      has("reference") && legendLine("reference", "Reference"),
    ]),
    missing.length > 0 && hint("Not drawn, for want of a score in both runs: ", joined(missing), "."),
  ];
}

/** @type {(data: DecisionData, name: string) => {share: number, score: number}[]} */
function blendPoints(data, name) {
  return data.blends
    .map(({ scan_share, arms }) => ({ share: scan_share, score: arms.find(({ arm }) => arm === name)?.score ?? null }))
    .filter(hasScore);
}
