//! `behaviorc library build` and `behaviorc library merge`

use std::path::{Path, PathBuf};

use behaviorc_diagnostic::{Diagnostic, counted};
use behaviorc_lexer::Log;
use behaviorc_library::{Builder, PackFiles};
use indexmap::IndexMap;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::Opened;
use crate::commands::Threads;
use crate::compiler::{Compiled, Compiler};
use crate::console::{Console, Result, Stop};
use crate::inputs::{Input, Mapping, batches};
use crate::output::{Destination, Output};
use crate::pack_files::HeldPack;

/// Build a library from logs; annotated sessions keep their tasks, and the pack compiles the rest
#[derive(clap::Args)]
pub(crate) struct Build {
    /// The pack, which travels in the file
    #[arg(short, long, value_name = "PACK")]
    grammar: Option<PathBuf>,
    /// Logs, folders of them, or - for standard input
    #[arg(required = true)]
    logs: Vec<PathBuf>,
    /// The library
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    threads: Threads,
    #[command(flatten)]
    mapping: Mapping,
}

/// Join libraries that were built from parts of a corpus
#[derive(clap::Args)]
pub(crate) struct Merge {
    /// The libraries
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// The joined library
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
}

#[derive(Default)]
struct Gathering {
    builder: Builder,
    names: FxHashSet<String>,
    sessions: usize,
    rows: usize,
}

impl Gathering {
    fn add(
        &mut self,
        name: &str,
        table: &behaviorc_lexer::Table,
        rows: Vec<usize>,
        labels: &[(String, Vec<String>)],
        console: &Console,
    ) {
        if !self.names.insert(name.to_owned()) && self.names.len() == self.sessions {
            let warning = Diagnostic::warning(format!("two sessions are named `{name}`, and perhaps others too"));
            console.report(&warning.hint(format!("both are kept, and an export calls the second `{name} (2)`")));
        }
        (self.sessions, self.rows) = (self.sessions + 1, self.rows + rows.len());
        self.builder.add(name, table, rows, labels);
    }

    fn finish(self, pack: Option<PackFiles>, mut output: Output, path: &Path, console: &Console) -> Result {
        // A library of part of a corpus would look just like the whole, and would replace it.
        if console.has_failed() {
            return Err(Stop::Reported);
        } else if self.sessions == 0 {
            return Err(Diagnostic::error("there are no sessions to make a library of").into());
        }
        let bytes = self.builder.finish(pack).map_err(Diagnostic::error)?;
        output.write(&bytes)?;
        output.finish()?;
        console.note(&format!(
            "Wrote {} and {} to {}, in {} bytes",
            counted(self.sessions, "session"),
            counted(self.rows, "row"),
            path.display(),
            bytes.len()
        ));
        Ok(())
    }
}

impl Build {
    pub(super) fn run(self, console: &Console) -> Result {
        let held = self.grammar.as_ref().map(|path| HeldPack::load(path, console)).transpose()?;
        let files = held.as_ref().map(HeldPack::travelling).transpose()?;
        let pack = held.map(|held| held.pack);
        let options = self.mapping.options(pack.as_ref());
        let compiler = pack.map(|pack| Compiler::new(pack, console));
        let inputs = Input::find_parts(&self.logs, &options, console);
        let rule_files = compiler
            .iter()
            .flat_map(|compiler| compiler.pack().grammar().tasks())
            .map(|task| Path::new(&task.place.file));
        let output =
            Destination::to(&self.output).open(inputs.iter().flat_map(Input::files).chain(rule_files), console)?;
        self.threads.run(|| {
            let mut gathering = Gathering::default();
            console.begin_progress("Building", inputs.iter().map(|input| input.size).sum());
            for batch in batches(&inputs) {
                let compile = |input: &Input| {
                    let mut log = input.read(&options);
                    let (annotated, rest): (Vec<_>, _) = std::mem::take(&mut log.sessions)
                        .into_iter()
                        .partition(|session| session.is_annotated() || compiler.is_none());
                    let log = Log { sessions: rest, ..log };
                    let compiled = match &compiler {
                        Some(compiler) => compiler.compile(log, || {}),
                        None => Compiled { log, readings: Vec::new() },
                    };
                    console.progress().inc(input.size);
                    (compiled, annotated.into_iter().map(|session| session.name).collect::<FxHashSet<_>>())
                };
                for (compiled, kept) in batch.par_iter().map(compile).collect::<Vec<_>>() {
                    console.report_log(&compiled.log.diagnostics);
                    let (table, mut labels) = (&*compiled.log.self_contained(), Vec::new());
                    if let Some(grammar) = compiler.as_ref().map(|compiler| compiler.pack().grammar()) {
                        labels.extend(grammar.label_columns().into_iter().zip(compiled.label_cells(grammar)));
                    }
                    let (mut sessions, column) = (IndexMap::<&str, Vec<usize>>::new(), table.column("session"));
                    for row in (0..table.row_count()).filter(|row| compiled.log.refused.binary_search(row).is_err()) {
                        sessions
                            .entry(table.cell(row, column).unwrap_or(table.default_session()))
                            .or_default()
                            .push(row);
                    }
                    sessions.into_iter().for_each(|(name, rows)| {
                        gathering.add(name, table, rows, if kept.contains(name) { &[] } else { &labels }, console)
                    });
                }
            }
            compiler.iter().for_each(|compiler| compiler.report_fields(console));
            gathering.finish(files, output, &self.output, console)
        })
    }
}

impl Merge {
    pub(super) fn run(self, console: &Console) -> Result {
        let output = Destination::to(&self.output).open(self.files.iter().map(PathBuf::as_path), console)?;
        let (mut gathering, mut pack) = (Gathering::default(), None::<(PackFiles, &Path)>);
        for path in &self.files {
            let mut opened = Opened::new(path)?;
            match (&pack, opened.library.pack()) {
                (Some((first, file)), Some(own)) if first != own => {
                    let error = Diagnostic::error(format!(
                        "`{}` and `{}` were built with different packs",
                        file.display(),
                        path.display()
                    ));
                    return Err(error.hint("build them with the same one; or export one, and build it again").into());
                }
                (None, Some(own)) => pack = Some((own.clone(), path)),
                _ => {}
            }
            for session in 0..opened.library.names().len() {
                let rows = opened.rows(session)?;
                gathering.add(&rows.name, &rows.table, (0..rows.table.row_count()).collect(), &[], console);
            }
        }
        gathering.finish(pack.map(|(files, _)| files), output, &self.output, console)
    }
}
