//! For each task: how often it is begun and finished, how long it takes, and where it is given up.
//!
//! Each session becomes a [`Sample`], on any thread. [`Stats::of`] then sums those up.

mod compare;
mod intervals;
mod sample;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use behaviorc_grammar::{FilterId, Grammar, State, Task, TaskId};
use behaviorc_recognizer::Reason;
use indexmap::IndexMap;

pub use self::compare::{Contrast, Measure, Verdict, compare};
pub use self::intervals::Interval;
use self::sample::Record;
pub use self::sample::{Question, Sample, Value};

/// Lone first steps are set aside, whatever their verb, if they are this many times as many as all other attempts.
const DROWNING: usize = 10;

/// The figures of a corpus.
pub struct Stats {
    /// How many sessions it has.
    pub sessions: usize,
    /// How many events.
    pub events: usize,
    /// Every task of the pack, in order.
    pub tasks: Vec<TaskStats>,
}

/// Those of one task.
pub struct TaskStats {
    /// The task.
    pub task: TaskId,
    /// Over all sessions.
    pub all: Figures,
    /// For each value of [`Question::by`], or for none, those with the most attempts given up first.
    pub groups: Vec<(Option<Value>, Figures)>,
}

/// What became of some attempts at one task.
#[derive(Clone, Debug, Default)]
pub struct Figures {
    /// How many finished.
    pub finished: usize,
    /// How many were set aside as lone first steps, and are in no other figure.
    pub lone: usize,
    /// The steps after which the others were given up, in the rule's order.
    pub funnel: Vec<Stage>,
    /// How long each that finished took, in order, where there are times.
    pub seconds: Vec<f64>,
    /// For each session that has any, in order.
    sessions: Vec<InSession>,
    stages: BTreeMap<(u32, usize), [usize; Stage::REASONS.len()]>,
}

#[derive(Clone, Debug, Default)]
struct InSession {
    number: usize,
    begun: usize,
    finished: usize,
    seconds: Vec<f64>,
}

/// A step after which some attempts went no further.
#[derive(Clone, Debug)]
pub struct Stage {
    /// The fewest steps by which an attempt gets there.
    pub depth: u32,
    /// The step, as a rule would spell it.
    pub step: String,
    /// How many attempts had not been given up at an earlier stage.
    pub remaining: usize,
    /// How many were stopped here, for each of [`Self::REASONS`].
    pub stopped: [usize; Self::REASONS.len()],
}

impl Stage {
    /// What can stop an attempt.
    pub const REASONS: [Reason; 4] = [Reason::TimedOut, Reason::Cancelled, Reason::Forbidden, Reason::Ended];

    /// How many were stopped here.
    pub fn abandoned(&self) -> usize {
        self.stopped.iter().sum()
    }
}

impl Stats {
    /// Sums up `samples`.
    pub fn of(samples: &[Sample], grammar: &Grammar, question: &Question) -> Self {
        let tallies = Tally::of_each_task(samples, grammar, question);
        let task_stats = |tally: Tally| {
            let mut groups: Vec<_> = tally.by_group(|_| true).into_iter().filter(|_| question.by.is_some()).collect();
            groups.sort_by(|(a, ours), (b, theirs)| {
                let size = |figures: &Figures| Reverse((figures.abandoned(), figures.finished));
                size(ours).cmp(&size(theirs)).then_with(|| in_order(a.as_ref(), b.as_ref()))
            });
            TaskStats { task: tally.id, all: tally.figures(tally.records.iter().copied()), groups }
        };
        let events = samples.iter().map(|sample| sample.events).sum();
        Self { sessions: samples.len(), events, tasks: tallies.into_iter().map(task_stats).collect() }
    }
}

/// Numbers by size, and then words.
fn in_order(a: Option<&Value>, b: Option<&Value>) -> std::cmp::Ordering {
    let number = |name: Option<&Value>| name.and_then(|name| name.0.number()).unwrap_or(f64::INFINITY);
    number(a).total_cmp(&number(b)).then_with(|| a.map(|a| a.0.as_str()).cmp(&b.map(|b| b.0.as_str())))
}

/// One task's records, each with the number of its session.
struct Tally<'a> {
    id: TaskId,
    grammar: &'a Grammar,
    records: Vec<(usize, &'a Record)>,
    sets_lone_aside: bool,
    /// For each state, the fewest steps that lead to it.
    depths: Vec<u32>,
}

