// One open session's labels: as they are, as they were, and as the file has them.

import { Labels } from "#page/labels";
import { Session } from "#page/session";

/** @import {Labelling} from "#page/labels" */
/** @import {InstanceData} from "#page/reading" */
/** @import {SessionData} from "#page/session" */

/**
 * What the server says of a session. `keys` and `base` are its own, and go back to it as they came.
 * @typedef {{kind: "pack" | "learned", origin: string, instances: InstanceData[], guesses: string[]}} Proposal
 * @typedef {{labelling: Labelling, origin: string, author: string, edit: string, conflict: string | null}} Draft
 * @typedef {{session: SessionData, keys: number[], base: string, saved: Labelling, drafts: Draft[],
 *   proposals: Proposal[]}} Opened
 */

/**
 * What goes to the server, as a draft or to be saved. With no labels, it drops the draft.
 * @typedef {{keys: number[], base: string, tasks: string[], acts: string[], finished: boolean, origin: string}} Submission
 * @typedef {{stamp: {author: string, edit: string, replaces: string | null}, labels: Submission | null}} Change
 */

export class Work {
  /**
   * @param {number} number
   * @param {Opened} opened
   * @param {string} preferred the kind of proposal to begin from, if the session has no labels
   * @param {string | undefined} author who last edited this session in this window
   */
  constructor(number, opened, preferred, author) {
    const { saved, drafts, proposals } = opened;
    const draft = drafts.find((own) => own.author === author) ?? drafts.at(0);
    this.number = number;
    this.session = new Session(opened.session);
    this.keys = opened.keys;
    this.author = crypto.randomUUID();
    /** The draft that it began from, until that is saved. */
    this.draft = draft;
    this.isOwnDraft = draft?.author === author;
    this.otherDrafts = drafts.length - (draft ? 1 : 0);
    this.proposals = proposals;
    /** Why saving would undo someone else's change, if it would. */
    this.conflict = draft?.conflict ?? "";
    // No revision is empty, so the server goes on refusing until it is told to overwrite.
    this.base = this.conflict ? "" : opened.base;
    this.saved = Labels.of(saved);

    const proposal = proposals.find(({ kind }) => kind === preferred) ?? proposals.at(0);
    this.guesses = proposal?.guesses;
    const isBlank = saved.unknown.length === saved.acts.length;
    /** The labels that would come again with no draft. */
    this.pristine = proposal && isBlank ? this.proposed(proposal, saved.acts) : this.saved;
    this.labels = draft ? Labels.of(draft.labelling, draft.origin) : this.pristine;
    /** @type {Labels[]} */
    this.past = [];
    /** @type {Labels[]} */
    this.future = [];
  }

  /** Whether it has a person's changes that the file lacks. */
  get isDirty() {
    return this.labels !== this.pristine;
  }

  /**
   * A pack's tasks. What it sets aside is not labelled, since nobody has yet said that it is noise.
   * @param {{origin: string, instances: InstanceData[]}} proposal
   * @param {string[]} acts
   */
  proposed({ origin, instances }, acts) {
    return Labels.of({ instances, unknown: [...acts.keys()], acts, finished: false }, origin);
  }

  /** @param {Labels} labels */
  change(labels) {
    this.past.push(this.labels);
    this.future = [];
    this.labels = labels;
  }

  /**
   * Undoes or redoes.
   * @param {Labels[]} from
   * @param {Labels[]} to
   */
  travel(from, to) {
    const labels = from.pop();
    if (!labels) return;
    to.push(this.labels);
    this.labels = labels;
  }

  /**
   * @param {Labels} labels what the file now has
   * @param {string} base
   */
  noteSaved(labels, base) {
    this.saved = labels;
    this.pristine = labels;
    this.base = base;
    this.conflict = "";
    this.draft = undefined;
  }

  /**
   * @param {Labels | undefined} labels
   * @param {boolean} isFinal whether it settles a conflict. Until then the first draft stays, since it may have labels
   *   for events that the file now lacks.
   * @returns {Change}
   */
  changeTo(labels, isFinal) {
    const replaces = isFinal || !this.draft?.conflict ? (this.draft?.edit ?? null) : null;
    const stamp = { author: this.author, edit: crypto.randomUUID(), replaces };
    if (!labels) return { stamp, labels: null };
    const { acts, isFinished: finished, origin } = labels;
    return { stamp, labels: { keys: this.keys, base: this.base, tasks: labels.cells(), acts, finished, origin } };
  }
}
