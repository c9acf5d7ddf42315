// What the page has to say: a word in the footer, or a banner that stays until its cause has gone.

import { element, make } from "#page/dom";

/** @param {string} text */
export function say(text, isFailure = false) {
  const message = element("message", HTMLSpanElement);
  message.textContent = text;
  message.className = isFailure ? "failure" : "";
}

/**
 * Shows the banner `name`, or with no text takes it down.
 * @param {string} name
 * @param {string} text
 * @param {{isAlarm?: boolean, actions?: Record<string, () => unknown>}} options
 */
export function banner(name, text, { isAlarm = false, actions = {} } = {}) {
  const id = `banner-${name}`;
  const old = document.getElementById(id);
  const buttons = Object.entries(actions).map(([label, onclick]) => make("button", { onclick }, label));
  const kind = isAlarm ? { className: "alarm", role: "alert" } : { role: "status" };
  const made = make("p", { id, ...kind }, make("span", {}, text), ...buttons);
  if (!text) old?.remove();
  else if (!old) element("banners", HTMLDivElement).append(made);
  else if (old.textContent !== made.textContent) old.replaceWith(made);
}
