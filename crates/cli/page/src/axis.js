// Where each event is from left to right: one after another, or by its time. No two ever overlap.

import { firstWhere } from "#page/sorted";

/** @import {Session} from "#page/session" */

/** The most seconds that the events of one time are spread over. */
const LONGEST_SLOT = 1;

export class Axis {
  /**
   * @param {Session} session
   * @param {number[]} shown the positions of the events that take up room
   * @param {boolean} toScale
   */
  constructor({ events, timed }, shown, toScale) {
    this.isTime = toScale && timed;
    /** The time at 0, if it goes by time. */
    this.start = events[shown[0]]?.time ?? 0;
    /** Each event's left, and then the end. A hidden event's is that of the next that is shown. */
    this.lefts = new Float64Array(events.length + 1);
    this.widths = new Float64Array(events.length);
    this.narrowest = 1;
    if (this.isTime) this.spreadByTime(events, shown);
    else this.lineUp(shown);

    const last = shown.at(-1);
    this.length = last === undefined ? 1 : this.right(last);
    /** The mean distance from one event to the next. */
    this.pitch = this.length / Math.max(shown.length, 1);
    this.lefts[events.length] = this.length;
    for (let position = events.length - 1; position >= 0; position--) {
      if (this.widths[position] === 0) this.lefts[position] = this.lefts[position + 1];
    }
  }

  /** @param {number[]} shown */
  lineUp(shown) {
    for (const [rank, position] of shown.entries()) {
      this.lefts[position] = rank;
      this.widths[position] = 1;
    }
  }

  /**
   * Events that have one time share out the stretch up to the next time, in order.
   * @param {{time: number}[]} events
   * @param {number[]} shown
   */
  spreadByTime(events, shown) {
    let from = 0;
    while (from < shown.length) {
      const { time } = events[shown[from]];
      let to = from + 1;
      while (to < shown.length && events[shown[to]].time <= time) to++;
      const stretch = to < shown.length ? Math.min(events[shown[to]].time - time, LONGEST_SLOT) : LONGEST_SLOT;
      const width = stretch / (to - from);
      for (let rank = from; rank < to; rank++) {
        this.lefts[shown[rank]] = time - this.start + (rank - from) * width;
        this.widths[shown[rank]] = width;
      }
      this.narrowest = Math.min(this.narrowest, width);
      from = to;
    }
  }

  /** @param {number} position */
  right(position) {
    return this.lefts[position] + this.widths[position];
  }

  /**
   * An event's position, and a fraction of the way on to the next. It means the same on every axis of the session.
   * @param {number} x
   */
  placeAt(x) {
    const position = firstWhere(this.lefts, (left) => left > x) - 1;
    if (position < 0 || position >= this.widths.length) return Math.max(position, 0);
    return position + (x - this.lefts[position]) / (this.lefts[position + 1] - this.lefts[position]);
  }

  /** @param {number} place */
  xOf(place) {
    const position = Math.max(Math.floor(place), 0);
    if (position >= this.widths.length) return this.length;
    return this.lefts[position] + (place - position) * (this.lefts[position + 1] - this.lefts[position]);
  }
}
