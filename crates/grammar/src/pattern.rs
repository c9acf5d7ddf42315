//! A rule's steps, and how they test and bind its variables.

use std::ops::DerefMut;

use behaviorc_events::Name;

use crate::TaskId;
use crate::filter::{Comparison, Field, FilterId, Values};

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
    /// What the host must confirm.
    pub guards: Vec<GuardCall>,
    /// The variables that `joins` and `guards` mention, a bit each.
    pub variables: u64,
    /// Those that are a token's own parameters, and start unbound each time.
    pub private: u64,
}

/// A sub-task, with what is asked of its values.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Call {
    /// The sub-task.
    pub task: TaskId,
    /// Tests of its parameters, by position.
    pub joins: Vec<Join<usize>>,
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
    /// `f > $v`
    Compare(Comparison, Variable),
    /// `f -> $v`
    Rebind(Variable),
}

impl Condition {
    /// Tests `value`, which is `None` for an empty field. If that holds, gives the variable to bind it to, if any.
    #[inline]
    fn test(&self, value: Option<&Name>, values: &[Option<Name>]) -> Option<Option<Variable>> {
        let Some(value) = value else { return matches!(self, Self::Differ(_)).then_some(None) };
        let bound = |variable: &Variable| values[variable.index()].as_ref();
        let equals = |variable: &Variable| bound(variable).is_some_and(|bound| bound.agrees_with(value));
        match self {
            Self::Differ(variable) => (!equals(variable)).then_some(None),
            Self::Compare(comparison, variable) => comparison.holds(value, bound(variable)?).then_some(None),
            Self::Equal(variable) => match bound(variable) {
                // Once `steak` is known to be `steak#3`, it cannot also be `steak#4`.
                Some(bound) => {
                    bound.agrees_with(value).then(|| Some(*variable).filter(|_| value.has_identity() && bound != value))
                }
                None => Some(Some(*variable)),
            },
            Self::OneOf(listed, variables) if listed.contains(value) || variables.iter().any(equals) => Some(None),
            Self::OneOf(_, variables) => variables.iter().copied().find(|variable| bound(variable).is_none()).map(Some),
            Self::Rebind(variable) => Some(Some(*variable)),
        }
    }

    /// Tests `value`, and binds it in `values` where the condition says to.
    pub fn apply<V>(&self, value: Option<&Name>, values: &mut V) -> bool
    where
        V: DerefMut<Target = [Option<Name>]>,
    {
        let Some(binding) = self.test(value, values) else { return false };
        binding.into_iter().for_each(|variable| values[variable.index()] = value.cloned());
        true
    }

    /// The variables that it mentions, a bit each.
    pub fn variables(&self) -> u64 {
        match self {
            Self::Equal(variable) | Self::Differ(variable) | Self::Compare(_, variable) | Self::Rebind(variable) => {
                variable.bit()
            }
            Self::OneOf(_, variables) => variables.iter().fold(0, |bits, variable| bits | variable.bit()),
        }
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
