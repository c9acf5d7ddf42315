//! Which variables hold a rule's steps together.
//!
//! If every instance of a task is connected by the values of some variables, then events that share none of those
//! values can be searched apart. `carry : lift(actor: $a) drop(actor: $a)` is linked by `$a`. A task with no such
//! variables, such as `lift() drop()`, is *wide*: any of its events may belong with any other.

use behaviorc_events::{Time, field};
use behaviorc_grammar::{Condition, Edge, Join, Pattern, State, Step, Task};
use rustc_hash::FxHashSet;

/// How many partial paths are tried before a task is taken to be wide.
const MOST_PATHS: usize = 100_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Links {
    /// The variables by whose values its events are filed, a bit each.
    pub variables: u64,
    pub is_wide: bool,
    /// How long after one of its events another can be linked to it.
    pub reach: Time,
}

impl Links {
    /// Those of a task that has only one step.
    pub(super) const NONE: Self = Self { variables: 0, is_wide: false, reach: Time::ZERO };

    pub(super) fn of(task: &Task) -> Self {
        let states = &task.automaton.states;
        let is_last = |state: &State| !state.has_edges() && state.absences == 0;
        let first_steps = || states.iter().take(1).flat_map(State::edges);
        let is_instant =
            task.sub_tasks().next().is_none() && first_steps().all(|edge| is_last(&states[edge.target as usize]));
        if is_instant {
            return Self::NONE;
        }
        let within = task.within.unwrap_or(Time::MAX);
        // A last `!` waits for `within`, however short the `gap`.
        let step_to_step = if task.absences.is_empty() {
            within.min(task.gap.unwrap_or(Time::MAX))
        } else {
            task.within.or(task.gap).unwrap_or(Time::MAX)
        };
        let edges = || states.iter().flat_map(State::edges);
        let uses = || edges().filter_map(|edge| Usage::of_step(&task.steps[edge.step as usize]));
        let watchers = || task.unless.iter().chain(task.absences.iter().flatten()).map(Usage::of_pattern);
        let forgotten = edges().fold(0, |bits, edge| bits | edge.marks.forget);
        let constant = uses().fold(!forgotten, |bits, usage| bits & !usage.rebound);
        let in_every_step = uses().fold(constant, |bits, usage| bits & usage.equal);
        let in_everything = watchers().fold(in_every_step, |bits, usage| bits & usage.equal);
        if in_everything != 0 {
            return Self { variables: likeliest(in_everything, task), is_wide: false, reach: step_to_step };
        }
        let tested = uses().chain(watchers()).fold(0, |bits, usage| bits | usage.equal);
        if is_connected(task, tested) {
            return Self { variables: tested, is_wide: false, reach: within };
        }
        let variables = if in_every_step == 0 { 0 } else { likeliest(in_every_step, task) };
        Self { variables, is_wide: true, reach: step_to_step }
    }
}

/// One of `variables`: the actor's, if one is, since that tells players apart.
fn likeliest(variables: u64, task: &Task) -> u64 {
    let joins = task.patterns().flat_map(|pattern| &pattern.joins);
    let of_actors = joins.filter(|join| *join.source.name() == *field::ACTOR);
    let actors = of_actors.fold(0, |bits, join| bits | join.condition.variables()) & variables;
    1 << if actors == 0 { variables } else { actors }.trailing_zeros()
}

/// What one step does with the variables, a bit each.
#[derive(Clone, Copy)]
struct Usage {
    equal: u64,
    rebound: u64,
    private: u64,
}

impl Usage {
    fn of_step(step: &Step) -> Option<Self> {
        match step {
            Step::Take(pattern) | Step::Observe(pattern) => Some(Self::of_pattern(pattern)),
            Step::Call(call) => Some(Self::of_joins(&call.joins, 0)),
            Step::End(_) => None,
        }
    }

    fn of_pattern(pattern: &Pattern) -> Self {
        Self::of_joins(&pattern.joins, pattern.private)
    }

    fn of_joins<S>(joins: &[Join<S>], private: u64) -> Self {
        let mut usage = Self { equal: 0, rebound: 0, private };
        for join in joins {
            match join.condition {
                Condition::Equal(variable) => usage.equal |= variable.bit() & !private,
                Condition::Rebind(variable) => usage.rebound |= variable.bit(),
                _ => {}
            }
        }
        usage
    }
}

/// The variables that a step's pattern or call needs to equal, a bit each.
pub(super) fn equal_variables(step: &Step) -> u64 {
    Usage::of_step(step).map_or(0, |usage| usage.equal)
}

/// The same, for an `unless` or a `!`.
pub(super) fn watched_variables(pattern: &Pattern) -> u64 {
    Usage::of_pattern(pattern).equal
}

