// All that is on show, and why. Each part of the page draws itself from this, and hears when it changes.

import { Axis } from "#page/axis";
import { Camera } from "#page/camera";
import { noFilters, Shown } from "#page/filters";
import { Lanes } from "#page/lanes";
import { Palette } from "#page/palette";
import { NOBODY, Reading } from "#page/reading";
import { Selection, thingsOf } from "#page/selection";
import { Session, titlesOf } from "#page/session";

/** @import {Filters} from "#page/filters" */
/** @import {Grouping} from "#page/lanes" */
/** @import {Thing} from "#page/reading" */
/** @import {Summary} from "#page/session" */

/**
 * What has changed: the list of sessions; which is open; its labels, or which of it is shown; what is selected; or
 * what is in sight.
 * @typedef {"sessions" | "session" | "content" | "selection" | "camera"} Topic
 * @typedef {{filters: Filters, grouping: Grouping, toScale: boolean}} Settings
 */

export class View {
  constructor() {
    /** @type {{topics: Topic[], listener: () => void}[]} */
    this.listeners = [];
    /** @type {Summary[]} */
    this.summaries = [];
    /** @type {string[]} */
    this.titles = [];
    /** The open session's place in those. */
    this.number = -1;
    this.session = new Session({ timed: false, events: [] });
    this.reading = new Reading([], 0);
    /** @type {Settings} */
    this.settings = { filters: noFilters(), grouping: "layer", toScale: false };
    this.shown = new Shown(this.session, this.reading, this.settings.filters);
    this.axis = new Axis(this.session, [], false);
    this.lanes = new Lanes(this.session, this.reading, this.shown, this.axis, "layer");
    this.camera = new Camera(this.axis);
    this.selection = new Selection();
    this.palette = new Palette(() => this.tell("content"));
    /** The instance that was last chosen, while the cursor stays in it. */
    this.focus = NOBODY;
    /** Whether the list has only that one's events. */
    this.listsFocus = false;
    /** The events in the list. @type {number[]} */
    this.listed = [];
  }

  /**
   * @param {Topic[]} topics
   * @param {() => void} listener
   */
  on(topics, listener) {
    this.listeners.push({ topics, listener });
  }

  /** @param {Topic[]} changed */
  tell(...changed) {
    for (const { topics, listener } of this.listeners) {
      if (topics.some((topic) => changed.includes(topic))) listener();
    }
  }

  /** @param {Summary[]} summaries */
  list(summaries) {
    this.summaries = summaries;
    this.titles = titlesOf(summaries);
    for (const task of this.taskNames()) this.palette.task(task);
    this.tell("sessions");
  }

  /** Every task of every session, as they first come. */
  taskNames() {
    const names = new Set(this.summaries.flatMap(({ tasks }) => tasks.map(([task]) => task)));
    for (const { task, size } of this.reading.instances) {
      if (size) names.add(task);
    }
    return [...names];
  }

  /**
   * A different session opens on all of it.
   * @param {number} number
   * @param {Session} session
   * @param {Reading} reading
   */
  open(number, session, reading) {
    if (number !== this.number) {
      this.camera.top = 0;
      this.camera.showPlaces();
    }
    this.number = number;
    this.session = session;
    this.reading = reading;
    this.selection = new Selection();
    this.focus = NOBODY;
    this.palette.setActors([...session.actors.keys()]);
    this.layOut();
    this.tell("session", "content", "selection", "camera");
  }

  /** @param {Reading} reading the same session's, after an edit */
  relabel(reading) {
    this.reading = reading;
    this.adjust({});
  }

  /** @param {Partial<Settings>} settings */
  adjust(settings) {
    this.settings = { ...this.settings, ...settings };
    this.layOut();
    this.tell("content", "selection", "camera");
  }

  /** @param {Partial<Filters>} filters */
  filter(filters) {
    this.adjust({ filters: { ...this.settings.filters, ...filters } });
  }

  layOut() {
    const { session, reading, settings } = this;
    this.shown = new Shown(session, reading, settings.filters);
    this.axis = new Axis(session, this.shown.events, settings.toScale);
    this.lanes = new Lanes(session, reading, this.shown, this.axis, settings.grouping);
    this.camera.follow(this.axis, this.lanes.rows.length);
    // An edit must never reach something that cannot be seen.
    this.selection.keep((thing) => this.shows(thing));
    this.focusOn(this.shown.instances.has(this.focus) ? this.focus : NOBODY);
  }

