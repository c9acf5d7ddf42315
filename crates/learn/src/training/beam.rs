//! One update: the beam over a stretch of items, and the gradient of its softmax.

use behaviorc_recognizer::weighted::{Context, Move, Scorer, Situation, Table, best_first, log_sum};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use super::descent::Descent;
use super::dropout::Dropout;
use super::sequence::Step;

const BEAM: usize = 8;

/// The margins by which the true move must beat one to the wrong task, and one to the wrong instance of the right task.
const WRONG_TASK: f32 = 4.0;
const WRONG_INSTANCE: f32 = 2.0;

/// How far behind the true path a path may fall, and still be followed.
const REACH: f32 = 8.0;

/// The share of features left out, and the chance at each item that others are drawn.
const DROPOUT: f32 = 0.3;
const REDRAW: f32 = 0.2;

/// Gradients smaller than this are not worth applying.
pub(super) const NEGLIGIBLE: f32 = 0.005;

/// The tag of an instance that matches none in the annotation.
const STRAY: u32 = u32::MAX;

pub(super) struct Trainer {
    classes: usize,
    open: usize,
    scorer: Scorer,
}

/// A hypothesis, at the end of one path.
struct Node {
    situation: Situation,
    score: f32,
    /// Whether every move on the path is the true one.
    is_true: bool,
    /// The moves that lead here: each one's score, and the node that it comes from in the layer before.
    ways: Vec<(f32, usize, Move)>,
}

impl Trainer {
    pub(super) fn new(classes: usize, open: usize) -> Self {
        Self { classes, open, scorer: Scorer::default() }
    }

    pub(super) fn learn(&mut self, steps: &[Step], descent: &mut Descent, dice: &mut ChaCha8Rng) {
        let Some(first) = steps.first() else { return };
        let contexts: Vec<&Context> = steps.iter().map(|step| &step.context).collect();
        let mut salt = dice.random();
        let dropout = |_| {
            salt = if dice.random::<f32>() < REDRAW { dice.random() } else { salt };
            Dropout::new(salt, DROPOUT)
        };
        let dropouts: Vec<Dropout> = steps.iter().map(dropout).collect();
        let mut layers =
            vec![vec![Node { situation: first.situation.clone(), score: 0.0, is_true: true, ways: Vec::new() }]];
        for ((step, context), dropout) in steps.iter().zip(&contexts).zip(&dropouts) {
            let next = self.advance(&layers[layers.len() - 1], step, context, &descent.table, *dropout);
            layers.push(next);
        }
        let last = &layers[steps.len()];
        let total = last.iter().map(|node| node.score).fold(f32::MIN, log_sum);
        let mut gradients: Vec<f32> =
            last.iter().map(|node| (node.score - total).exp() - f32::from(u8::from(node.is_true))).collect();
        for (index, &context) in contexts.iter().enumerate().rev() {
            descent.dropout = dropouts[index];
            gradients = self.retreat(
                &layers[index],
                &layers[index + 1],
                &gradients,
                steps[index].truth.map(|_| context),
                descent,
            );
        }
        descent.tick();
    }

