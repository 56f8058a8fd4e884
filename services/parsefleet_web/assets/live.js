// Keeps the list of runs, or one run's status, up to date. It asks for the page again, and copies over what is
// marked `data-live`. So nothing else moves: not the focus, a tick, or what has been typed.

const PROGRESS_MS = 2000;
const LIST_MS = 10000;
const MOST_LOAD = 0.1; // The share of its time that the server may spend on one open page.

/**
 * Fetches a page of the app. Null if that fails, which is then said on the page.
 * @type {(url: string) => Promise<Document | null>}
 */
async function fetchPage(url) {
  const response = await fetch(url).catch(() => null);
  const text = response?.ok || response?.status === 404 ? await response.text().catch(() => null) : null;
  const why = response?.status === 401 ? "Your session has ended. Reload to sign in." : "Trying again.";
  const problem = text === null ? `This page is not up to date. ${why}` : "";
  const notice = /** @type {HTMLElement} */ (document.getElementById("connection"));
  if (notice.textContent !== problem) notice.textContent = problem;
  return text === null ? null : new DOMParser().parseFromString(text, "text/html");
}

/** @type {(source: ParentNode | null | undefined) => void} */
function copyLiveParts(source) {
  for (const fresh of source?.querySelectorAll("[data-live]") ?? []) {
    const shown = document.getElementById(fresh.id);
    if (!shown || shown.innerHTML === fresh.innerHTML) continue;
    const hadFocus = shown.contains(document.activeElement);
    shown.replaceChildren(...fresh.childNodes);
    if (hadFocus) shown.querySelector("a")?.focus({ preventScroll: true });
  }
}

/**
 * Runs a step again and again, while the tab is in view.
 * @type {(step: () => Promise<void>, everyMs: number) => void}
 */
function repeat(step, everyMs) {
  async function next() {
    const started = performance.now();
    if (!document.hidden) await step();
    setTimeout(next, Math.max(everyMs, (performance.now() - started) / MOST_LOAD));
  }
  setTimeout(next, everyMs);
}

async function followRun() {
  const fresh = (await fetchPage("status"))?.getElementById("run");
  if (fresh && fresh.dataset.status !== document.getElementById("run")?.dataset.status) location.reload();
  else copyLiveParts(fresh);
}

async function followRunningRuns() {
  const ids = [...document.querySelectorAll("[data-running]")].map((node) => node.getAttribute("data-running") ?? "");
  if (!ids.length) return;
  const fresh = await fetchPage(`/?${new URLSearchParams(ids.map((id) => ["only", id]))}`);
  copyLiveParts(fresh?.querySelector("tbody"));
}

async function followList() {
  const fresh = await fetchPage(location.href);
  const rows = [...(fresh?.querySelectorAll("tbody tr") ?? [])];
  const body = document.querySelector("tbody");
  if (!body && rows.length) return location.reload();
  copyLiveParts(fresh);
  /** @type {Element | null} */
  let above = null;
  for (const row of rows) {
    const shown = document.getElementById(row.id);
    if (!shown) body?.insertBefore(row, above ? above.nextSibling : body.firstChild);
    above = shown ?? row;
  }
}

if (document.getElementById("run")) {
  repeat(followRun, PROGRESS_MS);
} else {
  repeat(followRunningRuns, PROGRESS_MS);
  repeat(followList, LIST_MS);
}
