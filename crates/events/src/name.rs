//! Names: text that compares in one instruction, whatever its case or normal form.

use std::borrow::{Borrow, Cow};
use std::cell::RefCell;
use std::collections::VecDeque;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use crate::Time;

/// A verb, field or value, shared by pointer. `steak#3` has the kind `steak` and an identity.
///
/// Equality ignores case and Unicode normal form; display keeps the spelling.
#[derive(Clone)]
pub struct Name(Arc<Spelling>);

struct Spelling {
    key: Key,
    kind: Key,
    number: Option<f64>,
    kind_len: usize,
    text: String,
}

impl Spelling {
    fn new(kind_len: usize, text: String) -> Self {
        let key = Key::of(&text);
        let kind = if kind_len == text.len() { key } else { Key::of(&text[..kind_len]) };
        Self { key, kind, number: number(&text), kind_len, text }
    }
}

impl Name {
    /// A name whose last `#`, if it has text on both sides, starts an identity.
    pub fn new(text: &str) -> Self {
        Self::split(text, text.rfind('#').filter(|&at| at > 0 && at + 1 < text.len()).unwrap_or(text.len()))
    }

    /// Free text, in which `#` means nothing.
    pub fn verbatim(text: &str) -> Self {
        Self::split(text, text.len())
    }

    /// A time, in seconds. Rules bind these at every step, so each thread respells the ones that nothing holds now.
    pub fn of_time(time: Time) -> Self {
        const MOST_KEPT: usize = 4096;
        const MOST_TRIED: usize = 16;
        thread_local!(static KEPT: RefCell<VecDeque<(Time, Name)>> = const { RefCell::new(VecDeque::new()) });
        let respell = |kept: &mut VecDeque<(Time, Name)>| {
            if let Some((_, name)) = kept.back().filter(|(last, _)| *last == time) {
                return name.clone();
            }
            let free = kept.iter().take(MOST_TRIED).position(|(_, name)| Arc::strong_count(&name.0) == 1);
            kept.rotate_left(free.unwrap_or(MOST_TRIED.min(kept.len())));
            let oldest = (free.is_some() || kept.len() >= MOST_KEPT).then(|| kept.pop_front()).flatten();
            let mut name = oldest
                .filter(|_| free.is_some())
                .map_or_else(|| Self::new(&"-".repeat(Time::LONGEST)), |(_, name)| name);
            if let Some(spelling) = Arc::get_mut(&mut name.0) {
                spelling.text.clear();
                spelling.text.push_str(time.digits(&mut [0; Time::LONGEST]));
                // It is in its folded form already.
                let key = Key(xxhash_rust::xxh3::xxh3_64(spelling.text.as_bytes()));
                (spelling.key, spelling.kind) = (key, key);
                (spelling.number, spelling.kind_len) = (Some(time.seconds()), spelling.text.len());
            }
            kept.push_back((time, name.clone()));
            name
        };
        KEPT.try_with(|kept| respell(&mut kept.borrow_mut())).unwrap_or_else(|_| Self::new(&time.to_string()))
    }

    fn split(text: &str, kind_len: usize) -> Self {
        Self(Arc::new(Spelling::new(kind_len, text.to_owned())))
    }

    /// The name as it was written.
    pub fn as_str(&self) -> &str {
        &self.0.text
    }

    /// The name without its identity, as it was written.
    pub fn kind_str(&self) -> &str {
        &self.0.text[..self.0.kind_len]
    }

    /// The key of the whole name.
    pub fn key(&self) -> Key {
        self.0.key
    }

    /// The key of the name without its identity.
    pub fn kind(&self) -> Key {
        self.0.kind
    }

    /// Whether the name picks out one thing of its kind.
    pub fn has_identity(&self) -> bool {
        self.0.key != self.0.kind
    }

    /// The number that the name spells, if any.
    pub fn number(&self) -> Option<f64> {
        self.0.number
    }

    /// Whether both may name one thing: `steak#3` is not `steak#4`, and plain `steak` is either.
    #[inline]
    pub fn agrees_with(&self, other: &Self) -> bool {
        self.kind() == other.kind() && (self == other || !self.has_identity() || !other.has_identity())
    }
}

impl PartialEq for Name {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Eq for Name {}

impl Hash for Name {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key().hash(state);
    }
}

