//! Has each session labelled, and then reads the file again to give each row with its label.

use std::io;
use std::ops::Range;

use behaviorc_diagnostic::Diagnostic;

use super::gather::Found;
use super::in_order::in_order;
use super::kept::Address;
use super::labels::Labels;
use super::packed::Packed;
use super::piles::SortedPiles;
use super::replay::{Findings, Player, Replay, Setting};
use super::scan::Room;
use super::source::{Block, Source};
use super::{Gathered, Store};
use crate::fault::Fault;
use crate::{Options, Table};

/// Sessions go to threads in groups of about this many bytes of records.
const GROUP: usize = 64 << 10;

/// A CSV file, and a label for each of its rows.
pub struct Labelled<S> {
    /// Its name and its own columns, with no rows.
    pub table: Table,
    /// The names of its sessions, in order of their first row.
    pub sessions: Vec<Box<str>>,
    /// How many of those were not [skipped](Replay::skip).
    pub played: usize,
    /// What was wrong, in order of line.
    pub diagnostics: Vec<Diagnostic>,
    source: Source<S>,
    blocks: Vec<Option<Block>>,
    labels: SortedPiles<S>,
}

/// What came of a group of sessions.
struct Group<T> {
    findings: Findings,
    notes: Vec<T>,
    /// The numbers of those that have no row that could be used.
    empty: Vec<usize>,
}

impl<S: Store> Gathered<'_, S> {
    /// Gives each session to `label`, on any thread, with that thread's `worker`. Beside the file, it returns the notes
    /// that `label` has added to its list, in order of session.
    pub fn label<W, T: Send>(
        self,
        worker: impl Fn() -> W + Sync,
        label: impl Fn(&mut W, &mut Replay, &mut Vec<T>) + Sync,
    ) -> io::Result<(Labelled<S>, Vec<T>)> {
        let Self { source, options, columns, found } = self;
        let Found { table, blocks, names, sessions, mut labels, clock, mut diagnostics, .. } = found;
        let sessions = sessions.finish();
        let line_of = |address| line_of(&source, &blocks, address);
        let setting = Setting { clock, options, line_of: &line_of };
        let groups = groups(&sessions, names.len());
        let produce = |(worker, player, room): &mut (W, Player, Packed), number: usize| {
            let mut group = Group { findings: Findings::default(), notes: Vec::new(), empty: Vec::new() };
            for session in groups[number].clone() {
                let records = sessions.read(session, room)?;
                match Replay::new(&names[session], records, &setting, player, &mut group.findings) {
                    Some(mut replay) => label(worker, &mut replay, &mut group.notes),
                    None => group.empty.push(session),
                }
            }
            Ok(group)
        };
        let (mut faults, mut notes, mut empty, mut skipped) = (Vec::new(), Vec::new(), Vec::new(), 0);
        let consume = |_: &mut _, group: io::Result<Group<T>>| {
            let group = group?;
            faults.extend(group.findings.faults);
            notes.extend(group.notes);
            empty.extend(group.empty);
            skipped += group.findings.skipped;
            group.findings.labels.pile(&mut labels)
        };
        in_order(groups.len(), || (worker(), Player::new(&columns, options), Packed::default()), produce, consume)?;
        report(faults, &source, &blocks, options, &mut diagnostics)?;
        diagnostics.sort_by_key(|diagnostic| diagnostic.place.as_ref().map(|place| place.line));
        let names = names.into_iter().enumerate().filter(|(session, _)| empty.binary_search(session).is_err());
        let sessions: Vec<_> = names.map(|(_, name)| name).collect();
        let played = sessions.len() - skipped;
        Ok((Labelled { table, sessions, played, diagnostics, source, blocks, labels: labels.finish() }, notes))
    }
}

impl<S: Store> Labelled<S> {
    /// The file's size in bytes, unpacked.
    pub fn size(&self) -> u64 {
        self.source.store.size()
    }

    /// Has `render` turn each block's rows and their labels into bytes, on any thread, and gives those to `write` in
    /// order. `copy` is a shortcut, for a block whose lines are all [verbatim](Table::verbatim) rows.
    pub fn write<E: Send>(
        &self,
        render: impl Fn(&Table, &[&str]) -> Vec<u8> + Sync,
        copy: Option<impl Fn(&str, &[&str]) -> Vec<u8> + Sync>,
        mut write: impl FnMut(io::Result<Vec<u8>>) -> Result<(), E> + Send,
    ) -> Result<(), E> {
        let produce = |(room, pile): &mut (Room, Packed), number: usize| {
            let Some(block) = &self.blocks[number] else { return Ok(Vec::new()) };
            let text = self.source.text(block, &mut room.bytes)?;
            let labels = Labels::of_rows(self.labels.read(number, pile)?, block.rows);
            if block.is_verbatim
                && let Some(copy) = &copy
            {
                return Ok(copy(&text, &labels));
            }
            self.source.read_rows(block, &text, &mut room.table);
            Ok(render(&room.table, &labels))
        };
        in_order(self.blocks.len(), Default::default, produce, |_, bytes| write(bytes))
    }
}

/// The numbers of `count` sessions, in groups.
fn groups(sessions: &SortedPiles<impl Store>, count: usize) -> Vec<Range<usize>> {
    let (mut groups, mut first, mut size) = (Vec::new(), 0, 0);
    for session in 0..count {
        size += sessions.size(session);
        if size >= GROUP || session + 1 == count {
            groups.push(first..session + 1);
            (first, size) = (session + 1, 0);
        }
    }
    groups
}

/// The line on which a row starts. If its block cannot be read again, it is 0, and writing the rows will say why.
fn line_of(source: &Source<impl Store>, blocks: &[Option<Block>], address: Address) -> usize {
    let Some(block) = &blocks[address.block as usize] else { return 0 };
    if block.is_verbatim {
        return block.lines_before + address.row as usize + 1;
    }
    let mut room = Room::default();
    let Ok(text) = source.text(block, &mut room.bytes) else { return 0 };
    source.read_rows(block, &text, &mut room.table);
    room.table.line(address.row as usize)
}

/// Adds a diagnostic for each fault. That shows its row, so each block that has any is read again.
fn report(
    mut faults: Vec<(Address, Fault)>,
    source: &Source<impl Store>,
    blocks: &[Option<Block>],
    options: &Options,
    diagnostics: &mut Vec<Diagnostic>,
) -> io::Result<()> {
    Fault::put_in_order(&mut faults);
    let mut room = Room::default();
    for faults in faults.chunk_by(|(one, _), (other, _)| one.block == other.block) {
        let Some(block) = &blocks[faults[0].0.block as usize] else { continue };
        let text = source.text(block, &mut room.bytes)?;
        source.read_rows(block, &text, &mut room.table);
        let mapped = options.apply(&room.table);
        let table = mapped.as_ref().map_or(&room.table, |mapped| &mapped.table);
        for (address, fault) in faults {
            diagnostics.extend(fault.report(table, &text, address.row as usize));
        }
    }
    Ok(())
}
