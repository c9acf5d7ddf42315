// No work is ever lost: to a reload, a restart, a slow request, another window, or a file that changes.

import assert from "node:assert/strict";
import { appendFileSync, closeSync, chmodSync, copyFileSync, openSync, readFileSync, writeSync } from "node:fs";
import { after, before, test } from "node:test";
import {
  annotate,
  box,
  close,
  hold,
  labelsOf,
  launch,
  newPage,
  pathOf,
  press,
  read,
  row,
  save,
  serve,
  shows,
  visit,
  write,
} from "./browser.js";

before(launch);
after(close);

const DAY = "1 ann fill\n2 ann pour\n3 bob slice\n4 bob butter\n";

/** Does `edit`, and waits until the server has it as a draft. */
async function drafted(page, edit) {
  const stored = page.waitForResponse(/drafts/);
  await edit();
  await stored;
}

test("a draft outlives a reload, and goes when it is saved", async (context) => {
  write("reload.log", DAY);
  const page = await annotate(context, "reload.log");
  await page.route(/drafts/, (route) => route.abort());
  await box(page, "tea", 0, 1);
  page.on("dialog", (dialog) => dialog.accept());
  await page.unrouteAll();
  await page.reload();
  await shows(page, "#banner-origin", "your draft");
  assert.equal(read("reload.log"), DAY);
  await press(page, "Control+z");
  await press(page, "Control+Enter");
  await shows(page, "#message", /^Saved\./);
  assert.deepEqual(labelsOf("reload.log"), ["tea#1", "tea#1", "", ""]);
  assert.deepEqual(JSON.parse(read(".reload.log.drafts")).drafts, []);
});

test("a draft outlives a restart, in any browser, and can be dropped", async (context) => {
  write("restart.log", DAY);
  const first = await serve(context, "restart.log");
  const page = await visit(await newPage(context), first.address);
  await drafted(page, () => box(page, "tea", 0, 1));
  await first.stop();
  await shows(page, "#banner-server", "has gone");
  const other = await annotate(context, "restart.log");
  await shows(page, "#banner-server", "started again");
  await shows(other, "#summary", "1 task");
  other.on("dialog", (dialog) => dialog.accept());
  await other.getByRole("button", { name: "Drop the draft" }).click();
  await other.reload();
  await shows(other, "#summary", "0 tasks");
});

test("edits made while the server is gone come back with it, and can be downloaded", async (context) => {
  write("gone.log", DAY);
  const first = await serve(context, "gone.log");
  const page = await visit(await newPage(context), first.address);
  await first.stop();
  await box(page, "toast", 2, 3);
  await save(page, "Not saved: behaviorc annotate does not answer");
  const download = page.waitForEvent("download");
  await page.getByRole("button", { name: "Download" }).click();
  const lines = readFileSync(await (await download).path(), "utf8")
    .trimEnd()
    .split("\n");
  assert.deepEqual(JSON.parse(lines[2]), { session: "gone", time: 3, actor: "bob", action: "slice", task: "toast#1" });

  page.on("dialog", (dialog) => dialog.accept());
  await visit(page, (await serve(context, "gone.log")).address);
  await save(page);
  assert.deepEqual(labelsOf("gone.log"), ["?", "?", "toast#1", "toast#1"]);
});

test("drafts of the first format open", async (context) => {
  write("kept.log", DAY);
  copyFileSync(new URL("../../../../fixtures/formats/v1/drafts.json", import.meta.url), pathOf(".kept.log.drafts"));
  const page = await annotate(context, "kept.log");
  await save(page);
  assert.deepEqual(labelsOf("kept.log"), ["tea#1", "tea#1", "?", "?"]);
});

test("a box that is made while Relearn and another session are on their way is kept", async (context) => {
  write("slow/a.log", DAY.replaceAll("\n", " @ day#1\n"));
  for (const name of ["b", "c"]) write(`slow/${name}.log`, DAY);
  const page = await annotate(context, "slow");
  const release = await hold(page, /relearn|sessions\/\d/);
  await press(page, "l ]");
  await box(page, "tea", 0, 1);
  release();
  await shows(page, "#message", "The least certain session is");
  await shows(page, "#sessions", "a");
  await press(page, "]");
  await shows(page, "#sessions", "b");
  await press(page, "[");
  await shows(page, "#sessions", "a");
  await save(page);
  assert.deepEqual(labelsOf("slow/a.log"), ["tea#2", "tea#2", "day#1", "day#1"]);
});

test("a name that is being typed when another session arrives goes to the session that it was for", async (context) => {
  for (const name of ["a", "b"]) write(`typed/${name}.log`, DAY);
  const page = await annotate(context, "typed");
  const release = await hold(page, /sessions\/1/);
  await press(page, "ArrowRight ] b");
  const arrived = page.waitForResponse(/sessions\/1/);
  release();
  await arrived;
  await page.locator("#answer").fill("tea");
  await press(page, "Enter");
  await save(page);
  assert.deepEqual([labelsOf("typed/a.log")[0], read("typed/b.log")], ["tea#1", DAY]);
});

