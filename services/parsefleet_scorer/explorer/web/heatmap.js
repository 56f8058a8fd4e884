// Each parser's score for each value of a tag. The link has the tag as `rows`, and the value that is listed as `row`.

import { armHeading } from "./arms.js";
import { armSortKey, CASE_LIST_RESET } from "./cases.js";
import { matrixClasses } from "./columns.js";
import { button, hint, html, isolated, section } from "./dom.js";
import { capitalized, chosenRate, counted, fixed, naturalOrder, rate, wholeRate } from "./format.js";
import { asLinked, goToSection, linked, onLink, setLink } from "./link.js";
import { linkedChoice } from "./link-controls.js";
import { reportUnknown } from "./link-notice.js";
import { tagLabel } from "./search.js";
import { casesByValue, coverageOver, scoredCases } from "./selection.js";
import { meanScore } from "./stats.js";
import { Table } from "./table.js";

/** @typedef {{score: number | null, scored: number, partial: boolean}} HeatCell */
/** @typedef {{value: string, label: string, size: number, cells: HeatCell[]}} HeatRow It has a cell for each parser. */

const HEAT_FLOORS = [0, 0.5, 0.7, 0.85, 0.95];
/**
 * A cell's colour. It goes by the figure as printed, so that two cells that read alike look alike.
 * @type {(score: number | null) => string}
 */
function heatClass(score) {
  if (score === null) return "heat-none";
  return `heat-${HEAT_FLOORS.findLastIndex((floor) => Number(fixed(score * 100, 0)) / 100 >= floor)}`;
}

export class HeatMap {
  #data;
  #rows;
  /** @type {Table<HeatRow>} */
  #table;

  /** @param {ExplorerData} data */
  constructor(data) {
    this.#data = data;
    const options = data.tags.map((title) => [title, title]);
    this.#rows = linkedChoice({ name: "rows", label: "Rows", noun: "tag", options, alongside: () => ({ row: null }) });
    this.#table = new Table({
      label: `${data.headline} by tag`,
      classes: `heat ${matrixClasses(data)}`,
      pageSize: 15,
      empty: `No ${data.case_noun} here has this tag.`,
      sortName: "heat.sort",
    });
    this.node = section(
      "heat",
      "Strong and weak spots",
      html(
        "div.toolbar",
        {},
        hint(
          `${data.headline} by tag${isWeighted(data) ? `, with each ${data.case_noun} weighted as on the board` : ""}. `,
          data.provisional && "These are provisional, and show only how far each agrees with the others. ",
          `A row with few ${data.case_noun}s proves little. Choose a cell to list them.`,
        ),
        data.tags.length > 1 && this.#rows.node,
      ),
      this.#table.node,
      heatLegend(data),
    );
    const reportUnknownRow = () => {
      const value = linked("row");
      reportUnknown("row", isolated(this.#rows.value().toLowerCase()), value === null || this.scope ? [] : [value]);
    };
    reportUnknownRow();
    onLink(reportUnknownRow, ["rows", "row"]);
  }

  /**
   * The row whose cases are listed, if any.
   * @returns {HeatScope | null}
   */
  get scope() {
    const [tag, asked] = [this.#data.tags.indexOf(this.#rows.value()), linked("row")];
    if (asked === null) return null;
    const value = this.#data.cases.flatMap(({ tags }) => tags[tag]).find((value) => asLinked(value) === asked);
    return value === undefined ? null : { tag, value };
  }

  /**
   * @param {ExplorerArm[]} arms
   * @param {number[]} selection
   */
  show(arms, selection) {
    const [data, title] = [this.#data, this.#rows.value()];
    const rows = [...casesByValue(data, selection, data.tags.indexOf(title))].map(([value, cases]) => ({
      value,
      label: tagLabel(title, value),
      size: cases.length,
      cells: arms.map((arm) => heatCell(data, arm, cases)),
    }));
    rows.sort((a, b) => naturalOrder(a.label, b.label));
    this.#table.show(heatColumns(data, title, arms), rows);
  }
}

/** @type {(data: ExplorerData) => boolean} */
function isWeighted(data) {
  return data.arms.some((arm) => new Set(arm.weights.filter((_, index) => arm.scores[index] !== null)).size > 1);
}

/** @type {(data: ExplorerData, arm: ExplorerArm, cases: number[]) => HeatCell} */
function heatCell(data, arm, cases) {
  const scored = scoredCases(data, arm, cases);
  const partial = scored.length > 0 && coverageOver(data, arm, cases) < 1;
  return { score: meanScore(scored), scored: scored.length, partial };
}

/**
 * Lists the cases of a cell, with its parser's worst first.
 * @type {(title: string, value: string, arm: Arm) => void}
 */
function listCell(title, value, arm) {
  setLink({ ...CASE_LIST_RESET, rows: title, row: value, "cases.sort": armSortKey(arm) }, { push: true });
  goToSection("cases");
}

/** @type {(data: ExplorerData, title: string, arms: ExplorerArm[]) => Column<HeatRow>[]} */
function heatColumns(data, title, arms) {
  /**
   * @param {ExplorerArm} arm
   * @param {HeatRow} row
   */
  const cell = (arm, row) => {
    const { score, scored, partial } = row.cells[arms.indexOf(arm)];
    const basis = `${fixed(scored, 0)} of ${counted(row.size, data.case_noun)} scored`;
    return button([wholeRate(score), partial && "*"], () => listCell(title, row.value, arm), {
      class: heatClass(data.provisional ? null : score), // A darker column would pass for a winner.
      title: `${arm.arm}, ${row.label}: ${rate(score)}, ${basis}`,
    });
  };
  return [
    {
      key: "value",
      title: isolated(title),
      classes: "subject",
      names: true,
      value: (row) => row.label,
      // A narrow column then breaks a name such as `moved_clause` between its words.
      cell: (row) =>
        html(
          "bdi",
          {},
          row.label.split(/(?<=_)/).map((word) => [word, html("wbr")]),
        ),
    },
    {
      key: "size",
      title: `${capitalized(data.case_noun)}s`,
      classes: "figure",
      descending: true,
      value: (row) => row.size,
      cell: (row) => fixed(row.size, 0),
    },
    ...arms.map(
      /** @returns {Column<HeatRow>} */ (arm) => ({
        key: armSortKey(arm),
        title: armHeading(data, arm),
        classes: "cell",
        value: (row) => row.cells[arms.indexOf(arm)].score,
        cell: (row) => cell(arm, row),
      }),
    ),
  ];
}

/** @type {(data: Frame) => Child} */
function heatLegend(data) {
  /**
   * @param {number} floor
   * @param {number} index
   */
  const band = (floor, index) => (index ? `from ${chosenRate(floor)}` : `under ${chosenRate(HEAT_FLOORS[1])}`);
  /** @param {number} floor */
  const swatch = (floor) => html("span.swatch", { class: heatClass(floor) });
  return html(
    "ul.legend",
    {},
    !data.provisional && HEAT_FLOORS.map((floor, index) => html("li", {}, swatch(floor), band(floor, index))),
    html("li", {}, `* Some ${data.case_noun}s were not scored`),
    html("li.keys", {}, "Arrow keys move between cells"),
  );
}
