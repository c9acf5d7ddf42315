//! What players do when they are exploring or misbehaving. It belongs to no task, but uses the same verbs and things.

use crate::catalog::{self, DESSERTS, DRINKS, FURNITURE};
use crate::chat::*;
use crate::game::Dinner;
use crate::plan::{Plan, Script};
use crate::world::{Deed, Player};

pub(crate) fn plan(player: Player, dinner: &mut Dinner) -> Option<Plan> {
    let world = &mut dinner.world;
    let anything = world.any(|object| object.holder.is_none())?;
    // What the dinner depends on is left where it is, so that it can go on.
    let loose = world.any(|object| {
        object.holder.is_none() && [catalog::ORNAMENTS, catalog::UTENSILS].concat().contains(&object.kind)
    })?;
    let (elsewhere, dish) = (world.one_of(FURNITURE), world.one_of(&[DESSERTS, DRINKS].concat()));
    let line = world.one_of(&[NONSENSE, NONSENSE, NONSENSE, LAUGH, LAUGH, HELLO, THANKS, YES]);
    let choice = world.one_of(&[0, 0, 0, 1, 1, 2, 2, 3, 4, 5, 5, 6]);
    let spare = (choice == 6 && player == Player::Waitress).then(|| world.make(dish, catalog::pass_for(dish)));
    let script = Script::noise(world);
    let script = match (choice, spare) {
        (_, Some(spare)) => script
            .name(player, PREPARE, dish)
            .act(player, Deed::PickUp(spare))
            .act(player, Deed::PutDown(spare, elsewhere)),
        (0, _) => script.act(player, Deed::Inspect(anything)).maybe(0.3, |s| s.act(player, Deed::Touch(anything))),
        (1, _) => script.act(player, Deed::Touch(anything)).maybe(0.4, |s| s.act(player, Deed::Touch(anything))),
        (2, _) => script
            .act(player, Deed::PickUp(loose))
            .maybe(0.3, |s| s.act(player, Deed::Eat(loose)))
            .act(player, Deed::PutDown(loose, elsewhere)),
        (3, _) => script
            .act(player, Deed::PickUp(loose))
            .act(player, Deed::Give(loose))
            .act(player.other(), Deed::PutDown(loose, elsewhere)),
        (4, _) => script.either(0.5, |s| s.act(player, Deed::SitOn(anything)), |s| s.act(player, Deed::Eat(anything))),
        _ => script.say(player, line),
    };
    script
        .maybe(if player == Player::Customer && choice < 5 { 0.1 } else { 0.0 }, |s| s.say(Player::Waitress, STOP_THAT))
        .done()
}
