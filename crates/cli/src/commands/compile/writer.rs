//! Compiles each input as far as a format needs, and writes it in that.

use behaviorc_answers::InstanceTable;
use behaviorc_diagnostic::Diagnostic;
use behaviorc_lexer::blocks::Labelled;
use behaviorc_lexer::{Lexicon, Log, Options};
use behaviorc_pack::unreadable;
use rayon::prelude::*;

use super::{Compile, Format};
use crate::compiler::{Compiled, Compiler};
use crate::console::{Console, Result};
use crate::inputs::Input;
use crate::output::{Chunk, Output};
use crate::render::frame_rows::FrameRows;
use crate::render::page::{self, Purpose};
use crate::render::sheet::{self, Layout, Rows};
use crate::render::table::{Naming, TableWriter, by_column};
use crate::render::{Palette, jsonl, text, tree};
use crate::spool::Spool;

/// A table up to this size is rendered beside others, and a larger one is written as it is rendered.
const MOST_RENDERED: u64 = 1 << 20;

pub(super) struct Writer<'a> {
    format: Format,
    abandoned: bool,
    compiler: &'a Compiler,
    options: &'a Options,
    table: TableWriter<'a>,
    /// What writes the rows in place of `table`, if they are all of one frame, and go out in batches.
    frame_rows: Option<FrameRows>,
    instances: InstanceTable<'a>,
    /// That of the instances.
    layout: Layout,
    palette: Palette,
    lexicon: Lexicon,
    /// How many sessions have been compiled.
    sessions: usize,
    /// What goes after the last.
    after: String,
    console: &'a Console,
}

/// An input that has been compiled.
pub(super) enum Done {
    Log(Box<Compiled>),
    /// A large table, with its rows' labels.
    Labels(Box<Labelled<Spool>>),
    /// A large table, and the rows of its instances.
    Instances(Box<Labelled<Spool>>, Vec<Chunk>),
}

/// An input that is ready to be written.
pub(super) struct Begun {
    /// What goes before it.
    lead: Option<Chunk>,
    naming: Naming,
    done: Done,
}

enum Rendered {
    Chunks(Vec<Chunk>),
    TooLarge(Box<Labelled<Spool>>, Naming),
}

impl<'a> Writer<'a> {
    /// It writes what comes before all of the `inputs`.
    pub(super) fn new(
        command: &Compile,
        compiler: &'a Compiler,
        inputs: &[Input],
        options: &'a Options,
        output: &mut Output,
        console: &'a Console,
    ) -> Result<Self> {
        let (format, grammar) = (command.format(), compiler.pack().grammar());
        let (listed, filled) = if format.is_rows() { (inputs, grammar.label_columns()) } else { Default::default() };
        let filled: Vec<&str> = filled.iter().map(String::as_str).collect();
        let table = TableWriter::new(listed, options, &filled, format == Format::Parquet)?;
        let frame_rows = match (format, inputs) {
            (Format::Parquet, [only]) => only.frame().map(|frame| FrameRows::new(frame, table.filled(), console)),
            _ => None,
        };
        let instances = InstanceTable::new(grammar);
        let layout = Layout::new(instances.columns.iter().cloned(), output.takes_batches());
        let (before, after) = if format == Format::Html { page::frame(Purpose::Viewing) } else { Default::default() };
        output.put(match &frame_rows {
            Some(rows) => Chunk::Batch(rows.header()),
            None if format == Format::Instances => layout.header(),
            None => before.into(),
        })?;
        Ok(Self {
            format,
            abandoned: command.abandoned,
            compiler,
            options,
            table,
            frame_rows,
            instances,
            layout,
            palette: Palette::new(output.is_colored()),
            lexicon: Lexicon::default(),
            sessions: 0,
            after,
            console,
        })
    }

    pub(super) fn compile(&self, input: &Input) -> Done {
        let log = match self.compile_large(input) {
            Ok(Some(done)) => return done,
            Ok(None) => input.read(self.options),
            Err(error) => Log { diagnostics: vec![*error], ..Log::default() },
        };
        let share = input.size / log.sessions.len().max(1) as u64;
        Done::Log(self.compiler.compile(log, || self.console.progress().inc(share)).into())
    }

    /// `None` if `input` must be read whole.
    fn compile_large(&self, input: &Input) -> std::result::Result<Option<Done>, Box<Diagnostic>> {
        let Self { compiler, options, instances, layout, .. } = self;
        let done = |bytes| self.console.progress().inc(bytes);
        if self.format.is_rows() {
            return Ok(compiler.label(input, options, done)?.map(|(labelled, _)| Done::Labels(labelled.into())));
        } else if self.format != Format::Instances {
            return Ok(None);
        }
        let played = if self.abandoned || instances.needs_events() {
            compiler.answer(input, options, done, |compiled, rows: &mut Option<Rows>| {
                let rows = rows.get_or_insert_with(|| layout.rows());
                instances.rows(compiled, self.abandoned, |cells| rows.add(cells));
            })
        } else {
            compiler.outline(input, options, done, |outline, rows: &mut Option<Rows>| {
                let rows = rows.get_or_insert_with(|| layout.rows());
                instances.rows_of_outline(outline, |cells| rows.add(cells));
            })
        };
        let Some((labelled, rows)) = played? else { return Ok(None) };
        Ok(Some(Done::Instances(labelled.into(), sheet::joined(rows.into_iter().flatten().map(Rows::finish)))))
    }

