// The instances that are shown, as a table that can be sorted. Choosing one zooms to it.

import { counted, element, make, swatch } from "#page/dom";
import { cell, row, Rows } from "#page/rows";
import { clockOf } from "#page/session";

/** @import {Instance, Thing} from "#page/reading" */
/** @import {Session} from "#page/session" */
/** @import {View} from "#page/view" */

/**
 * `key` sorts by it, smallest first.
 * @typedef {{title: string, className: string, key: (own: Instance, session: Session) => number | string}} Column
 */

/** @type {Column[]} */
const COLUMNS = [
  { title: "start", className: "time", key: ({ first }) => first },
  { title: "task", className: "task", key: ({ task }) => task },
  { title: "events", className: "count", key: ({ size }) => -size },
  { title: "lasts", className: "time", key: (own, session) => -lengthOf(own, session) },
  { title: "with", className: "deed", key: (own) => own.arguments.join(", ") },
];

export class TaskList {
  /** @param {View} view */
  constructor(view) {
    this.view = view;
    this.scroller = element("instances", HTMLDivElement);
    this.rows = new Rows(this.scroller, (rank) => this.render(this.sorted[rank]));
    /** @type {Instance[]} */
    this.sorted = [];
    this.column = COLUMNS[0];
    this.direction = 1;
    this.headings = COLUMNS.map((column) =>
      make("button", { className: column.className, onclick: () => this.sortBy(column) }),
    );
    element("instance-columns", HTMLDivElement).append(...this.headings);
    view.on(["content"], () => this.sort());
    view.on(["selection"], () => this.rows.redraw());
    this.scroller.addEventListener("pointerdown", (down) => {
      const rank = this.rows.rankAt(down);
      if (rank === undefined) return;
      down.preventDefault();
      this.scroller.focus();
      this.choose(rank, down);
    });
  }

  /** @param {Column} column */
  sortBy(column) {
    this.direction = column === this.column ? -this.direction : 1;
    this.column = column;
    this.scroller.scrollTop = 0;
    this.sort();
  }

  sort() {
    const { reading, session, shown } = this.view;
    const keyed = Array.from(shown.instances, (index) => {
      return { instance: reading.instances[index], key: this.column.key(reading.instances[index], session) };
    });
    keyed.sort((a, b) => this.direction * (Number(a.key > b.key) - Number(a.key < b.key)));
    this.sorted = keyed.map(({ instance }) => instance);
    for (const [number, column] of COLUMNS.entries()) {
      const arrow = this.direction > 0 ? " ▾" : " ▴";
      this.headings[number].textContent = column.title + (column === this.column ? arrow : "");
    }
    element("instances-title", HTMLElement).textContent = counted(this.sorted.length, "task");
    this.rows.show(this.sorted.length);
  }

  /**
   * @param {number} rank
   * @param {{ctrlKey: boolean, metaKey: boolean, shiftKey: boolean}} keys
   */
  choose(rank, keys) {
    this.view.pick({ kind: "box", index: this.sorted[rank].index }, keys);
    this.view.zoomToChosen();
    this.rows.reveal(rank);
  }

  /**
   * Chooses the row so many `steps` on.
   * @param {number} steps
   */
  step(steps) {
    const rank = this.sorted.findIndex(({ index }) => index === this.view.focus) + steps;
    if (this.sorted[rank]) this.choose(rank, { ctrlKey: false, metaKey: false, shiftKey: false });
  }

  /** @param {Instance} instance */
  render(instance) {
    const { session, reading, palette, selection } = this.view;
    const thing = /** @type {Thing} */ ({ kind: "box", index: instance.index });
    const { fill, edge } = palette.task(instance.task);
    return row(selection.has(thing), selection.isAt(thing), [
      cell("time", session.clock(instance.first)),
      cell("task", swatch(fill, edge), cell("name", reading.name(instance.index))),
      cell("count", String(instance.size)),
      cell("time", session.timed ? clockOf(lengthOf(instance, session)) : ""),
      cell("deed", instance.arguments.join(", ")),
    ]);
  }
}

/**
 * @param {Instance} instance
 * @param {Session} session
 */
function lengthOf({ first, last }, { events }) {
  return events[last].time - events[first].time;
}
