// The timeline as an editor, talking to `behaviorc annotate`.

/** How many events either side of a box still count as its lane. */
const LANE_REACH = 12;

class Editor {
  constructor() {
    this.picker = element("sessions", HTMLSelectElement);
    /** The open session's number, and what the server called its state. */
    this.number = -1;
    this.revision = "";
    /** @type {Labels[]} */
    this.past = [];
    /** @type {Labels[]} */
    this.future = [];
    /** The labels as they were opened or last saved. */
    this.saved = timeline.labels;
    /** Whether those are a pack's, and not in the file. */
    this.isProposed = false;
    /** @type {{tasks: string[], acts: string[]}} */
    this.known = { tasks: [], acts: [] };
  }

  get isDirty() {
    return timeline.labels !== this.saved;
  }

  /**
   * Asks the server. A failure is shown, and gives `undefined`.
   * @param {string} path
   * @param {object} [body]
   */
  async request(path, body) {
    try {
      const response = await fetch(path, body && { method: "POST", body: JSON.stringify(body) });
      const answer = await response.json();
      if (response.ok) return answer;
      this.say(answer.error, true);
    } catch {
      this.say("behaviorc annotate does not answer. Your work is still in this page.", true);
    }
    return undefined;
  }

  /** @param {string} text */
  say(text, isFailure = false) {
    const message = element("message", HTMLSpanElement);
    [message.textContent, message.className] = [text, isFailure ? "failure" : ""];
  }

  async list() {
    /** @type {{sessions: {name: string, annotated: boolean}[], tasks: string[], acts: string[]} | undefined} */
    const answer = await this.request("sessions");
    if (!answer) return;
    this.known = answer;
    this.picker.replaceChildren(
      ...answer.sessions.map(({ name, annotated }) => new Option(annotated ? `✓ ${name}` : name)),
    );
    this.picker.selectedIndex = this.number;
  }

  /** @param {number} number */
  async open(number) {
    const answer =
      this.isDirty && !confirm("This session has changes that are not saved. Leave it?")
        ? undefined
        : await this.request(`sessions/${number}`);
    if (answer) {
      timeline.open(answer.session);
      [this.number, this.revision, this.isProposed] = [number, answer.revision, answer.proposed];
      [this.past, this.future, this.saved] = [[], [], timeline.labels];
      history.replaceState(null, "", `#${number}`);
      this.say(answer.proposed ? "This is the pack's reading. Correct it, and save." : "");
    }
    this.picker.selectedIndex = this.number;
    this.refresh();
    timeline.scroller.focus();
    return Boolean(answer);
  }

  refresh() {
    const enabled = { undo: this.past.length > 0, redo: this.future.length > 0, save: this.isDirty || this.isProposed };
    Object.entries(enabled).forEach(([id, isEnabled]) => (element(id, HTMLButtonElement).disabled = !isEnabled));
    if (timeline.cursor) timeline.moveTo(timeline.cursor, false);
  }

  /** @param {Labels} labels */
  change(labels) {
    this.past.push(timeline.labels);
    this.future = [];
    timeline.show(labels);
    this.say("Not saved.");
    this.refresh();
  }

  /**
   * Undoes or redoes.
   * @param {Labels[]} from
   * @param {Labels[]} to
   */
  travel(from, to) {
    const labels = from.pop();
    if (!labels) return;
    to.push(timeline.labels);
    timeline.show(labels);
    this.say(this.isDirty ? "Not saved." : "");
    this.refresh();
  }

  /**
   * Asks for a word. `undefined` if the question is dismissed.
   * @param {string} question
   * @param {string} initial
   * @param {string[]} choices
   * @param {(answer: string) => string} objection
   * @returns {Promise<string | undefined>}
   */
  ask(question, initial, choices, objection) {
    const [dialog, input] = [element("ask", HTMLDialogElement), element("answer", HTMLInputElement)];
    const complaint = element("objection", HTMLParagraphElement);
    [element("question", HTMLSpanElement).textContent, input.value, complaint.textContent] = [question, initial, ""];
    element("choices", HTMLDataListElement).replaceChildren(
      ...[...new Set(choices)].filter(Boolean).map((choice) => new Option(choice)),
    );
    dialog.showModal();
    input.select();
    return new Promise((resolve) => {
      dialog.oncancel = () => resolve(undefined);
      input.onkeydown = (key) => {
        if (key.key !== "Enter" || key.isComposing) return;
        key.preventDefault();
        key.stopPropagation();
        complaint.textContent = objection(input.value.trim());
        if (complaint.textContent) return;
        dialog.close();
        resolve(input.value.trim());
      };
    });
  }

