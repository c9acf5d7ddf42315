//! The rows of one block become records for their sessions.

use behaviorc_events::{Key, Name};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Interest;
use super::kept::{Address, Kept, Kind, Needed};
use super::packed::Runs;
use crate::clock::{self, Clock, Scale, Stamp};
use crate::fault::Fault;
use crate::mapping::Mapped;
use crate::meaning::{Meaning, RowReader};
use crate::row::AnyRow;
use crate::{Options, Table};

/// Records the blocks of one table, on any thread.
pub(super) struct Recorder<'a> {
    pub options: &'a Options,
    pub interest: &'a Interest<'a>,
    /// The columns under behaviorc's names, to which the records' cells refer.
    pub columns: &'a [Name],
}

/// What one block holds.
#[derive(Default)]
pub(super) struct Recorded {
    pub rows: usize,
    /// The records. A run's pile is the number of its session in `sessions`.
    pub runs: Runs<usize>,
    pub sessions: Names,
    pub has_changes: bool,
    pub clock: Clock,
    /// Whether its times were left as seconds, since none fits the format that was given.
    pub is_format_unused: bool,
    /// The members of JSON in its cells that were asked for.
    pub members: Vec<Name>,
    /// The rows that could not be split into cells.
    pub unread: Vec<usize>,
    /// The others that are refused.
    pub faults: Vec<(usize, Fault)>,
}

/// Names, end to end.
#[derive(Default)]
pub(super) struct Names {
    text: String,
    ends: Vec<usize>,
}

impl Names {
    pub(super) fn iter(&self) -> impl Iterator<Item = &str> {
        [0].iter().chain(&self.ends).zip(&self.ends).map(|(&start, &end)| &self.text[start..end])
    }
}

/// A block's rows, under behaviorc's names.
pub(super) trait Rows {
    fn count(&self) -> usize;

    /// Its name and its columns.
    fn header(&self) -> &Table;

    fn row(&self, row: usize) -> impl AnyRow<'_>;

    /// A number that only the rows with this one's `action` have, if that is at hand.
    fn verb_number(&self, _row: usize) -> Option<usize> {
        None
    }

    /// The time of a row whose `time` cell is empty.
    fn unwritten_time(&self, _row: usize) -> Stamp<'static> {
        Stamp::Missing
    }
}

impl Rows for Table {
    fn count(&self) -> usize {
        self.row_count()
    }

    fn header(&self) -> &Table {
        self
    }

    #[inline(always)]
    fn row(&self, row: usize) -> impl AnyRow<'_> {
        Table::row(self, row)
    }
}

