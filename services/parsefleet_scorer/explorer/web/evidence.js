// One case in a dialog: the source page, each parser's text there, and its answers.

import { armName, losesPoints } from "./arms.js";
import { caseMark, showsId } from "./cases.js";
import { badge, button, hint, html, isolated, joined } from "./dom.js";
import { fixed } from "./format.js";
import { withCode } from "./frame.js";
import { asLinked, linked, onLink, setLink } from "./link.js";
import { reportUnknown } from "./link-notice.js";
import { Modal } from "./modal.js";
import { outputsLinks } from "./outputs.js";
import { loadPart } from "./parts.js";
import { tagLabel } from "./search.js";
import { sourcePageFigure } from "./source-page.js";
import { valuePair } from "./value-pair.js";

/** @type {Record<string, number | undefined>} */
const ARROW_STEPS = { ArrowLeft: -1, ArrowRight: 1 };

export class EvidenceDialog {
  #data;
  #list;
  #modal;
  #index = -1;
  #position = html("span.hint", { role: "status" });
  #previous = button("Previous", () => this.#step(-1));
  #next = button("Next", () => this.#step(1));

  /**
   * @param {ExplorerData} data
   * @param {import("./cases.js").CaseList} list
   */
  constructor(data, list) {
    this.#data = data;
    this.#list = list;
    this.#modal = new Modal({
      titleId: "case-title",
      label: "Evidence",
      tools: [this.#position, this.#previous, this.#next],
      closing: { case: null, lane: data.lane ?? null }, // A lane that was reached through its case stays.
    });
    this.node = this.#modal.node;
    this.node.addEventListener("keydown", (event) => this.#pressed(event));
  }

