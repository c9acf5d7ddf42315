// Drafts on their way to the server. Each is put in the browser's storage at once, and taken out when the server has
// it on disk. So an edit outlives a reload, and a server that has gone.

import { Failure } from "#page/server";

/** @import {Server} from "#page/server" */
/** @import {Summary} from "#page/session" */
/** @import {Change} from "#page/work" */

export class Outbox {
  /**
   * @param {Server} server
   * @param {() => Summary[]} summaries
   */
  constructor(server, summaries) {
    this.server = server;
    this.summaries = summaries;
    /** Each draft, by its key in storage, with its session's number. @type {Map<string, {number: number, body: string}>} */
    this.waiting = new Map();
    /** Whether the browser has stored the latest. */
    this.isStored = true;
    /** Why the server did not take one, if it is there and did not. */
    this.trouble = "";
  }

  /** Whether closing the page would leave an edit nowhere that the next page is sure to look. */
  get isAtRisk() {
    return this.waiting.size > 0 && (!this.isStored || this.server.state !== "there");
  }

  /** @param {number} number */
  prefixOf(number) {
    const { file, name } = this.summaries()[number];
    return `draft ${JSON.stringify([file, name])} `;
  }

  /**
   * @param {number} number
   * @param {Change} change
   */
  put(number, change) {
    const [key, body] = [this.prefixOf(number) + change.stamp.author, JSON.stringify(change)];
    this.waiting.set(key, { number, body });
    withStorage(() => sessionStorage.setItem(this.prefixOf(number), change.stamp.author));
    this.isStored = withStorage((storage) => storage.setItem(key, body));
  }

  /** Takes over the drafts that earlier pages left for these sessions. */
  adopt() {
    withStorage((storage) => {
      const numbers = new Map(this.summaries().map((_, number) => [this.prefixOf(number), number]));
      for (const [key, body] of Object.entries(storage)) {
        const number = numbers.get(key.slice(0, key.lastIndexOf(" ") + 1));
        if (number !== undefined && !this.waiting.has(key)) this.waiting.set(key, { number, body });
      }
    });
  }

  /** Sends all that waits. It must be called in the server's turn. */
  async send() {
    this.trouble = "";
    for (const [key, draft] of this.waiting) {
      try {
        await this.server.ask(`drafts/${draft.number}`, draft.body);
      } catch (error) {
        if (!(error instanceof Failure)) throw error;
        if (this.server.state === "there") this.trouble = error.message;
        continue;
      }
      if (this.waiting.get(key) !== draft) continue;
      this.waiting.delete(key);
      withStorage((storage) => storage.removeItem(key));
    }
  }

  /**
   * Who last edited a session in this window, even before a reload.
   * @param {number} number
   */
  authorOf(number) {
    /** @type {string | undefined} */
    let author;
    withStorage(() => (author = sessionStorage.getItem(this.prefixOf(number)) ?? undefined));
    return author;
  }
}

/**
 * False if the browser's storage is full, or turned off.
 * @param {(storage: Storage) => void} use
 */
function withStorage(use) {
  try {
    use(localStorage);
    return true;
  } catch {
    return false;
  }
}
