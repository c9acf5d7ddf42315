//! The first pass: each block's records are piled by session.

use std::borrow::Cow;
use std::io;

use behaviorc_diagnostic::Diagnostic;
use behaviorc_events::Name;
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::kept::Address;
use super::labels::Labels;
use super::origin::Origin;
use super::piles::Piles;
use super::record::Recorded;
use super::{Sizes, Store};
use crate::clock::Clock;
use crate::fault::Fault;
use crate::format::unused_format;
use crate::table::UNREAD;
use crate::{Options, Table};

/// A table whose rows have been sorted into sessions.
pub struct Gathered<'a, S> {
    pub(super) origin: Box<dyn Origin>,
    pub(super) options: Cow<'a, Options>,
    /// The columns under behaviorc's names, to which the records' cells refer.
    pub(super) columns: Vec<Name>,
    pub(super) found: Found<S>,
}

/// What the blocks so far hold.
pub(super) struct Found<S> {
    /// The table's own columns, with no rows.
    pub table: Table,
    /// The sessions' names, in order of their first row, and their records.
    pub names: IndexSet<Box<str>, FxBuildHasher>,
    pub sessions: Piles<S>,
    /// The labels, by block. So far there is only a `?` for each refused row.
    pub labels: Piles<S>,
    pub clock: Clock,
    pub faults: Vec<(Address, Fault)>,
    pub diagnostics: Vec<Diagnostic>,
    members: IndexSet<Name>,
    has_sound_row: bool,
    is_format_unused: Option<bool>,
}

/// Why the first pass stopped.
pub(super) enum Halt {
    MustBeReadWhole,
    Failed(io::Error),
}

impl From<io::Error> for Halt {
    fn from(error: io::Error) -> Self {
        Self::Failed(error)
    }
}

impl<S: Store> Gathered<'_, S> {
    /// The table's name and its own columns, with no rows.
    pub fn table(&self) -> &Table {
        &self.found.table
    }

    /// The columns under behaviorc's names.
    pub fn columns(&self) -> &[Name] {
        &self.columns
    }

    /// The names of the sessions, in order of their first row.
    pub fn sessions(&self) -> impl ExactSizeIterator<Item = &str> {
        self.found.names.iter().map(|name| &**name)
    }
}

impl<S: Store> Found<S> {
    /// Nothing yet, of a table that has the columns of `table`.
    pub(super) fn new(table: Table, diagnostics: Vec<Diagnostic>, sizes: Sizes) -> Self {
        Self {
            table,
            names: IndexSet::default(),
            sessions: Piles::new(sizes.held),
            labels: Piles::new(sizes.held),
            clock: Clock::default(),
            faults: Vec::new(),
            diagnostics,
            members: IndexSet::new(),
            has_sound_row: false,
            is_format_unused: None,
        }
    }

    /// Takes the next block.
    pub(super) fn add(&mut self, block: u32, recorded: Recorded) -> Result<(), Halt> {
        // One time that fits a format makes it the format of the whole column.
        let is_unused = recorded.is_format_unused;
        if recorded.rows > 0 && *self.is_format_unused.get_or_insert(is_unused) != is_unused {
            return Err(Halt::MustBeReadWhole);
        }
        let number = |name| self.names.get_index_of(name).unwrap_or_else(|| self.names.insert_full(Box::from(name)).0);
        let piles: Vec<usize> = recorded.sessions.iter().map(number).collect();
        self.sessions.add(&recorded.runs, |&session| piles[session])?;
        let (mut labels, address) = (Labels::default(), |row: usize| Address { block, row: row as u32 });
        for &row in &recorded.unread {
            labels.add(address(row), Labels::UNKNOWN);
        }
        for (row, fault) in recorded.faults {
            labels.add(address(row), Labels::UNKNOWN);
            self.faults.push((address(row), fault));
        }
        labels.pile(&mut self.labels)?;
        if !recorded.unread.is_empty() {
            self.table.add_column(UNREAD);
        }
        self.has_sound_row |= recorded.rows > recorded.unread.len();
        self.members.extend(recorded.members);
        self.clock.join(recorded.clock);
        Ok(())
    }

    /// Takes how the first pass ended, and checks the columns. `None` if the table must be read whole.
    pub(super) fn finish(mut self, ending: Result<(), Halt>, options: &Options) -> io::Result<Option<Self>> {
        match ending {
            Ok(()) if self.has_sound_row => {}
            Ok(()) | Err(Halt::MustBeReadWhole) => return Ok(None),
            Err(Halt::Failed(error)) => return Err(error),
        }
        let problems = options.check(&self.table, &Vec::from_iter(self.members.drain(..)));
        if problems.iter().any(Diagnostic::is_error) {
            return Ok(None);
        }
        self.diagnostics.extend(problems);
        if self.is_format_unused == Some(true) {
            self.diagnostics.extend(unused_format(self.table.file()));
        }
        Ok(Some(self))
    }
}
