//! The things that one level decides about: events and sub-tasks, reduced to what the features need.

use behaviorc_events::{Event, Key, Name, Time, field, fold};
use behaviorc_taxonomy::Forest;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::digest;
use crate::weights::Schema;

impl Schema {
    /// How many fields can be links.
    pub const MOST_LINKS: usize = 6;

    /// A digest of the event's token.
    pub fn token_of(&self, event: &Event) -> u64 {
        self.token.iter().fold(event.action.kind(), |token, field| token.and(kind_of(event, field))).0
    }

    fn links_of(&self, event: &Event) -> Links {
        std::array::from_fn(|index| {
            self.links.get(index).and_then(|field| event.get(field.key())).map_or(0, |value| value.key().0 as u32 | 1)
        })
    }
}

fn kind_of(event: &Event, field: &Name) -> u64 {
    event.get(field.key()).map_or(0, |value| value.kind().0)
}

/// Digests of the link fields' values; 0 for an empty one.
pub(super) type Links = [u32; Schema::MOST_LINKS];

/// An event that nothing holds yet, or an instance of a lower level.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Item {
    /// The part that an instance remembers of its last item.
    pub span: Span,
    /// Its other features.
    pub(crate) parts: SmallVec<[u64; 24]>,
    /// What happened from it up to the next item.
    pub(crate) background: SmallVec<[u64; MOST_BACKGROUND]>,
}

/// What an item is, and when.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Span {
    pub(crate) token: u64,
    /// Its verb, or its task.
    pub(crate) verb: u64,
    /// What it is about: its object's kind if it has one, and otherwise its token.
    pub(crate) noun: u64,
    pub(crate) links: Links,
    pub(crate) start: Time,
    pub(crate) end: Time,
}

impl Span {
    /// Two bits for each link field: whether both items have it, and then whether they agree.
    pub(crate) fn likeness(&self, other: &Self) -> u32 {
        let pairs = self.links.iter().zip(&other.links);
        pairs.fold(0, |bits, (&own, &other)| {
            bits << 2 | u32::from(own != 0 && other != 0) << 1 | u32::from(own != 0 && own == other)
        })
    }
}

const MOST_WORDS: usize = 12;
pub(super) const MOST_BACKGROUND: usize = 16;

impl Item {
    /// The item for an event.
    pub fn event(event: &Event, schema: &Schema, classes: &Forest) -> Self {
        let (token, verb) = (schema.token_of(event), event.action.kind().0);
        let object = event.object().map(Name::kind);
        let values = schema.parts.iter().filter_map(|field| Some((field.key().0, event.get(field.key())?.kind().0)));
        let mut parts: SmallVec<_> =
            values.flat_map(|(field, value)| [digest!(1, field, value), digest!(2, field, value, verb)]).collect();
        for scale in &schema.scales {
            if let Some(amount) = event.get(scale.field.key()).and_then(Name::number) {
                let (field, band) = (scale.field.key().0, scale.cuts.partition_point(|&cut| cut <= amount));
                parts.extend([digest!(120, field, band), digest!(121, field, band, verb)]);
            }
        }
        parts.extend(object.and_then(|object| classes.parent(object)).map(|class| digest!(3, class.key().0, verb)));
        if let Some(text) = event.get(field::TEXT.key()) {
            let text = fold(text.as_str());
            let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
            parts.extend(words.take(MOST_WORDS).map(|word| digest!(4, Key::of(word).0)));
        }
        let noun = object.map_or(token, |object| object.0);
        let span = Span { token, verb, noun, links: schema.links_of(event), start: event.time, end: event.time };
        Self { span, parts, background: SmallVec::new() }
    }

    /// The item for an instance of `task`, which starts with the event `first` and lasts until `end`.
    pub fn sub_task(task: &Name, first: &Event, end: Time, schema: &Schema) -> Self {
        let token = task.key().0;
        let span = Span { token, verb: token, noun: token, links: schema.links_of(first), start: first.time, end };
        let parts = [digest!(5, token, super::duration(end - first.time))].into_iter().collect();
        let mut item = Self { span, parts, background: SmallVec::new() };
        item.overhear(first, schema);
        item
    }

    /// Notes an event that comes before the next item, and is no item itself.
    pub fn overhear(&mut self, event: &Event, schema: &Schema) {
        let noun = event.object().map_or_else(|| schema.token_of(event), |object| object.kind().0);
        if self.background.len() < MOST_BACKGROUND && !self.background.contains(&noun) {
            self.background.push(noun);
        }
    }
}
