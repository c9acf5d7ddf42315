//! Taxonomies for Graphviz.

use std::fmt::Write;

use behaviorc_events::Name;
use behaviorc_taxonomy::{Abilities, Forest};

use crate::console::printable;

/// A template is dashed, and so is a link that passes nothing down.
pub(crate) fn actions(abilities: &Abilities) -> String {
    let is_template = |name: &Name| abilities.get(name).is_some_and(|action| !action.runnable);
    let is_loose = |name: &Name| abilities.get(name).is_some_and(|action| action.heritage.components.is_empty());
    graph(&abilities.taxonomy, is_template, is_loose)
}

pub(crate) fn objects(objects: &Forest) -> String {
    graph(objects, |_| false, |_| false)
}

fn graph(forest: &Forest, dashed_node: impl Fn(&Name) -> bool, dashed_link: impl Fn(&Name) -> bool) -> String {
    let id = |name: &Name| format!("\"{}\"", printable(name.as_str()).replace('\\', r"\\").replace('"', "\\\""));
    let style = |dashed: bool| if dashed { " [style=dashed]" } else { "" };
    let mut text = "digraph taxonomy {\n  rankdir=LR;\n  node [shape=box, fontname=\"sans-serif\"];\n  edge [dir=back, arrowtail=empty];\n".to_owned();
    forest.top_down().for_each(|name| _ = writeln!(text, "  {}{};", id(name), style(dashed_node(name))));
    forest.links().for_each(|(parent, child)| {
        _ = writeln!(text, "  {} -> {}{};", id(parent), id(child), style(dashed_link(child)))
    });
    text + "}\n"
}
