// Shortens the way through a page by keyboard.

import { html } from "./dom.js";
import { sectionLink } from "./link.js";
import { required } from "./lists.js";

/** @type {Record<string, [rows: number, columns: number] | undefined>} */
const ARROW_MOVES = {
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
  ArrowUp: [-1, 0],
  ArrowDown: [1, 0],
  Home: [0, -Infinity],
  End: [0, Infinity],
};

/**
 * Makes the buttons in a table's head or body one stop for Tab. Call it each time that they are drawn.
 * @type {(part: HTMLTableSectionElement, stop?: HTMLElement | null) => void}
 */
export function setTabStop(part, stop = part.querySelector("button")) {
  for (const control of part.querySelectorAll("button")) control.tabIndex = control === stop ? 0 : -1;
}

/**
 * Has the arrow keys, Home and End move among the buttons in a table's head or body.
 * @type {(part: HTMLTableSectionElement) => void}
 */
export function moveByArrows(part) {
  part.addEventListener("focusin", ({ target }) => target instanceof HTMLButtonElement && setTabStop(part, target));
  part.addEventListener("keydown", (event) => {
    const move = ARROW_MOVES[event.key];
    const from = event.target;
    if (!move || !(from instanceof HTMLButtonElement) || event.altKey || event.metaKey || event.ctrlKey) return;
    const row = required(from.closest("tr"));
    const column = [...row.querySelectorAll("button")].indexOf(from);
    const buttons = [...(part.rows[row.sectionRowIndex + move[0]]?.querySelectorAll("button") ?? [])];
    const target = buttons[Math.min(Math.max(column + move[1], 0), buttons.length - 1)];
    if (!target || target === from) return; // At an edge, the key scrolls as usual.
    event.preventDefault();
    target.focus();
  });
}

/**
 * Puts links that skip ahead first in the document. They show only while they have the focus.
 * @type {(targets: [label: string, id: string][]) => void}
 */
export function showSkipLinks(targets) {
  const links = targets.map(([label, id]) => sectionLink(`Skip to ${label}`, id));
  document.getElementById("skips")?.remove();
  document.body.prepend(html("nav", { id: "skips", "aria-label": "Skip ahead" }, links));
}
