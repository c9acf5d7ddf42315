// Puts together what the viewer and the annotator share, and gives it its keys.

import { Address } from "#page/address";
import { CARD } from "#page/camera";
import { Commands } from "#page/commands";
import { showDetails } from "#page/details";
import { element } from "#page/dom";
import { EventList } from "#page/event-list";
import { Gestures } from "#page/gestures";
import { Legend } from "#page/legend";
import { chosenTask, climbIn, climbOut, goToNext, step, stepEvents } from "#page/navigation";
import { say } from "#page/notices";
import { showOverview } from "#page/overview";
import { NOISE } from "#page/reading";
import { SessionList } from "#page/session-list";
import { TaskList } from "#page/task-list";
import { Timeline } from "#page/timeline";
import { showToolbar } from "#page/toolbar";

/** @import {Command} from "#page/commands" */
/** @import {Summary} from "#page/session" */
/** @import {View} from "#page/view" */

export class App {
  /**
   * @param {View} view
   * @param {(number: number) => Promise<boolean>} load opens a session in `view`, unless something prevents that
   */
  constructor(view, load) {
    this.view = view;
    this.load = load;
    /** The session that was last asked for. It may still be on its way. */
    this.wanted = -1;
    this.timeline = new Timeline(view);
    this.gestures = new Gestures(this.timeline);
    this.events = new EventList(view);
    this.tasks = new TaskList(view);
    this.legend = new Legend(view, (task) => this.findNext(task, 1));
    this.sessions = new SessionList(view, (number, task) => this.openAt(number, task));
    this.address = new Address(view, (number) => this.open(number));
    this.commands = new Commands(this.timeline.canvas);
    showOverview(view);
    showDetails(this.timeline);
    showToolbar(view);
    this.commands.add([...this.findingCommands(), ...this.cursorCommands(), ...this.cameraCommands()]);
  }

  /** @param {Summary[]} summaries */
  async start(summaries) {
    this.view.list(summaries);
    this.timeline.canvas.focus();
    if (summaries.length && !(await this.address.follow())) say("The address names a session that is not here.", true);
  }

  /** @param {number} number */
  async open(number) {
    if (!this.view.summaries[number]) return false;
    this.wanted = number;
    const isOpen = await this.load(number);
    if (this.wanted === number) this.wanted = this.view.number;
    return isOpen;
  }

  /**
   * Opens a session, at its first instance of `task` or, going backwards, its last.
   * @param {number} number
   * @param {string | undefined} task
   */
  async openAt(number, task, direction = 1) {
    if (number !== this.view.number && !(await this.open(number))) return;
    if (task === undefined) return;
    this.view.selectNothing();
    goToNext(this.view, task, direction);
  }

  /**
   * Goes to the next instance of `task`, in this session or the next that has one, and round again from the first.
   * @param {string | undefined} task
   * @param {number} direction
   */
  async findNext(task, direction) {
    if (task === undefined) return say("Choose a task first.");
    if (goToNext(this.view, task, direction)) return;
    const { summaries, number, reading } = this.view;
    for (let steps = 1; steps <= summaries.length; steps++) {
      const next = (number + direction * steps + summaries.length) % summaries.length;
      const hasIt =
        next === number
          ? reading.instances.some((instance) => instance.task === task && instance.size)
          : summaries[next].tasks.some(([name]) => name === task);
      if (hasIt) return this.openAt(next, task, direction);
    }
    say(`No session has a ${task}.`);
  }

  /** @returns {Command[]} */
  findingCommands() {
    const { view } = this;
    const foldNoise = () => view.filter({ task: view.settings.filters.task.toggled(NOISE) });
    return [
      { keys: ["S"], help: "List the sessions", button: "sessions", run: () => this.sessions.show() },
      { keys: ["["], help: "The session before", button: "session-before", run: () => this.open(this.wanted - 1) },
      { keys: ["]"], help: "The session after", button: "session-after", run: () => this.open(this.wanted + 1) },
      { keys: ["/", "Ctrl+F"], help: "Search this session", run: () => element("search", HTMLInputElement).select() },
      {
        keys: ["N"],
        help: "The next instance of the chosen task, in any session; with Shift, the one before",
        run: (key) => this.findNext(chosenTask(view), key.shiftKey ? -1 : 1),
      },
      { keys: ["F"], help: "Fold the noise away, or show it", run: foldNoise },
      {
        keys: ["?"],
        help: "List the keys",
        button: "show-keys",
        run: () => element("keys", HTMLDialogElement).showModal(),
      },
    ];
  }

