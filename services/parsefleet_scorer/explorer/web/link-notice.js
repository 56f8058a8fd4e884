// Says what a link asks for that this report does not have. It floats, so that nothing moves as it comes and goes.

import { button, fill, html, isolated, joined } from "./dom.js";

const UNKNOWN_NAMED = 5;
const UNKNOWN_CHARS = 80;

/** @type {Map<string, {values: string, line: Child}>} By the name in the link. A dismissed one has no line. */
const linkProblems = new Map();
const linkProblemLines = html("div", { role: "alert" });

const linkNotice = html(
  "div",
  { id: "link-notice", hidden: true },
  linkProblemLines,
  button("Dismiss", dismissLinkNotice),
);

/**
 * Says that the report has no such `noun` as these values, which the link gave for `name`. With none, takes that back.
 * @type {(name: string, noun: Child, values: string[]) => void}
 */
export function reportUnknown(name, noun, values) {
  const asked = JSON.stringify(values);
  if (asked === (linkProblems.get(name)?.values ?? "[]")) return;
  /** @param {string} value */
  const quoted = (value) => ["“", isolated(value.slice(0, UNKNOWN_CHARS)), value.length > UNKNOWN_CHARS && "…", "”"];
  const more = values.length > UNKNOWN_NAMED && ` or ${values.length - UNKNOWN_NAMED} more`;
  const named = joined(values.slice(0, UNKNOWN_NAMED).map(quoted), " or ");
  const line = values.length > 0 && html("p", {}, "This report has no ", noun, " ", named, more, ".");
  linkProblems.set(name, { values: asked, line });
  drawLinkNotice();
}

/** Puts the notice in the topmost dialog, since all else is out of reach meanwhile, or else in the page. */
export function placeLinkNotice() {
  const holder = [...document.querySelectorAll("main, dialog[open]")].at(-1);
  if (linkNotice.parentNode !== holder) holder?.append(linkNotice);
}

/** Forgets every problem, for when the page is replaced. */
export function clearLinkNotice() {
  linkProblems.clear();
  drawLinkNotice();
}

function dismissLinkNotice() {
  for (const problem of linkProblems.values()) problem.line = null;
  drawLinkNotice();
}

function drawLinkNotice() {
  const lines = [...linkProblems.values()].map(({ line }) => line).filter(Boolean);
  linkNotice.hidden = !lines.length;
  fill(linkProblemLines, lines, html("p.hint", {}, "The rest of the link is shown."));
}
