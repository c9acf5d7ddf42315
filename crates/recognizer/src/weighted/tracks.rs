//! The tracks that the decoder's hypotheses share. Each is stepped once an event, however many hypotheses hold it.

use std::ops::Index;

use behaviorc_grammar::TaskId;
use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::decisions::Limit;
use crate::moment::Moment;
use crate::settings::MOST_MEMBERS;
use crate::step::{Reason, Track};
use crate::storage::refill;

const FEWEST_TO_SWEEP: usize = 32;

/// A track never changes here: a step makes a new one, with a new number.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Tracks {
    pub all: Vec<Track>,
    #[serde(skip)]
    free: Vec<u32>,
    /// For each track and [`Change`]: the moment at which that was last worked out, and the result.
    #[serde(skip)]
    memos: Vec<[(usize, Option<u32>); 3]>,
    /// The tracks that have yet to take a first step, at the present moment.
    #[serde(skip)]
    blanks: Vec<(TaskId, u32)>,
    #[serde(skip)]
    moment: usize,
    #[serde(skip)]
    sweep_at: usize,
    #[serde(skip)]
    is_used: Vec<bool>,
    #[serde(skip)]
    next: Track,
}

#[derive(Clone, Copy)]
enum Change {
    Expire,
    Take,
    See,
}

impl Tracks {
    pub(super) fn begin_moment(&mut self) {
        self.moment += 1;
        self.blanks.clear();
        self.memos.resize(self.all.len(), Default::default());
    }

    pub(super) fn blank(&mut self, task: TaskId, moment: &Moment, cx: Context) -> u32 {
        if let Some(&(_, blank)) = self.blanks.iter().find(|(own, _)| *own == task) {
            return blank;
        }
        self.next.reset(task, &[0], moment, cx);
        let blank = self.add_next();
        self.blanks.push((task, blank));
        blank
    }

    /// The track that the event begins, if `task` can start by observing it.
    pub(super) fn spawn(&mut self, task: TaskId, moment: &Moment, cx: Context) -> Option<u32> {
        let blank = self.blank(task, moment, cx);
        let blank = &self.all[blank as usize];
        if !blank.attempt.spawn(moment, cx, &mut self.next.attempt) {
            return None;
        }
        self.next.progress.clone_from(&blank.progress);
        Some(self.add_next())
    }

    /// What time, or its age or size, makes of a track.
    #[inline]
    pub(super) fn expire(&mut self, id: u32, moment: &Moment, max_span: usize, cx: Context) -> Option<u32> {
        let is_evicted = eviction(&self[id], moment.position(), max_span).is_some();
        if !is_evicted && !cx.task(self[id].attempt.task).is_timed() {
            return None;
        }
        self.once(id, Change::Expire, |track, next| {
            if is_evicted {
                next.clone_from(track);
                next.stop(Reason::Evicted);
            } else if track.attempt.expire(moment.time(), cx, &mut next.attempt) {
                next.progress.clone_from(&track.progress);
                next.note_expiry(cx);
            } else {
                return false;
            }
            true
        })
    }

    #[inline]
    pub(super) fn take(&mut self, id: u32, moment: &Moment, cx: Context) -> Option<u32> {
        self.once(id, Change::Take, |track, next| {
            let can_take = moment.offer().is_some_and(|offer| track.attempt.take(offer, cx, &mut next.attempt));
            if can_take {
                next.progress.clone_from(&track.progress);
                next.note_take(moment, cx);
            }
            can_take
        })
    }

    #[inline]
    pub(super) fn see(&mut self, id: u32, moment: &Moment, cx: Context) -> Option<u32> {
        self.once(id, Change::See, |track, next| {
            let Some(effect) = track.attempt.see(moment, cx, &mut next.attempt) else { return false };
            next.progress.clone_from(&track.progress);
            next.note_seen(effect, moment, cx);
            true
        })
    }

    #[inline]
    fn once(&mut self, id: u32, change: Change, step: impl FnOnce(&Track, &mut Track) -> bool) -> Option<u32> {
        let (moment, known) = self.memos[id as usize][change as usize];
        if moment == self.moment {
            return known;
        }
        let next = if step(&self.all[id as usize], &mut self.next) { Some(self.add_next()) } else { None };
        self.memos[id as usize][change as usize] = (self.moment, next);
        next
    }

    fn add_next(&mut self) -> u32 {
        let id = self.free.pop().unwrap_or_else(|| {
            self.all.push(Track::default());
            self.memos.push(Default::default());
            self.all.len() as u32 - 1
        });
        std::mem::swap(&mut self.all[id as usize], &mut self.next);
        self.memos[id as usize] = Default::default();
        id
    }

    /// The tracks that have these numbers, once each.
    pub(super) fn only(&mut self, ids: impl Iterator<Item = u32>) -> impl Iterator<Item = &mut Track> {
        self.mark(ids);
        self.all.iter_mut().zip(&self.is_used).filter(|(_, is_used)| **is_used).map(|(track, _)| track)
    }

    fn mark(&mut self, in_use: impl Iterator<Item = u32>) {
        refill(&mut self.is_used, self.all.len(), false);
        for id in in_use {
            self.is_used[id as usize] = true;
        }
    }

    /// Frees every track but those `in_use`, once enough have been made for that to be worth the time.
    pub(super) fn sweep(&mut self, in_use: impl Iterator<Item = u32>) {
        if self.all.len() - self.free.len() < self.sweep_at {
            return;
        }
        self.mark(in_use);
        self.free.clear();
        self.free.extend((0..self.all.len() as u32).filter(|&id| !self.is_used[id as usize]));
        self.sweep_at = FEWEST_TO_SWEEP.max(2 * (self.all.len() - self.free.len()));
    }
}

/// The limit that a track has passed by the event at `position`, if any.
pub(super) fn eviction(track: &Track, position: usize, max_span: usize) -> Option<Limit> {
    if track.progress.taken.members > MOST_MEMBERS {
        Some(Limit::Members)
    } else if track.progress.first.is_some_and(|first| position.saturating_sub(first) > max_span) {
        Some(Limit::MaxSpan)
    } else {
        None
    }
}

impl From<Vec<Track>> for Tracks {
    fn from(all: Vec<Track>) -> Self {
        Self { all, ..Self::default() }
    }
}

impl Index<u32> for Tracks {
    type Output = Track;

    #[inline]
    fn index(&self, id: u32) -> &Track {
        &self.all[id as usize]
    }
}
