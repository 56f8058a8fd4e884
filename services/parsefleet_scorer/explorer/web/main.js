// Puts the page in place of the static one, which stays if there is no data or if building the page fails.

import { redrawCharts } from "./chart.js";
import { decisionPage } from "./decision.js";
import { button, hint, html } from "./dom.js";
import { explorerPage } from "./explorer.js";
import { pageHeader } from "./frame.js";
import { showSkipLinks } from "./keyboard.js";
import { asLinked, clearLinkListeners, goToSection, linked, linkedAll, linkedNames, onLink, setLink } from "./link.js";
import { clearLinkNotice, placeLinkNotice, reportUnknown } from "./link-notice.js";
import { trendPage } from "./trend.js";

/** The names in the link that outlast a change of lane. The rest are of one lane's cases and parsers. */
const SAME_IN_EVERY_LANE = ["pages", "core_hour", "scans"];

/** @type {(data: FileData) => void} */
function start(data) {
  if ("lanes" in data) startLanes(data.lanes);
  else {
    showPage(data);
    const reportLane = () => reportUnknown("lane", "lane", linkedAll("lane"));
    reportLane();
    onLink(reportLane, ["lane"]);
  }
  addEventListener("beforeprint", () => redrawCharts(true));
  addEventListener("afterprint", () => redrawCharts(false));
}

/**
 * Builds a page, and puts it in place. `chooser` goes between the header and the body.
 * @type {(data: PageData, chooser?: Child) => void}
 */
function showPage(data, chooser = null) {
  const { contents, body, skips = [], shown } = pageBody(data);
  const content = html("div", { id: "content" }, chooser, body);
  const main = html("main", { id: "app", class: data.kind }, pageHeader(data, contents), content);
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  document.querySelector("main")?.replaceWith(main);
  showSkipLinks([...skips, ["the content", content.id]]);
  const followSection = () => goToSection(linked("at") ?? "");
  followSection();
  onLink(followSection, ["at"]);
  shown?.();
  placeLinkNotice();
  onLink(placeLinkNotice); // Last, so that it hears of a change after the dialogs have.
}

/** @type {(data: PageData) => PageBody} */
function pageBody(data) {
  if (data.kind === "explorer") return explorerPage(data);
  return data.kind === "decision" ? decisionPage(data) : trendPage(data);
}

/**
 * Shows a run with lanes: one explorer for each, and a chooser. Nothing is drawn or said across them.
 * @type {(lanes: LaneData[]) => void}
 */
function startLanes(lanes) {
  /** @type {LaneData | null} */
  let current = null;

  function followLink() {
    const [name, id] = [linked("lane"), linked("case")];
    const named = lanes.find(({ lane }) => lane === name);
    /** @param {LaneData} lane */
    const hasCase = (lane) => lane.cases.some((entry) => asLinked(entry.id) === id);
    const otherwise = named ?? lanes.find(({ arms }) => arms.length) ?? lanes[0];
    const lane = [otherwise, ...lanes].find(hasCase) ?? otherwise;
    if (lane !== current) {
      current = lane;
      clearLinkListeners();
      clearLinkNotice();
      // First, so that a lane never hears of a link that is for another.
      onLink(followLink);
      showPage(lane, laneChooser(lanes, lane, choose));
    }
    reportUnknown("lane", "lane", name !== null && !named ? [name] : []);
  }

  /** @param {LaneData} lane */
  function choose(lane) {
    if (lane === current) return;
    const dropped = linkedNames().filter((name) => !SAME_IN_EVERY_LANE.includes(name));
    setLink({ ...Object.fromEntries(dropped.map((name) => [name, null])), lane: lane.lane }, { push: true });
    document.getElementById("lanes")?.querySelectorAll("button")[lanes.indexOf(lane)].focus();
  }

  followLink();
}

/** @type {(lanes: LaneData[], current: LaneData, choose: (lane: LaneData) => void) => Child} */
function laneChooser(lanes, current, choose) {
  /** @param {LaneData} lane */
  const option = (lane) => button(lane.lane, () => choose(lane), { "aria-pressed": String(lane === current) });
  return html(
    "div",
    { id: "lanes", role: "group", "aria-label": "Lane" },
    html("b", {}, "Lane"),
    lanes.map(option),
    hint("Each lane is ranked alone. There is no overall winner."),
  );
}

/** @type {FileData | null} */
const pageData = JSON.parse(document.getElementById("data")?.textContent ?? "null");
if (pageData) start(pageData);
