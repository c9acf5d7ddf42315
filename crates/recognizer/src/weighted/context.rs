//! The features of an item that are the same in every hypothesis: what it is, and what surrounds it.

use behaviorc_events::Time;

use super::item::MOST_BACKGROUND;
use super::trend::{Support, Trend};
use super::{Edition, Item, Schema, Span, digest, duration, magnitude};

/// How many items before each one the features look at.
pub const BEHIND: usize = 32;

/// An item's features.
#[derive(Clone, Debug, Default)]
pub struct Context {
    /// Each has a weight for every class.
    pub features: Vec<u64>,
    /// How many of them, from the first, also have a weight for starting an instance of every class.
    pub near: usize,
    /// The item.
    pub span: Span,
    /// The item after it, if that is in sight.
    pub(super) next: Span,
    /// How long after the item before it comes.
    pub(super) pause: u32,
    pub(super) edition: Edition,
    /// One for each link field that it has.
    pub(super) trends: Vec<Trend>,
}

impl Context {
    /// The feature that every item has.
    pub const BIAS: u64 = digest!(10);

    /// Describes `items[at]`, from the items up to `look_ahead` after it. `origin` is when the session began.
    pub fn fill(&mut self, items: &[Item], at: usize, schema: &Schema, look_ahead: usize, origin: Time) {
        let item = &items[at];
        let (before, after) = (
            &items[at.saturating_sub(BEHIND)..at],
            &items[at + 1..items.len().min((at + 1).saturating_add(look_ahead))],
        );
        let behind = |distance: usize| before.iter().nth_back(distance - 1).map(|item| item.span);
        let ahead = |distance: usize| after.get(distance - 1).map(|item| item.span);
        let token = |span: Option<Span>| span.map_or(0, |span| span.token);
        let own = item.span;
        self.span = own;
        self.next = ahead(1).unwrap_or_default();
        self.pause = behind(1).map_or(u32::MAX, |previous| duration(own.start - previous.start));
        let wait = ahead(1).map_or(u32::MAX, |next| duration(next.start - own.start));

        let features = &mut self.features;
        features.clear();
        features.extend([
            Self::BIAS,
            digest!(11, own.token),
            digest!(12, own.verb),
            digest!(13, token(behind(1))),
            digest!(14, token(ahead(1))),
            digest!(15, token(behind(2))),
            digest!(16, token(ahead(2))),
            digest!(17, own.token, token(behind(1))),
            digest!(18, own.token, token(ahead(1))),
            digest!(19, self.pause),
            digest!(20, wait),
            digest!(21, own.token, self.pause / 2),
            digest!(22, own.token, wait / 2),
        ]);
        features.extend(&item.parts);
        features.extend(time_features(own.start, origin));
        let thing = |item: &&Item| item.span.noun != item.span.token && item.span.noun != own.noun;
        let (last_thing, next_thing) =
            (before.iter().rev().find(thing).map(|item| item.span), after.iter().find(thing).map(|item| item.span));
        let noun = |span: Option<Span>| span.map_or(0, |span| span.noun);
        let apart = |span: Option<Span>| {
            span.map_or(u32::MAX, |span| duration((span.start - own.start).max(own.start - span.start)))
        };
        features.extend([digest!(26, token(last_thing)), digest!(27, token(next_thing))]);
        features.extend([
            digest!(28, noun(last_thing), noun(next_thing)),
            digest!(29, own.noun, noun(last_thing)),
            digest!(9, own.noun, noun(next_thing)),
        ]);
        features
            .extend([digest!(8, noun(last_thing), apart(last_thing)), digest!(7, noun(next_thing), apart(next_thing))]);
        features.extend([digest!(6, 0, magnitude(before.len() as u64)), digest!(6, 1, magnitude(after.len() as u64))]);
        self.edition = schema.edition;
        if self.edition == Edition::Second {
            self.add_trends(before, after);
        }
        self.near = self.features.len();

        let most = Bag::most_from(before) + Bag::most_from(after) + item.background.len();
        self.features.resize(self.near + most, 0);
        let mut bag = Bag { slots: &mut self.features[self.near..], filled: 0, seen: [0; Bag::WORDS] };
        bag.add_neighbours(0, &own, before.iter().rev());
        bag.add_neighbours(1, &own, after.iter());
        item.background.iter().filter(|_| look_ahead > 0).for_each(|&noun| bag.add(digest!(36, noun)));
        let filled = bag.filled;
        self.features.truncate(self.near + filled);
    }

