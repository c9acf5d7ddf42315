// What the tests share: headless Chromium, a scratch folder, and the command. BEHAVIORC names the binary.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const binary = process.env.BEHAVIORC ?? fileURLToPath(new URL("../../../../target/debug/behaviorc", import.meta.url));
const folder = mkdtempSync(join(tmpdir(), "behaviorc-"));

export const pathOf = (file) => join(folder, file);
export const run = (...words) => execFileSync(binary, words, { cwd: folder, encoding: "utf8", stdio: "pipe" });
export const read = (file) => readFileSync(pathOf(file), "utf8");

export function write(file, text) {
  mkdirSync(dirname(pathOf(file)), { recursive: true });
  writeFileSync(pathOf(file), text);
}

let browser;

export async function launch() {
  const places = process.env.PATH.split(delimiter).flatMap((place) =>
    ["chromium", "chromium-browser"].map((name) => join(place, name)),
  );
  const executablePath = places.find(existsSync);
  assert.ok(executablePath, "chromium is not on PATH");
  browser = await chromium.launch({ executablePath });
  return browser;
}

export async function close() {
  await browser?.close();
  rmSync(folder, { recursive: true });
}

/** A tab in a browser with no history. The test fails if its script does, or if it asks anyone else for anything. */
export async function newPage(test, options = {}) {
  const context = await browser.newContext({ viewport: { width: 1400, height: 800 }, ...options });
  context.setDefaultTimeout(20_000);
  const faults = [];
  context.on("weberror", (error) => faults.push(error.error().message));
  context.on(
    "request",
    (request) => /^(data:|blob:|file:|http:\/\/127\.0\.0\.1:)/.test(request.url()) || faults.push(request.url()),
  );
  test.after(() => context.close().then(() => assert.deepEqual(faults, [])));
  return context.newPage();
}

export async function visit(page, address) {
  await page.goto(address);
  await page.locator("#summary", { hasText: "event" }).waitFor();
  return page;
}

/** Compiles logs into a page, and returns its address. */
export function compiled(rules, ...logs) {
  write("rules.bhv", rules);
  run("compile", "-g", "rules.bhv", ...logs, "--format", "html", "-o", "page.html");
  return pathToFileURL(pathOf("page.html")).href;
}

export async function serve(test, ...words) {
  const server = spawn(binary, ["annotate", ...words], { cwd: folder, stdio: ["ignore", "pipe", "ignore"] });
  test.after(() => server.kill());
  const [line] = await once(server.stdout, "data");
  const stop = () => server.kill("SIGKILL") && once(server, "exit");
  return { address: line.toString().trim(), stop };
}

export async function annotate(test, ...words) {
  return visit(await newPage(test), (await serve(test, ...words)).address);
}

export async function press(page, keys) {
  for (const key of keys.split(" ")) await page.keyboard.press(key);
}

export async function answer(page, key, word) {
  await press(page, key);
  await page.locator("#answer").fill(word);
  await press(page, "Enter");
}

export function shows(page, selector, hasText) {
  return page.locator(selector, { hasText }).waitFor();
}

export async function save(page, outcome = /^Saved\./) {
  await press(page, "Control+s");
  await shows(page, "#message", outcome);
}

export function row(page, rank) {
  return page.locator("#events .row .deed").nth(rank);
}

/** Selects rows of the event list, and boxes them. */
export async function box(page, task, ...ranks) {
  await press(page, "Escape");
  for (const rank of ranks) await row(page, rank).click({ modifiers: ["Control"] });
  await answer(page, "b", task);
}

/** What `ask` gives for the page's view. It runs in the page. */
export async function ofView(page, ask, argument) {
  const view = await page.evaluateHandle(async () => {
    return (await import(location.protocol === "file:" ? "#page/viewer" : "#page/annotator")).app.view;
  });
  return view.evaluate(ask, argument);
}

/** Where on the screen the middle of an event is, or with `above`, a point so many rows over that. */
export async function pointOf(page, position, above = 0) {
  const { x, y } = await page.locator("#canvas").boundingBox();
  const place = ({ axis, camera, lanes }, [position, above]) => [
    camera.pixelOf(axis.lefts[position]) + Math.min((axis.widths[position] * camera.scale) / 2, 15),
    camera.topOf(lanes.rowOf[position] + 0.5 - above),
  ];
  const [across, down] = await ofView(page, place, [position, above]);
  return [x + across, y + down];
}

export async function drag(page, from, to) {
  await page.mouse.move(...from);
  await page.mouse.down();
  await page.mouse.move(...to, { steps: 4 });
  await page.mouse.up();
}

export async function clickWith(page, key, point) {
  await page.keyboard.down(key);
  await page.mouse.click(...point);
  await page.keyboard.up(key);
}

/** Holds up the page's requests that match `pattern`, until the function that it returns is called. */
export async function hold(page, pattern) {
  let release;
  const released = new Promise((resolve) => (release = resolve));
  await page.route(pattern, (route) => released.then(() => route.continue()));
  return release;
}

/** The `task` cells of a log in behaviorc's own format. */
export function labelsOf(file) {
  return read(file)
    .trimEnd()
    .split("\n")
    .map((line) => line.split(" @ ")[1] ?? "");
}

/** A log of `players` who each lift and drop crates, with a walk between. */
export function hauling(events, players) {
  const line = (at) => {
    const [who, turn] = [at % players, Math.floor(at / players)];
    return `${at / 10} p${who} ${["lift", "walk", "drop"][turn % 3]} crate#${who + players * Math.floor(turn / 3)}\n`;
  };
  return Array.from({ length: events }, (_, at) => line(at)).join("");
}

export const CARRY = "carry($who) : lift(actor: $who, object: $o) drop(actor: $who, object: $o) ;";
