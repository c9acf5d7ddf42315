// All that can be edited. An edit makes new labels, so undoing is going back to the old.

import { NOBODY, Reading } from "#page/reading";

/** @import {InstanceData, Thing} from "#page/reading" */

/**
 * @typedef {{instances: InstanceData[], unknown: number[], acts: string[], finished: boolean}} Labelling
 * @typedef {{task: string, number: string, arguments: string[], parent: number}} Holder
 */

/** The owner of an event that is not labelled. */
export const UNKNOWN = -2;

export class Labels {
  /**
   * @param {Holder[]} instances an edit may empty one, but never takes one out, so indexes stay good
   * @param {number[]} owners each event's innermost instance
   * @param {string[]} acts the dialogue acts that a person has set
   * @param {boolean} isFinished
   * @param {string} origin what pre-labelled the session, in words, if anything did
   */
  constructor(instances, owners, acts, isFinished, origin) {
    this.instances = instances;
    this.owners = owners;
    this.acts = acts;
    this.isFinished = isFinished;
    this.origin = origin;
  }

  /** @param {Labelling} labelling */
  static of({ instances, unknown, acts, finished }, origin = "") {
    const owners = acts.map(() => NOBODY);
    for (const position of unknown) owners[position] = UNKNOWN;
    for (const [index, { events }] of instances.entries()) {
      for (const position of events) owners[position] = index;
    }
    const holders = instances.map(({ task, number, arguments: values, parent }) => {
      return { task, number, arguments: values, parent: parent ?? NOBODY };
    });
    return new Labels(holders, owners, acts, finished && !unknown.length, origin);
  }

  /** What an event becomes when its box is taken away. */
  get vacancy() {
    return this.isFinished ? NOBODY : UNKNOWN;
  }

  copy() {
    const instances = this.instances.map((instance) => ({ ...instance }));
    return new Labels(instances, [...this.owners], [...this.acts], this.isFinished, this.origin);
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
   * The instance that holds `thing`.
   * @param {Thing} thing
   */
  holder({ kind, index }) {
    return kind === "event" ? this.owners[index] : this.instances[index].parent;
  }

  /** A number that no instance has. */
  freeNumber() {
    return this.instances.reduce((most, { number }) => Math.max(most, Number(number) || 0), 0) + 1;
  }

  /** @param {string[]} [guesses] the acts that a pack has guessed */
  reading(guesses) {
    /** @type {InstanceData[]} */
    const instances = this.instances.map((own) => ({ ...own, parent: own.parent < 0 ? null : own.parent, events: [] }));
    const unknown = [];
    for (const [position, owner] of this.owners.entries()) {
      if (owner === UNKNOWN) unknown.push(position);
      else if (owner !== NOBODY) instances[owner].events.push(position);
    }
    return new Reading([{ name: null, instances }], this.owners.length, { unknown, acts: this.acts, guesses });
  }

  /** Each event's `task` cell. Two instances that would have one path are given different numbers. */
  cells() {
    const taken = new Set();
    let free = this.freeNumber();
    const names = this.instances.map(({ task, number, parent }) => {
      const name = number ? `${task}#${number}` : task;
      const key = `${parent}/${name.normalize("NFKC").toLowerCase()}`;
      if (taken.has(key)) return `${task}#${free++}`;
      taken.add(key);
      return name;
    });
    const paths = names.map((_, index) =>
      this.lineage(index)
        .map((at) => names[at])
        .reverse()
        .join("/"),
    );
    return this.owners.map((owner) => (owner === UNKNOWN ? "?" : (paths[owner] ?? "")));
  }
}
