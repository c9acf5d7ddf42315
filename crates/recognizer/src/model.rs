//! What every recognizer of one pack shares.

use std::sync::{Arc, OnceLock};

use behaviorc_events::{Key, Name, Time, field, fold};
use behaviorc_grammar::{Field, Grammar, State, Task, TaskId};
use rustc_hash::FxHashSet;

use crate::GuardFn;
use crate::context::{Context, Host};
use crate::plan::Plan;
use crate::settings::Settings;
use crate::symbols::Symbols;
use crate::weighted::Weights;

/// A grammar, and how to search it.
#[derive(Debug)]
pub struct Model {
    grammar: Arc<Grammar>,
    weights: Option<Arc<Weights>>,
    settings: Settings,
    /// For each lane.
    plans: Arc<[Plan]>,
    needs_effects: OnceLock<bool>,
    meaning: OnceLock<Key>,
}

impl Model {
    /// A model that scores readings by the grammar alone.
    pub fn new(grammar: Arc<Grammar>, settings: Settings) -> Self {
        let plan = |lane| Plan::of(&grammar, lane, |task| grammar.task(task).lane == lane);
        let plans = (0..grammar.lanes().len()).map(plan).collect();
        Self { grammar, weights: None, settings, plans, needs_effects: OnceLock::new(), meaning: OnceLock::new() }
    }

    /// A model with no weights, whose one lane has only `task` and what can be inside it.
    pub fn alone(&self, task: TaskId) -> Self {
        let (grammar, mut family, mut pending) = (self.grammar.clone(), FxHashSet::default(), vec![task]);
        while let Some(next) = pending.pop() {
            if family.insert(next) {
                pending.extend(grammar.task(next).sub_tasks());
            }
        }
        let plans = [Plan::of(&grammar, grammar.task(task).lane, |task| family.contains(&task))].into();
        Self {
            grammar,
            weights: None,
            settings: self.settings.clone(),
            plans,
            needs_effects: OnceLock::new(),
            meaning: OnceLock::new(),
        }
    }

    /// The same model, searched in another way.
    pub fn with_settings(&self, settings: Settings) -> Self {
        let (grammar, weights, plans) = (self.grammar.clone(), self.weights.clone(), self.plans.clone());
        Self { grammar, weights, settings, plans, needs_effects: OnceLock::new(), meaning: OnceLock::new() }
    }

    /// This model, with `search` scoring readings by `weights`. Those of no task leave that to the rules. Their binding
    /// field is set aside if any rule is [not tied](Self::untied_task) to it.
    pub fn with_weights(self, weights: Option<Weights>) -> Self {
        let mut weights = weights.filter(|weights| !weights.is_empty());
        if let Some(weights) = &mut weights {
            weights.schema.binding.take_if(|field| self.untied_task(field).is_some());
        }
        Self { weights: weights.map(Arc::new), meaning: OnceLock::new(), ..self }
    }

    /// A copy that has these weights in place of its own.
    pub fn reweighted(&self, weights: Option<Weights>) -> Self {
        self.with_settings(self.settings.clone()).with_weights(weights)
    }

    /// Answers for when there is no game to ask: each guard holds.
    pub fn assumed_guards(&self) -> Vec<GuardFn> {
        vec![Arc::new(|_, _: &[_]| true) as GuardFn; self.grammar.guards().len()]
    }

    /// A task of the main lane that could take or watch events with different values of `field`.
    pub fn untied_task(&self, field: &Name) -> Option<&Task> {
        let mut tasks = self.grammar.tasks().iter().zip(self.grammar.ties(field));
        tasks.find(|(task, tie)| task.lane == 0 && tie.is_none()).map(|(task, _)| task)
    }

    /// The pause that no instance of the main lane can outlast, if there is one.
    pub fn patience(&self) -> Option<Time> {
        self.plans[0].patience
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
        if self.weights.is_some() {
            keys.extend(self.weighed_fields().map(Name::key));
            keys.extend([field::OBJECT.key(), field::TEXT.key()]);
        }
        keys.sort_unstable();
        keys.dedup();
        keys
    }

