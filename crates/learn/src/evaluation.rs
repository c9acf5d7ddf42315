//! How well one labelling of some sessions matches another.
//!
//! Level 1 is the innermost task of an event's path, so a parent's own events count there; level 2 is its parent.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use behaviorc_events::{Key, Label, Name, Session, fold};
use rustc_hash::{FxHashMap, FxHashSet};

/// What noise is called in a table of tasks.
pub const OTHER: &str = "OTHER";

/// The counts from which every measure of one level is worked out. Events that are not annotated are left out.
#[derive(Clone, Debug, Default)]
pub struct Comparison {
    /// How many events of each true task were given each task.
    events: BTreeMap<(String, String), usize>,
    instances: BTreeMap<String, Instances>,
}

/// Counts of one task's instances.
#[derive(Clone, Copy, Debug, Default)]
pub struct Instances {
    /// Those in the truth.
    pub real: usize,
    /// Those that were predicted.
    pub predicted: usize,
    /// True ones that share an event with a predicted one of the same task.
    pub found: usize,
    /// Pairs that share more than half of all their events. No instance can be in two such pairs.
    pub matched: usize,
}

impl Instances {
    /// The paper's recall.
    pub fn recall(&self) -> Option<f64> {
        ratio(self.found, self.real)
    }

    /// The F1 of matched instances.
    pub fn f1(&self) -> Option<f64> {
        ratio(2 * self.matched, self.real + self.predicted)
    }
}

fn ratio(part: usize, whole: usize) -> Option<f64> {
    (whole > 0).then(|| part as f64 / whole as f64)
}

/// An event's task at `level`, with a key for the instance.
fn instance_at(path: &[Name], level: usize) -> Option<(String, Key)> {
    let outer = &path[..(path.len() + 1).checked_sub(level)?];
    Some((fold(outer.last()?.kind_str()).into_owned(), outer.iter().fold(Key(0), |key, part| key.and(part.key().0))))
}

impl Comparison {
    /// Adds one session's labels.
    pub fn add(&mut self, truth: &[Label], predicted: &[Label], level: usize) {
        let mut sizes = [FxHashMap::<_, usize>::default(), FxHashMap::default()];
        let mut shared = FxHashMap::<_, usize>::default();
        for (truth, predicted) in
            truth.iter().zip(predicted).filter_map(|(truth, predicted)| Some((truth.path()?, predicted)))
        {
            let pair = [truth, predicted.path().unwrap_or_default()].map(|path| instance_at(path, level));
            let [real, given] = pair.clone().map(|instance| instance.map_or(OTHER.to_owned(), |(task, _)| task));
            for (sizes, instance) in sizes.iter_mut().zip(&pair) {
                instance.iter().for_each(|instance| *sizes.entry(instance.clone()).or_default() += 1);
            }
            if let [Some(truth), Some(predicted)] = pair
                && real == given
            {
                *shared.entry((truth, predicted)).or_default() += 1;
            }
            *self.events.entry((real, given)).or_default() += 1;
        }
        let mut found = FxHashSet::default();
        for ((truth, predicted), &both) in &shared {
            let counts = self.instances.entry(truth.0.clone()).or_default();
            counts.found += usize::from(found.insert(truth));
            counts.matched += usize::from(3 * both > sizes[0][truth] + sizes[1][predicted]);
        }
        sizes[0].keys().for_each(|(task, _)| self.instances.entry(task.clone()).or_default().real += 1);
        sizes[1].keys().for_each(|(task, _)| self.instances.entry(task.clone()).or_default().predicted += 1);
    }

    fn count(&self, test: impl Fn(&str, &str) -> bool) -> usize {
        self.events.iter().filter(|((real, given), _)| test(real, given)).map(|(_, count)| count).sum()
    }

    /// How many events were compared.
    pub fn events(&self) -> usize {
        self.count(|_, _| true)
    }

