//! A dinner in which the waitress is played from outside, and the customer reacts to what she really does.

use rand::{RngExt, SeedableRng};

use crate::catalog::{self, KINDS};
use crate::chat::{ASK_BILL, HELLO, ORDER};
use crate::game::{Agent, Dinner, Instances, LONGEST};
use crate::plan::{Parent, Plan, Progress, Script};
use crate::world::Player::{Customer, Waitress};
use crate::world::{Deed, Dice, Player, Thing, World};

/// What happened, or is to happen: a time in seconds, a verb, and fields, with the object's state as `pre.` and `post.`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Happening {
    /// When.
    pub seconds: f64,
    /// The verb.
    pub action: String,
    /// The fields and their values.
    pub fields: Vec<(String, String)>,
}

impl Happening {
    /// The value of a field.
    pub fn get(&self, field: &str) -> Option<&str> {
        self.fields.iter().find(|(name, _)| name == field).map(|(_, value)| value.as_str())
    }
}

/// How a dinner turned out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Verdict {
    /// Whether the customer paid, having been served every dish that they ordered.
    pub succeeded: bool,
    /// How many dishes they were brought that they had not ordered.
    pub wrong_dishes: usize,
    /// Whether they were one of those who do things out of order.
    pub unruly: bool,
    /// How often they had to ask again, or gave up waiting to be greeted or for the menu.
    pub reminders: usize,
}

/// One dinner. The customer eats only what they ordered, and asks again after a minute in which nothing has moved on.
pub struct Service {
    dinner: Dinner,
    /// `None` if the customer is played from outside too.
    customer: Option<Agent>,
    instances: Instances,
    /// The dishes that the chef and the bartender are making, and when each will be ready.
    cooking: Vec<(u32, &'static str)>,
    /// The dishes that have reached the customer.
    served: Vec<Thing>,
    wrong_dishes: usize,
    /// How many of the world's rows have been reported.
    told: usize,
}

impl Service {
    /// Dinner `number` of the series with this `seed`. A third of the customers do things out of order.
    pub fn new(seed: u64, number: u64) -> Self {
        let mut dice = Dice::seed_from_u64(seed);
        dice.set_stream(number);
        let mut dinner = Dinner::new(World::new(dice));
        dinner.hosted = true;
        dinner.unruly = dinner.world.chance(1.0 / 3.0);
        let customer = Some(Agent::new(Customer, &mut dinner.world));
        Self {
            dinner,
            customer,
            instances: Instances::default(),
            cooking: Vec::new(),
            served: Vec::new(),
            wrong_dishes: 0,
            told: 0,
        }
    }

    /// A restaurant with nobody simulated in it but the chef and the bartender.
    pub fn without_customer(seed: u64) -> Self {
        let mut service = Self { customer: None, ..Self::new(seed, 0) };
        service.dinner.note(Progress::BillAsked);
        service
    }

    /// Lets a few seconds pass, and returns what has happened since the last call. `None` once the dinner is over.
    pub fn pass_time(&mut self) -> Option<Vec<Happening>> {
        let until = self.dinner.world.now + self.dinner.world.dice.random_range(20..95);
        while let Some(customer) = self.customer.as_mut().filter(|customer| customer.ready_at <= until) {
            self.dinner.world.now = customer.ready_at.max(self.dinner.world.now + 1);
            customer.take_turn(&mut self.dinner, &mut self.instances);
        }
        let world = &mut self.dinner.world;
        world.now = until.max(world.now + 1);
        let now = world.now;
        self.cooking
            .extract_if(.., |(ready_at, _)| *ready_at <= now)
            .for_each(|(_, kind)| _ = world.make(kind, catalog::pass_for(kind)));
        let is_over = self.customer.is_some() && (now > LONGEST || self.dinner.has(Progress::Left));
        (!is_over).then(|| self.news())
    }

