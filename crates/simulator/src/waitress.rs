//! What the waitress does next, given how the dinner stands.

use crate::catalog::{self, DESSERTS, DRINKS, MAINS};
use crate::chat::*;
use crate::game::Dinner;
use crate::plan::{Parent, Plan, Progress, Script};
use crate::world::Player::{Customer, Waitress};
use crate::world::{Deed, Thing};

pub(crate) fn plan(dinner: &mut Dinner) -> Option<Plan> {
    [receive, relay, serve, take_order, bill, clear, look_after]
        .into_iter()
        .find_map(|goal: fn(&mut Dinner) -> _| goal(dinner))
}

fn receive(dinner: &mut Dinner) -> Option<Plan> {
    if dinner.has(Progress::Entered) && dinner.once("greet", 0, 1.0) {
        return Script::task(&mut dinner.world, "greeting", Parent::Arrival)
            .maybe(0.3, |s| s.say(Customer, HELLO))
            .either(0.5, |s| s.say(Waitress, HELLO), |s| s.say(Waitress, WELCOME))
            .maybe(0.6, |s| s.say(Customer, HELLO))
            .note(Progress::Greeted)
            .done();
    }
    let remembers = dinner.has(Progress::Seated) && dinner.world.chance(0.5);
    (remembers && dinner.once("bring menu", 0, 1.0)).then_some(())?;
    let menu = dinner.world.the("menu");
    let script = Script::task(&mut dinner.world, "w_brings_menu", Parent::Arrival)
        .maybe(0.3, |s| s.say(Customer, ASK_MENU).maybe(0.5, |s| s.say(Waitress, COMING_UP)));
    hand_over(script, menu, HERE_MENU, "").note(Progress::MenuGiven).maybe(0.4, |s| s.say(Customer, THANKS)).done()
}

/// Fetches `thing`, and gives it to the customer or sets it on the table, saying `line` on the way or afterwards.
fn hand_over<'a>(script: Script<'a>, thing: Thing, line: Line, dish: &'static str) -> Script<'a> {
    let deliver = |s: Script<'a>| {
        s.either(0.7, |s| s.act(Waitress, Deed::PutDown(thing, "table")), |s| s.act(Waitress, Deed::Give(thing)))
    };
    script
        .act(Waitress, Deed::PickUp(thing))
        .maybe(0.06, |s| s.act(Waitress, Deed::PutDown(thing, "floor")).act(Waitress, Deed::PickUp(thing)))
        .either(
            0.3,
            |s| deliver(s.name(Waitress, line, dish)),
            |s| deliver(s).maybe(0.3, |s| s.name(Waitress, line, dish)),
        )
}

fn take_order(dinner: &mut Dinner) -> Option<Plan> {
    let course = dinner.course_to_order()?;
    let kind = dinner.courses[course].kind;
    let (task, question, others) = match kind {
        _ if catalog::is_drink(kind) => ("c_orders_drink", WANT_DRINK, DRINKS),
        _ if DESSERTS.contains(&kind) => ("c_orders_food", WANT_DESSERT, DESSERTS),
        _ => ("c_orders_food", WANT_FOOD, MAINS),
    };
    let whim = dinner.world.one_of(others);
    Script::task(&mut dinner.world, task, Parent::Course(course))
        .maybe(0.65, |s| s.say(Waitress, question).maybe(0.1, |s| s.say(Customer, NEED_TIME)))
        .maybe(0.06, |s| s.name(Customer, ORDER, whim).name(Customer, CANCEL, whim))
        .name(Customer, ORDER, kind)
        .maybe(0.5, |s| s.either(0.7, |s| s.say(Waitress, COMING_UP), |s| s.say(Waitress, YES)))
        .note(Progress::Ordered(course))
        .done()
}

fn relay(dinner: &mut Dinner) -> Option<Plan> {
    let course = dinner.course_due(Progress::Ordered, "relay", 1.0)?;
    let kind = dinner.courses[course].kind;
    let pass = dinner.world.the(catalog::pass_for(kind));
    let task = if catalog::is_drink(kind) { "w_orders_from_bar" } else { "w_orders_from_chef" };
    Script::task(&mut dinner.world, task, Parent::Course(course))
        .maybe(0.3, |s| s.act(Waitress, Deed::Touch(pass)))
        .name(Waitress, PREPARE, kind)
        .note(Progress::Relayed(course))
        .done()
}

