// One field's lost values in a dialog: what was expected against what a parser gave, each leading to its document.

import { armName } from "./arms.js";
import { badge, button, hint, html, isolated, joined } from "./dom.js";
import { capitalized, counted, fixed, rate } from "./format.js";
import { withCode } from "./frame.js";
import { asLinked, linked, linkTo, onLink, setLink } from "./link.js";
import { reportUnknown } from "./link-notice.js";
import { sumOf } from "./lists.js";
import { Modal } from "./modal.js";
import { loadPart } from "./parts.js";
import { valuePair } from "./value-pair.js";

const EVERY_LOSS = "`parsefleet report RUN --cases --json` lists every loss.";

/** @type {(row: FieldFigures | null, arm: string | null) => import("./link.js").LinkChanges} */
export function lostValuesLink(row, arm) {
  return { field: row?.field ?? null, "field.schema": row?.schema ?? null, "field.parser": arm };
}

/**
 * Adds up some cells. With no values there is no accuracy.
 * @type {(cells: (FieldCell | null)[]) => {right: number, lost: number, values: number, accuracy: number | null}}
 */
export function countsOf(cells) {
  const right = sumOf(cells, (cell) => cell?.[0] ?? 0);
  const lost = sumOf(cells, (cell) => (cell ? cell[1] + cell[2] + cell[3] : 0));
  return { right, lost, values: right + lost, accuracy: right + lost ? right / (right + lost) : null };
}

export class LostValuesDialog {
  #data;
  #modal;

  /** @param {ExplorerData} data */
  constructor(data) {
    this.#data = data;
    const [tools, closing] = [html("span.hint", {}, "Lost values"), lostValuesLink(null, null)];
    this.#modal = new Modal({ titleId: "field-title", label: "Lost values", tools, closing });
    this.node = this.#modal.node;
  }

  /** Call it once the page is in the document. */
  followLink() {
    this.#draw();
    onLink(() => this.#draw(), Object.keys(lostValuesLink(null, null)));
  }

  #draw() {
    const { fields, arms } = this.#data;
    const [field, schema, parser] = [linked("field"), linked("field.schema"), linked("field.parser")];
    const named = fields.filter((row) => asLinked(row.field) === field);
    const row = named.find((entry) => schema === null || asLinked(entry.schema ?? "") === schema);
    const place = arms.findIndex(({ arm }) => asLinked(arm) === parser);
    reportUnknown("field", "field", field !== null && !row ? [field] : []);
    reportUnknown("field.parser", this.#data.noun, parser !== null && place < 0 ? [parser] : []);
    if (!row) {
      this.#modal.hide();
      return;
    }
    const shown = Math.max(place, 0);
    this.#modal.show(this.#heading(row, shown), () => lostValues(this.#data, row, shown));
  }

  /**
   * @param {FieldFigures} row
   * @param {number} shown The index of the parser.
   */
  #heading(row, shown) {
    /** @type {(arm: Arm, place: number) => Child} */
    const option = (arm, place) => {
      const choose = () => {
        setLink(lostValuesLink(row, arm.arm));
        this.node.querySelectorAll(/** @type {"button"} */ (".parsers button"))[place].focus();
      };
      const label = [armName(arm), " ", html("small", {}, rate(countsOf([row.cells[place]]).accuracy))];
      return button(label, choose, { "aria-pressed": String(place === shown) });
    };
    return [
      html("h2", { id: "field-title" }, html("code", {}, isolated(row.field))),
      row.schema !== null && hint("Schema: ", isolated(row.schema)),
      html("div.parsers", { role: "group", "aria-label": capitalized(this.#data.noun) }, this.#data.arms.map(option)),
      fieldSentence(this.#data.arms[shown], row.cells[shown]),
    ];
  }
}

/** @type {(arm: Arm, cell: FieldCell | null) => Child} */
function fieldSentence(arm, cell) {
  if (!cell) return html("p", {}, armName(arm), " has no value here, and none was expected of it.");
  const [right, wrong, missing, invented, points] = cell;
  const { lost, values } = countsOf([cell]);
  const kinds = Object.entries({ wrong, missing, invented }).filter(([, count]) => count);
  const cost = 100 * points < 0.005 ? "under 0.01" : fixed(100 * points, 2);
  return html(
    "p",
    {},
    armName(arm),
    ` got ${fixed(right, 0)} of ${counted(values, "value")} right`,
    lost > 0 && [": ", joined(kinds.map(([kind, count]) => `${fixed(count, 0)} ${kind}`))],
    lost > 0 ? `. That cost ${cost} points of its score.` : ".",
  );
}

/** @type {(data: ExplorerData, row: FieldFigures, place: number) => Promise<Child>} */
async function lostValues(data, row, place) {
  const { lost } = countsOf([row.cells[place]]);
  if (!lost) return null;
  /** @type {LostValues | null} */
  const part = await loadPart(row.part);
  if (!part) return html("p.notice", {}, withCode(`The values were left out, to keep this file small. ${EVERY_LOSS}`));
  const values = new Map(part).get(data.arms[place].arm) ?? [];
  const titles = new Map(data.cases.map(({ id, title }) => [id, title || id]));
  /** @param {LostValue} value */
  const line = ({ document, path, kind, expected, actual, failure, repeats }) =>
    html(
      "tr",
      {},
      html(
        "th",
        { scope: "row" },
        linkTo(isolated(titles.get(document) ?? document), { case: document }, { "aria-haspopup": "dialog" }),
        html("small", {}, isolated(path), badge(kind), repeats > 1 && ` in ${repeats} repeats`),
      ),
      valuePair(expected, actual, failure ? `no result (${failure})` : "nothing"),
    );
  const headings = ["Document", "Expected", "Got"].map((title) => html("th", { scope: "col" }, title));
  const listed = sumOf(values, ({ repeats }) => repeats);
  return [
    html("table.faults.lost", {}, html("thead", {}, html("tr", {}, headings)), html("tbody", {}, values.map(line))),
    listed < lost &&
      hint(withCode(`These are ${listed} of ${fixed(lost, 0)}, from as many documents as fit. ${EVERY_LOSS}`)),
  ];
}
