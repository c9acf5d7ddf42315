//! `LOGS` on the command line: files, folders and `-`.

mod folders;
mod mapping;
mod parquet;
mod partitions;
mod parts;
mod tables;

use std::io::{Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use behaviorc_diagnostic::{Diagnostic, Place};
use behaviorc_lexer::blocks::{self, Gathered, Interest, Sizes, Store};
use behaviorc_lexer::columns::Frame;
use behaviorc_lexer::{Log, Options, Part, Table};
use behaviorc_pack::unreadable;
use rayon::prelude::*;

pub(crate) use self::folders::files_in;
use self::folders::{Logs, logs_in};
pub(crate) use self::mapping::Mapping;
use self::parts::PART;
use self::tables::Tables;
use crate::console::{Console, Result, Stop};
use crate::spool::Spool;

/// One log, not yet read.
pub(crate) struct Input {
    pub path: PathBuf,
    /// Its length in bytes, as far as that is known.
    pub size: u64,
    /// The contents of a pipe, which can be read only once.
    held: Option<Arc<Spool>>,
    share: Share,
}

/// How much of its file an input is.
enum Share {
    Whole,
    /// The whole of a large table, which is to be read in blocks.
    Blocks,
    Part(Part),
    /// A table that is kept by column: in these Parquet files and folders or, with none, in a host's memory.
    Frame(Frame, Vec<PathBuf>),
}

impl Input {
    /// The logs at `paths`, with each folder opened out in order of name. What cannot be read is reported.
    pub(crate) fn find(paths: &[PathBuf], options: &Options, console: &Console) -> Vec<Self> {
        let (mut inputs, mut tables) = (Vec::new(), Tables::default());
        for path in paths {
            if let Some(frame) = console.host().and_then(|host| host.table(path)) {
                inputs.push(Self::of_frame(frame, Vec::new()));
                continue;
            }
            let logs = if path.is_dir() {
                logs_in(path, console)
            } else if parquet::is_parquet(path) {
                Logs::Parquet(vec![path.clone()])
            } else {
                Logs::Text(vec![path.clone()])
            };
            match logs {
                Logs::Parquet(files) => tables.add(path, files),
                Logs::Text(files) => {
                    let found = files.iter().map(|file| Self::at(file).map_err(|error| console.report(&error)));
                    inputs.extend(found.flatten());
                }
            }
        }
        inputs.extend(tables.open(options, console));
        inputs
    }

    fn of_frame(frame: Frame, files: Vec<PathBuf>) -> Self {
        Self { path: frame.header().file().into(), size: frame.size(), held: None, share: Share::Frame(frame, files) }
    }

    /// The same, with each large file in parts.
    pub(crate) fn find_parts(paths: &[PathBuf], options: &Options, console: &Console) -> Vec<Self> {
        Self::find_cut(paths, options, console, |input| input.parts(options))
    }

    /// The same, for a command that shows no row in its own way: a large table stays in one piece, to be [gathered](Self::gather).
    pub(crate) fn find_tables(paths: &[PathBuf], options: &Options, console: &Console) -> Vec<Self> {
        Self::find_cut(paths, options, console, |input| {
            if input.frame().is_none()
                && input.store().is_ok_and(|store| blocks::suits(&input.name(), &*store, options))
            {
                Ok(vec![Self { share: Share::Blocks, ..input }])
            } else {
                input.parts(options)
            }
        })
    }

    fn find_cut(
        paths: &[PathBuf],
        options: &Options,
        console: &Console,
        cut: impl Fn(Self) -> std::result::Result<Vec<Self>, Box<Diagnostic>> + Send + Sync,
    ) -> Vec<Self> {
        let parts: Vec<_> = Self::find(paths, options, console).into_par_iter().map(cut).collect();
        parts.into_iter().filter_map(|parts| parts.map_err(|error| console.report(&error)).ok()).flatten().collect()
    }

    /// Reads every log at `paths`. If any has a mistake, all are reported and the command stops: whatever is learned
    /// or measured from part of the data would look just like the real thing.
    pub(crate) fn read_all(paths: &[PathBuf], options: &Options, console: &Console) -> Result<Vec<Log>> {
        let logs: Vec<Log> = Self::find(paths, options, console).par_iter().map(|input| input.read(options)).collect();
        logs.iter().for_each(|log| console.report_log(&log.diagnostics));
        if console.has_failed() { Err(Stop::Reported) } else { Ok(logs) }
    }

    fn at(path: &Path) -> std::result::Result<Self, Box<Diagnostic>> {
        let refuse = |error| unreadable(&path.display().to_string(), &error);
        let (path, spool) = if path == Path::new("-") {
            (Path::new("stdin"), Spool::filled(io::stdin().lock()).map_err(refuse)?)
        } else {
            let metadata = fs::metadata(path).map_err(refuse)?;
            if metadata.is_file() {
                return Ok(Self { path: path.to_owned(), size: metadata.len(), held: None, share: Share::Whole });
            }
            (path, fs::File::open(path).and_then(Spool::filled).map_err(refuse)?)
        };
        if parquet::starts_as_parquet(spool.reader(0)) {
            let error = Diagnostic::error("Parquet cannot be read from a pipe").hint("name its file");
            return Err(error.at(Place::file(&path.display().to_string())).into());
        }
        Ok(Self { path: path.to_owned(), size: spool.size(), held: Some(Arc::new(spool)), share: Share::Whole })
    }

    /// The files that it is read from, and any folder in which a new Parquet file would become one of them.
    pub(crate) fn files(&self) -> impl Iterator<Item = &Path> {
        let files = if let Share::Frame(_, files) = &self.share { files } else { std::slice::from_ref(&self.path) };
        files.iter().map(PathBuf::as_path)
    }

    /// Its table, if that is kept by column.
    pub(crate) fn frame(&self) -> Option<&Frame> {
        if let Share::Frame(frame, _) = &self.share { Some(frame) } else { None }
    }

    /// What diagnostics call it.
    pub(crate) fn name(&self) -> String {
        self.path.display().to_string()
    }

    fn store(&self) -> io::Result<Arc<Spool>> {
        match &self.held {
            Some(held) => Ok(held.clone()),
            None => Ok(Arc::new(Spool::of(fs::File::open(&self.path)?)?)),
        }
    }

    /// Its rows, sorted into sessions. `None` if it is to be [read](Self::read) instead.
    pub(crate) fn gather<'a>(
        &self,
        options: &'a Options,
        interest: &Interest,
    ) -> std::result::Result<Option<Gathered<'a, Spool>>, Box<Diagnostic>> {
        let name = self.name();
        if let Share::Frame(frame, files) = &self.share {
            // A host's table is in memory already, and its records are smaller.
            let held = if files.is_empty() { usize::MAX } else { Sizes::default().held };
            let gathered = Gathered::of_frame(frame, options, interest, Sizes { held, ..Sizes::default() });
            return gathered.map_err(|error| unreadable(&name, &error).into());
        } else if !matches!(self.share, Share::Blocks) {
            return Ok(None);
        }
        let gathered = self.store().and_then(|store| Gathered::read(&name, store, options, interest, Sizes::default()));
        let gathered = gathered.map_err(|error| unreadable(&name, &error))?;
        if gathered.is_none() && self.held.is_none() {
            // If the cause is a line that is too long, a survey says so without holding the file.
            self.survey(options)?;
        }
        Ok(gathered)
    }

    /// The names of its columns, and of its sessions. That takes all its rows: a line that cannot be read adds a column.
    pub(crate) fn outline(&self, options: &Options) -> (Table, Vec<String>) {
        match self.gather(options, &Interest { heeds: &|_| false, fields: &[] }) {
            Ok(Some(gathered)) => (gathered.table().without_rows(), gathered.sessions().map(str::to_owned).collect()),
            Ok(None) => {
                let log = self.read(options);
                (log.table.without_rows(), log.sessions.into_iter().map(|session| session.name).collect())
            }
            Err(_) => Default::default(),
        }
    }

    fn bytes(&self) -> io::Result<Vec<u8>> {
        match (&self.held, &self.share) {
            (Some(held), _) => {
                let mut bytes = Vec::new();
                bytes.try_reserve_exact(held.size() as usize)?;
                held.reader(0).read_to_end(&mut bytes)?;
                Ok(bytes)
            }
            (None, Share::Whole | Share::Blocks | Share::Frame(..)) => {
                // What is not text is known by its start, and need not be read to its end.
                let (mut start, mut file) = (Vec::new(), fs::File::open(&self.path)?);
                file.by_ref().take(4096).read_to_end(&mut start)?;
                if start.len() == 4096 && start.iter().any(|&byte| byte != 0) {
                    file.read_to_end(&mut start)?;
                }
                Ok(start)
            }
            (None, Share::Part(part)) => {
                let (mut bytes, mut file) = (part.header.to_vec(), fs::File::open(&self.path)?);
                file.seek(io::SeekFrom::Start(part.bytes.start))?;
                file.take(self.size).read_to_end(&mut bytes)?;
                Ok(bytes)
            }
        }
    }

    pub(crate) fn read(&self, options: &Options) -> Log {
        let name = self.name();
        let log = match &self.share {
            Share::Frame(frame, _) => frame.log(options).map(|(log, _)| log),
            Share::Part(part) => self.bytes().map(|bytes| part.read(&name, &bytes, options)),
            Share::Whole | Share::Blocks => self.bytes().map(|bytes| Log::read(&name, &bytes, options)),
        };
        log.unwrap_or_else(|error| Log { diagnostics: vec![unreadable(&name, &error)], ..Log::default() })
    }

    /// The text that its rows are read from, or for a frame, that stands for them.
    pub(crate) fn text(&self, options: &Options) -> String {
        match self.frame() {
            Some(frame) => frame.log(options).map(|(_, text)| text).unwrap_or_default(),
            None => Log::text(&self.bytes().unwrap_or_default()),
        }
    }
}

/// `inputs` in runs that are small enough to hold in memory together, and large enough to keep every thread busy.
pub(crate) fn batches(mut inputs: &[Input]) -> impl Iterator<Item = &[Input]> {
    let threads = rayon::current_num_threads();
    std::iter::from_fn(move || {
        let mut sizes =
            inputs.iter().scan(0, |total, input| Some(std::mem::replace(total, *total + input.size.max(PART / 16))));
        let count = sizes.position(|before| before >= 4 * PART * threads as u64).unwrap_or(inputs.len());
        inputs.split_off(..count).filter(|batch| !batch.is_empty())
    })
}
