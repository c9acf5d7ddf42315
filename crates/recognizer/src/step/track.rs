//! An attempt together with what it has taken, for the engines that follow each instance by itself.

use std::cmp::Reverse;

use behaviorc_events::{Name, Time};
use behaviorc_grammar::{State, Task, TaskId};
use serde::{Deserialize, Serialize};

use super::attempt::{Attempt, Effect};
use crate::context::Context;
use crate::moment::{Extent, InstanceId, Member, Moment, Offer, Stamp};

/// Its steps change it in place. Each is given a `spare` attempt to work in.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Track {
    pub attempt: Attempt,
    pub progress: Progress,
}

/// How far an attempt has got.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Progress {
    /// The position of its first event. `None` while it has only observed.
    pub first: Option<usize>,
    /// The position at which it last took a step.
    pub touched: usize,
    /// All that it has taken. The arguments are not filled in.
    pub taken: Extent,
    /// What it had taken when it last met its rule. Should it go no further, the rest is noise.
    pub kept: Option<Extent>,
    /// What to go back to if it is cancelled before the sub-tasks in `kept` have finished.
    pub fallback: Option<Extent>,
    /// What last closed or stopped one of its threads.
    pub setback: Option<Reason>,
}

/// Why an instance came to nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Reason {
    /// Its `within` or `gap` ran out.
    TimedOut,
    /// An `unless` matched.
    Cancelled,
    /// An event came that a `!` step forbids.
    Forbidden,
    /// Too many instances were open, or it was open for too long.
    Evicted,
    /// Its events are now read in another way.
    Revised,
    /// The session ended first.
    Ended,
    /// The pack was changed, and its events no longer make it.
    RulesChanged,
}

impl Reason {
    /// The word for it.
    pub fn word(self) -> &'static str {
        ["timed_out", "cancelled", "forbidden", "evicted", "revised", "ended", "rules_changed"][self as usize]
    }
}

/// An attempt whose events are gone, as in a recognizer that was saved in the first format.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Resumed {
    /// Attempts at the tasks that fit its members.
    pub rivals: Vec<Track>,
    pub members: Vec<Member>,
}

impl Track {
    /// Makes it a track that has yet to take a step.
    #[inline]
    pub(crate) fn reset(&mut self, task: TaskId, states: &[u32], moment: &Moment, cx: Context) {
        self.attempt.reset(task, states, moment.time(), cx);
        self.progress = Progress { touched: moment.position(), ..Progress::default() };
    }

    /// A track of `task` that has yet to take a step.
    pub(crate) fn new(task: TaskId, states: &[u32], moment: &Moment, cx: Context) -> Self {
        let mut track = Self::default();
        track.reset(task, states, moment, cx);
        track
    }

    #[inline]
    pub(crate) fn id(&self) -> Option<InstanceId> {
        self.progress.first.map(|first| InstanceId { first, task: self.attempt.task })
    }

    /// How many of its members stand, should it go no further.
    #[inline]
    pub(crate) fn kept_members(&self) -> usize {
        self.progress.kept.as_ref().map_or(0, |kept| kept.members)
    }

    /// Higher for the track that stands better, should it go no further.
    #[inline]
    pub(crate) fn standing(&self) -> (usize, Reverse<usize>) {
        self.progress.kept.as_ref().map_or((0, Reverse(0)), |kept| (kept.members, Reverse(kept.assumed.len())))
    }

    #[inline]
    pub(crate) fn take(&mut self, offer: Offer, cx: Context, spare: &mut Attempt) -> bool {
        if !self.attempt.take(offer, cx, spare) {
            return false;
        }
        std::mem::swap(&mut self.attempt, spare);
        self.note_take(offer.moment, cx);
        true
    }

    /// Records that its attempt has taken what `moment` offers.
    #[inline]
    pub(crate) fn note_take(&mut self, moment: &Moment, cx: Context) {
        self.progress.first.get_or_insert(moment.position());
        self.progress.touched = moment.position();
        self.progress.taken.add(moment);
        let is_finished = self.keep_if_finished(cx.task(self.attempt.task), moment.stamp);
        // This step hides its events from `unless`, so nothing that they could have cancelled may outlast it.
        if !is_finished && self.attempt.ripe_at > moment.stamp {
            self.fall_back(moment.stamp);
        }
    }

