//! The leader: the reading that gives each event to the first instance that can have it.
//!
//! That is the most recently active one, or else a new one, which is the order in which the language breaks ties. So
//! wherever the leader wastes nothing, it is the best reading.

use std::cmp::Reverse;

use behaviorc_events::Time;
use behaviorc_grammar::TaskId;
use serde::{Deserialize, Serialize};

use super::index::{Concerned, Index};
use crate::context::Context;
use crate::moment::{Member, Moment, Offer, Stamp, Tasks};
use crate::plan::Uses;
use crate::step::{Attempt, Reason, Resumed, Track};
use crate::storage::{Slab, Stack};

/// How many attempts that wait for the same things are offered one event.
const MOST_OFFERED: usize = 64;

#[derive(Clone, Debug, Default)]
pub(crate) struct Leader {
    pub drafts: Slab<Draft>,
    /// The drafts that the last step made or changed. One may be listed twice.
    pub changed: Vec<u32>,
    index: Index,
    concerned: Concerned,
    tasks: Vec<TaskId>,
    spare: Attempt,
}

/// An instance of the leader's. Tasks that begin alike go along in it as rivals, until its events tell them apart.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Draft {
    /// In order of task, and never empty.
    pub rivals: Stack<Track>,
    pub members: Vec<Member>,
    /// The position of the `&` event that began it, if one did.
    pub origin: Option<usize>,
}

impl Leader {
    /// Empties it, ready for about `count` events.
    pub(crate) fn reset(&mut self, count: usize) {
        self.drafts.clear();
        self.changed.clear();
        self.index.reset(count);
    }

    /// Takes the next moment, and returns the draft that it went to. Unless it `is_offered`, it is only seen.
    pub(crate) fn step(&mut self, moment: &Moment, is_offered: bool, uses: &Uses, cx: Context) -> Option<u32> {
        self.changed.clear();
        self.index.find(moment, MOST_OFFERED, cx, &mut self.concerned);
        let mut taker = None;
        if is_offered {
            taker = self.extend(moment, cx).or_else(|| self.begin(moment, uses, cx));
        }
        for at in 0..self.concerned.watchers.len() {
            let watcher = self.concerned.watchers[at];
            if Some(watcher) != taker {
                self.show(watcher, moment, cx);
            }
        }
        for task in uses.spawned_by(moment) {
            self.spawn(task, moment, cx);
        }
        taker
    }

    /// Takes the next moment for tasks that only watch: every draft that can have it does, and it begins one of each task.
    pub(crate) fn share(&mut self, moment: &Moment, uses: &Uses, cx: Context) {
        let offer = Offer { moment, task: None };
        self.changed.clear();
        self.index.find(moment, usize::MAX, cx, &mut self.concerned);
        // From the latest, which is the quickest to find on its shelves.
        while let Some(id) = self.concerned.takers.pop() {
            if self.drafts[id].take(offer, cx, &mut self.spare) {
                self.refile(id, moment.stamp, cx);
            }
        }
        while let Some(id) = self.concerned.watchers.pop() {
            if self.drafts[id].members.last() != Some(&offer.member()) {
                self.show(id, moment, cx);
            }
        }
        uses.begun_by(offer, &mut self.tasks);
        while let Some(task) = self.tasks.pop() {
            let id = self.drafts.add();
            self.drafts[id].reset(&[task], moment, cx);
            if self.drafts[id].take(offer, cx, &mut self.spare) {
                self.file(id, moment.stamp, cx);
            } else {
                self.drafts.remove(id);
            }
        }
    }

    fn extend(&mut self, moment: &Moment, cx: Context) -> Option<u32> {
        let drafts = &self.drafts;
        if self.concerned.takers.len() > 1 {
            self.concerned.takers.sort_unstable_by_key(|&id| Reverse(drafts[id].recency()));
        }
        for at in 0..self.concerned.takers.len() {
            let id = self.concerned.takers[at];
            self.expire(id, moment.stamp, cx);
            for offer in moment.offers() {
                if self.drafts[id].take(offer, cx, &mut self.spare) {
                    self.refile(id, moment.stamp, cx);
                    return Some(id);
                }
            }
        }
        None
    }

    fn begin(&mut self, moment: &Moment, uses: &Uses, cx: Context) -> Option<u32> {
        for offer in moment.offers() {
            uses.begun_by(offer, &mut self.tasks);
            if self.tasks.is_empty() {
                continue;
            }
            let id = self.drafts.add();
            let draft = &mut self.drafts[id];
            draft.reset(&self.tasks, moment, cx);
            if draft.take(offer, cx, &mut self.spare) {
                self.file(id, moment.stamp, cx);
                return Some(id);
            }
            self.drafts.remove(id);
        }
        None
    }

    fn spawn(&mut self, task: TaskId, moment: &Moment, cx: Context) {
        let id = self.drafts.add();
        let draft = &mut self.drafts[id];
        draft.reset(&[task], moment, cx);
        draft.origin = Some(moment.position());
        if draft.rivals[0].spawn(moment, cx, &mut self.spare) {
            self.file(id, moment.stamp, cx);
        } else {
            self.drafts.remove(id);
        }
    }

    fn show(&mut self, id: u32, moment: &Moment, cx: Context) {
        self.expire(id, moment.stamp, cx);
        if self.drafts[id].is_over(moment.stamp) || self.drafts[id].see(moment, cx, &mut self.spare) {
            self.refile(id, moment.stamp, cx);
        }
    }

    /// Lets time pass for one draft. That is only done when it is next looked at.
    #[inline]
    pub(crate) fn expire(&mut self, id: u32, now: Stamp, cx: Context) {
        if self.drafts[id].expire(now.time, cx, &mut self.spare) {
            self.refile(id, now, cx);
        }
    }

