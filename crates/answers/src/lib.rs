//! An analyst's answers from compiled sessions: a row for each instance, statistics of those, and who plays alike.
//!
//! Internal to behaviorc: depend on the `behaviorc` crate instead.

mod instances;
pub mod similar;
pub mod stats;
mod table;

pub use instances::{Compiled, Occurrence};
pub use table::{Cell, InstanceTable, Kind, Outline};
