//! Sorts records into numbered piles, in bounded memory. Rows are piled by session, and labels by block.

use std::io::{self, BufWriter, Write};

use rustc_hash::FxHashMap;

use super::Store;
use super::packed::{Mark, Packed, Runs};

/// Each pile keeps its records in the order in which they came.
pub(super) struct Piles<S> {
    /// The latest records of the piles that have had any since the last spill.
    held: FxHashMap<usize, Packed>,
    held_bytes: usize,
    most_held: usize,
    /// The earlier records.
    store: S,
    extents: Vec<Extent>,
}

/// Where one spill put one pile's records: its numbers, and then its text.
struct Extent {
    pile: usize,
    offset: u64,
    length: Mark,
}

/// What it costs to hold a pile, beside its records.
const OVERHEAD: usize = 128;

impl<S: Store> Piles<S> {
    /// Piles that move to a store whenever they have more than `most_held` bytes in memory.
    pub(super) fn new(most_held: usize) -> Self {
        Self { held: FxHashMap::default(), held_bytes: 0, most_held, store: S::default(), extents: Vec::new() }
    }

    /// Adds each run to the pile whose number `pile_of` gives.
    pub(super) fn add<K>(&mut self, runs: &Runs<K>, mut pile_of: impl FnMut(&K) -> usize) -> io::Result<()> {
        for (key, start, end) in runs.iter() {
            self.held.entry(pile_of(key)).or_default().append(&runs.packed, start, end);
        }
        self.held_bytes += runs.packed.numbers.len() + runs.packed.text.len();
        if self.held_bytes + OVERHEAD * self.held.len() > self.most_held { self.spill() } else { Ok(()) }
    }

    fn spill(&mut self) -> io::Result<()> {
        let mut offset = self.store.size();
        let mut store = BufWriter::with_capacity(128 << 10, &mut self.store);
        for (pile, packed) in self.held.drain() {
            store.write_all(&packed.numbers)?;
            store.write_all(packed.text.as_bytes())?;
            self.extents.push(Extent { pile, offset, length: packed.end() });
            offset += (packed.numbers.len() + packed.text.len()) as u64;
        }
        self.held_bytes = 0;
        store.flush()
    }

    /// Ends the adding. Only then can a pile be read.
    pub(super) fn finish(mut self) -> SortedPiles<S> {
        self.extents.sort_unstable_by_key(|extent| (extent.pile, extent.offset));
        SortedPiles(self)
    }
}

pub(super) struct SortedPiles<S>(Piles<S>);

impl<S: Store> SortedPiles<S> {
    /// The number of bytes in a pile.
    pub(super) fn size(&self, pile: usize) -> usize {
        let lengths = self.extents(pile).map(|extent| extent.length).chain(self.0.held.get(&pile).map(Packed::end));
        lengths.map(|length| length.numbers + length.text).sum()
    }

    /// A pile's records. They are gathered in `room` unless they are in memory.
    pub(super) fn read<'a>(&'a self, pile: usize, room: &'a mut Packed) -> io::Result<&'a Packed> {
        let held = self.0.held.get(&pile);
        if let (Some(held), None) = (held, self.extents(pile).next()) {
            return Ok(held);
        }
        room.clear();
        let mut bytes = Vec::new();
        for &Extent { offset, length, .. } in self.extents(pile) {
            bytes.resize(length.numbers + length.text, 0);
            self.0.store.read_at(offset, &mut bytes)?;
            let (numbers, text) = bytes.split_at(length.numbers);
            room.numbers.extend_from_slice(numbers);
            room.text.push_str(str::from_utf8(text).map_err(io::Error::other)?);
        }
        if let Some(held) = held {
            room.append(held, Mark::default(), held.end());
        }
        Ok(room)
    }

    fn extents(&self, pile: usize) -> impl Iterator<Item = &Extent> {
        let first = self.0.extents.partition_point(|extent| extent.pile < pile);
        self.0.extents[first..].iter().take_while(move |extent| extent.pile == pile)
    }
}
