//! What the customer does next, given how the dinner stands.

use crate::catalog::{self, MAINS, SEATS};
use crate::chat::*;
use crate::game::Dinner;
use crate::plan::{Parent, Plan, Progress, Script};
use crate::service::take_the_lead;
use crate::world::Deed;
use crate::world::Player::{Customer, Waitress};

pub(crate) fn plan(dinner: &mut Dinner) -> Option<Plan> {
    [take_the_lead, arrive, choose, complain, consume, settle_up, pass_time]
        .into_iter()
        .find_map(|goal: fn(&mut Dinner) -> _| goal(dinner))
}

fn arrive(dinner: &mut Dinner) -> Option<Plan> {
    if dinner.once("enter", 0, 1.0) {
        let (door, podium) = (dinner.world.the("door"), dinner.world.the("podium"));
        let script = Script::task(&mut dinner.world, "c_enters", Parent::Arrival).act(Customer, Deed::Touch(door));
        return script.maybe(0.4, |s| s.act(Customer, Deed::Inspect(podium))).note(Progress::Entered).done();
    }
    (dinner.has(Progress::Greeted) && dinner.once("sit", 0, 1.0)).then_some(())?;
    let kind = if dinner.world.chance(0.85) { SEATS[0] } else { SEATS[1] };
    let seat = dinner.world.the(kind);
    Script::task(&mut dinner.world, "c_gets_seated", Parent::Arrival)
        .either(0.5, |s| s.say(Customer, ASK_TABLE), |s| s.maybe(0.6, |s| s.say(Waitress, HOW_MANY).say(Customer, YES)))
        .maybe(0.6, |s| s.say(Waitress, FOLLOW))
        .maybe(0.5, |s| s.say(Waitress, SIT))
        .act(Customer, Deed::SitOn(seat))
        .note(Progress::Seated)
        .done()
}

fn choose(dinner: &mut Dinner) -> Option<Plan> {
    if dinner.has(Progress::MenuGiven) && dinner.once("read menu", 0, 1.0) {
        let menu = dinner.world.the("menu");
        return Script::task(&mut dinner.world, "c_reads_menu", Parent::Arrival)
            .maybe(0.6, |s| s.act(Customer, Deed::PickUp(menu)))
            .act(Customer, Deed::Inspect(menu))
            .maybe(0.5, |s| s.act(Customer, Deed::Inspect(menu)).maybe(0.4, |s| s.act(Customer, Deed::Inspect(menu))))
            .act(Customer, Deed::PutDown(menu, "table"))
            .note(Progress::MenuRead)
            .done();
    }
    if dinner.has(Progress::MenuRead) && dinner.once("ask about food", 0, 0.35) {
        let dish = dinner.world.one_of(MAINS);
        let price =
            |s: Script<'_>| -> Option<Plan> { s.name(Customer, ASK_PRICE, dish).name(Waitress, PRICE, dish).done() };
        let recommends = dinner.world.chance(0.7);
        let script = Script::task(&mut dinner.world, "c_asks_about_food", Parent::Dinner);
        return if recommends {
            script.say(Customer, ASK_SPECIALS).name(Waitress, RECOMMEND, dish).done()
        } else {
            price(script)
        };
    }
    None
}

fn complain(dinner: &mut Dinner) -> Option<Plan> {
    let slow = dinner.course_due(Progress::Relayed, "grow impatient", 0.04).map(|_| (TOO_SLOW, ""));
    let (line, dish) = slow.or_else(|| {
        dinner.course_due(Progress::Served, "find fault", 0.06).map(|course| (COMPLAIN, dinner.courses[course].kind))
    })?;
    Script::task(&mut dinner.world, "c_complains", Parent::Dinner)
        .name(Customer, line, dish)
        .maybe(0.8, |s| s.say(Waitress, SORRY))
        .done()
}

