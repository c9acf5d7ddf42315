//! Names as other tools allow them.

use behaviorc_events::{Key, Name, fold};
use rustc_hash::{FxHashMap, FxHashSet};

/// Gives each name an identifier of ASCII letters, digits, `_` and `-`, that starts with a letter and is no other's.
pub(crate) struct Identifiers {
    given: FxHashMap<Key, String>,
    taken: FxHashSet<String>,
}

impl Identifiers {
    pub(crate) fn new(reserved: &[&str]) -> Self {
        Self { given: FxHashMap::default(), taken: reserved.iter().map(|word| word.to_lowercase()).collect() }
    }

    pub(crate) fn of(&mut self, name: &Name) -> String {
        if let Some(known) = self.given.get(&name.key()) {
            return known.clone();
        }
        let identifier = self.fresh(name.as_str());
        self.given.insert(name.key(), identifier.clone());
        identifier
    }

    /// Keeps `identifier` from being given out.
    pub(crate) fn reserve(&mut self, identifier: &str) {
        self.taken.insert(fold(identifier).into_owned());
    }

    /// An identifier like `text`, for something that has no name of its own.
    pub(crate) fn fresh(&mut self, text: &str) -> String {
        let spell = |c: char| match c {
            _ if c.is_ascii_alphanumeric() || c == '-' => c.to_string(),
            _ if c.is_alphanumeric() => format!("u{:x}", u32::from(c)),
            _ => "_".to_owned(),
        };
        let spelled: String = text.chars().map(spell).collect();
        let stem = if spelled.starts_with(|c: char| c.is_ascii_alphabetic()) { spelled } else { format!("x{spelled}") };
        let numbered = (2..).map(|number| format!("{stem}_{number}"));
        [stem.clone()]
            .into_iter()
            .chain(numbered)
            .find(|name| self.taken.insert(fold(name).into_owned()))
            .unwrap_or_default()
    }
}
