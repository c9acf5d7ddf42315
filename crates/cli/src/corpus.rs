//! Logs or libraries, compiled a batch at a time, for a command that keeps only a little of each session.

use std::path::{Path, PathBuf};

use behaviorc_answers::Compiled;
use behaviorc_diagnostic::Diagnostic;
use behaviorc_events::Name;
use behaviorc_lexer::Options;
use indexmap::IndexSet;
use rayon::prelude::*;

use crate::commands::library::Opened;
use crate::compiler::{Compiler, load_pack};
use crate::console::{Console, Result, Stop};
use crate::inputs::{Input, Mapping, batches};

/// How many of a library's sessions are read at a time.
const BATCH: usize = 256;

/// The arguments that name a corpus and its pack.
#[derive(clap::Args)]
pub(crate) struct Sources {
    /// The pack [default: the one in the library]
    #[arg(short, long, value_name = "PACK")]
    grammar: Option<PathBuf>,
    /// Logs, folders of them, or libraries
    #[arg(required = true)]
    logs: Vec<PathBuf>,
}

impl Sources {
    pub(crate) fn folders(&self) -> Vec<PathBuf> {
        self.logs.iter().filter(|path| path.is_dir()).cloned().collect()
    }
}

pub(crate) struct Corpus {
    pub compiler: Compiler,
    options: Options,
    inputs: Vec<Input>,
    libraries: Vec<PathBuf>,
}

impl Corpus {
    /// `fields` are wanted of each event, beside those that the pack tests.
    pub(crate) fn open<'a>(
        sources: &Sources,
        fields: impl IntoIterator<Item = &'a Name>,
        mapping: &Mapping,
        console: &Console,
    ) -> Result<Self> {
        let (libraries, logs): (Vec<PathBuf>, Vec<PathBuf>) =
            sources.logs.iter().cloned().partition(|path| Opened::is_library(path));
        let pack = match (&sources.grammar, libraries.first()) {
            (Some(path), _) => Some(load_pack(path, console)?),
            (None, Some(library)) => Opened::new(library)?.pack(console)?,
            (None, None) => None,
        };
        let missing = || Diagnostic::error("there is no pack to find the tasks with").hint("name one, with `-g PACK`");
        let pack = pack.ok_or_else(missing)?;
        let mut options = mapping.options(Some(&pack));
        options.tested.extend(fields.into_iter().cloned());
        let inputs = Input::find_tables(&logs, &options, console);
        Ok(Self { compiler: Compiler::new(pack, console), options, inputs, libraries })
    }

    /// The files that it reads.
    pub(crate) fn paths(&self) -> impl Iterator<Item = &Path> {
        let rules = self.compiler.pack().grammar().files().iter().map(|file| Path::new(&file.name));
        self.inputs.iter().flat_map(Input::files).chain(self.libraries.iter().map(PathBuf::as_path)).chain(rules)
    }

    /// What `keep` makes of each session, in order. Figures of only a part would mislead, so any error stops it.
    pub(crate) fn map<T: Send>(&self, keep: impl Fn(&Compiled) -> T + Sync, console: &Console) -> Result<Vec<T>> {
        let (compiler, mut kept) = (&self.compiler, Vec::new());
        console.begin_progress("Compiling", self.inputs.iter().map(|input| input.size).sum());
        for batch in batches(&self.inputs) {
            let read = |input: &Input| {
                let done = |bytes| console.progress().inc(bytes);
                let log = match compiler.answer(input, &self.options, done, |one, own: &mut Vec<T>| own.push(keep(one)))
                {
                    Ok(Some((labelled, own))) => return (own.into_iter().flatten().collect(), labelled.diagnostics),
                    Ok(None) => input.read(&self.options),
                    Err(error) => return (Vec::new(), vec![*error]),
                };
                let compiled = compiler.compile(log, || {});
                let sessions: Vec<Compiled> = compiler.answerable(&compiled).collect();
                let own: Vec<T> = sessions.par_iter().map(&keep).collect();
                done(input.size);
                (own, compiled.log.diagnostics)
            };
            for (own, diagnostics) in batch.par_iter().map(read).collect::<Vec<_>>() {
                console.report_log(&diagnostics);
                kept.extend(own);
            }
        }
        for path in &self.libraries {
            let (mut opened, file) = (Opened::new(path)?, path.display().to_string());
            let numbers: Vec<usize> = (0..opened.library.names().len()).collect();
            for batch in numbers.chunks(BATCH) {
                let rows: Vec<_> = batch.iter().map(|&session| opened.rows(session)).collect::<Result<_>>()?;
                let read = |rows: &behaviorc_library::Rows| compiler.compile_stored(&file, rows, &keep);
                for (own, diagnostics) in rows.par_iter().map(read).collect::<Vec<_>>() {
                    console.report_log(&diagnostics);
                    kept.extend(own);
                }
            }
        }
        compiler.report_fields(console);
        if console.has_failed() {
            Err(Stop::Reported)
        } else if kept.is_empty() {
            Err(Diagnostic::error("the logs have no sessions").into())
        } else {
            Ok(kept)
        }
    }

    /// The error for a `key` that nothing in it has. It has been [read](Self::map).
    pub(crate) fn lacks(&self, key: &Name, also_known: &[&str]) -> Diagnostic {
        let columns = self.compiler.columns();
        let mut known: IndexSet<&str> = also_known.iter().copied().chain(columns.iter().map(String::as_str)).collect();
        known.retain(|name| *name != key.as_str() && !["action", "time", "task"].contains(name));
        let some = known.iter().take(12).map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ");
        Diagnostic::error(format!("nothing in these logs has a value of `{key}`")).suggest(
            key.as_str(),
            known.iter().copied(),
            &format!("there are {some}"),
        )
    }
}
