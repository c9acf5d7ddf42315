// Which events and instances are shown.

import { NOBODY } from "#page/reading";

/** @import {Reading} from "#page/reading" */
/** @import {Session} from "#page/session" */

/** @typedef {"task" | "actor" | "verb"} Facet */

/** @type {Facet[]} */
export const FACETS = ["task", "actor", "verb"];

/** Some names, and whether those are the only ones shown or the ones hidden. It holds from session to session. */
export class Choice {
  /** @param {string[]} names */
  constructor(isOnly = false, names = []) {
    this.isOnly = isOnly;
    this.names = new Set(names);
  }

  get showsAll() {
    return !this.isOnly && this.names.size === 0;
  }

  /** The name that alone is shown, if there is one. */
  get sole() {
    return this.isOnly && this.names.size === 1 ? [...this.names][0] : undefined;
  }

  /** @param {string} name */
  shows(name) {
    return this.names.has(name) === this.isOnly;
  }

  /** @param {string} name */
  toggled(name) {
    const next = new Choice(this.isOnly, [...this.names]);
    if (!next.names.delete(name)) next.names.add(name);
    return next;
  }
}

/** @typedef {Record<Facet, Choice> & {search: string}} Filters */

/** @returns {Filters} */
export function noFilters() {
  return { task: new Choice(), actor: new Choice(), verb: new Choice(), search: "" };
}

export class Shown {
  /**
   * An instance is shown if its task is, and one of its events. The events of a hidden sub-task stay in its parent.
   * @param {Session} session
   * @param {Reading} reading
   * @param {Filters} filters
   */
  constructor(session, reading, filters) {
    /** For each instance, the nearest at or above it whose task is shown. */
    this.standIns = reading.instances.map(({ index }) => {
      return reading.lineage(index).find(({ task }) => filters.task.shows(task))?.index ?? NOBODY;
    });
    /** The positions of the events, in order. @type {number[]} */
    this.events = [];
    /** The indexes of the instances, in order of their first shown event. @type {Set<number>} */
    this.instances = new Set();
    this.isShown = new Uint8Array(session.events.length);

    const isFound = searcher(session, reading, filters.search);
    for (const [position, { actor, verb }] of session.events.entries()) {
      if (!filters.actor.shows(actor) || !filters.verb.shows(verb) || !isFound(position)) continue;
      const holders = reading.holders[position];
      const isWanted = holders.length
        ? holders.some((holder) => this.standIns[holder] !== NOBODY)
        : filters.task.shows(reading.stateOf(position));
      if (!isWanted) continue;
      this.events.push(position);
      this.isShown[position] = 1;
      for (const holder of holders) this.include(this.standIns[holder], reading);
    }
  }

  /**
   * @param {number} index
   * @param {Reading} reading
   */
  include(index, reading) {
    if (index === NOBODY || this.instances.has(index)) return;
    this.include(this.parentOf(index, reading), reading);
    this.instances.add(index);
  }

  /**
   * The nearest instance above `index` whose task is shown.
   * @param {number} index
   * @param {Reading} reading
   */
  parentOf(index, reading) {
    return this.standIns[reading.instances[index].parent] ?? NOBODY;
  }
}

/**
 * Tells whether each word of `search` is in an event, or in the name or arguments of an instance around it.
 * @param {Session} session
 * @param {Reading} reading
 * @param {string} search
 * @returns {(position: number) => boolean}
 */
function searcher(session, reading, search) {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  if (!words.length) return () => true;
  const texts = session.searchTexts();
  const titles = reading.instances.map(({ index, arguments: values }) => {
    return [reading.path(index), ...values].join(" ").toLowerCase();
  });
  return (position) =>
    words.every((word) => {
      return texts[position].includes(word) || reading.holders[position].some((at) => titles[at].includes(word));
    });
}
