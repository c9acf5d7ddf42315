//! What lies ahead of each state of an automaton, so that the search can tell early what will matter.

use crate::{Condition, Join, Pattern, State, Step, Task};

/// When a task can tell which of its sub-tasks belong together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linking {
    /// As each starts. A task that owns events too is taken to be of this kind.
    AtOnce,
    /// When a later one comes, which has values from two that had none in common.
    ByLaterStep,
    /// By values of theirs that are not known when they start.
    ByLateValues,
}

impl Linking {
    pub(crate) fn of(task: &Task, tasks: &[Task]) -> Self {
        if task.automaton.states.iter().any(|state| !state.takes.is_empty()) {
            return Self::AtOnce;
        }
        // The sets of variables that the steps so far have tied together.
        let (mut linking, mut groups) = (Self::AtOnce, Vec::<u64>::new());
        for step in &task.steps {
            let Step::Call(call) = step else { continue };
            if call.joins.iter().any(|join| tasks[call.task.0 as usize].late_parameters() >> join.source & 1 == 1) {
                return Self::ByLateValues;
            }
            let tied: Vec<u64> = groups.extract_if(.., |group| *group & call.variables != 0).collect();
            if tied.len() > 1 {
                linking = Self::ByLaterStep;
            }
            groups.extend(Some(tied.iter().fold(call.variables, |all, group| all | group)).filter(|&all| all != 0));
        }
        linking
    }
}

/// Fills in each state's [`tested`](State::tested) and [`needed`](State::needed).
pub(crate) fn survey(task: &mut Task) {
    let Task { automaton, steps, absences, unless, .. } = task;
    let states = &mut automaton.states;
    let all_of = |patterns: &[Pattern]| patterns.iter().fold(0, |bits, pattern| bits | pattern.variables);
    let watched = absences.iter().fold(all_of(unless), |bits, patterns| bits | all_of(patterns));
    let tested_by: Vec<u64> = steps.iter().map(tested_by).collect();
    let as_need = |step: u32| match steps[step as usize] {
        Step::Call(_) => 1_u64.checked_shl(step).unwrap_or(0),
        _ => 0,
    };
    let mut sources = vec![Vec::new(); states.len()];
    for (number, state) in states.iter_mut().enumerate() {
        state.edges().for_each(|edge| sources[edge.target as usize].push(number));
        state.needed = (0..steps.len().min(64) as u32).fold(0, |bits, step| bits | as_need(step));
    }
    // One set only grows and the other only shrinks, so a state changes at most 128 times.
    let (mut stale, mut is_stale): (Vec<usize>, _) = ((0..states.len()).collect(), vec![true; states.len()]);
    while let Some(number) = stale.pop() {
        is_stale[number] = false;
        let state: &State = &states[number];
        let (mut tested, mut needed) = (watched, if state.exits.is_empty() { state.needed } else { 0 });
        for edge in state.edges() {
            tested |= tested_by[edge.step as usize] | states[edge.target as usize].tested;
            needed &= as_need(edge.step) | states[edge.target as usize].needed;
        }
        if (tested, needed) != (state.tested, state.needed) {
            (states[number].tested, states[number].needed) = (tested, needed);
            stale.extend(sources[number].iter().filter(|&&source| !std::mem::replace(&mut is_stale[source], true)));
        }
    }
}

/// The variables that `->` binds anew, or that take their values from a sub-task, which may itself change them.
pub(crate) fn changeable(steps: &[Step]) -> u64 {
    let changed = steps.iter().map(|step| match step {
        Step::Take(pattern) | Step::Observe(pattern) => variables(&pattern.joins, true),
        Step::Call(call) => call.variables,
        Step::End(_) => 0,
    });
    changed.fold(0, |all, bits| all | bits)
}

/// The variables that `->` binds anew, or that are forgotten on entering a fragment, a bit each.
pub(crate) fn rebound(task: &Task) -> u64 {
    let by_steps = task.steps.iter().map(|step| match step {
        Step::Take(pattern) | Step::Observe(pattern) => variables(&pattern.joins, true) | pattern.private,
        Step::Call(call) => variables(&call.joins, true),
        Step::End(_) => 0,
    });
    let forgotten = task.automaton.states.iter().flat_map(State::edges).map(|edge| edge.marks.forget);
    by_steps.chain(forgotten).fold(0, |all, bits| all | bits)
}

fn tested_by(step: &Step) -> u64 {
    match step {
        Step::Take(pattern) | Step::Observe(pattern) if pattern.guards.is_empty() => variables(&pattern.joins, false),
        Step::Call(call) if call.guards.is_empty() => call.variables,
        Step::End(_) => 0,
        // A guard may ask about any.
        _ => u64::MAX,
    }
}

/// The variables of the joins that rebind, or of the others.
fn variables<S>(joins: &[Join<S>], rebinding: bool) -> u64 {
    let chosen = joins.iter().filter(|join| matches!(join.condition, Condition::Rebind(_)) == rebinding);
    chosen.fold(0, |bits, join| bits | join.condition.variables())
}

#[cfg(test)]
mod tests {
    use crate::Grammar;

    /// What is tested and needed in each state of the last task.
    fn surveyed(rules: &str) -> Vec<(u64, u64)> {
        let grammar = Grammar::from_text(rules).unwrap();
        let states = &grammar.tasks().last().unwrap().automaton.states;
        states.iter().map(|state| (state.tested, state.needed)).collect()
    }

    #[test]
    fn a_variable_matters_up_to_its_last_test() {
        let rules = "t($a, $b) : x(actor: $a, object -> $b) y(object: $b) z(actor -> $a) ;";
        assert_eq!(surveyed(rules), [(0b11, 0), (0b10, 0), (0, 0), (0, 0)]);
    }

    #[test]
    fn a_sub_task_is_needed_if_no_way_to_the_end_avoids_it() {
        let rules = "a : x() ; b : y() ; c : z() ; t : a b* c ;";
        assert_eq!(surveyed(rules), [(0, 0b101), (0, 0b100), (0, 0)]);
    }
}
