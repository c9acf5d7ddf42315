//! `behaviorc goals`

use std::path::PathBuf;
use std::sync::Arc;

use behaviorc_answers::Kind;
use behaviorc_diagnostic::{Diagnostic, Interrupt};
use behaviorc_events::{Name, Session};
use behaviorc_grammar::Grammar;
use behaviorc_recognizer::{Goal, Recognizer};
use serde_json::json;

use super::Threads;
use crate::compiler::{Compiler, load_pack};
use crate::console::{Console, Result};
use crate::inputs::{Input, Mapping};
use crate::output::{Chunk, Destination};
use crate::render::sheet::Layout;
use crate::render::{columns, goals};

/// List what players may be attempting at the end of each session, with probabilities and next steps
#[derive(clap::Args)]
pub(crate) struct Goals {
    /// The pack
    #[arg(short, long, value_name = "PACK")]
    grammar: PathBuf,
    /// The games so far: logs, folders of them, or - for standard input
    #[arg(required = true)]
    logs: Vec<PathBuf>,
    /// Only the goals that have this value as an argument, or as their actor
    #[arg(long = "for", value_name = "VALUE")]
    value: Option<String>,
    /// Only the likeliest so many of each session
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// What to write [default: parquet if the output's name ends so, or else text]
    #[arg(long, value_enum)]
    format: Option<Format>,
    #[command(flatten)]
    threads: Threads,
    #[command(flatten)]
    destination: Destination,
    #[command(flatten)]
    mapping: Mapping,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    /// A table, for reading
    Text,
    /// A row for each goal
    Csv,
    /// The same, as Parquet
    Parquet,
    /// An object for each goal, with its next steps as data
    Jsonl,
}

impl Goals {
    pub(super) fn run(self, console: &Console) -> Result {
        let compiler = Compiler::new(load_pack(&self.grammar, console)?, console);
        let options = self.mapping.options(Some(compiler.pack()));
        let inputs = Input::find(&self.logs, &options, console);
        let mut output = self.destination.open(inputs.iter().flat_map(Input::files), console)?;
        let (value, grammar) = (self.value.as_deref().map(Name::new), compiler.pack().grammar());
        let list = |session: &Session, recognizer: &mut Recognizer| {
            for event in &session.events {
                Interrupt::check();
                recognizer.observe(event);
            }
            (session.name.clone(), recognizer.goals(value.as_ref().map(Name::key)).list.clone())
        };
        let mut sessions = Vec::new();
        self.threads.run(|| {
            for input in &inputs {
                sessions.extend(compiler.follow(&mut input.read(&options), list, console));
            }
            Ok(())
        })?;
        compiler.report_fields(console);
        if let Some(value) = value.filter(|_| sessions.iter().all(|(_, goals)| goals.is_empty())) {
            let warning = Diagnostic::warning(format!("no goal has `{value}` as an argument or as its actor"));
            console.report(&warning.hint("give the whole value, with any `#`; without `--for`, all are listed"));
        }
        let top = self.top.unwrap_or(usize::MAX);
        let listed =
            sessions.iter().flat_map(|(name, goals)| goals.iter().take(top).map(move |goal| (name.as_str(), goal)));
        output.put(self.render(listed, grammar))?;
        output.finish_unless_empty_handed(!sessions.is_empty(), console)
    }

    fn render<'a>(&self, listed: impl Iterator<Item = (&'a str, &'a Arc<Goal>)>, grammar: &Grammar) -> Chunk {
        let format = self.format.unwrap_or(if self.destination.is_parquet() { Format::Parquet } else { Format::Text });
        let header = [&[("session", Kind::Text)][..], &goals::COLUMNS].concat();
        // A line has room for only a few next steps.
        let steps = if format == Format::Text { 3 } else { usize::MAX };
        let row = |session: &str, goal: &Goal| [vec![session.to_owned()], goals::cells(goal, steps, grammar)].concat();
        match format {
            Format::Csv | Format::Parquet => {
                Layout::new(header, format == Format::Parquet).table(listed.map(|(session, goal)| row(session, goal)))
            }
            Format::Text => {
                let rows: Vec<Vec<String>> = listed.map(|(session, goal)| row(session, goal)).collect();
                let shown: Vec<usize> = (0..header.len())
                    .filter(|&at| rows.is_empty() || rows.iter().any(|row| !row[at].is_empty()))
                    .collect();
                let header: Vec<&str> = shown.iter().map(|&at| header[at].0).collect();
                columns::aligned(&header, rows.iter().map(|row| shown.iter().map(|&at| row[at].clone()).collect()))
                    .into()
            }
            Format::Jsonl => {
                let line = |(session, goal): (&str, &Arc<Goal>)| {
                    let mut object = goals::goal(goal, grammar);
                    object.as_object_mut().map(|members| members.shift_insert(0, "session".to_owned(), json!(session)));
                    format!("{object}\n")
                };
                listed.map(line).collect::<String>().into()
            }
        }
    }
}
