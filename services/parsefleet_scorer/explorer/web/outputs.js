// The ways into the view of whole outputs: a section of the page, and a link from each case.

import { button, hint, html, isolated, joined, section } from "./dom.js";
import { counted, naturalOrder } from "./format.js";
import { withCode } from "./frame.js";
import { linkTo, setLink } from "./link.js";
import { hasPart, isServed } from "./parts.js";

/** A change that names them all is the same step for Back as the one that opened the view, so Back closes it. */
export const NO_OUTPUTS = {
  ...{ doc: null, page: null, left: null, right: null },
  ...{ as: null, diff: null, zoom: null, picture: null },
};
const TELLING_DOCUMENTS = 5;

/** @type {(data: ExplorerData) => HTMLElement | null} */
export function outputsSection({ outputs, estimated, case_noun }) {
  if (!outputs) return null;
  const held = outputs.documents.filter(isHeld);
  const chooser = html("select", {}, documentOptions(outputs));
  const open = () => setLink({ ...NO_OUTPUTS, doc: chooser.value }, { push: true });
  if (held.length) chooser.value = held[0].id;
  const links = held.slice(0, TELLING_DOCUMENTS).map(({ id, title }) => outputsLink(isolated(title), id));
  const all = counted(outputs.documents.length, estimated ? case_noun : "document");
  return section(
    "outputs",
    "Side by side",
    hint("A document’s pages beside the whole output of any two parsers, with their differences marked."),
    !isServed && outputs.notice !== null && html("p.notice", {}, withCode(outputs.notice)),
    held.length > 0 &&
      html(
        "div.toolbar",
        {},
        html("label.control", {}, html("span", {}, "Document"), chooser),
        button("Compare outputs", open, { "aria-haspopup": "dialog" }),
      ),
    held.length > 1 && hint(`Of ${all}, start with `, joined(links, " · ")),
  );
}

/**
 * Links from a case to each of its documents.
 * @type {(data: ExplorerData, index: number) => Child}
 */
export function outputsLinks({ outputs }, index) {
  const documents = outputs?.of_case[index].map((number) => outputs.documents[number]) ?? [];
  /** @param {ListedDocument} listed */
  const link = (listed) => {
    const label = ["Whole outputs, side by side", documents.length > 1 && [": ", isolated(listed.title)]];
    if (isHeld(listed)) return outputsLink(label, listed.id);
    return html("span.hint", {}, label, withCode(". Left out of this file; `parsefleet ui` has them."));
  };
  return documents.length > 0 && html("p.to-outputs", {}, documents.map(link));
}

/** @type {(outputs: DocumentList) => Child} */
export function documentOptions({ documents }) {
  const byName = documents.toSorted((a, b) => naturalOrder(a.title, b.title));
  /** @param {ListedDocument} listed */
  const option = ({ id, title }) => html("option", { value: id }, title);
  const leftOut = byName.filter((listed) => !isHeld(listed));
  return [
    byName.filter(isHeld).map(option),
    leftOut.length > 0 && html("optgroup", { label: "Left out of this file" }, leftOut.map(option)),
  ];
}

/** @type {(listed: ListedDocument) => boolean} */
function isHeld({ key }) {
  return hasPart(`document-${key}`);
}

/** @type {(label: Child, id: string) => Child} */
function outputsLink(label, id) {
  return linkTo(label, { ...NO_OUTPUTS, doc: id }, { "aria-haspopup": "dialog" });
}
