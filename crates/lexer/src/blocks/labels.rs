//! Labels on their way from sessions to the blocks that hold their rows.

use std::io;

use super::Store;
use super::kept::Address;
use super::packed::{Mark, Packed, Runs};
use super::piles::Piles;

/// Some rows' labels. A record is a row's number in its block, and its label.
#[derive(Default)]
pub(super) struct Labels(Runs<u32>);

impl Labels {
    /// The label of a row that was not compiled, which no reader takes for noise.
    pub(super) const UNKNOWN: &str = "?";

    #[inline]
    pub(super) fn add(&mut self, address: Address, label: &str) {
        if self.0.pile() != Some(&address.block) {
            self.0.begin(address.block);
        }
        self.0.packed.put_number(address.row as usize);
        self.0.packed.put_text(label);
    }

    /// Adds each label to its block's pile.
    pub(super) fn pile(&self, piles: &mut Piles<impl Store>) -> io::Result<()> {
        piles.add(&self.0, |&block| block as usize)
    }

    /// The label of each of a block's `rows`, from its pile.
    pub(super) fn of_rows(pile: &Packed, rows: usize) -> Vec<&str> {
        let (mut labels, mut cursor) = (vec![""; rows], pile.cursor(Mark::default()));
        while !cursor.is_at_end() {
            let row = cursor.number();
            labels[row] = cursor.text();
        }
        labels
    }
}
