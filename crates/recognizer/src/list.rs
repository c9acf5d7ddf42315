//! A `Vec` whose buffer is used again once it is dropped, so that a warm recognizer never calls the allocator.
//!
//! Attempts are values, and thousands are made and dropped each second. Each thread keeps their buffers, by type.

use std::cell::RefCell;
use std::ops::{Deref, DerefMut};
use std::thread::LocalKey;

use serde::{Deserialize, Serialize};

/// A new buffer's capacity, which few lists outgrow.
const ROOM: usize = 8;

/// How many spare buffers of one type a thread keeps, and the most bytes in one.
pub(crate) const MOST_SPARES: usize = 8192;
const LARGEST_SPARE: usize = 256 << 10;

/// A type whose lists are recycled.
pub trait Recycled: Sized + 'static {
    /// This thread's empty buffers.
    fn spares() -> &'static LocalKey<RefCell<Vec<Vec<Self>>>>;
}

macro_rules! recycled {
    ($($item:ty),*) => {$(
        impl $crate::list::Recycled for $item {
            fn spares() -> &'static std::thread::LocalKey<std::cell::RefCell<Vec<Vec<Self>>>> {
                thread_local!(static SPARES: std::cell::RefCell<Vec<Vec<$item>>> = const { std::cell::RefCell::new(Vec::new()) });
                &SPARES
            }
        }
    )*};
}
pub(crate) use recycled;

recycled!(usize, u64, behaviorc_events::Name);
recycled!(behaviorc_grammar::TaskId, behaviorc_grammar::FilterId);

/// An empty list has no buffer.
#[derive(Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct List<T: Recycled>(Vec<T>);

impl<T: Recycled> List<T> {
    /// An empty list.
    pub const fn new() -> Self {
        Self(Vec::new())
    }

    /// Adds `item` at the end.
    #[inline]
    pub fn push(&mut self, item: T) {
        self.buffer().push(item);
    }

    #[inline]
    fn buffer(&mut self) -> &mut Vec<T> {
        if self.0.capacity() == 0 {
            // What is replaced has no buffer, and so nothing to drop.
            std::mem::forget(std::mem::replace(&mut self.0, Self::spare()));
        }
        &mut self.0
    }

    fn spare() -> Vec<T> {
        let spare = T::spares().try_with(|spares| spares.borrow_mut().pop());
        spare.ok().flatten().unwrap_or_else(|| Vec::with_capacity(ROOM))
    }

    fn recycle(&mut self) {
        if self.0.capacity() <= LARGEST_SPARE / size_of::<T>() {
            self.0.clear();
            // A thread that is ending has no spares, and then the buffer is freed as usual.
            _ = T::spares().try_with(|spares| {
                let mut spares = spares.borrow_mut();
                if spares.len() < MOST_SPARES {
                    spares.push(std::mem::take(&mut self.0));
                }
            });
        }
    }
}

impl<T: Recycled> Drop for List<T> {
    #[inline]
    fn drop(&mut self) {
        if self.0.capacity() > 0 {
            self.recycle();
        }
    }
}

impl<T: Recycled> Default for List<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: Recycled + Clone> From<&[T]> for List<T> {
    #[inline]
    fn from(items: &[T]) -> Self {
        let mut list = Self::new();
        if !items.is_empty() {
            list.buffer().extend_from_slice(items);
        }
        list
    }
}

impl<T: Recycled + Clone> Clone for List<T> {
    #[inline]
    fn clone(&self) -> Self {
        self.as_slice().into()
    }
}

impl<T: Recycled> Extend<T> for List<T> {
    fn extend<I: IntoIterator<Item = T>>(&mut self, items: I) {
        items.into_iter().for_each(|item| self.push(item));
    }
}

impl<T: Recycled> FromIterator<T> for List<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let mut list = Self::new();
        list.extend(items);
        list
    }
}

impl<T: Recycled> Deref for List<T> {
    type Target = Vec<T>;

    fn deref(&self) -> &Vec<T> {
        &self.0
    }
}

impl<T: Recycled> DerefMut for List<T> {
    fn deref_mut(&mut self) -> &mut Vec<T> {
        &mut self.0
    }
}

impl<'a, T: Recycled> IntoIterator for &'a List<T> {
    type Item = &'a T;
    type IntoIter = std::slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter()
    }
}

impl<'a, T: Recycled> IntoIterator for &'a mut List<T> {
    type Item = &'a mut T;
    type IntoIter = std::slice::IterMut<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter_mut()
    }
}
