//! Containers that keep what they have allocated, so that a warm recognizer never calls the allocator.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::{Deref, DerefMut, Index, IndexMut};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// A list whose items are not dropped when it shrinks, so that their own buffers can be used again.
#[derive(Debug)]
pub(crate) struct Stack<T> {
    items: Vec<T>,
    len: usize,
}

impl<T: Default> Stack<T> {
    /// Adds an item for the caller to overwrite. It holds whatever it held last.
    #[inline]
    pub(crate) fn grow(&mut self) -> &mut T {
        if self.len == self.items.len() {
            self.make_one();
        }
        self.len += 1;
        &mut self.items[self.len - 1]
    }

    #[cold]
    fn make_one(&mut self) {
        // A crowd has a list of rivals for each open instance, and most never have a second. A `Vec` starts with four.
        if self.items.len() < 4 {
            self.items.reserve_exact(1);
        }
        self.items.push(T::default());
    }
}

impl<T> Stack<T> {
    /// How many items it has ever had at once.
    pub(crate) fn made(&self) -> usize {
        self.items.len()
    }

    /// For how many more it has room.
    pub(crate) fn room(&self) -> usize {
        self.items.capacity() - self.items.len()
    }

    pub(crate) fn clear(&mut self) {
        self.len = 0;
    }

    pub(crate) fn pop(&mut self) {
        self.len -= 1;
    }

    pub(crate) fn retain(&mut self, mut keeps: impl FnMut(&T) -> bool) {
        let mut kept = 0;
        for index in 0..self.len {
            if keeps(&self.items[index]) {
                if kept != index {
                    self.items.swap(kept, index);
                }
                kept += 1;
            }
        }
        self.len = kept;
    }
}

impl<T> Default for Stack<T> {
    fn default() -> Self {
        Self { items: Vec::new(), len: 0 }
    }
}

impl<T: Clone> Clone for Stack<T> {
    fn clone(&self) -> Self {
        self.to_vec().into()
    }
}

impl<T> From<Vec<T>> for Stack<T> {
    fn from(items: Vec<T>) -> Self {
        Self { len: items.len(), items }
    }
}

impl<T> Deref for Stack<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        &self.items[..self.len]
    }
}

impl<T> DerefMut for Stack<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.items[..self.len]
    }
}

impl<T: Serialize> Serialize for Stack<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (**self).serialize(serializer)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Stack<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Vec::deserialize(deserializer)?.into())
    }
}

/// Items known by number. A freed item keeps its buffers for the next to have its number.
#[derive(Clone, Debug)]
pub(crate) struct Slab<T> {
    items: Stack<T>,
    is_used: Vec<bool>,
    free: Vec<u32>,
}

impl<T: Default> Slab<T> {
    /// The number of a new item for the caller to overwrite. It holds whatever it held last.
    #[inline]
    pub(crate) fn add(&mut self) -> u32 {
        if let Some(id) = self.free.pop() {
            self.is_used[id as usize] = true;
            return id;
        }
        self.items.grow();
        self.is_used.push(true);
        self.is_used.len() as u32 - 1
    }
}

impl<T> Slab<T> {
    pub(crate) fn remove(&mut self, id: u32) {
        debug_assert!(self.has(id));
        self.is_used[id as usize] = false;
        self.free.push(id);
    }

    pub(crate) fn clear(&mut self) {
        self.items.clear();
        self.is_used.clear();
        self.free.clear();
    }

    pub(crate) fn has(&self, id: u32) -> bool {
        self.is_used.get(id as usize) == Some(&true)
    }

    pub(crate) fn len(&self) -> usize {
        self.items.len() - self.free.len()
    }

    /// One more than the highest number in use.
    pub(crate) fn end(&self) -> u32 {
        self.items.len() as u32
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (u32, &T)> {
        (0..).zip(self.items.iter()).filter(|&(id, _)| self.is_used[id as usize])
    }

    pub(crate) fn iter_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.items.iter_mut().zip(&self.is_used).filter(|(_, is_used)| **is_used).map(|(item, _)| item)
    }

    /// Every item that it has made, in use or not.
    pub(crate) fn made(&self) -> &[T] {
        &self.items.items
    }

    /// Two different items at once.
    pub(crate) fn pair(&mut self, a: u32, b: u32) -> [&mut T; 2] {
        self.items.get_disjoint_mut([a as usize, b as usize]).expect("two items that are in use")
    }
}

impl<T> Default for Slab<T> {
    fn default() -> Self {
        Self { items: Stack::default(), is_used: Vec::new(), free: Vec::new() }
    }
}

impl<T> Index<u32> for Slab<T> {
    type Output = T;

    #[inline]
    fn index(&self, id: u32) -> &T {
        debug_assert!(self.has(id));
        &self.items[id as usize]
    }
}

impl<T> IndexMut<u32> for Slab<T> {
    #[inline]
    fn index_mut(&mut self, id: u32) -> &mut T {
        debug_assert!(self.has(id));
        &mut self.items[id as usize]
    }
}

