//! A task's rules as a nondeterministic automaton over steps.

use crate::Assumed;

/// States and the edges between them. State 0 is the start.
#[derive(Debug, Default)]
pub struct Automaton {
    /// Every state.
    pub states: Vec<State>,
}

/// A point in a rule. Each list of edges is in order of [`Edge::trigger`], and then of the rule's text.
#[derive(Debug, Default)]
pub struct State {
    /// Edges that own an event.
    pub takes: Vec<Edge>,
    /// Edges that only see an event.
    pub observes: Vec<Edge>,
    /// Edges that adopt a sub-task.
    pub calls: Vec<Edge>,
    /// Edges that pass a sub-task's end.
    pub ends: Vec<Edge>,
    /// The ways in which the rule may end here: for each, the `!` steps that must hold until time runs out.
    pub exits: Vec<u64>,
    /// The `!` steps in force here.
    pub absences: u64,
    /// The variables whose values some later step or clause may test, a bit each.
    pub tested: u64,
}

impl State {
    /// Every edge.
    pub fn edges(&self) -> impl Iterator<Item = &Edge> {
        self.takes.iter().chain(&self.observes).chain(&self.calls).chain(&self.ends)
    }

    /// The edges that assume nothing, which are the rule as it was written.
    pub fn plain_edges(&self) -> impl Iterator<Item = &Edge> {
        self.edges().filter(|edge| edge.assumed.is_empty())
    }

    /// Whether any step can come next.
    #[inline]
    pub fn has_edges(&self) -> bool {
        self.takes.len() + self.observes.len() + self.calls.len() + self.ends.len() > 0
    }

    /// Whether the rule is met here, with no `!` step to wait out. Such an exit is the only one that is listed.
    #[inline]
    pub fn may_end(&self) -> bool {
        self.exits.first() == Some(&0)
    }
}

/// A step from one state to another.
#[derive(Clone, Copy, Debug)]
pub struct Edge {
    /// What can advance it: the number of a filter, a task or a label, by the kind of edge.
    pub trigger: u32,
    /// The step's number in its task.
    pub step: u32,
    /// The state that it leads to.
    pub target: u32,
    /// How many of the rule's alternatives begin with this step here, and have been merged into it.
    pub ways: u32,
    /// What stands in the rule between the last step and this one.
    pub marks: Marks,
    /// The `!` steps that stay in force across it, because they belong to another member of an `all`.
    pub carried: u64,
    /// The event steps before this one that it takes to have gone unreported.
    pub assumed: Assumed,
}

impl Edge {
    /// Those of `edges`, one of a state's lists, that `trigger` can advance.
    #[inline]
    pub fn on(edges: &[Self], trigger: u32) -> impl Iterator<Item = &Self> {
        edges[edges.partition_point(|edge| edge.trigger < trigger)..]
            .iter()
            .take_while(move |edge| edge.trigger == trigger)
    }
}

/// The parts of a rule that are not steps, a bit each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Marks {
    /// The `!` steps whose events must not have happened since the last step.
    pub absent: u64,
    /// The `then`s whose sub-tasks must have ended.
    pub then: u64,
    /// The variables to forget, on entering the fragment whose parameters they are.
    pub forget: u64,
}

impl Marks {
    pub(crate) fn and(self, other: Self) -> Self {
        Self { absent: self.absent | other.absent, then: self.then | other.then, forget: self.forget | other.forget }
    }
}
