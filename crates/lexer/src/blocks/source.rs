//! A CSV file as blocks of whole lines, which can be read in any order, and more than once.

use std::borrow::Cow;
use std::io::{self, Read};
use std::ops::Range;
use std::sync::Arc;

use memchr::memchr2;
use xxhash_rust::xxh3::xxh3_64;

use super::Store;
use super::kept::Address;
use super::origin::{Origin, Room};
use crate::format::{Ending, Head, gzip, length_of_lines};
use crate::text::decode_lines;
use crate::{Options, Table, limits};

/// The file, unpacked, and its header.
pub(super) struct Source<S> {
    store: Arc<S>,
    pub head: Head,
    /// The blocks, by number, once they have been scanned. One whose lines became part of a later one is `None`.
    pub blocks: Vec<Option<Block>>,
}

/// What the first pass learns of a block, for those who read it again.
#[derive(Clone)]
pub(super) struct Block {
    pub bytes: Range<u64>,
    pub ending: Ending,
    pub digest: u64,
    /// How many lines of the file come before it.
    pub lines_before: usize,
    pub rows: usize,
    /// Whether each of its lines is a [verbatim](Table::verbatim) row.
    pub is_verbatim: bool,
}

/// The header of the file in `store`, which may be compressed.
pub(super) fn head(file: &str, store: &impl Store, options: &Options) -> Option<Head> {
    let mut start = Vec::with_capacity(Head::LONGEST);
    store.reader(0).take(Head::LONGEST as u64).read_to_end(&mut start).ok()?;
    if gzip::is_packed(&start) {
        start.clear();
        gzip::unpacker(store.reader(0)).take(Head::LONGEST as u64).read_to_end(&mut start).ok()?;
    }
    Head::read(file, &start, options)
}

impl<S: Store> Source<S> {
    /// `None` if it is not a table, or cannot be unpacked.
    pub(super) fn open(file: &str, store: Arc<S>, options: &Options) -> io::Result<Option<Self>> {
        let Some(head) = head(file, &*store, options) else { return Ok(None) };
        let mut magic = [0; 2];
        store.read_at(0, &mut magic)?;
        if !gzip::is_packed(&magic) {
            return Ok(Some(Self { store, head, blocks: Vec::new() }));
        }
        let (mut unpacker, mut unpacked) = (gzip::unpacker(store.reader(0)), S::default());
        let mut bytes = vec![0; 64 << 10];
        while unpacked.size() <= limits::UNPACKED {
            match unpacker.read(&mut bytes) {
                Ok(0) => return Ok(Some(Self { store: Arc::new(unpacked), head, blocks: Vec::new() })),
                Ok(length) => unpacked.write_all(&bytes[..length])?,
                Err(_) => break,
            }
        }
        Ok(None)
    }

    /// The first byte of the rows, a line's start about every `step` bytes after it, and the file's size. `None` if a
    /// line is too long.
    pub(super) fn cuts(&self, step: usize) -> io::Result<Option<Vec<u64>>> {
        let (mut cut, size) = (self.head.bytes as u64, self.store.size());
        let mut cuts = vec![cut];
        while cut < size {
            let Some(next) = self.next_line(cut + step as u64)? else { return Ok(None) };
            cut = next;
            cuts.push(cut);
        }
        Ok(Some(cuts))
    }

    /// The byte after the first line end from `offset` on, or the file's size.
    fn next_line(&self, offset: u64) -> io::Result<Option<u64>> {
        let mut bytes = Vec::new();
        for length in [512, 32 << 10, limits::LINE + 2] {
            let left = self.store.size().saturating_sub(offset);
            bytes.resize(left.min(length as u64) as usize, 0);
            self.store.read_at(offset, &mut bytes)?;
            // A `\r` at the very end may be half of a line end.
            if memchr2(b'\n', b'\r', &bytes).is_some_and(|end| end + 1 < bytes.len()) {
                return Ok(Some(offset + length_of_lines(&bytes, 1) as u64));
            } else if left <= length as u64 {
                return Ok(Some(self.store.size()));
            }
        }
        Ok(None)
    }

    /// These bytes of the file, read into `room`.
    pub(super) fn bytes<'a>(&self, range: &Range<u64>, room: &'a mut Vec<u8>) -> io::Result<&'a [u8]> {
        room.resize((range.end - range.start) as usize, 0);
        self.store.read_at(range.start, room)?;
        Ok(room)
    }

    /// The text of a block that has been read before.
    fn text<'a>(&self, block: &Block, room: &'a mut Vec<u8>) -> io::Result<Cow<'a, str>> {
        let bytes = self.bytes(&block.bytes, room)?;
        let text = decode_lines(bytes).filter(|_| xxh3_64(bytes) == block.digest);
        text.ok_or_else(|| io::Error::other("it changed while it was being read"))
    }
}

impl<S: Store> Origin for Source<S> {
    fn size(&self) -> u64 {
        self.store.size()
    }

    fn rows(&self) -> Vec<usize> {
        self.blocks.iter().map(|block| block.as_ref().map_or(0, |block| block.rows)).collect()
    }

    fn blocks_in_memory(&self) -> usize {
        16
    }

    fn read<'a>(&self, block: usize, room: &'a mut Vec<u8>, table: &mut Table) -> io::Result<Cow<'a, str>> {
        let Some(block) = &self.blocks[block] else {
            table.clear();
            return Ok(Cow::Borrowed(""));
        };
        let text = self.text(block, room)?;
        self.head.read_rows(&text, block.ending, table, &mut Vec::new());
        table.shift(0, block.lines_before, &mut []);
        Ok(text)
    }

    fn verbatim<'a>(&self, block: usize, room: &'a mut Vec<u8>) -> io::Result<Option<Cow<'a, str>>> {
        match &self.blocks[block] {
            Some(block) if block.is_verbatim => self.text(block, room).map(Some),
            _ => Ok(None),
        }
    }

    fn line(&self, address: Address) -> usize {
        let (block, row, mut room) = (address.block as usize, address.row as usize, Room::default());
        match &self.blocks[block] {
            Some(block) if block.is_verbatim => block.lines_before + row + 1,
            _ => self.read(block, &mut room.bytes, &mut room.table).map_or(0, |_| room.table.line(row)),
        }
    }
}