fn serve(dinner: &mut Dinner) -> Option<Plan> {
    let course = (0..dinner.courses.len())
        .find(|&course| dinner.courses[course].dish.is_some() && dinner.once("serve", course, 1.0))?;
    let (kind, dish) = (dinner.courses[course].kind, dinner.courses[course].dish?);
    let task = if catalog::is_drink(kind) { "w_serves_drink" } else { "w_serves_food" };
    hand_over(Script::task(&mut dinner.world, task, Parent::Course(course)), dish, HERE_DISH, kind)
        .note(Progress::Served(course))
        .maybe(0.15, |s| s.say(Waitress, ENJOY))
        .maybe(0.35, |s| s.say(Customer, THANKS).maybe(0.2, |s| s.say(Waitress, NO_PROBLEM)))
        .done()
}

fn bill(dinner: &mut Dinner) -> Option<Plan> {
    let register = dinner.world.the("register");
    if dinner.has(Progress::BillAsked) && dinner.once("ring up", 0, 1.0) {
        let script = Script::task(&mut dinner.world, "w_rings_up_bill", Parent::Payment);
        return script
            .maybe(0.3, |s| s.act(Waitress, Deed::Inspect(register)))
            .act(Waitress, Deed::Touch(register))
            .note(Progress::BillPrinted)
            .done();
    }
    let bill = dinner.bill?;
    if dinner.once("bring bill", 0, 1.0) {
        let script = Script::task(&mut dinner.world, "w_brings_bill", Parent::Payment);
        return hand_over(script, bill, HERE_BILL, "").note(Progress::BillGiven).done();
    }
    if dinner.has(Progress::Paid) && dinner.once("deposit", 0, 0.95) {
        return Script::task(&mut dinner.world, "w_deposits_bill", Parent::Payment)
            .act(Waitress, Deed::PickUp(bill))
            .act(Waitress, Deed::PutDown(bill, "register"))
            .maybe(0.6, |s| s.act(Waitress, Deed::Touch(register)))
            .done();
    }
    let tip = dinner.tip.filter(|_| dinner.has(Progress::Tipped) && dinner.once("collect", 0, 0.9))?;
    let script = Script::task(&mut dinner.world, "w_collects_tip", Parent::Payment);
    script.maybe(0.3, |s| s.act(Waitress, Deed::Inspect(tip))).act(Waitress, Deed::PickUp(tip)).done()
}

fn clear(dinner: &mut Dinner) -> Option<Plan> {
    let course = dinner.course_due(Progress::Consumed, "clear", 0.85)?;
    let dish = dinner.courses[course].dish?;
    let place = dinner.world.one_of(&["counter", "counter", "sink", "dishwasher", "trash"]);
    Script::task(&mut dinner.world, "w_clears_dish", Parent::Course(course))
        .maybe(0.15, |s| s.say(Waitress, FINISHED).maybe(0.8, |s| s.say(Customer, YES)))
        .act(Waitress, Deed::PickUp(dish))
        .act(Waitress, Deed::PutDown(dish, place))
        .done()
}

fn look_after(dinner: &mut Dinner) -> Option<Plan> {
    let (menu, table) = (dinner.world.the("menu"), dinner.world.the("table"));
    if dinner.has(Progress::Ordered(1)) && dinner.once("take menu", 0, 0.75) {
        let script = Script::task(&mut dinner.world, "w_takes_menu_back", Parent::Dinner);
        return script.act(Waitress, Deed::PickUp(menu)).act(Waitress, Deed::PutDown(menu, "podium")).done();
    }
    if dinner.has(Progress::Left) && dinner.once("wipe", 0, 0.7) {
        let wipe = |s: Script<'_>| {
            s.act(Waitress, Deed::Touch(table)).maybe(0.5, |s| s.act(Waitress, Deed::Touch(table))).done()
        };
        return wipe(Script::task(&mut dinner.world, "w_cleans_table", Parent::Dinner));
    }
    dinner.course_due(Progress::Served, "check in", 0.18)?;
    Script::task(&mut dinner.world, "w_checks_in", Parent::Dinner)
        .say(Waitress, HOW_IS_IT)
        .either(0.7, |s| s.say(Customer, PRAISE), |s| s.say(Customer, YES))
        .done()
}
