//! A companion fetches what the player will need next, knowing only the pack. It needs no window.

use behaviorc_bevy::{BehaviorPlugin, Change, Deed, Error, Goals, Guards, Kind, TaskUpdate};
use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_time::TimePlugin;

#[derive(Component)]
struct Player;

/// The kind of tool that it has gone for.
#[derive(Component, Default)]
struct Companion(Option<String>);

fn main() -> Result<(), Error> {
    let mut app = game()?;
    for _ in 0..6 {
        app.update();
    }
    Ok(())
}

fn game() -> Result<App, Error> {
    let mut app = App::new();
    let pack = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/camp.bhv");
    app.add_plugins((TimePlugin, BehaviorPlugin::load(pack, Guards::new())?));
    app.add_systems(Update, (fetch, praise, play).chain());
    app.world_mut().spawn((Player, Kind("player"), Goals::default()));
    app.world_mut().spawn(Companion::default());
    Ok(app)
}

/// The player does one thing in each frame.
fn play(player: Single<Entity, With<Player>>, mut frame: Local<usize>, mut deeds: MessageWriter<Deed>) {
    let script = [("chop", "tree"), ("chop", "tree"), ("stack", "wood"), ("take", "flint"), ("light", "fire")];
    if let Some(&(verb, object)) = script.get(*frame) {
        println!("player: {verb} {object}");
        deeds.write(Deed::new(*player, verb).with("object", object));
    }
    *frame += 1;
}

fn fetch(goals: Single<&Goals, (With<Player>, Changed<Goals>)>, mut companion: Single<&mut Companion>) {
    let step = goals.next_steps().find(|step| step.action() == "take" && step.probability() > 0.5);
    companion.0 = step.as_ref().and_then(|step| step.get("object")).map(str::to_owned);
    if let (Some(step), Some(tool)) = (step, &companion.0) {
        println!("companion: a {}? I'll fetch the {tool}.", step.task());
    }
}

fn praise(mut updates: MessageReader<TaskUpdate>) {
    for update in updates.read() {
        if update.change() == Change::Finished && update.task() != "get_wood" {
            println!("companion: a fine {}!", update.task());
        }
    }
}

#[test]
fn the_companion_goes_for_the_flint_once_the_wood_is_stacked_and_before_the_player_takes_it() {
    let mut app = game().unwrap();
    let errands = [(); 6].map(|()| {
        app.update();
        app.world_mut().query::<&Companion>().single(app.world()).unwrap().0.clone()
    });
    assert_eq!(errands, [None, None, None, Some("flint".to_owned()), None, None]);
}
