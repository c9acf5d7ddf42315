//! Advice from a compiled corpus.

use std::io::Cursor;
use std::path::Path;
use std::sync::Arc;

use behaviorc_diagnostic::Diagnostic;
use behaviorc_events::{Key, Name};
use behaviorc_library::Follower;
use behaviorc_recognizer::GuardFn;

use crate::{Error, Event, Guards, Pack};

/// A file from `behaviorc library build`, read and indexed. It never changes: clone it, or share it between threads.
#[derive(Clone)]
pub struct Library(Arc<behaviorc_library::Advisor>);

impl Library {
    /// Reads a library from the file system.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        let file = path.as_ref().display().to_string();
        Self::from_bytes(&std::fs::read(path).map_err(|error| Error(vec![behaviorc_pack::unreadable(&file, &error)]))?)
    }

    /// Reads a library from memory.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let advisor = behaviorc_library::Library::open(Cursor::new(bytes))
            .and_then(|mut library| behaviorc_library::Advisor::new(&mut library));
        advisor
            .map(|advisor| Self(Arc::new(advisor)))
            .map_err(|cause| Error(vec![Diagnostic::error(format!("cannot use this library: {cause}"))]))
    }

    /// The pack that travels in it, if it was built with one.
    pub fn pack(&self) -> Option<Pack> {
        self.0.pack().map(|pack| Pack(pack.clone(), Arc::default()))
    }

    /// An advisor for one game. It is an error if the library's pack has guards.
    pub fn advisor(&self) -> Result<Advisor, Error> {
        self.advisor_with(&Guards::new())
    }

    /// An advisor for one game, with answers to the guards of the library's pack.
    pub fn advisor_with(&self, guards: &Guards) -> Result<Advisor, Error> {
        Ok(Advisor(Follower::new(self.0.clone(), self.answers(guards)?)))
    }

    /// An advisor that goes on from [`Advisor::save`], even if that was with another library. It is an error if the bytes
    /// are damaged.
    pub fn restore(&self, saved: &[u8], guards: &Guards) -> Result<Advisor, Error> {
        let refuse = |cause| Error(vec![Diagnostic::error(format!("cannot restore this advisor: {cause}"))]);
        Follower::restore(self.0.clone(), self.answers(guards)?, saved).map(Advisor).map_err(refuse)
    }

    fn answers(&self, guards: &Guards) -> Result<Vec<GuardFn>, Error> {
        self.0.pack().map_or(Ok(Vec::new()), |pack| guards.answers(pack.grammar()))
    }
}

/// Follows one game, and says what its characters should do next.
#[derive(Clone)]
pub struct Advisor(Follower);

impl Advisor {
    /// Takes the next event, whoever's it is: the advised character's own too.
    pub fn observe(&mut self, event: &Event) {
        self.0.observe(event.inner.clone());
    }

    /// All that it remembers of its game. [`Library::restore`] goes on from it.
    pub fn save(&self) -> Vec<u8> {
        self.0.save()
    }

    /// The best `top` things for `actor` to do or say next, best first. `allow` vetoes what is impossible just now.
    pub fn suggest(&self, actor: &str, top: usize, mut allow: impl FnMut(&Suggestion) -> bool) -> Vec<Suggestion<'_>> {
        self.0
            .suggest(Some(&Name::new(actor)), top, &mut |suggestion| allow(&Suggestion(*suggestion)))
            .into_iter()
            .map(Suggestion)
            .collect()
    }
}

/// Something that a player did at a moment like this one.
#[derive(Clone, Copy, Debug)]
pub struct Suggestion<'a>(behaviorc_library::Suggestion<'a>);

impl<'a> Suggestion<'a> {
    /// How likely a player would be to do it, of all that is allowed: from 0 to 1. While it is being vetoed, of all.
    pub fn score(&self) -> f32 {
        self.0.score
    }

    /// The verb.
    pub fn action(&self) -> &'a str {
        self.0.event.action.as_str()
    }

    /// One of its fields, such as `object`, `text`, `pre.on` or `post.on`. A thing is given by its kind, since its
    /// identity was another game's.
    pub fn get(&self, field: &str) -> Option<&'a str> {
        self.0.event.get(Key::of(field)).map(Name::kind_str)
    }

    /// Each of those, after its name.
    pub fn fields(&self) -> impl Iterator<Item = (&'a str, &'a str)> + use<'a> {
        self.0.event.fields().iter().map(|(name, value)| (name.as_str(), value.kind_str()))
    }

    /// The value that a field would have in this game, such as `steak#3` for `object`, if that is known.
    pub fn live(&self, field: &str) -> Option<&'a str> {
        self.0.live(Key::of(field)).map(Name::as_str)
    }

    /// The task under way in this game of which it would be the next step. Veto the suggestions that have none, and a
    /// character does nothing unasked. It is always `None` if the library has no pack.
    pub fn goal(&self) -> Option<&'a str> {
        self.0.goal().map(Name::as_str)
    }

    /// The session that it comes from, and its position among that session's events, from 0.
    pub fn episode(&self) -> (&'a str, usize) {
        (self.0.session, self.0.position)
    }

    /// The innermost task that it was part of there.
    pub fn task(&self) -> Option<&'a str> {
        self.0.task.map(Name::as_str)
    }
}
