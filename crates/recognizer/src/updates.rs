//! What has happened to an instance, as a host is told it.

use behaviorc_events::Name;
use behaviorc_grammar::{Grammar, State, TaskId, Want};

use crate::context::Context;
use crate::step::{Attempt, Reason};
use crate::symbols::Names;
use smallvec::SmallVec;

/// Something that has happened to an instance.
#[derive(Clone, Debug, PartialEq)]
pub struct Update {
    /// What.
    pub change: Change,
    /// Whether no later event can revise it.
    pub is_final: bool,
    /// The instance's number, which is the same in every update about it.
    pub id: u64,
    /// Its task.
    pub task: Name,
    /// That task's layer, unless it is the main one.
    pub layer: Option<Name>,
    /// Its parameters' values, as they stand.
    pub arguments: Names,
    /// The events that it has gained; or in a final [`Change::Closed`], all that it owns itself.
    pub events: SmallVec<[usize; 4]>,
    /// The sub-tasks that it has adopted; or in a final [`Change::Closed`], all of them.
    pub children: SmallVec<[u64; 2]>,
    /// Why it was abandoned, or closed early.
    pub reason: Option<Reason>,
    /// The steps that it could take next.
    pub expects: Outlook,
}

/// What can happen to an instance.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// It has taken its first step.
    Started,
    /// The events that it owns have changed.
    Advanced,
    /// It has adopted sub-tasks.
    Adopted,
    /// It has met its rule, and may still grow.
    Finished,
    /// It can grow no more.
    Closed,
    /// It has come to nothing.
    Abandoned,
}

impl Change {
    /// The word for it.
    pub fn word(self) -> &'static str {
        ["started", "advanced", "adopted", "finished", "closed", "abandoned"][self as usize]
    }
}

/// Where in its rule an open instance stands. Its next steps are only spelled out for a host that asks.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outlook(SmallVec<[(TaskId, u32, Names); 1]>);

impl Outlook {
    pub(crate) fn of(attempt: Option<&Attempt>, cx: Context) -> Self {
        let mut outlook = Self::default();
        let Some(attempt) = attempt else { return outlook };
        for thread in &attempt.threads {
            if let Some(state) = thread.state {
                outlook.0.push((attempt.task, state, cx.symbols.names(&thread.values)));
            }
        }
        outlook
    }

    /// The distinct steps that could come next.
    pub fn wants(&self, grammar: &Grammar) -> Vec<Want> {
        const MOST: usize = 64;
        let steps = self.0.iter().flat_map(|(task, state, values)| {
            let task = grammar.task(*task);
            State::edges(&task.automaton.states[*state as usize]).map(move |edge| (task, edge.step as usize, values))
        });
        let mut wants = Vec::new();
        for (task, step, values) in steps.take(MOST) {
            let want = grammar.want(task, &task.steps[step], values);
            if !wants.contains(&want) {
                wants.push(want);
            }
        }
        wants
    }
}
