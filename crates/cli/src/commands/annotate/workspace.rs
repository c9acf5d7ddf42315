//! The logs being annotated, and the answer to each thing that the page asks.

use std::sync::Arc;

use behaviorc_diagnostic::Diagnostic;
use behaviorc_events::{Event, Key, Label, Name, Reading, Session};
use behaviorc_lexer::Options;
use behaviorc_lexer::acts::OTHER;
use indexmap::{IndexMap, IndexSet};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde_json::{Value, json};

use super::drafts::{Draft, Drafts, Saved, Stamp};
use super::labels::{self, Labels};
use super::log_file::LogFile;
use super::relearn::{Learned, Material};
use crate::compiler::Compiler;
use crate::console::{Console, Result, Stop};
use crate::inputs::Input;
use crate::render::page;

pub(super) struct Workspace {
    files: Vec<LogFile>,
    /// Each session's file and name. A session keeps its number, whatever becomes of the files. With it is the given
    /// pack's reading, once that has been asked for.
    sessions: IndexMap<(usize, String), Option<Guess>>,
    options: Options,
    given: Option<Arc<Compiler>>,
    pub learned: Option<Learned>,
}

/// How a pack read a session that had so many events.
struct Guess {
    events: usize,
    reading: Reading,
}

/// What a page sends, as a draft or to be saved.
#[derive(Deserialize)]
pub(super) struct Change {
    stamp: Stamp,
    /// None, to drop its draft.
    labels: Option<Labels>,
    /// Whether to save over what others have changed.
    #[serde(default)]
    overwrite: bool,
}

impl Workspace {
    pub(super) fn open(inputs: &[Input], options: Options, given: Option<Compiler>, console: &Console) -> Result<Self> {
        let (mut files, mut seen) = (Vec::new(), IndexSet::new());
        for input in inputs.iter().filter(|input| seen.insert(input.path.canonicalize().ok())) {
            let file = LogFile::open(&input.path, &options, console)?;
            if let Some(cause) = file.obstacle(&options) {
                let error = Diagnostic::error(format!("labels cannot be saved in `{}`, since {cause}", file.name));
                console.report(
                    &error.hint("write it as a table first, with `behaviorc compile --format csv`, and annotate that"),
                );
                continue;
            }
            if let Some(orphan) = file.drafts()?.sessions().find(|name| file.session(name).is_none()) {
                let warning =
                    Diagnostic::warning(format!("`{}` has a draft of `{orphan}`, but no such session", file.name));
                console.report(&warning.hint("it is kept, and will open if the session has that name again"));
            }
            files.push(file);
        }
        let mut workspace =
            Self { files, sessions: IndexMap::new(), options, given: given.map(Arc::new), learned: None };
        workspace.number_new_sessions();
        match workspace.sessions.is_empty() {
            true if console.has_failed() => Err(Stop::Reported),
            true => Err(Diagnostic::error("these logs have no events to annotate").into()),
            false => Ok(workspace),
        }
    }

    /// The same whenever the same first log is annotated.
    pub(super) fn identity(&self) -> Key {
        let first = self.files.first().and_then(|file| file.path.canonicalize().ok());
        Key::of(&first.unwrap_or_default().to_string_lossy())
    }

    pub(super) fn count(&self) -> usize {
        self.sessions.len()
    }

    fn number_new_sessions(&mut self) {
        for (number, file) in self.files.iter().enumerate() {
            for session in file.log.sessions.iter().filter(|session| !session.events.is_empty()) {
                self.sessions.entry((number, session.name.clone())).or_default();
            }
        }
    }

    /// The file and the name of a session.
    fn place(&self, number: usize) -> (usize, String) {
        self.sessions.get_index(number).map(|(place, _)| place.clone()).unwrap_or_default()
    }

    /// Copies in what running games have written, and says what the user must know of those.
    pub(super) fn catch_up(&mut self) -> Vec<String> {
        let warning = |file: &mut LogFile| match file.writers.catch_up(&file.path) {
            Ok(()) => file.writers.warning(&file.name),
            Err(error) => Some(format!("What another program is writing cannot be added to `{}`: {error}.", file.name)),
        };
        self.files.iter_mut().filter_map(warning).collect()
    }

    /// Every session as its file has it now, and each file's drafts. One whose file has gone is as it last was.
    fn survey(&mut self, console: &Console) -> Result<(Vec<Session>, Vec<Drafts>)> {
        for file in &mut self.files {
            _ = file.refresh(&self.options, console);
        }
        self.number_new_sessions();
        let drafts: Vec<Drafts> = self.files.iter().map(LogFile::drafts).collect::<Result<_>>()?;
        let by_name = |file: &'_ LogFile| file.log.sessions.iter().map(|own| own.name.clone()).zip(0..).collect();
        let numbers: Vec<FxHashMap<String, usize>> = self.files.iter().map(by_name).collect();
        let session = |(file, name): &(usize, String)| match numbers[*file].get(name) {
            Some(&number) => as_saved(&self.files[*file].log.sessions[number], &drafts[*file]),
            None => Session { name: name.clone(), ..Session::default() },
        };
        Ok((self.sessions.keys().map(session).collect(), drafts))
    }

