//! A quick test that an event is nothing to a thread, which is true of most events and most threads.

use behaviorc_events::{Event, Key, Name};

use crate::{Condition, Edge, Field, Pattern, Step, Task, Variable};

/// A summary of some patterns. It passes every event that one of them matches, and few others.
#[derive(Debug, Default)]
pub struct Alerts(Vec<Alert>);

#[derive(Debug)]
struct Alert {
    /// The [bits](crate::FilterId::bit) of the patterns' filters.
    filters: u64,
    /// A field that each of them needs to equal a variable.
    tie: Option<(Key, Variable)>,
}

impl Alerts {
    /// Whether `event`, whose filters have these bits, may match. `values` may stop short of those not known.
    #[inline]
    pub fn pass(&self, filters: u64, event: &Event, values: &[Option<Name>]) -> bool {
        let agrees = |(field, variable): (Key, Variable)| match values.get(variable.index()) {
            Some(Some(bound)) => event.get(field).is_some_and(|value| bound.agrees_with(value)),
            _ => true,
        };
        self.0.iter().any(|alert| alert.filters & filters != 0 && alert.tie.is_none_or(agrees))
    }

    /// Adds `pattern`, which is tested once the variables in `forgotten` have lost their values.
    fn add(&mut self, pattern: &Pattern, forgotten: u64) {
        let tie = pattern.joins.iter().find_map(|join| match (&join.source, &join.condition) {
            (Field::Named(field), Condition::Equal(variable))
                if (pattern.private | forgotten) & variable.bit() == 0 =>
            {
                Some((field.key(), *variable))
            }
            _ => None,
        });
        match self.0.iter_mut().find(|alert| alert.tie == tie) {
            Some(alert) => alert.filters |= pattern.filter.bit(),
            None => self.0.push(Alert { filters: pattern.filter.bit(), tie }),
        }
    }
}

/// Fills in each state's alerts.
pub(crate) fn post(task: &mut Task) {
    let of_edges = |edges: &[Edge]| {
        let mut alerts = Alerts::default();
        for edge in edges {
            if let Step::Take(pattern) | Step::Observe(pattern) = &task.steps[edge.step as usize] {
                alerts.add(pattern, edge.marks.forget);
            }
        }
        alerts
    };
    for state in &mut task.automaton.states {
        (state.may_take, state.may_notice) = (of_edges(&state.takes), of_edges(&state.observes));
        let in_force = task.absences.iter().zip(0..64).filter(|(_, at)| state.absences >> at & 1 == 1);
        in_force.flat_map(|(patterns, _)| patterns).for_each(|pattern| state.may_notice.add(pattern, 0));
    }
}
