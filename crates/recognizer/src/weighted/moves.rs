//! A hypothesis as the weights see it, its moves, and their features.

use behaviorc_events::{Key, Time};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::trend::Trend;
use super::{Context, Edition, Span, Table, Usual, digest, duration, magnitude};

/// How many of the most recent instances tell two hypotheses apart.
const OUTLOOK: usize = 8;

/// About the most that a move gains from the features that differ between hypotheses with the same instances.
const SWAY: f32 = 2.0;

/// What to do with an item.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Move {
    /// Set it aside.
    Noise,
    /// Start an instance of this class.
    Start(usize),
    /// Add it to the open instance of this rank, 0 being the most recently active.
    Extend(usize),
}

impl Move {
    /// What is taken off its score in recognition. Training charges a wrong split less than a wrong task, which leaves the
    /// weights too ready to break an instance up.
    pub fn cost(self) -> f32 {
        match self {
            Self::Start(_) => 2.0,
            Self::Noise => 0.3,
            Self::Extend(_) => 0.0,
        }
    }
}

/// The open instances of one hypothesis, and a little of its past.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Situation {
    /// Most recently active first.
    pub open: Vec<Open>,
    /// The classes that have been started, a bit each. Past 128 classes, some share one.
    pub(crate) started: u128,
    /// How many items in a row have been noise.
    pub(crate) noise: u32,
    /// How many items there have been.
    pub(crate) items: u32,
}

/// An open instance.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Open {
    /// Its class.
    pub class: usize,
    /// For the caller to know it by.
    pub tag: u32,
    pub(crate) length: u32,
    pub(crate) began: Time,
    pub(crate) last: Span,
    /// The number of its last item.
    pub(crate) last_item: u32,
    pub(crate) first_token: u64,
    pub(crate) token_before_last: u64,
    /// Its tokens and its nouns, each as a small Bloom filter.
    pub(crate) seen: [u128; 2],
    pub(crate) usual: Usual,
    /// A digest of all its items.
    pub(crate) identity: Key,
}

fn bit(digest: u64) -> u128 {
    1 << (digest >> 57)
}

impl Situation {
    /// The class that `choice` gives the item.
    pub fn class_of(&self, choice: Move) -> usize {
        match choice {
            Move::Noise => 0,
            Move::Start(class) => class,
            Move::Extend(rank) => self.open[rank].class,
        }
    }

    /// The situation after `choice`, in which the instance that took the item is first, and has `tag`.
    /// It may have one instance more than should stay open.
    pub fn after(&self, choice: Move, item: &Span, tag: u32) -> Self {
        let mut next = Self { open: Vec::with_capacity(self.open.len() + 1), ..Self::default() };
        self.write_after(choice, item, tag, &mut next);
        next
    }

    /// The same, written into `next`.
    pub fn write_after(&self, choice: Move, item: &Span, tag: u32, next: &mut Self) {
        next.open.clear();
        (next.started, next.noise, next.items) = (self.started, 0, self.items.wrapping_add(1));
        let (last, last_item) = (*item, self.items);
        let (old, taken) = match choice {
            Move::Noise => {
                next.noise = self.noise.saturating_add(1);
                (None, None)
            }
            Move::Start(class) => {
                next.started |= 1 << (class % 128);
                let (began, first_token, identity) = (item.start, item.token, Key(class as u64));
                let last = Span::default();
                (
                    Some(Open {
                        class,
                        tag,
                        length: 0,
                        began,
                        last,
                        last_item,
                        first_token,
                        token_before_last: 0,
                        seen: [0; 2],
                        usual: Usual::default(),
                        identity,
                    }),
                    None,
                )
            }
            Move::Extend(rank) => (Some(self.open[rank]), Some(rank)),
        };
        next.open.extend(old.map(|old| Open {
            tag,
            length: old.length.saturating_add(1),
            last,
            last_item,
            token_before_last: old.last.token,
            seen: [old.seen[0] | bit(item.token), old.seen[1] | bit(item.noun)],
            usual: old.usual.after(&item.links),
            identity: old.identity.and(last_item.into()),
            ..old
        }));
        let (before, after) = taken.map_or((self.open.len(), self.open.len()), |rank| (rank, rank + 1));
        next.open.extend_from_slice(&self.open[..before]);
        next.open.extend_from_slice(&self.open[after..]);
    }

