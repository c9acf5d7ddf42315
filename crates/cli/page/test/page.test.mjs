// The viewer and the annotator, in headless Chromium. BEHAVIORC names the binary.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { after, before, test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const binary = process.env.BEHAVIORC ?? fileURLToPath(new URL("../../../../target/debug/behaviorc", import.meta.url));
const folder = mkdtempSync(join(tmpdir(), "behaviorc-"));
const run = (...words) => execFileSync(binary, words, { cwd: folder, encoding: "utf8", stdio: "pipe" });
const read = (file) => readFileSync(join(folder, file), "utf8");
const write = (file, text) => writeFileSync(join(folder, file), text);

let browser;

before(async () => {
  const places = process.env.PATH.split(delimiter).flatMap((place) =>
    ["chromium", "chromium-browser"].map((name) => join(place, name)),
  );
  const executablePath = places.find(existsSync);
  assert.ok(executablePath, "chromium is not on PATH");
  browser = await chromium.launch({ executablePath });
});

after(async () => {
  await browser?.close();
  rmSync(folder, { recursive: true });
});

async function open(context, address) {
  const page = await browser.newPage({ viewport: { width: 1400, height: 700 } });
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("request", (request) => request.url().startsWith(address) || faults.push(request.url()));
  context.after(() => page.close().then(() => assert.deepEqual(faults, [])));
  await page.goto(address);
  await page.locator("#summary", { hasText: "events" }).waitFor();
  return page;
}

async function annotate(context, ...words) {
  const server = spawn(binary, ["annotate", ...words], { cwd: folder, stdio: ["ignore", "pipe", "ignore"] });
  context.after(() => server.kill());
  const [line] = await once(server.stdout, "data");
  return open(context, line.toString().trim());
}

async function press(page, keys) {
  for (const key of keys.split(" ")) await page.keyboard.press(key);
}

async function answer(page, key, word) {
  await press(page, key);
  await page.locator("#answer").fill(word);
  await press(page, "Enter");
}

// As a string, "Saved." would also match "Not saved.", which the page says until the save is done.
async function save(page, outcome = /^Saved\.$/) {
  await press(page, "Control+s");
  await page.locator("#message", { hasText: outcome }).waitFor();
}

/** Where on the screen the middle of an event is. */
function middleOf(page, position) {
  return page.evaluate((position) => {
    const { top } = timeline.scroller.getBoundingClientRect();
    return [14 + (timeline.layout.columns[position] + 0.5) * timeline.zoom, top + timeline.layout.rows[position] + 15];
  }, position);
}

const MORNING = [
  "1,ann,fill,kettle,",
  "2,bob,slice,bread,",
  '3,bob,say,,"tea, please"',
  "4,ann,pour,cup,",
  "5,bob,butter,bread,",
];
const table = (sessions) =>
  `session,time,actor,action,object,text\r\n${sessions.flatMap((name) => MORNING.map((row) => `${name},${row}\r\n`)).join("")}`;

