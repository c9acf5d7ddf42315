//! The logs being annotated, as they were last read or saved.

use std::collections::BTreeMap;
use std::path::PathBuf;

use behaviorc_diagnostic::Diagnostic;
use behaviorc_events::{Event, Label, Name, Reading, Session};
use behaviorc_lexer::acts::OTHER;
use behaviorc_lexer::{Editor, Log, Options};
use behaviorc_pack::unreadable;
use indexmap::IndexSet;
use serde_json::{Value, json};
use xxhash_rust::xxh3::xxh3_64;

use super::relearn;
use super::server::Refusal;
use crate::compiler::Compiler;
use crate::console::{Console, Result, Stop};
use crate::inputs::Input;
use crate::output::Output;
use crate::render::page;

pub(super) struct Workspace {
    files: Vec<File>,
    /// Each session's file, and its name there.
    sessions: Vec<(usize, String)>,
    options: Options,
    /// The pack that was given, and the one that has been learned since.
    given: Option<Compiler>,
    learned: Option<Compiler>,
}

struct File {
    path: PathBuf,
    bytes: Vec<u8>,
    log: Log,
}

/// A session's labels, from the page.
#[derive(serde::Deserialize)]
pub(super) struct Labels {
    /// What [`revision`] was when the page read the session.
    revision: String,
    /// Each event's `task` and `act` cells.
    tasks: Vec<String>,
    acts: Vec<String>,
}

/// Changes whenever a session's events or labels do.
fn revision(session: &Session) -> String {
    format!("{:016x}", xxh3_64(format!("{:?}{:?}", session.events, session.labels).as_bytes()))
}

impl File {
    fn new(path: PathBuf, bytes: Vec<u8>, options: &Options) -> Self {
        Self { log: Log::read(&path.display().to_string(), &bytes, options), path, bytes }
    }

    fn session(&self, name: &str) -> Option<&Session> {
        self.log.sessions.iter().find(|session| session.name == name)
    }
}

impl Workspace {
    pub(super) fn open(inputs: &[Input], options: Options, given: Option<Compiler>, console: &Console) -> Result<Self> {
        let mut workspace = Self { files: Vec::new(), sessions: Vec::new(), options, given, learned: None };
        let mut seen = IndexSet::new();
        for input in inputs.iter().filter(|input| seen.insert(input.path.canonicalize().ok())) {
            let name = input.path.display().to_string();
            let file = File::new(
                input.path.clone(),
                std::fs::read(&input.path).map_err(|error| unreadable(&name, &error))?,
                &workspace.options,
            );
            console.report_log(&file.log.diagnostics);
            if let Err(cause) = Editor::new(&file.bytes, &file.log.table, &workspace.options) {
                let hint = "write it as a table first, with `behaviorc compile --format csv`, and annotate that";
                console.report(
                    &Diagnostic::error(format!("labels cannot be saved in `{name}`, since {cause}")).hint(hint),
                );
                continue;
            }
            workspace.sessions.extend(
                file.log
                    .sessions
                    .iter()
                    .filter(|session| !session.events.is_empty())
                    .map(|session| (workspace.files.len(), session.name.clone())),
            );
            workspace.files.push(file);
        }
        match workspace.sessions.is_empty() {
            true if console.has_failed() => Err(Stop::Reported),
            true => Err(Diagnostic::error("these logs have no events to annotate").into()),
            false => Ok(workspace),
        }
    }

    pub(super) fn count(&self) -> usize {
        self.sessions.len()
    }

    fn get(&self, number: usize) -> Option<&Session> {
        self.files[self.sessions[number].0].session(&self.sessions[number].1)
    }

    fn all(&self) -> impl Iterator<Item = (usize, &Session)> {
        (0..self.count()).filter_map(|number| Some((number, self.get(number)?)))
    }

    /// The sessions, and the tasks and acts to offer as labels.
    pub(super) fn list(&self) -> Value {
        let pack = self.given.as_ref().map(Compiler::pack);
        let labelled =
            self.all().flat_map(|(_, session)| &session.labels).filter_map(Label::path).flatten().map(Name::kind_str);
        let tasks: IndexSet<&str> = labelled
            .chain(
                pack.iter()
                    .flat_map(|pack| pack.grammar().tasks())
                    .filter(|task| task.lane == 0)
                    .map(|task| task.name.as_str()),
            )
            .collect();
        let known =
            pack.and_then(|pack| pack.classifier.as_ref()).into_iter().flat_map(|classifier| classifier.labels.acts());
        let acts: IndexSet<&str> = self
            .all()
            .flat_map(|(_, session)| &session.events)
            .filter_map(Event::act)
            .chain(known)
            .map(Name::as_str)
            .collect();
        let entry = |(number, (_, name)): (usize, &(usize, String))| json!({ "name": name, "annotated": self.get(number).is_some_and(Session::is_annotated) });
        json!({ "sessions": self.sessions.iter().enumerate().map(entry).collect::<Value>(), "tasks": tasks, "acts": acts })
    }

