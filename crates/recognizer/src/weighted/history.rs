//! The decoder's choices that are not yet final, and the members of the instances that they go on from.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::MOST_NAMED;
use super::Span;
use super::renaming::{Past, Renamer, Verdict};
use super::tracks::{Tracks, eviction};
use crate::decisions::{Limit, Sink};
use crate::moment::{Member, Moment, Stamp};
use crate::step::{Reason, Track};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct History {
    pub steps: VecDeque<Step>,
    /// What each instance that is still open owns for good, with the position of its first event, in that order.
    pub members: VecDeque<(usize, Vec<Member>)>,
    /// It is kept only if instances are named again as they close.
    pub past: Past,
    #[serde(skip)]
    pub spare: Vec<Vec<Member>>,
    #[serde(skip)]
    pub path: Vec<u32>,
}

/// What each hypothesis did at one moment.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Step {
    pub position: usize,
    pub offer: Option<Member>,
    pub links: SmallVec<[Link; 8]>,
    /// The tracks that ended, each with the link of the hypothesis in which it did.
    pub retired: SmallVec<[(u32, u32); 8]>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Link {
    /// The hypothesis's link in the step before.
    pub previous: u32,
    /// The position of the first event of the instance that took the offer.
    pub owner: Option<usize>,
}

impl History {
    /// If some choices are older than `lag` allows, how many may stay undecided. A batch is made final at once.
    pub(super) fn due(&self, lag: usize) -> Option<usize> {
        if self.steps.len() > lag { Some(lag - lag / 4) } else { None }
    }

    pub(super) fn tracks(&self) -> impl Iterator<Item = u32> {
        self.steps.iter().flat_map(|step| &step.retired).map(|&(track, _)| track)
    }

    /// `next` is the first moment that waits to be given a step.
    pub(super) fn first_undecided(&self, next: Option<&Moment>) -> Option<usize> {
        self.members.front().map(|(first, _)| *first).or(self.first_unsettled(next))
    }

    /// Whether an instance that starts at `first` is open, or may yet be chosen.
    pub(super) fn is_undecided(&self, first: usize, next: Option<&Moment>) -> bool {
        self.place(first).is_ok() || self.first_unsettled(next).is_some_and(|position| position <= first)
    }

    /// The position of the first moment whose choice is not final.
    fn first_unsettled(&self, next: Option<&Moment>) -> Option<usize> {
        self.steps.front().map(|step| step.position).or(next.map(Moment::position))
    }

    fn place(&self, first: usize) -> Result<usize, usize> {
        self.members.binary_search_by_key(&first, |(first, _)| *first)
    }

    pub(super) fn begin_step(&mut self, moment: &Moment) {
        let offer = moment.offer().map(|offer| offer.member());
        self.steps.push_back(Step {
            position: moment.position(),
            offer,
            links: SmallVec::new(),
            retired: SmallVec::new(),
        });
    }

    /// Keeps the item of the present step, for as long as an open instance may hold it.
    pub(super) fn remember(&mut self, moment: Moment, span: Span) {
        let needed = self.first_undecided(None).unwrap_or(usize::MAX);
        while self.past.len() >= MOST_NAMED || self.past.front().is_some_and(|(old, _)| old.position() < needed) {
            self.past.pop_front();
        }
        self.past.push_back((moment, span));
    }

    /// Records what one hypothesis did in the present step, and returns its link.
    pub(super) fn link(&mut self, previous: u32, owner: Option<usize>, retired: &[u32]) -> u32 {
        let Some(step) = self.steps.back_mut() else { return previous };
        let link = step.links.len() as u32;
        step.links.push(Link { previous, owner });
        for &track in retired {
            step.retired.push((track, link));
        }
        link
    }

    /// The link that `link` comes of, `back` steps before.
    pub(super) fn ancestor(&self, link: u32, back: usize) -> u32 {
        self.steps.iter().rev().take(back).fold(link, |link, step| step.links[link as usize].previous)
    }

    /// Makes the choices that lead to `link` final, but for the last `undecided`.
    pub(super) fn commit(
        &mut self,
        link: u32,
        undecided: usize,
        tracks: &Tracks,
        renamer: Option<Renamer>,
        sink: &mut Sink,
    ) {
        let mut link = self.ancestor(link, undecided);
        for step in self.steps.iter().rev().skip(undecided) {
            self.path.push(link);
            link = step.links[link as usize].previous;
        }
        while let Some(link) = self.path.pop()
            && let Some(step) = self.steps.pop_front()
        {
            if let Some((owner, member)) = step.links[link as usize].owner.zip(step.offer) {
                let place = self.place(owner).unwrap_or_else(|place| {
                    self.members.insert(place, (owner, self.spare.pop().unwrap_or_default()));
                    place
                });
                self.members[place].1.push(member);
            }
            for &(track, _) in step.retired.iter().filter(|&&(_, own)| own == link) {
                self.settle(&tracks[track], Stamp::MIN, renamer, &mut Sink { decisions: sink.decisions, open: None });
            }
        }
    }

    pub(super) fn settle(&mut self, track: &Track, now: Stamp, renamer: Option<Renamer>, sink: &mut Sink) {
        if track.progress.setback == Some(Reason::Evicted) {
            sink.decisions.evict(track, eviction(track, 0, usize::MAX).unwrap_or(Limit::MaxSpan));
        }
        let place = track.progress.first.and_then(|first| self.place(first).ok());
        if let Some((_, mut members)) = place.and_then(|place| self.members.remove(place)) {
            let is_closed = sink.open.is_none() || track.attempt.is_over(now);
            match renamer.filter(|_| is_closed).map(|renamer| renamer.judge(track, &members, &self.past)) {
                None | Some(Verdict::Keep) => sink.add(track, &members, now),
                Some(Verdict::Rename(rival)) => sink.decisions.settle(&rival, &members),
                Some(Verdict::Noise) => {}
            }
            members.clear();
            self.spare.push(members);
        }
    }
}