test("two interleaved tasks and a parent are annotated by keyboard, saved, reloaded and learned", async (context) => {
  write("morning.csv", table(["mon", "tue"]));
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
  await save(page);

  const [tea, toast] = ["breakfast#3/tea#1", "breakfast#3/toast#2"];
  const cells = [`${tea},`, `${toast},`, ",directive:bring:tea", `${tea},`, `${toast},`];
  const rows = [...MORNING.map((row, at) => `mon,${row},${cells[at]}`), ...MORNING.map((row) => `tue,${row},,`)];
  assert.equal(read("morning.csv"), `session,time,actor,action,object,text,task,act\r\n${rows.join("\r\n")}\r\n`);

  await page.reload();
  await page.locator("#summary", { hasText: "5 events, 3 tasks, 1 set aside" }).waitFor();
  await press(page, "l");
  await page.locator("#message", { hasText: "least certain" }).waitFor();
  assert.equal(await page.title(), "tue – behaviorc");
  assert.match(await page.locator("#summary").textContent(), /3 tasks/);

  run("learn", "morning.csv", "-o", "learned");
  assert.match(run("compile", "-g", "learned", "morning.csv"), /tue: 5 events, 3 tasks, 1 set aside\n.*breakfast#1/);
});

test("a pack's reading is corrected by dragging, and by moving between lanes", async (context) => {
  write("rules.bhv", "tea : fill() (pour() | butter())+ ; toast : slice() ;");
  write(
    "day.log",
    "1 ann fill kettle  // at last\n2 bob slice bread\n3 ann pour cup\n4 bob butter bread\n5 cat sniff\n",
  );
  const page = await annotate(context, "day.log", "-g", "rules.bhv");
  await page.mouse.move(...(await middleOf(page, 3)));
  await page.mouse.down();
  await page.mouse.move(...(await middleOf(page, 1)), { steps: 4 });
  await page.mouse.up();
  await page.mouse.click(...(await middleOf(page, 4)));
  await press(page, "Alt+ArrowUp");
  await save(page);
  const expected =
    "1 ann fill kettle @ tea#1  // at last\n2 bob slice bread @ toast#2\n3 ann pour cup @ tea#1\n4 bob butter bread @ toast#2\n5 cat sniff @ toast#2\n";
  assert.equal(read("day.log"), expected);
});

test("a file that has changed is not overwritten, and unsaved work warns", async (context) => {
  write("busy.log", "ann wave\n");
  const page = await annotate(context, "busy.log");
  await press(page, "ArrowRight");
  await answer(page, "b", "greet");
  appendFileSync(join(folder, "busy.log"), "bob wave\n");
  await save(page, "not overwritten");
  assert.equal(read("busy.log"), "ann wave\nbob wave\n");
  const warning = page.waitForEvent("dialog");
  await page.evaluate(() => setTimeout(() => location.reload()));
  assert.equal((await warning).type(), "beforeunload");
  await (await warning).dismiss();
});

test("chat that looks like markup stays text, in a page that asks the network for nothing", async (context) => {
  const chat = "</script><img src=x onerror=document.title='run'><!-- \u001b[31m";
  write("chat.jsonl", `${JSON.stringify({ session: '<b>"', actor: "<i>", text: chat })}\n`);
  write("chat.bhv", '"<u>" : say() ;');
  run("compile", "-g", "chat.bhv", "chat.jsonl", "--format", "html", "-o", "chat.html");
  const page = await open(context, pathToFileURL(join(folder, "chat.html")).href);
  await page.mouse.move(...(await middleOf(page, 0)));
  assert.ok((await page.locator("#details").textContent()).includes(chat));
  assert.equal(await page.locator("img, b, i, u").count(), 0);
  assert.equal(await page.title(), '<b>" – behaviorc');
});

test("a frame of a session of 10,000 events draws no more than one of 100", async (context) => {
  write("carry.bhv", "carry : lift(object: $o) drop(object: $o) ;");
  const drawn = [];
  for (const events of [100, 10_000]) {
    write(
      "long.log",
      Array.from(
        { length: events },
        (_, at) => `${at} ann ${at % 4 < 2 ? "lift" : "drop"} box#${(at >> 2) * 2 + (at % 2)}\n`,
      ).join(""),
    );
    run("compile", "-g", "carry.bhv", "long.log", "--format", "html", "-o", "long.html");
    const page = await open(context, pathToFileURL(join(folder, "long.html")).href);
    const count = async () => {
      let calls = 0;
      const { fillText } = CanvasRenderingContext2D.prototype;
      const frame = () => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
      await frame();
      CanvasRenderingContext2D.prototype.fillText = function (...words) {
        calls += 1;
        fillText.apply(this, words);
      };
      timeline.scroller.scrollLeft = (timeline.data.events.length - 40) * timeline.zoom;
      await frame();
      return calls;
    };
    drawn.push(await page.evaluate(count));
  }
  assert.ok(drawn[0] > 0 && drawn[1] <= drawn[0] + 4, `${drawn}`);
});
