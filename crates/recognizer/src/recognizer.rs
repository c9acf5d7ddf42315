//! The chain of stages, and the reading that comes out of it.

use std::sync::Arc;

use behaviorc_events::{Event, Instance, Name, Reading, Time};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::moment::{Member, Moment};
use crate::stage::{Decisions, Ending, Settled, Stage};
use crate::{Eviction, GuardFn, Model};

/// Follows one session.
#[derive(Clone)]
pub struct Recognizer {
    model: Arc<Model>,
    guards: Vec<GuardFn>,
    stages: Vec<Stage>,
    decisions: Decisions,
    now: Time,
    /// How many events it has been given.
    events: usize,
}

/// A reading, and what was given up to reach it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outcome {
    /// The task trees.
    pub reading: Reading,
    /// The instances that were closed early.
    pub evictions: Vec<Eviction>,
}

impl Recognizer {
    /// A recognizer that has seen nothing. `guards` answer the grammar's guards, by number.
    pub fn new(model: Arc<Model>, guards: Vec<GuardFn>) -> Self {
        let stages = (1..=model.grammar().levels()).map(|level| Stage::new(level, &model)).collect();
        Self { model, guards, stages, decisions: Decisions::default(), now: Time::MIN, events: 0 }
    }

    /// The final reading of a whole session.
    pub fn read(mut self, events: &[Event]) -> Outcome {
        events.iter().for_each(|event| self.observe(event));
        self.finish()
    }

    /// Takes the next event. One that is earlier than the last is taken as happening now.
    pub fn observe(&mut self, event: &Event) {
        self.advance(event.time);
        let mut filters = SmallVec::new();
        self.model.grammar().filters().find(event, &mut filters);
        // Weights take every event as context.
        if !filters.is_empty() || self.model.weights().is_some() && !self.stages.is_empty() {
            filters.sort_unstable();
            let mut event = event.clone();
            event.time = self.now;
            self.feed(0, Moment::new(self.events, event, filters));
        }
        self.events += 1;
    }

    /// Moves time on to `now`, with no event.
    pub fn advance(&mut self, now: Time) {
        self.now = self.now.max(now);
    }

    /// The best reading so far, with the tasks that are finished and those in progress. Later events may revise it.
    pub fn so_far(&self) -> Outcome {
        self.clone().end(Ending::Interim)
    }

    /// Ends the session, and gives its final reading. Time does not advance.
    pub fn finish(self) -> Outcome {
        self.end(Ending::Final)
    }

    fn feed(&mut self, index: usize, moment: Moment) {
        self.stages[index].push(moment, &self.model, &self.guards, &mut self.decisions);
        self.hand_on(index);
    }

    fn hand_on(&mut self, index: usize) {
        while let Some(moment) = self.stages[index].release() {
            self.feed(index + 1, moment);
        }
    }

    fn end(mut self, ending: Ending) -> Outcome {
        let last = Moment::new(self.events, Event::new(self.now, Name::new(""), []), SmallVec::new());
        for index in 0..self.stages.len() {
            self.stages[index].end(ending, &last, &self.model, &self.guards, &mut self.decisions);
            self.hand_on(index);
        }
        let Decisions { instances, evictions } = self.decisions;
        let numbers: FxHashMap<_, _> =
            instances.iter().enumerate().map(|(number, settled)| (settled.root.id, number)).collect();
        let instances = instances.iter().map(|Settled { root, members }| {
            let mut instance = Instance::new(self.model.grammar().task(root.id.task).name.clone());
            instance.arguments = root.extent.arguments.to_vec();
            instance.finished = root.adoptable;
            for member in members {
                match member {
                    Member::Event(position) => instance.events.push(*position),
                    Member::Child(id) => instance.children.extend(numbers.get(id)),
                }
            }
            instance
        });
        Outcome { reading: Reading::new(instances.collect()), evictions }
    }
}
