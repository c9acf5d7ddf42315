//! What is wrong with a frame's columns.

use std::sync::atomic::Ordering;

use behaviorc_diagnostic::{Diagnostic, Place};
use behaviorc_events::Name;

use super::{Frame, spell};
use crate::Options;
use crate::mapping::Mapped;
use crate::meaning::is_standard;

impl Frame {
    /// What leaves nothing of it to use, if its columns alone show that.
    pub(crate) fn refusal(&self, options: &Options) -> Option<Diagnostic> {
        let (header, (columns, files)) = (self.header(), self.columns());
        let [time, session] = ["time", "session"].map(|field| options.own_sources(field, header).unwrap_or_default());
        for (number, (name, column)) in columns.enumerate() {
            let (fault, hint) = match &column.unreadable {
                Some(kind) if is_needed(name, options) => {
                    (format!("has the type {kind}, which cannot be read"), "cast it to text, a number or a time")
                }
                _ if session.contains(&number) && column.kinds.len() < files => (
                    format!("names the sessions, but is in only {} of the {files} files", column.kinds.len()),
                    "read the others apart",
                ),
                _ if time == [number] && options.time.is_some() && column.kinds.iter().any(spell::is_time) => (
                    "is a time in some files, and needs its unit or format in others".to_owned(),
                    "give it one type in all",
                ),
                _ => continue,
            };
            return Some(
                Diagnostic::error(format!("the column `{name}` {fault}")).at(Place::file(header.file())).hint(hint),
            );
        }
        if self.pieces().is_empty() || Mapped::new(options, header).is_some_and(|mapped| mapped.seeks_members()) {
            return None;
        }
        options.check(header, &[]).into_iter().find(Diagnostic::is_error)
    }

    /// What may not be as it seems, now that it has been read: in the columns that are needed, or `is_whole`, in any.
    pub(crate) fn warnings(&self, options: &Options, is_whole: bool) -> Vec<Diagnostic> {
        let ((columns, files), mut warnings) = (self.columns(), Vec::new());
        let time = options.own_sources("time", self.header()).unwrap_or_default();
        for (number, (name, column)) in columns.enumerate() {
            let fault = match &column.unreadable {
                Some(kind) if is_whole => format!("has the type {kind}, so it was left out"),
                _ if !is_needed(name, options) => continue,
                _ if column.kinds.len() < files => format!("is in only {} of the {files} files", column.kinds.len()),
                _ if column.is_inexact.load(Ordering::Relaxed) && !time.contains(&number) => {
                    "has floats so large that different ids may have become one".to_owned()
                }
                _ => continue,
            };
            warnings.push(
                Diagnostic::warning(format!("the column `{name}` {fault}")).at(Place::file(self.header().file())),
            );
        }
        warnings
    }
}

fn is_needed(name: &Name, options: &Options) -> bool {
    is_standard(name) || options.asks_for(name) || options.is_mapped(name.as_str())
}