    /// For how many items an idle instance still tells two hypotheses apart, in recognition.
    pub fn memory(&self) -> u32 {
        match self.edition {
            Edition::First => u32::MAX,
            Edition::Second => 7,
        }
    }

    fn add_trends(&mut self, before: &[Item], after: &[Item]) {
        let own = &self.span;
        self.trends.clear();
        for link in (0..Schema::MOST_LINKS).filter(|&link| own.links[link] != 0) {
            let (behind, ahead) = (Support::of(own, link, before.iter().rev()), Support::of(own, link, after.iter()));
            self.trends.push(Trend { link, ahead });
            self.features.extend([
                digest!(122, link, behind.share, ahead.share),
                digest!(123, link, behind.run.min(2), ahead.run, own.verb),
                digest!(124, link, behind.hold / 2, ahead.hold),
            ]);
        }
        for (side, neighbour) in [before.last(), after.first()].into_iter().enumerate() {
            self.features.extend(neighbour.iter().flat_map(|item| &item.parts).map(|&part| digest!(125, side, part)));
        }
    }
}

/// Adds features that count once, however many items have them.
struct Bag<'a> {
    slots: &'a mut [u64],
    filled: usize,
    /// A bit for each, by its digest. A few in a thousand meet another's, and are lost, in training as in use.
    seen: [u64; Bag::WORDS],
}

impl Bag<'_> {
    const WORDS: usize = 256;

    /// The most features that the `items` on one side can have.
    fn most_from(items: &[Item]) -> usize {
        items.len() + 16 + 8 * (2 + MOST_BACKGROUND) + 4 * 2 + Schema::MOST_LINKS
    }

    /// It takes no branch, since which features are new cannot be predicted.
    #[inline(always)]
    fn add(&mut self, feature: u64) {
        let (word, bit) = (&mut self.seen[feature as usize / 64 % Self::WORDS], 1 << (feature % 64));
        self.slots[self.filled] = feature;
        self.filled += usize::from(*word & bit == 0);
        *word |= bit;
    }

    /// Adds the features of the items on one `side` of `own`, from the nearest.
    #[inline(always)]
    fn add_neighbours<'i>(&mut self, side: u8, own: &Span, items: impl Iterator<Item = &'i Item> + Clone) {
        for (distance, Item { span: other, background, .. }) in items.clone().enumerate() {
            let Span { token, noun, start, .. } = *other;
            self.add(digest!(37, noun));
            if distance < 16 {
                self.add(digest!(112, side, noun));
            }
            if distance < 8 {
                self.add(digest!(31, side, token));
                self.add(digest!(32, side, duration((start - own.start).max(own.start - start)) / 2, noun));
                background.iter().for_each(|&noun| self.add(digest!(33, side, noun)));
            }
            if distance < 4 {
                self.add(digest!(39, side, token));
                self.add(digest!(34, side, own.noun, noun));
            }
        }
        for (link, &value) in own.links.iter().enumerate().filter(|&(_, &value)| value != 0) {
            if let Some(Item { span: other, .. }) = items.clone().find(|item| item.span.links[link] == value) {
                self.add(digest!(35, side, link, own.verb, other.verb, own.likeness(other)));
            }
        }
    }
}

/// How far into the session it is and, if the log has dates, the time of day.
fn time_features(time: Time, origin: Time) -> impl Iterator<Item = u64> {
    const HOUR: i64 = 3_600_000_000;
    const YEAR: i64 = 365 * 24 * HOUR;
    let hour = (time.micros() > YEAR).then(|| time.micros() / HOUR % 24);
    let of_day = hour.into_iter().flat_map(|hour| [digest!(24, hour / 3), digest!(25, (hour + 1) % 24 / 2)]);
    of_day.chain([digest!(23, duration(time - origin))])
}
