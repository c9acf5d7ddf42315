//! A save puts a new file in a log's place. A game that has the log open goes on writing to the old one, which has
//! lost its name. So the old files are kept open, and what they gain is copied to the new.

use std::fs::{File, OpenOptions};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

/// How many files are watched, beside the first and any that have grown.
const LATEST: usize = 4;

#[derive(Default)]
pub(super) struct Writers {
    replaced: Vec<Replaced>,
    /// Another name for the file that a game was writing to, so that nothing is lost if the game outlasts this program.
    spare_name: Option<PathBuf>,
}

struct Replaced {
    file: File,
    /// How many of its bytes are in the new file.
    copied: u64,
    has_grown: bool,
}

impl Writers {
    /// Gives the log at `path` a second name, unless it has one. Not every file system can.
    pub(super) fn keep_named(&mut self, path: &Path) {
        if self.spare_name.is_some() {
            return;
        }
        let names = (1..).map(|number| PathBuf::from(format!("{}.unlabelled-{number}", path.display())));
        let name = names.take(1000).find(|name| !name.exists());
        self.spare_name = name.filter(|name| std::fs::hard_link(path, name).is_ok());
    }

    /// Watches `file`, which has just been replaced by one that has its first `copied` bytes.
    pub(super) fn watch(&mut self, file: File, copied: u64) {
        self.replaced.push(Replaced { file, copied, has_grown: false });
        let idle: Vec<usize> = (1..self.replaced.len()).filter(|&at| !self.replaced[at].has_grown).collect();
        if idle.len() > LATEST {
            self.replaced.remove(idle[0]);
        }
    }

    /// Appends to the log at `path` what the files that it replaced have gained.
    pub(super) fn catch_up(&mut self, path: &Path) -> io::Result<()> {
        for old in &mut self.replaced {
            let mut gained = Vec::new();
            old.file.seek(SeekFrom::Start(old.copied))?;
            old.file.read_to_end(&mut gained)?;
            if !gained.is_empty() {
                old.has_grown = true;
                OpenOptions::new().append(true).open(path)?.write_all(&gained)?;
                old.copied += gained.len() as u64;
            }
        }
        Ok(())
    }

    /// What the user must know, if a program is writing to a file that the log `name` replaced.
    pub(super) fn warning(&self, name: &str) -> Option<String> {
        if !self.replaced.iter().any(|old| old.has_grown) {
            return None;
        }
        let mut warning = format!(
            "A program has `{name}` open from before it was saved. What it writes is copied in only while \
            `behaviorc annotate` runs, so leave that running until the program ends."
        );
        if let Some(spare) = &self.spare_name {
            warning += &format!(" All that it writes is also in `{}`.", spare.display());
        }
        Some(warning)
    }
}
