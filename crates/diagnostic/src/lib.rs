//! Errors and warnings as data, for packs and logs alike. Only the command line draws them.
//!
//! Internal to behaviorc: depend on the `behaviorc` crate instead.

mod interrupt;

use std::fmt;
use std::ops::Range;

pub use interrupt::Interrupt;

/// Something wrong with a user's file, with what is needed to find and mend it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// Whether the result can still be trusted.
    pub severity: Severity,
    /// The cause, in one line.
    pub message: String,
    /// Where it is.
    pub place: Option<Place>,
    /// Other places that take part, each with its role.
    pub related: Vec<(Place, String)>,
    /// What to do about it.
    pub hints: Vec<String>,
    /// The edit that a hint asks for, if an editor could make it.
    pub fix: Option<Box<Fix>>,
}

/// An edit at a [`Diagnostic`]'s place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fix {
    /// Puts this name in place of the one there.
    Respell(String),
    /// Adds this text just after it.
    Append(String),
    /// Adds this statement before the one that it is in.
    Declare(String),
    /// Takes out the statement that it is in.
    Remove,
}

/// How bad a [`Diagnostic`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    /// The result stands, but may not be what was meant.
    Warning,
    /// The input is refused, in whole or in part.
    Error,
}

impl Diagnostic {
    /// An error with no place yet.
    pub fn error(message: impl Into<String>) -> Self {
        Self {
            severity: Severity::Error,
            message: message.into(),
            place: None,
            related: Vec::new(),
            hints: Vec::new(),
            fix: None,
        }
    }

    /// A warning with no place yet.
    pub fn warning(message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(message) }
    }

    /// Sets the place.
    pub fn at(mut self, place: Place) -> Self {
        self.place = Some(place);
        self
    }

    /// Adds a second place, and says what it has to do with the first.
    pub fn see(mut self, place: Place, role: impl Into<String>) -> Self {
        self.related.push((place, role.into()));
        self
    }

    /// Adds advice.
    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hints.push(hint.into());
        self
    }

    /// Offers `fix`, unless it has one already.
    pub fn or_fix(mut self, fix: Fix) -> Self {
        self.fix.get_or_insert_with(|| fix.into());
        self
    }

    /// Suggests the known name that `name` most resembles, or gives `otherwise` as the hint.
    pub fn suggest<'a>(self, name: &str, known: impl IntoIterator<Item = &'a str>, otherwise: &str) -> Self {
        match closest(name, known) {
            Some(near) => self.hint(format!("did you mean `{near}`?")).or_fix(Fix::Respell(near.to_owned())),
            None => self.hint(otherwise),
        }
    }

    /// Whether this is an error and not a warning.
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(place) = &self.place {
            write!(f, "{place}: ")?;
        }
        write!(f, "{}: {}", if self.is_error() { "error" } else { "warning" }, self.message)?;
        self.hints.iter().try_for_each(|hint| write!(f, "\n  hint: {hint}"))
    }
}

/// A file, or part of one of its lines. It carries the line, so drawing it needs no file system.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    /// The file, as the user named it.
    pub file: String,
    /// The line, from 1; 0 for the file as a whole.
    pub line: usize,
    /// The line's text, if it is known.
    pub source: String,
    /// The bytes of `source` to point at.
    pub span: Range<usize>,
}

impl Place {
    /// A whole file.
    pub fn file(file: &str) -> Self {
        Self::line(file, 0, "")
    }

    /// A whole line.
    pub fn line(file: &str, line: usize, source: &str) -> Self {
        Self { file: file.to_owned(), line, source: source.to_owned(), span: 0..source.len() }
    }

    /// The bytes `span` of the file's `text`, cut at the end of the line on which they start.
    pub fn in_text(file: &str, text: &str, span: Range<usize>) -> Self {
        let start = (0..=span.start.min(text.len())).rev().find(|&at| text.is_char_boundary(at)).unwrap_or(0);
        let line_start = text[..start].rfind('\n').map_or(0, |at| at + 1);
        let line_end = text[start..].find('\n').map_or(text.len(), |at| start + at);
        let end = (span.end.clamp(start, line_end)..line_end).find(|&at| text.is_char_boundary(at)).unwrap_or(line_end);
        let line = text[..line_start].matches('\n').count() + 1;
        Self { span: start - line_start..end - line_start, ..Self::line(file, line, &text[line_start..line_end]) }
    }

    /// The column of the span's start, in characters from 1.
    pub fn column(&self) -> usize {
        self.source.get(..self.span.start).map_or(0, |before| before.chars().count()) + 1
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            0 => f.write_str(&self.file),
            line => write!(f, "{}:{line}:{}", self.file, self.column()),
        }
    }
}

/// The known name that `name` is most likely a misspelling of, ignoring case.
pub fn closest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const LONGEST: usize = 200;
    let name = name.to_lowercase();
    let allowed = (name.chars().count() / 3).max(1);
    known
        .into_iter()
        .filter(|candidate| name.len().max(candidate.len()) <= LONGEST)
        .map(|candidate| (strsim::osa_distance(&name, &candidate.to_lowercase()), candidate))
        .filter(|&(distance, _)| distance <= allowed && distance < name.chars().count())
        .min()
        .map(|(_, candidate)| candidate)
}

/// `count` and `noun`, which takes an `s` unless there is one of it.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_place_counts_columns_in_characters_and_stays_on_its_line() {
        let place = Place::in_text("a.bhv", "one\n料理 x y\nthree", 11..99);
        assert_eq!((place.to_string().as_str(), &place.source[place.span.clone()]), ("a.bhv:2:4", "x y"));
    }

    #[test]
    fn only_near_names_are_suggested() {
        assert_eq!(closest("piks_up", ["drop", "PICKS_UP"]), Some("PICKS_UP"));
        assert_eq!(closest("eat", ["drop", "PICKS_UP"]), None);
        assert_eq!(closest("a", ["b"]), None);
    }
}
