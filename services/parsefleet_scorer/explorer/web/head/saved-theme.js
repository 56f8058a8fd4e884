// Applies the saved theme. It runs in the head, before anything is painted, so that the other theme never flashes.

try {
  const saved = localStorage.getItem("parsefleet.theme");
  if (saved === "light" || saved === "dark") document.documentElement.dataset.theme = saved;
} catch {
  // A browser may refuse storage. Then the system's theme holds.
}
