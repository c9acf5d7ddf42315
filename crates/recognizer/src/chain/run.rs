//! The RUN algorithm: Figure 3 of Orkin, Smith and Roy, "Behavior Compilation for AI in Games".
//!
//! The paper's "subsequence" is read as a contiguous piece of a rule, which is what leaves fragments to salvage.
//! Where several sequences could take an observation, the newest does.

use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::decisions::{Decisions, Limit, Sink};
use crate::moment::{Member, Moment, Place, Stamp};
use crate::settings::MOST_MEMBERS;
use crate::step::{Attempt, Track};

/// Every event visits every sequence, so however high `max_open` is, each list keeps no more than this.
const MOST_SEQUENCES: usize = 256;

/// RUN at one level.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Run {
    pub level: usize,
    pub open: Vec<Sequence>,
    pub closed: Vec<Sequence>,
    #[serde(skip)]
    spare: Attempt,
}

/// Observations that spell a piece of some rule.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Sequence {
    pub observations: Vec<Moment>,
    /// The rules that it is the beginning of, or the whole of.
    pub beginnings: Vec<Track>,
    /// The rules that it is a later piece of.
    pub pieces: Vec<Track>,
    /// Whether it has changed since salvage was last tried.
    changed: bool,
}

/// What appending to a sequence must leave.
#[derive(Clone, Copy, PartialEq)]
enum Goal {
    Piece,
    WholeRule,
}

impl Run {
    pub(super) fn new(level: usize) -> Self {
        Self { level, open: Vec::new(), closed: Vec::new(), spare: Attempt::default() }
    }

    pub(super) fn push(&mut self, moment: &Moment, cx: Context, decisions: &mut Decisions) {
        self.expire(moment.stamp, cx);
        self.place(moment, cx);
        self.watch(moment, cx);
        self.close_completed();
        self.salvage(moment.stamp, cx);
        self.retire(moment.stamp, cx, &mut Sink { decisions, open: None });
    }

    pub(super) fn end(&mut self, now: Stamp, cx: Context, sink: &mut Sink) {
        self.expire(now, cx);
        self.close_completed();
        for sequence in self.closed.drain(..).chain(self.open.drain(..)) {
            sequence.settle(now, sink);
        }
    }

    pub(super) fn first_undecided(&self) -> Option<usize> {
        self.open.iter().chain(&self.closed).filter_map(Sequence::first).min()
    }

    pub(super) fn is_undecided(&self, first: usize) -> bool {
        self.open.iter().chain(&self.closed).any(|sequence| sequence.first() == Some(first))
    }

    fn expire(&mut self, now: Stamp, cx: Context) {
        if !cx.plan.level(self.level).is_timed {
            return;
        }
        for sequence in self.open.iter_mut().chain(&mut self.closed) {
            sequence.update(|track| track.expire(now.time, cx, &mut self.spare));
        }
    }

    /// Appends the observation to a sequence in Open; else adds it as a new one; else appends it to one in Closed.
    fn place(&mut self, moment: &Moment, cx: Context) {
        let (observations, spare) = (std::slice::from_ref(moment), &mut self.spare);
        let mut append = |sequence: &mut Sequence, goal| sequence.append(observations, goal, moment.stamp, cx, spare);
        if moment.offer().is_none() || self.open.iter_mut().rev().any(|sequence| append(sequence, Goal::Piece)) {
            return;
        }
        let mut new = Sequence::default();
        for (task, states) in
            cx.plan.pieces(cx.grammar).places_of(moment).filter(|(task, _)| cx.task(*task).level == self.level)
        {
            if states.contains(&0) && new.beginnings.iter().all(|track| track.attempt.task != task) {
                new.beginnings.push(Track::new(task, &[0], moment, cx));
            }
            new.pieces.push(Track::new(task, states, moment, cx));
        }
        new.beginnings.sort_by_key(|track| track.attempt.task);
        if append(&mut new, Goal::Piece) {
            return self.open.push(new);
        }
        for sequence in self.closed.iter_mut().rev() {
            if append(sequence, Goal::WholeRule) {
                return;
            }
        }
    }

    /// Shows the event to the sequences that did not take it, and opens those that a leading `&` begins.
    fn watch(&mut self, moment: &Moment, cx: Context) {
        let uses = cx.plan.level(self.level);
        if cx.plan.may_see(moment, uses) {
            for sequence in self.open.iter_mut().chain(&mut self.closed) {
                if sequence.last() != Some(moment.position()) {
                    sequence.update(|track| track.see(moment, cx, &mut self.spare).is_some());
                }
            }
        }
        for task in uses.spawned_by(moment) {
            let mut track = Track::new(task, &[0], moment, cx);
            if track.spawn(moment, cx, &mut self.spare) {
                self.open.push(Sequence { beginnings: vec![track], ..Sequence::default() });
            }
        }
    }

    fn close_completed(&mut self) {
        let completed = self.open.extract_if(.., |sequence| sequence.label().is_some());
        self.closed.extend(completed.map(|sequence| Sequence { pieces: Vec::new(), ..sequence }));
    }

