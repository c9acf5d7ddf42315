//! Retrieval: what did players do next, in the episodes most like this one?
//!
//! A moment is summed up in some dozens of *cues*, such as its last few actions and the words last heard. An inverted
//! index gives, for each cue, the moves that followed it and where. A move's score weighs that evidence along with how the
//! move's object has figured in this game, which is what carries an order through to the right dish, and with the
//! *prospects*: the next steps of the tasks under way.
//! The weights are fitted when a library is built. They mean nothing with other cues: a change to those, or to
//! how the steps and states of a rule are numbered, is a new version.

mod cues;
mod fitting;
mod hearing;
mod index;
mod memory;
mod moves;
mod prospects;
mod scoring;

use std::io::{Read, Seek};
use std::sync::Arc;

use behaviorc_events::{Event, Key, Name, Reading, Session, field};
use behaviorc_lexer::Token;
use behaviorc_pack::Pack;
use behaviorc_recognizer::{Model, Recognizer};
use indexmap::IndexMap;
use rustc_hash::FxHashMap;

pub(crate) use self::fitting::fit;
use self::index::{Index, Spot};
pub(crate) use self::memory::Memory;
use self::moves::{Move, Moves};
pub(crate) use self::prospects::{Prospect, follow};
use self::scoring::{Evidence, Weights};
use crate::Library;

/// A library, read and indexed. It never changes, so any number of games can share it.
pub struct Advisor {
    corpus: Corpus,
    index: Index,
    weights: Weights,
}

/// A library's sessions, with each event's move.
struct Corpus {
    pack: Option<Pack>,
    /// That by which the pack's tasks are followed.
    model: Option<Arc<Model>>,
    episodes: Vec<Episode>,
    moves: Moves,
}

struct Episode {
    session: Session,
    reading: Reading,
    /// Each event's innermost instance.
    owners: Vec<Option<usize>>,
    /// Each event's move.
    moves: Vec<u32>,
    /// For each event, whether it misspells no name. A character should not repeat a slip.
    is_clean: Vec<bool>,
    /// For each event, whether its object is the one of its kind that was handled last.
    returns: Vec<bool>,
}

/// One moment of a game, for one actor.
#[derive(Clone, Copy)]
pub(crate) struct Occasion<'game, 'actor> {
    pub memory: &'game Memory,
    /// `None` with no pack.
    pub prospects: Option<&'game [Prospect]>,
    pub actor: Option<&'actor Name>,
}

/// Something to do or say next.
#[derive(Clone, Copy, Debug)]
pub struct Suggestion<'a> {
    /// How likely a player would be to do it, of all that the host allows.
    pub score: f32,
    /// What to do, with no identities.
    pub token: &'a Token,
    /// The event that it comes from, which has the words to say and every other field.
    pub event: &'a Event,
    /// That event's session.
    pub session: &'a str,
    /// Its position there.
    pub position: usize,
    /// The innermost task that it was part of.
    pub task: Option<&'a Name>,
    /// The step of this game that it would be.
    prospect: Option<&'a Prospect>,
    /// The last thing of its object's kind in this game, if its own object was that in its game.
    returns_to: Option<&'a Name>,
}

impl<'a> Suggestion<'a> {
    /// The task under way in this game of which it would be the next step.
    pub fn goal(&self) -> Option<&'a Name> {
        self.prospect?.goal.as_ref()
    }

    /// The value that the field with this key would have in this game, if that is known.
    pub fn live(&self, field: Key) -> Option<&'a Name> {
        let bound = self.prospect.and_then(|prospect| prospect.value(field));
        bound.or(self.returns_to.filter(|_| field == field::OBJECT.key()))
    }
}

/// A move with no source, which is far quicker to find than a [`Suggestion`].
#[derive(Clone, Copy)]
pub struct Chance<'a> {
    /// How likely a player would be to make it.
    pub score: f32,
    /// What to do.
    pub token: &'a Token,
    /// Whether it would be the next step of a task under way.
    pub has_goal: bool,
}

impl Corpus {
    fn read(library: &mut Library<impl Read + Seek>, sessions: impl Iterator<Item = usize>) -> Result<Self, String> {
        let mut diagnostics = Vec::new();
        let pack = library.pack().map(|files| files.load(&mut diagnostics).ok_or(())).transpose();
        let pack = pack.map_err(|()| {
            format!("its pack does not load: {}", diagnostics.first().map_or("", |first| &first.message))
        })?;
        let sessions: Vec<Session> =
            sessions.map(|session| Ok(library.rows(session)?.session(pack.as_ref()))).collect::<Result<_, String>>()?;
        let grammar = pack.as_ref().map(Pack::grammar);
        let mut moves = Moves::new(sessions.iter().flat_map(|session| &session.events), grammar);
        let episode = |(mut session, episode): (Session, u32)| {
            let reading = Reading::from_labels(&std::mem::take(&mut session.labels));
            let events = session.events.iter().zip(0..);
            let (made, is_clean) =
                events.map(|(event, position)| moves.intern(event, Spot { episode, position }, grammar)).unzip();
            let (owners, returns) = (reading.owners(session.events.len()), returns(&session.events));
            Episode { session, reading, owners, moves: made, is_clean, returns }
        };
        let episodes = sessions.into_iter().zip(0..).map(episode).collect();
        Ok(Self { episodes, model: pack.as_ref().map(prospects::model), pack, moves })
    }

