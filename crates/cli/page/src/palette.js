// Colours. Text is always the page's ink on a tint or on paper, so its contrast does not depend on the hue.

const ACTOR_HUES = [215, 25, 145, 315, 270, 185, 355, 60, 100, 240, 40, 165];

/** Each turn of this angle lands far from all before it. */
const GOLDEN_ANGLE = 137.508;

const dark = matchMedia("(prefers-color-scheme: dark)");

export class Palette {
  /** @param {() => void} changed called when the page goes from light to dark, or back */
  constructor(changed) {
    /** @type {Map<string, {fill: string, edge: string}>} */
    this.tasks = new Map();
    /** @type {Map<string, string>} */
    this.actors = new Map();
    this.page = pageColors();
    dark.addEventListener("change", () => {
      this.page = pageColors();
      this.tasks = new Map([...this.tasks.keys()].map((name, number) => [name, taskColors(number)]));
      this.setActors([...this.actors.keys()]);
      changed();
    });
  }

  /**
   * A task keeps the colours that it is first given.
   * @param {string} name
   */
  task(name) {
    let colors = this.tasks.get(name);
    if (!colors) {
      colors = taskColors(this.tasks.size);
      this.tasks.set(name, colors);
    }
    return colors;
  }

  /** @param {string[]} names those of the open session */
  setActors(names) {
    this.actors = new Map(names.map((name, number) => [name, actorColor(number)]));
  }

  /** @param {string} name */
  actor(name) {
    return this.actors.get(name) ?? this.page.faint;
  }
}

function pageColors() {
  const style = getComputedStyle(document.documentElement);
  const [paper, panel, ink, faint, rule, accent] = ["paper", "panel", "ink", "faint", "rule", "accent"].map((name) =>
    style.getPropertyValue(`--${name}`),
  );
  return { paper, panel, ink, faint, rule, accent };
}

/** @param {number} number */
function taskColors(number) {
  const hue = Math.round(210 + number * GOLDEN_ANGLE) % 360;
  if (dark.matches) return { fill: `hsl(${hue} 38% 21%)`, edge: `hsl(${hue} 50% 55%)` };
  return { fill: `hsl(${hue} 75% 89%)`, edge: `hsl(${hue} 55% 45%)` };
}

/** @param {number} number */
function actorColor(number) {
  const hue = ACTOR_HUES[number % ACTOR_HUES.length];
  const isSecondRound = Math.floor(number / ACTOR_HUES.length) % 2 === 1;
  if (dark.matches) return isSecondRound ? `hsl(${hue} 45% 82%)` : `hsl(${hue} 75% 64%)`;
  return isSecondRound ? `hsl(${hue} 55% 24%)` : `hsl(${hue} 75% 42%)`;
}