    /// A session as its file now has it or, if it has no labels, as the pack reads it.
    pub(super) fn session(&mut self, number: usize, console: &Console) -> Value {
        let file = &mut self.files[self.sessions[number].0];
        if let Some(bytes) = std::fs::read(&file.path).ok().filter(|bytes| *bytes != file.bytes) {
            *file = File::new(file.path.clone(), bytes, &self.options);
            console.report_log(&file.log.diagnostics);
        }
        let own = self.get(number).cloned().unwrap_or_default();
        let compiler = self
            .learned
            .as_ref()
            .or(self.given.as_ref())
            .filter(|compiler| !own.is_annotated() && compiler.refusal(&own).is_none());
        let mut shown = own.clone();
        let reading = compiler
            .map_or_else(|| Reading::from_labels(&own.labels), |compiler| compiler.read(&mut shown.events).reading);
        for (shown, own) in shown
            .events
            .iter_mut()
            .zip(&own.events)
            .filter(|(shown, _)| shown.act().is_some_and(|act| act.as_str() == OTHER))
        {
            shown.clone_from(own);
        }
        let mut data = page::data(&self.files[self.sessions[number].0].log.table, &shown, &reading);
        if own.is_annotated() {
            // An instance keeps the number that it has in the file, so that saving rewrites only what was changed.
            for (index, instance) in reading.instances().iter().enumerate() {
                let part =
                    own.labels[instance.first].path().and_then(|path| path.get(reading.lineage(index).count() - 1));
                data["instances"][index]["number"] =
                    part.map_or("", |part| part.as_str()[part.kind_str().len()..].trim_start_matches('#')).into();
            }
            data["unknown"] =
                (0..own.labels.len()).filter(|&position| own.labels[position] == Label::Unknown).collect();
        }
        json!({ "session": data, "revision": revision(&own), "proposed": compiler.is_some() })
    }

    pub(super) fn save(&mut self, number: usize, labels: &Labels) -> std::result::Result<Value, Refusal> {
        let (file, name) = (&self.files[self.sessions[number].0], &self.sessions[number].1);
        let shown = file.path.display().to_string();
        let changed = || (409, format!("`{shown}` has changed since this page read it, so it was not overwritten"));
        let session = file.session(name).filter(|session| revision(session) == labels.revision).ok_or_else(changed)?;
        if [labels.tasks.len(), labels.acts.len()] != [session.events.len(); 2]
            || labels.tasks.iter().chain(&labels.acts).any(|cell| cell.contains(char::is_control))
        {
            return Err((400, "the labels do not fit the session's events".to_owned()));
        }
        let wanted: Vec<Label> = labels.tasks.iter().map(|cell| Label::parse(cell, Name::new)).collect();
        let edited = Editor::new(&file.bytes, &file.log.table, &self.options)
            .map_err(str::to_owned)
            .and_then(|editor| editor.with(&changes(file, session, labels)));
        let edited = File::new(
            file.path.clone(),
            edited.map_err(|cause| (422, format!("`{shown}` cannot be saved: {cause}")))?,
            &self.options,
        );
        let sizes = |file: &File| (file.log.table.row_count(), file.log.refused.len(), file.log.sessions.len());
        let deeds = |session: &Session| session.events.iter().map(|event| event.with_act("")).collect::<Vec<_>>();
        let saved = edited.session(name).filter(|saved| {
            saved.labels == wanted
                && saved.rows == session.rows
                && sizes(&edited) == sizes(file)
                && deeds(saved) == deeds(session)
        });
        let advice = match file.log.refused.first() {
            Some(&row) => format!("mend line {} first", file.log.table.line(row)),
            None => "if it has a `task` or `act` of its own, name others, as in `--map task=label`".to_owned(),
        };
        let saved = revision(saved.ok_or_else(|| {
            (422, format!("with these labels `{shown}` would read differently, so it was left alone: {advice}"))
        })?);
        std::fs::read(&file.path).ok().filter(|bytes| *bytes == file.bytes).ok_or_else(changed)?;
        Output::save(&file.path, &edited.bytes).map_err(|stop| {
            (500, if let Stop::Error(error) = stop { error.message } else { format!("cannot write `{shown}`") })
        })?;
        self.files[self.sessions[number].0] = edited;
        Ok(json!({ "revision": saved }))
    }

    /// Learns from the sessions that have labels, and names the least certain of the others.
    pub(super) fn relearn(&mut self, console: &Console) -> std::result::Result<Value, Refusal> {
        let (finished, rest): (Vec<_>, Vec<_>) = self.all().partition(|(_, session)| session.is_annotated());
        let finished: Vec<&Session> = finished.into_iter().map(|(_, session)| session).collect();
        let learned = relearn::learn(&finished, self.given.as_ref(), console)
            .map_err(|error| (422, format!("{}: annotate a session, and save it", error.message)))?;
        let next = relearn::least_certain(&learned, &finished, &rest, self.given.as_ref(), console);
        let answer = json!({ "finished": finished.len(), "next": next.map(|(number, _)| number), "doubt": next.map(|(_, doubt)| doubt) });
        self.learned = Some(learned);
        Ok(answer)
    }
}

/// The cells that must change, by row.
fn changes<'a>(file: &File, session: &Session, labels: &Labels) -> BTreeMap<usize, Vec<(&'a str, String)>> {
    let (table, mut cells) = (file.log.standard(), BTreeMap::<usize, Vec<_>>::new());
    let is_all_noise = labels.tasks.iter().all(String::is_empty);
    for (position, &row) in session.rows.iter().enumerate() {
        let [task, act] = ["task", "act"].map(|column| table.cell(row, table.column(column)).unwrap_or_default());
        // A session with no task cell at all counts as not annotated.
        let wanted = if is_all_noise && position == 0 { OTHER } else { &labels.tasks[position] };
        let is_same =
            Label::parse(task, Name::new) == Label::parse(wanted, Name::new) && (wanted != OTHER || !task.is_empty());
        let changed = [("act", &*labels.acts[position], act != labels.acts[position]), ("task", wanted, !is_same)];
        changed
            .into_iter()
            .filter(|&(.., differs)| differs)
            .for_each(|(field, value, _)| cells.entry(row).or_default().push((field, value.to_owned())));
    }
    cells
}
