//! Each instance of a session, in every layer, and each attempt that came to nothing.

use std::borrow::Cow;

use behaviorc_events::{Name, Reading, Session, Time};
use behaviorc_grammar::TaskId;
use behaviorc_recognizer::trace::{Abandoned, Tracer};
use behaviorc_recognizer::{GuardFn, Model, Reason};

/// A session, with what a pack has made of it.
#[derive(Clone, Copy)]
pub struct Compiled<'a> {
    /// The file that it is from.
    pub file: &'a str,
    /// Its events.
    pub session: &'a Session,
    /// Its reading in each lane.
    pub readings: &'a [Reading],
    /// The rules that gave those.
    pub model: &'a Model,
    /// The answers to their guards.
    pub guards: &'a [GuardFn],
}

/// An instance, or an attempt at one.
#[derive(Clone, Debug)]
pub struct Occurrence<'a> {
    /// Its task.
    pub task: TaskId,
    /// Its number in its lane, from 1, as in its label. Attempts come after all the instances.
    pub number: usize,
    /// The number of its parent.
    pub parent: Option<usize>,
    /// What stopped it, unless it finished.
    pub failure: Option<Reason>,
    /// The position of its first event, its sub-tasks' included.
    pub first: usize,
    /// The position of its last.
    pub last: usize,
    /// How many events it has, its sub-tasks' included.
    pub events: usize,
    /// How many events and sub-tasks it took itself.
    pub members: usize,
    /// The number of the step by which it took the last of those.
    pub last_step: usize,
    /// The state of its task's automaton at which it was stopped.
    pub state: u32,
    /// Its parameters' values.
    pub arguments: Cow<'a, [Option<Name>]>,
}

impl<'a> Compiled<'a> {
    /// Its instances and, if asked for, the attempts that were abandoned, in order of their first events.
    pub fn occurrences(&self, with_abandoned: bool) -> Vec<Occurrence<'a>> {
        let (grammar, mut all) = (self.model.grammar(), Vec::new());
        for (lane, reading) in self.readings.iter().enumerate() {
            let tracer = Tracer::new(self.model, lane, self.guards, &self.session.events, reading);
            let (mut own, mut abandoned) = (finished(reading, |index| tracer.task_of(index)), Vec::new());
            for level in 1..=grammar.lanes()[lane].levels {
                let view = tracer.level(level);
                for instance in own.iter_mut().filter(|instance| grammar.task(instance.task).level == level) {
                    instance.last_step = view.last_step(instance.number - 1).unwrap_or(0);
                }
                let tasks = grammar.numbered_tasks().filter(|(_, task)| (task.lane, task.level) == (lane, level));
                for (id, _) in tasks.filter(|_| with_abandoned) {
                    abandoned.extend(view.abandoned(id).into_iter().map(|attempt| (id, attempt)));
                }
            }
            abandoned.sort_by_key(|(task, attempt)| (attempt.first, *task));
            let numbers = reading.instances().len() + 1..;
            all.extend(own);
            all.extend(
                abandoned.into_iter().zip(numbers).map(|((task, attempt), number)| given_up(task, number, attempt)),
            );
        }
        all.sort_by_key(|occurrence| occurrence.first);
        all
    }

    /// When it began and ended, if the session has times.
    pub fn times(&self, occurrence: &Occurrence) -> Option<(Time, Time)> {
        let events = &self.session.events;
        if self.session.timed { Some((events[occurrence.first].time, events[occurrence.last].time)) } else { None }
    }
}

/// The instances of `reading`, in order, but for their last steps. `task_of` gives each one's task, by its place.
pub(crate) fn finished(reading: &Reading, task_of: impl Fn(usize) -> Option<TaskId>) -> Vec<Occurrence<'_>> {
    let mut all = Vec::with_capacity(reading.instances().len());
    for (index, (instance, events)) in reading.instances().iter().zip(reading.sizes()).enumerate() {
        let Some(task) = task_of(index) else { continue };
        all.push(Occurrence {
            task,
            number: index + 1,
            parent: instance.parent.map(|parent| parent + 1),
            failure: None,
            first: instance.first,
            last: instance.last,
            events,
            members: instance.events.len() + instance.children.len(),
            last_step: 0,
            state: 0,
            arguments: Cow::Borrowed(&instance.arguments),
        });
    }
    all
}

fn given_up(task: TaskId, number: usize, attempt: Abandoned) -> Occurrence<'static> {
    let Abandoned { first, last, events, members, arguments, last_step, state, reason } = attempt;
    let (failure, arguments) = (Some(reason), Cow::Owned(arguments));
    Occurrence { task, number, parent: None, failure, first, last, events, members, last_step, state, arguments }
}
