//! What was found, as messages and components.

use std::collections::BTreeMap;
use std::ops::Deref;

use behaviorc::{Change, Goal, NextStep, Reading, Update};
use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::prelude::*;

use crate::entity_of;

/// Something that has happened to one occurrence of a task.
#[derive(Message, Clone, Debug)]
pub struct TaskUpdate(Update);

impl TaskUpdate {
    /// The entities among its arguments, in order.
    pub fn entities(&self) -> impl Iterator<Item = Entity> {
        self.0.arguments().flatten().filter_map(entity_of)
    }
}

impl Deref for TaskUpdate {
    type Target = Update;

    fn deref(&self) -> &Update {
        &self.0
    }
}

/// Give an entity this, and it lists the tasks under way that have the entity as an argument.
#[derive(Component, Clone, Debug, Default)]
pub struct Tasks(Vec<OpenTask>);

impl Deref for Tasks {
    type Target = [OpenTask];

    fn deref(&self) -> &[OpenTask] {
        &self.0
    }
}

/// An occurrence of a task that has been neither closed nor abandoned.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct OpenTask {
    /// Its number, as its updates have it.
    pub id: u64,
    /// The name of its rule.
    pub name: String,
    /// Whether it has met its rule. It may still grow.
    pub is_finished: bool,
}

/// Give an entity this, and its goals are followed: those that have it as an argument or as their actor.
#[derive(Component, Clone, Debug, Default)]
pub struct Goals(Option<behaviorc::Goals>);

impl Goals {
    /// Each of them, the likeliest first.
    pub fn iter(&self) -> impl Iterator<Item = Goal<'_>> {
        self.0.iter().flat_map(behaviorc::Goals::iter)
    }

    /// The likeliest that is not yet finished.
    pub fn likeliest(&self) -> Option<Goal<'_>> {
        self.iter().find(|goal| !goal.is_finished())
    }

    /// The events that could come next in any of them, the likeliest first.
    pub fn next_steps(&self) -> impl Iterator<Item = NextStep<'_>> {
        self.0.iter().flat_map(behaviorc::Goals::next_steps)
    }
}

/// An entity's [likeliest](Goals::likeliest) goal is now another.
#[derive(Message, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct GoalChanged {
    /// The entity.
    pub actor: Entity,
    /// The name of that goal's rule, unless it has none.
    pub goal: Option<String>,
}

/// Each occurrence under way, by its number, with the entities among its arguments. A better reading can change those.
#[derive(Default)]
pub(crate) struct UnderWay(BTreeMap<u64, (OpenTask, Vec<Entity>)>);

impl UnderWay {
    pub(crate) fn report(&mut self, update: Update, world: &mut World) {
        let (id, update) = (update.id(), TaskUpdate(update));
        if update.change() != Change::GaveUp {
            let before = self.0.remove(&id);
            for &entity in before.iter().flat_map(|(_, entities)| entities) {
                edit(entity, world, |tasks| tasks.retain(|task| task.id != id));
            }
            if !matches!(update.change(), Change::Closed | Change::Abandoned) {
                let is_finished =
                    update.change() == Change::Finished || before.is_some_and(|(task, _)| task.is_finished);
                let (task, entities) =
                    (OpenTask { id, name: update.task().to_owned(), is_finished }, Vec::from_iter(update.entities()));
                for &entity in &entities {
                    edit(entity, world, |tasks| {
                        if let Err(place) = tasks.binary_search_by_key(&id, |task| task.id) {
                            tasks.insert(place, task.clone());
                        }
                    });
                }
                self.0.insert(id, (task, entities));
            }
        }
        world.write_message(update);
    }

    /// Fills the [`Tasks`] that are new. With the `reading` of a new pack, which may ask for more of a task that had
    /// finished, it fills them all.
    pub(crate) fn fill(&mut self, reading: Option<&Reading>, world: &mut World) {
        for task in reading.iter().flat_map(|reading| reading.tasks()) {
            self.0.entry(task.id()).and_modify(|(own, _)| own.is_finished = task.is_finished());
        }
        let mut all = world.query::<(Entity, Ref<Tasks>)>();
        let stale = all.iter(world).filter(|(_, tasks)| reading.is_some() || tasks.is_added());
        let mut filled: EntityHashMap<Vec<OpenTask>> = stale.map(|(entity, _)| (entity, Vec::new())).collect();
        if filled.is_empty() {
            return;
        }
        for (task, entities) in self.0.values() {
            for entity in entities {
                if let Some(tasks) = filled.get_mut(entity).filter(|tasks| tasks.last() != Some(task)) {
                    tasks.push(task.clone());
                }
            }
        }
        filled.into_iter().for_each(|(entity, own)| edit(entity, world, |tasks| *tasks = own));
    }
}

fn edit(entity: Entity, world: &mut World, change: impl FnOnce(&mut Vec<OpenTask>)) {
    if let Some(mut tasks) = world.get_mut::<Tasks>(entity) {
        change(&mut tasks.0);
    }
}

/// If the pack `is_new`, goals that look the same may have other steps.
pub(crate) fn report_goals(actor: Entity, goals: behaviorc::Goals, is_new: bool, world: &mut World) {
    let (Some(mut known), new) = (world.get_mut::<Goals>(actor), Goals(Some(goals))) else { return };
    let summary = |goal: Goal| (goal.id(), goal.probability(), goal.progress(), goal.deadline());
    let likeliest = |goals: &Goals| goals.likeliest().map(|goal| (goal.id(), goal.name().to_owned()));
    let (before, now) = (likeliest(&known), likeliest(&new));
    // `Changed<Goals>` should not hold in every frame.
    if is_new || before != now || !known.iter().map(summary).eq(new.iter().map(summary)) {
        known.set_changed();
    }
    *known.bypass_change_detection() = new;
    if before != now {
        world.write_message(GoalChanged { actor, goal: now.map(|(_, name)| name) });
    }
}
