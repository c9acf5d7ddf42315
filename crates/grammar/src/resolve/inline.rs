//! A task's expressions to one [`Shape`], with its tokens and fragments inlined and its variables numbered.

use behaviorc_diagnostic::{Diagnostic, counted};
use behaviorc_events::{Key, Name};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Context;
use super::definitions::{Entry, Kind};
use super::recursion;
use crate::lower::Shape;
use crate::syntax::ast::{self, Argument, Definition, Expr, ExprKind, Reference, Span, Word};
use crate::{Call, Marks, Measure, Pattern, Proviso, Step, TaskId, Variable, limits};

const ONLY_TASKS: &str = "only a task can be inside itself; a fragment may name itself first or last, for repetition";

/// Gathers the parts of one task.
pub(super) struct Inliner<'c, 'a, 'p> {
    pub context: &'c mut Context<'a, 'p>,
    pub steps: IndexSet<Step, FxBuildHasher>,
    /// Where each step first stands.
    pub spans: Vec<Span>,
    /// The step being inlined, and whether it is a token or a choice of events, whose parts have no place of their own.
    pub here: (Span, bool),
    pub absences: Vec<(Vec<Pattern>, Span)>,
    /// Each variable's first mention, by number.
    pub variables: Vec<Word>,
    /// For each label, its first `start` and its first `end`.
    pub labels: IndexMap<Key, [Option<Word>; 2]>,
    /// Whether a part was left out because of a mistake, so that the rest may look wrong.
    pub damaged: bool,
    /// The number of the layer that the task is in.
    pub layer: usize,
    /// While its `where` is being read, the totals that this has asked for.
    pub measures: Option<Vec<Measure>>,
    /// Each place where a rule names itself with its own arguments. For a task, it has the call that stands there
    /// unless it comes first or last.
    own_mentions: Vec<Option<(Call, Span)>>,
    /// The variables that the task shares with its tokens and fragments.
    shared: FxHashMap<Key, Variable>,
    /// The definitions being inlined, outermost first.
    scopes: Vec<Scope>,
    /// The `then`s that follow what is being inlined.
    awaited_by: u64,
    /// How many of the `then` bits are in use here, and the most that have been.
    thens: usize,
    most_thens: usize,
    depth: usize,
    size: usize,
}

struct Scope {
    name: Name,
    parameters: IndexMap<Key, Slot>,
}

/// What a variable's name stands for.
#[derive(Clone)]
pub(super) enum Slot {
    /// A variable, and those of callers' `-> $v` arguments that take each value it gets.
    Variable(Variable, Vec<Variable>),
    /// A value that the caller gave for a parameter.
    Value(Word),
}

impl<'c, 'a, 'p> Inliner<'c, 'a, 'p> {
    /// Starts on `entry`, whose parameters become the first variables.
    pub(super) fn new(entry: &Entry<'p>, context: &'c mut Context<'a, 'p>) -> Self {
        let (steps, absences, variables, labels, shared, scopes) = Default::default();
        // Once one rule is too long, so is each that holds it, and finding that out again for each takes long.
        let (damaged, size) = if context.has_overflowed { (true, limits::STEPS + 1) } else { (false, 0) };
        let mut inliner = Self {
            layer: context.layers.at(entry.base.name.span),
            measures: None,
            own_mentions: Vec::new(),
            context,
            steps,
            absences,
            variables,
            labels,
            spans: Vec::new(),
            here: (entry.base.name.span, false),
            damaged,
            shared,
            scopes,
            awaited_by: 0,
            thens: 0,
            most_thens: 0,
            depth: 0,
            size,
        };
        entry.base.parameters.iter().for_each(|parameter| _ = inliner.slot(parameter));
        inliner
    }

    /// The alternatives of `entry` itself, and the events that cancel it.
    pub(super) fn whole(&mut self, entry: &Entry<'p>) -> (Shape, Vec<(Pattern, Span)>) {
        let slots: Vec<Slot> = entry.base.parameters.iter().map(|parameter| self.slot(parameter)).collect();
        let shape = self.body(entry, &slots);
        let mut unless = Vec::new();
        for part in entry.parts() {
            self.enter(entry, part, &slots);
            part.unless.iter().for_each(|event| {
                unless.extend(self.events(event, "`unless`").into_iter().map(|pattern| (pattern, event.span)))
            });
            self.scopes.pop();
        }
        (shape, unless)
    }

