// A session's events, and the tasks that they are in.

/**
 * Its time, line, actor, verb, object, target, text, act and other fields.
 * @typedef {[number, number, string, string, string, string, string, string, [string, string][]]} EventData
 * @typedef {{task: string, number: string, arguments: string[], parent: number | null, events: number[]}} InstanceData
 * @typedef {{name: string, timed: boolean, events: EventData[], instances: InstanceData[], unknown: number[]}} SessionData
 * @typedef {{task: string, number: string, arguments: string[], parent: number}} Instance
 * An event by its position, or an instance by its index.
 * @typedef {{kind: "event" | "box", index: number}} Thing
 */

/** The owner of an event that is in no task, and the parent of an instance that is in none. */
const NOBODY = -1;

/** The owner of an event that is not annotated. */
const UNKNOWN = -2;

/** All that can be edited. An edit makes a new one, so undoing is going back to the old. */
class Labels {
  /**
   * @param {Instance[]} instances
   * @param {number[]} owners each event's innermost instance
   * @param {string[]} acts each event's dialogue act
   */
  constructor(instances, owners, acts) {
    this.instances = instances;
    this.owners = owners;
    this.acts = acts;
  }

  /** @param {SessionData} data */
  static of(data) {
    const owners = data.events.map(() => NOBODY);
    data.unknown.forEach((position) => (owners[position] = UNKNOWN));
    data.instances.forEach((instance, index) => instance.events.forEach((position) => (owners[position] = index)));
    const instances = data.instances.map((own) => ({ ...own, parent: own.parent ?? NOBODY }));
    return new Labels(
      instances,
      owners,
      data.events.map((event) => event[7]),
    );
  }

  /**
   * An instance and those above it, innermost first.
   * @param {number} index
   */
  lineage(index) {
    const lineage = [];
    for (let at = index; at >= 0; at = this.instances[at].parent) lineage.push(at);
    return lineage;
  }

  /**
   * As in a `task` cell: `dinner#1/serve#7`.
   * @param {number} index
   */
  path(index) {
    const parts = this.lineage(index).map((at) => this.instances[at]);
    return parts
      .reverse()
      .map(({ task, number }) => (number ? `${task}#${number}` : task))
      .join("/");
  }

  /**
   * The instance that holds `thing`.
   * @param {Thing} thing
   */
  holder(thing) {
    return thing.kind === "event" ? this.owners[thing.index] : this.instances[thing.index].parent;
  }
}

/**
 * The time since the session began, or the event's number if there is no time.
 * @param {SessionData} data
 * @param {number} position
 */
function clockOf(data, position) {
  if (!data.timed) return String(position + 1);
  const first = data.events[0][0];
  const tenths = Math.floor((data.events[position][0] - (first >= 0 && first < 86400 ? 0 : first)) * 10 + 1e-6);
  const pad = (/** @type {number} */ number) => String(Math.floor(number)).padStart(2, "0");
  const minutes = Math.floor(tenths / 600);
  const lead = minutes < 60 ? minutes : `${Math.floor(minutes / 60)}:${pad(minutes % 60)}`;
  return `${lead}:${pad((tenths / 10) % 60)}.${tenths % 10}`;
}

/**
 * What was said or done, without who by.
 * @param {EventData} event
 */
function deedOf([, , , verb, object, target, text]) {
  return text ? `“${text}”` : [verb, object, target && `→ ${target}`].filter(Boolean).join(" ");
}
