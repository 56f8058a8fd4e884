// The box that holds the picture. It keeps its size, and scrolls if the picture is larger.

const ZOOM = 2;
const LEGIBLE_SCALE = 0.55; // The scorer draws a line of text about 25 pixels high.
const TOP_OF_PAGE = [0, 0, 0, 0];

export class Stage {
  isZoomed = false;
  /** @type {Picture} */
  #picture = { image: null, note: "" };
  #isOverview = false;

  /** @param {HTMLElement} box */
  constructor(box) {
    this.box = box;
  }

  /**
   * Shows a picture, or its note if it has no image. Only an overview is shown whole even if it cannot then be read.
   * @type {(picture: Picture, isOverview?: boolean) => void}
   */
  show(picture, isOverview = false) {
    [this.#picture, this.#isOverview, this.isZoomed] = [picture, isOverview, false];
    this.box.replaceChildren(picture.image ?? picture.note);
    if (picture.image) this.#place(picture.image, this.#firstScale(picture.image), this.#middleOfSpot);
    // So that the arrow keys move it.
    if (this.box.classList.contains("scrolls") && document.activeElement === document.body) this.#focus();
  }

  /**
   * Zooms in, or back out. It zooms in on the point that was clicked, or else on the marks.
   * @param {MouseEvent} [click]
   */
  toggleZoom(click) {
    const { image } = this.#picture;
    if (!image) return;
    if (this.isZoomed) return this.show(this.#picture, this.#isOverview);
    const { x, y, width, height } = image.getBoundingClientRect();
    const point = click ? [(click.clientX - x) / width, (click.clientY - y) / height] : this.#middleOfSpot;
    this.#place(image, Math.max((ZOOM * width) / image.naturalWidth, this.#legibleScale(image)), point);
    this.isZoomed = true;
    this.#focus();
  }

  /** Fits the picture to a box whose size has changed. */
  refit() {
    if (!this.isZoomed) this.show(this.#picture, this.#isOverview);
  }

  #focus() {
    this.box.focus({ preventScroll: true });
  }

  get #spot() {
    return this.#picture.spot?.length ? this.#picture.spot : TOP_OF_PAGE;
  }

  get #middleOfSpot() {
    const [left, top, right, bottom] = this.#spot;
    return [(left + right) / 2, (top + bottom) / 2];
  }

  /**
   * The picture fits the box. If that is too small to read, as on a phone, it is enlarged while all marks still show.
   * @param {HTMLImageElement} image
   */
  #firstScale(image) {
    const fitted = this.#scaleToFit(image, 1, 1);
    if (this.#isOverview || fitted >= 0.85 * LEGIBLE_SCALE) return fitted;
    const [left, top, right, bottom] = this.#spot;
    return Math.max(
      fitted,
      Math.min(this.#legibleScale(image), 0.9 * this.#scaleToFit(image, right - left, bottom - top)),
    );
  }

  /** @param {HTMLImageElement} image */
  #legibleScale(image) {
    return Math.max(LEGIBLE_SCALE, 0.97 * this.#scaleToFit(image, 1, 0)); // With room for a scroll bar.
  }

  /**
   * The scale at which these shares of an image's width and height just fit. A share of 0 sets no limit.
   * @type {(image: HTMLImageElement, width: number, height: number) => number}
   */
  #scaleToFit(image, width, height) {
    const { offsetWidth, offsetHeight } = this.box;
    return Math.min(offsetWidth / (image.naturalWidth * width), offsetHeight / (image.naturalHeight * height));
  }

  /**
   * Sizes the image, and puts a point of it in the middle. The point is given as shares of its size.
   * @type {(image: HTMLImageElement, scale: number, point: number[]) => void}
   */
  #place(image, scale, [x, y]) {
    const { box } = this;
    image.style.width = `${Math.floor(image.naturalWidth * scale)}px`;
    box.classList.toggle("scrolls", scale > this.#scaleToFit(image, 1, 1));
    box.scrollTo(x * box.scrollWidth - box.clientWidth / 2, y * box.scrollHeight - box.clientHeight / 2);
  }
}
