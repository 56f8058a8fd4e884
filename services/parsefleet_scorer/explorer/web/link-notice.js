// Says what a link asks for that this report does not have. It floats, so that nothing moves as it comes and goes.

import { button, fill, html, isolated, joined } from "./dom.js";

const UNKNOWN_NAMED = 5;
const UNKNOWN_CHARS = 80;

/** @type {Map<string, Child>} */
const linkProblems = new Map();
const linkProblemLines = html("div", { role: "alert" });

export const linkNotice = html(
  "div",
  { id: "link-notice", hidden: true },
  linkProblemLines,
  button("Dismiss", clearLinkNotice),
);

/**
 * Says that the report has no such `noun` as these values, which the link gave for `name`. With none, takes that back.
 * @type {(name: string, noun: Child, values: string[]) => void}
 */
export function reportUnknown(name, noun, values) {
  /** @param {string} value */
  const quoted = (value) => ["“", isolated(value.slice(0, UNKNOWN_CHARS)), value.length > UNKNOWN_CHARS && "…", "”"];
  const more = values.length > UNKNOWN_NAMED && ` or ${values.length - UNKNOWN_NAMED} more`;
  const named = joined(values.slice(0, UNKNOWN_NAMED).map(quoted), " or ");
  if (values.length) linkProblems.set(name, html("p", {}, "This report has no ", noun, " ", named, more, "."));
  else if (!linkProblems.delete(name)) return;
  drawLinkNotice();
}

export function clearLinkNotice() {
  linkProblems.clear();
  drawLinkNotice();
}

function drawLinkNotice() {
  linkNotice.hidden = !linkProblems.size;
  fill(linkProblemLines, [...linkProblems.values()], html("p.hint", {}, "The rest of the link is shown."));
}
