//! One session, or one player's part of it, as one level sees it: its items, and the true move for each.

use behaviorc_events::{Event, Key, Label, Time};
use behaviorc_recognizer::weighted::{Context, Item, LevelWeights, Move, OVERHEARD, Situation};
use rustc_hash::FxHashMap;

use super::Setting;
use crate::corpus::{Corpus, Example, Member};

/// The fewest and the most instances of a level that stay open.
const FEWEST_OPEN: usize = 4;
pub(crate) const MOST_OPEN: usize = 16;

#[derive(Default)]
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

impl Step {
    pub(super) fn true_class(&self) -> Option<usize> {
        self.truth.map(|(choice, _)| self.situation.class_of(choice))
    }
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

/// How many instances must stay open for nearly every true move to be possible, and how many still are not.
pub(super) fn open_needed(sequences: &[Sequence]) -> (usize, usize) {
    let mut ranks = Vec::new();
    for sequence in sequences {
        let (mut recent, mut begun) = (Vec::new(), rustc_hash::FxHashSet::default());
        for &truth in &sequence.truths {
            let Truth::In { instance, .. } = truth else { continue };
            if !begun.insert(instance) {
                ranks.push(recent.iter().position(|&open| open == instance).unwrap_or(MOST_OPEN));
            }
            recent.retain(|&open| open != instance);
            recent.insert(0, instance);
            recent.truncate(MOST_OPEN);
        }
    }
    ranks.sort_unstable();
    let open = ranks.get(ranks.len() * 999 / 1000).map_or(FEWEST_OPEN, |rank| (rank + 2).clamp(FEWEST_OPEN, MOST_OPEN));
    (open, ranks.len() - ranks.partition_point(|&rank| rank < MOST_OPEN))
}

/// The positions of the events that are read together, each with whether it is their own or only overheard.
fn groups(events: &[Event], setting: Setting) -> Vec<Vec<(usize, bool)>> {
    let Some(field) = &setting.schema.binding else { return vec![(0..events.len()).map(|at| (at, true)).collect()] };
    let (mut groups, mut numbers) = (Vec::<Vec<(usize, bool)>>::new(), FxHashMap::<Key, usize>::default());
    for (position, event) in events.iter().enumerate() {
        let Some(value) = event.get(field.key()) else { continue };
        let is_recent =
            |&(last, _): &(usize, bool)| setting.patience.is_none_or(|most| event.time - events[last].time <= most);
        let known = numbers.get(&value.key()).copied().filter(|&number| groups[number].last().is_some_and(is_recent));
        let number = known.unwrap_or_else(|| {
            numbers.insert(value.key(), groups.len());
            groups.push(Vec::new());
            groups.len() - 1
        });
        let unheard = groups[number].last().map_or(0, |&(last, _)| last + 1).max(position.saturating_sub(OVERHEARD));
        groups[number].extend((unheard..=position).map(|at| (at, at == position)));
    }
    groups
}

impl Sequence {
    /// Those of every annotated session.
    pub(super) fn all(corpus: &Corpus, level: usize, weights: &LevelWeights, setting: Setting) -> Vec<Self> {
        let mut sequences = Vec::new();
        for example in &corpus.examples {
            let events = &example.session.events;
            let owners = example.reading.owners(events.len());
            let view = View { example, owners, corpus, level, weights, setting };
            for group in groups(events, setting) {
                let origin = group.first().map_or(Time::ZERO, |&(first, _)| events[first].time);
                let mut sequence = Self { origin, ..Self::default() };
                for (position, is_own) in group {
                    if let Some(item) = is_own.then(|| view.item(position)).flatten() {
                        sequence.items.push(item);
                        sequence.truths.push(view.truth(position));
                    } else if let Some(last) = sequence.items.last_mut().filter(|_| is_own || level == 1) {
                        last.overhear(&events[position], setting.schema);
                    }
                }
                sequences.push(sequence);
            }
        }
        sequences
    }

    pub(super) fn prepare(&self, open: usize, setting: Setting) -> Vec<Step> {
        let mut situation = Situation::default();
        let step = |(at, &truth): (usize, &Truth)| {
            let mut context = Context::default();
            context.fill(&self.items, at, setting.schema, setting.look_ahead, self.origin);
            context.features.shrink_to_fit();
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

/// An annotated session, from one level.
struct View<'a> {
    example: &'a Example<'a>,
    /// Each event's innermost instance.
    owners: Vec<Option<usize>>,
    corpus: &'a Corpus<'a>,
    level: usize,
    weights: &'a LevelWeights,
    setting: Setting<'a>,
}

impl View<'_> {
    /// The instances around the event at `position`, from the innermost, each with its level.
    fn lineage(&self, position: usize) -> impl Iterator<Item = (usize, usize)> {
        let reading = &self.example.reading;
        let holders = self.owners[position].into_iter().flat_map(|owner| reading.lineage(owner));
        holders.map(|at| (at, self.corpus.level_of(&reading.instances()[at].task)))
    }

    fn item(&self, position: usize) -> Option<Item> {
        let (events, Setting { schema, classes, .. }) = (&self.example.session.events, self.setting);
        let event = &events[position];
        let below = self.lineage(position).filter(|&(_, own)| (1..self.level).contains(&own));
        match below.last().map(|(root, _)| &self.example.reading.instances()[root]) {
            None => self.weights.knows(event.action.kind()).then(|| Item::event(event, schema, classes)),
            Some(root) if root.first == position && self.weights.knows(root.task.key()) => {
                Some(Item::sub_task(&root.task, event, events[root.last].time, schema))
            }
            Some(_) => None,
        }
    }

    fn truth(&self, position: usize) -> Truth {
        let Some((holder, _)) = self.lineage(position).find(|&(_, own)| own == self.level) else {
            return if self.example.session.labels[position] == Label::Unknown { Truth::Unknown } else { Truth::Noise };
        };
        let task = &self.example.reading.instances()[holder].task;
        let known = self.weights.tasks.iter().position(|known| known == task);
        known.map_or(Truth::Unknown, |index| Truth::In { instance: holder as u32, class: index + 1 })
    }
}
