//! Arithmetic and conditions, on a task's variables and on the totals that its `where` asks for.
//!
//! They are worked out on ranges of numbers. A range is one number, except where the search follows many instances as
//! one, to learn whether any of them could meet its `where`.

use behaviorc_events::Name;
use serde::{Deserialize, Serialize};

use crate::filter::{Comparison, Values};
use crate::{Field, NameTable, TaskId, Variable};

/// What follows `if` or `where`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Criterion {
    /// `a > b`
    Compare(Amount, Comparison, Amount),
    /// `a = b`, or with `false`, `a != b`.
    Same(Amount, Amount, bool),
    /// The same, for a variable and a word, which may be a class.
    Among(Variable, Values, bool),
    /// `not a`
    Not(Box<Criterion>),
    /// `a and b`
    All(Vec<Criterion>),
    /// `a or b`
    Any(Vec<Criterion>),
}

/// Something that may come to a number.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Amount {
    /// A value, as written. A duration is in seconds.
    Value(Name),
    /// A variable's value.
    Variable(Variable),
    /// The total of one of the task's [`Measure`]s, by its number.
    Total(usize),
    /// The first, with each of the others applied to it in turn. `min(a, b, c)` is one of these too.
    Chain(Box<Amount>, Vec<(Operator, Amount)>),
}

/// A way to make one number of two.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Min,
    Max,
    Hypot,
}

/// A task's `where`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Proviso {
    /// What must hold for an instance to be finished.
    pub criterion: Criterion,
    /// What it needs an instance to keep a total of.
    pub measures: Vec<Measure>,
}

/// One thing that an instance keeps a total of.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Measure {
    /// How the total is made.
    pub aggregate: Aggregate,
    /// The field that it is made of, with its slot in an event's row.
    pub source: Option<(Field, usize)>,
    /// A count past which the `where` cannot tell one from another.
    pub enough: u32,
}

/// A way to make a total of an instance's members.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Aggregate {
    /// The time of its first event.
    Start,
    /// The time of its last.
    End,
    /// How many events it has, its sub-tasks' included.
    Events,
    /// How many have one of these verbs.
    Verbs(Values),
    /// How many of its sub-tasks are of this task.
    SubTasks(TaskId),
    /// `sum(f)`
    Sum,
    /// `min(f)`
    Min,
    /// `max(f)`
    Max,
    /// `distinct(f)`
    Distinct,
}

/// The numbers from one to another. If an end is infinite, there may also be no number at all.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Range {
    /// The least.
    pub low: f64,
    /// The greatest.
    pub high: f64,
}

/// What a formula is worked out on.
pub struct Inputs<'a, T: NameTable> {
    /// Spells the values.
    pub table: &'a T,
    /// The task's, by variable.
    pub values: &'a [Option<T::Value>],
    /// By measure.
    pub totals: &'a [Range],
}

/// With exact inputs, one of the two is true.
#[derive(Clone, Copy)]
struct Truth {
    may_hold: bool,
    may_fail: bool,
}

impl Aggregate {
    /// Whether its field must hold numbers.
    pub fn is_of_numbers(&self) -> bool {
        matches!(self, Self::Sum | Self::Min | Self::Max)
    }
}

impl<'a, T: NameTable> Inputs<'a, T> {
    /// Those of a step, which has no totals.
    pub fn of(table: &'a T, values: &'a [Option<T::Value>]) -> Self {
        Self { table, values, totals: &[] }
    }

    fn name(&self, variable: Variable) -> Option<&'a Name> {
        Some(self.table.name(self.values.get(variable.index())?.as_ref()?))
    }
}

impl Criterion {
    /// Whether it holds, for some numbers in the totals' ranges.
    pub fn may_hold<T: NameTable>(&self, inputs: &Inputs<T>) -> bool {
        self.truth(inputs).may_hold
    }

