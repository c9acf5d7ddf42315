//! What has happened to an instance, as a host is told it.

use behaviorc_events::Name;
use behaviorc_grammar::{Grammar, State, TaskId, Want};

use crate::context::Context;
use crate::moment::InstanceId;
use crate::step::{Attempt, Reason};
use crate::symbols::{Names, Values};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

/// Something that has happened to an instance.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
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
    /// If it was abandoned, the instance that now has its first member, if one has just gained that.
    pub read_as: Option<u64>,
    /// The steps that it takes to have gone unreported, as a rule would spell them.
    pub assumed: Vec<String>,
    /// The steps that it could take next.
    #[serde(skip)]
    pub expects: Outlook,
}

impl Update {
    /// One with nothing more to say.
    #[inline]
    pub(crate) fn new(change: Change, is_final: bool, id: InstanceId, arguments: &Values, cx: Context) -> Self {
        let layer = cx.grammar.lanes()[cx.plan.lane].layer.clone();
        Self::named(change, is_final, cx.number(id), cx.task(id.task).name.clone(), layer, cx.symbols.names(arguments))
    }

    /// The same, for a task that the pack need not have.
    #[inline]
    pub(crate) fn named(
        change: Change,
        is_final: bool,
        id: u64,
        task: Name,
        layer: Option<Name>,
        arguments: Names,
    ) -> Self {
        Self {
            change,
            is_final,
            id,
            task,
            layer,
            arguments,
            events: SmallVec::new(),
            children: SmallVec::new(),
            reason: None,
            read_as: None,
            assumed: Vec::new(),
            expects: Outlook::default(),
        }
    }
}

/// What can happen to an instance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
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
    /// The last of the goals that some steps could have been has come to nothing. It is the likeliest of them.
    GaveUp,
}

impl Change {
    /// The word for it.
    pub fn word(self) -> &'static str {
        ["started", "advanced", "adopted", "finished", "closed", "abandoned", "gave_up"][self as usize]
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
            State::plain_edges(&task.automaton.states[*state as usize])
                .map(move |edge| (task, edge.step as usize, values))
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
