// What is where on the canvas, for painting and for pointing alike.

import { CARD } from "#page/camera";
import { thingsOf } from "#page/selection";
import { firstWhere } from "#page/sorted";

/** @import {Box, Row} from "#page/lanes" */
/** @import {Thing} from "#page/reading" */
/** @import {View} from "#page/view" */

/**
 * A stretch of the axis, and of the rows.
 * @typedef {{left: number, right: number, top: number, bottom: number}} Region
 */

/** Nothing is drawn narrower than this, and nothing is drawn that close to what was. */
export const THINNEST = 3;

/** An event is a card with words if it has this many pixels, and events are not closer than that on the whole. */
export const LEGIBLE = 48;
const CARDS_FROM_PITCH = 7;

/**
 * How many pixels wide the event of that `rank` in `row` is.
 * @param {View} view
 * @param {Row} row
 * @param {number} rank
 */
export function widthOf({ axis, camera }, row, rank) {
  const { scale } = camera;
  const position = row.events[rank];
  const own = axis.widths[position] * scale;
  const room = (row.reaches[rank] - axis.lefts[position]) * scale;
  if (room >= LEGIBLE && axis.pitch * scale >= CARDS_FROM_PITCH) return Math.min(room, Math.max(own, CARD));
  return Math.min(Math.max(own, THINNEST), LEGIBLE - 1);
}

/**
 * The innermost box at a point of the canvas.
 * @param {View} view
 * @param {number} pixel
 * @param {number} y
 * @returns {Box | undefined}
 */
export function boxAt({ axis, camera, lanes }, pixel, y) {
  const pointed = Math.floor(camera.rowAt(y));
  const x = camera.xAt(pixel);
  for (let top = Math.min(pointed, lanes.rows.length - 1); top >= 0; top--) {
    const { boxes } = lanes.rows[top];
    const box = boxes[firstWhere(boxes, ({ first }) => axis.lefts[first] > x) - 1];
    if (!box || top + box.height <= pointed) continue;
    if (x < Math.max(axis.right(box.last), axis.lefts[box.first] + THINNEST / camera.scale)) return box;
  }
  return undefined;
}

/**
 * @param {View} view
 * @param {number} pixel
 * @param {number} y
 * @returns {Thing | undefined}
 */
export function thingAt(view, pixel, y) {
  const { axis, camera, lanes } = view;
  const row = lanes.rows[Math.floor(camera.rowAt(y))];
  if (!row || camera.rowAt(y) < camera.top) return undefined;
  const rank = firstWhere(row.events, (position) => camera.pixelOf(axis.lefts[position]) > pixel) - 1;
  if (rank >= 0 && pixel <= camera.pixelOf(axis.lefts[row.events[rank]]) + widthOf(view, row, rank)) {
    return { kind: "event", index: row.events[rank] };
  }
  const box = boxAt(view, pixel, y);
  return box && { kind: "box", index: box.index };
}

/**
 * The outermost boxes whose events are all in `region`, and the other events there. A box that has sub-tasks counts
 * only if its title is there too, so that one can drag around the sub-tasks alone.
 * @param {View} view
 * @param {Region} region
 * @returns {Thing[]}
 */
export function thingsIn(view, { left, right, top, bottom }) {
  const { axis, camera, lanes } = view;
  /** @type {Set<number>} */
  const events = new Set();
  for (const row of lanes.rows.slice(Math.max(Math.floor(top), 0), Math.max(Math.ceil(bottom), 0))) {
    for (const [rank, position] of row.events.entries()) {
      const from = axis.lefts[position];
      if (from < right && from + widthOf(view, row, rank) / camera.scale > left) events.add(position);
    }
  }
  /** @type {(box: Box) => number[]} */
  const allOf = (box) => [...box.events, ...box.children.flatMap(allOf)];
  const isCovered = (/** @type {Box} */ box) => allOf(box).every((position) => events.has(position));
  /** @type {Set<number>} */
  const boxes = new Set();
  /** @param {Box} box */
  const gather = (box) => {
    const isWhole = lanes.boxesOf(box.index).every(isCovered) && (!box.children.length || box.top + 1 > top);
    if (isWhole) boxes.add(box.index);
    else box.children.forEach(gather);
  };
  for (const lane of lanes.lanes) lane.roots.forEach(gather);
  for (const position of [...boxes].flatMap((index) => lanes.boxesOf(index)).flatMap(allOf)) events.delete(position);
  return [...thingsOf("box", boxes), ...thingsOf("event", events)];
}
