//! The fields that hold an instance's events together, and the variables that say so in its rule.

use behaviorc_events::{Event, Instance, Key, Name, field, fold};
use behaviorc_grammar::Grammar;
use behaviorc_grammar::syntax::spell_name;
use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::spelling::test;
use crate::corpus::{Corpus, Example, Instances, Member};

/// One instance in this many may break a tie, as a slip in annotation would.
const SLIPS: usize = 200;

/// How many instances must keep to a value before that is believed. Of an actor it is to be expected.
const FEWEST: usize = 20;
const FEWEST_FOR_ACTOR: usize = 10;

/// One event of a verb in this many may lack its actor, as a fault in logging would.
const BLANKS: usize = 10;

const MOST_FIELDS: usize = 32;
const MOST_TIES: usize = 3;

#[derive(Default)]
pub(crate) struct Ties {
    /// What each of each task's parameters stands for, if that is known.
    parameters: FxHashMap<Key, Vec<Option<Tie>>>,
    /// A field that ties every task.
    pub binding: Option<Name>,
    /// How many outermost instances have more than one value of it.
    pub breaks: usize,
}

#[derive(Clone)]
struct Tie {
    field: Name,
    variable: String,
    /// The verbs that lack the field too often.
    exempt: FxHashSet<Key>,
    /// The verbs that pass the task on, each with the field that says to whom.
    handovers: FxHashMap<Key, Name>,
}

impl Ties {
    /// The tasks of `given` keep the parameters that they have there.
    pub(crate) fn find(corpus: &Corpus, given: Option<&Grammar>) -> Self {
        let (mut ties, fields) = (Self::default(), candidates(corpus));
        if let Some((field, breaks)) = binding(corpus, &fields) {
            (ties.binding, ties.breaks) = (Some(field), breaks);
        }
        if let Some(grammar) = given {
            ties.adopt(grammar, &fields);
        }
        for (name, instances) in corpus.by_task() {
            if !ties.parameters.contains_key(&name.key()) {
                let own = ties.of_task(&instances, &fields);
                ties.parameters.insert(name.key(), own.into_iter().map(Some).collect());
            }
        }
        ties
    }

    /// The binding alone, for weights whose rules are given.
    pub(crate) fn binding_of(corpus: &Corpus) -> Option<Name> {
        binding(corpus, &candidates(corpus)).map(|(field, _)| field)
    }

    fn adopt(&mut self, grammar: &Grammar, fields: &[Name]) {
        let variables: Vec<_> = fields.iter().map(|field| grammar.ties(field)).collect();
        for (id, task) in grammar.numbered_tasks() {
            let mut parameters = vec![None; task.parameters];
            for (field, variables) in fields.iter().zip(&variables) {
                if let Some(at) =
                    variables[id.index()].map(|variable| variable.index()).filter(|&at| at < task.parameters)
                {
                    let variable = format!("${}", task.parameter_names()[at]);
                    parameters[at].get_or_insert(Tie { variable, ..Tie::on(field) });
                }
            }
            self.parameters.insert(task.name.key(), parameters);
        }
    }

    /// Those of the tasks below it are known.
    fn of_task(&self, instances: &Instances, fields: &[Name]) -> Vec<Tie> {
        let mut ties: Vec<Tie> = self.binding.iter().map(Tie::on).collect();
        for field in fields.iter().filter(|&field| Some(field) != self.binding.as_ref()) {
            let mut tie = Tie::on(field);
            tie.exempt = verbs_without(field, own_events(instances));
            if *field == *field::ACTOR && !self.holds(&tie, instances) {
                tie.handovers = handovers(instances, field);
            }
            let is_news = |tie: &Tie| {
                ties.iter().all(|earlier| earlier.variable != tie.variable && !decides(earlier, tie, instances))
            };
            if ties.len() < MOST_TIES && self.holds(&tie, instances) && is_news(&tie) {
                ties.push(tie);
            }
        }
        ties
    }

    fn holds(&self, tie: &Tie, instances: &Instances) -> bool {
        let mut evidence = Evidence::default();
        for (example, instance) in instances {
            let mut values = Vec::new();
            for (.., member) in example.members(instance) {
                match member {
                    Member::Event(event)
                        if tie.exempt.contains(&event.action.kind()) || value(event, &tie.field).is_none() => {}
                    Member::Event(event) => {
                        let own = value(event, &tie.field);
                        let next = tie.handovers.get(&event.action.kind()).map_or(own, |field| value(event, field));
                        values.push((own, next));
                    }
                    Member::SubTask(child) if self.steady(&child.task, &tie.field).is_some() => {
                        let own = first_value(example, child, &tie.field);
                        values.push((own, own));
                    }
                    Member::SubTask(_) => {}
                }
            }
            evidence.add(example, &values);
        }
        evidence.shows_tie(&tie.field)
    }

