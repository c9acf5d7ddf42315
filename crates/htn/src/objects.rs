//! A problem's objects, and sets of them.

use behaviorc_events::{Key, Name};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// Every object and constant, by number.
#[derive(Clone, Debug, Default)]
pub struct Objects {
    names: Vec<Name>,
    numbers: FxHashMap<Key, usize>,
}

impl Objects {
    /// The most that a problem may have.
    pub const MOST: usize = 4096;

    pub(crate) fn add(&mut self, name: Name) -> usize {
        *self.numbers.entry(name.key()).or_insert_with(|| {
            self.names.push(name);
            self.names.len() - 1
        })
    }

    /// Each one's name.
    pub fn names(&self) -> &[Name] {
        &self.names
    }

    /// The number of the one whose name has this key.
    pub fn number(&self, key: Key) -> Option<usize> {
        self.numbers.get(&key).copied()
    }
}

/// Some objects, a bit each. Its last word is never zero, so that equal sets are equal.
#[derive(Debug, Default, PartialEq, Eq, Hash)]
pub struct Set(SmallVec<[u64; 2]>);

/// A plain copy, which is several times as fast as the derived one.
impl Clone for Set {
    fn clone(&self) -> Self {
        Self(SmallVec::from_slice(&self.0))
    }
}

impl Set {
    /// The set of one object.
    pub fn of(object: usize) -> Self {
        let mut set = Self::default();
        set.insert(object);
        set
    }

    pub(crate) fn insert(&mut self, object: usize) {
        if self.0.len() <= object / 64 {
            self.0.resize(object / 64 + 1, 0);
        }
        self.0[object / 64] |= 1 << (object % 64);
    }

    /// Whether it has `object`.
    pub fn has(&self, object: usize) -> bool {
        self.0.get(object / 64).is_some_and(|word| word >> (object % 64) & 1 == 1)
    }

    /// How many it has.
    pub fn len(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    /// Whether it has none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Its object, if it has just one.
    pub fn only(&self) -> Option<usize> {
        let (last, others) = self.0.split_last()?;
        let is_alone = last.is_power_of_two() && others.iter().all(|&word| word == 0);
        if is_alone { Some(64 * others.len() + last.trailing_zeros() as usize) } else { None }
    }

    /// Keeps those that `other` has too, and says whether it lost any.
    pub fn keep(&mut self, other: &Self) -> bool {
        let mut has_lost = self.0.len() > other.0.len();
        self.0.truncate(other.0.len());
        for (own, other) in self.0.iter_mut().zip(&other.0) {
            has_lost |= *own & !other != 0;
            *own &= other;
        }
        while self.0.last() == Some(&0) {
            self.0.pop();
        }
        has_lost
    }

    pub(crate) fn meets(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).any(|(own, other)| own & other != 0)
    }

    /// Adds those of `other`.
    pub fn join(&mut self, other: &Self) {
        if self.0.len() < other.0.len() {
            self.0.resize(other.0.len(), 0);
        }
        for (own, other) in self.0.iter_mut().zip(&other.0) {
            *own |= other;
        }
    }

    pub(crate) fn members(&self) -> impl Iterator<Item = usize> {
        (0..64 * self.0.len()).filter(|&object| self.has(object))
    }
}
