//! The first pass over a frame, which reads only the columns that matter.

use std::borrow::Cow;
use std::io;

use behaviorc_diagnostic::Diagnostic;

use super::gather::{Found, Halt};
use super::in_order::in_order;
use super::kept::Address;
use super::origin::Origin;
use super::record::{Recorded, Recorder, Rows};
use super::{Gathered, Interest, Sizes, Store};
use crate::Options;
use crate::clock::Stamp;
use crate::columns::{Cells, Frame, Leaf, Times};
use crate::mapping::Mapped;
use crate::meaning::RowReader;
use crate::row::AnyRow;
use crate::table::Table;

impl<'a, S: Store> Gathered<'a, S> {
    /// Reads `frame`. `None` if it is for [`Frame::log`], since something is wrong with it as a whole.
    pub fn of_frame(
        frame: &Frame,
        options: &'a Options,
        interest: &Interest,
        sizes: Sizes,
    ) -> io::Result<Option<Self>> {
        let (frame, options) = frame.suit(options);
        if frame.refusal(&options).is_some() {
            return Ok(None);
        }
        let mapped = Mapped::new(&options, frame.header());
        let standard = mapped.as_ref().map_or(frame.header(), |mapped| &mapped.table);
        let columns = standard.columns().to_vec();
        let scanner =
            Scanner::new(&frame, mapped.as_ref(), Recorder { options: &options, interest, columns: &columns });
        let (mut found, mut block) = (Found::new(frame.header().clone(), Vec::new(), sizes), 0);
        let consume = |_: &mut Table, recorded: io::Result<Option<Recorded>>| {
            block += 1;
            found.add(block - 1, recorded?.ok_or(Halt::MustBeReadWhole)?)
        };
        let produce = |room: &mut Table, piece| scanner.scan(piece, room);
        let ending = in_order(frame.pieces().len(), frame.blocks_in_memory(), Table::default, produce, consume);
        found.diagnostics = frame.warnings(&options, false);
        let found = found.finish(ending, &options)?;
        Ok(found.map(|found| Self { origin: Box::new(frame), options, columns, found }))
    }
}

struct Scanner<'a> {
    frame: &'a Frame,
    recorder: Recorder<'a>,
    /// The columns under behaviorc's names.
    standard: &'a Table,
    /// For each of those, the one of the frame's that it is, unless the mapping does more than rename them.
    sources: Option<Vec<usize>>,
    /// For each of the frame's columns, whether it is read.
    for_actions: Vec<bool>,
    /// The same, for a piece that has a change of state, to which any column may give an attribute.
    for_changes: Vec<bool>,
}

impl<'a> Scanner<'a> {
    fn new(frame: &'a Frame, mapped: Option<&'a Mapped>, recorder: Recorder<'a>) -> Self {
        let (count, reader) = (frame.header().columns().len(), RowReader::new(recorder.columns, recorder.options));
        let either = |one: &[bool], other: &[bool]| one.iter().zip(other).map(|(one, other)| one | other).collect();
        let for_actions: Vec<bool> =
            either(&reader.columns_for_outline(), &reader.columns_for_actions(&recorder.fields()));
        let for_changes: Vec<bool> = either(&for_actions, &reader.columns_for_changes());
        match mapped {
            Some(mapped) => Self {
                standard: &mapped.table,
                sources: mapped.renamed_from(),
                for_actions: mapped.sources_of(&for_actions, count),
                for_changes: mapped.sources_of(&for_changes, count),
                frame,
                recorder,
            },
            None => {
                let sources = Some((0..count).collect());
                Self { standard: frame.header(), sources, for_actions, for_changes, frame, recorder }
            }
        }
    }

    /// `None` if the piece shows that the frame must be read whole.
    fn scan(&self, piece: usize, room: &mut Table) -> io::Result<Option<Recorded>> {
        match self.record(piece, &self.for_actions, room)? {
            Some(recorded) if recorded.has_changes && self.for_changes != self.for_actions => {
                self.record(piece, &self.for_changes, room)
            }
            recorded => Ok(recorded),
        }
    }

    fn record(&self, piece: usize, is_read: &[bool], room: &mut Table) -> io::Result<Option<Recorded>> {
        let leaves = self.frame.leaves(piece, Some(is_read))?;
        let Some(sources) = self.sources.as_ref().filter(|_| self.standard.column("action").is_some()) else {
            room.clone_from(self.frame.header());
            self.frame.add_rows(piece, &leaves, room, None);
            return Ok(self.recorder.record_table(room, piece as u32));
        };
        let mut leaves: Vec<Option<&Leaf>> = sources.iter().map(|&source| leaves[source].as_ref()).collect();
        let time = self.standard.column("time");
        let times = time.and_then(|column| Times::of(leaves[column]?));
        if let (Some(column), Some(_)) = (time, &times) {
            leaves[column] = None;
        }
        let columns = leaves.into_iter().map(|leaf| leaf.map(Cells::of)).collect();
        let rows = Columns {
            header: self.standard,
            count: self.frame.pieces()[piece].rows,
            columns,
            times,
            action: self.standard.column("action"),
        };
        let mut recorded = Recorded::default();
        self.recorder.record(&rows, piece as u32, &mut recorded);
        Ok(Some(recorded))
    }
}

/// A piece under behaviorc's names, still in the arrays that it came in.
struct Columns<'a> {
    header: &'a Table,
    count: usize,
    /// `None` for one that was not read, and for the time if that is in `times`.
    columns: Vec<Option<Cells>>,
    times: Option<Times>,
    /// The column of the verbs.
    action: Option<usize>,
}

impl Rows for Columns<'_> {
    fn count(&self) -> usize {
        self.count
    }

    fn header(&self) -> &Table {
        self.header
    }

    #[inline(always)]
    fn row(&self, row: usize) -> impl AnyRow<'_> {
        Across { columns: &self.columns, row }
    }

    #[inline(always)]
    fn verb_number(&self, row: usize) -> Option<usize> {
        self.columns[self.action?].as_ref()?.key(row)
    }

    #[inline(always)]
    fn unwritten_time(&self, row: usize) -> Stamp<'static> {
        self.times.as_ref().map_or(Stamp::Missing, |times| times.stamp(row))
    }
}

#[derive(Clone, Copy)]
struct Across<'a> {
    columns: &'a [Option<Cells>],
    row: usize,
}

impl<'a> AnyRow<'a> for Across<'a> {
    #[inline(always)]
    fn cell(self, column: Option<usize>) -> Option<&'a str> {
        self.columns[column?].as_ref()?.get(self.row)
    }
}

impl Origin for Frame {
    fn size(&self) -> u64 {
        Frame::size(self)
    }

    fn rows(&self) -> Vec<usize> {
        self.pieces().iter().map(|piece| piece.rows).collect()
    }

    fn blocks_in_memory(&self) -> usize {
        2
    }

    fn read<'a>(&self, block: usize, _: &'a mut Vec<u8>, table: &mut Table) -> io::Result<Cow<'a, str>> {
        let mut text = String::new();
        table.clone_from(self.header());
        self.add_rows(block, &self.leaves(block, None)?, table, Some(&mut text));
        Ok(Cow::Owned(text))
    }

    fn line(&self, address: Address) -> usize {
        self.line(address.block as usize, address.row as usize)
    }

    fn locate(&self, diagnostics: &mut [Diagnostic]) {
        Frame::locate(self, diagnostics);
    }
}
