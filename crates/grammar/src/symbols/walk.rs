//! Lists the names that one statement spells, before it is known what they stand for.

use std::ops::Range;

use behaviorc_events::Name;

use super::{Extent, Kind};
use crate::syntax::ast::{
    Action, Amount, AmountKind, Argument, Class, Criterion, Definition, Expr, ExprKind, Operand, Reference, Scene,
    Span, Statement, Term, TestKind, Tree, Word,
};
use crate::syntax::pieces::{Piece, PieceKind, pieces};

pub(super) struct Walked {
    pub extent: Extent,
    /// Its own name, if it has one, is first.
    pub names: Vec<Spelled>,
}

pub(super) struct Spelled {
    pub name: Name,
    pub range: Range<usize>,
    pub usage: Usage,
}

/// What a name's place in its statement says of it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Usage {
    Head(Kind),
    Extended,
    Parameter,
    Variable,
    /// A task, a fragment or a token.
    Rule,
    /// An action, or a class of verbs.
    Verb,
    /// It may be a class.
    Value,
    Guard,
    Action,
    /// After `as`.
    Label,
    /// In `end(…)`: a label, or else a task.
    Ended,
    /// In `count(…)`: a task, or else a verb.
    Counted,
    /// In a statement that does not parse.
    Unknown,
}

/// `span` is that of `statement` in `text`, with the comments before it.
pub(super) fn walk(statement: &Statement, span: Span, text: &str) -> Walked {
    let mut walker = Walker(Vec::new());
    match statement {
        Statement::Use(_) => {}
        Statement::Layer(name) => walker.add(name, Usage::Head(Kind::Layer)),
        Statement::Guard { name, .. } => walker.add(name, Usage::Head(Kind::Guard)),
        Statement::Class(class) => walker.class(class, Kind::Class, Usage::Value),
        Statement::ActionClass(class) => walker.class(class, Kind::Action, Usage::Action),
        Statement::Action(action) => walker.action(action),
        Statement::Scene(scene) => walker.scene(scene),
        Statement::Token(token) => walker.definition(token, Usage::Head(Kind::Token)),
        Statement::Rule(rule) => walker.definition(rule, Usage::Head(rule_kind(&text[rule.name.span.start..]))),
        Statement::Extend(extension) => walker.definition(extension, Usage::Extended),
        Statement::Broken(_) => walker.broken(pieces(text, span.start..span.end)),
    }
    let is_broken = matches!(statement, Statement::Broken(_));
    // What comes before its first name is a keyword at most, and comments.
    let lead = span.start..walker.0.first().map_or(span.end, |first| first.range.end);
    let lead = pieces(text, lead);
    let first = lead.iter().position(|piece| piece.kind != PieceKind::Comment).unwrap_or(lead.len());
    let start = lead.get(first).map_or(span.end, |piece| piece.range.start);
    let mut comments = start;
    for comment in lead[..first].iter().rev() {
        let above = text[..comment.range.start].trim_end_matches([' ', '\t']);
        let has_own_line = above.is_empty() || above.ends_with('\n');
        if !has_own_line || text[comment.range.end..comments].matches('\n').count() > 1 {
            break;
        }
        comments = comment.range.start;
    }
    Walked { extent: Extent { file: span.file, range: start..span.end, comments, is_broken }, names: walker.0 }
}

/// That of the rule whose name starts `text`.
fn rule_kind(text: &str) -> Kind {
    if text.starts_with('_') { Kind::Fragment } else { Kind::Task }
}

struct Walker(Vec<Spelled>);

impl Walker {
    fn add(&mut self, word: &Word, usage: Usage) {
        self.0.push(Spelled { name: word.name.clone(), range: word.span.start..word.span.end, usage });
    }

    fn class(&mut self, class: &Class, kind: Kind, members: Usage) {
        self.add(&class.name, Usage::Head(kind));
        class.properties.iter().for_each(|(_, value)| self.add(value, Usage::Value));
        class.members.iter().for_each(|member| self.add(member, members));
    }

    fn definition(&mut self, definition: &Definition, usage: Usage) {
        self.add(&definition.name, usage);
        definition.parameters.iter().for_each(|parameter| self.add(parameter, Usage::Parameter));
        self.expr(&definition.body);
        definition.unless.iter().for_each(|event| self.expr(event));
        definition.proviso.iter().for_each(|(criterion, _)| self.criterion(criterion));
    }

    fn expr(&mut self, expr: &Expr) {
        match &expr.kind {
            ExprKind::Event { verb, tests } => {
                self.add(verb, Usage::Verb);
                for test in tests {
                    match &test.kind {
                        TestKind::OneOf(operands) | TestKind::NoneOf(operands) => self.operands(operands),
                        TestKind::Compare(_, amount) => self.amount(amount),
                        TestKind::Rebind(variable) => self.add(variable, Usage::Variable),
                        TestKind::Contains(_) => {}
                    }
                }
            }
            ExprKind::Reference(reference) => self.reference(reference),
            ExprKind::Start { task, label } => {
                self.reference(task);
                label.iter().for_each(|label| self.add(label, Usage::Label));
            }
            ExprKind::End(label) => self.add(label, Usage::Ended),
            ExprKind::Observe(inner) | ExprKind::Absent(inner) | ExprKind::Repeat { body: inner, .. } => {
                self.expr(inner)
            }
            ExprKind::Guarded { step, conditions } => {
                self.expr(step);
                conditions.iter().for_each(|condition| self.criterion(condition));
            }
            ExprKind::Sequence(items) => items.iter().for_each(|(item, _)| self.expr(item)),
            ExprKind::Choice(parts) | ExprKind::All(parts) => parts.iter().for_each(|part| self.expr(part)),
        }
    }

