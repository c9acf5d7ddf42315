//! An analyst's answers from compiled sessions: a row for each instance, statistics of those, and who plays alike.
//!
//! Internal to behaviorc: depend on the `behaviorc` crate instead.

mod instances;
pub mod similar;
pub mod stats;

pub use instances::{Compiled, InstanceTable, Occurrence};
