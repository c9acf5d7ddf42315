//! Task trees: who was doing what in one session.

use rustc_hash::FxHashMap;

use crate::{Label, Name};

/// The task instances found in a session. An event in none of them is noise.
///
/// Instances are in order of their first event, and a parent comes before the sub-task that it starts with.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reading {
    instances: Vec<Instance>,
}

/// One occurrence of a task.
#[derive(Clone, Debug, PartialEq)]
pub struct Instance {
    /// The task's name.
    pub task: Name,
    /// The values of the task's parameters, after its last step.
    pub arguments: Vec<Option<Name>>,
    /// The events that it owns itself, by their position in the session, in order.
    pub events: Vec<usize>,
    /// Its sub-tasks, in order.
    pub children: Vec<usize>,
    /// The instance that it is a sub-task of.
    pub parent: Option<usize>,
    /// The position of its first event, its sub-tasks' included.
    pub first: usize,
    /// The position of its last event, its sub-tasks' included.
    pub last: usize,
    /// Whether it has met its rule. Only a reading taken in mid-session has instances that have not.
    pub finished: bool,
    /// The steps that it takes to have gone unreported, as a rule would spell them.
    pub assumed: Vec<String>,
}

impl Instance {
    /// A finished instance of `task` that holds nothing yet.
    pub fn new(task: Name) -> Self {
        let (arguments, events, children) = Default::default();
        Self {
            task,
            arguments,
            events,
            children,
            parent: None,
            first: usize::MAX,
            last: 0,
            finished: true,
            assumed: Vec::new(),
        }
    }
}

impl Reading {
    /// Puts `instances` in order. Only their `children` need be linked; the rest is worked out.
    pub fn new(mut instances: Vec<Instance>) -> Self {
        let mut parents = vec![None; instances.len()];
        for (index, instance) in instances.iter().enumerate() {
            instance.children.iter().for_each(|&child| parents[child] = Some(index));
        }
        let lineage = |index| std::iter::successors(Some(index), |&at| parents[at]);
        for index in 0..instances.len() {
            let events = &instances[index].events;
            let Some((&first, &last)) = events.first().zip(events.last()) else { continue };
            for ancestor in lineage(index) {
                let ancestor = &mut instances[ancestor];
                (ancestor.first, ancestor.last) = (ancestor.first.min(first), ancestor.last.max(last));
            }
        }
        let mut ordered: Vec<_> = instances.into_iter().enumerate().collect();
        ordered.sort_by_cached_key(|(old, instance)| (instance.first, lineage(*old).count()));
        let mut renumbered = vec![0; ordered.len()];
        ordered.iter().enumerate().for_each(|(new, (old, _))| renumbered[*old] = new);
        let relinked = ordered.into_iter().map(|(old, mut instance)| {
            instance.parent = parents[old].map(|parent| renumbered[parent]);
            instance.children.iter_mut().for_each(|child| *child = renumbered[*child]);
            instance.children.sort_unstable();
            instance
        });
        Self { instances: relinked.collect() }
    }

    /// The same, for `instances` that are in order already, each with its `first` and the `last` of its own members.
    pub fn in_order(mut instances: Vec<Instance>) -> Self {
        for index in (0..instances.len()).rev() {
            for at in 0..instances[index].children.len() {
                let child = instances[index].children[at];
                debug_assert!(child > index);
                instances[child].parent = Some(index);
                instances[index].last = instances[index].last.max(instances[child].last);
            }
        }
        Self { instances }
    }

    /// The reading that a session's annotations spell out.
    pub fn from_labels(labels: &[Label]) -> Self {
        let mut instances: Vec<Instance> = Vec::new();
        let mut known = FxHashMap::default();
        for (position, label) in labels.iter().enumerate() {
            let mut owner: Option<usize> = None;
            for part in label.path().unwrap_or_default() {
                owner = Some(*known.entry((owner, part.key())).or_insert_with(|| {
                    let index = instances.len();
                    owner.into_iter().for_each(|parent| instances[parent].children.push(index));
                    instances.push(Instance::new(Name::verbatim(part.kind_str())));
                    index
                }));
            }
            owner.into_iter().for_each(|owner| instances[owner].events.push(position));
        }
        Self::new(instances)
    }

