//! Where a table's blocks can be read again: to write their rows out, or to show a row that is at fault.

use std::borrow::Cow;
use std::io;

use behaviorc_diagnostic::Diagnostic;

use super::kept::Address;
use crate::Table;

pub(super) trait Origin: Send + Sync {
    /// About how many bytes its rows take as text.
    fn size(&self) -> u64;

    /// How many rows each block has.
    fn rows(&self) -> Vec<usize>;

    /// How many blocks, for each thread, may be in memory at once.
    fn blocks_in_memory(&self) -> usize;

    /// Makes the rows of `block` those of `table`, and returns the text that they point into.
    fn read<'a>(&self, block: usize, room: &'a mut Vec<u8>, table: &mut Table) -> io::Result<Cow<'a, str>>;

    /// The text of `block`, if each of its lines is a [verbatim](Table::verbatim) row.
    fn verbatim<'a>(&self, _block: usize, _room: &'a mut Vec<u8>) -> io::Result<Option<Cow<'a, str>>> {
        Ok(None)
    }

    /// The line on which a row starts. If its block cannot be read again, it is 0.
    fn line(&self, address: Address) -> usize;

    /// Moves `diagnostics` to the files that their lines are in, if it has several.
    fn locate(&self, _diagnostics: &mut [Diagnostic]) {}
}

/// A thread's buffers.
#[derive(Default)]
pub(super) struct Room {
    pub bytes: Vec<u8>,
    pub table: Table,
}
