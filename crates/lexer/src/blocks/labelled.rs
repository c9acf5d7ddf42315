//! Has each session played, and then reads the table again to give each row with its label.

use std::io;
use std::ops::Range;

use behaviorc_diagnostic::Diagnostic;

use super::gather::Found;
use super::in_order::in_order;
use super::kept::Address;
use super::labels::Labels;
use super::origin::{Origin, Room};
use super::packed::Packed;
use super::piles::SortedPiles;
use super::replay::{Findings, Player, Replay, Setting};
use super::{Gathered, Store};
use crate::fault::Fault;
use crate::{Options, Table};

/// How many groups of sessions, for each thread, may be played before an earlier one has been.
const AHEAD: usize = 16;

/// Sessions go to threads in groups of about this many bytes of records.
const GROUP: usize = 64 << 10;

/// A table, and a label for each of its rows.
pub struct Labelled<S> {
    /// Its name and its own columns, with no rows.
    pub table: Table,
    /// The names of its sessions, in order of their first row.
    pub sessions: Vec<Box<str>>,
    /// How many of those were not [skipped](Replay::skip).
    pub played: usize,
    /// What was wrong, in order of line.
    pub diagnostics: Vec<Diagnostic>,
    origin: Box<dyn Origin>,
    labels: SortedPiles<S>,
}

/// What came of a group of sessions.
struct Group<T> {
    findings: Findings,
    notes: T,
    /// The numbers of those that have no row that could be used.
    empty: Vec<usize>,
}

impl<S: Store> Gathered<'_, S> {
    /// Gives each session to `label`, on any thread, with that thread's `worker`. Sessions go in groups, and `label` adds
    /// what it likes to its group's notes. Those are returned beside the table, in order.
    pub fn label<W, T: Default + Send>(
        self,
        worker: impl Fn() -> W + Sync,
        label: impl Fn(&mut W, &mut Replay, &mut T) + Sync,
    ) -> io::Result<(Labelled<S>, Vec<T>)> {
        let Self { origin, options, columns, found } = self;
        let options = &*options;
        let Found { table, names, sessions, mut labels, clock, mut faults, mut diagnostics, .. } = found;
        let sessions = sessions.finish();
        let line_of = |address| origin.line(address);
        let setting = Setting { clock, options, line_of: &line_of };
        let groups = groups(&sessions, names.len());
        let produce = |(worker, player, room): &mut (W, Player, Packed), number: usize| {
            let mut group = Group { findings: Findings::default(), notes: T::default(), empty: Vec::new() };
            for session in groups[number].clone() {
                let records = sessions.read(session, room)?;
                match Replay::new(&names[session], records, &setting, player, &mut group.findings) {
                    Some(mut replay) => label(worker, &mut replay, &mut group.notes),
                    None => group.empty.push(session),
                }
            }
            Ok(group)
        };
        let (mut notes, mut empty, mut skipped) = (Vec::new(), Vec::new(), 0);
        let consume = |_: &mut _, group: io::Result<Group<T>>| {
            let group = group?;
            faults.extend(group.findings.faults);
            notes.push(group.notes);
            empty.extend(group.empty);
            skipped += group.findings.skipped;
            group.findings.labels.pile(&mut labels)
        };
        let worker = || (worker(), Player::new(&columns, options), Packed::default());
        in_order(groups.len(), AHEAD, worker, produce, consume)?;
        report(faults, &*origin, options, &mut diagnostics)?;
        diagnostics.sort_by_key(|diagnostic| diagnostic.place.as_ref().map(|place| place.line));
        origin.locate(&mut diagnostics);
        let names = names.into_iter().enumerate().filter(|(session, _)| empty.binary_search(session).is_err());
        let sessions: Vec<_> = names.map(|(_, name)| name).collect();
        let played = sessions.len() - skipped;
        Ok((Labelled { table, sessions, played, diagnostics, origin, labels: labels.finish() }, notes))
    }
}

impl<S: Store> Labelled<S> {
    /// About how many bytes its rows take as text.
    pub fn size(&self) -> u64 {
        self.origin.size()
    }

    /// Has `render` make something of each block's rows and their labels, on any thread, and gives that to `write` in
    /// order. `copy` is a shortcut, for a block whose lines are all [verbatim](Table::verbatim) rows.
    pub fn write<T: Send, E: Send>(
        &self,
        render: impl Fn(&Table, &[&str]) -> T + Sync,
        copy: Option<impl Fn(&str, &[&str]) -> T + Sync>,
        write: impl FnMut(io::Result<T>) -> Result<(), E> + Send,
    ) -> Result<(), E> {
        let produce = |room: &mut Room, block: usize, labels: &[&str]| {
            if let Some(copy) = &copy
                && let Some(text) = self.origin.verbatim(block, &mut room.bytes)?
            {
                return Ok(copy(&text, labels));
            }
            self.origin.read(block, &mut room.bytes, &mut room.table)?;
            Ok(render(&room.table, labels))
        };
        self.each_block(produce, write)
    }

    /// Has `render` make something of each block's number and its rows' labels, and gives that to `write` in order.
    pub fn each_block<W: Default, T: Send, E: Send>(
        &self,
        render: impl Fn(&mut W, usize, &[&str]) -> io::Result<T> + Sync,
        mut write: impl FnMut(io::Result<T>) -> Result<(), E> + Send,
    ) -> Result<(), E> {
        let rows = self.origin.rows();
        let produce = |(worker, pile): &mut (W, Packed), block: usize| {
            render(worker, block, &Labels::of_rows(self.labels.read(block, pile)?, rows[block]))
        };
        in_order(rows.len(), self.origin.blocks_in_memory(), Default::default, produce, |_, made| write(made))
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

/// Adds a diagnostic for each fault. That shows its row, so each block that has any is read again.
fn report(
    mut faults: Vec<(Address, Fault)>,
    origin: &dyn Origin,
    options: &Options,
    diagnostics: &mut Vec<Diagnostic>,
) -> io::Result<()> {
    Fault::put_in_order(&mut faults);
    let mut room = Room::default();
    for faults in faults.chunk_by(|(one, _), (other, _)| one.block == other.block) {
        let text = origin.read(faults[0].0.block as usize, &mut room.bytes, &mut room.table)?;
        let mapped = options.apply(&room.table);
        let table = mapped.as_ref().map_or(&room.table, |mapped| &mapped.table);
        for (address, fault) in faults {
            diagnostics.extend(fault.report(table, &text, address.row as usize));
        }
    }
    Ok(())
}
