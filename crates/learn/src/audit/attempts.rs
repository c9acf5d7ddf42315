//! The attempts at each task over several sessions, and what stopped those that came to nothing.

use std::collections::BTreeMap;

use behaviorc_grammar::{Grammar, TaskId};
use behaviorc_recognizer::trace::{Awaited, Cause, Fate, Trace, Tracer};

/// What became of the attempts at one task.
#[derive(Clone, Debug, Default)]
pub struct AttemptCounts {
    /// How many are instances of a reading.
    pub found: usize,
    /// How many failed in each way.
    pub failures: BTreeMap<Failure, usize>,
}

impl AttemptCounts {
    /// How many came to nothing.
    pub fn failed(&self) -> usize {
        self.failures.values().sum()
    }

    fn add(&mut self, trace: &Trace) {
        match Failure::of(trace) {
            None => self.found += 1,
            Some(failure) => *self.failures.entry(failure).or_default() += 1,
        }
    }
}

/// The counts of each task, by its number. There is a tracer for each lane of each session.
pub fn count_attempts(grammar: &Grammar, tracers: &[Tracer]) -> Vec<AttemptCounts> {
    let mut counts = vec![AttemptCounts::default(); grammar.tasks().len()];
    for tracer in tracers {
        for level in 1..=grammar.lanes()[tracer.lane()].levels {
            let view = tracer.level(level);
            for (_, number) in
                grammar.tasks().iter().zip(0..).filter(|(task, _)| (task.lane, task.level) == (tracer.lane(), level))
            {
                for trace in view.attempts(TaskId(number), false) {
                    counts[number as usize].add(&trace);
                }
            }
        }
    }
    counts
}

/// The attempts at one task. A session is given by its tracer's place.
#[derive(Clone, Debug, Default)]
pub struct TaskAttempts {
    /// What became of them all.
    pub counts: AttemptCounts,
    /// The earliest, in order, each with its session.
    pub traces: Vec<(usize, Trace)>,
    /// If there were none: the task's first steps, in the first session in which anything came near to one.
    pub openings: Option<(usize, Vec<Awaited>)>,
}

impl TaskAttempts {
    /// Follows every attempt at `task`, with the tracers of its lane.
    /// It keeps the traces of `limit` that were found, and of as many that failed.
    pub fn of(task: TaskId, grammar: &Grammar, tracers: &[Tracer], limit: usize) -> Self {
        let level = grammar.task(task).level;
        let mut attempts = Self::default();
        for (session, tracer) in tracers.iter().enumerate() {
            for trace in tracer.level(level).attempts(task, false) {
                attempts.counts.add(&trace);
                let like_it = match trace.fate {
                    Fate::Found(_) => attempts.counts.found,
                    _ => attempts.counts.failed(),
                };
                if like_it <= limit {
                    attempts.traces.push((session, trace));
                }
            }
        }
        if attempts.counts.found + attempts.counts.failed() == 0 {
            let openings = tracers.iter().map(|tracer| tracer.level(level).openings(task)).enumerate();
            attempts.openings = openings.min_by_key(|(_, steps)| steps.iter().all(|step| step.miss.is_none()));
        }
        attempts
    }
}

/// The chief reason why an attempt came to nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Failure {
    /// The reading gave something that it needed to another instance.
    Taken,
    /// It met its rule, but the engine did not choose it.
    PassedOver,
    /// An `unless` matched.
    Cancelled,
    /// A `!` step matched.
    Forbidden,
    /// Its `within` or `gap` ran out.
    OutOfTime,
    /// The log ended while it waited out a last `!`.
    LogEnded,
    /// What came nearest to its next step failed the test of a field.
    WrongField,
    /// What came nearest did not agree with one of its variables.
    WrongBinding,
    /// An `if` or the `where` did not hold.
    Condition,
    /// A guard did not hold for what came nearest.
    Guard,
    /// What came nearest came too early.
    OutOfOrder,
    /// Nothing came near to its next step.
    NeverCame,
}

impl Failure {
    /// `None` for an attempt that was found.
    fn of(trace: &Trace) -> Option<Self> {
        let nearest_miss = nearest_first(&trace.awaited).first().and_then(|awaited| awaited.miss.as_ref());
        Some(match (&trace.fate, nearest_miss.map(|miss| &miss.cause)) {
            (Fate::Found(_), _) => return None,
            (Fate::Outbid(..), _) | (Fate::Waiting, Some(Cause::Taken(_))) => Self::Taken,
            (Fate::PassedOver, _) => Self::PassedOver,
            (Fate::Cancelled(..), _) => Self::Cancelled,
            (Fate::Forbidden(..), _) | (Fate::Waiting, Some(Cause::TooSoon)) => Self::Forbidden,
            (Fate::TooLong(_) | Fate::TooSlow(_), _) | (_, Some(Cause::Overrun)) => Self::OutOfTime,
            (Fate::Unconfirmed, _) => Self::LogEnded,
            (Fate::Waiting, Some(Cause::Field(..))) => Self::WrongField,
            (Fate::Waiting, Some(Cause::Binding(..))) => Self::WrongBinding,
            (Fate::FellShort, _) | (Fate::Waiting, Some(Cause::Condition | Cause::Proviso)) => Self::Condition,
            (Fate::Waiting, Some(Cause::Guard)) => Self::Guard,
            (Fate::Waiting, Some(Cause::Order)) => Self::OutOfOrder,
            (Fate::Waiting, None) => Self::NeverCame,
        })
    }
}

/// The awaited steps, those that something came nearest to first.
pub fn nearest_first(awaited: &[Awaited]) -> Vec<&Awaited> {
    let mut sorted: Vec<&Awaited> = awaited.iter().collect();
    sorted.sort_by_key(|awaited| awaited.miss.as_ref().map_or((usize::MAX, 0), |miss| (miss.distance, miss.position)));
    sorted
}
