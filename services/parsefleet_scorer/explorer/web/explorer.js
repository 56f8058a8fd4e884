// The page for one run.

import { keepingPlace } from "./anchoring.js";
import { answerPanel, withAnswer } from "./answer.js";
import { armName, showsPrices, withTiesMarked } from "./arms.js";
import { COST_NAMES, costBoxes, repriced } from "./assumptions.js";
import { boardKey, boardTable } from "./board.js";
import { CASE_LIST_NAMES, CaseList, FIRST_CASE_ID } from "./cases.js";
import {
  armColumn,
  billColumn,
  completionColumn,
  environmentKey,
  intervalColumn,
  intervalPlotColumn,
  priceColumn,
  scoreColumn,
  suiteColumn,
  tierColumn,
  timeColumn,
} from "./columns.js";
import { badge, fill, hint, html, isolated, joined, section } from "./dom.js";
import { EvidenceDialog } from "./evidence.js";
import { fieldsSection } from "./fields.js";
import { Filters } from "./filters.js";
import { counted } from "./format.js";
import { notesSection } from "./frame.js";
import { HeatMap } from "./heatmap.js";
import { inputFormatsSection } from "./input-formats.js";
import { onLink } from "./link.js";
import { isPresent } from "./lists.js";
import { outputsSection } from "./outputs.js";
import { OutputsDialog } from "./outputs-dialog.js";
import { armsOver, unitsOf } from "./selection.js";
import { Table } from "./table.js";
import { timedTogether, tradeoffs } from "./tradeoffs.js";

const DOCUMENTS_NAMED = 5;
const FILTER_CAVEAT =
  "Tiers are tested on the whole run only, so this order proves nothing. The answer above, the prices and the times are the whole run’s.";
const ESTIMATE_CAVEAT =
  " The intervals allow for the whole run’s open questions, and a part of it can be less sure than that.";

/** @type {(data: ExplorerData) => PageBody} */
export function explorerPage(data) {
  const answer = answerPanel(data, costBoxes(data, data.arms));
  const showAnswer = () => answer.show(data.answer, data.arms);
  onLink(showAnswer, COST_NAMES);
  showAnswer();
  if (data.lane && !data.arms.length) return { body: answer.node };
  const priced = showsPrices(data);
  let arms = data.arms;
  /** @type {number[]} */
  let selection = [];
  const filters = new Filters(data);
  const board = boardTable("The board");
  const [boardHint, filterCaveat, key, failures, charts] = [hint(), hint(), html("ul.key"), html("div"), html("div")];
  const cases = new CaseList(data);
  const dialog = new EvidenceDialog(data, cases);
  const heat = data.tags.length ? new HeatMap(data) : null;

  function drawBoard() {
    const rows = filters.active ? repriced(data, arms) : withAnswer(data, data.answer, arms);
    const wholeRun = () => filters.active && html("small", {}, "whole run");
    const columns = [
      !filters.active && tierColumn(),
      armColumn(data),
      scoreColumn(data.headline),
      intervalColumn(),
      intervalPlotColumn(data, arms),
      completionColumn(),
      priced && priceColumn(rows, wholeRun()),
      priced && billColumn(data),
      timeColumn(data.arms, wholeRun()),
    ];
    board.show(columns.filter(isPresent), rows);
    fill(key, boardKey(data, data.answer, rows), environmentKey(data.arms));
    fill(charts, tradeoffs(data, rows, filters.active));
  }

  function drawFiltered() {
    selection = filters.selection();
    arms = filters.active ? armsOver(data, selection) : withTiesMarked(data, data.arms);
    fill(boardHint, boardScope(data, selection, filters.active));
    drawBoard();
    fill(failures, failureDetails(data, arms));
    fill(filterCaveat, filters.active && [FILTER_CAVEAT, data.estimated && ESTIMATE_CAVEAT]);
    drawHeat();
    drawCases();
  }

  const drawHeat = () => heat?.show(arms, selection);
  const drawCases = () => cases.show(arms, selection, heat?.scope ?? null);
  drawFiltered();
  const boardTitle = data.provisional ? "Provisional order" : "The board";
  const further = furtherFigures(data);
  const sections = [
    section("board", boardTitle, boardHint, board.node, filterCaveat, key, failures),
    // Without labels, these two are the evidence for the answer, so they come straight after it.
    ...(data.estimated ? [further, cases.node] : []),
    (priced || timedTogether(data.arms).length > 0) && section("tradeoffs", "Cost and time", charts),
    heat?.node,
    !data.estimated && cases.node,
  ];
  // The filters stay in view for as long as what they change does.
  const filtered = html("div.filtered", {}, filters.node, sections);
  onLink(() => keepingPlace(filtered, drawFiltered), filters.names);
  onLink(() => keepingPlace(filtered, drawHeat), ["rows"]);
  onLink(drawBoard, COST_NAMES);
  onLink(() => keepingPlace(filtered, drawCases), CASE_LIST_NAMES);
  const fields = data.fields.length ? fieldsSection(data) : null;
  const wholeRunSections = [
    inputFormatsSection(data),
    outputsSection(data),
    data.estimated ? null : further,
    notesSection(data),
  ];
  return {
    contents: [fields?.node, ...sections, ...wholeRunSections].filter(isPresent),
    body: [answer.node, fields?.node, filtered, wholeRunSections, fields?.dialog.node, dialog.node],
    skips: [[`the first ${data.case_noun}`, FIRST_CASE_ID]],
    shown: () => {
      // A link can open all three, and each lies over the one before.
      fields?.dialog.followLink();
      dialog.followLink();
      new OutputsDialog(data).followLink();
    },
  };
}

