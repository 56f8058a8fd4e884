// A dialog that is open for as long as the link names what it shows.

import { button, fill, hint, html } from "./dom.js";
import { setLink } from "./link.js";

export class Modal {
  #closing;
  #wanted = false;
  #loads = 0;

  /**
   * @param {Object} options
   * @param {string} options.titleId The id of the heading in its body.
   * @param {string} options.label What its body is.
   * @param {Child} options.tools What goes before the Close button.
   * @param {import("./link.js").LinkChanges} options.closing The change to the link that closes it.
   */
  constructor({ titleId, label, tools, closing }) {
    this.#closing = closing;
    this.body = html("div.evidence", { tabindex: 0, role: "group", "aria-label": label });
    /** @param {KeyboardEvent} event */
    const keydown = (event) => {
      if (event.key !== "Escape") return;
      event.preventDefault(); // The browser would close every dialog that one link opened.
      this.#close();
    };
    /** @type {HTMLDialogElement} */
    this.node = html(
      "dialog",
      {
        "aria-labelledby": titleId,
        keydown,
        mousedown: (/** @type {MouseEvent} */ event) => event.target === this.node && this.#close(),
        // As by a phone's Back gesture. The event comes late, so the dialog may have opened again.
        close: () => this.#wanted && !this.node.open && this.node.isConnected && this.#close(),
      },
      html(
        "header",
        {},
        tools,
        button("Close", () => this.#close()),
      ),
      this.body,
    );
  }

  /**
   * Opens with a heading, and then shows what `load` gives under it. If that fails, it shows why and `fallback`.
   * @param {Child} heading
   * @param {() => Promise<Child>} load
   * @param {Child} [fallback]
   */
  async show(heading, load, fallback = null) {
    const thisLoad = ++this.#loads;
    this.#wanted = true;
    // What has the focus may be about to go.
    if (this.body.contains(document.activeElement)) this.body.focus();
    const content = html("div", {}, html("div.loading", { role: "status" }, hint("Loading…")));
    fill(this.body, heading, content).scrollTop = 0;
    if (!this.node.open) {
      this.node.showModal();
      this.body.focus();
    }
    const loaded = await load().catch((/** @type {Error} */ error) => {
      const retry = button("Try again", () => this.show(heading, load, fallback));
      return [html("p.notice", { role: "alert" }, error.message, " ", retry), fallback];
    });
    if (thisLoad === this.#loads) fill(content, loaded);
  }

  /** Returns whether it was open. */
  hide() {
    const wasWanted = this.#wanted;
    this.#wanted = false;
    this.node.close();
    return wasWanted;
  }

  #close() {
    setLink(this.#closing, { push: true });
  }
}
