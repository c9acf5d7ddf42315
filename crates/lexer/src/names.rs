//! Makes the names that cells spell, so that events share their text.

use std::hash::BuildHasher;

use behaviorc_events::{Interner, Name};
use rustc_hash::FxBuildHasher;

/// Few enough for the names to stay in the processor's cache.
const SLOTS: usize = 1024;

pub(crate) enum Names {
    /// One name for each spelling, for events that are all kept.
    All(Interner),
    /// For events that come and go: the last name whose spelling's hash led to each slot, with that hash. Names compare
    /// by their digests, so making one twice only costs time.
    Recent(Vec<Option<(u64, Name)>>),
}

impl Names {
    pub(crate) fn all() -> Self {
        Self::All(Interner::default())
    }

    pub(crate) fn recent() -> Self {
        Self::Recent(vec![None; SLOTS])
    }

    /// The name spelled `text`, as by [`Name::new`].
    #[inline]
    pub(crate) fn get(&mut self, text: &str) -> Name {
        let slots = match self {
            Self::All(interner) => return interner.name(text),
            Self::Recent(slots) => slots,
        };
        let hash = FxBuildHasher.hash_one(text.as_bytes());
        match &mut slots[hash as usize % SLOTS] {
            Some((known, name)) if *known == hash && name.as_str() == text => name.clone(),
            Some((known, name)) => {
                *known = hash;
                name.set(text);
                name.clone()
            }
            slot => slot.insert((hash, Name::new(text))).1.clone(),
        }
    }
}
