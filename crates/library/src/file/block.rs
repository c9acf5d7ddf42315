//! One session's part of the file.

use behaviorc_lexer::Table;
use serde::{Deserialize, Serialize};

use super::times::Times;
use super::{Catalog, Coding};

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Block {
    /// Each row's token.
    pub tokens: Vec<u32>,
    /// For each column that is indexed or local, the index of each cell that is not empty.
    pub indices: Vec<Vec<u32>>,
    /// The dictionary of the local columns.
    pub local: Vec<String>,
    pub times: Times,
}

impl Block {
    /// `None` if it does not fit `catalog`.
    pub(super) fn table(self, name: &str, catalog: &Catalog) -> Option<Table> {
        let mut table = Table::new(name);
        let places: Vec<usize> = catalog.columns.iter().map(|column| table.add_column(&column.name)).collect();
        let mut lists = self.indices.into_iter();
        let list = |column: &super::Column| {
            if matches!(column.coding, Coding::Indexed | Coding::Local) { lists.next() } else { Some(Vec::new()) }
        };
        let mut indices: Vec<_> =
            catalog.columns.iter().map(list).map(|list| Some(list?.into_iter())).collect::<Option<_>>()?;
        let mut times = self.times.texts();
        for (row, token) in self.tokens.into_iter().enumerate() {
            table.add_row(row + 1, 0..0);
            for (at, (column, &code)) in catalog
                .columns
                .iter()
                .zip(catalog.tokens.get(token as usize)?)
                .enumerate()
                .filter(|(_, (_, code))| **code != 0)
            {
                match column.coding {
                    Coding::Token => table.add_cell(places[at], column.values.get(code as usize)?),
                    Coding::Indexed => table.add_cell(places[at], column.values.get(indices[at].next()? as usize)?),
                    Coding::Local => table.add_cell(places[at], self.local.get(indices[at].next()? as usize)?),
                    Coding::Time => table.add_cell(places[at], &times.next()?),
                    Coding::Session => table.add_cell(places[at], name),
                }
            }
        }
        Some(table)
    }
}