    /// The share of events given their true task: the paper's precision.
    pub fn event_accuracy(&self) -> Option<f64> {
        ratio(self.count(|real, given| real == given), self.events())
    }

    /// Of the events given `task`, the share that are truly in it.
    pub fn precision_of(&self, task: &str) -> Option<f64> {
        ratio(self.count(|real, given| real == task && given == task), self.count(|_, given| given == task))
    }

    /// Of the events truly in `task`, the share that were given it.
    pub fn recall_of(&self, task: &str) -> Option<f64> {
        ratio(self.count(|real, given| real == task && given == task), self.count(|real, _| real == task))
    }

    /// Each task's instances, in order of name.
    pub fn tasks(&self) -> impl Iterator<Item = (&str, &Instances)> {
        self.instances.iter().map(|(task, counts)| (task.as_str(), counts))
    }

    /// All tasks' instances together.
    pub fn instances(&self) -> Instances {
        let sum = |count: fn(&Instances) -> usize| self.instances.values().map(count).sum();
        Instances {
            real: sum(|n| n.real),
            predicted: sum(|n| n.predicted),
            found: sum(|n| n.found),
            matched: sum(|n| n.matched),
        }
    }

    /// Each true task, another that its events were given, and how many; commonest first.
    pub fn confusions(&self) -> Vec<(&str, &str, usize)> {
        let wrong = self.events.iter().filter(|((real, given), _)| real != given);
        let mut confusions: Vec<_> =
            wrong.map(|((real, given), &count)| (real.as_str(), given.as_str(), count)).collect();
        confusions.sort_by_key(|&(.., count)| Reverse(count));
        confusions
    }

    /// Cohen's kappa of the events' tasks. It has no value if both labellings give every event the same one task.
    pub fn kappa(&self) -> Option<f64> {
        let total = self.events() as f64;
        let names = self.instances.keys().map(String::as_str).chain([OTHER]);
        let by_chance: f64 = names
            .map(|task| {
                self.count(|real, _| real == task) as f64 * self.count(|_, given| given == task) as f64
                    / (total * total)
            })
            .sum();
        self.event_accuracy().filter(|_| by_chance < 1.0).map(|observed| (observed - by_chance) / (1.0 - by_chance))
    }
}

/// The deepest path among `labels`.
pub fn depth<'a>(labels: impl IntoIterator<Item = &'a Label>) -> usize {
    labels.into_iter().filter_map(Label::path).map(<[Name]>::len).max().unwrap_or(0)
}

/// The baseline: each event of `test` gets the commonest task, at `level`, of its verb, object, target and act in `train`.
/// A run of one task, which noise does not end, is an instance. The labels have that one level only.
pub fn commonest_labels(train: &[&Session], test: &[&Session], level: usize) -> Vec<Vec<Label>> {
    let token = |event: &behaviorc_events::Event| {
        [Some(&event.action), event.object(), event.target(), event.act()].map(|name| name.map(Name::kind))
    };
    let mut counts = FxHashMap::<_, BTreeMap<Option<String>, usize>>::default();
    for (event, label) in train.iter().flat_map(|session| session.events.iter().zip(&session.labels)) {
        if let Some(path) = label.path() {
            *counts
                .entry(token(event))
                .or_default()
                .entry(instance_at(path, level).map(|(task, _)| task))
                .or_default() += 1;
        }
    }
    let label_session = |session: &&Session| {
        let (mut running, mut runs) = (None, 0);
        let label = |event| {
            let task =
                counts.get(&token(event)).and_then(|tasks| tasks.iter().max_by_key(|(_, count)| **count)?.0.as_ref());
            runs += usize::from(task.is_some() && task != running);
            running = task.or(running);
            // The task is repeated, so that it stands at `level` of the path.
            Label::Path(task.map_or(Vec::new(), |task| vec![Name::new(&format!("{task}#{runs}")); level]))
        };
        session.events.iter().map(label).collect()
    };
    test.iter().map(label_session).collect()
}
