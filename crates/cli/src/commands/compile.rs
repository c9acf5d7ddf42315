//! `behaviorc compile`

use std::path::{Path, PathBuf};

use behaviorc_diagnostic::Diagnostic;
use behaviorc_lexer::{Lexicon, Options};
use rayon::prelude::*;

use super::{Engine, Threads};
use crate::compiler::{Compiled, Compiler, load_pack};
use crate::console::{Console, Result};
use crate::inputs::{Input, Mapping, batches};
use crate::output::{Destination, Output};
use crate::render::page::{self, Purpose};
use crate::render::table::TableWriter;
use crate::render::{Palette, jsonl, text, tree};
use crate::watch::watch;

/// Find the tasks in logs
#[derive(clap::Args)]
pub(crate) struct Compile {
    /// The pack: a folder of .bhv files, or one such file
    #[arg(short, long, value_name = "PACK")]
    grammar: PathBuf,
    /// Logs (.log, CSV, TSV, JSON, XES, any of them gzipped), folders of them, or - for standard input
    #[arg(required = true)]
    logs: Vec<PathBuf>,
    /// What to write
    #[arg(long, value_enum, default_value = "tree")]
    format: Format,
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
    /// A JSON object for each session
    Jsonl,
    /// One page with a timeline of each session
    Html,
}

impl Compile {
    pub(super) fn run(self, console: &Console) -> Result {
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

    /// Adds the pack's files to `rule_files`.
    fn once(&self, console: &Console, rule_files: &mut Vec<PathBuf>) -> Result {
        let compiler = Compiler::new(load_pack(&self.grammar, console)?.with_engine(self.engine.into()), console);
        rule_files.extend(compiler.pack().grammar().files().iter().map(|file| PathBuf::from(&file.name)));
        let options = self.mapping.options(Some(compiler.pack()));
        self.threads.run(|| {
            let inputs = Input::find_parts(&self.logs, &options, console);
            let extras = ["pack.toml", "weights.bin", "acts.bin"].map(|name| self.grammar.join(name));
            let output = self.destination.open(
                inputs.iter().map(|input| &input.path).chain(&*rule_files).chain(&extras).map(PathBuf::as_path),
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
        let (listed, filled) = if self.format == Format::Csv { (inputs, &["task"][..]) } else { Default::default() };
        let mut table = TableWriter::new(listed, options, filled)?;
        let (palette, mut lexicon, mut sessions) = (Palette::new(output.is_colored()), Lexicon::default(), 0);
        let (before, after) =
            if self.format == Format::Html { page::frame(Purpose::Viewing) } else { Default::default() };
        output.write(before)?;
        console.begin_progress("Compiling", inputs.iter().map(|input| input.size).sum());
        let compile = |input: &Input| {
            let log = input.read(options);
            let share = input.size / log.sessions.len().max(1) as u64;
            compiler.compile(log, || console.progress().inc(share))
        };
        // One batch is written while the next is compiled, so that no thread waits for the end of either.
        let mut begun: Vec<(Vec<u8>, Compiled)> = Vec::new();
        for batch in batches(inputs).chain([&[][..]]) {
            let write = || {
                let render = |(lead, compiled)| [lead, self.render(&compiled, &table, palette)];
                let rendered: Vec<_> = begun.into_par_iter().map(render).collect();
                console.progress().suspend(|| rendered.iter().flatten().try_for_each(|bytes| output.write(bytes)))
            };
            let (written, compiled) =
                rayon::join(write, || batch.par_iter().with_max_len(1).map(compile).collect::<Vec<_>>());
            written?;
            // What depends on the logs before is worked out in order.
            let begin = |compiled: Compiled| {
                console.report_log(&compiled.log.diagnostics);
                let count = compiled.sessions().count();
                let mut lead =
                    String::from(if self.format == Format::Tree && sessions > 0 && count > 0 { "\n" } else { "" });
                sessions += count;
                if self.format == Format::Text {
                    compiled
                        .sessions()
                        .for_each(|(session, reading)| text::session(session, reading, &mut lexicon, &mut lead));
                }
                (
                    if self.format == Format::Csv { table.begin(&compiled.log, console) } else { lead.into_bytes() },
                    compiled,
                )
            };
            begun = compiled.into_iter().map(begin).collect();
        }
        output.write(after)?;
        output.finish_unless_empty_handed(sessions > 0, console)
    }

    fn render(&self, compiled: &Compiled, table: &TableWriter, palette: Palette) -> Vec<u8> {
        if self.format == Format::Csv {
            return table.rows(&compiled.log, &[compiled.task_cells()]);
        }
        let mut out = String::new();
        for (session, reading) in compiled.sessions() {
            match self.format {
                Format::Tree => {
                    out.extend((!out.is_empty()).then_some('\n'));
                    tree::heading(session, reading, palette, &mut out);
                    tree::body(session, reading, palette, &mut out);
                }
                Format::Jsonl => jsonl::session(&compiled.log.table, session, reading, &mut out),
                Format::Html => out += &page::element(&compiled.log.table, session, reading),
                Format::Text | Format::Csv => {}
            }
        }
        out.into_bytes()
    }
}
