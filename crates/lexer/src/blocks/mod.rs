//! Plays the sessions of a table of any size, which may be mixed, in little memory and on every thread.
//!
//! The table is cut into *blocks*: whole lines of a CSV file, or the pieces of a [frame](crate::columns::Frame).
//!
//! 1. [`Gathered`] keeps of each row a *record*: where the row is, its time, and those cells that matter. Records go to
//!    a *pile* for their session, and piles that outgrow memory go to a store.
//! 2. [`Gathered::label`] plays each session's records as events. Any labels go to a pile for each block.
//! 3. [`Labelled::write`] reads each block again, and gives its rows with their labels.
//!
//! What a row means is not decided here. That is in `meaning`, `clock` and `fault`, which [`Log`](crate::Log) uses too.

mod frame;
mod gather;
mod in_order;
mod kept;
mod labelled;
mod labels;
mod origin;
mod packed;
mod piles;
mod record;
mod replay;
mod scan;
mod source;
mod store;

use behaviorc_events::{Key, Name};

pub use self::gather::Gathered;
pub use self::labelled::Labelled;
pub use self::replay::{Replay, Step};
pub use self::store::Store;
use crate::Options;
use crate::format::gzip;

/// Whether `file`, which is in `store`, starts as a table, and is large enough to be worth reading in blocks.
pub fn suits(file: &str, store: &impl Store, options: &Options) -> bool {
    let mut magic = [0; 2];
    let is_packed = store.read_at(0, &mut magic).is_ok() && gzip::is_packed(&magic);
    let least = if is_packed { 64 << 10 } else { 256 << 10 };
    store.size() > least && source::head(file, store, options).is_some()
}

/// What matters to whoever labels the events.
pub struct Interest<'a> {
    /// Whether events with this verb do.
    pub heeds: &'a (dyn Fn(&Name) -> bool + Sync),
    /// The fields that do.
    pub fields: &'a [Key],
}

/// How much is in memory at once, in bytes. No result depends on it.
#[derive(Clone, Copy, Debug)]
pub struct Sizes {
    /// Of a block. A small one stays in the processor's cache.
    pub block: usize,
    /// Of the records, and of the labels, before they go to a store.
    pub held: usize,
}

impl Default for Sizes {
    fn default() -> Self {
        Self { block: 64 << 10, held: 8 << 20 }
    }
}