    fn truth<T: NameTable>(&self, inputs: &Inputs<T>) -> Truth {
        match self {
            Self::Compare(left, comparison, right) => match left.range(inputs).zip(right.range(inputs)) {
                Some((left, right)) => left.compare(*comparison, right),
                None => Truth::of(false),
            },
            Self::Same(left, right, expected) => match (left.range(inputs), right.range(inputs)) {
                // An id of many digits has more than a number can hold.
                (Some(one), Some(other))
                    if one.low.abs() < 1e15 || left.name(inputs).and(right.name(inputs)).is_none() =>
                {
                    one.equal(other, *expected)
                }
                _ => {
                    let names = left.name(inputs).zip(right.name(inputs));
                    Truth::of(names.is_some_and(|(left, right)| left.agrees_with(right) == *expected))
                }
            },
            Self::Among(variable, values, expected) => {
                Truth::of(inputs.name(*variable).is_some_and(|name| values.contains(name) == *expected))
            }
            Self::Not(inner) => inner.truth(inputs).not(),
            Self::All(parts) => parts.iter().fold(Truth::of(true), |all, part| all.and(part.truth(inputs))),
            Self::Any(parts) => {
                parts.iter().fold(Truth::of(true), |none, part| none.and(part.truth(inputs).not())).not()
            }
        }
    }

    /// Its tests, with `not`, `and` and `or` taken apart.
    pub fn tests(&self) -> Vec<&Self> {
        match self {
            Self::Not(inner) => inner.tests(),
            Self::All(parts) | Self::Any(parts) => parts.iter().flat_map(Self::tests).collect(),
            Self::Compare(..) | Self::Same(..) | Self::Among(..) => vec![self],
        }
    }

    /// The variables that it mentions, a bit each.
    pub fn variables(&self) -> u64 {
        match self {
            Self::Compare(left, _, right) | Self::Same(left, right, _) => left.variables() | right.variables(),
            Self::Among(variable, ..) => variable.bit(),
            Self::Not(inner) => inner.variables(),
            Self::All(parts) | Self::Any(parts) => parts.iter().fold(0, |bits, part| bits | part.variables()),
        }
    }
}

impl Amount {
    /// What it comes to. `None` if a value is empty or is no number, or if it divides by zero.
    pub fn number<T: NameTable>(&self, inputs: &Inputs<T>) -> Option<f64> {
        self.range(inputs).map(|range| range.low)
    }

    fn range<T: NameTable>(&self, inputs: &Inputs<T>) -> Option<Range> {
        match self {
            Self::Value(_) | Self::Variable(_) => self.name(inputs)?.number().map(Range::of),
            Self::Total(measure) => inputs.totals.get(*measure)?.unless_empty(),
            Self::Chain(first, rest) => {
                let mut range = first.range(inputs)?;
                for (operator, operand) in rest {
                    range = operator.apply(range, operand.range(inputs)?)?;
                }
                Some(range)
            }
        }
    }

    fn name<'a, T: NameTable>(&'a self, inputs: &Inputs<'a, T>) -> Option<&'a Name> {
        match self {
            Self::Value(name) => Some(name),
            Self::Variable(variable) => inputs.name(*variable),
            Self::Total(_) | Self::Chain(..) => None,
        }
    }

    /// It, and every amount inside it.
    pub fn parts(&self) -> Vec<&Self> {
        let mut parts = vec![self];
        if let Self::Chain(first, rest) = self {
            parts.extend(first.parts());
            parts.extend(rest.iter().flat_map(|(_, operand)| operand.parts()));
        }
        parts
    }

    /// The variables that it mentions, a bit each.
    pub fn variables(&self) -> u64 {
        match self {
            Self::Value(_) | Self::Total(_) => 0,
            Self::Variable(variable) => variable.bit(),
            Self::Chain(first, rest) => rest.iter().fold(first.variables(), |bits, (_, part)| bits | part.variables()),
        }
    }
}

impl Operator {
    fn apply(self, a: Range, b: Range) -> Option<Range> {
        if a.low == a.high && b.low == b.high {
            return Range::of(self.on_numbers(a.low, b.low)).unless_empty();
        }
        if !a.is_finite() || !b.is_finite() || self == Self::Divide && b.has(0.0) {
            return Some(Range::ANY);
        }
        // Each operator is at its least and its greatest where its operands are at their ends, or nearest to zero.
        let points = |range: Range| [range.low, range.high, 0.0_f64.clamp(range.low, range.high)];
        let results = points(a).into_iter().flat_map(|a| points(b).map(|b| Range::of(self.on_numbers(a, b))));
        results.reduce(Range::join)
    }

