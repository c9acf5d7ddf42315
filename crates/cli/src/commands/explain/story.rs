//! Traces in words, pointing at the rule and at the log.

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use behaviorc_diagnostic::{Place, counted};
use behaviorc_events::{Name, Reading, Session};
use behaviorc_grammar::{Demand, Grammar, Span, Task, TaskId};
use behaviorc_learn::audit::{Diagnosis, Verdict, nearest_first};
use behaviorc_lexer::Table;
use behaviorc_recognizer::trace::{Awaited, Cause, Fate, Miss, Trace, Tracer};

use crate::console::{excerpt, printable};

/// How many of an attempt's steps, of the steps that it awaited, and of an event's rivals are shown.
const STEPS: usize = 6;
const AWAITED: usize = 3;
const RIVALS: usize = 3;

/// One lane of one session, with all that is needed to point into it.
pub(super) struct Story<'a> {
    pub grammar: &'a Grammar,
    pub table: &'a Table,
    pub text: &'a str,
    pub session: &'a Session,
    pub reading: &'a Reading,
    pub paths: Vec<String>,
    /// `None` for the main lane.
    pub lane_title: Option<String>,
    pub colored: bool,
}

/// A place, what to say of it, and whether it is the cause and not just the setting.
type Mark = (Place, String, bool);

fn value(found: Option<&Name>) -> String {
    found.map_or("empty".to_owned(), |found| format!("`{found}`"))
}

fn failed_test(demand: &Demand, found: Option<&Name>) -> String {
    format!("its `{}` is {}, which fails `{demand}`", demand.field, value(found))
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
            Fate::FellShort => {
                marks.extend(task.origin.proviso.map(|span| self.in_rule(span, "does not hold", true)));
                "had its steps, but never met its `where`".to_owned()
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
        let awaited = nearest_first(awaited);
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
            Cause::Field(demand, found) => failed_test(demand, found.as_ref()),
            Cause::Binding(demand, found, variable) => {
                format!("its `{}` is {}, and `${variable}` asks for `{demand}`", demand.field, value(found.as_ref()))
            }
            Cause::Condition => "the step's `if` does not hold".to_owned(),
            Cause::Proviso => "the `where` would not hold with it".to_owned(),
            Cause::TooSoon => "it came too soon after an event that the first `!` forbids".to_owned(),
            Cause::Guard => "a guard does not hold".to_owned(),
            Cause::Order => "it came too early: an earlier sub-task had not ended, or a `!` was broken".to_owned(),
            Cause::Overrun => "it runs on past the `within`".to_owned(),
        };
        marks.push(self.in_log(*position, &why, true));
        format!("could not take line {}: {why}", self.line(*position))
    }

    /// Why the event at `position` went where it did. `None` if this is a further lane that has nothing to do with it.
    pub(super) fn event(&self, position: usize, tracer: &Tracer) -> Option<String> {
        let events = &self.session.events;
        let Diagnosis { verdict, fitting, attempts } =
            Diagnosis::of(position, events, self.reading, self.grammar, tracer, RIVALS);
        if self.lane_title.is_some() && matches!(verdict, Verdict::UnknownVerb) {
            return None;
        }
        let mut marks = vec![self.in_log(position, "this event", true)];
        let title = match verdict {
            Verdict::Owned(owner) => {
                let instance = &self.reading.instances()[owner];
                for &other in instance.events.iter().filter(|&&other| other != position).take(STEPS) {
                    marks.push(self.in_log(other, "the same instance", false));
                }
                for (&task, &step) in fitting.iter().take(RIVALS + 1) {
                    let is_owner = self.grammar.task(task).name == instance.task;
                    let label = if is_owner { "it is this step" } else { "it fits here too" };
                    marks.push(self.in_rule(step, label, is_owner));
                }
                let choice = if fitting.len() > 1 { ", in the best reading of those that the rules allow" } else { "" };
                format!("is in `{}`{choice}", self.paths[owner])
            }
            Verdict::AttemptsFailed => "is noise, since no attempt that could use it met its rule".to_owned(),
            Verdict::NoOpenAttempt => {
                marks.extend(fitting.values().take(RIVALS).map(|&step| self.in_rule(step, "it fits here", true)));
                "is noise: it fits a step, but no attempt that was still open could take it; `--task` says why"
                    .to_owned()
            }
            Verdict::FailsTests(misfits) => {
                for misfit in misfits.iter().take(RIVALS) {
                    marks.push(self.in_rule(misfit.step, failed_test(&misfit.demand, misfit.found.as_ref()), true));
                }
                "is noise: it fails a test of every step that has its verb".to_owned()
            }
            Verdict::UnknownVerb if self.grammar.lanes().len() > 1 => {
                format!("is in no task of the main layer: none there takes the verb `{}`", events[position].action)
            }
            Verdict::UnknownVerb => format!("is noise: no step has the verb `{}`", events[position].action),
        };
        let kind = printable(self.lane_title.as_deref().unwrap_or("event"));
        let mut text = self.draw(&kind, &format!("line {} {title}", self.line(position)), marks);
        for trace in &attempts {
            text += &self.attempt(trace);
        }
        Some(text)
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
