//! Trains the weights that name an instance again as it closes, on the instances of a rehearsal.

use behaviorc_lexer::acts::softmax;
use behaviorc_recognizer::weighted::{MOST_NAMED, Portrait, Span, Table};
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use super::beam::NEGLIGIBLE;
use super::descent::Descent;
use super::dropout::Dropout;
use super::rehearsal::{Found, Rehearsal};

const FOLDS: usize = 4;
const PASSES: usize = 30;
const RATE: f32 = 0.2;
const DROPOUT: f32 = 0.1;

/// The weight that an instance's first name has before training.
const FIRST_LOYALTY: f32 = 2.0;

/// By how much another name may have to beat an instance's first. The earlier is taken unless a later is better.
const LOYALTIES: [f32; 4] = [4.0, 2.0, 1.0, 0.0];

struct Example {
    portrait: Portrait,
    guess: usize,
    /// The class of most of its items.
    truth: usize,
}

/// The namer, unless it fails to mend the instances that it has not seen; and the rehearsal's score with it.
pub(super) fn train(rehearsal: &Rehearsal, classes: usize) -> (Option<Table>, f64) {
    let examples: Vec<Example> = rehearsal.found.iter().map(|found| Example::of(found, classes)).collect();
    let fold_of = |number: usize| number * FOLDS / examples.len();
    let without = |fold: usize| {
        let others = examples.iter().enumerate().filter(|&(number, _)| fold_of(number) != fold);
        fit(others.map(|(_, example)| example).collect(), classes)
    };
    // No example is in the fold after the last, so that table has seen them all.
    let mut tables: Vec<Table> = (0..=FOLDS).into_par_iter().map(without).collect();
    let unseen = |(number, example): (usize, &Example)| example.portrait.scores(&tables[fold_of(number)], classes);
    let scores: Vec<Vec<f32>> = examples.iter().enumerate().map(unseen).collect();

    let (mut chosen, mut best) = (None, rehearsal.score());
    for loyalty in LOYALTIES {
        let name = |(example, scores): (&Example, &Vec<f32>)| {
            let rival = (0..classes).max_by(|&a, &b| scores[a].total_cmp(&scores[b])).unwrap_or(0);
            if scores[rival] > scores[example.guess] + loyalty { rival } else { example.guess }
        };
        let score = rehearsal.score_if(examples.iter().zip(&scores).map(name));
        if score > best.max(rehearsal.score() + rehearsal.least_gain()) {
            (chosen, best) = (Some(loyalty), score);
        }
    }
    let loyal = |(loyalty, mut table): (f32, Table)| {
        add_loyalty(&mut table, classes, loyalty);
        table
    };
    (chosen.zip(tables.pop()).map(loyal), best)
}

impl Example {
    fn of(found: &Found, classes: usize) -> Self {
        let spans: Vec<Span> = found.items.iter().map(|step| step.context.span).collect();
        let portrait = if found.reach < MOST_NAMED { Portrait::of(&spans, found.class) } else { Portrait::default() };
        Self { portrait, guess: found.class, truth: found.true_class(classes) }
    }
}

fn add_loyalty(table: &mut Table, classes: usize, loyalty: f32) {
    for class in 1..classes {
        let cell = table.place(Portrait::guess_feature(class)) + class;
        table.cells[cell] += loyalty;
    }
}

fn fit(mut examples: Vec<&Example>, classes: usize) -> Table {
    let features: usize = examples.iter().map(|example| example.portrait.features.len()).sum();
    let mut table = Table::new((features * classes).next_power_of_two().ilog2().clamp(12, 19), classes);
    add_loyalty(&mut table, classes, FIRST_LOYALTY);
    let (mut descent, mut dice) = (Descent::new(table, RATE), ChaCha8Rng::seed_from_u64(0));
    for _ in 0..PASSES {
        examples.shuffle(&mut dice);
        for example in &examples {
            descent.dropout = Dropout::new(dice.random(), DROPOUT);
            let mut kept = example.portrait.clone();
            kept.features.retain(|&feature| descent.dropout.keeps(feature));
            let mut errors = kept.scores(&descent.table, classes);
            softmax(&mut errors);
            errors[example.truth] -= 1.0;
            for (class, &error) in errors.iter().enumerate().filter(|(_, error)| error.abs() > NEGLIGIBLE) {
                kept.features.iter().for_each(|&feature| descent.update(feature, class, error));
            }
            descent.tick();
        }
    }
    descent.averaged()
}