    /// A digest of the situation after `choice`, in the respects that matter most to what follows.
    /// Only the best hypothesis with each is kept, which leaves room in the beam for real alternatives.
    /// An instance that has been idle for more than `memory` items is left out.
    pub fn outlook(&self, choice: Move, memory: u32) -> u64 {
        let (head, taken, started) = match choice {
            Move::Noise => (digest!(0, self.noise.min(2)), None, self.started),
            Move::Start(class) => (digest!(1, class, 0), None, self.started | 1 << (class % 128)),
            Move::Extend(rank) => {
                (digest!(2, self.open[rank].class, magnitude(self.open[rank].length.into())), Some(rank), self.started)
            }
        };
        let others = self.open.iter().enumerate().filter(|&(rank, _)| Some(rank) != taken).take(OUTLOOK);
        let digest = others
            .take_while(|(_, open)| self.items.wrapping_sub(open.last_item) <= memory)
            .fold(Key(head), |digest, (_, open)| digest.and((open.class as u64) << 32 | u64::from(open.last_item)));
        digest.and(started as u64 ^ (started >> 64) as u64).0
    }

    /// Calls `visit` with each feature of `choice` that has one weight.
    pub fn single_features(&self, choice: Move, context: &Context, mut visit: impl FnMut(u64)) {
        match choice {
            Move::Noise => {}
            Move::Start(class) => self.restart_features(class, context, visit),
            Move::Extend(rank) => {
                self.open[rank].features(self.items, context, &mut visit);
                self.rank_features(rank, context, visit);
            }
        }
    }

    /// The features that have a weight for noise, and one for starting an instance of each class.
    pub fn start_features(&self, context: &Context, mut visit: impl FnMut(u64)) {
        let noise = magnitude(self.noise.into());
        visit(digest!(40, noise));
        visit(digest!(41, noise.min(1), context.span.token));
        visit(digest!(42, noise.min(1), context.pause));
        visit(digest!(43, self.open.first().map_or(0, |open| open.class), noise.min(1)));
        if let Some(latest) = self.open.first() {
            visit(digest!(44, latest.class, latest.last.token));
            visit(digest!(45, latest.class, magnitude(latest.length.into())));
            visit(digest!(46, latest.class, duration(context.span.start - latest.last.end) / 2));
            visit(digest!(47, latest.class, self.open.get(1).map_or(0, |open| open.class)));
        }
        let mut started = self.started;
        while started != 0 {
            visit(digest!(48, started.trailing_zeros()));
            started &= started - 1;
        }
    }

    /// The features of starting an instance of `class`, with one weight each.
    pub fn restart_features(&self, class: usize, context: &Context, mut visit: impl FnMut(u64)) {
        if self.started >> (class % 128) & 1 == 1 {
            visit(digest!(50));
            if let Some((rank, open)) = self.open.iter().enumerate().find(|(_, open)| open.class == class) {
                visit(digest!(51, rank.min(3)));
                visit(digest!(52, class, duration(context.span.start - open.last.end)));
                visit(digest!(53, class, open.last.token));
            }
        }
    }

    /// The features of extending the instance of `rank` that depend on the other instances, with one weight each.
    pub fn rank_features(&self, rank: usize, context: &Context, mut visit: impl FnMut(u64)) {
        let Open { class, ref last, .. } = self.open[rank];
        let likeness = last.likeness(&context.span);
        visit(digest!(60, rank, self.noise.min(2)));
        visit(digest!(61, class, rank.min(4), self.noise.min(1)));
        if rank > 0 {
            let latest = &self.open[0];
            visit(digest!(62, class, latest.class));
            visit(digest!(63, magnitude(latest.length.into())));
            visit(digest!(
                64,
                likeness,
                self.open[..rank].iter().any(|other| other.last.likeness(&context.span) == likeness)
            ));
            visit(digest!(65, self.open[..rank].iter().any(|other| other.class == class)));
        }
        if rank > 1 {
            self.open[1..rank].iter().for_each(|other| visit(digest!(66, class, other.class)));
        }
    }
}

