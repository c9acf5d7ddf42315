//! The syntax trees of conditions and arithmetic.

use behaviorc_events::{Name, Time};

use super::Node;
use crate::Operator;
use crate::filter::Comparison;
use crate::syntax::Rule;
use crate::syntax::ast::{Amount, AmountKind, Criterion, Operand, Relation, Word};

impl Node<'_> {
    pub(super) fn criterion(&self) -> Option<Criterion> {
        let parts = |rule| self.each(rule).map(|part| part.criterion()).collect::<Option<Vec<_>>>();
        Some(match self.rule() {
            Rule::criterion | Rule::conjunction | Rule::negation if self.children().count() == 1 => {
                self.children().next()?.criterion()?
            }
            Rule::criterion => Criterion::Any(parts(Rule::conjunction)?),
            Rule::conjunction => Criterion::All(parts(Rule::negation)?),
            Rule::negation => Criterion::Not(self.children().last()?.criterion()?.into()),
            Rule::condition => self.children().last()?.criterion()?,
            Rule::proviso | Rule::bracketed => self.child(Rule::criterion)?.criterion()?,
            Rule::question => Criterion::Guard { guard: self.name()?, arguments: self.operands() },
            Rule::relation => {
                let [left, mark, right] = <[Self; 3]>::try_from(self.children().collect::<Vec<_>>()).ok()?;
                let relation = match mark.rule() {
                    Rule::comparison => Relation::Compare(mark.comparison()),
                    _ => Relation::Same(mark.pair.as_str() != "!="),
                };
                Criterion::Relation(left.amount()?, relation, right.amount()?)
            }
            _ => return None,
        })
    }

    pub(super) fn comparison(&self) -> Comparison {
        match self.pair.as_str() {
            "<" => Comparison::Less,
            "<=" => Comparison::AtMost,
            ">" => Comparison::Greater,
            _ => Comparison::AtLeast,
        }
    }

    pub(super) fn amount(&self) -> Option<Amount> {
        let kind = match self.rule() {
            Rule::amount | Rule::product | Rule::factor if self.children().count() == 1 => {
                return self.children().next()?.amount();
            }
            Rule::inner => return self.child(Rule::amount)?.amount(),
            Rule::amount | Rule::product => self.chain()?,
            Rule::factor => {
                let zero = Word { name: Name::new("0"), quoted: false, span: self.span() };
                let zero = Amount { kind: AmountKind::Operand(Operand::Value(zero)), span: self.span() };
                AmountKind::Chain(zero.into(), vec![(Operator::Subtract, self.children().last()?.amount()?)])
            }
            Rule::number => AmountKind::Operand(Operand::Value(self.word())),
            Rule::period => AmountKind::Period(self.time()),
            Rule::function => {
                let arguments = self.each(Rule::amount).map(|argument| argument.amount());
                AmountKind::Function(self.child(Rule::function_word)?.word(), arguments.collect::<Option<_>>()?)
            }
            Rule::aggregate => AmountKind::Aggregate(self.child(Rule::aggregate_word)?.word(), self.name()),
            Rule::duration_word => AmountKind::Aggregate(self.word(), None),
            _ => AmountKind::Operand(self.operand()?),
        };
        Some(Amount { kind, span: self.span() })
    }

    fn chain(&self) -> Option<AmountKind> {
        let (mut children, mut rest) = (self.children(), Vec::new());
        let first = children.next()?.amount()?;
        while let Some(sign) = children.next() {
            let operator = match sign.pair.as_str() {
                "+" => Operator::Add,
                "-" => Operator::Subtract,
                "*" => Operator::Multiply,
                _ => Operator::Divide,
            };
            rest.push((operator, children.next()?.amount()?));
        }
        Some(AmountKind::Chain(first.into(), rest))
    }

    /// How long a duration is. `None` if that is too long to hold.
    pub(super) fn time(&self) -> Option<Time> {
        let duration = self.pair.as_str().to_ascii_lowercase();
        let (amount, unit) = duration.split_at(duration.find(char::is_alphabetic)?);
        let seconds = match unit {
            "ms" => 0.001,
            "s" => 1.0,
            "m" => 60.0,
            "h" => 3600.0,
            _ => 86_400.0,
        };
        Time::from_seconds(amount.trim().parse::<f64>().ok()? * seconds)
    }
}
