//! A rule's steps, and how they test and bind its variables.

use std::ops::DerefMut;

use behaviorc_events::{Event, Name};

use crate::filter::{Comparison, Field, FilterId, Values};
use crate::{Amount, Criterion, Inputs, TaskId};

/// One move through a rule.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    /// An event, which the task owns.
    Take(Pattern),
    /// `&event`: an event that is left for another task.
    Observe(Pattern),
    /// The start of a sub-task.
    Call(Call),
    /// `end(x)`: the last event of the sub-task that was started under this label.
    End(u32),
}

/// A test of one event.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Pattern {
    /// The tests that need no variables.
    pub filter: FilterId,
    /// The tests that do, in the order in which to apply them.
    pub joins: Vec<Join<Field>>,
    /// What must then hold of the variables.
    pub criteria: Vec<Criterion>,
    /// What the host must confirm.
    pub guards: Vec<GuardCall>,
    /// The variables that `joins`, `criteria` and `guards` mention, a bit each.
    pub variables: u64,
    /// Those that are a token's own parameters, and start unbound each time.
    pub private: u64,
}

impl Pattern {
    /// All that `values` may become by an event that passes its filter. Its guards are taken to hold.
    pub fn ways(&self, event: &Event, values: &[Option<Name>]) -> Vec<Vec<Option<Name>>> {
        let mut ways = vec![self.without_private(values)];
        for join in &self.joins {
            let found = join.source.of(event);
            for way in std::mem::take(&mut ways).into_iter().take(crate::limits::WAYS) {
                join.condition.apply_to_list(&Spelled, found.as_deref().map_or(&[], Name::each), &way, &mut ways);
            }
        }
        ways.retain(|way| self.criteria.iter().all(|criterion| criterion.may_hold(&Inputs::of(&Spelled, way))));
        ways
    }

    pub(crate) fn without_private(&self, values: &[Option<Name>]) -> Vec<Option<Name>> {
        let kept =
            |(variable, value): (usize, &Option<Name>)| value.clone().filter(|_| self.private >> variable & 1 == 0);
        values.iter().enumerate().map(kept).collect()
    }
}

/// A sub-task, with what is asked of its values.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Call {
    /// The sub-task.
    pub task: TaskId,
    /// Tests of its parameters, by position.
    pub joins: Vec<Join<usize>>,
    /// What must then hold of the variables.
    pub criteria: Vec<Criterion>,
    /// What the host must confirm.
    pub guards: Vec<GuardCall>,
    /// The variables that `joins` mention, a bit each.
    pub variables: u64,
    /// The label by which `end` refers to it.
    pub label: Option<u32>,
    /// The `then`s that wait for it to end, a bit each.
    pub awaited_by: u64,
}

/// A variable's number in its task. The parameters come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Variable(pub u8);

impl Variable {
    /// Its bit in a set of variables.
    pub fn bit(self) -> u64 {
        1 << self.0
    }

    /// Its place among the task's values.
    pub fn index(self) -> usize {
        self.0.into()
    }
}

/// A test of the value found at `source`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Join<S> {
    /// An event's field, or the position of a sub-task's parameter.
    pub source: S,
    /// Where the value is among those of an event's row, or of a sub-task.
    pub slot: usize,
    /// What must hold of it.
    pub condition: Condition,
}

/// What a [`Join`] asks of a value.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Condition {
    /// `f: $v`
    Equal(Variable),
    /// `f: a | $v | $w`. If none is equal, the first unbound variable is bound.
    OneOf(Values, Vec<Variable>),
    /// `f: !$v`
    Differ(Variable),
    /// `f > $v + 20`
    Compare(Comparison, Amount),
    /// `f -> $v`
    Rebind(Variable),
}

impl Condition {
    /// Tests `value`, which is `None` for an empty field, and binds it in `values` where the condition says to.
    pub fn apply(&self, value: Option<&Name>, values: &mut [Option<Name>]) -> bool {
        self.apply_in(&Spelled, value, values)
    }

