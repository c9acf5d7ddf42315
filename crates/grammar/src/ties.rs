//! Which variable keeps all of a task's events to one value of a field, such as to one actor.

use behaviorc_events::Name;

use crate::{Condition, Grammar, Join, Pattern, Step, Task, Variable};

impl Grammar {
    /// For each task, the variable that `field` equals in every event which it takes or watches, its sub-tasks' included.
    /// In a recursive call it is enough that the variable is passed on.
    pub fn ties(&self, field: &Name) -> Vec<Option<Variable>> {
        let mut ties = vec![None; self.tasks().len()];
        let mut tasks: Vec<_> = self.numbered_tasks().collect();
        tasks.sort_by_key(|(_, task)| task.level);
        for (id, task) in tasks {
            ties[id.index()] = tie(task, field, &ties, self);
        }
        ties
    }
}

/// `known` has the ties of its sub-tasks.
fn tie(task: &Task, field: &Name, known: &[Option<Variable>], grammar: &Grammar) -> Option<Variable> {
    let of_pattern = |pattern: &Pattern| kept(&pattern.joins, |source| source.name() == field) & !pattern.private;
    let mut variables = u64::MAX;
    for pattern in task.unless.iter().chain(task.absences.iter().flatten()) {
        variables &= of_pattern(pattern);
    }
    for step in task.steps_in_use() {
        variables &= match &task.steps[step] {
            Step::Take(pattern) | Step::Observe(pattern) => of_pattern(pattern),
            Step::Call(call) if task.cycle.is_some() && grammar.task(call.task).cycle == task.cycle => {
                kept(&call.joins, |_| true)
            }
            Step::Call(call) => {
                let inner = known[call.task.index()]?;
                kept(&call.joins, |&parameter| parameter == inner.index())
            }
            Step::End(_) => u64::MAX,
        };
    }
    let first = variables.trailing_zeros() as usize;
    (first < task.variables).then_some(Variable(first as u8))
}

/// The variables that the source which `is_it` must equal, and that are not bound anew, a bit each.
fn kept<S>(joins: &[Join<S>], is_it: impl Fn(&S) -> bool) -> u64 {
    let (mut equal, mut rebound) = (0, 0);
    for join in joins {
        match join.condition {
            Condition::Equal(variable) if is_it(&join.source) => equal |= variable.bit(),
            Condition::Rebind(variable) => rebound |= variable.bit(),
            _ => {}
        }
    }
    equal & !rebound
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_task_is_tied_only_if_every_step_and_watch_keeps_the_same_variable() {
        for (rules, is_tied) in [
            ("t : a(object: $o, actor: $w) b(actor: $w) unless c(actor: $w) ;", true),
            ("t : a(actor: $w) b(actor: $v) ;", false),
            ("t : a(actor: $w) b(actor: $w) unless c() ;", false),
            ("t : a(actor: $w) b(actor: $w, target -> $w) c(actor: $w) ;", false),
            ("t : s(_, $w) b(actor: $w) ; s($o, $a) : a(actor: $a, object: $o) ;", true),
            ("t : s($w, _) b(actor: $w) ; s($o, $a) : a(actor: $a, object: $o) ;", false),
            ("t($w) : a(actor: $w) t($w)? b(actor: $w) ;", true),
            ("t($w) : a(actor: $w) t(_)? b(actor: $w) ;", false),
            ("t : s b(actor: $w) ; s : a(actor: $a) c(actor: $a) ;", false),
        ] {
            let grammar = Grammar::from_text(rules).unwrap();
            assert_eq!(grammar.ties(&Name::new("actor"))[0].is_some(), is_tied, "{rules}");
        }
    }
}
