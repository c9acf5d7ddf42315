//! Traces in words, pointing at the rule and at the log.

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use behaviorc_diagnostic::{Place, counted};
use behaviorc_events::{Name, Reading, Session};
use behaviorc_grammar::{Grammar, Span, Step, Task, TaskId};
use behaviorc_lexer::Table;
use behaviorc_recognizer::trace::{Awaited, Cause, Fate, Miss, Trace, Tracer};

use crate::console::{excerpt, printable};

/// How many of an attempt's steps, of the steps that it awaited, and of an event's rivals are shown.
const STEPS: usize = 6;
const AWAITED: usize = 3;
const RIVALS: usize = 3;

/// One session, with all that is needed to point into it.
pub(super) struct Story<'a> {
    pub grammar: &'a Grammar,
    pub table: &'a Table,
    pub text: &'a str,
    pub session: &'a Session,
    pub reading: &'a Reading,
    pub paths: Vec<String>,
    pub colored: bool,
}

/// A place, what to say of it, and whether it is the cause and not just the setting.
type Mark = (Place, String, bool);

/// How an attempt ended, in a word or two.
pub(super) fn cause(trace: &Trace) -> &'static str {
    match (
        &trace.fate,
        nearest(&trace.awaited).first().and_then(|awaited| awaited.miss.as_ref()).map(|miss| &miss.cause),
    ) {
        (Fate::Found(_), _) => "found",
        (Fate::Outbid(..), _) | (Fate::Waiting, Some(Cause::Taken(_))) => "taken by another task",
        (Fate::PassedOver, _) => "passed over",
        (Fate::Cancelled(..), _) => "cancelled",
        (Fate::Forbidden(..), _) => "forbidden event",
        (Fate::TooLong(_) | Fate::TooSlow(_), _) | (_, Some(Cause::Overrun)) => "out of time",
        (Fate::Unconfirmed, _) => "log ended",
        (_, Some(Cause::Field(..))) => "wrong field",
        (_, Some(Cause::Binding(..))) => "wrong binding",
        (_, Some(Cause::Guard)) => "guard",
        (_, Some(Cause::Order)) => "out of order",
        (_, None) => "step never came",
    }
}

/// The awaited steps, those that something came nearest to first.
fn nearest(awaited: &[Awaited]) -> Vec<&Awaited> {
    let mut sorted: Vec<&Awaited> = awaited.iter().collect();
    sorted.sort_by_key(|awaited| awaited.miss.as_ref().map_or((usize::MAX, 0), |miss| (miss.distance, miss.position)));
    sorted
}

fn value(found: Option<&Name>) -> String {
    found.map_or("empty".to_owned(), |found| format!("`{found}`"))
}

