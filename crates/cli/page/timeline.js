// The scrolling, zooming view of one session, with a cursor and a selection. Only what is in view is ever drawn.

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
function element(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`the page has no #${id}`);
  return found;
}

/**
 * Fills a table with a heading and a cell in each row.
 * @param {HTMLTableElement} table
 * @param {string[][]} rows
 */
function fillTable(table, rows) {
  table.replaceChildren();
  for (const [heading, cell] of rows) {
    const row = table.insertRow();
    row.appendChild(document.createElement("th")).textContent = heading;
    row.insertCell().textContent = cell;
  }
  return table;
}

/** Pixels a column, at which an event's words fit. */
const READING_ZOOM = 132;

/** Browsers cannot scroll anything much wider. */
const WIDEST = 16e6;

class Timeline {
  constructor() {
    this.scroller = element("scroller", HTMLDivElement);
    this.canvas = element("canvas", HTMLCanvasElement);
    /** @type {SessionData} */
    this.data = { name: "", timed: false, events: [], instances: [], unknown: [] };
    this.labels = Labels.of(this.data);
    this.view = { fold: false, toScale: false };
    this.layout = new Layout(this.data, this.labels, this.view);
    this.zoom = READING_ZOOM;
    /** Each actor's number, which gives it a colour. @type {Map<string, number>} */
    this.actors = new Map();
    /** @type {Thing | undefined} */
    this.cursor = undefined;
    /** The event that the cursor was last on. */
    this.anchor = 0;
    /** @type {{event: Set<number>, box: Set<number>}} */
    this.selection = { event: new Set(), box: new Set() };
    /** The columns and heights being dragged over. @type {[[number, number], [number, number]] | undefined} */
    this.marquee = undefined;
    this.isStale = false;
    this.scroller.addEventListener("scroll", () => this.redraw());
    new ResizeObserver(() => this.resize()).observe(this.scroller);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.redraw());
  }

  /** @param {SessionData} data */
  open(data) {
    this.data = data;
    this.actors = new Map(
      [...new Set(data.events.map((event) => event[2]))].sort().map((actor, number) => [actor, number]),
    );
    [this.cursor, this.anchor] = [undefined, 0];
    this.select([]);
    const labels = Labels.of(data);
    // Where most events are noise, a screen of them would hide every task.
    const owned = labels.owners.filter((owner) => owner >= 0).length;
    this.view.fold = element("fold", HTMLInputElement).checked = owned > 0 && owned < data.events.length / 2;
    this.show(labels);
    this.scroller.scrollTo(0, 0);
    document.title = `${data.name} – behaviorc`;
    element("status", HTMLSpanElement).textContent = "Point at anything for its details. Ctrl and the wheel zoom.";
  }

  /** @param {Labels} labels */
  show(labels) {
    this.labels = labels;
    this.layout = new Layout(this.data, labels, this.view);
    this.selection.box = new Set([...this.selection.box].filter((index) => this.layout.byInstance[index]));
    if (this.cursor?.kind === "box" && !this.layout.byInstance[this.cursor.index])
      this.cursor = { kind: "event", index: this.anchor };
    const noise = labels.owners.filter((owner) => owner < 0).length;
    const counts = [`${this.data.events.length} events`, `${this.layout.boxes.length} tasks`, `${noise} set aside`];
    element("summary", HTMLSpanElement).textContent = counts.join(", ");
    this.resize();
  }

  resize() {
    const { style } = element("extent", HTMLDivElement);
    this.zoom = Math.min(this.zoom, WIDEST / this.layout.width);
    style.width = `${this.layout.width * this.zoom + 2 * MARGIN}px`;
    style.height = `${this.layout.height}px`;
    this.redraw();
  }

  redraw() {
    if (this.isStale) return;
    this.isStale = true;
    requestAnimationFrame(() => {
      this.isStale = false;
      const { canvas, scroller } = this;
      const [width, height] = [scroller.clientWidth, Math.min(scroller.clientHeight, this.layout.height)];
      [canvas.style.width, canvas.style.height] = [`${width}px`, `${height}px`];
      [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
      const pen = canvas.getContext("2d");
      pen?.scale(devicePixelRatio, devicePixelRatio);
      if (pen) new Painter(pen, this).paint();
    });
  }

  /**
   * Zooms, keeping still what is `x` pixels from the left.
   * @param {number} factor
   * @param {number} x
   */
  zoomBy(factor, x = this.scroller.clientWidth / 2) {
    const column = (this.scroller.scrollLeft + x - MARGIN) / this.zoom;
    const whole = (this.scroller.clientWidth - 2 * MARGIN) / this.layout.width;
    this.zoom = Math.min(Math.max(this.zoom * factor, Math.min(whole, READING_ZOOM)), 16 * READING_ZOOM);
    this.resize();
    this.scroller.scrollLeft = column * this.zoom + MARGIN - x;
  }

  /**
   * The column and height under the pointer.
   * @param {MouseEvent} pointer
   * @returns {[number, number]}
   */
  pointOf(pointer) {
    const { left, top } = this.scroller.getBoundingClientRect();
    return [
      (pointer.clientX - left + this.scroller.scrollLeft - MARGIN) / this.zoom,
      pointer.clientY - top + this.scroller.scrollTop,
    ];
  }

  /** @param {Thing} thing */
  isSelected(thing) {
    return this.selection[thing.kind].has(thing.index);
  }

  /** @param {Thing[]} things */
  select(things) {
    this.selection = { event: new Set(), box: new Set() };
    things.forEach((thing) => this.selection[thing.kind].add(thing.index));
    this.redraw();
  }

  /** @param {Thing} thing */
  toggle(thing) {
    if (!this.selection[thing.kind].delete(thing.index)) this.selection[thing.kind].add(thing.index);
    this.redraw();
  }

  /** What is selected or, if nothing is, what the cursor is on. */
  chosen() {
    const kinds = /** @type {const} */ (["event", "box"]);
    const things = kinds.flatMap((kind) => [...this.selection[kind]].map((index) => ({ kind, index })));
    return things.length || !this.cursor ? things : [this.cursor];
  }

  /**
   * Moves the cursor, and with `reveal`, scrolls to it.
   * @param {Thing} thing
   */
  moveTo(thing, reveal = true) {
    const { scroller, layout } = this;
    const box = thing.kind === "box" ? layout.byInstance[thing.index] : undefined;
    this.cursor = thing;
    this.anchor = box ? Math.min(Math.max(this.anchor, box.first), box.last) : thing.index;
    element("status", HTMLSpanElement).textContent = this.describe(thing)
      .map(([name, value]) => `${name} ${value}`)
      .join(" · ");
    const [x, y] = [layout.columns[this.anchor] * this.zoom, box?.top ?? layout.rows[this.anchor]];
    const room = Math.min(2 * this.zoom, scroller.clientWidth / 3);
    if (reveal) {
      scroller.scrollLeft = Math.min(
        Math.max(scroller.scrollLeft, x + this.zoom + room - scroller.clientWidth),
        x - room,
      );
      scroller.scrollTop = Math.min(Math.max(scroller.scrollTop, y + 2 * ROW - scroller.clientHeight), y - RULER - ROW);
    }
    this.redraw();
  }

  /**
   * Each of a thing's details, after its name.
   * @param {Thing} thing
   * @returns {string[][]}
   */
  describe({ kind, index }) {
    const { data, labels } = this;
    const box = kind === "box" ? this.layout.byInstance[index] : undefined;
    if (box) {
      const when = `${clockOf(data, box.first)} to ${clockOf(data, box.last)}`;
      return [
        ["task", labels.path(index)],
        ["with", labels.instances[index].arguments.join(", ")],
        ["from", when],
      ].filter(([, value]) => value);
    }
    const [, line, actor, verb, object, target, text, , others] = data.events[index];
    const owner = labels.owners[index];
    const task = owner >= 0 ? labels.path(owner) : owner === UNKNOWN ? "not annotated" : "noise";
    const own = {
      time: clockOf(data, index),
      actor,
      action: verb,
      object,
      target,
      text,
      act: labels.acts[index],
      task,
      line: String(line),
    };
    return [...Object.entries(own), ...others].filter(([, value]) => value);
  }
}
