// All that is known of one thing: in a box beside the pointer, and in the footer for the cursor.

import { element, fillTable } from "#page/dom";
import { thingAt } from "#page/geometry";
import { wordsFor } from "#page/reading";

/** @import {Thing} from "#page/reading" */
/** @import {Timeline} from "#page/timeline" */
/** @import {View} from "#page/view" */

/** @param {Timeline} timeline */
export function showDetails(timeline) {
  const { view, canvas } = timeline;
  const box = element("details", HTMLTableElement);
  const hide = () => (box.hidden = true);
  canvas.addEventListener("pointermove", (pointer) => {
    const thing = pointer.buttons ? undefined : thingAt(view, ...timeline.pointOf(pointer));
    box.hidden = !thing;
    if (!thing) return;
    fillTable(box, describe(view, thing));
    box.style.left = "0";
    box.style.left = `${beside(pointer.clientX, box.offsetWidth, innerWidth)}px`;
    box.style.top = `${beside(pointer.clientY, box.offsetHeight, innerHeight)}px`;
  });
  canvas.addEventListener("pointerleave", hide);
  view.on(["content", "camera"], hide);

  view.on(["selection"], () => {
    const { cursor, event, box: boxes } = view.selection;
    const parts = cursor ? describe(view, cursor).map(([name, value]) => `${name} ${value}`) : [];
    if (event.size + boxes.size > 1) parts.unshift(`${event.size + boxes.size} selected`);
    element("status", HTMLSpanElement).textContent =
      parts.join(" · ") || "Click anything to choose it. Ctrl and the wheel zoom, and ? lists the keys.";
  });
}

/**
 * Where something of that `size` goes, to be near `at` and within `room`.
 * @param {number} at
 * @param {number} size
 * @param {number} room
 */
function beside(at, size, room) {
  return Math.max(0, at + size + 24 > room ? at - size - 12 : at + 16);
}

/**
 * Each detail, after its name.
 * @param {View} view
 * @param {Thing} thing
 */
function describe({ session, reading }, { kind, index }) {
  let details;
  if (kind === "box") {
    const instance = reading.instances[index];
    details = [
      ["task", reading.path(index)],
      ["with", instance.arguments.join(", ")],
      ["from", `${session.clock(instance.first)} to ${session.clock(instance.last)}`],
      ["events", String(instance.size)],
    ];
  } else {
    const { line, actor, verb, object, target, text, act, fields } = session.events[index];
    const tasks = reading.holders[index].map((holder) => reading.path(holder));
    details = [
      ...Object.entries({ time: session.clock(index), actor, action: verb, object, target, text }),
      ["act", reading.acts?.[index] ?? act],
      ["guessed act", reading.acts?.[index] ? "" : (reading.guesses?.[index] ?? "")],
      ...fields,
      ["task", tasks.join(", ") || wordsFor(reading.stateOf(index))],
      ["line", String(line)],
    ];
  }
  return details.filter(([, value]) => value);
}
