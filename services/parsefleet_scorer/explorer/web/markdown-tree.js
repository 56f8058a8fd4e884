// Builds the tree of what an output shows. It keeps the tree well formed, and small enough to lay out.

import { last } from "./lists.js";

const TEXT_BLOCKS = ["p", "pre", "h1", "h2", "h3", "h4", "h5", "h6"];

/**
 * Where a block may stand. Without such a parent, it is given the first.
 * @type {Record<string, string[] | undefined>}
 */
const BLOCK_PARENTS = { li: ["ul", "ol"], tr: ["table"], caption: ["table"], td: ["tr"], th: ["tr"] };
/**
 * The block that takes whatever else is put straight into one of these.
 * @type {Record<string, string | undefined>}
 */
const IMPLIED_CHILDREN = { ul: "li", ol: "li", table: "tr", tr: "td" };

// A browser lays out a block in one go, so a larger one is continued in another: if it can be, at a row or an item.
const BLOCK_LIMITS = { depth: 24, characters: 20_000, nodes: 3_000, cellsInRow: 200 };
const SPAN_LIMITS = { columns: 100, rows: 500, slotsInAll: 100_000 };
const ENDS_IN_CJK = /[\u2e80-\u312f\u3400-\u9fff\uff00-\uff65]$/;

export class TreeBuilder {
  /** @type {ShownBlock[]} The open blocks, from the root down. */
  #open = [{ tag: "div", start: 0, children: [] }];
  /** @type {string[]} */
  #texts = [];
  /** @type {TextRange[]} */
  #strikes = [];
  #length = 0;
  #nodes = 0; // In the outermost open block.
  #slotsLeft = SPAN_LIMITS.slotsInAll;

