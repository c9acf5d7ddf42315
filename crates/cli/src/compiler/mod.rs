//! A pack applied to logs, with everything that the user should be told about it.

mod large;

use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use behaviorc_diagnostic::{Diagnostic, Interrupt, Place};
use behaviorc_events::{Event, Key, Name, Reading, Session};
use behaviorc_grammar::Grammar;
use behaviorc_learn::audit::{Census, Findings};
use behaviorc_lexer::Log;
use behaviorc_library::Rows;
use behaviorc_pack::{Disk, Pack};
use behaviorc_recognizer::{Engine, GuardFn, Outcome, Recognizer};
use rayon::prelude::*;

use crate::console::{Console, Result, Stop};
use crate::doubts;

/// Loads a pack from disk, and reports what is wrong with it.
pub(crate) fn load_pack(path: &Path, console: &Console) -> Result<Pack> {
    if let Some(held) = console.host().and_then(|host| host.pack(path)) {
        return Ok(held.pack.clone());
    }
    let mut diagnostics = Vec::new();
    let pack = Pack::load(&Disk, path, &mut diagnostics);
    report_pack(pack, diagnostics, console)
}

/// Reports the `diagnostics` of loading `pack`, and what is wrong with how it reads logs.
pub(crate) fn report_pack(pack: Option<Pack>, mut diagnostics: Vec<Diagnostic>, console: &Console) -> Result<Pack> {
    diagnostics.extend(pack.iter().flat_map(|pack| pack.options.mistakes()));
    console.report_all(&diagnostics);
    pack.filter(|_| !diagnostics.iter().any(Diagnostic::is_error)).ok_or(Stop::Reported)
}

pub(crate) struct Compiler {
    pack: Pack,
    guards: Vec<GuardFn>,
    /// The fields that the pack tests.
    tested: Vec<Key>,
    census: Census,
    /// What the sessions so far have had in those fields.
    findings: Mutex<Findings>,
}

/// A log, and for each of its sessions that could be compiled, a reading in each lane.
pub(crate) struct Compiled {
    pub log: Log,
    pub readings: Vec<Option<Vec<Reading>>>,
}

impl Compiled {
    /// Each row's label, in each of the [`Grammar::label_columns`].
    pub(crate) fn label_cells(&self, grammar: &Grammar) -> Vec<Vec<String>> {
        let owning = grammar.lanes().iter().enumerate().filter(|(_, lane)| !lane.only_watches);
        owning.map(|(lane, _)| self.cells_of(lane)).collect()
    }

    /// A row that was not compiled gets `?`, which no reader takes for noise.
    fn cells_of(&self, lane: usize) -> Vec<String> {
        let log = &self.log;
        let mut cells = vec![String::new(); log.table.row_count()];
        let skipped = log.sessions.iter().zip(&self.readings).filter(|(_, reading)| reading.is_none());
        for &row in log.refused.iter().chain(skipped.flat_map(|(session, _)| &session.rows)) {
            cells[row].push('?');
        }
        for (session, readings) in self.sessions() {
            for (instance, path) in readings[lane].instances().iter().zip(readings[lane].paths()) {
                for &event in &instance.events {
                    cells[session.rows[event]].clone_from(&path);
                }
            }
        }
        cells
    }

    pub(crate) fn sessions(&self) -> impl Iterator<Item = (&Session, &[Reading])> {
        self.log
            .sessions
            .iter()
            .zip(&self.readings)
            .filter_map(|(session, readings)| Some((session, readings.as_deref()?)))
    }
}

impl Compiler {
    /// There is no game here to answer the pack's guards, so each is taken to hold, with a warning.
    pub(crate) fn new(pack: Pack, console: &Console) -> Self {
        for guard in pack.grammar().guards() {
            let warning = Diagnostic::warning(format!(
                "only a game can answer the guard `{}`, so it is taken to hold",
                guard.name
            ));
            console.report(&warning.at(guard.place.clone()).hint("to test it in logs, record the answer as a field"));
        }
        if pack.model.settings().engine == Engine::Run && pack.grammar().lanes().iter().any(|lane| lane.is_top_down) {
            console.report(&Diagnostic::warning(
                "`--engine run` does not apply to a layer that has recursion or HDDL tasks",
            ));
        }
        let (census, findings) = (Census::new(pack.grammar(), |_| true), Mutex::default());
        Self { guards: pack.model.assumed_guards(), tested: pack.model.tested_fields(), census, findings, pack }
    }

    /// Warns of the tests that cannot be what was meant, in the light of all that it has compiled.
    pub(crate) fn report_fields(&self, console: &Console) {
        console.report_all(&self.census.warnings(&self.findings(), self.pack.grammar()));
    }

