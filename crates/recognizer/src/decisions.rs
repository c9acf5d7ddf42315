//! What the engines have decided, and the reading that it makes.

use behaviorc_events::{Instance, Name, Reading, Time};
use behaviorc_grammar::{Grammar, Want};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::attempt::Attempt;
use crate::list::List;
use crate::moment::{InstanceId, Member, Root, Scene};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Decisions {
    pub instances: Vec<Settled>,
    pub evictions: Vec<Eviction>,
    /// In a preview, the first time limit that lies ahead of any attempt that was considered.
    #[serde(skip)]
    pub deadline: Option<Time>,
}

/// An instance that will not change again, or one as it stands in a preview.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Settled {
    pub root: Root,
    pub members: List<Member>,
    /// In a preview, its attempt, if that can go on.
    pub open: Option<Box<Attempt>>,
}

/// An instance that was closed early to bound memory. If it had finished it stands, but can grow no more.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Eviction {
    /// Its task.
    pub task: Name,
    /// The position of the event at which it last took a step.
    pub last_step: usize,
    pub(crate) id: InstanceId,
}

/// How to treat the instances that are still open when an engine is asked for its reading.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ending {
    /// The session is over, so steps that have not led to a finish are noise.
    Final,
    /// The session goes on, so they are work in progress.
    Interim,
}

impl Decisions {
    /// Records what `attempt` comes to. `members` are all that it took, in order.
    pub(crate) fn settle(&mut self, attempt: &Attempt, mut members: List<Member>, ending: Ending) {
        let in_progress = ending == Ending::Interim && !attempt.is_over();
        let extent = if in_progress && !attempt.finished { Some(&attempt.taken) } else { attempt.kept.as_ref() };
        let Some((id, extent)) = attempt.id().zip(extent) else { return };
        members.truncate(extent.members);
        let root = Root { id, extent: extent.clone(), adoptable: attempt.kept.is_some() };
        self.instances.push(Settled { root, members, open: in_progress.then(|| attempt.clone().into()) });
    }

    pub(crate) fn note_deadlines<'a>(&mut self, attempts: impl Iterator<Item = &'a Attempt>, last: Scene) {
        let deadlines = attempts.filter_map(|attempt| attempt.deadline(last.grammar, last.time()));
        self.deadline = deadlines.chain(self.deadline).min();
    }

    pub(crate) fn evict(&mut self, attempt: &Attempt, grammar: &Grammar) {
        let id = attempt.id().unwrap_or(InstanceId { first: attempt.touched, task: attempt.task });
        self.evictions.push(Eviction { task: grammar.task(id.task).name.clone(), last_step: attempt.touched, id });
    }
}

/// A reading, and what was given up to reach it.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// The task trees.
    pub reading: Reading,
    /// The instances that were closed early.
    pub evictions: Vec<Eviction>,
    /// Each instance's number, and its attempt if that can go on, by its first event and its task.
    details: FxHashMap<(usize, Name), Details>,
}

type Details = (u64, Option<Box<Attempt>>);

impl Outcome {
    pub(crate) fn new(parts: &[&Decisions], grammar: &Grammar) -> Self {
        let all = || parts.iter().flat_map(|part| &part.instances);
        let name = |id: InstanceId| grammar.task(id.task).name.clone();
        let places: FxHashMap<_, _> = all().enumerate().map(|(place, settled)| (settled.root.id, place)).collect();
        let instance = |Settled { root, members, .. }: &Settled| {
            let mut instance = Instance::new(name(root.id));
            instance.arguments = root.extent.arguments.to_vec();
            instance.finished = root.adoptable;
            for member in members {
                match member {
                    Member::Event(position) => instance.events.push(*position),
                    Member::Child(id) => instance.children.extend(places.get(id)),
                }
            }
            // Its sub-tasks may have been forgotten.
            (instance.first, instance.last) = (root.id.first, members.last().map_or(0, |last| last.position()));
            instance
        };
        let details = |Settled { root, open, .. }: &Settled| {
            ((root.id.first, name(root.id)), (root.id.number(grammar), open.clone()))
        };
        Self {
            reading: Reading::new(all().map(instance).collect()),
            evictions: parts.iter().flat_map(|part| &part.evictions).cloned().collect(),
            details: all().map(details).collect(),
        }
    }

    /// The number by which updates know one of the reading's instances.
    pub fn number(&self, instance: &Instance) -> u64 {
        self.details.get(&(instance.first, instance.task.clone())).map_or(0, |(number, _)| *number)
    }

    /// The steps that one of the reading's instances could take next. A closed one has none.
    pub fn expects(&self, instance: &Instance, grammar: &Grammar) -> Vec<Want> {
        let open = self.details.get(&(instance.first, instance.task.clone())).and_then(|(_, open)| open.as_ref());
        open.map(|attempt| attempt.wants(grammar)).unwrap_or_default()
    }
}
