//! What statistics need of one session.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};

use behaviorc_events::{Name, fold};
use behaviorc_grammar::TaskId;
use behaviorc_recognizer::Reason;
use indexmap::IndexSet;

use crate::{Compiled, Occurrence};

/// How to divide the attempts. A key is a parameter, a field, or else `session`, `file` or `folder`.
#[derive(Clone, Debug, Default)]
pub struct Question {
    /// The key whose values each get their own figures.
    pub by: Option<Name>,
    /// The key whose values are the cohorts to compare.
    pub cohort: Option<Name>,
    /// The folders that were named. If there are several, a file's `folder` is the one that it is anywhere below.
    pub folders: Vec<PathBuf>,
    /// Whether lone first steps always count as attempts.
    pub counts_lone: bool,
}

/// The value of a key. Case makes no difference, but a last zero does, since build 1.10 is not build 1.1.
#[derive(Clone, Debug)]
pub struct Value(pub Name);

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0 && (self.0.number().is_none() || self.0.as_str().len() == other.0.as_str().len())
    }
}

impl Eq for Value {}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.hash(state);
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// One session's attempts.
pub struct Sample {
    pub(super) events: usize,
    pub(super) records: Vec<Record>,
    /// The values of [`Question::cohort`] that it has anywhere.
    pub cohorts: IndexSet<Value>,
    /// Whether it has a value of [`Question::by`] anywhere.
    pub has_groups: bool,
}

pub(super) struct Record {
    pub task: TaskId,
    pub failure: Option<Reason>,
    /// Whether it was given up after one step.
    pub is_lone: bool,
    pub last_step: usize,
    pub state: u32,
    pub seconds: Option<f64>,
    pub group: Option<Value>,
    pub cohort: Option<Value>,
}

impl Sample {
    /// The attempts in `compiled`, finished or not.
    pub fn of(compiled: &Compiled, question: &Question) -> Self {
        let [by, cohort] =
            [&question.by, &question.cohort].map(|name| Key::new(name.as_ref(), &question.folders, compiled));
        let record = |occurrence: Occurrence| Record {
            task: occurrence.task,
            failure: occurrence.failure,
            is_lone: occurrence.failure.is_some() && occurrence.members == 1,
            last_step: occurrence.last_step,
            state: occurrence.state,
            seconds: compiled.times(&occurrence).map(|(start, end)| (end - start).seconds()),
            group: by.value(&occurrence, compiled),
            cohort: cohort.value(&occurrence, compiled),
        };
        let records: Vec<Record> = compiled.occurrences(true).into_iter().map(record).collect();
        let mut cohorts = cohort.in_session;
        cohorts.extend(records.iter().filter_map(|record| record.cohort.clone()));
        let has_groups = !by.in_session.is_empty() || records.iter().any(|record| record.group.is_some());
        Self { events: compiled.session.events.len(), records, cohorts, has_groups }
    }
}

struct Key<'a> {
    name: Option<&'a Name>,
    /// The values that the session's events have in that field; or else the name of the session, its file or its folder.
    in_session: IndexSet<Value>,
}

impl<'a> Key<'a> {
    fn new(name: Option<&'a Name>, folders: &[PathBuf], compiled: &Compiled) -> Self {
        let Some(field) = name else { return Self { name, in_session: IndexSet::new() } };
        let mut in_session: IndexSet<Value> =
            compiled.session.events.iter().filter_map(|event| event.get(field.key())).cloned().map(Value).collect();
        if in_session.is_empty() {
            let file = Path::new(compiled.file);
            let named = folders.iter().find(|folder| folders.len() > 1 && file.starts_with(folder));
            let folder = named
                .map(PathBuf::as_path)
                .or(file.parent())
                .and_then(Path::to_str)
                .filter(|folder| !folder.is_empty());
            let own = match &*fold(field.as_str()) {
                "session" => Some(&*compiled.session.name),
                "file" => Some(compiled.file),
                "folder" => Some(folder.map_or(".", |folder| folder.trim_end_matches(['/', '\\']))),
                _ => None,
            };
            in_session.extend(own.map(|own| Value(Name::verbatim(own))));
        }
        Self { name, in_session }
    }

    /// Its parameter of that name; or else that field of its first event, of its last, or of the whole session.
    fn value(&self, occurrence: &Occurrence, compiled: &Compiled) -> Option<Value> {
        let (name, task) = (self.name?, compiled.model.grammar().task(occurrence.task));
        if let Some(parameter) = task.parameter_names().iter().position(|own| own == name) {
            return occurrence.arguments[parameter].clone().map(Value);
        }
        let field = |position: usize| compiled.session.events[position].get(name.key());
        let throughout = self.in_session.first().filter(|_| self.in_session.len() == 1);
        field(occurrence.first).or_else(|| field(occurrence.last)).cloned().map(Value).or_else(|| throughout.cloned())
    }
}
