//! One log that is being annotated: reading it again when it changes, and writing labels into it.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use behaviorc_diagnostic::Diagnostic;
use behaviorc_events::{Label, Name, Session};
use behaviorc_lexer::acts::OTHER;
use behaviorc_lexer::{Editor, Log, Options};
use behaviorc_pack::unreadable;

use super::drafts::Drafts;
use super::labels::{self, Merged};
use super::writers::Writers;
use crate::console::{Console, Result};
use crate::output::Output;

pub(super) struct LogFile {
    pub path: PathBuf,
    /// The path, as it is shown.
    pub name: String,
    pub log: Log,
    /// What `log` was read from.
    bytes: Vec<u8>,
    /// Whether another program has been seen to add to it.
    is_growing: bool,
    pub writers: Writers,
    /// Its drafts, while they cannot be written beside it.
    unwritten: Option<Drafts>,
}

impl LogFile {
    pub(super) fn open(path: &Path, options: &Options, console: &Console) -> Result<Self> {
        let name = path.display().to_string();
        let bytes = std::fs::read(path).map_err(|error| unreadable(&name, &error))?;
        let log = Log::read(&name, &bytes, options);
        console.report_log(&log.diagnostics);
        Ok(Self {
            path: path.to_owned(),
            name,
            log,
            bytes,
            is_growing: false,
            writers: Writers::default(),
            unwritten: None,
        })
    }

    /// Why labels could not be saved in it, if they could not.
    pub(super) fn obstacle(&self, options: &Options) -> Option<&'static str> {
        Editor::new(&self.bytes, &self.log.table, options).err()
    }

    pub(super) fn session(&self, name: &str) -> Option<&Session> {
        find(&self.log, name)
    }

    pub(super) fn drafts(&self) -> Result<Drafts> {
        self.unwritten.clone().map_or_else(|| Drafts::of(&self.path), Ok)
    }

    pub(super) fn store(&mut self, drafts: Drafts) -> Result {
        let written = drafts.write(&self.path);
        self.unwritten = written.is_err().then_some(drafts);
        written
    }

    /// Reads it again if it has changed. It returns the file, as it was opened for that.
    pub(super) fn refresh(&mut self, options: &Options, console: &Console) -> Result<File> {
        let mut bytes = Vec::new();
        let mut read = || {
            self.writers.catch_up(&self.path)?;
            let mut file = File::open(&self.path)?;
            file.read_to_end(&mut bytes).map(|_| file)
        };
        let file = read().map_err(|error| unreadable(&self.name, &error))?;
        let has_grown = bytes.len() > self.bytes.len() && bytes.starts_with(&self.bytes);
        self.is_growing |= has_grown;
        if has_grown {
            // Its last line may be half written.
            bytes.truncate(whole_lines(&bytes).max(self.bytes.len()));
        }
        if bytes != self.bytes {
            let log = Log::read(&self.name, &bytes, options);
            if log.diagnostics.len() != self.log.diagnostics.len() {
                console.report_log(&log.diagnostics);
            }
            (self.log, self.bytes) = (log, bytes);
        }
        Ok(file)
    }

    /// Writes the labels of the session `name`, and changes nothing else. `old` is from the latest [`Self::refresh`].
    pub(super) fn save(&mut self, name: &str, wanted: &Merged, old: File, options: &Options) -> Result {
        let Some(session) = self.session(name) else { return Ok(()) };
        let cells = self.changes(session, wanted);
        if cells.is_empty() {
            return Ok(());
        }
        if old.metadata().is_ok_and(|own| own.permissions().readonly()) {
            return Err(Diagnostic::error(format!("`{}` is read-only", self.name)).into());
        }
        let editor = Editor::new(&self.bytes, &self.log.table, options).map_err(str::to_owned);
        let bytes = editor
            .and_then(|editor| editor.with(&cells))
            .map_err(|cause| Diagnostic::error(format!("`{}` cannot be saved: {cause}", self.name)))?;
        let log = Log::read(&self.name, &bytes, options);
        if !self.differs_only_in_labels(&log, session, &wanted.tasks) {
            let advice = match self.log.refused.first() {
                Some(&row) => format!("mend line {} first", self.log.table.line(row)),
                None => "if it has a `task` or `act` of its own, name others, as in `--map task=label`".to_owned(),
            };
            let message = format!("with these labels `{}` would read differently, so it was left alone", self.name);
            return Err(Diagnostic::error(format!("{message}: {advice}")).into());
        }

        // Editing takes a while, so the file is looked at once more. What was only added meanwhile goes after.
        let latest = std::fs::read(&self.path).map_err(|error| unreadable(&self.name, &error))?;
        let Some(added) = latest.strip_prefix(&self.bytes[..]) else {
            return Err(Diagnostic::error(format!("`{}` was changed during the save: save again", self.name)).into());
        };
        if self.is_growing {
            self.writers.keep_named(&self.path);
        }
        Output::save(&self.path, [&bytes, added].concat())?;
        self.writers.watch(old, latest.len() as u64);
        (self.log, self.bytes) = (log, bytes);
        Ok(())
    }

    fn differs_only_in_labels(&self, edited: &Log, session: &Session, wanted: &[Label]) -> bool {
        let sizes = |log: &Log| (log.table.row_count(), log.refused.len(), log.sessions.len());
        let deeds = |session: &Session| session.events.iter().map(|event| event.with_act("")).collect::<Vec<_>>();
        find(edited, &session.name).is_some_and(|saved| {
            saved.labels == wanted
                && saved.rows == session.rows
                && sizes(edited) == sizes(&self.log)
                && deeds(saved) == deeds(session)
        })
    }

    /// The cells that must change, by row.
    fn changes(&self, session: &Session, wanted: &Merged) -> BTreeMap<usize, Vec<(&'static str, String)>> {
        let (table, mut cells) = (self.log.standard(), BTreeMap::<usize, Vec<_>>::new());
        let (column, acts) = (table.column("task"), labels::acts(session));
        let has_new_tasks = session.labels != wanted.tasks;
        let is_all_noise = wanted.tasks.iter().all(|label| label.path().is_some_and(<[Name]>::is_empty));
        for (position, &row) in session.rows.iter().enumerate() {
            if acts[position] != wanted.acts[position] {
                cells.entry(row).or_default().push(("act", wanted.acts[position].clone()));
            }
            let written = Label::parse(table.cell(row, column).unwrap_or_default(), Name::new);
            if has_new_tasks && is_all_noise && position == 0 {
                // A session with no task cell at all counts as not annotated.
                cells.entry(row).or_default().push(("task", OTHER.to_owned()));
            } else if has_new_tasks && written != wanted.tasks[position] {
                cells.entry(row).or_default().push(("task", labels::cell(&wanted.tasks[position])));
            }
        }
        cells
    }
}

fn find<'a>(log: &'a Log, name: &str) -> Option<&'a Session> {
    log.sessions.iter().find(|session| session.name == name)
}

/// How many of `bytes` there are up to the last line end. In little-endian UTF-16, a zero is part of that.
fn whole_lines(bytes: &[u8]) -> usize {
    let end = memchr::memrchr(b'\n', bytes).map_or(0, |at| at + 1);
    end + usize::from(bytes.starts_with(&[0xff, 0xfe]) && bytes.get(end) == Some(&0))
}
