//! The chain of stages, and what comes out of it.

use std::sync::Arc;

use behaviorc_events::{Event, Name, Time};
use serde::{Deserialize, Serialize};

use crate::decisions::{Decisions, Ending};
use crate::list::List;
use crate::moment::{InstanceId, Moment, Scene};
use crate::stage::Stage;
use crate::updates::{Reporter, State};
use crate::{GuardFn, Model, Outcome, Update};

/// Follows one session.
#[derive(Clone)]
pub struct Recognizer {
    model: Arc<Model>,
    guards: Vec<GuardFn>,
    progress: Progress,
    /// The time up to which the last updates stand, if no event that matters has come since.
    quiet_until: Option<Time>,
}

/// All that a recognizer has made of its session. It only has meaning with a model of the same [`Model::digest`].
#[derive(Clone, Serialize, Deserialize)]
pub struct Progress {
    stages: Vec<Stage>,
    decisions: Decisions,
    reporter: Reporter,
    now: Time,
    /// How many events it has been given.
    events: usize,
    /// Whether the session has been ended, with no event since.
    has_ended: bool,
}

impl Recognizer {
    /// A recognizer that has seen nothing. `guards` answer the grammar's guards, by number.
    pub fn new(model: Arc<Model>, guards: Vec<GuardFn>) -> Self {
        let (decisions, reporter, events, has_ended) = Default::default();
        let progress = Progress { stages: stages(&model), decisions, reporter, now: Time::MIN, events, has_ended };
        Self::resume(model, guards, progress)
    }

    /// A recognizer that goes on from `progress`.
    pub fn resume(model: Arc<Model>, guards: Vec<GuardFn>, progress: Progress) -> Self {
        Self { model, guards, progress, quiet_until: None }
    }

    /// What to keep, to [resume](Self::resume) from here.
    pub fn progress(&self) -> &Progress {
        &self.progress
    }

    /// The final reading of a whole session.
    pub fn read(mut self, events: &[Event]) -> Outcome {
        events.iter().for_each(|event| self.observe(event));
        self.finish()
    }

    /// Takes the next event. One that is earlier than the last is taken as happening now.
    pub fn observe(&mut self, event: &Event) {
        self.advance(event.time);
        if let Some(moment) = self.moment(event) {
            self.quiet_until = None;
            self.progress.reporter.note(&moment);
            let Progress { stages, decisions, .. } = &mut self.progress;
            Chain { model: &self.model, guards: &self.guards, decisions }.feed(stages, moment);
        }
        self.progress.events += 1;
        self.progress.has_ended = false;
    }

    /// Takes `count` events that the model does not [heed](Model::heeds), the last of them at `now`.
    pub fn pass(&mut self, count: usize, now: Time) {
        self.advance(now);
        self.progress.events += count;
    }

    /// Ends the session and gives its final reading. The recognizer is then as new, but keeps its buffers.
    pub fn take_outcome(&mut self) -> Outcome {
        let new = Self::new(self.model.clone(), self.guards.clone());
        std::mem::replace(self, new).finish()
    }

    /// Moves time on to `now`, with no event.
    pub fn advance(&mut self, now: Time) {
        self.progress.now = self.progress.now.max(now);
    }

    /// The best reading so far, with the tasks that are finished and those in progress. Later events may revise it.
    /// `next` is an event to take into account without observing it yet.
    pub fn so_far(&self, next: Option<&Event>) -> Outcome {
        Outcome::new(&[&self.progress.decisions, &self.preview(next)], self.model.grammar())
    }

    /// What has changed since the last call. `next` is as for [`Self::so_far`].
    pub fn updates(&mut self, next: Option<&Event>) -> Vec<Update> {
        let held = next.and_then(|event| self.moment(event));
        let now = next.map_or(self.progress.now, |event| event.time.max(self.progress.now));
        if held.is_none() && self.quiet_until.is_some_and(|until| now <= until) {
            return Vec::new();
        }
        let preview = self.preview(next);
        self.quiet_until = held.is_none().then(|| preview.deadline.unwrap_or(Time::MAX));
        self.report(preview, held)
    }

    /// The same, with no preview, for a host that only ever wants what is final.
    pub fn final_updates(&mut self) -> Vec<Update> {
        self.quiet_until = None;
        self.report(Decisions::default(), None)
    }

