// Paints one frame. Its work does not grow with the session: of things that crowd together, only one is painted.
// All text goes through fillText, so none of it can be markup.

import { CARD, MARGIN, RULER } from "#page/camera";
import { LEGIBLE, THINNEST, widthOf } from "#page/geometry";
import { clockOf } from "#page/session";
import { firstWhere } from "#page/sorted";

/** @import {Region} from "#page/geometry" */
/** @import {Box, Row} from "#page/lanes" */
/** @import {View} from "#page/view" */

/**
 * What a drag is doing: the region that it covers, or the instance that it would drop into, with words at the pointer.
 * @typedef {{region?: Region, target?: number, hint?: {text: string, pixel: number, y: number}}} Overlay
 */

/** About how many pixels apart the ruler's marks are, and the seconds that they may be apart. */
const RULING = 100;
const STEPS = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600];

/** About how many boxes and events one frame paints, at most. */
const MOST_MARKS = 1800;

/** The width of each text that has been measured. @type {Map<string, number>} */
const measured = new Map();

export class Painter {
  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {View} view
   */
  constructor(pen, view) {
    this.pen = pen;
    this.view = view;
    this.camera = view.camera;
    this.colors = view.palette.page;
    this.rowHeight = view.camera.rowHeight;
    this.color = "";
    /** Of the things on a row that begin within so many pixels, only the first is painted. */
    this.grain = THINNEST;
  }

  /** @param {Overlay} overlay */
  paint(overlay) {
    const { pen, camera, view } = this;
    this.fill(this.colors.paper, 0, 0, camera.width, camera.height);
    pen.font = "12px system-ui, sans-serif";
    pen.textBaseline = "middle";
    const first = Math.floor(camera.top);
    const rows = view.lanes.rows.slice(0, Math.ceil(camera.top + camera.rowsInSight));
    this.grain = this.grainFor(rows.slice(first));
    for (const { title, top } of view.lanes.lanes.filter(({ top }) => top >= first && top < rows.length)) {
      this.fill(this.colors.panel, 0, camera.topOf(top) + 1, camera.width, this.rowHeight - 2);
      this.write(title, MARGIN, camera.topOf(top), camera.width);
    }
    for (const [number, row] of rows.entries()) {
      if (number + row.tallest > first) this.boxes(row.boxes);
      if (number >= first) this.events(row, camera.topOf(number));
    }
    this.cursor();
    this.overlay(overlay);
    this.ruler();
    this.scrollBar();
  }

  /**
   * The finest grain at which a frame has few enough marks.
   * @param {Row[]} rows those in sight
   */
  grainFor(rows) {
    const { axis, camera } = this.view;
    const edges = [camera.xAt(0), camera.xAt(camera.width)];
    const counts = rows.flatMap(({ boxes, events }) => [
      edges.map((x) => firstWhere(boxes, ({ first }) => axis.lefts[first] > x)),
      edges.map((x) => firstWhere(events, (position) => axis.lefts[position] > x)),
    ]);
    const marksAt = (/** @type {number} */ grain) => {
      return counts.reduce((sum, [from, to]) => sum + Math.min(to - from, camera.width / grain), 0);
    };
    let grain = THINNEST;
    while (grain < LEGIBLE / 2 && marksAt(grain) > MOST_MARKS) grain += THINNEST;
    return grain;
  }

  /** @param {Box[]} boxes those that begin on one row */
  boxes(boxes) {
    const { axis, camera } = this.view;
    let painted = camera.xAt(0);
    let rank = 0;
    while ((rank = firstWhere(boxes, ({ last }) => axis.right(last) > painted, rank)) < boxes.length) {
      const box = boxes[rank++];
      const [left, top, width, height] = this.frameOf(box);
      if (left > camera.width) return;
      this.box(box, left, top, width, height);
      painted = camera.xAt(left + Math.max(width, this.grain));
    }
  }

