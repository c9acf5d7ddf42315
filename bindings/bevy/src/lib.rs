//! Infers the tasks and goals of a Bevy game's entities from what they do.
//!
//! Add a [`BehaviorPlugin`], and write a [`Deed`] for each thing that an entity does. Then read [`TaskUpdate`]s and
//! [`GoalChanged`]s, or give an entity the components [`Tasks`] and [`Goals`], which are kept up to date.
//! `examples/companion.rs` is a whole game.

mod deeds;
mod guards;
mod reload;
mod results;

use std::path::Path;
use std::sync::{Mutex, PoisonError};

pub use behaviorc::{self, Change, Error, Reason};
use behaviorc::{Pack, Recognizer};
use bevy_app::{App, Plugin, PostUpdate};
use bevy_ecs::message::MessageCursor;
use bevy_ecs::prelude::*;
use bevy_time::Time;

use crate::deeds::Names;
pub use crate::deeds::{Deed, Kind, entity_of};
pub use crate::guards::Guards;
pub use crate::reload::PackReloaded;
use crate::reload::Watched;
pub use crate::results::{GoalChanged, Goals, OpenTask, TaskUpdate, Tasks};

/// Follows the game with one pack. It needs Bevy's `TimePlugin`, whose clock the rules' time limits go by.
pub struct BehaviorPlugin(Mutex<Option<Game>>);

/// When the plugin does its work, in `PostUpdate`. What it finds in a frame's deeds is there for the next `Update`.
#[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
pub struct BehaviorSystems;

impl BehaviorPlugin {
    /// Loads the pack at `path`, and does so again whenever one of its files is saved.
    ///
    /// It is an error if the pack has mistakes, or a guard that `guards` do not answer.
    pub fn load(path: impl AsRef<Path>, guards: Guards) -> Result<Self, Error> {
        let (watched, pack) = Watched::load(path.as_ref());
        Self::with(&pack?, guards, Some(watched))
    }

    /// Uses a pack that never changes, such as one that is built into the game.
    pub fn new(pack: &Pack, guards: Guards) -> Result<Self, Error> {
        Self::with(pack, guards, None)
    }

    fn with(pack: &Pack, guards: Guards, watched: Option<Watched>) -> Result<Self, Error> {
        let recognizer = pack.recognizer_with(guards.answers())?;
        Ok(Self(Mutex::new(Some(Game {
            recognizer,
            guards,
            watched,
            names: Names::default(),
            under_way: Default::default(),
            deeds: Default::default(),
        }))))
    }
}

impl Plugin for BehaviorPlugin {
    fn build(&self, app: &mut App) {
        // A system must be `Sync`, and a recognizer is only `Send`.
        let Some(mut game) = self.0.lock().unwrap_or_else(PoisonError::into_inner).take().map(Mutex::new) else {
            return;
        };
        app.add_message::<Deed>()
            .add_message::<TaskUpdate>()
            .add_message::<GoalChanged>()
            .add_message::<PackReloaded>();
        app.init_resource::<deeds::NewKinds>();
        let frame = move |world: &mut World| game.get_mut().unwrap_or_else(PoisonError::into_inner).frame(world);
        app.add_systems(PostUpdate, frame.in_set(BehaviorSystems));
    }
}

struct Game {
    recognizer: Recognizer,
    guards: Guards,
    watched: Option<Watched>,
    names: Names,
    under_way: results::UnderWay,
    deeds: MessageCursor<Deed>,
}

impl Game {
    fn frame(&mut self, world: &mut World) {
        let Self { recognizer, guards, names, .. } = self;
        let now = world.resource::<Time>().elapsed_secs_f64();
        names.learn(world);
        let events: Vec<_> =
            self.deeds.read(world.resource::<Messages<Deed>>()).map(|deed| names.event(now, deed)).collect();
        let mut followed = world.query_filtered::<Entity, With<Goals>>();
        let followed: Vec<(Entity, String)> =
            followed.iter(world).map(|entity| (entity, names.value(entity))).collect();
        let saved = self.watched.as_mut().and_then(Watched::poll);
        let (reloaded, reading, updates, goals) = guards.lend(world, || {
            let reloaded = saved.map(|pack| recognizer.swap_pack(&pack?, guards.answers()));
            followed.iter().for_each(|(_, value)| recognizer.follow_goals_for(value));
            events.iter().for_each(|event| recognizer.observe(event));
            recognizer.advance(now);
            let updates: Vec<_> = recognizer.updates().collect();
            let goals: Vec<_> = followed.iter().map(|(entity, value)| (*entity, recognizer.goals_for(value))).collect();
            let reading = matches!(reloaded, Some(Ok(()))).then(|| recognizer.so_far());
            (reloaded, reading, updates, goals)
        });
        recognizer.doubts().for_each(|doubt| log::warn!("the tasks that were found may not be the best: {doubt}"));
        recognizer.forget();
        reloaded.into_iter().for_each(|result| reload::report(result, world));
        updates.into_iter().for_each(|update| self.under_way.report(update, world));
        self.under_way.fill(reading.as_ref(), world);
        goals.into_iter().for_each(|(entity, goals)| results::report_goals(entity, goals, reading.is_some(), world));
        names.forget_the_gone(world);
    }
}
