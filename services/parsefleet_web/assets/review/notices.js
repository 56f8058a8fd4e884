// Says what has gone wrong, in a strip that covers the app's bar and so moves nothing.

/** @type {Record<"refused" | "storing" | "loading", string>} */
const notices = { refused: "", storing: "", loading: "" };

/**
 * Sets the notice of one topic, or clears it. An answer that is not stored matters most.
 * @type {(topic: keyof typeof notices, text?: string) => void}
 */
export function notify(topic, text = "") {
  notices[topic] = text;
  const strip = /** @type {HTMLElement} */ (document.getElementById("connection"));
  const shown = `${notices.refused} ${notices.storing || notices.loading}`.trim();
  if (strip.textContent !== shown) strip.textContent = shown;
}
