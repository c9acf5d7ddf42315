//! How two actions differ.

use std::fmt::Write;

use behaviorc_similarity::{Comparison, Edit, Metric};
use behaviorc_taxonomy::{Node, Term};

use super::columns;
use crate::console::printable;

/// The edit script and the difference in components of the first two actions of `comparison`.
pub(crate) fn between(comparison: &Comparison, metric: Metric) -> String {
    let [a, b] = [0, 1].map(|action| printable(comparison.actions[action].name.as_str()));
    let distance = comparison.distance(0, 1);
    let mut text =
        format!("distance {}, similarity {:.3}\n\n", figure(distance), comparison.pair_similarity(0, 1, distance));
    if matches!(metric, Metric::Shape | Metric::Full) {
        let side = |node: Option<(usize, &Node)>| {
            node.map_or(String::new(), |(depth, node)| {
                "  ".repeat(depth.min(32)) + &Term::new(node.label.clone(), node.arguments.clone()).to_string()
            })
        };
        let row = |Edit { from, to, cost }: Edit| {
            let edit = match (from, to) {
                (None, _) => "insert",
                (_, None) => "delete",
                _ if cost > 0.0 => "rename",
                _ => "",
            };
            vec![edit.to_owned(), figure(cost), side(from), side(to)]
        };
        text += &(columns::aligned(&["edit", "cost", &a, &b], comparison.script(0, 1).into_iter().map(row)) + "\n");
    }
    let difference = comparison.difference(0, 1);
    _ = writeln!(text, "elements of components in common: {}", difference.shared);
    for (name, unmatched) in [a, b].iter().zip(&difference.unmatched) {
        for elements in unmatched.chunk_by(|x, y| x.0 == y.0) {
            let listed: Vec<&str> = elements.iter().map(|(_, element)| element.as_str()).collect();
            _ = writeln!(text, "{}", printable(&format!("{} only in {name}: {}", elements[0].0, listed.join(", "))));
        }
    }
    text
}

fn figure(cost: f32) -> String {
    ((cost * 1e3).round() / 1e3).to_string()
}
