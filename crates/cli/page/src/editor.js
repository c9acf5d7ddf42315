// The commands that change labels.

import { boxed, finished, moved, objectionTo, renamed, unboxed, withActs } from "#page/edits";
import { UNKNOWN } from "#page/labels";
import { say } from "#page/notices";
import { ask } from "#page/question";
import { NOBODY } from "#page/reading";
import { thingsOf } from "#page/selection";

/** @import {Desk} from "#page/desk" */
/** @import {Labels} from "#page/labels" */
/** @import {Thing} from "#page/reading" */

/** How many shown events either side of a box still count as its lane. */
const LANE_REACH = 12;

export class Editor {
  /** @param {Desk} desk */
  constructor(desk) {
    this.desk = desk;
    this.view = desk.view;
    /** The name that the last box of events was given, and the last box of boxes. */
    this.lastNames = { events: "", boxes: "" };
    /**
     * The lanes that some things are being moved through, as they stood at the first move. Each move lays the lanes out
     * again, and going by that would only flip between two.
     * @type {{things: string, labels: Labels | undefined, holders: number[]}}
     */
    this.tour = { things: "", labels: undefined, holders: [] };
  }

  /**
   * @param {string} initial
   * @param {(task: string) => void} use
   */
  askTask(initial, use) {
    const { view } = this;
    const choices = [...view.taskNames(), ...this.desk.known.tasks];
    ask({ question: "Task", initial, choices, objection: objectionTo }, (task) => {
      const { task: filter } = view.settings.filters;
      use(task);
      if (!filter.shows(task)) view.filter({ task: filter.toggled(task) });
    });
  }

  box() {
    const { view, desk } = this;
    const things = view.selection.chosen();
    if (!things.length) return say("Select some events or boxes first.");
    const kind = things.some((thing) => thing.kind === "box") ? "boxes" : "events";
    this.askTask(this.lastNames[kind], (task) => {
      this.lastNames[kind] = task;
      view.select([]);
      desk.change((labels) => boxed(labels, things, task));
    });
  }

  rename() {
    const { reading, selection } = this.view;
    const holders = selection.chosen().map((thing) => (thing.kind === "box" ? thing.index : reading.holder(thing)));
    const boxes = holders.filter((index) => index !== NOBODY);
    if (!boxes.length) return say("Select a box first.");
    this.askTask(reading.instances[boxes[0]].task, (task) => this.desk.change((own) => renamed(own, boxes, task)));
  }

  /**
   * Edits what is chosen, if anything is.
   * @param {(labels: Labels, things: Thing[]) => Labels} edit
   */
  changeChosen(edit) {
    const things = this.view.selection.chosen();
    if (things.length) this.desk.change((labels) => edit(labels, things));
    else say("Select some events or boxes first.");
  }

  remove() {
    this.changeChosen(unboxed);
  }

  unlabel() {
    const { reading } = this.view;
    const eventsOf = (/** @type {Thing} */ { kind, index }) => (kind === "box" ? reading.eventsOf(index) : index);
    this.changeChosen((labels, things) => moved(labels, thingsOf("event", things.flatMap(eventsOf)), UNKNOWN));
  }

  /** Puts the other chosen things into the box that was chosen last. */
  join() {
    const target = [...this.view.selection.box].at(-1);
    const others = this.view.selection.things().filter(({ kind, index }) => kind === "event" || index !== target);
    if (target === undefined || !others.length)
      return say("Select what to move, and then add the box to move it into.");
    this.view.select([]);
    this.desk.change((labels) => moved(labels, others, target));
  }

  /** The positions of the chosen utterances. */
  lines() {
    const { selection, session } = this.view;
    const lines = selection.chosen().filter(({ kind, index }) => kind === "event" && session.events[index].text);
    if (!lines.length) say("Select an utterance first.");
    return lines.map(({ index }) => index);
  }

  setAct() {
    const { acts = [], guesses = [] } = this.view.reading;
    const lines = this.lines();
    if (!lines.length) return;
    const question = "Dialogue act, as speech:content:referent";
    const initial = acts[lines[0]] || (guesses[lines[0]] ?? "");
    ask({ question, initial, choices: [...acts, ...this.desk.known.acts] }, (act) => {
      this.desk.change((labels) =>
        withActs(
          labels,
          lines.map((position) => [position, act]),
        ),
      );
    });
  }

  acceptGuesses() {
    const { acts = [], guesses = [] } = this.view.reading;
    const lines = this.lines().filter((position) => !acts[position] && guesses[position]);
    if (lines.length)
      this.desk.change((labels) =>
        withActs(
          labels,
          lines.map((at) => [at, guesses[at]]),
        ),
      );
  }

  /**
   * Moves what is chosen to the next lane up or down: into a box that is going on about then, or out of all.
   * @param {number} direction
   */
  shift(direction) {
    const things = this.view.selection.chosen();
    const labels = this.desk.work?.labels;
    if (!things.length || !labels) return;
    if (this.tour.labels !== labels || this.tour.things !== JSON.stringify(things)) {
      const own = labels.holder(things[0]);
      const holders = [...this.lanesNear(things[0]), own < 0 ? own : labels.vacancy];
      this.tour = { things: JSON.stringify(things), labels, holders };
    }
    const { holders } = this.tour;
    const own = labels.holder(things[0]);
    const holder = holders[(own < 0 ? holders.length - 1 : holders.indexOf(own)) + direction];
    if (holder === undefined) return;
    this.desk.change(() => moved(labels, things, holder));
    this.tour.labels = this.desk.work?.labels;
    this.view.reveal();
  }

  /**
   * The boxes that could take `thing`, from the top.
   * @param {Thing} thing
   */
  lanesNear(thing) {
    const { reading, shown, axis } = this.view;
    const own = thing.kind === "box" ? reading.instances[thing.index] : { first: thing.index, last: thing.index };
    const near = [];
    for (const index of shown.instances) {
      const { first, last, events, children } = reading.instances[index];
      const isInside = thing.kind === "box" && reading.lineage(index).some((around) => around.index === thing.index);
      const suits = thing.kind === "box" ? children.length > 0 && !isInside : events.length > 0;
      const distance = Math.max(axis.lefts[first] - axis.lefts[own.last], axis.lefts[own.first] - axis.lefts[last], 0);
      if (suits && distance <= LANE_REACH * axis.pitch) {
        near.push({ index, distance, top: this.view.partsOf(index)[0]?.top ?? 0 });
      }
    }
    return near.sort((a, b) => a.top - b.top || b.distance - a.distance).map(({ index }) => index);
  }

  /** Finishes the session and saves it or, if it is finished, takes that back. */
  async finish() {
    this.desk.change((labels) => finished(labels, !labels.isFinished));
    await this.desk.save();
  }
}
