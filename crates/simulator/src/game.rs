//! One game: the clock, whose turn it is, and how far the dinner has come.

use std::collections::{BTreeMap, BTreeSet};

use rand::{RngExt, SeedableRng};

use crate::catalog::{self, DESSERTS, DRINKS, MAINS, STARTERS};
use crate::plan::{Parent, Plan, Progress, Step};
use crate::world::{Dice, Player, Thing, World};
use crate::{Game, customer, mischief, waitress};

/// A game that has run this long, in tenths of a second, has been abandoned.
pub(crate) const LONGEST: u32 = 25 * 600;

/// How often a restless player drops what they should be doing.
const RESTLESS: f64 = 0.2;

/// Plays game `number` of the corpus with this `seed`. Each game has dice of its own, so games can be played in any order.
pub fn play(seed: u64, number: u64) -> Game {
    let mut dice = Dice::seed_from_u64(seed);
    dice.set_stream(number);
    let mut dinner = Dinner::new(World::new(dice));
    let mut players = [Player::Waitress, Player::Customer].map(|player| Agent::new(player, &mut dinner.world));
    let mut instances = Instances::default();
    let mut closing = LONGEST;
    while dinner.world.now < closing {
        let agent = if players[0].ready_at <= players[1].ready_at { &mut players[0] } else { &mut players[1] };
        dinner.advance_to(agent.ready_at);
        agent.take_turn(&mut dinner, &mut instances);
        if dinner.has(Progress::Left) {
            closing = closing.min(dinner.world.now + 900);
        }
    }
    let restless =
        players.iter().filter(|agent| agent.restlessness == RESTLESS).map(|agent| agent.player.name()).collect();
    Game { name: format!("dinner-{number:04}"), rows: dinner.world.rows, happenings: dinner.world.happenings, restless }
}

/// The world, and what the players know of where the dinner stands.
pub(crate) struct Dinner {
    pub world: World,
    /// What the customer means to have, in order.
    pub courses: Vec<Course>,
    pub bill: Option<Thing>,
    pub tip: Option<Thing>,
    /// Whether the waitress is played from outside, so that the customer's plans cannot speak for her.
    pub hosted: bool,
    /// Whether the customer does things out of order.
    pub unruly: bool,
    /// When the dinner last moved on, or the customer last asked again for something.
    pub waiting_since: u32,
    /// How often they have done so.
    pub reminders: usize,
    progress: BTreeSet<Progress>,
    /// The things that happen once, and have been set in motion or passed over.
    begun: BTreeSet<(&'static str, usize)>,
}

pub(crate) struct Course {
    pub kind: &'static str,
    /// When the chef or the bartender will have made it.
    ready_at: Option<u32>,
    pub dish: Option<Thing>,
}

impl Dinner {
    pub(crate) fn new(mut world: World) -> Self {
        let mut courses = Vec::new();
        for (kinds, probability) in
            [(DRINKS, 0.95), (STARTERS, 0.6), (MAINS, 0.97), (DRINKS, 0.55), (DESSERTS, 0.75), (DRINKS, 0.3)]
        {
            if world.chance(probability) {
                courses.push(Course { kind: world.one_of(kinds), ready_at: None, dish: None });
            }
        }
        Self {
            world,
            courses,
            bill: None,
            waiting_since: 0,
            reminders: 0,
            tip: None,
            hosted: false,
            unruly: false,
            progress: BTreeSet::new(),
            begun: BTreeSet::new(),
        }
    }

    pub(crate) fn has(&self, progress: Progress) -> bool {
        self.progress.contains(&progress)
    }

    /// The first time that it is asked about `what`, true with this probability; after that, never.
    pub(crate) fn once(&mut self, what: &'static str, which: usize, probability: f64) -> bool {
        self.begun.insert((what, which)) && self.world.chance(probability)
    }

    /// The first course that has made the progress `since`, and for which [`Self::once`] holds.
    pub(crate) fn course_due(
        &mut self,
        since: fn(usize) -> Progress,
        what: &'static str,
        probability: f64,
    ) -> Option<usize> {
        (0..self.courses.len()).find(|&course| self.has(since(course)) && self.once(what, course, probability))
    }

    /// The course to order now: the next, once the one two before is on the table.
    pub(crate) fn course_to_order(&mut self) -> Option<usize> {
        let course = (0..self.courses.len()).find(|&course| !self.has(Progress::Ordered(course)))?;
        let hungry = if DESSERTS.contains(&self.courses[course].kind) {
            course.checked_sub(1).map(Progress::Consumed)
        } else {
            course.checked_sub(2).map(Progress::Served)
        };
        (self.has(Progress::MenuRead)
            && hungry.is_none_or(|earlier| self.has(earlier))
            && self.once("order", course, 1.0))
        .then_some(course)
    }

