//! Event patterns, sub-tasks' arguments and guards: the parts of a rule that test values.

use behaviorc_events::{Name, fold};

use super::inline::{Inliner, Slot};
use crate::filter::{Check, Filter, Scope, Test, Values};
use crate::lower::Shape;
use crate::syntax::ast::{self, Argument, Expr, ExprKind, TestKind, Word};
use crate::{Amount, Condition, Criterion, Field, GuardCall, Join, Mention, Operand, Pattern, Step, Variable};

/// What one test asks of its field.
#[derive(Default)]
struct Demands {
    checks: Vec<Check>,
    conditions: Vec<Condition>,
}

impl Inliner<'_, '_, '_> {
    pub(super) fn pattern(&mut self, verb: &Word, tests: &[ast::Test]) -> Pattern {
        let verbs = if verb.is_wildcard() { None } else { Some(self.verbs(verb)) };
        let mut filter = Filter { scope: Scope::Layer(self.layer), verbs, tests: Vec::new() };
        let mut joins = Vec::new();
        for test in tests {
            let field = self.field(&test.field);
            if let TestKind::OneOf(operands) | TestKind::NoneOf(operands) = &test.kind {
                for operand in operands {
                    if let Slot::Value(word) = self.operand(operand) {
                        self.mention(&field, &word);
                    }
                }
            }
            let Demands { checks, conditions } = self.demands(&test.kind);
            filter.tests.extend(checks.into_iter().map(|check| Test { field: field.clone(), check }));
            joins.extend(conditions.into_iter().map(|condition| Join { source: field.clone(), slot: 0, condition }));
        }
        joins.sort_by_key(|join| join.condition.phase());
        let variables = joins.iter().fold(0, |bits, join| bits | join.condition.variables());
        let filter = self.context.filters.intern(filter);
        Pattern { filter, joins, criteria: Vec::new(), guards: Vec::new(), variables, private: 0 }
    }

    /// The verbs that `word` stands for.
    pub(super) fn verbs(&mut self, word: &Word) -> Values {
        self.mention(&Field::Action, word);
        self.context.classes.values(std::iter::once(&word.name).chain(self.context.actions.subtree(word.name.key())))
    }

    /// The field that `word` names.
    pub(super) fn field(&mut self, word: &Word) -> Field {
        if ["task", "fold", "session"].iter().any(|column| fold(word.name.as_str()) == *column) {
            let message =
                format!("`{}` says how a log is filed or labelled, and is not a field of its events", word.name);
            self.refuse(word.span, message, "to test it, give the column another name in the log");
        }
        let field = self.context.classes.field(&word.name);
        self.context.mentions.insert(Mention { field: field.clone(), value: None, span: word.span });
        field
    }

    fn mention(&mut self, field: &Field, word: &Word) {
        self.context.mentions.extend((!word.is_wildcard()).then(|| Mention {
            field: field.clone(),
            value: Some(word.name.clone()),
            span: word.span,
        }));
    }

    pub(super) fn argument_joins(&mut self, arguments: &[Argument]) -> Vec<Join<usize>> {
        let mut joins = Vec::new();
        for (source, argument) in arguments.iter().enumerate() {
            let conditions = match argument {
                Argument::Rebind(word) => self.rebound(word).into_iter().map(Condition::Rebind).collect(),
                Argument::Operand(operand) => match self.operand(operand) {
                    Slot::Value(word) if word.is_wildcard() => Vec::new(),
                    Slot::Value(word) => vec![Condition::OneOf(self.context.classes.values([&word.name]), Vec::new())],
                    Slot::Variable(variable, followers) => equal(variable, followers),
                },
            };
            joins.extend(conditions.into_iter().map(|condition| Join { source, slot: source, condition }));
        }
        joins.sort_by_key(|join| join.condition.phase());
        joins
    }

    fn demands(&mut self, test: &TestKind) -> Demands {
        let check = |check| Demands { checks: vec![check], ..Demands::default() };
        let conditions = |conditions| Demands { conditions, ..Demands::default() };
        match test {
            TestKind::Contains(part) => check(Check::Contains(fold(part.name.as_str()).into_owned())),
            TestKind::Rebind(word) => conditions(self.rebound(word).into_iter().map(Condition::Rebind).collect()),
            TestKind::Compare(comparison, bound) => match self.amount(bound) {
                Some(Amount::Value(number)) => check(Check::Compare(*comparison, number)),
                Some(bound) => conditions(vec![Condition::Compare(*comparison, bound)]),
                None => Demands::default(),
            },
            TestKind::OneOf(operands) => match self.listed(operands) {
                (None, _) => check(Check::Present),
                (Some(values), variables) if variables.is_empty() => {
                    check(Check::In(self.context.classes.values(&values)))
                }
                (Some(values), mut variables) if values.is_empty() && variables.len() == 1 => {
                    let (variable, followers) = variables.remove(0);
                    conditions(equal(variable, followers))
                }
                (Some(values), variables) => {
                    let variables = variables.into_iter().map(|(variable, _)| variable).collect();
                    conditions(vec![Condition::OneOf(self.context.classes.values(&values), variables)])
                }
            },
            TestKind::NoneOf(operands) => {
                let (values, variables) = self.listed(operands);
                let excluded = values.map_or(Check::Empty, |values| Check::NotIn(self.context.classes.values(&values)));
                Demands {
                    checks: vec![excluded],
                    conditions: variables.into_iter().map(|(variable, _)| Condition::Differ(variable)).collect(),
                }
            }
        }
    }

    /// A list's values, or `None` if it has `_`; and its variables.
    #[allow(clippy::type_complexity)]
    fn listed(&mut self, operands: &[ast::Operand]) -> (Option<Vec<Name>>, Vec<(Variable, Vec<Variable>)>) {
        let (mut values, mut variables) = (Some(Vec::new()), Vec::new());
        for operand in operands {
            match self.operand(operand) {
                Slot::Value(word) if word.is_wildcard() => values = None,
                Slot::Value(word) => values.iter_mut().for_each(|values| values.push(word.name.clone())),
                Slot::Variable(variable, followers) => variables.push((variable, followers)),
            }
        }
        (values, variables)
    }

    /// The events that `expr` chooses between. `user` is what needs it to be no more than that.
    pub(super) fn events(&mut self, expr: &Expr, user: &str) -> Vec<Pattern> {
        let outside = std::mem::replace(&mut self.here.1, true);
        let shape = self.shape(expr);
        self.here.1 = outside;
        let event = |step| if let Step::Take(pattern) = step { Some(pattern) } else { None };
        let patterns = self.single_steps(&shape).and_then(|steps| steps.into_iter().map(event).collect());
        patterns.unwrap_or_else(|| {
            self.refuse(
                expr.span,
                format!("{user} takes one event, or a choice of single events"),
                "a sequence belongs in a task, or in a fragment such as `_name : a() b() ;`",
            );
            Vec::new()
        })
    }

    /// The events that `expr` chooses between, as steps of one kind.
    pub(super) fn events_as(&mut self, expr: &Expr, user: &str, kind: fn(Pattern) -> Step) -> Shape {
        Shape::Choice(self.events(expr, user).into_iter().map(|pattern| self.step(kind(pattern))).collect())
    }

    /// The steps that `shape` chooses between, if it is no more than that.
    fn single_steps(&self, shape: &Shape) -> Option<Vec<Step>> {
        match shape {
            Shape::Step(step) => Some(vec![self.steps.get_index(*step as usize)?.clone()]),
            Shape::Choice(parts) => {
                Some(parts.iter().map(|part| self.single_steps(part)).collect::<Option<Vec<_>>>()?.concat())
            }
            Shape::Sequence(parts) => match &parts[..] {
                [Shape::Mark(marks), body] if marks.forget != 0 => {
                    let mut steps = self.single_steps(body)?;
                    for step in &mut steps {
                        let (Step::Take(pattern) | Step::Observe(pattern)) = step else { return None };
                        pattern.private |= marks.forget;
                    }
                    Some(steps)
                }
                _ => None,
            },
            _ => None,
        }
    }

    pub(super) fn guarded(&mut self, step: &Expr, conditions: &[ast::Criterion]) -> Shape {
        let (mut criteria, mut guards) = (Vec::new(), Vec::new());
        conditions.iter().for_each(|condition| self.add_condition(condition, &mut criteria, &mut guards));
        let add_guards = |pattern: &mut Pattern| {
            for argument in guards.iter().flat_map(|guard| &guard.arguments) {
                pattern.variables |= if let Operand::Variable(variable) = argument { variable.bit() } else { 0 };
            }
            pattern.variables = criteria.iter().fold(pattern.variables, |bits, criterion| bits | criterion.variables());
            pattern.criteria.extend(criteria.iter().cloned());
            pattern.guards.extend(guards.iter().cloned());
        };
        let shape = self.shape(step);
        if let (ExprKind::Absent(_), Some((patterns, _))) = (&step.kind, self.absences.last_mut()) {
            patterns.iter_mut().for_each(add_guards);
            return shape;
        }
        let Some(mut steps) =
            self.single_steps(&shape).filter(|steps| !steps.iter().any(|step| matches!(step, Step::End(_))))
        else {
            return self.refuse(
                step.span,
                "`if` follows one event or sub-task",
                "put it after the step at which it should hold",
            );
        };
        for step in &mut steps {
            match step {
                Step::Take(pattern) | Step::Observe(pattern) => add_guards(pattern),
                Step::Call(call) => {
                    call.criteria.extend(criteria.iter().cloned());
                    call.guards.extend(guards.iter().cloned());
                }
                Step::End(_) => {}
            }
        }
        Shape::Choice(steps.into_iter().map(|step| self.step(step)).collect())
    }

    /// Parts `condition` at each `and`, into what the host must answer and what it need not.
    fn add_condition(
        &mut self,
        condition: &ast::Criterion,
        criteria: &mut Vec<Criterion>,
        guards: &mut Vec<GuardCall>,
    ) {
        let (inner, expected) =
            if let ast::Criterion::Not(inner) = condition { (&**inner, false) } else { (condition, true) };
        match inner {
            ast::Criterion::Guard { guard, arguments } => guards.extend(self.guard_call(guard, arguments, expected)),
            ast::Criterion::All(parts) if expected => {
                parts.iter().for_each(|part| self.add_condition(part, criteria, guards));
            }
            _ => criteria.extend(self.criterion(condition)),
        }
    }

    fn guard_call(&mut self, name: &Word, arguments: &[ast::Operand], expected: bool) -> Option<GuardCall> {
        let guard = self.context.definitions.find_guard(name, arguments.len(), &mut self.context.report)?;
        let arguments = arguments.iter().map(|argument| match self.operand(argument) {
            Slot::Value(word) => Operand::Value(word.name),
            Slot::Variable(variable, _) => Operand::Variable(variable),
        });
        Some(GuardCall { guard, expected, arguments: arguments.collect() })
    }
}

fn equal(variable: Variable, followers: Vec<Variable>) -> Vec<Condition> {
    std::iter::once(Condition::Equal(variable)).chain(followers.into_iter().map(Condition::Rebind)).collect()
}
