//! An instance in the making: all that its future depends on, and nothing of how it got here.
//!
//! Each step writes what the attempt becomes into another that the caller owns, and says whether there is such a step.

use std::hash::Hasher;

use behaviorc_events::Time;
use behaviorc_grammar::{Assumed, Inputs, Task, TaskId};
use rustc_hash::FxHasher;
use serde::{Deserialize, Serialize};

use super::thread::{self, Thread};
use super::totals::Totals;
use crate::context::Context;
use crate::moment::{Moment, Offer, Stamp};
use crate::short::Short;
use crate::symbols::Values;

/// It follows all of its rule's alternatives at once.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Attempt {
    pub task: TaskId,
    /// With none, it has failed.
    pub threads: Vec<Thread>,
    /// What `within` is measured from.
    pub began: Time,
    /// What `gap` is measured from.
    pub active: Time,
    /// When its sub-tasks will all have finished. Until then an `unless` cancels it, even if it has met its rule.
    pub ripe_at: Stamp,
    /// The last position of each sub-task that has events which it would otherwise watch.
    pub holding: Short<usize, 2>,
    /// False while it has only observed.
    pub has_member: bool,
    /// What its members add up to, if its task has a `where`.
    pub totals: Option<Box<Totals>>,
}

/// What an event did to an attempt that does not own it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Effect {
    /// It was an `&` step.
    Observed,
    /// It was the end of a sub-task, for `end(…)`.
    Ended,
    Cancelled,
    /// It broke a `!` step.
    Forbidden,
}

impl Attempt {
    /// Makes it an attempt that has yet to take a step, and that takes up the rule of `task` at any of `states`.
    #[inline]
    pub(crate) fn reset(&mut self, task: TaskId, states: &[u32], now: Time, cx: Context) {
        (self.task, self.began, self.active, self.ripe_at, self.has_member) = (task, now, now, Stamp::MIN, false);
        self.holding.clear();
        self.totals = cx.task(task).proviso.as_ref().map(|proviso| Totals::new(&proviso.measures).into());
        self.threads.clear();
        self.threads.reserve_exact(states.len());
        for &state in states {
            self.threads.push(Thread::at(state, cx.task(task)));
        }
    }

    /// Whether no reading of its steps fits its rule any more.
    pub(crate) fn has_failed(&self) -> bool {
        self.threads.is_empty()
    }

    /// Whether it can take no more steps.
    #[inline]
    pub(crate) fn is_closed(&self) -> bool {
        self.threads.iter().all(|thread| thread.state.is_none())
    }

    /// Whether nothing can happen to it from `now` on.
    #[inline]
    pub(crate) fn is_over(&self, now: Stamp) -> bool {
        self.has_failed() || self.is_closed() && self.ripe_at <= now
    }

    /// Whether it meets its rule as it stands.
    #[inline]
    pub(crate) fn is_finished(&self, task: &Task) -> bool {
        self.has_member && self.threads.iter().any(|thread| thread.may_end(task))
    }

    /// Of the threads that meet its rule, the first that assumes the fewest steps.
    #[inline]
    fn finished_thread(&self, task: &Task) -> Option<&Thread> {
        self.threads.iter().filter(|thread| thread.may_end(task)).min_by_key(|thread| thread.assumed.len())
    }

    /// The steps that it takes to have gone unreported: those with which it meets its rule, or else the fewest.
    #[inline]
    pub(crate) fn assumed(&self, task: &Task) -> Assumed {
        if task.missing.is_none() {
            return Assumed::default();
        }
        let thread =
            self.finished_thread(task).or_else(|| self.threads.iter().min_by_key(|thread| thread.assumed.len()));
        thread.map(|thread| thread.assumed).unwrap_or_default()
    }

    /// Its parameters' values: those with which it meets its rule, or else those on which its threads agree.
    pub(crate) fn arguments(&self, task: &Task) -> Values {
        if let Some(finished) = self.finished_thread(task) {
            let mut arguments = finished.values.clone();
            arguments.truncate(task.parameters);
            return arguments;
        }
        let agreed = |parameter: usize| {
            let value = self.threads.first()?.values[parameter];
            value.filter(|_| self.threads.iter().all(|thread| thread.values[parameter] == value))
        };
        (0..task.parameters).map(agreed).collect()
    }

