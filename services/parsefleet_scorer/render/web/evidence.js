// One case in a dialog: the source page, each arm's text there, and its answers.

/** Evidence is most of the file, so it stays packed until its case is opened. */
async function unpackEvidence(index) {
  const packed = atob(document.getElementById(`evidence-${index}`).textContent);
  const bytes = Uint8Array.from(packed, (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

class EvidenceDialog {
  #data;
  #list;
  #index = null;
  #position = html("span.hint", { role: "status" });
  #previous = button("Previous", () => this.#step(-1));
  #next = button("Next", () => this.#step(1));
  #body = html("div.evidence", { tabindex: 0, autofocus: true, role: "group", "aria-label": "Evidence" });

  /** @param {CaseList} list */
  constructor(data, list) {
    [this.#data, this.#list] = [data, list];
    const close = button("Close", () => this.node.close());
    this.node = html(
      "dialog",
      {
        "aria-labelledby": "case-title",
        close: () => this.#closed(),
        keydown: (event) => this.#pressed(event),
        mousedown: ({ target }) => target === this.node && this.node.close(),
      },
      html("header", {}, this.#position, this.#previous, this.#next, close),
      this.#body,
    );
    addEventListener("hashchange", () => this.followLink());
  }

  followLink() {
    const id = new URLSearchParams(location.hash.slice(1)).get("case");
    const index = this.#data.cases.findIndex((one) => one.id === id);
    if (index >= 0) this.open(index);
    else this.node.close();
  }

  async open(index) {
    const [data, one] = [this.#data, this.#data.cases[index]];
    this.#index = index;
    history.replaceState(null, "", `#${new URLSearchParams({ case: one.id })}`);
    const { listed } = this.#list;
    const place = listed.indexOf(index);
    this.#position.textContent = place < 0 ? "Not in the list" : `${fixed(place + 1, 0)} of ${fixed(listed.length, 0)}`;
    this.#previous.setAttribute("aria-disabled", String(place <= 0));
    this.#next.setAttribute("aria-disabled", String(place < 0 || place === listed.length - 1));
    // What has the focus may be about to go.
    if (this.#body.contains(document.activeElement)) this.#body.focus();
    fill(this.#body, caseHeading(data, one));
    if (!this.node.open) this.node.showModal();
    const details = await caseDetails(data, index);
    if (this.#index === index) fill(this.#body, caseHeading(data, one), details);
  }

  #step(by) {
    const { listed } = this.#list;
    const place = listed.indexOf(this.#index);
    if (place >= 0 && listed[place + by] !== undefined) this.open(listed[place + by]);
  }

  /** In a picture, the arrows scroll it. */
  #pressed(event) {
    const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (by && !(event.altKey || event.metaKey || event.shiftKey || event.target.matches(".scroll"))) this.#step(by);
  }

  #closed() {
    if (this.node.open) return; // The event is late, and another case has been opened since.
    if (location.hash.startsWith("#case=")) history.replaceState(null, "", location.href.split("#")[0]);
    this.#list.focusOn(this.#index);
  }
}

function caseHeading(data, one) {
  const tags = data.tags.flatMap((title, tag) =>
    one.tags[tag].length ? [[isolated(title), ": ", joined(one.tags[tag].map(isolated))]] : [],
  );
  return [
    html("h2", { id: "case-title", dir: "auto" }, one.title || one.id),
    hint(joined([isolated(one.id), ...tags], " · "), one.critical && badge("critical", "warning")),
  ];
}

async function caseDetails(data, index) {
  const scoresAlone = (why) => [html("p.notice", {}, withCode(why)), armEvidence(data, index, [])];
  if (!data.cases[index].evidence) return scoresAlone(data.evidence_notice ?? "This report has no evidence for it.");
  let evidence;
  try {
    evidence = await unpackEvidence(index);
  } catch {
    return scoresAlone("The evidence could not be unpacked. The file may be damaged, or the browser too old.");
  }
  const facts = evidence.facts.map(([label, text]) => [html("dt", {}, label), html("dd", { dir: "auto" }, text)]);
  return [
    html("dl.facts", {}, facts),
    evidence.spots.length > 0 && html("h3", {}, "In the source"),
    evidence.spots.map(sourceSpot),
    armEvidence(data, index, evidence.arms),
  ];
}

function sourceSpot({ label, picture, note }) {
  const image = picture && html("img", { src: picture, alt: `The source page: ${label}` });
  return html(
    "figure.spot",
    {},
    html("figcaption.hint", {}, isolated(label)),
    image && html("div.scroll", { tabindex: 0, role: "group", "aria-label": label }, image),
    note && html("p.hint", { dir: "auto" }, note),
  );
}

function armEvidence(data, index, found) {
  const byName = new Map(found.map((one) => [one.arm, one]));
  const entry = (arm) => {
    const { excerpts = [], outcomes = [] } = byName.get(arm.arm) ?? {};
    return html(
      "article",
      {},
      html("h4", {}, caseMark(arm.scores[index]), html("span", {}, armName(arm), arm.reference && badge("reference"))),
      html("div", {}, excerpts.map((one) => armExcerpt(one, excerpts.length > 1))),
      html("div", {}, outcomes.map(armOutcome)),
    );
  };
  return [html("h3", {}, found.length ? "What each arm read, and the answers" : "Scores"), data.arms.map(entry)];
}

function armExcerpt({ label, spans, note }, labelled) {
  const words = spans.map(([text, struck]) => (struck ? html("del", {}, text) : text));
  return [
    labelled && hint(isolated(label)),
    words.length > 0 && html("blockquote", { dir: "auto" }, words),
    note && html("p.hint", { dir: "auto" }, note),
  ];
}

function armOutcome({ answer, verdict, reason, passed, count }) {
  const [kind, sign] = passed === null ? ["", ""] : passed ? ["good", "✓ "] : ["bad", "✗ "];
  return html(
    "div.outcome",
    {},
    html("p", {}, badge([sign, isolated(verdict)], kind), count > 1 && html("span.hint", {}, ` ${count} times`)),
    Boolean(answer) && html("p.answer", { dir: "auto" }, answer),
    Boolean(reason) && html("p.hint", { dir: "auto" }, reason),
  );
}
