// The dialog that asks for a name.

import { element, make } from "#page/dom";

/** @type {Promise<unknown>} */
let latest = Promise.resolve();

/** Waits until no question is open, and what was asked for has been done. */
export function questionsAnswered() {
  return latest;
}

/**
 * Asks for a word, and gives it to `use` unless the question is dismissed.
 * @param {{question: string, initial: string, choices: string[], objection?: (answer: string) => string}} asked
 * @param {(answer: string) => void} use
 */
export function ask({ question, initial, choices, objection = () => "" }, use) {
  const dialog = element("ask", HTMLDialogElement);
  const input = element("answer", HTMLInputElement);
  const complaint = element("objection", HTMLParagraphElement);
  element("question", HTMLSpanElement).textContent = question;
  input.value = initial;
  complaint.textContent = "";
  const options = [...new Set(choices)].filter(Boolean).map((value) => make("option", { value }));
  element("choices", HTMLDataListElement).replaceChildren(...options);

  element("ask-form", HTMLFormElement).onsubmit = (submit) => {
    submit.preventDefault();
    // A cell of a log has no control characters.
    const answer = input.value.replace(/\p{Cc}/gu, " ").trim();
    complaint.textContent = objection(answer);
    if (complaint.textContent) return;
    dialog.close();
    use(answer);
  };
  element("cancel", HTMLButtonElement).onclick = () => dialog.close();
  latest = new Promise((answered) => (dialog.onclose = () => dialog.open || answered(undefined)));
  dialog.showModal();
  input.select();
}