    /// Takes note of a log's columns, under behaviorc's names.
    pub(crate) fn note_columns<'a>(&self, columns: impl IntoIterator<Item = &'a Name>) {
        self.findings().add_columns(columns);
    }

    /// The columns of all the logs so far.
    pub(crate) fn columns(&self) -> Vec<String> {
        self.findings().columns().map(str::to_owned).collect()
    }

    fn findings(&self) -> MutexGuard<'_, Findings> {
        self.findings.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn pack(&self) -> &Pack {
        &self.pack
    }

    /// Why `session` cannot be compiled, if it cannot.
    pub(crate) fn refusal(&self, session: &Session) -> Option<Diagnostic> {
        if session.timed { None } else { self.refusal_of_untimed(&session.name) }
    }

    /// Why the session `name`, which has no times, cannot be compiled, if it cannot.
    pub(crate) fn refusal_of_untimed(&self, name: &str) -> Option<Diagnostic> {
        let task = self.pack.grammar().tasks().iter().find(|task| task.needs_times())?;
        let error =
            Diagnostic::error(format!("the session `{name}` has no times, but `{}` has a time limit", task.name));
        Some(
            error
                .see(
                    task.place.clone(),
                    if task.is_timed() { "has `within` or `gap`" } else { "asks for its `duration`" },
                )
                .hint("give the log a `time` column, or take the limit off"),
        )
    }

    /// Gives acts to the utterances that have none, and finds the tasks.
    pub(crate) fn read(&self, events: &mut [Event]) -> Outcome {
        self.read_with(&mut self.recognizer(), events)
    }

    fn read_with(&self, recognizer: &mut Recognizer, events: &mut [Event]) -> Outcome {
        self.prepare(events);
        for event in events {
            Interrupt::check();
            recognizer.observe(event);
        }
        recognizer.take_outcome()
    }

    /// For a command that shows the attempts which came to nothing.
    pub(crate) fn warn_of_untraced_methods(&self, console: &Console) {
        if let Some(task) = self.pack.grammar().tasks().iter().find(|task| task.methods.is_some()) {
            let warning =
                Diagnostic::warning("attempts at HDDL tasks are followed without their types, facts and empty methods");
            console.report(&warning.at(task.place.clone()).hint("`behaviorc goals` lists the unfinished ones exactly"));
        }
    }

    /// Gives acts to the utterances that have none, and takes note of the fields.
    fn prepare(&self, events: &mut [Event]) {
        self.pack.give_acts(events);
        let mut findings = self.census.begin();
        events.iter().for_each(|event| self.census.note(event, &mut findings));
        self.findings().add(&findings);
    }

    fn recognizer(&self) -> Recognizer {
        Recognizer::new(self.pack.model.clone(), self.guards.clone())
    }

    /// Compiles the sessions of `log` in parallel, and calls `done` after each. Trouble is added to its diagnostics.
    pub(crate) fn compile(&self, mut log: Log, done: impl Fn() + Sync) -> Compiled {
        let outcome = |recognizer: &mut Recognizer, session: &mut Session| {
            let outcome = self.refusal(session).is_none().then(|| self.read_with(recognizer, &mut session.events));
            done();
            outcome
        };
        let outcomes: Vec<Option<Outcome>> =
            log.sessions.par_iter_mut().map_init(|| self.recognizer(), outcome).collect();
        self.note_columns(log.standard().columns());
        let place = Place::file(log.table.file());
        log.diagnostics.extend(log.sessions.iter().find_map(|session| Some(self.refusal(session)?.at(place.clone()))));
        for (session, outcome) in log.sessions.iter().zip(&outcomes) {
            let Some(outcome) = outcome else { continue };
            let warnings = doubts::warnings(&session.name, &outcome.caveats, self.pack.grammar(), |event| {
                log.table.line(session.rows[event])
            });
            log.diagnostics.extend(warnings.into_iter().map(|warning| warning.at(place.clone())));
        }
        Compiled { log, readings: outcomes.into_iter().map(|outcome| outcome.map(Outcome::into_readings)).collect() }
    }

    /// Gives each session of `log` to `follow`, with a recognizer that follows goals, and reports any trouble.
    pub(crate) fn follow<T: Send>(
        &self,
        log: &mut Log,
        follow: impl Fn(&Session, &mut Recognizer) -> T + Sync,
        console: &Console,
    ) -> Vec<T> {
        let (table, place) = (&log.table, Place::file(log.table.file()));
        let each = |session: &mut Session| {
            if let Some(refusal) = self.refusal(session) {
                return (None, vec![refusal]);
            }
            self.prepare(&mut session.events);
            let mut recognizer = self.recognizer();
            recognizer.follow_goals();
            let found = follow(session, &mut recognizer);
            let line_of = |event: usize| table.line(session.rows[event]);
            (Some(found), doubts::warnings(&session.name, &recognizer.caveats(), self.pack.grammar(), line_of))
        };
        let (found, trouble): (Vec<_>, Vec<_>) = log.sessions.par_iter_mut().map(each).unzip();
        self.note_columns(log.standard().columns());
        log.diagnostics.extend(trouble.into_iter().flatten().map(|diagnostic| diagnostic.at(place.clone())));
        console.report_log(&log.diagnostics);
        found.into_iter().flatten().collect()
    }

    /// The sessions of `compiled`, with all that is needed to answer questions about them.
    pub(crate) fn answerable<'a>(
        &'a self,
        compiled: &'a Compiled,
    ) -> impl Iterator<Item = behaviorc_answers::Compiled<'a>> {
        let (file, model, guards) = (compiled.log.table.file(), &*self.pack.model, &self.guards);
        compiled.sessions().map(move |(session, readings)| behaviorc_answers::Compiled {
            file,
            session,
            readings,
            model,
            guards,
        })
    }

    /// What `keep` makes of one session of the library `file`, unless that cannot be compiled; and any trouble.
    pub(crate) fn compile_stored<T>(
        &self,
        file: &str,
        rows: &Rows,
        keep: impl Fn(&behaviorc_answers::Compiled) -> T,
    ) -> (Option<T>, Vec<Diagnostic>) {
        let mut session = rows.session(Some(&self.pack));
        self.note_columns(rows.table.columns());
        if let Some(refusal) = self.refusal(&session) {
            return (None, vec![refusal.at(Place::file(file))]);
        }
        let outcome = self.read(&mut session.events);
        let warnings =
            doubts::warnings(&session.name, &outcome.caveats, self.pack.grammar(), |event| session.rows[event] + 1);
        let (session, readings, model, guards) = (&session, &outcome.into_readings(), &*self.pack.model, &self.guards);
        (Some(keep(&behaviorc_answers::Compiled { file, session, readings, model, guards })), warnings)
    }
}
