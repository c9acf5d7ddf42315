//! Work on a log that is not in the log: a hidden file beside it, which is there only while it holds something.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use behaviorc_diagnostic::Diagnostic;
use behaviorc_pack::unreadable;
use serde::{Deserialize, Serialize};

use super::labels::Labels;
use crate::console::Result;
use crate::output::Output;

const VERSION: u32 = 1;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Drafts {
    version: u32,
    /// Oldest first. A session has several if several windows have edited it.
    drafts: Vec<Draft>,
    /// How each session stood when it was last saved.
    pub saved: BTreeMap<String, Saved>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Saved {
    pub events: usize,
    pub finished: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Draft {
    session: String,
    pub stamp: Stamp,
    pub labels: Labels,
}

/// Says which drafts a page's work supersedes, so that one window never drops another's.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Stamp {
    /// Drawn anew each time that a page opens a session.
    pub author: String,
    /// Drawn anew at each edit.
    pub edit: String,
    /// The `edit` of the draft that the author began from, if any.
    replaces: Option<String>,
}

impl Drafts {
    pub(super) fn of(log: &Path) -> Result<Self> {
        let path = path_for(log);
        let name = path.display().to_string();
        let bytes = match std::fs::read(&path) {
            Ok(bytes) => bytes,
            Err(error) if error.kind() == ErrorKind::NotFound => {
                return Ok(Self { version: VERSION, drafts: Vec::new(), saved: BTreeMap::new() });
            }
            Err(error) => return Err(unreadable(&name, &error).into()),
        };
        let cause = match serde_json::from_slice::<Self>(&bytes) {
            Ok(own) if own.version != VERSION => "a later behaviorc wrote them".to_owned(),
            Ok(own) if own.drafts.iter().all(|draft| draft.labels.are_well_formed()) => return Ok(own),
            Ok(_) => "their labels do not fit their events".to_owned(),
            Err(error) => error.to_string(),
        };
        let error = Diagnostic::error(format!("the drafts in `{name}` cannot be read: {cause}"));
        Err(error.hint("move that file away, to go on from what is saved in the log").into())
    }

    pub(super) fn write(&self, log: &Path) -> Result {
        let is_empty = self.drafts.is_empty() && self.saved.is_empty();
        let bytes = if is_empty { None } else { serde_json::to_vec(self).ok() };
        Output::save_together(&[(path_for(log), bytes)])
    }

    /// The sessions that have any.
    pub(super) fn sessions(&self) -> impl Iterator<Item = &str> {
        self.drafts.iter().map(|draft| draft.session.as_str())
    }

    /// Those of one session, newest first.
    pub(super) fn of_session<'a>(&'a self, session: &'a str) -> impl Iterator<Item = &'a Draft> {
        self.drafts.iter().rev().filter(move |draft| draft.session == session)
    }

    /// Puts `labels`, or nothing, in place of the drafts that `stamp` supersedes.
    pub(super) fn replace(&mut self, session: &str, stamp: Stamp, labels: Option<Labels>) {
        let is_superseded = |old: &Stamp| old.author == stamp.author || Some(&old.edit) == stamp.replaces.as_ref();
        self.drafts.retain(|old| old.session != session || !is_superseded(&old.stamp));
        if let Some(labels) = labels {
            self.drafts.push(Draft { session: session.to_owned(), stamp, labels });
        }
    }
}

/// `.game.log.drafts`, for `game.log`.
fn path_for(log: &Path) -> PathBuf {
    let mut name = OsString::from(".");
    name.extend([log.file_name().unwrap_or_default(), ".drafts".as_ref()]);
    log.with_file_name(name)
}