/// Its text, and whether that has an identity.
impl Serialize for Name {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (self.as_str(), self.has_identity()).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Name {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (text, has_identity) = <(&str, bool)>::deserialize(deserializer)?;
        Ok(if has_identity { Self::new(text) } else { Self::verbatim(text) })
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

/// A 64-bit digest of a folded name.
///
/// Keys, unlike indices into a table, are the same on every thread, in every process and in every release, so
/// packs, logs and stored weights need no shared symbol table. Changing the digest breaks stored weights.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Key(pub u64);

impl Key {
    /// The key of `text`. `2.50`, `2.5` and `2.500` share one, since spreadsheets turn each into the others.
    pub fn of(text: &str) -> Self {
        let padded = text.ends_with('0') && text.contains('.') && !text.contains(['e', 'E']) && number(text).is_some();
        let text = if padded { text.trim_end_matches('0').trim_end_matches('.') } else { text };
        Self(xxhash_rust::xxh3::xxh3_64(fold(text).as_bytes()))
    }

    /// A digest of this key and `value`, for naming a feature by its parts.
    #[inline]
    pub const fn and(self, value: u64) -> Self {
        // A folded multiplication, by the golden ratio.
        let product =
            ((self.0 ^ value.rotate_left(32)).wrapping_add(0x2545_f491_4f6c_dd1d) as u128) * 0x9e37_79b9_7f4a_7c15;
        Self(product as u64 ^ (product >> 64) as u64)
    }
}

/// `text` in lower case and composed form: the spelling under which names compare.
pub fn fold(text: &str) -> Cow<'_, str> {
    if !text.is_ascii() {
        // By way of upper case, so that ß meets SS and ς meets σ; and of NFKD, so that full-width letters meet plain.
        Cow::Owned(text.nfkd().flat_map(char::to_uppercase).flat_map(char::to_lowercase).nfc().collect())
    } else if text.bytes().any(|byte| byte.is_ascii_uppercase()) {
        Cow::Owned(text.to_ascii_lowercase())
    } else {
        Cow::Borrowed(text)
    }
}

/// The finite number that `text` spells. `inf` and `nan` are words.
pub fn number(text: &str) -> Option<f64> {
    text.parse().ok().filter(|number: &f64| number.is_finite())
}

/// Hands out one shared [`Name`] for each spelling, so that a log's events share their text.
#[derive(Default)]
pub struct Interner(FxHashSet<Spelled>);

impl Interner {
    /// The name spelled `text`, as by [`Name::new`].
    pub fn name(&mut self, text: &str) -> Name {
        if let Some(known) = self.0.get(text) {
            return known.0.clone();
        }
        let name = Name::new(text);
        self.0.insert(Spelled(name.clone()));
        name
    }
}

/// A name that compares by its exact spelling.
struct Spelled(Name);

impl Borrow<str> for Spelled {
    fn borrow(&self) -> &str {
        self.0.as_str()
    }
}

impl PartialEq for Spelled {
    fn eq(&self, other: &Self) -> bool {
        self.0.as_str() == other.0.as_str()
    }
}

impl Eq for Spelled {}

impl Hash for Spelled {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.as_str().hash(state);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn case_normal_form_and_trailing_zeros_do_not_matter() {
        for (a, b) in
            [("Jump", "JUMP"), ("caf\u{e9}", "CAFE\u{301}"), ("Straße", "STRASSE"), ("ｊｕｍｐ", "jump"), ("3", "3.00")]
        {
            assert_eq!(Name::new(a), Name::new(b));
        }
        for (a, b) in [("30", "3"), ("007", "7"), ("1.5e10", "1.5e1"), ("v1.0", "v1")] {
            assert_ne!(Name::new(a), Name::new(b));
        }
    }

    #[test]
    fn a_plain_kind_agrees_with_each_identity() {
        let [plain, three, four] = ["steak", "Steak#3", "steak#4"].map(Name::new);
        assert!(plain.agrees_with(&three) && four.agrees_with(&plain) && !three.agrees_with(&four));
        assert_eq!(three.kind_str(), "Steak");
        assert!(!Name::new("#1").has_identity() && !Name::new("C#").has_identity());
        assert!(!Name::verbatim("table #4").has_identity());
    }

    #[test]
    fn a_time_that_is_held_is_never_respelled() {
        let times = || (0..10_000).map(|tenths| Time::from_micros(tenths * 100_000));
        let held: Vec<Name> = times().map(Name::of_time).step_by(2).collect();
        assert!(held.iter().zip(times().step_by(2)).all(|(name, time)| *name == Name::new(&time.to_string())));
    }

    #[test]
    fn keys_are_stable() {
        assert_eq!(Key::of(""), Key(0x2d06_8005_38d3_94c2));
    }
}
