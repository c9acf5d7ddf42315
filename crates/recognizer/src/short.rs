//! A list of a few plain items, which is copied as cheaply as a struct.
//!
//! The search copies a row's or a thread's values at every step. A `SmallVec` would do that item by item.

use std::fmt;
use std::ops::{Deref, DerefMut};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Up to `N` items are held in place.
#[derive(Clone)]
pub(crate) enum Short<T, const N: usize> {
    InPlace {
        len: u8,
        items: [T; N],
    },
    #[expect(clippy::box_collection, reason = "one pointer is smaller than any of the arrays")]
    Spilled(Box<Vec<T>>),
}

impl<T: Copy + Default, const N: usize> Short<T, N> {
    #[inline]
    pub(crate) fn new() -> Self {
        Self::blank(0)
    }

    /// A list of `len` default items.
    #[inline]
    pub(crate) fn blank(len: usize) -> Self {
        if len <= N {
            Self::InPlace { len: len as u8, items: [T::default(); N] }
        } else {
            Self::Spilled(Box::new(vec![T::default(); len]))
        }
    }

    #[inline]
    pub(crate) fn push(&mut self, item: T) {
        match self {
            Self::InPlace { len, items } if usize::from(*len) < N => {
                items[usize::from(*len)] = item;
                *len += 1;
            }
            _ => self.spill(item),
        }
    }

    #[cold]
    fn spill(&mut self, item: T) {
        match self {
            Self::InPlace { items, .. } => *self = Self::Spilled(Box::new([&items[..], &[item]].concat())),
            Self::Spilled(items) => items.push(item),
        }
    }

    #[inline]
    pub(crate) fn truncate(&mut self, most: usize) {
        match self {
            Self::InPlace { len, .. } => *len = usize::from(*len).min(most) as u8,
            Self::Spilled(items) => items.truncate(most),
        }
    }

    #[inline]
    pub(crate) fn clear(&mut self) {
        self.truncate(0);
    }

    #[inline]
    pub(crate) fn retain(&mut self, mut keeps: impl FnMut(T) -> bool) {
        let (items, mut kept) = (&mut **self, 0);
        for at in 0..items.len() {
            if keeps(items[at]) {
                items[kept] = items[at];
                kept += 1;
            }
        }
        self.truncate(kept);
    }
}

impl<T: Copy + Default, const N: usize> Default for Short<T, N> {
    #[inline]
    fn default() -> Self {
        Self::new()
    }
}

impl<T, const N: usize> Deref for Short<T, N> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        match self {
            Self::InPlace { len, items } => &items[..usize::from(*len)],
            Self::Spilled(items) => items,
        }
    }
}

impl<T, const N: usize> DerefMut for Short<T, N> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        match self {
            Self::InPlace { len, items } => &mut items[..usize::from(*len)],
            Self::Spilled(items) => items,
        }
    }
}

impl<'a, T, const N: usize> IntoIterator for &'a Short<T, N> {
    type Item = &'a T;
    type IntoIter = std::slice::Iter<'a, T>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

pub(crate) struct IntoIter<T, const N: usize> {
    list: Short<T, N>,
    next: usize,
}

impl<T: Copy, const N: usize> IntoIterator for Short<T, N> {
    type Item = T;
    type IntoIter = IntoIter<T, N>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        IntoIter { list: self, next: 0 }
    }
}

impl<T: Copy, const N: usize> Iterator for IntoIter<T, N> {
    type Item = T;

    #[inline]
    fn next(&mut self) -> Option<T> {
        self.next += 1;
        self.list.get(self.next - 1).copied()
    }
}

impl<T: Copy + Default, const N: usize> Extend<T> for Short<T, N> {
    #[inline]
    fn extend<I: IntoIterator<Item = T>>(&mut self, items: I) {
        for item in items {
            self.push(item);
        }
    }
}

impl<T: Copy + Default, const N: usize> FromIterator<T> for Short<T, N> {
    #[inline]
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let mut list = Self::new();
        list.extend(items);
        list
    }
}

impl<T: PartialEq, const N: usize> PartialEq for Short<T, N> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.len() == other.len() && self.iter().zip(other).all(|(own, other)| own == other)
    }
}

impl<T: Eq, const N: usize> Eq for Short<T, N> {}

impl<T: fmt::Debug, const N: usize> fmt::Debug for Short<T, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}

impl<T: Serialize, const N: usize> Serialize for Short<T, N> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (**self).serialize(serializer)
    }
}

impl<'de, T: Copy + Default + Deserialize<'de>, const N: usize> Deserialize<'de> for Short<T, N> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Vec::deserialize(deserializer)?.into_iter().collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_is_the_same_whether_it_has_spilled_or_not() {
        let mut list: Short<u32, 3> = (1..=5).collect();
        assert_eq!(*list, [1, 2, 3, 4, 5]);
        list.retain(|item| item % 2 == 0);
        assert_eq!(list, [2, 4].into_iter().collect());
        assert_eq!(*Short::<u32, 3>::blank(4), [0; 4]);
    }
}
