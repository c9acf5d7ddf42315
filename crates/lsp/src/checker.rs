//! The thread that checks each open pack after an edit, and then counts its instances in its samples.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::mpsc::Receiver;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use behaviorc_diagnostic::{Diagnostic, Interrupt};
use behaviorc_learn::audit::{Coverage, absent, failing_numbers};
use behaviorc_pack::{Files, Pack};
use indexmap::IndexMap;
use lsp_server::Request;

use crate::diagnostics;
use crate::documents::Documents;
use crate::publisher::Publisher;
use crate::samples::{Logs, Samples, WithoutRules};
use crate::wire::Outbox;

pub(crate) enum Job {
    Check(Change),
    /// Something that is to be done once all of the changes before it have been.
    Then(Box<dyn FnOnce() + Send>),
}

/// The documents as they now are.
pub(crate) struct Change {
    pub documents: Documents,
    /// The one that was changed, if any. Its pack is checked first.
    pub file: Option<PathBuf>,
    /// It is raised at the next change.
    pub interrupt: Interrupt,
}

/// What is known of each open pack, by its path.
#[derive(Clone, Default)]
pub(crate) struct Board(Arc<Mutex<BTreeMap<PathBuf, Checked>>>);

#[derive(Clone, Default)]
pub(crate) struct Checked {
    /// Each with the file that it is shown in.
    pub diagnostics: Arc<Vec<(PathBuf, Diagnostic)>>,
    pub samples: Arc<Samples>,
    /// What the rules found in those when they last had no mistake, if there are any.
    pub coverage: Option<Result<Arc<Coverage>, &'static str>>,
    pub has_errors: bool,
}

impl Board {
    pub(crate) fn get(&self, pack: &Path) -> Checked {
        self.lock().get(pack).cloned().unwrap_or_default()
    }

    fn lock(&self) -> MutexGuard<'_, BTreeMap<PathBuf, Checked>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(crate) struct Checker {
    pub logs: Box<dyn Logs>,
    pub outbox: Arc<Outbox>,
    pub board: Board,
    /// Whether the editor can be told to ask for the counts again.
    pub refreshes_lenses: bool,
    pub publisher: Publisher,
    /// How many requests the editor has been sent.
    pub requests: i32,
}

impl Checker {
    pub(crate) fn run(mut self, jobs: &Receiver<Job>) {
        let (mut latest, mut waiting) = (None, Vec::new());
        while let Ok(first) = jobs.recv() {
            for job in [first].into_iter().chain(jobs.try_iter()) {
                match job {
                    Job::Check(change) => latest = Some(change),
                    Job::Then(work) => waiting.push(work),
                }
            }
            if let Some(change) = latest.take() {
                change.interrupt.watch();
                // A panic has been printed, and the next edit gets a fresh start.
                _ = catch_unwind(AssertUnwindSafe(|| self.take(&change)));
                if change.interrupt.is_raised() {
                    continue;
                }
            }
            waiting.drain(..).for_each(|work| work());
        }
    }

    fn take(&mut self, Change { documents, file, .. }: &Change) {
        // Each pack, with one of its open files.
        let mut packs = IndexMap::new();
        let changed = file.as_deref().and_then(|file| documents.get(file));
        packs.extend(changed.zip(file.as_deref()).map(|(own, file)| (own.pack.as_path(), documents.canonical(file))));
        for (open, document) in documents.iter() {
            packs.entry(&document.pack).or_insert_with(|| open.clone());
        }
        // Other tools have a file of that name.
        packs.retain(|pack, open| {
            !open.ends_with("pack.toml")
                || documents
                    .list(pack)
                    .into_iter()
                    .flatten()
                    .any(|own| own.extension().is_some_and(|ending| ending == "bhv"))
        });
        self.board.lock().retain(|path, _| packs.contains_key(path.as_path()));
        let mut loaded = Vec::new();
        for (&path, open) in &packs {
            Interrupt::check();
            loaded.extend(self.check(path, open, documents).map(|pack| (path, pack)));
            self.publish(documents, Some(path));
        }
        self.publish(documents, None);
        for (path, pack) in loaded {
            let samples = self.board.get(path).samples;
            let coverage = (!samples.sessions.is_empty()).then(|| samples.coverage(&pack).map(Arc::new));
            self.board.lock().entry(path.to_owned()).or_default().coverage = coverage;
        }
        if self.refreshes_lenses {
            self.requests += 1;
            self.outbox.send(Request::new(self.requests.into(), "workspace/codeLens/refresh".to_owned(), ()));
        }
    }

    /// Finds what `check --against` would, and returns the pack if it has no errors.
    fn check(&self, path: &Path, open: &Path, documents: &Documents) -> Option<Pack> {
        let (mut found, known) = (Vec::new(), self.board.get(path));
        let pack = Pack::load(documents, path, &mut found);
        found.extend(pack.iter().flat_map(|pack| pack.options.mistakes()));
        let pack = pack.filter(|_| !found.iter().any(Diagnostic::is_error));
        let mut samples = known.samples;
        if let Some(pack) = &pack {
            found.extend(pack.lints());
            samples = Samples::of(pack, path, &*self.logs, samples);
            if let (Some(trouble), Some(named)) = (&samples.trouble, &pack.samples) {
                found.push(Diagnostic::warning(format!("in these samples, {trouble}")).at(named.place.clone()));
            }
            let sessions: Vec<_> = samples.sessions.iter().collect();
            if !sessions.is_empty() {
                found.extend(absent(pack.grammar(), &sessions));
                found.extend(failing_numbers(pack.grammar(), &sessions));
            }
        } else if samples.sessions.is_empty()
            && let Some(bare) = Pack::load(&WithoutRules(documents), path, &mut Vec::new())
        {
            samples = Samples::of(&bare, path, &*self.logs, samples);
        }
        let diagnostics =
            Arc::new(found.into_iter().map(|own| (diagnostics::file_of(&own, open, documents), own)).collect());
        let checked = Checked { diagnostics, samples, coverage: known.coverage, has_errors: pack.is_none() };
        self.board.lock().insert(path.to_owned(), checked);
        pack
    }

    fn publish(&mut self, documents: &Documents, checked: Option<&Path>) {
        let all: Vec<_> = self.board.lock().values().map(|own| own.diagnostics.clone()).collect();
        self.publisher.publish(all.iter().flat_map(|own| own.iter()), documents, checked, &self.outbox);
    }
}