    pub(crate) fn spawn(&mut self, moment: &Moment, cx: Context, spare: &mut Attempt) -> bool {
        let has_begun = self.attempt.spawn(moment, cx, spare);
        if has_begun {
            std::mem::swap(&mut self.attempt, spare);
        }
        has_begun
    }

    #[inline]
    pub(crate) fn see(&mut self, moment: &Moment, cx: Context, spare: &mut Attempt) -> Option<Effect> {
        let effect = self.attempt.see(moment, cx, spare)?;
        std::mem::swap(&mut self.attempt, spare);
        self.note_seen(effect, moment, cx);
        Some(effect)
    }

    /// Records that its attempt has seen `moment`, with this effect.
    pub(crate) fn note_seen(&mut self, effect: Effect, moment: &Moment, cx: Context) {
        match effect {
            Effect::Observed | Effect::Ended => self.progress.touched = moment.position(),
            Effect::Cancelled => self.progress.setback = Some(Reason::Cancelled),
            Effect::Forbidden => self.progress.setback = Some(Reason::Forbidden),
        }
        if !self.keep_if_finished(cx.task(self.attempt.task), moment.stamp) && effect == Effect::Cancelled {
            self.fall_back(moment.stamp);
        }
    }

    #[inline]
    pub(crate) fn expire(&mut self, now: Time, cx: Context, spare: &mut Attempt) -> bool {
        if !self.attempt.expire(now, cx, spare) {
            return false;
        }
        std::mem::swap(&mut self.attempt, spare);
        self.note_expiry(cx);
        true
    }

    /// Records that a time limit of its attempt has run out.
    pub(crate) fn note_expiry(&mut self, cx: Context) {
        let task = cx.task(self.attempt.task);
        self.progress.setback = Some(Reason::TimedOut);
        self.keep_if_finished(task, self.attempt.out_of_time_at(task));
    }

    /// Leaves it as it stands, with no future.
    pub(crate) fn stop(&mut self, reason: Reason) {
        self.attempt.threads.clear();
        self.progress.setback = Some(reason);
    }

    /// The number of each step that could come next, with the values that it would be tested against.
    pub(crate) fn next_steps<'a>(&'a self, cx: Context<'a>) -> impl Iterator<Item = (usize, Vec<Option<Name>>)> {
        let task = cx.task(self.attempt.task);
        self.attempt.threads.iter().flat_map(move |thread| {
            let edges = thread.state(task).into_iter().flat_map(State::plain_edges);
            edges.map(move |edge| (edge.step as usize, cx.symbols.names(&thread.values).into_vec()))
        })
    }

    /// Says whether it meets its rule, at `now`.
    #[inline]
    fn keep_if_finished(&mut self, task: &Task, now: Stamp) -> bool {
        if !self.attempt.is_finished(task) {
            return false;
        }
        let Progress { taken, kept, fallback, .. } = &mut self.progress;
        let finished_at = taken.finished_at.max(kept.as_ref().map_or(now, |kept| kept.finished_at));
        let (arguments, assumed) = (self.attempt.arguments(task), self.attempt.assumed(task));
        let earlier = kept.replace(Extent { finished_at, arguments, assumed, ..*taken });
        if self.attempt.ripe_at > now && earlier.as_ref().is_some_and(|earlier| earlier.finished_at <= now) {
            *fallback = earlier;
        }
        true
    }

    /// Gives up what it kept on the strength of sub-tasks that are unfinished `now`.
    fn fall_back(&mut self, now: Stamp) {
        if self.progress.kept.as_ref().is_some_and(|kept| kept.finished_at > now) {
            self.progress.kept = self.progress.fallback.take();
        }
    }
}

impl Clone for Track {
    fn clone(&self) -> Self {
        Self { attempt: self.attempt.clone(), progress: self.progress.clone() }
    }

    fn clone_from(&mut self, source: &Self) {
        self.attempt.clone_from(&source.attempt);
        self.progress.clone_from(&source.progress);
    }
}
