//! The language server of `behaviorc lsp`.
//!
//! One thread reads the editor's messages, and answers each request from the pack's symbols, which take only parsing.
//! Another, the `checker`, loads the pack as `check` does and tries it on its sample logs, and drops that work at the
//! next edit.
//!
//! Internal to behaviorc: depend on the `behaviorc` crate instead.

mod checker;
mod completion;
mod diagnostics;
mod documents;
mod editing;
mod navigation;
mod positions;
mod publisher;
mod samples;
mod server;
mod wire;

pub use samples::Logs;
pub use server::serve;
