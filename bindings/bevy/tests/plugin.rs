//! The plugin, in an app with no window, whose frames take a second each.

use std::fs;
use std::time::Duration;

use behaviorc_bevy::behaviorc::Pack;
use behaviorc_bevy::*;
use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_time::{Time, TimePlugin, TimeUpdateStrategy, Virtual};

fn app(plugin: BehaviorPlugin) -> App {
    let mut app = App::new();
    app.add_plugins((TimePlugin, plugin)).insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs(1)));
    app.world_mut().resource_mut::<Time<Virtual>>().set_max_delta(Duration::from_secs(1));
    app
}

fn app_with(rules: &str, guards: Guards) -> App {
    app(BehaviorPlugin::new(&Pack::from_text(rules).unwrap(), guards).unwrap())
}

fn frame(app: &mut App, deed: Deed) {
    app.world_mut().write_message(deed);
    app.update();
}

fn heard<M: Message>(app: &mut App) -> Vec<M> {
    app.world_mut().resource_mut::<Messages<M>>().drain().collect()
}

fn tasks(app: &App, entity: Entity) -> Vec<&str> {
    app.world().get::<Tasks>(entity).unwrap().iter().map(|task| task.name.as_str()).collect()
}

#[test]
fn each_entity_has_its_own_tasks_even_with_one_that_is_despawned() {
    let rules =
        "fight($who, $foe) gap 3s : hit(actor: $who, target: $foe, target: orc)+ slay(actor: $who, target: $foe) ;";
    let mut app = app_with(rules, Guards::new());
    let [ann, bob] = [(); 2].map(|()| app.world_mut().spawn(Tasks::default()).id());
    let [orc, other] = [(); 2].map(|()| app.world_mut().spawn(Kind("orc")).id());
    frame(&mut app, Deed::new(ann, "hit").with_entity("target", orc));
    frame(&mut app, Deed::new(bob, "hit").with_entity("target", other));
    assert_eq!([tasks(&app, ann), tasks(&app, bob)], [["fight"], ["fight"]]);
    app.world_mut().despawn(orc);
    frame(&mut app, Deed::new(ann, "slay").with_entity("target", orc));
    let finished =
        heard::<TaskUpdate>(&mut app).into_iter().find(|update| update.change() == Change::Finished).unwrap();
    assert_eq!(Vec::from_iter(finished.entities()), [ann, orc]);
    assert_eq!([tasks(&app, ann), tasks(&app, bob)], [vec![], vec!["fight"]]);
    (0..3).for_each(|_| app.update());
    assert!(tasks(&app, bob).is_empty());
}

#[test]
fn a_message_says_when_the_likeliest_goal_is_another() {
    let mut app = app_with(
        "fire($w) prior 3 : chop(actor: $w) light(actor: $w) ; fence($w) : chop(actor: $w) saw(actor: $w) nail(actor: $w) ;",
        Guards::new(),
    );
    let (ann, bob) = (app.world_mut().spawn(Goals::default()).id(), app.world_mut().spawn_empty().id());
    let goals = [(ann, "chop"), (bob, "chop"), (ann, "saw"), (ann, "nail")].map(|(actor, verb)| {
        frame(&mut app, Deed::new(actor, verb));
        Vec::from_iter(heard::<GoalChanged>(&mut app).into_iter().map(|changed| (changed.actor, changed.goal)))
    });
    assert_eq!(goals, [vec![(ann, Some("fire".into()))], vec![], vec![(ann, Some("fence".into()))], vec![(ann, None)]]);
}

#[test]
fn components_that_come_late_lose_no_task() {
    let mut app = app_with("t($w) : a(actor: $w) b(actor: $w)+ ;", Guards::new());
    let ann = app.world_mut().spawn_empty().id();
    frame(&mut app, Deed::new(ann, "a"));
    app.world_mut().entity_mut(ann).insert(Kind("player"));
    frame(&mut app, Deed::new(ann, "b"));
    app.world_mut().entity_mut(ann).insert(Tasks::default());
    app.update();
    let twin = app.world_mut().entity_mut(ann).clone_and_spawn();
    app.update();
    assert!(app.world().get::<Tasks>(ann).unwrap()[0].is_finished && tasks(&app, twin).is_empty());
}

#[test]
fn a_guard_looks_at_the_world() {
    #[derive(Component)]
    struct Strong;
    let rules = "guard strong(who); heave($who) : lift(actor: $who, kg > 50) if strong($who) drop(actor: $who) ;";
    assert!(BehaviorPlugin::new(&Pack::from_text(rules).unwrap(), Guards::new()).is_err());
    let is_strong =
        |world: &World, who: &[&str]| entity_of(who[0]).is_some_and(|who| world.get::<Strong>(who).is_some());
    let mut app = app_with(rules, Guards::new().with("strong", is_strong));
    let (ann, bob) =
        (app.world_mut().spawn((Tasks::default(), Strong)).id(), app.world_mut().spawn(Tasks::default()).id());
    for actor in [ann, bob] {
        frame(&mut app, Deed::new(actor, "lift").with("kg", 72.5));
    }
    assert_eq!([tasks(&app, ann), tasks(&app, bob)], [vec!["heave"], vec![]]);
}

#[test]
fn a_pack_that_is_saved_takes_over_unless_it_has_a_mistake() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.bhv"), "carry($w) : lift(actor: $w) drop(actor: $w) ;").unwrap();
    let mut app = app(BehaviorPlugin::load(folder.path(), Guards::new()).unwrap());
    let ann = app.world_mut().spawn(Tasks::default()).id();
    frame(&mut app, Deed::new(ann, "lift"));
    let mut save = |rules: &str| {
        fs::write(folder.path().join("b.bhv"), rules).unwrap();
        let look = |_| {
            std::thread::sleep(Duration::from_millis(50));
            app.update();
            heard::<PackReloaded>(&mut app).pop()
        };
        (0..600).find_map(look).unwrap().0
    };
    assert!(save("wave($w) : oops ;").unwrap_err().to_string().contains("b.bhv:1:12"));
    save("wave($w) : raise(actor: $w) lower(actor: $w) ;").unwrap();
    frame(&mut app, Deed::new(ann, "raise"));
    assert_eq!(tasks(&app, ann), ["carry", "wave"]);
}
