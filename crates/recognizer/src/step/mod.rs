//! How one instance moves through its rule. Every engine uses these steps; they differ only in who gets each event.

mod attempt;
mod thread;
mod totals;
mod track;

pub(crate) use self::thread::MOST_WAYS;
pub(crate) use self::totals::Totals;
pub(crate) use attempt::{Attempt, Effect};
pub(crate) use thread::{Running, Thread, binds_arguments, confirmed, forget, hold, ways_to_bind};
pub use track::Reason;
pub(crate) use track::{Progress, Resumed, Track};
