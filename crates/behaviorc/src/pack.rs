//! Loading rules.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use behaviorc_pack::Disk;

use crate::{Builder, Error, Files};

/// A set of rules. It never changes: clone it, or share it between threads.
#[derive(Clone, Debug)]
pub struct Pack(pub(crate) behaviorc_pack::Pack);

impl Pack {
    /// Loads a folder of `.bhv` files, or one such file, from the file system.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::load_from(&Disk, path)
    }

    /// Loads a pack, and the packs that it uses, through `files`.
    pub fn load_from(files: &dyn Files, path: impl AsRef<Path>) -> Result<Self, Error> {
        let mut diagnostics = Vec::new();
        behaviorc_pack::Pack::load(files, path.as_ref(), &mut diagnostics).map(Self).ok_or(Error(diagnostics))
    }

    /// Loads the text of one `.bhv` file.
    pub fn from_text(rules: &str) -> Result<Self, Error> {
        let path = PathBuf::from("rules.bhv");
        Self::load_from(&BTreeMap::from([(path.clone(), rules.into())]), path)
    }

    /// Starts on a recognizer for one game.
    pub fn recognizer(&self) -> Builder {
        Builder::new(self.clone())
    }
}
