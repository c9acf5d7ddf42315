// Shows the sessions that `behaviorc compile` wrote into the page.

import { App } from "#page/app";
import { Reading } from "#page/reading";
import { Session } from "#page/session";
import { View } from "#page/view";

/** @import {LayerData} from "#page/reading" */
/** @import {SessionData} from "#page/session" */

const sessions = document.querySelectorAll("script[data-session]");
const summaries = document.querySelectorAll("script[data-summary]");

const view = new View();
view.listsFocus = true;

export const app = new App(view, async (number) => {
  /** @type {{session: SessionData, layers: LayerData[]}} */
  const { session, layers } = JSON.parse(sessions[number].textContent ?? "");
  view.open(number, new Session(session), new Reading(layers, session.events.length));
  return true;
});

app.start(Array.from(summaries, (summary) => JSON.parse(summary.textContent ?? "")));
