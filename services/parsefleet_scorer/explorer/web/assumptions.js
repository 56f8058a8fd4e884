// The monthly volume and the price of a core-hour: their values in the link, their boxes, and the costs that follow.

import { fill, html } from "./dom.js";
import { counted, dollars, fixed } from "./format.js";
import { linked, onLink, setLink } from "./link.js";
import { readVolume } from "./volume.js";

/** The names in the link on which costs depend. */
export const COST_NAMES = ["pages", "core_hour"];

/** @type {(data: Frame) => Assumptions} */
export function chosenAssumptions(data) {
  const pages = readVolume(linked("pages") ?? "").value;
  return {
    pages: pages ?? data.assumptions.monthly_pages,
    coreHourUsd: readCoreHour(data, linked("core_hour") ?? "").value ?? data.assumptions.core_hour_usd,
    given: { pages: pages !== undefined || data.assumptions.monthly_pages_given, scans: false },
  };
}

/**
 * What a cost of 1,000 pages comes to. It is `Cost` of board/cost_and_time.py, step for step, so that the cents agree.
 * @type {(baseUsd: number, coreHours: number, assumptions: Assumptions) => {usd: number, monthlyUsd: number}}
 */
export function costAt(baseUsd, coreHours, { pages, coreHourUsd }) {
  const usd = baseUsd + coreHours * coreHourUsd;
  return { usd, monthlyUsd: usd * (pages / 1000) };
}

/**
 * Copies of some arms, with their costs as the reader's assumptions make them.
 * @type {<T extends Figures>(data: Frame, arms: T[]) => T[]}
 */
export function repriced(data, arms) {
  const assumptions = chosenAssumptions(data);
  return arms.map((arm) => {
    if (arm.base_usd_per_1k_pages === null) return arm;
    const { usd, monthlyUsd } = costAt(arm.base_usd_per_1k_pages, arm.core_hours_per_1k_pages ?? 0, assumptions);
    return { ...arm, usd_per_1k_pages: usd, monthly_usd: monthlyUsd };
  });
}

/**
 * The boxes for those assumptions that change some arm's cost.
 * @type {(data: Frame, arms: Figures[]) => HTMLElement[]}
 */
export function costBoxes(data, arms) {
  const { monthly_pages, monthly_pages_given, core_hour_usd } = data.assumptions;
  const volume = () =>
    linkedBox({
      id: "volume",
      name: "pages",
      label: "Pages a month",
      advice: monthly_pages_given ? "Such as 400k or 1.5M." : "Assumed. Type yours, such as 400k.",
      read: readVolume,
      written: (pages) => fixed(pages, 0),
      described: (pages) => counted(pages, "page"),
      fallback: monthly_pages,
    });
  const coreHour = () =>
    linkedBox({
      id: "core-hour",
      name: "core_hour",
      label: "Dollars for a core-hour",
      advice: "What one processor core costs you for an hour.",
      read: (text) => readCoreHour(data, text),
      written: asDecimal,
      described: (usd) => `${dollars(usd)} a core-hour`,
      fallback: core_hour_usd,
    });
  return [
    ...(arms.some((arm) => arm.base_usd_per_1k_pages !== null) ? [volume()] : []),
    ...(arms.some((arm) => arm.core_hours_per_1k_pages) ? [coreHour()] : []),
  ];
}

const asDecimal = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 15, useGrouping: false }).format;

/** @type {(data: Frame, text: string) => Reading} */
function readCoreHour(data, text) {
  const most = data.assumptions.max_core_hour_usd;
  // A comma before three digits is refused, since 1,000 could be one dollar or a thousand.
  const found = /^\$? ?(\d*\.\d+|\d+\.?|0?,\d+|\d+,\d\d?)(e-\d)? ?\$?$/.exec(text.trim());
  const value = found ? Number(found[1].replace(",", ".") + (found[2] ?? "")) : 0;
  if (value > 0 && value <= most) return { value };
  return { problem: `Give a price above 0 and up to ${fixed(most, 0)}, such as 0.05.` };
}

/**
 * @typedef {Object} BoxOptions
 * @property {string} id
 * @property {string} name In the link.
 * @property {string} label
 * @property {string} advice Shown until something is typed.
 * @property {(text: string) => Reading} read
 * @property {(value: number) => string} written For the box.
 * @property {(value: number) => string} described For the line under it.
 * @property {number} fallback The report's own value, which holds while the box has none.
 */

/**
 * A box for a number in the link, which says how it read its entry. It is a text box, which no wheel can change.
 * @type {(options: BoxOptions) => HTMLElement}
 */
function linkedBox({ id, name, label, advice, read, written, described, fallback }) {
  const reading = html("small", { id: `${id}-reading`, role: "status" });
  const box = html("input", {
    id,
    type: "text",
    autocomplete: "off",
    spellcheck: "false",
    placeholder: written(fallback),
    "aria-describedby": reading.id,
    input: typed,
  });
  let isTyping = false;

  /** @param {string} entry */
  function explain(entry) {
    const { value, problem } = entry.trim() ? read(entry) : {};
    box.setAttribute("aria-invalid", String(Boolean(problem)));
    reading.classList.toggle("failure", Boolean(problem));
    if (problem) fill(reading, `${problem} Until then, costs are at ${described(fallback)}.`);
    else fill(reading, value === undefined ? advice : `Read as ${described(value)}.`);
  }

  function typed() {
    explain(box.value);
    isTyping = true;
    // A bad entry must not leave in force whatever its first few characters happened to mean.
    setLink({ [name]: read(box.value).value ?? null });
    isTyping = false;
  }

  function followLink() {
    if (isTyping) return;
    const entry = linked(name) ?? "";
    const { value } = read(entry);
    box.value = value === undefined ? entry || written(fallback) : written(value);
    explain(entry);
  }

  onLink(followLink, [name]);
  followLink();
  return html("div.assumption", {}, html("label", { for: id }, label), box, reading);
}