    /// The next layer: the true path's node first, and then the best of the others.
    fn advance(
        &mut self,
        layer: &[Node],
        step: &Step,
        context: &Context,
        table: &Table,
        dropout: Dropout,
    ) -> Vec<Node> {
        let node = |(score, parent, choice): (f32, usize, Move), tag, is_true| {
            let mut situation = layer[parent].situation.after(choice, &context.span, tag);
            situation.open.truncate(self.open);
            Node { situation, score, is_true, ways: vec![(score, parent, choice)] }
        };
        let Some((truth, tag)) = step.truth else {
            return layer
                .iter()
                .enumerate()
                .map(|(parent, old)| node((old.score, parent, Move::Noise), STRAY, old.is_true))
                .collect();
        };
        let true_class = step.situation.class_of(truth);
        let keeps = |feature| dropout.keeps(feature);
        self.scorer.begin(table, self.classes, context, keeps);
        let (mut candidates, mut next) =
            (Vec::with_capacity(layer.len() * (self.classes + self.open)), Vec::with_capacity(BEAM + 1));
        for (parent, Node { situation, score, is_true, .. }) in layer.iter().enumerate() {
            self.scorer.moves(table, situation, context, f32::MIN, keeps, |choice, gain| {
                let misplaced = match choice {
                    Move::Extend(rank) => situation.open[rank].tag != tag,
                    _ => {
                        matches!(truth, Move::Extend(_))
                            && situation.open.iter().any(|open| open.tag == tag && open.class == true_class)
                    }
                };
                let cost = if situation.class_of(choice) != true_class {
                    WRONG_TASK
                } else if misplaced {
                    WRONG_INSTANCE
                } else {
                    0.0
                };
                if *is_true && choice == truth {
                    next.push(node((score + gain, parent, choice), tag, true));
                } else {
                    candidates.push((score + gain + cost, parent, choice));
                }
            });
        }
        let best = candidates.iter().map(|&(score, ..)| score).fold(next[0].score, f32::max);
        // Once the true path has fallen behind, those that beat it all count, however far they trail the best.
        let hopeless = next[0].score.min(best) - REACH;
        candidates.retain(|&(score, ..)| score > hopeless.max(best - 3.0 * REACH));
        let mut outlooks = Vec::with_capacity(BEAM);
        for candidate @ (score, parent, choice) in best_first(&mut candidates) {
            let situation = &layer[parent].situation;
            // Paths that are kept apart each have their own gradient.
            let outlook = situation.outlook(choice, u32::MAX);
            match outlooks.iter().position(|&other| other == outlook) {
                Some(twin) => {
                    let twin: &mut Node = &mut next[1 + twin];
                    twin.score = log_sum(twin.score, score);
                    twin.ways.push(candidate);
                }
                None if outlooks.len() == BEAM => break,
                None => {
                    outlooks.push(outlook);
                    let tag = match choice {
                        Move::Extend(rank) => situation.open[rank].tag,
                        _ if situation.class_of(choice) == true_class => tag,
                        _ => STRAY,
                    };
                    next.push(node(candidate, tag, false));
                }
            }
        }
        next
    }

    /// Updates the weights of the moves into `layer`, given its nodes' gradients, and returns those of the layer before.
    fn retreat(
        &self,
        before: &[Node],
        layer: &[Node],
        gradients: &[f32],
        context: Option<&Context>,
        descent: &mut Descent,
    ) -> Vec<f32> {
        let mut earlier = vec![0.0; before.len()];
        let mut by_column = vec![0.0_f32; 2 * self.classes];
        for (node, gradient) in layer.iter().zip(gradients) {
            for &(score, parent, choice) in &node.ways {
                let (gradient, situation) = (gradient * (score - node.score).exp(), &before[parent].situation);
                earlier[parent] += gradient;
                let Some(context) = context.filter(|_| gradient.abs() > NEGLIGIBLE) else { continue };
                let class = situation.class_of(choice);
                by_column[class] += gradient;
                situation.single_features(choice, context, |feature| descent.update(feature, 0, gradient));
                if !matches!(choice, Move::Extend(_)) {
                    by_column[self.classes + class] += gradient;
                    situation.start_features(context, |feature| descent.update(feature, class, gradient));
                }
            }
        }
        // What starts one task often starts any, so all their weights for starting also move as one.
        let of_starts: f32 = by_column[self.classes + 1..].iter().sum();
        for (column, gradient) in by_column.into_iter().enumerate().filter(|(_, gradient)| gradient.abs() > NEGLIGIBLE)
        {
            let features = context.map_or(&[][..], |context| {
                if column < self.classes { &context.features } else { &context.features[..context.near] }
            });
            features.iter().for_each(|&feature| descent.update(feature, column, gradient));
        }
        if let Some(context) = context.filter(|_| of_starts.abs() > NEGLIGIBLE) {
            for &feature in &context.features[..context.near] {
                descent.update_together(feature, self.classes + 1..2 * self.classes, of_starts);
            }
        }
        earlier
    }
}