    pub(crate) fn expire_all(&mut self, now: Stamp, cx: Context) {
        for id in 0..self.drafts.end() {
            if self.drafts.has(id) {
                self.expire(id, now, cx);
            }
        }
    }

    /// Adds a draft that has taken these steps already.
    pub(crate) fn resume(&mut self, resumed: &Resumed, cx: Context) -> u32 {
        let draft = Draft { rivals: resumed.rivals.clone().into(), members: resumed.members.clone(), origin: None };
        self.insert(&mut { draft }, cx)
    }

    /// Takes over `draft`, and leaves another's buffers in its place.
    pub(crate) fn insert(&mut self, draft: &mut Draft, cx: Context) -> u32 {
        let id = self.drafts.add();
        std::mem::swap(&mut self.drafts[id], draft);
        self.file(id, Stamp::MIN, cx);
        id
    }

    pub(crate) fn remove(&mut self, id: u32) {
        self.index.remove(id);
        self.drafts.remove(id);
    }

    #[inline]
    fn refile(&mut self, id: u32, now: Stamp, cx: Context) {
        self.index.remove(id);
        self.file(id, now, cx);
    }

    #[inline]
    fn file(&mut self, id: u32, now: Stamp, cx: Context) {
        self.changed.push(id);
        let draft = &self.drafts[id];
        if !draft.is_over(now) {
            self.index.add(id, draft.rivals.iter().map(|track| &track.attempt), cx);
        }
    }
}

impl Draft {
    /// Makes it a draft of `tasks` that has yet to take a step.
    #[inline]
    pub(crate) fn reset(&mut self, tasks: &[TaskId], moment: &Moment, cx: Context) {
        self.members.clear();
        self.origin = None;
        self.rivals.clear();
        for &task in tasks {
            self.rivals.grow().reset(task, &[0], moment, cx);
        }
    }

    /// If any rival can take `offer`, those that cannot are stopped with what they have.
    #[inline]
    pub(crate) fn take(&mut self, offer: Offer, cx: Context, spare: &mut Attempt) -> bool {
        let mut takers = 0;
        for track in self.rivals.iter_mut() {
            takers += usize::from(track.take(offer, cx, spare));
        }
        if takers == 0 {
            return false;
        }
        self.members.push(offer.member());
        if takers < self.rivals.len() {
            let count = self.rivals.iter().map(|track| track.progress.taken.members).max().unwrap_or(0);
            for track in self.rivals.iter_mut().filter(|track| track.progress.taken.members < count) {
                track.stop(Reason::Revised);
            }
            self.rivals.retain(|track| !track.attempt.has_failed() || track.progress.kept.is_some());
        }
        true
    }

    /// Says whether that changes it.
    #[inline]
    pub(crate) fn see(&mut self, moment: &Moment, cx: Context, spare: &mut Attempt) -> bool {
        let mut has_changed = false;
        for track in self.rivals.iter_mut() {
            has_changed |= track.see(moment, cx, spare).is_some();
        }
        has_changed
    }

    /// Says whether that changes it.
    #[inline]
    pub(crate) fn expire(&mut self, now: Time, cx: Context, spare: &mut Attempt) -> bool {
        let mut has_changed = false;
        for track in self.rivals.iter_mut() {
            has_changed |= track.expire(now, cx, spare);
        }
        has_changed
    }

    /// The tasks with parents that do as well as the best, with the same arguments.
    #[inline]
    pub(crate) fn aliases(&self, cx: Context) -> Tasks {
        let (best, mut aliases) = (self.best(), Tasks::new());
        for rival in self.rivals.iter().filter(|rival| rival.attempt.task != best.attempt.task) {
            if let Some((own, kept)) = rival.progress.kept.as_ref().zip(best.progress.kept.as_ref())
                && (own.members, &own.arguments) == (kept.members, &kept.arguments)
                && own.assumed.is_empty()
                && kept.assumed.is_empty()
                && cx.grammar.parent_level(rival.attempt.task) > 0
            {
                aliases.push(rival.attempt.task);
            }
        }
        aliases
    }

    /// The rival that keeps the most; of those that tie, the one that assumes least, and then that of the earliest rule.
    #[inline]
    pub(crate) fn best(&self) -> &Track {
        let mut best = &self.rivals[0];
        for track in &self.rivals[1..] {
            if track.standing() > best.standing() {
                best = track;
            }
        }
        best
    }

    /// The rival to show a host: the best, unless one that is still under way has gone further.
    pub(crate) fn foremost(&self, now: Stamp, cx: Context) -> &Track {
        let best = self.best();
        let goes_further =
            |track: &&Track| !track.attempt.is_over(now) && track.progress.taken.members > best.kept_members();
        let assumed = |track: &&Track| track.attempt.assumed(cx.task(track.attempt.task)).len();
        self.rivals.iter().filter(goes_further).min_by_key(assumed).unwrap_or(best)
    }

    #[inline]
    pub(crate) fn is_over(&self, now: Stamp) -> bool {
        self.rivals.iter().all(|track| track.attempt.is_over(now))
    }

    /// Higher for the draft that took a step later. No two drafts have the same.
    pub(crate) fn recency(&self) -> (usize, Option<usize>, Option<usize>, Reverse<TaskId>) {
        let touched = self.rivals.iter().map(|track| track.progress.touched).max().unwrap_or(0);
        (touched, self.members.last().map(|last| last.position), self.origin, Reverse(self.rivals[0].attempt.task))
    }
}