  /** Call it once the page is in the document, and the list listens to the link. */
  followLink() {
    this.#draw();
    onLink(() => this.#draw(), ["case", "fails", "passes"]);
  }

  #draw() {
    const id = linked("case");
    const index = this.#data.cases.findIndex((entry) => asLinked(entry.id) === id);
    reportUnknown("case", this.#data.case_noun, id !== null && index < 0 ? [id] : []);
    if (index >= 0) this.#open(index);
    else if (this.#modal.hide() && !document.querySelector("dialog[open]")) this.#list.focusOn(this.#index);
  }

  /** @param {number} index */
  #open(index) {
    const [data, { listed }] = [this.#data, this.#list];
    this.#index = index;
    const place = listed.indexOf(index);
    this.#position.textContent = place < 0 ? "Not in the list" : `${fixed(place + 1, 0)} of ${fixed(listed.length, 0)}`;
    this.#previous.setAttribute("aria-disabled", String(place <= 0));
    this.#next.setAttribute("aria-disabled", String(place < 0 || place === listed.length - 1));
    const arms = this.#list.chosenFirst(data.arms);
    const load = () => caseDetails(data, index, this.#list);
    this.#modal.show(caseHeading(data, index, this.#list), load, armEvidence(data, arms, index, []));
  }

  /** @param {number} by */
  #step(by) {
    const { listed } = this.#list;
    const place = listed.indexOf(this.#index);
    const index = place < 0 ? undefined : listed[place + by];
    if (index !== undefined) setLink({ case: this.#data.cases[index].id });
  }

  /**
   * In a picture, the arrows scroll it, and in a menu they choose.
   * @param {KeyboardEvent} event
   */
  #pressed(event) {
    const by = ARROW_STEPS[event.key];
    const scrolls = event.target instanceof Element && event.target.matches(".scroll, select");
    const taken = event.altKey || event.metaKey || event.shiftKey || scrolls;
    if (by && !taken) this.#step(by);
  }
}

/** @type {(data: ExplorerData, index: number, list: import("./cases.js").CaseList) => Child} */
function caseHeading(data, index, list) {
  const shown = data.cases[index];
  const tags = data.tags.flatMap((title, tag) => {
    const labels = shown.tags[tag].map((value) => isolated(tagLabel(title, value)));
    return labels.length ? [[isolated(title), ": ", joined(labels)]] : [];
  });
  const id = showsId(data, index) ? [isolated(shown.id)] : [];
  // On a small screen, each parser's own verdict is a long way down.
  const passes = list.rule.verdicts();
  const failing = data.arms.filter((arm) => !(arm.reference || data.estimated) && passes(arm, index) === false);
  return [
    html("h2", { id: "case-title", dir: "auto" }, shown.title || shown.id),
    hint(joined([...id, ...tags], " · "), shown.critical && badge("critical", "warning")),
    failing.length > 0 && html("p.hint.failed-by", {}, html("b", {}, "Failed by "), joined(failing.map(armName))),
    outputsLinks(data, index),
  ];
}

/** @type {(data: ExplorerData, index: number, list: import("./cases.js").CaseList) => Promise<Child>} */
async function caseDetails(data, index, list) {
  /** @type {Evidence | null} */
  const evidence = await loadPart(data.cases[index].part);
  if (!evidence) {
    const why = withCode(data.evidence_notice ?? "This report has no evidence for it.");
    return [html("p.notice", {}, why), armEvidence(data, list.chosenFirst(data.arms), index, [])];
  }
  /** @type {StoredPage | null} */
  const page = evidence.page ? await loadPart(evidence.page) : null;
  const facts = evidence.facts.map(([label, text]) => [html("dt", {}, label), html("dd", { dir: "auto" }, text)]);
  const source = [evidence.spots.length > 0 && html("h3", {}, "In the source"), evidence.spots.map(sourceSpot)];
  if (evidence.page !== undefined) {
    const failingFirst = data.arms.toSorted((a, b) => Number(losesPoints(b, index)) - Number(losesPoints(a, index)));
    const readings = html("div.readings", {}, armEvidence(data, list.chosenFirst(failingFirst), index, evidence.arms));
    return html("div.beside", {}, html("dl.facts", {}, facts), sourcePageFigure(data, index, page), readings);
  }
  const arms = armEvidence(data, list.chosenFirst(data.arms), index, evidence.arms);
  // Faults are all over the document, so its pictures only support them.
  const faultsFirst = evidence.arms.some((entry) => entry.faults?.length);
  return [html("dl.facts", {}, facts), faultsFirst ? [arms, source] : [source, arms]];
}

/** @type {(spot: Spot) => Child} */
function sourceSpot({ label, picture, note }) {
  const image = picture && html("img", { src: picture, alt: `The source page: ${label}` });
  // A narrow screen shows the picture whole, since the place may be anywhere across it.
  const enlarge = button("Enlarge", () => {
    enlarge.setAttribute("aria-pressed", String(figure.classList.toggle("enlarged")));
  });
  enlarge.setAttribute("aria-pressed", "false");
  /** @type {HTMLElement} */
  const figure = html(
    "figure.spot",
    {},
    html("figcaption.hint", {}, isolated(label), image && enlarge),
    image && html("div.scroll", { tabindex: 0, role: "group", "aria-label": label }, image),
    note && html("p.hint", { dir: "auto" }, note),
  );
  return figure;
}

/** @type {(data: ExplorerData, arms: ExplorerArm[], index: number, found: ArmEvidence[]) => Child} */
function armEvidence(data, arms, index, found) {
  const byName = new Map(found.map((entry) => [entry.arm, entry]));
  /** @param {ExplorerArm} arm */
  const article = (arm) => {
    const { excerpts = [], outcomes = [], faults = [] } = byName.get(arm.arm) ?? {};
    return html(
      "article",
      {},
      html("h4", {}, caseMark(arm.scores[index]), html("span", {}, armName(arm), arm.reference && badge("reference"))),
      html(
        "div",
        {},
        excerpts.map((entry) => armExcerpt(entry, excerpts.length > 1 || data.estimated)),
        armFaults(faults),
      ),
      html("div", {}, outcomes.map(armOutcome)),
    );
  };
  return [html("h3", {}, found.length ? `What each ${data.noun} made of it` : "Scores"), arms.map(article)];
}

/** @type {(excerpt: Excerpt, labelled: boolean) => Child} */
function armExcerpt({ label, spans = [], pieces = [], note }, labelled) {
  const words = spans.map(([text, struck]) => (struck ? html("del", {}, text) : text));
  const raw = pieces.map(([text, marked]) => (marked ? html("mark", {}, text) : text));
  return [
    labelled && hint(isolated(label)),
    words.length > 0 && html("blockquote", { dir: "auto" }, words),
    raw.length > 0 && html("blockquote.raw", {}, raw),
    note && html("p.hint", { dir: "auto" }, note),
  ];
}

/** @type {(faults: Fault[]) => Child} */
function armFaults(faults) {
  /** @param {Fault} fault */
  const row = ({ path, kind, expected, actual, points }) =>
    html(
      "tr",
      {},
      html("th", { scope: "row" }, isolated(path), " ", kind && badge(kind)),
      valuePair(expected, actual),
      html("td.figure", { "data-label": "Points lost" }, fixed(100 * points, points > 0 && points < 0.001 ? 3 : 1)),
    );
  const titles = ["Path", "Expected", "Got", "Points lost"].map((title) => html("th", { scope: "col" }, title));
  const table = html("table.faults", {}, html("thead", {}, html("tr", {}, titles)), html("tbody", {}, faults.map(row)));
  return faults.length > 0 && html("div.scroll", { tabindex: 0, role: "group", "aria-label": "Lost points" }, table);
}

/** @type {(outcome: Outcome) => Child} */
function armOutcome({ answer, verdict, reason, passed, count }) {
  const marks = passed ? ["good", "✓ "] : ["bad", "✗ "];
  const [kind, sign] = passed === null ? ["", ""] : marks;
  return html(
    "div.outcome",
    {},
    html("p", {}, badge([sign, isolated(verdict)], kind), count > 1 && html("span.hint", {}, ` ${count} times`)),
    Boolean(answer) && html("p.reply", { dir: "auto" }, answer),
    Boolean(reason) && html("p.hint", { dir: "auto" }, reason),
  );
}
