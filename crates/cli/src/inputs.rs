//! `LOGS` on the command line: files, folders and `-`.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::{fs, io};

use behaviorc_diagnostic::{Diagnostic, Place};
use behaviorc_lexer::{EXTENSIONS, Log, Options};
use behaviorc_pack::unreadable;
use walkdir::WalkDir;

use crate::console::Console;

/// One log, not yet read.
pub(crate) struct Input {
    pub path: PathBuf,
    /// Its length in bytes, as far as that is known.
    pub size: u64,
    /// The contents of a pipe, which can be read only once.
    held: Option<Vec<u8>>,
}

impl Input {
    /// The logs at `paths`, with each folder opened out in order of name. What cannot be read is reported.
    pub(crate) fn find(paths: &[PathBuf], console: &Console) -> Vec<Self> {
        let mut inputs = Vec::new();
        for path in paths {
            let found = if path.is_dir() { in_folder(path, console) } else { vec![path.clone()] };
            for path in found {
                match Self::at(&path) {
                    Ok(input) => inputs.push(input),
                    Err(error) => console.report(&unreadable(&path.display().to_string(), &error)),
                }
            }
        }
        inputs
    }

    fn at(path: &Path) -> io::Result<Self> {
        let held =
            |path: &Path, bytes: Vec<u8>| Self { path: path.to_owned(), size: bytes.len() as u64, held: Some(bytes) };
        if path == Path::new("-") {
            let mut bytes = Vec::new();
            io::stdin().read_to_end(&mut bytes)?;
            return Ok(held(Path::new("stdin"), bytes));
        }
        let metadata = fs::metadata(path)?;
        Ok(if metadata.is_file() {
            Self { path: path.to_owned(), size: metadata.len(), held: None }
        } else {
            held(path, fs::read(path)?)
        })
    }

    pub(crate) fn read(&self, options: &Options) -> Log {
        let name = self.path.display().to_string();
        match self.held.as_ref().map_or_else(
            || fs::read(&self.path).map(|bytes| Log::read(&name, &bytes, options)),
            |bytes| Ok(Log::read(&name, bytes, options)),
        ) {
            Ok(log) => log,
            Err(error) => Log { diagnostics: vec![unreadable(&name, &error)], ..Log::default() },
        }
    }
}

fn in_folder(folder: &Path, console: &Console) -> Vec<PathBuf> {
    let is_log = |path: &Path| {
        path.extension().is_some_and(|ending| EXTENSIONS.iter().any(|known| ending.eq_ignore_ascii_case(known)))
    };
    let visible =
        |entry: &walkdir::DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
    let mut found = Vec::new();
    for entry in WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter().filter_entry(visible) {
        match entry {
            Ok(entry) if entry.file_type().is_file() && is_log(entry.path()) => found.push(entry.into_path()),
            Ok(_) => {}
            Err(error) => {
                console.report(&unreadable(&error.path().unwrap_or(folder).display().to_string(), &error.into()))
            }
        }
    }
    if found.is_empty() {
        let name = folder.display().to_string();
        let hint =
            format!("in a folder, a log's name ends in .{}; name any other file outright", EXTENSIONS.join(", ."));
        console.report(&Diagnostic::error(format!("there are no logs in `{name}`")).at(Place::file(&name)).hint(hint));
    }
    found
}
