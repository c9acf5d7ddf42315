//! A pack applied to logs, with everything that the user should be told about it.

use std::path::Path;

use behaviorc_diagnostic::{Diagnostic, Place, counted};
use behaviorc_events::{Event, Reading, Session};
use behaviorc_lexer::Log;
use behaviorc_pack::{Disk, Pack};
use behaviorc_recognizer::{GuardFn, Outcome, Recognizer};
use rayon::prelude::*;

use crate::console::{Console, Result, Stop};

/// Loads a pack from disk, and reports what is wrong with it.
pub(crate) fn load_pack(path: &Path, console: &Console) -> Result<Pack> {
    let mut diagnostics = Vec::new();
    let pack = Pack::load(&Disk, path, &mut diagnostics);
    diagnostics
        .extend(pack.iter().flat_map(|pack| &pack.options.lines).filter_map(|line| Some(*line.compile().err()?)));
    console.report_all(&diagnostics);
    pack.filter(|_| !diagnostics.iter().any(Diagnostic::is_error)).ok_or(Stop::Reported)
}

pub(crate) struct Compiler {
    pack: Pack,
    guards: Vec<GuardFn>,
}

/// A log, and a reading of each of its sessions that could be compiled.
pub(crate) struct Compiled {
    pub log: Log,
    pub readings: Vec<Option<Reading>>,
}

impl Compiled {
    /// Each row's `task`. A row that was not compiled gets `?`, which no reader takes for noise.
    pub(crate) fn task_cells(&self) -> Vec<String> {
        let log = &self.log;
        let mut cells = vec![String::new(); log.table.row_count()];
        let skipped = log.sessions.iter().zip(&self.readings).filter(|(_, reading)| reading.is_none());
        for &row in log.refused.iter().chain(skipped.flat_map(|(session, _)| &session.rows)) {
            cells[row].push('?');
        }
        for (session, reading) in self.sessions() {
            for (instance, path) in reading.instances().iter().zip(reading.paths()) {
                instance.events.iter().for_each(|&event| cells[session.rows[event]].clone_from(&path));
            }
        }
        cells
    }

    pub(crate) fn sessions(&self) -> impl Iterator<Item = (&Session, &Reading)> {
        self.log.sessions.iter().zip(&self.readings).filter_map(|(session, reading)| Some((session, reading.as_ref()?)))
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
        Self { guards: pack.assumed_guards(), pack }
    }

    pub(crate) fn pack(&self) -> &Pack {
        &self.pack
    }

    /// Why `session` cannot be compiled, if it cannot.
    pub(crate) fn refusal(&self, session: &Session) -> Option<Diagnostic> {
        let task = self.pack.grammar().tasks().iter().filter(|_| !session.timed).find(|task| task.is_timed())?;
        let error = Diagnostic::error(format!(
            "the session `{}` has no times, but `{}` has a time limit",
            session.name, task.name
        ));
        Some(
            error
                .see(task.place.clone(), "has `within` or `gap`")
                .hint("give the log a `time` column, or take the limit off"),
        )
    }

    /// Gives acts to the utterances that have none, and finds the tasks.
    pub(crate) fn read(&self, events: &mut [Event]) -> Outcome {
        self.pack.give_acts(events);
        Recognizer::new(self.pack.model.clone(), self.guards.clone()).read(events)
    }

    /// Compiles the sessions of `log` in parallel, and calls `done` after each. Trouble is added to its diagnostics.
    pub(crate) fn compile(&self, mut log: Log, done: impl Fn() + Sync) -> Compiled {
        let outcome = |session: &mut Session| {
            let outcome = self.refusal(session).is_none().then(|| self.read(&mut session.events));
            done();
            outcome
        };
        let outcomes: Vec<Option<Outcome>> = log.sessions.par_iter_mut().map(outcome).collect();
        let place = Place::file(log.table.file());
        log.diagnostics.extend(log.sessions.iter().find_map(|session| Some(self.refusal(session)?.at(place.clone()))));
        for (session, outcome) in log.sessions.iter().zip(&outcomes) {
            let Some((evictions, first)) =
                outcome.as_ref().and_then(|outcome| Some((outcome.evictions.len(), outcome.evictions.first()?)))
            else {
                continue;
            };
            let line = log.table.line(session.rows[first.last_step]);
            let warning = format!(
                "in the session `{}`, {} closed early to bound memory; the first was a `{}`, last active on line {line}",
                session.name,
                counted(evictions, "open instance") + if evictions == 1 { " was" } else { " were" },
                first.task
            );
            let hint = "give that task `within`, `gap` or `unless`, or raise `max_open` or `max_span` in pack.toml";
            log.diagnostics.push(Diagnostic::warning(warning).at(place.clone()).hint(hint));
        }
        Compiled { log, readings: outcomes.into_iter().map(|outcome| outcome.map(|outcome| outcome.reading)).collect() }
    }
}
