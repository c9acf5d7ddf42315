//! Tries a way of learning on annotations that it has not seen.

use std::sync::Arc;

use behaviorc_events::{Label, Session};
use behaviorc_recognizer::{Model, Recognizer};
use rayon::prelude::*;

use crate::corpus::{Corpus, Example};
use crate::evaluation::{Comparison, depth};

/// A fold gets no more sessions to test once it has this many events.
const ENOUGH: usize = 20_000;

/// Sessions with some of their labels taken off. No label is on both sides.
#[derive(Default)]
pub(crate) struct Fold {
    pub train: Vec<Session>,
    pub test: Vec<Session>,
    tested_events: usize,
}

/// Deals whole sessions into `count` folds. If there are too few for that, it deals stretches of each.
pub(crate) fn folds(corpus: &Corpus, count: usize) -> Vec<Fold> {
    let mut folds: Vec<Fold> = (0..count).map(|_| Fold::default()).collect();
    for (number, example) in corpus.examples.iter().enumerate() {
        let homes = if corpus.examples.len() >= count {
            vec![number % count; example.session.events.len()]
        } else {
            stretches(example, count)
        };
        for (own, fold) in folds.iter_mut().enumerate() {
            fold.train.extend(part(example.session, |position| homes[position] != own));
            if fold.tested_events < ENOUGH
                && let Some(session) = part(example.session, |position| homes[position] == own)
            {
                fold.tested_events += session.events.len();
                fold.test.push(session);
            }
        }
    }
    folds
}

/// Each event's stretch. An instance goes whole to the one that it starts in, unless it is longer than that.
fn stretches(example: &Example, count: usize) -> Vec<usize> {
    let (reading, labels) = (&example.reading, &example.session.labels);
    let annotated: Vec<usize> = (0..labels.len()).filter(|&position| labels[position] != Label::Unknown).collect();
    let length = annotated.len().div_ceil(count).max(1);
    let place = |position: usize| annotated.partition_point(|&other| other < position);
    let home = |(position, owner): (usize, Option<usize>)| {
        let around = owner.into_iter().flat_map(|owner| reading.lineage(owner)).map(|at| &reading.instances()[at]);
        let whole = around.filter(|instance| place(instance.last) - place(instance.first) < length).last();
        place(whole.map_or(position, |instance| instance.first)) / length
    };
    reading.owners(labels.len()).into_iter().enumerate().map(home).collect()
}

/// `session` with only the labels that it `keeps`, unless that is none.
fn part(session: &Session, keeps: impl Fn(usize) -> bool) -> Option<Session> {
    let label = |(position, label): (usize, &Label)| if keeps(position) { label.clone() } else { Label::Unknown };
    let labels: Vec<Label> = session.labels.iter().enumerate().map(label).collect();
    labels.iter().any(|label| *label != Label::Unknown).then(|| Session { labels, ..session.clone() })
}

/// How readings compare with annotations, at each level.
#[derive(Clone, Default)]
pub(crate) struct Scores(Vec<Comparison>);

impl Scores {
    /// Adds the readings that `model` gives `sessions`. Its guards are taken to hold.
    pub(crate) fn add<'a>(&mut self, model: &Arc<Model>, sessions: impl IntoIterator<Item = &'a Session>) {
        let sessions: Vec<&Session> = sessions.into_iter().collect();
        let guards = model.assumed_guards();
        let read = |session: &&Session| {
            Recognizer::new(model.clone(), guards.clone()).read(&session.events).reading.labels(session.events.len())
        };
        let levels = depth(sessions.iter().flat_map(|session| &session.labels));
        self.0.resize(self.0.len().max(levels), Comparison::default());
        for (session, found) in sessions.iter().zip(sessions.par_iter().map(read).collect::<Vec<_>>()) {
            for (comparison, level) in self.0.iter_mut().zip(1..) {
                comparison.add(&session.labels, &found, level);
            }
        }
    }

    /// For each level, the mean of its accuracy and its instance F1.
    pub(crate) fn by_level(&self) -> impl Iterator<Item = f64> {
        let score =
            |own: &Comparison| (own.event_accuracy().unwrap_or(0.0) + own.instances().f1().unwrap_or(0.0)) / 2.0;
        self.0.iter().map(score)
    }

    pub(crate) fn mean(&self) -> f64 {
        self.by_level().sum::<f64>() / self.0.len().max(1) as f64
    }

    /// Whether every level is as good as annotations themselves ever are.
    pub(crate) fn are_flawless(&self) -> bool {
        !self.0.is_empty() && self.by_level().all(|score| score >= 0.99)
    }

    /// How many true instances the lowest level has.
    pub(crate) fn instances(&self) -> usize {
        self.0.first().map_or(0, |comparison| comparison.instances().real)
    }

    /// Whether these are better than `others` by more than chance would make them, and no worse at any level.
    pub(crate) fn beat(&self, others: &Self) -> bool {
        let margin = 0.005 + 1.0 / self.instances().max(1) as f64;
        self.mean() > others.mean() + margin
            && self.by_level().zip(others.by_level()).all(|(own, other)| own >= other - 0.002)
    }
}