    /// Whether the event is inside one of its sub-tasks, as far as that can matter to it.
    #[inline]
    pub(crate) fn holds(&self, moment: &Moment) -> bool {
        moment.holder_last().is_some_and(|last| self.holding.contains(&last))
    }

    /// Takes what is offered.
    #[inline]
    pub(crate) fn take(&self, offer: Offer, cx: Context, next: &mut Self) -> bool {
        let (task, moment, end) = (cx.task(self.task), offer.moment, offer.moment.end());
        if self.has_stalled(task, moment.time()) || !self.is_in_time(task, end.time) {
            return false;
        }
        next.threads.clear();
        for thread in &self.threads {
            match (offer.task.zip(moment.root()), thread.state(task)) {
                (Some((child, root)), _) => thread.adopt(self.task, child, root, moment, cx, &mut next.threads),
                (None, Some(state)) => thread.follow(&state.takes, task, moment, cx, &mut next.threads),
                (None, None) => {}
            }
        }
        if next.threads.is_empty() {
            return false;
        }
        next.inherit(self, moment.stamp);
        (next.active, next.has_member) = (self.active.max(end.time), true);
        if let Some(root) = moment.root() {
            let plan = cx.plan.task(self.task);
            if !task.unless.is_empty() && root.extent.finished_at > moment.stamp {
                next.ripe_at = next.ripe_at.max(root.extent.finished_at);
            }
            if end == moment.stamp {
                next.pass_ends(task, end.position);
            } else if plan.has_ends || root.extent.filter_bits & plan.watch_bits != 0 {
                next.holding.push(end.position);
            }
        }
        if next.totals.is_some() && !next.add_to_totals(offer, task, cx) {
            return false;
        }
        next.merge_threads(moment.position(), cx);
        true
    }

    /// False if it can then never meet its `where`.
    #[inline(never)]
    fn add_to_totals(&mut self, offer: Offer, task: &Task, cx: Context) -> bool {
        if self.totals.as_mut().is_some_and(|totals| !totals.add(offer, task.measures(), cx)) {
            return false;
        }
        self.drop_hopeless(task, cx);
        !self.has_failed()
    }

    /// Drops the threads that fall short of its `where` and can go no further.
    fn drop_hopeless(&mut self, task: &Task, cx: Context) {
        weigh(&mut self.threads, self.totals.as_deref(), task, cx);
        self.threads.retain(|thread| !thread.is_hopeless(task));
    }

    /// Takes the event as a first step that is an `&`. Nothing else can affect an attempt that has yet to take a step.
    pub(crate) fn spawn(&self, moment: &Moment, cx: Context, next: &mut Self) -> bool {
        let task = cx.task(self.task);
        next.threads.clear();
        for thread in &self.threads {
            let edges = thread.state(task).map_or(&[][..], |state| &state.observes);
            thread.follow(edges, task, moment, cx, &mut next.threads);
        }
        next.inherit(self, moment.stamp);
        next.merge_threads(moment.position(), cx);
        !next.has_failed()
    }

    /// Sees an event that it does not take.
    #[inline]
    pub(crate) fn see(&self, moment: &Moment, cx: Context, next: &mut Self) -> Option<Effect> {
        let task = cx.task(self.task);
        next.threads.clear();
        let effect = if self.holds(moment) {
            self.see_own(task, moment, next)?
        } else if moment.filter_bits & cx.plan.task(self.task).watch_bits != 0 {
            self.see_other(task, moment, cx, next)?
        } else {
            return None;
        };
        next.inherit(self, moment.stamp);
        if effect == Effect::Observed {
            next.active = next.active.max(moment.time());
        }
        if self.totals.is_some() {
            next.drop_hopeless(task, cx);
        }
        next.merge_threads(moment.position(), cx);
        Some(effect)
    }

    /// Only `end(…)` sees an event of its own sub-task.
    fn see_own(&self, task: &Task, moment: &Moment, next: &mut Self) -> Option<Effect> {
        if moment.holder_last() != Some(moment.position()) {
            return None;
        }
        next.threads.extend_from_slice(&self.threads);
        next.pass_ends(task, moment.position());
        if next.threads.len() > self.threads.len() { Some(Effect::Ended) } else { None }
    }

