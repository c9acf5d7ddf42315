//! Spells the members of annotated instances as steps.

use std::collections::{BTreeMap, BTreeSet};

use behaviorc_events::{Event, Instance, Key, Name, field, fold};
use behaviorc_grammar::syntax::{spell_name, spell_value};
use behaviorc_recognizer::weighted::Schema;
use behaviorc_taxonomy::Forest;
use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::ties::Ties;
use crate::corpus::{Corpus, Example, Instances, Member};

/// How many of the values that a verb was seen with are noted beside it.
const NOTED: usize = 8;

/// One task's instances: each distinct sequence of steps, with how often it occurs.
pub(super) type Sequences = IndexMap<Vec<String>, usize>;

/// What a step tests of an event, beside its task's variables.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Detail {
    Verb,
    Token,
}

/// Spells events as patterns.
pub(super) struct Spelling<'a> {
    ties: &'a Ties,
    schema: &'a Schema,
    classes: &'a Forest,
    /// The classes that may stand for their members after a verb, since the members point to the same task there.
    alike: BTreeSet<(Key, Key)>,
}

impl<'a> Spelling<'a> {
    pub(super) fn new(corpus: &Corpus, ties: &'a Ties, schema: &'a Schema, classes: &'a Forest) -> Self {
        let mut counts = BTreeMap::<(Key, Key), FxHashMap<Key, BTreeMap<Option<Key>, usize>>>::new();
        for (_, event, task) in corpus.labelled_events() {
            let Some((object, class)) =
                event.object().and_then(|object| Some((object.kind(), classes.parent(object.kind())?)))
            else {
                continue;
            };
            *counts
                .entry((event.action.kind(), class.key()))
                .or_default()
                .entry(object)
                .or_default()
                .entry(task)
                .or_default() += 1;
        }
        counts.retain(|_, members| {
            let usual_tasks =
                members.values().map(|tasks| tasks.iter().max_by_key(|(_, count)| **count).map(|(task, _)| *task));
            usual_tasks.collect::<BTreeSet<_>>().len() == 1
        });
        Self { ties, schema, classes, alike: counts.into_keys().collect() }
    }

    /// The event's value of `field`, as a rule tests it.
    fn value(&self, event: &Event, field: &Name) -> Option<String> {
        let value = event.get(field.key())?;
        let class = self
            .classes
            .parent(value.kind())
            .filter(|class| *field == *field::OBJECT && self.alike.contains(&(event.action.kind(), class.key())));
        Some(spell_value(&fold(class.unwrap_or(value).kind_str())).into_owned())
    }

    /// The step by which an instance of `task` takes `member`.
    pub(super) fn step(&self, task: &Name, member: Member, detail: Detail) -> String {
        match member {
            Member::Event(event) => {
                let mut tests = self.ties.tests(task, event.action.kind());
                for field in self.schema.token.iter().filter(|_| detail == Detail::Token) {
                    tests.extend(self.value(event, field).map(|value| test(field, &value)));
                }
                format!("{}({})", verb(event), tests.join(", "))
            }
            Member::SubTask(child) => self.ties.call(task, &child.task),
        }
    }

    /// The distinct sequences of `instances`, commonest first.
    pub(super) fn sequences(&self, instances: &Instances) -> Sequences {
        let mut sequences = Sequences::new();
        instances
            .iter()
            .for_each(|(example, instance)| *sequences.entry(self.steps(example, instance)).or_default() += 1);
        sequences.sort_by(|_, a, _, b| b.cmp(a));
        sequences
    }

    /// An instance's steps. A sub-task that overlaps another member is written as its start and its end.
    fn steps(&self, example: &Example, instance: &Instance) -> Vec<String> {
        let members = example.members(instance);
        let (mut steps, mut reached) = (BTreeMap::new(), 0);
        for (index, &(first, last, member)) in members.iter().enumerate() {
            let step = self.step(&instance.task, member, Detail::Token);
            let overlaps = first < reached || members.get(index + 1).is_some_and(|&(next, ..)| next < last);
            reached = reached.max(last);
            match member {
                Member::SubTask(child) if overlaps && first < last => {
                    let is_twin = |other: Member| matches!(other, Member::SubTask(other) if other.task == child.task);
                    let twins_before = members[..index].iter().filter(|&&(.., other)| is_twin(other)).count();
                    let (start, end) = if twins_before == 0 {
                        (step, spell_name(child.task.as_str()).into_owned())
                    } else {
                        let label = spell_name(&format!("{}_{}", child.task, twins_before + 1)).into_owned();
                        (format!("{step} as {label}"), label)
                    };
                    steps.extend([(first, format!("start({start})")), (last, format!("end({end})"))]);
                }
                _ => _ = steps.insert(first, step),
            }
        }
        steps.into_values().collect()
    }

    /// Each verb of `instances`, and each sub-task. What a verb was seen with is only noted: the next log always brings
    /// something new, and the weights can tell what is unlikely without its being forbidden.
    pub(super) fn vocabulary(&self, instances: &Instances) -> Vec<String> {
        let mut verbs = IndexMap::<String, Vec<&Event>>::new();
        let mut sub_tasks = IndexMap::<String, usize>::new();
        for (example, instance) in instances {
            for (.., member) in example.members(instance) {
                let step = self.step(&instance.task, member, Detail::Verb);
                match member {
                    Member::Event(event) => verbs.entry(step).or_default().push(event),
                    Member::SubTask(_) => *sub_tasks.entry(step).or_default() += 1,
                }
            }
        }
        verbs.sort_by(|_, a, _, b| b.len().cmp(&a.len()));
        sub_tasks.sort_by(|_, a, _, b| b.cmp(a));
        let patterns = verbs.iter().map(|(step, events)| {
            match self.schema.token.iter().find_map(|field| self.seen_values(events, field)) {
                Some(seen) => format!("{step}  // seen with {seen}"),
                None => step.clone(),
            }
        });
        sub_tasks.into_keys().chain(patterns).collect()
    }

    /// A test for the commonest values that `field` has in `events`, if they all have one.
    fn seen_values(&self, events: &[&Event], field: &Name) -> Option<String> {
        let mut counts = IndexMap::<String, usize>::new();
        for event in events {
            *counts.entry(self.value(event, field)?).or_default() += 1;
        }
        counts.sort_by(|_, a, _, b| b.cmp(a));
        let more = (counts.len() > NOTED).then(|| "…".to_owned());
        Some(test(field, &counts.into_keys().take(NOTED).chain(more).collect::<Vec<_>>().join(" | ")))
    }
}

fn verb(event: &Event) -> String {
    spell_name(&fold(event.action.kind_str())).into_owned()
}

pub(super) fn test(field: &Name, values: &str) -> String {
    format!("{}: {values}", spell_name(&fold(field.as_str())))
}