    /// What each session holds, and the tasks and acts to offer as labels.
    pub(super) fn list(&mut self, console: &Console) -> Result<Value> {
        let (sessions, drafts) = self.survey(console)?;
        let guesses: Vec<_> = self.sessions.values_mut().zip(&sessions).collect();
        guesses.into_par_iter().for_each(|(guess, session)| {
            let given = self.given.as_ref().filter(|given| !session.is_annotated() && given.refusal(session).is_none());
            if guess.as_ref().is_none_or(|guess| guess.events != session.events.len()) || given.is_none() {
                let read = |given: &Arc<Compiler>| given.read(&mut session.events.clone()).reading;
                *guess = given.map(|given| Guess { events: session.events.len(), reading: read(given) });
            }
        });

        let mut summaries = Vec::new();
        for (session, (&(file, _), guess)) in sessions.iter().zip(&self.sessions) {
            let labelled = Reading::from_labels(&session.labels);
            let reading = guess.as_ref().map_or(&labelled, |guess| &guess.reading);
            let mut summary = page::summary(&self.files[file].name, session, std::slice::from_ref(reading));
            summary["state"] = match (is_finished(session, &drafts[file]), session.is_annotated()) {
                (true, _) => "finished",
                (false, true) => "begun",
                (false, false) => "not labelled",
            }
            .into();
            summary["hasDraft"] = drafts[file].of_session(&session.name).next().is_some().into();
            summaries.push(summary);
        }
        let pack = self.given.as_ref().map(|given| given.pack());
        let tasks = pack.iter().flat_map(|pack| pack.grammar().tasks()).filter(|task| task.lane == 0);
        let known = pack.iter().filter_map(|pack| pack.classifier.as_ref()).flat_map(|own| own.labels.acts());
        let used = sessions.iter().flat_map(|session| &session.events).filter_map(Event::act);
        Ok(json!({
            "sessions": summaries,
            "tasks": tasks.map(|task| task.name.as_str()).collect::<Value>(),
            "acts": used.chain(known).map(Name::as_str).collect::<IndexSet<_>>(),
        }))
    }

    /// The `Opened` of page/src/work.js: a session, with the labels of its file, its drafts and each pack.
    pub(super) fn session(&mut self, number: usize, console: &Console) -> Result<Value> {
        let (file, name) = self.place(number);
        let file = &mut self.files[file];
        file.refresh(&self.options, console)?;
        let drafts = file.drafts()?;
        let session = as_saved(file.session(&name).ok_or_else(|| gone(file, &name))?, &drafts);
        let draft = |draft: &Draft| {
            let merged = draft.labels.merged_with(&session);
            json!({
                "labelling": labelling(&merged.tasks, &merged.acts, draft.labels.finished),
                "origin": draft.labels.origin,
                "author": draft.stamp.author,
                "edit": draft.stamp.edit,
                "conflict": merged.conflict,
            })
        };
        let learned = self.learned.as_ref().map(|learned| ("learned", learned.description.as_str(), &learned.compiler));
        let given = self.given.as_ref().map(|given| ("pack", "the pack", &**given));
        let proposals = [learned, given].into_iter().flatten().filter(|(.., own)| own.refusal(&session).is_none());
        Ok(json!({
            "session": page::events(&file.log.table, &session),
            "keys": labels::keys(&session),
            "base": labels::revision(&session, &Vec::from_iter(0..session.events.len())),
            "saved": labelling(&session.labels, &labels::acts(&session), is_finished(&session, &drafts)),
            "drafts": drafts.of_session(&name).map(draft).collect::<Value>(),
            "proposals": proposals.map(|(kind, origin, own)| proposal(kind, origin, own, &session)).collect::<Value>(),
        }))
    }

    /// Stores a page's draft, or drops it.
    pub(super) fn draft(&mut self, number: usize, change: Change) -> Result<Value> {
        let (file, name) = self.place(number);
        let mut drafts = self.files[file].drafts()?;
        drafts.replace(&name, change.stamp, change.labels.map(checked).transpose()?);
        self.files[file].store(drafts)?;
        Ok(json!({}))
    }

