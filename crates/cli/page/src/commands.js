// Keys and buttons, and the list of them.

import { element, fillTable } from "#page/dom";

/**
 * One that works `anywhere` does so in a text box or a dialog too.
 * @typedef {{keys: string[], help: string, run: (event: KeyboardEvent | MouseEvent) => unknown, button?: string,
 *   anywhere?: boolean}} Command
 */

export class Commands {
  /** @param {HTMLElement} home what has the keyboard after a click on a control */
  constructor(home) {
    /** @type {Command[]} */
    this.all = [];
    document.addEventListener("keydown", (key) => this.press(key));
    // Space and Enter are commands too, so a control that was clicked must not keep them. One that was tabbed to does.
    document.addEventListener("click", (click) => {
      const isControl =
        click.target instanceof Element && click.target.closest("button, label, summary, [type=checkbox]");
      const refocus = () => document.querySelector("dialog[open]") ?? home.focus();
      if (isControl && click.detail > 0) setTimeout(refocus);
    });
    for (const dialog of document.querySelectorAll("dialog")) {
      dialog.addEventListener("click", (click) => click.target === dialog && dialog.close());
      dialog.addEventListener("close", () => document.activeElement?.matches("button, body") && home.focus());
    }
  }

  /** @param {Command[]} more */
  add(more) {
    this.all.push(...more);
    for (const { button, keys, help, run } of more) {
      if (!button) continue;
      const own = element(button, HTMLButtonElement);
      own.title = `${help} (${keys[0]})`;
      own.addEventListener("click", run);
    }
    const rows = this.all.map(({ keys, help }) => [keys.join(", ").replaceAll("Arrow", ""), help]);
    fillTable(element("key-list", HTMLTableElement), rows);
  }

  /** @param {KeyboardEvent} key */
  press(key) {
    const name = nameOf(key);
    const command = this.all.find(({ keys }) => keys.includes(name));
    const target = key.target instanceof Element ? key.target : document.body;
    const isTyping = target.matches("input:not([type=checkbox])") || document.querySelector("dialog[open]");
    const isControls = ["Space", "Enter"].includes(name) && target.matches("button, input, summary");
    if (!command || key.defaultPrevented || ((isTyping || isControls) && !command.anywhere)) return;
    key.preventDefault();
    command.run(key);
  }
}

/**
 * As in `Ctrl+Shift+Z`. Shift counts only beside Ctrl: alone, a command reads it for itself.
 * @param {KeyboardEvent} key
 */
function nameOf({ key, ctrlKey, metaKey, altKey, shiftKey }) {
  const own = key.length === 1 ? key.toUpperCase().replace(" ", "Space") : key;
  // On many keyboards, brackets are typed with AltGr or Option.
  if ("[]".includes(own) && altKey) return own;
  if (ctrlKey || metaKey) return `Ctrl+${shiftKey ? "Shift+" : ""}${own}`;
  return altKey ? `Alt+${own}` : own;
}