  /** @param {string} initial */
  askTask(initial) {
    return this.ask(
      "Task",
      initial,
      [...timeline.labels.instances.map(({ task }) => task), ...this.known.tasks],
      objectionTo,
    );
  }

  async box() {
    const things = timeline.chosen();
    const task = things.length ? await this.askTask("") : this.say("Select some events or boxes first.");
    if (!task) return;
    timeline.select([]);
    this.change(boxed(timeline.labels, things, task));
  }

  async rename() {
    const boxes = timeline
      .chosen()
      .map((thing) => (thing.kind === "box" ? thing.index : timeline.labels.holder(thing)))
      .filter((index) => index >= 0);
    const task = boxes.length
      ? await this.askTask(timeline.labels.instances[boxes[0]].task)
      : this.say("Select a box first.");
    if (!task) return;
    const next = copyOf(timeline.labels);
    boxes.forEach((index) => Object.assign(next.instances[index], { task, arguments: [] }));
    this.change(next);
  }

  async setAct() {
    const lines = timeline.chosen().filter(({ kind, index }) => kind === "event" && timeline.data.events[index][6]);
    if (!lines.length) return this.say("Select an utterance first.");
    const { acts } = timeline.labels;
    const act = await this.ask(
      "Dialogue act, as speech:content:referent",
      acts[lines[0].index],
      [...acts, ...this.known.acts],
      () => "",
    );
    if (act === undefined) return;
    const next = copyOf(timeline.labels);
    lines.forEach(({ index }) => (next.acts[index] = act));
    this.change(next);
  }

  /**
   * Moves what is chosen to the next lane up or down: into a box that is going on about then, or to the noise.
   * @param {number} direction
   */
  shift(direction) {
    const { labels, layout } = timeline;
    const things = timeline.chosen();
    if (!things.length) return;
    const own = things[0].kind === "box" ? layout.byInstance[things[0].index] : undefined;
    const [first, last] = own ? [own.first, own.last] : [things[0].index, things[0].index];
    const distance = (/** @type {Box} */ box) => Math.max(box.first - last, first - box.last, 0);
    const suits = (/** @type {Box} */ box) =>
      own ? box.children.length > 0 && !labels.lineage(box.index).includes(own.index) : box.hasEvents;
    const lanes = layout.boxes
      .filter((box) => suits(box) && distance(box) <= LANE_REACH)
      .sort((a, b) => a.row - b.row || distance(b) - distance(a));
    const order = [...lanes.map((box) => box.index), NOBODY];
    const holder = order[order.indexOf(Math.max(labels.holder(things[0]), NOBODY)) + direction];
    if (holder !== undefined) this.change(moved(labels, things, holder));
  }

  async save() {
    const { labels } = timeline;
    const answer = await this.request(`sessions/${this.number}`, {
      revision: this.revision,
      tasks: taskCells(labels),
      acts: labels.acts,
    });
    if (!answer) return;
    [this.revision, this.saved, this.isProposed] = [answer.revision, labels, false];
    await this.list();
    this.say("Saved.");
    this.refresh();
  }

  async relearn() {
    if (this.isDirty) return this.say("Save this session first, so that it counts.", true);
    this.say("Learning…");
    const answer = await this.request("relearn", {});
    if (!answer) return;
    const learned = `Learned from ${answer.finished} finished ${answer.finished === 1 ? "session" : "sessions"}.`;
    if (answer.next === null) this.say(`${learned} None is left to annotate.`);
    else if (await this.open(answer.next))
      this.say(`${learned} This is the least certain: ${Math.round(100 * answer.doubt)}% of its events are in doubt.`);
  }

