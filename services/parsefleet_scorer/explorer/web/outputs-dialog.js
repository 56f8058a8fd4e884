// The view of whole outputs: a page of the document beside two of them. It shows whatever the link says.

import { button, fill, html, isolated } from "./dom.js";
import { withCode } from "./frame.js";
import { asLinked, linked, onLink, setLink } from "./link.js";
import { reportUnknown } from "./link-notice.js";
import { required } from "./lists.js";
import { Modal } from "./modal.js";
import { documentOptions, NO_OUTPUTS } from "./outputs.js";
import { PagePicture, PICTURE_ZOOMS } from "./outputs-page.js";
import { OutputPair } from "./outputs-pair.js";
import { LetterIndex, PageFinder, quotedPassages } from "./outputs-places.js";
import { isServed, loadPart } from "./parts.js";

/** @typedef {ListedDocument & {about: DocumentPart, finder: Promise<PageFinder | null>}} OpenDocument */

/** @type {Record<string, number | undefined>} */
const DIFFERENCE_KEYS = { n: 1, p: -1 };
const PAGE_FOLLOWS_AFTER_MS = 120; // So that a long scroll does not load every page on its way.
const OUTPUTS_LEFT_OUT = "This document was left out, to keep this file small. `parsefleet ui` shows it.";

