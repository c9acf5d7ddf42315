// What the annotator must know about the server, the file and where the labels came from, with the ways out of each.

import { counted, make } from "#page/dom";
import { banner } from "#page/notices";

/** @import {Desk} from "#page/desk" */
/** @import {Work} from "#page/work" */

/** @param {Desk} desk */
export function showBanners(desk) {
  const { server, work } = desk;
  const actions = { "Download this session's labels": () => download(desk) };
  banner("server", troubleOf(desk), { isAlarm: true, actions: work ? actions : {} });
  banner("writers", server.warnings.join(" "), { isAlarm: true });
  if (!work) return;
  const conflict = work.conflict && `Since you began, in the file ${work.conflict}. Your labels are kept as a draft.`;
  const ways = { "Save mine over the file's": () => desk.save(true), "Drop mine": () => desk.discard(), ...actions };
  banner("conflict", conflict, { isAlarm: true, actions: ways });
  showOrigin(desk, work);
}

/** @param {Desk} desk */
function troubleOf({ server, outbox }) {
  if (server.state === "there") return outbox.trouble && `Your draft could not be stored: ${outbox.trouble}`;
  const cause =
    server.state === "gone"
      ? "behaviorc annotate has gone. Start it again, and open the address that it prints"
      : "behaviorc annotate was started again. Open the address that it printed";
  if (!outbox.waiting.size) return `${cause}: all of your work will be there.`;
  if (!outbox.isStored) return `${cause}. Your latest edits are only in this page, so download them first.`;
  return `${cause}: if that has the port ${location.port} too, this browser will bring your latest edits.`;
}

/**
 * @param {Desk} desk
 * @param {Work} work
 */
function showOrigin(desk, work) {
  const { labels, draft, proposals } = work;
  const words = [];
  /** @type {Record<string, () => unknown>} */
  const actions = {};
  if (draft && work.isDirty) {
    const whose = work.isOwnDraft ? "your draft" : "a draft from an earlier window, or another";
    words.push(`This began from ${whose}. It is not yet saved in the log.`);
    if (!work.conflict) actions["Drop the draft"] = () => desk.discard();
  }
  if (work.otherDrafts)
    words.push(`Other windows left ${counted(work.otherDrafts, "draft")}, which will open after this one.`);

  const isBlank = labels.owners.every((owner) => owner < 0);
  if (labels.origin && !labels.isFinished) {
    words.push(`Pre-labelled by ${labels.origin}.`);
    const blank = { origin: "", instances: [] };
    actions["Start blank"] = () => desk.edit((own) => own.change(own.proposed(blank, own.labels.acts)));
  } else if (isBlank && proposals.length && !labels.isFinished) {
    words.push("Nothing is pre-labelled.");
  }
  for (const { kind, origin } of labels.origin || isBlank ? proposals : []) {
    if (origin === labels.origin || labels.isFinished) continue;
    actions[kind === "pack" ? "Use the pack's" : "Use what was learned"] = () => prelabel(desk, kind);
  }
  banner("origin", words.join(" "), { actions });
}

/**
 * Replaces the open session's tasks, as an edit that can be undone. Later sessions start from the same pack.
 * @param {Desk} desk
 * @param {string} kind
 */
function prelabel(desk, kind) {
  desk.preferred = kind;
  desk.view.selectNothing();
  desk.edit((work) => {
    const proposal = work.proposals.find((own) => own.kind === kind);
    if (!proposal) return;
    work.guesses = proposal.guesses;
    work.change(work.proposed(proposal, work.labels.acts));
  });
}

/**
 * Gives the open session with its labels, as a log of its own.
 * @param {Desk} desk
 */
function download({ work, view }) {
  if (!work) return;
  const [tasks, { name }] = [work.labels.cells(), view.summaries[work.number]];
  const lines = work.session.events.map(({ time, actor, verb, object, target, text, fields }, position) => {
    const own = { session: name, time: work.session.timed ? time : "", actor, action: verb, object, target, text };
    const row = {
      ...Object.fromEntries(fields),
      ...own,
      act: work.labels.acts[position],
      task: tasks[position] || "OTHER",
    };
    return `${JSON.stringify(row, (_, value) => (value === "" ? undefined : value))}\n`;
  });
  const href = URL.createObjectURL(new Blob(lines, { type: "application/jsonl" }));
  make("a", { href, download: `${name}.jsonl` }).click();
}
