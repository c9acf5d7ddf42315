//! The first pass over one block: its rows become records for their sessions.

use std::io;
use std::ops::Range;

use behaviorc_diagnostic::Diagnostic;
use behaviorc_events::{Key, Name};
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::kept::{Address, Kept, Kind, Needed};
use super::packed::Runs;
use super::source::Block;
use super::{Interest, Store};
use crate::clock::{self, Clock, Scale, Stamp};
use crate::fault::Fault;
use crate::format::{Ending, Head, length_of_lines};
use crate::mapping::Mapped;
use crate::meaning::{Meaning, RowReader};
use crate::text::decode_lines;
use crate::{Options, Table, limits};

/// Scans the blocks of one file, on any thread.
pub(super) struct Scanner<'a> {
    pub head: &'a Head,
    pub options: &'a Options,
    pub interest: &'a Interest<'a>,
    /// The columns under behaviorc's names, to which the records' cells refer.
    pub columns: &'a [Name],
}

/// What one block holds. Its lines are numbered from 1, since those before it may not have been counted yet.
pub(super) struct Scanned {
    pub block: Block,
    /// The byte after its last whole row, and the number of lines up to there.
    pub end: u64,
    pub lines: usize,
    /// The records. A run's pile is the place of its session's name in `names`.
    pub runs: Runs<Range<usize>>,
    pub names: String,
    pub clock: Clock,
    /// Whether its times were left as seconds, since none fits the format that was given.
    pub is_format_unused: bool,
    /// The members of JSON in its cells that were asked for.
    pub members: Vec<Name>,
    pub refused: Vec<usize>,
    /// How many of those could not be split into cells.
    pub unread: usize,
    pub diagnostics: Vec<Diagnostic>,
}

/// A thread's buffers.
#[derive(Default)]
pub(super) struct Room {
    pub bytes: Vec<u8>,
    pub table: Table,
}

