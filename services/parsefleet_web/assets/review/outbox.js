// Stores answers one after another, at once. Each stays in the tab's memory until the scorer has it.

import { call, Refusal, whatToDo } from "./api.js";
import { memory, remember } from "./memory.js";
import { notify } from "./notices.js";

const SLOW_STORE_MS = 5000;

export class Outbox {
  lastWasRefused = false;
  #isSending = false;
  #refused = 0;

  /** @param {() => void} onEmpty Called whenever all has been sent. */
  constructor(onEmpty) {
    this.onEmpty = onEmpty;
    addEventListener("beforeunload", (event) => memory.unsent.length && event.preventDefault());
  }

  /** @param {Write} write */
  add(write) {
    memory.unsent.push(write);
    remember();
    this.send();
  }

  async send() {
    if (this.#isSending) return;
    this.#isSending = true;
    while (memory.unsent.length) {
      await this.#store(memory.unsent[0]);
      memory.unsent.shift();
      remember();
      notify("storing");
    }
    this.#isSending = false;
    this.onEmpty();
  }

  /** @type {(write: Write) => Promise<void>} */
  async #store(write) {
    /** @param {string} why */
    const warn = (why) => notify("storing", `${answersAre(memory.unsent.length)} not stored yet. ${why}`);
    const slow = setTimeout(warn, SLOW_STORE_MS, "The scorer is slow.");
    try {
      await call("answers", { ...write, tab: memory.tab }, (status) => {
        clearTimeout(slow);
        warn(`${whatToDo(status)} Keep this tab open.`);
      });
      this.lastWasRefused = false;
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.lastWasRefused = true;
      notify("refused", `${answersAre(++this.#refused)} not stored. ${error.message}`);
    } finally {
      clearTimeout(slow);
    }
  }
}

/** @type {(count: number) => string} */
function answersAre(count) {
  return count === 1 ? "1 answer is" : `${count} answers are`;
}