    /// The `where` of `entry` or of an extension, and its place. It follows [`Self::whole`].
    pub(super) fn whole_proviso(&mut self, entry: &Entry<'p>) -> Option<(Proviso, Span)> {
        let mut clauses = entry.parts().filter_map(|part| Some((part, part.proviso.as_ref()?)));
        let (part, (criterion, span)) = clauses.next()?;
        for (_, (_, second)) in clauses {
            let message = format!("`{}` has a `where` already", entry.name());
            self.context.report.clash(*second, *span, message, "one covers the task and its extensions");
        }
        let slots: Vec<Slot> = entry.base.parameters.iter().map(|parameter| self.slot(parameter)).collect();
        self.enter(entry, part, &slots);
        let proviso = self.proviso(criterion, *span);
        self.scopes.pop();
        Some((proviso?, *span))
    }

    fn enter(&mut self, entry: &Entry<'p>, part: &Definition, slots: &[Slot]) {
        let names = if part.parameters.is_empty() { &entry.base.parameters } else { &part.parameters };
        let parameters = names.iter().map(|word| word.name.key()).zip(slots.iter().cloned()).collect();
        self.scopes.push(Scope { name: entry.name().clone(), parameters });
    }

    fn body(&mut self, entry: &Entry<'p>, slots: &[Slot]) -> Shape {
        let mut alternatives = Vec::new();
        for part in entry.parts() {
            self.enter(entry, part, slots);
            alternatives.push(match entry.kind {
                Kind::Token => self.events_as(&part.body, "a token", Step::Take),
                Kind::Fragment | Kind::Task(_) => self.shape(&part.body),
            });
            self.scopes.pop();
        }
        let (name, span) = (entry.name(), entry.base.name.span);
        let Some(mut shape) = recursion::unroll(Shape::Choice(alternatives)) else {
            let hint = format!("add one that does not; for the event, write `{name}()`");
            return self.refuse(span, format!("every alternative of `{name}` needs another `{name}`"), hint);
        };
        recursion::replace(&mut shape, &mut |mention| match self.own_mentions[mention].clone() {
            Some((call, span)) => {
                self.here.0 = span;
                self.step(Step::Call(call))
            }
            None => self.refuse(span, format!("`{name}` has itself in the middle of a rule"), ONLY_TASKS),
        });
        shape
    }

    pub(super) fn refuse(&mut self, span: Span, message: impl Into<String>, hint: impl Into<String>) -> Shape {
        self.context.report.error(span, message, hint);
        self.give_up()
    }

    pub(super) fn give_up(&mut self) -> Shape {
        self.damaged = true;
        Shape::NEVER
    }

    pub(super) fn step(&mut self, step: Step) -> Shape {
        let number = self.steps.insert_full(step).0;
        self.spans.resize(self.steps.len(), self.here.0);
        Shape::Step(number as u32)
    }

    pub(super) fn shape(&mut self, expr: &Expr) -> Shape {
        // Each pair of parentheses can hold a choice, a sequence and a repetition.
        const DEEPEST: usize = 4 * limits::NESTING;
        self.size += 1;
        if self.size > limits::STEPS + 1 {
            return Shape::NEVER;
        }
        if self.size > limits::STEPS || self.depth >= DEEPEST || self.scopes.len() > limits::NESTING {
            self.context.has_overflowed |= self.size > limits::STEPS;
            self.size = limits::STEPS + 1;
            let message =
                format!("with its fragments inlined, `{}` is too long or too deeply nested", self.scopes[0].name);
            return self.refuse(expr.span, message, "make some of its fragments tasks");
        }
        self.depth += 1;
        if !self.here.1 {
            self.here.0 = expr.span;
        }
        let shape = match &expr.kind {
            ExprKind::Event { verb, tests } => {
                let pattern = self.pattern(verb, tests);
                self.step(Step::Take(pattern))
            }
            ExprKind::Reference(reference) => self.reference(reference, None),
            ExprKind::Start { task, label } => {
                let label = self.label(label.as_ref().unwrap_or(&task.name), 0);
                self.reference(task, Some(label))
            }
            ExprKind::End(label) => {
                let label = self.label(label, 1);
                self.step(Step::End(label))
            }
            ExprKind::Observe(event) => self.events_as(event, "`&`", Step::Observe),
            ExprKind::Absent(event) => self.absence(event, expr.span),
            ExprKind::Guarded { step, conditions } => self.guarded(step, conditions),
            ExprKind::Sequence(items) => self.sequence(items),
            ExprKind::Choice(alternatives) => self.choice(alternatives),
            ExprKind::All(members) => self.all(members),
            ExprKind::Repeat { body, min, max } => self.repeat(body, *min, *max, expr.span),
        };
        self.depth -= 1;
        shape
    }

