//! Trains the dialogue act classifier: a softmax over the acts seen, in which acts that share a part share its weights.

use behaviorc_events::{Key, Name, Session, fold};
use behaviorc_lexer::acts::{Classifier, Conversation, Labels, Row, softmax};
use indexmap::{IndexMap, IndexSet};
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rustc_hash::FxBuildHasher;

/// The most weights held while training. The rarest features give way.
const MOST_WEIGHTS: usize = 16 << 20;

/// How often each utterance is shown.
const PASSES: usize = 6;

/// AdaGrad's step.
const RATE: f32 = 0.1;

/// The share of an utterance's features that is hidden each time, so that no one word decides.
const DROPOUT: f32 = 0.2;

/// How far the right act must lead the others.
const MARGIN: f32 = 2.0;

/// Gradients smaller than this are not worth applying.
const NEGLIGIBLE: f32 = 0.003;

struct Example {
    /// Each feature's number and value.
    features: Vec<(usize, f32)>,
    /// For each act, whether the utterance has its referent in it.
    mentions: Vec<bool>,
    act: usize,
}

/// A classifier for the utterances that have both `text` and `act`, if any do.
pub(crate) fn train(sessions: &[&Session]) -> Option<Classifier> {
    let mut acts = IndexSet::<Name>::new();
    let mut utterances = Vec::new();
    let mut counts = IndexMap::<u32, usize, FxBuildHasher>::default();
    for session in sessions {
        let mut conversation = Conversation::default();
        for event in &session.events {
            if let Some((text, act)) = event.text().zip(event.act()) {
                let features = conversation.features(event);
                features.iter().for_each(|&(feature, _)| *counts.entry(feature).or_default() += 1);
                utterances.push((features, fold(text.as_str()), acts.insert_full(Name::verbatim(act.as_str())).0));
            }
            conversation.hear(event);
        }
    }
    let labels = Labels::new(acts.into_iter().collect()).filter(|_| !utterances.is_empty())?;
    // A feature seen once only helps to memorize its line, unless there are so few lines that most are seen once.
    let fewest = if utterances.len() < 1000 { 1 } else { 2 };
    counts.retain(|_, count| *count >= fewest);
    counts.sort_by(|_, a, _, b| b.cmp(a));
    counts.truncate(MOST_WEIGHTS / labels.columns());
    let example = |(features, text, act): (Vec<(u32, f32)>, std::borrow::Cow<str>, usize)| Example {
        features: features
            .into_iter()
            .filter_map(|(feature, value)| Some((counts.get_index_of(&feature)?, value)))
            .collect(),
        mentions: labels.mentions(&text).collect(),
        act,
    };
    let mut model = Model::new(counts.len(), &labels);
    model.train(utterances.into_iter().map(example).collect());
    let rows = counts.keys().zip(model.weights.chunks(labels.columns())).map(|(&feature, row)| (feature, sparse(row)));
    let rows = rows.filter(|(_, row)| !row.is_empty()).collect();
    Some(Classifier { mention: model.mention, rows, labels })
}

/// The weights that matter, in steps of [`Classifier::STEP`].
fn sparse(row: &[f32]) -> Row {
    let steps = row.iter().zip(0..).map(|(weight, column)| (column, (weight / Classifier::STEP).round() as i8));
    steps.filter(|&(_, steps)| steps.unsigned_abs() >= 2).collect()
}

struct Model<'a> {
    labels: &'a Labels,
    weights: Vec<f32>,
    /// The sum of each weight's squared gradients, for AdaGrad.
    squares: Vec<f32>,
    mention: f32,
}

impl<'a> Model<'a> {
    fn new(features: usize, labels: &'a Labels) -> Self {
        let cells = features * labels.columns();
        Self { labels, weights: vec![0.0; cells], squares: vec![0.02; cells], mention: 0.0 }
    }

    fn train(&mut self, mut examples: Vec<Example>) {
        let mut dice = ChaCha8Rng::seed_from_u64(Key::of("acts").0);
        // Few examples need more passes to be learned at all.
        let passes = PASSES.max(3000 / examples.len());
        for _ in 0..passes {
            examples.shuffle(&mut dice);
            for example in &examples {
                behaviorc_diagnostic::Interrupt::check();
                let kept = example.features.iter().filter(|_| dice.random::<f32>() >= DROPOUT);
                self.update(
                    example,
                    &kept.map(|&(feature, value)| (feature, value / (1.0 - DROPOUT))).collect::<Vec<_>>(),
                );
            }
        }
    }

    fn update(&mut self, example: &Example, features: &[(usize, f32)]) {
        let columns = self.labels.columns();
        let mut sums = vec![0.0; columns];
        for &(feature, value) in features {
            sums.iter_mut().zip(&self.weights[feature * columns..]).for_each(|(sum, weight)| *sum += value * weight);
        }
        let mut errors = self.labels.scores(&sums, example.mentions.iter().copied(), self.mention);
        errors[example.act] -= MARGIN;
        softmax(&mut errors);
        errors[example.act] -= 1.0;
        let mut gradients = vec![0.0_f32; columns];
        for (act, error) in errors.iter().enumerate() {
            self.labels.columns_of(act).iter().for_each(|&column| gradients[usize::from(column)] += error);
            self.mention -= if example.mentions[act] { 0.05 * error } else { 0.0 };
        }
        for (column, gradient) in gradients.into_iter().enumerate().filter(|(_, gradient)| gradient.abs() > NEGLIGIBLE)
        {
            for &(feature, value) in features {
                let (cell, gradient) = (feature * columns + column, gradient * value);
                self.squares[cell] += gradient * gradient;
                self.weights[cell] -= RATE * gradient / self.squares[cell].sqrt();
            }
        }
    }
}
