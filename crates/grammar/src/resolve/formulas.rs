//! Gives conditions and arithmetic their meaning, and lists the totals that a `where` needs.

use behaviorc_events::{Name, fold};

use super::definitions::Kind;
use super::inline::{Inliner, Slot};
use crate::pattern::Spelled;
use crate::syntax::ast::{self, AmountKind, Relation, Span, Word};
use crate::{Aggregate, Amount, Criterion, Field, Inputs, Measure, Operator, Proviso, Step, limits};

/// Each of these gives `None` once it has reported a mistake.
impl Inliner<'_, '_, '_> {
    /// A task's `where`. Its steps have been inlined.
    pub(super) fn proviso(&mut self, criterion: &ast::Criterion, span: Span) -> Option<Proviso> {
        self.measures = Some(Vec::new());
        let criterion = self.criterion(criterion);
        let (mut measures, criterion) = (self.measures.take()?, criterion?);
        for (number, measure) in measures.iter_mut().enumerate() {
            let Some(enough) = enough(number, &criterion) else { continue };
            if measure.aggregate == Aggregate::Distinct && enough as usize > limits::DISTINCT + 1 {
                let message = format!("`distinct` counts no more than {} values", limits::DISTINCT);
                return self.mistake(span, message, "compare it with a smaller number");
            }
            measure.enough = enough;
        }
        Some(Proviso { criterion, measures })
    }

    pub(super) fn criterion(&mut self, criterion: &ast::Criterion) -> Option<Criterion> {
        let mut all = |parts: &[ast::Criterion]| {
            let resolved: Vec<_> = parts.iter().map(|part| self.criterion(part)).collect();
            resolved.into_iter().collect::<Option<Vec<_>>>()
        };
        match criterion {
            ast::Criterion::All(parts) => all(parts).map(Criterion::All),
            ast::Criterion::Any(parts) => all(parts).map(Criterion::Any),
            ast::Criterion::Not(inner) => Some(Criterion::Not(self.criterion(inner)?.into())),
            ast::Criterion::Relation(left, Relation::Same(expected), right) => self.same(left, right, *expected),
            ast::Criterion::Relation(left, Relation::Compare(comparison), right) => {
                let (left, right) = (self.amount(left), self.amount(right));
                Some(Criterion::Compare(left?, *comparison, right?))
            }
            ast::Criterion::Guard { guard, .. } => self.mistake(
                guard.span,
                format!("`{}` would be a guard, which cannot stand inside `or`, or in a `where`", guard.name),
                "a guard follows a step's `if`, alone or with `and`; for either of two, write two steps with `|`",
            ),
        }
    }

    /// Two plain values need not be numbers.
    fn same(&mut self, left: &ast::Amount, right: &ast::Amount, expected: bool) -> Option<Criterion> {
        let (AmountKind::Operand(one), AmountKind::Operand(other)) = (&left.kind, &right.kind) else {
            let (left, right) = (self.amount(left), self.amount(right));
            return Some(Criterion::Same(left?, right?, expected));
        };
        if let (ast::Operand::Value(word), ast::Operand::Value(_)) = (one, other)
            && word.name.number().is_none()
        {
            let hint = format!("to test a field, bind it in a step, as in `{0}: ${0}`", word.name);
            return self.mistake(word.span, "this compares two plain words, so it never changes", hint);
        }
        let plain = |slot| match slot {
            Slot::Value(word) => Amount::Value(word.name),
            Slot::Variable(variable, _) => Amount::Variable(variable),
        };
        Some(match (plain(self.operand(one)), plain(self.operand(other))) {
            (Amount::Variable(variable), Amount::Value(name)) | (Amount::Value(name), Amount::Variable(variable))
                if name.number().is_none() =>
            {
                Criterion::Among(variable, self.context.classes.values([&name]), expected)
            }
            (left, right) => Criterion::Same(left, right, expected),
        })
    }

    /// What needs no variable is worked out at once.
    pub(super) fn amount(&mut self, amount: &ast::Amount) -> Option<Amount> {
        let resolved = match &amount.kind {
            AmountKind::Operand(operand) => return self.numeric_operand(operand),
            AmountKind::Period(Some(time)) => return Some(Amount::Value(Name::new(&time.to_string()))),
            AmountKind::Period(None) => return self.mistake(amount.span, "this duration is too long", "shorten it"),
            AmountKind::Aggregate(word, of) => return self.aggregate(word, of.as_ref(), amount.span),
            AmountKind::Function(word, arguments) => self.function(word, arguments, amount.span)?,
            AmountKind::Chain(first, rest) => {
                self.chain(first, rest.iter().map(|(operator, part)| (*operator, part)))?
            }
        };
        if resolved.parts().iter().any(|part| matches!(part, Amount::Variable(_) | Amount::Total(_))) {
            return Some(resolved);
        }
        match resolved.number(&Inputs::of(&Spelled, &[])) {
            Some(number) => Some(Amount::Value(Name::new(&number.to_string()))),
            None => self.mistake(amount.span, "this is too large a number", "use a smaller unit"),
        }
    }

    fn numeric_operand(&mut self, operand: &ast::Operand) -> Option<Amount> {
        match self.operand(operand) {
            Slot::Variable(variable, _) => Some(Amount::Variable(variable)),
            Slot::Value(word) if word.name.number().is_some() => Some(Amount::Value(word.name)),
            Slot::Value(Word { name, span, .. }) => {
                let hint = match self.measures {
                    Some(_) => format!("for a field, write `sum({name})`, `min({name})` or `max({name})`"),
                    None => format!("to test for a word, write `field: word`; to use a field, bind it: `{name}: $v`"),
                };
                self.mistake(span, format!("`{name}` is not a number"), hint)
            }
        }
    }

    fn chain<'e>(
        &mut self,
        first: &ast::Amount,
        rest: impl Iterator<Item = (Operator, &'e ast::Amount)>,
    ) -> Option<Amount> {
        let (first, mut resolved) = (self.amount(first)?, Vec::new());
        for (operator, written) in rest {
            let part = self.amount(written)?;
            if operator == Operator::Divide && matches!(&part, Amount::Value(name) if name.number() == Some(0.0)) {
                return self.mistake(written.span, "this divides by zero", "its test could never hold");
            }
            resolved.push((operator, part));
        }
        Some(Amount::Chain(first.into(), resolved))
    }

    fn function(&mut self, word: &Word, arguments: &[ast::Amount], span: Span) -> Option<Amount> {
        let name = fold(word.name.as_str());
        let operator = match (&*name, arguments) {
            ("abs", [only]) => {
                let zero = Amount::Value(Name::new("0"));
                return Some(Amount::Chain(self.amount(only)?.into(), vec![(Operator::Hypot, zero)]));
            }
            ("abs", _) => return self.mistake(span, "`abs` takes one number", "as in `abs($u - $x)`"),
            (_, [] | [_]) => {
                return self.mistake(
                    span,
                    format!("`{name}` takes two numbers or more"),
                    format!("as in `{name}($x, $y)`"),
                );
            }
            ("min", _) => Operator::Min,
            ("max", _) => Operator::Max,
            _ => Operator::Hypot,
        };
        self.chain(&arguments[0], arguments[1..].iter().map(|argument| (operator, argument)))
    }

    fn aggregate(&mut self, word: &Word, of: Option<&Word>, span: Span) -> Option<Amount> {
        let name = fold(word.name.as_str());
        if self.measures.is_none() {
            let hint = "put the test at the end of the rule, as in `name : steps where count() >= 3 ;`";
            return self.mistake(span, format!("`{name}` is of a whole instance, so it can only follow `where`"), hint);
        }
        let (aggregate, field) = match (&*name, of) {
            ("duration", _) => {
                let (end, start) = (self.total(Aggregate::End, None)?, self.total(Aggregate::Start, None)?);
                return Some(Amount::Chain(end.into(), vec![(Operator::Subtract, start)]));
            }
            ("count", None) => (Aggregate::Events, None),
            ("count", Some(counted)) => self.counted(counted),
            (_, None) => {
                return self.mistake(span, format!("`{name}` needs a field"), format!("as in `{name}(damage)`"));
            }
            ("sum", Some(field)) => (Aggregate::Sum, Some(self.field(field))),
            ("min", Some(field)) => (Aggregate::Min, Some(self.field(field))),
            ("max", Some(field)) => (Aggregate::Max, Some(self.field(field))),
            (_, Some(field)) => (Aggregate::Distinct, Some(self.field(field))),
        };
        if field.is_some() && self.steps.iter().any(|step| matches!(step, Step::Call(_))) {
            let hint = "make the sub-tasks fragments, whose names start with `_`; or use `duration`, `count()` or `count(task)`";
            return self.mistake(span, format!("`{name}` cannot see the events of this rule's sub-tasks"), hint);
        }
        self.total(aggregate, field)
    }

    /// What `count(word)` counts, and the field that it needs for that.
    fn counted(&mut self, word: &Word) -> (Aggregate, Option<Field>) {
        let is_called = |task| self.steps.iter().any(|step| matches!(step, Step::Call(call) if call.task == task));
        match self.context.definitions.kind(&word.name) {
            _ if word.is_wildcard() => (Aggregate::Events, None),
            Some(Kind::Task(task)) if is_called(task) => (Aggregate::SubTasks(task), None),
            _ => (Aggregate::Verbs(self.verbs(word)), Some(Field::Action)),
        }
    }

    fn total(&mut self, aggregate: Aggregate, field: Option<Field>) -> Option<Amount> {
        let measure = Measure { aggregate, source: field.map(|field| (field, 0)), enough: u32::MAX };
        let measures = self.measures.as_mut()?;
        let known = measures.iter().position(|other| *other == measure);
        if known.is_none() {
            measures.push(measure);
        }
        Some(Amount::Total(known.unwrap_or(measures.len() - 1)))
    }

    fn mistake<T>(&mut self, span: Span, message: impl Into<String>, hint: impl Into<String>) -> Option<T> {
        self.refuse(span, message, hint);
        None
    }
}

/// The least count that is above every number that the total of `measure` is compared with, if it is used in no other way.
fn enough(measure: usize, criterion: &Criterion) -> Option<u32> {
    let (total, mut most) = (Amount::Total(measure), 0.0_f64);
    for test in criterion.tests() {
        let (Criterion::Compare(left, _, right) | Criterion::Same(left, right, _)) = test else { continue };
        match (left, right) {
            (own, Amount::Value(bound)) | (Amount::Value(bound), own) if *own == total => {
                most = most.max(bound.number()?)
            }
            _ if left.parts().contains(&&total) || right.parts().contains(&&total) => return None,
            _ => {}
        }
    }
    Some((most as u32).saturating_add(1))
}
