//! Gathers sessions, and writes the file.

use std::cmp::Reverse;
use std::io::Cursor;

use behaviorc_events::{Key, fold};
use behaviorc_lexer::Table;
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher;
use xxhash_rust::xxh3::xxh3_64;

use super::block::Block;
use super::times::Times;
use super::{Catalog, Coding, Column, Library, MAGIC, PackFiles, VERSION, checksum, pack};
use crate::advice;

type Counts = IndexMap<Box<str>, usize, FxBuildHasher>;

/// A column with more distinct values than this stays out of the tokens, which it would multiply.
const MOST_IN_TOKEN: usize = 256;

/// The same sessions in the same order give the same bytes, whether they come from logs or from other libraries.
#[derive(Default)]
pub struct Builder {
    /// Each column's name, and its values with their counts.
    columns: IndexMap<Key, (String, Counts)>,
    sessions: Vec<Gathered>,
}

struct Gathered {
    name: String,
    /// The column and the value of each cell that is not empty.
    cells: Vec<(u32, u32)>,
    /// Where each row's cells end.
    ends: Vec<usize>,
}

impl Builder {
    /// Adds a session made of these `rows` of `table`. Each of `labels` is a column, with a cell for each row of the
    /// table, that replaces its own.
    pub fn add(
        &mut self,
        name: &str,
        table: &Table,
        rows: impl IntoIterator<Item = usize>,
        labels: &[(String, Vec<String>)],
    ) {
        let columns: Vec<usize> = table.columns().iter().map(|column| self.column(column.as_str())).collect();
        let labelled: Vec<usize> = labels.iter().map(|(column, _)| self.column(column)).collect();
        let mut session = Gathered { name: name.to_owned(), cells: Vec::new(), ends: Vec::new() };
        for row in rows {
            let own = table
                .cells(row)
                .map(|(column, text)| (columns[column], text))
                .filter(|&(column, _)| !labelled.contains(&column));
            let given = labelled.iter().zip(labels).map(|(&column, (_, cells))| (column, cells[row].as_str()));
            for (column, text) in own.chain(given.filter(|(_, text)| !text.is_empty())) {
                let values = &mut self.columns[column].1;
                let value = values.get_index_of(text).unwrap_or_else(|| values.insert_full(text.into(), 0).0);
                values[value] += 1;
                session.cells.push((column as u32, value as u32));
            }
            session.ends.push(session.cells.len());
        }
        self.sessions.push(session);
    }

    fn column(&mut self, name: &str) -> usize {
        let entry = self.columns.entry(Key::of(name));
        let index = entry.index();
        entry.or_insert_with(|| (fold(name).into_owned(), IndexMap::default()));
        index
    }

    /// The file's contents, with the weights by which it ranks suggestions fitted to its sessions.
    pub fn finish(self, pack_files: Option<PackFiles>) -> Result<Vec<u8>, String> {
        let (columns, codes): (Vec<Column>, Vec<Vec<u32>>) =
            self.columns.values().map(|(name, values)| dictionary(name, values)).unzip();
        let token = |cells: &[(u32, u32)]| {
            let mut token = vec![0; columns.len()];
            cells.iter().for_each(|&(at, value)| {
                token[at as usize] =
                    if columns[at as usize].coding == Coding::Token { codes[at as usize][value as usize] } else { 1 }
            });
            token
        };
        let mut tokens = IndexMap::<Vec<u32>, usize, FxBuildHasher>::default();
        self.sessions.iter().flat_map(Gathered::rows).for_each(|cells| *tokens.entry(token(cells)).or_default() += 1);
        tokens.sort_by(|_, a, _, b| b.cmp(a));
        let (mut catalog, mut blocks) = (Catalog { pack: pack_files, ..Catalog::default() }, Vec::new());
        for session in &self.sessions {
            let block = Block {
                tokens: session
                    .rows()
                    .filter_map(|cells| tokens.get_index_of(&token(cells)))
                    .map(|token| token as u32)
                    .collect(),
                ..self.block(session, &columns, &codes)
            };
            let bytes = pack(&block)
                .ok_or_else(|| format!("the session `{}` is too long for a library; split it", session.name))?;
            catalog.sessions.0.push(session.name.clone());
            catalog.sessions.1.push(bytes.len() as u32);
            catalog.sessions.2.push(checksum(&bytes));
            blocks.extend(bytes);
        }
        drop(self);
        (catalog.columns, catalog.tokens) = (columns, tokens.into_keys().collect());
        catalog.weights = advice::fit(&mut Library::open(Cursor::new(assemble(&catalog, &blocks)?))?)?;
        assemble(&catalog, &blocks)
    }

    /// A session's block, but for its tokens.
    fn block(&self, session: &Gathered, columns: &[Column], codes: &[Vec<u32>]) -> Block {
        let (mut indices, mut local, mut times) = (vec![Vec::new(); columns.len()], IndexSet::new(), Vec::new());
        for (at, value) in session.cells.iter().map(|&(at, value)| (at as usize, value as usize)) {
            let text = || self.columns[at].1.get_index(value).map_or("", |(text, _)| text);
            match columns[at].coding {
                Coding::Indexed => indices[at].push(codes[at][value]),
                Coding::Local => indices[at].push(local.insert_full(text()).0 as u32),
                Coding::Time => times.push(text()),
                Coding::Token | Coding::Session => {}
            }
        }
        let indices = indices
            .into_iter()
            .zip(columns)
            .filter(|(_, column)| matches!(column.coding, Coding::Indexed | Coding::Local));
        Block {
            tokens: Vec::new(),
            indices: indices.map(|(list, _)| list).collect(),
            local: local.into_iter().map(str::to_owned).collect(),
            times: Times::new(&times),
        }
    }
}

impl Gathered {
    fn rows(&self) -> impl Iterator<Item = &[(u32, u32)]> {
        [0].iter().chain(&self.ends).zip(&self.ends).map(|(&start, &end)| &self.cells[start..end])
    }
}

/// A column, and each of its values' places in its dictionary.
fn dictionary(name: &str, values: &IndexMap<Box<str>, usize, FxBuildHasher>) -> (Column, Vec<u32>) {
    let coding = match name {
        "session" => Coding::Session,
        "time" => Coding::Time,
        "task" | "fold" => Coding::Local,
        _ if name.starts_with("task.") => Coding::Local,
        _ if name == "text" || values.len() > MOST_IN_TOKEN => Coding::Indexed,
        _ => Coding::Token,
    };
    let mut order: Vec<_> =
        values.iter().enumerate().filter(|_| matches!(coding, Coding::Token | Coding::Indexed)).collect();
    // The commonest get the one-byte indices. The rest deflate best in order of spelling.
    order.sort_by_key(|&(_, (text, count))| (Reverse(*count), text));
    let common = order.len().min(127);
    order[common..].sort_by_key(|&(_, (text, _))| text);
    let mut codes = vec![0; order.len()];
    order.iter().zip(1..).for_each(|(&(old, _), code)| codes[old] = code);
    let values = [String::new()].into_iter().chain(order.into_iter().map(|(_, (text, _))| text.to_string())).collect();
    (Column { name: name.to_owned(), coding, values }, codes)
}

fn assemble(catalog: &Catalog, blocks: &[u8]) -> Result<Vec<u8>, String> {
    let catalog = pack(catalog).ok_or("the logs have too many distinct values for one library; split them")?;
    Ok([
        &MAGIC[..],
        &VERSION.to_le_bytes(),
        &(catalog.len() as u64).to_le_bytes(),
        &xxh3_64(&catalog).to_le_bytes(),
        &catalog,
        blocks,
    ]
    .concat())
}
