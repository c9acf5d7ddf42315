// Finding and reading, in the page that `compile --format html` writes.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import {
  CARRY,
  close,
  compiled,
  drag,
  hauling,
  launch,
  newPage,
  ofView,
  pointOf,
  press,
  shows,
  visit,
  write,
} from "./browser.js";

before(launch);
after(close);

const ARENA = `
  fetch($who) : lift(actor: $who) drop(actor: $who) ;
  douse : fill() pour() ;
  layer streaks;
  streak($who) : kill(actor: $who){2,} unless kill(target: $who) ;`;

/** Three games. Only the second and third have a `douse`. Ann's streaks are of two kills and of three. */
function arena() {
  const opening = ["1,ann,lift,box,", "2,bob,move,,", "3,ann,drop,box,"];
  const kills = ["4,ann,kill,,bob", "4,ann,kill,,cat", "4,bob,kill,,ann", "4,bob,kill,,cat"];
  const later = ["8,ann,kill,,bob", "9,ann,kill,,cat", "9,ann,kill,,dan"];
  const fire = ["20,cat,fill,pail,", "21,cat,pour,pail,"];
  const games = { one: [...opening, ...kills, ...later], two: [...opening, ...fire], three: fire };
  const rows = Object.entries(games).flatMap(([name, own]) => own.map((row) => `${name},${row}\n`));
  write("arena.csv", `session,time,actor,action,object,target\n${rows.join("")}`);
  return compiled(ARENA, "arena.csv");
}

async function long(context, events = 600) {
  write("long.log", hauling(events, 3));
  return visit(await newPage(context), compiled(CARRY, "long.log"));
}

const deeds = (page) => page.locator("#events .deed").allTextContents();
const lanes = (page) => ofView(page, (view) => view.lanes.lanes.map(({ title }) => title));
const cameraOf = (page) => ofView(page, ({ camera: { left, span, isFitted } }) => ({ left, span, isFitted }));

test("a session opens whole, in lanes by layer or by player", async (context) => {
  const page = await visit(await newPage(context), arena());
  assert.ok((await cameraOf(page)).isFitted);
  assert.deepEqual(await lanes(page), ["tasks", "layer streaks", "noise"]);
  await page.getByLabel("Lanes by player").check();
  assert.deepEqual(await lanes(page), ["ann", "bob"]);
});

test("the games that have a task are found in two clicks, and a third opens one at it", async (context) => {
  const page = await visit(await newPage(context), arena());
  await page.locator("#sessions").click();
  await page.locator("#session-tasks button", { hasText: "douse" }).click();
  assert.deepEqual(await page.locator("#session-rows button").allTextContents(), ["two", "three"]);
  await page.locator("#session-rows button", { hasText: "two" }).click();
  await shows(page, "#events-title", "2 events of douse#2");
  await press(page, "n");
  await shows(page, "#sessions", "three");
  await shows(page, "#status", "task douse#1");
  await press(page, "Shift+N");
  await shows(page, "#sessions", "two");
});

test("a player's longest streak is read in four clicks", async (context) => {
  const page = await visit(await newPage(context), arena());
  await page.locator("#tasks .name", { hasText: "streak" }).click();
  await page.locator("#actors .name", { hasText: "ann" }).click();
  await page.locator("#instance-columns button", { hasText: "events" }).click();
  await page.locator("#instances .row").first().click();
  assert.deepEqual(await deeds(page), ["kill → bob", "kill → cat", "kill → dan"]);
});

test("filters and search hide events, and say how many", async (context) => {
  const page = await visit(await newPage(context), arena());
  await page.getByLabel("Show kill").uncheck();
  await shows(page, "#summary", "7 hidden");
  await page.locator("#search").fill("FETCH box");
  assert.deepEqual(await deeds(page), ["lift box", "drop box"]);
  await page.locator("#search").fill("nothing like it");
  await shows(page, "#empty", "The filters hide every event");
  await page.locator("#unfilter").click();
  assert.equal((await deeds(page)).length, 10);
});

test("a drag, the wheel, the keys and the overview all pan", async (context) => {
  const page = await long(context);
  await press(page, "1");
  const { x, y } = await page.locator("#canvas").boundingBox();
  const moves = [
    () => drag(page, [x + 400, y + 200], [x + 100, y + 200]),
    () => page.mouse.wheel(0, 300),
    () => press(page, "PageDown"),
    () => page.locator("#overview").click({ position: { x: 480, y: 10 } }),
  ];
  for (const move of moves) {
    const before = await cameraOf(page);
    await move();
    await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
    const { left, span } = await cameraOf(page);
    assert.ok(left > before.left && span === before.span, `${move}`);
  }
});

test("a link, a reload and Back all return to the place", async (context) => {
  const page = await long(context);
  await page.getByLabel("Show walk").uncheck();
  await page.locator("#instances .row").nth(5).click();
  await press(page, "PageDown");
  await page.waitForURL(/see=/);
  await page.waitForTimeout(400);
  const place = async (own) => [
    (await cameraOf(own)).left.toFixed(1),
    await own.locator("#status").textContent(),
    await deeds(own),
  ];
  const expected = await place(page);
  assert.deepEqual(await place(await visit(await newPage(context), page.url())), expected);
  await page.reload();
  await shows(page, "#summary", "hidden");
  assert.deepEqual(await place(page), expected);
  await page.locator("#instances .row").nth(1).click();
  await page.goBack();
  await shows(page, "#status", expected[1]);
  assert.deepEqual(await place(page), expected);
});

test("after another page and Back, the picker and the timeline agree", async (context) => {
  const page = await visit(await newPage(context), arena());
  await press(page, "]");
  await page.goto("about:blank");
  await page.goBack();
  await shows(page, "#sessions", "two");
  assert.equal((await deeds(page)).at(-1), "pour pail");
});

