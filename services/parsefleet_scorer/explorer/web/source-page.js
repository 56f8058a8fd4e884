// A whole page, with boxes over it: where a case looks, and what one parser at a time found there.

import { losesPoints } from "./arms.js";
import { button, choice, fill, html, isolated, joined } from "./dom.js";
import { isPresent, required } from "./lists.js";

const ZOOM_STEP = 1.4;
/** @type {Record<string, number | undefined>} */
const ZOOM_KEYS = { "+": ZOOM_STEP, "=": ZOOM_STEP, "-": 1 / ZOOM_STEP };
const PAGE_PIXELS = { least: 200, readable: 720, close: 900, most: 3200 };
const SHARED_AREA = 0.3; // Of the smaller box. Neighbouring lines touch without being the same spot.

/** Kept from case to case, since people follow one parser through its failures. */
let followedArm = "";

/** @type {(data: ExplorerData, index: number, page: StoredPage | null) => Child} */
export function sourcePageFigure(data, index, page) {
  if (page && "picture" in page) return new SourcePageView(data, index, page).node;
  const why = page?.note ?? "The page was left out, to keep this file small.";
  return html("figure.source-page.absent", {}, html("p.notice", { dir: "auto" }, why));
}

class SourcePageView {
  #page;
  #marks;
  #matching;
  #boxes;
  /** @type {GridBox[]} */
  #highlighted = [];
  #armLayer = html("div");
  #armKey = html("span", { role: "status" });
  #paper;
  #window;

