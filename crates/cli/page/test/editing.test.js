// Making and changing labels.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import {
  annotate,
  answer,
  box,
  clickWith,
  close,
  drag,
  hauling,
  labelsOf,
  launch,
  ofView,
  pointOf,
  press,
  read,
  row,
  run,
  save,
  shows,
  write,
} from "./browser.js";

before(launch);
after(close);

const MORNING = [
  "1,ann,fill,kettle,",
  "2,bob,slice,bread,",
  '3,bob,say,,"tea, please"',
  "4,ann,pour,cup,",
  "5,bob,butter,bread,",
];
const mornings = (sessions) =>
  `session,time,actor,action,object,text\r\n${sessions.flatMap((name) => MORNING.map((own) => `${name},${own}\r\n`)).join("")}`;

const TWO_TASKS =
  "1 ann fill @ tea#1\n2 ann pour @ tea#1\n3 bob slice @ toast#2\n4 bob butter @ toast#2\n5 cat sniff\n";

const selected = (page) =>
  ofView(page, ({ selection }) => selection.things().map(({ kind, index }) => `${kind} ${index}`));

test("two interleaved tasks and a parent are annotated by keyboard, saved, reloaded and learned", async (context) => {
  write("morning.csv", mornings(["mon", "tue"]));
  const page = await annotate(context, "morning.csv");
  await press(page, "ArrowRight Space ArrowRight ArrowRight ArrowRight Space");
  await answer(page, "b", "tea");
  await press(page, "ArrowRight Space Home ArrowRight Space");
  await answer(page, "b", "toast");
  await press(page, "ArrowUp Space ArrowLeft Space");
  await answer(page, "b", "mistake");
  await press(page, "Control+z Space ArrowRight Space");
  await answer(page, "b", "breakfast");
  await press(page, "Control+z Control+y ArrowDown Home ArrowRight ArrowRight");
  await answer(page, "a", "directive:bring:tea");
  await press(page, "Control+Enter");
  await shows(page, "#message", /^Saved\./);

  const [tea, toast] = ["breakfast#3/tea#1", "breakfast#3/toast#2"];
  const cells = [`${tea},`, `${toast},`, ",directive:bring:tea", `${tea},`, `${toast},`];
  const rows = [...MORNING.map((own, at) => `mon,${own},${cells[at]}`), ...MORNING.map((own) => `tue,${own},,`)];
  assert.equal(read("morning.csv"), `session,time,actor,action,object,text,task,act\r\n${rows.join("\r\n")}\r\n`);

  await page.reload();
  await shows(page, "#summary", "5 events, 3 tasks, 1 set aside");
  await press(page, "l");
  await shows(page, "#message", "least certain");
  assert.equal(await page.title(), "tue – behaviorc");
  await shows(page, "#summary", "3 tasks");

  run("learn", "morning.csv", "-o", "learned");
  assert.match(run("compile", "-g", "learned", "morning.csv"), /tue: 5 events, 3 tasks, 1 set aside\n.*breakfast#1/);
});

test("events stay unlabelled until the session is finished", async (context) => {
  write("half.log", "1 ann fill\n2 ann pour\n3 cat sniff\n4 bob slice\n");
  const page = await annotate(context, "half.log");
  await box(page, "tea", 0, 1);
  await row(page, 2).click();
  await press(page, "Delete");
  await save(page);
  assert.deepEqual(labelsOf("half.log"), ["tea#1", "tea#1", "", "?"]);

  await box(page, "toast", 3);
  await save(page);
  await page.reload();
  await shows(page, "#summary", "2 tasks");
  await press(page, "s");
  await shows(page, "#session-rows", "begun");
  await press(page, "Escape");
  await page.getByRole("button", { name: "Finish" }).click();
  await shows(page, "#message", /^Saved\./);
  await press(page, "s");
  await shows(page, "#session-rows", "finished");
});

test("a guessed act is saved only once a person accepts it", async (context) => {
  write("taught.csv", `actor,action,text,act\n${"ann,say,hello there,greet\nbob,say,tea please,order\n".repeat(6)}`);
  write("talk/rules.bhv", "chat : say()+ ;");
  run("learn", "taught.csv", "-g", "talk");
  write("talk.csv", "actor,action,text\nann,say,hello there\nbob,say,tea please\n");
  const page = await annotate(context, "talk.csv", "-g", "talk");
  assert.deepEqual(await page.locator("#events .guess").allTextContents(), ["greet?", "order?"]);
  await row(page, 1).click();
  await press(page, "Shift+A");
  await save(page);
  assert.equal(
    read("talk.csv"),
    "actor,action,text,task,act\nann,say,hello there,chat#1,\nbob,say,tea please,chat#1,order\n",
  );
});

test("after Relearn the page says what pre-labelled it, and can go back to the pack", async (context) => {
  write("tea.bhv", "tea : fill() pour() ;");
  write("week/mon.log", TWO_TASKS);
  write("week/tue.log", TWO_TASKS.replace(/ @ .*/g, ""));
  const page = await annotate(context, "week", "-g", "tea.bhv");
  await press(page, "l");
  await shows(page, "#banner-origin", "Pre-labelled by the pack, fitted to 1 session (1 finished).");
  await shows(page, "#summary", "2 tasks");
  await page.getByRole("button", { name: "Use the pack's" }).click();
  await shows(page, "#banner-origin", "Pre-labelled by the pack.");
  await shows(page, "#summary", "1 task, 0 set aside, 3 not labelled");
});

test("a drag around two tasks, or Shift and a click, gives them a parent", async (context) => {
  write("two.log", TWO_TASKS);
  const page = await annotate(context, "two.log");
  const [left, top] = await pointOf(page, 0);
  const [right, bottom] = await pointOf(page, 3);
  await drag(page, [left, top - 3], [right, bottom + 3]);
  await answer(page, "b", "breakfast");
  await save(page);
  const expected = ["breakfast#3/tea#1", "breakfast#3/tea#1", "breakfast#3/toast#2", "breakfast#3/toast#2", ""];
  assert.deepEqual(labelsOf("two.log"), expected);

  await press(page, "Control+z");
  await page.mouse.click(...(await pointOf(page, 0, 1)));
  await clickWith(page, "Shift", await pointOf(page, 2, 1));
  assert.deepEqual(await selected(page), ["box 0", "box 1"]);
});

test("Alt and Up reaches every lane", async (context) => {
  const tasks = ["a#1", "b#2", "c#3"];
  const lines = [...tasks, "", ...tasks].map((task, at) => `${at} ann do${task && ` @ ${task}`}\n`);
  lines.unshift("0 ann early\n");
  write("lanes.log", lines.join(""));
  const page = await annotate(context, "lanes.log");
  await row(page, 0).click();
  const visited = [];
  for (const key of ["Alt+ArrowUp", "Alt+ArrowUp", "Alt+ArrowUp", "Alt+ArrowUp", "Alt+ArrowDown"]) {
    await press(page, key);
    visited.push(await page.locator("#events .task").first().textContent());
  }
  assert.deepEqual(visited, ["c#3", "b#2", "a#1", "a#1", "b#2"]);
});

test("a Ctrl+click that misses keeps the selection, and a drag selects from anywhere", async (context) => {
  write("miss.log", TWO_TASKS);
  const page = await annotate(context, "miss.log");
  await page.mouse.click(...(await pointOf(page, 4)));
  await clickWith(page, "Control", await pointOf(page, 4, -6));
  assert.deepEqual(await selected(page), ["event 4"]);
  await drag(page, await pointOf(page, 1), await pointOf(page, 2));
  assert.deepEqual(await selected(page), ["event 1", "event 2"]);
  await drag(page, await pointOf(page, 4, -8), await pointOf(page, 4).then(([x, y]) => [x + 5, y]));
  assert.deepEqual(await selected(page), ["event 4"]);
});

test("a drag shows its target, and drops into it", async (context) => {
  write("drop.log", TWO_TASKS);
  const page = await annotate(context, "drop.log");
  await page.mouse.click(...(await pointOf(page, 4)));
  await page.mouse.down();
  await page.mouse.move(...(await pointOf(page, 2, 1)), { steps: 4 });
  const timeline = await page.evaluateHandle(async () => (await import("#page/annotator")).app.timeline);
  await page.waitForFunction((own) => own.overlay.hint?.text === "into toast#2", timeline);
  await page.mouse.up();
  await save(page);
  assert.equal(labelsOf("drop.log")[4], "toast#2");
});

test("a drag scrolls at the edge", async (context) => {
  write("wide.log", hauling(300, 3));
  const page = await annotate(context, "wide.log");
  await press(page, "ArrowRight 1");
  const [x, y] = await pointOf(page, 0);
  const canvas = await page.locator("#canvas").boundingBox();
  await page.mouse.move(x, y - 3);
  await page.mouse.down();
  await page.mouse.move(canvas.x + canvas.width + 20, y + 3, { steps: 4 });
  const camera = await page.evaluateHandle(async () => (await import("#page/annotator")).app.view.camera);
  await page.waitForFunction((own) => own.left > 10, camera);
  await page.mouse.up();
  assert.ok((await selected(page)).length > 12);
});

test("rows of the list are selected by dragging, and joined to a task by its name", async (context) => {
  write("rows.log", TWO_TASKS);
  const page = await annotate(context, "rows.log");
  await row(page, 3).dragTo(row(page, 4));
  await page
    .locator("#events .held")
    .first()
    .click({ modifiers: ["Control"] });
  await press(page, "j");
  await save(page);
  assert.deepEqual(labelsOf("rows.log"), ["tea#1", "tea#1", "toast#2", "tea#1", "tea#1"]);
});

test("the name dialog has OK and Cancel, and objects to a bad name", async (context) => {
  write("named.log", "ann wave\n");
  const page = await annotate(context, "named.log");
  await press(page, "ArrowRight b");
  await page.locator("#answer").fill("greet");
  await page.getByRole("button", { name: "Cancel" }).click();
  await shows(page, "#summary", "0 tasks");
  await answer(page, "b", "a/b");
  await shows(page, "#objection", "cannot have");
  await page.locator("#answer").fill("greet");
  await page.getByRole("button", { name: "OK" }).click();
  await shows(page, "#summary", "1 task");
});

test("Ctrl+S saves from the list of sessions and from the search box", async (context) => {
  write("anywhere.log", "ann wave\nann bow\n");
  const page = await annotate(context, "anywhere.log");
  await box(page, "greet", 0);
  await press(page, "s");
  await save(page);
  await press(page, "Escape");
  await box(page, "part", 1);
  await press(page, "/");
  await save(page);
  assert.deepEqual(labelsOf("anywhere.log"), ["greet#1", "part#2"]);
});
