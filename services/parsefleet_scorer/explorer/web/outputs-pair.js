// Two outputs beside each other: their choosers, their differences, and their scrolling together.

import { compareShown, offsetAcross } from "./diff.js";
import { firstIndex } from "./diff-match.js";
import { button, fill, hint, html, isolated } from "./dom.js";
import { counted, fixed } from "./format.js";
import { readMarkdown, readPlain } from "./markdown.js";
import { OutputPane } from "./outputs-pane.js";

/** @typedef {{side: OutputSide, output: OutputPart | null}} LoadedSide */

const SIDE_NAMES = ["left", "right"];
const QUOTED_GRAPHEMES = 24;
const TOO_DIFFERENT = "They differ too much to compare in full detail, so some marks may cover more than what differs.";

export class OutputPair {
  /** @type {Difference[]} */
  differences = [];
  /** @type {Shown[]} */
  #shown = [];
  /** @type {string[]} */
  #labels = [];
  #current = -1;
  #steps;
  #summary = "";
  #status = html("span.place", { role: "status" });
  #caveat = html("p.notice", { hidden: true }, TOO_DIFFERENT);
  #notes = [hint(), hint()];

  /**
   * @param {object} asked What the user can ask for.
   * @param {(changes: import("./link.js").LinkChanges) => void} asked.change
   * @param {(difference: number) => void} asked.goTo
   * @param {(pane: OutputPane) => void} asked.scrolled
   */
  constructor({ change, goTo, scrolled }) {
    this.panes = SIDE_NAMES.map(
      (_, side) =>
        new OutputPane(side ? "The second output" : "The first output", () => {
          this.#align(side);
          scrolled(this.panes[side]);
        }),
    );
    /** @type {HTMLSelectElement[]} */
    this.choosers = SIDE_NAMES.map((_, side) =>
      html("select", {
        "aria-label": side ? "Second parser" : "First parser",
        change: () => change({ left: this.choosers[0].value, right: this.choosers[1].value, diff: null }),
      }),
    );
    /** @param {number} by */
    this.step = (by) => this.differences.length > 0 && goTo(this.#neighbour(by));
    this.#steps = [
      button("‹", () => this.step(-1), { "aria-label": "Previous difference", title: "Previous difference (P)" }),
      button("›", () => this.step(1), { "aria-label": "Next difference", title: "Next difference (N)" }),
    ];
    this.stepper = html("div.stepper", {}, this.#steps, this.#status);
    const columns = this.panes.map((pane, side) =>
      html("div.side", {}, html("div.tools", {}, this.choosers[side]), this.#notes[side], pane.node),
    );
    this.node = html("div.sides", {}, this.#caveat, columns);
    /** @param {MouseEvent} event */
    const clicked = ({ target }) => {
      const number = target instanceof HTMLElement && target.closest("mark")?.dataset.difference;
      if (number && getSelection()?.isCollapsed) goTo(Number(number));
    };
    this.node.addEventListener("click", clicked);
  }

  /**
   * @param {OutputSide[]} all
   * @param {LoadedSide[]} chosen
   * @param {boolean} raw
   */
  show(all, chosen, raw) {
    const rendered = chosen.map(({ output }) => !raw && output?.format === "markdown");
    this.#shown = chosen.map(({ output }, side) => (rendered[side] ? readMarkdown : readPlain)(output?.text ?? ""));
    this.#labels = chosen.map(({ side }) => side.label);
    const hasBoth = chosen.every(({ output }) => output);
    const comparison = hasBoth ? compareShown(this.#shown[0], this.#shown[1], rendered.includes(true)) : null;
    this.differences = comparison?.differences ?? [];
    this.#caveat.hidden = !comparison?.coarse;
    for (const [at, { side, output }] of chosen.entries()) {
      const options = all.map(({ name, label, part }) =>
        html("option", { value: name }, label, !part && " (no output)"),
      );
      fill(this.choosers[at], options).value = side.name;
      const isBlank = output && !this.#shown[at].text.trim();
      const notes = [side.note, isBlank && "It shows no text."].filter(Boolean).join(" ");
      fill(this.#notes[at], isolated(notes)).hidden = !notes;
      this.panes[at].node.classList.toggle("as-written", !rendered[at]);
      this.panes[at].show(this.#shown[at], this.differences, at);
    }
    const [first, second] = chosen;
    if (!hasBoth) this.#summary = "Nothing to compare";
    else if (first.side.name === second.side.name) this.#summary = "Both sides show one output";
    else this.#summary = this.#count(first.output?.text === second.output?.text, raw);
    for (const step of this.#steps) step.setAttribute("aria-disabled", String(!this.differences.length));
    this.setCurrent(-1);
  }

  /**
   * Sets one difference apart and says what it is, or with -1 none.
   * @param {number} number
   */
  setCurrent(number) {
    this.#current = number;
    for (const pane of this.panes) pane.setCurrent(number);
    if (number < 0) fill(this.#status, html("b", {}, this.#summary));
    else {
      const place = `Difference ${fixed(number + 1, 0)} of ${fixed(this.differences.length, 0)}`;
      fill(this.#status, html("b", {}, place), " ", this.#described(this.differences[number]));
    }
  }

  /** @param {number} number */
  revealDifference(number) {
    for (const [side, pane] of this.panes.entries()) pane.reveal(this.differences[number].ranges[side][0]);
  }

  /**
   * Scrolls to a passage, in the first output in which `find` finds it. Returns its offset in each.
   * @param {(letters: import("./outputs-places.js").LetterIndex) => number | null} find
   */
  revealPassage(find) {
    for (const [side, pane] of this.panes.entries()) {
      const offset = find(pane.letters);
      if (offset === null) continue;
      const offsets = [offset, offsetAcross(this.differences, side, offset)];
      if (side) offsets.reverse();
      for (const [at, each] of this.panes.entries()) each.reveal(offsets[at]);
      return offsets;
    }
    return null;
  }

  /** @param {number} leader */
  #align(leader) {
    if (this.panes.some((pane) => pane.isEmpty)) return;
    this.panes[1 - leader].follow(this.panes[leader], (offset) => offsetAcross(this.differences, leader, offset));
  }

  /**
   * The next difference or the previous, from the current one if that is in view, and else from what is.
   * @param {number} by
   */
  #neighbour(by) {
    const [{ differences }, side] = [this, this.panes[0].isEmpty ? 1 : 0];
    const pane = this.panes[side];
    if (this.#current >= 0 && pane.isInView(differences[this.#current].ranges[side][0])) {
      return (this.#current + by + differences.length) % differences.length;
    }
    const offset = pane.offset;
    const next = firstIndex(differences.length, (at) => differences[at].ranges[side][0] >= offset);
    return (next + Math.min(by, 0) + differences.length) % differences.length;
  }

  /** @type {(identical: boolean, raw: boolean) => string} */
  #count(identical, raw) {
    const strikes = this.differences.filter(({ kind }) => kind === "strike").length;
    const inStrikes = strikes ? `, ${fixed(strikes, 0)} in strikes` : "";
    if (this.differences.length) return counted(this.differences.length, "difference") + inStrikes;
    if (identical) return "The outputs are identical";
    return raw ? "Only the line ends differ" : "Same text and strikes. Raw shows how the markup differs";
  }

  /** @param {Difference} difference */
  #described({ kind, ranges }) {
    const texts = ranges.map(([start, end], side) => this.#shown[side].text.slice(start, end));
    if (kind === "strike") {
      const striking = this.#shown[0].struck[ranges[0][0]] ? 0 : 1;
      return ["Only ", isolated(this.#labels[striking]), " strikes ", quotedPiece(texts[0])];
    }
    if (texts.every(Boolean)) return [quotedPiece(texts[0]), " against ", quotedPiece(texts[1])];
    const having = texts.findIndex(Boolean);
    return ["Only ", isolated(this.#labels[having]), " has ", quotedPiece(texts[having])];
  }
}

/**
 * Quotes the start of a text, or names what cannot be seen.
 * @type {(text: string) => Child}
 */
function quotedPiece(text) {
  if (/^[ \t\n]+$/.test(text)) return text.includes("\n") ? "a line break" : counted(text.length, "space");
  if (/^[\p{C}\p{Z}]$/u.test(text)) return `U+${text.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`;
  const graphemes = Array.from(new Intl.Segmenter().segment(text.slice(0, 500).trim()), ({ segment }) => segment);
  return [
    "“",
    isolated(graphemes.slice(0, QUOTED_GRAPHEMES).join("")),
    graphemes.length > QUOTED_GRAPHEMES && "…",
    "”",
  ];
}