impl Open {
    /// For how long it would have been idle, if it took `item`.
    pub fn pause_before(&self, item: &Span) -> Time {
        item.start - self.last.end
    }

    /// The features of extending it that depend on it alone, with one weight each.
    pub fn features(&self, items: u32, context: &Context, mut visit: impl FnMut(u64)) {
        let (Self { class, last, .. }, item) = (*self, &context.span);
        let likeness = last.likeness(item);
        let (idle, skipped) = (duration(item.start - last.end), magnitude(items.wrapping_sub(self.last_item).into()));
        let repeats = [self.seen[0] & bit(item.token) != 0, self.seen[1] & bit(item.noun) != 0];
        visit(digest!(70, class, last.token, item.token));
        visit(digest!(71, class, last.token));
        visit(digest!(72, class, self.token_before_last, last.token, item.token));
        visit(digest!(73, class, last.verb, item.verb, likeness));
        visit(digest!(74, last.verb, item.verb, likeness));
        visit(digest!(75, likeness));
        visit(digest!(76, class, likeness));
        visit(digest!(77, last.token, item.token));
        visit(digest!(78, last.noun, item.noun));
        visit(digest!(79, class, last.noun, item.noun));
        visit(digest!(80, class, magnitude(self.length.into())));
        visit(digest!(81, class, idle));
        visit(digest!(82, idle));
        visit(digest!(83, skipped));
        visit(digest!(84, class, skipped));
        visit(digest!(85, class, duration(item.start - self.began)));
        visit(digest!(86, class, item.token, repeats[0]));
        visit(digest!(87, repeats[0], repeats[1]));
        visit(digest!(88, class, item.noun, repeats[1]));
        visit(digest!(89, class, self.first_token, item.token));
        visit(digest!(90, class, last.token, idle / 2));
        visit(digest!(91, likeness, idle / 2));
        visit(digest!(92, class, self.seen[1] & bit(context.next.noun) != 0, last.likeness(&context.next)));
        visit(digest!(93, class, item.token, magnitude(self.length.into())));
        if context.edition == Edition::Second {
            self.trend_features(context, visit);
        }
    }

    /// They name no class, so what is learned of one task's end holds for all.
    fn trend_features(&self, context: &Context, mut visit: impl FnMut(u64)) {
        let item = &context.span;
        for &Trend { link, ahead } in &context.trends {
            let is_usual = self.usual.values[link] == item.links[link];
            let is_as_last = self.last.links[link] == item.links[link];
            visit(digest!(130, link, is_usual, ahead.share));
            visit(digest!(131, link, is_usual, ahead.hold));
            visit(digest!(132, link, is_usual, ahead.run, is_as_last));
            visit(digest!(133, link, is_usual, item.token, ahead.share / 2));
            visit(digest!(134, link, is_usual, self.last.verb, item.verb));
        }
        visit(digest!(135, magnitude(self.length.into())));
        visit(digest!(136, self.last.token, duration(item.start - self.last.end) / 2));
        visit(digest!(137, duration(item.start - self.began)));
    }
}

/// Scores the moves of many hypotheses for one item, working out what they share only once.
#[derive(Clone, Debug, Default)]
pub struct Scorer {
    /// The features whose rows are being added up.
    rows: Vec<u64>,
    /// The context's score for each class, and then for starting each.
    shared: Vec<f32>,
    starts: Vec<f32>,
    /// What each instance's own features add.
    extensions: FxHashMap<Key, f32>,
    /// The best start, or noise, by the context alone.
    best_start: f32,
    /// The most that an instance's features have added for this item, and the most that a start has been above the best.
    most_gained: f32,
    most_helped: f32,
}