    /// Appends each fragment left in Open to a sequence in Closed, if together they make a complete rule.
    fn salvage(&mut self, now: Stamp, cx: Context) {
        let hosts_changed: Vec<bool> = self.closed.iter_mut().map(|host| std::mem::take(&mut host.changed)).collect();
        self.open.retain_mut(|fragment| {
            let changed = std::mem::take(&mut fragment.changed);
            for (host, &was_changed) in self.closed.iter_mut().zip(&hosts_changed).rev() {
                if (changed || was_changed || host.changed)
                    && host.last() < fragment.first()
                    && host.append(&fragment.observations, Goal::WholeRule, now, cx, &mut self.spare)
                {
                    return false;
                }
            }
            true
        });
    }

    /// Lets go of the sequences that can change no more, and of the oldest when there are too many.
    fn retire(&mut self, now: Stamp, cx: Context, sink: &mut Sink) {
        let has_failed = |sequence: &mut Sequence| {
            sequence.beginnings.iter().chain(&sequence.pieces).all(|track| track.attempt.has_failed())
        };
        let is_over = |sequence: &mut Sequence| sequence.beginnings.iter().all(|track| track.attempt.is_over(now));
        for sequence in self.open.extract_if(.., has_failed).chain(self.closed.extract_if(.., is_over)) {
            sequence.settle(now, sink);
        }
        // Later pieces have a cap of their own, or a flood of them would push out every real beginning.
        let most = cx.settings.max_open.min(MOST_SEQUENCES);
        let is_piece = |sequence: &Sequence| sequence.beginnings.is_empty();
        if self.open.iter().filter(|sequence| is_piece(sequence)).count() > most
            && let Some(oldest) = self.open.iter().position(is_piece)
        {
            self.open.remove(oldest);
        }
        let max_span = if self.level < cx.plan.levels() { cx.settings.max_span } else { usize::MAX };
        for list in [&mut self.open, &mut self.closed] {
            let mut excess = list.iter().filter(|sequence| !is_piece(sequence)).count().saturating_sub(most);
            list.retain(|sequence| {
                let limit = if excess > 0 && !is_piece(sequence) {
                    excess -= 1;
                    Limit::MaxOpen
                } else if sequence.observations.len() > MOST_MEMBERS {
                    Limit::Members
                } else if sequence.first().is_some_and(|first| now.position.saturating_sub(first) > max_span) {
                    Limit::MaxSpan
                } else {
                    return true;
                };
                if let Some(track) = sequence.label().or(sequence.beginnings.first()) {
                    sink.decisions.evict(track, limit);
                }
                sequence.settle(now, sink);
                false
            });
        }
    }
}

impl Sequence {
    fn first(&self) -> Option<usize> {
        self.observations.first().map(Moment::position)
    }

    fn last(&self) -> Option<usize> {
        self.observations.last().map(Moment::position)
    }

    /// The earliest rule that it matches completely.
    fn label(&self) -> Option<&Track> {
        self.beginnings
            .iter()
            .find(|track| track.progress.kept.as_ref().is_some_and(|kept| kept.members == self.observations.len()))
    }

    /// Applies `change` to each track. It says whether it changed that.
    fn update(&mut self, mut change: impl FnMut(&mut Track) -> bool) {
        for track in self.beginnings.iter_mut().chain(&mut self.pieces) {
            self.changed |= change(track);
        }
    }

    /// Appends `observations`, if that meets `goal`.
    fn append(&mut self, observations: &[Moment], goal: Goal, now: Stamp, cx: Context, spare: &mut Attempt) -> bool {
        let mut extended = |tracks: &[Track]| -> Vec<Track> {
            tracks.iter().filter_map(|track| replay(track, observations, now, cx, spare)).collect()
        };
        let (beginnings, pieces) = (extended(&self.beginnings), extended(&self.pieces));
        let fits = match goal {
            Goal::Piece => !beginnings.is_empty() || !pieces.is_empty(),
            Goal::WholeRule => beginnings.iter().any(|track| track.attempt.is_finished(cx.task(track.attempt.task))),
        };
        if fits {
            self.observations.extend_from_slice(observations);
            (self.beginnings, self.pieces, self.changed) = (beginnings, pieces, true);
        }
        fits
    }

    fn settle(&self, now: Stamp, sink: &mut Sink) {
        let in_progress = || self.beginnings.iter().find(|track| !track.attempt.is_over(now));
        if let Some(track) = self.label().or_else(in_progress).or(self.beginnings.first()) {
            let members: Vec<Member> =
                self.observations.iter().filter_map(|moment| Some(moment.offer()?.member())).collect();
            sink.add(track, &members, now);
        }
    }
}

/// `track` after taking `observations`, which may lie in the past, as may the ends of the sub-tasks among them.
fn replay(track: &Track, observations: &[Moment], now: Stamp, cx: Context, spare: &mut Attempt) -> Option<Track> {
    if !track.attempt.take(observations.first()?.offer()?, cx, spare) {
        return None;
    }
    let mut track = Track { attempt: spare.clone(), progress: track.progress.clone() };
    for (index, moment) in observations.iter().enumerate() {
        if index == 0 {
            track.note_take(moment, cx);
        } else if !track.take(moment.offer()?, cx, spare) {
            return None;
        }
        let until = observations.get(index + 1).map_or(now.position, |next| next.position().saturating_sub(1));
        for root in observations[..=index].iter().filter(|_| cx.plan.has_ends).filter_map(Moment::root) {
            let (stamp, last) = (root.extent.last, root.extent.last.position);
            if moment.position() < last && last <= until {
                track.see(&Moment { stamp, place: Place::Within { first: 0, last }, ..Moment::default() }, cx, spare);
            }
        }
    }
    Some(track)
}
