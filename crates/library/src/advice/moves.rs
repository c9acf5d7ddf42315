//! The things that can be suggested: the lexicon's tokens, with speech also told apart by the thing that it names.

use behaviorc_events::{Event, Key, Name, fold};
use behaviorc_lexer::Token;
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::index::Spot;

/// How much of an utterance is read.
const MOST_WORDS: usize = 32;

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
    /// Where it was first made, once it is in the library.
    pub(super) first: Spot,
}

pub(crate) struct Moves {
    /// Each kind of object by its name with no spaces or marks, as it might be typed.
    things: FxHashMap<Key, Key>,
    numbers: FxHashMap<(Token, Option<Key>), u32>,
    moves: Vec<Move>,
    by_role: IndexMap<Option<Name>, Vec<u32>, FxBuildHasher>,
}

impl Moves {
    /// No moves yet, for a corpus of `events`.
    pub(super) fn new<'a>(events: impl Iterator<Item = &'a Event>) -> Self {
        let (mut seen, mut things) = (FxHashSet::default(), FxHashMap::default());
        for object in events.filter_map(Event::object).filter(|object| seen.insert(object.kind())) {
            things.entry(Key::of(&words(&fold(object.kind_str())).concat())).or_insert(object.kind());
        }
        Self { things, numbers: FxHashMap::default(), moves: Vec::new(), by_role: IndexMap::default() }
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

    pub(super) fn intern(&mut self, event: &Event, spot: Spot) -> u32 {
        let made = Move { first: spot, ..self.describe(event) };
        *self.numbers.entry((made.token.clone(), made.thing)).or_insert_with(|| {
            self.by_role.entry(made.token.role.clone()).or_default().push(self.moves.len() as u32);
            self.moves.push(made);
            self.moves.len() as u32 - 1
        })
    }

    pub(super) fn describe(&self, event: &Event) -> Move {
        let token = Token::of(event);
        let key = |name: Option<&Name>| name.map_or(0, |name| name.key().0);
        let thing = token.object.as_ref().map(Name::key).or_else(|| self.heard(event).1.first().copied());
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
        }
    }

    /// The words of an utterance, and the kinds of object that it names, in order. In a script with no spaces, each two
    /// characters stand for a word.
    pub(super) fn heard(&self, event: &Event) -> (Vec<Key>, Vec<Key>) {
        let Some(text) = event.text().map(|text| fold(text.as_str())) else { return Default::default() };
        let words = words(&text);
        let thing = |word: &str| {
            [Some(word), word.strip_suffix('s'), word.strip_suffix("es")]
                .into_iter()
                .flatten()
                .find_map(|word| self.things.get(&Key::of(word)))
        };
        let mut things = Vec::new();
        for (at, word) in words.iter().enumerate() {
            let named = words.get(at + 1).and_then(|next| thing(&format!("{word}{next}"))).or_else(|| thing(word));
            things.extend(named.filter(|named| !things.contains(*named)));
        }
        let pieces = words.iter().flat_map(|word| match word.chars().collect::<Vec<_>>() {
            letters if letters.len() > 2 && letters.iter().any(|&letter| letter >= '\u{3000}') => {
                letters.windows(2).map(|pair| Key::of(&String::from_iter(pair))).collect()
            }
            _ => vec![Key::of(word)],
        });
        (pieces.take(MOST_WORDS).collect(), things)
    }
}

fn words(text: &str) -> Vec<&str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).take(MOST_WORDS).collect()
}