/// When each of some numbered things is next due. Putting one off, which happens at most events, costs no heap work.
#[derive(Clone, Debug)]
pub(crate) struct Agenda<K> {
    heap: BinaryHeap<Reverse<(K, u32)>>,
    entries: Vec<Entry<K>>,
}

#[derive(Clone, Copy, Debug)]
struct Entry<K> {
    due: Option<K>,
    /// Its place in the heap, which is never later than `due`.
    queued: Option<K>,
}

impl<K: Copy + Ord> Agenda<K> {
    /// With `None`, `id` is never due.
    #[inline]
    pub(crate) fn set(&mut self, id: u32, due: Option<K>) {
        if id as usize >= self.entries.len() {
            self.entries.resize(id as usize + 1, Entry { due: None, queued: None });
        }
        let entry = &mut self.entries[id as usize];
        entry.due = due;
        if let Some(due) = due
            && entry.queued.is_none_or(|queued| due < queued)
        {
            entry.queued = Some(due);
            self.heap.push(Reverse((due, id)));
            if self.heap.len() > 2 * self.entries.len() + 16 {
                self.heap.retain(|&Reverse((queued, id))| self.entries[id as usize].queued == Some(queued));
            }
        }
    }

    /// False if nothing is due before `limit`.
    #[inline]
    pub(crate) fn may_have_before(&self, limit: K) -> bool {
        self.heap.peek().is_some_and(|&Reverse((queued, _))| queued < limit)
    }

    /// Takes the earliest off the agenda, if it is due before `limit`.
    #[inline]
    pub(crate) fn pop_before(&mut self, limit: K) -> Option<(K, u32)> {
        while let Some(&Reverse((queued, id))) = self.heap.peek()
            && queued < limit
        {
            self.heap.pop();
            let entry = &mut self.entries[id as usize];
            if entry.queued != Some(queued) {
                continue;
            }
            let due = entry.due.take();
            entry.queued = None;
            if due == Some(queued) {
                return Some((queued, id));
            }
            self.set(id, due);
        }
        None
    }

    pub(crate) fn clear(&mut self) {
        self.heap.clear();
        self.entries.clear();
    }
}

impl<K> Default for Agenda<K> {
    fn default() -> Self {
        Self { heap: BinaryHeap::new(), entries: Vec::new() }
    }
}

/// Sets of numbers that only ever join.
#[derive(Clone, Debug, Default)]
pub(crate) struct Sets(Vec<u32>);

impl Sets {
    /// Starts again, with each number below `count` in a set of its own.
    pub(crate) fn reset(&mut self, count: usize) {
        self.0.clear();
        self.0.extend(0..count as u32);
    }

    /// The lowest number in the set of `number`.
    #[inline]
    pub(crate) fn find(&mut self, mut number: u32) -> u32 {
        while self.0[number as usize] != number {
            let grandparent = self.0[self.0[number as usize] as usize];
            self.0[number as usize] = grandparent;
            number = grandparent;
        }
        number
    }

    #[inline]
    pub(crate) fn join(&mut self, a: u32, b: u32) {
        let (a, b) = (self.find(a), self.find(b));
        self.0[a.max(b) as usize] = a.min(b);
    }
}

/// Makes `list` hold `count` copies of `item`.
pub(crate) fn refill<T: Clone>(list: &mut Vec<T>, count: usize, item: T) {
    list.clear();
    list.resize(count, item);
}

/// Sorts large items by moving each about once. `order` is room to work in, which `sort_by_cached_key` would allocate.
pub(crate) fn sort_large<T>(items: &mut [T], key: impl Fn(&T) -> usize, order: &mut Vec<(usize, usize)>) {
    order.clear();
    order.extend(items.iter().map(key).zip(0..));
    order.sort_unstable();
    for start in 0..items.len() {
        // Each place in a cycle gets its item in turn, and is marked as having it.
        let mut place = start;
        while order[place].1 != start {
            let source = std::mem::replace(&mut order[place].1, place);
            if source == place {
                break;
            }
            items.swap(place, source);
            place = source;
        }
        order[place].1 = place;
    }
}

/// The positions of the bits that are set.
#[inline]
pub(crate) fn bits(mut set: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        if set == 0 {
            return None;
        }
        let lowest = set.trailing_zeros() as usize;
        set &= set - 1;
        Some(lowest)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn large_items_are_sorted() {
        let mut items = [3, 0, 4, 1, 2, 5, 7, 6];
        sort_large(&mut items, |&item| item, &mut Vec::new());
        assert_eq!(items, [0, 1, 2, 3, 4, 5, 6, 7]);
    }

    #[test]
    fn an_agenda_goes_by_the_last_time_that_was_set() {
        let mut agenda = Agenda::default();
        for (id, due) in [(0, Some(1)), (1, Some(9)), (2, Some(2)), (0, Some(7)), (1, Some(3)), (2, None)] {
            agenda.set(id, due);
        }
        assert_eq!(agenda.pop_before(3), None);
        assert_eq!([(); 3].map(|()| agenda.pop_before(99)), [Some((3, 1)), Some((7, 0)), None]);
    }
}
