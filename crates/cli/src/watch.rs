//! Runs a command again whenever its files change.

use std::io::IsTerminal;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use walkdir::WalkDir;

use crate::console::{Console, Result, Stop};
use crate::output::Output;

/// Looking is cheap beside compiling, and works on every file system, which notifications do not.
const INTERVAL: Duration = Duration::from_millis(200);

type Stamps = Vec<(PathBuf, Option<SystemTime>, u64)>;

/// Runs `work` until the output is closed. It is given a list to which it adds any other files that it read.
/// `written` is the file that it writes, which is no reason to run again.
pub(crate) fn watch(
    given: &[PathBuf],
    written: Option<&std::path::Path>,
    work: impl Fn(&Console, &mut Vec<PathBuf>) -> Result,
) -> Result {
    let mut paths = given.to_vec();
    loop {
        let (console, known) = (Console::default(), paths.len());
        let stamps = |paths: &[PathBuf]| stamps(paths, written);
        let mut before = stamps(&paths);
        if std::io::stdout().is_terminal() {
            Output::print("\x1b[2J\x1b[3J\x1b[H")?;
        }
        let mut read = Vec::new();
        match work(&console, &mut read) {
            Err(Stop::PipeClosed) => return Ok(()),
            result => _ = console.conclude(result),
        }
        read.retain(|path| !paths.contains(path));
        paths.extend(read);
        before.extend(stamps(&paths[known..]));
        console.note("Watching for changes; Ctrl-C ends.");
        while stamps(&paths) == before {
            std::thread::sleep(INTERVAL);
        }
    }
}

fn stamps(paths: &[PathBuf], written: Option<&std::path::Path>) -> Stamps {
    let written = written.and_then(|path| path.canonicalize().ok());
    let visible =
        |entry: &walkdir::DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
    let entries = paths
        .iter()
        .flat_map(|path| WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter().filter_entry(visible))
        .flatten();
    let files = entries.filter(|entry| {
        entry.file_type().is_file()
            && written.as_ref().is_none_or(|written| entry.path().canonicalize().ok().as_ref() != Some(written))
    });
    files
        .filter_map(|entry| {
            entry.metadata().ok().map(|metadata| (entry.into_path(), metadata.modified().ok(), metadata.len()))
        })
        .collect()
}
