//! Tells when making an instance final by its age has cost the reading something.
//!
//! An old instance is made final even if a longer one, whose next step is yet to come, could have had its events. That
//! attempt goes on as a *shadow*, which changes nothing. It takes the later events that the reading leaves over, and if it
//! finishes with more than the old instance had, that is a doubt.

use behaviorc_grammar::TaskId;
use serde::{Deserialize, Serialize};

use super::judge::{Judge, Occasion, Verdict};
use crate::context::Context;
use crate::decisions::{Doubt, Limit};
use crate::moment::{Moment, Stamp, Tally};
use crate::step::{Attempt, Track};
use crate::storage::{Stack, refill};

/// How many shadows a queue follows, of one task and in all. The one that has been idle longest makes way.
const MOST_OF_A_TASK: usize = 8;
const MOST: usize = 64;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Shadows(pub Stack<Shadow>);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Shadow {
    pub track: Track,
    /// The final instance that it would displace. Between judgements, every shadow has one.
    pub displaces: Option<Aged>,
    /// The position of the first event that it has not seen.
    unseen: usize,
}

/// An instance that has been made final by its age.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Aged {
    /// Its first event, and what made it old.
    pub doubt: Doubt,
    pub task: TaskId,
    pub tally: Tally,
}

/// What a judgement has made of what a moment offers.
#[derive(Clone, Copy)]
enum Standing {
    /// It is left over for good.
    Stray,
    /// Nothing owns it so far. If a stray follows, a shadow cannot wait to see whether anything will.
    Held { is_before_stray: bool },
    /// It is in this instance.
    InAged(Aged),
    /// It is in any other instance, or it offers nothing.
    Unavailable,
}

/// The buffers that following shadows needs.
#[derive(Clone, Debug, Default)]
pub(crate) struct Room {
    spare: Attempt,
    tasks: Vec<TaskId>,
    /// For each task, the first position of its latest instance among those that have just aged.
    latest: Vec<usize>,
}

impl Shadows {
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Takes all of `other`'s.
    pub(super) fn absorb(&mut self, other: &mut Self) {
        for shadow in other.0.iter_mut() {
            std::mem::swap(self.0.grow(), shadow);
        }
        other.0.clear();
    }

    /// Goes through `moments`, which `judge` has just judged.
    pub(super) fn follow(
        &mut self,
        moments: &[Moment],
        judge: &Judge,
        occasion: Occasion,
        room: &mut Room,
        cx: Context,
        doubts: &mut Vec<Doubt>,
    ) {
        if self.is_empty() && judge.aged.iter().all(Option::is_none) {
            return;
        }
        refill(&mut room.latest, cx.grammar.tasks().len(), 0);
        let mut last_aged = None;
        for ((found, _), _) in judge.instances.iter().zip(&judge.aged).filter(|(_, limit)| limit.is_some()) {
            room.latest[found.task.index()] = room.latest[found.task.index()].max(found.first_position);
            last_aged = last_aged.max(Some(found.last as usize));
        }
        // An answer that only a shadow lacks is no doubt about the reading.
        let (uses, missed) = (cx.plan.level(occasion.level), cx.host.missed.get());
        let is_stray =
            |(moment, verdict): (_, &Verdict)| !verdict.is_held && verdict.owner.is_none() && uses.takes(moment);
        let last_stray = moments.iter().zip(&judge.verdicts).rposition(is_stray);
        for (place, (moment, verdict)) in moments.iter().zip(&judge.verdicts).enumerate() {
            let is_before_stray = Some(place) < last_stray;
            let standing =
                if uses.takes(moment) { Standing::of(verdict, is_before_stray, judge) } else { Standing::Unavailable };
            let is_watched = cx.plan.may_see(moment, uses);
            for at in (0..self.0.len()).rev() {
                let shadow = &mut self.0[at];
                if shadow.meet(moment, standing, is_watched, cx, &mut room.spare)
                    && !shadow.goes_on(moment.stamp, cx, doubts)
                {
                    self.remove(at);
                }
            }
            if last_aged.is_some_and(|last| place <= last) {
                self.begin(moment, standing, occasion.level, room, cx);
            }
        }
        self.wait_until(occasion.now, room, cx, doubts);
        // Groups that have merged may have brought too many.
        while self.0.len() > MOST {
            self.remove(0);
        }
        self.drop_twins(cx);
        cx.host.missed.set(missed);
    }

