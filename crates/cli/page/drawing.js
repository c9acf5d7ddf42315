// Paints the part of the timeline that is in view. All text goes through fillText, so none of it can be markup.

const MARGIN = 14;

/** Below this many pixels a column, events are too narrow for words. */
const LEGIBLE = 44;

const ACTOR_HUES = [215, 28, 150, 320, 265, 185, 0, 75];

/**
 * A task has the same hue in every session.
 * @param {string} name
 */
function hueOf(name) {
  return [...name.toLowerCase()].reduce((hash, letter) => (hash * 31 + (letter.codePointAt(0) ?? 0)) % 3600, 7) * 137.5;
}

class Painter {
  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {Timeline} timeline
   */
  constructor(pen, timeline) {
    this.pen = pen;
    this.timeline = timeline;
    const style = getComputedStyle(document.body);
    const color = (/** @type {string} */ name) => style.getPropertyValue(`--${name}`);
    this.paper = color("paper");
    this.panel = color("panel");
    this.ink = color("ink");
    this.faint = color("faint");
    this.rule = color("rule");
    this.accent = color("accent");
    this.isDark = matchMedia("(prefers-color-scheme: dark)").matches;
    this.left = timeline.scroller.scrollLeft;
    this.top = timeline.scroller.scrollTop;
    this.width = timeline.scroller.clientWidth;
  }

  /** @param {number} position */
  x(position) {
    return MARGIN + this.timeline.layout.columns[position] * this.timeline.zoom - this.left;
  }

  paint() {
    const { pen, timeline } = this;
    const { layout, zoom } = timeline;
    const [from, to] = [(this.left - MARGIN) / zoom, (this.left + this.width) / zoom];
    const visible = layout.positions.slice(layout.firstAfter(from), layout.firstAfter(to + 1));
    pen.textBaseline = "middle";
    pen.save();
    pen.translate(0, -this.top);
    pen.fillStyle = this.panel;
    pen.fillRect(0, layout.noiseRow - TITLE, this.width, TITLE + ROW + GAP);
    this.write("noise", MARGIN, layout.noiseRow - TITLE / 2, 100, this.faint, "italic 12px");
    layout.boxes
      .filter((box) => layout.columns[box.last] + 1 > from && layout.columns[box.first] < to)
      .forEach((box) => this.box(box));
    visible.forEach((position) => this.event(position));
    if (timeline.marquee) {
      const [[left, right], [top, bottom]] = timeline.marquee;
      this.shape(
        MARGIN + left * zoom - this.left,
        top,
        (right - left) * zoom,
        bottom - top,
        "transparent",
        this.accent,
        1,
      );
    }
    pen.restore();
    this.ruler(visible);
  }

  /** @param {Box} box */
  box(box) {
    const { task, number, arguments: values } = this.timeline.labels.instances[box.index];
    const hue = hueOf(task);
    const inset = Math.min(box.depth * 2, this.timeline.zoom / 8);
    const [left, right] = [
      Math.max(this.x(box.first) + inset, -8),
      Math.min(this.x(box.last) + this.timeline.zoom - inset - 1, this.width + 8),
    ];
    const isOuter = box.children.length > 0;
    const fill = this.isDark ? `hsl(${hue} 30% ${isOuter ? 13 : 21}%)` : `hsl(${hue} 70% ${isOuter ? 97.5 : 92}%)`;
    const thing = /** @type {Thing} */ ({ kind: "box", index: box.index });
    this.shape(
      left,
      box.top,
      Math.max(right - left, 1),
      box.height,
      fill,
      `hsl(${hue} 42% ${this.isDark ? 42 : 66}%)`,
      1,
    );
    this.highlight(thing, left, box.top, right - left, box.height);
    const start = Math.max(left, 0) + 6;
    const ink = `hsl(${hue} 55% ${this.isDark ? 80 : 26}%)`;
    const used = this.write(task, start, box.top + TITLE / 2 + 1, right - start - 3, ink, "600 12px");
    const rest = `${number && `#${number}`}${values.some((value) => value !== "_") ? `  ${values.join(", ")}` : ""}`;
    this.write(rest, start + used + 1, box.top + TITLE / 2 + 1, right - start - used - 5, this.faint, "11px");
  }

