//! What could be written at a place in a file, judging by the statement so far.

use std::ops::Range;

use behaviorc_events::Name;
use indexmap::IndexSet;

use super::pieces::{Piece, PieceKind, pieces};

/// A place at which someone is typing.
#[derive(Debug)]
pub struct Context {
    /// What belongs there.
    pub wanted: Wanted,
    /// The bytes of the word that has been begun, if any.
    pub begun: Range<usize>,
    /// The variables of its statement, with no `$`.
    pub variables: IndexSet<Name>,
}

/// What belongs at a place.
#[derive(Debug, PartialEq)]
pub enum Wanted {
    /// Nothing that could be offered: it is in a comment, say, or is a new name.
    Nothing,
    /// The keyword that starts a statement.
    Statement,
    /// The name of a task, fragment or token.
    Rule,
    /// `within` and the like, before a task's colon.
    Limit,
    /// An event, a rule's name, or a keyword between steps.
    Step,
    /// What follows `if` or `where`.
    Condition,
    /// A variable.
    Variable,
    /// A variable, a value or a class.
    Operand,
    /// A member of a class.
    Member,
    /// A field of this verb; or an argument, should it be the name of a rule.
    Field(Name),
    /// A value, for a verb and its field.
    Value(Name, Name),
}

impl Context {
    /// That of the byte `offset` in `text`, which is at the start of a character.
    pub fn at(text: &str, offset: usize) -> Self {
        let all = pieces(text, 0..text.len());
        let touched = all.iter().find(|piece| piece.range.start < offset && offset <= piece.range.end);
        let begun = match touched {
            Some(piece) if piece.kind != PieceKind::Mark || piece.is_any(&["$", "\""]) => piece.range.start..offset,
            _ => offset..offset,
        };
        let code: Vec<&Piece> = all.iter().filter(|piece| piece.kind != PieceKind::Comment).collect();
        let (before, after) = code.split_at(code.partition_point(|piece| piece.range.start < begun.start));
        let before = before.rsplit(|piece| piece.text == ";").next().unwrap_or_default();
        let after = after.iter().take_while(|piece| piece.text != ";").filter(|piece| piece.range.start >= offset);
        let variables = before.iter().chain(after).filter(|piece| piece.kind == PieceKind::Variable);
        let wanted = match touched {
            Some(piece) if piece.kind == PieceKind::Comment => Wanted::Nothing,
            Some(piece) if piece.text.starts_with('$') => Wanted::Variable,
            _ => wanted(before),
        };
        Self { wanted, begun, variables: variables.map(|piece| piece.name()).collect() }
    }
}

/// What follows the pieces `before` of a statement.
fn wanted(before: &[&Piece]) -> Wanted {
    let Some(first) = before.first() else { return Wanted::Statement };
    // The places of the parentheses that are open, and of the mark after which the steps begin.
    let (mut open, mut body) = (Vec::new(), None);
    for (at, piece) in before.iter().enumerate() {
        match piece.text {
            "(" => open.push(at),
            ")" => _ = open.pop(),
            ":" | "=" if open.is_empty() => _ = body.get_or_insert(at),
            _ => {}
        }
    }
    let is_keyword =
        |keywords: &[&str]| first.is_any(keywords) && before.get(1).is_none_or(|next| next.kind == PieceKind::Word);
    match body {
        None if before.len() == 1 && is_keyword(&["extend"]) => return Wanted::Rule,
        Some(_) if is_keyword(&["class"]) => return Wanted::Member,
        _ if is_keyword(&["use", "class", "guard", "layer", "action", "template", "scene"]) => return Wanted::Nothing,
        None if !open.is_empty() || is_keyword(&["token"]) => return Wanted::Nothing,
        None if before.len() > 1 && before[before.len() - 1].is_any(&["within", "gap", "missing", "prior"]) => {
            return Wanted::Nothing;
        }
        None => return Wanted::Limit,
        Some(_) => {}
    }
    let last = before[before.len() - 1];
    if last.is_any(&["if", "where", "and", "or", "not"]) {
        return Wanted::Condition;
    } else if last.is_any(&["->", "<", ">"]) {
        return Wanted::Variable;
    } else if last.text == "=" && body != Some(before.len() - 1) {
        return Wanted::Operand;
    }
    let Some(&at) = open.last() else { return Wanted::Step };
    // `!(a | b)` is among the values of the test that it is in.
    let at = match open[..] {
        [.., outer, _] if at >= 2 && before[at - 1].text == "!" && before[at - 2].text == ":" => outer,
        _ => at,
    };
    let head = before[at.saturating_sub(1)];
    if head.kind != PieceKind::Word || head.range.end != before[at].range.start || head.is_any(&["all", "count"]) {
        return Wanted::Step;
    } else if head.is_any(&["start", "end"]) {
        return Wanted::Rule;
    }
    match before[at + 1..].rsplit(|piece| piece.text == ",").next().unwrap_or_default() {
        [] => Wanted::Field(head.name()),
        [field, mark, ..] if mark.is_any(&[":", "~"]) => Wanted::Value(head.name(), field.name()),
        _ => Wanted::Variable,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_statement_so_far_says_what_is_wanted() {
        let value = || Wanted::Value(Name::new("hit"), Name::new("target"));
        for (text, wanted) in [
            ("a : b() ; cl‸", Wanted::Statement),
            ("extend f‸ : x() ;", Wanted::Rule),
            ("t($a) w‸ : x() ;", Wanted::Limit),
            ("t : x() // ‸", Wanted::Nothing),
            ("t : x(a: \";\") (y() | all(h‸", Wanted::Step),
            ("use : ‸", Wanted::Step),
            ("token T = ‸", Wanted::Step),
            ("t : hit(actor: $a, ‸) ;", Wanted::Field(Name::new("hit"))),
            ("t : hit(target: orc | 鬼‸", value()),
            ("t : hit(target: !(orc | ‸", value()),
            ("t : hit(target: $‸", Wanted::Variable),
            ("t : hit() if ‸", Wanted::Condition),
            ("class food : pie, ‸", Wanted::Member),
        ] {
            assert_eq!(Context::at(&text.replace('‸', ""), text.find('‸').unwrap()).wanted, wanted, "{text}");
        }
    }
}
