// The list of cases. Its search and choices narrow the list alone, and change no figure.

import { armHeading, armName } from "./arms.js";
import { matrixClasses } from "./columns.js";
import { badge, button, fill, hint, html, isolated, screenReaderText, section } from "./dom.js";
import { capitalized, chosenRate, counted, fixed, UNKNOWN, wholeRate } from "./format.js";
import { withCode } from "./frame.js";
import { linked, setLink } from "./link.js";
import { linkedChoice, linkedSearch } from "./link-controls.js";
import { isPresent } from "./lists.js";
import { isServed } from "./parts.js";
import { PassRule } from "./passing.js";
import { matcher, searchable, tagLabel } from "./search.js";
import { Table } from "./table.js";

/** The names in the link that change which cases are listed, but for the filters. */
export const CASE_LIST_NAMES = ["q", "show", "fails", "passes", "pass_mark", "rows", "row"];
/** The changes to the link that list every case that passes the filters. */
export const CASE_LIST_RESET = { q: null, show: null, fails: null, passes: null, row: null };
export const FIRST_CASE_ID = "first-case";

/** @type {(arm: Arm) => string} */
export function armSortKey(arm) {
  return `parser.${arm.arm}`;
}

export class CaseList {
  #data;
  /** @type {Table<number>} */
  #table;
  #kind;
  /** @type {string[]} Each case's text, once it has been searched. */
  #searchTexts = [];
  #status = html("p.hint.listed", { role: "status", tabindex: -1 });
  #key = hint();

