// Chooses cases by their tags: any of a tag's chosen values, and all of the tags. The link has them as `tag.TITLE`.

import { button, fill, html, isolated, joined } from "./dom.js";
import { counted, fixed, naturalOrder } from "./format.js";
import { asLinked, linkedAll, linkedNames, onLink, setLink } from "./link.js";
import { reportUnknown } from "./link-notice.js";
import { required } from "./lists.js";
import { matcher, searchable, tagLabel } from "./search.js";
import { casesByValue, unitsOf } from "./selection.js";

/** @typedef {{node: HTMLElement, show: (chosen: Set<string>, casesOf: Map<string, number[]>) => void}} FilterMenu */

const SEARCHABLE_VALUES = 12;
const TAG_PREFIX = "tag.";

export class Filters {
  #data;
  /** @type {string[][]} Each tag's values. */
  #values;
  /** @type {Set<string>[]} */
  #chosen = [];
  #menus;
  #status = html("p.status", { role: "status" });
  #clear = button("Clear filters", () => this.#clearAll());

  /** @param {ExplorerData} data */
  constructor(data) {
    this.#data = data;
    /** The names in the link that change the selection. */
    this.names = data.tags.map((title) => asLinked(TAG_PREFIX + title));
    this.#values = data.tags.map((_, tag) => [...casesByValue(data, data.cases.keys(), tag).keys()]);
    this.#menus = data.tags.map((title, tag) =>
      filterMenu(title, this.#values[tag], (value, on) => {
        const others = [...this.#chosen[tag]].filter((other) => other !== value);
        this.#choose({ [this.names[tag]]: on ? [...others, value] : others });
      }),
    );
    const menus = this.#menus.map(({ node }) => node);
    const attributes = { id: "filters", role: "group", "aria-label": "Filters", hidden: !menus.length };
    const scroller = html("div.menus", {}, html("b", {}, "Filter"), menus);
    this.node = html("div", attributes, scroller, this.#status, this.#clear);
    this.#followLink();
    this.#reportUnknownTags();
    onLink(() => this.#followLink(), this.names);
    onLink(() => this.#reportUnknownTags());
  }

  get active() {
    return this.#chosen.some((values) => values.size);
  }

  /** The indexes of the chosen cases. A tag's counts ignore its own choices, to say what one more value would add. */
  selection(ignoredTag = -1) {
    /** @param {Case} row */
    const passes = (row) =>
      this.#chosen.every(
        (values, tag) => tag === ignoredTag || !values.size || row.tags[tag].some((value) => values.has(value)),
      );
    return [...this.#data.cases.keys()].filter((index) => passes(this.#data.cases[index]));
  }

  /**
   * The heat map's chosen row goes too, since it was a row of the old selection.
   * @param {import("./link.js").LinkChanges} changes
   */
  #choose(changes) {
    setLink({ ...changes, row: null }, { push: true });
  }

  #clearAll() {
    this.node.querySelector("summary")?.focus();
    this.#choose(Object.fromEntries(linkedTagNames().map((name) => [name, null])));
  }

  #reportUnknownTags() {
    const unknown = linkedTagNames().filter((name) => !this.names.includes(name));
    const titles = unknown.map((name) => name.slice(TAG_PREFIX.length));
    reportUnknown(TAG_PREFIX, "filter", titles);
  }

  #followLink() {
    this.#chosen = this.names.map((name, tag) => {
      const known = new Map(this.#values[tag].map((value) => [asLinked(value), value]));
      const unknown = linkedAll(name).filter((value) => !known.has(value));
      reportUnknown(name, isolated(this.#data.tags[tag].toLowerCase()), unknown);
      return new Set(linkedAll(name).flatMap((value) => known.get(value) ?? []));
    });
    this.#draw();
  }

  #draw() {
    const { cases, case_noun, tags } = this.#data;
    const selection = this.selection();
    for (const [tag, menu] of this.#menus.entries()) {
      menu.show(this.#chosen[tag], casesByValue(this.#data, this.selection(tag), tag));
    }
    const [units] = unitsOf(this.#data, selection);
    const within = units ? `, in ${units}` : "";
    const part = this.active ? `${fixed(selection.length, 0)} of` : "All";
    const terms = this.#chosen.flatMap((values, tag) => {
      const labels = [...values].map((value) => isolated(tagLabel(tags[tag], value)));
      return labels.length ? [[isolated(tags[tag]), ": ", joined(labels, " or ")]] : [];
    });
    fill(
      this.#status,
      html("span.count", {}, `${part} ${counted(cases.length, case_noun)}${within}`),
      this.active && html("span.terms", {}, " · ", joined(terms, "; ")),
    );
    this.node.classList.toggle("active", this.active);
  }
}

function linkedTagNames() {
  return linkedNames().filter((name) => name.startsWith(TAG_PREFIX));
}

/** @type {(title: string, values: string[], toggle: (value: string, on: boolean) => void) => FilterMenu} */
function filterMenu(title, values, toggle) {
  const options = values.map((value) => {
    /** @type {HTMLInputElement} */
    const box = html("input", { type: "checkbox", change: () => toggle(value, box.checked) });
    const [label, count] = [tagLabel(title, value), html("span.count")];
    return { value, label, box, count, node: html("label", {}, box, isolated(label), " ", count) };
  });
  options.sort((a, b) => naturalOrder(a.label, b.label));
  const search = html("input", {
    type: "search",
    placeholder: "Find a value",
    "aria-label": `Find a value of ${title}`,
    input() {
      const matches = matcher(search.value);
      for (const { label, node } of options) node.hidden = !matches(searchable(label));
    },
  });
  const tally = html("span.tally");
  // The panel hangs from the bar, so that it can stay on the screen wherever its menu is.
  const placePanel = () => {
    const left = summary.getBoundingClientRect().left - required(node.closest("#filters")).getBoundingClientRect().left;
    panel.style.setProperty("--menu-left", `${left}px`);
  };
  /** @type {HTMLElement} */
  const summary = html("summary", { click: placePanel }, isolated(title), tally);
  const list = html(
    "div.options",
    { role: "group", "aria-label": title },
    options.map(({ node }) => node),
  );
  // It can take the focus, so that a click on a label does not move the focus outside and close the menu.
  const panel = html("div.panel", { tabindex: -1 }, values.length > SEARCHABLE_VALUES && search, list);
  const node = html("details.menu", {}, summary, panel);
  node.addEventListener("keydown", ({ key }) => {
    if (key !== "Escape") return;
    node.open = false;
    summary.focus();
  });
  for (const type of ["pointerdown", "focusin"]) {
    document.addEventListener(type, ({ target }) => {
      if (target instanceof Node && !node.contains(target)) node.open = false;
    });
  }
  /** @type {FilterMenu["show"]} */
  const show = (chosen, casesOf) => {
    tally.textContent = String(chosen.size);
    tally.hidden = !chosen.size;
    for (const { value, box, count, node: option } of options) {
      box.checked = chosen.has(value);
      count.textContent = fixed(casesOf.get(value)?.length ?? 0, 0);
      option.classList.toggle("exhausted", !casesOf.has(value));
    }
  };
  return { node, show };
}
