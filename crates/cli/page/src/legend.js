// The tasks, players and verbs, each with its colour and its count. A tick shows or hides one, and its name shows it alone.

import { element, make, swatch } from "#page/dom";
import { Choice, FACETS } from "#page/filters";
import { NOISE, UNLABELLED, wordsFor } from "#page/reading";
import { tally } from "#page/session";

/** @import {Facet} from "#page/filters" */
/** @import {View} from "#page/view" */

const TITLES = { task: "Tasks", actor: "Players", verb: "Verbs" };

/** How many entries a list has, until all are asked for. */
const MOST = 40;

export class Legend {
  /**
   * @param {View} view
   * @param {(task: string) => unknown} findNext
   */
  constructor(view, findNext) {
    this.view = view;
    this.findNext = findNext;
    this.panel = element("legend", HTMLElement);
    /** @type {Set<Facet>} */
    this.whole = new Set();
    view.on(["sessions", "content"], () => this.refresh());
  }

  refresh() {
    const focused = document.activeElement?.id ?? "";
    const hadFocus = this.panel.contains(document.activeElement);
    this.panel.replaceChildren(...FACETS.map((facet) => this.section(facet)));
    if (hadFocus) document.getElementById(focused)?.focus();
  }

  /**
   * A name that a filter mentions is there even if this session lacks it, so that it can be taken off.
   * @param {Facet} facet
   */
  countsOf(facet) {
    const { session, reading, settings } = this.view;
    /** @type {Map<string, number>} */
    let counts = new Map(facet === "actor" ? session.actors : session.verbs);
    if (facet === "task") {
      const own = tally(reading.instances.filter(({ size }) => size).map(({ task }) => task));
      counts = new Map(this.view.taskNames().map((task) => [task, own.get(task) ?? 0]));
      const loose = reading.holders.filter((holders) => !holders.length).length;
      if (reading.unknown.size) counts.set(UNLABELLED, reading.unknown.size);
      if (loose > reading.unknown.size) counts.set(NOISE, loose - reading.unknown.size);
    }
    for (const name of settings.filters[facet].names) counts.set(name, counts.get(name) ?? 0);
    return [...counts];
  }

  /** @param {Facet} facet */
  section(facet) {
    const choice = this.view.settings.filters[facet];
    const showAll = () => this.view.filter({ [facet]: new Choice() });
    const all = make("button", { id: `all-${facet}`, hidden: choice.showsAll, onclick: showAll }, "show all");
    const counts = this.countsOf(facet);
    const listed = counts.filter(([name], rank) => rank < MOST || this.whole.has(facet) || choice.names.has(name));
    const section = make("section", { id: `${facet}s` }, make("h2", {}, TITLES[facet], all));
    for (const [rank, [name, count]] of listed.entries()) section.append(this.entry(facet, name, count, rank));
    if (listed.length < counts.length) {
      const listAll = () => {
        this.whole.add(facet);
        this.refresh();
      };
      section.append(make("button", { className: "more", onclick: listAll }, `${counts.length - listed.length} more`));
    }
    return section;
  }

  /**
   * @param {Facet} facet
   * @param {string} name
   * @param {number} count
   * @param {number} rank
   */
  entry(facet, name, count, rank) {
    const { view } = this;
    const choice = view.settings.filters[facet];
    const words = facet === "task" ? wordsFor(name) : name || "no actor";
    const isTask = facet === "task" && name !== NOISE && name !== UNLABELLED;
    const tick = make("input", {
      id: `tick-${facet}-${rank}`,
      type: "checkbox",
      checked: choice.shows(name),
      ariaLabel: `Show ${words}`,
      onchange: () => view.filter({ [facet]: choice.toggled(name) }),
    });
    const alone = make("button", {
      id: `only-${facet}-${rank}`,
      className: "name",
      textContent: words,
      title: choice.sole === name ? "Show all again" : `Show only ${words}`,
      onclick: () => view.filter({ [facet]: choice.sole === name ? new Choice() : new Choice(true, [name]) }),
    });
    const entry = make("div", { className: "entry" });
    entry.append(tick, alone, make("span", {}, count.toLocaleString("en")));
    if (facet === "actor") tick.after(swatch(view.palette.actor(name)));
    if (isTask) {
      const { fill, edge } = view.palette.task(name);
      tick.after(swatch(fill, edge));
      const title = `Next ${name}, in any session`;
      const onclick = () => this.findNext(name);
      entry.append(make("button", { id: `next-${rank}`, title, ariaLabel: title, onclick }, "›"));
    }
    return entry;
  }
}