impl Scorer {
    /// Moves on to the item that `context` describes. Training `keeps` only some features.
    pub fn begin(&mut self, table: &Table, classes: usize, context: &Context, keeps: impl Fn(u64) -> bool) {
        self.extensions.clear();
        self.shared.clear();
        self.shared.resize(2 * classes, 0.0);
        let (near, far) = context.features.split_at(context.near);
        for (features, width) in [(near, 2 * classes), (far, classes)] {
            self.rows.clear();
            self.rows.extend_from_slice(features);
            self.rows.retain(|&feature| keeps(feature));
            table.add_rows(&self.rows, &mut self.shared[..width]);
        }
        let (any, starting) = self.shared.split_at(classes);
        self.best_start = any.iter().zip(starting).map(|(any, starting)| any + starting).fold(f32::MIN, f32::max);
        (self.most_gained, self.most_helped) = (0.0, 0.0);
    }

    /// Calls `visit` with each move from `situation`, and its score. An instance of a class that the weights do not
    /// know has no move. Moves that are unlikely to score `least` are left out.
    pub fn moves(
        &mut self,
        table: &Table,
        situation: &Situation,
        context: &Context,
        least: f32,
        keeps: impl Fn(u64) -> bool,
        mut visit: impl FnMut(Move, f32),
    ) {
        for rank in 0..situation.open.len() {
            if let Some(score) = self.extension(table, situation, rank, context, least, &keeps) {
                visit(Move::Extend(rank), score);
            }
        }
        let (any, starting) = self.shared.split_at(self.shared.len() / 2);
        let weight = |feature| if keeps(feature) { table.cells[table.place(feature)] } else { 0.0 };
        if self.best_start + self.most_helped + SWAY < least {
            return;
        }
        self.starts.clear();
        self.starts.extend(any.iter().zip(starting).map(|(any, starting)| any + starting));
        self.rows.clear();
        situation.start_features(context, |feature| self.rows.extend(keeps(feature).then_some(feature)));
        table.add_rows(&self.rows, &mut self.starts);
        self.most_helped = self.starts.iter().fold(self.most_helped, |most, start| most.max(start - self.best_start));
        for (class, mut score) in
            self.starts.iter().copied().enumerate().skip(1).filter(|(_, score)| score + SWAY >= least)
        {
            situation.restart_features(class, context, |feature| score += weight(feature));
            visit(Move::Start(class), score);
        }
        visit(Move::Noise, self.starts[0]);
    }

    /// The score of extending the instance of `rank`, unless it has no weights or is unlikely to score `least`.
    #[inline]
    pub(super) fn extension(
        &mut self,
        table: &Table,
        situation: &Situation,
        rank: usize,
        context: &Context,
        least: f32,
        keeps: impl Fn(u64) -> bool,
    ) -> Option<f32> {
        let open = situation.open.get(rank)?;
        let by_context = *self.shared[..self.shared.len() / 2].get(open.class)?;
        if by_context + self.most_gained + SWAY < least {
            return None;
        }
        let weight = |feature| if keeps(feature) { table.cells[table.place(feature)] } else { 0.0 };
        let gain = *self.extensions.entry(open.identity).or_insert_with(|| {
            let mut gain = 0.0;
            open.features(situation.items, context, |feature| gain += weight(feature));
            gain
        });
        self.most_gained = self.most_gained.max(gain);
        let mut score = by_context + gain;
        if score + SWAY < least {
            return None;
        }
        situation.rank_features(rank, context, |feature| score += weight(feature));
        Some(score)
    }

    /// The rank of the open instance whose class the context favours most.
    pub(super) fn favourite(&self, situation: &Situation) -> Option<usize> {
        let by_context = &self.shared[..self.shared.len() / 2];
        let (mut favourite, mut best) = (None, f32::MIN);
        for (rank, open) in situation.open.iter().enumerate() {
            if let Some(&score) = by_context.get(open.class).filter(|&&score| score > best) {
                (favourite, best) = (Some(rank), score);
            }
        }
        favourite
    }
}