impl<'a> Tally<'a> {
    fn of_each_task(samples: &'a [Sample], grammar: &'a Grammar, question: &Question) -> Vec<Self> {
        let mut records = vec![Vec::new(); grammar.tasks().len()];
        for (session, sample) in samples.iter().enumerate() {
            sample.records.iter().for_each(|record| records[record.task.index()].push((session, record)));
        }
        let tally = |((id, task), records): ((TaskId, &Task), Vec<(usize, &'a Record)>)| {
            let lone = records.iter().filter(|(_, record)| record.is_lone).count();
            let others = records.len() - lone;
            let is_drowned = lone > others && (lone > DROWNING * others.max(1) || has_common_start(id, grammar));
            Self { id, grammar, records, sets_lone_aside: is_drowned && !question.counts_lone, depths: depths(task) }
        };
        grammar.numbered_tasks().zip(records).map(tally).collect()
    }

    /// The figures of each value of `by`, over the records that `counts`.
    fn by_group(&self, counts: impl Fn(&Record) -> bool) -> IndexMap<Option<Value>, Figures> {
        let mut groups = IndexMap::<&Option<Value>, Vec<_>>::new();
        for &(session, record) in self.records.iter().filter(|(_, record)| counts(record)) {
            groups.entry(&record.group).or_default().push((session, record));
        }
        groups.into_iter().map(|(group, records)| (group.clone(), self.figures(records.into_iter()))).collect()
    }

    fn figures(&self, records: impl Iterator<Item = (usize, &'a Record)>) -> Figures {
        let mut figures = Figures::default();
        for (session, record) in records {
            if record.is_lone && self.sets_lone_aside {
                figures.lone += 1;
            } else {
                figures.add(session, record, self.depths[record.state as usize]);
            }
        }
        figures.seconds.sort_by(f64::total_cmp);
        let (task, mut remaining) = (self.grammar.task(self.id), figures.begun());
        for ((depth, step), stopped) in std::mem::take(&mut figures.stages) {
            let step = self.grammar.want(task, &task.steps[step], &[]).to_string();
            figures.funnel.push(Stage { depth, step, remaining, stopped });
            remaining -= stopped.iter().sum::<usize>();
        }
        figures
    }
}

impl Figures {
    fn add(&mut self, session: usize, record: &Record, depth: u32) {
        if self.sessions.last().is_none_or(|last| last.number != session) {
            self.sessions.push(InSession { number: session, ..InSession::default() });
        }
        let Some(own) = self.sessions.last_mut() else { return };
        own.begun += 1;
        match record.failure {
            Some(reason) => {
                let place = Stage::REASONS.iter().position(|&own| own == reason).unwrap_or(Stage::REASONS.len() - 1);
                self.stages.entry((depth, record.last_step)).or_default()[place] += 1;
            }
            None => {
                (own.finished, self.finished) = (own.finished + 1, self.finished + 1);
                own.seconds.extend(record.seconds);
                self.seconds.extend(record.seconds);
            }
        }
    }

    /// How many sessions have an attempt.
    pub fn sessions(&self) -> usize {
        self.sessions.len()
    }

    /// How many attempts there were.
    pub fn begun(&self) -> usize {
        self.sessions.iter().map(|session| session.begun).sum()
    }

    /// How many were given up.
    pub fn abandoned(&self) -> usize {
        self.begun() - self.finished
    }

    /// The share that finished, if any began. There is none if lone first steps are the only way to fail, and are set aside.
    pub fn finish_rate(&self) -> Option<f64> {
        if self.sessions.is_empty() || self.lone > 0 && self.abandoned() == 0 {
            None
        } else {
            Some(self.finished as f64 / self.begun() as f64)
        }
    }

    /// The least number of seconds within which `share` of those that finished did so.
    pub fn seconds_quantile(&self, share: f64) -> Option<f64> {
        self.seconds.get(((self.seconds.len() as f64 * share).ceil() as usize).saturating_sub(1)).copied()
    }

    /// The stage at which the most were given up.
    pub fn worst_stage(&self) -> Option<&Stage> {
        self.funnel.iter().min_by_key(|stage| Reverse(stage.abandoned()))
    }
}

/// Whether a first step of the task could as well be a step of another, or a later one of its own. Then one that leads
/// nowhere is no sign that the player meant to do this.
fn has_common_start(id: TaskId, grammar: &Grammar) -> bool {
    let Some(start) = grammar.task(id).automaton.states.first() else { return false };
    let verbs = |state: &State| -> Vec<_> {
        let filters = state.takes.iter().map(|edge| FilterId(edge.trigger));
        filters.flat_map(|filter| grammar.verbs_of(filter).into_iter().flatten()).collect()
    };
    let first = verbs(start);
    grammar.numbered_tasks().any(|(other, task)| {
        task.automaton.states.iter().skip(usize::from(other == id)).any(|state| {
            let shares_sub_task =
                state.calls.iter().any(|edge| start.calls.iter().any(|own| own.trigger == edge.trigger));
            shares_sub_task || verbs(state).iter().any(|verb| first.contains(verb))
        })
    })
}

/// States are numbered in the order in which a breadth-first walk meets them.
fn depths(task: &Task) -> Vec<u32> {
    let states = &task.automaton.states;
    let mut depths = vec![u32::MAX; states.len().max(1)];
    depths[0] = 0;
    for (number, state) in states.iter().enumerate() {
        for edge in state.edges() {
            depths[edge.target as usize] = depths[edge.target as usize].min(depths[number].saturating_add(1));
        }
    }
    depths
}
