//! The measured tables of the docs.

use std::fmt::Write as _;
use std::io::Write as _;

use anyhow::{Context, Result};

use crate::corpus::save;
use crate::{root, say};

pub(crate) fn header(names: &[&str]) -> String {
    format!("| {} |\n|{}\n", names.join(" | "), "---|".repeat(names.len()))
}

pub(crate) fn row(table: &mut String, labels: &[&str], figures: &[String]) {
    _ = writeln!(table, "| {} | {} |", labels.join(" | "), figures.join(" | "));
}

/// Prints `table`, and puts it between the marks that bear `name` in a page of the docs.
pub(crate) fn publish(page: &str, name: &str, table: &str) -> Result<()> {
    say(table)?;
    let (path, mark) = (root().join("docs").join(page), format!("<!-- table: {name} -->\n"));
    let text = std::fs::read_to_string(&path)?;
    let parts = text.split_once(&mark).and_then(|(before, rest)| Some((before, rest.split_once("<!-- end -->")?.1)));
    let (before, after) = parts.with_context(|| format!("docs/{page} has no place for the table `{name}`"))?;
    save(&path, |file| Ok(write!(file, "{before}{mark}{table}<!-- end -->{after}")?)).map(drop)
}
