//! `LOGS` on the command line: files, folders and `-`.

use std::io::{BufRead, Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use behaviorc_diagnostic::{Diagnostic, Place};
use behaviorc_lexer::blocks::{self, Gathered, Interest, Sizes, Store};
use behaviorc_lexer::{EXTENSIONS, Log, Options, Part, Survey, Table, TimeFormat};
use behaviorc_pack::{Pack, unreadable};
use rayon::prelude::*;
use walkdir::WalkDir;

use crate::console::{Console, Result, Stop};
use crate::spool::Spool;

/// A large file is read in parts of about this many bytes.
const PART: u64 = 128 << 10;

/// The places to cut it are looked for in stretches of about this many, on any thread.
const STRETCH: u64 = 2 << 20;

/// The flags that say how a game's own columns are to be read. They add to, and override, those of pack.toml.
#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Reading logs")]
pub(crate) struct Mapping {
    /// Read a field from a column of another name, or from a path in JSON: action=event_name, actor=player.name
    #[arg(long, value_name = "FIELD=COLUMN", value_delimiter = ',', value_parser = pair)]
    map: Vec<(String, String)>,
    /// Give a field this value in the rows that give it none
    #[arg(long, value_name = "FIELD=VALUE", value_parser = pair)]
    constant: Vec<(String, String)>,
    /// Take this verb to mean `say`
    #[arg(long, value_name = "VERB", value_delimiter = ',')]
    speech: Vec<String>,
    /// The unit of time (ns, us, ms, s, m, h, days, or ticks as in 60/s), or its format, such as "%d/%m/%Y %H:%M"
    #[arg(long, value_name = "UNIT|FORMAT", value_parser = time_format)]
    time: Option<TimeFormat>,
}

fn pair(text: &str) -> std::result::Result<(String, String), &'static str> {
    let parts = text.split_once('=').map(|(field, value)| (field.trim().to_lowercase(), value.trim().to_owned()));
    parts
        .filter(|(field, value)| !field.is_empty() && !value.is_empty())
        .ok_or("write a field, `=` and a name, as in action=event_name")
}

fn time_format(text: &str) -> std::result::Result<TimeFormat, &'static str> {
    let format: TimeFormat = text.parse()?;
    format.flaw().map_or(Ok(format), Err)
}

impl Mapping {
    /// How to read logs for `pack`.
    pub(crate) fn options(&self, pack: Option<&Pack>) -> Options {
        let mut options = pack.map_or_else(Options::default, |pack| Options::clone(&pack.options));
        options.columns.extend(self.map.iter().map(|(field, column)| (field.clone(), vec![column.clone()])));
        options.constants.extend(self.constant.iter().cloned());
        options.speech.extend(self.speech.iter().cloned());
        Options { time: self.time.clone().or(options.time), ..options }
    }
}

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
}

impl Input {
    /// The logs at `paths`, with each folder opened out in order of name. What cannot be read is reported.
    pub(crate) fn find(paths: &[PathBuf], console: &Console) -> Vec<Self> {
        let mut inputs = Vec::new();
        for path in paths {
            let found = if path.is_dir() { files_in(path, &EXTENSIONS, "logs", console) } else { vec![path.clone()] };
            for path in found {
                match Self::at(&path) {
                    Ok(input) => inputs.push(input),
                    Err(error) => console.report(&unreadable(&path.display().to_string(), &error)),
                }
            }
        }
        inputs
    }

    /// The same, with each large file in parts.
    pub(crate) fn find_parts(paths: &[PathBuf], options: &Options, console: &Console) -> Vec<Self> {
        Self::find_cut(paths, console, |input| input.parts(options))
    }

    /// The same, for a command that only labels rows: a large table stays in one piece, to be [gathered](Self::gather).
    pub(crate) fn find_tables(paths: &[PathBuf], options: &Options, console: &Console) -> Vec<Self> {
        Self::find_cut(paths, console, |input| match input.store() {
            Ok(store) if blocks::suits(&input.name(), &*store, options) => {
                Ok(vec![Self { share: Share::Blocks, ..input }])
            }
            _ => input.parts(options),
        })
    }

    fn find_cut(
        paths: &[PathBuf],
        console: &Console,
        cut: impl Fn(Self) -> std::result::Result<Vec<Self>, Box<Diagnostic>> + Send + Sync,
    ) -> Vec<Self> {
        let parts: Vec<_> = Self::find(paths, console).into_par_iter().map(cut).collect();
        parts.into_iter().filter_map(|parts| parts.map_err(|error| console.report(&error)).ok()).flatten().collect()
    }

    /// Reads every log at `paths`. If any has a mistake, all are reported and the command stops: whatever is learned
    /// or measured from part of the data would look just like the real thing.
    pub(crate) fn read_all(paths: &[PathBuf], options: &Options, console: &Console) -> Result<Vec<Log>> {
        let logs: Vec<Log> = Self::find(paths, console).par_iter().map(|input| input.read(options)).collect();
        logs.iter().for_each(|log| console.report_log(&log.diagnostics));
        if console.has_failed() { Err(Stop::Reported) } else { Ok(logs) }
    }