    /// Adds an episode to `index`.
    fn post(&self, number: usize, index: &mut Index) {
        let (Episode { session, moves, is_clean, .. }, mut memory, mut cues) =
            (&self.episodes[number], Memory::default(), Vec::new());
        for (position, (event, &next)) in session.events.iter().zip(moves).enumerate() {
            cues::gather(&memory, event.actor(), &mut cues);
            let (made, here) =
                (&self.moves.all()[next as usize], Spot { episode: number as u32, position: position as u32 });
            index.add(&cues, next, if is_clean[position] { here } else { made.first });
            memory.add(event, made, &self.moves);
        }
    }

    fn prospects(&self, recognizer: &Recognizer, memory: &Memory) -> Option<Vec<Prospect>> {
        Some(prospects::of(recognizer, memory, self.pack.as_ref()?.grammar()))
    }
}

fn returns(events: &[Event]) -> Vec<bool> {
    let mut latest = FxHashMap::default();
    let mut returns_to = |object: &Name| latest.insert(object.kind(), object.key()) == Some(object.key());
    events.iter().map(|event| event.object().is_some_and(&mut returns_to)).collect()
}

/// The step of a task under way that the move `next` would take. Of several, it is the one that says the most of
/// the move, and then the one whose thing was handled last.
fn step_of<'a>(next: &Move, occasion: Occasion<'a, '_>) -> Option<&'a Prospect> {
    let met = occasion.prospects?.iter().filter(|own| own.goal.is_some() && own.is_met_by(next, occasion.actor));
    met.min_by_key(|own| std::cmp::Reverse(own.known_values()))
}

impl Advisor {
    /// Reads and indexes every session of `library`, or says what is wrong with it.
    pub fn new(library: &mut Library<impl Read + Seek>) -> Result<Self, String> {
        let corpus = Corpus::read(library, 0..library.names().len())?;
        let mut index = Index::default();
        (0..corpus.episodes.len()).for_each(|episode| corpus.post(episode, &mut index));
        let weights = match library.weights() {
            Some(stored) => Weights::from_stored(stored),
            None => Weights::from_stored(&fit(library)?),
        };
        Ok(Self { corpus, index, weights })
    }

    /// The library's pack.
    pub fn pack(&self) -> Option<&Pack> {
        self.corpus.pack.as_ref()
    }

    /// The kinds of actor in the library, in order of first appearance.
    pub fn roles(&self) -> impl Iterator<Item = &Name> {
        self.corpus.moves.roles()
    }

    pub(crate) fn remember(&self, event: &Event, memory: &mut Memory) {
        memory.add(event, &self.corpus.moves.describe(event), &self.corpus.moves);
    }

    pub(crate) fn model(&self) -> Option<&Arc<Model>> {
        self.corpus.model.as_ref()
    }

    pub(crate) fn prospects(&self, recognizer: &Recognizer, memory: &Memory) -> Option<Vec<Prospect>> {
        self.corpus.prospects(recognizer, memory)
    }

    /// Each move's number and probability, the likeliest first.
    fn rank(&self, occasion: Occasion, evidence: &mut Evidence) -> Vec<(u32, f32)> {
        evidence.weigh(occasion, &self.index, &self.corpus.moves);
        let mut ranked: Vec<_> = evidence.candidates.iter().copied().zip(evidence.chances(&self.weights)).collect();
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        ranked
    }

    /// Every move that is open to the actor, the likeliest first.
    pub(crate) fn chances(&self, occasion: Occasion) -> Vec<Chance<'_>> {
        let chance = |(next, score): (u32, f32)| {
            let next = &self.corpus.moves.all()[next as usize];
            Chance { score, token: &next.token, has_goal: step_of(next, occasion).is_some() }
        };
        self.rank(occasion, &mut Evidence::default()).into_iter().map(chance).collect()
    }

    /// The best `top` moves that the host allows. Moves that differ only in their circumstances, such as where a thing
    /// was, count as one, and the likeliest stands for them.
    pub(crate) fn suggest<'a>(
        &'a self,
        occasion: Occasion<'a, '_>,
        top: usize,
        allow: &mut dyn FnMut(&Suggestion) -> bool,
    ) -> Vec<Suggestion<'a>> {
        let (mut evidence, mut groups) = (Evidence::default(), IndexMap::<u64, Suggestion>::new());
        for (number, score) in self.rank(occasion, &mut evidence) {
            let spot = evidence.closest(number, &self.index, &self.corpus.moves);
            let (episode, position) = (&self.corpus.episodes[spot.episode as usize], spot.position as usize);
            let next = &self.corpus.moves.all()[number as usize];
            let thing =
                next.thing.filter(|_| episode.returns[position]).and_then(|kind| occasion.memory.things.get(&kind));
            let suggestion = Suggestion {
                score,
                token: &next.token,
                event: &episode.session.events[position],
                session: &episode.session.name,
                position,
                task: episode.owners[position].map(|owner| &episode.reading.instances()[owner].task),
                prospect: step_of(next, occasion),
                returns_to: thing.and_then(|thing| thing.identity.as_ref()),
            };
            if allow(&suggestion) {
                groups.entry(next.gist).and_modify(|best| best.score += score).or_insert(suggestion);
            }
        }
        let total: f32 = groups.values().map(|suggestion| suggestion.score).sum();
        groups.sort_by(|_, a, _, b| b.score.total_cmp(&a.score));
        groups
            .into_values()
            .take(top)
            .map(|suggestion| Suggestion { score: suggestion.score / total.max(f32::MIN_POSITIVE), ..suggestion })
            .collect()
    }
}
