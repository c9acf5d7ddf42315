//! Trains the weights of `search`, on the beam itself.
//!
//! From the true state every few items, the beam runs on by itself. A softmax over the paths that survive and the true
//! one, with a margin for each wrong move, gives the gradient. So the weights learn to repair the search's own mistakes.
//! The rules play no part: weights that leant on a vocabulary drawn from these same logs would trust it too much.

mod beam;
mod descent;
mod dropout;
mod sequence;

use behaviorc_events::Name;
use behaviorc_recognizer::weighted::{LevelWeights, Schema, Table, Weights};
use behaviorc_taxonomy::Forest;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use self::beam::Trainer;
use self::descent::Descent;
use self::sequence::Sequence;
use crate::corpus::Corpus;

/// How many sets of weights are trained apart and averaged, and how often each goes over the data.
const RUNS: u64 = 2;
const PASSES: usize = 10;

/// For about how many items the beam runs on by itself.
const STRETCH: usize = 16;

pub(crate) fn train(corpus: &Corpus, schema: Schema, classes: &Forest, look_ahead: usize) -> Weights {
    let level = |level| train_level(corpus, level, &schema, classes, look_ahead);
    Weights { levels: (1..=corpus.levels()).into_par_iter().map(level).collect(), schema, look_ahead }
}

fn train_level(corpus: &Corpus, level: usize, schema: &Schema, classes: &Forest, look_ahead: usize) -> LevelWeights {
    let tasks: Vec<Name> =
        corpus.tasks.values().filter(|(_, own)| *own == level).map(|(name, _)| name.clone()).collect();
    let members = sequence::members(corpus, level);
    let mut weights = LevelWeights { tasks, members, open: 0, table: Table::new(0, 0) };
    let sequences: Vec<_> = corpus
        .examples
        .iter()
        .map(|example| Sequence::new(example, corpus, level, &weights, schema, classes))
        .collect();
    weights.open = sequence::open_needed(&sequences);
    let examples: Vec<_> = sequences.iter().map(|sequence| sequence.prepare(weights.open, look_ahead)).collect();
    let items: usize = examples.iter().map(Vec::len).sum();
    let bits = (items * 64).next_power_of_two().ilog2().clamp(14, 20);
    let blank = Table::new(bits, 2 * weights.classes());
    let run = |seed| {
        let mut dice = ChaCha8Rng::seed_from_u64(seed);
        let mut descent = Descent::new(blank.clone());
        let mut trainer = Trainer::new(weights.classes(), weights.open);
        // A handful of items need more passes to be learned at all.
        for _ in 0..PASSES.max(1000 / items.max(1)) {
            let mut stretches = Vec::new();
            for steps in &examples {
                let (head, rest) =
                    steps.split_at(dice.random_range(STRETCH / 2..STRETCH + STRETCH / 2).min(steps.len()));
                stretches.extend(std::iter::once(head).chain(rest.chunks(STRETCH)));
            }
            stretches.shuffle(&mut dice);
            stretches.into_iter().for_each(|stretch| trainer.learn(stretch, &mut descent, &mut dice));
        }
        descent.averaged()
    };
    let tables: Vec<Table> = (0..RUNS).into_par_iter().map(run).collect();
    weights.table = blank;
    for table in tables {
        weights.table.cells.iter_mut().zip(table.cells).for_each(|(sum, weight)| *sum += weight / RUNS as f32);
    }
    weights
}
