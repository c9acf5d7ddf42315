//! What a method asks of the objects that its variables stand for.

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
    /// Two or more.
    pub variables: Vec<usize>,
    /// Rows end to end, with an object for each variable.
    pub cells: Vec<u16>,
}

impl Demands {
    /// Takes out of `ranges` each object for which some precondition has no row left. False if a range is then empty.
    pub fn narrow(&self, ranges: &mut [Set]) -> bool {
        loop {
            if ranges.iter().any(Set::is_empty) {
                return false;
            }
            let mut has_changed = false;
            for table in &self.tables {
                has_changed |= table.narrow(ranges);
            }
            if !has_changed || self.tables.len() == 1 {
                return !ranges.iter().any(Set::is_empty);
            }
        }
    }
}

impl Table {
    fn narrow(&self, ranges: &mut [Set]) -> bool {
        let mut supported: SmallVec<[Set; 4]> = smallvec![Set::default(); self.variables.len()];
        for row in self.cells.chunks_exact(self.variables.len()) {
            if row.iter().zip(&self.variables).all(|(&object, &variable)| ranges[variable].has(object.into())) {
                for (set, &object) in supported.iter_mut().zip(row) {
                    set.insert(object.into());
                }
            }
        }
        let mut has_changed = false;
        for (&variable, set) in self.variables.iter().zip(&supported) {
            has_changed |= ranges[variable].keep(set);
        }
        has_changed
    }
}
