//! What every recognizer of one pack shares.

use std::sync::{Arc, OnceLock};

use behaviorc_events::{Key, Name, field, fold};
use behaviorc_grammar::{Grammar, State};

use crate::run::Pieces;
use crate::weighted::Weights;

/// How many events and sub-tasks one instance may own. Past that it is evicted, whatever its level.
pub(crate) const MOST_MEMBERS: usize = 100_000;

/// A grammar, and how to search it.
#[derive(Debug)]
pub struct Model {
    grammar: Arc<Grammar>,
    weights: Option<Arc<Weights>>,
    settings: Settings,
    pieces: OnceLock<Pieces>,
    needs_effects: OnceLock<bool>,
}

impl Model {
    /// A model that scores readings by the grammar alone.
    pub fn new(grammar: Arc<Grammar>, settings: Settings) -> Self {
        Self { grammar, weights: None, settings, pieces: OnceLock::new(), needs_effects: OnceLock::new() }
    }

    /// The same model, searched in another way.
    pub fn with_settings(&self, settings: Settings) -> Self {
        Self { weights: self.weights.clone(), ..Self::new(self.grammar.clone(), settings) }
    }

    /// This model, with `search` scoring readings by `weights`.
    pub fn with_weights(self, weights: Option<Weights>) -> Self {
        Self { weights: weights.map(Arc::new), ..self }
    }

    /// The weights, if it has any.
    pub fn weights(&self) -> Option<&Arc<Weights>> {
        self.weights.as_ref()
    }

    /// The rules.
    pub fn grammar(&self) -> &Arc<Grammar> {
        &self.grammar
    }

    /// The settings.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Whether an event with this verb can matter. Any other need only be [passed](crate::Recognizer::pass).
    pub fn heeds(&self, verb: &Name) -> bool {
        self.weights.is_some() || self.grammar.filters().admit(verb)
    }

    /// The key of every field that can matter, in order, beside the verb and the time.
    pub fn tested_fields(&self) -> Vec<Key> {
        let mut keys = self.grammar.tested_fields();
        if let Some(weights) = &self.weights {
            let schema = &weights.schema;
            keys.extend([&schema.token, &schema.parts, &schema.links].into_iter().flatten().map(Name::key));
            keys.extend([field::OBJECT.key(), field::TEXT.key()]);
        }
        keys.sort_unstable();
        keys.dedup();
        keys
    }

    /// Whether its rules or weights look at any `post.` field.
    pub fn needs_effects(&self) -> bool {
        *self.needs_effects.get_or_init(|| {
            let is_effect = |name: &Name| fold(name.as_str()).starts_with(field::POST);
            let schemas = self.weights.iter().map(|weights| &weights.schema);
            let mut weighed = schemas.flat_map(|schema| [&schema.token, &schema.parts, &schema.links]).flatten();
            self.grammar.mentions().iter().any(|mention| is_effect(mention.field.name())) || weighed.any(is_effect)
        })
    }

    /// A digest of all that a recognizer's state refers to by number. Comments, time limits, the values that a rule
    /// tests and the sizes of weights are not part of it, so a saved game outlives such changes to its pack.
    pub fn digest(&self) -> u64 {
        let mut digest = Key(self.settings.engine as u64).and(self.grammar.filters().count() as u64);
        for task in self.grammar.tasks() {
            let sizes = [task.level, task.parameters, task.variables, task.steps.len(), task.automaton.states.len()];
            digest = sizes.into_iter().fold(digest.and(task.name.key().0), |digest, size| digest.and(size as u64));
            for State { takes, observes, calls, ends, .. } in &task.automaton.states {
                for edges in [takes, observes, calls, ends] {
                    let numbers = edges.iter().flat_map(|edge| [edge.trigger, edge.step, edge.target]);
                    digest = numbers.map(u64::from).fold(digest.and(edges.len() as u64), Key::and);
                }
            }
        }
        let levels = self.weights.iter().flat_map(|weights| &weights.levels);
        levels.flat_map(|level| level.tasks.iter().map(|task| task.key().0).chain([0])).fold(digest, Key::and).0
    }

    pub(crate) fn pieces(&self) -> &Pieces {
        self.pieces.get_or_init(|| Pieces::of(&self.grammar))
    }
}

/// How hard to search, and how much to remember.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Settings {
    /// Which engine decides.
    pub engine: Engine,
    /// How many readings `search` keeps after each event.
    pub beam: usize,
    /// After how many more events that match some pattern an event's owner is final.
    pub lag: usize,
    /// How many instances of one level may be open. Past that, the one idle longest is evicted.
    pub max_open: usize,
    /// For how many events an instance below the top level may stay open, since the levels above wait for it.
    pub max_span: usize,
}

impl Settings {
    /// Prunes nothing, and so finds the best reading, in time exponential in the length of the log.
    pub const EXHAUSTIVE: Self =
        Self { engine: Engine::Search, beam: usize::MAX, lag: usize::MAX, max_open: usize::MAX, max_span: usize::MAX };
}

impl Default for Settings {
    fn default() -> Self {
        Self { engine: Engine::Search, beam: 32, lag: 64, max_open: 256, max_span: 100_000 }
    }
}

/// The ways to choose among the readings that a grammar allows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Engine {
    /// A beam search for the best reading.
    Search,
    /// Orkin's greedy RUN algorithm.
    Run,
}
