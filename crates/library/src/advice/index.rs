//! The inverted index: for each cue, the moves that followed it.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::cues::Cue;

#[derive(Default)]
pub(super) struct Index(FxHashMap<u64, SmallVec<[Posting; 1]>>);

#[derive(Clone, Copy)]
pub(super) struct Posting {
    pub next: u32,
    pub count: u32,
    /// The last time that it did.
    pub spot: Spot,
}

/// An event of the library.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Spot {
    pub episode: u32,
    pub position: u32,
}

impl Index {
    pub(super) fn add(&mut self, cues: &[Cue], next: u32, spot: Spot) {
        for cue in cues {
            let postings = self.0.entry(cue.key).or_default();
            match postings.binary_search_by_key(&next, |posting| posting.next) {
                Ok(at) => postings[at] = Posting { next, count: postings[at].count.saturating_add(1), spot },
                Err(at) => postings.insert(at, Posting { next, count: 1, spot }),
            }
        }
    }

    /// In order of move.
    pub(super) fn get(&self, cue: &Cue) -> &[Posting] {
        self.0.get(&cue.key).map_or(&[], |postings| postings)
    }
}
