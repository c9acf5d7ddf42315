//! The things that can be suggested: the lexicon's tokens, with speech also told apart by the thing that it names.

use behaviorc_events::{Event, Key, Name};
use behaviorc_grammar::{FilterId, Grammar};
use behaviorc_lexer::Token;
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::hearing::Hearing;
use super::index::Spot;

/// A token, and digests of its parts.
#[derive(Clone, Debug)]
pub(crate) struct Move {
    pub token: Token,
    /// The kind that it is done to, or else the first that it names.
    pub thing: Option<Key>,
    /// Its verb, act and thing: what a person would call the same suggestion.
    pub gist: u64,
    /// Its verb, and its act's speech and content.
    pub manner: u64,
    /// Its manner, target, preconditions and effects: all but the thing.
    pub form: u64,
    /// Where it was first made, once it is in the library: with no misspelled name, if it ever was.
    pub(super) first: Spot,
    has_slip: bool,
    /// An event that makes it, and the filters of the pack that it passes.
    pub(super) example: Event,
    pub(super) filters: Vec<FilterId>,
}

pub(crate) struct Moves {
    pub(super) hearing: Hearing,
    numbers: FxHashMap<(Token, Option<Key>), u32>,
    moves: Vec<Move>,
    by_role: IndexMap<Option<Name>, Vec<u32>, FxBuildHasher>,
    /// The fields that the pack's variables hold.
    bound_fields: Vec<Key>,
    by_filter: FxHashMap<FilterId, Vec<u32>>,
}

impl Moves {
    /// No moves yet, for a corpus of `events`.
    pub(super) fn new<'a>(events: impl Iterator<Item = &'a Event>, grammar: Option<&Grammar>) -> Self {
        let slots = grammar.into_iter().flat_map(|grammar| &grammar.lanes()[0].slots);
        let bound_fields = slots.map(|field| field.name().key()).collect();
        Self {
            hearing: Hearing::new(events),
            numbers: FxHashMap::default(),
            moves: Vec::new(),
            by_role: IndexMap::default(),
            bound_fields,
            by_filter: FxHashMap::default(),
        }
    }

    /// The moves that pass `filter`.
    pub(super) fn passing(&self, filter: FilterId) -> &[u32] {
        self.by_filter.get(&filter).map_or(&[], Vec::as_slice)
    }

    pub(super) fn bound_fields(&self) -> &[Key] {
        &self.bound_fields
    }

    pub(super) fn all(&self) -> &[Move] {
        &self.moves
    }

    pub(super) fn roles(&self) -> impl Iterator<Item = &Name> {
        self.by_role.keys().flatten()
    }

    /// The moves that were made by this kind of actor; or all of them, if there was no such actor.
    pub(super) fn open_to(&self, actor: Option<&Name>) -> Vec<u32> {
        let role = actor.map(|actor| Name::verbatim(actor.kind_str()));
        self.by_role.get(&role).cloned().unwrap_or_else(|| (0..self.moves.len() as u32).collect())
    }

    /// The number of the move that `event` makes, and whether its words are fit to be said again.
    pub(super) fn intern(&mut self, event: &Event, spot: Spot, grammar: Option<&Grammar>) -> (u32, bool) {
        let mut made = Move { first: spot, ..self.describe(event) };
        let (identity, has_slip) = ((made.token.clone(), made.thing), made.has_slip);
        if let Some(&number) = self.numbers.get(&identity) {
            let known = &mut self.moves[number as usize];
            if known.has_slip && !has_slip {
                (known.first, known.has_slip) = (spot, false);
            }
            return (number, !has_slip);
        }
        let number = self.moves.len() as u32;
        if let Some(grammar) = grammar {
            grammar.filters().find(event, &mut made.filters);
        }
        for &filter in &made.filters {
            self.by_filter.entry(filter).or_default().push(number);
        }
        self.by_role.entry(made.token.role.clone()).or_default().push(number);
        self.numbers.insert(identity, number);
        self.moves.push(made);
        (number, !has_slip)
    }

    pub(super) fn describe(&self, event: &Event) -> Move {
        let token = Token::of(event);
        let key = |name: Option<&Name>| name.map_or(0, |name| name.key().0);
        let heard = self.hearing.hear(event);
        let thing = token.object.as_ref().map(Name::key).or(heard.things.first().copied());
        let act = token.act.as_ref().map_or("", Name::as_str);
        let manner = act.split(':').take(2).fold(token.verb.key(), |manner, part| manner.and(Key::of(part).0));
        let state = token
            .preconditions
            .iter()
            .chain(&token.effects)
            .flat_map(|(attribute, value)| [attribute.key().0, value.key().0]);
        let form = state.fold(manner.and(key(token.target.as_ref())), Key::and).0;
        Move {
            gist: token.verb.key().and(key(token.act.as_ref())).and(thing.map_or(0, |thing| thing.0)).0,
            manner: manner.0,
            form,
            thing,
            token,
            first: Spot::default(),
            has_slip: heard.has_slip,
            example: event.clone(),
            filters: Vec::new(),
        }
    }
}