    /// They have met every moment before `now`. Drops those that have won by then, or never can.
    pub(super) fn wait_until(&mut self, now: Stamp, room: &mut Room, cx: Context, doubts: &mut Vec<Doubt>) {
        for shadow in self.0.iter_mut() {
            shadow.track.expire(now.time, cx, &mut room.spare);
            shadow.unseen = shadow.unseen.max(now.position);
        }
        self.0.retain(|shadow| shadow.displaces.is_some() && shadow.goes_on(now, cx, doubts));
    }

    /// Adds a shadow for each task that `moment` can begin.
    #[inline]
    fn begin(&mut self, moment: &Moment, standing: Standing, level: usize, room: &mut Room, cx: Context) {
        let uses = cx.plan.level(level);
        for task in uses.spawned_by(moment) {
            let has_begun = self.add(task, moment, cx).track.spawn(moment, cx, &mut room.spare);
            self.keep_last_if(has_begun, cx);
        }
        let Some(offer) = moment.offer().filter(|_| !matches!(standing, Standing::Unavailable)) else { return };
        uses.begun_by(offer, &mut room.tasks);
        for &task in &room.tasks {
            if let Standing::InAged(aged) = standing {
                // Any instance with a repetition could have gone on for longer. To follow them all would cost as much as
                // the search, so the latest stands for the others. Nor is it worth keeping a quiet group for.
                let is_latest = aged.doubt.limit == Limit::Lag && moment.position() == room.latest[task.index()];
                if task == aged.task && !is_latest || Tally([cx.plan.task(task).most_ahead[0], 0, 0, 0]) <= aged.tally {
                    continue;
                }
            }
            let has_begun = self.add(task, moment, cx).take(moment, standing, cx, &mut room.spare);
            self.keep_last_if(has_begun, cx);
        }
    }

    fn add(&mut self, task: TaskId, moment: &Moment, cx: Context) -> &mut Shadow {
        let shadow = self.0.grow();
        shadow.track.reset(task, &[0], moment, cx);
        (shadow.displaces, shadow.unseen) = (None, moment.position() + 1);
        shadow
    }

    /// Keeps the shadow that has just been added, if it has begun and is worth following.
    fn keep_last_if(&mut self, has_begun: bool, cx: Context) {
        let Some((new, others)) = self.0.split_last() else { return };
        let is_known = || others.iter().any(|other| other.displaces == new.displaces && other.is_like(new, cx));
        if !has_begun || !new.may_win(cx) || is_known() {
            return self.0.pop();
        }
        let is_of_task = |at: &usize| others[*at].track.attempt.task == new.track.attempt.task;
        let touched = |at: &usize| others[*at].track.progress.touched;
        let idlest = if (0..others.len()).filter(is_of_task).count() >= MOST_OF_A_TASK {
            (0..others.len()).filter(is_of_task).min_by_key(touched)
        } else if others.len() >= MOST {
            (0..others.len()).min_by_key(touched)
        } else {
            None
        };
        if let Some(idlest) = idlest {
            self.remove(idlest);
        }
    }

    /// Drops each that is like another, and would win no sooner.
    fn drop_twins(&mut self, cx: Context) {
        for at in (0..self.0.len()).rev() {
            let own = &self.0[at];
            let outdoes = |other: &Shadow| {
                let Some((own_aged, aged)) = own.displaces.zip(other.displaces) else { return false };
                let (own_taken, taken) = (own.track.progress.taken.tally, other.track.progress.taken.tally);
                !std::ptr::eq(own, other) && taken + own_aged.tally >= own_taken + aged.tally && other.is_like(own, cx)
            };
            if self.0.iter().any(outdoes) {
                self.remove(at);
            }
        }
    }

