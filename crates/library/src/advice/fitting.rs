//! Fits the weights: each session is predicted from an index of those before it, and then joins the index.

use std::io::{Read, Seek};

use behaviorc_events::Key;
use behaviorc_recognizer::Recognizer;

use super::index::Index;
use super::memory::Memory;
use super::scoring::{Evidence, Weights};
use super::{Corpus, Episode, cues};
use crate::Library;

/// About how many predictions to learn from, and from at most how many sessions.
const EXAMPLES: usize = 40_000;
/// With a pack, each prediction first needs the tasks so far, which takes far longer.
const EXAMPLES_WITH_TASKS: usize = 10_000;
const SESSIONS: usize = 2_000;
const MOST_PASSES: usize = 3;

pub(crate) fn fit(library: &mut Library<impl Read + Seek>) -> Result<Vec<i16>, String> {
    let count = library.names().len();
    let corpus = Corpus::read(library, (0..count.min(SESSIONS)).map(|index| index * count / count.min(SESSIONS)))?;
    let events: usize = corpus.episodes.iter().map(|episode| episode.moves.len()).sum();
    let examples = if corpus.pack.is_some() { EXAMPLES_WITH_TASKS } else { EXAMPLES };
    let mut fitter = Fitter {
        squares: vec![1.0; Weights::default().0.len()],
        weights: Weights::default(),
        evidence: Evidence::default(),
    };
    for pass in 0..(examples / events.max(1)).clamp(1, MOST_PASSES) {
        let (mut order, mut index) = ((0..corpus.episodes.len()).collect::<Vec<_>>(), Index::default());
        order.sort_by_key(|&episode| Key(pass as u64).and(episode as u64));
        // The last sessions meet the fullest index, which is the most like the one that games will meet.
        let mut left = events;
        for (place, &episode) in order.iter().enumerate() {
            if left <= examples.max(events / 2) && place >= order.len().div_ceil(4) {
                fitter.learn(&corpus, &corpus.episodes[episode], &index, (events / 2 / examples).max(1));
            }
            left -= corpus.episodes[episode].moves.len();
            corpus.post(episode, &mut index);
        }
    }
    Ok(fitter.weights.to_stored())
}

struct Fitter {
    weights: Weights,
    /// The sum of each weight's squared gradients, for AdaGrad.
    squares: Vec<f32>,
    evidence: Evidence,
}

impl Fitter {
    /// Learns from one event in every `stride`. The tasks are found as a live game would find them, and are not taken
    /// from the library, which knows how each turned out.
    fn learn(&mut self, corpus: &Corpus, episode: &Episode, index: &Index, stride: usize) {
        let (mut memory, mut cues) = (Memory::default(), Vec::new());
        let mut recognizer =
            corpus.pack.as_ref().map(|pack| Recognizer::live(pack.model.clone(), pack.assumed_guards()));
        for (position, (event, &next)) in episode.session.events.iter().zip(&episode.moves).enumerate() {
            if position % stride == 0 {
                let reading = recognizer.as_ref().map(|recognizer| recognizer.so_far().reading);
                let owners = reading.as_ref().map(|reading| reading.owners(position));
                cues::gather(&memory, event.actor(), reading.as_ref().zip(owners.as_deref()), &mut cues);
                self.evidence.weigh(&cues, &memory, event.actor(), index, &corpus.moves);
                self.update(next);
            }
            memory.add(event, &corpus.moves.all()[next as usize], &corpus.moves);
            recognizer.iter_mut().for_each(|recognizer| recognizer.observe(event));
        }
    }

    fn update(&mut self, next: u32) {
        let Ok(truth) = self.evidence.candidates.binary_search(&next) else { return };
        let mut errors = self.evidence.chances(&self.weights);
        errors[truth] -= 1.0;
        let terms = self.evidence.terms.iter().filter(|(place, ..)| errors[*place as usize].abs() > 1e-3);
        let mut gradients: Vec<(u32, f32)> =
            terms.map(|&(place, weight, value)| (weight, errors[place as usize] * value)).collect();
        gradients.sort_by_key(|&(weight, _)| weight);
        for parts in gradients.chunk_by(|a, b| a.0 == b.0) {
            let (weight, gradient) = (parts[0].0 as usize, parts.iter().map(|(_, part)| part).sum::<f32>());
            self.squares[weight] += gradient * gradient;
            self.weights.0[weight] -= Weights::pace(weight) * gradient / self.squares[weight].sqrt();
        }
    }
}