  /** @param {Thing} thing */
  shows({ kind, index }) {
    return kind === "event" ? this.shown.isShown[index] === 1 : this.shown.instances.has(index);
  }

  /** @param {number} index */
  focusOn(index) {
    this.focus = index;
    this.listed = this.listsFocus && index !== NOBODY ? this.reading.eventsOf(index) : this.shown.events;
  }

  /**
   * Moves the cursor.
   * @param {Thing} thing
   */
  moveTo(thing) {
    const { selection, reading } = this;
    selection.cursor = thing;
    if (thing.kind === "box") {
      const { first, last } = reading.instances[thing.index];
      if (selection.anchor < first || selection.anchor > last) selection.anchor = first;
      this.focusOn(thing.index);
    } else {
      selection.anchor = thing.index;
      const around = reading.holders[thing.index].flatMap((holder) => reading.lineage(holder));
      if (!around.some(({ index }) => index === this.focus)) this.focusOn(NOBODY);
    }
    this.tell("selection");
  }

  /**
   * Does what a click does: with Ctrl it adds or lets go, and with Shift it adds a box, or every event up to this.
   * @param {Thing | undefined} thing
   * @param {{ctrlKey: boolean, metaKey: boolean, shiftKey: boolean}} keys
   */
  pick(thing, { ctrlKey, metaKey, shiftKey }) {
    const { selection } = this;
    if (!thing) {
      if (!ctrlKey && !metaKey && !shiftKey) this.selectNothing();
      return;
    }
    if (shiftKey && thing.kind === "event" && selection.cursor) {
      const between = this.listed.filter((position) => (position - selection.anchor) * (position - thing.index) <= 0);
      selection.add(thingsOf("event", between));
    } else if (ctrlKey || metaKey) {
      selection.toggle(thing);
    } else {
      if (!shiftKey) selection.clear();
      selection.add([thing]);
    }
    this.moveTo(thing);
  }

  /** @param {Thing[]} things */
  select(things) {
    this.selection.clear();
    this.selection.add(things);
    this.tell("selection");
  }

  selectNothing() {
    this.selection.cursor = undefined;
    this.focusOn(NOBODY);
    this.select([]);
  }

  /** @param {(camera: Camera) => void} move */
  look(move) {
    move(this.camera);
    this.tell("camera");
  }

  /**
   * The stretch of the axis and the rows that `things` take up, if any of them is shown.
   * @param {Thing[]} things
   * @returns {[[number, number], [number, number]] | undefined}
   */
  extentOf(things) {
    let [first, last, top, bottom] = [Infinity, -1, Infinity, -1];
    for (const { kind, index } of things.filter((thing) => this.shows(thing))) {
      const own = { first: index, last: index, top: this.lanes.rowOf[index], height: 1 };
      for (const part of kind === "box" ? this.partsOf(index) : [own]) {
        first = Math.min(first, part.first);
        last = Math.max(last, part.last);
        top = Math.min(top, part.top);
        bottom = Math.max(bottom, part.top + part.height);
      }
    }
    if (last < 0) return undefined;
    return [
      [this.axis.lefts[first], this.axis.right(last)],
      [top, bottom],
    ];
  }

  /**
   * An instance's boxes or, if these lanes leave it out, those of its sub-tasks.
   * @param {number} index
   * @returns {import("#page/lanes").Box[]}
   */
  partsOf(index) {
    const own = this.lanes.boxesOf(index);
    return own.length ? own : this.reading.instances[index].children.flatMap((child) => this.partsOf(child));
  }

  /** Pans until the cursor is in sight. */
  reveal() {
    const extent = this.selection.cursor && this.extentOf([this.selection.cursor]);
    if (extent) this.look((camera) => camera.reveal(...extent));
  }

  zoomToChosen() {
    const extent = this.extentOf(this.selection.chosen());
    if (!extent) return;
    this.camera.frame(...extent[0]);
    this.look((camera) => camera.reveal(...extent));
  }
}
