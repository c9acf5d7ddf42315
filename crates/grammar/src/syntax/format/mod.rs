//! The one layout of a `.bhv` file. It depends on the tokens and the comments, and on where there are blank lines
//! between statements; on nothing else.

mod document;

use behaviorc_diagnostic::Diagnostic;
use pest::Parser as _;
use pest::iterators::Pair;

use self::document::{Doc, Printer};
use super::{Parser, Rule, parse};
use crate::SourceFile;

/// `text` in its canonical layout, or its syntax errors.
pub fn format(name: &str, text: &str) -> Result<String, Vec<Diagnostic>> {
    let (file, mut errors) =
        (SourceFile { name: name.to_owned(), identity: String::new(), text: text.to_owned() }, Vec::new());
    let statements = parse(&file, 0, &mut errors);
    if !errors.is_empty() {
        return Err(errors);
    }
    let (mut layout, mut printer) = (Layout { text, offset: 0, at: 0 }, Printer::default());
    for (_, span) in statements {
        for pair in Parser::parse(Rule::statement, &text[span.start..span.end])
            .into_iter()
            .flatten()
            .filter(|pair| pair.as_rule() != Rule::EOI)
        {
            layout.offset = span.start;
            layout.between_statements(span.start + pair.as_span().start(), &mut printer);
            let mut docs = Vec::new();
            layout.node(pair, &mut docs);
            printer.print(&docs, 0, false);
        }
    }
    layout.between_statements(text.len(), &mut printer);
    Ok(if printer.text.trim().is_empty() { String::new() } else { format!("{}\n", printer.text.trim_end()) })
}

struct Layout<'a> {
    text: &'a str,
    /// Where in `text` the present statement's pairs count from.
    offset: usize,
    /// How much of `text` has been laid out.
    at: usize,
}

impl<'a> Layout<'a> {
    /// Takes the comment that comes next, if one does, and returns it with the number of line ends before it.
    fn comment(&mut self, same_line: bool) -> Option<(usize, &'a str)> {
        let rest = self.text[self.at..].trim_start();
        let line_ends = self.text[self.at..self.text.len() - rest.len()].matches('\n').count();
        let length = match rest.get(..2).filter(|_| !same_line || line_ends == 0)? {
            "//" => rest.find('\n').unwrap_or(rest.len()),
            "/*" => rest[2..].find("*/")? + 4,
            _ => return None,
        };
        self.at = self.text.len() - rest.len() + length;
        Some((line_ends, rest[..length].trim_end()))
    }

    fn between_statements(&mut self, next: usize, printer: &mut Printer) {
        let start_line =
            |line_ends: usize, printer: &mut Printer| (0..line_ends.clamp(1, 2)).for_each(|_| printer.new_line(0));
        while let Some((line_ends, comment)) = self.comment(false) {
            start_line(line_ends, printer);
            printer.print(&[Doc::Leading(comment.to_owned())], 0, false);
        }
        start_line(self.text[self.at..next].matches('\n').count(), printer);
    }

    fn token(&mut self, pair: &Pair<Rule>, docs: &mut Vec<Doc>) {
        while let Some((_, comment)) = self.comment(false) {
            docs.push(Doc::Leading(comment.to_owned()));
        }
        let text = pair.as_str().trim_end();
        self.at = self.offset + pair.as_span().start() + text.len();
        docs.push(Doc::Text(match pair.as_rule() {
            Rule::repetition | Rule::duration | Rule::period if !text.contains('/') => {
                text.split_whitespace().collect::<String>().to_lowercase()
            }
            rule if format!("{rule:?}").ends_with("_word") => text.to_lowercase(),
            _ => text.to_owned(),
        }));
        while let Some((_, comment)) = self.comment(true) {
            docs.push(Doc::Trailing(comment.to_owned(), comment.starts_with("//") || comment.contains('\n')));
        }
    }

