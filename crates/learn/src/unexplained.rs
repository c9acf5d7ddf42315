//! The commonest sequences among the events that no task owns, as rules.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use behaviorc_events::{Event, Key, Name, Reading, Session, fold};
use behaviorc_grammar::syntax::{spell_name, spell_value};
use indexmap::{IndexMap, IndexSet};

const LONGEST: usize = 4;

/// A verb that takes no object and makes up more than this share of all events, as walking does, is left out.
const AMBIENT: f64 = 0.25;

/// A rule, and how often its sequence went unexplained.
#[derive(Clone, Debug)]
pub struct Proposal {
    /// The rule's text, on one line.
    pub rule: String,
    /// How many times.
    pub count: usize,
}

/// At most `most` rules, those that would explain the most events first. A sequence is one actor's, and a task's event
/// breaks it. `is_taken` says which names the pack has already.
pub fn unexplained<'a>(
    sessions: impl Iterator<Item = (&'a Session, &'a Reading)> + Clone,
    most: usize,
    is_taken: impl Fn(&Name) -> bool,
) -> Vec<Proposal> {
    let mut bare = BTreeMap::<Key, usize>::new();
    let events = || sessions.clone().flat_map(|(session, _)| &session.events);
    events()
        .filter(|event| event.object().is_none() && event.text().is_none())
        .for_each(|event| *bare.entry(event.action.kind()).or_default() += 1);
    let total = events().count();
    bare.retain(|_, count| *count > 100 && *count as f64 > AMBIENT * total as f64);
    let mut runs: Vec<Vec<&Event>> = Vec::new();
    for (session, reading) in sessions {
        let mut open = IndexMap::<Option<&Name>, Vec<&Event>>::new();
        for (event, owner) in session
            .events
            .iter()
            .zip(reading.owners(session.events.len()))
            .filter(|(event, _)| !bare.contains_key(&event.action.kind()))
        {
            let run = open.entry(event.actor()).or_default();
            if owner.is_some() { runs.push(std::mem::take(run)) } else { run.push(event) }
        }
        runs.extend(open.into_values());
    }
    runs.retain(|run| !run.is_empty());
    let (mut proposals, mut names) = (Vec::new(), IndexSet::new());
    while let Some((steps, verbs, count)) = commonest(&runs).filter(|_| proposals.len() < most) {
        let stem = verbs
            .iter()
            .map(String::as_str)
            .collect::<IndexSet<_>>()
            .into_iter()
            .collect::<Vec<_>>()
            .join("_")
            .replace(|c: char| !c.is_alphanumeric(), "_");
        let stem = stem.trim_start_matches('_');
        let mut candidates = [stem.to_owned()]
            .into_iter()
            .chain((2..).map(|number| format!("{stem}_{number}")))
            .map(|name| Name::verbatim(&name));
        let name = candidates.find(|name| {
            !name.as_str().is_empty() && name.key() != Key::of("other") && !is_taken(name) && names.insert(name.clone())
        });
        proposals
            .extend(name.map(|name| Proposal { rule: format!("{} : {steps} ;", spell_name(name.as_str())), count }));
        runs = runs.iter().flat_map(|run| without(run, &steps, verbs.len())).collect();
    }
    proposals
}

/// The steps, the verbs and the count of the sequence that covers the most events. A step counts for more in a longer one.
fn commonest(runs: &[Vec<&Event>]) -> Option<(String, Vec<String>, usize)> {
    let mut counts = IndexMap::<String, (&[&Event], usize, (usize, usize))>::new();
    for (number, run) in runs.iter().enumerate() {
        for (start, window) in (1..=LONGEST).flat_map(|length| run.windows(length).enumerate()) {
            let (_, count, end) = counts.entry(spell(window)).or_insert((window, 0, (0, 0)));
            // Occurrences that overlap count once.
            if (number, start) >= *end {
                (*count, *end) = (*count + 1, (number, start + window.len()));
            }
        }
    }
    let worth = |length: usize, count: usize| count * (3 * length - 2);
    let (steps, (window, count, _)) = counts
        .into_iter()
        .filter(|(_, (_, count, _))| *count > 1)
        .min_by_key(|(_, (window, count, _))| Reverse(worth(window.len(), *count)))?;
    Some((steps, window.iter().map(|event| fold(event.action.kind_str()).into_owned()).collect(), count))
}

/// What is left of `run` around each occurrence of `steps`.
fn without<'a>(run: &[&'a Event], steps: &str, length: usize) -> Vec<Vec<&'a Event>> {
    let (mut pieces, mut start, mut at) = (Vec::new(), 0, 0);
    while at + length <= run.len() {
        if spell(&run[at..at + length]) == steps {
            pieces.push(run[start..at].to_vec());
            start = at + length;
        }
        at = start.max(at + 1);
    }
    pieces.push(run[start..].to_vec());
    pieces
}

/// If every step has the same object, it is a variable, so that one rule covers every kind.
fn spell(events: &[&Event]) -> String {
    let is_one_thing =
        events.len() > 1 && events.iter().all(|event| event.object().is_some() && event.object() == events[0].object());
    let pattern = |event: &&Event| {
        let value = |field: &str, name: Option<&Name>| {
            name.map(|name| format!("{field}: {}", spell_value(&fold(name.kind_str()))))
        };
        let actor = event.actor().filter(|_| events.len() > 1).map(|_| "actor: $who".to_owned());
        let object = if is_one_thing { Some("object: $it".to_owned()) } else { value("object", event.object()) };
        let tests: Vec<String> = [actor, object, value("act", event.act())].into_iter().flatten().collect();
        format!("{}({})", spell_name(&fold(event.action.kind_str())), tests.join(", "))
    };
    events.iter().map(pattern).collect::<Vec<_>>().join(" ")
}
