//! The logs that `pack.toml` names, and the words that they have.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;
use std::{fs, io};

use behaviorc_diagnostic::{Diagnostic, Interrupt};
use behaviorc_events::{Name, Session};
use behaviorc_learn::audit::Coverage;
use behaviorc_lexer::Options;
use behaviorc_pack::{Files, Pack};
use behaviorc_recognizer::Recognizer;
use indexmap::IndexMap;

/// The most bytes of them that are read, since they are compiled again after each edit.
const MOST_BYTES: u64 = 16 << 20;

/// Reads logs as the commands do.
pub trait Logs: Send + 'static {
    /// The files that reading `paths` would open.
    fn files(&self, paths: &[PathBuf], options: &Options) -> Vec<PathBuf>;

    /// The sessions of the logs at `paths`, and what is wrong with those.
    fn read(&self, paths: &[PathBuf], options: &Options) -> (Vec<Session>, Vec<Diagnostic>);
}

/// A pack's sample logs, read.
#[derive(Default)]
pub(crate) struct Samples {
    pub sessions: Vec<Session>,
    /// For each verb, what its events have.
    pub verbs: IndexMap<Name, Verb>,
    /// Why some or all of them were left out.
    pub trouble: Option<String>,
    /// What they were read from, and how.
    stamp: Stamp,
}

#[derive(Default)]
pub(crate) struct Verb {
    pub events: usize,
    /// For each field, how many of those have each kind of value.
    pub fields: IndexMap<Name, IndexMap<Name, usize>>,
}

#[derive(Default, PartialEq)]
struct Stamp {
    files: Vec<(PathBuf, u64, Option<SystemTime>)>,
    settings: String,
}

impl Samples {
    /// Those of `pack`, which is in `folder`. They are the `known` ones, unless something that they depend on has changed.
    pub(crate) fn of(pack: &Pack, folder: &Path, logs: &dyn Logs, known: Arc<Self>) -> Arc<Self> {
        let Some(samples) = &pack.samples else { return Arc::default() };
        let paths: Vec<PathBuf> = samples.paths.iter().map(|path| folder.join(path)).collect();
        let stamped =
            |file: PathBuf| fs::metadata(&file).ok().map(|metadata| (file, metadata.len(), metadata.modified().ok()));
        let mut options = Options::clone(&pack.options);
        options.tested.sort_by(|one, other| one.as_str().cmp(other.as_str()));
        options.tested.dedup();
        let files = logs.files(&paths, &options).into_iter().filter_map(stamped).collect();
        let stamp = Stamp { files, settings: format!("{paths:?}{options:?}") };
        if stamp == known.stamp {
            return known;
        } else if stamp.files.iter().map(|(_, size, _)| size).sum::<u64>() > MOST_BYTES {
            let trouble = format!("they come to more than {} MiB, so none was read", MOST_BYTES >> 20);
            return Arc::new(Self { trouble: Some(trouble), stamp, ..Self::default() });
        }
        let (mut sessions, diagnostics) = logs.read(&paths, &options);
        let mut verbs = IndexMap::<Name, Verb>::new();
        for session in &mut sessions {
            pack.give_acts(&mut session.events);
            for event in &session.events {
                let verb = verbs.entry(event.action.clone()).or_default();
                verb.events += 1;
                for (field, value) in event.fields() {
                    let counts = verb.fields.entry(field.clone()).or_default();
                    value
                        .each()
                        .iter()
                        .for_each(|member| *counts.entry(Name::verbatim(member.kind_str())).or_default() += 1);
                }
            }
        }
        verbs.sort_by_key(|_, verb| Reverse(verb.events));
        let trouble = diagnostics.iter().find(|own| own.is_error()).or(diagnostics.first());
        let trouble = trouble.map(|Diagnostic { place, message, .. }| {
            place.as_ref().map_or(message.clone(), |place| format!("{message}, at {place}"))
        });
        Arc::new(Self { sessions, verbs, trouble, stamp })
    }

    /// Whether `name` is one of their verbs, or the kind of any value.
    pub(crate) fn has(&self, name: &Name) -> bool {
        self.verbs.contains_key(name)
            || self.verbs.values().flat_map(|verb| verb.fields.values()).any(|values| values.contains_key(name))
    }

    /// What `pack` finds in them, or why it cannot be tried.
    pub(crate) fn coverage(&self, pack: &Pack) -> Result<Coverage, &'static str> {
        if pack.grammar().tasks().iter().any(|task| task.needs_times())
            && self.sessions.iter().any(|session| !session.timed)
        {
            return Err("not counted: a rule has a time limit, and a sample has no times");
        }
        let (mut recognizer, mut readings) =
            (Recognizer::new(pack.model.clone(), pack.model.assumed_guards()), Vec::new());
        for session in &self.sessions {
            for event in &session.events {
                Interrupt::check();
                recognizer.observe(event);
            }
            readings.push(recognizer.take_outcome().into_readings());
        }
        let sessions: Vec<_> = self.sessions.iter().zip(&readings).map(|(session, own)| (session, &own[..])).collect();
        Ok(Coverage::of(pack.grammar(), &sessions))
    }
}

/// A pack's files with its rules left empty, so that it can say how to read its samples while those have mistakes.
pub(crate) struct WithoutRules<'a>(pub &'a dyn Files);

impl Files for WithoutRules<'_> {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        if path.ends_with("pack.toml") || path.ends_with("acts.bin") {
            self.0.read(path)
        } else if path.ends_with("empty.bhv") {
            Ok(Vec::new())
        } else {
            Err(io::ErrorKind::NotFound.into())
        }
    }

    fn list(&self, folder: &Path) -> Option<Vec<PathBuf>> {
        Some(vec![folder.join("empty.bhv")])
    }
}