    /// The result, which is a whole number of millionths if it would be with no rounding: 0.1 + 0.2 is 0.3.
    pub fn on_numbers(self, a: f64, b: f64) -> f64 {
        let result = match self {
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Multiply => a * b,
            Self::Divide => a / b,
            Self::Min => return a.min(b),
            Self::Max => return a.max(b),
            Self::Hypot => (a * a + b * b).sqrt(),
        };
        let size = if matches!(self, Self::Add | Self::Subtract) { a.abs() + b.abs() } else { result.abs() };
        let rounded = (result * 1e6).round() / 1e6;
        if result.fract() != 0.0 && (rounded - result).abs() <= 2.0 * f64::EPSILON * size { rounded } else { result }
    }
}

impl Range {
    const ANY: Self = Self { low: f64::NEG_INFINITY, high: f64::INFINITY };

    /// One number.
    pub fn of(number: f64) -> Self {
        Self { low: number, high: number }
    }

    /// The least range that has both.
    pub fn join(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    fn has(self, number: f64) -> bool {
        self.low <= number && number <= self.high
    }

    fn is_finite(self) -> bool {
        self.low.is_finite() && self.high.is_finite()
    }

    fn unless_empty(self) -> Option<Self> {
        if self.low < self.high || self.is_finite() { Some(self) } else { None }
    }

    fn compare(self, comparison: Comparison, other: Self) -> Truth {
        let extremes = [comparison.on_numbers(self.low, other.high), comparison.on_numbers(self.high, other.low)];
        let may_fail = extremes.contains(&false) || !self.is_finite() || !other.is_finite();
        Truth { may_hold: extremes.contains(&true), may_fail }
    }

    fn equal(self, other: Self, expected: bool) -> Truth {
        let equal = self.compare(Comparison::AtMost, other).and(self.compare(Comparison::AtLeast, other));
        let truth = if expected { equal } else { equal.not() };
        Truth { may_fail: truth.may_fail || !self.is_finite() || !other.is_finite(), ..truth }
    }
}

impl Truth {
    fn of(holds: bool) -> Self {
        Self { may_hold: holds, may_fail: !holds }
    }

    fn not(self) -> Self {
        Self { may_hold: self.may_fail, may_fail: self.may_hold }
    }

    fn and(self, other: Self) -> Self {
        Self { may_hold: self.may_hold && other.may_hold, may_fail: self.may_fail || other.may_fail }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decimals_add_up_as_they_are_written() {
        assert_eq!(Operator::Add.on_numbers(0.1, 0.2), 0.3);
        assert_eq!(Operator::Subtract.on_numbers(1_772_359_202.1, 1_772_359_200.2), 1.9);
        assert_eq!(Operator::Multiply.on_numbers(1.1, 3.0), 3.3);
        assert_eq!(Operator::Multiply.on_numbers(1e-9, 2.0), 2e-9);
        assert_eq!(Operator::Divide.on_numbers(1.0, 3.0), 1.0 / 3.0);
    }

    #[test]
    fn a_range_has_every_result_of_the_numbers_in_its_operands() {
        use Operator::*;
        let ranges = [(-3, -1), (-2, 2), (0, 3), (2, 2), (1, 4)];
        let range = |(low, high): (i32, i32)| Range { low: low.into(), high: high.into() };
        for operator in [Add, Subtract, Multiply, Divide, Min, Max, Hypot] {
            for (a, b) in ranges.into_iter().flat_map(|a| ranges.map(|b| (a, b))) {
                let whole = operator.apply(range(a), range(b)).unwrap();
                for (x, y) in (a.0..=a.1).flat_map(|x| (b.0..=b.1).map(move |y| (x, y))) {
                    match operator.apply(range((x, x)), range((y, y))) {
                        Some(one) => assert!(whole.has(one.low), "{operator:?} of {x} and {y}"),
                        None => assert!(!whole.is_finite(), "{operator:?} of {x} and {y}"),
                    }
                }
            }
        }
    }
}