    fn report(&mut self, preview: Decisions, held: Option<Moment>) -> Vec<Update> {
        let Progress { stages, decisions, reporter, now, has_ended, .. } = &mut self.progress;
        let grammar = self.model.grammar();
        let is_undecided =
            |id: InstanceId| !*has_ended && stages[grammar.task(id.task).level - 1].is_undecided(id.first);
        reporter.report(State {
            grammar,
            guards: &self.guards,
            decided: decisions,
            preview,
            now: held.as_ref().map_or(*now, |held| held.event.time),
            held,
            has_ended: *has_ended,
            is_undecided: &is_undecided,
        })
    }

    /// Lets go of the instances that are final, so that memory does not grow with the session.
    pub fn forget(&mut self) {
        self.progress.decisions.instances.clear();
        self.progress.decisions.evictions.clear();
        self.progress.reporter.reported = (0, 0);
    }

    /// Makes everything final. Time does not advance. Later events start afresh.
    pub fn end(&mut self) {
        let last = self.nothing(self.progress.now);
        let mut ended = std::mem::replace(&mut self.progress.stages, stages(&self.model));
        let mut chain = Chain { model: &self.model, guards: &self.guards, decisions: &mut self.progress.decisions };
        chain.end(&mut ended, Ending::Final, last);
        (self.progress.has_ended, self.quiet_until) = (true, None);
    }

    /// Ends the session, and gives its final reading.
    pub fn finish(mut self) -> Outcome {
        self.end();
        Outcome::new(&[&self.progress.decisions], self.model.grammar())
    }

    /// The next event as the stages would see it, unless it can make no difference to them.
    fn moment(&self, event: &Event) -> Option<Moment> {
        let filters = Moment::filters_of(event, self.model.grammar());
        // Weights take every event as context.
        (!filters.is_empty() || self.model.weights().is_some()).then(|| {
            let mut event = event.clone();
            event.time = event.time.max(self.progress.now);
            Moment::new(self.progress.events, event, filters)
        })
    }

    fn nothing(&self, now: Time) -> Moment {
        Moment::new(self.progress.events, Event::new(now, Name::new(""), []), List::new())
    }

    /// The instances that are not final, as they stand: a copy of the stages is ended.
    fn preview(&self, next: Option<&Event>) -> Decisions {
        let mut stages: Vec<Stage> = self.progress.stages.iter().map(Stage::fork).collect();
        let (mut decisions, mut last) = (Decisions::default(), self.nothing(self.progress.now));
        let mut chain = Chain { model: &self.model, guards: &self.guards, decisions: &mut decisions };
        if let Some(event) = next {
            self.moment(event).into_iter().for_each(|moment| chain.feed(&mut stages, moment));
            (last.position, last.event.time) = (last.position + 1, event.time.max(last.event.time));
        }
        chain.end(&mut stages, Ending::Interim, last);
        decisions
    }
}

fn stages(model: &Model) -> Vec<Stage> {
    (1..=model.grammar().levels()).map(|level| Stage::new(level, model)).collect()
}

/// Passes moments up through stages.
struct Chain<'a> {
    model: &'a Model,
    guards: &'a [GuardFn],
    decisions: &'a mut Decisions,
}

impl Chain<'_> {
    fn feed(&mut self, stages: &mut [Stage], moment: Moment) {
        if let Some((stage, above)) = stages.split_first_mut() {
            stage.push(moment, self.model, self.guards, self.decisions);
            self.hand_on(stage, above);
        }
    }

    fn hand_on(&mut self, stage: &mut Stage, above: &mut [Stage]) {
        while let Some(moment) = stage.release() {
            self.feed(above, moment);
        }
    }

    fn end(&mut self, stages: &mut [Stage], ending: Ending, mut last: Moment) {
        if let Some((stage, above)) = stages.split_first_mut() {
            let scene = Scene { grammar: self.model.grammar(), guards: self.guards, moment: &last };
            stage.end(ending, scene, self.model, self.decisions);
            self.hand_on(stage, above);
            last.event.time = stage.left_behind().map_or(last.event.time, |time| time.min(last.event.time));
            self.end(above, ending, last);
        }
    }
}
