// The table of arms, with and its key.

import { armName, isIncomplete } from "./arms.js";
import { chosenAssumptions } from "./assumptions.js";
import { html, isolated, joined } from "./dom.js";
import { chosenRate, dollars, marginInPoints } from "./format.js";
import { groupedBy } from "./lists.js";
import { Table } from "./table.js";

/** @type {(label: string) => Table<Arm>} */
export function boardTable(label) {
  /** @type {(arm: Arm, above?: Arm) => string} */
  const rowClasses = (arm, above) =>
    [arm.reference && "reference", above && above.tier !== arm.tier && "new-tier"].filter(Boolean).join(" ");
  return new Table({ label, classes: "board", rowClasses, empty: "Nothing was tested.", sortName: "board.sort" });
}

/**
 * Explains the marks that these arms have, and no others.
 * @type {(data: Frame, answer: Answer, arms: Arm[]) => Child}
 */
export function boardKey(data, answer, arms) {
  /** @type {[applies: (arm: Arm) => boolean | undefined, term: string, meaning: Child][]} */
  const entries = [
    [(arm) => arm.score !== null, data.headline, answer.meaning],
    [(arm) => arm.tier !== null, "Tier", tierMeaning(data)],
    [
      (arm) => arm.within_margin && !arm.best,
      `Within ${marginInPoints(data)}`,
      `Shown to be less than that far below the highest score${data.estimated ? ", on this folder" : ""}.`,
    ],
    [
      (arm) => (arm.completion ?? 0) < 1 || (arm.coverage ?? 0) < 1,
      "Completion",
      `The share of the work completed. A score leaves out any ${data.case_noun}s that were not scored.`,
    ],
    [(arm) => arm.reference, "Reference", "A yardstick, not for sale."],
    [
      (arm) => isIncomplete(data, arm),
      "Incomplete",
      `Under ${chosenRate(data.min_complete)} of its work was completed, or of its ${data.case_noun}s scored.`,
    ],
    [
      (arm) => arm.usd_per_1k_pages !== null,
      "A month",
      "The price per page times the volume, with no discount or minimum.",
    ],
    [
      (arm) => arm.cost_basis === "compute_price",
      "Your price",
      "From the price for a page that the operator gave, and not from a vendor.",
    ],
    [
      (arm) => arm.cost_basis === "cpu_time",
      "Estimate",
      `Measured processor time, at ${dollars(chosenAssumptions(data).coreHourUsd)} a core-hour.`,
    ],
  ];
  const unsupported = answer.unsupported.length > 0 && [
    "These cannot do this work, and are not on the board: ",
    joined(answer.unsupported.map(isolated)),
    ".",
  ];
  return [
    entries.filter(([applies]) => arms.some(applies)).map(([, term, meaning]) => boardKeyEntry(term, meaning)),
    !data.lane && costGaps(data, arms),
    unsupported && boardKeyEntry("Unsupported", unsupported),
  ];
}

/** @type {(data: Frame) => string} */
function tierMeaning({ noun, cluster_noun, estimated, provisional }) {
  if (provisional) return "Until the review, all share one tier, and the order proves nothing.";
  const scope = estimated ? ` Tiers and intervals are about other ${cluster_noun}s like these.` : "";
  return `Every ${noun} of a tier is shown to beat all those below. Within a tier, the order proves nothing.${scope}`;
}

/** @type {(term: string, meaning: Child) => HTMLElement} */
function boardKeyEntry(term, meaning) {
  return html("li", {}, html("b", {}, `${term}. `), meaning);
}

/**
 * Says why some costs are unknown or may be too low, once for each reason.
 * @type {(data: Frame, arms: Arm[]) => Child}
 */
function costGaps(data, arms) {
  const parsers = arms.filter((arm) => !arm.reference);
  return [...groupedBy(parsers, (arm) => (arm.cost_gap ? [arm.cost_gap] : []))].map(([gap, group]) => {
    const term = group[0].usd_per_1k_pages === null ? "Cost unknown" : "Cost may be too low";
    const isAll = group.length > 1 && group.length === parsers.length;
    return boardKeyEntry(term, ["For ", isAll ? `each ${data.noun}` : joined(group.map(armName)), `: ${gap}.`]);
  });
}