/// Whether `variables` connect the steps of every way through the rule, and each event that it watches to those.
///
/// It walks the automaton with the *islands* so far: for each set of connected steps, the variables that they hold.
fn is_connected(task: &Task, variables: u64) -> bool {
    if task.unless.iter().any(|pattern| watched_variables(pattern) == 0) {
        return false;
    }
    let mut pending = vec![(0, Vec::<u64>::new())];
    let mut seen = FxHashSet::default();
    while let Some((number, islands)) = pending.pop() {
        let state = &task.automaton.states[number as usize];
        if islands.len() > 1 && (!state.exits.is_empty() || islands.contains(&0)) {
            return false;
        }
        if !islands.is_empty() && !watches_only(islands.iter().fold(0, |all, bits| all | bits), state, task) {
            return false;
        }
        for edge in state.edges() {
            let next = (edge.target, after(edge, &islands, variables, task));
            if seen.insert(next.clone()) {
                pending.push(next);
            }
        }
        if seen.len() > MOST_PATHS {
            return false;
        }
    }
    true
}

/// Whether each `&` and `!` in force at `state` needs one of the variables that are `held` to be equal.
fn watches_only(held: u64, state: &State, task: &Task) -> bool {
    let observed = |edge: &Edge| equal_variables(&task.steps[edge.step as usize]) & !edge.marks.forget;
    let mut forbidden = crate::storage::bits(state.absences).flat_map(|absence| &task.absences[absence]);
    state.observes.iter().all(|edge| observed(edge) & held != 0)
        && forbidden.all(|pattern| watched_variables(pattern) & held != 0)
}

fn after(edge: &Edge, islands: &[u64], variables: u64, task: &Task) -> Vec<u64> {
    let mut islands: Vec<u64> = islands.iter().map(|island| island & !edge.marks.forget).collect();
    if let Some(usage) = Usage::of_step(&task.steps[edge.step as usize]) {
        let mut own = (usage.equal | usage.rebound) & variables & !usage.private;
        for joined in islands.extract_if(.., |island| *island & usage.equal != 0) {
            own |= joined;
        }
        for island in &mut islands {
            *island &= !usage.rebound;
        }
        islands.push(own);
    }
    islands.sort_unstable();
    islands
}

/// The variables that have a value whenever `task` has finished. `sure` gives the same for each of its sub-tasks.
pub(super) fn surely_bound(task: &Task, sure: &[u64]) -> u64 {
    let states = &task.automaton.states;
    let mut bound: Vec<Option<u64>> = vec![None; states.len()];
    let mut pending = if states.is_empty() { Vec::new() } else { vec![(0, 0)] };
    while let Some((number, arriving)) = pending.pop() {
        let here = bound[number].map_or(arriving, |known| known & arriving);
        if bound[number].replace(here) == Some(here) {
            continue;
        }
        for edge in states[number].edges() {
            let mut next = here & !edge.marks.forget;
            match &task.steps[edge.step as usize] {
                Step::Take(pattern) | Step::Observe(pattern) => {
                    let usage = Usage::of_pattern(pattern);
                    next |= usage.equal | usage.rebound;
                }
                Step::Call(call) => {
                    for join in &call.joins {
                        match (&join.condition, sure[call.task.index()] >> join.slot & 1 == 1) {
                            (Condition::Equal(variable) | Condition::Rebind(variable), true) => next |= variable.bit(),
                            (Condition::Rebind(variable), false) => next &= !variable.bit(),
                            _ => {}
                        }
                    }
                }
                Step::End(_) => {}
            }
            pending.push((edge.target as usize, next));
        }
    }
    let at_exits = states.iter().zip(bound).filter(|(state, _)| !state.exits.is_empty());
    at_exits.fold(u64::MAX, |bits, (_, bound)| bits & bound.unwrap_or(u64::MAX))
}

#[cfg(test)]
mod tests {
    use behaviorc_grammar::Grammar;

    use super::*;

    #[test]
    fn a_task_is_wide_unless_values_connect_all_that_it_takes_and_watches() {
        for (rule, variables, is_wide) in [
            ("t : a(object: $o, actor: $w) b(object: $o, actor: $w) ;", 0b10, false),
            ("t : a(actor: $w, target: $f)+ b(target: $f) unless c(actor: $w) ;", 0b11, false),
            ("t : a(actor -> $w) b(actor: $w, target -> $w)* c(actor: $w) ;", 0b1, false),
            ("t : a(x: $x) b(y: $y) c(x: $x, y: $y) ;", 0b11, false),
            ("t : a(x: $x) b(y: $y) c(x: $x, y: $y)? ;", 0, true),
            ("t : a(actor: $w) b(actor -> $w) c(actor: $w) ;", 0, true),
            ("t : a(actor: $w) b(actor: $w) unless c() ;", 0b1, true),
        ] {
            let links = Links::of(&Grammar::from_text(rule).unwrap().tasks()[0]);
            assert_eq!((links.variables, links.is_wide), (variables, is_wide), "{rule}");
        }
    }
}