    fn choice(&mut self, alternatives: &[Expr]) -> Shape {
        let shapes: Vec<Shape> = alternatives.iter().map(|alternative| self.shape(alternative)).collect();
        let mut firsts = FxHashMap::default();
        // Inside a token or a fragment, two may be the same only for these arguments.
        for (shape, alternative) in shapes.iter().zip(alternatives).filter(|_| self.scopes.len() == 1) {
            let (first, report) = (*firsts.entry(shape).or_insert(alternative.span), &self.context.report);
            if first != alternative.span {
                let warning = Diagnostic::warning("this alternative is the same as an earlier one")
                    .at(report.place(alternative.span));
                self.context.warnings.push(
                    warning
                        .see(report.place(first), "first here")
                        .hint("take one out, or mend the one that was meant to differ"),
                );
            }
        }
        Shape::Choice(shapes)
    }

    fn label(&mut self, word: &Word, end: usize) -> u32 {
        let entry = self.labels.entry(word.name.key());
        let index = entry.index();
        entry.or_default()[end].get_or_insert_with(|| word.clone());
        index as u32
    }

    fn absence(&mut self, event: &Expr, span: Span) -> Shape {
        let patterns = self.events(event, "`!`");
        let Some(absent) = self.bit(self.absences.len(), span, "`!` steps") else { return Shape::NEVER };
        self.absences.push((patterns, span));
        Shape::Mark(Marks { absent, ..Marks::default() })
    }

    /// The bit for one more of something that a task has `count` of, unless that is too many.
    fn bit(&mut self, count: usize, span: Span, things: &str) -> Option<u64> {
        if count >= limits::BITS && !self.damaged {
            self.refuse(
                span,
                format!("a task may have at most {} {things}", limits::BITS),
                "move some into a sub-task",
            );
        }
        (count < limits::BITS).then(|| 1 << count)
    }

    fn sequence(&mut self, items: &[(Expr, bool)]) -> Shape {
        let mut shapes = Vec::new();
        for (item, before_then) in items {
            let then =
                if *before_then { self.bit(self.thens, item.span, "`then`s in force at once").unwrap_or(0) } else { 0 };
            self.thens += usize::from(then != 0);
            self.most_thens = self.most_thens.max(self.thens);
            self.awaited_by |= then;
            shapes.push(self.shape(item));
            // Once a `then` is passed its sub-tasks have ended, so its bit can serve again.
            self.thens -= usize::from(then != 0);
            self.awaited_by &= !then;
            shapes.extend((then != 0).then(|| Shape::Mark(Marks { then, ..Marks::default() })));
        }
        Shape::Sequence(shapes)
    }

    /// The members interleave, so they may not share `then` bits.
    fn all(&mut self, members: &[Expr]) -> Shape {
        let (outside, most) = (self.thens, std::mem::replace(&mut self.most_thens, self.thens));
        let member = |member| {
            self.thens = self.most_thens;
            self.shape(member)
        };
        let shape = Shape::All(members.iter().map(member).collect());
        (self.thens, self.most_thens) = (outside, self.most_thens.max(most));
        shape
    }

    fn repeat(&mut self, body: &Expr, min: u32, max: Option<u32>, span: Span) -> Shape {
        let body = self.shape(body);
        match max {
            _ if max.unwrap_or(0).max(min) > limits::REPETITIONS => self.refuse(
                span,
                format!("a count may be at most {}", limits::REPETITIONS),
                "for any number, write `+`, `*` or `{m,}`",
            ),
            Some(max) if max < min => self.refuse(
                span,
                format!("nothing repeats at least {min} times and at most {max}"),
                "put the smaller count first",
            ),
            _ => Shape::Repeat(body.into(), min, max),
        }
    }

