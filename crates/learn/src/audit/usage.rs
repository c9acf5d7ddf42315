//! How often each task occurs in compiled sessions, how long it takes, and where players abandon it.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use behaviorc_events::{Name, Reading, Session};
use behaviorc_grammar::{Grammar, TaskId};
use behaviorc_recognizer::trace::{Fate, Tracer};
use behaviorc_recognizer::{GuardFn, Model};
use indexmap::IndexMap;

/// The tasks of any number of sessions.
#[derive(Clone, Debug, Default)]
pub struct Usage {
    /// How many events the sessions have.
    pub events: usize,
    tasks: IndexMap<Name, TaskUsage>,
}

/// What players did with one task.
#[derive(Clone, Debug, Default)]
pub struct TaskUsage {
    /// How many instances.
    pub instances: usize,
    /// How many sessions have one.
    pub sessions: usize,
    /// How long each instance in a session with times took.
    seconds: Vec<f64>,
    /// How many attempts got no further than each step, by the step as a rule would spell it.
    abandoned: BTreeMap<String, usize>,
}

impl Usage {
    /// The tasks in a session's labels. Only `rules`, with the answers to their guards, can show what was abandoned.
    pub fn of(session: &Session, rules: Option<(&Model, &[GuardFn])>) -> Self {
        let reading = Reading::from_labels(&session.labels);
        let mut usage = Self { events: session.events.len(), tasks: IndexMap::new() };
        for instance in reading.instances() {
            let task = usage.tasks.entry(instance.task.clone()).or_default();
            task.instances += 1;
            task.sessions = 1;
            if session.timed {
                let duration = session.events[instance.last].time - session.events[instance.first].time;
                task.seconds.push(duration.seconds());
            }
        }
        if let Some((model, guards)) = rules {
            usage.count_abandoned(model.grammar(), &Tracer::new(model, 0, guards, &session.events, &reading));
        }
        usage
    }

    /// An attempt was abandoned if it began with something that no task owns, and never met its rule.
    fn count_abandoned(&mut self, grammar: &Grammar, tracer: &Tracer) {
        for level in 1..=grammar.lanes()[0].levels {
            let view = tracer.level(level);
            for (task, number) in
                grammar.tasks().iter().zip(0..).filter(|(task, _)| (task.lane, task.level) == (0, level))
            {
                for trace in view.attempts(TaskId(number), true) {
                    if let Some(&(_, last_step)) = trace.steps.last()
                        && trace.fate != Fate::PassedOver
                    {
                        let step = grammar.want(task, &task.steps[last_step], &[]).to_string();
                        *self.tasks.entry(task.name.clone()).or_default().abandoned.entry(step).or_default() += 1;
                    }
                }
            }
        }
    }

    /// Takes in the usage of other sessions.
    pub fn add(&mut self, other: Self) {
        self.events += other.events;
        for (name, more) in other.tasks {
            let task = self.tasks.entry(name).or_default();
            task.instances += more.instances;
            task.sessions += more.sessions;
            task.seconds.extend(more.seconds);
            for (step, times) in more.abandoned {
                *task.abandoned.entry(step).or_default() += times;
            }
        }
    }

    /// Each task that was found or attempted, those with the most instances first, and then by name.
    pub fn tasks(&self) -> Vec<(&Name, &TaskUsage)> {
        let mut tasks: Vec<_> = self.tasks.iter().collect();
        tasks.sort_by_key(|&(name, task)| (Reverse(task.instances), name.as_str()));
        tasks
    }
}

impl TaskUsage {
    /// The least number of seconds within which `share` of the instances were over, if any had times.
    pub fn seconds_quantile(&self, share: f64) -> Option<f64> {
        let mut seconds = self.seconds.clone();
        seconds.sort_by(f64::total_cmp);
        let count = (seconds.len() as f64 * share).ceil() as usize;
        seconds.get(count.saturating_sub(1)).copied()
    }

    /// How many attempts were abandoned.
    pub fn abandoned(&self) -> usize {
        self.abandoned.values().sum()
    }

    /// The step after which the most were, and how many.
    pub fn most_abandoned_after(&self) -> Option<(&str, usize)> {
        self.abandoned.iter().map(|(step, &times)| (step.as_str(), times)).min_by_key(|&(_, times)| Reverse(times))
    }
}
