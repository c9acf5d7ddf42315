// What is selected, and where the cursor is.

/** @import {Thing} from "#page/reading" */

export class Selection {
  constructor() {
    /** @type {Set<number>} */
    this.event = new Set();
    /** @type {Set<number>} */
    this.box = new Set();
    /** @type {Thing | undefined} */
    this.cursor = undefined;
    /** The event that the cursor was last on or, in a box, nearest to. */
    this.anchor = 0;
  }

  /** @param {Thing} thing */
  has({ kind, index }) {
    return this[kind].has(index);
  }

  /** @param {Thing} thing */
  isAt({ kind, index }) {
    return this.cursor?.kind === kind && this.cursor.index === index;
  }

  clear() {
    this.event.clear();
    this.box.clear();
  }

  /** @param {Thing[]} things */
  add(things) {
    for (const { kind, index } of things) this[kind].add(index);
  }

  /** @param {Thing} thing */
  toggle({ kind, index }) {
    if (!this[kind].delete(index)) this[kind].add(index);
  }

  /**
   * Lets go of whatever is not `isThere`.
   * @param {(thing: Thing) => boolean} isThere
   */
  keep(isThere) {
    for (const thing of this.things()) {
      if (!isThere(thing)) this.toggle(thing);
    }
    if (this.cursor && !isThere(this.cursor)) this.cursor = undefined;
  }

  things() {
    return [...thingsOf("event", this.event), ...thingsOf("box", this.box)];
  }

  /** What is selected or, if nothing is, what the cursor is on. */
  chosen() {
    const things = this.things();
    return things.length || !this.cursor ? things : [this.cursor];
  }
}

/**
 * @param {Thing["kind"]} kind
 * @param {Iterable<number>} indexes
 * @returns {Thing[]}
 */
export function thingsOf(kind, indexes) {
  return Array.from(indexes, (index) => ({ kind, index }));
}
