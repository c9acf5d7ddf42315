//! A node of any version, as version 4 spells it.

use behaviorc_taxonomy::Element;

use super::built_in::{self, KINDS};
use super::xml::Document;

/// The element at `at`. If it is a sub-tree in a file that `is_old`, a bare value is the name of an entry.
pub(super) fn element(document: &Document, at: usize, is_old: bool) -> Element {
    let old = &document.elements[at];
    let kind = KINDS.into_iter().find(|kind| old.is(kind)).or(old.is("SubTreePlus").then_some("SubTree"));
    let id = old.get("ID").filter(|id| kind.is_some() && !id.is_empty()).unwrap_or(&old.tag);
    let id = match id {
        "SequenceStar" => "SequenceWithMemory",
        "FallbackStar" => "Fallback",
        "RetryUntilSuccesful" => "RetryUntilSuccessful",
        other => other,
    };
    let mut element = match kind {
        Some(kind) if kind == "SubTree" || built_in::kind_of(id).is_none() => Element::new(kind).with("ID", id),
        _ => Element::new(id),
    };
    for (name, value) in old.attributes.iter().filter(|(name, _)| name != "ID") {
        let name = match (id, name.as_str()) {
            ("Parallel", "threshold" | "success_threshold") => "success_count",
            ("Parallel", "failure_threshold") => "failure_count",
            (_, "__autoremap" | "__shared_blackboard") => "_autoremap",
            (_, other) => other,
        };
        let value = value.strip_prefix('$').filter(|rest| is_old && rest.starts_with('{')).unwrap_or(value);
        let is_bare_entry = is_old && old.is("SubTree") && built_in::is_port(name) && !value.starts_with('{');
        element = element.with(name, &if is_bare_entry { format!("{{{value}}}") } else { value.to_owned() });
    }
    // Version 2 kept a sub-tree's remappings in elements of their own.
    for remap in document.children(at).map(|child| &document.elements[child]).filter(|child| child.is("remap")) {
        if let Some((inner, outer)) = remap.get("internal").zip(remap.get("external")) {
            element = element.with(inner, &format!("{{{outer}}}"));
        }
    }
    element
}
