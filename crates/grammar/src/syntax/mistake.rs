//! Says what a syntax error is in the author's terms, not the parser's.

use behaviorc_diagnostic::{Diagnostic, Fix};
use behaviorc_events::Name;
use pest::error::{Error, ErrorVariant, InputLocation};

use super::Rule;
use super::ast::Span;
use super::pieces::{PieceKind, pieces};
use crate::packs::SourceFile;

/// The diagnostic for `error`, which the statement at `chunk` gave.
pub(super) fn explain(error: &Error<Rule>, file: &SourceFile, chunk: Span) -> Diagnostic {
    let (InputLocation::Pos(offset) | InputLocation::Span((offset, _))) = error.location;
    let at = chunk.start + offset;
    let (before, after) = (&file.text[chunk.start..at], &file.text[at..chunk.end]);
    let expected: &[Rule] = match &error.variant {
        ErrorVariant::ParsingError { positives, .. } => positives,
        ErrorVariant::CustomError { .. } => &[],
    };
    if let Some(end) = missing_semicolon(before, after, expected) {
        let place = file.place(chunk.start + end..chunk.start + end);
        let error = Diagnostic::error("this statement has no `;` at its end").at(place);
        return error.hint("add `;` here").or_fix(Fix::Append(";".to_owned()));
    }
    let word = after.find(|c| !is_word(c)).unwrap_or(after.len());
    let found = &after[..word.max(after.chars().next().map_or(0, char::len_utf8))];
    let found_text = match found {
        "" if chunk.end < file.text.len() => "the next statement".to_owned(),
        "" => "the end of the file".to_owned(),
        _ => format!("`{found}`"),
    };
    let message = match describe(expected) {
        Some(expected) => format!("expected {expected}, but found {found_text}"),
        None => format!("{found_text} cannot stand here"),
    };
    Diagnostic::error(message).at(file.place(at..at + found.len())).hint(hint(before.trim_end(), found, expected))
}

/// The length of a statement that has no `;`, if `chunk` is that and then a whole one, at the start of a line.
pub(super) fn unended_statement(chunk: &str) -> Option<usize> {
    const MOST_TRIED: usize = 4;
    let mut code = pieces(chunk, 0..chunk.len());
    code.retain(|piece| piece.kind != PieceKind::Comment);
    let starts =
        code.windows(2).filter(|pair| pair[1].kind == PieceKind::Word && chunk[..pair[1].range.start].ends_with('\n'));
    starts.rev().take(MOST_TRIED).map(|pair| pair[0].range.end).filter(|&end| parses(&chunk[end..])).last()
}

/// Where a `;` belongs, if the statement ran into the end of the file or into a line that starts another.
fn missing_semicolon(before: &str, after: &str, expected: &[Rule]) -> Option<usize> {
    let mut start = 0;
    let mut previous_end = None;
    let mut cut = None;
    for line in before.split_inclusive('\n').chain([""]) {
        let statement_so_far = || previous_end.filter(|&end| parses(&format!("{};", &before[..end])));
        let rest = &before[start..];
        // A statement's head is short, so only the last few lines are tried.
        if rest.matches('\n').nth(3).is_none()
            && (!rest.trim().is_empty() || !after.is_empty())
            && parses(&format!("{rest}{}\n;", after.trim_end_matches(';')))
        {
            cut = cut.or_else(statement_so_far);
        }
        let code = line.split("//").next().unwrap_or_default().trim_end();
        previous_end = if code.is_empty() { previous_end } else { Some(start + code.len()) };
        start += line.len();
    }
    cut.or(previous_end.filter(|_| after.is_empty() && expected.contains(&Rule::semicolon)))
}

fn parses(statement: &str) -> bool {
    <super::Parser as pest::Parser<Rule>>::parse(Rule::statement, statement).is_ok()
}

fn describe(expected: &[Rule]) -> Option<String> {
    let wants = |rule| expected.contains(&rule);
    let wants_step = wants(Rule::item) || wants(Rule::choice) || wants(Rule::sequence) || wants(Rule::observe);
    let candidates = [
        (wants(Rule::EOI), "a rule, or `token`, `class`, `use`, `guard`, `layer`, `extend` or `action`"),
        (wants_step, "a step"),
        (wants(Rule::criterion) || wants(Rule::negation), "a condition"),
        (wants(Rule::factor) || wants(Rule::number), "a number"),
        (wants(Rule::test), "a field"),
        (wants(Rule::name) && !wants(Rule::EOI) && !wants_step && !wants(Rule::value), "a name"),
        (wants(Rule::value) || wants(Rule::term), "a value"),
        (wants(Rule::typed), "a parameter"),
        (wants(Rule::connector) || wants(Rule::leaf), "a sub-action"),
        (wants(Rule::is_word), "`is`"),
        (wants(Rule::requires_word), "`requires`, `asserts`, `with`"),
        (wants(Rule::does_word), "`does`"),
        (wants(Rule::given_word), "`cast`, `given`, `wants`"),
        (wants(Rule::variable), "a variable"),
        (wants(Rule::quoted), "a path in quotes"),
        (wants(Rule::duration), "a duration"),
        (wants(Rule::count), "a count"),
        (wants(Rule::colon), "`:`"),
        (wants(Rule::comparison), "a comparison"),
        (wants(Rule::arrow) && !wants(Rule::value), "`->`"),
        (wants(Rule::equals), "`=`"),
        (wants(Rule::comma), "`,`"),
        (wants(Rule::close), "`)`"),
        (wants(Rule::close_brace), "`}`"),
        (wants(Rule::semicolon), "`;`"),
    ];
    let words: Vec<_> = candidates.into_iter().filter_map(|(wanted, word)| wanted.then_some(word)).collect();
    let (last, rest) = words.split_last()?;
    Some(if rest.is_empty() { (*last).to_owned() } else { format!("{} or {last}", rest.join(", ")) })
}