    /// What has happened since the last call.
    pub fn news(&mut self) -> Vec<Happening> {
        let news = self.dinner.world.happenings[self.told..].to_vec();
        self.told += news.len();
        news
    }

    /// Whether `actor` can do `action` now: to some object of the kind, and in the state, that its fields give.
    pub fn allows(&self, actor: &str, action: &str, field: &dyn Fn(&str) -> Option<String>) -> bool {
        action == "say" || self.deed(player(actor), action, field).is_some()
    }

    /// Does it, if it can be done. `put_down` goes to `post.on`, and `say` takes `text` and `act`.
    pub fn perform(&mut self, actor: &str, action: &str, field: &dyn Fn(&str) -> Option<String>) -> bool {
        let player = player(actor);
        if action == "say" {
            let (text, act) = (field("text").unwrap_or_default(), field("act").unwrap_or_default());
            self.dinner.world.say(player, &text, &act, "");
            if player == Waitress {
                self.hear(&text.to_lowercase(), &act);
            }
            return true;
        }
        let Some(deed) = self.deed(player, action, field).filter(|&deed| self.dinner.world.perform(player, deed, ""))
        else {
            return false;
        };
        if player == Waitress {
            self.see(deed);
        }
        true
    }

    /// How the dinner has gone.
    pub fn verdict(&self) -> Verdict {
        let all_served = (0..self.dinner.courses.len()).all(|course| self.dinner.has(Progress::Served(course)));
        Verdict {
            succeeded: all_served && self.dinner.has(Progress::Paid),
            wrong_dishes: self.wrong_dishes,
            unruly: self.dinner.unruly,
            reminders: self.dinner.reminders,
        }
    }

    fn deed(&self, player: Player, action: &str, field: &dyn Fn(&str) -> Option<String>) -> Option<Deed> {
        let (world, object) = (&self.dinner.world, field("object")?);
        let kind = object.split('#').next()?;
        let before = ["pre.on", "pre.attached_to", "pre.shape"].map(field);
        let place = KINDS
            .concat()
            .into_iter()
            .chain(["floor"])
            .find(|&place| field("post.on").as_deref() == Some(place))
            .unwrap_or("table");
        let is_as_given = |&thing: &Thing| {
            world.objects[thing].kind == kind
                && world.objects[thing]
                    .state()
                    .iter()
                    .zip(&before)
                    .all(|((_, own), given)| given.as_ref().is_none_or(|given| given == own))
        };
        let deed = |thing| match action {
            "pick_up" => Some(Deed::PickUp(thing)),
            "put_down" => Some(Deed::PutDown(thing, place)),
            "give" => Some(Deed::Give(thing)),
            "inspect" => Some(Deed::Inspect(thing)),
            "sit_on" => Some(Deed::SitOn(thing)),
            "eat" => Some(Deed::Eat(thing)),
            "touch" => Some(Deed::Touch(thing)),
            _ => None,
        };
        (0..world.objects.len()).rev().filter(is_as_given).filter_map(deed).find(|&deed| world.can(player, deed))
    }

    /// The chef and the bartender make whatever dish she names, ordered or not.
    fn hear(&mut self, text: &str, act: &str) {
        if act.starts_with("greeting") {
            self.dinner.note(Progress::Greeted);
        }
        let named = KINDS.concat().into_iter().filter(|&kind| {
            catalog::is_dish(kind) && text.split(|c: char| !c.is_alphabetic()).any(|word| word == kind)
        });
        for kind in named.take(usize::from(act.starts_with("directive:prepare"))) {
            self.cooking.push((self.dinner.world.now + self.dinner.world.dice.random_range(80..350), kind));
        }
    }

