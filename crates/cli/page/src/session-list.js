// The list of sessions, with what each holds.

import { counted, element, make, swatch } from "#page/dom";
import { clockOf, tally } from "#page/session";

/** @import {View} from "#page/view" */

/** How many sessions are listed at first, and how many more each time. */
const PAGE = 200;

export class SessionList {
  /**
   * @param {View} view
   * @param {(number: number, task: string | undefined) => unknown} open opens a session, at a task if one is given
   */
  constructor(view, open) {
    this.view = view;
    this.open = open;
    this.dialog = element("session-list", HTMLDialogElement);
    this.search = element("session-search", HTMLInputElement);
    this.body = element("session-rows", HTMLTableSectionElement);
    /** The task that a session must have. @type {string | undefined} */
    this.task = undefined;
    this.most = PAGE;
    this.search.addEventListener("input", () => this.fillRows());
    element("more-sessions", HTMLButtonElement).addEventListener("click", () => {
      this.most += PAGE;
      this.fillRows();
    });
    this.dialog.addEventListener("keydown", (key) => this.press(key));
    view.on(["sessions"], () => this.dialog.open && this.fillRows());
    view.on(["sessions", "session"], () => {
      const title = view.titles[view.number] ?? "No sessions";
      element("sessions", HTMLButtonElement).textContent = title;
      element("session-place", HTMLSpanElement).textContent = `${view.number + 1} of ${view.titles.length}`;
      document.title = `${title} – behaviorc`;
    });
  }

  show() {
    this.fillTasks();
    this.fillRows();
    this.dialog.showModal();
    this.search.select();
    this.body.querySelector(".current")?.scrollIntoView({ block: "nearest" });
  }

  /** @param {KeyboardEvent} key */
  press(key) {
    const buttons = [...this.body.querySelectorAll("button")];
    const at = buttons.findIndex((button) => button === document.activeElement);
    if (key.key === "ArrowDown") buttons[at + 1]?.focus();
    else if (key.key === "ArrowUp") (buttons[at - 1] ?? this.search).focus();
    else if (key.key === "Enter" && key.target === this.search) buttons[0]?.click();
    else return;
    key.preventDefault();
  }

  fillTasks() {
    const sessions = tally(this.view.summaries.flatMap(({ tasks }) => tasks.map(([task]) => task)));
    const buttons = [...sessions].map(([task, count]) => {
      const button = make("button", { title: `In ${counted(count, "session")}` }, ...this.chip(task, count));
      button.ariaPressed = String(task === this.task);
      button.onclick = () => {
        this.task = task === this.task ? undefined : task;
        for (const other of buttons) other.ariaPressed = String(other === button && task === this.task);
        this.fillRows();
      };
      return button;
    });
    element("session-tasks", HTMLDivElement).replaceChildren(...buttons);
  }

  /**
   * @param {string} task
   * @param {number} count
   */
  chip(task, count) {
    const { fill, edge } = this.view.palette.task(task);
    return [swatch(fill, edge), `${task} ${count}`];
  }

  fillRows() {
    const { summaries, titles, number: current } = this.view;
    const words = this.search.value.toLowerCase().split(/\s+/);
    const found = [...summaries.keys()].filter((number) => {
      const { tasks, state = "", hasDraft } = summaries[number];
      const names = tasks.map(([task]) => task);
      const text = [titles[number], state, hasDraft ? "draft" : "", ...names].join(" ").toLowerCase();
      return (this.task === undefined || names.includes(this.task)) && words.every((word) => text.includes(word));
    });
    const listed = found.filter((number, rank) => rank < this.most || number === current);
    this.body.replaceChildren(...listed.map((number) => this.row(number)));
    element("more-sessions", HTMLButtonElement).hidden = listed.length === found.length;
    element("sessions-found", HTMLSpanElement).textContent = `${found.length} of ${counted(titles.length, "session")}`;
  }

  /** @param {number} number */
  row(number) {
    const { file, events, seconds, actors, tasks, state, hasDraft } = this.view.summaries[number];
    const cells = [
      [make("button", { title: file }, this.view.titles[number])],
      [events.toLocaleString("en")],
      [seconds === null ? "" : clockOf(seconds).slice(0, -2)],
      [String(actors)],
      [[state, hasDraft && "draft"].filter(Boolean).join(", ")],
      tasks.map(([task, count]) => make("span", { className: "chip" }, ...this.chip(task, count))),
    ];
    const onclick = () => {
      this.dialog.close();
      this.open(number, this.task);
    };
    const className = number === this.view.number ? "current" : "";
    return make("tr", { className, onclick }, ...cells.map((contents) => make("td", {}, ...contents)));
  }
}
