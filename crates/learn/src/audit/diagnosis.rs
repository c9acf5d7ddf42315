//! Why one event went where it did.

use behaviorc_events::{Event, Name, Reading};
use behaviorc_grammar::{Demand, Grammar, Span, Step, TaskId};
use behaviorc_recognizer::trace::{Fate, Trace, Tracer};
use indexmap::IndexMap;

/// What the rules and the reading make of an event.
#[derive(Clone, Debug)]
pub struct Diagnosis {
    /// Where it went.
    pub verdict: Verdict,
    /// Each task that has a step which the event fits, with no variable bound, and the last such step.
    pub fitting: IndexMap<TaskId, Span>,
    /// Attempts at those tasks that took the event, or nearly did, and came to nothing.
    pub attempts: Vec<Trace>,
}

/// An event's owner, or why it is noise.
#[derive(Clone, Debug)]
pub enum Verdict {
    /// This instance of the reading owns it.
    Owned(usize),
    /// No attempt that could use it met its rule.
    AttemptsFailed,
    /// It fits a step, but no attempt that was open could take it.
    NoOpenAttempt,
    /// It fails a test of every step that has its verb. Those with the fewest failed tests come first.
    FailsTests(Vec<Misfit>),
    /// No step has its verb.
    UnknownVerb,
}

/// A step that has an event's verb, but that the event does not fit.
#[derive(Clone, Debug)]
pub struct Misfit {
    /// The step.
    pub step: Span,
    /// The first test that the event fails.
    pub demand: Demand,
    /// What the event has in that field.
    pub found: Option<Name>,
    failed_tests: usize,
}

impl Diagnosis {
    /// Of the event at `position`, with no more than `most_attempts`. `tracer` follows the same `events` and `reading`.
    pub fn of(
        position: usize,
        events: &[Event],
        reading: &Reading,
        grammar: &Grammar,
        tracer: &Tracer,
        most_attempts: usize,
    ) -> Self {
        let (fitting, misfits) = steps_with_verb(&events[position], grammar, tracer.lane());
        let attempts: Vec<Trace> = fitting
            .keys()
            .flat_map(|&task| tracer.level(grammar.task(task).level).attempts(task, false))
            .filter(|trace| failed_with(trace, position))
            .take(most_attempts)
            .collect();
        let verdict = match reading.owners(events.len())[position] {
            Some(owner) => Verdict::Owned(owner),
            None if !attempts.is_empty() => Verdict::AttemptsFailed,
            None if !fitting.is_empty() => Verdict::NoOpenAttempt,
            None if !misfits.is_empty() => Verdict::FailsTests(misfits),
            None => Verdict::UnknownVerb,
        };
        Self { verdict, fitting, attempts }
    }
}

/// The steps that could own an event with this verb: those that `event` fits, by task, and those that it does not.
fn steps_with_verb(event: &Event, grammar: &Grammar, lane: usize) -> (IndexMap<TaskId, Span>, Vec<Misfit>) {
    let (mut fitting, mut misfits) = (IndexMap::new(), Vec::new());
    for (task, number) in grammar.tasks().iter().zip(0..).filter(|(task, _)| task.lane == lane) {
        let unbound = vec![None; task.variables];
        for (step, &span) in task.steps.iter().zip(&task.origin.steps) {
            let Step::Take(pattern) = step else { continue };
            let Some(failed) = grammar.failed_tests(pattern, &unbound, event) else { continue };
            let failed_tests = failed.len();
            match failed.into_iter().next() {
                Some((demand, found, _)) => misfits.push(Misfit { step: span, demand, found, failed_tests }),
                None => _ = fitting.insert(TaskId(number), span),
            }
        }
    }
    misfits.sort_by_key(|misfit| misfit.failed_tests);
    (fitting, misfits)
}

/// Whether the attempt came to nothing, with the event at `position` among its steps or its near misses.
fn failed_with(trace: &Trace, position: usize) -> bool {
    let took_it = trace.steps.iter().any(|&(at, _)| at == position);
    let missed_it = trace.awaited.iter().flat_map(|awaited| &awaited.miss).any(|miss| miss.position == position);
    !matches!(trace.fate, Fate::Found(_)) && (took_it || missed_it)
}