    /// Adds to `ways` what `values` may become by the test of a field that has these `members`. It passes if any
    /// member does, and a variable may take any; but to differ from a variable, they all must.
    pub fn apply_to_list<T: NameTable, V>(&self, table: &T, members: &[T::Value], values: &V, ways: &mut Vec<V>)
    where
        V: Clone + PartialEq + DerefMut<Target = [Option<T::Value>]>,
    {
        let mut way = values.clone();
        if let Self::Differ(_) = self {
            if members.iter().all(|member| self.apply_in(table, Some(member), &mut way)) {
                ways.push(way);
            }
            return;
        }
        for member in members {
            if self.apply_in(table, Some(member), &mut way) {
                let bound = std::mem::replace(&mut way, values.clone());
                if ways.last() != Some(&bound) {
                    ways.push(bound);
                }
            }
        }
    }

    /// The same as [`Self::apply`], for values that stand for names in `table`.
    #[inline]
    pub fn apply_in<T: NameTable>(&self, table: &T, value: Option<&T::Value>, values: &mut [Option<T::Value>]) -> bool {
        let Some(value) = value else { return matches!(self, Self::Differ(_)) };
        let equals = |variable: &Variable| values[variable.index()].as_ref().is_some_and(|own| table.agree(own, value));
        let binding = match self {
            Self::Differ(variable) => return !equals(variable),
            Self::Compare(comparison, bound) => {
                let numbers = table.name(value).number().zip(bound.number(&Inputs::of(table, values)));
                return numbers.is_some_and(|(value, bound)| comparison.on_numbers(value, bound));
            }
            Self::Equal(variable) => match &values[variable.index()] {
                None => variable,
                Some(bound) if bound == value => return true,
                Some(bound) if !table.agree(bound, value) => return false,
                // Once `steak` is known to be `steak#3`, it cannot also be `steak#4`.
                Some(bound) if table.name(value).has_identity() && !table.name(bound).has_identity() => variable,
                Some(_) => return true,
            },
            Self::OneOf(listed, variables) => {
                if listed.contains(table.name(value)) || variables.iter().any(equals) {
                    return true;
                }
                let Some(unbound) = variables.iter().find(|variable| values[variable.index()].is_none()) else {
                    return false;
                };
                unbound
            }
            Self::Rebind(variable) => variable,
        };
        values[binding.index()] = Some(value.clone());
        true
    }

    /// The variables that it mentions, a bit each.
    pub fn variables(&self) -> u64 {
        match self {
            Self::Equal(variable) | Self::Differ(variable) | Self::Rebind(variable) => variable.bit(),
            Self::Compare(_, bound) => bound.variables(),
            Self::OneOf(_, variables) => variables.iter().fold(0, |bits, variable| bits | variable.bit()),
        }
    }

    /// Those of them that it may give a value.
    pub fn binds(&self) -> u64 {
        if matches!(self, Self::Differ(_) | Self::Compare(..)) { 0 } else { self.variables() }
    }

    /// Tests that can bind come first, so that the order of a pattern's fields does not matter; `->` comes last.
    pub(crate) fn phase(&self) -> u8 {
        match self {
            Self::Equal(_) => 0,
            Self::OneOf(..) => 1,
            Self::Differ(_) | Self::Compare(..) => 2,
            Self::Rebind(_) => 3,
        }
    }
}

/// Gives the names that some kind of value stands for.
pub trait NameTable {
    /// Values that are equal stand for equal names.
    type Value: Clone + PartialEq;

    /// The name that `value` stands for.
    fn name<'a>(&'a self, value: &'a Self::Value) -> &'a Name;

    /// Whether both may name one thing.
    #[inline]
    fn agree(&self, a: &Self::Value, b: &Self::Value) -> bool {
        a == b || self.name(a).agrees_with(self.name(b))
    }
}

/// Names stand for themselves.
pub struct Spelled;

impl NameTable for Spelled {
    type Value = Name;

    fn name<'a>(&'a self, value: &'a Name) -> &'a Name {
        value
    }
}

/// `if near($a, $b)`
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct GuardCall {
    /// The guard's number in the grammar.
    pub guard: usize,
    /// The answer that lets the step go ahead.
    pub expected: bool,
    /// What to ask about.
    pub arguments: Vec<Operand>,
}

/// A guard's argument.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    /// A value, as written.
    Value(Name),
    /// A variable's value, after the step.
    Variable(Variable),
}
