// One case in a dialog: the source page, each arm's text there, and its answers.

import { armName, losesPoints } from "./arms.js";
import { caseMark } from "./cases.js";
import { badge, button, fill, hint, html, isolated, joined } from "./dom.js";
import { fixed } from "./format.js";
import { withCode } from "./frame.js";
import { asLinked, linked, onLink, setLink } from "./link.js";
import { reportUnknown } from "./link-notice.js";
import { loadPart } from "./parts.js";
import { sourcePageFigure } from "./source-page.js";

/** @type {Record<string, number | undefined>} */
const ARROW_STEPS = { ArrowLeft: -1, ArrowRight: 1 };

export class EvidenceDialog {
  #data;
  #list;
  /** @type {number} */
  #index = -1;
  #position = html("span.hint", { role: "status" });
  #previous = button("Previous", () => this.#step(-1));
  #next = button("Next", () => this.#step(1));
  #body = html("div.evidence", { tabindex: 0, role: "group", "aria-label": "Evidence" });

  /**
   * @param {ExplorerData} data
   * @param {import("./cases.js").CaseList} list
   */
  constructor(data, list) {
    this.#data = data;
    this.#list = list;
    const close = button("Close", () => this.#close());
    /** @type {HTMLDialogElement} */
    this.node = html(
      "dialog",
      {
        "aria-labelledby": "case-title",
        cancel: (/** @type {Event} */ event) => {
          event.preventDefault();
          this.#close();
        },
        keydown: (/** @type {KeyboardEvent} */ event) => this.#pressed(event),
        mousedown: (/** @type {MouseEvent} */ event) => event.target === this.node && this.#close(),
      },
      html("header", {}, this.#position, this.#previous, this.#next, close),
      this.#body,
    );
    onLink(() => this.followLink(), ["case"]);
  }

  followLink() {
    const id = linked("case");
    const index = this.#data.cases.findIndex((entry) => asLinked(entry.id) === id);
    reportUnknown("case", this.#data.case_noun, id !== null && index < 0 ? [id] : []);
    if (index >= 0) this.#open(index);
    else if (this.node.open) {
      this.node.close();
      this.#list.focusOn(this.#index);
    }
  }

  /** @param {number} index */
  async #open(index) {
    const [data, shown] = [this.#data, this.#data.cases[index]];
    this.#index = index;
    const { listed } = this.#list;
    const place = listed.indexOf(index);
    this.#position.textContent = place < 0 ? "Not in the list" : `${fixed(place + 1, 0)} of ${fixed(listed.length, 0)}`;
    this.#previous.setAttribute("aria-disabled", String(place <= 0));
    this.#next.setAttribute("aria-disabled", String(place < 0 || place === listed.length - 1));
    // What has the focus may be about to go.
    if (this.#body.contains(document.activeElement)) this.#body.focus();
    fill(this.#body, caseHeading(data, shown));
    if (!this.node.open) {
      this.node.showModal();
      this.#body.focus();
    }
    const details = await caseDetails(data, index);
    if (this.#index !== index) return;
    fill(this.#body, caseHeading(data, shown), details);
    this.node.classList.toggle("wide", Boolean(this.#body.querySelector(".beside")));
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

  /** A lane that was reached through its case stays. */
  #close() {
    setLink({ case: null, lane: this.#data.lane ?? null }, { push: true });
  }
}

/** @type {(data: ExplorerData, shown: Case) => Child} */
function caseHeading(data, shown) {
  const tags = data.tags.flatMap((title, tag) =>
    shown.tags[tag].length ? [[isolated(title), ": ", joined(shown.tags[tag].map(isolated))]] : [],
  );
  return [
    html("h2", { id: "case-title", dir: "auto" }, shown.title || shown.id),
    hint(joined([isolated(shown.id), ...tags], " · "), shown.critical && badge("critical", "warning")),
  ];
}

/** @type {(data: ExplorerData, index: number) => Promise<Child>} */
async function caseDetails(data, index) {
  /** @param {string} why */
  const scoresAlone = (why) => [html("p.notice", {}, withCode(why)), armEvidence(data.arms, index, [])];
  /** @type {Evidence | null} */
  let evidence;
  /** @type {StoredPage | null} */
  let page = null;
  try {
    evidence = await loadPart(data.cases[index].part);
    if (evidence?.page) page = await loadPart(evidence.page);
  } catch (error) {
    return scoresAlone(/** @type {Error} */ (error).message);
  }
  if (!evidence) return scoresAlone(data.evidence_notice ?? "This report has no evidence for it.");
  const facts = evidence.facts.map(([label, text]) => [html("dt", {}, label), html("dd", { dir: "auto" }, text)]);
  const source = [evidence.spots.length > 0 && html("h3", {}, "In the source"), evidence.spots.map(sourceSpot)];
  if (evidence.page !== undefined) {
    const failingFirst = data.arms.toSorted((a, b) => Number(losesPoints(b, index)) - Number(losesPoints(a, index)));
    const readings = html("div.readings", {}, armEvidence(failingFirst, index, evidence.arms));
    return html("div.beside", {}, html("dl.facts", {}, facts), sourcePageFigure(data, index, page), readings);
  }
  const arms = armEvidence(data.arms, index, evidence.arms);
  // Faults are all over the document, so its pictures only support them.
  const faultsFirst = evidence.arms.some((entry) => entry.faults?.length);
  return [html("dl.facts", {}, facts), faultsFirst ? [arms, source] : [source, arms]];
}

/** @type {(spot: Spot) => Child} */
function sourceSpot({ label, picture, note }) {
  const image = picture && html("img", { src: picture, alt: `The source page: ${label}` });
  return html(
    "figure.spot",
    {},
    html("figcaption.hint", {}, isolated(label)),
    image && html("div.scroll", { tabindex: 0, role: "group", "aria-label": label }, image),
    note && html("p.hint", { dir: "auto" }, note),
  );
}

/** @type {(arms: ExplorerArm[], index: number, found: ArmEvidence[]) => Child} */
function armEvidence(arms, index, found) {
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
        excerpts.map((entry) => armExcerpt(entry, excerpts.length > 1)),
        armFaults(faults),
      ),
      html("div", {}, outcomes.map(armOutcome)),
    );
  };
  return [html("h3", {}, found.length ? "What each arm made of it" : "Scores"), arms.map(article)];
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
  /** @param {string} text */
  const value = (text) => html("td", { dir: "auto" }, text);
  /** @param {Fault} fault */
  const row = ({ path, kind, expected, actual, points }) =>
    html(
      "tr",
      {},
      html("th", { scope: "row" }, isolated(path), " ", kind && badge(kind)),
      value(expected),
      value(actual),
      html("td.figure", {}, fixed(100 * points, points > 0 && points < 0.001 ? 3 : 1)),
    );
  const titles = ["Path", "Expected", "Actual", "Points lost"].map((title) => html("th", { scope: "col" }, title));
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
    Boolean(answer) && html("p.answer", { dir: "auto" }, answer),
    Boolean(reason) && html("p.hint", { dir: "auto" }, reason),
  );
}