  /**
   * @param {ExplorerData} data
   * @param {number} index
   * @param {SourcePage} page
   */
  constructor(data, index, page) {
    const { marks, matching } = required(page.cases.find(({ id }) => id === data.cases[index].id));
    this.#page = page;
    this.#marks = marks;
    this.#matching = new Map(matching);
    this.#boxes = new Map(page.boxes);
    const image = html("img", { src: page.picture, alt: "The source page" });
    // A label hides some of the page, so a mark has only one, and a lone mark none.
    const sought = marks.map(({ label, places }) =>
      places.flat().map((box, at) => this.#drawn("sought", box, marks.length > 1 && !at && label)),
    );
    this.#paper = html("div.paper", {}, image, html("div", { "aria-hidden": "true" }, this.#armLayer, sought));
    this.#paper.style.aspectRatio = String(page.aspect);
    const name = "The source page. The arrows scroll it, and plus and minus zoom.";
    /** @param {KeyboardEvent} event */
    const keydown = (event) => this.#pressed(event);
    this.#window = html("div.scroll", { tabindex: 0, role: "group", "aria-label": name, keydown }, this.#paper);
    const zooms = [
      button("−", () => this.#zoom(1 / ZOOM_STEP), { "aria-label": "Zoom out" }),
      button("+", () => this.#zoom(ZOOM_STEP), { "aria-label": "Zoom in" }),
      button("Whole page", () => this.#showWhole()),
      button("The spot", () => this.#showSpot()),
    ];
    const boxes = !data.estimated && this.#armChoice(data.arms, index);
    const tools = html("div.toolbar", {}, boxes, html("div.zooms", {}, zooms));
    const key = marksKey(marks, page.has_text, data.estimated ? "Where they differ most" : "Where it looks");
    const caption = html("figcaption.hint", {}, key, this.#armKey);
    this.node = html("figure.source-page", {}, tools, this.#window, caption);
    // It has no size until it is on the page.
    const sized = new ResizeObserver(() => {
      sized.disconnect();
      this.#showSpot();
    });
    sized.observe(this.#window);
  }

  /**
   * @param {ExplorerArm[]} arms
   * @param {number} index
   */
  #armChoice(arms, index) {
    const boxed = arms.filter((arm) => this.#boxes.get(arm.arm)?.length);
    if (!boxed.length) {
      fill(this.#armKey, "No parser gave boxes.");
      return null;
    }
    const failing = boxed.find((arm) => losesPoints(arm, index));
    const first = boxed.find((arm) => arm.arm === followedArm) ?? failing ?? boxed[0];
    const options = [...boxed.map((arm) => [arm.arm, arm.arm]), ["", "No parser"]];
    const control = choice("Boxes of", options, (arm) => {
      followedArm = arm;
      this.#showArm(arm);
    });
    required(control.querySelector("select")).value = first.arm;
    this.#showArm(first.arm);
    return control;
  }

  /** @param {string} arm */
  #showArm(arm) {
    const [boxes, matching] = [this.#boxes.get(arm) ?? [], this.#matching.get(arm) ?? []];
    const marked = this.#marks.flatMap(({ places }) => places.flat());
    /** @type {(box: GridBox | null, at: number) => boolean} */
    const atSpot = (box, at) =>
      box !== null && (matching.includes(at) || marked.some((other) => shareArea(box, other)));
    this.#highlighted = boxes.filter(atSpot).filter(isPresent);
    fill(
      this.#armLayer,
      boxes.map((box, at) => box && this.#drawn(atSpot(box, at) ? "at-spot" : "elsewhere", box)),
    );
    const [here, lost] = [this.#highlighted.length, boxes.filter((box) => !box).length];
    const [others, hasSpot] = [boxes.length - here - lost, here > 0 || marked.length > 0];
    /** @param {number} count */
    const owned = (count) => [isolated(arm), `: ${count} ${count === 1 ? "box" : "boxes"}`];
    const key = [
      hasSpot && keyEntry("at-spot", owned(here), " at this spot"),
      keyEntry("elsewhere", hasSpot ? `${others} elsewhere` : owned(others)),
      lost > 0 && html("span", {}, `${lost} empty or off the page`),
    ];
    fill(this.#armKey, boxes.length > 0 && key);
  }

  /** @type {(kind: string, box: GridBox, label?: Child) => Child} */
  #drawn(kind, [left, top, right, bottom], label = null) {
    const node = html("div.box", { class: kind }, label && html("span", {}, label));
    /** @param {number} steps */
    const share = (steps) => `${(100 * steps) / this.#page.grid}%`;
    node.style.inset = [top, this.#page.grid - right, this.#page.grid - bottom, left].map(share).join(" ");
    return node;
  }

  /** @param {KeyboardEvent} event */
  #pressed(event) {
    const by = ZOOM_KEYS[event.key];
    if (by && !(event.ctrlKey || event.metaKey)) this.#zoom(by);
  }

  /** @param {number} by */
  #zoom(by) {
    const [view, paper] = [this.#window, this.#paper];
    const across = (view.scrollLeft + view.clientWidth / 2) / Math.max(paper.offsetWidth, view.clientWidth);
    const down = (view.scrollTop + view.clientHeight / 2) / Math.max(paper.offsetHeight, view.clientHeight);
    this.#show(paper.offsetWidth * by, across, down);
  }

  #showWhole() {
    this.#show(Math.min(this.#window.clientWidth, this.#window.clientHeight * this.#page.aspect) - 1, 0.5, 0.5);
  }

  /** As large as lets the spot be seen whole, but never too small to read. */
  #showSpot() {
    const lines = this.#marks.find(({ places }) => places.length)?.places[0] ?? this.#highlighted.slice(0, 1);
    const room = this.#window.clientWidth;
    if (!lines.length) return this.#show(room, 0.5, 0);
    /**
     * @param {(...values: number[]) => number} pick
     * @param {number} side
     */
    const edge = (pick, side) => pick(...lines.map((box) => box[side])) / this.#page.grid;
    const [left, top, right, bottom] = [edge(Math.min, 0), edge(Math.min, 1), edge(Math.max, 2), edge(Math.max, 3)];
    const fitting = Math.min((0.9 * room) / (right - left), PAGE_PIXELS.close);
    const width = Math.max(room >= PAGE_PIXELS.readable ? room : fitting, PAGE_PIXELS.readable);
    // A spot that is wider than the window is shown from its start.
    this.#show(width, Math.min((left + right) / 2, left + (0.45 * room) / width), (top + bottom) / 2);
  }

  /**
   * With that point of the page, in shares of its sides, in the middle.
   * @param {number} width
   * @param {number} across
   * @param {number} down
   */
  #show(width, across, down) {
    const [view, paper] = [this.#window, this.#paper];
    paper.style.width = `${Math.min(Math.max(width, PAGE_PIXELS.least), PAGE_PIXELS.most)}px`;
    view.scrollTo(across * paper.offsetWidth - view.clientWidth / 2, down * paper.offsetHeight - view.clientHeight / 2);
  }
}

/** @type {(marks: Mark[], hasText: boolean, meaning: string) => Child} */
function marksKey(marks, hasText, meaning) {
  const missing = marks.filter(({ places }) => !places.length);
  /** @param {boolean} given */
  const names = (given) => joined(missing.filter((mark) => mark.given === given).map((mark) => isolated(mark.label)));
  const [boxes, texts] = [names(true), names(false)];
  return [
    missing.length < marks.length && keyEntry("sought", meaning),
    boxes.length > 0 && html("span", {}, "Off the page: ", boxes, "."),
    texts.length > 0 &&
      html("span", {}, hasText ? ["Not found in the text layer: ", texts, "."] : "The page has no text layer."),
  ];
}

/** @type {(kind: string, ...words: Child[]) => Child} */
function keyEntry(kind, ...words) {
  return html("span", {}, html("span.box", { class: kind }), words);
}

/** @type {(a: GridBox, b: GridBox) => boolean} */
function shareArea(a, b) {
  /** @param {number[]} box */
  const area = ([left, top, right, bottom]) => Math.max(right - left, 0) * Math.max(bottom - top, 0);
  const shared = [Math.max(a[0], b[0]), Math.max(a[1], b[1]), Math.min(a[2], b[2]), Math.min(a[3], b[3])];
  return area(shared) >= SHARED_AREA * Math.min(area(a), area(b));
}
