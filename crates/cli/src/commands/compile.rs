//! `behaviorc compile`

use std::path::{Path, PathBuf};

use behaviorc_answers::InstanceTable;
use behaviorc_diagnostic::Diagnostic;
use behaviorc_lexer::blocks::Labelled;
use behaviorc_lexer::{Lexicon, Log, Options};
use rayon::prelude::*;

use super::{Engine, Threads};
use crate::compiler::{Compiled, Compiler, load_pack};
use crate::console::{Console, Result};
use crate::inputs::{Input, Mapping, batches};
use crate::output::{Destination, Output};
use crate::render::page::{self, Purpose};
use crate::render::table::{Naming, TableWriter};
use crate::render::{Palette, columns, jsonl, text, tree};
use crate::spool::Spool;
use crate::watch::watch;

/// A table up to this size is rendered beside others, and a larger one is written as it is rendered.
const MOST_RENDERED: u64 = 1 << 20;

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
    /// CSV with a row for each instance, in every layer
    Instances,
    /// A JSON object for each session
    Jsonl,
    /// One page with a timeline of each session
    Html,
}

/// An input that has been compiled.
enum Done {
    Log(Box<Compiled>),
    /// A large table, for CSV output.
    Blocks(Box<Labelled<Spool>>),
}

/// An input that is ready to be written.
struct Begun {
    /// What goes before it.
    lead: Vec<u8>,
    naming: Naming,
    done: Done,
}

