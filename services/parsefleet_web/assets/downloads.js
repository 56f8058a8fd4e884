// Passes the explorer's volume and core-hour price on to its downloads. They are in the fragment, which no server sees.

for (const link of document.querySelectorAll("a")) {
  if (!link.matches(".app-download ~ a")) continue;
  for (const type of ["click", "auxclick", "contextmenu"]) {
    link.addEventListener(type, () => {
      const view = [...new URLSearchParams(location.hash.slice(1))];
      link.search = String(new URLSearchParams(view.filter(([name]) => name === "pages" || name === "core_hour")));
    });
  }
}
