//! What `learn` leaves for the search.

use behaviorc_events::{Key, Name};

/// The weights of a whole pack.
#[derive(Clone, Debug, PartialEq)]
pub struct Weights {
    /// Which of an event's fields they look at.
    pub schema: Schema,
    /// How many items after each one they look at.
    pub look_ahead: usize,
    /// The weights of each level, from level 1. A level with no tasks was not annotated.
    pub levels: Vec<LevelWeights>,
}

impl Weights {
    /// Those of a pack whose rules need none.
    pub fn none() -> Self {
        Self { schema: Schema::default(), look_ahead: 0, levels: Vec::new() }
    }

    /// Whether they know no task.
    pub fn is_empty(&self) -> bool {
        self.levels.iter().all(|level| level.tasks.is_empty())
    }
}

/// The fields that weights look at.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Schema {
    /// With the verb, these fields' kinds make an event's token.
    pub token: Vec<Name>,
    /// Each of these fields' kinds is a feature by itself.
    pub parts: Vec<Name>,
    /// Whether two events agree on each of these is a feature. At most [`Self::MOST_LINKS`].
    pub links: Vec<Name>,
    /// The band in which each of these fields' numbers lies is a feature.
    pub scales: Vec<Scale>,
    /// A field on which all the events of an instance agree. Each of its values is read apart from the others.
    pub binding: Option<Name>,
    /// Which features are made of them.
    pub edition: Edition,
}

/// A field that holds amounts.
#[derive(Clone, Debug, PartialEq)]
pub struct Scale {
    /// The field.
    pub field: Name,
    /// Where each band but the first begins, in order.
    pub cuts: Vec<f64>,
}

/// Weights mean nothing with other features than those that they were trained on, so a released set never changes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Edition {
    /// Those of version 1 of `weights.bin`.
    First,
    /// Those, and how the links of an item compare with its instance's usual ones and with those around it.
    #[default]
    Second,
}

/// The weights of one level.
#[derive(Clone, Debug, PartialEq)]
pub struct LevelWeights {
    /// The tasks that they know. Task `n` is class `n + 1`; class 0 is noise.
    pub tasks: Vec<Name>,
    /// The verbs and sub-tasks that those tasks were seen to hold, in order. Anything else is only background.
    pub members: Vec<Key>,
    /// How many of the most recently active instances stay open.
    pub open: usize,
    /// The numbers by which moves are scored.
    pub table: Table,
    /// Those by which an instance is named again as it closes, if that was found to help.
    pub namer: Option<Table>,
}

impl LevelWeights {
    /// The number of classes.
    pub fn classes(&self) -> usize {
        self.tasks.len() + 1
    }

    /// Whether an item with this verb, or of this sub-task, could belong to a task.
    pub fn knows(&self, member: Key) -> bool {
        self.members.binary_search(&member).is_ok()
    }
}

/// How many columns are added at once.
const BLOCK: usize = 16;

/// Weights by the hashing trick: a feature's row starts at a place given by its digest, and rows may overlap.
#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    mask: usize,
    /// Every weight. Rows that start near the end run on into some spare ones.
    pub cells: Vec<f32>,
}

impl Table {
    /// A table of zeros, with `2^bits` places for rows of up to `width` weights to start.
    pub fn new(bits: u32, width: usize) -> Self {
        Self { mask: (1 << bits) - 1, cells: vec![0.0; (1 << bits) + width + BLOCK] }
    }

    /// The logarithm of the number of places.
    pub fn bits(&self) -> u32 {
        self.mask.count_ones()
    }

    /// Where the row of `feature` starts.
    pub fn place(&self, feature: u64) -> usize {
        (feature >> 32) as usize & self.mask
    }

    /// Adds the rows of `features` to `sums`, a block of columns at a time, so that those stay in vector registers.
    pub(crate) fn add_rows(&self, features: &[u64], sums: &mut [f32]) {
        for (number, sums) in sums.chunks_mut(BLOCK).enumerate() {
            let (cells, mut block) = (&self.cells[number * BLOCK..], [0.0_f32; BLOCK]);
            for &feature in features {
                let row = &cells[self.place(feature)..][..BLOCK];
                block = std::array::from_fn(|column| block[column] + row[column]);
            }
            sums.iter_mut().zip(block).for_each(|(sum, more)| *sum += more);
        }
    }
}
