// Which part of the lanes is in sight, and where on the canvas things are.

/** @import {Axis} from "#page/axis" */

export const RULER = 22;
export const MARGIN = 8;

/** How many pixels an event needs for its words. */
export const CARD = 170;

/** Rows are as tall as will fit, within these. */
const SHORTEST_ROW = 15;
const TALLEST_ROW = 26;

export class Camera {
  /** @param {Axis} axis */
  constructor(axis) {
    this.axis = axis;
    this.rows = 0;
    this.width = 800;
    this.height = 600;
    /** What is at the left margin, and how much of the axis there is up to the right one. */
    this.left = 0;
    this.span = axis.length;
    /** How many rows are above what is in sight. */
    this.top = 0;
  }

  /** Whether the whole session is in sight. It then stays so, whatever else changes. */
  get isFitted() {
    return this.span >= this.axis.length;
  }

  /** Pixels to a unit of the axis. */
  get scale() {
    return this.room / this.span;
  }

  get room() {
    return Math.max(this.width - 2 * MARGIN, 1);
  }

  get rowHeight() {
    return Math.min(Math.max(Math.floor((this.height - RULER) / (this.rows || 1)), SHORTEST_ROW), TALLEST_ROW);
  }

  get rowsInSight() {
    return (this.height - RULER) / this.rowHeight;
  }

  /** The first and last places in sight. @returns {[number, number]} */
  get places() {
    return [this.axis.placeAt(this.left), this.axis.placeAt(this.left + this.span)];
  }

  /** @param {number} x on the axis */
  pixelOf(x) {
    return MARGIN + (x - this.left) * this.scale;
  }

  /** @param {number} pixel */
  xAt(pixel) {
    return this.left + (pixel - MARGIN) / this.scale;
  }

  /** @param {number} row */
  topOf(row) {
    return RULER + Math.round((row - this.top) * this.rowHeight);
  }

  /**
   * A row, and a fraction of the way down it.
   * @param {number} y
   */
  rowAt(y) {
    return this.top + (y - RULER) / this.rowHeight;
  }

  /**
   * Goes over to a new layout, and keeps the same events in sight.
   * @param {Axis} axis
   * @param {number} rows
   */
  follow(axis, rows) {
    const places = this.isFitted ? undefined : this.places;
    this.axis = axis;
    this.rows = rows;
    this.showPlaces(places);
  }

  /** @param {[number, number]} [places] the whole session, if none */
  showPlaces(places) {
    const [from, to] = places ? places.map((place) => this.axis.xOf(place)) : [0, this.axis.length];
    this.show(from, to - from);
  }

  /**
   * @param {number} left
   * @param {number} span
   */
  show(left, span) {
    const narrowest = (this.axis.narrowest * this.room) / (2 * CARD);
    this.span = Math.min(Math.max(span, narrowest), this.axis.length);
    this.left = Math.min(Math.max(left + (span - this.span) / 2, 0), this.axis.length - this.span);
    this.top = Math.max(Math.min(this.top, this.rows - this.rowsInSight), 0);
  }

  /**
   * @param {number} across pixels
   * @param {number} down
   */
  pan(across, down) {
    this.top += down / this.rowHeight;
    this.show(this.left + across / this.scale, this.span);
  }

  /**
   * Zooms, and keeps still what is at `pixel`.
   * @param {number} factor
   */
  zoom(factor, pixel = this.width / 2) {
    const x = this.xAt(pixel);
    this.show(this.left, this.span / factor);
    this.show(x - (pixel - MARGIN) / this.scale, this.span);
  }

  /**
   * Zooms to a stretch of the axis, with some room around it, but no closer than reading needs.
   * @param {number} from
   * @param {number} to
   */
  frame(from, to) {
    const span = Math.max((to - from) * 1.1, (Math.min(this.axis.pitch, to - from) * this.room) / CARD);
    this.show((from + to - span) / 2, span);
  }

  /**
   * Pans no further than it takes to see a stretch of the axis, and some rows.
   * @param {[number, number]} stretch
   * @param {[number, number]} rows
   */
  reveal([from, to], [top, bottom]) {
    this.top = Math.min(Math.max(this.top, bottom + 1 - this.rowsInSight), top - 1);
    const right = this.left + this.span;
    // Of something wider than the view, any part will do.
    const isInSight = to - from > this.span ? from < right && to > this.left : from >= this.left && to <= right;
    const margin = this.span / 10;
    const left = Math.min(Math.max(this.left, to + margin - this.span), from - margin);
    this.show(isInSight ? this.left : left, this.span);
  }
}
