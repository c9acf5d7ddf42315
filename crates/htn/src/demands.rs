//! What a method asks of the objects that its variables stand for.

use indexmap::IndexMap;
use smallvec::{SmallVec, smallvec};

use crate::Set;

/// A method's types, and those of its own and its actions' preconditions that no action changes.
#[derive(Clone, Debug, Default)]
pub struct Demands {
    /// The objects that each variable may stand for.
    pub ranges: Vec<Set>,
    pub(crate) tables: Vec<Table>,
}

/// The combinations of objects with which one precondition holds.
#[derive(Clone, Debug)]
pub(crate) struct Table {
    /// At least one.
    variables: Vec<usize>,
    /// Objects for all the variables but the last, with the objects that the last can then be.
    rows: Vec<(SmallVec<[u16; 4]>, Set)>,
}

impl Demands {
    /// Takes out of `ranges` each object for which some precondition has no row left. False if a range is then empty.
    /// `changed` has a bit for each variable whose range has lost objects since they were last narrowed.
    pub fn narrow(&self, ranges: &mut [Set], mut changed: u64) -> bool {
        while changed != 0 {
            if ranges.iter().any(Set::is_empty) {
                return false;
            }
            let stale = std::mem::take(&mut changed);
            for table in
                self.tables.iter().filter(|table| table.variables.iter().any(|variable| stale >> variable & 1 == 1))
            {
                changed |= table.narrow(ranges);
            }
        }
        true
    }
}

impl Table {
    /// Each of `rows` has an object for each of `variables`.
    pub(crate) fn new(variables: Vec<usize>, rows: impl IntoIterator<Item = Vec<u16>>) -> Self {
        let mut grouped = IndexMap::<SmallVec<[u16; 4]>, Set>::new();
        for row in rows {
            if let Some((&last, others)) = row.split_last() {
                grouped.entry(others.into()).or_default().insert(last.into());
            }
        }
        Self { variables, rows: grouped.into_iter().collect() }
    }

    /// Returns a bit for each variable that loses objects.
    pub(crate) fn narrow(&self, ranges: &mut [Set]) -> u64 {
        let last = self.variables.len() - 1;
        let mut supported: SmallVec<[Set; 4]> = smallvec![Set::default(); last + 1];
        for (others, lasts) in &self.rows {
            let is_possible = |(&object, &variable): (&u16, &usize)| ranges[variable].has(object.into());
            if others.iter().zip(&self.variables).all(is_possible) && lasts.meets(&ranges[self.variables[last]]) {
                supported[last].join(lasts);
                for (set, &object) in supported.iter_mut().zip(others) {
                    set.insert(object.into());
                }
            }
        }
        let mut changed = 0;
        for (&variable, set) in self.variables.iter().zip(&supported) {
            changed |= u64::from(ranges[variable].keep(set)).unbounded_shl(variable as u32);
        }
        changed
    }
}