test("the keyboard goes through the sessions one after another", async (context) => {
  const page = await visit(await newPage(context), arena());
  await press(page, "s ArrowDown ArrowDown Enter");
  await shows(page, "#sessions", "two");
  await press(page, "]");
  await shows(page, "#sessions", "three");
  await page.locator("#session-before").focus();
  await press(page, "Enter Enter");
  await shows(page, "#sessions", "one");
});

test("sessions with one name are told apart by their files", async (context) => {
  for (const folder of ["x", "y"]) write(`${folder}/game.log`, "1 ann lift box\n");
  const page = await visit(await newPage(context), compiled(ARENA, "x/game.log", "y/game.log"));
  await press(page, "s");
  const titles = await page.locator("#session-rows button").allTextContents();
  assert.deepEqual(titles, ["game (x/game.log)", "game (y/game.log)"]);
});

test("with time to scale, each of the events of one time can be pointed at", async (context) => {
  const page = await visit(await newPage(context), arena());
  await page.getByLabel("Time to scale").check();
  for (const position of [3, 4, 5, 6, 8, 9]) {
    await page.mouse.click(...(await pointOf(page, position)));
    await shows(page, "#status", new RegExp(`line ${position + 2}$`));
  }
});

test("the details box goes when a key changes what is under it", async (context) => {
  const page = await visit(await newPage(context), arena());
  await page.mouse.move(...(await pointOf(page, 0)));
  await shows(page, "#details", "fetch#1");
  await press(page, "]");
  assert.ok(await page.locator("#details").isHidden());
});

test("Fit holds when noise is folded, the scale changes, or the session does", async (context) => {
  write("long.log", hauling(600, 3));
  write("longer.log", hauling(900, 3));
  const page = await visit(await newPage(context), compiled(CARRY, "long.log", "longer.log"));
  await press(page, "1");
  assert.ok(!(await cameraOf(page)).isFitted);
  await press(page, "0");
  const spans = [];
  for (const key of ["f", "]", "f"]) {
    await press(page, key);
    spans.push((await cameraOf(page)).span);
  }
  assert.deepEqual(spans, [396, 600, 900]);
  await page.getByLabel("Time to scale").check();
  assert.ok((await cameraOf(page)).isFitted);
});

test("an empty log says so", async (context) => {
  write("empty.log", "");
  const page = await newPage(context);
  await page.goto(compiled(ARENA, "empty.log"));
  await shows(page, "#empty", "no events");
  await press(page, "ArrowRight ArrowUp End z n ] f 1 s");
});

test("chat that looks like markup stays text", async (context) => {
  const chat = "</script><img src=x onerror=document.title='run'><!-- \u001b[31m";
  write("chat.jsonl", `${JSON.stringify({ session: '<b>"</script>', actor: "<i>", text: chat })}\n`);
  const page = await visit(await newPage(context), compiled('"<u>" : say() ;', "chat.jsonl"));
  await page.mouse.move(...(await pointOf(page, 0)));
  assert.ok((await page.locator("#details").textContent()).includes(chat));
  await press(page, "s");
  assert.equal(await page.locator("img, b, i, u").count(), 0);
  assert.equal(await page.title(), '<b>"</script> – behaviorc');
});

test("ten times the events take about as many strokes to paint", async (context) => {
  const strokes = [];
  for (const events of [5000, 50_000]) {
    const page = await long(context, events);
    const count = async (view) => {
      const frame = () => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
      await frame();
      let calls = 0;
      const { fillRect } = CanvasRenderingContext2D.prototype;
      CanvasRenderingContext2D.prototype.fillRect = function (...frame) {
        calls += 1;
        fillRect.apply(this, frame);
      };
      view.tell("camera");
      await frame();
      return calls;
    };
    strokes.push(await ofView(page, count));
  }
  assert.ok(strokes[0] > 100 && strokes[1] < 1.5 * strokes[0], `${strokes}`);
});

/** The lowest contrast of any text, in the page or as the canvas writes it on any task's colour. It runs in the page. */
function lowestContrast({ palette }) {
  const pen = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const luminance = (color) => {
    pen.fillStyle = color;
    pen.fillRect(0, 0, 1, 1);
    const linear = (value) => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4);
    const [red, green, blue] = [...pen.getImageData(0, 0, 1, 1).data].map((value) => linear(value / 255));
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
  };
  const behind = (element) => {
    const color = getComputedStyle(element).backgroundColor;
    return color === "rgba(0, 0, 0, 0)" ? behind(element.parentElement) : color;
  };
  const { ink, faint, paper, panel, accent } = palette.page;
  const pairs = [
    [ink, panel],
    [faint, paper],
    [paper, accent],
  ];
  for (let number = 0; number < 360; number++) pairs.push([ink, palette.task(`task ${number}`).fill]);
  for (const element of document.body.querySelectorAll(":not(script, :disabled)")) {
    const hasText = [...element.childNodes].some((node) => node instanceof Text && node.data.trim());
    if (hasText) pairs.push([getComputedStyle(element).color, behind(element)]);
  }
  const ratio = ([text, ground]) => Math.max(text / ground, ground / text);
  return Math.min(...pairs.map((pair) => ratio(pair.map(luminance))));
}

for (const colorScheme of ["light", "dark"]) {
  test(`all text has the contrast that WCAG AA asks for, in ${colorScheme}`, async (context) => {
    const page = await visit(await newPage(context, { colorScheme }), arena());
    await page.locator("#events .deed").nth(1).click();
    await press(page, "s");
    const lowest = await ofView(page, lowestContrast);
    assert.ok(lowest >= 4.5, `${lowest}`);
  });
}
