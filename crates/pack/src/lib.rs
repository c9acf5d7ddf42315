//! A pack's files to something that runs: its rules, its `pack.toml`, and whatever was learned.
//!
//! Internal to behaviorc: depend on the `behaviorc` crate instead.

mod files;
mod manifest;
mod pack;
mod stored;
mod test_file;

pub use files::{Disk, Files, unreadable};
pub use manifest::Samples;
pub use pack::{Pack, load_actions, load_symbols};
pub use stored::Stored;
pub use test_file::{Case, TestFile};
