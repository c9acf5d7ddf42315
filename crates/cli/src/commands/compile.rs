//! `behaviorc compile`

use std::path::{Path, PathBuf};

use behaviorc_lexer::Lexicon;
use rayon::prelude::*;

use super::{Engine, Threads};
use crate::compiler::{Compiled, Compiler, load_pack};
use crate::console::{Console, Result};
use crate::inputs::{Input, Mapping};
use crate::output::{Destination, Output};
use crate::render::table::TableWriter;
use crate::render::{Palette, jsonl, text, tree};

/// How many logs are compiled, and held in memory, before any is written.
const BATCH: usize = 64;

/// Find the tasks in logs
#[derive(clap::Args)]
pub(crate) struct Compile {
    /// The pack: a folder of .bhv files, or one such file
    #[arg(short, long, value_name = "PACK")]
    grammar: PathBuf,
    /// Logs (.log, CSV, TSV, JSON Lines), folders of them, or - for standard input
    #[arg(required = true)]
    logs: Vec<PathBuf>,
    /// What to write
    #[arg(long, value_enum, default_value = "tree")]
    format: Format,
    /// How to choose among readings
    #[arg(long, value_enum, default_value = "search")]
    engine: Engine,
    #[command(flatten)]
    threads: Threads,
    #[command(flatten)]
    destination: Destination,
    #[command(flatten)]
    mapping: Mapping,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// Task trees, for reading
    Tree,
    /// Orkin's compiled log: a token, a time, an instance and a description on each line
    Text,
    /// The input's rows, in their order, with `task` filled in
    Csv,
    /// A JSON object for each session
    Jsonl,
}

/// A format, with what it carries from one log to the next.
enum Writer {
    Tree { palette: Palette, started: bool },
    Text(Lexicon),
    Csv(TableWriter),
    Jsonl,
}

impl Compile {
    pub(super) fn run(self, console: &Console) -> Result {
        let compiler = Compiler::new(load_pack(&self.grammar, console)?.with_engine(self.engine.into()), console);
        let inputs = Input::find(&self.logs, console);
        let rule_files = compiler.pack().grammar().tasks().iter().map(|task| Path::new(&task.place.file));
        let output = self.destination.open(inputs.iter().map(|input| input.path.as_path()).chain(rule_files))?;
        self.threads.run(|| self.compile(&compiler, &inputs, output, console))
    }

    fn compile(&self, compiler: &Compiler, inputs: &[Input], mut output: Output, console: &Console) -> Result {
        let options = &self.mapping.options(Some(compiler.pack()));
        let mut writer = match self.format {
            Format::Tree => Writer::Tree { palette: Palette::new(output.is_colored()), started: false },
            Format::Text => Writer::Text(Lexicon::default()),
            Format::Csv => Writer::Csv(TableWriter::new(inputs, options, &["task"])),
            Format::Jsonl => Writer::Jsonl,
        };
        console.begin_progress("Compiling", inputs.iter().map(|input| input.size).sum());
        let mut any_session = false;
        for batch in inputs.chunks(BATCH) {
            let compile = |input: &Input| {
                let log = input.read(options);
                let share = input.size / log.sessions.len().max(1) as u64;
                compiler.compile(log, || console.progress().inc(share))
            };
            for compiled in batch.par_iter().map(compile).collect::<Vec<_>>() {
                console.report_log(&compiled.log.diagnostics);
                any_session |= compiled.sessions().next().is_some();
                let bytes = writer.render(&compiled, console);
                console.progress().suspend(|| output.write(bytes))?;
            }
        }
        output.finish_unless_empty_handed(any_session, console)
    }
}

impl Writer {
    fn render(&mut self, compiled: &Compiled, console: &Console) -> Vec<u8> {
        let mut out = String::new();
        let sessions = compiled.sessions();
        match self {
            Self::Tree { palette, started } => {
                for (session, reading) in sessions {
                    out.extend(std::mem::replace(started, true).then_some('\n'));
                    tree::heading(session, reading, *palette, &mut out);
                    tree::body(session, reading, *palette, &mut out);
                }
            }
            Self::Text(lexicon) => {
                sessions.for_each(|(session, reading)| text::session(session, reading, lexicon, &mut out))
            }
            Self::Jsonl => {
                sessions.for_each(|(session, reading)| jsonl::session(&compiled.log.table, session, reading, &mut out))
            }
            Self::Csv(table) => return table.render(&compiled.log, &[compiled.task_cells()], console),
        }
        out.into_bytes()
    }
}