  /**
   * Its left, top, width and height, with no more of it than is near the canvas.
   * @param {Box} box
   * @returns {[number, number, number, number]}
   */
  frameOf({ first, last, top, height }) {
    const { axis, camera } = this.view;
    const left = Math.max(Math.round(camera.pixelOf(axis.lefts[first])), -MARGIN);
    const end = Math.max(camera.pixelOf(axis.right(last)), camera.pixelOf(axis.lefts[last]) + THINNEST + 1);
    const right = Math.min(Math.round(end), camera.width + MARGIN);
    return [left, camera.topOf(top), Math.max(right - left - 1, THINNEST), height * this.rowHeight - 1];
  }

  /**
   * @param {Box} box
   * @param {number} left
   * @param {number} top
   * @param {number} width
   * @param {number} height
   */
  box({ index }, left, top, width, height) {
    const { reading, palette, selection } = this.view;
    const instance = reading.instances[index];
    const { fill, edge } = palette.task(instance.task);
    const isSelected = selection.box.has(index);
    const border = isSelected ? 3 : 1;
    this.fill(isSelected ? this.colors.accent : edge, left, top, width, height);
    if (width > 4 * THINNEST) this.fill(fill, left + border, top + border, width - 2 * border, height - 2 * border);
    if (width < LEGIBLE) return;
    const from = Math.max(left, 0) + 5;
    const title = [reading.name(index), instance.arguments.join(", ")].join("  ").trim();
    this.write(title, from, top + 1, left + width - from - 3);
  }

  /**
   * Events too close to tell apart are painted as one run.
   * @param {Row} row
   * @param {number} top
   */
  events(row, top) {
    const { view, camera } = this;
    const { lefts } = view.axis;
    const run = { color: "", left: 0, right: 0 };
    const endRun = () => run.color && this.fill(run.color, run.left, top + 2, run.right - run.left, this.rowHeight - 6);
    let painted = camera.xAt(-2 * CARD);
    let rank = 0;
    const isPast = (/** @type {number} */ position) => lefts[position] >= painted;
    while ((rank = firstWhere(row.events, isPast, rank)) < row.events.length) {
      const position = row.events[rank];
      const left = Math.round(camera.pixelOf(lefts[position]));
      const width = Math.round(widthOf(view, row, rank++));
      if (left > camera.width) break;
      painted = camera.xAt(left + this.grain - 0.5);
      if (left + width < 0) continue;
      if (width >= LEGIBLE) {
        this.card(position, left, top, width);
        continue;
      }
      const isSelected = view.selection.event.has(position);
      const color = isSelected ? this.colors.ink : view.palette.actor(view.session.events[position].actor);
      if (color !== run.color || left > run.right) {
        endRun();
        Object.assign(run, { color, left });
      }
      run.right = left + Math.min(Math.max(width - 1, THINNEST), 2 * THINNEST);
    }
    endRun();
  }

  /**
   * @param {number} position
   * @param {number} left
   * @param {number} top
   * @param {number} width
   */
  card(position, left, top, width) {
    const { session, palette, selection } = this.view;
    const isSelected = selection.event.has(position);
    const height = this.rowHeight - 3;
    this.fill(isSelected ? this.colors.accent : this.colors.panel, left + 1, top, width - 3, height);
    this.fill(palette.actor(session.events[position].actor), left + 1, top, 4, height);
    this.write(session.deed(position), left + 8, top - 1, width - 12, isSelected ? this.colors.paper : this.colors.ink);
  }

  cursor() {
    const { view, camera } = this;
    const { cursor } = view.selection;
    if (cursor?.kind === "box") {
      for (const box of view.lanes.boxesOf(cursor.index)) this.outline(this.frameOf(box), this.colors.ink);
    } else if (cursor && view.shows(cursor)) {
      const number = view.lanes.rowOf[cursor.index];
      const row = view.lanes.rows[number];
      const width = widthOf(
        view,
        row,
        firstWhere(row.events, (position) => position >= cursor.index),
      );
      const left = Math.round(camera.pixelOf(view.axis.lefts[cursor.index]));
      this.outline([left - 1, camera.topOf(number) - 1, width + 1, this.rowHeight - 1], this.colors.ink);
    }
  }

