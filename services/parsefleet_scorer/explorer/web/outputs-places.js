// Finds a passage of one text in another, by its letters and digits alone, which is all that parsers agree on.

import { firstIndex } from "./diff-match.js";

const LETTERS_OR_TAG = /<\/?[a-z][^<>]*>|([\p{L}\p{N}]{1,24})/gu;
// The longest first, since documents repeat their phrases. A short one gets past a wrong letter or a page's header.
const PROBE_LETTERS = [160, 48, 16];
const PROBES_TRIED = 6;
const MOST_PLACES = 50;

/** A text's letters and digits, without case or accents, and the way back from them to the text. */
export class LetterIndex {
  /** @type {number[]} Where each word starts in the text. */
  #offsets = [];
  /** @type {number[]} And where among the letters. */
  #starts = [];
  #letters = "";

  /** @param {string} text */
  constructor(text) {
    for (const { 1: word, index } of text.matchAll(LETTERS_OR_TAG)) {
      if (!word) continue;
      this.#offsets.push(index);
      this.#starts.push(this.#letters.length);
      this.#letters += word.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
    }
  }

  /**
   * Where the passage at this offset of another text is in this one. Null if it is not found.
   * @param {LetterIndex} other
   * @param {number} offset
   */
  find(other, offset) {
    const from = other.#starts[Math.max(firstIndex(other.#offsets.length, (at) => other.#offsets[at] > offset) - 1, 0)];
    const expected = (from / other.#letters.length) * this.#letters.length;
    for (const most of PROBE_LETTERS) {
      const length = Math.min(most, other.#letters.length);
      for (let tried = 0; tried < PROBES_TRIED && length; tried += 1) {
        const start = Math.min(from + tried * PROBE_LETTERS[2], other.#letters.length - length);
        const places = this.#places(other.#letters.slice(start, start + length));
        const [nearest] = places.sort((a, b) => Math.abs(a - expected) - Math.abs(b - expected));
        // What lies before a later probe may be on another page, so that one gives its own place.
        if (nearest !== undefined) return this.#offsetOf(nearest + Math.max(from - start, 0));
      }
    }
    return null;
  }

  /** @param {string} probe */
  #places(probe) {
    const places = [];
    let at = this.#letters.indexOf(probe);
    for (; at >= 0 && places.length < MOST_PLACES; at = this.#letters.indexOf(probe, at + 1)) places.push(at);
    return places;
  }

  /** @param {number} letter */
  #offsetOf(letter) {
    return this.#offsets[firstIndex(this.#starts.length, (at) => this.#starts[at] > letter) - 1];
  }
}

/** Leads from an output's text to the page, and back. */
export class PageFinder {
  /** @type {(PagePlace & {offset: number})[]} */
  #lines = [];
  #index;

  /** @param {LinesPart} pages */
  constructor(pages) {
    let text = "";
    for (const [index, lines] of pages.entries()) {
      for (const [down, line] of lines) {
        this.#lines.push({ page: index + 1, down, offset: text.length });
        text += `${line}\n`;
      }
    }
    this.#index = new LetterIndex(text);
  }

  /** @type {(output: LetterIndex, offset: number) => PagePlace | null} */
  placeOf(output, offset) {
    const found = this.#index.find(output, offset);
    if (found === null) return null;
    return this.#lines[firstIndex(this.#lines.length, (at) => this.#lines[at].offset > found) - 1];
  }

  /**
   * Where a page starts in an output. Its first lines may be a header, which every page has or the parser dropped.
   * @type {(output: LetterIndex, page: number) => number | null}
   */
  startOf(output, page) {
    for (const line of this.#lines.filter((line) => line.page === page).slice(0, MOST_PLACES)) {
      const offset = output.find(this.#index, line.offset);
      if (offset !== null && this.placeOf(output, offset)?.page === page) return offset;
    }
    return null;
  }
}

/**
 * The passages that a case's evidence quotes from a document, likeliest first. Each has the offset that it is about.
 * @type {(evidence: Evidence, documentId: string, otherIds: string[], arms: string[]) => [string, number][]}
 */
export function quotedPassages(evidence, documentId, otherIds, arms) {
  const shownFirst = evidence.arms.toSorted((a, b) => arms.indexOf(b.arm) - arms.indexOf(a.arm));
  /** @param {Excerpt} excerpt */
  const isOfOther = ({ label }) => otherIds.some((id) => id !== documentId && `${label}, `.startsWith(`${id}, `));
  const quoted = shownFirst.flatMap(({ excerpts }) => excerpts).filter((excerpt) => !isOfOther(excerpt));
  /** @type {(excerpt: Excerpt) => [string, number]} */
  const passage = ({ spans, pieces = spans ?? [] }) => {
    const texts = pieces.map(([text]) => text);
    const marked = pieces.findIndex(([, isMarked]) => isMarked);
    const whole = texts.join("");
    return [whole, marked < 0 ? whole.length >> 1 : texts.slice(0, marked).join("").length];
  };
  /** @type {(fault: Fault) => [string, number]} */
  const lostValue = ({ path, expected }) => [`${/([^.[\]]*)(?: \(.*)?$/.exec(path)?.[1] ?? ""} ${expected}`, 0];
  const lost = shownFirst.flatMap(({ faults }) => faults.slice(0, 1));
  return [...quoted.map(passage), ...lost.map(lostValue)];
}
