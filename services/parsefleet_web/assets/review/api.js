// Calls the app, and tries again for as long as a failure may pass.

const TIMEOUT_MS = 120_000; // The first call for a large run waits while the scorer compares its outputs.
const RETRY_MS = [300, 1000, 2000, 4000];
const PASSING = [401, 403, 408, 429, 502, 503, 504];

/** A failure that another try would only repeat. */
export class Refusal extends Error {}

/**
 * Returns the JSON at a path below the page's. With a body, it is a POST.
 * `onTrouble` is told the status of each try that failed and will be repeated, or 0 if nothing answered.
 * @type {(path: string, body: object | null, onTrouble: (status: number) => void) => Promise<any>}
 */
export async function call(path, body, onTrouble) {
  for (let tries = 0; ; tries++) {
    const options = { ...(body && asPost(body)), signal: AbortSignal.timeout(TIMEOUT_MS) };
    const response = await fetch(`review/${path}`, options).catch(() => null);
    const reply = await response?.json().catch(() => null);
    if (response?.ok && reply) return reply;
    if (response && !response.ok && !PASSING.includes(response.status)) {
      throw new Refusal(reply?.error ?? "That is a bug. The web app's log has the trace.");
    }
    onTrouble(response?.status ?? 0);
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS[tries] ?? RETRY_MS.at(-1)));
  }
}

/**
 * With `keepalive`, the request is finished even if the tab is closed.
 * @type {(body: object) => RequestInit}
 */
export function asPost(body) {
  const headers = { "Content-Type": "application/json" };
  return { method: "POST", headers, body: JSON.stringify(body), keepalive: true };
}

/** @type {(status: number) => string} */
export function whatToDo(status) {
  if (status === 401) return "Your session has ended. Sign in again in another tab.";
  if (status === 403) return "You may no longer review. Reload the page.";
  return `The ${status === 503 ? "scorer" : "app"} does not answer. Trying again.`;
}
