// What every page has around its body.

import { badge, button, fill, hint, html, section } from "./dom.js";
import { sectionLink } from "./link.js";

const THEME_KEY = "parsefleet.theme"; // head/saved-theme.js and the web app read it too.

/** @type {(data: Frame, contents?: HTMLElement[]) => Child} */
export function pageHeader(data, contents = []) {
  /** @param {HTMLElement} part */
  const link = (part) => sectionLink(part.querySelector("h2")?.textContent, part.id);
  return html(
    "header",
    {},
    html(
      "div.masthead",
      {},
      html("span.brand", {}, "parsefleet", data.private && badge("private report")),
      html("nav", { "aria-label": "Sections", hidden: !contents.length }, contents.map(link)),
      html(
        "div.actions",
        {},
        button("Print", () => print()),
        themeToggle(),
      ),
    ),
    html("h1", {}, data.title),
    html(
      "div.run-facts",
      {},
      data.facts.map((fact) => hint(inReadingOrder(fact))),
    ),
    caveatLines(data.warning ? [data.warning] : []),
  );
}

/**
 * The button for the light or dark theme. The system's preference holds until it is pressed, and then the choice is kept.
 * @type {() => Child}
 */
function themeToggle() {
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)");
  const isDark = () => (root.dataset.theme ? root.dataset.theme === "dark" : system.matches);
  const relabel = () => fill(toggle, isDark() ? "Light theme" : "Dark theme");
  const toggle = button("", () => {
    root.dataset.theme = isDark() ? "light" : "dark";
    relabel();
    try {
      localStorage.setItem(THEME_KEY, root.dataset.theme);
    } catch {
      // A browser may refuse storage. Then the choice lasts until the page is closed.
    }
  });
  system.addEventListener("change", relabel);
  return relabel();
}

/** @type {(sentences: string[]) => Child} */
export function summaryLines(sentences) {
  return sentences.map((sentence, index) => html(index ? "p" : "p.lead", {}, inReadingOrder(sentence)));
}

/** @type {(caveats: string[]) => Child} */
function caveatLines(caveats) {
  const lines = caveats.map((caveat) => html("p", {}, withCode(caveat)));
  return lines.length > 0 && html("div.notice.caveats", { role: "note" }, lines);
}

/**
 * Sets the parts of a sentence that are between backticks as code.
 * @type {(sentence: string) => Child}
 */
export function withCode(sentence) {
  const parts = inReadingOrder(sentence).split(/`([^`]+)`/);
  return parts.map((part, index) => (index % 2 ? html("code", {}, part) : part));
}

/**
 * Removes overrides of text direction, with which a name in a sentence could reverse the figures after it.
 * @type {(sentence: string) => string}
 */
export function inReadingOrder(sentence) {
  return sentence.replace(/[\u202a-\u202e\u2066-\u2069]/g, "");
}

/** @type {(data: Frame) => HTMLElement | null} */
export function notesSection(data) {
  if (!data.notes.length) return null;
  return section(
    "notes",
    "Notes",
    html(
      "ul",
      {},
      data.notes.map((note) => html("li", {}, withCode(note))),
    ),
  );
}
