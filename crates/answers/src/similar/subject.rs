//! A session, or one player's part in it, as a tree.

use std::fmt;

use behaviorc_events::{Name, Reading, left_over};
use behaviorc_taxonomy::Behavior;
use indexmap::IndexMap;

use crate::Compiled;

/// A session or a player.
#[derive(Clone, Debug)]
pub struct Subject {
    /// The name of its session.
    pub session: String,
    /// The player, or whatever else the session was divided by.
    pub part: Option<Name>,
    /// How many of its last nodes were left out, since a tree may have only [`Behavior::MOST_NODES`].
    pub left_out: usize,
    /// Each before its children.
    pub(super) nodes: Vec<Node>,
}

#[derive(Clone, Debug)]
pub(super) struct Node {
    pub label: Label,
    /// The number of nodes in its subtree, itself included.
    pub size: usize,
}

/// What a node of a subject's tree stands for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Label {
    /// The whole.
    Root,
    /// An instance of this task.
    Task(Name),
    /// An event with this verb that is in no instance.
    LeftOver(Name),
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Root => Ok(()),
            Self::Task(task) => task.fmt(f),
            Self::LeftOver(verb) => write!(f, "stray {verb}()"),
        }
    }
}

/// What one subject has of a session.
struct Share {
    /// For each lane, the instances in which it has an event, in order.
    instances: Vec<Vec<usize>>,
    left_over: Vec<Name>,
}

impl Subject {
    /// The session as one subject, or with a field to divide it `by`, one for each of its values.
    ///
    /// A tree has each lane's instances in order. Then come the events that are in none, by verb, since those tell
    /// much of a player, but their order little.
    pub fn of(compiled: &Compiled, by: Option<&Name>) -> Vec<Self> {
        let events = &compiled.session.events;
        let mut shares = IndexMap::<Option<&Name>, Share>::new();
        let new_share = || Share { instances: vec![Vec::new(); compiled.readings.len()], left_over: Vec::new() };
        let part = |position: usize| by.map_or(Some(None), |field| events[position].get(field.key()).map(Some));
        for (lane, reading) in compiled.readings.iter().enumerate() {
            for (index, instance) in reading.instances().iter().enumerate() {
                for &position in &instance.events {
                    let Some(part) = part(position) else { continue };
                    shares.entry(part).or_insert_with(new_share).instances[lane].extend(reading.lineage(index));
                }
            }
        }
        for position in left_over(compiled.readings, events.len()) {
            let Some(part) = part(position) else { continue };
            shares
                .entry(part)
                .or_insert_with(new_share)
                .left_over
                .push(Name::verbatim(events[position].action.kind_str()));
        }
        let subject = |(part, share): (Option<&Name>, Share)| {
            let mut nodes = share.into_nodes(compiled.readings);
            let left_out = nodes.len().saturating_sub(Behavior::MOST_NODES);
            nodes.truncate(Behavior::MOST_NODES);
            let count = nodes.len();
            nodes.iter_mut().enumerate().for_each(|(at, node)| node.size = node.size.min(count - at));
            Self { session: compiled.session.name.clone(), part: part.cloned(), left_out, nodes }
        };
        shares.into_iter().map(subject).collect()
    }

    /// As in `game 3/ann`.
    pub fn name(&self) -> String {
        self.part.as_ref().map_or(self.session.clone(), |part| format!("{}/{part}", self.session))
    }
}

impl Share {
    fn into_nodes(mut self, readings: &[Reading]) -> Vec<Node> {
        let mut nodes = vec![Node { label: Label::Root, size: 1 }];
        for (own, reading) in self.instances.iter_mut().zip(readings) {
            own.sort_unstable();
            own.dedup();
            for &root in own.iter().filter(|&&index| reading.instances()[index].parent.is_none()) {
                add_instance(root, own, reading, &mut nodes);
            }
        }
        self.left_over.sort_by_key(Name::key);
        nodes.extend(self.left_over.into_iter().map(|verb| Node { label: Label::LeftOver(verb), size: 1 }));
        nodes[0].size = nodes.len();
        nodes
    }
}

/// Adds an instance, with those of its sub-tasks that are among `own`.
fn add_instance(index: usize, own: &[usize], reading: &Reading, nodes: &mut Vec<Node>) {
    let (instance, at) = (&reading.instances()[index], nodes.len());
    nodes.push(Node { label: Label::Task(instance.task.clone()), size: 1 });
    for &child in instance.children.iter().filter(|child| own.binary_search(child).is_ok()) {
        add_instance(child, own, reading, nodes);
    }
    nodes[at].size = nodes.len() - at;
}
