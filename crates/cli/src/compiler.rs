//! A pack applied to logs, with everything that the user should be told about it.

use std::path::Path;
use std::sync::Arc;

use behaviorc_diagnostic::{Diagnostic, Place, counted};
use behaviorc_events::{Reading, Session};
use behaviorc_lexer::Log;
use behaviorc_pack::{Disk, Pack};
use behaviorc_recognizer::{GuardFn, Outcome, Recognizer};
use rayon::prelude::*;

use crate::console::{Console, Result, Stop};

/// Loads a pack from disk, and reports what is wrong with it.
pub(crate) fn load_pack(path: &Path, console: &Console) -> Result<Pack> {
    let mut diagnostics = Vec::new();
    let pack = Pack::load(&Disk, path, &mut diagnostics);
    console.report_all(&diagnostics);
    pack.ok_or(Stop::Reported)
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
    pub(crate) fn sessions(&self) -> impl Iterator<Item = (&Session, &Reading)> {
        self.log.sessions.iter().zip(&self.readings).filter_map(|(session, reading)| Some((session, reading.as_ref()?)))
    }
}

impl Compiler {
    /// There is no game here to answer the pack's guards, so each is taken to hold, with a warning.
    pub(crate) fn new(pack: Pack, console: &Console) -> Self {
        let guards = pack.grammar().guards().iter().map(|guard| {
            let warning = Diagnostic::warning(format!(
                "only a game can answer the guard `{}`, so it is taken to hold",
                guard.name
            ));
            console.report(&warning.at(guard.place.clone()).hint("to test it in logs, record the answer as a field"));
            Arc::new(|_: &_, _: &[_]| true) as GuardFn
        });
        Self { guards: guards.collect(), pack }
    }

    pub(crate) fn pack(&self) -> &Pack {
        &self.pack
    }

    /// Compiles the sessions of `log` in parallel, and calls `done` after each. Trouble is added to its diagnostics.
    pub(crate) fn compile(&self, mut log: Log, done: impl Fn() + Sync) -> Compiled {
        let timed_task = self.pack.grammar().tasks().iter().find(|task| task.is_timed());
        let outcome = |session: &Session| {
            let recognizer = Recognizer::new(self.pack.model.clone(), self.guards.clone());
            let outcome = (session.timed || timed_task.is_none()).then(|| recognizer.read(&session.events));
            done();
            outcome
        };
        let outcomes: Vec<Option<Outcome>> = log.sessions.par_iter().map(outcome).collect();
        let place = Place::file(log.table.file());
        if let Some((task, session)) = timed_task.zip(log.sessions.iter().find(|session| !session.timed)) {
            let error = Diagnostic::error(format!(
                "the session `{}` has no times, but `{}` has a time limit",
                session.name, task.name
            ));
            let error = error.at(place.clone()).see(task.place.clone(), "has `within` or `gap`");
            log.diagnostics.push(error.hint("give the log a `time` column, or take the limit off"));
        }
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
