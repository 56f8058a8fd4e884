// The box that holds the picture. It keeps its size, and scrolls while the picture is zoomed.

const ZOOM = 2;
const LEGIBLE_SCALE = 0.55; // The scorer draws a line of text about 25 pixels high.
const TOP_OF_PAGE = [0, 0, 0, 0];

export class Stage {
  /** @type {Picture} */
  #picture = { image: null, note: "" };

  /** @param {HTMLElement} box */
  constructor(box) {
    this.box = box;
  }

  get isZoomed() {
    return this.box.classList.contains("zoomed");
  }

  /**
   * Shows all of a picture, or its note if it has no image.
   * @param {Picture} picture
   */
  show(picture) {
    this.#picture = picture;
    this.box.classList.remove("zoomed");
    this.box.replaceChildren(picture.image ?? picture.note);
  }

  /** Zooms in on the marks if the picture is too small to read, as on a phone, but no further than shows them all. */
  makeLegible() {
    const { image } = this.#picture;
    if (!image || this.#scaleToFit(image, 1, 1) >= LEGIBLE_SCALE * 0.85) return;
    const [left, top, right, bottom] = this.#spot;
    const scale = Math.min(
      Math.max(LEGIBLE_SCALE, this.#scaleToFit(image, 1, 0)),
      this.#scaleToFit(image, right - left, bottom - top) * 0.9,
    );
    if (scale <= this.#scaleToFit(image, 1, 1)) return;
    this.#zoom(image, scale, (left + right) / 2, (top + bottom) / 2);
    if (document.activeElement === document.body) this.box.focus({ preventScroll: true });
  }

  /**
   * Zooms in or out. It zooms in on the point that was clicked, or else on the marks.
   * @param {MouseEvent} [click]
   */
  toggleZoom(click) {
    const { image } = this.#picture;
    if (!image) return;
    if (this.isZoomed) return this.show(this.#picture);
    const [left, top, right, bottom] = this.#spot;
    const [frame, fitted] = [this.box.getBoundingClientRect(), this.#scaleToFit(image, 1, 1)];
    this.#zoom(
      image,
      Math.max(fitted * ZOOM, LEGIBLE_SCALE, this.#scaleToFit(image, 1, 0)),
      click ? 0.5 + (click.clientX - frame.x - frame.width / 2) / (image.naturalWidth * fitted) : (left + right) / 2,
      click ? 0.5 + (click.clientY - frame.y - frame.height / 2) / (image.naturalHeight * fitted) : (top + bottom) / 2,
    );
    this.box.focus({ preventScroll: true }); // So that the arrow keys move it.
  }

  get #spot() {
    return this.#picture.spot?.length ? this.#picture.spot : TOP_OF_PAGE;
  }

  /**
   * The scale at which these shares of an image's width and height just fit. A share of 0 sets no limit.
   * @type {(image: HTMLImageElement, width: number, height: number) => number}
   */
  #scaleToFit(image, width, height) {
    const { clientWidth, clientHeight } = this.box;
    return Math.min(clientWidth / (image.naturalWidth * width), clientHeight / (image.naturalHeight * height));
  }

  /**
   * Puts a point of the image, given as shares of its size, in the middle.
   * @type {(image: HTMLImageElement, scale: number, x: number, y: number) => void}
   */
  #zoom(image, scale, x, y) {
    const { box } = this;
    box.style.setProperty("--zoomed-width", `${Math.floor(image.naturalWidth * scale)}px`);
    box.classList.add("zoomed");
    box.scrollTo(x * box.scrollWidth - box.clientWidth / 2, y * box.scrollHeight - box.clientHeight / 2);
  }
}