test("an edit just after Ctrl+S is not called saved, and is not lost", async (context) => {
  write("quick.log", DAY);
  const page = await annotate(context, "quick.log");
  await box(page, "tea", 0, 1);
  await row(page, 1).click();
  const release = await hold(page, /sessions\/0/);
  await press(page, "Control+s Delete");
  const listed = page.waitForResponse(/sessions$/);
  release();
  await listed;
  await page.waitForTimeout(200);
  assert.deepEqual(labelsOf("quick.log"), ["tea#1", "tea#1", "?", "?"]);
  assert.equal(await page.locator("#message").textContent(), "Not saved.");
  await page.reload();
  await shows(page, "#banner-origin", "your draft");
  await save(page);
  assert.deepEqual(labelsOf("quick.log"), ["tea#1", "", "?", "?"]);
});

test("a change to another session does not block a save", async (context) => {
  write("many.csv", "session,actor,action\nmon,ann,fill\ntue,bob,slice\n");
  const page = await annotate(context, "many.csv");
  await box(page, "tea", 0);
  write("many.csv", "session,actor,action\nsun,cat,nap\nmon,ann,fill\ntue,bob,butter\n");
  await save(page);
  assert.equal(read("many.csv"), "session,actor,action,task\nsun,cat,nap,\nmon,ann,fill,tea#1\ntue,bob,butter,\n");
  await shows(page, "#session-place", "1 of 3");
});

test("a game that is still writing loses nothing to a save, not even half a line", async (context) => {
  write("live.log", DAY);
  const game = openSync(pathOf("live.log"), "a");
  context.after(() => closeSync(game));
  const page = await annotate(context, "live.log");
  await box(page, "tea", 0, 1);
  writeSync(game, "5 cat sniff\n6 cat ya");
  await save(page, "Saved. The session has 1 new event");
  writeSync(game, "wn\n7 cat nap\n");
  await shows(page, "#banner-writers", "live.log.unlabelled-1");
  assert.match(read("live.log"), /^1 ann fill @ tea#1\n[^]*\n5 cat sniff @ \?\n6 cat yawn\n7 cat nap\n$/);
  assert.equal(read("live.log.unlabelled-1"), `${DAY}5 cat sniff\n6 cat yawn\n7 cat nap\n`);
  await page.reload();
  await shows(page, "#summary", "7 events, 1 task, 0 set aside, 5 not labelled");
});

test("a real conflict keeps the labels, and can save them over the file's", async (context) => {
  write("clash.log", DAY);
  const page = await annotate(context, "clash.log");
  await box(page, "tea", 0, 1);
  const theirs = DAY.replace("slice", "slice @ toast#1");
  write("clash.log", theirs);
  await save(page, "labels have been changed");
  await page.reload();
  await shows(page, "#banner-conflict", "labels have been changed");
  await save(page, "Not saved");
  assert.equal(read("clash.log"), theirs);

  write("clash.log", theirs.replace("4 bob butter\n", ""));
  appendFileSync(pathOf("clash.log"), "5 bob eat\n");
  await page.getByRole("button", { name: "Save mine" }).click();
  await shows(page, "#message", /^Saved\./);
  assert.deepEqual(labelsOf("clash.log"), ["tea#1", "tea#1", "?", "?"]);
  assert.equal(await page.locator("#banner-conflict").count(), 0);
});

test("one window never drops another's draft", async (context) => {
  write("both.log", DAY);
  const { address } = await serve(context, "both.log");
  const [one, two] = [await visit(await newPage(context), address), await visit(await newPage(context), address)];
  await drafted(one, () => box(one, "tea", 0, 1));
  await drafted(two, () => box(two, "toast", 2, 3));
  await one.reload();
  await shows(one, "#events", "tea#1");
  await shows(one, "#banner-origin", "Other windows left 1 draft");
  await save(two);
  await one.reload();
  await shows(one, "#events", "tea#1");
  await shows(one, "#banner-conflict", "labels have been changed");
});

test("a draft keeps its labels through an edit to the events themselves", async (context) => {
  write("respelled.log", DAY);
  const page = await annotate(context, "respelled.log");
  await drafted(page, () => box(page, "tea", 0, 1));
  write("respelled.log", DAY.replaceAll("ann", "anne"));
  await page.reload();
  await shows(page, "#banner-conflict", "2 of this session's 4 events");
  await page.getByRole("button", { name: "Save mine" }).click();
  await shows(page, "#message", /^Saved\./);
  assert.deepEqual(labelsOf("respelled.log"), ["tea#1", "tea#1", "?", "?"]);
});

test("what a finished session gains is not noise", async (context) => {
  write("more.log", DAY);
  const page = await annotate(context, "more.log");
  await box(page, "tea", 0, 1);
  await press(page, "Control+Enter");
  await shows(page, "#message", /^Saved\./);
  appendFileSync(pathOf("more.log"), "5 bob eat\n");
  await page.reload();
  await shows(page, "#summary", "1 not labelled");
  await save(page);
  assert.deepEqual(labelsOf("more.log"), ["tea#1", "tea#1", "", "", "?"]);
});

test("a read-only log is left alone", async (context) => {
  write("locked.log", DAY);
  chmodSync(pathOf("locked.log"), 0o444);
  const page = await annotate(context, "locked.log");
  await box(page, "tea", 0, 1);
  await save(page, "is read-only");
  assert.equal(read("locked.log"), DAY);
});
