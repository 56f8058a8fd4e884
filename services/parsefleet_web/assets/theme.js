// Applies the saved theme before anything is painted, and runs the button that changes it. The explorer shares the key.

{
  const KEY = "parsefleet.theme";
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)");
  const isDark = () => (root.dataset.theme ? root.dataset.theme === "dark" : system.matches);
  try {
    const saved = localStorage.getItem(KEY);
    if (saved === "light" || saved === "dark") root.dataset.theme = saved;
  } catch {
    // A browser may refuse storage. Then the system's theme holds.
  }

  addEventListener("DOMContentLoaded", () => {
    const button = /** @type {HTMLElement} */ (document.getElementById("theme"));
    const relabel = () => button.replaceChildren(isDark() ? "Light theme" : "Dark theme");
    button.addEventListener("click", () => {
      const theme = isDark() ? "light" : "dark";
      root.dataset.theme = theme;
      relabel();
      try {
        localStorage.setItem(KEY, theme);
      } catch {
        // The choice then lasts for this page.
      }
    });
    system.addEventListener("change", relabel);
    relabel();
    button.hidden = false;
  });
}
