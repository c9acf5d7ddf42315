//! Text as words and marks, which any text is, whether or not it parses.

use std::ops::Range;

use behaviorc_events::Name;
use pest::Parser as _;
use pest::iterators::Pair;

use super::spell::unquote;
use super::{Parser, Rule};

#[derive(Clone, Debug)]
pub(crate) struct Piece<'a> {
    pub kind: PieceKind,
    pub text: &'a str,
    pub range: Range<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum PieceKind {
    Comment,
    Variable,
    /// A bare word, or text in quotes.
    Word,
    Mark,
}

impl Piece<'_> {
    /// What it spells, with no quotes or `$`.
    pub(crate) fn name(&self) -> Name {
        match self.kind {
            PieceKind::Word if self.text.starts_with('"') => Name::new(&unquote(self.text)),
            _ => Name::new(self.text.trim_start_matches('$')),
        }
    }

    /// Whether it is one of these keywords or marks.
    pub(crate) fn is_any(&self, spellings: &[&str]) -> bool {
        spellings.iter().any(|spelling| self.text.eq_ignore_ascii_case(spelling))
    }
}

/// Those of the bytes `range` of `text`.
pub(crate) fn pieces(text: &str, range: Range<usize>) -> Vec<Piece<'_>> {
    let mut pieces = Vec::new();
    for pair in Parser::parse(Rule::pieces, &text[range.clone()]).into_iter().flatten().flat_map(Pair::into_inner) {
        let kind = match pair.as_rule() {
            Rule::remark => PieceKind::Comment,
            Rule::variable => PieceKind::Variable,
            Rule::name => PieceKind::Word,
            Rule::other_mark => PieceKind::Mark,
            _ => continue,
        };
        let span = pair.as_span();
        pieces.push(Piece { kind, text: pair.as_str(), range: range.start + span.start()..range.start + span.end() });
    }
    pieces
}
