//! `behaviorc agree`

use std::fmt::Write;
use std::path::PathBuf;

use behaviorc_diagnostic::{Diagnostic, counted};
use behaviorc_events::{Label, Name, Session};
use behaviorc_learn::evaluation::{Comparison, depth};

use crate::console::{Console, Result};
use crate::inputs::{Input, Mapping};
use crate::output::Output;
use crate::render::scores::{confusions, figure};

/// Measure how well two annotations of the same logs agree, by Cohen's kappa
#[derive(clap::Args)]
pub(crate) struct Agree {
    /// One annotation: a log, or a folder of them
    a: PathBuf,
    /// The other
    b: PathBuf,
    #[command(flatten)]
    mapping: Mapping,
}

impl Agree {
    pub(super) fn run(self, console: &Console) -> Result {
        let read = |path: &PathBuf| -> Result<Vec<Session>> {
            Ok(Input::read_all(std::slice::from_ref(path), &self.mapping.options(None), console)?
                .into_iter()
                .flat_map(|log| log.sessions)
                .collect())
        };
        let (a, b) = (read(&self.a)?, read(&self.b)?);
        let pairs = pair_up(&a, &b, console)?;
        let levels = depth(pairs.iter().flat_map(|(a, b)| a.labels.iter().chain(&b.labels)));
        let tasks = (1..=levels)
            .map(|level| (format!("tasks at level {level}"), compare(&pairs, level, |session| session.labels.clone())));
        let acts = ("dialogue acts".to_owned(), compare(&pairs, 1, acts_as_labels));
        let mut text = String::new();
        for (subject, comparison) in tasks.chain([acts]).filter(|(_, comparison)| comparison.events() > 0) {
            let (kappa, agreement) = (figure(comparison.kappa()), figure(comparison.event_accuracy()));
            _ = writeln!(
                text,
                "{subject}: kappa {kappa}, with {agreement} of {} alike",
                counted(comparison.events(), "event")
            );
            confusions(&comparison, "in the first, and", "in the second", &mut text);
        }
        if text.is_empty() {
            return Err(Diagnostic::error("no event is annotated in both")
                .hint("fill in `task` or `act` in each")
                .into());
        }
        Output::print(text)
    }
}

/// The sessions that both have, by name; or the one session of each, whatever their files are called.
fn pair_up<'a>(a: &'a [Session], b: &'a [Session], console: &Console) -> Result<Vec<(&'a Session, &'a Session)>> {
    let pairs: Vec<_> = match (a, b) {
        ([a], [b]) => vec![(a, b)],
        _ => a.iter().filter_map(|a| Some((a, b.iter().find(|b| b.name == a.name)?))).collect(),
    };
    if pairs.is_empty() {
        return Err(Diagnostic::error("the two have no session in common").hint("sessions are paired by name").into());
    }
    if let unpaired @ 1.. = (a.len() + b.len()).saturating_sub(2 * pairs.len()) {
        console.report(&Diagnostic::warning(format!(
            "left out {} that only one of the two has",
            counted(unpaired, "session")
        )));
    }
    for (a, b) in &pairs {
        let differs = a
            .events
            .iter()
            .zip(&b.events)
            .position(|(a, b)| (&a.action, a.actor(), a.object()) != (&b.action, b.actor(), b.object()));
        if let Some(position) =
            differs.or((a.events.len() != b.events.len()).then(|| a.events.len().min(b.events.len())))
        {
            let error = Diagnostic::error(format!(
                "the session `{}` differs between the two, from its event {}",
                a.name,
                position + 1
            ));
            return Err(error.hint("they must annotate the same events").into());
        }
    }
    Ok(pairs)
}

/// Compares the events that both annotate.
fn compare(pairs: &[(&Session, &Session)], level: usize, labels: impl Fn(&Session) -> Vec<Label>) -> Comparison {
    let mut comparison = Comparison::default();
    for (a, b) in pairs {
        let (a, b): (Vec<_>, Vec<_>) =
            labels(a).into_iter().zip(labels(b)).filter(|(_, b)| *b != Label::Unknown).unzip();
        comparison.add(&a, &b, level);
    }
    comparison
}

fn acts_as_labels(session: &Session) -> Vec<Label> {
    session
        .events
        .iter()
        .map(|event| event.act().map_or(Label::Unknown, |act| Label::Path(vec![Name::verbatim(act.as_str())])))
        .collect()
}
