//! Finds the parts that sets share, and that are worth writing once. A set is its elements in order.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};

/// Whether `part` is a proper subset of `set`.
pub(crate) fn is_within(part: &[usize], set: &[usize]) -> bool {
    part.len() < set.len() && part.iter().all(|element| set.binary_search(element).is_ok())
}

/// New sets to go among `sets`, each with the places of those that hold it, of which there are at least two.
///
/// A set costs the elements that its largest subset lacks. Greedily, the intersection that saves most is added.
pub(crate) fn shared_parts(sets: &[Vec<usize>]) -> Vec<(Vec<usize>, Vec<usize>)> {
    let mut parts = BTreeSet::<Vec<usize>>::new();
    for (a, b) in sets.iter().enumerate().flat_map(|(at, a)| sets[..at].iter().map(move |b| (a, b))) {
        parts.insert(a.iter().copied().filter(|element| b.binary_search(element).is_ok()).collect());
    }
    sets.iter().chain([&Vec::new()]).for_each(|known| _ = parts.remove(known));
    let mut family = Family::default();
    sets.iter().for_each(|set| family.add(set));
    let mut queue: BinaryHeap<_> = parts.iter().map(|part| (family.saving(part), Reverse(part))).collect();
    let mut chosen = Vec::new();
    while let Some((promised, Reverse(part))) = queue.pop().filter(|&(saving, _)| saving > 0) {
        match family.saving(part) {
            saving if saving < promised => queue.push((saving, Reverse(part))),
            _ => {
                chosen.push((part.clone(), family.holders(part).filter(|&at| at < sets.len()).collect::<Vec<_>>()));
                family.add(part);
            }
        }
    }
    chosen
}

#[derive(Default)]
struct Family<'a> {
    /// Each set, and the size of its largest subset.
    members: Vec<(&'a [usize], usize)>,
    /// For each element, the members that have it.
    having: BTreeMap<usize, Vec<usize>>,
}

impl<'a> Family<'a> {
    fn holders(&self, part: &[usize]) -> impl Iterator<Item = usize> {
        let lists = part.iter().map(|element| self.having.get(element).map_or(&[][..], Vec::as_slice));
        let fewest = lists.min_by_key(|list| list.len()).unwrap_or_default();
        fewest.iter().copied().filter(|&at| is_within(part, self.members[at].0))
    }

    fn inherited(&self, set: &[usize]) -> usize {
        self.members.iter().filter(|(other, _)| is_within(other, set)).map(|(other, _)| other.len()).max().unwrap_or(0)
    }

    fn saving(&self, part: &[usize]) -> usize {
        let saved: usize = self.holders(part).map(|at| part.len().saturating_sub(self.members[at].1)).sum();
        (saved + self.inherited(part)).saturating_sub(part.len())
    }

    fn add(&mut self, set: &'a [usize]) {
        for at in self.holders(set).collect::<Vec<_>>() {
            self.members[at].1 = self.members[at].1.max(set.len());
        }
        set.iter().for_each(|&element| self.having.entry(element).or_default().push(self.members.len()));
        self.members.push((set, self.inherited(set)));
    }
}
