//! The first pass: every block is scanned, and its records are piled by session.

use std::io;
use std::sync::Arc;

use behaviorc_diagnostic::Diagnostic;
use behaviorc_events::Name;
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::in_order::in_order;
use super::kept::Address;
use super::labels::Labels;
use super::piles::Piles;
use super::scan::{Room, Scanned, Scanner};
use super::source::{Block, Source};
use super::{Interest, Sizes, Store};
use crate::clock::Clock;
use crate::format::unused_format;
use crate::mapping::Mapped;
use crate::table::UNREAD;
use crate::{Options, Table};

/// A CSV file whose rows have been sorted into sessions.
pub struct Gathered<'a, S> {
    pub(super) source: Source<S>,
    pub(super) options: &'a Options,
    /// The columns under behaviorc's names, to which the records' cells refer.
    pub(super) columns: Vec<Name>,
    pub(super) found: Found<S>,
}

/// What the blocks so far hold.
pub(super) struct Found<S> {
    /// The file's own columns, with no rows.
    pub table: Table,
    /// The blocks, by number. One whose lines became part of a later one is `None`.
    pub blocks: Vec<Option<Block>>,
    /// The sessions' names, in order of their first row, and their records.
    pub names: IndexSet<Box<str>, FxBuildHasher>,
    pub sessions: Piles<S>,
    /// The labels, by block. So far there is only a `?` for each refused row.
    pub labels: Piles<S>,
    pub clock: Clock,
    pub diagnostics: Vec<Diagnostic>,
    /// The byte after the last row, and the number of lines up to there.
    end: u64,
    lines: usize,
    members: IndexSet<Name>,
    has_sound_row: bool,
    is_format_unused: Option<bool>,
}

/// Why the first pass stopped.
enum Halt {
    MustBeReadWhole,
    Failed(io::Error),
}

impl From<io::Error> for Halt {
    fn from(error: io::Error) -> Self {
        Self::Failed(error)
    }
}

impl<'a, S: Store> Gathered<'a, S> {
    /// Reads `file`, which is in `store` and may be compressed. `None` if it is for [`Log::read`](crate::Log::read):
    /// it is not a table in UTF-8, or something is wrong with it as a whole.
    pub fn read(
        file: &str,
        store: Arc<S>,
        options: &'a Options,
        interest: &Interest,
        sizes: Sizes,
    ) -> io::Result<Option<Self>> {
        let Some(source) = Source::open(file, store, options)? else { return Ok(None) };
        let Some(cuts) = source.cuts(sizes.block)? else { return Ok(None) };
        let head = &source.head;
        let mapped = Mapped::new(options, &head.table);
        let columns = mapped.as_ref().map_or(&head.table, |mapped| &mapped.table).columns().to_vec();
        let mut found = Found {
            table: head.table.clone(),
            blocks: Vec::new(),
            names: IndexSet::default(),
            sessions: Piles::new(sizes.held),
            labels: Piles::new(sizes.held),
            clock: Clock::default(),
            diagnostics: head.diagnostics.clone(),
            end: head.bytes as u64,
            lines: head.lines,
            members: IndexSet::new(),
            has_sound_row: false,
            is_format_unused: None,
        };
        match found.scan(&Scanner { head, options, interest, columns: &columns }, &*source.store, &cuts) {
            Ok(()) if found.has_sound_row => {
                let problems = options.check(&found.table, &Vec::from_iter(found.members.drain(..)));
                if problems.iter().any(Diagnostic::is_error) {
                    return Ok(None);
                }
                found.diagnostics.extend(problems);
                if found.is_format_unused == Some(true) {
                    found.diagnostics.extend(unused_format(file));
                }
                Ok(Some(Self { source, options, columns, found }))
            }
            Ok(()) | Err(Halt::MustBeReadWhole) => Ok(None),
            Err(Halt::Failed(error)) => Err(error),
        }
    }

    /// The file's name and its own columns, with no rows.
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
    /// Scans the blocks between `cuts`, on every thread.
    ///
    /// A cut may fall inside a quoted cell. Then the block before it stops short of that row, and the block after it
    /// has been scanned from a wrong start, so it is scanned again from the right one.
    fn scan(&mut self, scanner: &Scanner, store: &S, cuts: &[u64]) -> Result<(), Halt> {
        // How many bytes the last scan left unread. The next waits for twice as many, or a quote that is never closed
        // would have the rest of the file scanned once for each block.
        let mut left_over = 0;
        let produce =
            |room: &mut Room, number: usize| scanner.scan(store, cuts[number]..cuts[number + 1], number, room);
        let consume = |room: &mut Room, mut scanned: io::Result<Option<Scanned>>| {
            let number = self.blocks.len();
            let range = self.end..cuts[number + 1];
            if range.end - range.start < 2 * left_over && range.end < store.size() {
                self.blocks.push(None);
                return Ok(());
            }
            if range.start != cuts[number] {
                scanned = scanner.scan(store, range.clone(), number, room);
            }
            self.add(scanned?.ok_or(Halt::MustBeReadWhole)?)?;
            left_over = range.end - self.end;
            Ok(())
        };
        in_order(cuts.len() - 1, Room::default, produce, consume)
    }

    /// Takes the next block.
    fn add(&mut self, mut scanned: Scanned) -> Result<(), Halt> {
        // One time that fits a format makes it the format of the whole column.
        let is_unused = scanned.is_format_unused;
        if scanned.block.rows > 0 && *self.is_format_unused.get_or_insert(is_unused) != is_unused {
            return Err(Halt::MustBeReadWhole);
        }
        self.sessions.add(&scanned.runs, |name| {
            let name = &scanned.names[name.clone()];
            self.names.get_index_of(name).unwrap_or_else(|| self.names.insert_full(name.into()).0)
        })?;
        let mut labels = Labels::default();
        for &row in &scanned.refused {
            labels.add(Address { block: self.blocks.len() as u32, row: row as u32 }, Labels::UNKNOWN);
        }
        labels.pile(&mut self.labels)?;
        for place in scanned.diagnostics.iter_mut().filter_map(|diagnostic| diagnostic.place.as_mut()) {
            place.line += self.lines;
        }
        self.diagnostics.append(&mut scanned.diagnostics);
        if scanned.unread > 0 {
            self.table.add_column(UNREAD);
        }
        self.has_sound_row |= scanned.block.rows > scanned.unread;
        self.members.extend(scanned.members);
        self.clock.join(scanned.clock);
        self.blocks.push(Some(Block { lines_before: self.lines, ..scanned.block }));
        (self.end, self.lines) = (scanned.end, self.lines + scanned.lines);
        Ok(())
    }
}