    fn remove(&mut self, at: usize) {
        let last = self.0.len() - 1;
        self.0.swap(at, last);
        self.0.pop();
    }
}

impl Shadow {
    #[inline]
    fn is_like(&self, other: &Self, cx: Context) -> bool {
        self.track.attempt.is_like(&other.track.attempt, cx.task(self.track.attempt.task))
    }

    /// Takes or sees `moment`, and says whether that changes it.
    #[inline]
    fn meet(
        &mut self,
        moment: &Moment,
        standing: Standing,
        is_watched: bool,
        cx: Context,
        spare: &mut Attempt,
    ) -> bool {
        let may_take = match standing {
            Standing::Stray => moment.position() > self.track.progress.touched,
            Standing::Held { is_before_stray } => {
                self.displaces.is_none() || is_before_stray && moment.position() > self.track.progress.touched
            }
            Standing::InAged(aged) => self.displaces.is_none_or(|own| own.doubt.position == aged.doubt.position),
            Standing::Unavailable => false,
        };
        let may_see = is_watched && moment.position() >= self.unseen;
        if !may_take && !may_see {
            return false;
        }
        let has_expired = self.track.expire(moment.time(), cx, spare);
        may_take && self.take(moment, standing, cx, spare)
            || may_see && self.track.see(moment, cx, spare).is_some()
            || has_expired
    }

    /// It skips a closing step unless the event is left over, so that it stays open for one that is.
    fn take(&mut self, moment: &Moment, standing: Standing, cx: Context, spare: &mut Attempt) -> bool {
        let can_take = moment.offers().any(|offer| self.track.attempt.take(offer, cx, spare));
        if !can_take || !matches!(standing, Standing::Stray) && spare.is_closed() {
            return false;
        }
        std::mem::swap(&mut self.track.attempt, spare);
        self.track.note_take(moment, cx);
        if let Standing::InAged(aged) = standing {
            self.displaces = Some(aged);
        }
        true
    }

    /// False if it can no longer win, or has won. Then its doubt is added.
    #[inline]
    fn goes_on(&self, now: Stamp, cx: Context, doubts: &mut Vec<Doubt>) -> bool {
        let Track { attempt, progress } = &self.track;
        if let Some((aged, kept)) = self.displaces.zip(progress.kept.as_ref())
            && kept.tally > aged.tally
        {
            doubts.push(aged.doubt);
            return false;
        }
        !attempt.is_over(now) && self.may_win(cx)
    }

    /// Whether its rule has steps enough left for it to outweigh the instance that it would displace.
    #[inline]
    fn may_win(&self, cx: Context) -> bool {
        let Track { attempt, progress } = &self.track;
        let most_ahead = &cx.plan.task(attempt.task).most_ahead;
        let ahead = attempt.threads.iter().filter_map(|thread| Some(most_ahead[thread.state? as usize])).max();
        self.displaces.is_none_or(|aged| progress.taken.tally + Tally([ahead.unwrap_or(0), 0, 0, 0]) > aged.tally)
    }
}

impl Standing {
    #[inline]
    fn of(verdict: &Verdict, is_before_stray: bool, judge: &Judge) -> Self {
        let Some(claim) = verdict.owner else {
            return if verdict.is_held { Self::Held { is_before_stray } } else { Self::Stray };
        };
        let Some(limit) = judge.aged[claim.instance as usize] else { return Self::Unavailable };
        let (found, _) = &judge.instances[claim.instance as usize];
        let doubt = Doubt { position: found.first_position, limit };
        Self::InAged(Aged { doubt, task: found.task, tally: found.extent.tally })
    }
}
