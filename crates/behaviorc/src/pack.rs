//! Loading rules.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use behaviorc_diagnostic::Diagnostic;
use behaviorc_events::Name;
use behaviorc_grammar::{Grammar, Task};
use behaviorc_live::Live;
use behaviorc_pack::Disk;

use crate::{Error, Files, Guards, Recognizer};

/// A set of rules. It never changes: clone it, or share it between threads.
#[derive(Clone, Debug)]
pub struct Pack(pub(crate) behaviorc_pack::Pack, pub(crate) Arc<Warnings>);

#[derive(Debug, Default)]
pub(crate) struct Warnings {
    of_loading: Vec<Diagnostic>,
    /// They take time, which a game that never asks does not pay.
    lints: OnceLock<Vec<Diagnostic>>,
}

impl Pack {
    /// Loads a folder of `.bhv` or `.hddl` files, or one such file, from the file system.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::load_from(&Disk, path)
    }

    /// Loads a pack, and the packs that it uses, through `files`.
    pub fn load_from(files: &dyn Files, path: impl AsRef<Path>) -> Result<Self, Error> {
        let mut diagnostics = Vec::new();
        match behaviorc_pack::Pack::load(files, path.as_ref(), &mut diagnostics) {
            Some(pack) => Ok(Self(pack, Arc::new(Warnings { of_loading: diagnostics, lints: OnceLock::new() }))),
            None => Err(Error(diagnostics)),
        }
    }

    /// Loads the text of one `.bhv` file.
    pub fn from_text(rules: &str) -> Result<Self, Error> {
        let path = PathBuf::from("rules.bhv");
        Self::load_from(&BTreeMap::from([(path.clone(), rules.into())]), path)
    }

    /// What may not be as its author meant, as `behaviorc check` would warn.
    pub fn warnings(&self) -> impl Iterator<Item = crate::Diagnostic<'_>> {
        self.1.of_loading.iter().chain(self.1.lints.get_or_init(|| self.0.lints())).map(crate::Diagnostic)
    }

    /// Its tasks, in order.
    pub fn rules(&self) -> impl Iterator<Item = Rule<'_>> {
        let grammar = self.0.grammar();
        grammar.tasks().iter().map(move |task| Rule { task, grammar })
    }

    /// The name of each guard that the host must answer, and how many arguments it takes.
    pub fn guards(&self) -> impl Iterator<Item = (&str, usize)> {
        self.0.grammar().guards().iter().map(|guard| (guard.name.as_str(), guard.arity))
    }

    /// A recognizer for one game. It is an error if the pack has guards.
    pub fn recognizer(&self) -> Result<Recognizer, Error> {
        self.recognizer_with(&Guards::new())
    }

    /// A recognizer for one game, or an error that names each of the pack's guards which has no answer.
    pub fn recognizer_with(&self, guards: &Guards) -> Result<Recognizer, Error> {
        Ok(Recognizer(Live::new(self.0.setup(), guards.answers(self.0.grammar())?)))
    }

    /// A recognizer that goes on from [`Recognizer::save`]. It is an error if the bytes are damaged.
    ///
    /// The rules may have changed since. What can go on under these does, with the same ids, and the next updates abandon
    /// the rest as [`Reason::RulesChanged`](crate::Reason::RulesChanged).
    pub fn restore(&self, saved: &[u8], guards: &Guards) -> Result<Recognizer, Error> {
        let refuse = |cause| Error(vec![Diagnostic::error(format!("cannot restore this recognizer: {cause}"))]);
        Live::restore(self.0.setup(), guards.answers(self.0.grammar())?, saved).map(Recognizer).map_err(refuse)
    }
}

/// One of a pack's tasks.
#[derive(Clone, Copy, Debug)]
pub struct Rule<'a> {
    task: &'a Task,
    grammar: &'a Grammar,
}

impl<'a> Rule<'a> {
    /// Its name.
    pub fn name(&self) -> &'a str {
        self.task.name.as_str()
    }

    /// The layer that it is in, unless that is the main one.
    pub fn layer(&self) -> Option<&'a str> {
        self.grammar.layer_of(self.task).map(Name::as_str)
    }

    /// Its parameters' names, with no `$`.
    pub fn parameters(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.task.parameter_names().iter().map(Name::as_str)
    }
}
