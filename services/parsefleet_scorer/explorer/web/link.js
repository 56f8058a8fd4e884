// The state of the view, which is kept in the URL's hash, so that a link is the view.
//
// A control calls `setLink`, and whatever shows that state draws it in `onLink`. So a click, a reload, a pasted link
// and the Back button all take the same path.

import { html } from "./dom.js";

/** @typedef {Record<string, string | number | string[] | null>} LinkChanges Null removes a name. */

const LINK_RETRY_MS = 1000;

let linkState = stateInUrl();
/** @type {Set<() => void>} */
const linkListeners = new Set();
let linkRetry = 0;

addEventListener("popstate", () => {
  clearTimeout(linkRetry);
  linkState = stateInUrl();
  notifyLinkListeners();
});

/**
 * The value that the link gives this name, if any. Anyone can edit a link, so check it.
 * @type {(name: string) => string | null}
 */
export function linked(name) {
  return linkState.get(name);
}

/** @type {(name: string) => string[]} */
export function linkedAll(name) {
  return linkState.getAll(name);
}

/** @type {() => string[]} */
export function linkedNames() {
  return [...new Set(linkState.keys())];
}

/**
 * A text as it comes back from a link. Only half of a surrogate pair changes, since no URL can hold it.
 * @type {(text: string) => string}
 */
export function asLinked(text) {
  return text.replace(/\p{Surrogate}/gu, "\ufffd");
}

/**
 * Changes the view, and calls the listeners at once. Call it only for something that the user did.
 *
 * `push` makes the change a step of its own for Back. Without it, successive changes to the same names are one step,
 * which suits typing and dragging.
 * @type {(changes: LinkChanges, options?: {push?: boolean}) => void}
 */
export function setLink(changes, { push = false } = {}) {
  const next = changedState(changes);
  if (String(next) === String(linkState)) return;
  linkState = next;
  const names = Object.keys(changes);
  /** @type {string[]} */
  const stepNames = history.state?.names ?? [];
  const continues = !push && names.length === stepNames.length && names.every((name) => stepNames.includes(name));
  writeUrl(continues ? "replaceState" : "pushState", names);
  notifyLinkListeners();
}

/**
 * Calls back after each change of the view, by `setLink` or by the browser. It is not called for the first view.
 * With `names`, it is called only when one of those has changed.
 * @type {(callback: () => void, names?: string[]) => void}
 */
export function onLink(callback, names) {
  const watched = () => JSON.stringify(names ? names.map(linkedAll) : String(linkState));
  let seen = watched();
  linkListeners.add(() => {
    const now = watched();
    if (now === seen) return;
    seen = now;
    callback();
  });
}

/** Drops every listener, for when the page that they drew is replaced. */
export function clearLinkListeners() {
  linkListeners.clear();
}

/**
 * A link to this view with some changes. It can also be copied, or opened in a new tab.
 * @type {(label: Child, changes: LinkChanges, attributes?: Attributes) => HTMLAnchorElement}
 */
export function linkTo(label, changes, attributes = {}) {
  const refresh = () => anchor.setAttribute("href", `#${changedState(changes)}`);
  /** @param {MouseEvent} event */
  const click = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    setLink(changes, { push: true });
  };
  /** @type {HTMLAnchorElement} */
  const anchor = html("a", { click, focus: refresh, pointerenter: refresh, ...attributes }, label);
  refresh();
  return anchor;
}

/**
 * A link to an element of the page. Unlike a plain `#id`, it keeps the rest of the view.
 * @type {(label: Child, id: string, attributes?: Attributes) => HTMLAnchorElement}
 */
export function sectionLink(label, id, attributes = {}) {
  const anchor = linkTo(label, { at: id }, attributes);
  anchor.addEventListener("click", (event) => event.defaultPrevented && goToSection(id));
  return anchor;
}

/**
 * Scrolls to an element, opens it if it is folded, and has the keyboard go on from there.
 * @type {(id: string) => void}
 */
export function goToSection(id) {
  const target = document.getElementById(id);
  if (!target) return;
  target.closest("details")?.setAttribute("open", "");
  if (target.tabIndex < 0) target.tabIndex = -1; // So that it can take the focus.
  target.scrollIntoView();
  target.focus({ preventScroll: true });
}

/** A hash that is only an id, as in `#board`, names a section. */
function stateInUrl() {
  const hash = location.hash.slice(1);
  return new URLSearchParams(/^[\w-]+$/.test(hash) ? { at: hash } : hash);
}

/** @type {(changes: LinkChanges) => URLSearchParams} */
function changedState(changes) {
  const state = new URLSearchParams(linkState);
  state.delete("at"); // By the next change, the user may have scrolled anywhere.
  for (const [name, values] of Object.entries(changes)) {
    state.delete(name);
    for (const value of [values ?? []].flat()) state.append(name, String(value));
  }
  state.sort(); // One view has one link.
  return state;
}

/**
 * Browsers limit how often the URL may change, which a held key can reach. Then it catches up later.
 * @type {(method: "pushState" | "replaceState", names: string[]) => void}
 */
function writeUrl(method, names) {
  clearTimeout(linkRetry);
  const url = new URL(location.href);
  url.hash = String(linkState);
  try {
    history[method]({ names }, "", url);
  } catch {
    // Safari throws at the limit, and Chromium ignores the call.
  }
  if (location.href !== url.href) linkRetry = setTimeout(() => writeUrl(method, names), LINK_RETRY_MS);
}

function notifyLinkListeners() {
  for (const listener of [...linkListeners]) {
    if (linkListeners.has(listener)) listener();
  }
}
