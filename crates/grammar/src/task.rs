//! One task, ready to run.

use behaviorc_diagnostic::Place;
use behaviorc_events::{Name, Time};
use behaviorc_htn::Demands;
use serde::{Deserialize, Serialize};

use crate::{Aggregate, Automaton, Field, Measure, Pattern, Proviso, Shape, Span, State, Step};

/// A task's number in its grammar. Earlier rules have lower numbers.
///
/// An instance is known by its task and its first event. Under recursion several may share both, and the top byte
/// tells those apart: see [`Self::nested`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TaskId(pub u32);

impl TaskId {
    /// Its place among the grammar's tasks.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize & 0xff_ffff
    }

    /// The same task, for an instance that begins with `depth` others of its [cycle](Task::cycle), and is inside them.
    pub fn nested(self, depth: u8) -> Self {
        Self(self.index() as u32 | u32::from(depth) << 24)
    }

    /// What it was [nested](Self::nested) by.
    pub fn depth(self) -> u8 {
        (self.0 >> 24) as u8
    }

    /// Its bit in a summary of some tasks. Past 64 tasks, several share one.
    pub fn bit(self) -> u64 {
        1 << (self.0 % 64)
    }
}

/// A rule with its extensions, and with its tokens and fragments inlined.
#[derive(Debug)]
pub struct Task {
    /// Its name.
    pub name: Name,
    /// Where it is defined.
    pub place: Place,
    /// 1 for a task of events alone; otherwise one more than its highest sub-task outside its cycle.
    pub level: usize,
    /// If it can be inside itself, the first of the tasks that can be both inside it and around it.
    pub cycle: Option<TaskId>,
    /// How it is weighed against other tasks that fit the same steps.
    pub prior: f64,
    /// How many of its event steps may go unreported, if it or its pack says.
    pub missing: Option<usize>,
    /// For a task of an HDDL domain, the methods that it can be done by.
    pub methods: Option<Vec<Method>>,
    /// The number of its layer; 0 for the main one.
    pub(crate) layer: usize,
    /// The number of its [`Lane`](crate::Lane).
    pub lane: usize,
    /// Whether all of its steps were written with `&`. They are then [`Step::Take`]s, of events that no task contends for.
    pub only_watches: bool,
    /// How many parameters it has.
    pub parameters: usize,
    /// How many variables it has, parameters included.
    pub variables: usize,
    /// The longest time from its first step to its last event.
    pub within: Option<Time>,
    /// The longest time between steps.
    pub gap: Option<Time>,
    /// The events that cancel it.
    pub unless: Vec<Pattern>,
    /// For each `!` step, the events that break it.
    pub absences: Vec<Vec<Pattern>>,
    /// What must not have happened before its first steps.
    pub lookbacks: Vec<Lookback>,
    /// Its `where`.
    pub proviso: Option<Proviso>,
    /// Its distinct steps, and the parts that they were made from.
    pub steps: Vec<Step>,
    /// The orders in which they may come.
    pub automaton: Automaton,
    /// How it was written.
    pub origin: Origin,
}

/// One of an HDDL task's methods.
#[derive(Debug)]
pub struct Method {
    /// The state at which it starts. No other method leads to any of its states.
    pub start: u32,
    /// What it asks of the task's variables.
    pub demands: Demands,
}

/// A first step, with the `!` steps before it.
#[derive(Debug)]
pub struct Lookback {
    /// The step. No other has its filter.
    pub first: Pattern,
    /// The events that must not have happened in the task's `within` before it.
    pub forbidden: Vec<Pattern>,
}

/// What is kept of a task's text, to explain it and to export it.
#[derive(Debug)]
pub struct Origin {
    /// Its rule, with tokens and fragments inlined.
    pub shape: Shape,
    /// Each variable's name.
    pub variables: Vec<Name>,
    /// Where each step first stands.
    pub steps: Vec<Span>,
    /// Where each `!` step stands.
    pub absences: Vec<Span>,
    /// Where each pattern of its `unless` clauses stands.
    pub unless: Vec<Span>,
    /// Where its `within` and its `gap` stand.
    pub limits: [Option<Span>; 2],
    /// Where its `where` stands.
    pub proviso: Option<Span>,
}

impl Task {
    /// Whether it needs a log with times.
    pub fn needs_times(&self) -> bool {
        self.is_timed() || self.measures().iter().any(|measure| measure.aggregate == Aggregate::End)
    }

    /// The name of each parameter, with no `$`.
    pub fn parameter_names(&self) -> &[Name] {
        &self.origin.variables[..self.parameters]
    }

    /// The patterns of the events that an instance takes.
    pub fn taken(&self) -> impl Iterator<Item = &Pattern> {
        self.steps_in_use().into_iter().filter_map(|step| match &self.steps[step] {
            Step::Take(pattern) => Some(pattern),
            _ => None,
        })
    }

    /// What its instances keep totals of.
    #[inline]
    pub fn measures(&self) -> &[Measure] {
        self.proviso.as_ref().map_or(&[], |proviso| &proviso.measures)
    }

    /// The numbers of the steps that an instance can take, in order.
    pub fn steps_in_use(&self) -> Vec<usize> {
        let mut numbers: Vec<usize> =
            self.automaton.states.iter().flat_map(State::edges).map(|edge| edge.step as usize).collect();
        numbers.sort_unstable();
        numbers.dedup();
        numbers
    }

    /// Whether `step` can go unreported. A `!` that comes first is about the time of the first step, so that cannot.
    pub fn can_be_missed(&self, step: &Step) -> bool {
        !matches!(step, Step::Take(own) | Step::Observe(own) if self.lookbacks.iter().any(|lookback| lookback.first == *own))
    }

    /// The states at which an instance can start.
    pub fn starts(&self) -> Vec<u32> {
        self.methods.as_ref().map_or_else(|| vec![0], |methods| methods.iter().map(|method| method.start).collect())
    }

    /// Whether it has a time limit.
    pub fn is_timed(&self) -> bool {
        self.within.is_some() || self.gap.is_some()
    }

    /// Every test of an event that it makes.
    pub fn patterns(&self) -> impl Iterator<Item = &Pattern> {
        let in_steps = self.steps.iter().filter_map(|step| match step {
            Step::Take(pattern) | Step::Observe(pattern) => Some(pattern),
            Step::Call(_) | Step::End(_) => None,
        });
        in_steps.chain(&self.unless).chain(self.absences.iter().flatten())
    }

    /// Each field that it needs in an event's row, and where to note its slot there.
    pub(crate) fn sources_mut(&mut self) -> impl Iterator<Item = (&Field, &mut usize)> {
        let in_steps = self.steps.iter_mut().filter_map(|step| match step {
            Step::Take(pattern) | Step::Observe(pattern) => Some(pattern),
            Step::Call(_) | Step::End(_) => None,
        });
        let patterns = in_steps.chain(&mut self.unless).chain(self.absences.iter_mut().flatten());
        let joined = patterns.flat_map(|pattern| &mut pattern.joins).map(|join| (&join.source, &mut join.slot));
        let measures = self.proviso.iter_mut().flat_map(|proviso| &mut proviso.measures);
        joined.chain(measures.filter_map(|measure| measure.source.as_mut()).map(|(field, slot)| (&*field, slot)))
    }

    /// The tasks that it can adopt.
    pub fn sub_tasks(&self) -> impl Iterator<Item = TaskId> {
        self.steps.iter().filter_map(|step| match step {
            Step::Call(call) => Some(call.task),
            _ => None,
        })
    }
}
