//! Search with learned weights. The rules say what is allowed, and the weights what is likely.
//!
//! Training uses these same items, features and moves, so it cannot drift from recognition. Stored weights are only
//! meaningful with the features that they were trained on: a change to those is a new version of the format.

mod context;
mod decoder;
mod history;
mod item;
mod moves;
mod naming;
mod ranking;
mod renaming;
mod tracks;
mod trend;

pub use context::{BEHIND, Context};
pub(crate) use decoder::{Decoder, Hypothesis, RETIRED};
pub(crate) use history::{History, Link, Step};
pub use item::{Item, Span};
pub use moves::{Move, Open, Scorer, Situation};
pub use naming::{MOST_NAMED, Portrait};
pub use ranking::{Candidate, best_first, log_sum};
pub(crate) use trend::Usual;

pub use crate::weights::{Edition, LevelWeights, Scale, Schema, Table, Weights};

/// How many of the events just before its own a player's reading takes as background, where players are read apart.
pub const OVERHEARD: usize = 4;

/// A feature: a digest of the number of its template and of its values.
macro_rules! digest {
    ($template:expr $(, $value:expr)*) => {{
        let digest = behaviorc_events::Key($template as u64);
        $(let digest = digest.and($value as u64);)*
        digest.0
    }};
}
use digest;

/// A small number that grows with the logarithm of `amount`.
fn magnitude(amount: u64) -> u32 {
    u64::BITS - amount.leading_zeros()
}

/// The same, for a span of time, from an eighth of a second up.
fn duration(time: behaviorc_events::Time) -> u32 {
    magnitude(time.micros().max(0) as u64 / 125_000)
}
