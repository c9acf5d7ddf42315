// Where everything goes from top to bottom. Each lane has a heading, its boxes, and a row for the events that are in none.
// A box has a row for its title, one for its own events, and its sub-tasks under those.

import { NOBODY, NOISE, UNLABELLED, wordsFor } from "#page/reading";

/** @import {Axis} from "#page/axis" */
/** @import {Shown} from "#page/filters" */
/** @import {Reading} from "#page/reading" */
/** @import {Session} from "#page/session" */

/**
 * The part of the instance `index` that is in one lane. `top` and `height` are in rows.
 * @typedef {{index: number, first: number, last: number, top: number, height: number, events: number[],
 *   children: Box[]}} Box
 */

/**
 * The boxes that begin on one row and the events that are on it, from left to right. An event's words may run on to its
 * reach. `tallest` is the height of the tallest box.
 * @typedef {{boxes: Box[], tallest: number, events: number[], reaches: number[]}} Row
 */

/** @typedef {"layer" | "player"} Grouping */

class Lane {
  /** @param {string} title */
  constructor(title) {
    this.title = title;
    this.top = 0;
    /** Its outermost boxes. @type {Box[]} */
    this.roots = [];
    /** @type {Map<number, Box>} */
    this.boxes = new Map();
    /** @type {number[]} */
    this.loose = [];
  }

  /**
   * The box of the instance `index`, stretched to take in the event at `position`.
   * @param {number} index
   * @param {number} position
   * @param {(index: number) => number} parentOf
   * @returns {Box}
   */
  stretch(index, position, parentOf) {
    const parent = parentOf(index);
    const siblings = parent === NOBODY ? this.roots : this.stretch(parent, position, parentOf).children;
    let box = this.boxes.get(index);
    if (!box) {
      box = { index, first: position, last: position, top: 0, height: 0, events: [], children: [] };
      this.boxes.set(index, box);
      siblings.push(box);
    }
    box.last = position;
    return box;
  }
}

export class Lanes {
  /**
   * @param {Session} session
   * @param {Reading} reading
   * @param {Shown} shown
   * @param {Axis} axis
   * @param {Grouping} grouping
   */
  constructor(session, reading, shown, axis, grouping) {
    this.axis = axis;
    const all = grouping === "player" ? byPlayer(session, reading, shown) : byLayer(reading, shown);
    this.lanes = all.filter((lane) => lane.roots.length || lane.loose.length);
    /** @type {Row[]} */
    this.rows = [];
    /** The first row that each event is on. */
    this.rowOf = new Int32Array(session.events.length).fill(-1);
    for (const lane of this.lanes) {
      lane.top = this.rows.length;
      const height = 1 + pack(lane.roots) + (lane.loose.length ? 1 : 0);
      for (let row = 0; row < height; row++) this.rows.push({ boxes: [], tallest: 0, events: [], reaches: [] });
      this.placeBoxes(lane.roots, lane.top + 1);
      this.placeEvents(lane.loose, this.rows.length - 1, Infinity);
    }
  }

  /**
   * @param {Box[]} boxes
   * @param {number} top where their parent has room for them
   */
  placeBoxes(boxes, top) {
    for (const box of boxes) {
      box.top += top;
      const row = this.rows[box.top];
      row.boxes.push(box);
      row.tallest = Math.max(row.tallest, box.height);
      this.placeEvents(box.events, box.top + 1, this.axis.right(box.last));
      this.placeBoxes(box.children, box.top + (box.events.length ? 2 : 1));
    }
  }

  /**
   * @param {number[]} events
   * @param {number} row
   * @param {number} end how far the last may reach
   */
  placeEvents(events, row, end) {
    for (const [rank, position] of events.entries()) {
      this.rows[row].events.push(position);
      this.rows[row].reaches.push(rank + 1 < events.length ? this.axis.lefts[events[rank + 1]] : end);
      if (this.rowOf[position] < 0) this.rowOf[position] = row;
    }
  }

  /**
   * The boxes of an instance: by player it has one for each.
   * @param {number} index
   */
  boxesOf(index) {
    return this.lanes.flatMap((lane) => lane.boxes.get(index) ?? []);
  }
}

/**
 * @param {Reading} reading
 * @param {Shown} shown
 */
function byLayer(reading, shown) {
  const layers = reading.layers.map((name) => new Lane(name));
  const unlabelled = new Lane(wordsFor(UNLABELLED));
  const noise = new Lane(wordsFor(NOISE));
  const parentOf = (/** @type {number} */ index) => shown.parentOf(index, reading);
  for (const position of shown.events) {
    const holders = reading.holders[position];
    if (!holders.length) (reading.unknown.has(position) ? unlabelled : noise).loose.push(position);
    for (const holder of holders) {
      const index = shown.standIns[holder];
      if (index !== NOBODY)
        layers[reading.instances[index].layer].stretch(index, position, parentOf).events.push(position);
    }
  }
  return [...layers, unlabelled, noise];
}

/**
 * A player's lane has the instances that hold their events, and not those instances' parents.
 * @param {Session} session
 * @param {Reading} reading
 * @param {Shown} shown
 */
function byPlayer(session, reading, shown) {
  const lanes = new Map([...session.actors.keys()].map((actor) => [actor, new Lane(actor || "no actor")]));
  for (const position of shown.events) {
    const lane = /** @type {Lane} */ (lanes.get(session.events[position].actor));
    const holders = reading.holders[position];
    if (!holders.length) lane.loose.push(position);
    for (const holder of holders) {
      const index = shown.standIns[holder];
      if (index !== NOBODY) lane.stretch(index, position, () => NOBODY).events.push(position);
    }
  }
  return [...lanes.values()];
}

/**
 * Gives each of `boxes` its height and the highest free place among them, and returns the height of them all.
 * @param {Box[]} boxes in order of their first event
 * @returns {number}
 */
function pack(boxes) {
  /** The last event of the latest box on each row. @type {number[]} */
  const ends = [];
  for (const box of boxes) {
    box.height = (box.events.length ? 2 : 1) + pack(box.children);
    for (let row = 0; row < box.top + box.height && row < ends.length; row++) {
      if (ends[row] >= box.first) box.top = row + 1;
    }
    for (let row = box.top; row < box.top + box.height; row++) ends[row] = box.last;
  }
  return ends.length;
}
