//! What can go wrong.

use std::fmt;

use behaviorc_diagnostic::Diagnostic;

/// Every mistake found in a pack, a library, a saved recognizer, or the guards given. It displays them all, each with its place.
#[derive(Clone, Debug)]
pub struct Error(pub(crate) Vec<Diagnostic>);

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.iter().map(Diagnostic::to_string).collect::<Vec<_>>().join("\n"))
    }
}

impl std::error::Error for Error {}
