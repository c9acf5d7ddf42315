// Moving the cursor by the keyboard.

import { Choice, noFilters } from "#page/filters";
import { NOBODY } from "#page/reading";
import { thingsOf } from "#page/selection";
import { firstWhere } from "#page/sorted";

/** @import {Instance} from "#page/reading" */
/** @import {View} from "#page/view" */

/**
 * Moves the cursor along the listed events.
 * @param {View} view
 * @param {number} steps
 * @param {boolean} extend whether to select what it passes
 */
export function stepEvents(view, steps, extend) {
  const { cursor, anchor } = view.selection;
  const rank = firstWhere(view.listed, (position) => position >= anchor);
  // With no cursor on an event, the first step only puts it on one.
  const isPlaced = cursor?.kind === "event" || Math.abs(steps) > 1;
  walk(view, "event", view.listed, rank, isPlaced ? steps : 0, extend);
}

/**
 * Moves it along the events or, from a box, along the boxes of its layer and depth.
 * @param {View} view
 * @param {number} steps
 * @param {boolean} extend
 */
export function step(view, steps, extend) {
  const { reading, shown, selection } = view;
  const own = selection.cursor?.kind === "box" ? reading.instances[selection.cursor.index] : undefined;
  if (!own) return stepEvents(view, steps, extend);
  const depth = reading.lineage(own.index).length;
  const peers = [...shown.instances].filter((index) => {
    return reading.instances[index].layer === own.layer && reading.lineage(index).length === depth;
  });
  walk(view, "box", peers, peers.indexOf(own.index), steps, extend);
}

/**
 * @param {View} view
 * @param {"event" | "box"} kind
 * @param {number[]} order
 * @param {number} from
 * @param {number} steps
 * @param {boolean} extend
 */
function walk(view, kind, order, from, steps, extend) {
  if (!order.length) return;
  const to = Math.min(Math.max(from + steps, 0), order.length - 1);
  if (extend) view.selection.add(thingsOf(kind, order.slice(Math.min(from, to), Math.max(from, to) + 1)));
  view.moveTo({ kind, index: order[to] });
  view.reveal();
}

/**
 * Moves it out to the box that holds it.
 * @param {View} view
 */
export function climbOut(view) {
  const { cursor } = view.selection;
  if (!cursor) return stepEvents(view, 1, false);
  const index = view.shown.standIns[view.reading.holder(cursor)] ?? NOBODY;
  if (index === NOBODY) return;
  view.moveTo({ kind: "box", index });
  view.reveal();
}

/**
 * Moves it back into a box, towards the event that it came from.
 * @param {View} view
 */
export function climbIn(view) {
  const { reading, selection } = view;
  const { cursor } = selection;
  if (cursor?.kind !== "box") return stepEvents(view, 0, false);
  const events = reading.eventsOf(cursor.index).filter((position) => view.shown.isShown[position]);
  const position = events.includes(selection.anchor) ? selection.anchor : events[0];
  const lineages = reading.holders[position].map((holder) => reading.lineage(holder).map(({ index }) => index));
  const lineage = lineages.find((own) => own.includes(cursor.index)) ?? [];
  const inner = lineage.slice(0, lineage.indexOf(cursor.index)).findLast((index) => view.shown.instances.has(index));
  selection.anchor = position;
  view.moveTo(inner === undefined ? { kind: "event", index: position } : { kind: "box", index: inner });
  view.reveal();
}

/**
 * The task that the cursor is on or in, or else the only one that is shown.
 * @param {View} view
 */
export function chosenTask({ selection: { cursor }, reading, settings, shown }) {
  const index = cursor?.kind === "event" ? shown.standIns[reading.holder(cursor)] : cursor?.index;
  return reading.instances[index ?? NOBODY]?.task ?? settings.filters.task.sole;
}

/**
 * Goes to the open session's next instance of `task`, or with a `direction` of -1 its previous. False if it has none.
 * Filters that leave none of them in sight are taken off.
 * @param {View} view
 * @param {string} task
 * @param {number} direction
 */
export function goToNext(view, task, direction) {
  const all = view.reading.instances.filter((instance) => instance.task === task && instance.size);
  if (!all.length) return false;
  const isShown = (/** @type {Instance} */ { index }) => view.shown.instances.has(index);
  if (!all.some(isShown)) view.filter({ task: new Choice() });
  if (!all.some(isShown)) view.filter(noFilters());

  const order = all.filter(isShown).sort((a, b) => direction * (a.first - b.first || a.index - b.index));
  const { cursor, anchor } = view.selection;
  const own = order.findIndex(({ index }) => view.selection.isAt({ kind: "box", index }));
  const next = own >= 0 ? order[own + 1] : order.find(({ first }) => !cursor || direction * (first - anchor) > 0);
  if (!next) return false;
  view.select([]);
  view.moveTo({ kind: "box", index: next.index });
  view.zoomToChosen();
  return true;
}
