//! `behaviorc library stats`

use std::path::PathBuf;

use behaviorc_diagnostic::counted;
use behaviorc_events::Name;
use behaviorc_learn::audit::{TaskUsage, Usage};
use behaviorc_pack::Pack;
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

impl Stats {
    pub(super) fn run(self, console: &Console) -> Result {
        let mut opened = Opened::new(&self.file)?;
        let (mut output, pack) = (self.destination.open([self.file.as_path()], console)?, opened.pack(console)?);
        let count = opened.library.names().len();
        let usage = usage(&mut opened, pack.as_ref())?;
        let rows = usage.tasks().into_iter().map(|(name, task)| row(name, task, pack.is_some()));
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
                let sizes = [(count, "session"), (usage.events, "event"), (tokens, "token"), (phrases, "phrase")]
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

/// Reads the sessions a batch at a time, so that memory does not grow with the library.
fn usage(opened: &mut Opened, pack: Option<&Pack>) -> Result<Usage> {
    const BATCH: usize = 256;
    let guards = pack.map(|pack| pack.model.assumed_guards()).unwrap_or_default();
    let rules = pack.map(|pack| (&*pack.model, guards.as_slice()));
    let sessions: Vec<usize> = (0..opened.library.names().len()).collect();
    let mut total = Usage::default();
    for batch in sessions.chunks(BATCH) {
        let rows: Vec<_> = batch.iter().map(|&session| opened.rows(session)).collect::<Result<_>>()?;
        let usages: Vec<Usage> = rows.par_iter().map(|rows| Usage::of(&rows.session(pack), rules)).collect();
        for usage in usages {
            total.add(usage);
        }
    }
    Ok(total)
}

fn row(name: &Name, task: &TaskUsage, has_rules: bool) -> Vec<String> {
    let seconds = |share| task.seconds_quantile(share).map_or("-".to_owned(), |seconds| format!("{seconds:.1}"));
    let abandoned = if has_rules { task.abandoned().to_string() } else { "-".to_owned() };
    let (step, times) = match task.most_abandoned_after() {
        Some((step, times)) => (step.to_owned(), times.to_string()),
        None => (String::new(), "-".to_owned()),
    };
    let (instances, sessions) = (task.instances.to_string(), task.sessions.to_string());
    vec![name.to_string(), instances, sessions, seconds(0.5), seconds(0.9), abandoned, step, times]
}
