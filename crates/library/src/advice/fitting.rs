//! Fits the weights: each session is predicted from an index of those before it, and then joins the index.

use std::io::{Read, Seek};

use behaviorc_events::Key;
use behaviorc_recognizer::Recognizer;

use super::index::Index;
use super::memory::Memory;
use super::prospects;
use super::scoring::{Evidence, Weights};
use super::{Corpus, Episode, Occasion};
use crate::Library;

/// From at most how many sessions to learn, and about how many events.
const SESSIONS: usize = 2_000;
const EVENTS: usize = 400_000;

/// A small corpus is gone over again, in another order, for up to this many examples.
const ENOUGH: usize = 120_000;
const MOST_PASSES: usize = 3;

pub(crate) fn fit(library: &mut Library<impl Read + Seek>) -> Result<Vec<i16>, String> {
    let count = library.names().len();
    let corpus = Corpus::read(library, (0..count.min(SESSIONS)).map(|index| index * count / count.min(SESSIONS)))?;
    let events: usize = corpus.episodes.iter().map(|episode| episode.moves.len()).sum();
    let mut fitter = Fitter::default();
    for pass in 0..(ENOUGH / events.max(1)).clamp(1, MOST_PASSES) {
        let (mut order, mut index) = ((0..corpus.episodes.len()).collect::<Vec<_>>(), Index::default());
        order.sort_by_key(|&episode| Key(pass as u64).and(episode as u64));
        let mut left = events;
        for (place, &episode) in order.iter().enumerate() {
            // The first sessions meet an index that is nothing like the one that games will meet.
            left -= corpus.episodes[episode].moves.len();
            if place >= order.len().div_ceil(4) && left < EVENTS {
                fitter.learn(&corpus, &corpus.episodes[episode], &index);
            }
            corpus.post(episode, &mut index);
        }
    }
    Ok(fitter.averaged().to_stored())
}

struct Fitter {
    weights: Weights,
    /// The sum of each weight's squared gradients, for AdaGrad.
    squares: Vec<f32>,
    /// The sum of its changes, each times the number of examples before it; and how many there have been.
    dated_changes: Vec<f32>,
    examples: f32,
    /// Each weight's gradient for the present example, and the weights that have one.
    gradients: Vec<f32>,
    touched: Vec<usize>,
    evidence: Evidence,
}

impl Default for Fitter {
    fn default() -> Self {
        let weights = Weights::default();
        let (squares, gradients) = (vec![1.0; weights.0.len()], vec![0.0; weights.0.len()]);
        Self {
            weights,
            squares,
            dated_changes: gradients.clone(),
            examples: 0.0,
            gradients,
            touched: Vec::new(),
            evidence: Evidence::default(),
        }
    }
}

impl Fitter {
    /// The tasks are found as a live game would find them, and are not taken from the library, which knows how each
    /// turned out.
    fn learn(&mut self, corpus: &Corpus, episode: &Episode, index: &Index) {
        let mut memory = Memory::default();
        let mut recognizer = corpus
            .model
            .clone()
            .zip(corpus.pack.as_ref())
            .map(|(model, pack)| Recognizer::live(model, pack.model.assumed_guards()));
        for (event, &next) in episode.session.events.iter().zip(&episode.moves).take(EVENTS) {
            let prospects = recognizer.as_ref().and_then(|recognizer| corpus.prospects(recognizer, &memory));
            let occasion = Occasion { memory: &memory, prospects: prospects.as_deref(), actor: event.actor() };
            self.evidence.weigh(occasion, index, &corpus.moves);
            self.update(next);
            memory.add(event, &corpus.moves.all()[next as usize], &corpus.moves);
            if let Some(recognizer) = &mut recognizer {
                prospects::follow(recognizer, event);
            }
        }
    }

    fn update(&mut self, next: u32) {
        let Ok(truth) = self.evidence.candidates.binary_search(&next) else { return };
        let mut errors = self.evidence.chances(&self.weights);
        errors[truth] -= 1.0;
        for &(place, weight, value) in
            self.evidence.terms.iter().filter(|(place, ..)| errors[*place as usize].abs() > 1e-3)
        {
            self.gradients[weight as usize] += errors[place as usize] * value;
            self.touched.push(weight as usize);
        }
        for weight in self.touched.drain(..) {
            let gradient = std::mem::take(&mut self.gradients[weight]);
            self.squares[weight] += gradient * gradient;
            let change = -Weights::pace(weight) * gradient / self.squares[weight].sqrt();
            self.weights.0[weight] += change;
            self.dated_changes[weight] += self.examples * change;
        }
        self.examples += 1.0;
    }

    /// The mean of the weights over every example, which hangs less on the last few.
    fn averaged(mut self) -> Weights {
        for (weight, dated) in self.weights.0.iter_mut().zip(self.dated_changes) {
            *weight -= dated / self.examples.max(1.0);
        }
        self.weights
    }
}
