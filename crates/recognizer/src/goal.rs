//! What players may be attempting, as a host is told it.

use std::cmp::Reverse;
use std::sync::Arc;

use behaviorc_events::{Event, Key, Name, Time, field};
use behaviorc_grammar::{Assumed, Condition, Field, FilterId, Grammar, Operand, Pattern, Step, TaskId, Want};

use crate::symbols::Names;

/// What is less likely than this is not listed.
pub(crate) const LEAST: f64 = 1e-3;

/// Some of a session's goals.
#[derive(Clone, Debug, Default)]
pub struct Goals {
    /// The likeliest first; then the latest, and a parent before its sub-tasks.
    pub list: Vec<Arc<Goal>>,
    /// Those that are open and in no other, each with its probability, less as far as its actor has turned from it.
    pub(crate) pursuits: Vec<(Arc<Goal>, f64)>,
}

/// An instance that some explanations of the events have.
#[derive(Clone, Debug, PartialEq)]
pub struct Goal {
    /// The number that updates about it have.
    pub id: u64,
    /// Its task.
    pub task: TaskId,
    /// The position of its first event.
    pub first: usize,
    /// Higher for a parent than for a sub-task with the same first event.
    pub(crate) order: (usize, Reverse<u8>),
    /// Its parameters' values, as they stand.
    pub arguments: Names,
    /// Whose its latest event was.
    pub actor: Option<Name>,
    /// The steps that it takes to have gone unreported.
    pub assumed: Assumed,
    /// The share of the explanations that have it.
    pub probability: f64,
    /// Its events, as a share of those and the fewest that would finish it.
    pub progress: f64,
    /// Whether it has more likely met its rule than not.
    pub is_finished: bool,
    /// When its `within` or its `gap` runs out.
    pub deadline: Option<Time>,
    /// The events that could come next in it, the likeliest first, each with its probability if this is the goal.
    pub next: Vec<NextStep>,
}

/// An event that could come next.
#[derive(Clone, Debug, PartialEq)]
pub struct NextStep {
    /// The innermost task that it would be part of.
    pub task: TaskId,
    pub(crate) step: u32,
    /// Those of that task's variables that the step tests.
    pub(crate) values: Names,
    /// When it is too late for it.
    pub deadline: Option<Time>,
    /// How likely it is.
    pub probability: f64,
}

/// A question to which the host must give one answer, for a step to count.
#[derive(Clone, Debug, PartialEq)]
pub struct Question {
    /// The guard.
    pub guard: Name,
    /// Its arguments, where they are known yet.
    pub arguments: Names,
    /// The answer.
    pub expected: bool,
}

impl Goals {
    /// Probabilities that differ by less than is ever shown count as equal.
    pub(crate) fn sort(&mut self) {
        let rank =
            |goal: &Goal| Reverse(((goal.probability * 1e3 + 0.5) as u64, goal.first, goal.order, Reverse(goal.task)));
        self.list.sort_by_key(|goal| rank(goal));
        self.pursuits.sort_by_key(|(goal, _)| rank(goal));
    }

    /// The events that could come next in any of them, the likeliest first. Those of a goal that its actor has turned
    /// from count for little beside those of one that they are at.
    pub fn next_steps(&self, grammar: &Grammar) -> Vec<NextStep> {
        self.weigh_steps(|_, _| true, grammar)
    }

    /// Those that `actor` could take: in a goal of their own, or in another's that asks for someone like them.
    pub fn steps_open_to(&self, actor: Option<&Name>, grammar: &Grammar) -> Vec<NextStep> {
        let is_open = |goal: &Goal, step: &NextStep| {
            let pattern = step.pattern(grammar);
            let names_actor = grammar.fields_of(pattern).any(|(own, _)| *own.name() == *field::ACTOR);
            let event = Event::new(
                Time::ZERO,
                step.want(grammar).name,
                actor.map(|actor| (field::ACTOR.clone(), actor.clone())),
            );
            let failed = grammar.failed_tests(pattern, &step.values, &event).unwrap_or_default();
            !step.is_watched(grammar)
                && (names_actor || goal.actor.as_ref() == actor)
                && failed.iter().all(|(demand, ..)| demand.field != *field::ACTOR)
        };
        self.weigh_steps(is_open, grammar)
    }

