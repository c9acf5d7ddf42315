//! Results as text.

pub(crate) mod jsonl;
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