    fn of(&self, task: &Name) -> impl Iterator<Item = &Tie> {
        self.parameters.get(&task.key()).into_iter().flatten().flatten()
    }

    /// The tie of `task` on `field`, unless that can change hands.
    fn steady(&self, task: &Name, field: &Name) -> Option<&Tie> {
        self.of(task).find(|tie| tie.field == *field && tie.handovers.is_empty())
    }

    /// How many of the events of `instances` lack a field that their task's rule asks for.
    pub(crate) fn blanks(&self, task: &Name, instances: &Instances) -> usize {
        let lacks =
            |event: &Event, tie: &Tie| !tie.exempt.contains(&event.action.kind()) && value(event, &tie.field).is_none();
        own_events(instances).filter(|event| self.of(task).any(|tie| lacks(event, tie))).count()
    }

    /// A task's name, with its parameters.
    pub(super) fn heading(&self, task: &Name) -> String {
        with_arguments(task, self.of(task).map(|tie| tie.variable.as_str()).collect())
    }

    /// The step by which `parent` takes an instance of `task`.
    pub(super) fn call(&self, parent: &Name, task: &Name) -> String {
        let argument = |own: &Option<Tie>| {
            let own = own.as_ref().filter(|own| own.handovers.is_empty());
            own.and_then(|own| self.of(parent).find(|tie| tie.field == own.field))
                .map_or("_", |tie| tie.variable.as_str())
        };
        with_arguments(task, self.parameters.get(&task.key()).into_iter().flatten().map(argument).collect())
    }

    /// The tests of variables that `task` makes of an event with this verb.
    pub(super) fn tests(&self, task: &Name, verb: Key) -> Vec<String> {
        let mut tests = Vec::new();
        for tie in self.of(task).filter(|tie| !tie.exempt.contains(&verb)) {
            tests.push(test(&tie.field, &tie.variable));
            if let Some(field) = tie.handovers.get(&verb) {
                tests.push(format!("{} -> {}", spell_name(&fold(field.as_str())), tie.variable));
            }
        }
        tests
    }
}

fn with_arguments(task: &Name, arguments: Vec<&str>) -> String {
    let name = spell_name(task.as_str());
    if arguments.iter().all(|&argument| argument == "_") {
        name.into_owned()
    } else {
        format!("{name}({})", arguments.join(", "))
    }
}

impl Tie {
    fn on(field: &Name) -> Self {
        let word = fold(field.as_str()).replace(|c: char| !c.is_alphanumeric(), "_");
        let variable = if *field == *field::ACTOR {
            "$who".to_owned()
        } else if word.starts_with(char::is_alphabetic) {
            format!("${word}")
        } else {
            format!("$same_{word}")
        };
        Self { field: field.clone(), variable, exempt: FxHashSet::default(), handovers: FxHashMap::default() }
    }
}

/// How far instances keep to one value of a field.
#[derive(Default)]
struct Evidence<'a> {
    /// How many have two members to compare, and how many of those disagree.
    instances: usize,
    breaks: usize,
    /// The session and the value of the latest, and whether that has ever changed within a session.
    latest: Option<(&'a Example<'a>, Option<Key>)>,
    varies: bool,
}

impl<'a> Evidence<'a> {
    /// For each member of an instance, `values` has its own and the one that it leaves for the next.
    fn add(&mut self, example: &'a Example<'a>, values: &[(Option<Key>, Option<Key>)]) {
        let [(first, _), _, ..] = *values else { return };
        self.instances += 1;
        self.breaks += usize::from(values.windows(2).any(|pair| pair[1].0.is_none() || pair[0].1 != pair[1].0));
        self.varies |= self.latest.is_some_and(|(session, value)| std::ptr::eq(session, example) && value != first);
        self.latest = Some((example, first));
    }

    /// A value that never changes tells no instances apart. But a log of one player will be used on many.
    fn shows_tie(&self, field: &Name) -> bool {
        let is_enough = if *field == *field::ACTOR {
            self.instances >= FEWEST_FOR_ACTOR
        } else {
            self.instances >= FEWEST && self.varies
        };
        is_enough && self.breaks * SLIPS <= self.instances
    }
}

/// A list has no one value.
fn value(event: &Event, field: &Name) -> Option<Key> {
    event.get(field.key()).filter(|value| value.members().is_none()).map(Name::key)
}

