// Where everything goes: tasks as nested boxes, on lanes of their own where they overlap, and the noise below them.

const RULER = 24;
const TITLE = 19;
const ROW = 38;
const GAP = 4;

/** The share of a column that a noise event takes, when noise is folded. */
const FOLDED = 0.04;

/**
 * `first` and `last` are events' positions. `row` is the top of the instance's own events.
 * @typedef {{index: number, first: number, last: number, top: number, height: number, row: number, depth: number,
 *   hasEvents: boolean, children: Box[]}} Box
 */

class Layout {
  /**
   * @param {SessionData} data
   * @param {Labels} labels
   * @param {{fold: boolean, toScale: boolean}} view
   */
  constructor(data, labels, view) {
    /** Every event's position. */
    this.positions = data.events.map((_, position) => position);
    /** Each event's width, in columns. */
    this.widths = labels.owners.map((owner) => (view.fold && owner < 0 ? FOLDED : 1));
    const total = this.widths.reduce((sum, width) => sum + width, 0);
    const span = data.events.length ? data.events[data.events.length - 1][0] - data.events[0][0] : 0;
    const perSecond = view.toScale && span > 0 ? total / span : 0;
    /** Each event's distance from the left, in columns. */
    this.columns = new Float64Array(data.events.length);
    for (let position = 1; position < data.events.length; position++) {
      this.columns[position] = perSecond
        ? (data.events[position][0] - data.events[0][0]) * perSecond
        : this.columns[position - 1] + this.widths[position - 1];
    }
    this.width = (this.columns.at(-1) ?? 0) + 1;

    /** Each instance's box, unless it holds nothing. @type {(Box | undefined)[]} */
    this.byInstance = [];
    /** @type {Box[]} */
    const roots = [];
    labels.owners.forEach((owner, position) => {
      const lineage = labels.lineage(owner).reverse();
      lineage.forEach((index, depth) => {
        let box = this.byInstance[index];
        if (!box) {
          box = {
            index,
            first: position,
            last: position,
            top: 0,
            height: 0,
            row: 0,
            depth,
            hasEvents: false,
            children: [],
          };
          this.byInstance[index] = box;
          (depth ? /** @type {Box} */ (this.byInstance[lineage[depth - 1]]).children : roots).push(box);
        }
        box.last = position;
        box.hasEvents ||= index === owner;
      });
    });
    /** Every box, each before those inside it. @type {Box[]} */
    this.boxes = [];
    this.noiseRow = RULER + GAP + this.pack(roots) + TITLE;
    this.place(roots, RULER + GAP);
    this.height = this.noiseRow + ROW + GAP;
    /** The top of each event's row. */
    this.rows = labels.owners.map((owner) => this.byInstance[owner]?.row ?? this.noiseRow);
  }

  /**
   * Gives each of `boxes` its height and the highest free place among them, and returns the height of them all.
   * @param {Box[]} boxes in order of their first event
   * @returns {number}
   */
  pack(boxes) {
    /** @type {Box[]} */
    let open = [];
    let height = 0;
    for (const box of boxes) {
      box.height = TITLE + (box.hasEvents ? ROW : 0) + this.pack(box.children);
      open = open
        .filter((other) => this.columns[other.last] + 1 > this.columns[box.first])
        .sort((a, b) => a.top - b.top);
      for (const other of open) {
        if (box.top + box.height + GAP > other.top) box.top = Math.max(box.top, other.top + other.height + GAP);
      }
      open.push(box);
      height = Math.max(height, box.top + box.height + GAP);
    }
    return height;
  }

  /**
   * @param {Box[]} boxes
   * @param {number} top where their parent has room for them
   */
  place(boxes, top) {
    for (const box of boxes) {
      box.top += top;
      box.row = box.top + TITLE;
      this.boxes.push(box);
      this.place(box.children, box.row + (box.hasEvents ? ROW : 0));
    }
  }

  /**
   * The first event that could reach past `column`.
   * @param {number} column
   */
  firstAfter(column) {
    let [low, high] = [0, this.columns.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.columns[middle] + 1 > column) high = middle;
      else low = middle + 1;
    }
    return low;
  }

  /**
   * The events that reach into a rectangle.
   * @param {[number, number]} columns
   * @param {[number, number]} heights
   */
  eventsIn([left, right], [top, bottom]) {
    const across = this.positions
      .slice(this.firstAfter(left), this.firstAfter(right + 1))
      .filter((position) => this.columns[position] + this.widths[position] > left);
    return across.filter((position) => this.rows[position] <= bottom && this.rows[position] + ROW - GAP >= top);
  }

  /**
   * The innermost box at a point.
   * @param {number} column
   * @param {number} y
   */
  boxAt(column, y) {
    const isUnder = (/** @type {Box} */ box) =>
      y >= box.top &&
      y < box.top + box.height &&
      column >= this.columns[box.first] &&
      column < this.columns[box.last] + 1;
    return this.boxes.findLast(isUnder);
  }

  /**
   * @param {number} column
   * @param {number} y
   * @returns {Thing | undefined}
   */
  thingAt(column, y) {
    const event = this.eventsIn([column, column], [y, y]).pop();
    const box = this.boxAt(column, y);
    return event !== undefined ? { kind: "event", index: event } : box && { kind: "box", index: box.index };
  }
}
