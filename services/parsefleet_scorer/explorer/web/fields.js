// Each parser's accuracy on each field of the schema.

import { armHeading, armName } from "./arms.js";
import { armSortKey } from "./cases.js";
import { matrixClasses } from "./columns.js";
import { badge, button, hint, html, isolated, section } from "./dom.js";
import { countsOf, LostValuesDialog, lostValuesLink } from "./fields-lost.js";
import { counted, fixed, naturalOrder, rate } from "./format.js";
import { linked, onLink, setLink } from "./link.js";
import { linkedChoice, linkedSearch } from "./link-controls.js";
import { isPresent } from "./lists.js";
import { matcher, searchable } from "./search.js";
import { Table } from "./table.js";

const FIELDS_A_PAGE = 12;
/** @type {[floor: number, label: string][]} The more that a field loses, the stronger its colour. */
const LOSS_BANDS = [
  [1, "all right"],
  [0.95, "from 95%"],
  [0.85, "from 85%"],
  [0.5, "from 50%"],
  [0, "under 50%"],
];

/**
 * The section, and the dialog that its cells open.
 * @type {(data: ExplorerData) => {node: HTMLElement, dialog: LostValuesDialog}}
 */
export function fieldsSection(data) {
  const schemas = [...new Set(data.fields.map(({ schema }) => schema))].filter(isPresent).sort(naturalOrder);
  const options = [["", `All ${counted(schemas.length, "schema")}`], ...schemas.map((name) => [name, name])];
  const schema = linkedChoice({ name: "schema", label: "Schema", noun: "schema", options });
  /** @type {Table<FieldFigures>} */
  const table = new Table({
    label: "Accuracy by field",
    classes: `heat fields ${matrixClasses(data)}`,
    pageSize: FIELDS_A_PAGE,
    empty: "No field matches.",
    sortName: "fields.sort",
  });
  const draw = () => {
    const [chosen, matches] = [schema.value(), matcher(linked("fields.q") ?? "")];
    const ofSchema = data.fields.filter((row) => !chosen || row.schema === chosen);
    const rows = ofSchema.filter((row) => matches(searchable(`${row.field}\n${row.schema ?? ""}`)));
    table.show(fieldColumns(data, !chosen), rows);
  };
  draw();
  onLink(draw, ["schema", "fields.q"]);
  const controls = [
    data.fields.length > FIELDS_A_PAGE && linkedSearch("fields.q", "Find a field"),
    schemas.length > 0 && schema.node,
  ];
  const node = section(
    "fields",
    "Accuracy by field",
    whollyRight(data),
    hint(
      "The share of each field’s values that were right, the weakest field first. A value that is wrong, missing or ",
      "invented counts against it. Choose a cell to see what was lost.",
    ),
    controls.some(Boolean) && html("div.toolbar.choices", {}, controls),
    table.node,
    fieldsLegend(),
  );
  return { node, dialog: new LostValuesDialog(data) };
}

/**
 * Each extractor's share of documents in which nothing was lost, if the suite measures that.
 * @type {(data: ExplorerData) => Child}
 */
function whollyRight({ arms }) {
  const measured = arms.filter((arm) => isPresent(arm.columns.wholly_right));
  /** @param {ExplorerArm} arm */
  const share = (arm) => html("li", {}, html("b", {}, rate(arm.columns.wholly_right)), " ", armName(arm));
  const list = html("ul", { "aria-labelledby": "wholly-right" }, measured.map(share));
  const title = html("span", { id: "wholly-right" }, "Documents wholly right");
  return measured.length > 0 && html("div.wholly-right", {}, title, list);
}

function fieldsLegend() {
  const bands = LOSS_BANDS.map(([, label], band) =>
    html("li", {}, html("span.swatch", { class: `loss-${band}` }), label),
  );
  const remarks = [html("li", {}, "[] is every row of a list"), html("li.keys", {}, "Arrow keys move between cells")];
  return html("ul.legend", {}, bands, remarks);
}

/** @type {(data: ExplorerData, withSchema: boolean) => Column<FieldFigures>[]} */
function fieldColumns(data, withSchema) {
  /** @param {FieldFigures} row */
  const name = ({ field, schema, in_schema }) => [
    html(
      "code",
      {},
      html(
        "bdi",
        {},
        field.split(/(?=\.)/).map((step) => [step, html("wbr")]),
      ),
    ),
    !in_schema && badge(field === "$" ? "the whole document" : "not in the schema"),
    withSchema && schema !== null && html("small", {}, isolated(schema)),
  ];
  return [
    { key: "field", title: "Field", classes: "subject", names: true, value: (row) => row.field, cell: name },
    {
      key: "lost",
      title: "Values lost",
      classes: "figure lost",
      descending: true,
      value: (row) => countsOf(row.cells).lost,
      cell: (row) => fixed(countsOf(row.cells).lost, 0),
    },
    ...data.arms.map(
      /** @returns {Column<FieldFigures>} */ (arm, place) => ({
        key: armSortKey(arm),
        title: armHeading(data, arm),
        classes: "cell",
        value: (row) => countsOf([row.cells[place]]).accuracy,
        cell: (row) => fieldCell(row, arm, row.cells[place]),
      }),
    ),
  ];
}

/** @type {(row: FieldFigures, arm: Arm, cell: FieldCell | null) => Child} */
function fieldCell(row, arm, cell) {
  const { accuracy, right, values } = countsOf([cell]);
  const counts = `${fixed(right, 0)} of ${fixed(values, 0)}`;
  const open = () => setLink(lostValuesLink(row, arm.arm), { push: true });
  return button([rate(accuracy), " ", cell && html("small", {}, counts)], open, {
    class: accuracy === null ? null : `loss-${LOSS_BANDS.findIndex(([floor]) => accuracy >= floor)}`,
    "aria-haspopup": "dialog",
    title: `${arm.arm}, ${row.field}: ${cell ? `${counts} right` : "no value"}`,
  });
}
