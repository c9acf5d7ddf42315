// The keys, buttons and pointer gestures that the viewer and the editor share.

/** @typedef {{keys: string[], help: string, run: (event: KeyboardEvent | MouseEvent) => unknown, button?: string}} Command */

const timeline = new Timeline();

/** @type {Command[]} */
const commands = [];

/** @param {Command[]} more */
function addCommands(more) {
  commands.push(...more);
  for (const { button, run } of more) {
    if (!button) continue;
    element(button, HTMLButtonElement).addEventListener("click", (click) => {
      timeline.scroller.focus();
      run(click);
    });
  }
  fillTable(
    element("key-list", HTMLTableElement),
    commands.map(({ keys, help }) => [keys.join(", ").replaceAll("Arrow", ""), help]),
  );
}

/**
 * Moves the cursor along the events or, from a box, along the boxes at its depth.
 * @param {number} steps
 * @param {boolean} extend whether to select what it passes
 */
function step(steps, extend) {
  const { cursor, layout } = timeline;
  const depth = cursor?.kind === "box" ? layout.byInstance[cursor.index]?.depth : undefined;
  const peers = layout.boxes.filter((box) => box.depth === depth).sort((a, b) => a.first - b.first);
  const order = depth === undefined ? layout.positions : peers.map((box) => box.index);
  const from = cursor ? order.indexOf(cursor.index) : -1;
  const to = Math.min(Math.max(from < 0 && steps < order.length ? 0 : from + steps, 0), order.length - 1);
  if (to < 0) return;
  const kind = depth === undefined ? "event" : "box";
  if (extend)
    order
      .slice(Math.max(Math.min(from, to), 0), Math.max(from, to) + 1)
      .forEach((index) => timeline.selection[kind].add(index));
  timeline.moveTo({ kind, index: order[to] });
}

/**
 * Moves the cursor out to the box that holds it, or back in.
 * @param {boolean} outwards
 */
function climb(outwards) {
  const { cursor, labels, layout, anchor } = timeline;
  if (!cursor) return step(1, false);
  const inside = labels.lineage(labels.owners[anchor]).includes(cursor.index)
    ? anchor
    : (layout.byInstance[cursor.index]?.first ?? anchor);
  const lineage = labels.lineage(labels.owners[inside]);
  const index = outwards
    ? labels.holder(cursor)
    : cursor.kind === "box"
      ? (lineage[lineage.indexOf(cursor.index) - 1] ?? NOBODY)
      : NOBODY;
  if (index >= 0) timeline.moveTo({ kind: "box", index });
  else if (!outwards) timeline.moveTo({ kind: "event", index: cursor.kind === "box" ? inside : anchor });
}

/** @param {number} steps */
function pickSession(steps) {
  const picker = element("sessions", HTMLSelectElement);
  if (picker.options[picker.selectedIndex + steps]) {
    picker.selectedIndex += steps;
    picker.dispatchEvent(new Event("change"));
  }
}

addCommands([
  { keys: ["ArrowLeft"], help: "The event or box before; with Shift, select", run: (key) => step(-1, key.shiftKey) },
  { keys: ["ArrowRight"], help: "The event or box after; with Shift, select", run: (key) => step(1, key.shiftKey) },
  { keys: ["ArrowUp"], help: "The box around this", run: () => climb(true) },
  { keys: ["ArrowDown"], help: "Back inside the box", run: () => climb(false) },
  { keys: ["Home"], help: "The first", run: (key) => step(-Infinity, key.shiftKey) },
  { keys: ["End"], help: "The last", run: (key) => step(Infinity, key.shiftKey) },
  { keys: ["+", "="], help: "Zoom in", button: "zoom-in", run: () => timeline.zoomBy(1.5) },
  { keys: ["-"], help: "Zoom out", button: "zoom-out", run: () => timeline.zoomBy(1 / 1.5) },
  { keys: ["0"], help: "Fit the whole session", button: "fit", run: () => timeline.zoomBy(0) },
  { keys: ["1"], help: "Zoom to read the events", run: () => timeline.zoomBy(READING_ZOOM / timeline.zoom) },
  { keys: ["["], help: "The session before", run: () => pickSession(-1) },
  { keys: ["]"], help: "The session after", run: () => pickSession(1) },
  { keys: ["?"], help: "This list", button: "show-keys", run: () => element("keys", HTMLDialogElement).showModal() },
]);

document.addEventListener("keydown", (key) => {
  const isElsewhere = key.target instanceof HTMLSelectElement || document.querySelector("dialog[open]");
  const isButtons =
    [" ", "Enter"].includes(key.key) &&
    (key.target instanceof HTMLButtonElement || key.target instanceof HTMLInputElement);
  const own = key.key === " " ? "Space" : key.key.length === 1 ? key.key.toUpperCase() : key.key;
  const held = key.ctrlKey || key.metaKey ? `Ctrl+${key.shiftKey ? "Shift+" : ""}` : key.altKey ? "Alt+" : "";
  const command = commands.find(({ keys }) => keys.includes(held + own));
  if (command && !isElsewhere && !isButtons) {
    key.preventDefault();
    command.run(key);
  }
});

element("keys", HTMLDialogElement).addEventListener("click", () => element("keys", HTMLDialogElement).close());

for (const [id, setting] of /** @type {const} */ ([
  ["fold", "fold"],
  ["scale", "toScale"],
])) {
  const checkbox = element(id, HTMLInputElement);
  checkbox.addEventListener("change", () => {
    const { layout, scroller } = timeline;
    const leftmost = layout.positions
      .slice(layout.firstAfter(scroller.scrollLeft / timeline.zoom))
      .find((position) => timeline.labels.owners[position] >= 0);
    timeline.view[setting] = checkbox.checked;
    timeline.show(timeline.labels);
    scroller.scrollLeft = timeline.layout.columns[leftmost ?? 0] * timeline.zoom;
  });
}

timeline.scroller.addEventListener(
  "wheel",
  (wheel) => {
    const { scroller } = timeline;
    if (wheel.ctrlKey || wheel.metaKey)
      timeline.zoomBy(Math.exp(-Math.max(-50, Math.min(wheel.deltaY, 50)) / 150), wheel.offsetX);
    else if (scroller.scrollHeight <= scroller.clientHeight && !wheel.deltaX) scroller.scrollLeft += wheel.deltaY;
    else return;
    wheel.preventDefault();
  },
  { passive: false },
);

timeline.canvas.addEventListener("pointermove", (pointer) => {
  const details = element("details", HTMLDivElement);
  const thing = pointer.buttons ? undefined : timeline.layout.thingAt(...timeline.pointOf(pointer));
  details.hidden = !thing;
  if (!thing) return;
  details.replaceChildren(fillTable(document.createElement("table"), timeline.describe(thing)));
  const fitting = (/** @type {number} */ at, /** @type {number} */ size, /** @type {number} */ room) =>
    Math.max(0, at + size + 24 > room ? at - size - 12 : at + 16);
  details.style.left = "0";
  details.style.left = `${fitting(pointer.clientX, details.offsetWidth, innerWidth)}px`;
  details.style.top = `${fitting(pointer.clientY, details.offsetHeight, innerHeight)}px`;
});

timeline.canvas.addEventListener("pointerleave", () => (element("details", HTMLDivElement).hidden = true));