fn consume(dinner: &mut Dinner) -> Option<Plan> {
    let course = dinner.course_due(Progress::Served, "consume", 1.0)?;
    let (kind, dish) = (dinner.courses[course].kind, dinner.courses[course].dish?);
    let portions = dinner.world.objects[dish].portions;
    let bites = if dinner.world.chance(0.85) { portions } else { portions / 2 };
    let (task, lifts) = if catalog::is_drink(kind) { ("c_drinks", 0.7) } else { ("c_eats", 0.1) };
    let script = Script::task(&mut dinner.world, task, Parent::Course(course))
        .maybe(0.2, |s| s.act(Customer, Deed::Inspect(dish)))
        .maybe(lifts, |s| s.act(Customer, Deed::PickUp(dish)));
    let script =
        (0..bites).fold(script, |s, _| s.act(Customer, Deed::Eat(dish)).maybe(0.05, |s| s.say(Customer, PRAISE)));
    script.act(Customer, Deed::PutDown(dish, "table")).note(Progress::Consumed(course)).done()
}

fn settle_up(dinner: &mut Dinner) -> Option<Plan> {
    if dinner.has_eaten() && !dinner.hosted && dinner.once("walk out", 0, 0.03) {
        return leave(dinner);
    }
    let has_ordered = dinner.unruly && dinner.has(Progress::Ordered(dinner.courses.len().saturating_sub(1)));
    let is_hasty = has_ordered && dinner.once("ask early", 0, 0.5);
    if (dinner.has_eaten() || is_hasty) && dinner.once("ask for bill", 0, 1.0) {
        return Script::task(&mut dinner.world, "c_asks_for_bill", Parent::Payment)
            .maybe(0.4, |s| s.say(Waitress, WANT_MORE).maybe(0.7, |s| s.say(Customer, NO)))
            .say(Customer, ASK_BILL)
            .note(Progress::BillAsked)
            .maybe(0.5, |s| s.say(Waitress, COMING_UP))
            .done();
    }
    if let Some(bill) = dinner.bill.filter(|_| dinner.has(Progress::BillGiven) && dinner.once("pay", 0, 1.0)) {
        return Script::task(&mut dinner.world, "c_pays_bill", Parent::Payment)
            .maybe(0.7, |s| s.act(Customer, Deed::Inspect(bill)))
            .act(Customer, Deed::Touch(bill))
            .maybe(0.4, |s| s.say(Customer, PAYING))
            .act(Customer, Deed::PutDown(bill, "table"))
            .note(Progress::Paid)
            .maybe(0.65, |s| s.note(Progress::TipMade))
            .done();
    }
    if let Some(tip) = dinner.tip.filter(|_| dinner.once("tip", 0, 1.0)) {
        return Script::task(&mut dinner.world, "c_tips", Parent::Payment)
            .act(Customer, Deed::PickUp(tip))
            .act(Customer, Deed::PutDown(tip, "table"))
            .maybe(0.5, |s| s.say(Customer, TIPPING).maybe(0.7, |s| s.say(Waitress, THANKS)))
            .note(Progress::Tipped)
            .done();
    }
    let settled =
        dinner.has(Progress::Paid) && dinner.has_eaten() && (dinner.tip.is_none() || dinner.has(Progress::Tipped));
    (settled && dinner.once("leave", 0, 1.0)).then(|| leave(dinner))?
}

fn leave(dinner: &mut Dinner) -> Option<Plan> {
    let door = dinner.world.the("door");
    Script::task(&mut dinner.world, "c_leaves", Parent::Dinner)
        .maybe(0.75, |s| s.say(Customer, GOODBYE))
        .maybe(0.7, |s| s.either(0.5, |s| s.say(Waitress, GOODBYE), |s| s.say(Waitress, COME_AGAIN)))
        .act(Customer, Deed::Touch(door))
        .note(Progress::Left)
        .done()
}

fn pass_time(dinner: &mut Dinner) -> Option<Plan> {
    (dinner.has(Progress::Seated) && dinner.world.chance(0.012)).then_some(())?;
    let first = dinner.world.one_of(&[Customer, Waitress]);
    Script::task(&mut dinner.world, "small_talk", Parent::None)
        .either(0.6, |s| s.say(first, HOW_ARE_YOU), |s| s.say(first, WEATHER))
        .either(0.7, |s| s.say(first.other(), WEATHER), |s| s.say(first.other(), YES))
        .maybe(0.3, |s| s.say(first, LAUGH))
        .done()
}