    fn at(path: &Path) -> io::Result<Self> {
        let held = |path: &Path, spool: Spool| Self {
            path: path.to_owned(),
            size: spool.size(),
            held: Some(Arc::new(spool)),
            share: Share::Whole,
        };
        if path == Path::new("-") {
            return Ok(held(Path::new("stdin"), Spool::filled(io::stdin().lock())?));
        }
        let metadata = fs::metadata(path)?;
        Ok(if metadata.is_file() {
            Self { path: path.to_owned(), size: metadata.len(), held: None, share: Share::Whole }
        } else {
            held(path, Spool::filled(fs::File::open(path)?)?)
        })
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
        if !matches!(self.share, Share::Blocks) {
            return Ok(None);
        }
        let name = self.name();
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

    /// It as parts of whole sessions, if it is large and can be cut, so that it need not be in memory all at once.
    pub(crate) fn parts(self, options: &Options) -> std::result::Result<Vec<Self>, Box<Diagnostic>> {
        let survey = if self.held.is_none() && self.size > 2 * PART { self.survey(options)? } else { None };
        let input = |part: Part| Self {
            path: self.path.clone(),
            size: part.bytes.end - part.bytes.start,
            held: None,
            share: Share::Part(part),
        };
        Ok(match survey.and_then(Survey::parts) {
            Some(parts) => parts.into_iter().map(input).collect(),
            None => vec![self],
        })
    }

    fn survey(&self, options: &Options) -> std::result::Result<Option<Survey>, Box<Diagnostic>> {
        let open = |offset, length| {
            let mut file = fs::File::open(&self.path).ok()?;
            file.seek(io::SeekFrom::Start(offset)).ok()?;
            Some(io::BufReader::with_capacity(1 << 16, file.take(length)))
        };
        let name = self.name();
        let Some(start) = open(0, u64::MAX).and_then(|mut file| Some(file.fill_buf().ok()?.to_vec())) else {
            return Ok(None);
        };
        let survey = |from, to: u64| {
            open(from, to - from).map_or(Ok(None), |source| Survey::new(&name, &start, (from, source), PART, options))
        };
        let next_line = |offset| {
            let length = open(offset, PART)?.skip_until(b'\n').ok()? as u64;
            (length < PART).then_some(offset + length)
        };
        if self.size < 2 * STRETCH {
            return survey(0, u64::MAX);
        }
        let inner = (1..self.size / STRETCH).filter_map(|number| next_line(number * STRETCH));
        let bounds: Vec<u64> = [0].into_iter().chain(inner).chain([u64::MAX]).collect();
        let stretches: Option<Vec<_>> = bounds.par_windows(2).map(|pair| survey(pair[0], pair[1]).ok()?).collect();
        let joined = stretches.and_then(|stretches| {
            let mut stretches = stretches.into_iter();
            stretches.next().and_then(|first| stretches.try_fold(first, Survey::join))
        });
        // A stretch may have ended inside a quoted cell, and an error needs its line's number in the whole.
        joined.map_or_else(|| survey(0, u64::MAX), |joined| Ok(Some(joined)))
    }

    fn bytes(&self) -> io::Result<Vec<u8>> {
        match (&self.held, &self.share) {
            (Some(held), _) => {
                let mut bytes = Vec::new();
                bytes.try_reserve_exact(held.size() as usize)?;
                held.reader(0).read_to_end(&mut bytes)?;
                Ok(bytes)
            }
            (None, Share::Whole | Share::Blocks) => {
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
        match (self.bytes(), &self.share) {
            (Ok(bytes), Share::Part(part)) => part.read(&name, &bytes, options),
            (Ok(bytes), Share::Whole | Share::Blocks) => Log::read(&name, &bytes, options),
            (Err(error), _) => Log { diagnostics: vec![unreadable(&name, &error)], ..Log::default() },
        }
    }

    /// The text that its rows are read from.
    pub(crate) fn text(&self) -> String {
        Log::text(&self.bytes().unwrap_or_default())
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

/// The files at any depth in `folder` that have one of these endings, in order of name. `what` says what they are.
pub(crate) fn files_in(folder: &Path, endings: &[&str], what: &str, console: &Console) -> Vec<PathBuf> {
    let is_wanted = |path: &Path| {
        let is_packed = path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("gz"));
        let path = if is_packed { path.with_extension("") } else { path.to_owned() };
        path.extension().is_some_and(|ending| endings.iter().any(|known| ending.eq_ignore_ascii_case(known)))
    };
    let visible =
        |entry: &walkdir::DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
    let mut found = Vec::new();
    for entry in WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter().filter_entry(visible) {
        match entry {
            Ok(entry) if entry.file_type().is_file() && is_wanted(entry.path()) => found.push(entry.into_path()),
            Ok(_) => {}
            Err(error) => {
                console.report(&unreadable(&error.path().unwrap_or(folder).display().to_string(), &error.into()))
            }
        }
    }
    if found.is_empty() {
        let name = folder.display().to_string();
        let hint = format!("in a folder, their names end in .{}; name any other file outright", endings.join(", ."));
        console
            .report(&Diagnostic::error(format!("there are no {what} in `{name}`")).at(Place::file(&name)).hint(hint));
    }
    found
}
