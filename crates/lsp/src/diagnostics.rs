//! Our diagnostics as the protocol's.

use std::path::{Path, PathBuf};

use behaviorc_diagnostic::{Diagnostic, Place};
use behaviorc_pack::Files;
use serde_json::{Value, json};

use crate::documents::Documents;
use crate::positions::{Position, Range, units};

/// The file in which to show `diagnostic`. One about a folder, a binary file or nothing is shown at the top of `open`.
pub(crate) fn file_of(diagnostic: &Diagnostic, open: &Path, documents: &Documents) -> PathBuf {
    match &diagnostic.place {
        Some(place) if place.line > 0 => documents.canonical(Path::new(&place.file)),
        _ => open.to_owned(),
    }
}

pub(crate) fn to_json(diagnostic: &Diagnostic, documents: &Documents) -> Value {
    let related = |(place, role): &(Place, String)| json!({ "location": { "uri": documents.uri(&place.file), "range": range_of(place) }, "message": role });
    let mut message = match &diagnostic.place {
        Some(place) if place.line == 0 && !diagnostic.message.contains(&place.file) => {
            format!("{place}: {}", diagnostic.message)
        }
        _ => diagnostic.message.clone(),
    };
    message.extend(diagnostic.hints.iter().map(|hint| format!("\nhint: {hint}")));
    json!({
        "range": diagnostic.place.as_ref().map(range_of).unwrap_or_default(),
        "severity": if diagnostic.is_error() { 1 } else { 2 },
        "source": "behaviorc",
        "message": message,
        "relatedInformation": diagnostic.related.iter().map(related).collect::<Value>(),
    })
}

pub(crate) fn range_of(place: &Place) -> Range {
    let at = |offset| Position { line: place.line.saturating_sub(1), character: units(place.source.get(..offset)) };
    Range { start: at(place.span.start), end: at(place.span.end) }
}
