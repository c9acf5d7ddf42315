//! A pack's `tests/*.test` files: plain-text cases, each a name, a log and the tree that it should give.

use std::ops::Range;

use behaviorc_diagnostic::{Diagnostic, Place};

/// One file's cases.
pub struct TestFile<'a> {
    text: &'a str,
    cases: Vec<Case<'a>>,
}

/// One case.
pub struct Case<'a> {
    /// What it is called.
    pub name: &'a str,
    /// The line of that name.
    pub line: usize,
    log: Range<usize>,
    /// `None` until the case has its `---`.
    expected: Option<Range<usize>>,
}

impl<'a> TestFile<'a> {
    /// What a case looks like, as a hint.
    pub const SHAPE: &'static str = "a case is a line `=== its name`, a log, a line `---`, and the tree to expect";

    /// Reads the `text` of `file`.
    pub fn parse(file: &str, text: &'a str) -> Result<Self, Box<Diagnostic>> {
        let (mut cases, mut start) = (Vec::<Case>::new(), 0);
        for (line, number) in text.split_inclusive('\n').zip(1..) {
            let end = start + line.len();
            match (line.strip_prefix("==="), cases.last_mut()) {
                (Some(name), _) => {
                    cases.push(Case {
                        name: name.trim().trim_matches('=').trim(),
                        line: number,
                        log: end..end,
                        expected: None,
                    });
                }
                (None, Some(Case { expected: Some(expected), .. })) => expected.end = end,
                (None, Some(case)) if line.trim() == "---" => case.expected = Some(end..end),
                (None, Some(case)) => case.log.end = end,
                (None, None) if line.trim().is_empty() || line.starts_with("//") => {}
                (None, None) => {
                    let error = Diagnostic::error("this line is in no case").at(Place::in_text(file, text, start..end));
                    return Err(error.hint(Self::SHAPE).into());
                }
            }
            start = end;
        }
        Ok(Self { text, cases })
    }

    /// Its cases, in order.
    pub fn cases(&self) -> &[Case<'a>] {
        &self.cases
    }

    /// A case's log, after blank lines that make its line numbers those of the file.
    pub fn log(&self, case: &Case) -> String {
        "\n".repeat(case.line) + &self.text[case.log.clone()]
    }

    /// The tree that a case expects.
    pub fn expected(&self, case: &Case) -> &'a str {
        &self.text[case.expected.clone().unwrap_or_default()]
    }

    /// Its text, with some of its cases, which are in order, expecting other trees.
    pub fn expecting(&self, trees: &[(&Case, String)]) -> String {
        let (mut rewritten, mut copied) = (String::new(), 0);
        for (case, tree) in trees {
            let end = case.expected.as_ref().unwrap_or(&case.log).end;
            let gap = if end < self.text.len() { "\n" } else { "" };
            rewritten.extend([self.text[copied..case.log.end].trim_end(), "\n---\n", tree, gap]);
            copied = end;
        }
        rewritten + &self.text[copied..]
    }
}
