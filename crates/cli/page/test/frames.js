// Measures what a frame costs while a session is panned and zoomed: `npm run bench [-- PAGE.html]`.
// With no page, it simulates 50,000 events of 12 players.

import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { CARRY, close, compiled, hauling, launch, ofView, visit, write } from "./browser.js";

/**
 * The milliseconds of each frame's script and painting. It runs in the page. Reading a pixel back makes the browser
 * finish painting there and then.
 */
async function measure(view) {
  const pen = document.getElementById("canvas").getContext("2d");
  const moves = [
    ...Array(150).fill((camera) => camera.zoom(1.06)),
    ...Array(100).fill((camera) => camera.pan(25, 3)),
    ...Array(75).fill((camera) => camera.zoom(1 / 1.06)),
    ...Array(100).fill((camera) => camera.pan(-25, -3)),
    ...Array(75).fill((camera) => camera.zoom(1 / 1.06)),
  ];
  const times = [];
  for (const move of moves) {
    const time = await new Promise((done) => {
      let start;
      requestAnimationFrame(() => (start = performance.now()));
      const before = performance.now();
      view.look(move);
      const moving = performance.now() - before;
      requestAnimationFrame(() => {
        document.body.getBoundingClientRect();
        pen.getImageData(0, 0, 1, 1);
        done(performance.now() - start + moving);
      });
    });
    times.push(time);
  }
  return times.sort((a, b) => a - b);
}

const browser = await launch();
write("haul.log", hauling(50_000, 12));
const address = process.argv[2] ? pathToFileURL(resolve(process.argv[2])).href : compiled(CARRY, "haul.log");
const page = await visit(await browser.newPage({ viewport: { width: 1920, height: 1080 } }), address);
console.log(await page.locator("#summary").textContent());
for (const grouping of ["layer", "player"]) {
  for (const toScale of [false, true]) {
    const layOut = (view, settings) => {
      const start = performance.now();
      view.camera.showPlaces();
      view.adjust(settings);
      return performance.now() - start;
    };
    const layout = await ofView(page, layOut, { grouping, toScale });
    const times = await ofView(page, measure);
    const [median, high, worst] = [0.5, 0.95, 0.999].map((share) => times[Math.floor(share * times.length)].toFixed(1));
    const name = `by ${grouping}${toScale ? ", to scale" : ""}`;
    console.log(`${name}: median ${median} ms, 95% ${high} ms, worst ${worst} ms; laid out in ${layout.toFixed(0)} ms`);
  }
}
await close();
