//! Retrieval: what did players do next, in the episodes most like this one?
//!
//! A moment is summed up in some dozens of *cues*: its last few actions, the words last heard, the tasks begun and open.
//! An inverted index gives, for each cue, the moves that followed it and where. A move's score weighs that evidence
//! along with how the move's object has figured in this game, which is what carries an order through to the right dish.
//! The weights are fitted when a library is built. They mean nothing with other cues: a change to those is a new version.

mod cues;
mod fitting;
mod index;
mod memory;
mod moves;
mod scoring;

use std::io::{Read, Seek};

use behaviorc_events::{Event, Name, Reading, Session};
use behaviorc_lexer::Token;
use behaviorc_pack::Pack;
use indexmap::IndexMap;

pub(crate) use self::fitting::fit;
use self::index::{Index, Spot};
pub(crate) use self::memory::Memory;
use self::moves::Moves;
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
        let mut moves = Moves::new(sessions.iter().flat_map(|session| &session.events));
        let episode = |(mut session, episode): (Session, u32)| {
            let reading = Reading::from_labels(&std::mem::take(&mut session.labels));
            Episode {
                owners: reading.owners(session.events.len()),
                moves: session
                    .events
                    .iter()
                    .zip(0..)
                    .map(|(event, position)| moves.intern(event, Spot { episode, position }))
                    .collect(),
                reading,
                session,
            }
        };
        Ok(Self { episodes: sessions.into_iter().zip(0..).map(episode).collect(), pack, moves })
    }

    /// Adds an episode to `index`. Task cues go in only if there is a pack to find tasks in the games that will ask.
    fn post(&self, number: usize, index: &mut Index) {
        let (Episode { session, reading, owners, moves }, mut memory, mut cues) =
            (&self.episodes[number], Memory::default(), Vec::new());
        for (position, (event, &next)) in session.events.iter().zip(moves).enumerate() {
            cues::gather(&memory, event.actor(), self.pack.as_ref().map(|_| (reading, &owners[..position])), &mut cues);
            index.add(&cues, next, Spot { episode: number as u32, position: position as u32 });
            memory.add(event, &self.moves.all()[next as usize], &self.moves);
        }
    }
}

impl Advisor {
    /// Reads and indexes every session of `library`, or says what is wrong with it.
    pub fn new(library: &mut Library<impl Read + Seek>) -> Result<Self, String> {
        let corpus = Corpus::read(library, 0..library.names().len())?;
        let mut index = Index::default();
        (0..corpus.episodes.len()).for_each(|episode| corpus.post(episode, &mut index));
        Ok(Self { corpus, index, weights: Weights::from_stored(library.weights()) })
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

    /// The best `top` moves for `actor` that the host allows. Moves that differ only in their circumstances, such as
    /// where a thing was, count as one, and the likeliest stands for them.
    pub(crate) fn suggest(
        &self,
        memory: &Memory,
        tasks: Option<&Reading>,
        actor: Option<&Name>,
        top: usize,
        allow: &mut dyn FnMut(&Suggestion) -> bool,
    ) -> Vec<Suggestion<'_>> {
        let (owners, mut cues, mut evidence) =
            (tasks.map(|reading| reading.owners(memory.len())), Vec::new(), Evidence::default());
        cues::gather(memory, actor, tasks.zip(owners.as_deref()), &mut cues);
        evidence.weigh(&cues, memory, actor, &self.index, &self.corpus.moves);
        let mut ranked: Vec<(usize, f32)> = evidence.chances(&self.weights).into_iter().enumerate().collect();
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        let mut groups = IndexMap::<u64, Suggestion>::new();
        for ((candidate, score), spot) in ranked.into_iter().map(|ranked| (ranked, evidence.closest(ranked.0))) {
            let (episode, position) = (&self.corpus.episodes[spot.episode as usize], spot.position as usize);
            let next = &self.corpus.moves.all()[evidence.candidates[candidate] as usize];
            let task = episode.owners[position].map(|owner| &episode.reading.instances()[owner].task);
            let suggestion = Suggestion {
                score,
                token: &next.token,
                event: &episode.session.events[position],
                session: &episode.session.name,
                position,
                task,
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
