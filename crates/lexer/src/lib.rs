//! Logs to events: decoding, the log formats, object state and the lexicon.
//!
//! Every format is read into a [`Table`], and [`Log`] makes sessions of that, so the formats cannot drift apart.
//! `blocks` plays a large table without holding it, `columns` reads Arrow's arrays, and `LineReader` follows a stream, by the same rules.
//!
//! Internal to behaviorc: depend on the `behaviorc` crate instead.

// What only the readers of files use is dead without them.
#![cfg_attr(not(feature = "formats"), allow(dead_code, unused_imports))]

pub mod acts;
#[cfg(feature = "formats")]
pub mod blocks;
mod clock;
#[cfg(feature = "formats")]
pub mod columns;
mod fault;
#[cfg(feature = "formats")]
mod format;
mod lexicon;
pub mod limits;
mod log;
mod mapping;
mod meaning;
#[cfg(feature = "formats")]
mod members;
mod names;
mod roster;
mod row;
#[cfg(feature = "formats")]
mod session_names;
pub mod spreadsheet;
mod state;
#[cfg(feature = "formats")]
mod stream;
mod table;
mod text;

pub use clock::{Order, TimeFormat};
#[cfg(feature = "formats")]
pub use clock::{SessionClock, Verdict};
#[cfg(feature = "formats")]
pub use format::{EXTENSIONS, Editor, Part, Survey, too_long};
pub use lexicon::{Lexicon, Token};
pub use log::Log;
pub use mapping::{COMPILED_SESSION, Expression, LinePattern, Options};
pub use roster::Roster;
#[cfg(feature = "formats")]
pub use session_names::SessionNames;
pub use state::Tracker;
#[cfg(feature = "formats")]
pub use stream::{Content, Entry, LineReader};
pub use table::Table;
pub use text::decode;
