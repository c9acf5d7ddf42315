// The instances of all of a session's layers, in one list. Those of the main layer come first.

/**
 * @typedef {{task: string, number: string, arguments: string[], parent: number | null, events: number[]}} InstanceData
 * @typedef {{name: string | null, instances: InstanceData[]}} LayerData
 */

/**
 * `first`, `last` and `size` take in its sub-tasks' events. An edit may leave one with no events, and that is never shown.
 * @typedef {{index: number, layer: number, task: string, number: string, arguments: string[], parent: number,
 *   events: number[], children: number[], first: number, last: number, size: number}} Instance
 */

/**
 * An event by its position, or an instance by its index.
 * @typedef {{kind: "event" | "box", index: number}} Thing
 */

/** The owner of an event that is in no task, and the parent of an instance that is in none. */
export const NOBODY = -1;

/** What filters call an event that is in no task, and one that is not labelled. No task can have these names. */
export const NOISE = "OTHER";
export const UNLABELLED = "?";

/** @type {number[]} */
const NONE = [];

export class Reading {
  /**
   * @param {LayerData[]} layers
   * @param {number} count how many events there are
   * @param {{unknown?: number[], acts?: string[], guesses?: string[]}} labels what an annotator has said, and has not
   */
  constructor(layers, count, { unknown = [], acts, guesses } = {}) {
    this.layers = layers.map(({ name }) => name ?? "tasks");
    this.unknown = new Set(unknown);
    this.acts = acts;
    this.guesses = guesses;
    /** @type {Instance[]} */
    this.instances = [];
    for (const [layer, { instances }] of layers.entries()) {
      const offset = this.instances.length;
      for (const { task, number, arguments: values, parent, events } of instances) {
        this.instances.push({
          index: this.instances.length,
          layer,
          task,
          number,
          arguments: values,
          parent: parent === null ? NOBODY : parent + offset,
          events,
          children: [],
          first: Infinity,
          last: -1,
          size: 0,
        });
      }
    }
    /** The innermost instances that each event is in. @type {number[][]} */
    this.holders = Array(count).fill(NONE);
    for (const instance of this.instances) this.link(instance);
  }

  /** @param {Instance} instance */
  link({ index, parent, events }) {
    if (parent !== NOBODY) this.instances[parent].children.push(index);
    for (const position of events) {
      if (this.holders[position] === NONE) this.holders[position] = [];
      this.holders[position].push(index);
    }
    if (!events.length) return;
    for (const around of this.lineage(index)) {
      around.first = Math.min(around.first, events[0]);
      around.last = Math.max(around.last, events[events.length - 1]);
      around.size += events.length;
    }
  }

  /**
   * An instance and those above it, innermost first.
   * @param {number} index
   */
  lineage(index) {
    const lineage = [];
    for (let at = index; at >= 0; at = this.instances[at].parent) lineage.push(this.instances[at]);
    return lineage;
  }

  /**
   * The instance that holds `thing`, in the first layer that has one.
   * @param {Thing} thing
   */
  holder({ kind, index }) {
    return kind === "event" ? (this.holders[index][0] ?? NOBODY) : this.instances[index].parent;
  }

  /**
   * All of an instance's events, in order.
   * @param {number} index
   * @returns {number[]}
   */
  eventsOf(index) {
    const { events, children } = this.instances[index];
    return [...events, ...children.flatMap((child) => this.eventsOf(child))].sort((a, b) => a - b);
  }

  /**
   * As in `serve#7`.
   * @param {number} index
   */
  name(index) {
    const { task, number } = this.instances[index];
    return number ? `${task}#${number}` : task;
  }

  /**
   * As in a `task` cell: `dinner#1/serve#7`.
   * @param {number} index
   */
  path(index) {
    const names = this.lineage(index).map((instance) => this.name(instance.index));
    return names.reverse().join("/");
  }

  /**
   * What filters call an event that nothing holds.
   * @param {number} position
   */
  stateOf(position) {
    return this.unknown.has(position) ? UNLABELLED : NOISE;
  }
}

/**
 * A task's name, or words for what stands in place of one.
 * @param {string} task
 */
export function wordsFor(task) {
  if (task === NOISE) return "noise";
  return task === UNLABELLED ? "not labelled" : task;
}