impl Compile {
    pub(super) fn run(self, console: &Console) -> Result {
        if self.abandoned && self.format != Format::Instances {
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

    /// Adds the pack's files to `rule_files`.
    fn once(&self, console: &Console, rule_files: &mut Vec<PathBuf>) -> Result {
        let compiler = Compiler::new(load_pack(&self.grammar, console)?.with_engine(self.engine.into()), console);
        if self.abandoned {
            compiler.warn_of_untraced_methods(console);
        }
        rule_files.extend(compiler.pack().grammar().files().iter().map(|file| PathBuf::from(&file.name)));
        let options = self.mapping.options(Some(compiler.pack()));
        self.threads.run(|| {
            let find = if self.format == Format::Csv { Input::find_tables } else { Input::find_parts };
            let inputs = find(&self.logs, &options, console);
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
        let grammar = compiler.pack().grammar();
        let (listed, filled) =
            if self.format == Format::Csv { (inputs, grammar.label_columns()) } else { Default::default() };
        let mut writer = Writer {
            format: self.format,
            abandoned: self.abandoned,
            compiler,
            table: TableWriter::new(listed, options, &filled.iter().map(String::as_str).collect::<Vec<_>>())?,
            instances: InstanceTable::new(grammar),
            palette: Palette::new(output.is_colored()),
            lexicon: Lexicon::default(),
            sessions: 0,
            console,
        };
        let (before, after) = match self.format {
            Format::Html => page::frame(Purpose::Viewing),
            Format::Instances => (columns::csv(&[], [writer.instances.header.clone()]), String::new()),
            _ => Default::default(),
        };
        output.write(before)?;
        console.begin_progress("Compiling", inputs.iter().map(|input| input.size).sum());
        let compile = |input: &Input| {
            let log = match compiler.label(input, options, |bytes| console.progress().inc(bytes)) {
                Ok(Some(labelled)) => return Done::Blocks(labelled.into()),
                Ok(None) => input.read(options),
                Err(error) => Log { diagnostics: vec![*error], ..Log::default() },
            };
            let share = input.size / log.sessions.len().max(1) as u64;
            Done::Log(compiler.compile(log, || console.progress().inc(share)).into())
        };
        // One batch is written while the next is compiled, so that no thread waits for the end of either.
        let mut begun = Vec::new();
        for batch in batches(inputs).chain([&[][..]]) {
            let (written, done) = rayon::join(
                || writer.write(begun, &mut output),
                || batch.par_iter().with_max_len(1).map(compile).collect::<Vec<_>>(),
            );
            written?;
            begun = done.into_iter().map(|done| writer.begin(done)).collect();
        }
        output.write(after)?;
        compiler.report_fields(console);
        output.finish_unless_empty_handed(writer.sessions > 0, console)
    }
}

/// Writes compiled inputs in one format.
struct Writer<'a> {
    format: Format,
    abandoned: bool,
    compiler: &'a Compiler,
    table: TableWriter<'a>,
    instances: InstanceTable,
    palette: Palette,
    lexicon: Lexicon,
    /// How many sessions have been compiled.
    sessions: usize,
    console: &'a Console,
}

impl Writer<'_> {
    /// Reports the next input's diagnostics, and works out what depends on the inputs before it.
    fn begin(&mut self, done: Done) -> Begun {
        let (lead, naming) = match &done {
            Done::Log(compiled) if self.format == Format::Csv => {
                let (lead, log) = (self.begin_log(compiled), &compiled.log);
                (lead, self.table.name(&log.table, log.sessions.iter().map(|session| &*session.name), self.console))
            }
            Done::Log(compiled) => (self.begin_log(compiled), Naming::default()),
            Done::Blocks(log) => {
                self.console.report_log(&log.diagnostics);
                self.sessions += log.played;
                let lead = self.table.header(&log.table);
                (lead, self.table.name(&log.table, log.sessions.iter().map(|name| &**name), self.console))
            }
        };
        Begun { lead, naming, done }
    }

    fn begin_log(&mut self, compiled: &Compiled) -> Vec<u8> {
        let (log, earlier) = (&compiled.log, self.sessions);
        self.console.report_log(&log.diagnostics);
        self.sessions += compiled.sessions().count();
        match self.format {
            Format::Tree if earlier > 0 && self.sessions > earlier => b"\n".to_vec(),
            Format::Tree | Format::Instances | Format::Jsonl | Format::Html => Vec::new(),
            Format::Csv => self.table.header(&log.table),
            Format::Text => {
                let mut out = String::new();
                for (session, readings) in compiled.sessions() {
                    text::session(session, readings, self.compiler.pack().grammar(), &mut self.lexicon, &mut out);
                }
                out.into_bytes()
            }
        }
    }

    /// Renders the inputs on every thread, and writes them in order.
    fn write(&self, begun: Vec<Begun>, output: &mut Output) -> Result {
        let rendered: Vec<_> =
            begun.into_par_iter().map(|Begun { lead, naming, done }| (lead, self.render(done, naming))).collect();
        let mut write = |bytes: &[u8]| self.console.progress().suspend(|| output.write(bytes));
        for (lead, rendered) in rendered {
            write(&lead)?;
            match rendered? {
                Rendered::Bytes(bytes) => write(&bytes)?,
                Rendered::TooLarge(log, naming) => self.table.blocks(&log, &naming, &mut write)?,
            }
        }
        Ok(())
    }

    fn render(&self, done: Done, naming: Naming) -> Result<Rendered> {
        match done {
            Done::Log(compiled) => Ok(Rendered::Bytes(self.render_log(&compiled, &naming))),
            Done::Blocks(log) if log.size() > MOST_RENDERED => Ok(Rendered::TooLarge(log, naming)),
            Done::Blocks(log) => {
                let mut out = Vec::new();
                self.table.blocks(&log, &naming, |bytes| {
                    out.extend_from_slice(bytes);
                    Ok(())
                })?;
                Ok(Rendered::Bytes(out))
            }
        }
    }

    fn render_log(&self, compiled: &Compiled, naming: &Naming) -> Vec<u8> {
        let (grammar, table) = (self.compiler.pack().grammar(), &compiled.log.table);
        if self.format == Format::Csv {
            return self.table.rows(table, naming, &compiled.label_cells(grammar));
        }
        let mut out = String::new();
        for one in self.compiler.answerable(compiled) {
            let (session, readings) = (one.session, one.readings);
            match self.format {
                Format::Tree => {
                    if !out.is_empty() {
                        out.push('\n');
                    }
                    tree::heading(session, readings, self.palette, &mut out);
                    tree::body(session, readings, grammar, self.palette, &mut out);
                }
                Format::Instances => {
                    let occurrences = one.occurrences(self.abandoned);
                    out +=
                        &columns::csv(&[], occurrences.iter().map(|occurrence| self.instances.row(&one, occurrence)));
                }
                Format::Jsonl => jsonl::session(table, session, readings, grammar, &mut out),
                Format::Html => out += &page::element(table, session, readings, grammar),
                Format::Text | Format::Csv => {}
            }
        }
        out.into_bytes()
    }
}

enum Rendered {
    Bytes(Vec<u8>),
    TooLarge(Box<Labelled<Spool>>, Naming),
}
