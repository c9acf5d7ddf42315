//! A loaded pack.

use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;

use behaviorc_diagnostic::Diagnostic;
use behaviorc_grammar::Grammar;
use behaviorc_lexer::{Options, decode};
use behaviorc_recognizer::{Engine, Model, Settings};

use crate::files::Rules;
use crate::manifest::Manifest;
use crate::{Files, unreadable};

/// All that is needed to read logs and recognize tasks in them. Cloning shares it.
#[derive(Clone, Debug)]
pub struct Pack {
    /// The rules, and how to search them.
    pub model: Arc<Model>,
    /// How to read logs.
    pub options: Options,
}

impl Pack {
    /// Loads the folder or `.bhv` file at `path`. `None` if it has errors; those and any warnings are added to
    /// `diagnostics`.
    pub fn load(files: &dyn Files, path: &Path, diagnostics: &mut Vec<Diagnostic>) -> Option<Self> {
        let known = diagnostics.len();
        let grammar = Grammar::load(&mut Rules(files), &path.display().to_string(), diagnostics);
        let mut extras = Extras { files, folder: files.list(path).map(|_| path), diagnostics };
        let manifest = extras.read("pack.toml", Manifest::parse).unwrap_or_default();
        let grammar = grammar.filter(|_| !diagnostics[known..].iter().any(Diagnostic::is_error))?;
        let model = Model::new(Arc::new(grammar), manifest.settings(Settings::default()));
        Some(Self { model: Arc::new(model), options: manifest.options() })
    }

    /// The rules.
    pub fn grammar(&self) -> &Grammar {
        self.model.grammar()
    }

    /// This pack, run by `engine`.
    pub fn with_engine(self, engine: Engine) -> Self {
        Self { model: Arc::new(self.model.with_settings(Settings { engine, ..self.model.settings().clone() })), ..self }
    }
}

/// The files that a pack may have beside its rules.
struct Extras<'a> {
    files: &'a dyn Files,
    /// `None` for a pack of one file.
    folder: Option<&'a Path>,
    diagnostics: &'a mut Vec<Diagnostic>,
}

impl Extras<'_> {
    fn read<T>(&mut self, name: &str, parse: impl FnOnce(&str, &str, &mut Vec<Diagnostic>) -> Option<T>) -> Option<T> {
        let path = self.folder?.join(name);
        let file = path.display().to_string();
        match self.files.read(&path) {
            Ok(bytes) => parse(&file, &decode(&file, &bytes, self.diagnostics)?, self.diagnostics),
            Err(error) => {
                self.diagnostics.extend((error.kind() != ErrorKind::NotFound).then(|| unreadable(&file, &error)));
                None
            }
        }
    }
}
