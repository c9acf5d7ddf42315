//! What statistics need of one session.

use std::path::Path;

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
    /// Whether lone first steps always count as attempts.
    pub counts_lone: bool,
}

/// One session's attempts.
pub struct Sample {
    pub(super) events: usize,
    pub(super) records: Vec<Record>,
    /// The values of [`Question::cohort`] that it has anywhere.
    pub cohorts: IndexSet<Name>,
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
    pub group: Option<Name>,
    pub cohort: Option<Name>,
}

impl Sample {
    /// The attempts in `compiled`, finished or not.
    pub fn of(compiled: &Compiled, question: &Question) -> Self {
        let [by, cohort] = [&question.by, &question.cohort].map(|name| Key::new(name.as_ref(), compiled));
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
    in_session: IndexSet<Name>,
}

impl<'a> Key<'a> {
    fn new(name: Option<&'a Name>, compiled: &Compiled) -> Self {
        let Some(field) = name else { return Self { name, in_session: IndexSet::new() } };
        let mut in_session: IndexSet<Name> =
            compiled.session.events.iter().filter_map(|event| event.get(field.key())).cloned().collect();
        if in_session.is_empty() {
            let folder = Path::new(compiled.file).parent().and_then(Path::to_str).filter(|folder| !folder.is_empty());
            in_session.extend(match &*fold(field.as_str()) {
                "session" => Some(Name::verbatim(&compiled.session.name)),
                "file" => Some(Name::verbatim(compiled.file)),
                "folder" => Some(Name::verbatim(folder.unwrap_or("."))),
                _ => None,
            });
        }
        Self { name, in_session }
    }

    /// Its parameter of that name; or else that field of its first event, of its last, or of the whole session.
    fn value(&self, occurrence: &Occurrence, compiled: &Compiled) -> Option<Name> {
        let (name, task) = (self.name?, compiled.model.grammar().task(occurrence.task));
        if let Some(parameter) = task.parameter_names().iter().position(|own| own == name) {
            return occurrence.arguments[parameter].clone();
        }
        let field = |position: usize| compiled.session.events[position].get(name.key());
        let throughout = self.in_session.first().filter(|_| self.in_session.len() == 1);
        field(occurrence.first).or_else(|| field(occurrence.last)).or(throughout).cloned()
    }
}
