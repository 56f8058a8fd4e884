// Fetches and decodes pictures before they are needed, and shows one with its zoom.

import { call, Refusal, whatToDo } from "./api.js";
import { notify } from "./notices.js";

const MOST_PICTURES = 16;
const ZOOM = 2.5;

/** @type {Map<string, Promise<Picture>>} */
const pictures = new Map();

/** @type {(item: Item, isWholePage?: boolean) => Promise<Picture>} */
export function pictureOf(item, isWholePage = false) {
  const path = `pictures/${item.id}${isWholePage ? "?whole" : ""}`;
  const picture = pictures.get(path) ?? fetchPicture(path);
  pictures.delete(path); // A map keeps its order, so the one that was used longest ago is first.
  pictures.set(path, picture);
  for (const old of [...pictures.keys()].slice(0, -MOST_PICTURES)) pictures.delete(old);
  return picture;
}

/** @type {(path: string) => Promise<Picture>} */
async function fetchPicture(path) {
  try {
    /** @type {Drawn} */
    const { url, note } = await call(path, null, (status) => notify("loading", whatToDo(status)));
    notify("loading");
    const image = Object.assign(new Image(), { src: url, draggable: false });
    image.alt = path.endsWith("?whole") ? "The whole page" : "The page around the spot";
    await image.decode();
    return { image, note };
  } catch (error) {
    pictures.delete(path);
    const why = error instanceof Refusal ? error.message : "";
    return { image: null, note: `The page cannot be shown, so answer “unsure”. ${why}` };
  }
}

/** The box that holds the picture. It keeps its size, and scrolls while it is zoomed. */
export class Stage {
  /** @param {HTMLElement} box */
  constructor(box) {
    this.box = box;
  }

  get isZoomed() {
    return this.box.classList.contains("zoomed");
  }

  /** @param {HTMLImageElement | string} content A picture, or the text that stands in its place. */
  show(content) {
    this.box.classList.remove("zoomed");
    this.box.replaceChildren(content);
  }

  /**
   * Zooms in or out. It zooms in on the point that was clicked, or else on the middle, where a crop has its spot.
   * @param {{clientX: number, clientY: number}} [point]
   */
  toggleZoom(point) {
    const { box } = this;
    const image = box.querySelector("img");
    if (!image) return;
    if (this.isZoomed) return this.show(image);
    const frame = box.getBoundingClientRect();
    const fitted = Math.min(frame.width / image.naturalWidth, frame.height / image.naturalHeight);
    const scale = Math.max(fitted * ZOOM, frame.width / image.naturalWidth);
    box.style.setProperty("--zoomed-width", `${image.naturalWidth * scale}px`);
    box.classList.add("zoomed");
    const across = point ? point.clientX - frame.x - frame.width / 2 : 0;
    const down = point ? point.clientY - frame.y - frame.height / 2 : 0;
    box.scrollTo(
      (box.scrollWidth - box.clientWidth) / 2 + (across * scale) / fitted,
      (box.scrollHeight - box.clientHeight) / 2 + (down * scale) / fitted,
    );
    box.focus({ preventScroll: true }); // So that the arrow keys move it.
  }
}
