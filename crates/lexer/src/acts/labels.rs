//! The acts that a classifier chooses among.

use behaviorc_events::{Key, Name, fold};
use indexmap::IndexSet;

/// Dialogue acts. An act's score is the sum of its own column of weights and those of its parts, so a rare act learns
/// from every other that shares its speech act, content or referent.
#[derive(Clone, Debug, PartialEq)]
pub struct Labels {
    acts: Vec<Name>,
    columns_of: Vec<Vec<u16>>,
    columns: usize,
    /// Each act's referent, as it would be typed.
    referents: Vec<Option<String>>,
}

impl Labels {
    /// The most acts that a classifier can have.
    pub const MOST: usize = 4096;

    /// The labels for `acts`, unless there are too many.
    pub fn new(acts: Vec<Name>) -> Option<Self> {
        let mut columns = IndexSet::new();
        let mut column = |place: usize, part: &str| columns.insert_full((place, Key::of(part))).0 as u16;
        let mut columns_of = Vec::new();
        for act in acts.iter().take(Self::MOST).map(Name::as_str) {
            let parts = act.splitn(3, ':').zip(1..).filter(|_| act.contains(':'));
            columns_of
                .push([(act, 0)].into_iter().chain(parts).map(|(part, place)| column(place, part.trim())).collect());
        }
        let referent = |act: &Name| {
            Some(fold(act.as_str().splitn(3, ':').nth(2)?.trim()).replace('_', " "))
                .filter(|referent| !referent.is_empty())
        };
        let referents = acts.iter().map(referent).collect();
        (acts.len() <= Self::MOST).then(|| Self { acts, columns_of, columns: columns.len().max(1), referents })
    }

    /// The acts.
    pub fn acts(&self) -> &[Name] {
        &self.acts
    }

    /// How many columns of weights they need.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// The columns that count towards one act.
    pub fn columns_of(&self, act: usize) -> &[u16] {
        &self.columns_of[act]
    }

    /// For each act, whether the folded `text` has its referent in it.
    pub fn mentions(&self, text: &str) -> impl Iterator<Item = bool> {
        self.referents.iter().map(move |referent| referent.as_ref().is_some_and(|referent| text.contains(referent)))
    }

    /// Each act's score, given each column's sum.
    pub fn scores(&self, sums: &[f32], mentions: impl Iterator<Item = bool>, mention: f32) -> Vec<f32> {
        let score = |(columns, mentioned): (&Vec<u16>, bool)| {
            columns.iter().map(|&column| sums[usize::from(column)]).sum::<f32>() + if mentioned { mention } else { 0.0 }
        };
        self.columns_of.iter().zip(mentions).map(score).collect()
    }
}
