// Requests to `behaviorc annotate`, and whether it is still there.

/** How often it is asked, in milliseconds. */
const HEARTBEAT = 1500;

/** A request that was not carried out. Its message is for the user. */
export class Failure extends Error {}

export class Server {
  /** @param {() => void} heard called after each heartbeat, and when the server goes */
  constructor(heard) {
    this.heard = heard;
    /** A server that was `restarted` has another address. @type {"there" | "gone" | "restarted"} */
    this.state = "there";
    /** What it wants the user to know. @type {string[]} */
    this.warnings = [];
    /** @type {Promise<unknown>} */
    this.latest = Promise.resolve();
  }

  /**
   * @param {string} path
   * @param {string} [body]
   */
  async ask(path, body) {
    let response, answer;
    try {
      response = await fetch(path, body === undefined ? {} : { method: "POST", body });
      answer = await response.json();
    } catch {
      this.lose("gone");
      throw new Failure("behaviorc annotate does not answer.");
    }
    if (response.status === 403) this.lose("restarted");
    else this.state = "there";
    if (!response.ok) throw new Failure(answer.error);
    return answer;
  }

  /** @param {"gone" | "restarted"} state */
  lose(state) {
    this.state = state;
    this.heard();
  }

  /**
   * Runs `job` once those before it have ended, so that a draft never overtakes a save.
   * @template T
   * @param {() => Promise<T>} job
   */
  inTurn(job) {
    const result = this.latest.then(job);
    this.latest = result.catch(() => undefined);
    return result;
  }

  async watch() {
    for (;;) {
      await new Promise((wake) => setTimeout(wake, HEARTBEAT));
      this.warnings = await this.ask("warnings").catch(() => this.warnings);
      this.heard();
    }
  }
}
