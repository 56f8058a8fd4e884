// The page that blends a tagged and a scanned run by a team's share of scans.

import { answerPanel, withAnswer } from "./answer.js";
import { isIncomplete, withTiesMarked } from "./arms.js";
import { COST_NAMES, chosenAssumptions, costBoxes } from "./assumptions.js";
import { blendChart } from "./blend-chart.js";
import { boardKey, boardTable } from "./board.js";
import {
  armColumn,
  billColumn,
  completionColumn,
  intervalColumn,
  intervalPlotColumn,
  priceColumn,
  scoreColumn,
  tierColumn,
} from "./columns.js";
import { fill, html, section } from "./dom.js";
import { capitalized, chosenRate, rate } from "./format.js";
import { notesSection } from "./frame.js";
import { linked, onLink, setLink } from "./link.js";
import { reportUnknown } from "./link-notice.js";
import { isPresent } from "./lists.js";

/** @type {Record<string, string>} */
const SPLIT_TITLES = { tagged: "PDFs", scanned: "Scans" };

/** @type {(data: DecisionData) => PageBody} */
export function decisionPage(data) {
  /** @type {HTMLInputElement} */
  const slider = html("input", {
    id: "share",
    type: "range",
    min: 0,
    max: data.blends.length - 1,
    input: () => setLink({ scans: data.blends[slider.valueAsNumber].scan_share }),
  });
  const share = html("output", { for: slider.id });
  const shareControl = html("div.assumption", {}, html("label", { for: slider.id }, "Share of scans"), slider, share);
  const everyArm = data.blends.flatMap(({ arms }) => arms);
  const answer = answerPanel(data, [shareControl, ...costBoxes(data, everyArm)]);
  const board = boardTable("The blended board");
  const [key, lines] = [html("ul.key"), html("div")];

  function update() {
    const linkedShare = shareInLink();
    const distances = data.blends.map(({ scan_share }) => Math.abs(scan_share - (linkedShare ?? data.scan_share)));
    slider.valueAsNumber = distances.indexOf(Math.min(...distances));
    const chosen = data.blends[slider.valueAsNumber];
    const blend = { ...chosen, arms: withAnswer(data, chosen.answer, withTiesMarked(data, chosen.arms)) };
    const assumed = !data.scan_share_given && linkedShare === null;
    share.textContent = `${chosenRate(blend.scan_share)}${assumed ? " (assumed)" : ""}`;
    slider.setAttribute("aria-valuetext", share.textContent);
    const assumptions = chosenAssumptions(data);
    answer.show(blend.answer, blend.arms, { ...assumptions, given: { ...assumptions.given, scans: !assumed } });
    const columns = [
      blend.arms.some((arm) => arm.tier !== null) && tierColumn(),
      armColumn(data),
      scoreColumn("Blended"),
      intervalColumn(),
      intervalPlotColumn(data, everyArm),
      ...data.splits.map((split) => splitColumn(data, split)),
      completionColumn(),
      priceColumn(blend.arms),
      billColumn(data),
    ];
    board.show(columns.filter(isPresent), blend.arms);
    fill(key, boardKey(data, blend.answer, blend.arms));
    fill(lines, blendChart(data, blend, assumed));
  }

  onLink(update, ["scans", ...COST_NAMES]);
  update();
  return {
    body: [
      answer.node,
      section("board", `${data.headline} and cost at this share of scans`, board.node, key),
      section("blend", "If your share of scans is different", lines),
      notesSection(data),
    ],
  };
}

/**
 * The share of scans that the link gives, from 0 to 1. The page says so if it is anything else.
 * @type {() => number | null}
 */
function shareInLink() {
  const entry = linked("scans");
  const share = entry?.trim() ? Number(entry) : Number.NaN;
  const isShare = share >= 0 && share <= 1;
  reportUnknown("scans", "share of scans", entry === null || isShare ? [] : [entry]);
  return isShare ? share : null;
}

/** @type {(data: Frame, split: Split) => Column<Arm>} */
function splitColumn(data, { split, arms }) {
  const byName = new Map(arms.map((arm) => [arm.arm, arm]));
  /** @param {Arm} row */
  const cell = ({ arm: name }) => {
    const arm = byName.get(name);
    if (!arm) return html("span.excuse", {}, "not run");
    const short = arm.completion !== null && arm.completion < 1;
    return [
      rate(arm.score),
      short && html("small", {}, `${rate(arm.completion)} parsed`),
      !short && isIncomplete(data, arm) && html("small", {}, `${rate(arm.coverage)} scored`),
    ];
  };
  const title = SPLIT_TITLES[split] ?? capitalized(split);
  /** @param {Arm} arm */
  const value = (arm) => byName.get(arm.arm)?.score ?? null;
  return { key: split, title, label: title, classes: "figure split", descending: true, value, cell };
}