/** @type {(data: ExplorerData, selection: number[], filtered: boolean) => Child} */
function boardScope(data, selection, filtered) {
  const clusters = new Set(selection.map((index) => data.cases[index].cluster)).size;
  if (!selection.length) return `No ${data.case_noun} ${filtered ? "passes these filters" : "was run"}.`;
  const units = unitsOf(data, selection).join(" from ");
  const within = units && ` in ${units}`;
  const basis = counted(selection.length, data.case_noun) + within;
  return [`${data.headline} on ${basis}. `, clusters < 2 && `An interval needs at least two ${data.cluster_noun}s. `];
}

/** @type {(data: ExplorerData, arms: ExplorerArm[]) => Child} */
function failureDetails(data, arms) {
  /** @type {(arm: Arm, failure: Failure) => Child} */
  const line = (arm, { stage, reason, message, count, documents }) => {
    const named = joined(documents.slice(0, DOCUMENTS_NAMED).map((index) => isolated(data.documents[index])));
    const more = documents.length > DOCUMENTS_NAMED && ` and ${documents.length - DOCUMENTS_NAMED} more`;
    const what = count === null ? `${stage} failures` : counted(count, `${stage} failure`);
    return html(
      "li",
      {},
      armName(arm),
      `: ${what} (${reason})`,
      documents.length > 0 && [" on ", named, more],
      ". ",
      message && isolated(message),
    );
  };
  const lines = arms.flatMap((arm) => arm.failures.map((failure) => line(arm, failure)));
  if (!lines.length) return null;
  return html("details.failures", {}, html("summary", {}, "Failures in full"), html("ul", {}, lines));
}

/** @type {(data: ExplorerData) => HTMLElement | null} */
function furtherFigures(data) {
  const known = data.columns.filter(({ key }) => data.arms.some((arm) => isPresent(arm.columns[key])));
  if (!known.length) return null;
  const columns = [
    armColumn(data, (arm) => arm.reference && badge("reference")),
    scoreColumn(data.headline),
    completionColumn(),
    ...known.map((column) => suiteColumn(data, column)),
  ];
  const table = new Table({ label: "Further figures", classes: "further", sortName: "further.sort" }).show(
    columns,
    data.arms,
  );
  const key = known.some(({ kind }) => kind === "seconds") && html("ul.key", {}, environmentKey(data.arms));
  const scope = hint("For the whole run, whatever the filters.", data.provisional && " These are provisional too.");
  return section("further", data.estimated ? "By kind of content" : "Further figures", scope, table.node, key);
}
