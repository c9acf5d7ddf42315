// The controls in the header, the counts beside them, and the word for when there is nothing to show.

import { counted, element } from "#page/dom";
import { noFilters } from "#page/filters";
import { stepEvents } from "#page/navigation";

/** @import {View} from "#page/view" */

/** @param {View} view */
export function showToolbar(view) {
  const search = element("search", HTMLInputElement);
  const scale = element("scale", HTMLInputElement);
  const byPlayer = element("by-player", HTMLInputElement);
  search.addEventListener("input", () => view.filter({ search: search.value }));
  search.addEventListener("keydown", (key) => {
    if (key.key === "Escape") view.filter({ search: "" });
    else if (key.key === "Enter") stepEvents(view, key.shiftKey ? -1 : 1, false);
    else return;
    key.preventDefault();
    view.reveal();
    element("events", HTMLDivElement).focus();
  });
  scale.addEventListener("change", () => view.adjust({ toScale: scale.checked }));
  byPlayer.addEventListener("change", () => view.adjust({ grouping: byPlayer.checked ? "player" : "layer" }));
  element("unfilter", HTMLButtonElement).addEventListener("click", () => view.filter(noFilters()));

  view.on(["sessions", "content"], () => {
    const { settings, session, shown, summaries } = view;
    if (search.value !== settings.filters.search) search.value = settings.filters.search;
    scale.checked = settings.toScale;
    scale.disabled = !session.timed;
    byPlayer.checked = settings.grouping === "player";
    element("summary", HTMLSpanElement).textContent = view.number < 0 ? "" : summaryOf(view);

    let word = "";
    if (!summaries.length) word = "These logs have no events.";
    else if (view.number >= 0 && !session.events.length) word = "This session has no events.";
    else if (view.number >= 0 && !shown.events.length) word = "The filters hide every event of this session.";
    element("empty", HTMLDivElement).hidden = !word;
    element("empty-word", HTMLParagraphElement).textContent = word;
    element("unfilter", HTMLButtonElement).hidden = !session.events.length;
  });
}

/** @param {View} view */
function summaryOf({ session, reading, shown }) {
  const loose = reading.holders.filter((holders) => !holders.length).length;
  const hidden = session.events.length - shown.events.length;
  const counts = [
    counted(session.events.length, "event"),
    counted(reading.instances.filter(({ size }) => size).length, "task"),
    `${(loose - reading.unknown.size).toLocaleString("en")} set aside`,
  ];
  if (reading.unknown.size) counts.push(`${reading.unknown.size.toLocaleString("en")} not labelled`);
  if (hidden) counts.push(`${hidden.toLocaleString("en")} hidden`);
  return counts.join(", ");
}
