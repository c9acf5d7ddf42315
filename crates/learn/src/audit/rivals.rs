//! What each rule would find alone, where the others in its layer take much of that.

use behaviorc_events::{Name, Reading, Session};
use behaviorc_grammar::TaskId;
use behaviorc_recognizer::{GuardFn, Model, Recognizer};
use indexmap::IndexMap;
use rayon::prelude::*;

/// A task is outbid if it has no more than this share of the instances, or of the events, that it would have alone.
const KEPT_SHARE: f64 = 0.8;

/// A task that loses a large share to its rivals.
#[derive(Clone, Debug)]
pub struct Outbid {
    /// The task.
    pub task: TaskId,
    /// How many instances it has, and how many events those have.
    pub found: [usize; 2],
    /// The same, if it had its layer to itself and its sub-tasks.
    pub alone: [usize; 2],
    /// The tasks that own those events instead, with how many, the most first.
    pub rivals: Vec<(Name, usize)>,
}

/// Those among the tasks of `model` that are no other's sub-tasks. Each session has a reading for each lane.
pub fn outbid(model: &Model, guards: &[GuardFn], sessions: &[(&Session, &[Reading])]) -> Vec<Outbid> {
    let grammar = model.grammar();
    let contends = |&(id, task): &(TaskId, &behaviorc_grammar::Task)| {
        let mut others = grammar.numbered_tasks().filter(|&(other, _)| other != id && grammar.parent_level(other) == 0);
        !task.only_watches && grammar.parent_level(id) == 0 && others.any(|(_, other)| other.lane == task.lane)
    };
    let tasks: Vec<TaskId> = grammar.numbered_tasks().filter(contends).map(|(id, _)| id).collect();
    let compared = tasks.into_par_iter().map(|task| compare(task, model, guards, sessions));
    let loses =
        |one: &Outbid| (0..2).any(|at| one.alone[at] > 0 && one.found[at] as f64 <= KEPT_SHARE * one.alone[at] as f64);
    compared.filter(|one| loses(one) && !one.rivals.is_empty()).collect()
}

fn compare(id: TaskId, model: &Model, guards: &[GuardFn], sessions: &[(&Session, &[Reading])]) -> Outbid {
    let task = model.grammar().task(id);
    let mut recognizer = Recognizer::new(model.alone(id).into(), guards.to_vec());
    let (mut found, mut alone, mut rivals) = ([0; 2], [0; 2], IndexMap::<Name, usize>::new());
    for (session, readings) in sessions {
        let (together, apart) = (&readings[task.lane], recognizer.read(&session.events).reading);
        for (reading, counts) in [(together, &mut found), (&apart, &mut alone)] {
            for (_, size) in reading.instances().iter().zip(reading.sizes()).filter(|(own, _)| own.task == task.name) {
                *counts = [counts[0] + 1, counts[1] + size];
            }
        }
        let outermost = |reading: &Reading, owner: Option<usize>| {
            Some(reading.instances()[reading.lineage(owner?).last()?].task.clone())
        };
        let events = session.events.len();
        for (would, does) in apart.owners(events).into_iter().zip(together.owners(events)) {
            if outermost(&apart, would).is_some_and(|own| own == task.name)
                && let Some(rival) = outermost(together, does).filter(|rival| *rival != task.name)
            {
                *rivals.entry(rival).or_default() += 1;
            }
        }
    }
    rivals.sort_by(|_, a, _, b| b.cmp(a));
    Outbid { task: id, found, alone, rivals: rivals.into_iter().collect() }
}
