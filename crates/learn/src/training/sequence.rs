//! One session as one level sees it: its items, and the true move for each.

use behaviorc_events::{Key, Label, Time};
use behaviorc_recognizer::weighted::{Context, Item, LevelWeights, Move, Schema, Situation};
use behaviorc_taxonomy::Forest;

use crate::corpus::{Corpus, Example, Member};

pub(super) struct Sequence {
    items: Vec<Item>,
    truths: Vec<Truth>,
    origin: Time,
}

#[derive(Clone, Copy)]
enum Truth {
    Unknown,
    Noise,
    In { instance: u32, class: usize },
}

/// One item, ready to train on.
pub(super) struct Step {
    pub context: Context,
    /// The true situation before it. Each instance's tag is its number in the annotation.
    pub situation: Situation,
    /// The true move and the tag of its instance, unless the item is not annotated.
    pub truth: Option<(Move, u32)>,
}

/// The verbs and sub-tasks that the tasks of `level` hold, in order.
pub(super) fn members(corpus: &Corpus, level: usize) -> Vec<Key> {
    let mut members = Vec::new();
    for example in &corpus.examples {
        for instance in example.reading.instances().iter().filter(|instance| corpus.level_of(&instance.task) == level) {
            members.extend(example.members(instance).into_iter().map(|(.., member)| match member {
                Member::Event(event) => event.action.kind(),
                Member::SubTask(child) => child.task.key(),
            }));
        }
    }
    members.sort_unstable();
    members.dedup();
    members
}

/// How many instances must stay open for nearly every true move to be possible.
pub(super) fn open_needed(sequences: &[Sequence]) -> usize {
    const FEWEST: usize = 4;
    const MOST: usize = 16;
    let mut ranks = Vec::new();
    for sequence in sequences {
        let mut recent = Vec::new();
        for &truth in &sequence.truths {
            let Truth::In { instance, .. } = truth else { continue };
            let rank = recent.iter().position(|&open| open == instance);
            ranks.extend(rank);
            recent.retain(|&open| open != instance);
            recent.insert(0, instance);
            recent.truncate(2 * MOST);
        }
    }
    ranks.sort_unstable();
    ranks.get(ranks.len() * 999 / 1000).map_or(FEWEST, |rank| (rank + 2).clamp(FEWEST, MOST))
}

impl Sequence {
    pub(super) fn new(
        example: &Example,
        corpus: &Corpus,
        level: usize,
        weights: &LevelWeights,
        schema: &Schema,
        classes: &Forest,
    ) -> Self {
        let Example { session, reading } = example;
        let instances = reading.instances();
        let mut sequence = Self {
            items: Vec::new(),
            truths: Vec::new(),
            origin: session.events.first().map_or(Time::ZERO, |event| event.time),
        };
        for (position, (event, owner)) in session.events.iter().zip(reading.owners(session.events.len())).enumerate() {
            let lineage = || {
                owner
                    .into_iter()
                    .flat_map(|owner| reading.lineage(owner))
                    .map(|at| (at, corpus.level_of(&instances[at].task)))
            };
            let root = lineage().filter(|&(_, own)| (1..level).contains(&own)).last().map(|(root, _)| &instances[root]);
            let item = match root {
                None => weights.knows(event.action.kind()).then(|| Item::event(event, schema, classes)),
                Some(root) if root.first == position && weights.knows(root.task.key()) => {
                    Some(Item::sub_task(&root.task, event, session.events[root.last].time, schema))
                }
                Some(_) => None,
            };
            let Some(item) = item else {
                sequence.items.last_mut().into_iter().for_each(|last| last.overhear(event, schema));
                continue;
            };
            let holder = lineage().find(|&(_, own)| own == level).map(|(holder, _)| holder);
            let class = holder.and_then(|holder| weights.tasks.iter().position(|task| *task == instances[holder].task));
            sequence.items.push(item);
            sequence.truths.push(match holder.zip(class) {
                Some((instance, class)) => Truth::In { instance: instance as u32, class: class + 1 },
                None if session.labels[position] == Label::Unknown => Truth::Unknown,
                None => Truth::Noise,
            });
        }
        sequence
    }

    pub(super) fn prepare(&self, open: usize, look_ahead: usize) -> Vec<Step> {
        let mut situation = Situation::default();
        let step = |(at, &truth): (usize, &Truth)| {
            let mut context = Context::default();
            context.fill(&self.items, at, look_ahead, self.origin);
            let truth = match truth {
                Truth::Unknown => None,
                Truth::Noise => Some((Move::Noise, 0)),
                Truth::In { instance, class } => Some((
                    situation
                        .open
                        .iter()
                        .position(|open| open.tag == instance)
                        .map_or(Move::Start(class), Move::Extend),
                    instance,
                )),
            };
            let (choice, tag) = truth.unwrap_or((Move::Noise, 0));
            let mut next = situation.after(choice, &context.span, tag);
            next.open.truncate(open);
            Step { context, situation: std::mem::replace(&mut situation, next), truth }
        };
        self.truths.iter().enumerate().map(step).collect()
    }
}
