//! The first pass over a CSV file.

use std::borrow::Cow;
use std::io;
use std::ops::Range;
use std::sync::Arc;

use behaviorc_diagnostic::Diagnostic;
use xxhash_rust::xxh3::xxh3_64;

use super::gather::{Found, Halt};
use super::in_order::in_order;
use super::origin::{Origin, Room};
use super::record::{Recorded, Recorder};
use super::source::{Block, Source};
use super::{Gathered, Interest, Sizes, Store};
use crate::format::{Ending, length_of_lines};
use crate::mapping::Mapped;
use crate::text::decode_lines;
use crate::{Options, limits};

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
        let Some(mut source) = Source::open(file, store, options)? else { return Ok(None) };
        let Some(cuts) = source.cuts(sizes.block)? else { return Ok(None) };
        let head = &source.head;
        let mapped = Mapped::new(options, &head.table);
        let columns = mapped.as_ref().map_or(&head.table, |mapped| &mapped.table).columns().to_vec();
        let (mut found, mut blocks) = (Found::new(head.table.clone(), head.diagnostics.clone(), sizes), Vec::new());
        let scanner = Scanner { source: &source, recorder: Recorder { options, interest, columns: &columns } };
        let ending = scanner.scan_all(&cuts, &mut found, &mut blocks);
        source.blocks = blocks;
        let (origin, found) = (Box::new(source), found.finish(ending, options)?);
        Ok(found.map(|found| Self { origin, options: Cow::Borrowed(options), columns, found }))
    }
}

/// Scans the blocks of one file, on any thread.
struct Scanner<'a, S> {
    source: &'a Source<S>,
    recorder: Recorder<'a>,
}

/// What one block holds. Its lines are numbered from 1, since those before it may not have been counted yet.
struct Scanned {
    block: Block,
    /// The byte after its last whole row, and the number of lines up to there.
    end: u64,
    lines: usize,
    recorded: Recorded,
    diagnostics: Vec<Diagnostic>,
}

impl<S: Store> Scanner<'_, S> {
    /// Scans the blocks between `cuts`, on every thread.
    ///
    /// A cut may fall inside a quoted cell. Then the block before it stops short of that row, and the block after it
    /// has been scanned from a wrong start, so it is scanned again from the right one.
    fn scan_all(&self, cuts: &[u64], found: &mut Found<S>, blocks: &mut Vec<Option<Block>>) -> Result<(), Halt> {
        // The byte after the last row, and the number of lines up to there.
        let (mut end, mut lines) = (self.source.head.bytes as u64, self.source.head.lines);
        // How many bytes the last scan left unread. The next waits for twice as many, or a quote that is never closed
        // would have the rest of the file scanned once for each block.
        let mut left_over = 0;
        let produce = |room: &mut Room, number: usize| self.scan(cuts[number]..cuts[number + 1], number, room);
        let consume = |room: &mut Room, mut scanned: io::Result<Option<Scanned>>| {
            let number = blocks.len();
            let range = end..cuts[number + 1];
            if range.end - range.start < 2 * left_over && range.end < self.source.size() {
                blocks.push(None);
                return Ok(());
            }
            if range.start != cuts[number] {
                scanned = self.scan(range.clone(), number, room);
            }
            let mut scanned = scanned?.ok_or(Halt::MustBeReadWhole)?;
            found.add(number as u32, scanned.recorded)?;
            for place in scanned.diagnostics.iter_mut().filter_map(|diagnostic| diagnostic.place.as_mut()) {
                place.line += lines;
            }
            found.diagnostics.append(&mut scanned.diagnostics);
            blocks.push(Some(Block { lines_before: lines, ..scanned.block }));
            (end, lines) = (scanned.end, lines + scanned.lines);
            left_over = range.end - end;
            Ok(())
        };
        in_order(cuts.len() - 1, self.source.blocks_in_memory(), Room::default, produce, consume)
    }

    /// Scans these bytes as the block `number`. `None` if they show that the file must be read whole.
    fn scan(&self, range: Range<u64>, number: usize, room: &mut Room) -> io::Result<Option<Scanned>> {
        let (Ok(number), Ok(_)) = (u32::try_from(number), u32::try_from(range.end - range.start)) else {
            return Ok(None);
        };
        self.source.bytes(&range, &mut room.bytes)?;
        let ending = if range.end == self.source.size() { Ending::File } else { Ending::Line };
        Ok(self.scan_bytes(range, ending, number, room))
    }

    fn scan_bytes(&self, range: Range<u64>, ending: Ending, number: u32, room: &mut Room) -> Option<Scanned> {
        let Room { bytes, table } = room;
        let text = decode_lines(bytes)?;
        if text.len() > limits::LINE && text.split('\n').any(|line| line.len() > limits::LINE) {
            return None;
        }
        let mut diagnostics = Vec::new();
        let stop = self.source.head.read_rows(&text, ending, table, &mut diagnostics);
        if table.overflow().is_some() {
            return None;
        }
        let (rows, lines, is_read_to_end) = (table.row_count(), stop.line - 1, stop.byte >= text.len());
        let is_verbatim = is_read_to_end && rows == lines && table.is_verbatim();
        Some(Scanned {
            end: if is_read_to_end { range.end } else { range.start + length_of_lines(bytes, lines) as u64 },
            block: Block { bytes: range, ending, digest: xxh3_64(bytes), lines_before: 0, rows, is_verbatim },
            lines,
            recorded: self.recorder.record_table(table, number)?,
            diagnostics,
        })
    }
}
