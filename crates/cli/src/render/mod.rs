//! Results as text.

pub(crate) mod columns;
pub(crate) mod dot;
pub(crate) mod edits;
pub(crate) mod frame_rows;
pub(crate) mod goals;
pub(crate) mod heat_map;
pub(crate) mod jsonl;
pub(crate) mod page;
pub(crate) mod scores;
pub(crate) mod sheet;
pub(crate) mod table;
pub(crate) mod text;
pub(crate) mod tree;

use std::fmt::{Display, Write};

use anstyle::Style;

/// Applies styles, or leaves text plain.
#[derive(Clone, Copy)]
pub(crate) struct Palette {
    colored: bool,
}

impl Palette {
    pub(crate) fn new(colored: bool) -> Self {
        Self { colored }
    }

    fn paint(self, style: Style, text: impl Display, out: &mut String) {
        let style = if self.colored { style } else { Style::new() };
        _ = write!(out, "{style}{text}{style:#}");
    }
}

/// `text` as it must be written in HTML or SVG to stay text.
pub(crate) fn escape_markup(text: &str) -> String {
    crate::console::printable(text)
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}