export class OutputsDialog {
  #data;
  #modal;
  /** @type {OpenDocument | null} */
  #document = null;
  /** What is drawn, so that a change of the link redraws only what it must. */
  #drawn = { sides: "", diff: -1, page: 0 };
  #updates = 0;
  #following = 0;
  /** @type {HTMLSelectElement} */
  #chooser = html("select", {
    "aria-label": "Document",
    change: () => changeOutputs({ doc: this.#chooser.value, page: null, diff: null }),
  });
  #forms = [
    button("Rendered", () => changeOutputs({ as: null, diff: null })),
    button("Raw", () => changeOutputs({ as: "raw", diff: null })),
  ];
  #formChoice = html("div.forms", { role: "group", "aria-label": "Form" }, this.#forms);
  #pictureToggle = button("Page", () => changeOutputs({ picture: linked("picture") === "off" ? null : "off" }));
  #problem = html("p.notice", { role: "alert", hidden: true });
  #picture = new PagePicture(changeOutputs);
  #pair = new OutputPair({
    change: changeOutputs,
    goTo: (number) => this.#goTo(number),
    scrolled: (pane) => {
      clearTimeout(this.#following);
      this.#following = setTimeout(() => this.#followWithPage(pane), PAGE_FOLLOWS_AFTER_MS);
    },
  });
  #body = html("div.columns", {}, this.#picture.node, this.#pair.node);
  #bar = html("div.bar", {}, this.#pair.stepper, marksLegend(), this.#formChoice, this.#pictureToggle);

  /** @param {ExplorerData} data */
  constructor(data) {
    this.#data = data;
    const tools = [html("h2", { id: "outputs-name" }, "Side by side"), this.#chooser];
    this.#modal = new Modal({ titleId: "outputs-name", label: "Outputs", tools, closing: NO_OUTPUTS });
    this.#modal.body.className = "workspace";
    this.#modal.body.tabIndex = -1; // Its panes scroll, so they are the keyboard's stops.
    this.node = this.#modal.node;
    this.node.classList.add("outputs");
    this.node.addEventListener("keydown", (event) => this.#pressed(event));
  }

  /** Call it after the case's dialog has begun to follow the link, so that this one opens on top of that. */
  followLink() {
    this.#draw();
    onLink(() => this.#close(), ["case"]);
    onLink(() => this.#draw(), ["case", ...Object.keys(NO_OUTPUTS)]);
  }

  async #draw() {
    const [id, { outputs }] = [linked("doc"), this.#data];
    const listed = outputs?.documents.find((entry) => asLinked(entry.id) === id);
    reportUnknown("doc", "document", id !== null && !listed ? [id] : []);
    if (!outputs || !listed) return this.#close();
    if (!this.node.open) {
      fill(this.#chooser, documentOptions(outputs));
      this.#body.hidden = this.#bar.hidden = this.#problem.hidden = true;
      document.querySelector("main")?.append(this.node);
      this.#modal.show([this.#bar, this.#problem, this.#body], async () => null);
    }
    this.#chooser.value = listed.id;
    const update = ++this.#updates;
    const isStale = () => update !== this.#updates;
    this.node.setAttribute("aria-busy", "true");
    try {
      await this.#update(listed, isStale);
    } catch (error) {
      if (isStale()) return;
      // What was drawn before must not pass for what was asked for.
      this.#document = null;
      this.#body.hidden = this.#bar.hidden = true;
      const retry = isServed && button("Try again", () => this.#draw());
      fill(this.#problem, withCode(/** @type {Error} */ (error).message), " ", retry).hidden = false;
    }
    if (!isStale()) this.node.removeAttribute("aria-busy");
  }

  #close() {
    clearTimeout(this.#following);
    this.#updates += 1;
    this.#document = null;
    this.#modal.hide();
    this.node.remove();
  }

  /**
   * @param {ListedDocument} listed
   * @param {() => boolean} isStale Whether the link has changed again meanwhile.
   */
  async #update(listed, isStale) {
    const isNew = listed.id !== this.#document?.id;
    const open = isNew ? await openDocument(listed) : required(this.#document);
    const { sides, unknown } = chosenSides(this.#data, open.about.sides, this.#caseIn(listed));
    const raw = linked("as") === "raw";
    const wanted = JSON.stringify([sides.map(({ name }) => name), raw]);
    const loaded = isNew || wanted !== this.#drawn.sides ? await Promise.all(sides.map(loadedSide)) : null;
    if (isStale()) return;

    this.#document = open;
    this.#body.hidden = this.#bar.hidden = false;
    fill(this.#problem, "This document has no output of ", isolated(unknown.join(" or ")), ".").hidden =
      !unknown.length;
    this.#picture.node.hidden = linked("picture") === "off";
    this.#pictureToggle.setAttribute("aria-pressed", String(!this.#picture.node.hidden));
    for (const [at, form] of this.#forms.entries()) form.setAttribute("aria-pressed", String(raw === Boolean(at)));
    if (isNew) this.#drawn.page = 0;
    if (loaded) {
      const before = isNew ? null : this.#pair.panes.map((pane) => ({ letters: pane.letters, offset: pane.offset }));
      this.#formChoice.hidden = !loaded.some(({ output }) => output?.format === "markdown");
      this.#pair.show(open.about.sides, loaded, raw);
      this.#drawn = { ...this.#drawn, sides: wanted, diff: -1 };
      before?.some(({ letters, offset }) => offset && this.#pair.revealPassage((now) => now.find(letters, offset)));
    }
    await this.#goToPlace(open, isStale);
  }

  /**
   * Goes to the link's difference, or else its page, or else its case, unless the view is there already.
   * @param {OpenDocument} open
   * @param {() => boolean} isStale
   */
  async #goToPlace(open, isStale) {
    const pair = this.#pair;
    const diff = linkedNumber("diff", pair.differences.length) - 1;
    const page = linkedNumber("page", open.about.pages);
    const zoom = PICTURE_ZOOMS.find((percent) => String(percent) === linked("zoom")) ?? PICTURE_ZOOMS[0];
    const [isNew, hasTurned] = [!this.#drawn.page, page > 0 && page !== this.#drawn.page];
    const toDifference = diff >= 0 && diff !== this.#drawn.diff;
    if (diff !== this.#drawn.diff) pair.setCurrent(diff);
    if (toDifference) pair.revealDifference(diff);
    this.#drawn.diff = diff;

    /** @type {PagePlace | null} */
    let place = null;
    if (toDifference) place = await this.#placeOf(pair.differences[diff].ranges.map(([start]) => start));
    else if (isNew && !page) place = await this.#revealCase(open, isStale);
    if (isStale()) return;
    const shownPage = page || place?.page || this.#drawn.page || 1;
    if (place || shownPage !== this.#drawn.page) this.#picture.pointAt(place?.page === shownPage ? place.down : null);
    this.#drawn.page = shownPage;
    const drawing = this.#picture.show(open.key, open.about, shownPage, zoom);
    if (hasTurned && !toDifference) {
      const finder = await open.finder;
      const isStillWanted = this.#document === open && this.#drawn.page === page;
      if (isStillWanted) pair.revealPassage((letters) => (page > 1 ? (finder?.startOf(letters, page) ?? null) : 0));
    }
    await drawing;
  }

  /**
   * Scrolls to the passage that the link's case is about, and returns where that is on the pages.
   * @param {OpenDocument} open
   * @param {() => boolean} isStale
   */
  async #revealCase(open, isStale) {
    const [index, { documents, of_case }] = [this.#caseIn(open), required(this.#data.outputs)];
    /** @type {Evidence | null} */
    const evidence = index < 0 ? null : await loadPart(this.#data.cases[index].part).catch(() => null);
    if (!evidence || isStale()) return null;
    const ids = of_case[index].map((number) => documents[number].id);
    const arms = this.#pair.choosers.map(({ value }) => value);
    for (const [text, offset] of quotedPassages(evidence, open.id, ids, arms)) {
      const passage = new LetterIndex(text);
      const offsets = this.#pair.revealPassage((letters) => letters.find(passage, offset));
      if (!offsets) continue;
      for (const [side, pane] of this.#pair.panes.entries()) pane.pointAt(offsets[side]);
      return this.#placeOf(offsets);
    }
    return null;
  }

  /**
   * Where on the pages a passage is, from its offset in each output. Null if that cannot be known.
   * @param {(number | null)[]} offsets
   */
  async #placeOf(offsets) {
    const finder = await this.#document?.finder;
    for (const [side, offset] of offsets.entries()) {
      const place = offset !== null && finder?.placeOf(this.#pair.panes[side].letters, offset);
      if (place) return place;
    }
    return null;
  }

  /** @param {import("./outputs-pane.js").OutputPane} scrolled */
  async #followWithPage(scrolled) {
    const update = this.#updates;
    const place = await this.#placeOf(this.#pair.panes.map((pane) => (pane === scrolled ? pane.offset : null)));
    if (!place || update !== this.#updates) return;
    this.#picture.pointAt(place.down);
    if (place.page === this.#drawn.page) return;
    this.#drawn.page = place.page; // So that the outputs stay where the user has put them.
    changeOutputs({ page: place.page, diff: null });
  }

  /**
   * The page is left to follow from the difference.
   * @param {number} difference
   */
  #goTo(difference) {
    clearTimeout(this.#following);
    this.#pair.revealDifference(difference); // The link may name it already.
    changeOutputs({ diff: difference + 1, page: null });
  }

  /**
   * The index of the link's case, if it is about this document, or -1.
   * @param {ListedDocument} listed
   */
  #caseIn(listed) {
    const { documents, of_case } = required(this.#data.outputs);
    const index = this.#data.cases.findIndex(({ id }) => asLinked(id) === linked("case"));
    return of_case[index]?.some((number) => documents[number].id === listed.id) ? index : -1;
  }

  /** @param {KeyboardEvent} event */
  #pressed(event) {
    const by = DIFFERENCE_KEYS[event.key.toLowerCase()];
    const isTyping = event.target instanceof Element && event.target.matches("select, input");
    if (by && !(isTyping || event.ctrlKey || event.metaKey || event.altKey)) this.#pair.step(by);
  }
}

/** @type {(changes: import("./link.js").LinkChanges) => void} */
function changeOutputs(changes) {
  setLink({ ...Object.fromEntries(Object.keys(NO_OUTPUTS).map((name) => [name, linked(name)])), ...changes });
}

/**
 * The link's value if it is a whole number from 1, but no more than `most`. Else 0.
 * @type {(name: string, most: number) => number}
 */
function linkedNumber(name, most) {
  const value = linked(name) ?? "";
  return /^\d+$/.test(value) ? Math.min(Number(value), most) : 0;
}

/** @type {(listed: ListedDocument) => Promise<OpenDocument>} */
async function openDocument(listed) {
  /** @type {DocumentPart | null} */
  const about = await loadPart(`document-${listed.key}`);
  if (!about) throw new Error(OUTPUTS_LEFT_OUT);
  /** @type {Promise<LinesPart | null>} Without them, the page only does not follow the outputs. */
  const lines = about.pages ? loadPart(`lines-${listed.key}`) : Promise.resolve(null);
  return { ...listed, about, finder: lines.then((pages) => pages && new PageFinder(pages)).catch(() => null) };
}

/** @type {(side: OutputSide) => Promise<import("./outputs-pair.js").LoadedSide>} */
async function loadedSide(side) {
  /** @type {OutputPart | {note: string; text?: undefined} | null} */
  const part = side.part ? await loadPart(side.part) : null;
  const note = [side.note, part?.note].filter(Boolean).join(" ");
  return { side: { ...side, note }, output: part?.text === undefined ? null : part };
}

/**
 * The two sides to show, and the names in the link that the document lacks.
 *
 * Unless the link names them, they are those of the filter "fails where passes", or the best and the worst on the
 * case, or the board's first two. Where that gives no two, the reference is the first.
 * @type {(data: ExplorerData, all: OutputSide[], index: number) => {sides: OutputSide[], unknown: string[]}}
 */
function chosenSides(data, all, index) {
  /**
   * Repeats that differ in one document may agree in the next.
   * @param {string | null | undefined} name
   */
  const named = (name) =>
    [name, name?.replace(/#\d+$/, "")].map((one) => all.find((side) => side.name === one)).find(Boolean);
  /** @param {ExplorerArm} arm */
  const score = (arm) => arm.scores[index] ?? 0;
  const parsers = data.arms.filter((arm) => !arm.reference).toSorted((a, b) => score(b) - score(a));
  const worst = parsers.find((arm) => score(arm) === score(required(parsers.at(-1))));
  const pair = index < 0 ? parsers.slice(0, 2) : [...new Set([parsers[0], worst])];
  const filtered = [named(linked("fails")), named(linked("passes"))];
  const likely = filtered.every(Boolean) ? filtered : pair.map((arm) => named(arm?.arm));
  const reference = likely.length < 2 && all.find((side) => side.reference);
  const [first, second = first] = new Set([reference, ...likely, ...all].filter((side) => !!side));
  const [left, right] = [linked("left"), linked("right")];
  const shownLeft = named(left) ?? (named(right) === first ? second : first);
  const sides = [shownLeft, named(right) ?? (shownLeft === second ? first : second)];
  return { sides, unknown: [left, right].filter((name) => name !== null).filter((name) => !named(name)) };
}

/** @type {() => Child} */
function marksLegend() {
  return html(
    "span.marks-key",
    { "aria-hidden": "true" },
    html("span", {}, html("mark.text", {}, "text differs")),
    html("span", {}, html("mark.strike", {}, "strike differs")),
    html("span", {}, html("mark.caret"), " missing here"),
  );
}
