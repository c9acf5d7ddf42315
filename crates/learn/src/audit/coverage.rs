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
    /// How many of those some task owns, in any layer.
    pub owned_events: usize,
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
    /// Counts what is in the readings of each session, which has one for each lane.
    pub fn of(grammar: &Grammar, sessions: &[(&Session, &[Reading])]) -> Self {
        let mut tasks: IndexMap<Name, TaskCoverage> =
            grammar.tasks().iter().map(|task| (task.name.clone(), TaskCoverage::default())).collect();
        let (mut events, mut owned_events) = (0, 0);
        for (session, readings) in sessions {
            let mut is_owned = vec![false; session.events.len()];
            for (reading, _) in readings.iter().zip(grammar.lanes()).filter(|(_, lane)| !lane.only_watches) {
                reading
                    .instances()
                    .iter()
                    .flat_map(|instance| &instance.events)
                    .for_each(|&event| is_owned[event] = true);
            }
            events += is_owned.len();
            owned_events += is_owned.into_iter().filter(|&is_owned| is_owned).count();
            let mut in_session = IndexSet::new();
            for instance in readings.iter().flat_map(Reading::instances) {
                let task = tasks.entry(instance.task.clone()).or_default();
                task.instances += 1;
                task.events += instance.events.len();
                if in_session.insert(&instance.task) {
                    task.sessions += 1;
                }
            }
        }
        tasks.sort_by_key(|_, task| Reverse(task.instances));
        Self { events, owned_events, tasks }
    }
}
