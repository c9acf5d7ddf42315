//! Writes annotated instances out as rules that a person can read and edit.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use behaviorc_diagnostic::counted;
use behaviorc_events::{Event, Instance, Key, Name, field, fold};
use behaviorc_grammar::syntax::{spell_name, spell_value};
use behaviorc_recognizer::weighted::Schema;
use behaviorc_taxonomy::Forest;
use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use crate::corpus::{Corpus, Example, Member};

/// How many of a task's commonest sequences are spelled out before its general alternative, and how long they may be.
const FREQUENT: usize = 5;
const LONGEST_FREQUENT: usize = 12;

/// How many of the values that a verb was seen with are noted beside it.
const NOTED: usize = 8;

const WIDTH: usize = 110;

/// One task's instances: each distinct sequence of steps, with how often it occurs.
type Sequences = IndexMap<Vec<String>, usize>;

/// Orkin's grammar: every distinct sequence is a rule, over tokens whose objects are clustered.
pub(crate) fn exact(corpus: &Corpus, schema: &Schema, classes: &Forest) -> String {
    let spelling = Spelling::new(corpus, schema, classes);
    let mut text = String::new();
    for (name, instances) in by_task(corpus) {
        let sequences = spelling.sequences(&instances);
        _ = writeln!(text, "{}", heading(name, &instances));
        write_sequences(sequences.iter(), &mut text);
        text.push_str("  ;\n");
    }
    text
}

/// For each task, its frequent sequences, and one general alternative over everything that it was seen to hold.
pub(crate) fn general(corpus: &Corpus, schema: &Schema, classes: &Forest) -> String {
    let spelling = Spelling::new(corpus, schema, classes);
    let mut text = String::new();
    for (name, instances) in by_task(corpus) {
        let sequences = spelling.sequences(&instances);
        let frequent =
            sequences.iter().filter(|(steps, count)| **count > 1 && steps.len() <= LONGEST_FREQUENT).take(FREQUENT);
        _ = writeln!(text, "{}", heading(name, &instances));
        let lead = if write_sequences(frequent, &mut text) > 0 { '|' } else { ':' };
        _ = writeln!(text, "  {lead} ( {}\n    )+\n  ;", spelling.vocabulary(&instances).join("\n    | "));
    }
    text
}

/// A task's prior is how often it was seen.
fn heading(name: &Name, instances: &Instances) -> String {
    format!("\n{} prior {}", spell_name(name.as_str()), instances.len())
}

type Instances<'a> = Vec<(&'a Example<'a>, &'a Instance)>;

/// Each task's instances. The lowest level comes first and, since ties go to the earlier rule, the commonest task in it.
fn by_task<'a>(corpus: &'a Corpus) -> Vec<(&'a Name, Instances<'a>)> {
    let mut tasks: IndexMap<Key, (&Name, Instances)> =
        corpus.tasks.iter().map(|(key, (name, _))| (*key, (name, Vec::new()))).collect();
    for example in &corpus.examples {
        example.reading.instances().iter().for_each(|instance| tasks[&instance.task.key()].1.push((example, instance)));
    }
    let mut tasks: Vec<_> = tasks.into_values().collect();
    tasks.sort_by_key(|(name, instances)| (corpus.level_of(name), Reverse(instances.len())));
    tasks
}

/// Writes alternatives, and returns how many.
fn write_sequences<'a>(sequences: impl Iterator<Item = (&'a Vec<String>, &'a usize)>, text: &mut String) -> usize {
    let mut written = 0;
    for (steps, count) in sequences {
        let lead = if written == 0 { ':' } else { '|' };
        _ = writeln!(text, "  {lead} {}  // seen {}", wrapped(steps, " ", "\n    "), counted(*count, "time"));
        written += 1;
    }
    written
}

/// `words` joined by `separator`, or by `line_break` where a line would be too long.
fn wrapped(words: &[String], separator: &str, line_break: &str) -> String {
    let (mut text, mut column) = (String::new(), 0);
    for word in words {
        if !text.is_empty() {
            let fits = column + word.len() < WIDTH - 30;
            text.push_str(if fits { separator } else { line_break });
            column = if fits { column + separator.len() } else { 0 };
        }
        text.push_str(word);
        column += word.len();
    }
    text
}

/// Spells events as patterns.
struct Spelling<'a> {
    schema: &'a Schema,
    classes: &'a Forest,
    /// The classes that may stand for their members after a verb, since the members point to the same task there.
    alike: BTreeSet<(Key, Key)>,
}

impl<'a> Spelling<'a> {
    fn new(corpus: &Corpus, schema: &'a Schema, classes: &'a Forest) -> Self {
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
        Self { schema, classes, alike: counts.into_keys().collect() }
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

    fn pattern(&self, event: &Event) -> String {
        let tests: Vec<_> =
            self.schema.token.iter().filter_map(|field| Some(test(field, &self.value(event, field)?))).collect();
        format!("{}({})", verb(event), tests.join(", "))
    }

    /// The distinct sequences of `instances`, commonest first.
    fn sequences(&self, instances: &Instances) -> Sequences {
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
        let mut steps = BTreeMap::new();
        for (index, &(first, last, member)) in members.iter().enumerate() {
            let (name, child) = match member {
                Member::Event(event) => {
                    steps.insert(first, self.pattern(event));
                    continue;
                }
                Member::SubTask(child) => (spell_name(child.task.as_str()), child),
            };
            let twin = |&(_, _, other): &(usize, usize, Member)| matches!(other, Member::SubTask(other) if other.task == child.task);
            let twins_before = members[..index].iter().filter(|member| twin(member)).count();
            match members.get(index + 1) {
                Some(&(next, ..)) if next < last && twins_before == 0 => {
                    steps.extend([(first, format!("start({name})")), (last, format!("end({name})"))])
                }
                Some(&(next, ..)) if next < last => {
                    let label = spell_name(&format!("{}_{}", child.task, twins_before + 1)).into_owned();
                    steps.extend([(first, format!("start({name} as {label})")), (last, format!("end({label})"))]);
                }
                _ => _ = steps.insert(first, name.into_owned()),
            }
        }
        steps.into_values().collect()
    }

    /// Each verb of `instances`, and each sub-task. What a verb was seen with is only noted: the next log always brings
    /// something new, and the weights can tell what is unlikely without its being forbidden.
    fn vocabulary(&self, instances: &Instances) -> Vec<String> {
        let mut verbs = IndexMap::<String, Vec<&Event>>::new();
        let mut sub_tasks = IndexMap::<String, usize>::new();
        for (.., member) in instances.iter().flat_map(|(example, instance)| example.members(instance)) {
            match member {
                Member::Event(event) => verbs.entry(verb(event)).or_default().push(event),
                Member::SubTask(child) => {
                    *sub_tasks.entry(spell_name(child.task.as_str()).into_owned()).or_default() += 1
                }
            }
        }
        verbs.sort_by(|_, a, _, b| b.len().cmp(&a.len()));
        sub_tasks.sort_by(|_, a, _, b| b.cmp(a));
        let patterns = verbs.iter().map(|(verb, events)| {
            match self.schema.token.iter().find_map(|field| self.seen_values(events, field)) {
                Some(seen) => format!("{verb}()  // seen with {seen}"),
                None => format!("{verb}()"),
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

fn test(field: &Name, values: &str) -> String {
    format!("{}: {values}", spell_name(&fold(field.as_str())))
}
