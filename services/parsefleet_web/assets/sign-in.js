// Carries a link through sign-in. Its `#` holds the view, and may quote a document, so it waits in this tab.

const KEY = "parsefleet.return-to";
const link = document.querySelector("a#sign-in");
const address = location.pathname + location.search + location.hash;

if (link instanceof HTMLAnchorElement && link.origin !== location.origin) {
  // The provider sends people back to the configured address, and the cookie must be there too.
  location.replace(link.origin + address);
} else if (link) {
  sessionStorage.setItem(KEY, address);
  const back = `/sign-in/return?${new URLSearchParams({ next: location.pathname })}`;
  location.replace(`/sign-in?${new URLSearchParams({ next: back })}`);
} else {
  const kept = sessionStorage.getItem(KEY) ?? document.getElementById("go-on")?.getAttribute("href");
  sessionStorage.removeItem(KEY);
  location.replace(location.origin + kept);
}
