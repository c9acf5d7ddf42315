// The edits. Each returns new labels, and leaves the old as they were.

import { UNKNOWN } from "#page/labels";
import { NOBODY } from "#page/reading";

/** @import {Labels} from "#page/labels" */
/** @import {Thing} from "#page/reading" */

/**
 * Those of `things` that are not inside another of them.
 * @param {Labels} labels
 * @param {Thing[]} things
 */
function outermost(labels, things) {
  const boxes = new Set(things.filter(({ kind }) => kind === "box").map(({ index }) => index));
  return things.filter((thing) => !labels.lineage(labels.holder(thing)).some((index) => boxes.has(index)));
}

/**
 * Puts `things` in the instance `holder`, or in none. A box does not go inside itself.
 * @param {Labels} labels
 * @param {Thing[]} things
 * @param {number} holder
 */
export function moved(labels, things, holder) {
  const next = labels.copy();
  for (const { kind, index } of outermost(labels, things)) {
    if (kind === "event") next.owners[index] = holder;
    else if (!next.lineage(holder).includes(index)) next.instances[index].parent = Math.max(holder, NOBODY);
  }
  if (holder === UNKNOWN && next.owners.includes(UNKNOWN)) next.isFinished = false;
  return next;
}

/**
 * Puts `things` in a new instance of `task`, which is the last. Events that leave a task of events become its sibling.
 * @param {Labels} labels
 * @param {Thing[]} things
 * @param {string} task
 */
export function boxed(labels, things, task) {
  const parents = new Set(labels.instances.map((instance) => instance.parent));
  const around = outermost(labels, things).map((thing) => {
    return labels.lineage(labels.holder(thing)).filter((index) => parents.has(index));
  });
  const parent = around[0].find((index) => around.every((lineage) => lineage.includes(index))) ?? NOBODY;
  const next = labels.copy();
  next.instances.push({ task, number: String(labels.freeNumber()), arguments: [], parent });
  return moved(next, things, next.instances.length - 1);
}

/**
 * Makes the events among `things` noise, and takes the boxes away: their sub-tasks go up a level.
 * @param {Labels} labels
 * @param {Thing[]} things
 */
export function unboxed(labels, things) {
  const next = labels.copy();
  const boxes = new Set(things.filter(({ kind }) => kind === "box").map(({ index }) => index));
  next.owners = labels.owners.map((owner) => (boxes.has(owner) ? labels.vacancy : owner));
  for (const instance of next.instances) {
    instance.parent = labels.lineage(instance.parent).find((index) => !boxes.has(index)) ?? NOBODY;
  }
  for (const { kind, index } of things) {
    if (kind === "event") next.owners[index] = NOBODY;
  }
  return next;
}

/**
 * @param {Labels} labels
 * @param {number[]} boxes
 * @param {string} task
 */
export function renamed(labels, boxes, task) {
  const next = labels.copy();
  for (const index of boxes) Object.assign(next.instances[index], { task, arguments: [] });
  return next;
}

/**
 * @param {Labels} labels
 * @param {[number, string][]} acts each after its event's position
 */
export function withActs(labels, acts) {
  const next = labels.copy();
  for (const [position, act] of acts) next.acts[position] = act;
  return next;
}

/**
 * Finishing a session says that whatever has no label is noise.
 * @param {Labels} labels
 * @param {boolean} isFinished
 */
export function finished(labels, isFinished) {
  const next = labels.copy();
  next.isFinished = isFinished;
  next.owners = labels.owners.map((owner) => (owner === UNKNOWN ? next.vacancy : owner));
  return next;
}

/**
 * What is wrong with `name` for a task, if anything.
 * @param {string} name
 */
export function objectionTo(name) {
  if (!name) return "A task needs a name.";
  if (/[/#]/.test(name)) return "In a log, / and # part a path, so a name cannot have them.";
  return ["other", "?"].includes(name.toLowerCase()) ? "OTHER and ? mark events that are in no task." : "";
}
