// The timeline as an editor, talking to `behaviorc annotate`.

import { App } from "#page/app";
import { showBanners } from "#page/banners";
import { Desk, reporting } from "#page/desk";
import { element } from "#page/dom";
import { dragFrom } from "#page/dragging";
import { Editor } from "#page/editor";
import { View } from "#page/view";

const view = new View();
const desk = new Desk(view, refresh);
const editor = new Editor(desk);
export const app = new App(view, (number) => desk.open(number));

function refresh() {
  const { work } = desk;
  const enabled = {
    undo: work?.past.length,
    redo: work?.future.length,
    save: work,
    finish: work,
    relearn: !desk.isLearning,
  };
  for (const [id, isEnabled] of Object.entries(enabled)) element(id, HTMLButtonElement).disabled = !isEnabled;
  element("finish", HTMLButtonElement).textContent = work?.labels.isFinished ? "Reopen" : "Finish";
  element("save", HTMLButtonElement).className = work && work.labels !== work.saved ? "urged" : "";
  showBanners(desk);
}

const undo = () => desk.edit((work) => work.travel(work.past, work.future));
const redo = () => desk.edit((work) => work.travel(work.future, work.past));

app.commands.add([
  { keys: ["B", "Enter"], help: "Box the selected events or boxes as a task", button: "box", run: () => editor.box() },
  { keys: ["R"], help: "Rename the box", button: "rename", run: () => editor.rename() },
  {
    keys: ["J"],
    help: "Move what is selected into the box that was selected last",
    button: "join",
    run: () => editor.join(),
  },
  {
    keys: ["Delete", "Backspace"],
    help: "Take the box away, or call the events noise",
    button: "remove",
    run: () => editor.remove(),
  },
  { keys: ["U"], help: "Take the events' labels off", run: () => editor.unlabel() },
  {
    keys: ["Alt+ArrowUp"],
    help: "Move to the lane above; or select, and drag onto a box",
    run: () => editor.shift(-1),
  },
  { keys: ["Alt+ArrowDown"], help: "Move to the lane below", run: () => editor.shift(1) },
  {
    keys: ["A"],
    help: "Set the utterance's dialogue act; with Shift, accept the guessed ones",
    button: "act",
    run: (key) => (key.shiftKey ? editor.acceptGuesses() : editor.setAct()),
  },
  { keys: ["Ctrl+Z"], help: "Undo", button: "undo", run: undo },
  { keys: ["Ctrl+Y", "Ctrl+Shift+Z"], help: "Redo", button: "redo", run: redo },
  { keys: ["Ctrl+S"], help: "Save into the log", button: "save", anywhere: true, run: () => desk.save() },
  {
    keys: ["Ctrl+Enter"],
    help: "Finish the session and save it: what has no label is noise. Again, to reopen it",
    button: "finish",
    run: () => editor.finish(),
  },
  {
    keys: ["L"],
    help: "Learn from the saved labels, and open the least certain session",
    button: "relearn",
    run: () => desk.relearn((number) => app.open(number)),
  },
]);
app.gestures.dragFrom = (down) => dragFrom(down, app.timeline, desk);
app.gestures.doubleClick = () => editor.rename();
addEventListener("beforeunload", (leaving) => desk.outbox.isAtRisk && leaving.preventDefault());

element("editing", HTMLDivElement).hidden = false;
element("instances-panel", HTMLDetailsElement).open = false;
desk.server.watch();
reporting(async () => app.start(await desk.list()));
