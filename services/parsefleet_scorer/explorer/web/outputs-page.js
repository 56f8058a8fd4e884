// The picture of one page of a document, which can be zoomed, with the buttons that turn the page.

import { button, fill, hint, html } from "./dom.js";
import { withCode } from "./frame.js";
import { loadPart } from "./parts.js";

/** In percent of the width of its pane. */
export const PICTURE_ZOOMS = [100, 150, 200, 300, 450];
/** @type {Record<string, number | undefined>} */
const PICTURE_ZOOM_KEYS = { "+": 1, "=": 1, "-": -1 };
const PICTURE_LEFT_OUT = "This page was left out, to keep this file small. `parsefleet ui` shows it.";

export class PagePicture {
  #change;
  #part = "";
  #page = 1;
  #pages = 0;
  #zoom = PICTURE_ZOOMS[0];
  /** @type {number | null} How far down the page the passage is that the outputs show. */
  #down = null;
  #previous = button("‹", () => this.#turnTo(this.#page - 1), { "aria-label": "Previous page" });
  #next = button("›", () => this.#turnTo(this.#page + 1), { "aria-label": "Next page" });
  #number = html("input", { inputmode: "numeric", "aria-label": "Page", change: () => this.#typed() });
  #total = html("span");
  #smaller = button("−", () => this.#zoomBy(-1), { "aria-label": "Zoom out" });
  #larger = button("+", () => this.#zoomBy(1), { "aria-label": "Zoom in" });
  #pointer = html("div.pointer");
  #sheet = html("div.sheet");
  #note = hint();
  #window = html("div.window", {
    tabindex: 0,
    role: "group",
    "aria-label": "The page. The arrows scroll it, and plus and minus zoom.",
    keydown: (/** @type {KeyboardEvent} */ event) => this.#pressed(event),
  });
  #tools = html(
    "div.tools",
    {},
    html("div", {}, this.#previous, html("label", {}, "Page", this.#number, this.#total), this.#next),
    html("div", {}, this.#smaller, this.#larger),
  );

  /** @param {(changes: import("./link.js").LinkChanges) => void} change Changes the link. */
  constructor(change) {
    this.#change = change;
    this.node = html("div.picture", {}, this.#tools, this.#note, this.#window);
  }

  /**
   * @param {string} key The document's.
   * @param {DocumentPart} about
   * @param {number} page
   * @param {number} zoom
   */
  async show(key, { pages, note }, page, zoom) {
    [this.#page, this.#pages] = [page, pages];
    this.node.classList.toggle("absent", !pages);
    this.#tools.hidden = this.#window.hidden = !pages;
    fill(this.#note, withCode(note)).hidden = !note;
    this.#number.value = String(page);
    fill(this.#total, `of ${pages}`);
    this.#previous.setAttribute("aria-disabled", String(page <= 1));
    this.#next.setAttribute("aria-disabled", String(page >= pages));
    this.#setZoom(zoom);
    const part = `picture-${key}-${page}`;
    if (part === this.#part || !pages) return;
    // The last page stays until the next has come, but dimmed, so that it cannot pass for it.
    this.#part = part;
    this.#window.setAttribute("aria-busy", "true");
    const drawn = await this.#drawn(part, page);
    if (part !== this.#part) return;
    fill(this.#window, drawn instanceof Image ? fill(this.#sheet, drawn, this.#pointer) : drawn);
    this.#window.removeAttribute("aria-busy");
    this.#window.scrollTop = 0;
    this.pointAt(this.#down);
  }

  /**
   * Points at a line of the page, and brings it into view.
   * @param {number | null} down From 0 at the top to 1.
   */
  pointAt(down) {
    this.#down = down;
    this.#pointer.hidden = down === null;
    if (down === null) return;
    this.#pointer.style.top = `${100 * down}%`;
    this.#window.scrollTop = down * this.#sheet.offsetHeight - this.#window.clientHeight / 3;
  }

  /** @type {(part: string, page: number) => Promise<HTMLElement>} */
  async #drawn(part, page) {
    /** @param {string} why */
    const notice = (why) => html("p.notice", {}, withCode(why));
    try {
      /** @type {PicturePart | null} */
      const loaded = await loadPart(part);
      if (!loaded || "note" in loaded) return notice(loaded?.note ?? PICTURE_LEFT_OUT);
      const image = html("img", { src: loaded.picture, alt: `Page ${page} of the document` });
      await image.decode();
      return image;
    } catch (error) {
      return notice(/** @type {Error} */ (error).message);
    }
  }

  /** @param {number} page */
  #turnTo(page) {
    if (page >= 1 && page <= this.#pages) this.#change({ page, diff: null });
  }

  #typed() {
    const page = Math.min(Number(this.#number.value), this.#pages);
    this.#number.value = String(this.#page);
    if (Number.isInteger(page)) this.#turnTo(page);
  }

  /** @param {number} steps */
  #zoomBy(steps) {
    const zoom = PICTURE_ZOOMS[PICTURE_ZOOMS.indexOf(this.#zoom) + steps];
    if (zoom) this.#change({ zoom: zoom === PICTURE_ZOOMS[0] ? null : zoom });
  }

  /**
   * Keeps what is in the middle where it is.
   * @param {number} zoom
   */
  #setZoom(zoom) {
    this.#smaller.setAttribute("aria-disabled", String(zoom === PICTURE_ZOOMS[0]));
    this.#larger.setAttribute("aria-disabled", String(zoom === PICTURE_ZOOMS.at(-1)));
    if (zoom === this.#zoom) return;
    const [view, by] = [this.#window, zoom / this.#zoom];
    const [x, y] = [view.scrollLeft + view.clientWidth / 2, view.scrollTop + view.clientHeight / 2];
    this.#zoom = zoom;
    this.#sheet.style.width = `${zoom}%`;
    view.scrollTo(x * by - view.clientWidth / 2, y * by - view.clientHeight / 2);
  }

  /** @param {KeyboardEvent} event */
  #pressed(event) {
    const steps = PICTURE_ZOOM_KEYS[event.key];
    if (steps && !(event.ctrlKey || event.metaKey)) this.#zoomBy(steps);
  }
}
