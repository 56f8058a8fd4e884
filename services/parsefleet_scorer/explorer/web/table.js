// A table that sorts by any column, and pages if it is long. Its head and its body are each one stop for Tab.

import { button, fill, html } from "./dom.js";
import { fixed, naturalOrder } from "./format.js";
import { moveByArrows, setTabStop } from "./keyboard.js";
import { asLinked, linked, onLink, setLink } from "./link.js";

/** @typedef {{key: string, descending: boolean}} SortOrder */

/**
 * @template Row
 * @typedef {Object} TableOptions
 * @property {string} label
 * @property {string} [classes]
 * @property {number} [pageSize]
 * @property {string} [empty] Shown when there are no rows.
 * @property {(row: Row, above?: Row) => string | null} [rowClasses] There is no `above` once the table is sorted.
 * @property {string} [sortName] With it, the link keeps the order: a column's key, after "-" if it is descending.
 */

/** @template Row */
export class Table {
  /** @type {Column<Row>[]} */
  #columns = [];
  /** @type {Row[]} */
  #given = [];
  /** @type {SortOrder | null} */
  #order = null;
  #page = 0;
  #options;
  #head = html("thead");
  #headings = html("tr");
  #body = html("tbody");
  #scroller;
  #range = html("span", { role: "status" });
  #previous = button("Previous", () => this.#turnTo(this.#page - 1));
  #next = button("Next", () => this.#turnTo(this.#page + 1));
  #pager = html("div.pager", {}, this.#range, this.#previous, this.#next);

  /** @type {Row[]} All pages' rows, as sorted. */
  rows = [];

  /** @param {TableOptions<Row>} options */
  constructor({ label, classes, pageSize = Infinity, empty = "", rowClasses = () => null, sortName }) {
    this.#options = { pageSize, empty, rowClasses, sortName };
    const table = html("table", { class: classes, "aria-label": label }, fill(this.#head, this.#headings), this.#body);
    this.#scroller = html("div.scroll", { role: "group", "aria-label": label }, table);
    this.node = html("div.table", {}, this.#scroller, this.#pager);
    moveByArrows(this.#head);
    moveByArrows(this.#body);
    if (sortName) onLink(() => this.#sort(this.#linkedOrder(sortName)), [sortName]);
  }

  /**
   * @param {Column<Row>[]} columns
   * @param {Row[]} rows
   */
  show(columns, rows) {
    this.#columns = columns;
    this.#given = rows;
    fill(
      this.#headings,
      columns.map((column) => this.#header(column)),
    );
    setTabStop(this.#head);
    // With no heading to move along, the keyboard needs another way to scroll it.
    this.#scroller.tabIndex = this.#head.querySelector("button") ? -1 : 0;
    const { sortName } = this.#options;
    const kept = columns.some(({ key }) => key === this.#order?.key) ? this.#order : null;
    this.#sort(sortName ? this.#linkedOrder(sortName) : kept);
    return this;
  }

  /**
   * @param {string} name
   * @returns {SortOrder | null}
   */
  #linkedOrder(name) {
    const asked = linked(name) ?? "";
    const column = this.#columns.find(({ key, value }) => value && asLinked(key) === asked.replace(/^-/, ""));
    return column ? { key: column.key, descending: asked.startsWith("-") } : null;
  }

  /** @param {SortOrder | null} order Null is the order given. */
  #sort(order) {
    this.#order = order;
    const sorting = this.#columns.find(({ key }) => key === order?.key);
    this.rows = sorting && order ? sortedBy(this.#given, sorting, order.descending) : this.#given;
    this.#columns.forEach((column, index) => {
      const header = this.#headings.children[index];
      if (column === sorting) header.setAttribute("aria-sort", order?.descending ? "descending" : "ascending");
      else header.removeAttribute("aria-sort");
    });
    this.#page = 0;
    this.#draw();
  }

  /**
   * Turns to a row's page, and returns its element if it has one.
   * @param {Row} row
   */
  reveal(row) {
    const index = this.rows.indexOf(row);
    if (index < 0) return null;
    this.#turnTo(Math.floor(index / this.#options.pageSize));
    return this.#body.children[index % this.#options.pageSize];
  }

  /** @param {Column<Row>} column */
  #header(column) {
    const title = column.value
      ? button(column.title, () => this.#cycle(column), {
          class: "sort",
          "aria-description": "Sorts the table. Arrow keys go to the other columns.",
        })
      : column.title;
    return html("th", { scope: "col", class: column.classes }, title, column.aside);
  }

  /** @param {Column<Row>} column */
  #cycle({ key, descending = false }) {
    const reversed = this.#order?.descending === descending ? { key, descending: !descending } : null;
    const order = this.#order?.key === key ? reversed : { key, descending };
    const { sortName } = this.#options;
    if (sortName) setLink({ [sortName]: order && `${order.descending ? "-" : ""}${key}` }, { push: true });
    else this.#sort(order);
  }

  /** @param {number} page */
  #turnTo(page) {
    if (page < 0 || page * this.#options.pageSize >= this.rows.length || page === this.#page) return;
    this.#page = page;
    this.#draw();
  }

  #draw() {
    const { pageSize, empty, rowClasses } = this.#options;
    const start = this.#page && this.#page * pageSize;
    const shown = this.rows.slice(start, start + pageSize);
    const lines = shown.map((row, index) =>
      html(
        "tr",
        { class: rowClasses(row, this.#order ? undefined : shown[index - 1]) },
        this.#columns.map((column) => tableCell(column, row)),
      ),
    );
    fill(this.#body, lines.length ? lines : html("tr", {}, html("td.empty", { colspan: this.#columns.length }, empty)));
    const end = start + shown.length;
    this.#pager.hidden = shown.length === this.rows.length;
    this.#range.textContent = `${fixed(start + 1, 0)} to ${fixed(end, 0)} of ${fixed(this.rows.length, 0)}`;
    // A button that is really disabled would drop the keyboard's focus on the last page.
    this.#previous.setAttribute("aria-disabled", String(start === 0));
    this.#next.setAttribute("aria-disabled", String(end === this.rows.length));
    setTabStop(this.#body);
  }
}

/** @type {<Row>(column: Column<Row>, row: Row) => Child} */
function tableCell(column, row) {
  const attributes = { class: column.classes, scope: column.names && "row", "data-label": column.label };
  return html(column.names ? "th" : "td", attributes, column.cell(row));
}

/** @type {<Row>(rows: Row[], column: Column<Row>, descending: boolean) => Row[]} */
function sortedBy(rows, column, descending) {
  /** @type {(a: number | string | null, b: number | string | null) => number} */
  const compare = (a, b) => (typeof a === "string" ? naturalOrder(a, String(b)) : Number(a) - Number(b));
  const keyed = rows.map((row) => ({ row, value: column.value?.(row) ?? null, group: column.group?.(row) ?? "" }));
  const known = keyed.filter(({ value }) => value !== null);
  known.sort((a, b) => naturalOrder(a.group, b.group) || compare(a.value, b.value) * (descending ? -1 : 1));
  return [...known, ...keyed.filter(({ value }) => value === null)].map(({ row }) => row);
}
