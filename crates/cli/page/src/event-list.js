// The events as whole rows, to read and to select from.

import { counted, element, swatch } from "#page/dom";
import { NOBODY, wordsFor } from "#page/reading";
import { cell, row, Rows } from "#page/rows";
import { thingsOf } from "#page/selection";
import { firstWhere } from "#page/sorted";

/** @import {Thing} from "#page/reading" */
/** @import {View} from "#page/view" */

export class EventList {
  /** @param {View} view */
  constructor(view) {
    this.view = view;
    this.scroller = element("events", HTMLDivElement);
    this.rows = new Rows(this.scroller, (rank) => this.render(view.listed[rank]));
    /** The cursor that the list last scrolled to, and the filters that it had then. @type {Thing | undefined} */
    this.followed = undefined;
    this.filters = view.settings.filters;
    this.isPressed = false;

    const only = element("only-chosen", HTMLInputElement);
    only.checked = view.listsFocus;
    only.addEventListener("change", () => {
      view.listsFocus = only.checked;
      view.focusOn(view.focus);
      this.followed = undefined;
      view.tell("selection");
    });
    view.on(["session"], () => (this.scroller.scrollTop = 0));
    view.on(["content", "selection"], () => this.refresh());
    this.scroller.addEventListener("pointerdown", (down) => this.press(down));
    this.scroller.addEventListener("dblclick", () => view.zoomToChosen());
  }

  refresh() {
    const { listed, focus, listsFocus, reading, selection, settings } = this.view;
    const whose = listsFocus && focus !== NOBODY ? ` of ${reading.name(focus)}` : "";
    element("events-title", HTMLHeadingElement).textContent = counted(listed.length, "event") + whose;
    this.rows.show(listed.length);
    const hasMoved = selection.cursor !== this.followed || settings.filters !== this.filters;
    if (selection.cursor && hasMoved && !this.isPressed) {
      this.rows.reveal(firstWhere(listed, (position) => position >= selection.anchor));
    }
    this.followed = selection.cursor;
    this.filters = settings.filters;
  }

  /** @param {number} position */
  render(position) {
    const { session, reading, palette, selection } = this.view;
    const { actor, act, fields } = session.events[position];
    const thing = /** @type {Thing} */ ({ kind: "event", index: position });
    const own = reading.acts?.[position] ?? act;
    const guess = reading.guesses?.[position];
    return row(selection.has(thing), selection.isAt(thing), [
      cell("time", session.clock(position)),
      this.taskCell(position),
      cell("actor", swatch(palette.actor(actor)), actor),
      cell("deed", session.deed(position)),
      own || !guess ? cell("act", own) : cell("act guess", `${guess}?`),
      cell("fields", fields.map(([name, value]) => `${name}=${value}`).join("  ")),
    ]);
  }

  /**
   * The shown instance that an event's row names: the one that is chosen, if it is in that.
   * @param {number} position
   */
  holderOf(position) {
    const { reading, shown, focus } = this.view;
    const holders = reading.holders[position].map((holder) => shown.standIns[holder]);
    return holders.includes(focus) && focus !== NOBODY ? focus : (holders.find((index) => index !== NOBODY) ?? NOBODY);
  }

  /**
   * A stripe in its parent's colour shows that it has one.
   * @param {number} position
   */
  taskCell(position) {
    const { reading, palette, selection } = this.view;
    const holder = this.holderOf(position);
    if (holder === NOBODY) return cell("task none", wordsFor(reading.stateOf(position)));
    const { task, number, parent } = reading.instances[holder];
    const { fill } = palette.task(task);
    const className = selection.box.has(holder) ? "task held selected" : "task held";
    const made = cell(className, cell("name", task), number && `#${number}`);
    made.title = reading.path(holder);
    made.style.background = fill;
    made.style.borderColor = parent === NOBODY ? "transparent" : palette.task(reading.instances[parent].task).edge;
    return made;
  }

  /**
   * A press on a row's task picks that box, and one anywhere else picks the event. A drag adds the rows that it passes.
   * @param {PointerEvent} down
   */
  press(down) {
    const { view, scroller } = this;
    const from = this.rows.rankAt(down);
    if (from === undefined || down.button !== 0) return;
    const position = view.listed[from];
    const isOnTask = down.target instanceof Element && down.target.closest(".held") !== null;
    this.isPressed = true;
    if (isOnTask) view.selection.anchor = position;
    view.pick(isOnTask ? { kind: "box", index: this.holderOf(position) } : { kind: "event", index: position }, down);
    this.isPressed = false;
    view.reveal();
    down.preventDefault();
    scroller.focus();
    if (isOnTask) return;

    const [before, listed, pressed] = [view.selection.things(), view.listed, new AbortController()];
    let reached = from;
    /** @param {PointerEvent} move */
    const extend = (move) => {
      const to = this.rows.rankAt(move) ?? reached;
      if (to === reached || listed !== view.listed) return;
      reached = to;
      view.select([...before, ...thingsOf("event", listed.slice(Math.min(from, to), Math.max(from, to) + 1))]);
      this.rows.reveal(to);
    };
    scroller.setPointerCapture(down.pointerId);
    scroller.addEventListener("pointermove", extend, { signal: pressed.signal });
    scroller.addEventListener("lostpointercapture", () => pressed.abort(), { once: true });
  }
}
