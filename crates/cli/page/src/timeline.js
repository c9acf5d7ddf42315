// The canvas: its size, and one painting for each frame in which something has changed.

import { element } from "#page/dom";
import { Painter } from "#page/painter";

/** @import {Overlay} from "#page/painter" */
/** @import {View} from "#page/view" */

export class Timeline {
  /** @param {View} view */
  constructor(view) {
    this.view = view;
    this.canvas = element("canvas", HTMLCanvasElement);
    this.pen = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext("2d", { alpha: false }));
    /** @type {Overlay} */
    this.overlay = {};
    this.isStale = false;
    view.on(["content", "selection", "camera"], () => this.redraw());
    new ResizeObserver(() => this.resize()).observe(this.canvas);
    this.resize();
  }

  resize() {
    this.view.look((camera) => {
      camera.width = this.canvas.clientWidth;
      camera.height = this.canvas.clientHeight;
      camera.pan(0, 0);
    });
  }

  /** @param {Overlay} overlay */
  showOverlay(overlay) {
    this.overlay = overlay;
    this.redraw();
  }

  redraw() {
    if (this.isStale) return;
    this.isStale = true;
    requestAnimationFrame(() => {
      this.isStale = false;
      sharpen(this.pen, this.view.camera.width, this.view.camera.height);
      new Painter(this.pen, this.view).paint(this.overlay);
    });
  }

  /**
   * Where on the canvas the pointer is.
   * @param {MouseEvent} pointer
   * @returns {[number, number]}
   */
  pointOf(pointer) {
    const { left, top } = this.canvas.getBoundingClientRect();
    return [pointer.clientX - left, pointer.clientY - top];
  }
}

/**
 * Gives a canvas a dot for each of the screen's, and has its pen work in the page's pixels.
 * @param {CanvasRenderingContext2D} pen
 * @param {number} width
 * @param {number} height
 */
export function sharpen(pen, width, height) {
  const [across, down] = [width, height].map((size) => Math.max(Math.round(size * devicePixelRatio), 1));
  // Setting either clears the canvas, even if it is the same.
  if (pen.canvas.width !== across) pen.canvas.width = across;
  if (pen.canvas.height !== down) pen.canvas.height = down;
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
}
