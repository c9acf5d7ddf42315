//! How hard to search, and how much to remember.

use behaviorc_events::Time;

/// How many events and sub-tasks one instance may own. Past that it is evicted, whatever its level.
pub(crate) const MOST_MEMBERS: usize = 100_000;

/// What `[search]` in pack.toml sets, and the engine.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Settings {
    /// Which engine decides.
    pub engine: Engine,
    /// How many readings of one contest `search` compares at once.
    pub beam: usize,
    /// After how many more events that share a value with it an event's owner can be made final.
    pub lag: usize,
    /// After how long it is made final in any case.
    pub lag_seconds: Option<Time>,
    /// How many instances may stay open. Past that, the one idle longest is evicted.
    pub max_open: usize,
    /// How many events may wait for one instance below the top level, and for how many a group may be idle.
    pub max_span: usize,
    /// How many explanations of one cluster of events are kept, for goals and for recursive rules.
    pub explanations: usize,
    /// How many times over a task may be inside itself, or inside others that it can contain.
    pub depth: usize,
    /// Whether all time runs out when a session ends, as `[log] end = "expires"` says.
    pub end_expires: bool,
}

impl Settings {
    /// Prunes nothing, and so finds the best reading, in time exponential in the length of the log.
    pub const EXHAUSTIVE: Self = Self {
        engine: Engine::Search,
        beam: usize::MAX,
        lag: usize::MAX,
        lag_seconds: None,
        max_open: usize::MAX,
        max_span: usize::MAX,
        explanations: usize::MAX,
        depth: 32,
        end_expires: false,
    };
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            engine: Engine::Search,
            beam: 32,
            lag: 64,
            lag_seconds: None,
            max_open: 50_000,
            max_span: 100_000,
            explanations: 256,
            depth: 32,
            end_expires: false,
        }
    }
}

/// The ways to choose among the readings that a grammar allows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Engine {
    /// A search for the best reading.
    Search,
    /// Orkin's greedy RUN algorithm.
    Run,
}
