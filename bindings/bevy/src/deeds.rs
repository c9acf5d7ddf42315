//! What entities do, and the names that the rules know them by.

use behaviorc::Event;
use bevy_ecs::entity::{EntityHashMap, EntityHashSet};
use bevy_ecs::lifecycle::HookContext;
use bevy_ecs::prelude::*;
use bevy_ecs::world::DeferredWorld;

/// Something that an entity has just done or said.
#[derive(Message, Clone, Debug)]
pub struct Deed {
    action: String,
    fields: Vec<(String, Value)>,
}

#[derive(Clone, Debug)]
enum Value {
    Text(String),
    Entity(Entity),
}

impl Deed {
    /// An event with this `actor`, and with the verb `action`.
    pub fn new(actor: Entity, action: impl Into<String>) -> Self {
        Self { action: action.into(), fields: Vec::new() }.with_entity("actor", actor)
    }

    /// Sets a field to a word, a number or some text.
    #[must_use]
    pub fn with(mut self, field: impl Into<String>, value: impl ToString) -> Self {
        self.fields.push((field.into(), Value::Text(value.to_string())));
        self
    }

    /// Sets a field, such as `object` or `target`, to an entity. It may have been despawned in this frame.
    #[must_use]
    pub fn with_entity(mut self, field: impl Into<String>, entity: Entity) -> Self {
        self.fields.push((field.into(), Value::Entity(entity)));
        self
    }
}

/// What the rules call an entity: one with `Kind("anvil")` passes the test `object: anvil`, and is told from other
/// anvils by a variable. One with no kind is an `entity`.
///
/// An entity keeps its first kind, or it would be another thing to the rules. For what changes, give a deed a field.
#[derive(Component, Clone, Debug)]
#[component(immutable, on_insert = note_kind)]
pub struct Kind(pub &'static str);

/// The entity that a task's or a goal's `value` stands for, if it is one.
pub fn entity_of(value: &str) -> Option<Entity> {
    Entity::try_from_bits(value.rsplit_once("#e")?.1.parse().ok()?)
}

/// The kinds that have been given since the last frame. An entity may be gone again by the end of this one.
#[derive(Resource)]
pub(crate) struct NewKinds(Vec<(Entity, &'static str)>);

/// Some may have been spawned before the plugin was added.
impl FromWorld for NewKinds {
    fn from_world(world: &mut World) -> Self {
        Self(world.query::<(Entity, &Kind)>().iter(world).map(|(entity, kind)| (entity, kind.0)).collect())
    }
}

fn note_kind(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    if let Some(&Kind(kind)) = world.get(entity)
        && let Some(mut new) = world.get_resource_mut::<NewKinds>()
    {
        new.0.push((entity, kind));
    }
}

/// The kind of each entity that has one or has been named, and for a while, of each that has gone.
#[derive(Default)]
pub(crate) struct Names {
    kinds: EntityHashMap<&'static str>,
    /// Those that were gone at the last sweep.
    gone: EntityHashSet,
    /// How many kinds there may be before the next.
    room: usize,
}

impl Names {
    pub(crate) fn learn(&mut self, world: &mut World) {
        for (entity, kind) in world.resource_mut::<NewKinds>().0.drain(..) {
            let first = *self.kinds.entry(entity).or_insert(kind);
            if first != kind {
                log::warn!(
                    "{entity} was given the kind `{kind}`, but stays what the rules first knew it as: `{first}`"
                );
            }
        }
    }

    pub(crate) fn forget_the_gone(&mut self, world: &World) {
        if self.kinds.len() >= self.room {
            self.kinds.retain(|entity, _| !self.gone.contains(entity));
            self.gone = self.kinds.keys().copied().filter(|&entity| world.get_entity(entity).is_err()).collect();
            self.room = self.kinds.len() + (self.kinds.len() - self.gone.len()).max(1024);
        }
    }

    /// The `e` keeps a game's own `gem#3` from being taken for an entity.
    pub(crate) fn value(&mut self, entity: Entity) -> String {
        format!("{}#e{}", self.kinds.entry(entity).or_insert("entity"), entity.to_bits())
    }

    pub(crate) fn event(&mut self, seconds: f64, deed: &Deed) -> Event {
        deed.fields.iter().fold(Event::new(seconds, &deed.action), |event, (field, value)| match value {
            Value::Text(text) => event.with(field, text),
            Value::Entity(entity) => event.with(field, &self.value(*entity)),
        })
    }
}
