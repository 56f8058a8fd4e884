// An expected value beside the one that a parser gave, as two cells of a table.

import { html } from "./dom.js";

// Two texts share their quotation marks at least. With no more in common, a mark would cover them both.
const FEWEST_SHARED = 3;
const graphemes = new Intl.Segmenter();

/**
 * The cells, with the stretch marked in which the two differ. `absent` is shown for a value that is null.
 * @type {(expected: string | null, actual: string | null, absent?: string) => Child}
 */
export function valuePair(expected, actual, absent = "nothing") {
  const [wanted, got] = [expected, actual].map((text) =>
    Array.from(graphemes.segment(text ?? ""), (one) => one.segment),
  );
  const start = sharedStart(wanted, got);
  const end = sharedStart(wanted.slice(start).reverse(), got.slice(start).reverse());
  /** @param {string[]} letters */
  const marked = (letters) => {
    const middle = letters.slice(start, letters.length - end).join("");
    const isMarked = middle !== "" && start + end >= FEWEST_SHARED;
    const parts = [isMarked ? html("mark", {}, middle) : middle, letters.slice(letters.length - end).join("")];
    return html("bdi", {}, letters.slice(0, start).join(""), parts);
  };
  return [
    html("td", { "data-label": "Expected" }, expected === null ? html("i", {}, "nothing") : marked(wanted)),
    html("td", { "data-label": "Got" }, actual === null ? html("i", {}, absent) : marked(got)),
  ];
}

/** @type {(a: string[], b: string[]) => number} */
function sharedStart(a, b) {
  const differs = a.findIndex((letter, place) => letter !== b[place]);
  return differs < 0 ? a.length : differs;
}