impl Story<'_> {
    pub(super) fn on_line(&self, line: usize) -> Option<usize> {
        (0..self.session.rows.len()).find(|&position| self.line(position) == line)
    }

    fn line(&self, position: usize) -> usize {
        self.table.line(self.session.rows[position])
    }

    fn in_log(&self, position: usize, label: impl Into<String>, is_cause: bool) -> Mark {
        (self.table.place(self.text, self.session.rows[position], None), label.into(), is_cause)
    }

    fn in_rule(&self, span: Span, label: impl Into<String>, is_cause: bool) -> Mark {
        (self.grammar.place(span), label.into(), is_cause)
    }

    fn seconds(&self, from: usize, to: usize) -> String {
        format!("{} s", self.session.events[to].time - self.session.events[from].time)
    }

    pub(super) fn attempt(&self, trace: &Trace) -> String {
        let (task, first, last) =
            (self.grammar.task(trace.task), trace.steps[0].0, trace.steps[trace.steps.len() - 1].0);
        let shown = trace.steps.iter().zip(1..).skip(trace.steps.len().saturating_sub(STEPS));
        let mut marks: Vec<Mark> =
            shown.map(|(&(position, _), number)| self.in_log(position, format!("step {number}"), false)).collect();
        let limit = |which: usize| task.origin.limits[which].map(|span| self.in_rule(span, "the limit", true));
        let why = match trace.fate {
            Fate::Found(instance) => {
                let end = self.line(self.reading.instances()[instance].last);
                return format!(
                    "{}\n\n",
                    printable(&format!(
                        "found: {}, from line {} to line {end}",
                        self.paths[instance],
                        self.line(first)
                    ))
                );
            }
            Fate::Outbid(position, owner) => {
                marks.extend([
                    self.in_log(position, format!("went to {}", self.paths[owner]), true),
                    (task.place.clone(), "was met".to_owned(), false),
                ]);
                format!("met its rule, but `{}` took its event", self.paths[owner])
            }
            Fate::PassedOver => {
                marks.push((task.place.clone(), "was met".to_owned(), true));
                "met its rule, but the engine passed it over: it was pruned, or weights found it unlikely".to_owned()
            }
            Fate::Cancelled(position, span) => {
                marks.extend([self.in_log(position, "cancels it", true), self.in_rule(span, "this `unless`", true)]);
                format!("was cancelled on line {}", self.line(position))
            }
            Fate::Forbidden(position, span) => {
                marks.extend([self.in_log(position, "is forbidden here", true), self.in_rule(span, "this `!`", true)]);
                format!("met a forbidden event on line {}", self.line(position))
            }
            Fate::TooLong(position) => {
                marks.extend(
                    [self.in_log(position, format!("{} after its first step", self.seconds(first, position)), true)]
                        .into_iter()
                        .chain(limit(0)),
                );
                "ran past its `within`".to_owned()
            }
            Fate::TooSlow(position) => {
                marks.extend(
                    [self.in_log(position, format!("{} after its last step", self.seconds(last, position)), true)]
                        .into_iter()
                        .chain(limit(1)),
                );
                "waited longer than its `gap`".to_owned()
            }
            Fate::Unconfirmed => {
                marks.extend(limit(0));
                "had only to wait out its last `!`, but the log ended first".to_owned()
            }
            Fate::Waiting => self.waiting(task, &trace.awaited, &mut marks),
        };
        if matches!(trace.fate, Fate::TooLong(_) | Fate::TooSlow(_)) {
            // The steps are shown, but not what came near them, which was not the cause.
            let steps = marks.len() + trace.awaited.len().min(AWAITED);
            self.waiting(task, &trace.awaited, &mut marks);
            marks.truncate(steps);
        }
        self.draw(
            "attempt",
            &format!(
                "`{}` from line {}, after {}, {why}",
                task.name,
                self.line(first),
                counted(trace.steps.len(), "step")
            ),
            marks,
        )
    }

    pub(super) fn no_start(&self, id: TaskId, awaited: &[Awaited]) -> String {
        let mut marks = Vec::new();
        let why = self.waiting(self.grammar.task(id), awaited, &mut marks);
        self.draw("no attempt", &format!("`{}` {why}", self.grammar.task(id).name), marks)
    }

    /// Marks the steps that were awaited, and what came nearest to them. Returns what to say of the first.
    fn waiting(&self, task: &Task, awaited: &[Awaited], marks: &mut Vec<Mark>) -> String {
        let awaited = nearest(awaited);
        let wanted = |awaited: &Awaited| self.grammar.want(task, &task.steps[awaited.step], &awaited.values);
        for (awaited, lead) in
            awaited.iter().take(AWAITED).zip(["waited for"].into_iter().chain(std::iter::repeat("or for")))
        {
            marks.push(self.in_rule(
                task.origin.steps[awaited.step],
                format!("{lead} `{}`", wanted(awaited)),
                lead == "waited for",
            ));
        }
        let Some(first) = awaited.first() else { return "had nothing left to wait for".to_owned() };
        let Some(Miss { position, cause, .. }) = &first.miss else {
            return format!("waited for `{}`, and no such thing came", wanted(first));
        };
        let why = match cause {
            Cause::Taken(owner) => format!("`{}` took it", self.paths[*owner]),
            Cause::Field(demand, found) => {
                format!("its `{}` is {}, which fails `{demand}`", demand.field, value(found.as_ref()))
            }
            Cause::Binding(demand, found, variable) => {
                format!("its `{}` is {}, and `${variable}` asks for `{demand}`", demand.field, value(found.as_ref()))
            }
            Cause::Guard => "a guard does not hold".to_owned(),
            Cause::Order => "it came too early: an earlier sub-task had not ended, or a `!` was broken".to_owned(),
            Cause::Overrun => "it runs on past the `within`".to_owned(),
        };
        marks.push(self.in_log(*position, &why, true));
        format!("could not take line {}: {why}", self.line(*position))
    }

    /// Why the event at `position` went where it did.
    pub(super) fn event(&self, position: usize, tracer: &Tracer) -> String {
        let (event, owner) = (&self.session.events[position], self.reading.owners(self.session.events.len())[position]);
        let tasks = || self.grammar.tasks().iter().zip((0..).map(TaskId));
        let mut steps: Vec<(&Task, TaskId, Span, Vec<_>)> = Vec::new();
        for (task, id) in tasks() {
            for (step, &span) in task.steps.iter().zip(&task.origin.steps) {
                let Step::Take(pattern) = step else { continue };
                let failed = self.grammar.failed_tests(pattern, &vec![None; task.variables], event);
                steps.extend(failed.map(|failed| (task, id, span, failed)));
            }
        }
        steps.sort_by_key(|(.., failed)| failed.len());
        let fitting: indexmap::IndexMap<TaskId, Span> = steps
            .iter()
            .rev()
            .filter(|(.., failed)| failed.is_empty())
            .map(|&(_, id, span, _)| (id, span))
            .rev()
            .collect();
        let involves = |trace: &Trace| {
            !matches!(trace.fate, Fate::Found(_))
                && (trace.steps.iter().any(|&(at, _)| at == position)
                    || trace.awaited.iter().flat_map(|awaited| &awaited.miss).any(|miss| miss.position == position))
        };
        let attempts = fitting
            .keys()
            .flat_map(|&id| tracer.level(self.grammar.task(id).level).attempts(id, false))
            .filter(involves);
        let attempts: Vec<String> = attempts.take(RIVALS).map(|trace| self.attempt(&trace)).collect();
        let mut marks = vec![self.in_log(position, "this event", true)];
        let title = match owner.map(|owner| (owner, &self.reading.instances()[owner])) {
            Some((owner, instance)) => {
                let others = instance.events.iter().filter(|&&other| other != position).take(STEPS);
                marks.extend(others.map(|&other| self.in_log(other, "the same instance", false)));
                let label = |id: TaskId| {
                    if self.grammar.task(id).name == instance.task { "it is this step" } else { "it fits here too" }
                };
                marks.extend(
                    fitting
                        .iter()
                        .take(RIVALS + 1)
                        .map(|(&id, &span)| self.in_rule(span, label(id), self.grammar.task(id).name == instance.task)),
                );
                format!(
                    "is in `{}`{}",
                    self.paths[owner],
                    if fitting.len() > 1 { ", in the best reading of those that the rules allow" } else { "" }
                )
            }
            None if !attempts.is_empty() => "is noise, since no attempt that could use it met its rule".to_owned(),
            None if !fitting.is_empty() => {
                marks.extend(fitting.values().take(RIVALS).map(|&span| self.in_rule(span, "it fits here", true)));
                "is noise: it fits a step, but no attempt that was still open could take it; `--task` says why"
                    .to_owned()
            }
            None if !steps.is_empty() => {
                let why = |(demand, found, _): &(behaviorc_grammar::Demand, Option<Name>, _)| {
                    format!("its `{}` is {}, which fails `{demand}`", demand.field, value(found.as_ref()))
                };
                marks.extend(
                    steps.iter().take(RIVALS).map(|(_, _, span, failed)| self.in_rule(*span, why(&failed[0]), true)),
                );
                "is noise: it fails a test of every step that has its verb".to_owned()
            }
            None => format!("is noise: no step has the verb `{}`", event.action),
        };
        self.draw("event", &format!("line {} {title}", self.line(position)), marks) + &attempts.concat()
    }

    /// The log's marks first and then the rules', with the marks of one line drawn together.
    fn draw(&self, kind: &str, title: &str, mut marks: Vec<Mark>) -> String {
        marks.sort_by(|a, b| {
            (a.0.file != self.table.file(), &a.0.file, a.0.line).cmp(&(
                b.0.file != self.table.file(),
                &b.0.file,
                b.0.line,
            ))
        });
        let mut group = Group::with_title(Level::INFO.with_name(kind).primary_title(printable(title)));
        for marks in marks.chunk_by(|a, b| (&a.0.file, a.0.line) == (&b.0.file, b.0.line)) {
            let place = &marks[0].0;
            let annotation = |(place, label, is_cause): &Mark| {
                (if *is_cause { AnnotationKind::Primary } else { AnnotationKind::Context })
                    .span(excerpt(place).1)
                    .label(printable(label).into_owned())
            };
            group = group.element(
                Snippet::source(excerpt(place).0)
                    .path(printable(&place.file))
                    .line_start(place.line)
                    .annotations(marks.iter().map(annotation)),
            );
        }
        (if self.colored { Renderer::styled() } else { Renderer::plain() }).render(&[group]) + "\n\n"
    }
}
