//! The evidence for each move that an actor could make, and the log-linear model that weighs it.

use behaviorc_events::Key;

use super::cues::{self, Cue, KINDS};
use super::index::{Index, Posting, Spot};
use super::memory::{Memory, Step, key_of};
use super::moves::{Move, Moves};
use super::{Occasion, prospects};

/// A cue's weight depends on its kind, and on how often it has been seen, in this many bands.
const BANDS: usize = 6;
const RELATIONS: usize = 1 << 16;
const STEP: f32 = 1.0 / 64.0;

/// How many observations the overall share of a move counts for, against a cue's own.
const PRIOR: f32 = 3.0;

/// A move that has followed a cue this often gets a weight of its own for that.
const OFTEN: u32 = 3;

/// A move with this share of all is met often enough to learn how each open task bears on it.
const COMMON: f32 = 0.005;

/// First those of the cues, and then those of the relations and of single moves, by the hashing trick.
pub(super) struct Weights(pub Vec<f32>);

impl Default for Weights {
    /// Trusts every cue a little, which is as much as can be said of a library of one session.
    fn default() -> Self {
        Self(
            (0..KINDS * BANDS + RELATIONS)
                .map(|at| {
                    if at < BANDS {
                        1.0
                    } else if at < KINDS * BANDS {
                        0.0625
                    } else {
                        0.0
                    }
                })
                .collect(),
        )
    }
}

impl Weights {
    /// How fast a weight should move in fitting. A cue's multiplies a large number, and a relation's is seldom met.
    pub(super) fn pace(weight: usize) -> f32 {
        if weight < KINDS * BANDS { 0.02 } else { 0.2 }
    }

    pub(super) fn to_stored(&self) -> Vec<i16> {
        self.0.iter().map(|weight| (weight / STEP).round() as i16).collect()
    }

    pub(super) fn from_stored(steps: &[i16]) -> Self {
        let mut weights = Self::default();
        weights.0.iter_mut().zip(steps).for_each(|(weight, &steps)| *weight = f32::from(steps) * STEP);
        weights
    }
}

#[derive(Default)]
pub(super) struct Evidence {
    /// The moves in question, in order.
    pub candidates: Vec<u32>,
    /// A candidate, a weight, and what to multiply that by.
    pub terms: Vec<(u32, u32, f32)>,
    cues: Vec<Cue>,
}

impl Evidence {
    pub(super) fn weigh(&mut self, occasion: Occasion, index: &Index, moves: &Moves) {
        let Occasion { memory, prospects, actor } = occasion;
        cues::gather(memory, actor, &mut self.cues);
        let cues = &self.cues;
        self.candidates = moves.open_to(actor);
        self.terms.clear();
        let mut places = vec![0; moves.all().len()];
        self.candidates.iter().zip(0..).for_each(|(&next, place)| places[next as usize] = place);
        let mut shares = vec![0.2; self.candidates.len()];
        cues.iter()
            .take(1)
            .flat_map(|role| index.get(role))
            .for_each(|posting| shares[places[posting.next as usize] as usize] += posting.count as f32);
        let total: f32 = shares.iter().sum();
        shares.iter_mut().for_each(|share| *share /= total);
        self.terms.extend(shares.iter().zip(0..).map(|(share, place)| (place, 0, share.ln())));
        for cue in cues.iter().skip(1) {
            let postings = index.get(cue);
            let weight = cue.kind * BANDS + (seen(postings).max(1).ilog2() as usize / 2).min(BANDS - 1);
            for posting in postings {
                let place = places[posting.next as usize];
                // The logarithm of how much likelier the move is after this cue, but for a term that all moves share.
                self.terms.push((
                    place,
                    weight as u32,
                    cue.strength * (posting.count as f32 / (PRIOR * shares[place as usize])).ln_1p(),
                ));
                if posting.count >= OFTEN {
                    self.terms.push((
                        place,
                        hashed(Key(cue.key).and(moves.all()[posting.next as usize].gist)),
                        0.5 * cue.strength,
                    ));
                }
            }
        }
        let me = key_of(actor);
        let habits = memory.habit_contexts(me);
        for (&next, place) in self.candidates.iter().zip(0..) {
            let next = &moves.all()[next as usize];
            relations(next, memory, me, &habits, |values| {
                let digest =
                    values.iter().copied().fold(Key(next.token.role.as_ref().map_or(0, |role| role.key().0)), Key::and);
                self.terms.push((place, hashed(digest), 1.0));
            });
        }
        if let Some(prospects) = prospects {
            let mut add = |place, feature| self.terms.push((place, hashed(feature), 0.5));
            prospects::step_features(occasion, &self.candidates, moves, &mut add);
            let common = self.candidates.iter().zip(0..).filter(|&(_, place)| shares[place as usize] > COMMON);
            let common = common.map(|(&next, place)| (place, &moves.all()[next as usize]));
            prospects::setting_features(prospects, common, add);
        }
    }

