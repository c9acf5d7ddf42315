//! Which Parquet files are one table. Those of one folder are, since a session's rows may be in any of them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use behaviorc_diagnostic::Diagnostic;
use behaviorc_lexer::Options;
use indexmap::IndexMap;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::parquet::{self, ParquetFile};
use super::{Input, partitions};
use crate::console::Console;

/// The tables on a command line, by their folders.
#[derive(Default)]
pub(super) struct Tables(IndexMap<PathBuf, Listed>);

#[derive(Default)]
struct Listed {
    files: Vec<PathBuf>,
    /// The folders that were named, and in which those were found.
    folders: Vec<PathBuf>,
}

impl Tables {
    /// Takes the `files` that the argument `path` stands for.
    pub(super) fn add(&mut self, path: &Path, files: Vec<PathBuf>) {
        let is_folder = path.is_dir();
        let root = partitions::root(if is_folder { path } else { path.parent().unwrap_or(path) });
        let listed = self.0.entry(if root.as_os_str().is_empty() { ".".into() } else { root.to_owned() }).or_default();
        listed.files.extend(files);
        listed.folders.extend(is_folder.then(|| path.to_owned()));
    }

    pub(super) fn open(self, options: &Options, console: &Console) -> Vec<Input> {
        let mut inputs = Vec::new();
        for (root, listed) in self.0 {
            match listed.open(&root, options) {
                Ok(found) => inputs.extend(found),
                Err(errors) => console.report_log(&errors),
            }
        }
        console.report_all(split_session(&inputs, options).as_slice());
        inputs
    }
}

impl Listed {
    /// One table, unless each file is a session. If one cannot be read, none is: sessions would silently lack its rows.
    fn open(mut self, root: &Path, options: &Options) -> Result<Vec<Input>, Vec<Diagnostic>> {
        self.files.sort_by(|one, other| partitions::order(one, other));
        self.files.dedup();
        let (mut files, mut errors) = (Vec::new(), Vec::new());
        for opened in self.files.par_iter().map(|path| ParquetFile::open(path)).collect::<Vec<_>>() {
            match opened {
                Ok(file) => files.push(Arc::new(file)),
                Err(error) => errors.push(*error),
            }
        }
        if !errors.is_empty() {
            return Err(errors);
        }
        let table = |name: &Path, files: &[Arc<ParquetFile>]| {
            let frame = parquet::frame(name, files).map_err(|error| vec![*error])?;
            Ok(Input::of_frame(frame, files.iter().map(|file| &file.path).chain(&self.folders).cloned().collect()))
        };
        if files.len() > 1 && !options.names_sessions_by_file() {
            let whole = table(root, &files)?;
            if whole.frame().is_some_and(|frame| frame.names_sessions(options)) {
                return Ok(vec![whole]);
            }
        }
        files.chunks(1).map(|file| table(&file[0].path, file)).collect()
    }
}

/// A warning if two of the `tables` have a session of one name, since that may be one session, cut in two.
fn split_session(tables: &[Input], options: &Options) -> Option<Diagnostic> {
    let named: Vec<&Input> =
        tables.iter().filter(|table| table.frame().is_some_and(|frame| frame.names_sessions(options))).collect();
    if named.len() < 2 || options.names_sessions_by_file() {
        return None;
    }
    let mut owners = FxHashMap::default();
    for table in named {
        for session in table.outline(options).1 {
            if let Some(first) = owners.insert(session.clone(), table) {
                let (first, second) = (first.name(), table.name());
                let warning = Diagnostic::warning(format!(
                    "`{first}` and `{second}` both have a session `{session}`, and are read apart"
                ));
                return Some(warning.hint("if they are parts of one table, name the folder that holds them both"));
            }
        }
    }
    None
}
