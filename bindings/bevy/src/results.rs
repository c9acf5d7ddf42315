//! What was found, as messages and components.

use std::ops::Deref;

use behaviorc::{Change, Goal, NextStep, Update};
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

/// Give an entity this, and it lists the tasks under way that have the entity as an argument, the oldest first.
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

/// For each occurrence under way, the entities whose [`Tasks`] may list it. A better reading can change its arguments.
#[derive(Resource, Default)]
pub(crate) struct Holders(std::collections::HashMap<u64, Vec<Entity>>);

pub(crate) fn report_update(update: Update, world: &mut World) {
    let update = TaskUpdate(update);
    if update.change() != Change::GaveUp {
        let is_open = !matches!(update.change(), Change::Closed | Change::Abandoned);
        let now: Vec<Entity> = update.entities().filter(|_| is_open).collect();
        let holders = &mut world.resource_mut::<Holders>().0;
        let before =
            if now.is_empty() { holders.remove(&update.id()) } else { holders.insert(update.id(), now.clone()) };
        for entity in before.iter().flatten().chain(&now) {
            if let Some(mut tasks) = world.get_mut::<Tasks>(*entity) {
                tasks.take(&update, now.contains(entity));
            }
        }
    }
    world.write_message(update);
}

impl Tasks {
    fn take(&mut self, update: &Update, is_held: bool) {
        let is_finished = update.change() == Change::Finished;
        match self.0.iter_mut().find(|task| task.id == update.id()) {
            _ if !is_held => self.0.retain(|task| task.id != update.id()),
            Some(task) => task.is_finished |= is_finished,
            None => self.0.push(OpenTask { id: update.id(), name: update.task().to_owned(), is_finished }),
        }
    }
}

pub(crate) fn report_goals(actor: Entity, goals: behaviorc::Goals, world: &mut World) {
    let (Some(mut known), new) = (world.get_mut::<Goals>(actor), Goals(Some(goals))) else { return };
    let summary = |goal: Goal| (goal.id(), goal.probability(), goal.progress(), goal.deadline());
    let likeliest = |goals: &Goals| goals.likeliest().map(|goal| (goal.id(), goal.name().to_owned()));
    let (before, now) = (likeliest(&known), likeliest(&new));
    // `Changed<Goals>` should not hold in every frame.
    if before != now || !known.iter().map(summary).eq(new.iter().map(summary)) {
        known.set_changed();
    }
    *known.bypass_change_detection() = new;
    if before != now {
        world.write_message(GoalChanged { actor, goal: now.map(|(_, name)| name) });
    }
}
