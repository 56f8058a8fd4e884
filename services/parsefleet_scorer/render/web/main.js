// Puts the page in place of the static one, which stays if there is no data or if building the page fails.

function start(data) {
  const build = { explorer: explorerPage, decision: decisionPage, trend: trendPage }[data.kind];
  const page = build(data);
  const main = html("main", { id: "app", class: data.kind }, pageHeader(data, page.contents), page.body);
  document.getElementById("static").replaceWith(main);
  page.shown?.();
  addEventListener("beforeprint", () => redrawCharts(true));
  addEventListener("afterprint", () => redrawCharts(false));
}

const pageData = JSON.parse(document.getElementById("data")?.textContent ?? "null");
if (pageData) start(pageData);