  /**
   * A click selects. A drag from a thing moves what is selected, and one from anywhere else selects what it covers.
   * @param {PointerEvent} down
   */
  press(down) {
    const start = timeline.pointOf(down);
    const thing = timeline.layout.thingAt(...start);
    const isHandle =
      thing?.kind === "event" || (thing && start[1] < (timeline.layout.byInstance[thing.index]?.row ?? 0));
    const adds = down.ctrlKey || down.metaKey;
    const { canvas } = timeline;
    let hasMoved = false;
    canvas.setPointerCapture(down.pointerId);
    canvas.onpointermove = (move) => {
      hasMoved ||= Math.hypot(move.clientX - down.clientX, move.clientY - down.clientY) > 5;
      const [column, y] = timeline.pointOf(move);
      canvas.style.cursor = hasMoved && isHandle ? "grabbing" : "";
      if (hasMoved && !isHandle)
        timeline.marquee = [
          [Math.min(start[0], column), Math.max(start[0], column)],
          [Math.min(start[1], y), Math.max(start[1], y)],
        ];
      timeline.redraw();
    };
    canvas.onpointerup = (up) => {
      const { marquee, layout, anchor } = timeline;
      const asEvents = (/** @type {number[]} */ positions) =>
        positions.map((index) => /** @type {Thing} */ ({ kind: "event", index }));
      [canvas.onpointermove, canvas.onpointerup, canvas.style.cursor, timeline.marquee] = [null, null, "", undefined];
      if (marquee)
        return timeline.select([...(adds ? timeline.chosen() : []), ...asEvents(layout.eventsIn(...marquee))]);
      if (!thing) return timeline.select([]);
      if (hasMoved)
        return this.change(
          moved(
            timeline.labels,
            timeline.isSelected(thing) ? timeline.chosen() : [thing],
            layout.boxAt(...timeline.pointOf(up))?.index ?? NOBODY,
          ),
        );
      if (down.shiftKey && thing.kind === "event")
        timeline.select(asEvents(layout.positions.filter((at) => (at - anchor) * (at - thing.index) <= 0)));
      else if (adds) timeline.toggle(thing);
      else timeline.select([thing]);
      timeline.moveTo(thing, false);
    };
  }
}

{
  const editor = new Editor();
  element("editing", HTMLSpanElement).hidden = false;
  addCommands([
    {
      keys: ["Space"],
      help: "Select this, or let it go; also click, Ctrl+click, Shift+click, or drag around",
      run: () => timeline.cursor && timeline.toggle(timeline.cursor),
    },
    { keys: ["Escape"], help: "Select nothing", run: () => timeline.select([]) },
    {
      keys: ["B", "Enter"],
      help: "Box the selected events or boxes as a task",
      button: "box",
      run: () => editor.box(),
    },
    { keys: ["R"], help: "Rename the box", button: "rename", run: () => editor.rename() },
    {
      keys: ["Delete", "Backspace"],
      help: "Take the box away, or make the events noise",
      button: "remove",
      run: () => editor.change(unboxed(timeline.labels, timeline.chosen())),
    },
    { keys: ["Alt+ArrowUp"], help: "Move to the lane above; or drag onto a box", run: () => editor.shift(-1) },
    { keys: ["Alt+ArrowDown"], help: "Move to the lane below", run: () => editor.shift(1) },
    { keys: ["A"], help: "Set the utterance's dialogue act", button: "act", run: () => editor.setAct() },
    { keys: ["Ctrl+Z"], help: "Undo", button: "undo", run: () => editor.travel(editor.past, editor.future) },
    {
      keys: ["Ctrl+Y", "Ctrl+Shift+Z"],
      help: "Redo",
      button: "redo",
      run: () => editor.travel(editor.future, editor.past),
    },
    { keys: ["Ctrl+S"], help: "Save into the log", button: "save", run: () => editor.save() },
    {
      keys: ["L"],
      help: "Learn from the saved sessions, and open the least certain",
      button: "relearn",
      run: () => editor.relearn(),
    },
  ]);
  timeline.canvas.addEventListener("pointerdown", (down) => down.button === 0 && editor.press(down));
  timeline.canvas.addEventListener("dblclick", () => editor.rename());
  editor.picker.addEventListener("change", () => editor.open(editor.picker.selectedIndex));
  addEventListener("beforeunload", (leaving) => editor.isDirty && leaving.preventDefault());
  editor.list().then(() => editor.open(Number(location.hash.slice(1)) || 0));
}