    /// Writes a page's labels into the log, unless that would undo someone else's change to the same session.
    pub(super) fn save(&mut self, number: usize, change: Change, console: &Console) -> Result<Value> {
        let (file, name) = self.place(number);
        let file = &mut self.files[file];
        let labels = checked(change.labels.ok_or_else(|| Diagnostic::error("there are no labels to save"))?)?;
        let old = file.refresh(&self.options, console)?;
        let mut drafts = file.drafts()?;
        let session = as_saved(file.session(&name).ok_or_else(|| gone(file, &name))?, &drafts);
        let mut merged = labels.merged_with(&session);
        if let Some(conflict) = merged.conflict.as_ref().filter(|_| !change.overwrite) {
            return Ok(json!({ "conflict": conflict }));
        }
        if merged.kept.is_empty() {
            return Err(Diagnostic::error(format!("`{}` no longer has any of these events", file.name)).into());
        }
        if merged.kept.len() < session.events.len() {
            // An empty cell in a row that the page never had is not the annotator's word that it is noise.
            let mut is_new = vec![true; session.events.len()];
            merged.kept.iter().for_each(|&position| is_new[position] = false);
            for (label, is_new) in merged.tasks.iter_mut().zip(is_new) {
                if is_new && label.path().is_some_and(<[Name]>::is_empty) {
                    *label = Label::Unknown;
                }
            }
        }
        file.save(&name, &merged, old, &self.options)?;

        let finished = labels.finished && merged.kept.len() == session.events.len();
        drafts.saved.insert(name.clone(), Saved { events: session.events.len(), finished });
        drafts.replace(&name, change.stamp, None);
        let saved = as_saved(file.session(&name).ok_or_else(|| gone(file, &name))?, &drafts);
        file.store(drafts)?;
        Ok(json!({
            "base": labels::revision(&saved, &merged.kept),
            "added": session.events.len() - merged.kept.len(),
            "removed": labels.keys.len() - merged.kept.len(),
        }))
    }

    /// A copy of all that learning needs, so that the page can go on meanwhile.
    pub(super) fn material(&mut self, console: &Console) -> Result<Material> {
        let (sessions, drafts) = self.survey(console)?;
        let mut material = Material { given: self.given.clone(), ..Material::default() };
        for (number, (session, &(file, _))) in sessions.into_iter().zip(self.sessions.keys()).enumerate() {
            if session.is_annotated() {
                material.finished += usize::from(is_finished(&session, &drafts[file]));
                material.labelled.push(session);
            } else if !session.events.is_empty() {
                material.rest.push((number, session));
            }
        }
        Ok(material)
    }
}

fn gone(file: &LogFile, session: &str) -> Diagnostic {
    Diagnostic::error(format!("`{}` no longer has the session `{session}`", file.name))
}

fn checked(labels: Labels) -> Result<Labels> {
    if labels.are_well_formed() {
        Ok(labels)
    } else {
        Err(Diagnostic::error("the labels do not fit the session's events").into())
    }
}

/// A log reads an empty cell as noise. In the rows that a session has gained since it was saved, it is not.
fn as_saved(session: &Session, drafts: &Drafts) -> Session {
    let mut session = session.clone();
    let seen = drafts.saved.get(&session.name).map_or(usize::MAX, |saved| saved.events);
    for label in session.labels.iter_mut().skip(seen) {
        if label.path().is_some_and(<[Name]>::is_empty) {
            *label = Label::Unknown;
        }
    }
    session
}

fn is_finished(session: &Session, drafts: &Drafts) -> bool {
    drafts.saved.get(&session.name).is_none_or(|saved| saved.finished)
        && session.is_annotated()
        && !session.labels.contains(&Label::Unknown)
}

/// The `Labelling` of page/src/labels.js.
fn labelling(tasks: &[Label], acts: &[String], is_finished: bool) -> Value {
    let reading = Reading::from_labels(tasks);
    let mut instances = page::instances(&reading);
    // An instance keeps the number that it has in the file, so that saving rewrites only what was changed.
    for (index, instance) in reading.instances().iter().enumerate() {
        let part = tasks[instance.first].path().and_then(|path| path.get(reading.lineage(index).count() - 1));
        let number = part.map_or("", |part| part.as_str()[part.kind_str().len()..].trim_start_matches('#'));
        instances[index]["number"] = number.into();
    }
    let unknown: Value = (0..tasks.len()).filter(|&position| tasks[position] == Label::Unknown).collect();
    json!({ "instances": instances, "unknown": unknown, "acts": acts, "finished": is_finished })
}

/// How a pack reads `session`, and the acts that it guesses.
fn proposal(kind: &str, origin: &str, compiler: &Compiler, session: &Session) -> Value {
    let mut events = session.events.clone();
    let reading = compiler.read(&mut events).reading;
    let guess = |event: &'_ Event| event.act().map(Name::as_str).filter(|&act| act != OTHER).unwrap_or("").to_owned();
    let guesses: Value = events.iter().map(guess).collect();
    json!({ "kind": kind, "origin": origin, "instances": page::instances(&reading), "guesses": guesses })
}