    /// Reports the next input's diagnostics, and works out what depends on the inputs before it.
    pub(super) fn begin(&mut self, done: Done) -> Begun {
        let earlier = self.sessions;
        let (table, diagnostics, compiled, names): (_, _, _, Vec<&str>) = match &done {
            Done::Log(compiled) => {
                let names = compiled.log.sessions.iter().map(|session| &*session.name).collect();
                (&compiled.log.table, &compiled.log.diagnostics, compiled.sessions().count(), names)
            }
            Done::Labels(log) | Done::Instances(log, _) => {
                (&log.table, &log.diagnostics, log.played, log.sessions.iter().map(|name| &**name).collect())
            }
        };
        self.console.report_log(diagnostics);
        self.sessions += compiled;
        let mut naming = Naming::default();
        let lead = match (self.format, &done) {
            (Format::Tree, _) if earlier > 0 && compiled > 0 => Some("\n".to_owned().into()),
            (Format::Text, Done::Log(compiled)) => {
                let mut out = String::new();
                for (session, readings) in compiled.sessions() {
                    text::session(session, readings, self.compiler.pack().grammar(), &mut self.lexicon, &mut out);
                }
                Some(out.into())
            }
            (Format::Csv | Format::Parquet, _) if self.frame_rows.is_none() => {
                let header = self.table.header(table);
                naming = self.table.name(table, names.into_iter(), self.console);
                Some(header)
            }
            _ => None,
        };
        Begun { lead, naming, done }
    }

    /// Renders the inputs on every thread, and writes them in order.
    pub(super) fn write(&self, begun: Vec<Begun>, output: &mut Output) -> Result {
        let rendered: Vec<_> =
            begun.into_par_iter().map(|Begun { lead, naming, done }| (lead, self.render(done, naming))).collect();
        let mut put = |chunk: Chunk| self.console.progress().suspend(|| output.put(chunk));
        for (lead, rendered) in rendered {
            lead.into_iter().try_for_each(&mut put)?;
            match rendered? {
                Rendered::Chunks(chunks) => chunks.into_iter().try_for_each(&mut put)?,
                Rendered::TooLarge(log, naming) => self.blocks(&log, &naming, &mut put)?,
            }
        }
        Ok(())
    }

    pub(super) fn finish(mut self, mut output: Output) -> Result {
        if self.frame_rows.is_none() {
            output.put(self.table.end())?;
        }
        output.write(self.after)?;
        output.finish_unless_empty_handed(self.sessions > 0, self.console)
    }

    fn render(&self, done: Done, naming: Naming) -> Result<Rendered> {
        Ok(Rendered::Chunks(match done {
            Done::Log(compiled) => self.render_log(&compiled, &naming)?,
            Done::Instances(_, chunks) => chunks,
            Done::Labels(log) if log.size() > MOST_RENDERED => return Ok(Rendered::TooLarge(log, naming)),
            Done::Labels(log) => {
                let mut chunks = Vec::new();
                self.blocks(&log, &naming, |chunk| {
                    chunks.push(chunk);
                    Ok(())
                })?;
                chunks
            }
        }))
    }

    /// Gives `put` the rows of a large table, a block at a time.
    fn blocks(&self, log: &Labelled<Spool>, naming: &Naming, mut put: impl FnMut(Chunk) -> Result + Send) -> Result {
        let Some(rows) = &self.frame_rows else { return self.table.blocks(log, naming, put) };
        log.each_block(
            |(), piece, labels| rows.piece(piece, &by_column(labels, self.table.filled().len())),
            |batch| put(Chunk::Batch(batch.map_err(|error| unreadable(log.table.file(), &error))?)),
        )
    }

    fn render_log(&self, compiled: &Compiled, naming: &Naming) -> Result<Vec<Chunk>> {
        let (grammar, table) = (self.compiler.pack().grammar(), &compiled.log.table);
        if let Some(rows) = &self.frame_rows {
            let batches = rows.all(&compiled.label_cells(grammar)).map_err(|error| unreadable(table.file(), &error))?;
            return Ok(batches.into_iter().map(Chunk::Batch).collect());
        } else if self.format.is_rows() {
            return Ok(vec![self.table.rows(table, naming, &compiled.label_cells(grammar))]);
        } else if self.format == Format::Instances {
            let mut rows = self.layout.rows();
            for one in self.compiler.answerable(compiled) {
                self.instances.rows(&one, self.abandoned, |cells| rows.add(cells));
            }
            return Ok(vec![rows.finish()]);
        }
        let mut out = String::new();
        for (session, readings) in compiled.sessions() {
            match self.format {
                Format::Tree => {
                    if !out.is_empty() {
                        out.push('\n');
                    }
                    tree::heading(session, readings, self.palette, &mut out);
                    tree::body(session, readings, grammar, self.palette, &mut out);
                }
                Format::Jsonl => jsonl::session(table, session, readings, grammar, &mut out),
                Format::Html => out += &page::element(table, session, readings, grammar),
                Format::Text | Format::Csv | Format::Parquet | Format::Instances => {}
            }
        }
        Ok(vec![out.into()])
    }
}
