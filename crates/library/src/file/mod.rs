//! The library file. A released version's layout never changes: add a new version, and go on reading the old.
//!
//! | part | holds |
//! |---|---|
//! | head | `BHVCLIBR`; the version, in 4 bytes; the catalog's length and XXH3, in 8 each. All little-endian. |
//! | catalog | A block: the columns, their dictionaries, the tokens, the pack, the ranking weights, and each session's name, length and checksum. |
//! | sessions | A block each, so that one can be read without the rest: a token for each row, time codes, dictionary indices and task instances. |
//!
//! A block is `postcard`, deflated.

mod block;
mod builder;
mod times;

use std::collections::BTreeMap;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use behaviorc_diagnostic::Diagnostic;
use behaviorc_events::Session;
use behaviorc_lexer::{Log, Options, Table};
use behaviorc_pack::Pack;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use self::block::Block;
pub use self::builder::Builder;

const MAGIC: &[u8; 8] = b"BHVCLIBR";
/// Version 1 has the same layout, but with a pack its ranking weights were of other features.
const VERSION: u32 = 2;
const HEAD: usize = 28;

/// The most that a block may inflate to.
const LARGEST_BLOCK: usize = 256 << 20;

const DAMAGED: &str = "it is damaged";

/// An open library. Only its catalog is in memory.
pub struct Library<R> {
    source: R,
    version: u64,
    catalog: Catalog,
    /// Where each session's block starts.
    offsets: Vec<u64>,
}

#[derive(Default, Serialize, Deserialize)]
struct Catalog {
    columns: Vec<Column>,
    /// Each distinct kind of row, commonest first: a number for each column, as its [`Coding`] says.
    tokens: Vec<Vec<u32>>,
    pack: Option<PackFiles>,
    weights: Vec<i16>,
    /// The sessions' names, and then their lengths, and their checksums: like with like deflates best.
    sessions: (Vec<String>, Vec<u32>, Vec<[u8; 4]>),
}

#[derive(Serialize, Deserialize)]
struct Column {
    name: String,
    coding: Coding,
    /// Its distinct values, the empty one first. For `text`, this is the paper's dictionary of phrases.
    values: Vec<String>,
}

/// Where a column's cells are. Unless that is the token, the token says only whether the cell is empty.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Coding {
    /// The token has the value's index.
    Token,
    /// The block has the value's index.
    Indexed,
    /// The block has a dictionary of its own, as suits task instances.
    Local,
    /// The block has time codes.
    Time,
    /// The catalog has it: it is the session's name.
    Session,
}

/// The files of the pack that travels in a library.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PackFiles {
    /// The pack's own path among them.
    pub path: String,
    /// Each file's path, with `/` between its parts, and its contents.
    pub files: BTreeMap<String, Vec<u8>>,
}

impl PackFiles {
    /// Loads the pack.
    pub fn load(&self, diagnostics: &mut Vec<Diagnostic>) -> Option<Pack> {
        let files: BTreeMap<PathBuf, Vec<u8>> =
            self.files.iter().map(|(path, bytes)| (path.into(), bytes.clone())).collect();
        Pack::load(&files, Path::new(&self.path), diagnostics)
    }
}

/// One session's rows.
pub struct Rows {
    /// The session's name.
    pub name: String,
    /// Its rows, as they were given, under all of the library's columns.
    pub table: Table,
}

impl Rows {
    /// The rows as events. An utterance with no act gets one from `pack`, if that has a classifier.
    pub fn session(&self, pack: Option<&Pack>) -> Session {
        let plain = Options::default();
        let options = pack.map_or(&plain, |pack| &pack.options);
        let mut session = Log::sessions_of(&self.table, options).into_iter().next().unwrap_or_default();
        session.name.clone_from(&self.name);
        pack.into_iter().for_each(|pack| pack.give_acts(&mut session.events));
        session
    }
}

/// Whether a file that starts with `bytes` is a library.
pub fn is_library(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC)
}