    fn see(&mut self, deed: Deed) {
        let dinner = &mut self.dinner;
        match deed {
            Deed::Touch(thing)
                if dinner.world.objects[thing].kind == "register"
                    && dinner.has(Progress::BillAsked)
                    && dinner.bill.is_none() =>
            {
                dinner.note(Progress::BillPrinted);
                let made = [("on", "register"), ("attached_to", "none"), ("shape", "whole")];
                let effects = made.map(|(attribute, value)| (format!("post.bill.{attribute}"), value.to_owned()));
                dinner.world.happenings.last_mut().into_iter().for_each(|touch| touch.fields.extend(effects.clone()));
            }
            Deed::PutDown(thing, "table") | Deed::Give(thing) => match dinner.world.objects[thing].kind {
                "menu" => dinner.note(Progress::MenuGiven),
                "bill" => dinner.note(Progress::BillGiven),
                kind if catalog::is_dish(kind) && !self.served.contains(&thing) => {
                    self.served.push(thing);
                    let is_due = |&course: &usize| {
                        dinner.courses[course].kind == kind
                            && dinner.has(Progress::Ordered(course))
                            && dinner.courses[course].dish.is_none()
                    };
                    match (0..dinner.courses.len()).find(is_due) {
                        Some(course) => {
                            dinner.courses[course].dish = Some(thing);
                            dinner.note(Progress::Served(course));
                        }
                        None => self.wrong_dishes += 1,
                    }
                }
                _ => {}
            },
            _ => {}
        }
    }
}

fn player(actor: &str) -> Player {
    if actor == Waitress.name() { Waitress } else { Customer }
}

/// What the customer must begin for themselves when the waitress is not simulated. An unruly one may sit down ungreeted,
/// order without the menu, or order everything at once.
pub(crate) fn take_the_lead(dinner: &mut Dinner) -> Option<Plan> {
    (dinner.hosted && dinner.has(Progress::Entered)).then_some(())?;
    if let reminder @ Some(_) = lose_patience(dinner) {
        return reminder;
    }
    let odds = if dinner.unruly { 0.6 } else { 0.0 };
    if dinner.once("barge in", 0, odds) {
        dinner.note(Progress::Greeted);
    }
    if dinner.has(Progress::Seated) && dinner.once("know the menu", 0, odds) {
        dinner.note(Progress::MenuRead);
    }
    if !dinner.has(Progress::Greeted) && dinner.once("say hello", 0, 0.3) {
        return Script::task(&mut dinner.world, "greeting", Parent::Arrival).say(Customer, HELLO).done();
    }
    let next = (0..dinner.courses.len()).find(|&course| !dinner.has(Progress::Ordered(course)))?;
    let is_hasty =
        dinner.has(Progress::MenuRead) && dinner.once("hurry", next, odds) && dinner.once("order", next, 1.0);
    let course = if is_hasty { next } else { dinner.course_to_order()? };
    let kind = dinner.courses[course].kind;
    Script::noise(&mut dinner.world).name(Customer, ORDER, kind).note(Progress::Ordered(course)).done()
}

/// What a customer does who has been kept waiting for a minute.
fn lose_patience(dinner: &mut Dinner) -> Option<Plan> {
    (dinner.world.now > dinner.waiting_since + 600).then_some(())?;
    let is_due = |&course: &usize| dinner.has(Progress::Ordered(course)) && !dinner.has(Progress::Served(course));
    let dish = (0..dinner.courses.len()).find(is_due).map(|course| dinner.courses[course].kind);
    let skipped = [Progress::Greeted, Progress::MenuRead].into_iter().find(|&step| !dinner.has(step));
    let wants_bill = dinner.has(Progress::BillAsked) && !dinner.has(Progress::BillGiven);
    let script = Script::noise(&mut dinner.world);
    let script = match (skipped, dish) {
        (Some(step), _) => script.note(step),
        (_, Some(kind)) => script.name(Customer, ORDER, kind),
        _ if wants_bill => script.say(Customer, ASK_BILL),
        _ => return None,
    };
    let plan = script.done();
    (dinner.waiting_since, dinner.reminders) = (dinner.world.now, dinner.reminders + 1);
    plan
}
