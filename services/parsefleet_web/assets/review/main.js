// The review page. It shows one item at a time, and keeps the next few ready so that nobody waits for the scorer.

import { asPost, call, Refusal, whatToDo } from "./api.js";
import { pressButtonForKey } from "./keys.js";
import { memory, remember } from "./memory.js";
import { notify } from "./notices.js";
import { Outbox } from "./outbox.js";
import { pictureOf } from "./pictures.js";
import { editRemarks } from "./remarks.js";
import { Stage } from "./stage.js";
import { byId, enable, fitWords, isEnabled, setText, showQuestion, showStatus } from "./view.js";

const VERDICTS = /** @type {const} */ (["yes", "no", "unsure"]);
const TOOLS = ["whole", "zoom", "edit"];
const READING_MS = 250; // Nobody reads an item sooner, so a key that comes sooner was meant for the one before.
const MOST_UNDOS = 50;
const ITEMS_AHEAD = 3; // No more, since the other reviewers' answers may not count until these have theirs.
const STATUS_MS = 10_000;
const IDLE_MS = 90_000;

const stage = new Stage(byId("picture"));
const outbox = new Outbox(() => {
  showTally();
  fetchItems();
});

/** @type {Item[] | null} The items that come next. Null until the scorer has first answered. */
let ahead = null;
/** @type {Status | null} */
let status = null;
/** @type {Turn | null} The item on the screen. Null while its picture is on the way. */
let shown = null;
let showing = 0; // Counts the changes of picture, so that one that comes late is dropped.
/** @type {Set<string>} The items whose answers the scorer may not have had when items were last asked for. */
let justAnswered = new Set();
let activeAt = Date.now();
let readingTimer = 0;
let isWholePage = false;
let isExhausted = false;
/** @type {"idle" | "busy" | "again"} */
let fetching = "idle";

/** Asks for this tab's next items. Calls that come while one is on the way are made as one, after it. */
async function fetchItems() {
  if (document.hidden) return;
  const wasIdle = fetching === "idle";
  fetching = wasIdle ? "busy" : "again";
  if (!wasIdle) return;
  try {
    justAnswered = new Set(memory.unsent.map((write) => write.id));
    const wanted = { tab: memory.tab, count: Math.max(memory.open.length, 1) + ITEMS_AHEAD };
    const reply = await call("items", wanted, (code) => notify("loading", whatToDo(code)));
    notify("loading");
    if (document.hidden) return giveUpItems();
    const known = new Set([...justAnswered, ...memory.open.map((turn) => turn.item.id)]);
    ahead = /** @type {Item[]} */ (reply.items).filter((item) => !known.has(item.id));
    isExhausted = !ahead.length && !justAnswered.size;
    takeStatus(reply.status);
    if (!memory.open.length) showNext();
    for (const item of ahead) pictureOf(item);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    // As after a purge: no answer would be taken, and the documents should not stay in the tab.
    [ahead, memory.open, memory.done] = [[], [], []];
    showNext();
    stage.show({ image: null, note: error.message });
  } finally {
    const isWanted = fetching !== "busy";
    fetching = "idle";
    if (isWanted) fetchItems();
  }
}

/** Takes the old item away at once, and shows the next together with its picture. */
async function showNext() {
  const next = memory.open.length ? undefined : ahead?.shift();
  if (next) memory.open.push({ item: next });
  remember();
  const [turn, mine] = [memory.open[0], ++showing];
  shown = null;
  clearTimeout(readingTimer);
  enable([...VERDICTS, ...TOOLS], false);
  showQuestion(null);
  showPicture({ image: null, note: ahead ? "Loading…" : "Comparing the parsers' outputs…" }, false);
  showTally();
  showEnd();
  if (!turn) return;
  const picture = await pictureOf(turn.item);
  if (mine !== showing) return;
  shown = turn;
  showQuestion(turn.item);
  showPicture(picture, false);
  showTally();
  startReading();
}

/** Takes answers again, once the item has been on the screen long enough to be seen. */
function startReading() {
  const turn = shown;
  clearTimeout(readingTimer);
  enable([...VERDICTS], false);
  enable(TOOLS, Boolean(turn) && byId("end").hidden === true);
  const allowed = byId("picture").querySelector("img") ? VERDICTS : ["unsure"];
  requestAnimationFrame(() => {
    clearTimeout(readingTimer);
    if (turn && turn === shown && byId("end").hidden) readingTimer = setTimeout(enable, READING_MS, allowed, true);
  });
}

/** @type {(picture: Picture, isWhole: boolean) => void} */
function showPicture(picture, isWhole) {
  isWholePage = isWhole;
  stage.show(picture, isWhole);
  setText("picture-note", picture.image ? picture.note : "");
  showTools();
}

function showTools() {
  byId("whole").setAttribute("aria-pressed", String(isWholePage));
  byId("zoom").setAttribute("aria-pressed", String(stage.isZoomed));
}

