//! Logs to events: decoding, the log formats, object state and the lexicon.
//!
//! Every format is read into a [`Table`], and [`Log`] makes sessions of that, so the formats cannot drift apart.
//!
//! Internal to behaviorc: depend on the `behaviorc` crate instead.

mod clock;
mod format;
mod lexicon;
mod log;
pub mod spreadsheet;
mod state;
mod table;
mod text;

pub use format::EXTENSIONS;
pub use lexicon::{Lexicon, Token};
pub use log::{Log, Options};
pub use table::Table;
pub use text::decode;
