//! What can go wrong.

use std::fmt;

use behaviorc_diagnostic as inner;

/// Every mistake found in a pack, a library, a saved recognizer, or the guards given. It displays them all, each with its place.
#[derive(Clone, Debug)]
pub struct Error(pub(crate) Vec<inner::Diagnostic>);

impl Error {
    /// Each mistake, and each warning that was found along with them.
    pub fn diagnostics(&self) -> impl Iterator<Item = Diagnostic<'_>> {
        self.0.iter().map(Diagnostic)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n"))
    }
}

impl std::error::Error for Error {}

/// One error or warning. It displays with its place and its hints.
#[derive(Clone, Copy, Debug)]
pub struct Diagnostic<'a>(pub(crate) &'a inner::Diagnostic);

impl<'a> Diagnostic<'a> {
    /// If not, it is a warning.
    pub fn is_error(&self) -> bool {
        self.0.is_error()
    }

    /// The cause, in one line.
    pub fn message(&self) -> &'a str {
        &self.0.message
    }

    /// The file that it is in.
    pub fn file(&self) -> Option<&'a str> {
        self.0.place.as_ref().map(|place| place.file.as_str())
    }

    /// Its line and its column there, each from 1. Columns count characters.
    pub fn position(&self) -> Option<(usize, usize)> {
        self.0.place.as_ref().filter(|place| place.line > 0).map(|place| (place.line, place.column()))
    }

    /// What to do about it.
    pub fn hints(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.0.hints.iter().map(String::as_str)
    }
}

impl fmt::Display for Diagnostic<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
