//! How much of the logs each task accounts for.

use std::cmp::Reverse;

use behaviorc_events::{Name, Reading, Session};
use behaviorc_grammar::Grammar;
use indexmap::{IndexMap, IndexSet};

/// What a pack found in some sessions.
#[derive(Clone, Debug)]
pub struct Coverage {
    /// How many events the sessions have.
    pub events: usize,
    /// Every task of the pack, those with the most instances first.
    pub tasks: IndexMap<Name, TaskCoverage>,
}

/// What was found of one task.
#[derive(Clone, Copy, Debug, Default)]
pub struct TaskCoverage {
    /// How many instances.
    pub instances: usize,
    /// How many sessions have one.
    pub sessions: usize,
    /// How many events its instances own themselves, not through sub-tasks.
    pub events: usize,
}

impl Coverage {
    /// Counts what is in the reading of each session.
    pub fn of(grammar: &Grammar, sessions: &[(&Session, &Reading)]) -> Self {
        let mut tasks: IndexMap<Name, TaskCoverage> =
            grammar.tasks().iter().map(|task| (task.name.clone(), TaskCoverage::default())).collect();
        let mut events = 0;
        for (session, reading) in sessions {
            events += session.events.len();
            let mut in_session = IndexSet::new();
            for instance in reading.instances() {
                let task = tasks.entry(instance.task.clone()).or_default();
                task.instances += 1;
                task.events += instance.events.len();
                if in_session.insert(&instance.task) {
                    task.sessions += 1;
                }
            }
        }
        tasks.sort_by_key(|_, task| Reverse(task.instances));
        Self { events, tasks }
    }

    /// How many of the events some task owns.
    pub fn owned_events(&self) -> usize {
        self.tasks.values().map(|task| task.events).sum()
    }
}
