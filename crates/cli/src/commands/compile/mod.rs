//! `behaviorc compile`

mod writer;

use std::path::{Path, PathBuf};

use behaviorc_diagnostic::Diagnostic;
use behaviorc_lexer::Options;
use rayon::prelude::*;

use self::writer::Writer;
use super::{Engine, Threads};
use crate::compiler::{Compiler, load_pack};
use crate::console::{Console, Result};
use crate::inputs::{Input, Mapping, batches};
use crate::output::{Destination, Output};
use crate::watch::watch;

/// Find the tasks in logs
#[derive(clap::Args)]
pub(crate) struct Compile {
    /// The pack: a folder of .bhv files, or one such file
    #[arg(short, long, value_name = "PACK")]
    grammar: PathBuf,
    /// Logs (.log, CSV, TSV, JSON or XES, which may be gzipped, or Parquet), folders of them, or - for standard input
    #[arg(required = true)]
    logs: Vec<PathBuf>,
    /// What to write [default: parquet if the output's name ends so, or else tree]
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// With `--format instances`, add the attempts that came to nothing
    #[arg(long)]
    abandoned: bool,
    /// How to choose among readings
    #[arg(long, value_enum, default_value = "search")]
    engine: Engine,
    /// Compile again whenever the pack or a log is saved
    #[arg(long)]
    watch: bool,
    #[command(flatten)]
    threads: Threads,
    #[command(flatten)]
    destination: Destination,
    #[command(flatten)]
    mapping: Mapping,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    /// Task trees, for reading
    Tree,
    /// Orkin's compiled log: a token, a time, an instance and a description on each line
    Text,
    /// The input's rows, in their order, with `task` filled in
    Csv,
    /// The same, as Parquet
    Parquet,
    /// A row for each instance, in every layer: Parquet if the output's name ends so, or else CSV
    Instances,
    /// A JSON object for each session
    Jsonl,
    /// One page with a timeline of each session
    Html,
}

impl Format {
    /// Whether it is the input's own rows.
    fn is_rows(self) -> bool {
        matches!(self, Self::Csv | Self::Parquet)
    }
}

impl Compile {
    pub(super) fn run(self, console: &Console) -> Result {
        if self.abandoned && self.format() != Format::Instances {
            let error = Diagnostic::error("only the table of instances can show what was abandoned");
            return Err(error.hint("add `--format instances`").into());
        }
        if !self.watch {
            return self.once(console, &mut Vec::new());
        }
        if self.logs.iter().any(|path| path == Path::new("-")) {
            return Err(Diagnostic::error("standard input cannot be watched").hint("name the logs' files").into());
        }
        watch(&[std::slice::from_ref(&self.grammar), &self.logs].concat(), self.destination.path(), |console, read| {
            self.once(console, read)
        })
    }

    fn format(&self) -> Format {
        self.format.unwrap_or(if self.destination.is_parquet() { Format::Parquet } else { Format::Tree })
    }

    /// Adds the pack's files to `rule_files`.
    fn once(&self, console: &Console, rule_files: &mut Vec<PathBuf>) -> Result {
        let compiler = Compiler::new(load_pack(&self.grammar, console)?.with_engine(self.engine.into()), console);
        if self.abandoned {
            compiler.warn_of_untraced_methods(console);
        }
        rule_files.extend(compiler.pack().grammar().files().iter().map(|file| PathBuf::from(&file.name)));
        let options = self.mapping.options(Some(compiler.pack()));
        self.threads.run(|| {
            let is_table = self.format().is_rows() || self.format() == Format::Instances;
            let find = if is_table { Input::find_tables } else { Input::find_parts };
            let inputs = find(&self.logs, &options, console);
            let extras = ["pack.toml", "weights.bin", "acts.bin"].map(|name| self.grammar.join(name));
            let output = self.destination.open(
                inputs.iter().flat_map(Input::files).chain(rule_files.iter().chain(&extras).map(PathBuf::as_path)),
                console,
            )?;
            self.compile(&compiler, &inputs, &options, output, console)
        })
    }

    fn compile(
        &self,
        compiler: &Compiler,
        inputs: &[Input],
        options: &Options,
        mut output: Output,
        console: &Console,
    ) -> Result {
        let mut writer = Writer::new(self, compiler, inputs, options, &mut output, console)?;
        console.begin_progress("Compiling", inputs.iter().map(|input| input.size).sum());
        // One batch is written while the next is compiled, so that no thread waits for the end of either.
        let mut begun = Vec::new();
        for batch in batches(inputs).chain([&[][..]]) {
            let (written, done) = rayon::join(
                || writer.write(begun, &mut output),
                || batch.par_iter().with_max_len(1).map(|input| writer.compile(input)).collect::<Vec<_>>(),
            );
            written?;
            begun = done.into_iter().map(|done| writer.begin(done)).collect();
        }
        compiler.report_fields(console);
        writer.finish(output)
    }
}
