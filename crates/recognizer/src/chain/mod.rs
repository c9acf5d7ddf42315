//! A chain of stages, one for each level, for the engines that must have each level's events in order: `run`, and
//! `search` with weights.
//!
//! A stage decides the instances of its level, and passes each event on once it knows the whole life of the instance
//! that holds it. Those engines may be waiting to look ahead, so to show a provisional reading a copy is ended.

mod crowd;
mod run;
mod stage;

use behaviorc_events::{Event, Time};
use serde::{Deserialize, Serialize};

pub(crate) use self::crowd::Crowd;
pub(crate) use self::stage::{Claim, Decider, Stage, queued};
use crate::context::Context;
use crate::decisions::{Decisions, Sink};
use crate::guards;
use crate::moment::{Member, Moment, Passing, Stamp};
use crate::search::Court;
use crate::step::Track;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Chain {
    pub stages: Vec<Stage>,
    #[serde(skip)]
    court: Court,
}

/// The instances that are not final, as they stand.
#[derive(Debug, Default)]
pub(crate) struct Preview {
    pub decisions: Decisions,
    pub open: Vec<(Track, Vec<Member>)>,
    /// The first deadline of any attempt that was weighed for it.
    pub deadline: Option<Time>,
}

impl Preview {
    /// Whether it would be the same at `now`, with no more events.
    fn stands_at(&self, now: Time) -> bool {
        self.deadline.is_none_or(|deadline| now <= deadline)
    }
}

impl Chain {
    pub(crate) fn new(cx: Context) -> Self {
        Self::of((1..=cx.plan.levels()).map(|level| Stage::new(level, cx)).collect())
    }

    pub(crate) fn of(stages: Vec<Stage>) -> Self {
        Self { stages, court: Court::default() }
    }

    pub(crate) fn push(&mut self, passing: Passing, cx: Context, decisions: &mut Decisions) {
        feed(&mut self.stages, passing, &mut self.court, cx, decisions);
    }

    /// Takes an event that is another chain's, as background for its weights.
    fn overhear(&mut self, event: &Event, cx: Context) {
        if let Some(Stage { decider: Decider::Weighted(decoder), .. }) = self.stages.first_mut() {
            decoder.overhear(event, cx);
        }
    }

    /// Puts to the host each question about `moment` that some stage may ask, once it gets that far.
    pub(crate) fn ask_about(&self, moment: &Moment, cx: Context) {
        if guards::has_questions(moment, cx) {
            let stages = self.stages.iter();
            guards::ask(moment, stages.clone().flat_map(Stage::recent_moments), stages.flat_map(Stage::tracks), cx);
        }
    }

    /// Decides everything.
    pub(crate) fn end(&mut self, now: Stamp, cx: Context, decisions: &mut Decisions) {
        self.end_into(now, cx, Sink { decisions, open: None });
        *self = Self::new(cx);
    }

    /// The provisional reading, with `next` taken into account.
    pub(crate) fn preview(&self, next: Option<Passing>, now: Stamp, cx: Context) -> Preview {
        let (mut copy, mut preview) = (Self::of(self.stages.iter().map(Stage::fork).collect()), Preview::default());
        if let Some(passing) = next {
            copy.push(passing, cx, &mut preview.decisions);
        }
        copy.end_into(now, cx, Sink { decisions: &mut preview.decisions, open: Some(&mut preview.open) });
        let weighed = copy.stages.iter().flat_map(Stage::tracks).chain(preview.open.iter().map(|(track, _)| track));
        preview.deadline = weighed.filter_map(|track| track.attempt.deadline(cx.task(track.attempt.task))).min();
        preview
    }

    fn end_into(&mut self, mut now: Stamp, cx: Context, mut sink: Sink) {
        let mut stages = &mut self.stages[..];
        while let Some((stage, above)) = stages.split_first_mut() {
            stage.end(now, &mut self.court, cx, &mut sink);
            while let Some(passing) = stage.release() {
                feed(above, passing, &mut self.court, cx, sink.decisions);
            }
            now = stage.left_behind.map_or(now, |stamp| stamp.min(now));
            stages = above;
        }
    }
}

fn feed(stages: &mut [Stage], passing: Passing, court: &mut Court, cx: Context, decisions: &mut Decisions) {
    let Some((stage, above)) = stages.split_first_mut() else { return };
    stage.push(passing, court, cx, decisions);
    while let Some(passing) = stage.release() {
        feed(above, passing, court, cx, decisions);
    }
}