    /// Every instance.
    pub fn instances(&self) -> &[Instance] {
        &self.instances
    }

    /// The instances with no parent.
    pub fn roots(&self) -> impl Iterator<Item = usize> {
        (0..self.instances.len()).filter(|&index| self.instances[index].parent.is_none())
    }

    /// The innermost instance of each of the session's `events` events.
    pub fn owners(&self, events: usize) -> Vec<Option<usize>> {
        let mut owners = vec![None; events];
        for (index, instance) in self.instances.iter().enumerate() {
            instance.events.iter().for_each(|&position| owners[position] = Some(index));
        }
        owners
    }

    /// How many events each instance has, its sub-tasks' included.
    pub fn sizes(&self) -> Vec<usize> {
        let mut sizes: Vec<usize> = self.instances.iter().map(|instance| instance.events.len()).collect();
        for (index, instance) in self.instances.iter().enumerate().rev() {
            if let Some(parent) = instance.parent {
                sizes[parent] += sizes[index];
            }
        }
        sizes
    }

    /// An instance and its ancestors, innermost first.
    pub fn lineage(&self, instance: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(instance), |&at| self.instances[at].parent)
    }

    /// Each instance's path, as in `dinner#1/serve_food#7`. Numbers count from 1.
    pub fn paths(&self) -> Vec<String> {
        let mut paths: Vec<String> = Vec::with_capacity(self.instances.len());
        for (index, instance) in self.instances.iter().enumerate() {
            let (above, task) = (instance.parent.map_or("", |parent| &paths[parent]), &instance.task);
            let mut path = String::with_capacity(above.len() + task.as_str().len() + 12);
            path.extend([above, if instance.parent.is_some() { "/" } else { "" }]);
            push_path_step(task, index + 1, &mut path);
            paths.push(path);
        }
        paths
    }

    /// This reading as the annotations of a session of `events` events.
    pub fn labels(&self, events: usize) -> Vec<Label> {
        let paths: Vec<Label> = self.paths().iter().map(|path| Label::parse(path, Name::new)).collect();
        self.owners(events)
            .into_iter()
            .map(|owner| owner.map_or(Label::Path(Vec::new()), |at| paths[at].clone()))
            .collect()
    }
}

/// The positions, among a session's `events` events, of those that are in no instance of any of its `readings`.
pub fn left_over(readings: &[Reading], events: usize) -> Vec<usize> {
    let mut is_left = vec![true; events];
    for instance in readings.iter().flat_map(Reading::instances) {
        instance.events.iter().for_each(|&position| is_left[position] = false);
    }
    (0..events).filter(|&position| is_left[position]).collect()
}

/// Adds one instance to a path, as in `serve_food#7`.
#[inline]
pub fn push_path_step(task: &Name, number: usize, path: &mut String) {
    path.push_str(task.as_str());
    path.push('#');
    path.push_str(itoa::Buffer::new().format(number));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn annotations_become_trees_numbered_by_first_event() {
        let cells = ["dinner/order#7", "OTHER", "chat#2", "?", "Dinner/order#7", "dinner", "dinner/order#9"];
        let reading = Reading::from_labels(&cells.map(|cell| Label::parse(cell, Name::new)));
        assert_eq!(reading.paths(), ["dinner#1", "dinner#1/order#2", "chat#3", "dinner#1/order#4"]);
        assert_eq!(reading.owners(7), [Some(1), None, Some(2), None, Some(1), Some(0), Some(3)]);
        assert_eq!((reading.instances()[0].first, reading.instances()[0].last), (0, 6));
    }
}