  /** @param {Overlay} overlay */
  overlay({ region, target, hint }) {
    const { camera, colors, pen } = this;
    if (region) {
      const [left, top] = [camera.pixelOf(region.left), camera.topOf(region.top)];
      const [width, height] = [camera.pixelOf(region.right) - left, camera.topOf(region.bottom) - top];
      pen.globalAlpha = 0.12;
      this.fill(colors.accent, left, top, width, height);
      pen.globalAlpha = 1;
      this.outline([left, top, width, height], colors.accent);
    }
    if (target !== undefined) {
      for (const box of this.view.lanes.boxesOf(target)) this.outline(this.frameOf(box), colors.accent, 4);
    }
    if (hint) {
      const width = pen.measureText(hint.text).width + 12;
      const left = Math.max(Math.min(hint.pixel + 14, camera.width - width), 0);
      this.fill(colors.ink, left, hint.y + 14, width, this.rowHeight);
      this.write(hint.text, left + 6, hint.y + 14, width, colors.paper);
    }
  }

  ruler() {
    const { camera, colors } = this;
    this.fill(colors.paper, 0, 0, camera.width, RULER);
    this.fill(colors.rule, 0, RULER - 1, camera.width, 1);
    for (const [x, label] of this.view.axis.isTime ? this.timeMarks() : this.eventMarks()) {
      const pixel = Math.round(camera.pixelOf(x));
      this.fill(colors.faint, pixel, 4, 1, RULER - 4);
      this.pen.fillText(label, pixel + 4, RULER / 2);
    }
  }

  /** @returns {[number, string][]} */
  timeMarks() {
    const { axis, camera, session } = this.view;
    const least = RULING / camera.scale;
    const step = STEPS.find((step) => step >= least) ?? 3600 * Math.ceil(least / 3600);
    const offset = axis.start - session.origin;
    const first = Math.floor((camera.left + offset) / step);
    const times = Array.from({ length: Math.ceil(camera.span / step) + 2 }, (_, count) => (first + count) * step);
    return times.map((time) => [time - offset, step < 1 ? clockOf(time) : clockOf(time).slice(0, -2)]);
  }

  /** @returns {[number, string][]} */
  eventMarks() {
    const { camera, session, shown } = this.view;
    const step = 2 ** Math.max(Math.ceil(Math.log2((0.8 * RULING) / camera.scale)), 0);
    const first = Math.floor(camera.left / step);
    const ranks = Array.from({ length: Math.ceil(camera.span / step) + 1 }, (_, count) => (first + count) * step);
    return ranks.filter((rank) => rank < shown.events.length).map((rank) => [rank, session.clock(shown.events[rank])]);
  }

  scrollBar() {
    const { top, rows, rowsInSight, width, height } = this.camera;
    if (rows <= rowsInSight) return;
    const perRow = (height - RULER) / rows;
    this.fill(this.colors.faint, width - 5, RULER + top * perRow, 4, Math.max(rowsInSight * perRow, 8));
  }

  /**
   * @param {string} color
   * @param {number} left
   * @param {number} top
   * @param {number} width
   * @param {number} height
   */
  fill(color, left, top, width, height) {
    this.dip(color);
    this.pen.fillRect(left, top, width, height);
  }

  /**
   * A canvas parses each colour that it is given, even the one that it has.
   * @param {string} color
   */
  dip(color) {
    if (color !== this.color) this.pen.fillStyle = this.color = color;
  }

  /**
   * @param {[number, number, number, number]} frame
   * @param {string} color
   */
  outline(frame, color, thickness = 2) {
    this.pen.strokeStyle = color;
    this.pen.lineWidth = thickness;
    this.pen.strokeRect(...frame);
  }

  /**
   * Writes on the row that begins at `top`, and cuts the text short if it has too little `room`.
   * @param {string} text
   * @param {number} left
   * @param {number} top
   * @param {number} room
   */
  write(text, left, top, room, color = this.colors.ink) {
    let width = measured.get(text);
    if (width === undefined) {
      width = this.pen.measureText(text).width;
      measured.set(text, width);
    }
    const fitting = width <= room ? text : `${text.slice(0, Math.floor((text.length * (room - 10)) / width))}…`;
    this.dip(color);
    this.pen.fillText(fitting, left, top + this.rowHeight / 2, room);
  }
}