    /// The names under which a log could give what its rules or weights look at. `pre.on` and `post.bill.on` come from
    /// `on` in a change of state, and `object.sweet` may be a property of `object`.
    pub fn logged_fields(&self) -> Vec<Name> {
        let mut names = Vec::new();
        for field in self.grammar.mentions().iter().map(|mention| &mention.field) {
            names.push(field.name().clone());
            if let (Field::Property { .. }, Some((owner, _))) = (field, field.name().as_str().rsplit_once('.')) {
                names.push(Name::verbatim(owner));
            }
        }
        names.extend(self.weighed_fields().cloned());
        names.extend(self.grammar.state_fields().into_iter().flat_map(|field| [field.owner, field.attribute]));
        for name in names.clone() {
            let folded = fold(name.as_str());
            let of_other = folded.strip_prefix(field::POST).and_then(|rest| Some(rest.split_once('.')?.1));
            let of_own = folded.strip_prefix(field::POST).or(folded.strip_prefix(field::PRE));
            names.extend(of_own.into_iter().chain(of_other).map(Name::verbatim));
        }
        let mut seen = FxHashSet::default();
        names.retain(|name| seen.insert(name.key()));
        names
    }

    fn weighed_fields(&self) -> impl Iterator<Item = &Name> {
        let schemas = self.weights.iter().map(|weights| &weights.schema);
        schemas.flat_map(|schema| {
            let scales = schema.scales.iter().map(|scale| &scale.field);
            [&schema.token, &schema.parts, &schema.links].into_iter().flatten().chain(scales).chain(&schema.binding)
        })
    }

    /// Whether its rules or weights look at any `post.` field.
    pub fn needs_effects(&self) -> bool {
        *self.needs_effects.get_or_init(|| {
            let is_effect = |name: &Name| fold(name.as_str()).starts_with(field::POST);
            self.grammar.mentions().iter().any(|mention| is_effect(mention.field.name()))
                || self.weighed_fields().any(is_effect)
        })
    }

    /// A digest of what its rules mean. A save that has the same can be taken up just as it is.
    pub(crate) fn meaning(&self) -> Key {
        let binding = self.weights.as_ref().and_then(|weights| weights.schema.binding.as_ref());
        let digest = || self.grammar.digest().and(self.digest());
        *self.meaning.get_or_init(|| binding.map_or(digest(), |field| digest().and(field.key().0)))
    }

    /// A digest of all that a recognizer's state refers to by number, which a save in the first format must have.
    /// Comments, time limits, the values that a rule tests and the sizes of weights are not part of it.
    pub fn digest(&self) -> u64 {
        let mut digest = Key(self.settings.engine as u64).and(self.grammar.filters().count() as u64);
        for task in self.grammar.tasks() {
            let sizes = [task.level, task.parameters, task.variables, task.steps.len(), task.automaton.states.len()];
            digest = sizes.into_iter().fold(digest.and(task.name.key().0), |digest, size| digest.and(size as u64));
            // The packs of the first release have neither of these, and keep the digests that their saves have.
            if task.lane > 0 || task.proviso.is_some() {
                digest = digest.and(task.lane as u64).and(task.measures().len() as u64);
            }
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

    pub(crate) fn lanes(&self) -> usize {
        self.plans.len()
    }

    #[inline]
    pub(crate) fn plan(&self, lane: usize) -> &Plan {
        &self.plans[lane]
    }

    /// Weights are learned from the `task` column, so they are for the main lane alone.
    #[inline]
    pub(crate) fn context<'a>(&'a self, lane: usize, symbols: &'a Symbols, host: &'a Host) -> Context<'a> {
        let weights = self.weights.as_deref().filter(|_| lane == 0);
        Context { grammar: &self.grammar, plan: &self.plans[lane], settings: &self.settings, weights, symbols, host }
    }
}