    fn reference(&mut self, reference: &Reference) {
        self.add(&reference.name, Usage::Rule);
        for argument in &reference.arguments {
            match argument {
                Argument::Operand(operand) => self.operands([operand]),
                Argument::Rebind(variable) => self.add(variable, Usage::Variable),
            }
        }
    }

    fn operands<'a>(&mut self, operands: impl IntoIterator<Item = &'a Operand>) {
        for operand in operands {
            match operand {
                Operand::Value(value) => self.add(value, Usage::Value),
                Operand::Variable(variable) => self.add(variable, Usage::Variable),
            }
        }
    }

    fn criterion(&mut self, criterion: &Criterion) {
        match criterion {
            Criterion::Relation(left, _, right) => [left, right].into_iter().for_each(|side| self.amount(side)),
            Criterion::Guard { guard, arguments } => {
                self.add(guard, Usage::Guard);
                self.operands(arguments);
            }
            Criterion::Not(inner) => self.criterion(inner),
            Criterion::All(parts) | Criterion::Any(parts) => parts.iter().for_each(|part| self.criterion(part)),
        }
    }

    fn amount(&mut self, amount: &Amount) {
        match &amount.kind {
            AmountKind::Operand(operand) => self.operands([operand]),
            AmountKind::Chain(first, rest) => {
                self.amount(first);
                rest.iter().for_each(|(_, part)| self.amount(part));
            }
            AmountKind::Function(_, arguments) => arguments.iter().for_each(|argument| self.amount(argument)),
            AmountKind::Aggregate(word, Some(of)) if word.name == Name::new("count") => self.add(of, Usage::Counted),
            AmountKind::Aggregate(..) | AmountKind::Period(_) => {}
        }
    }

    fn action(&mut self, action: &Action) {
        self.add(&action.name, Usage::Head(Kind::Action));
        self.types(&action.parameters);
        action.parent.iter().for_each(|parent| self.add(&parent.name, Usage::Action));
        for term in action.components.iter().flat_map(|(_, terms)| terms) {
            self.arguments(term, &action.parameters);
        }
        action.behavior.iter().for_each(|tree| self.tree(tree, &action.parameters));
    }

    fn scene(&mut self, scene: &Scene) {
        self.add(&scene.name, Usage::Head(Kind::Scene));
        self.types(&scene.objects);
        scene.given.iter().chain(&scene.goals).for_each(|term| self.arguments(term, &scene.objects));
    }

    fn types(&mut self, roles: &[(Word, Option<Word>)]) {
        roles.iter().filter_map(|(_, kind)| kind.as_ref()).for_each(|kind| self.add(kind, Usage::Value));
    }

    fn arguments(&mut self, term: &Term, roles: &[(Word, Option<Word>)]) {
        for argument in &term.arguments {
            if argument.arguments.is_empty() {
                self.constant(&argument.head, roles);
            }
            self.arguments(argument, roles);
        }
    }

    fn constant(&mut self, word: &Word, roles: &[(Word, Option<Word>)]) {
        if roles.iter().all(|(role, _)| role.name != word.name) {
            self.add(word, Usage::Value);
        }
    }

    fn tree(&mut self, tree: &Tree, roles: &[(Word, Option<Word>)]) {
        match tree {
            Tree::Connector(_, children) => children.iter().for_each(|child| self.tree(child, roles)),
            Tree::Leaf(name, arguments) => {
                self.add(name, Usage::Verb);
                arguments.iter().for_each(|argument| self.constant(argument, roles));
            }
        }
    }

    /// Takes the first name for the statement's own, and any other that is no field's for whatever has that name.
    fn broken(&mut self, mut pieces: Vec<Piece>) {
        pieces.retain(|piece| piece.kind != PieceKind::Comment);
        let (head, mut usage) = match &pieces[..] {
            [keyword, name, ..] if name.kind == PieceKind::Word && keyword.is_any(&["extend"]) => (1, Usage::Extended),
            [keyword, name, ..] if name.kind == PieceKind::Word => match &*keyword.text.to_lowercase() {
                "token" => (1, Usage::Head(Kind::Token)),
                "class" => (1, Usage::Head(Kind::Class)),
                "guard" => (1, Usage::Head(Kind::Guard)),
                "action" | "template" => (1, Usage::Head(Kind::Action)),
                "use" | "layer" | "scene" => return,
                _ => (0, Usage::Head(rule_kind(keyword.text))),
            },
            [name, _, ..] if name.kind == PieceKind::Word => (0, Usage::Head(rule_kind(name.text))),
            _ => (0, Usage::Unknown),
        };
        for (at, piece) in pieces.iter().enumerate().skip(head) {
            let is_field = at > head && pieces.get(at + 1).is_some_and(|next| next.text == ":");
            let own = match piece.kind {
                PieceKind::Variable => Usage::Variable,
                PieceKind::Word if !is_field => std::mem::replace(&mut usage, Usage::Unknown),
                _ => continue,
            };
            self.0.push(Spelled { name: piece.name(), range: piece.range.clone(), usage: own });
        }
    }
}
