// A list of any length, of which only the rows in sight are elements.

import { make } from "#page/dom";

/** It must match `.row` in the style sheet. */
const HEIGHT = 21;

export class Rows {
  /**
   * @param {HTMLElement} scroller
   * @param {(rank: number) => HTMLElement} render
   */
  constructor(scroller, render) {
    this.scroller = scroller;
    this.render = render;
    this.count = 0;
    this.window = make("div", { className: "window", role: "presentation" });
    this.extent = make("div", { role: "presentation" }, this.window);
    scroller.append(this.extent);
    scroller.addEventListener("scroll", () => this.redraw());
    new ResizeObserver(() => this.redraw()).observe(scroller);
  }

  /** @param {number} count */
  show(count) {
    this.count = count;
    this.extent.style.height = `${count * HEIGHT}px`;
    this.redraw();
  }

  redraw() {
    // Were it the height inside a scroll bar, a long last row could bring that bar, and so take itself away, for ever.
    const { scrollTop, offsetHeight } = this.scroller;
    const first = Math.min(Math.floor(scrollTop / HEIGHT), this.count);
    const length = Math.min(Math.ceil(offsetHeight / HEIGHT) + 1, this.count - first);
    this.window.style.top = `${first * HEIGHT}px`;
    this.window.replaceChildren(...Array.from({ length }, (_, offset) => this.render(first + offset)));
  }

  /**
   * Scrolls no further than it takes to see a row.
   * @param {number} rank
   */
  reveal(rank) {
    const { scroller } = this;
    const least = (rank + 1) * HEIGHT - scroller.clientHeight;
    scroller.scrollTop = Math.min(Math.max(scroller.scrollTop, least), rank * HEIGHT);
  }

  /**
   * The row under the pointer, if there is one. Rows are made again at each change, so they have no listeners of their own.
   * @param {MouseEvent} pointer
   */
  rankAt(pointer) {
    const rank = Math.floor((pointer.clientY - this.extent.getBoundingClientRect().top) / HEIGHT);
    const isOnBar = pointer.target === this.scroller && pointer.type === "pointerdown";
    return rank >= 0 && rank < this.count && !isOnBar ? rank : undefined;
  }
}

/**
 * @param {boolean} isSelected
 * @param {boolean} isCursor
 * @param {HTMLElement[]} cells
 */
export function row(isSelected, isCursor, cells) {
  const className = isCursor ? "row cursor" : "row";
  return make("div", { className, role: "option", ariaSelected: String(isSelected) }, ...cells);
}

/**
 * @param {string} className
 * @param {(Node | string)[]} contents
 */
export function cell(className, ...contents) {
  const made = make("span", { className }, ...contents);
  made.title = made.textContent ?? "";
  return made;
}