  get current() {
    return last(this.#open);
  }

  /** @returns {Shown} */
  finish() {
    this.#closeFrom(1);
    const struck = new Uint8Array(this.#length);
    for (const [start, end] of this.#strikes) struck.fill(1, start, end);
    return { text: this.#texts.join(""), struck, blocks: /** @type {ShownBlock[]} */ (this.#open[0].children) };
  }

  /**
   * Opens a block, after closing and opening others as HTML implies. Returns null if it would be nested too deeply.
   * @param {string} tag
   * @returns {ShownBlock | null}
   */
  open(tag) {
    this.endText();
    const parents = BLOCK_PARENTS[tag];
    if (parents) {
      const depth = this.#depthOf(parents);
      if (depth > 0) this.#closeFrom(depth + 1);
      else if (!this.open(parents[0])) return null;
      const isWide = this.current.tag === "tr" && this.current.children.length >= BLOCK_LIMITS.cellsInRow;
      if (isWide || (this.current.tag !== "tr" && this.#fullness() > 1)) this.#continueAfresh();
    } else {
      if (this.#fullness() > 2) this.#continueAfresh();
      if (this.#open.length >= BLOCK_LIMITS.depth) return null;
      this.#openImplied();
    }
    return this.#push(tag);
  }

  /**
   * Opens a cell that spans as far as the limits allow.
   * @param {string} tag
   * @param {number} columns
   * @param {number} rows
   */
  openCell(tag, columns, rows) {
    const cell = this.open(tag);
    const spans = { colspan: Math.min(columns, SPAN_LIMITS.columns), rowspan: Math.min(rows, SPAN_LIMITS.rows) };
    const extraSlots = spans.colspan * spans.rowspan - 1;
    if (!cell || !extraSlots || extraSlots > this.#slotsLeft) return;
    this.#slotsLeft -= extraSlots;
    cell.spans = spans;
  }

  /**
   * Opens a list's item. Its bullet or number is text, so that a wrong number is a difference.
   * @param {string} [marker] By default, a bullet or the next number.
   */
  openItem(marker) {
    const item = this.open("li");
    const list = item && this.#open.at(-2);
    const counted = list?.tag === "ol" ? `${(list.firstNumber ?? 1) + list.children.length - 1}.` : "•";
    this.text(`${marker ?? counted} `, item ? ["marker"] : []);
    return item;
  }

  /**
   * Closes the innermost block with one of these tags, if there is one, and all within it.
   * @param {string[]} tags
   */
  close(...tags) {
    const depth = this.#depthOf(tags);
    if (depth > 0) this.#closeFrom(depth);
  }

  /** Closes the paragraph or heading that is open. In a cell or an item, it only parts the words. */
  endText() {
    if (TEXT_BLOCKS.includes(this.current.tag)) this.#closeFrom(this.#open.length - 1);
    else this.#partWords();
  }

  /**
   * Adds text, with its white space collapsed as a browser does.
   * @param {string} written
   * @param {RunStyle[]} styles
   */
  text(written, styles = []) {
    if (this.current.tag === "pre") return this.#addRun(written, styles);
    /** @type {(space: string, at: number) => string} */
    const collapsed = (space, at) => (isWrapInCjk(written, at, space) ? "" : " ");
    const text = written.replace(/[ \t\n\u00a0]{2,}|[\t\n\u00a0]/g, collapsed);
    const shown = this.#endsInSpace() && text.startsWith(" ") ? text.slice(1) : text;
    if (shown || styles.includes("image")) this.#addRun(shown, styles);
  }

  lineBreak() {
    if (this.#holdsText()) this.#addRun("\n", []);
  }

  /**
   * @param {string} text
   * @param {RunStyle[]} styles
   */
  #addRun(text, styles) {
    for (const piece of inPieces(text, BLOCK_LIMITS.characters)) {
      if (this.#fullness() > 2) this.#continueAfresh();
      this.#openImplied();
      if (this.#open.length === 1) this.#push("p");
      this.#append(piece, styles);
    }
  }

  /**
   * @param {string} text
   * @param {RunStyle[]} styles
   */
  #append(text, styles) {
    const [start, end] = [this.#length, this.#length + text.length];
    const previous = this.current.children.at(-1);
    const continues = previous && "styles" in previous && !previous.styles.length && !styles.length;
    if (continues && end - previous.start < BLOCK_LIMITS.characters) previous.end = end;
    else this.#add({ start, end, styles });
    if (styles.includes("struck")) this.#strikes.push([start, end]);
    if (text) this.#texts.push(text);
    this.#length = end;
  }

  #endsInSpace() {
    return " \n".includes(this.#texts.at(-1)?.at(-1) ?? " ");
  }

  #holdsText() {
    return this.#open.length > 1 && !IMPLIED_CHILDREN[this.current.tag];
  }

  #partWords() {
    if (!this.#endsInSpace() && this.#holdsText()) this.#append(" ", []);
  }

  #openImplied() {
    for (let tag = IMPLIED_CHILDREN[this.current.tag]; tag; tag = IMPLIED_CHILDREN[tag]) this.#push(tag);
  }

  /** How large the outermost open block is, as a share of the limits. */
  #fullness() {
    if (this.#open.length === 1) return 0;
    return Math.max((this.#length - this.#open[1].start) / BLOCK_LIMITS.characters, this.#nodes / BLOCK_LIMITS.nodes);
  }

  /** Ends all the open blocks, and opens others like them. */
  #continueAfresh() {
    for (const { tag, children, firstNumber = 1 } of this.#open.splice(1)) {
      this.#push(tag).firstNumber = firstNumber + children.length;
    }
  }

  /** @param {ShownBlock | ShownRun} node */
  #add(node) {
    this.#nodes = this.#open.length === 1 ? 0 : this.#nodes + 1;
    this.current.children.push(node);
  }

  /** @param {string} tag */
  #push(tag) {
    /** @type {ShownBlock} */
    const block = { tag, start: this.#length, children: [] };
    this.#add(block);
    this.#open.push(block);
    return block;
  }

  /**
   * How deep the innermost block with one of these tags is, or -1. As in HTML, the search ends at a table.
   * @param {string[]} tags
   */
  #depthOf(tags) {
    const depth = this.#open.findLastIndex(({ tag }) => tags.includes(tag) || tag === "table");
    return depth > 0 && tags.includes(this.#open[depth].tag) ? depth : -1;
  }

  /** @param {number} depth */
  #closeFrom(depth) {
    this.#partWords();
    this.#open.length = Math.min(depth, this.#open.length);
  }
}

/**
 * Whether this white space is only the end of a line in Chinese or Japanese, which stands for no space.
 * @type {(text: string, at: number, space: string) => boolean}
 */
function isWrapInCjk(text, at, space) {
  return space === "\n" && ENDS_IN_CJK.test(text[at - 1] ?? "") && ENDS_IN_CJK.test(text[at + 1] ?? "");
}

/**
 * Cuts a text into pieces of about `most` characters or fewer: after a line if it can, or else after a word.
 * @type {(text: string, most: number) => string[]}
 */
export function inPieces(text, most) {
  const pieces = [];
  let start = 0;
  while (text.length - start > most) {
    const head = text.slice(start, start + most);
    const endsInHalfPair = /[\ud800-\udbff]$/.test(head);
    const length = head.lastIndexOf("\n") + 1 || head.lastIndexOf(" ") + 1 || most + Number(endsInHalfPair);
    pieces.push(text.slice(start, start + length));
    start += length;
  }
  return [...pieces, text.slice(start)];
}
