// The answer on top of a page, which is also all that is printed.
//
// Python makes the choice and writes the words, for each range of a core-hour's price. This only fills in the amounts.

import { armName, isIncomplete } from "./arms.js";
import { chosenAssumptions, costAt, repriced } from "./assumptions.js";
import { badge, fill, html } from "./dom.js";
import { CENTS, capitalized, counted, dollars, fixed, rate, rateRange } from "./format.js";
import { inReadingOrder } from "./frame.js";
import { groupedBy, last } from "./lists.js";

const UNDER_A_CENT = 0.001;
const PRINTED_ARMS = 16;
const CHARS_AT_FULL_SIZE = 2400; // Of the sentences, on a sheet that also has the longest table.
const TOPIC_TITLES = {
  next: "What to do next",
  fields: "What came out right",
  tested: "What was tested",
  order: "So far",
  cost: "Score and cost",
  runner_up: "The runner-up",
  certainty: "How sure this is",
  weak: "Weak spots",
  answers: "The review",
  caveat: "Keep in mind",
};

/**
 * The answer, with `controls` beside it and the method under it. Call `show` whenever an assumption changes.
 * @type {(data: Frame, controls: HTMLElement[]) => {node: HTMLElement, show: ShowAnswer}}
 * @typedef {(answer: Answer, arms: Arm[], assumptions?: Assumptions) => void} ShowAnswer
 */
export function answerPanel(data, controls) {
  const [lead, topics, table] = [html("p.lead", { role: "status" }), html("dl"), html("div.on-paper")];
  const method = html("dl");
  const figures =
    controls.length > 0 && html("div.your-figures", { role: "group", "aria-label": "Your figures" }, controls);
  const card = html("section", { id: "answer", "aria-label": "The answer" }, lead, figures, topics, table);
  const details = html("details", { id: "method" }, html("summary", {}, "How this was worked out"), method);

  /** @type {ShowAnswer} */
  function show(answer, arms, assumptions = chosenAssumptions(data)) {
    const { statements, use } = answerAt(answer, assumptions);
    const [choice, ...rest] = statements;
    const headline = html("p", {}, writtenStatement(choice, assumptions)).textContent;
    if (lead.textContent !== headline) lead.textContent = headline; // Else a screen reader would say it at each key.
    card.classList.toggle("decided", use.length > 0);
    fill(topics, topicRows(rest, assumptions));
    fill(table, printedTable(data, withAnswer(data, answer, arms), assumptions));
    const rows = answer.method.map(([title, text]) => html("div", {}, html("dt", {}, title), html("dd", {}, text)));
    fill(method, rows);
    // The area of a text goes with the square of its size.
    const chars = 2 * (headline?.length ?? 0) + (topics.textContent?.length ?? 0) + (data.warning?.length ?? 0);
    card.style.setProperty("--print-scale", String(Math.min(Math.sqrt(CHARS_AT_FULL_SIZE / chars), 1)));
  }

  return { node: html("div.answer", {}, card, details), show };
}

/**
 * Copies of some arms, with their costs at the reader's assumptions, and marked if they are then recommended.
 * @type {<T extends Arm>(data: Frame, answer: Answer, arms: T[]) => T[]}
 */
export function withAnswer(data, answer, arms) {
  const { use } = answerAt(answer, chosenAssumptions(data));
  return repriced(data, arms).map((arm) => ({ ...arm, recommended: use.includes(arm.arm) }));
}

/** @type {(answer: Answer, assumptions: Assumptions) => PricedAnswer} */
function answerAt(answer, { coreHourUsd }) {
  return last(answer.by_price.filter(({ from_usd }) => from_usd <= coreHourUsd));
}

/** @type {(statements: Statement[], assumptions: Assumptions) => Child} */
function topicRows(statements, assumptions) {
  const byTopic = groupedBy(statements, ({ topic }) => [topic === "command" ? "next" : topic]);
  return Object.entries(TOPIC_TITLES).map(([topic, title]) => {
    const said = byTopic.get(/** @type {Exclude<Statement["topic"], "command">} */ (topic));
    const paragraphs = said?.map((statement) => {
      const text = writtenStatement(statement, assumptions);
      return html("p", {}, statement.topic === "command" ? html("code.command", {}, text) : text);
    });
    return paragraphs && html("div", { class: topic }, html("dt", {}, title), html("dd", {}, paragraphs));
  });
}

/**
 * Fills in a statement's blanks, as `Statement.written` does in board/statements.py.
 * @type {(statement: Statement, assumptions: Assumptions) => Child}
 */
function writtenStatement({ parts }, assumptions) {
  /** @param {CostBlank} cost */
  const monthly = (cost) => costAt(cost.base_usd, cost.core_hours, assumptions).monthlyUsd;
  return parts.map((part) => {
    if (typeof part === "string") return inReadingOrder(part);
    if ("unless_given" in part) return !assumptions.given[part.unless_given] && part.text;
    if ("setting" in part) {
      return part.setting === "pages" ? counted(assumptions.pages, "page") : dollars(assumptions.coreHourUsd);
    }
    if ("base_usd" in part) return html("b", {}, dollars(monthly(part), CENTS));
    const [first, second] = part.between.map((cost) => Number(fixed(monthly(cost), CENTS).replaceAll(",", "")));
    return html("b", {}, dollars(Math.abs(first - second) || UNDER_A_CENT, CENTS));
  });
}

/**
 * The board in brief, for the printed sheet. It is the whole run's, whatever the filters.
 * @type {(data: Frame, arms: Arm[], assumptions: Assumptions) => Child}
 */
function printedTable(data, arms, { pages }) {
  const parsers = arms.filter((arm) => !arm.reference);
  const shown = parsers.filter((arm, place) => place < PRINTED_ARMS || arm === parsers.find((one) => one.recommended));
  const hasCosts = parsers.some((arm) => arm.monthly_usd !== null);
  /** @param {Arm} arm */
  const row = (arm) =>
    html(
      "tr",
      {},
      html("th", { scope: "row" }, armName(arm)),
      html("td", {}, arm.recommended && badge("recommended", "good"), isIncomplete(data, arm) && badge("left out")),
      html("td.figure.score", {}, rate(arm.score)),
      html("td.figure.interval", {}, rateRange(arm.ci95)),
      hasCosts && html("td.figure", {}, arm.monthly_usd === null ? "unknown" : dollars(arm.monthly_usd, CENTS)),
    );
  const titles = [
    data.provisional ? "Provisional score" : "Score",
    "Likely range",
    ...(hasCosts ? [`${counted(pages, "page")} a month`] : []),
  ];
  const head = html(
    "tr",
    {},
    html("th", { colspan: 2 }, capitalized(data.noun)),
    titles.map((title) => html("th.figure", {}, title)),
  );
  const more = parsers.length - shown.length;
  return [
    shown.length > 0 && html("table", {}, html("thead", {}, head), html("tbody", {}, shown.map(row))),
    more > 0 && html("p.hint", {}, `The full report has ${counted(more, `more ${data.noun}`)}.`),
  ];
}