/// The verbs of `events` that a rule cannot ask to have `field`.
fn verbs_without<'a>(field: &Name, events: impl Iterator<Item = &'a Event>) -> FxHashSet<Key> {
    let mut counts = FxHashMap::<Key, (usize, usize)>::default();
    for event in events {
        let (all, blank) = counts.entry(event.action.kind()).or_default();
        (*all, *blank) = (*all + 1, *blank + usize::from(value(event, field).is_none()));
    }
    counts.retain(|_, (all, blank)| if *field == *field::ACTOR { *blank * BLANKS > *all } else { *blank > 0 });
    counts.into_keys().collect()
}

fn first_value(example: &Example, instance: &Instance, field: &Name) -> Option<Key> {
    let own = instance.events.iter().find_map(|&position| value(&example.session.events[position], field));
    let children = instance.children.iter().map(|&child| &example.reading.instances()[child]);
    own.or_else(|| children.into_iter().find_map(|child| first_value(example, child, field)))
}

fn own_events<'a>(instances: &'a Instances) -> impl Iterator<Item = &'a Event> {
    instances.iter().flat_map(|(example, instance)| instance.events.iter().map(|&at| &example.session.events[at]))
}

/// The fields that could tie: the actor, and then the one with the most different values first. What is said, and the
/// state of things, are about one event only.
fn candidates(corpus: &Corpus) -> Vec<Name> {
    let mut values = IndexMap::<&Name, (usize, FxHashSet<Key>)>::new();
    for (_, event, _) in corpus.labelled_events().filter(|(.., task)| task.is_some()) {
        for (field, value) in event.fields() {
            let (count, seen) = values.entry(field).or_default();
            *count += 1;
            seen.insert(value.key());
        }
    }
    let of_speech = [&*field::TEXT, &*field::ACT, &*field::SPEECH, &*field::CONTENT];
    let is_state = |name: &Name| [field::PRE, field::POST].iter().any(|prefix| fold(name.as_str()).starts_with(prefix));
    values.retain(|field, _| !of_speech.contains(field) && !is_state(field));
    values.sort_by(|_, a, _, b| b.0.cmp(&a.0));
    values.truncate(MOST_FIELDS);
    values.sort_by_cached_key(|field, (_, seen)| (**field != *field::ACTOR, std::cmp::Reverse(seen.len())));
    values.into_keys().cloned().collect()
}

/// The first of `fields` that ties all the events of each outermost instance, and how many instances break that.
fn binding(corpus: &Corpus, fields: &[Name]) -> Option<(Name, usize)> {
    let mut trees = Vec::new();
    for example in &corpus.examples {
        let mut events = IndexMap::<usize, Vec<&Event>>::new();
        for (event, owner) in example.session.events.iter().zip(example.reading.owners(example.session.events.len())) {
            if let Some(root) = owner.and_then(|owner| example.reading.lineage(owner).last()) {
                events.entry(root).or_default().push(event);
            }
        }
        trees.extend(events.into_values().map(|events| (example, events)));
    }
    fields.iter().find_map(|field| {
        if !verbs_without(field, trees.iter().flat_map(|(_, events)| events).copied()).is_empty() {
            return None;
        }
        let mut evidence = Evidence::default();
        for (example, events) in &trees {
            let values: Vec<_> =
                events.iter().filter_map(|event| value(event, field)).map(|own| (Some(own), Some(own))).collect();
            evidence.add(example, &values);
        }
        evidence.shows_tie(field).then(|| (field.clone(), evidence.breaks))
    })
}

/// For each verb after which `field` changes, the field that most often has the new value.
fn handovers(instances: &Instances, field: &Name) -> FxHashMap<Key, Name> {
    let mut counts = IndexMap::<(Key, &Name), usize>::new();
    for (example, instance) in instances {
        for pair in instance.events.windows(2) {
            let (event, next) = (&example.session.events[pair[0]], value(&example.session.events[pair[1]], field));
            if value(event, field) != next {
                for (name, _) in event.fields().iter().filter(|(_, own)| Some(own.key()) == next) {
                    *counts.entry((event.action.kind(), name)).or_default() += 1;
                }
            }
        }
    }
    counts.sort_by(|_, a, _, b| a.cmp(b));
    counts.into_keys().map(|(verb, name)| (verb, name.clone())).collect()
}

/// Whether the value of `earlier` always tells that of `later`, as a player tells the team.
fn decides(earlier: &Tie, later: &Tie, instances: &Instances) -> bool {
    let mut known = FxHashMap::default();
    instances.iter().all(|(example, instance)| {
        let own = first_value(example, instance, &later.field);
        *known.entry(first_value(example, instance, &earlier.field)).or_insert(own) == own
    })
}