  /** @returns {Command[]} */
  cursorCommands() {
    const { view } = this;
    /**
     * @param {number} direction
     * @param {KeyboardEvent | MouseEvent} key
     */
    const upOrDown = (direction, key) => {
      if (key.target === this.events.scroller) stepEvents(view, direction, key.shiftKey);
      else if (key.target === this.tasks.scroller) this.tasks.step(direction);
      else if (direction < 0) climbOut(view);
      else climbIn(view);
    };
    const toggle = () => {
      if (view.selection.cursor) view.selection.toggle(view.selection.cursor);
      view.tell("selection");
    };
    return [
      {
        keys: ["ArrowLeft"],
        help: "The event or box before; with Shift, select",
        run: (key) => step(view, -1, key.shiftKey),
      },
      {
        keys: ["ArrowRight"],
        help: "The event or box after; with Shift, select",
        run: (key) => step(view, 1, key.shiftKey),
      },
      { keys: ["ArrowUp"], help: "The box around this; in a list, the row above", run: (key) => upOrDown(-1, key) },
      { keys: ["ArrowDown"], help: "Back inside the box; in a list, the row below", run: (key) => upOrDown(1, key) },
      { keys: ["Home"], help: "The first", run: (key) => step(view, -Infinity, key.shiftKey) },
      { keys: ["End"], help: "The last", run: (key) => step(view, Infinity, key.shiftKey) },
      { keys: ["Space"], help: "Select this, or let it go; also Ctrl+click and Shift+click", run: toggle },
      { keys: ["Escape"], help: "Choose nothing", run: () => view.selectNothing() },
    ];
  }

  /** @returns {Command[]} */
  cameraCommands() {
    const { view } = this;
    /** Pans by a share of what is in sight. @type {(across: number, down: number) => () => void} */
    const pan = (across, down) => () => view.look((camera) => camera.pan(across * camera.width, down * camera.height));
    /** Zooms on what is chosen, or else on the middle. @param {number} factor */
    const zoom = (factor) => {
      const { camera } = view;
      const [from, to] = view.extentOf(view.selection.chosen())?.[0] ?? [camera.left, camera.left + camera.span];
      camera.zoom(factor);
      view.look(() => camera.show((from + to - camera.span) / 2, camera.span));
    };
    return [
      { keys: ["Z"], help: "Zoom to what is chosen", button: "zoom-chosen", run: () => view.zoomToChosen() },
      { keys: ["+", "="], help: "Zoom in; also Ctrl and the wheel", button: "zoom-in", run: () => zoom(1.5) },
      { keys: ["-"], help: "Zoom out", button: "zoom-out", run: () => zoom(1 / 1.5) },
      {
        keys: ["0"],
        help: "Fit the whole session",
        button: "fit",
        run: () => view.look((camera) => camera.showPlaces()),
      },
      { keys: ["1"], help: "Zoom to read the events", run: () => zoom(CARD / view.axis.pitch / view.camera.scale) },
      { keys: ["PageUp", "Ctrl+ArrowLeft"], help: "Pan left; also the wheel, or a drag", run: pan(-0.5, 0) },
      { keys: ["PageDown", "Ctrl+ArrowRight"], help: "Pan right", run: pan(0.5, 0) },
      { keys: ["Ctrl+ArrowUp"], help: "Pan up", run: pan(0, -0.5) },
      { keys: ["Ctrl+ArrowDown"], help: "Pan down", run: pan(0, 0.5) },
    ];
  }
}
