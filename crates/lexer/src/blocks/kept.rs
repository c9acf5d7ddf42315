//! What is kept of a row between reading it and recognizing its session.
//!
//! A record has the row's address, its time and its kind. If it is a heeded action, its verb follows. So do the cells
//! that such an action or a change of state needs, each as its column plus one and its text, and then a zero.

use behaviorc_events::Time;

use super::packed::{Cursor, Mark, Packed};
use crate::clock::{Scale, Stamp};
use crate::row::AnyRow;

/// Where a row is: its block's number, and its own number in that.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Address {
    pub block: u32,
    pub row: u32,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    /// An action that nothing heeds.
    Passed = 0,
    Action = 1,
    Change = 2,
}

/// The start of a record.
pub(super) struct Kept<'a> {
    pub address: Address,
    pub stamp: Stamp<'a>,
    pub kind: Kind,
}

/// The block, the row, the time, how the time is given, and the kind.
const FIXED: usize = 4 + 4 + 8 + 1 + 1;

impl<'a> Kept<'a> {
    #[inline]
    pub(super) fn put(&self, packed: &mut Packed) {
        let (time, form) = match self.stamp {
            Stamp::Read(time, Scale::Elapsed) => (time, 0),
            Stamp::Read(time, Scale::LocalDate) => (time, 1),
            Stamp::Read(time, Scale::ZonedDate) => (time, 2),
            Stamp::Read(time, Scale::TimeOfDay) => (time, 3),
            Stamp::Read(time, Scale::DateWithNoYear) => (time, 4),
            Stamp::Missing => (Time::ZERO, 5),
            Stamp::Written(_) => (Time::ZERO, 6),
        };
        let mut bytes = [0; FIXED];
        bytes[..4].copy_from_slice(&self.address.block.to_le_bytes());
        bytes[4..8].copy_from_slice(&self.address.row.to_le_bytes());
        bytes[8..16].copy_from_slice(&time.micros().to_le_bytes());
        (bytes[16], bytes[17]) = (form, self.kind as u8);
        packed.put_bytes(bytes);
        if let Stamp::Written(time) = self.stamp {
            packed.put_text(time);
        }
    }

    #[inline(always)]
    pub(super) fn take(cursor: &mut Cursor<'a>) -> Self {
        let [b0, b1, b2, b3, r0, r1, r2, r3, time @ .., form, kind] = cursor.bytes::<FIXED>();
        let address =
            Address { block: u32::from_le_bytes([b0, b1, b2, b3]), row: u32::from_le_bytes([r0, r1, r2, r3]) };
        let time = Time::from_micros(i64::from_le_bytes(time));
        let stamp = match form {
            0 => Stamp::Read(time, Scale::Elapsed),
            1 => Stamp::Read(time, Scale::LocalDate),
            2 => Stamp::Read(time, Scale::ZonedDate),
            3 => Stamp::Read(time, Scale::TimeOfDay),
            4 => Stamp::Read(time, Scale::DateWithNoYear),
            5 => Stamp::Missing,
            _ => Stamp::Written(cursor.text()),
        };
        let kind = match kind {
            0 => Kind::Passed,
            1 => Kind::Action,
            _ => Kind::Change,
        };
        Self { address, stamp, kind }
    }
}

/// The columns of a block that a kind of record needs, and their places among the file's.
pub(super) struct Needed {
    by_column: Vec<Option<usize>>,
    /// Each column that has a place, with that.
    listed: Vec<(usize, usize)>,
}

impl Needed {
    pub(super) fn new(by_column: Vec<Option<usize>>) -> Self {
        let listed = by_column.iter().enumerate().filter_map(|(column, &place)| Some((column, place?))).collect();
        Self { by_column, listed }
    }

    /// Ends a record with those cells of `row`.
    #[inline]
    pub(super) fn put_cells<'a>(&self, row: impl AnyRow<'a>, packed: &mut Packed) {
        let mut put = |place: Option<usize>, cell: Option<&str>| {
            if let (Some(place), Some(cell)) = (place, cell) {
                packed.put_number(place + 1);
                packed.put_text(cell);
            }
        };
        match row.listed() {
            Some(cells) => cells.for_each(|(column, cell)| put(self.by_column[column], Some(cell))),
            None => self.listed.iter().for_each(|&(column, place)| put(Some(place), row.cell(Some(column)))),
        }
        packed.put_number(0);
    }
}

/// The cells at the end of a record.
#[derive(Clone)]
pub(super) struct KeptCells<'a>(pub Cursor<'a>);

impl<'a> Iterator for KeptCells<'a> {
    type Item = (usize, &'a str);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        Some((self.0.number().checked_sub(1)?, self.0.text()))
    }
}

/// Each record from a cursor on: where it is, and its start.
pub(super) struct Records<'a>(pub Cursor<'a>);

impl<'a> Iterator for Records<'a> {
    type Item = (Mark, Kept<'a>);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let cursor = &mut self.0;
        if cursor.is_at_end() {
            return None;
        }
        let (at, kept) = (cursor.at, Kept::take(cursor));
        if kept.kind == Kind::Passed {
            return Some((at, kept));
        } else if kept.kind == Kind::Action {
            cursor.skip_text();
        }
        while cursor.number() != 0 {
            cursor.skip_text();
        }
        Some((at, kept))
    }
}
