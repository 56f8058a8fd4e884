// Keeps what the user is looking at in its place, while the sections under the filter bar change their heights.

const BAR_PIXELS = 88; // The room that base.css keeps clear for the filter bar.

/**
 * Redraws the sections of `block`, and scrolls by as much as the one that is being read has moved.
 * A browser's own anchoring cannot do this, since the elements that it would hold on to are replaced.
 * @type {(block: HTMLElement, redraw: () => void) => void}
 */
export function keepingPlace(block, redraw) {
  const before = block.getBoundingClientRect();
  const eyeLine = innerHeight / 3;
  const anchor = [...block.querySelectorAll("section")].findLast((part) => part.getBoundingClientRect().top < eyeLine);
  // While the block's top shows, the filter bar is there, and it is the bar that must not move.
  if (!anchor || before.top >= 0 || before.bottom <= 0) {
    holdBottom(block, before.bottom);
    return redraw();
  }
  const anchorTop = anchor.getBoundingClientRect().top;
  block.style.minHeight = `${before.height}px`;
  redraw();
  const { top, height } = anchor.getBoundingClientRect();
  // A section that has become short is not left above the screen.
  const wanted = height + anchorTop < eyeLine ? Math.max(anchorTop, BAR_PIXELS) : anchorTop;
  scrollBy(0, top - wanted);
  holdBottom(block, before.bottom);
}

/**
 * Keeps the block long enough to reach as far down the screen as it did. A shorter page would pull the view up.
 * @type {(block: HTMLElement, bottom: number) => void}
 */
function holdBottom(block, bottom) {
  block.style.minHeight = `${Math.max(Math.min(bottom, innerHeight) - block.getBoundingClientRect().top, 0)}px`;
}
