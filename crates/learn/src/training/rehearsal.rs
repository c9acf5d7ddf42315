//! Reads each part of the data with weights that have not seen it, and with no rules but their longest pause.

use behaviorc_events::Time;
use behaviorc_recognizer::weighted::{LevelWeights, Move, Scorer, Situation, Table, best_first, log_sum};
use rustc_hash::FxHashMap;

use super::sequence::Step;

const BEAM: usize = 8;

/// How far below the best move another may score and still be followed.
const REACH: f32 = 6.0;

/// How a rehearsal reads.
#[derive(Clone, Copy)]
pub(super) struct Reader<'a> {
    pub weights: &'a LevelWeights,
    /// The pause that the rules let no instance outlast.
    pub patience: Option<Time>,
    pub start_bias: f32,
}

/// The instances that were found, beside the truth.
pub(super) struct Rehearsal<'a> {
    /// What was added to the score of starting an instance.
    pub start_bias: f32,
    pub found: Vec<Found<'a>>,
    /// How many annotated items there are, how many of those were rightly set aside, and how many true instances.
    items: usize,
    right_noise: usize,
    instances: usize,
}

pub(super) struct Found<'a> {
    pub class: usize,
    pub items: Vec<&'a Step>,
    /// How many items there are from its first to its last.
    pub reach: usize,
    /// The class of the true instance that shares more than half of all their items with it, if one does.
    matches: Option<usize>,
}

impl Found<'_> {
    /// That of most of its items.
    pub(super) fn true_class(&self, classes: usize) -> usize {
        (0..classes).max_by_key(|&class| (self.share_of(class), class == self.class)).unwrap_or(0)
    }

    /// How many of its items are truly of `class`.
    fn share_of(&self, class: usize) -> usize {
        self.items.iter().filter(|step| step.true_class() == Some(class)).count()
    }
}

impl<'a> Rehearsal<'a> {
    /// Each of `folds` is read with the table of the same number.
    pub(super) fn new(folds: &[Vec<&'a [Step]>], tables: &[Table], reader: Reader) -> Self {
        let mut rehearsal =
            Self { start_bias: reader.start_bias, found: Vec::new(), items: 0, right_noise: 0, instances: 0 };
        for (pieces, table) in folds.iter().zip(tables) {
            for steps in pieces {
                rehearsal.add(steps, &read(steps, table, reader));
            }
        }
        rehearsal
    }

    fn add(&mut self, steps: &'a [Step], choices: &[Choice]) {
        let (known, mut numbers) = (self.found.len(), FxHashMap::default());
        let (mut sizes, mut shared) = (FxHashMap::<u32, usize>::default(), FxHashMap::<_, usize>::default());
        for (at, (step, choice)) in steps.iter().zip(choices).enumerate() {
            let (Some((_, tag)), Some(true_class)) = (step.truth, step.true_class()) else { continue };
            self.items += 1;
            if true_class != 0 {
                *sizes.entry(tag).or_default() += 1;
            }
            if choice.class == 0 {
                self.right_noise += usize::from(true_class == 0);
                continue;
            }
            let number = *numbers.entry(choice.first).or_insert(self.found.len());
            if number == self.found.len() {
                self.found.push(Found { class: choice.class, items: Vec::new(), reach: 0, matches: None });
            }
            self.found[number].items.push(step);
            self.found[number].reach = at + 1 - choice.first as usize;
            if true_class != 0 {
                *shared.entry((number - known, tag, true_class)).or_default() += 1;
            }
        }
        self.instances += sizes.len();
        for ((number, tag, class), both) in shared {
            let found = &mut self.found[known + number];
            if 3 * both > found.items.len() + sizes[&tag] {
                found.matches = Some(class);
            }
        }
    }

    /// What a change must add to its score, to be more than the luck of a few instances.
    pub(super) fn least_gain(&self) -> f64 {
        0.002 + 3.0 / self.instances.max(1) as f64
    }

    /// By how many instances it has too many, or too few.
    pub(super) fn miscount(&self) -> usize {
        self.found.len().abs_diff(self.instances)
    }

    /// The mean of its accuracy and its instance F1.
    pub(super) fn score(&self) -> f64 {
        self.score_if(self.found.iter().map(|found| found.class))
    }

    /// The same, if its instances had these classes.
    pub(super) fn score_if(&self, classes: impl Iterator<Item = usize>) -> f64 {
        let (mut right, mut matched, mut predicted) = (self.right_noise, 0, 0);
        for (found, class) in self.found.iter().zip(classes) {
            right += found.share_of(class);
            matched += usize::from(found.matches == Some(class));
            predicted += usize::from(class != 0);
        }
        let accuracy = right as f64 / self.items.max(1) as f64;
        (accuracy + 2.0 * matched as f64 / (predicted + self.instances).max(1) as f64) / 2.0
    }
}

/// What one hypothesis did with one item.
#[derive(Clone, Copy)]
struct Choice {
    /// The hypothesis's number at the item before.
    parent: usize,
    class: usize,
    /// The number of its instance's first item.
    first: u32,
}

/// The best choice for each of `steps`.
fn read(steps: &[Step], table: &Table, Reader { weights, patience, start_bias }: Reader) -> Vec<Choice> {
    let (mut beam, mut scorer) = (vec![(0.0, Situation::default())], Scorer::default());
    let (mut layers, mut candidates) = (Vec::<Vec<Choice>>::new(), Vec::new());
    for (at, step) in (0..).zip(steps) {
        candidates.clear();
        scorer.begin(table, weights.classes(), &step.context, |_| true);
        let mut floor = f32::MIN;
        for (parent, (score, situation)) in beam.iter().enumerate() {
            if step.truth.is_none() {
                candidates.push((*score, parent, Move::Noise));
                continue;
            }
            let least = floor - score - start_bias.max(0.0);
            let add = |choice: Move, gain| {
                if let Move::Extend(rank) = choice
                    && patience.is_some_and(|most| situation.open[rank].pause_before(&step.context.span) > most)
                {
                    return;
                }
                let total = score + gain - choice.cost() + if let Move::Start(_) = choice { start_bias } else { 0.0 };
                floor = floor.max(total - REACH);
                candidates.push((total, parent, choice));
            };
            scorer.moves(table, situation, &step.context, least, |_| true, add);
        }
        candidates.retain(|&(score, ..)| score >= floor);

        let (mut next, mut outlooks, mut layer) = (Vec::<(f32, Situation)>::new(), Vec::new(), Vec::new());
        for (score, parent, choice) in best_first(&mut candidates) {
            let before = &beam[parent].1;
            let outlook = before.outlook(choice, step.context.memory());
            if let Some(twin) = outlooks.iter().position(|&other| other == outlook) {
                next[twin].0 = log_sum(next[twin].0, score);
                continue;
            }
            let first = if let Move::Extend(rank) = choice { before.open[rank].tag } else { at };
            let mut situation = before.after(choice, &step.context.span, first);
            situation.open.truncate(weights.open);
            outlooks.push(outlook);
            layer.push(Choice { parent, class: before.class_of(choice), first });
            next.push((score, situation));
            if next.len() == BEAM {
                break;
            }
        }
        let best = next[0].0;
        next.iter_mut().for_each(|(score, _)| *score -= best);
        beam = next;
        layers.push(layer);
    }
    let mut number = (0..beam.len()).max_by(|&a, &b| beam[a].0.total_cmp(&beam[b].0)).unwrap_or(0);
    let mut choices = Vec::new();
    for layer in layers.iter().rev() {
        choices.push(layer[number]);
        number = layer[number].parent;
    }
    choices.reverse();
    choices
}
