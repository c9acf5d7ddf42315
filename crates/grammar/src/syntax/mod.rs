//! Text to syntax trees, and names back to text.

pub(crate) mod ast;
mod build;
mod context;
mod format;
mod mistake;
pub(crate) mod pieces;
mod spell;

use behaviorc_diagnostic::Diagnostic;
use pest::Parser as _;
use pest::iterators::Pair;

use self::ast::{Span, Statement};
pub use self::context::{Context, Wanted};
pub use self::format::format;
use self::generated::{Parser, Rule};
pub use self::spell::{quote, spell_name, spell_value};
use crate::limits;
use crate::packs::SourceFile;

mod generated {
    #![allow(missing_docs, unreachable_pub)]

    #[derive(pest_derive::Parser)]
    #[grammar = "syntax/bhv.pest"]
    pub struct Parser;
}

/// The statements of `file`, which is number `index` among the grammar's files, each with the text that it spans.
pub(crate) fn parse(file: &SourceFile, index: usize, diagnostics: &mut Vec<Diagnostic>) -> Vec<(Statement, Span)> {
    // `file` matches any text at all.
    let chunks = Parser::parse(Rule::file, &file.text).into_iter().flatten().flat_map(Pair::into_inner);
    let mut statements = Vec::new();
    for chunk in chunks.filter(|chunk| chunk.as_rule() == Rule::chunk) {
        let span = Span { file: index, start: chunk.as_span().start(), end: chunk.as_span().end() };
        let parsed = match too_deep(&chunk) {
            Some(at) => Err(Diagnostic::error(format!("parentheses are nested more than {} deep", limits::NESTING))
                .at(file.place(at..at + 1))
                .hint("move the inner part into a task of its own")),
            None => {
                Parser::parse(Rule::statement, chunk.as_str()).map_err(|error| mistake::explain(&error, file, span))
            }
        };
        match parsed {
            Ok(pairs) => statements.extend(pairs.filter_map(|pair| Some((build::statement(pair, span)?, span)))),
            Err(error) => {
                diagnostics.push(error);
                statements.push((Statement::Broken(mistake::defined_names(chunk.as_str())), span));
            }
        }
    }
    statements
}

/// The first parenthesis past the limit. The parser recurses, so this is checked before it runs.
fn too_deep(chunk: &Pair<Rule>) -> Option<usize> {
    let mut depth = 0_usize;
    chunk.clone().into_inner().find_map(|mark| {
        match mark.as_rule() {
            Rule::open | Rule::open_brace => depth += 1,
            Rule::close | Rule::close_brace => depth = depth.saturating_sub(1),
            _ => {}
        }
        (depth > limits::NESTING).then(|| mark.as_span().start())
    })
}