/** Says what this tab has answered, and whether all of it is stored. */
function showTally() {
  const last = memory.done.at(-1)?.verdict;
  const stored = memory.unsent.length ? "storing…" : outbox.lastWasRefused ? "not stored" : "stored";
  const before = shown?.verdict ? `Took back “${shown.verdict}”` : last && `Last answer: ${last}`;
  setText("tally", `${before ? `${before}, ${stored} · ` : ""}Item ${memory.count + 1}`);
  byId("review").dataset.unsent = String(memory.unsent.length);
  byId("edit").classList.toggle("active", Boolean(shown?.remarks));
  enable(["undo"], memory.done.length > 0);
}

/** @param {Status} latest */
function takeStatus(latest) {
  status = latest;
  showStatus(latest);
  showEnd();
}

/** Covers the item when the review may stop, or has nothing left to ask. */
function showEnd() {
  const hasNothing = isExhausted && !memory.open.length;
  const mayStop = status !== null && status.next_step !== "answer";
  const isShown = hasNothing || (mayStop && !memory.goesOn);
  byId("go-on").hidden = hasNothing;
  byId("end-waiting").hidden = mayStop;
  if (byId("end").hidden !== isShown) return;
  byId("end").hidden = !isShown;
  byId("item").inert = isShown;
  if (isShown && !document.querySelector("dialog[open]")) byId("end-result").focus({ preventScroll: true });
  startReading();
}

/** @param {Verdict} verdict */
function answer(verdict) {
  const turn = /** @type {Turn} */ (memory.open.shift());
  memory.done = [...memory.done, { ...turn, verdict }].slice(-MOST_UNDOS);
  memory.count++;
  store({ id: turn.item.id, verdict, ...turn.remarks });
  byId(verdict).animate({ boxShadow: ["0 0 0 4px currentColor", "0 0 0 4px transparent"] }, 400);
  showNext();
}

function undo() {
  const turn = /** @type {Turn} */ (memory.done.pop());
  memory.open.unshift(turn);
  memory.count--;
  store({ id: turn.item.id, verdict: null });
  showNext();
}

/** @param {Write} write */
function store(write) {
  justAnswered.add(write.id);
  isExhausted = false;
  activeAt = Date.now();
  outbox.add(write);
}

async function toggleWholePage() {
  const [turn, mine] = [/** @type {Turn} */ (shown), ++showing];
  const wanted = !isWholePage;
  isWholePage = wanted;
  showTools();
  const picture = await pictureOf(turn.item, wanted);
  if (mine === showing) showPicture(picture, wanted);
}

/** @param {MouseEvent} [click] */
function toggleZoom(click) {
  stage.toggleZoom(click);
  showTools();
}

function edit() {
  const turn = /** @type {Turn} */ (shown);
  editRemarks(turn, (remarks) => {
    turn.remarks = remarks;
    remember();
    showTally();
  });
}

function goOn() {
  memory.goesOn = true;
  remember();
  showEnd();
}

/** Lets others have this tab's items. Until those are answered, the answers that follow them do not count. */
function giveUpItems() {
  ahead &&= [];
  fetch("review/items", asPost({ tab: memory.tab, count: 0 })).catch(() => {}); // They lapse in a minute anyway.
}

/** Follows the other reviewers' answers, and keeps this tab's items for as long as it is in use. */
async function followStatus() {
  if (!document.hidden && !memory.unsent.length && fetching === "idle") {
    if (Date.now() - activeAt < IDLE_MS || !memory.open.length) await fetchItems();
    else {
      if (ahead?.length) giveUpItems();
      const reply = await call("status", null, () => {}).catch(() => null);
      if (reply) takeStatus(reply.status);
    }
  }
  setTimeout(followStatus, STATUS_MS);
}

/** @type {(id: string, action: (click: MouseEvent) => void) => void} */
function onPress(id, action) {
  byId(id).addEventListener("click", (click) => isEnabled(id) && action(click));
}

// `detail` counts the clicks of a double click.
for (const verdict of VERDICTS) onPress(verdict, (click) => click.detail <= 1 && answer(verdict));
onPress("undo", undo);
onPress("whole", toggleWholePage);
onPress("zoom", () => toggleZoom());
onPress("picture", toggleZoom);
onPress("edit", edit);
onPress("go-on", goOn);
addEventListener("keydown", pressButtonForKey);
addEventListener("resize", () => {
  fitWords();
  stage.refit();
});
document.addEventListener("visibilitychange", () => {
  activeAt = Date.now();
  if (document.hidden) giveUpItems();
  else fetchItems();
});
addEventListener("pageshow", () => remember());
addEventListener("pagehide", () => remember(true));

showNext();
outbox.send();
setTimeout(followStatus, STATUS_MS);
