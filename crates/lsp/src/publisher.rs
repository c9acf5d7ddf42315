//! Sends the editor the diagnostics that it does not have yet.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use behaviorc_diagnostic::Diagnostic;
use lsp_server::Notification;
use serde_json::{Value, json};

use crate::diagnostics;
use crate::documents::Documents;
use crate::wire::Outbox;

/// The most diagnostics that one file is sent.
const MOST_SHOWN: usize = 500;

#[derive(Default)]
pub(crate) struct Publisher {
    /// What each file was last sent, by its URI.
    published: BTreeMap<String, Vec<Value>>,
    /// The text of each open file when it was last sent those.
    answered: BTreeMap<String, Arc<str>>,
}

impl Publisher {
    /// Sends each file its diagnostics if they have changed, or if it has, and is of the pack that was just `checked`.
    pub(crate) fn publish<'a>(
        &mut self,
        all: impl Iterator<Item = &'a (PathBuf, Diagnostic)>,
        documents: &Documents,
        checked: Option<&Path>,
        outbox: &Outbox,
    ) {
        let mut now = by_uri(all, documents);
        self.answered
            .retain(|uri, text| documents.iter().any(|(_, own)| own.uri == *uri && Arc::ptr_eq(text, &own.text)));
        let open = documents.iter().map(|(_, document)| document);
        let changed: Vec<_> =
            open.filter(|own| Some(own.pack.as_path()) == checked && !self.answered.contains_key(&own.uri)).collect();
        self.answered.extend(changed.iter().map(|own| (own.uri.clone(), own.text.clone())));
        for uri in self.published.keys().chain(changed.iter().map(|document| &document.uri)) {
            now.entry(uri.clone()).or_default();
        }
        for (uri, shown) in &now {
            let changed = changed.iter().find(|document| document.uri == *uri);
            if changed.is_some() || self.published.get(uri) != Some(shown) {
                let mut params = json!({ "uri": uri, "diagnostics": shown });
                if let Some(version) = changed.and_then(|document| document.version) {
                    params["version"] = version.into();
                }
                outbox.send(Notification::new("textDocument/publishDiagnostics".to_owned(), params));
            }
        }
        now.retain(|_, shown| !shown.is_empty());
        self.published = now;
    }
}

fn by_uri<'a>(
    all: impl Iterator<Item = &'a (PathBuf, Diagnostic)>,
    documents: &Documents,
) -> BTreeMap<String, Vec<Value>> {
    let mut by_file = BTreeMap::<&Path, Vec<Value>>::new();
    for (file, diagnostic) in all {
        let shown = by_file.entry(file).or_default();
        if shown.len() < MOST_SHOWN {
            // A file is checked once for each open pack that uses it.
            let own = diagnostics::to_json(diagnostic, documents);
            if !shown.contains(&own) {
                shown.push(own);
            }
        } else if shown.len() == MOST_SHOWN {
            let more = Diagnostic::warning(format!("only the first {MOST_SHOWN} of this file's problems are shown"));
            shown.push(diagnostics::to_json(&more, documents));
        }
    }
    by_file.into_iter().map(|(file, own)| (documents.uri(file), own)).collect()
}
