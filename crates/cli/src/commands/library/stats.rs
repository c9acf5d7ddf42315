//! `behaviorc library stats`

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::PathBuf;

use behaviorc_diagnostic::counted;
use behaviorc_events::{Name, Reading, Session};
use behaviorc_grammar::{Grammar, TaskId};
use behaviorc_pack::Pack;
use behaviorc_recognizer::trace::{Fate, Tracer};
use indexmap::IndexMap;
use rayon::prelude::*;

use super::Opened;
use crate::console::{Console, Result};
use crate::output::Destination;
use crate::render::columns;

/// Show how often each task occurs, how long it takes, and where players abandon it
#[derive(clap::Args)]
pub(crate) struct Stats {
    /// The library
    file: PathBuf,
    /// What to write
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    #[command(flatten)]
    destination: Destination,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// A summary and a table, for reading
    Text,
    /// The table
    Csv,
}

#[derive(Default)]
struct Tally {
    instances: usize,
    sessions: usize,
    seconds: Vec<f64>,
    /// How many attempts got no further than each step.
    abandoned: BTreeMap<String, usize>,
}

impl Stats {
    pub(super) fn run(self, console: &Console) -> Result {
        let mut opened = Opened::new(&self.file)?;
        let (mut output, pack) = (self.destination.open([self.file.as_path()])?, opened.pack(console)?);
        let (mut tasks, mut events, count) = (IndexMap::<Name, Tally>::new(), 0, opened.library.names().len());
        for batch in (0..count).collect::<Vec<_>>().chunks(256) {
            let rows: Vec<_> = batch.iter().map(|&session| opened.rows(session)).collect::<Result<_>>()?;
            for (length, tallies) in
                rows.par_iter().map(|rows| tally(&rows.session(pack.as_ref()), pack.as_ref())).collect::<Vec<_>>()
            {
                events += length;
                for (task, own) in tallies {
                    let all = tasks.entry(task).or_default();
                    (all.instances, all.sessions) =
                        (all.instances + own.instances, all.sessions + usize::from(own.instances > 0));
                    all.seconds.extend(own.seconds);
                    own.abandoned
                        .into_iter()
                        .for_each(|(step, times)| *all.abandoned.entry(step).or_default() += times);
                }
            }
        }
        tasks.sort_by_cached_key(|name, tally| (Reverse(tally.instances), name.to_string()));
        let rows = tasks.into_iter().map(|(task, tally)| row(&task, tally, pack.is_some()));
        output.write(match self.format {
            Format::Csv => columns::csv(
                &[
                    "task",
                    "instances",
                    "sessions",
                    "median_seconds",
                    "p90_seconds",
                    "abandoned",
                    "most_often_after",
                    "times",
                ],
                rows,
            ),
            Format::Text => {
                let (tokens, phrases) = opened.library.vocabulary();
                let sizes = [(count, "session"), (events, "event"), (tokens, "token"), (phrases, "phrase")]
                    .map(|(count, noun)| counted(count, noun));
                let header =
                    ["task", "instances", "sessions", "median s", "90% s", "abandoned", "most often after", "times"];
                let note = if pack.is_some() {
                    ""
                } else {
                    "\nOnly rules can show what was abandoned: build the library with `-g PACK`.\n"
                };
                format!(
                    "{}\n\n{}{note}",
                    sizes.join(", "),
                    columns::aligned(&header[..if pack.is_some() { 8 } else { 5 }], rows)
                )
            }
        })?;
        output.finish()
    }
}

/// A session's number of events, and its tasks.
fn tally(session: &Session, pack: Option<&Pack>) -> (usize, IndexMap<Name, Tally>) {
    let (reading, mut tasks) = (Reading::from_labels(&session.labels), IndexMap::<Name, Tally>::new());
    for instance in reading.instances() {
        let tally = tasks.entry(instance.task.clone()).or_default();
        tally.instances += 1;
        tally.seconds.extend(
            session.timed.then(|| (session.events[instance.last].time - session.events[instance.first].time).seconds()),
        );
    }
    if let Some(pack) = pack {
        for (task, step) in
            abandoned(pack.grammar(), &Tracer::new(pack.grammar(), &pack.assumed_guards(), &session.events, &reading))
        {
            *tasks.entry(task).or_default().abandoned.entry(step).or_default() += 1;
        }
    }
    (session.events.len(), tasks)
}

/// The task and the last step of each attempt that began with something that no task owns, and never met its rule.
fn abandoned(grammar: &Grammar, tracer: &Tracer) -> Vec<(Name, String)> {
    let mut found = Vec::new();
    for (level, sights) in (1..=grammar.levels()).map(|level| (level, tracer.level(level))) {
        for (task, id) in grammar.tasks().iter().zip((0..).map(TaskId)).filter(|(task, _)| task.level == level) {
            let unfinished = sights.attempts(id, true).into_iter().filter(|trace| trace.fate != Fate::PassedOver);
            found.extend(unfinished.filter_map(|trace| {
                Some((task.name.clone(), grammar.want(task, &task.steps[trace.steps.last()?.1], &[]).to_string()))
            }));
        }
    }
    found
}

fn row(task: &Name, mut tally: Tally, has_rules: bool) -> Vec<String> {
    tally.seconds.sort_by(f64::total_cmp);
    let quantile = |share: f64| {
        tally
            .seconds
            .get(((tally.seconds.len() as f64 * share).ceil() as usize).saturating_sub(1))
            .map_or("-".to_owned(), |seconds| format!("{seconds:.1}"))
    };
    let (step, times) = tally
        .abandoned
        .iter()
        .min_by_key(|(_, times)| Reverse(**times))
        .map_or((String::new(), "-".to_owned()), |(step, times)| (step.clone(), times.to_string()));
    let abandoned = if has_rules { tally.abandoned.values().sum::<usize>().to_string() } else { "-".to_owned() };
    vec![
        task.to_string(),
        tally.instances.to_string(),
        tally.sessions.to_string(),
        quantile(0.5),
        quantile(0.9),
        abandoned,
        step,
        times,
    ]
}
