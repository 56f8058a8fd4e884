// Writes an item and the review's status into the page. Every box keeps its size, and users' words are only ever text.

/** @type {(id: string) => HTMLElement} */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

const LARGEST_WORDS_REM = 2;
const SMALLEST_WORDS_REM = 0.875;

/**
 * Shows the question, or empties its place.
 * @type {(item: Item | null) => void}
 */
export function showQuestion(item) {
  Object.assign(byId("review").dataset, { item: item?.id ?? "", kind: item ? item.direction || item.kind : "" });
  byId("question").textContent = item?.question ?? "";
  showWords("first", item ? item.text || item.first : "");
  showWords("second", item?.second ?? "");
  showWords("document", item?.document ?? "");
  byId("page").textContent = item ? `, page ${item.page}` : "";
  fitWords();
}

/**
 * Writes users' words in the order in which they are stored, which an unseen character could otherwise reverse.
 * @type {(id: string, words: string) => void}
 */
function showWords(id, words) {
  byId(id).textContent = words.replace(/[\u202a-\u202e\u2066-\u2069]/g, "");
  // Chinese and Japanese draw some of the same characters differently. Without kana, the reader's own language holds.
  byId(id).lang = /[\p{Script=Hiragana}\p{Script=Katakana}]/u.test(words) ? "ja" : "";
}

/** Makes long words smaller until they fit. Past the smallest size, their box scrolls. */
export function fitWords() {
  const words = byId("words");
  const overflows = () => words.scrollHeight > words.clientHeight;
  for (let rem = LARGEST_WORDS_REM; rem >= SMALLEST_WORDS_REM; rem -= 0.125) {
    words.style.fontSize = `${rem}rem`;
    if (!overflows()) break;
  }
  words.scrollTop = 0;
}

/** @type {(status: Status) => void} */
export function showStatus(status) {
  byId("progress").setAttribute("value", String(status.progress));
  byId("standing").dataset.step = status.next_step;
  setText("total", `${status.answers.toLocaleString("en")} answer${status.answers === 1 ? "" : "s"} counted`);
  setText("headline", status.headline);
  setText("end-headline", status.headline);
  setText("end-detail", status.detail);
  setText("end-command", status.next_step === "more_pages" ? status.command : "");
}

/**
 * Changes an element's text only if it differs, since a screen reader says each change.
 * @type {(id: string, text: string) => void}
 */
export function setText(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

/**
 * A button that is off keeps the focus, which `disabled` would take from it.
 * @type {(ids: string[], isOn: boolean) => void}
 */
export function enable(ids, isOn) {
  for (const id of ids) byId(id).setAttribute("aria-disabled", String(!isOn));
}

/** @type {(id: string) => boolean} */
export const isEnabled = (id) => byId(id).getAttribute("aria-disabled") !== "true";
