//! Quoting, both ways.

use std::borrow::Cow;

use pest::Parser as _;

use super::{Parser, Rule};

/// `name` as a task, verb, field or class is written in a rule: bare if it can be, and otherwise in quotes.
pub fn spell_name(name: &str) -> Cow<'_, str> {
    const OPERATORS: [&str; 6] = ["then", "unless", "if", "all", "start", "end"];
    let reserved = name.starts_with('_') || OPERATORS.iter().any(|word| name.eq_ignore_ascii_case(word));
    if reserved { quote(name).into() } else { spell(Rule::name, name) }
}

/// `value` as it is written in a test.
pub fn spell_value(value: &str) -> Cow<'_, str> {
    if value == "_" { quote(value).into() } else { spell(Rule::value, value) }
}

fn spell(rule: Rule, text: &str) -> Cow<'_, str> {
    // A stream spells names in every update, and most are too plain to need the parser.
    if is_plain_word(text.as_bytes())
        || rule == Rule::value && text.as_bytes().split(|&byte| byte == b'#').all(is_plain_word)
    {
        return text.into();
    }
    let bare = !text.starts_with('"') && Parser::parse(rule, text).is_ok_and(|pairs| pairs.as_str() == text);
    if bare { text.into() } else { quote(text).into() }
}

fn is_plain_word(text: &[u8]) -> bool {
    !text.is_empty() && text.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

/// `text` in quotes.
pub fn quote(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n"))
}

/// The text between the quotes. A backslash that starts no escape stands for itself, as in a Windows path.
pub(super) fn unquote(quoted: &str) -> String {
    let pieces = quoted[1..quoted.len() - 1].split(r"\\");
    pieces.map(|piece| piece.replace("\\\"", "\"").replace(r"\n", "\n")).collect::<Vec<_>>().join("\\")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_needs_quotes_gets_them() {
        assert_eq!(
            ["pick_up", "料理", "make tea", "then", "_x"].map(spell_name),
            ["pick_up", "料理", "\"make tea\"", "\"then\"", "\"_x\""]
        );
        assert_eq!(["-1.5", "a:b", "steak#3", "_", ""].map(spell_value), ["-1.5", "a:b", "steak#3", "\"_\"", "\"\""]);
        for text in ["a \"b\"", "back\\n", "two\nlines", "\\\""] {
            assert_eq!(unquote(&spell_value(text)), text);
        }
    }
}
