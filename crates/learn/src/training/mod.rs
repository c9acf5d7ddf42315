//! Trains the weights of `search`, on the beam itself.
//!
//! From the true state every few items, the beam runs on by itself. A softmax over the paths that survive and the true
//! one, with a margin for each wrong move, gives the gradient. So the weights learn to repair the search's own mistakes.
//! The rules play no part: weights that leant on a vocabulary drawn from these same logs would trust it too much.
//!
//! The weights are the mean of runs on all the data and a few that each leave out a part of it, and then read that. Those
//! *rehearsals* show the mistakes that new logs will bring, and so how readily to start an instance and when to rename one.

mod beam;
mod descent;
mod dropout;
mod namer;
mod rehearsal;
mod sequence;

use behaviorc_events::{Name, Time};
use behaviorc_recognizer::Model;
use behaviorc_recognizer::weighted::{Context, LevelWeights, Schema, Table, Weights};
use behaviorc_taxonomy::Forest;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use self::beam::Trainer;
use self::descent::Descent;
use self::rehearsal::{Reader, Rehearsal};
pub(crate) use self::sequence::MOST_OPEN;
use self::sequence::{Sequence, Step};
use crate::corpus::Corpus;

/// For about how many items the beam runs on by itself.
const STRETCH: usize = 16;

/// Into how many parts the data is dealt, and how often each run goes over its share.
const FOLDS: usize = 3;
const PASSES: usize = 10;

/// How much of the weights comes from the runs that have all the data.
const SHARE_OF_WHOLE: f32 = 2.0 / 3.0;

/// With few items, one run's weights owe much to chance. So there are up to this many, until they have seen enough items.
const MOST_WHOLE_RUNS: usize = 5;
const ENOUGH_ITEMS: usize = 12_000;

/// How fast new weights move, and those of a given pack.
const RATE: f32 = 0.04;
const ADJUSTING_RATE: f32 = 0.01;

/// What it costs to set an item aside, for weights that score as rules do. It is more than a start costs.
const NOISE_BY_RULES: f32 = 4.0;

/// What may be added to the score of starting an instance. Of two that do as well, the earlier is taken.
const START_BIASES: [f32; 7] = [0.0, 1.0, 2.0, 3.0, -1.0, -3.0, -6.0];

/// What is given, beside the annotations.
#[derive(Clone, Copy)]
pub(crate) struct Setting<'a> {
    pub schema: &'a Schema,
    pub classes: &'a Forest,
    pub look_ahead: usize,
    /// The pause that no instance can outlast. After it, a value of the schema's binding is read afresh.
    pub patience: Option<Time>,
}

impl<'a> Setting<'a> {
    /// For weights that will score the rules of `model`.
    pub(crate) fn new(schema: &'a Schema, look_ahead: usize, model: &'a Model) -> Self {
        Self { schema, classes: model.grammar().classes(), look_ahead, patience: model.patience() }
    }
}

pub(crate) struct Trained {
    pub weights: Weights,
    /// For each level.
    pub reports: Vec<Report>,
}

impl Trained {
    /// That of the lowest level's rehearsals, which read events as a new log will give them.
    pub(crate) fn score(&self) -> f64 {
        self.reports.first().map_or(0.0, |report| report.score)
    }
}

/// How one level fared.
#[derive(Clone, Copy)]
pub(crate) struct Report {
    /// The mean of the accuracy and the instance F1 of its rehearsals.
    pub score: f64,
    /// How many steps came to an instance after too many others for it to be still open.
    pub out_of_reach: usize,
}

pub(crate) fn train(corpus: &Corpus, setting: Setting) -> Trained {
    let (levels, reports) =
        (1..=corpus.levels()).into_par_iter().map(|level| train_level(corpus, level, setting)).unzip();
    Trained { weights: Weights { levels, schema: setting.schema.clone(), look_ahead: setting.look_ahead }, reports }
}

/// `weights`, moved a little towards the annotations.
pub(crate) fn adjust(corpus: &Corpus, weights: &Weights, setting: Setting) -> Weights {
    let mut weights = weights.clone();
    weights.levels.par_iter_mut().enumerate().filter(|(_, own)| !own.tasks.is_empty()).for_each(|(below, own)| {
        let sequences = Sequence::all(corpus, below + 1, own, setting);
        let examples: Vec<Vec<Step>> = sequences.iter().map(|sequence| sequence.prepare(own.open, setting)).collect();
        let pieces: Vec<&[Step]> = examples.iter().map(Vec::as_slice).collect();
        own.table = descend(&pieces, Descent::new(own.table.clone(), ADJUSTING_RATE), own, 0);
    });
    weights
}

/// Keeps that share of `weights`, and makes up the rest with the rules' own score, for which noise is the last resort.
pub(crate) fn temper(weights: &mut LevelWeights, share: f32) {
    weights.table.cells.iter_mut().for_each(|weight| *weight *= share);
    let of_noise = weights.table.place(Context::BIAS);
    weights.table.cells[of_noise] -= (1.0 - share) * NOISE_BY_RULES;
    weights.namer.take_if(|_| share < 1.0);
}