    fn node(&mut self, pair: Pair<Rule>, docs: &mut Vec<Doc>) {
        let (rule, mut children) = (pair.as_rule(), pair.clone().into_inner().peekable());
        if children.peek().is_none() || rule == Rule::repetition {
            return self.token(&pair, docs);
        }
        let (mut parts, mut previous) = (Vec::new(), None);
        // Where the parts inside a pair of brackets begin.
        let mut inside = None;
        for child in children {
            let next = child.as_rule();
            if let Some(start) = inside.filter(|_| {
                is_list(rule) && matches!(next, Rule::close | Rule::close_brace) && !previous.is_some_and(opens)
            }) {
                let members = parts.split_off(start);
                parts.extend([Doc::Indent(2, members), Doc::Line("")]);
            } else if let Some(previous) = previous {
                parts.extend(separator(rule, previous, next));
            }
            match (rule, next) {
                // A rule's alternatives break with the rule.
                (Rule::production | Rule::token | Rule::group, Rule::choice) => self.alternatives(child, &mut parts),
                _ => self.node(child, &mut parts),
            }
            inside = inside.or(opens(next).then_some(parts.len()));
            previous = Some(next);
        }
        let indent = match rule {
            Rule::production
            | Rule::token
            | Rule::action
            | Rule::scene
            | Rule::sequence
            | Rule::requires
            | Rule::asserts
            | Rule::component
            | Rule::cast
            | Rule::given
            | Rule::wants => Some(2),
            Rule::class | Rule::action_class | Rule::one_of | Rule::none_of | Rule::proviso => Some(4),
            Rule::group => None,
            Rule::choice => Some(0),
            _ if is_list(rule) => Some(0),
            _ => return docs.extend(parts),
        };
        let is_outer = matches!(rule, Rule::action | Rule::scene);
        let has_clauses = is_outer && parts.iter().any(|part| matches!(part, Doc::Line(_)));
        // A comment before or after a group is no reason to break it.
        let after = parts
            .split_off(parts.iter().rposition(|part| !matches!(part, Doc::Trailing(..))).map_or(0, |last| last + 1));
        let first = parts.iter().position(|part| !matches!(part, Doc::Leading(_))).unwrap_or(0);
        docs.extend(parts.drain(..first));
        // An action's clauses always have a line each.
        docs.push(if has_clauses { Doc::Indent(2, parts) } else { Doc::Group(indent, parts) });
        docs.extend(after);
    }

    fn alternatives(&mut self, choice: Pair<Rule>, docs: &mut Vec<Doc>) {
        let mut previous = None;
        for child in choice.into_inner() {
            docs.extend(
                previous
                    .replace(child.as_rule())
                    .into_iter()
                    .flat_map(|previous| separator(Rule::choice, previous, child.as_rule())),
            );
            self.node(child, docs);
        }
    }
}

fn opens(rule: Rule) -> bool {
    matches!(rule, Rule::open | Rule::open_brace)
}

/// Whether it is a list in brackets, which has a member on each line if it does not fit on one.
fn is_list(rule: Rule) -> bool {
    matches!(rule, Rule::tests | Rule::members | Rule::connector | Rule::signature)
}

/// What stands between two neighbouring parts of `whole`.
fn separator(whole: Rule, previous: Rule, next: Rule) -> Option<Doc> {
    use Rule::*;
    let space = || Some(Doc::Text(" ".to_owned()));
    match (whole, previous, next) {
        (production, _, colon | unless | proviso | semicolon) | (token, _, equals) | (choice, _, bar) => {
            Some(Doc::Line(" "))
        }
        (action | scene, _, requires | asserts | component | does | cast | given | wants) => Some(Doc::Line(" ")),
        (group, open, _) => Some(Doc::Broken(" ")),
        (group, _, close) => Some(Doc::Line("")),
        (_, open | open_brace, close | close_brace) => None,
        (_, open | open_brace, _) => is_list(whole).then_some(Doc::Line("")),
        (_, _, comma | semicolon | close | close_brace) => None,
        (signature, comma, _) => Some(Doc::Fill),
        (_, comma, _) if is_list(whole) => Some(Doc::Line(" ")),
        (class | action_class | requires | asserts | component | cast | given | wants, comma, _)
        | (sequence, _, _)
        | (criterion | conjunction, _, and_word | or_word)
        | (one_of | none_of, _, bar) => Some(Doc::Fill),
        (class | action_class, _, colon) | (none_of, colon, _) => space(),
        (_, bang | observe | minus, _) | (test, _, one_of | none_of) => None,
        (
            _,
            _,
            colon | open | open_brace | repetition | tests | members | started | ended | arguments | parameters
            | properties | signature | names,
        ) => None,
        _ => space(),
    }
}
