// Loads parts: the JSON that is needed only when something is opened. explorer/parts.py says how they are named.

/** Only a served page has one. It tells the scorer which state of the run the page shows. */
const EDITION = document.querySelector("meta[name=edition]")?.getAttribute("content");

const SIGNED_OUT = "You are signed out. Reload the page to sign in again.";
const LONGEST_REASON = 400;

/** Whether parts come from a server, so that none is left out. */
export const isServed = Boolean(EDITION);

/**
 * Returns a part, or null if it was left out of the file. A failure's message is a sentence to show the user.
 * @type {<T>(name: string) => Promise<T | null>}
 */
export function loadPart(name) {
  return isServed ? fetchedPart(name) : unpackedPart(name);
}

/**
 * Whether `loadPart` has a part to give.
 * @type {(name: string) => boolean}
 */
export function hasPart(name) {
  return isServed || Boolean(document.getElementById(`part-${name}`));
}

/** @type {<T>(name: string) => Promise<T | null>} */
async function unpackedPart(name) {
  const stored = document.getElementById(`part-${name}`);
  if (!stored) return null;
  try {
    const bytes = Uint8Array.from(atob(stored.textContent), (letter) => letter.charCodeAt(0));
    return await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
  } catch (cause) {
    throw new Error("This could not be unpacked. The file may be damaged, or the browser too old.", { cause });
  }
}

/** @type {<T>(name: string) => Promise<T>} */
async function fetchedPart(name) {
  let reason;
  try {
    // A redirect can only be to a sign-in page.
    const response = await fetch(`parts/${name}.${EDITION}`, { redirect: "manual", cache: "no-store" });
    if (response.ok) return await response.json();
    reason = await refusalReason(response);
  } catch (cause) {
    throw new Error("The server did not answer. Check that it is running and that you are online, and try again.", {
      cause,
    });
  }
  throw new Error(reason);
}

/** @type {(response: Response) => Promise<string>} */
async function refusalReason(response) {
  if (response.status === 401 || response.type === "opaqueredirect") return SIGNED_OUT;
  if (response.status === 403) return "Your role may not see what is in the documents.";
  // The scorer's own reasons come as plain text. Anything else is a proxy's page.
  const isText = response.headers.get("Content-Type")?.startsWith("text/plain");
  const text = isText ? (await response.text()).slice(0, LONGEST_REASON) : "";
  return text || `The server answered with status ${response.status}. Try again, or reload the page.`;
}