    /// The steps that `is_wanted` passes. The goals that have any share their probability between them, up to 1.
    fn weigh_steps(&self, is_wanted: impl Fn(&Goal, &NextStep) -> bool, grammar: &Grammar) -> Vec<NextStep> {
        let (mut steps, mut sum, mut total) = (Vec::new(), 0.0, 0.0);
        for (goal, attention) in &self.pursuits {
            let mut wanted = goal.next.iter().filter(|step| is_wanted(goal, step)).peekable();
            if wanted.peek().is_some() {
                (sum, total) = (sum + attention, f64::min(total + goal.probability, 1.0));
            }
            for step in wanted {
                NextStep { probability: step.probability * attention, ..step.clone() }.add_to(&mut steps, grammar);
            }
        }
        for step in &mut steps {
            step.probability *= total / sum;
        }
        NextStep::rank(&mut steps);
        steps
    }
}

impl Goal {
    /// The steps that it takes to have gone unreported, as a rule would spell them.
    pub fn spell_assumed(&self, grammar: &Grammar) -> Vec<String> {
        grammar.spell_assumed(grammar.task(self.task), self.assumed, &self.arguments)
    }

    /// Whether `value` is one of its arguments, or its actor.
    pub(crate) fn mentions(&self, value: Key) -> bool {
        self.arguments.iter().chain([&self.actor]).flatten().any(|own| own.key() == value)
    }
}

impl NextStep {
    /// The filter that its event must pass.
    pub fn filter(&self, grammar: &Grammar) -> FilterId {
        self.pattern(grammar).filter
    }

    /// Which of its task's steps it is.
    pub fn number(&self) -> u32 {
        self.step
    }

    /// Each field that must have a value which is known by now, with that value.
    pub fn bound_fields<'a>(&'a self, grammar: &'a Grammar) -> impl Iterator<Item = (&'a Field, &'a Name)> {
        self.pattern(grammar).joins.iter().filter_map(|join| match join.condition {
            Condition::Equal(variable) => Some((&join.source, self.values.get(variable.index())?.as_ref()?)),
            _ => None,
        })
    }

    fn pattern<'a>(&self, grammar: &'a Grammar) -> &'a Pattern {
        match &grammar.task(self.task).steps[self.step as usize] {
            Step::Take(pattern) | Step::Observe(pattern) => pattern,
            Step::Call(_) | Step::End(_) => unreachable!("a sub-task is opened down to its first events"),
        }
    }

    /// Its verb, and what it asks of each field.
    pub fn want(&self, grammar: &Grammar) -> Want {
        grammar.wanted_event(self.pattern(grammar), &self.values)
    }

    /// Whether it is an `&` step, which its task only waits for.
    pub fn is_watched(&self, grammar: &Grammar) -> bool {
        let task = grammar.task(self.task);
        task.only_watches || matches!(task.steps[self.step as usize], Step::Observe(_))
    }

    /// Its guards.
    pub fn questions(&self, grammar: &Grammar) -> Vec<Question> {
        let value = |operand: &Operand| match operand {
            Operand::Value(name) => Some(name.clone()),
            Operand::Variable(variable) => self.values[variable.index()].clone(),
        };
        let mut questions = Vec::new();
        for call in &self.pattern(grammar).guards {
            let (guard, arguments) =
                (grammar.guards()[call.guard].name.clone(), call.arguments.iter().map(value).collect());
            questions.push(Question { guard, arguments, expected: call.expected });
        }
        questions
    }

    /// Adds it to `steps`, or its probability to that of one there which asks for the same event.
    pub(crate) fn add_to(self, steps: &mut Vec<Self>, grammar: &Grammar) {
        let filter = self.pattern(grammar).filter;
        let is_same = |other: &&mut Self| {
            (other.task, other.step, &other.values) == (self.task, self.step, &self.values)
                || other.pattern(grammar).filter == filter
                    && (other.want(grammar), other.questions(grammar)) == (self.want(grammar), self.questions(grammar))
        };
        match steps.iter_mut().find(is_same) {
            Some(same) => {
                same.probability += self.probability;
                // It will still do for some goal, until the last of them runs out.
                same.deadline = same.deadline.zip(self.deadline).map(|(own, other)| own.max(other));
            }
            None => steps.push(self),
        }
    }

    pub(crate) fn rank(steps: &mut Vec<Self>) {
        steps.retain(|step| step.probability >= LEAST);
        steps.sort_by(|a, b| b.probability.total_cmp(&a.probability));
    }
}
