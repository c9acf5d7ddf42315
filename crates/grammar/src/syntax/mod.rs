//! Text to syntax trees, and names back to text.

pub(crate) mod ast;
mod build;
mod context;
mod format;
mod mistake;
pub(crate) mod pieces;
mod spell;

use behaviorc_diagnostic::Diagnostic;
use behaviorc_events::fold;
use pest::Parser as _;
use pest::iterators::Pair;

use self::ast::{Span, Statement, Word};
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
        if let Some(at) = too_deep(&chunk) {
            let error = Diagnostic::error(format!("parentheses are nested more than {} deep", limits::NESTING));
            diagnostics.push(error.at(file.place(at..at + 1)).hint("move the inner part into a task of its own"));
            statements.push((Statement::Broken(mistake::defined_names(chunk.as_str())), span));
            continue;
        }
        let mut parsed = vec![(parse_statement(Rule::statement, file, span), span)];
        if parsed[0].0.is_err()
            && let Some(length) = mistake::unended_statement(chunk.as_str())
        {
            let parts = [Span { end: span.start + length, ..span }, Span { start: span.start + length, ..span }];
            parsed = parts.map(|part| (parse_statement(Rule::statement, file, part), part)).into();
        }
        for (result, span) in parsed {
            match result {
                Ok(statement) => statements.extend(statement.map(|statement| (statement, span))),
                Err(error) => {
                    diagnostics.push(mistake::explain(&error, file, span));
                    let names = mistake::defined_names(&file.text[span.start..span.end]);
                    statements.push((Statement::Broken(names), span));
                }
            }
        }
    }
    statements
}

/// `None` if there are only comments at `span`.
fn parse_statement(
    rule: Rule,
    file: &SourceFile,
    span: Span,
) -> Result<Option<Statement>, Box<pest::error::Error<Rule>>> {
    let mut pairs = Parser::parse(rule, &file.text[span.start..span.end])?;
    Ok(pairs.find_map(|pair| build::statement(pair, span)))
}

/// Lets `and` and `or` be steps after an `if`, in a program that gives either name to something.
pub(crate) fn honour_own_names(files: &[SourceFile], statements: &mut [Statement], spans: &[Span]) {
    let is_joining = |word: &Word| ["and", "or"].contains(&&*fold(word.name.as_str()));
    let takes_the_name = |statement: &Statement| match statement {
        Statement::Token(own) | Statement::Rule(own) => is_joining(&own.name),
        Statement::Action(own) => is_joining(&own.name),
        _ => false,
    };
    if !statements.iter().any(takes_the_name) {
        return;
    }
    for (statement, &span) in statements.iter_mut().zip(spans) {
        if !matches!(statement, Statement::Broken(_))
            && let Ok(Some(unjoined)) = parse_statement(Rule::unjoined_statement, &files[span.file], span)
        {
            *statement = unjoined;
        }
    }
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
