//! The JSON object that most lines of a log are, read with no copying. Any other is left to `serde_json`.

use crate::text::trim;

/// The most members that it may have.
const MOST: usize = 24;

/// An object whose values are strings with no escapes, plain decimal numbers, `true`, `false` or `null`.
pub(crate) struct FlatObject<'a> {
    members: [(&'a str, &'a str); MOST],
    count: usize,
}

impl<'a> FlatObject<'a> {
    /// `None` unless `json` is such an object, and has a member.
    pub(crate) fn read(json: &'a str) -> Option<Self> {
        let mut object = Self { members: [("", ""); MOST], count: 0 };
        let mut rest = skip_spaces(json).strip_prefix('{')?;
        loop {
            let (key, after) = string(skip_spaces(rest))?;
            let (cell, after) = value(skip_spaces(skip_spaces(after).strip_prefix(':')?))?;
            *object.members.get_mut(object.count)? = (trim(key), cell);
            object.count += 1;
            let after = skip_spaces(after);
            match after.strip_prefix(',') {
                Some(others) => rest = others,
                None if skip_spaces(after.strip_prefix('}')?).is_empty() => return Some(object),
                None => return None,
            }
        }
    }

    /// Each key as a column's name, and its value as a cell. A key may come twice.
    pub(crate) fn members(&self) -> &[(&'a str, &'a str)] {
        &self.members[..self.count]
    }
}

#[inline]
fn skip_spaces(mut json: &str) -> &str {
    while let Some(rest) = json.strip_prefix(' ') {
        json = rest;
    }
    json
}

/// The value that `json` starts with, as a cell, and what follows it.
#[inline]
fn value(json: &str) -> Option<(&str, &str)> {
    match json.as_bytes().first()? {
        b'"' => string(json).map(|(text, rest)| (trim(text), rest)),
        b't' => Some(("true", json.strip_prefix("true")?)),
        b'f' => Some(("false", json.strip_prefix("false")?)),
        b'n' => Some(("", json.strip_prefix("null")?)),
        _ => number(json),
    }
}

#[inline]
fn string(json: &str) -> Option<(&str, &str)> {
    let inside = json.strip_prefix('"')?;
    let (text, rest) = inside.split_at(inside.bytes().position(|byte| matches!(byte, b'"' | b'\\' | ..b' '))?);
    Some((text, rest.strip_prefix('"')?))
}

/// An exponent is left in what follows, where it is no JSON.
fn number(json: &str) -> Option<(&str, &str)> {
    let digits = |from: usize| json.as_bytes()[from..].iter().take_while(|byte| byte.is_ascii_digit()).count();
    let sign = usize::from(json.starts_with('-'));
    let whole = digits(sign);
    if whole == 0 || whole > 1 && json[sign..].starts_with('0') {
        return None;
    }
    let mut end = sign + whole;
    if json[end..].starts_with('.') && digits(end + 1) > 0 {
        end += 1 + digits(end + 1);
    }
    // `serde_json` respells minus zero.
    Some(json.split_at(end)).filter(|(number, _)| *number != "-0")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::{Map, Value};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(5000))]

        #[test]
        fn what_it_reads_is_what_serde_json_does(
            json in r#" ?\{ ?" ?aé?" ?: ?(-?[01]{0,3}(\.[05]{0,2})?(e1)?|" ?[é\\n\t"]{0,2} ?"|true|nul{1,3}) ?,?\} ?x?"#,
        ) {
            let Some(flat) = FlatObject::read(&json) else { return Ok(()) };
            let object: Map<String, Value> = serde_json::from_str(&json).unwrap();
            let (key, value) = object.iter().next().unwrap();
            let cell = match value {
                Value::Null => String::new(),
                Value::String(text) => text.trim().to_owned(),
                other => other.to_string(),
            };
            prop_assert_eq!(flat.members(), [(key.trim(), cell.as_str())]);
        }
    }
}