    #[inline]
    fn see_other(&self, task: &Task, moment: &Moment, cx: Context, next: &mut Self) -> Option<Effect> {
        let mut cancelled: Short<bool, 14> = Short::new();
        let is_stalled = self.has_stalled(task, moment.time());
        for thread in &self.threads {
            let is_cancelled = thread.is_cancelled(task, moment, cx);
            cancelled.push(is_cancelled);
            if !is_cancelled
                && !is_stalled
                && let Some(state) = thread.state(task)
            {
                thread.follow(&state.observes, task, moment, cx, &mut next.threads);
            }
        }
        // What comes after its `within` is no part of it, even if a sub-task still waits out a last `!`.
        let is_ripe = self.ripe_at <= moment.stamp || !self.is_in_time(task, moment.time());
        if !next.threads.is_empty() {
            weigh(&mut next.threads, self.totals.as_deref(), task, cx);
            // An `&` step is no choice, so the other alternatives are lost. What had finished stays so.
            if !next.threads.iter().any(|thread| thread.may_end(task)) {
                for (thread, &is_cancelled) in self.threads.iter().zip(&cancelled) {
                    if (!is_cancelled || is_ripe) && thread.may_end(task) {
                        next.threads.push(thread.closed());
                    }
                }
            }
            return Some(Effect::Observed);
        }
        let mut effect = if cancelled.contains(&true) { Some(Effect::Cancelled) } else { None };
        for (at, (thread, &is_cancelled)) in self.threads.iter().zip(&cancelled).enumerate() {
            if is_cancelled {
                if is_ripe && thread.may_end(task) {
                    next.threads.push(thread.closed());
                }
                continue;
            }
            let broken = thread.absences_broken(task, moment, cx);
            if broken != 0 {
                // Threads are only copied once the event is known to have an effect.
                if effect.is_none() {
                    effect = Some(Effect::Forbidden);
                    next.threads.extend_from_slice(&self.threads[..at]);
                }
                next.threads.extend(thread.after_breaking(broken, task));
            } else if effect.is_some() {
                next.threads.push(thread.clone());
            }
        }
        effect
    }

    /// Lets time pass until `now`.
    pub(crate) fn expire(&self, now: Time, cx: Context, next: &mut Self) -> bool {
        let task = cx.task(self.task);
        if self.deadline(task).is_none_or(|deadline| now <= deadline) {
            return false;
        }
        let is_out_of_time = !self.is_in_time(task, now);
        next.threads.clear();
        for thread in &self.threads {
            if !is_out_of_time && waits_out_absence(thread, task) {
                next.threads.push(thread.clone());
            } else if thread.may_end_in_time(task) {
                next.threads.push(thread.closed());
            }
        }
        next.inherit(self, Stamp { time: now, position: 0 });
        // They are no more than they were, so no position is needed to report too many.
        next.merge_threads(0, cx);
        true
    }

    /// The last time at which it is as it is now, unless time cannot change it.
    #[inline]
    pub(crate) fn deadline(&self, task: &Task) -> Option<Time> {
        if !task.is_timed() || self.is_closed() {
            return None;
        }
        let within = task.within.map(|within| self.began + within);
        let can_stall = |thread: &Thread| thread.state.is_some() && !waits_out_absence(thread, task);
        match task.gap {
            Some(gap) if within.is_none() || self.threads.iter().any(can_stall) => {
                Some(within.unwrap_or(Time::MAX).min(self.active + gap))
            }
            _ => within,
        }
    }

    /// When a last `!` holds, should nothing break it.
    pub(crate) fn out_of_time_at(&self, task: &Task) -> Stamp {
        Stamp::just_after(self.began + task.within.unwrap_or_default())
    }

    #[inline]
    pub(crate) fn is_in_time(&self, task: &Task, time: Time) -> bool {
        task.within.is_none_or(|within| time - self.began <= within)
    }

    #[inline]
    fn has_stalled(&self, task: &Task, now: Time) -> bool {
        task.gap.is_some_and(|gap| now - self.active > gap)
    }

    /// Whether both will go on in the same ways.
    #[inline]
    pub(crate) fn is_like(&self, other: &Self, task: &Task) -> bool {
        self.is_loosely_like(other, task) && self.totals == other.totals
    }

    /// Whether they would, but for their totals.
    #[inline]
    pub(crate) fn is_loosely_like(&self, other: &Self, task: &Task) -> bool {
        self.task == other.task
            && self.clocks(task) == other.clocks(task)
            && (self.ripe_at, self.has_member) == (other.ripe_at, other.has_member)
            && self.threads == other.threads
            && self.holding == other.holding
    }