impl Recorder<'_> {
    /// The fields that an action's record keeps.
    pub(super) fn fields(&self) -> Vec<Key> {
        let named = self.options.identities.iter().flat_map(|(field, id)| [field.key(), id.key()]);
        self.interest.fields.iter().copied().chain(named).collect()
    }

    /// Records `table`, which has the game's own columns. `None` if it shows that the whole must be read at once.
    pub(super) fn record_table(&self, table: &Table, block: u32) -> Option<Recorded> {
        let mapped = self.options.apply(table);
        let standard = mapped.as_ref().map_or(table, |mapped| &mapped.table);
        // Where there is no `action`, a row with no text has to be judged with all the others.
        let (action, said) = (standard.column("action"), standard.column("text"));
        if action.is_none() && (0..table.row_count()).any(|row| standard.cell(row, said).is_none()) {
            return None;
        }
        let misfits = mapped.iter().flat_map(|mapped| &mapped.misfits);
        let mut recorded = Recorded {
            is_format_unused: mapped.as_ref().is_some_and(|mapped| mapped.is_format_unused),
            members: mapped.iter().flat_map(Mapped::members).cloned().collect(),
            unread: (0..table.row_count()).filter(|&row| table.is_refused(row)).collect(),
            faults: misfits.map(|(row, time)| (*row, Fault::Misfit(time.clone()))).collect(),
            ..Recorded::default()
        };
        self.record(standard, block, &mut recorded);
        Some(recorded)
    }

    /// Makes a record of each row that `recorded` has not refused already.
    #[inline(never)]
    pub(super) fn record(&self, rows: &impl Rows, block: u32, recorded: &mut Recorded) {
        let header = rows.header();
        let reader = RowReader::new(header.columns(), self.options);
        let for_actions = self.places(header, &reader.columns_for_actions(&self.fields()));
        let for_changes = self.places(header, &reader.columns_for_changes());
        let mut is_refused = vec![false; rows.count()];
        for row in recorded.unread.iter().copied().chain(recorded.faults.iter().map(|&(row, _)| row)) {
            is_refused[row] = true;
        }
        let mut sessions = IndexSet::<&str, FxBuildHasher>::default();
        let (unnamed, mut session) = (header.default_session(), None);
        let (mut kinds, mut kinds_by_text) = ([None; 256], FxHashMap::default());
        recorded.rows = rows.count();
        recorded.runs.packed.numbers.reserve(24 * rows.count());
        recorded.runs.packed.text.reserve(16 * rows.count());
        for (row, is_refused) in is_refused.into_iter().enumerate() {
            let cells = rows.row(row);
            let outline = reader.outline(cells);
            let stamp = match outline.time {
                Some(time) => stamp(time, &mut recorded.clock),
                None => rows.unwritten_time(row),
            };
            let kind = match outline.meaning {
                _ if is_refused => continue,
                Meaning::Action(verb) => {
                    let known = rows.verb_number(row).and_then(|number| kinds.get_mut(number));
                    match known {
                        Some(known) => *known.get_or_insert_with(|| self.kind(verb)),
                        None => *kinds_by_text.entry(verb.as_bytes()).or_insert_with(|| self.kind(verb)),
                    }
                }
                Meaning::Change => Kind::Change,
                Meaning::Nothing => {
                    recorded.faults.push((row, Fault::NoAction));
                    continue;
                }
            };
            let name = outline.session.unwrap_or(unnamed);
            // Cells from a dictionary are the same text in the same place.
            if !session.is_some_and(|last: &str| std::ptr::eq(last, name) || last == name) {
                session = Some(name);
                recorded.runs.begin(sessions.insert_full(name).0);
            }
            let packed = &mut recorded.runs.packed;
            Kept { address: Address { block, row: row as u32 }, stamp, kind }.put(packed);
            match outline.meaning {
                Meaning::Action(verb) if kind == Kind::Action => {
                    packed.put_text(verb);
                    for_actions.put_cells(cells, packed);
                }
                Meaning::Change => {
                    recorded.has_changes = true;
                    for_changes.put_cells(cells, packed);
                }
                Meaning::Action(_) | Meaning::Nothing => {}
            }
        }
        for name in sessions {
            recorded.sessions.text.push_str(name);
            recorded.sessions.ends.push(recorded.sessions.text.len());
        }
    }

    /// That of an action's record.
    fn kind(&self, verb: &str) -> Kind {
        // Any event may be the first to name someone.
        if !self.options.identities.is_empty() || (self.interest.heeds)(&Name::new(verb)) {
            Kind::Action
        } else {
            Kind::Passed
        }
    }

    /// For each column of `table` that is needed, its place in the whole's. A block with an unread line has one more.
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

/// A time that cannot be read by itself stays as it is written, until `clock` has seen the whole column.
#[inline]
fn stamp<'a>(time: &'a str, clock: &mut Clock) -> Stamp<'a> {
    if let Some(time) = clock::plain_seconds(time) {
        return Stamp::Read(time, Scale::Elapsed);
    }
    clock.note(time);
    Clock::default().read(time).map_or(Stamp::Written(time), |(time, scale)| Stamp::Read(time, scale))
}
