//! Applies a dialogue act classifier (Orkin, "Tokenizing Dialogue Acts"). Training is in `behaviorc-learn`.
//!
//! It is linear, over words, runs of characters, the speaker and what came before. Runs of characters need no spaces,
//! so it works on any script. A stored classifier is only meaningful with these features: a change to them is a new
//! version of the format.

mod conversation;
mod labels;

use behaviorc_events::{Event, fold};
use rustc_hash::FxHashMap;

pub use self::conversation::Conversation;
pub use self::labels::Labels;

/// The act of an utterance that nothing fits.
pub const OTHER: &str = "OTHER";

/// Below this probability, the likeliest act is no fit.
const LEAST_CONFIDENCE: f32 = 0.1;

/// Maps an utterance to its dialogue act.
#[derive(Clone, Debug, PartialEq)]
pub struct Classifier {
    /// The acts that it knows.
    pub labels: Labels,
    /// Each feature's weights.
    pub rows: FxHashMap<u32, Row>,
    /// What an act gains if the utterance has its referent in it.
    pub mention: f32,
}

/// The weights that are not zero: each one's column, and its size in [`Classifier::STEP`]s.
pub type Row = Box<[(u16, i8)]>;

/// A classifier's answer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Verdict<'a> {
    /// `speech[:content[:referent]]`, or [`OTHER`].
    pub act: &'a str,
    /// The probability of the likeliest act, from 0 to 1; 0 if the utterance is like none seen in training.
    pub confidence: f32,
}

impl Classifier {
    /// The precision of the weights.
    pub const STEP: f32 = 1.0 / 32.0;

    /// The act of `event`, if it has text, coming after what `conversation` has heard.
    pub fn classify(&self, event: &Event, conversation: &Conversation) -> Option<Verdict<'_>> {
        let text = fold(event.text()?.as_str());
        if !conversation::telling_features(&text).any(|feature| self.rows.contains_key(&feature)) {
            return Some(Verdict { act: OTHER, confidence: 0.0 });
        }
        let mut sums = vec![0.0; self.labels.columns()];
        for (row, value) in conversation
            .features(event)
            .into_iter()
            .filter_map(|(feature, value)| Some((self.rows.get(&feature)?, value)))
        {
            row.iter().for_each(|&(column, steps)| sums[usize::from(column)] += value * Self::STEP * f32::from(steps));
        }
        let mut chances = self.labels.scores(&sums, self.labels.mentions(&text), self.mention);
        softmax(&mut chances);
        let (act, &confidence) = self.labels.acts().iter().zip(&chances).min_by(|a, b| b.1.total_cmp(a.1))?;
        Some(Verdict { act: if confidence < LEAST_CONFIDENCE { OTHER } else { act.as_str() }, confidence })
    }

    /// Gives `event` an act if it has text and no act, and adds it to `conversation`.
    pub fn complete(&self, event: &mut Event, conversation: &mut Conversation) {
        if let Some(verdict) = event.act().is_none().then(|| self.classify(event, conversation)).flatten() {
            *event = event.with_act(verdict.act);
        }
        conversation.hear(event);
    }

    /// [Completes](Self::complete) each event of a whole session.
    pub fn complete_session(&self, events: &mut [Event]) {
        let mut conversation = Conversation::default();
        for event in events {
            self.complete(event, &mut conversation);
        }
    }
}

/// Turns scores into probabilities.
pub fn softmax(scores: &mut [f32]) {
    let highest = scores.iter().copied().fold(f32::MIN, f32::max);
    scores.iter_mut().for_each(|score| *score = (*score - highest).exp());
    let total: f32 = scores.iter().sum();
    scores.iter_mut().for_each(|score| *score /= total);
}
