// One output in a pane that scrolls, with its differences marked. It can say where in the text it is, and go anywhere.

import { firstIndex } from "./diff-match.js";
import { fill, html } from "./dom.js";
import { LetterIndex } from "./outputs-places.js";

const CHUNK_CHARACTERS = 4_000;
const LAID_OUT_WHOLE = 60_000; // Characters. Of a longer output, the browser lays out only the chunks in view.
const PIXELS_PER_CHARACTER = 0.5; // A guess at the height of the others.
const READING_LINE = 1 / 3; // Of the pane's height.
const ALIGNED_EVERY = 250; // Characters.

export class OutputPane {
  /** @type {{node: HTMLElement, start: number}[]} */
  #chunks = [];
  /** @type {{node: Text, start: number}[]} */
  #texts = [];
  /** @type {Map<number, HTMLElement[]>} By the number of their difference. */
  #marks = new Map();
  /** @type {{kind: string, start: number, end: number}[]} */
  #differences = [];
  #undrawn = 0; // The first difference that has not been drawn to its end.
  #text = "";
  /** @type {LetterIndex | null} */
  #letters = null;
  #placedAt = 0;
  #pointed = new ResizeObserver(() => {});

  /**
   * @param {string} label
   * @param {() => void} scrolled Called when the user scrolls it.
   */
  constructor(label, scrolled) {
    const scroll = () => {
      if (Math.abs(this.node.scrollTop - this.#placedAt) < 1) return;
      this.#placedAt = this.node.scrollTop;
      scrolled();
    };
    /** @type {HTMLElement} */
    this.node = html("div.output", { tabindex: 0, role: "group", "aria-label": label, scroll });
  }

  get letters() {
    this.#letters ??= new LetterIndex(this.#text);
    return this.#letters;
  }

  get isEmpty() {
    return !this.#texts.length;
  }

  /**
   * @param {Shown} shown
   * @param {Difference[]} differences
   * @param {number} side 0 for the left, and 1 for the right.
   */
  show({ text, blocks }, differences, side) {
    [this.#chunks, this.#texts, this.#marks, this.#undrawn] = [[], [], new Map(), 0];
    [this.#text, this.#letters, this.#placedAt] = [text, null, 0];
    this.#pointed.disconnect();
    this.#differences = differences.map(({ kind, ranges }) => ({ kind, start: ranges[side][0], end: ranges[side][1] }));
    for (const block of blocks) {
      const chunk = this.#chunks.at(-1);
      const drawn = this.#drawnBlock(block, block.tag !== "table");
      if (chunk && block.start - chunk.start < CHUNK_CHARACTERS / 2) chunk.node.append(drawn);
      else this.#chunks.push({ node: html("div.chunk", {}, drawn), start: block.start });
    }
    for (const [index, { node, start }] of text.length > LAID_OUT_WHOLE ? this.#chunks.entries() : []) {
      const length = (this.#chunks[index + 1]?.start ?? text.length) - start;
      node.style.contentVisibility = "auto";
      node.style.containIntrinsicHeight = `auto ${length * PIXELS_PER_CHARACTER}px`;
    }
    const chunks = this.#chunks.map(({ node }) => node);
    fill(this.node, chunks).scrollTo(0, 0);
  }

  /**
   * Sets one difference apart, or with -1 none.
   * @param {number} number
   */
  setCurrent(number) {
    for (const mark of this.node.querySelectorAll(".current")) mark.classList.remove("current");
    for (const mark of this.#marks.get(number) ?? []) mark.classList.add("current");
  }

  /**
   * Puts a pointer beside the line of this offset.
   * @param {number} offset
   */
  pointAt(offset) {
    const pointer = html("div.pointer");
    this.#pointed.disconnect();
    // Its line moves whenever the pane's width changes, or a chunk above it is laid out.
    this.#pointed = new ResizeObserver(() => pointer.style.setProperty("top", `${this.#yOf(offset)}px`));
    for (const { node } of this.#chunks) this.#pointed.observe(node);
    if (!this.isEmpty) this.node.append(pointer);
  }

  /** The offset of the text at the reading line. */
  get offset() {
    const y = this.#readingY();
    const chunk = firstIndex(this.#chunks.length, (at) => this.#chunks[at].node.offsetTop > y) - 1;
    if (chunk < 0) return 0;
    const [start, end] = [this.#chunks[chunk].start, this.#chunks[chunk + 1]?.start ?? this.#text.length];
    return (
      start +
      Math.max(
        firstIndex(end - start, (at) => this.#yOf(start + at) >= y - 1),
        0,
      )
    );
  }

  /** @param {number} offset */
  isInView(offset) {
    const y = this.#yOf(offset) - this.node.scrollTop;
    return y >= 0 && y <= this.node.clientHeight;
  }

  /**
   * Scrolls so that this offset is at the reading line, and is not off to a side.
   * @param {number} offset
   */
  reveal(offset) {
    this.#layOutAround(offset);
    this.#scrollToY(this.#yOf(offset));
    const left = (this.#rectOf(offset)?.left ?? 0) - this.node.getBoundingClientRect().left;
    if (left < 0 || left > 0.9 * this.node.clientWidth) this.node.scrollLeft += left - this.node.clientWidth / 2;
  }

  /**
   * Scrolls to the same passage as another pane. It goes by two points around it, so that it glides and does not hop.
   * @param {OutputPane} leader
   * @param {(offset: number) => number} across Where an offset of the leader's text is in this one.
   */
  follow(leader, across) {
    const before = leader.offset - (leader.offset % ALIGNED_EVERY);
    const around = [-ALIGNED_EVERY, 0, ALIGNED_EVERY].map((step) => Math.max(before + step, 0));
    this.#layOutAround(across(before));
    /** @type {[number, number][]} */
    const points = around.map((offset) => [leader.#yOf(offset), this.#yOf(across(offset))]);
    this.#scrollToY(
      interpolated([[0, 0], ...points, [leader.node.scrollHeight, this.node.scrollHeight]], leader.#readingY()),
    );
  }

  /**
   * Pairs scroll positions with the height of the reading line in the content. Near either end the line moves to the
   * pane's edge, so that every passage can be brought to it.
   * @returns {[number, number][]}
   */
  #readingLine() {
    const { scrollHeight, clientHeight } = this.node;
    const [most, line] = [scrollHeight - clientHeight, clientHeight * READING_LINE];
    const [early, late] = [Math.min(line, most / 2), most - Math.min(clientHeight - line, most / 2)];
    return [
      [0, 0],
      [early, early + line],
      [late, late + line],
      [most, scrollHeight],
    ];
  }

  #readingY() {
    return interpolated(this.#readingLine(), this.node.scrollTop);
  }

  /** @param {number} y */
  #scrollToY(y) {
    this.node.scrollTop = interpolated(
      this.#readingLine().map(([top, line]) => [line, top]),
      y,
    );
    this.#placedAt = this.node.scrollTop;
  }

  /**
   * Gives the chunks near an offset their true height now. If they got it later, the text would shift.
   * @param {number} offset
   */
  #layOutAround(offset) {
    const after = firstIndex(this.#chunks.length, (at) => this.#chunks[at].start > offset);
    for (const { node } of this.#chunks.slice(Math.max(after - 3, 0), after + 2)) node.style.contentVisibility = "";
  }

  /** @param {number} offset */
  #textAt(offset) {
    return this.#texts.at(Math.max(firstIndex(this.#texts.length, (at) => this.#texts[at].start > offset) - 1, 0));
  }

  /** @param {number} offset */
  #rectOf(offset) {
    const text = this.#textAt(offset);
    if (!text) return undefined;
    const [range, at] = [new Range(), Math.min(offset - text.start, text.node.length - 1)];
    range.setStart(text.node, at);
    range.setEnd(text.node, at + 1);
    return range.getClientRects()[0] ?? text.node.parentElement?.getBoundingClientRect();
  }

  /**
   * How far down in the content an offset is.
   * @param {number} offset
   */
  #yOf(offset) {
    if (offset >= this.#text.length) return this.node.scrollHeight;
    const top = this.node.getBoundingClientRect().top;
    return (this.#rectOf(offset)?.top ?? top) - top + this.node.scrollTop;
  }

  /** @type {(block: ShownBlock, ownDirection?: boolean) => HTMLElement} */
  #drawnBlock({ tag, spans, children }, ownDirection = false) {
    const drawn = children.map((child) => ("tag" in child ? this.#drawnBlock(child) : this.#drawnRun(child)));
    return html(tag, { ...spans, dir: ownDirection && tag !== "pre" && "auto" }, drawn);
  }

  /** @type {(run: ShownRun) => Child} */
  #drawnRun({ start, end, styles }) {
    /** @type {Child[]} */
    const pieces = [];
    let at = start;
    for (; this.#undrawn < this.#differences.length; this.#undrawn += 1) {
      const difference = this.#differences[this.#undrawn];
      if (difference.start >= end && end < this.#text.length) break;
      const [from, to] = [Math.max(difference.start, at), Math.min(difference.end, end)];
      pieces.push(this.#textNode(at, from), this.#mark(from, to));
      at = to;
      if (difference.end > end) break;
    }
    pieces.push(this.#textNode(at, end));
    const others = styles.filter((style) => style !== "struck").join(" ");
    return styles.length ? html(styles.includes("struck") ? "del" : "span", { class: others || null }, pieces) : pieces;
  }

  /** @type {(start: number, end: number) => Text | null} */
  #textNode(start, end) {
    if (start >= end) return null;
    const node = new Text(this.#text.slice(start, end));
    this.#texts.push({ node, start });
    return node;
  }

  /**
   * Marks a piece of the difference that is being drawn. Where only the other side has text, the mark is a caret.
   * @type {(start: number, end: number) => HTMLElement}
   */
  #mark(start, end) {
    const number = this.#undrawn;
    const isUnseen = end - start < 8 && /^[\n\p{Cf}]+$/u.test(this.#text.slice(start, end));
    const kind = start === end || isUnseen ? "caret" : this.#differences[number].kind;
    const mark = html("mark", { class: kind, "data-difference": number }, this.#textNode(start, end));
    if (!this.#marks.get(number)?.push(mark)) this.#marks.set(number, [mark]);
    return mark;
  }
}

/**
 * The value at `x` of the line through these points, whose first numbers rise.
 * @type {(points: [number, number][], x: number) => number}
 */
function interpolated(points, x) {
  const next = points.findIndex(([at]) => at >= x);
  if (next <= 0) return points.at(next)?.[1] ?? 0;
  const [[x0, y0], [x1, y1]] = [points[next - 1], points[next]];
  return y0 + ((x - x0) * (y1 - y0)) / (x1 - x0);
}
