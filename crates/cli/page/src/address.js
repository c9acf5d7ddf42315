// The place, kept after the `#` of the page's address, so that a link, a reload and Back all return to it.

import { Choice, FACETS, noFilters } from "#page/filters";

/** @import {View} from "#page/view" */

/** What changes at every pan and step. A change to anything else is a new entry in the browser's history. */
const MINOR = ["see", "top", "event", "search"];

/** Browsers refuse a page that changes its address many times a second. */
const DELAY = 200;

export class Address {
  /**
   * @param {View} view
   * @param {(number: number) => Promise<boolean>} open
   */
  constructor(view, open) {
    this.view = view;
    this.open = open;
    /** How many addresses are being followed. */
    this.following = 0;
    /** The address as it was last written. */
    this.written = new URLSearchParams();
    this.timer = 0;
    view.on(["content", "selection", "camera"], () => this.note());
    addEventListener("popstate", () => this.follow());
    addEventListener("beforeunload", () => this.write());
  }

  /** A jump is written at once, so that it is there even if the page is left at once. */
  note() {
    clearTimeout(this.timer);
    if (this.following || this.view.number < 0) return;
    if (majorPart(this.ofView()) !== majorPart(this.written)) queueMicrotask(() => this.write());
    else this.timer = setTimeout(() => this.write(), DELAY);
  }

  write() {
    const place = this.ofView();
    if (this.following || this.view.number < 0 || `#${place}` === location.hash) return;
    const isJump = this.written.has("session") && majorPart(place) !== majorPart(this.written);
    this.written = place;
    try {
      history[isJump ? "pushState" : "replaceState"](null, "", `#${place}`);
    } catch {
      // A page in a notebook's frame has no address of its own.
    }
  }

  ofView() {
    const { titles, number, settings, camera, selection } = this.view;
    const place = new URLSearchParams({ session: titles[number] });
    for (const facet of FACETS) {
      const { isOnly, names } = settings.filters[facet];
      if (isOnly && !names.size) place.set(`none-${facet}`, "1");
      for (const name of names) place.append(`${isOnly ? "only" : "hide"}-${facet}`, name);
    }
    if (settings.filters.search) place.set("search", settings.filters.search);
    if (settings.grouping !== "layer") place.set("lanes", settings.grouping);
    if (settings.toScale) place.set("scale", "time");
    if (this.view.focus >= 0) place.set("box", String(this.view.focus));
    if (selection.cursor?.kind === "event") place.set("event", String(selection.cursor.index));
    if (!camera.isFitted) place.set("see", camera.places.map((own) => Number(own.toFixed(3))).join("-"));
    if (camera.top) place.set("top", camera.top.toFixed(1));
    return place;
  }

  /** Shows what the address says. False if it names a session that is not here. */
  async follow() {
    const { view } = this;
    const place = new URLSearchParams(location.hash.slice(1));
    const named = view.titles.indexOf(place.get("session") ?? view.titles[0]);
    const number = Math.max(named, 0);
    clearTimeout(this.timer);
    this.following++;
    const isOpen = number === view.number || (await this.open(number));
    if (isOpen) this.apply(named < 0 ? new URLSearchParams() : place);
    this.following--;
    this.written = new URLSearchParams();
    this.write();
    if (view.number >= 0) this.written = this.ofView();
    return named >= 0;
  }

  /** @param {URLSearchParams} place */
  apply(place) {
    const { view } = this;
    const filters = { ...noFilters(), search: place.get("search") ?? "" };
    for (const facet of FACETS) {
      const isOnly = place.has(`only-${facet}`) || place.has(`none-${facet}`);
      filters[facet] = new Choice(isOnly, place.getAll(`${isOnly ? "only" : "hide"}-${facet}`));
    }
    const grouping = place.get("lanes") === "player" ? "player" : "layer";
    view.adjust({ filters, grouping, toScale: place.has("scale") });
    view.selectNothing();
    for (const kind of /** @type {const} */ (["box", "event"])) {
      const thing = { kind, index: Number(place.get(kind) ?? NaN) };
      if (view.shows(thing)) view.moveTo(thing);
    }
    const [from, to] = (place.get("see") ?? "").split("-").map(Number);
    view.look((camera) => {
      camera.top = Number(place.get("top")) || 0;
      camera.showPlaces(from < to && Number.isFinite(to) ? [from, to] : undefined);
    });
  }
}

/** @param {URLSearchParams} place */
function majorPart(place) {
  return JSON.stringify([...place].filter(([name]) => !MINOR.includes(name)));
}
