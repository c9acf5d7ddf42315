//! Finds the few clusters that an event can bear on.

use std::collections::BTreeSet;

use behaviorc_events::{Key, Name};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::cluster::Cluster;
use super::node::Node;
use crate::context::Context;
use crate::moment::Moment;
use crate::storage::bits;
use crate::symbols::Value;

/// The key of a cluster with a step that any event might be, whatever its values.
const WIDE: Key = Key(0);

/// For each key, the numbers of the clusters that are filed under it, in order.
#[derive(Clone, Debug, Default)]
pub(super) struct Directory(FxHashMap<Key, SmallVec<[u32; 4]>>);

impl Directory {
    fn under(&self, key: Key) -> impl Iterator<Item = u32> {
        self.0.get(&key).into_iter().flatten().copied()
    }

    /// Those that may take or watch `moment`, each once.
    pub(super) fn concerned(&self, moment: &Moment, cx: Context) -> Vec<u32> {
        let mut found: Vec<u32> = self.under(WIDE).collect();
        for keys in moment.values.iter().flatten().map(|&value| cx.symbols.keys(value)) {
            found.extend(self.under(keys.key));
            found.extend(self.under(if keys.has_identity() { keys.kind } else { identified(keys.kind) }));
        }
        found.sort_unstable();
        found.dedup();
        found
    }

    /// Those with a tree that `actor` has not turned from.
    pub(super) fn busy_with(&self, actor: &Name) -> Vec<u32> {
        self.under(busy(actor)).collect()
    }

    /// Those that may have a goal with `value` as an argument, or as its actor.
    pub(super) fn mentioning(&self, value: Key) -> impl Iterator<Item = u32> {
        self.under(mention(value))
    }

    pub(super) fn remove(&mut self, id: u32, cluster: &mut Cluster) {
        for key in cluster.filed.drain(..) {
            let Some(clusters) = self.0.get_mut(&key) else { continue };
            if let Ok(place) = clusters.binary_search(&id) {
                clusters.remove(place);
            }
            if clusters.is_empty() {
                self.0.remove(&key);
            }
        }
    }

    /// Files a cluster as it is now.
    pub(super) fn file(&mut self, id: u32, cluster: &mut Cluster, cx: Context) {
        self.remove(id, cluster);
        let (mut keys, mut seen) = (BTreeSet::new(), FxHashSet::default());
        let mut mentioned = FxHashSet::default();
        let mut note_mentions = |values: &[Option<Value>], actor: &Option<Name>| {
            mentioned.extend(values.iter().flatten().map(|&value| cx.symbols.keys(value).key));
            mentioned.extend(actor.as_ref().map(Name::key));
        };
        for explanation in &cluster.explanations {
            for tree in &explanation.trees {
                keys.extend(tree.root.past.actor.as_ref().filter(|_| !tree.is_set_aside).map(busy));
                tree.root.each(&mut |node| {
                    if seen.insert(node.digest) {
                        note_mentions(&node.thread.values[..node.task(cx).parameters], &node.past.actor);
                        if !keys.contains(&WIDE) {
                            self.add_waits(node, &mut keys, cx);
                        }
                    }
                });
            }
            if seen.insert(Key(std::sync::Arc::as_ptr(&explanation.closed) as u64)) {
                explanation.closed.iter().for_each(|(record, _)| note_mentions(&record.arguments, &record.actor));
            }
        }
        cluster.filed.extend(keys.into_iter().chain(mentioned.into_iter().map(mention)));
        for &key in &cluster.filed {
            let clusters = self.0.entry(key).or_default();
            if let Err(place) = clusters.binary_search(&id) {
                clusters.insert(place, id);
            }
        }
    }

    /// Adds a value that an event must have, for each thing that `node` could take or watch.
    fn add_waits(&self, node: &Node, keys: &mut BTreeSet<Key>, cx: Context) {
        let (task, guide) = (node.task(cx), cx.guide());
        let steps = node
            .guide(cx)
            .moves
            .iter()
            .map(|way| guide.ties(&task.steps[way.edge.step as usize]) & !way.edge.marks.forget);
        let waits = cx.plan.task(node.id.task).waits[node.state_number() as usize].iter();
        let watched = waits.filter(|wait| wait.watches != 0 && wait.watches != u64::MAX).map(|wait| wait.equal);
        for variables in steps.chain(watched) {
            let values = bits(variables).filter_map(|variable| *node.thread.values.get(variable)?);
            let own = values.map(|value| cx.symbols.keys(value));
            // Any of them would do. The one with the fewest clusters has the fewest events to turn away.
            match own
                .min_by_key(|own| if keys.contains(&own.key) { 0 } else { 1 + self.under(own.key).take(4).count() })
            {
                Some(own) if own.has_identity() => keys.extend([own.key, identified(own.kind)]),
                Some(own) => _ = keys.insert(own.key),
                None => _ = keys.insert(WIDE),
            }
        }
    }
}

/// The key for all things of a kind that have an identity, which a plain one agrees with.
fn identified(kind: Key) -> Key {
    kind.and(1)
}

fn busy(actor: &Name) -> Key {
    actor.key().and(2)
}

fn mention(value: Key) -> Key {
    value.and(3)
}