impl Scanner<'_> {
    /// Scans these bytes of `store` as the block `number`. `None` if they show that the file must be read whole.
    pub(super) fn scan(
        &self,
        store: &impl Store,
        range: Range<u64>,
        number: usize,
        room: &mut Room,
    ) -> io::Result<Option<Scanned>> {
        let (Ok(number), Ok(length)) = (u32::try_from(number), u32::try_from(range.end - range.start)) else {
            return Ok(None);
        };
        room.bytes.resize(length as usize, 0);
        store.read_at(range.start, &mut room.bytes)?;
        let ending = if range.end == store.size() { Ending::File } else { Ending::Line };
        Ok(self.scan_bytes(range, ending, number, room))
    }

    fn scan_bytes(&self, range: Range<u64>, ending: Ending, number: u32, room: &mut Room) -> Option<Scanned> {
        let Room { bytes, table } = room;
        let text = decode_lines(bytes)?;
        if text.len() > limits::LINE && text.split('\n').any(|line| line.len() > limits::LINE) {
            return None;
        }
        let mut diagnostics = Vec::new();
        let stop = self.head.read_rows(&text, ending, table, &mut diagnostics);
        let mapped = self.options.apply(table);
        if table.overflow().is_some() {
            return None;
        }
        let (rows, lines, is_read_to_end) = (table.row_count(), stop.line - 1, stop.byte >= text.len());
        let is_verbatim = is_read_to_end && rows == lines && table.is_verbatim();
        let refused: Vec<usize> = (0..rows).filter(|&row| table.is_refused(row)).collect();
        let mut scanned = Scanned {
            end: if is_read_to_end { range.end } else { range.start + length_of_lines(bytes, lines) as u64 },
            block: Block { bytes: range, ending, digest: xxh3_64(bytes), lines_before: 0, rows, is_verbatim },
            lines,
            runs: Runs::default(),
            names: String::new(),
            clock: Clock::default(),
            is_format_unused: mapped.as_ref().is_some_and(|mapped| mapped.is_format_unused),
            members: mapped.iter().flat_map(Mapped::members).cloned().collect(),
            unread: refused.len(),
            refused,
            diagnostics,
        };
        let standard = mapped.as_ref().map_or(&*table, |mapped| &mapped.table);
        // Where there is no `action`, a row with no text has to be judged with all the others.
        let (action, said) = (standard.column("action"), standard.column("text"));
        if action.is_none() && (0..rows).any(|row| standard.cell(row, said).is_none()) {
            return None;
        }
        for (row, time) in mapped.iter().flat_map(|mapped| &mapped.misfits) {
            scanned.refuse(*row, &Fault::Misfit(time.clone()), standard, &text);
        }
        self.keep_rows(standard, &text, number, &mut scanned);
        Some(scanned)
    }

    /// Makes a record of each row that has not been refused.
    #[inline(never)]
    fn keep_rows(&self, table: &Table, text: &str, block: u32, scanned: &mut Scanned) {
        let (reader, identities) = (RowReader::new(table.columns(), self.options), &self.options.identities);
        let named = identities.iter().flat_map(|(field, id)| [field.key(), id.key()]);
        let fields: Vec<Key> = self.interest.fields.iter().copied().chain(named).collect();
        let for_actions = self.places(table, &reader.columns_for_actions(&fields));
        let for_changes = self.places(table, &reader.columns_for_changes());
        let mut is_refused = vec![false; table.row_count()];
        for &row in &scanned.refused {
            is_refused[row] = true;
        }
        let (unnamed, mut session, mut heeded) = (table.default_session(), None, FxHashMap::default());
        scanned.runs.packed.numbers.reserve(24 * table.row_count());
        scanned.runs.packed.text.reserve(text.len() / 2);
        for (row, is_refused) in is_refused.into_iter().enumerate() {
            let cells = table.row(row);
            let outline = reader.outline(cells);
            let stamp = outline.time.map_or(Stamp::Missing, |time| stamp(time, &mut scanned.clock));
            let kind = match outline.meaning {
                _ if is_refused => continue,
                Meaning::Action(verb) => {
                    // Any event may be the first to name someone.
                    let heeds = || !identities.is_empty() || (self.interest.heeds)(&Name::new(verb));
                    let is_heeded = heeded.entry(verb.as_bytes()).or_insert_with(heeds);
                    if *is_heeded { Kind::Action } else { Kind::Passed }
                }
                Meaning::Change => Kind::Change,
                Meaning::Nothing => {
                    scanned.refuse(row, &Fault::NoAction, table, text);
                    continue;
                }
            };
            let name = outline.session.unwrap_or(unnamed);
            if session != Some(name) {
                session = Some(name);
                scanned.runs.begin(scanned.names.len()..scanned.names.len() + name.len());
                scanned.names.push_str(name);
            }
            let packed = &mut scanned.runs.packed;
            Kept { address: Address { block, row: row as u32 }, stamp, kind }.put(packed);
            match outline.meaning {
                Meaning::Action(verb) if kind == Kind::Action => {
                    packed.put_text(verb);
                    for_actions.put_cells(cells, packed);
                }
                Meaning::Change => for_changes.put_cells(cells, packed),
                Meaning::Action(_) | Meaning::Nothing => {}
            }
        }
    }

    /// For each column of `table` that is needed, its place in the file's. A block with an unread line has one more.
    fn places(&self, table: &Table, needed: &[bool]) -> Needed {
        let mut places = vec![None; needed.len()];
        for (place, name) in self.columns.iter().enumerate() {
            if let Some(column) = table.column(name.as_str()).filter(|&column| needed[column]) {
                places[column] = Some(place);
            }
        }
        Needed::new(places)
    }
}

impl Scanned {
    fn refuse(&mut self, row: usize, fault: &Fault, table: &Table, text: &str) {
        self.refused.push(row);
        self.diagnostics.extend(fault.report(table, text, row));
    }
}

/// A time that cannot be read by itself stays as it is written, until `clock` has seen the whole column.
#[inline]
fn stamp<'a>(time: &'a str, clock: &mut Clock) -> Stamp<'a> {
    if let Some(time) = clock::plain_seconds(time) {
        return Stamp::Read(time, Scale::Elapsed);
    }
    clock.note(time);
    Clock::default().read(time).map_or(Stamp::Written(time), |(time, scale)| Stamp::Read(time, scale))
}
