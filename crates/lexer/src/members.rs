//! JSON in a cell. Only the path that is asked for is followed, so no depth of nesting costs more than its bytes.

use std::borrow::Cow;

use behaviorc_events::Key;
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use serde_json::Value;
use serde_json::value::RawValue;

/// An object or a list, whose members are still text.
pub(crate) enum Json<'a> {
    Object(IndexMap<String, &'a RawValue, FxBuildHasher>),
    List(Vec<&'a RawValue>),
}

impl<'a> Json<'a> {
    pub(crate) fn may_be(cell: &str) -> bool {
        cell.starts_with(['{', '['])
    }

    /// `None` for any other cell, such as `[U:1:11]`, which only looks like one.
    pub(crate) fn read(cell: &'a str) -> Option<Self> {
        match cell.as_bytes().first()? {
            b'{' => serde_json::from_str(cell).map(Self::Object).ok(),
            b'[' => serde_json::from_str(cell).map(Self::List).ok(),
            _ => None,
        }
    }

    /// The cell at `path`. In a list, a number picks one member, and a key gives the list of what each has under it.
    pub(crate) fn find(&self, path: &str) -> Option<String> {
        match self {
            Self::Object(members) => {
                // A key may have dots of its own.
                let ends = path.match_indices('.').map(|(dot, _)| dot).chain([path.len()]);
                ends.rev().find_map(|end| {
                    let wanted = Key::of(&path[..end]);
                    let (_, member) = members.iter().find(|(key, _)| Key::of(key.trim()) == wanted)?;
                    inside(member, path.get(end + 1..))
                })
            }
            Self::List(members) => {
                let (first, rest) = path.split_once('.').map_or((path, None), |(first, rest)| (first, Some(rest)));
                if let Ok(place) = first.parse::<usize>() {
                    return inside(members.get(place)?, rest);
                }
                let mut found = Vec::new();
                for object in members.iter().filter(|member| member.get().starts_with('{')) {
                    let Some(cell) = inside(object, Some(path)) else { continue };
                    match list(&cell) {
                        Some(inner) => found.extend(inner.map(Cow::into_owned)),
                        None => found.push(cell.clone()),
                    }
                }
                if found.is_empty() { None } else { Some(spell_list(found)) }
            }
        }
    }
}

/// The members of a cell that is a list, each as a cell. Those that are empty are left out.
pub(crate) fn list(cell: &str) -> Option<impl Iterator<Item = Cow<'_, str>>> {
    let Json::List(members) = Json::read(cell)? else { return None };
    Some(members.into_iter().map(as_cell).filter(|member| !member.is_empty()))
}

/// The cell of a field that has these values: a list, unless there is only one.
pub(crate) fn one_or_list(mut values: Vec<String>) -> String {
    if values.len() > 1 { spell_list(values) } else { values.pop().unwrap_or_default() }
}

pub(crate) fn spell_list(members: Vec<String>) -> String {
    Value::from(members).to_string()
}

/// What is at `path` in `value`, which may also be JSON in a string; or with no path, the value itself.
fn inside(value: &RawValue, path: Option<&str>) -> Option<String> {
    let cell = as_cell(value);
    match path {
        Some(path) => Json::read(&cell)?.find(path),
        None => Some(cell.into_owned()),
    }
}

fn as_cell(value: &RawValue) -> Cow<'_, str> {
    match value.get() {
        "null" => "".into(),
        text if text.starts_with('"') => match serde_json::from_str::<String>(text) {
            Ok(unquoted) => unquoted.trim().to_owned().into(),
            Err(_) => text.into(),
        },
        text => text.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_followed_through_objects_lists_and_strings() {
        let cell = r#"{"Level": 3.50, "a.b": {"c": " x "}, "inner": "{\"d\": [7, 8]}", "none": null,
            "team": [{"name": "ann", "tags": ["p", "q"]}, 5, {"name": "bob", "tags": "r"}]}"#;
        let json = Json::read(cell).unwrap();
        for (path, expected) in [
            ("level", Some("3.50")),
            ("a.b.c", Some("x")),
            ("inner.d.1", Some("8")),
            ("inner.d.2", None),
            ("none", Some("")),
            ("level.x", None),
            ("team.2.name", Some("bob")),
            ("team.name", Some(r#"["ann","bob"]"#)),
            ("team.tags", Some(r#"["p","q","r"]"#)),
            ("team.age", None),
        ] {
            assert_eq!(json.find(path).as_deref(), expected, "{path}");
        }
    }

    #[test]
    fn what_only_looks_like_json_is_not() {
        for cell in ["[U:1:11]", "{oops", "{'a': 1}", "[1] and more", "[1,]", &"[".repeat(100_000)] {
            assert!(Json::read(cell).is_none(), "{cell:.20}");
        }
    }
}
