//! How values pass between a node and its sub-tasks, and how a method's demands narrow them.
//!
//! A parameter that keeps its first value is handed down and up at every step, so that a sub-task which cannot fit is
//! never followed. The others are compared when the sub-task has finished.

use behaviorc_grammar::{Call, Condition, Pattern};
use behaviorc_htn::Set;

use super::node::Node;
use crate::context::Context;
use crate::moment::{Moment, Stamp};
use crate::step::{binds_arguments, confirmed, hold};
use crate::symbols::Value;

impl Node {
    /// A new node for each way in which the sub-task of `call` could be done, with what is known of its arguments.
    pub(super) fn ways_to_call(&self, call: &Call, now: Stamp, cx: Context) -> Vec<Self> {
        let mut ways = Self::ways_to_begin(call.task, now, cx);
        ways.retain_mut(|way| self.hand_down(call, way, cx));
        ways
    }

    pub(super) fn ways_to_begin(task: behaviorc_grammar::TaskId, now: Stamp, cx: Context) -> Vec<Self> {
        let new = |(method, start)| {
            let mut node = Self::new(task, start, method, now, cx);
            node.name_objects();
            node
        };
        cx.task(task).starts().into_iter().enumerate().map(new).collect()
    }

    /// Gives `child` the values that it lacks. False if it then cannot be done.
    pub(super) fn hand_down(&self, call: &Call, child: &mut Self, cx: Context) -> bool {
        let (constant, mut narrowed) = (cx.guide().task(call.task).constant, 0);
        for join in call.joins.iter().filter(|join| constant >> join.slot & 1 == 1) {
            let Condition::Equal(variable) = join.condition else { continue };
            if let Some(range) = child.ranges.get_mut(join.slot) {
                narrowed |= u64::from(range.keep(&self.ranges[variable.index()])) << join.slot;
            } else if child.thread.values[join.slot].is_none() {
                child.thread.values[join.slot] = self.thread.values[variable.index()];
            }
        }
        narrowed == 0 || child.narrow(narrowed, cx)
    }

    /// Takes the values that `child` has found. False if they do not fit.
    pub(super) fn take_up(&mut self, call: &Call, child: &Self, cx: Context) -> bool {
        let (constant, mut narrowed) = (cx.guide().task(call.task).constant, 0);
        for join in call.joins.iter().filter(|join| constant >> join.slot & 1 == 1) {
            match (&join.condition, child.ranges.get(join.slot), &child.thread.values[join.slot]) {
                (Condition::Equal(variable), Some(range), _) => {
                    narrowed |= u64::from(self.ranges[variable.index()].keep(range)) << variable.index()
                }
                (Condition::Rebind(_), ..) | (_, _, None) => {}
                (condition, _, value) if condition.apply_in(cx.symbols, value.as_ref(), &mut self.thread.values) => {}
                _ => return false,
            }
        }
        narrowed == 0 || self.narrow(narrowed, cx)
    }

    /// Whether it would accept `child`, which has finished. The host is asked about the child's last event.
    pub(super) fn accepts(&self, call: &Call, child: &Self, cx: Context) -> bool {
        let mut values = self.thread.values.clone();
        binds_arguments(call, &child.thread.values, &mut values, cx)
            && hold(&call.criteria, &values, cx)
            && confirmed(&call.guards, &values, &[child.past.last], cx)
    }

    /// Narrows each variable of `pattern` to the object that `moment` has for it, and gives the chance of those objects
    /// being chosen among all that would have done; 0 if one would not.
    pub(super) fn choose_objects(&mut self, pattern: &Pattern, moment: &Moment, cx: Context) -> f64 {
        let Some(objects) = cx.grammar.world().objects.as_ref().filter(|_| !self.ranges.is_empty()) else { return 1.0 };
        let mut chance = 1.0;
        for join in &pattern.joins {
            let Condition::Equal(variable) = join.condition else { continue };
            let value = moment.values.get(join.slot).copied().flatten();
            let Some(object) = value.and_then(|value| objects.number(cx.symbols.keys(value).key)) else { return 0.0 };
            let range = &mut self.ranges[variable.index()];
            chance /= range.len() as f64;
            if range.keep(&Set::of(object)) && !self.narrow(variable.bit(), cx) {
                return 0.0;
            }
        }
        self.name_objects();
        chance
    }

    /// `changed` has a bit for each variable whose range has lost objects.
    fn narrow(&mut self, changed: u64, cx: Context) -> bool {
        let methods = self.task(cx).methods.as_deref().unwrap_or_default();
        let is_possible = methods[self.method].demands.narrow(&mut self.ranges, changed);
        self.name_objects();
        is_possible
    }

    /// Gives a value to each variable that can only be one object. A lane's first values are the problem's objects.
    fn name_objects(&mut self) {
        for (value, range) in self.thread.values.iter_mut().zip(&self.ranges) {
            *value = range.only().map(Value::at);
        }
    }
}
