//! A domain's tasks and methods, with every name resolved.

use std::ops::Range;

use behaviorc_events::Name;

use crate::{Demands, Objects, Set};

/// A hierarchical task network.
#[derive(Debug, Default)]
pub struct Network {
    /// In the order in which they were declared.
    pub tasks: Vec<Compound>,
    /// `None` with no problem. No method then has any demands.
    pub objects: Option<Objects>,
}

/// A task that methods break down.
#[derive(Debug)]
pub struct Compound {
    /// Its name.
    pub name: Name,
    /// Where that stands in the domain.
    pub span: Range<usize>,
    /// Its parameters' names, with no `?`.
    pub parameters: Vec<Name>,
    /// Those that the problem's objects and facts allow.
    pub methods: Vec<Method>,
}

/// One way to do a task.
#[derive(Debug)]
pub struct Method {
    /// For each variable, the constant that it stands for, if it is one. The task's parameters come first.
    pub constants: Vec<Option<Name>>,
    /// At most 64.
    pub subtasks: Vec<Subtask>,
    /// What it asks of its variables.
    pub demands: Demands,
}

/// One step of a method.
#[derive(Debug)]
pub struct Subtask {
    /// What is done.
    pub target: Target,
    /// The variable for each argument.
    pub arguments: Vec<usize>,
    /// The subtasks that must have ended first, a bit each.
    pub after: u64,
    /// Where it stands in the domain.
    pub span: Range<usize>,
}

/// What a subtask does.
#[derive(Clone, Debug)]
pub enum Target {
    /// An action, which is an event.
    Action {
        /// Its verb.
        name: Name,
        /// In how many ways its parameters' types could be filled.
        variety: f64,
    },
    /// The task of this number.
    Task(usize),
}

impl Network {
    /// Narrows each method to the objects that its subtasks can be done with, and drops those that are left with none.
    ///
    /// This is what ends most recursion: a truck is never fetched as cargo, if nothing has room for it.
    pub(crate) fn narrow(&mut self) {
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            let possible: Vec<Option<Vec<Set>>> = self.tasks.iter().map(Compound::possible_arguments).collect();
            for task in &mut self.tasks {
                task.methods.retain_mut(|method| {
                    let mut ranges = method.demands.ranges.clone();
                    let is_possible =
                        method.keep_possible(&possible, &mut ranges) && method.demands.narrow(&mut ranges, u64::MAX);
                    has_changed |= !is_possible || ranges != method.demands.ranges;
                    method.demands.ranges = ranges;
                    is_possible
                });
            }
        }
    }
}

impl Compound {
    /// The objects that some method allows for each parameter, unless it has no method.
    fn possible_arguments(&self) -> Option<Vec<Set>> {
        let mut sets = self.methods.first()?.demands.ranges[..self.parameters.len()].to_vec();
        for method in &self.methods {
            for (set, range) in sets.iter_mut().zip(&method.demands.ranges) {
                set.join(range);
            }
        }
        Some(sets)
    }
}

impl Method {
    /// False if one of its subtasks cannot be done at all.
    fn keep_possible(&self, possible: &[Option<Vec<Set>>], ranges: &mut [Set]) -> bool {
        for subtask in &self.subtasks {
            let Target::Task(task) = subtask.target else { continue };
            let Some(sets) = &possible[task] else { return false };
            for (&variable, set) in subtask.arguments.iter().zip(sets) {
                ranges[variable].keep(set);
            }
        }
        true
    }
}
