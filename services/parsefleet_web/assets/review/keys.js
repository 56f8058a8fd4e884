// Presses the button whose `aria-keyshortcuts` names the key. A key that is held presses it once.

/** @param {KeyboardEvent} event */
export function pressButtonForKey(event) {
  if (document.querySelector("dialog[open]") || event.altKey) return;
  // A held Enter would press the button that has the focus again and again.
  if (event.repeat && event.key === "Enter") return event.preventDefault();
  const name = `${event.ctrlKey || event.metaKey ? "control+" : ""}${keyName(event)}`;
  const button = [...document.querySelectorAll("button")].find((one) =>
    one.getAttribute("aria-keyshortcuts")?.toLowerCase().split(" ").includes(name),
  );
  if (!button) return;
  event.preventDefault();
  if (!event.repeat && button.checkVisibility()) button.click();
}

/**
 * The key's letter. On a layout without Latin letters, or under an input method, that is the letter of its place.
 * @type {(event: KeyboardEvent) => string}
 */
function keyName({ key, code }) {
  const isLatin = /^[ -~]+$/.test(key) && key !== "Process";
  return (isLatin ? key : code.replace(/^Key/, "")).toLowerCase();
}
