//! Names: text that compares in one instruction, whatever its case or normal form.

use std::borrow::{Borrow, Cow};
use std::fmt::{self, Write};
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use unicode_normalization::UnicodeNormalization;
use xxhash_rust::xxh3::xxh3_64;

use crate::Time;

/// A verb, field or value, shared by pointer. `steak#3` has the kind `steak` and an identity.
///
/// Equality ignores case and Unicode normal form; display keeps the spelling.
#[derive(Clone)]
pub struct Name(Arc<Spelling>);

#[derive(Clone)]
struct Spelling {
    key: Key,
    kind: Key,
    exact: Key,
    number: Option<f64>,
    kind_len: usize,
    is_scratch: bool,
    text: String,
    members: Option<Arc<[Name]>>,
}

impl Spelling {
    fn new(kind_len: usize, text: String) -> Self {
        let key = Key::of(&text);
        let kind = if kind_len == text.len() { key } else { Key::of(&text[..kind_len]) };
        let exact = Key(xxh3_64(text.as_bytes())).and(kind_len as u64);
        Self { key, kind, exact, number: number(&text), kind_len, is_scratch: false, text, members: None }
    }
}

/// How many bytes of `text` come before its identity.
fn kind_len(text: &str) -> usize {
    text.bytes().rposition(|byte| byte == b'#').filter(|&at| at > 0 && at + 1 < text.len()).unwrap_or(text.len())
}

impl Name {
    /// A name whose last `#`, if it has text on both sides, starts an identity.
    pub fn new(text: &str) -> Self {
        Self::split(text, kind_len(text))
    }

    /// Makes it [`Self::new`] of `text`, in place unless a clone shares it.
    pub fn set(&mut self, text: &str) {
        let Some(spelling) = Arc::get_mut(&mut self.0) else {
            *self = Self::new(text);
            return;
        };
        let mut own = std::mem::take(&mut spelling.text);
        text.clone_into(&mut own);
        *spelling = Spelling::new(kind_len(text), own);
    }

    /// Free text, in which `#` means nothing.
    pub fn verbatim(text: &str) -> Self {
        Self::split(text, text.len())
    }

    /// A list, which is written `text`. Rules test its members, and to everything else it is that text.
    pub fn list(text: &str, members: Vec<Self>) -> Self {
        Self(Arc::new(Spelling { members: Some(members.into()), ..Spelling::new(kind_len(text), text.to_owned()) }))
    }

    /// Its members, if it is a [list](Self::list).
    #[inline]
    pub fn members(&self) -> Option<&[Self]> {
        self.0.members.as_deref()
    }

    /// Its members if it is a list, and otherwise itself.
    #[inline]
    pub fn each(&self) -> &[Self] {
        self.members().unwrap_or(std::slice::from_ref(self))
    }

    /// A time, in seconds.
    pub fn of_time(time: Time) -> Self {
        let mut name = Self::scratch();
        name.set_time(time);
        name
    }

    /// An empty name that is meant to be respelled again and again. Unless a clone shares it, that is done in place.
    pub fn scratch() -> Self {
        Self(Arc::new(Spelling { is_scratch: true, ..Spelling::new(0, String::with_capacity(2 * Time::LONGEST)) }))
    }

    /// Whether it was made by [`Self::scratch`], so that whoever keeps it had better keep a copy.
    #[inline]
    pub fn is_scratch(&self) -> bool {
        self.0.is_scratch
    }

    /// Makes it the name of `time`.
    pub fn set_time(&mut self, time: Time) {
        let spelling = Arc::make_mut(&mut self.0);
        spelling.text.clear();
        spelling.text.push_str(time.digits(&mut [0; Time::LONGEST]));
        // It is in its folded form already.
        let key = Key(xxh3_64(spelling.text.as_bytes()));
        (spelling.key, spelling.kind, spelling.exact) = (key, key, key.and(spelling.text.len() as u64));
        (spelling.number, spelling.kind_len) = (Some(time.seconds()), spelling.text.len());
    }

    /// Makes it `text`, of which the first `kind_len` bytes are its kind if it has an identity.
    pub fn respell(&mut self, text: fmt::Arguments, kind_len: Option<usize>) {
        let spelling = Arc::make_mut(&mut self.0);
        let mut own = std::mem::take(&mut spelling.text);
        own.clear();
        _ = own.write_fmt(text);
        *spelling = Spelling { is_scratch: spelling.is_scratch, ..Spelling::new(kind_len.unwrap_or(own.len()), own) };
    }

    /// Makes it a copy of `other` that shares nothing with it.
    pub fn copy_from(&mut self, other: &Self) {
        let spelling = Arc::make_mut(&mut self.0);
        let mut text = std::mem::take(&mut spelling.text);
        text.clone_from(&other.0.text);
        *spelling = Spelling { text, members: other.0.members.clone(), ..*other.0 };
    }

    /// A digest that names share only if they are written alike, and not merely equal.
    #[inline]
    pub fn exact(&self) -> Key {
        self.0.exact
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
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Key(pub u64);

impl Key {
    /// The key of `text`. `2.50`, `2.5` and `2.500` share one, since spreadsheets turn each into the others.
    pub fn of(text: &str) -> Self {
        // Most names are in their folded form already, and have no point.
        if text.bytes().all(|byte| byte.is_ascii() && !byte.is_ascii_uppercase() && byte != b'.') {
            return Self(xxh3_64(text.as_bytes()));
        }
        let padded = text.ends_with('0') && text.contains('.') && !text.contains(['e', 'E']) && number(text).is_some();
        let text = if padded { text.trim_end_matches('0').trim_end_matches('.') } else { text };
        if !text.is_ascii() {
            return Self(xxh3_64(fold(text).as_bytes()));
        }
        // The same as folding it, but a short name needs no allocation.
        let mut folded = SmallVec::<[u8; 64]>::from_slice(text.as_bytes());
        folded.make_ascii_lowercase();
        Self(xxh3_64(&folded))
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
    if text.starts_with(|first: char| first.is_alphabetic()) {
        return None;
    }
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
        let mut name = Name::of_time(Time::from_micros(1_500_000));
        let held = name.clone();
        name.set_time(Time::from_micros(2_000_000));
        name.set_time(Time::from_micros(2_250_000));
        assert_eq!([held, name], ["1.5", "2.25"].map(Name::new));
    }

    #[test]
    fn keys_are_stable() {
        assert_eq!(Key::of(""), Key(0x2d06_8005_38d3_94c2));
    }
}