    /// Each candidate's probability.
    pub(super) fn chances(&self, weights: &Weights) -> Vec<f32> {
        let mut scores = vec![0.0; self.candidates.len()];
        self.terms
            .iter()
            .for_each(|&(place, weight, value)| scores[place as usize] += weights.0[weight as usize] * value);
        behaviorc_lexer::acts::softmax(&mut scores);
        scores
    }

    /// Of the places where a candidate was made, the one that shares the most, and the rarest, cues with this moment.
    pub(super) fn closest(&self, next: u32, index: &Index, moves: &Moves) -> Spot {
        let mut spots = vec![(moves.all()[next as usize].first, 0.0)];
        for cue in self.cues.iter().skip(1) {
            let postings = index.get(cue);
            if let Ok(at) = postings.binary_search_by_key(&next, |posting| posting.next) {
                spots.push((postings[at].spot, cue.strength / (seen(postings) as f32).sqrt()));
            }
        }
        spots.sort_by_key(|&(spot, _)| spot);
        let totals = spots
            .chunk_by(|a, b| a.0 == b.0)
            .map(|votes| (votes[0].0, votes.iter().map(|(_, rarity)| rarity).sum::<f32>()));
        totals.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(spot, _)| spot).unwrap_or_default()
    }
}

/// How often a cue has been met.
fn seen(postings: &[Posting]) -> u32 {
    postings.iter().fold(0, |seen, posting| seen.saturating_add(posting.count))
}

fn hashed(digest: Key) -> u32 {
    (KINDS * BANDS + (digest.0 >> 32) as usize % RELATIONS) as u32
}

/// How a move stands to this game's own past. Most do not name its thing, so that what is learned of one dish holds for all.
fn relations(next: &Move, memory: &Memory, me: Key, habits: &[Key; 3], mut visit: impl FnMut(&[u64])) {
    let who = |step: &Step| u64::from(step.actor == me.0);
    for (habit, order) in habits.iter().zip(0..) {
        let (count, last) =
            memory.habits.get(&habit.and(next.gist)).map_or((0, 7), |&(count, last)| (count.min(3), memory.age(last)));
        visit(&[order, if order == 0 { next.manner } else { 0 }, count.into(), last]);
    }
    let last = memory.deed(me, 0);
    visit(&[3, next.form, last.form, u64::from(next.thing == Some(Key(last.thing)))]);
    let Some(kind) = next.thing else { return };
    let Some(thing) = memory.things.get(&kind) else { return visit(&[4, next.manner, last.manner]) };
    let [named, handled] = thing.totals.map(|total| u64::from(total.min(4)));
    visit(&[12, next.manner, named.min(2), handled]);
    visit(&[13, next.gist, thing.handled.map_or(0, |step| step.manner), handled.min(3)]);
    visit(&[14, next.gist, named.min(1), last.manner]);
    let [latest, before] = thing.history.map(|step| step.map_or(0, |step| Key(step.form).and(who(&step)).0));
    visit(&[5, next.form, latest]);
    visit(&[6, next.manner, latest, thing.history[0].map_or(0, |step| memory.age(step.time))]);
    visit(&[7, next.manner, latest, before]);
    visit(&[8, next.form, thing.handled.map_or(0, |step| step.form)]);
    visit(&[
        9,
        next.manner,
        last.manner,
        (0..6).position(|back| Some(Key(memory.deed(me, back).thing)) == next.thing).map_or(9, |back| back as u64),
    ]);
    if let Some((line, place)) = thing.named {
        let lines_since =
            memory.lines.iter().filter(|later| later.step.time > line.time && !later.things.is_empty()).count() as u64;
        visit(&[10, next.manner, who(&line), lines_since, thing.uses.min(3).into(), (place as u64).min(2)]);
        visit(&[11, next.manner, last.manner, lines_since.min(1), thing.uses.min(1).into(), memory.age(line.time) / 2]);
        visit(&[15, next.gist, lines_since.min(2), thing.uses.min(2).into()]);
        if let Some(line) = memory.lines.iter().find(|heard| heard.step.time == line.time).filter(|_| lines_since < 2) {
            let is_done = |other: &&Key| memory.things.get(other).is_some_and(|other| other.uses > 0);
            let (before, after) = line.things.split_at(place);
            let done = [before, &after[1..]].map(|things| things.iter().filter(is_done).count().min(2) as u64);
            visit(&[16, next.manner, last.manner, (place as u64).min(2), done[0], done[1], thing.uses.min(1).into()]);
            // What is said of a thing tells what to do with it, whatever the thing.
            line.words.iter().for_each(|word| visit(&[17, next.manner, word.0, thing.uses.min(1).into()]));
        }
    }
}
