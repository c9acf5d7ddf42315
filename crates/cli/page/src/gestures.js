// The pointer and the wheel, on the timeline.

import { RULER } from "#page/camera";
import { thingAt } from "#page/geometry";

/** @import {Timeline} from "#page/timeline" */

/**
 * Something that a drag does other than pan. Each method is given the pointer's place on the canvas.
 * @typedef {{move: (pixel: number, y: number) => void, drop: (pixel: number, y: number) => void}} Drag
 */

/** How far the pointer must move for a press to be a drag. */
const SLOP = 4;

/** How near an edge a drag begins to scroll. */
const EDGE = 24;

/** Pixels to a line, for a wheel that counts those. */
const LINE = 20;

export class Gestures {
  /** @param {Timeline} timeline */
  constructor(timeline) {
    this.timeline = timeline;
    this.view = timeline.view;
    /** What a drag from this press does. With nothing, it pans. @type {(down: PointerEvent) => Drag | undefined} */
    this.dragFrom = () => undefined;
    /** @type {() => unknown} */
    this.doubleClick = () => this.view.zoomToChosen();
    const { canvas } = timeline;
    canvas.addEventListener("pointerdown", (down) => this.press(down));
    canvas.addEventListener("dblclick", () => this.doubleClick());
    canvas.addEventListener("wheel", (wheel) => this.turn(wheel), { passive: false });
    canvas.addEventListener("contextmenu", (menu) => menu.preventDefault());
  }

  /** @param {WheelEvent} wheel */
  turn(wheel) {
    wheel.preventDefault();
    const unit = wheel.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : LINE;
    const [across, down] = [wheel.deltaX * unit, wheel.deltaY * unit];
    this.view.look((camera) => {
      if (wheel.ctrlKey || wheel.metaKey)
        camera.zoom(Math.exp(-Math.max(-60, Math.min(down, 60)) / 150), wheel.offsetX);
      else if (wheel.shiftKey || camera.rows <= camera.rowsInSight) camera.pan(across + down, 0);
      else camera.pan(across, down);
    });
  }

  /** @param {PointerEvent} down */
  press(down) {
    const { timeline, view } = this;
    const { canvas } = timeline;
    const start = timeline.pointOf(down);
    const alwaysPans = down.button !== 0 || down.altKey || start[1] < RULER;
    const drag = alwaysPans ? undefined : this.dragFrom(down);
    const session = view.session;
    const pressed = new AbortController();
    const options = { signal: pressed.signal };
    let point = start;
    let hasMoved = false;

    const end = () => {
      pressed.abort();
      canvas.style.cursor = "";
      timeline.showOverlay({});
    };
    const follow = () => {
      if (view.session !== session) end();
      if (!drag || pressed.signal.aborted) return;
      const { width, height } = view.camera;
      const [across, below] = [overhang(point[0], 0, width), overhang(point[1], RULER - EDGE, height)];
      if (across || below) view.look((camera) => camera.pan(across / 2, below / 2));
      drag.move(...point);
      requestAnimationFrame(follow);
    };
    /** @param {PointerEvent} pointer */
    const move = (pointer) => {
      const next = timeline.pointOf(pointer);
      if (!hasMoved && Math.hypot(next[0] - start[0], next[1] - start[1]) <= SLOP) return;
      if (!drag) view.look((camera) => camera.pan(point[0] - next[0], point[1] - next[1]));
      point = next;
      if (hasMoved) return;
      hasMoved = true;
      canvas.style.cursor = drag ? "crosshair" : "grabbing";
      follow();
    };
    /** @param {PointerEvent} up */
    const release = (up) => {
      end();
      if (hasMoved) drag?.drop(...timeline.pointOf(up));
      else if (!alwaysPans) view.pick(thingAt(view, ...start), up);
    };
    canvas.setPointerCapture(down.pointerId);
    canvas.addEventListener("pointermove", move, options);
    canvas.addEventListener("pointerup", release, options);
    canvas.addEventListener("pointercancel", end, options);
    canvas.addEventListener("keydown", (key) => key.key === "Escape" && end(), options);
  }
}

/**
 * How far `at` is into the edge at either end of a stretch; negative at the low end.
 * @param {number} at
 * @param {number} low
 * @param {number} high
 */
function overhang(at, low, high) {
  return Math.min(at - low - EDGE, 0) + Math.max(at - high + EDGE, 0);
}