    /// A digest that attempts which are [alike](Self::is_like) share.
    #[inline]
    pub(crate) fn digest(&self, task: &Task) -> u64 {
        let mut hasher = FxHasher::default();
        if let Some(totals) = &self.totals {
            totals.digest(&mut hasher);
        }
        self.finish_digest(hasher, task)
    }

    /// The same, for those that are [loosely alike](Self::is_loosely_like).
    pub(crate) fn loose_digest(&self, task: &Task) -> u64 {
        self.finish_digest(FxHasher::default(), task)
    }

    #[inline]
    fn finish_digest(&self, mut hasher: FxHasher, task: &Task) -> u64 {
        let [began, active] = self.clocks(task);
        for word in [self.task.0.into(), began.micros(), active.micros(), self.ripe_at.position as i64] {
            hasher.write_i64(word);
        }
        for thread in &self.threads {
            hasher.write_u64(
                u64::from(thread.state.unwrap_or(u32::MAX))
                    ^ thread.broken << 32
                    ^ u64::from(thread.falls_short) << 31
                    ^ (thread.assumed.len() as u64) << 28,
            );
            for value in &thread.values {
                hasher.write_usize(value.map_or(usize::MAX, |value| value.index()));
            }
            for running in &thread.running {
                hasher.write_usize(running.last);
            }
        }
        for &last in &self.holding {
            hasher.write_usize(last);
        }
        hasher.finish()
    }

    /// `began` and `active`, where its task has the limits that they are for.
    #[inline]
    fn clocks(&self, task: &Task) -> [Time; 2] {
        [task.within.map_or(Time::ZERO, |_| self.began), task.gap.map_or(Time::ZERO, |_| self.active)]
    }

    /// Takes all but its threads from `earlier`, less what lies before `now`.
    #[inline]
    fn inherit(&mut self, earlier: &Self, now: Stamp) {
        (self.task, self.began, self.active) = (earlier.task, earlier.began, earlier.active);
        self.has_member = earlier.has_member;
        if self.totals.is_some() || earlier.totals.is_some() {
            self.totals.clone_from(&earlier.totals);
        }
        self.ripe_at = if earlier.ripe_at > now { earlier.ripe_at } else { Stamp::MIN };
        self.holding.clear();
        for &last in earlier.holding.iter().filter(|&&last| last > now.position) {
            self.holding.push(last);
        }
    }

    /// Adds, before the others, the threads that pass the end of the sub-task whose last event is at `position`.
    fn pass_ends(&mut self, task: &Task, position: usize) {
        let known = self.threads.len();
        for index in 0..known {
            if !self.threads[index].running.is_empty() {
                self.threads[index].clone().pass_end(task, position, &mut self.threads);
            }
        }
        self.threads.rotate_left(known);
    }

    #[inline]
    fn merge_threads(&mut self, position: usize, cx: Context) {
        if self.threads.len() > 1 {
            thread::merge(&mut self.threads, position, cx);
        }
    }
}

/// Notes whether each of `threads` falls short of the task's `where`, with these `totals`.
fn weigh(threads: &mut [Thread], totals: Option<&Totals>, task: &Task, cx: Context) {
    let Some((proviso, totals)) = task.proviso.as_ref().zip(totals) else { return };
    for thread in threads {
        let inputs = Inputs { table: cx.symbols, values: &thread.values, totals: &totals.ranges };
        thread.falls_short = !proviso.criterion.may_hold(&inputs);
    }
}

/// Whether all that it needs is for a last `!` to hold, which no `gap` can interrupt.
fn waits_out_absence(thread: &Thread, task: &Task) -> bool {
    thread.may_end_in_time(task) && !thread.may_end(task)
}

impl Default for Attempt {
    fn default() -> Self {
        Self {
            task: TaskId(0),
            threads: Vec::new(),
            began: Time::ZERO,
            active: Time::ZERO,
            ripe_at: Stamp::MIN,
            holding: Short::new(),
            has_member: false,
            totals: None,
        }
    }
}

impl Clone for Attempt {
    fn clone(&self) -> Self {
        Self { threads: self.threads.clone(), holding: self.holding.clone(), totals: self.totals.clone(), ..*self }
    }

    fn clone_from(&mut self, source: &Self) {
        self.threads.clone_from(&source.threads);
        self.inherit(source, Stamp::MIN);
    }
}
