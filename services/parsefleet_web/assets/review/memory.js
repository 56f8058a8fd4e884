// What a tab keeps over a reload. It goes when the tab is closed, and another person who signs in is not given it.

const MEMORY_KEY = `parsefleet.review ${location.pathname} ${document.getElementById("review")?.dataset.person}`;

/**
 * @typedef {object} Memory
 * @property {string} tab The scorer keeps the items that it gave this tab from other reviewers.
 * @property {Turn[]} open The item on the screen, and then those that an undo has put back.
 * @property {Turn[]} done The latest answers, for undo.
 * @property {Write[]} unsent In the order in which they must be stored.
 * @property {number} count How many items this tab has answered.
 * @property {boolean} goesOn The reviewer was told to stop, and chose to go on.
 */

/** @type {Memory} */
export const memory = {
  tab: crypto.getRandomValues(new BigUint64Array(1))[0].toString(16),
  open: [],
  done: [],
  unsent: [],
  count: 0,
  goesOn: false,
  ...recalled(),
};

/** @type {() => Partial<Memory>} */
function recalled() {
  try {
    const { isClosed, ...saved } = JSON.parse(sessionStorage.getItem(MEMORY_KEY) ?? "{}");
    // A duplicated tab starts with a copy of what its original still uses. So it takes only what must not be lost.
    return isClosed ? saved : { unsent: saved.unsent ?? [] };
  } catch {
    return {};
  }
}

export function remember(isClosed = false) {
  try {
    sessionStorage.setItem(MEMORY_KEY, JSON.stringify({ ...memory, isClosed }));
  } catch {
    // A browser may refuse storage. It still asks before it leaves a page that has unsent answers.
  }
}