    fn reference(&mut self, reference: &Reference, label: Option<u32>) -> Shape {
        let Reference { name: word @ Word { name, span, .. }, arguments } = reference;
        let definitions = self.context.definitions;
        let Some(entry) = definitions.find(word, &mut self.context.report) else { return self.give_up() };
        self.context.used.insert(name.key());
        let parameters = &entry.base.parameters;
        if !arguments.is_empty() && arguments.len() != parameters.len() {
            let error = Diagnostic::error(format!(
                "`{name}` takes {}, not {}",
                counted(parameters.len(), "argument"),
                arguments.len()
            ));
            let error = error.see(self.context.report.place(entry.base.name.span), "defined here");
            let hint = match parameters.len() {
                0 => format!("write it bare; for an event, name the field, as in `{name}(object: …)`"),
                _ => "write `_` for one that does not matter".to_owned(),
            };
            self.context.report.add(*span, error.hint(hint));
            return self.give_up();
        }
        match (self.scopes.iter().rev().position(|scope| scope.name == *name), entry.kind) {
            (Some(0), kind) if label.is_none() && self.passes_own_parameters(arguments) => {
                let call = if let Kind::Task(task) = kind {
                    Some((self.call(task, arguments, None), self.here.0))
                } else {
                    None
                };
                self.own_mentions.push(call);
                Shape::Step(recursion::SELF + self.own_mentions.len() as u32 - 1)
            }
            (_, Kind::Task(task)) => {
                let call = self.call(task, arguments, label);
                self.step(Step::Call(call))
            }
            (Some(0), _) => {
                self.refuse(*span, format!("`{name}` names itself with other arguments than its own"), ONLY_TASKS)
            }
            (Some(_), _) => self.refuse(*span, format!("`{name}` reaches itself through another rule"), ONLY_TASKS),
            (None, _) if label.is_some() => {
                self.refuse(*span, format!("`{name}` is not a task, so it has no start or end"), "write it bare")
            }
            (None, _) => self.inline(entry, arguments),
        }
    }

    fn passes_own_parameters(&self, arguments: &[Argument]) -> bool {
        let own = self.scopes.last().into_iter().flat_map(|scope| scope.parameters.keys());
        arguments.iter().zip(own).all(|(argument, own)| matches!(argument, Argument::Operand(ast::Operand::Variable(word)) if word.name.key() == *own))
    }

    fn call(&mut self, task: TaskId, arguments: &[Argument], label: Option<u32>) -> Call {
        let joins = self.argument_joins(arguments);
        let variables = joins.iter().fold(0, |bits, join| bits | join.condition.variables());
        let (criteria, guards, awaited_by) = (Vec::new(), Vec::new(), self.awaited_by);
        Call { task, joins, criteria, guards, variables, label, awaited_by }
    }

    fn inline(&mut self, entry: &Entry<'p>, arguments: &[Argument]) -> Shape {
        let mut forget = 0;
        let mut slots = Vec::new();
        for (position, parameter) in entry.base.parameters.iter().enumerate() {
            let followers = match arguments.get(position) {
                Some(Argument::Operand(operand)) => match self.operand(operand) {
                    Slot::Value(word) if word.is_wildcard() => Vec::new(),
                    slot => {
                        slots.push(slot);
                        continue;
                    }
                },
                Some(Argument::Rebind(word)) => self.rebound(word),
                None => Vec::new(),
            };
            let private = self.new_variable(parameter);
            forget |= private.bit();
            slots.push(Slot::Variable(private, followers));
        }
        let body = self.body(entry, &slots);
        if forget == 0 { body } else { Shape::Sequence(vec![Shape::Mark(Marks { forget, ..Marks::default() }), body]) }
    }

    fn new_variable(&mut self, word: &Word) -> Variable {
        if self.bit(self.variables.len(), word.span, "variables").is_some() {
            self.variables.push(word.clone());
        }
        Variable(self.variables.len() as u8 - 1)
    }

    pub(super) fn slot(&mut self, word: &Word) -> Slot {
        let key = word.name.key();
        if let Some(parameter) = self.scopes.last().and_then(|scope| scope.parameters.get(&key)) {
            return parameter.clone();
        }
        let variable = self.shared.get(&key).copied().unwrap_or_else(|| self.new_variable(word));
        self.shared.insert(key, variable);
        Slot::Variable(variable, Vec::new())
    }

    pub(super) fn operand(&mut self, operand: &ast::Operand) -> Slot {
        match operand {
            ast::Operand::Value(word) => Slot::Value(word.clone()),
            ast::Operand::Variable(word) => self.slot(word),
        }
    }

    /// The variables that `-> $word` binds.
    pub(super) fn rebound(&mut self, word: &Word) -> Vec<Variable> {
        match self.slot(word) {
            Slot::Variable(variable, followers) => std::iter::once(variable).chain(followers).collect(),
            Slot::Value(value) => {
                self.refuse(
                    value.span,
                    format!("`${}` is bound anew, so it cannot be given a value", word.name),
                    "pass a variable, or `_`",
                );
                Vec::new()
            }
        }
    }
}
