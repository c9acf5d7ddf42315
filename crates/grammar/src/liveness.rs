//! Which variables still matter in each state of an automaton, so that attempts that differ in the others can merge.

use crate::{Condition, Criterion, Pattern, Step, Task};

/// Fills in each state's [`tested`](crate::State::tested).
pub(crate) fn survey(task: &mut Task) {
    let Task { automaton, steps, absences, unless, proviso, .. } = task;
    let states = &mut automaton.states;
    let watchers = absences.iter().flatten().chain(unless.iter());
    let at_the_end = proviso.as_ref().map_or(0, |proviso| proviso.criterion.variables());
    let watched = watchers.fold(at_the_end, |bits, pattern| bits | pattern.variables);
    let tested_by: Vec<u64> = steps.iter().map(tested_by).collect();
    let mut sources = vec![Vec::new(); states.len()];
    for (number, state) in states.iter().enumerate() {
        for edge in state.edges() {
            sources[edge.target as usize].push(number);
        }
    }
    // The set only grows, so a state changes at most 64 times.
    let mut stale: Vec<usize> = (0..states.len()).collect();
    let mut is_stale = vec![true; states.len()];
    while let Some(number) = stale.pop() {
        is_stale[number] = false;
        let mut tested = watched;
        for edge in states[number].edges() {
            tested |= tested_by[edge.step as usize] | states[edge.target as usize].tested;
        }
        if tested == states[number].tested {
            continue;
        }
        states[number].tested = tested;
        for &source in &sources[number] {
            if !is_stale[source] {
                is_stale[source] = true;
                stale.push(source);
            }
        }
    }
}

fn tested_by(step: &Step) -> u64 {
    match step {
        Step::Take(pattern) | Step::Observe(pattern) if pattern.guards.is_empty() => {
            tested_in(pattern) | variables(&pattern.criteria)
        }
        Step::Call(call) if call.guards.is_empty() => call.variables | variables(&call.criteria),
        Step::End(_) => 0,
        // A guard may ask about any.
        _ => u64::MAX,
    }
}

fn variables(criteria: &[Criterion]) -> u64 {
    criteria.iter().fold(0, |bits, criterion| bits | criterion.variables())
}

fn tested_in(pattern: &Pattern) -> u64 {
    let tests = pattern.joins.iter().filter(|join| !matches!(join.condition, Condition::Rebind(_)));
    tests.fold(0, |bits, join| bits | join.condition.variables())
}

#[cfg(test)]
mod tests {
    use crate::Grammar;

    #[test]
    fn a_variable_matters_up_to_its_last_test() {
        let rules = "t($a, $b) : x(actor: $a, object -> $b) y(object: $b) z(actor -> $a) ;";
        let grammar = Grammar::from_text(rules).unwrap();
        let tested: Vec<u64> = grammar.tasks()[0].automaton.states.iter().map(|state| state.tested).collect();
        assert_eq!(tested, [0b11, 0b10, 0, 0]);
    }
}
