// Opening, drafting, saving and relearning. Every edit is a draft at once, so nothing here ever asks leave to go on.

import { counted } from "#page/dom";
import { say } from "#page/notices";
import { Outbox } from "#page/outbox";
import { questionsAnswered } from "#page/question";
import { Failure, Server } from "#page/server";
import { Work } from "#page/work";

/** @import {Labels} from "#page/labels" */
/** @import {Summary} from "#page/session" */
/** @import {View} from "#page/view" */

export class Desk {
  /**
   * @param {View} view
   * @param {() => void} changed called when anything that the banners and buttons show may have changed
   */
  constructor(view, changed) {
    this.view = view;
    this.changed = changed;
    this.server = new Server(() => {
      if (this.server.state === "there") this.sendDrafts();
      changed();
    });
    this.outbox = new Outbox(this.server, () => view.summaries);
    /** @type {Work | undefined} */
    this.work = undefined;
    /** The tasks and acts to offer. @type {{tasks: string[], acts: string[]}} */
    this.known = { tasks: [], acts: [] };
    /** Which pack pre-labels a session, if there are two. */
    this.preferred = "learned";
    /** Counts edits and openings. A slow request gives way if this has moved on by the time that it is answered. */
    this.doings = 0;
    this.isLearning = false;
  }

  /** @returns {Promise<Summary[]>} */
  async list() {
    const { sessions, tasks, acts } = await this.server.ask("sessions");
    this.known = { tasks, acts };
    return sessions;
  }

  async refreshList() {
    await reporting(async () => this.view.list(await this.list()));
  }

  /**
   * False if it could not, or if the annotator has gone on working meanwhile.
   * @param {number} number
   */
  async open(number) {
    const doings = ++this.doings;
    const opened = await reporting(() =>
      this.server.inTurn(async () => {
        this.outbox.adopt();
        await this.outbox.send();
        return this.server.ask(`sessions/${number}`);
      }),
    );
    await questionsAnswered();
    if (!opened || doings !== this.doings) return false;
    this.work = new Work(number, opened, this.preferred, this.outbox.authorOf(number));
    this.view.open(number, this.work.session, this.work.labels.reading(this.work.guesses));
    say(this.work.isDirty ? "Not saved." : "");
    this.changed();
    return true;
  }

  /**
   * Makes an edit to the open session.
   * @param {(work: Work) => void} edit
   */
  edit(edit) {
    const { work } = this;
    if (!work) return;
    this.doings++;
    edit(work);
    this.draft(work);
    this.view.relabel(work.labels.reading(work.guesses));
    say(work.isDirty ? "Not saved." : "");
    this.changed();
  }

  /** @param {(labels: Labels) => Labels} edit */
  change(edit) {
    this.edit((work) => work.change(edit(work.labels)));
  }

  /** @param {Work} work */
  draft(work) {
    this.outbox.put(work.number, work.changeTo(work.isDirty ? work.labels : undefined, !work.isDirty));
    this.view.summaries[work.number].hasDraft = work.isDirty;
    this.sendDrafts();
  }

  async sendDrafts() {
    if (!this.outbox.waiting.size) return;
    await this.server.inTurn(() => this.outbox.send());
    this.changed();
  }

  /** Saves the labels as they are now. What is edited while the request is under way stays a draft. */
  async save(overwrite = false) {
    const { work } = this;
    if (!work) return;
    const { labels } = work;
    say("Saving…");
    const save = async () => {
      await this.outbox.send();
      const body = JSON.stringify({ ...work.changeTo(labels, true), overwrite });
      const answer = await this.server.ask(`sessions/${work.number}`, body);
      if (answer.conflict) {
        work.conflict = answer.conflict;
      } else {
        work.noteSaved(labels, answer.base);
        this.draft(work);
      }
      return answer;
    };
    const answer = await reporting(() => this.server.inTurn(save), "Not saved: ");
    this.changed();
    if (!answer) return;
    if (answer.conflict) return say(`Not saved: in the file, ${answer.conflict}.`, true);
    await this.refreshList();
    if (work !== this.work) return;
    if (work.isDirty) return say("Not saved.");
    let words = "Saved.";
    if (answer.removed) words += ` ${counted(answer.removed, "event")} that the file no longer has lost their labels.`;
    if (answer.added) words += ` The session has ${counted(answer.added, "new event")}, not yet labelled.`;
    if ((answer.added || answer.removed) && !(await this.open(work.number))) return;
    say(words);
  }

  /** Drops this page's changes to the open session, and opens it again. */
  async discard() {
    if (!confirm("Drop every change to this session that is not saved in the log? That cannot be undone.")) return;
    this.edit((work) => work.change(work.pristine));
    await this.open(this.view.number);
  }

  /**
   * Learns, and then opens the least certain session, unless the annotator has gone on working meanwhile.
   * @param {(number: number) => Promise<boolean>} open
   */
  async relearn(open) {
    if (this.isLearning) return;
    const doings = this.doings;
    this.isLearning = true;
    this.changed();
    // A save that is under way must count.
    await this.server.latest;
    const isDirty = this.work?.isDirty;
    if (isDirty) say("Save this session first, so that it counts.", true);
    else say("Learning…");
    const answer = isDirty ? undefined : await reporting(() => this.server.ask("relearn", "{}"));
    this.isLearning = false;
    this.changed();
    if (!answer) return;
    this.preferred = "learned";
    const learned = `Pre-labels now come from ${answer.origin}.`;
    if (answer.next === null) return say(`${learned} Every session has labels.`);
    const doubt = `${Math.round(100 * answer.doubt)}% of its events are in doubt`;
    const isOpen = doings === this.doings && (await open(answer.next));
    if (isOpen) say(`This is the least certain session: ${doubt}.`);
    else say(`${learned} The least certain session is ${this.view.titles[answer.next]}: ${doubt}.`);
  }
}

/**
 * What `job` gives, or nothing if it fails. The failure is shown.
 * @template T
 * @param {() => Promise<T>} job
 */
export async function reporting(job, lead = "") {
  try {
    return await job();
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    say(lead + error.message, true);
    return undefined;
  }
}
