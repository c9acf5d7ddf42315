// A session's events, and how they are put into words.

/**
 * Its time, line, actor, verb, object, target, text, act and other fields.
 * @typedef {[number, number, string, string, string, string, string, string, [string, string][]]} EventData
 * @typedef {{timed: boolean, events: EventData[]}} SessionData
 * @typedef {{time: number, line: number, actor: string, verb: string, object: string, target: string, text: string,
 *   act: string, fields: [string, string][]}} GameEvent
 */

/**
 * What is known of a session before it is opened. `actors` is a count, and each task has its count.
 * @typedef {{name: string, file: string, events: number, seconds: number | null, actors: number,
 *   tasks: [string, number][], state?: string, hasDraft?: boolean}} Summary
 */

const DAY = 86400;

export class Session {
  /** @param {SessionData} data */
  constructor(data) {
    this.timed = data.timed;
    /** @type {GameEvent[]} */
    this.events = data.events.map(([time, line, actor, verb, object, target, text, act, fields]) => {
      return { time, line, actor, verb, object, target, text, act, fields };
    });
    this.actors = tally(this.events.map((event) => event.actor));
    this.verbs = tally(this.events.map((event) => event.verb));
    const first = this.events[0]?.time ?? 0;
    /** The time that clocks count from. A log that has dates counts from its first event. */
    this.origin = first >= 0 && first < DAY ? 0 : first;
    /** @type {string[] | undefined} */
    this.searched = undefined;
  }

  /**
   * An event's time, or its number if there are no times.
   * @param {number} position
   */
  clock(position) {
    return this.timed ? clockOf(this.events[position].time - this.origin) : String(position + 1);
  }

  /**
   * What was said or done, without who by.
   * @param {number} position
   */
  deed(position) {
    const { verb, object, target, text } = this.events[position];
    const said = text && `“${text}”`;
    return [verb === "say" && said ? "" : verb, object, target && `→ ${target}`, said].filter(Boolean).join(" ");
  }

  /** All that each event says, in lower case. */
  searchTexts() {
    this.searched ??= this.events.map(({ actor, verb, object, target, text, act, fields }) => {
      const others = fields.map(([name, value]) => `${name}=${value}`);
      return [actor, verb, object, target, text, act, ...others].join(" ").toLowerCase();
    });
    return this.searched;
  }
}

/**
 * As in `1:02:03.4`.
 * @param {number} seconds
 */
export function clockOf(seconds) {
  const tenths = Math.floor(seconds * 10 + 1e-6);
  const pad = (/** @type {number} */ number) => String(Math.floor(number)).padStart(2, "0");
  const minutes = Math.floor(tenths / 600);
  const lead = minutes < 60 ? minutes : `${Math.floor(minutes / 60)}:${pad(minutes % 60)}`;
  return `${lead}:${pad((tenths / 10) % 60)}.${tenths % 10}`;
}

/**
 * How often each name comes, in the order of the names.
 * @param {string[]} names
 */
export function tally(names) {
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const name of names) counts.set(name, (counts.get(name) ?? 0) + 1);
  const order = new Intl.Collator("en", { numeric: true });
  return new Map([...counts].sort(([a], [b]) => order.compare(a, b)));
}

/**
 * A different title for each session: its name, and its file if another has that name.
 * @param {Summary[]} summaries
 */
export function titlesOf(summaries) {
  const uses = tally(summaries.map(({ name }) => name));
  /** @type {Map<string, number>} */
  const taken = new Map();
  return summaries.map(({ name, file }) => {
    const title = uses.get(name) === 1 ? name : `${name} (${file})`;
    const count = (taken.get(title) ?? 0) + 1;
    taken.set(title, count);
    return count === 1 ? title : `${title} ${count}`;
  });
}
