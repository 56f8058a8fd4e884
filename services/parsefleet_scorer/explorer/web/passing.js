// Whether a parser passes or fails a case, and the choice of two parsers to set against each other.

import { button, html } from "./dom.js";
import { capitalized } from "./format.js";
import { setLink } from "./link.js";
import { linkedChoice } from "./link-controls.js";
import { isPresent } from "./lists.js";

const PASS_MARKS = ["100", "99", "95", "90", "80", "50"];
// Where fewer results than this are wholly right, nearly everything would fail at 100%.
const USUALLY_RIGHT = 0.25;

export class PassRule {
  #data;
  #fails;
  #passes;
  #mark;
  /** @type {Map<string, Set<number>>} By parser, the documents that it failed to parse at all. */
  #unparsed;

  /** @param {ExplorerData} data */
  constructor(data) {
    this.#data = data;
    this.#unparsed = new Map(data.arms.map((arm) => [arm.arm, unparsedDocuments(arm)]));
    this.#fails = this.#parserChoice("fails", "passes", `${capitalized(data.noun)} that fails`);
    this.#passes = this.#parserChoice("passes", "fails", "where this one passes");
    const scores = data.arms.flatMap((arm) => (arm.reference ? [] : arm.scores.filter(isPresent)));
    const partial = scores.some((score) => score > 0 && score < 1);
    const rarelyRight = partial && scores.filter((score) => score === 1).length < USUALLY_RIGHT * scores.length;
    this.#mark = linkedChoice({
      name: "pass_mark",
      label: "Pass mark",
      noun: "pass mark",
      options: PASS_MARKS.map((mark) => [mark, `${mark}%`]),
      usual: rarelyRight ? "90" : "100",
    });
    const swap = button("Swap", () => this.#swap(), { "aria-label": `Swap the two ${data.noun}s` });
    const pair = data.arms.length > 1 && [this.#fails.node, this.#passes.node, swap];
    this.node = html("div.pair", { hidden: !pair && !partial }, pair, partial && this.#mark.node);
  }

  /** The parser that is to fail, if one is chosen. */
  get failing() {
    return this.#data.arms.find(({ arm }) => arm === this.#fails.value());
  }

  /** The parser that is to pass, if one is chosen. */
  get passing() {
    return this.#data.arms.find(({ arm }) => arm === this.#passes.value());
  }

  /** The lowest score that passes, from 0 to 1. */
  get mark() {
    return Number(this.#mark.value()) / 100;
  }

  /**
   * Returns a function that says whether a parser passes a case, or null if neither can be said.
   * With no score, a parser fails only if it failed to parse one of the case's documents.
   * @returns {(arm: ExplorerArm, index: number) => boolean | null}
   */
  verdicts() {
    const { mark } = this;
    return (arm, index) => {
      const score = arm.scores[index];
      if (score !== null) return score >= mark - 1e-12;
      const { documents, optional } = this.#data.cases[index];
      return !optional && documents.some((document) => this.#unparsed.get(arm.arm)?.has(document)) ? false : null;
    };
  }

  /**
   * @param {string} name
   * @param {string} opposite The name of the other menu. Choosing the parser that it has swaps the two.
   * @param {string} label
   */
  #parserChoice(name, opposite, label) {
    const options = [["", "–"], ...this.#data.arms.map(({ arm }) => [arm, arm])];
    /** @param {string} chosen */
    const alongside = (chosen) => {
      /** @type {Record<string, string>} */
      const before = { fails: this.#fails.value(), passes: this.#passes.value() };
      return chosen && chosen === before[opposite] ? { [opposite]: before[name] || null } : {};
    };
    return linkedChoice({ name, label, noun: this.#data.noun, options, alongside });
  }

  #swap() {
    setLink({ fails: this.#passes.value() || null, passes: this.#fails.value() || null }, { push: true });
  }
}

/**
 * Work that is merely unfinished has no failure, and does not count.
 * @type {(arm: ExplorerArm) => Set<number>}
 */
function unparsedDocuments(arm) {
  return new Set(arm.failures.flatMap(({ documents }) => documents).filter((index) => arm.completed[index] === 0));
}
