//! A loaded pack.

use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;

use behaviorc_diagnostic::{Diagnostic, Place};
use behaviorc_events::Event;
use behaviorc_grammar::actions::{self, Remainder};
use behaviorc_grammar::symbols::Symbols;
use behaviorc_grammar::{Grammar, Task};
use behaviorc_lexer::acts::Classifier;
use behaviorc_lexer::{Options, decode};
use behaviorc_live::Setup;
use behaviorc_recognizer::weighted::Weights;
use behaviorc_recognizer::{Engine, Model, Settings};
use behaviorc_taxonomy::Abilities;

use crate::files::Rules;
use crate::manifest::{Manifest, Samples};
use crate::{Files, Stored, unreadable};

/// All that is needed to read logs and recognize tasks in them. Cloning shares it.
#[derive(Clone, Debug)]
pub struct Pack {
    /// The rules, and how to search them.
    pub model: Arc<Model>,
    /// Gives acts to utterances that have none.
    pub classifier: Option<Arc<Classifier>>,
    /// How to read logs.
    pub options: Arc<Options>,
    /// Its sample logs, if it names any.
    pub samples: Option<Arc<Samples>>,
}

impl Pack {
    /// Loads the folder or `.bhv` file at `path`. `None` if it has errors; those and any warnings are added to
    /// `diagnostics`.
    pub fn load(files: &dyn Files, path: &Path, diagnostics: &mut Vec<Diagnostic>) -> Option<Self> {
        let known = diagnostics.len();
        let mut grammar = Grammar::load(&mut Rules(files), &path.display().to_string(), diagnostics);
        let mut extras = Extras { files, folder: files.list(path).map(|_| path), diagnostics };
        let manifest = extras.manifest().unwrap_or_default();
        let weights = extras.stored::<Weights>().filter(|weights| !weights.is_empty());
        let classifier = extras.stored().map(Arc::new);
        if let Some((grammar, missing)) = grammar.as_mut().zip(manifest.missing()) {
            grammar.allow_missing(missing, diagnostics);
        }
        if weights.is_some() && grammar.as_ref().is_some_and(|grammar| grammar.lanes()[0].is_top_down) {
            let error =
                Diagnostic::error("learned weights cannot be used with recursive tasks, or with an HDDL domain");
            let place = Place::file(&path.join(Weights::FILE).display().to_string());
            diagnostics.push(error.at(place).hint("delete this file, or move those tasks into a layer"));
        }
        let grammar = grammar.filter(|_| !diagnostics[known..].iter().any(Diagnostic::is_error))?;
        diagnostics.extend(weights.iter().flat_map(|weights| unweighted_tasks(&grammar, weights)));
        let model = Model::new(Arc::new(grammar), manifest.settings(Settings::default()));
        diagnostics.extend(weights.as_ref().and_then(|weights| untied_task(&model, weights)));
        let model = model.with_weights(weights);
        let (options, samples) = (manifest.options(&model).into(), manifest.samples().map(Arc::new));
        Some(Self { options, samples, model: Arc::new(model), classifier })
    }

    /// The rules.
    pub fn grammar(&self) -> &Grammar {
        self.model.grammar()
    }

    /// What a live game needs of it.
    pub fn setup(&self) -> Setup {
        Setup {
            model: self.model.clone(),
            classifier: self.classifier.clone(),
            effect_window: self.options.effect_window,
            states: self.options.states.clone(),
        }
    }

    /// Gives acts to the utterances of a session that have none, if there is a classifier.
    pub fn give_acts(&self, events: &mut [Event]) {
        if let Some(classifier) = &self.classifier {
            classifier.complete_session(events);
        }
    }

    /// What in its rules is allowed, but is unlikely to be what their author meant.
    pub fn lints(&self) -> Vec<Diagnostic> {
        let mut lints = self.grammar().lints();
        // Weights can choose between rules that are the same.
        lints.retain(|lint| self.model.weights().is_none() || !lint.message.contains("can never be chosen"));
        lints
    }

    /// This pack, run by `engine`.
    pub fn with_engine(self, engine: Engine) -> Self {
        Self { model: Arc::new(self.model.with_settings(Settings { engine, ..self.model.settings().clone() })), ..self }
    }
}

/// The actions of the pack at `path`, without compiling its rules. `None` if they have errors.
pub fn load_actions(
    files: &dyn Files,
    path: &Path,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<(Abilities, Remainder)> {
    actions::load(&mut Rules(files), &path.display().to_string(), diagnostics)
}

/// What the names in the pack at `path` stand for, whatever mistakes it has.
pub fn load_symbols(files: &dyn Files, path: &Path) -> Symbols {
    Symbols::of(&mut Rules(files), &path.display().to_string())
}

/// The files that a pack may have beside its rules.
struct Extras<'a> {
    files: &'a dyn Files,
    /// `None` for a pack of one file.
    folder: Option<&'a Path>,
    diagnostics: &'a mut Vec<Diagnostic>,
}

impl Extras<'_> {
    /// A file's name and contents, if the pack has it.
    fn read(&mut self, name: &str) -> Option<(String, Vec<u8>)> {
        let path = self.folder?.join(name);
        let file = path.display().to_string();
        match self.files.read(&path) {
            Ok(bytes) => Some((file, bytes)),
            Err(error) => {
                self.diagnostics.extend((error.kind() != ErrorKind::NotFound).then(|| unreadable(&file, &error)));
                None
            }
        }
    }

    fn manifest(&mut self) -> Option<Manifest> {
        let (file, bytes) = self.read("pack.toml")?;
        Manifest::parse(&file, &decode(&file, &bytes, self.diagnostics)?, self.diagnostics)
    }

    fn stored<T: Stored>(&mut self) -> Option<T> {
        let (file, bytes) = self.read(T::FILE)?;
        let report =
            |cause| {
                let error = Diagnostic::error(format!("cannot use `{file}`: {cause}")).at(Place::file(&file));
                self.diagnostics.push(error.hint(
                    "upgrade behaviorc if the file is newer; otherwise delete it, and run `behaviorc learn` again",
                ));
            };
        T::from_bytes(&bytes).map_err(report).ok()
    }
}

/// A warning for each rule that was added, renamed or moved to another level since its level's weights were learned.
fn unweighted_tasks(grammar: &Grammar, weights: &Weights) -> Vec<Diagnostic> {
    let is_new = |task: &&Task| {
        task.lane == 0
            && weights
                .levels
                .get(task.level - 1)
                .is_some_and(|level| !level.tasks.is_empty() && !level.tasks.contains(&task.name))
    };
    let warn = |task: &Task| {
        let warning =
            Diagnostic::warning(format!("`{}` has no weights, so it is preferred wherever it matches", task.name));
        warning
            .at(task.place.clone())
            .hint("to weigh it too, annotate some of its instances and run `behaviorc learn -g`")
    };
    grammar.tasks().iter().filter(is_new).map(warn).collect()
}

/// A warning if a rule keeps the weights from reading each player apart.
fn untied_task(model: &Model, weights: &Weights) -> Option<Diagnostic> {
    let field = weights.schema.binding.as_ref()?;
    let task = model.untied_task(field)?;
    let warning = Diagnostic::warning(format!(
        "`{}` does not keep to one `{field}`, so they are all read together, and few of their tasks stay open at once",
        task.name
    ));
    let hint = format!("give each of its steps `{field}: $same`, or move it into a layer");
    Some(warning.at(task.place.clone()).hint(hint))
}