    pub(crate) fn has_eaten(&self) -> bool {
        self.has(Progress::MenuRead) && (0..self.courses.len()).all(|course| self.has(Progress::Consumed(course)))
    }

    /// Moves the clock on, and lets the chef and the bartender put out what is ready.
    fn advance_to(&mut self, time: u32) {
        // Each turn has a tenth of a second to itself, so that a time tells events apart.
        self.world.now = time.max(self.world.now + 1);
        for course in self.courses.iter_mut().filter(|course| course.dish.is_none()) {
            if course.ready_at.is_some_and(|ready_at| ready_at <= self.world.now) {
                course.dish = Some(self.world.make(course.kind, catalog::pass_for(course.kind)));
            }
        }
    }

    pub(crate) fn note(&mut self, progress: Progress) {
        match progress {
            Progress::Relayed(course) => {
                self.courses[course].ready_at = Some(self.world.now + self.world.dice.random_range(80..350))
            }
            Progress::BillPrinted => self.bill = Some(self.world.make("bill", "register")),
            Progress::TipMade => self.tip = Some(self.world.make("tip", "wallet")),
            _ => {}
        }
        self.waiting_since = self.world.now;
        self.progress.insert(progress);
    }
}

pub(crate) struct Agent {
    player: Player,
    /// How often it drops what it should be doing.
    restlessness: f64,
    pub ready_at: u32,
    /// What it is doing, with each task's path; the last comes first.
    plans: Vec<(Plan, String)>,
}

impl Agent {
    pub(crate) fn new(player: Player, world: &mut World) -> Self {
        let restlessness = if world.chance(0.15) { RESTLESS } else { 0.068 };
        Self { player, restlessness, ready_at: world.dice.random_range(20..80), plans: Vec::new() }
    }

    pub(crate) fn take_turn(&mut self, dinner: &mut Dinner, instances: &mut Instances) {
        let gone = self.player == Player::Customer && dinner.has(Progress::Left);
        let plan =
            if self.plans.len() < 2 && !gone && dinner.has(Progress::Entered) && dinner.world.chance(self.restlessness)
            {
                mischief::plan(self.player, dinner)
            } else if self.plans.is_empty() || self.plans.len() < 2 && dinner.world.chance(0.12) {
                match self.player {
                    Player::Waitress => waitress::plan(dinner),
                    Player::Customer => customer::plan(dinner).filter(|_| !gone),
                }
            } else {
                None
            };
        self.plans.extend(plan.map(|plan| (plan, String::new())));
        self.step(dinner, instances);
        self.ready_at = dinner.world.now + dinner.world.dice.random_range(20..95);
    }

    /// Takes the next step of the present plan that is still possible, with whatever comes of it.
    fn step(&mut self, dinner: &mut Dinner, instances: &mut Instances) {
        let Some((plan, path)) = self.plans.last_mut() else { return };
        if path.is_empty() {
            *path = instances.path_of(plan);
        }
        let mut acted = false;
        while let Some(step) = plan.steps.front().copied().filter(|step| !acted || matches!(step, Step::Note(_))) {
            plan.steps.pop_front();
            match step {
                Step::Note(progress) => dinner.note(progress),
                Step::Do(Player::Waitress, _) | Step::Say(Player::Waitress, ..) if dinner.hosted => {}
                Step::Do(player, deed) => acted = dinner.world.perform(player, deed, path),
                Step::Say(Player::Customer, ..) if dinner.has(Progress::Left) => {}
                Step::Say(player, line, dish) => {
                    let (act, text) = line.utter(dish, &mut dinner.world.dice);
                    dinner.world.say(player, &text, &act, path);
                    acted = true;
                }
            }
        }
        if plan.steps.is_empty() {
            self.plans.pop();
        }
    }
}

/// Numbers the game's task instances.
#[derive(Default)]
pub(crate) struct Instances {
    count: usize,
    parents: BTreeMap<Parent, String>,
}

impl Instances {
    fn path_of(&mut self, plan: &Plan) -> String {
        plan.task.map_or(String::new(), |task| self.add(task, plan.parent))
    }

    fn add(&mut self, task: &str, parent: Parent) -> String {
        let (name, above) = match parent {
            Parent::None => ("", Parent::None),
            Parent::Dinner => ("dinner", Parent::None),
            Parent::Arrival => ("arrival", Parent::Dinner),
            Parent::Course(_) => ("course", Parent::Dinner),
            Parent::Payment => ("payment", Parent::Dinner),
        };
        if !name.is_empty() && !self.parents.contains_key(&parent) {
            let path = self.add(name, above) + "/";
            self.parents.insert(parent, path);
        }
        self.count += 1;
        format!("{}{task}#{}", self.parents.get(&parent).map_or("", String::as_str), self.count)
    }
}
