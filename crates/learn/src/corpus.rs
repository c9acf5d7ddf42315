//! Annotated sessions, and the hierarchy that their annotations show.

use std::cmp::Reverse;

use behaviorc_diagnostic::Diagnostic;
use behaviorc_events::{Event, Instance, Key, Label, Name, Reading, Session};
use behaviorc_grammar::{Grammar, limits};
use indexmap::IndexMap;

/// The sessions that have annotations.
pub(crate) struct Corpus<'a> {
    pub examples: Vec<Example<'a>>,
    /// Each task's name and level, in order of first appearance.
    pub tasks: IndexMap<Key, (Name, usize)>,
}

pub(crate) struct Example<'a> {
    pub session: &'a Session,
    pub reading: Reading,
}

/// Instances of one task, each after its session.
pub(crate) type Instances<'a> = Vec<(&'a Example<'a>, &'a Instance)>;

/// Something that an instance holds.
#[derive(Clone, Copy)]
pub(crate) enum Member<'a> {
    Event(&'a Event),
    SubTask(&'a Instance),
}

impl<'a> Corpus<'a> {
    /// Takes each task to be one level above its highest sub-task.
    pub(crate) fn new(sessions: &[&'a Session]) -> Result<Self, Box<Diagnostic>> {
        let mut corpus = Self::unlevelled(sessions)?;
        let is_reserved = |name: &str| name.contains('#') || name == "?";
        if let Some((name, _)) = corpus.tasks.values().find(|(name, _)| is_reserved(name.as_str())) {
            let hint = "a label is `name` or `name#number`; `?` takes no number, and a name has no `#` of its own";
            return Err(Diagnostic::error(format!("a task cannot be named `{name}`")).hint(hint).into());
        }
        let mut raised = true;
        while std::mem::take(&mut raised) {
            for Example { session, reading } in &corpus.examples {
                for instance in reading.instances().iter().rev() {
                    let below = instance
                        .children
                        .iter()
                        .map(|&child| corpus.tasks[&reading.instances()[child].task.key()].1)
                        .max()
                        .unwrap_or(0);
                    let (name, level) = &mut corpus.tasks[&instance.task.key()];
                    if below >= limits::LEVELS {
                        let message = format!(
                            "`{name}`, in the session `{}`, is part of a chain of tasks that contain themselves",
                            session.name
                        );
                        return Err(Diagnostic::error(message)
                            .hint("give the outer and the inner task different names")
                            .into());
                    }
                    raised |= below >= *level;
                    *level = (below + 1).max(*level);
                }
            }
        }
        Ok(corpus)
    }

    /// Takes each task's level from `grammar`. A task that it lacks has level 0.
    pub(crate) fn for_grammar(sessions: &[&'a Session], grammar: &Grammar) -> Result<Self, Box<Diagnostic>> {
        let mut corpus = Self::unlevelled(sessions)?;
        for (name, level) in corpus.tasks.values_mut() {
            *level =
                grammar.tasks().iter().find(|task| task.name == *name && task.lane == 0).map_or(0, |task| task.level);
        }
        Ok(corpus)
    }

    fn unlevelled(sessions: &[&'a Session]) -> Result<Self, Box<Diagnostic>> {
        let mut corpus = Self { examples: Vec::new(), tasks: IndexMap::new() };
        for &session in sessions.iter().filter(|session| session.is_annotated()) {
            if session.labels.iter().filter_map(Label::path).any(|path| path.len() > limits::LEVELS) {
                let message = format!("the session `{}` nests tasks more than {} deep", session.name, limits::LEVELS);
                return Err(Diagnostic::error(message).hint("a `/` in the `task` column starts a sub-task").into());
            }
            let reading = Reading::from_labels(&session.labels);
            for instance in reading.instances() {
                corpus.tasks.entry(instance.task.key()).or_insert_with(|| (instance.task.clone(), 1));
            }
            corpus.examples.push(Example { session, reading });
        }
        Ok(corpus)
    }

    pub(crate) fn level_of(&self, task: &Name) -> usize {
        self.tasks.get(&task.key()).map_or(0, |(_, level)| *level)
    }

    pub(crate) fn levels(&self) -> usize {
        self.tasks.values().map(|(_, level)| *level).max().unwrap_or(0)
    }

    /// Each task's instances. The lowest level comes first and, since ties go to the earlier rule, the commonest task in it.
    pub(crate) fn by_task(&self) -> Vec<(&Name, Instances<'_>)> {
        let mut tasks: IndexMap<Key, (&Name, Instances)> =
            self.tasks.iter().map(|(key, (name, _))| (*key, (name, Vec::new()))).collect();
        for example in &self.examples {
            for instance in example.reading.instances() {
                tasks[&instance.task.key()].1.push((example, instance));
            }
        }
        let mut tasks: Vec<_> = tasks.into_values().collect();
        tasks.sort_by_key(|(name, instances)| (self.level_of(name), Reverse(instances.len())));
        tasks
    }

    /// Each annotated event, with its session's number and its innermost task.
    pub(crate) fn labelled_events(&self) -> impl Iterator<Item = (usize, &'a Event, Option<Key>)> {
        self.examples.iter().enumerate().flat_map(|(number, Example { session, .. })| {
            let labelled = session.events.iter().zip(&session.labels);
            labelled.filter_map(move |(event, label)| Some((number, event, label.path()?.last().map(Name::kind))))
        })
    }
}

impl Example<'_> {
    /// An instance's members, each after the positions of its first and last events, in order.
    pub(crate) fn members(&self, instance: &Instance) -> Vec<(usize, usize, Member<'_>)> {
        let events =
            instance.events.iter().map(|&position| (position, position, Member::Event(&self.session.events[position])));
        let children = instance.children.iter().map(|&child| &self.reading.instances()[child]);
        let mut members: Vec<_> =
            events.chain(children.map(|child| (child.first, child.last, Member::SubTask(child)))).collect();
        members.sort_by_key(|&(first, ..)| first);
        members
    }
}