const TOUCH: &str = "a `(` touches its name, as in `verb(field: value)` and `task($a)`";

const FORMULA: &str = "a condition compares numbers, durations and variables, as in `if abs($u - $x) > 30`, or totals, \
    as in `where sum(damage) >= 100`";

fn hint(before: &str, found: &str, expected: &[Rule]) -> &'static str {
    let wants = |rule| expected.contains(&rule);
    let first_word = before
        .lines()
        .map(str::trim)
        .find(|line| !line.is_empty() && !line.starts_with("//"))
        .and_then(|line| line.split_whitespace().next());
    let is_in_formula =
        before.split(|c| !is_word(c)).any(|word| ["if", "where"].contains(&word)) || wants(Rule::factor);
    match found {
        _ if matches!(first_word, Some("action" | "template")) => {
            "an action looks like `action give(from: agent, item: key) is transfer requires holds(from, item) asserts not holds(from, item);`"
        }
        _ if first_word == Some("scene") => {
            "a scene looks like `scene pub(ann: agent) given inside(ann) wants not inside(ann);`"
        }
        "“" | "”" | "‘" | "’" | "'" => "write text between plain double quotes, \"like this\"",
        ")" if before.strip_suffix('(').is_some_and(|rest| rest.ends_with(' ')) => TOUCH,
        "$" if wants(Rule::close) && !wants(Rule::comma) && !wants(Rule::variable) || before.ends_with(" (") => TOUCH,
        "+" | "-" | "*"
            if wants(Rule::bar)
                && wants(Rule::comma)
                && before.rsplit(':').next().is_some_and(|test| test.contains('$')) =>
        {
            "for a field to equal a sum, bind it and compare, as in `verb(level: $m) if $m = $n + 1`"
        }
        _ if before.strip_suffix("if").is_some_and(|step| step.trim_end().ends_with(['?', '*', '+', '}'])) => {
            "an `if` belongs to one event, so repeat the two together, as in `(hit(hp: $hp) if $hp < 30)+`"
        }
        "%" | "^" if is_in_formula => "arithmetic has `+ - * /`, `abs`, `min`, `max` and `hypot`",
        "&" | "|"
            if wants(Rule::and_word) || wants(Rule::equality) || before.ends_with(['&', '|']) && is_in_formula =>
        {
            "conditions are joined by `and` and `or`"
        }
        "<" | ">" if wants(Rule::and_word) => "a range takes two tests, as in `$x > 1 and $x < 5`",
        _ if is_in_formula
            && (wants(Rule::factor) || wants(Rule::equality) || before.ends_with(['+', '-', '*', '/'])) =>
        {
            FORMULA
        }
        "/" => "a comment is `// …` or `/* … */`, and the second must be closed",
        "\"" => "close the quote on the same line",
        "#" if !before.ends_with(is_word) || !wants(Rule::value) => "a comment starts with `//`",
        "=" | "!" if wants(Rule::comparison) => "a test is written `field: value`, or `field: !value`",
        "=" if wants(Rule::colon) => "a rule is `name : steps ;`, and a token is `token NAME = verb(…) ;`",
        ":" if wants(Rule::equals) => "a token is `token NAME = verb(…) ;`",
        ":" if wants(Rule::close) && !wants(Rule::comma) => TOUCH,
        "|" if wants(Rule::comma) => "to exclude several values, write `field: !(a | b)`",
        "?" | "*" | "+" | "{" if before.ends_with(['?', '*', '+', '}']) => {
            "to repeat a repetition, put it in parentheses"
        }
        "," if wants(Rule::semicolon) => "steps follow one another with only space between them",
        "$" if wants(Rule::variable) => "a variable is `$` and a name, with no space",
        ")" if wants(Rule::semicolon) => "this `)` closes nothing",
        ";" if wants(Rule::close) => "a `(` before this is never closed",
        ";" | "|" | ")" if before.ends_with([':', '|', '(']) && !wants(Rule::value) => {
            "a step is missing; to make one optional, write `?` after it"
        }
        _ if wants(Rule::duration) => "a duration has a unit: `500ms`, `30s`, `2m`, `1h` or `7d`",
        _ if wants(Rule::count) || wants(Rule::close_brace) => "a count is `{3}`, `{2,5}` or `{2,}`",
        _ if wants(Rule::variable) && !wants(Rule::value) => "a variable starts with `$`, as in `$who`",
        _ if wants(Rule::comma) && wants(Rule::close) => {
            "part tests with commas, and put a value in quotes if it has spaces or marks"
        }
        _ => "a rule looks like `serve : pick_up(object: $dish) put_down(object: $dish) ;`",
    }
}

/// The names that a statement which did not parse seems to define: the first word or two of its unindented lines.
pub(super) fn defined_names(statement: &str) -> Vec<Name> {
    let code = statement.lines().filter(|line| !line.trim_start().starts_with("//") && !line.trim().is_empty());
    let heads = code.enumerate().filter(|(index, line)| *index == 0 || line.starts_with(is_word));
    let names = heads.filter_map(|(_, line)| {
        let mut words = line.split(|c| !is_word(c)).filter(|word| !word.is_empty());
        let first = words.next()?;
        if ["token", "guard", "action", "template"].iter().any(|keyword| first.eq_ignore_ascii_case(keyword)) {
            words.next()
        } else {
            Some(first)
        }
    });
    names.map(Name::new).collect()
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}
