//! Learning between sessions, and choosing the one to annotate next.

use std::sync::Arc;

use behaviorc_diagnostic::{Diagnostic, counted};
use behaviorc_events::{Event, Name, Session};
use behaviorc_grammar::Grammar;
use behaviorc_learn::Options;
use behaviorc_pack::Pack;
use behaviorc_recognizer::{Model, Settings};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::compiler::Compiler;
use crate::console::Console;

/// How many of the sessions that have no labels are considered.
const CANDIDATES: usize = 200;

/// What there is to learn from.
#[derive(Default)]
pub(super) struct Material {
    pub given: Option<Arc<Compiler>>,
    /// The sessions that have saved labels, and how many of those are finished.
    pub labelled: Vec<Session>,
    pub finished: usize,
    /// The others, each with its number.
    pub rest: Vec<(usize, Session)>,
}

pub(super) struct Learned {
    pub compiler: Compiler,
    /// What it is, for the page to say where its labels came from.
    pub description: String,
    /// The number of the session to annotate next, and the share of its events that are in doubt.
    pub next: Option<(usize, f64)>,
}

impl Material {
    pub(super) fn learn(&self, console: &Console) -> Result<Learned, Box<Diagnostic>> {
        if self.labelled.is_empty() {
            return Err(Diagnostic::error("there is nothing to learn from yet: label a session, and save it").into());
        }
        let (labelled, given) = (Vec::from_iter(&self.labelled), self.given.as_deref());
        let compiler = learn(&labelled, given, console)?;
        let next = least_certain(&compiler, &labelled, &self.rest, given, console);
        let sessions = format!("{} ({} finished)", counted(labelled.len(), "session"), self.finished);
        let description = match given {
            Some(_) => format!("the pack, fitted to {sessions}"),
            None => format!("what was learned from {sessions}"),
        };
        Ok(Learned { compiler, description, next })
    }
}

/// The `given` pack with what it lacks, or else a new one.
fn learn(labelled: &[&Session], given: Option<&Compiler>, console: &Console) -> Result<Compiler, Box<Diagnostic>> {
    let given = given.map(Compiler::pack);
    let (classifier, model) = match given {
        Some(pack) => {
            let (learned, model) =
                behaviorc_learn::fit(labelled, &pack.model, pack.classifier.as_deref(), &Options::default())?;
            (learned.classifier, model)
        }
        None => {
            let learned = behaviorc_learn::learn(labelled, &Options::default())?;
            let grammar =
                Grammar::from_text(&learned.rules.unwrap_or_default()).map_err(|mut errors| errors.swap_remove(0))?;
            (
                learned.classifier,
                Arc::new(Model::new(Arc::new(grammar), Settings::default()).with_weights(learned.weights)),
            )
        }
    };
    let classifier = classifier.map(Arc::new).or_else(|| given?.classifier.clone());
    Ok(Compiler::new(Pack { samples: None, model, classifier, options: Default::default() }, console))
}

/// The session in which the greatest share of events is in doubt, and that share. An event is in doubt if nothing like
/// it has been labelled, or if packs learned from each half of the labelled sessions disagree with the whole about it.
fn least_certain(
    whole: &Compiler,
    labelled: &[&Session],
    rest: &[(usize, Session)],
    given: Option<&Compiler>,
    console: &Console,
) -> Option<(usize, f64)> {
    let half =
        |first: usize| learn(&labelled.iter().copied().skip(first).step_by(2).collect::<Vec<_>>(), given, console).ok();
    let halves: Vec<Compiler> = (0..2).filter(|_| labelled.len() > 1).filter_map(half).collect();
    let kind = |event: &Event| (event.action.kind(), event.object().map(Name::kind));
    let seen: FxHashSet<_> = labelled.iter().flat_map(|session| &session.events).map(kind).collect();
    let doubt = |(number, session): &(usize, Session)| {
        let tasks = |compiler: &Compiler| {
            let reading = compiler.read(&mut session.events.clone()).reading;
            reading
                .owners(session.events.len())
                .into_iter()
                .map(|owner| owner.map(|owner| reading.instances()[owner].task.key()))
                .collect::<Vec<_>>()
        };
        let (own, others) = (tasks(whole), halves.iter().map(tasks).collect::<Vec<_>>());
        let is_doubtful =
            |&at: &usize| !seen.contains(&kind(&session.events[at])) || others.iter().any(|other| other[at] != own[at]);
        (*number, (0..own.len()).filter(is_doubtful).count() as f64 / own.len().max(1) as f64)
    };
    let candidates: Vec<_> = rest.iter().step_by(rest.len().div_ceil(CANDIDATES).max(1)).collect();
    candidates.into_par_iter().map(doubt).collect::<Vec<_>>().into_iter().min_by(|a, b| b.1.total_cmp(&a.1))
}