  /** @param {number} position */
  event(position) {
    const { pen, timeline } = this;
    const [event, owner] = [timeline.data.events[position], timeline.labels.owners[position]];
    const room = timeline.zoom * timeline.layout.widths[position];
    const inset = Math.min(7, room / 7);
    const [x, y, width, height] = [
      this.x(position) + inset,
      timeline.layout.rows[position],
      room - 2 * inset - 1,
      ROW - GAP,
    ];
    const hue = ACTOR_HUES[(timeline.actors.get(event[2]) ?? 0) % ACTOR_HUES.length];
    const colour = `hsl(${hue} 62% ${this.isDark ? 68 : 40}%)`;
    pen.globalAlpha = owner < 0 ? 0.55 : 1;
    if (room < LEGIBLE) {
      // Speech is short and action tall, when there is no room for words.
      const shrink = event[6] ? 11 : 4;
      pen.fillStyle = colour;
      pen.fillRect(x, y + shrink, Math.max(width, 0.6), height - 2 * shrink);
    } else {
      this.shape(x, y, width, height, this.paper, this.rule, 1);
      pen.fillStyle = colour;
      pen.fillRect(x, y + 3, 3, height - 6);
      const act = timeline.labels.acts[position];
      const used = this.write(`${owner === UNKNOWN ? "? " : ""}${event[2]}`, x + 7, y + 10, width - 9, colour, "10px");
      this.write(act, x + used + 12, y + 10, width - used - 14, this.faint, "10px");
      this.write(deedOf(event), x + 7, y + 23, width - 9, this.ink, event[6] ? "italic 12px" : "12px");
    }
    pen.globalAlpha = 1;
    this.highlight({ kind: "event", index: position }, x, y, width, height);
  }

  /** @param {number[]} visible */
  ruler(visible) {
    this.pen.fillStyle = this.paper;
    this.pen.fillRect(0, 0, this.width, RULER);
    this.pen.fillStyle = this.rule;
    this.pen.fillRect(0, RULER - 1, this.width, 1);
    // Ticks are at fixed places on the timeline, so that they hold still while it scrolls.
    const stride = 2 ** Math.max(0, Math.ceil(Math.log2(80 / this.timeline.zoom)));
    let last = -Infinity;
    for (const position of visible) {
      const [before, column] = [position - 1, position].map((at) => this.timeline.layout.columns[at] ?? -1);
      if (Math.floor(column / stride) > Math.floor(before / stride) && this.x(position) - last >= 79) {
        last = this.x(position);
        this.write(clockOf(this.timeline.data, position), last + 4, RULER / 2, 74, this.faint, "11px");
        this.pen.fillRect(last, RULER - 7, 1, 6);
      }
    }
  }

  /**
   * @param {Thing} thing
   * @param {number} x
   * @param {number} y
   * @param {number} width
   * @param {number} height
   */
  highlight(thing, x, y, width, height) {
    const { cursor } = this.timeline;
    if (this.timeline.isSelected(thing)) this.shape(x, y, width, height, "rgb(60 120 240 / 16%)", this.accent, 2);
    if (cursor?.kind === thing.kind && cursor.index === thing.index)
      this.shape(x - 2, y - 2, width + 4, height + 4, "transparent", this.ink, 1.5);
  }

  /**
   * @param {number} x
   * @param {number} y
   * @param {number} width
   * @param {number} height
   * @param {string} fill
   * @param {string} stroke
   * @param {number} thickness
   */
  shape(x, y, width, height, fill, stroke, thickness) {
    const { pen } = this;
    [pen.fillStyle, pen.strokeStyle, pen.lineWidth] = [fill, stroke, thickness];
    if (width < 6) {
      pen.fillStyle = stroke;
      pen.fillRect(x, y, Math.max(width, 1), height);
      return;
    }
    pen.beginPath();
    pen.roundRect(Math.round(x) + 0.5, y + 0.5, Math.round(width), height, 5);
    pen.fill();
    pen.stroke();
  }

  /**
   * Writes as much of `text` as there is room for, and returns how much room that took.
   * @param {string} text
   * @param {number} x
   * @param {number} y
   * @param {number} room
   * @param {string} colour
   * @param {string} font
   */
  write(text, x, y, room, colour, font) {
    if (room < 18 || !text) return Math.max(room, 0) * Number(Boolean(text));
    const { pen } = this;
    [pen.font, pen.fillStyle] = [`${font} system-ui, sans-serif`, colour];
    let letters = [...text.slice(0, 200)];
    let shown = letters.join("");
    let { width } = pen.measureText(shown);
    while (width > room && letters.length > 1) {
      letters = letters.slice(0, Math.min(letters.length - 1, Math.ceil((letters.length * room) / width)));
      shown = `${letters.join("")}…`;
      width = pen.measureText(shown).width;
    }
    pen.fillText(shown, x, y);
    return width;
  }
}