fn train_level(corpus: &Corpus, level: usize, setting: Setting) -> (LevelWeights, Report) {
    let tasks: Vec<Name> =
        corpus.tasks.values().filter(|(_, own)| *own == level).map(|(name, _)| name.clone()).collect();
    let members = sequence::members(corpus, level);
    let mut weights = LevelWeights { tasks, members, open: 0, table: Table::new(0, 0), namer: None };
    let sequences = Sequence::all(corpus, level, &weights, setting);
    let out_of_reach;
    (weights.open, out_of_reach) = sequence::open_needed(&sequences);
    let examples: Vec<Vec<Step>> = sequences.iter().map(|sequence| sequence.prepare(weights.open, setting)).collect();
    let items: usize = examples.iter().map(Vec::len).sum();
    let bits = (items * 64).next_power_of_two().ilog2().clamp(14, 20);
    weights.table = Table::new(bits, 2 * weights.classes());

    let folds = deal(&examples, FOLDS);
    let run = |left_out: usize| {
        let others = folds.iter().enumerate().filter(|&(fold, _)| fold != left_out);
        let pieces: Vec<&[Step]> = others.flat_map(|(_, pieces)| pieces).copied().collect();
        descend(&pieces, Descent::new(weights.table.clone(), RATE), &weights, left_out as u64)
    };
    // The runs after the last fold leave nothing out.
    let whole_runs = (ENOUGH_ITEMS / items.max(1)).clamp(1, MOST_WHOLE_RUNS);
    let tables: Vec<Table> = (0..FOLDS + whole_runs).into_par_iter().map(run).collect();
    let rehearse = |start_bias| {
        Rehearsal::new(&folds, &tables, Reader { weights: &weights, patience: setting.patience, start_bias })
    };
    let rehearsals: Vec<Rehearsal> = START_BIASES.into_par_iter().map(rehearse).collect();
    let Choice { start_bias, namer, score } = choose(&rehearsals, weights.classes());

    for (left_out, table) in tables.iter().enumerate() {
        let share =
            if left_out >= FOLDS { SHARE_OF_WHOLE / whole_runs as f32 } else { (1.0 - SHARE_OF_WHOLE) / FOLDS as f32 };
        weights.table.cells.iter_mut().zip(&table.cells).for_each(|(sum, weight)| *sum += weight * share);
    }
    let (row, classes) = (weights.table.place(Context::BIAS), weights.classes());
    weights.table.cells[row + classes + 1..row + 2 * classes].iter_mut().for_each(|weight| *weight += start_bias);
    (LevelWeights { namer, ..weights }, Report { score, out_of_reach })
}

/// What the rehearsals settle.
struct Choice {
    start_bias: f32,
    namer: Option<Table>,
    score: f64,
}

/// Weights that cannot rename an instance break it up when late evidence comes. So beside the rehearsal that is best as it
/// stands, it tries the one whose instances would be best if they were named right.
fn choose(rehearsals: &[Rehearsal], classes: usize) -> Choice {
    let least_gain = rehearsals[0].least_gain();
    let best_by = |score: &dyn Fn(&Rehearsal) -> f64| {
        let mut best = 0;
        for (number, rehearsal) in rehearsals.iter().enumerate() {
            let gain = score(rehearsal) - score(&rehearsals[best]);
            // A gain that might be luck is believed if it also brings the count of instances nearer the truth.
            if gain > least_gain || (gain > 0.0 && rehearsal.miscount() < rehearsals[best].miscount()) {
                best = number;
            }
        }
        best
    };
    let with_namer = |number: usize| {
        let (namer, score) = namer::train(&rehearsals[number], classes);
        Choice { start_bias: rehearsals[number].start_bias, namer, score }
    };
    let as_it_stands = best_by(&|own| own.score());
    let if_named_right = best_by(&|own| own.score_if(own.found.iter().map(|found| found.true_class(classes))));
    let plain = with_namer(as_it_stands);
    let renamed = (if_named_right != as_it_stands).then(|| with_namer(if_named_right));
    renamed.filter(|renamed| renamed.score > plain.score + least_gain).unwrap_or(plain)
}

/// Deals `examples` into folds of about the same size. One that is too large for that is cut up first.
fn deal(examples: &[Vec<Step>], count: usize) -> Vec<Vec<&[Step]>> {
    let items: usize = examples.iter().map(Vec::len).sum();
    let (mut folds, mut sizes) = (vec![Vec::new(); count], vec![0; count]);
    for piece in examples.iter().flat_map(|steps| steps.chunks(items.div_ceil(count).max(1))) {
        let smallest = (0..count).min_by_key(|&fold| sizes[fold]).unwrap_or(0);
        sizes[smallest] += piece.len();
        folds[smallest].push(piece);
    }
    folds
}

/// Goes over `pieces` several times.
fn descend(pieces: &[&[Step]], mut descent: Descent, weights: &LevelWeights, seed: u64) -> Table {
    let mut dice = ChaCha8Rng::seed_from_u64(seed);
    let mut trainer = Trainer::new(weights.classes(), weights.open);
    let items: usize = pieces.iter().map(|steps| steps.len()).sum();
    // A handful of items need more passes to be learned at all.
    for _ in 0..PASSES.max(1000 / items.max(1)) {
        let mut stretches = Vec::new();
        for steps in pieces {
            let (head, rest) = steps.split_at(dice.random_range(STRETCH / 2..STRETCH + STRETCH / 2).min(steps.len()));
            stretches.extend(std::iter::once(head).chain(rest.chunks(STRETCH)));
        }
        stretches.shuffle(&mut dice);
        for stretch in stretches {
            behaviorc_diagnostic::Interrupt::check();
            trainer.learn(stretch, &mut descent, &mut dice);
        }
    }
    descent.averaged()
}
