// Menus and search boxes that keep their values in the link. Whatever depends on one listens for its name.

import { html } from "./dom.js";
import { asLinked, linked, onLink, setLink } from "./link.js";
import { reportUnknown } from "./link-notice.js";

/** @typedef {import("./link.js").LinkChanges} LinkChanges */

/**
 * @typedef {Object} LinkedChoiceOptions
 * @property {string} name Its name in the link.
 * @property {Child} label
 * @property {string} noun What an option is, for the notice of one that is unknown.
 * @property {string[][]} options Each is a value and its text.
 * @property {string} [usual] The value when the link gives none. It defaults to the first.
 * @property {(value: string) => LinkChanges} [alongside] What else a choice changes.
 */

/** @type {(options: LinkedChoiceOptions) => {node: HTMLElement, value: () => string}} */
export function linkedChoice({ name, label, noun, options, usual = options[0][0], alongside = () => ({}) }) {
  const known = () => options.find(([value]) => asLinked(value) === linked(name))?.[0];
  const value = () => known() ?? usual;
  const change = () => {
    const [chosen] = options[select.selectedIndex];
    setLink({ [name]: chosen === usual ? null : chosen, ...alongside(chosen) }, { push: true });
  };
  /** @type {HTMLSelectElement} */
  const select = html(
    "select",
    { name, change },
    options.map(([value, text]) => html("option", { value }, text)),
  );
  const follow = () => {
    select.selectedIndex = options.findIndex(([option]) => option === value());
    const asked = linked(name);
    reportUnknown(name, noun, asked !== null && known() === undefined ? [asked] : []);
  };
  follow();
  onLink(follow, [name]);
  return { node: html("label.control", {}, html("span", {}, label), select), value };
}

/** @type {(name: string, label: string) => HTMLElement} */
export function linkedSearch(name, label) {
  /** @type {HTMLInputElement} */
  const box = html("input", { type: "search", name, input: () => setLink({ [name]: box.value || null }) });
  const follow = () => {
    const text = linked(name) ?? "";
    if (asLinked(box.value) !== text) box.value = text; // Setting it while the user types would move the caret.
  };
  follow();
  onLink(follow, [name]);
  return html("label.control", {}, html("span", {}, label), box);
}
