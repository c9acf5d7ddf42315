//! Loading rules.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use behaviorc_diagnostic::Diagnostic;
use behaviorc_live::Live;
use behaviorc_pack::Disk;

use crate::{Error, Files, Guards, Recognizer};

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

    /// A recognizer for one game. It is an error if the pack has guards.
    pub fn recognizer(&self) -> Result<Recognizer, Error> {
        self.recognizer_with(&Guards::new())
    }

    /// A recognizer for one game, or an error that names each of the pack's guards which has no answer.
    pub fn recognizer_with(&self, guards: &Guards) -> Result<Recognizer, Error> {
        Ok(Recognizer(Live::new(self.0.setup(), guards.answers(self.0.grammar())?)))
    }

    /// A recognizer that goes on from [`Recognizer::save`]. It is an error if the bytes are damaged, or if rules have
    /// since gained, lost or reordered steps. Other changes to the pack, such as to a time limit or a value, are allowed.
    pub fn restore(&self, saved: &[u8], guards: &Guards) -> Result<Recognizer, Error> {
        let refuse = |cause| Error(vec![Diagnostic::error(format!("cannot restore this recognizer: {cause}"))]);
        Live::restore(self.0.setup(), guards.answers(self.0.grammar())?, saved).map(Recognizer).map_err(refuse)
    }
}
