// The strip above the timeline: the whole session, with a frame around what is in sight. A click or a drag moves that.

import { MARGIN } from "#page/camera";
import { element } from "#page/dom";
import { sharpen } from "#page/timeline";

/** @import {View} from "#page/view" */

/** @param {View} view */
export function showOverview(view) {
  const canvas = element("overview", HTMLCanvasElement);
  const frame = element("in-sight", HTMLDivElement);
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  const scale = () => view.camera.room / view.axis.length;

  const paint = () => {
    const { axis, lanes, palette, reading } = view;
    sharpen(pen, canvas.clientWidth, canvas.clientHeight);
    pen.clearRect(0, 0, canvas.clientWidth, canvas.clientHeight);
    const rows = lanes.rows.filter(({ boxes }) => boxes.length);
    const height = Math.min((canvas.clientHeight - 4) / rows.length, 6);
    for (const [number, { boxes }] of rows.entries()) {
      let painted = -1;
      for (const { index, first, last } of boxes) {
        const [left, right] = [axis.lefts[first] * scale(), axis.right(last) * scale()];
        if (right < painted + 1) continue;
        pen.fillStyle = palette.task(reading.instances[index].task).edge;
        pen.fillRect(MARGIN + left, 2 + number * height, Math.max(right - left - 1, 1), Math.max(height - 1, 1));
        painted = right;
      }
    }
  };
  view.on(["content"], paint);
  new ResizeObserver(paint).observe(canvas);

  view.on(["camera"], () => {
    frame.style.transform = `translateX(${MARGIN + view.camera.left * scale()}px)`;
    frame.style.width = `${Math.max(view.camera.span * scale(), 4)}px`;
  });

  /** @param {PointerEvent} pointer */
  const centre = ({ offsetX }) => view.look((own) => own.show((offsetX - MARGIN) / scale() - own.span / 2, own.span));
  canvas.addEventListener("pointerdown", (down) => {
    canvas.setPointerCapture(down.pointerId);
    centre(down);
  });
  canvas.addEventListener("pointermove", (move) => canvas.hasPointerCapture(move.pointerId) && centre(move));
}