impl<R: Read + Seek> Library<R> {
    /// Reads the catalog, or says what is wrong with the file.
    pub fn open(mut source: R) -> Result<Self, String> {
        let length = source.seek(SeekFrom::End(0)).map_err(|error| error.to_string())?;
        let head = read_at(&mut source, 0, length.min(HEAD as u64))?;
        if !is_library(&head) && (head.is_empty() || !MAGIC.starts_with(&head)) {
            return Err("it is not a behaviorc library".to_owned());
        }
        let cut_short = |needed: u64| format!("it is cut short, at {length} bytes of at least {needed}");
        let number = |at: usize, bytes: usize| {
            head.get(at..at + bytes)
                .map(|bytes| bytes.iter().rfold(0, |number, &byte| number << 8 | u64::from(byte)))
                .ok_or_else(|| cut_short(HEAD as u64))
        };
        let version = number(8, 4)?;
        if !(1..=u64::from(VERSION)).contains(&version) {
            return Err(format!("its format is version {version}, and this behaviorc reads up to version {VERSION}"));
        }
        let (size, sum) = (number(12, 8)?, number(20, 8)?);
        let mut end = size.saturating_add(HEAD as u64);
        if end > length {
            return Err(cut_short(end));
        }
        let bytes = read_at(&mut source, HEAD as u64, size)?;
        let catalog: Catalog = Some(&bytes)
            .filter(|bytes| xxh3_64(bytes) == sum)
            .and_then(|bytes| unpack(bytes))
            .filter(Catalog::is_sound)
            .ok_or(format!("{DAMAGED}, in its catalog"))?;
        let next = |&size: &u32| {
            end += u64::from(size);
            end - u64::from(size)
        };
        let offsets = catalog.sessions.1.iter().map(next).collect();
        match end {
            _ if end > length => Err(cut_short(end)),
            _ if end < length => Err(format!("{DAMAGED}: {} bytes follow its last session", length - end)),
            _ => Ok(Self { source, version, catalog, offsets }),
        }
    }

    /// The sessions' names.
    pub fn names(&self) -> &[String] {
        &self.catalog.sessions.0
    }

    /// The columns' names.
    pub fn columns(&self) -> impl Iterator<Item = &str> {
        self.catalog.columns.iter().map(|column| column.name.as_str())
    }

    /// How many distinct kinds of row it has, and how many distinct phrases.
    pub fn vocabulary(&self) -> (usize, usize) {
        let phrases = self
            .catalog
            .columns
            .iter()
            .find(|column| column.name == "text")
            .map_or(0, |column| column.values.len() - 1);
        (self.catalog.tokens.len(), phrases)
    }

    /// The pack that it was built with.
    pub fn pack(&self) -> Option<&PackFiles> {
        self.catalog.pack.as_ref()
    }

    /// `None` if they must be fitted again.
    pub(crate) fn weights(&self) -> Option<&[i16]> {
        (self.version > 1 || self.catalog.pack.is_none()).then_some(&self.catalog.weights)
    }

    /// Reads one session, by its position, and nothing else.
    pub fn rows(&mut self, session: usize) -> Result<Rows, String> {
        let (names, sizes, sums) = &self.catalog.sessions;
        let bytes = read_at(&mut self.source, self.offsets[session], sizes[session].into())?;
        let block: Option<Block> =
            Some(&bytes).filter(|bytes| checksum(bytes) == sums[session]).and_then(|bytes| unpack(bytes));
        let table = block
            .and_then(|block| block.table(&names[session], &self.catalog))
            .ok_or_else(|| format!("{DAMAGED}, in the session `{}`", names[session]))?;
        Ok(Rows { name: names[session].clone(), table })
    }
}

impl Catalog {
    fn is_sound(&self) -> bool {
        let (names, sizes, sums) = &self.sessions;
        let are_aligned = names.len() == sizes.len()
            && names.len() == sums.len()
            && self.tokens.iter().all(|token| token.len() == self.columns.len());
        are_aligned && self.columns.iter().all(|column| !column.values.is_empty())
    }
}

fn read_at(source: &mut (impl Read + Seek), offset: u64, length: u64) -> Result<Vec<u8>, String> {
    let mut bytes = vec![0; length as usize];
    source
        .seek(SeekFrom::Start(offset))
        .and_then(|_| source.read_exact(&mut bytes))
        .map_err(|error| error.to_string())?;
    Ok(bytes)
}

fn checksum(bytes: &[u8]) -> [u8; 4] {
    (xxh3_64(bytes) as u32).to_le_bytes()
}

/// `None` if it would be too large to read back.
fn pack(body: &impl Serialize) -> Option<Vec<u8>> {
    let bytes = postcard::to_allocvec(body).ok().filter(|bytes| bytes.len() <= LARGEST_BLOCK)?;
    Some(miniz_oxide::deflate::compress_to_vec(&bytes, 9))
}

fn unpack<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    postcard::from_bytes(&miniz_oxide::inflate::decompress_to_vec_with_limit(bytes, LARGEST_BLOCK).ok()?).ok()
}
