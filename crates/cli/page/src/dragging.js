// What a drag does in the annotator: from something selected it moves the selection, and from anywhere else it selects.

import { moved } from "#page/edits";
import { boxAt, thingAt, thingsIn } from "#page/geometry";

/** @import {Desk} from "#page/desk" */
/** @import {Drag} from "#page/gestures" */
/** @import {Timeline} from "#page/timeline" */

/**
 * @param {PointerEvent} down
 * @param {Timeline} timeline
 * @param {Desk} desk
 */
export function dragFrom(down, timeline, desk) {
  const start = timeline.pointOf(down);
  const thing = thingAt(timeline.view, ...start);
  const adds = down.ctrlKey || down.metaKey || down.shiftKey;
  return thing && timeline.view.selection.has(thing) && !adds
    ? moving(timeline, desk)
    : selecting(timeline, start, adds);
}

/**
 * @param {Timeline} timeline
 * @param {[number, number]} start
 * @param {boolean} adds
 * @returns {Drag}
 */
function selecting(timeline, start, adds) {
  const { view } = timeline;
  // The view may scroll, so the corner is kept by what it is on.
  const corner = { x: view.camera.xAt(start[0]), row: view.camera.rowAt(start[1]) };
  /** @type {(pixel: number, y: number) => import("#page/geometry").Region} */
  const regionTo = (pixel, y) => {
    const [x, row] = [view.camera.xAt(pixel), view.camera.rowAt(y)];
    return {
      left: Math.min(corner.x, x),
      right: Math.max(corner.x, x),
      top: Math.min(corner.row, row),
      bottom: Math.max(corner.row, row),
    };
  };
  return {
    move: (pixel, y) => timeline.showOverlay({ region: regionTo(pixel, y) }),
    drop: (pixel, y) => view.select([...(adds ? view.selection.things() : []), ...thingsIn(view, regionTo(pixel, y))]),
  };
}

/**
 * @param {Timeline} timeline
 * @param {Desk} desk
 * @returns {Drag}
 */
function moving(timeline, desk) {
  const { view } = timeline;
  const things = view.selection.things();
  /** @type {(target: number) => boolean} */
  const isMoved = (target) => view.reading.lineage(target).some(({ index }) => view.selection.box.has(index));
  return {
    move(pixel, y) {
      const target = boxAt(view, pixel, y)?.index;
      if (target !== undefined && isMoved(target)) return timeline.showOverlay({});
      const text = target === undefined ? "out of any task" : `into ${view.reading.name(target)}`;
      timeline.showOverlay({ target, hint: { text, pixel, y } });
    },
    drop(pixel, y) {
      const target = boxAt(view, pixel, y)?.index;
      if (target === undefined || !isMoved(target))
        desk.change((labels) => moved(labels, things, target ?? labels.vacancy));
    },
  };
}