  /** @param {ExplorerData} data */
  constructor(data) {
    this.#data = data;
    this.rule = new PassRule(data);
    const title = `${capitalized(data.case_noun)}s`;
    const [classes, empty] = [`cases ${matrixClasses(data)}`, `No ${data.case_noun} matches.`];
    this.#table = new Table({ label: title, classes, pageSize: 12, empty, sortName: "cases.sort" });
    const options = [
      ["all", `All ${data.case_noun}s`],
      ["failed", `Some ${data.noun} fails`],
      ["disputed", `${capitalized(data.noun)}s disagree`],
    ];
    this.#kind = linkedChoice({ name: "show", label: "Show", noun: "kind of list", options });
    // It hands the focus on to whichever case is first at the time.
    const toFirst = () => (this.#table.node.querySelector("tbody") ?? this.node).querySelector("button")?.focus();
    this.node = section(
      "cases",
      data.estimated ? "Where they differ most" : title,
      !isServed && data.evidence_notice !== null && html("p.notice", {}, withCode(data.evidence_notice)),
      html("div.toolbar.choices", {}, linkedSearch("q", "Search"), this.#kind.node, this.rule.node),
      html("div", { id: FIRST_CASE_ID, focus: toFirst }, this.#status),
      this.#table.node,
      this.#key,
    );
  }

  /** Every page's cases, in the order shown. */
  get listed() {
    return this.#table.rows;
  }

  /**
   * @param {ExplorerArm[]} arms
   * @param {number[]} selection
   * @param {HeatScope | null} scope
   */
  show(arms, selection, scope) {
    const { failing, passing, mark } = this.rule;
    const passes = this.rule.verdicts();
    const parsers = arms.filter((arm) => !arm.reference);
    /** @param {number} index */
    const failures = (index) => parsers.filter((arm) => passes(arm, index) === false).length;
    let rows = this.#found(selection);
    if (scope) rows = rows.filter((index) => this.#data.cases[index].tags[scope.tag].includes(scope.value));
    if (this.#kind.value() === "failed") rows = rows.filter(failures);
    if (this.#kind.value() === "disputed") rows = rows.filter((index) => isDisputed(parsers, index));
    /** @type {(fails?: ExplorerArm, other?: ExplorerArm) => number[]} */
    const opposed = (fails, other) =>
      rows.filter((index) => (!fails || passes(fails, index) === false) && (!other || passes(other, index)));
    const listed = opposed(failing, passing);
    /** @param {number} index */
    const spread = (index) => spreadOf(parsers, index);
    if (this.#data.estimated) listed.sort((a, b) => spread(b) - spread(a));
    if (failing && passing) {
      /** @param {number} index */
      const gap = (index) => (passing.scores[index] ?? 0) - (failing.scores[index] ?? 0);
      listed.sort((a, b) => gap(b) - gap(a));
    }
    this.#table.show(this.#columns(this.chosenFirst(arms), failures, spread), listed);
    fill(
      this.#status,
      html("b", {}, counted(listed.length, this.#data.case_noun)),
      (failing || passing) && " where ",
      failing && [armName(failing), " fails", passing && " and "],
      passing && [armName(passing), " passes"],
      failing || passing ? ". " : " listed. ",
      failing && passing && `The other way round: ${counted(opposed(passing, failing).length, this.#data.case_noun)}. `,
      scope && this.#scopeChip(scope),
    );
    fill(
      this.#key,
      this.#data.estimated && "The scores are estimates. The gap is from the highest to the lowest, in points. ",
      "✓ is wholly right, ✗ wholly wrong, and – not scored. ",
      `To fail is to score under ${chosenRate(mark)}, or to give no result for the document. `,
      "Narrowing this list changes no figure above.",
    );
  }

  /**
   * The parsers, with the two that are set against each other first.
   * @param {ExplorerArm[]} arms
   */
  chosenFirst(arms) {
    const chosen = [this.rule.passing?.arm, this.rule.failing?.arm];
    return arms.toSorted((a, b) => chosen.indexOf(b.arm) - chosen.indexOf(a.arm));
  }

  /** @param {number} index */
  focusOn(index) {
    this.#table.reveal(index)?.querySelector("button")?.focus();
  }

  /**
   * Those of these cases that the search finds.
   * @param {number[]} selection
   */
  #found(selection) {
    const query = linked("q");
    if (!query) return selection;
    const [{ cases, tags, documents }, matches] = [this.#data, matcher(query)];
    /** @param {Case} row */
    const words = (row) => [
      row.id,
      row.title,
      ...row.tags.flatMap((values, tag) => values.map((value) => tagLabel(tags[tag], value))),
      ...row.documents.map((document) => documents[document]),
    ];
    if (!this.#searchTexts.length) this.#searchTexts = cases.map((row) => searchable(words(row).join("\n")));
    return selection.filter((index) => matches(this.#searchTexts[index]));
  }

  /** @param {HeatScope} scope */
  #scopeChip({ tag, value }) {
    const title = this.#data.tags[tag];
    const widen = () => {
      setLink({ row: null }, { push: true });
      this.#status.focus();
    };
    const label = [
      screenReaderText("Stop listing only "),
      isolated(title),
      ": ",
      isolated(tagLabel(title, value)),
      " ✕",
    ];
    return button(label, widen, { class: "chip" });
  }

  /**
   * @param {ExplorerArm[]} arms
   * @param {(index: number) => number} failures How many parsers fail a case.
   * @param {(index: number) => number} spread How far apart their scores are.
   * @returns {Column<number>[]}
   */
  #columns(arms, failures, spread) {
    const { cases, case_noun, estimated } = this.#data;
    /** @param {number} index */
    const subject = (index) => {
      const { id, title, critical } = cases[index];
      return [
        button(html("span", { dir: "auto" }, title || id), () => setLink({ case: id }, { push: true }), {
          class: "link",
          "aria-haspopup": "dialog",
        }),
        html("small", {}, showsId(this.#data, index) && isolated(id), critical && badge("critical", "warning")),
      ];
    };
    return [
      {
        key: "case",
        title: capitalized(case_noun),
        classes: "subject",
        names: true,
        value: (index) => cases[index].id,
        cell: subject,
      },
      {
        classes: "figure failing",
        descending: true,
        ...(estimated
          ? { key: "gap", title: "Gap", value: spread, cell: (index) => fixed(100 * spread(index), 0) }
          : { key: "failing", title: `${capitalized(this.#data.noun)}s failing`, value: failures, cell: failures }),
      },
      ...arms.map(
        /** @returns {Column<number>} */ (arm) => ({
          key: armSortKey(arm),
          title: armHeading(this.#data, arm),
          classes: "cell",
          value: (index) => arm.scores[index],
          // An estimate is hardly ever 100%, so without the pass mark every cell would have one colour.
          cell: (index) => caseMark(arm.scores[index], estimated ? this.rule.mark : 1),
        }),
      ),
    ];
  }
}

/**
 * Whether a case's id says more than its title. Without labels, both only name the page.
 * @type {(data: ExplorerData, index: number) => boolean}
 */
export function showsId({ cases, estimated }, index) {
  const { id, title } = cases[index];
  return Boolean(title) && title !== id && !estimated;
}

/** @type {(parsers: ExplorerArm[], index: number) => number} */
function spreadOf(parsers, index) {
  const scores = parsers.map((arm) => arm.scores[index]).filter(isPresent);
  return scores.length ? Math.max(...scores) - Math.min(...scores) : 0;
}

/** @type {(parsers: ExplorerArm[], index: number) => boolean} */
function isDisputed(parsers, index) {
  return new Set(parsers.map((arm) => arm.scores[index]).filter(isPresent)).size > 1;
}

/** @type {(score: number | null, goodFrom?: number) => Child} */
export function caseMark(score, goodFrom = 1) {
  /**
   * @param {string} kind
   * @param {string} sign
   * @param {string} label
   */
  const mark = (kind, sign, label) => html("span.mark", { class: kind, role: "img", "aria-label": label }, sign);
  if (score === null) return mark("", UNKNOWN, "not scored");
  if (score === 1) return mark("good", "✓", "right");
  if (score === 0) return mark("bad", "✗", "wrong");
  return html("span.mark", { class: score >= goodFrom ? "good" : "warning" }, wholeRate(score));
}
