//! The simulated players, their companions' legs, and the villagers. None of them reads the pack.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::Game;

/// The seconds that a player takes to walk to the store and back, and that a companion does.
const PLAYER_FETCHES: f64 = 8.0;
const COMPANION_FETCHES: f64 = 4.0;
/// The share of goals that a player walks away from.
const QUITS: f64 = 0.15;

/// Each goal, how many times in ten it is chosen, and what it takes. A word after `take` is a tool.
const RECIPES: [(&str, u32, &str); 4] = [
    ("campfire", 3, "take axe, chop, stack, take flint, light, sit"),
    ("sword", 3, "take axe, chop, stack, take pick, mine, haul, take hammer, heat, strike"),
    ("kettle", 2, "take axe, chop, stack, take pick, mine, haul, take bucket, draw, pour, cast"),
    ("oven", 2, "take axe, chop, stack, take spade, dig, knead, take flint, light, bake"),
];

pub(super) fn first_tool(task: &str) -> Option<&'static str> {
    let tools = [("get_wood", "axe"), ("get_ore", "pick"), ("get_clay", "spade"), ("get_water", "bucket")];
    tools.into_iter().find(|(own, _)| *own == task).map(|(_, tool)| tool)
}

/// Something that the game reports.
#[derive(Clone, Debug)]
pub struct Happening {
    /// Who did it.
    pub actor: String,
    /// The verb.
    pub action: &'static str,
    /// One more field, and its value.
    pub field: Option<(&'static str, String)>,
}

pub(super) enum Outcome {
    Finished { seconds: f64 },
    Quit,
}

#[derive(Default)]
pub(super) struct Companion {
    /// Each tool that it has gone for, and when it is back with it.
    errands: Vec<(String, f64)>,
}

impl Companion {
    /// It has two hands. `wishes` has the most wanted first, and it puts down what is not among them.
    pub(super) fn fetch(&mut self, mut wishes: Vec<String>, now: f64) {
        wishes.truncate(2);
        if !wishes.is_empty() {
            let back = |tool: &str| self.errands.iter().find(|(own, _)| own == tool).map(|&(_, back)| back);
            self.errands =
                wishes.iter().map(|tool| (tool.clone(), back(tool).unwrap_or(now + COMPANION_FETCHES))).collect();
        }
    }

    /// When a player who needs `tool` now has it.
    fn ready_at(&mut self, tool: &str, now: f64) -> f64 {
        let errand = self.errands.extract_if(.., |(own, _)| own == tool).next();
        errand.map_or(now + PLAYER_FETCHES, |(_, back)| back.max(now))
    }
}

pub(super) struct Player {
    pub name: String,
    pub companion: Companion,
    game: Game,
    random: ChaCha8Rng,
    goal: &'static str,
    /// What is left to do, the next step last.
    steps: Vec<&'static str>,
    anvil: u32,
    will_quit: bool,
    has_tool: bool,
    /// When the goal was chosen, unless there is none.
    began: Option<f64>,
    last_step_at: f64,
    busy_until: f64,
}

impl Player {
    pub(super) fn new(number: u64, game: Game) -> Self {
        Self {
            name: format!("player#{number}"),
            companion: Companion::default(),
            game,
            random: ChaCha8Rng::seed_from_u64(game.seed << 8 | number),
            goal: "",
            steps: Vec::new(),
            anvil: 0,
            will_quit: false,
            has_tool: false,
            began: None,
            last_step_at: 0.0,
            busy_until: 0.0,
        }
    }

    /// Says whether it has taken a step, which the game may have failed to report.
    pub(super) fn act(&mut self, now: f64, happenings: &mut Vec<Happening>) -> bool {
        if self.began.is_none() && now < self.game.seconds.into() {
            self.choose_goal(now);
        }
        let Some(&step) = self.steps.last().filter(|_| now >= self.busy_until) else { return false };
        let (action, tool) = step.split_once(' ').map_or((step, None), |(action, tool)| (action, Some(tool)));
        if let Some(tool) = tool.filter(|_| !self.has_tool) {
            (self.busy_until, self.has_tool) = (self.companion.ready_at(tool, now), true);
            return false;
        }
        self.steps.pop();
        (self.has_tool, self.last_step_at) = (false, now);
        self.busy_until = now + self.random.random_range(3.0..7.0);
        if self.steps.is_empty() {
            // One who has quit wanders about for a good while.
            self.busy_until += if self.will_quit { 70.0 } else { 0.0 };
        }
        let anvil = ["heat", "strike"].contains(&action).then(|| format!("anvil#{}", self.anvil));
        let field = tool.map(str::to_owned).or(anvil).map(|object| ("object", object));
        if !self.random.random_bool(self.game.dropped) {
            happenings.push(Happening { actor: self.name.clone(), action, field });
        }
        true
    }

    fn choose_goal(&mut self, now: f64) {
        let mut choices = RECIPES.iter().flat_map(|recipe| std::iter::repeat_n(recipe, recipe.1 as usize));
        let (goal, _, steps) = choices.nth(self.random.random_range(0..10)).unwrap_or(&RECIPES[0]);
        (self.goal, self.steps, self.began) = (goal, steps.split(", ").collect(), Some(now));
        (self.anvil, self.will_quit) = (self.random.random_range(8..10), self.random.random_bool(QUITS));
        if self.will_quit {
            self.steps.truncate(self.random.random_range(1..self.steps.len()));
        }
        self.steps.reverse();
    }

    /// The goal that its latest step has finished.
    pub(super) fn just_finished(&self) -> Option<&'static str> {
        if self.steps.is_empty() && !self.will_quit { Some(self.goal) } else { None }
    }

    /// What came of its goal, once it is ready for another.
    pub(super) fn take_outcome(&mut self, now: f64) -> Option<Outcome> {
        let began = self.began.take_if(|_| self.steps.is_empty() && now >= self.busy_until)?;
        Some(if self.will_quit { Outcome::Quit } else { Outcome::Finished { seconds: self.last_step_at - began } })
    }
}

/// It patrols and trades, leaves some of that unfinished, and now and then does a step of a player's task.
pub(super) struct Villager {
    name: String,
    game: Game,
    random: ChaCha8Rng,
    /// The next last.
    steps: Vec<&'static str>,
    partner: u64,
    busy_until: f64,
}

impl Villager {
    pub(super) fn new(number: u64, game: Game) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(game.seed << 8 | (100 + number));
        let busy_until = random.random_range(0.0..8.0);
        Self { name: format!("villager#{number}"), game, random, steps: Vec::new(), partner: 0, busy_until }
    }

    pub(super) fn act(&mut self, now: f64) -> Option<Happening> {
        if now < self.busy_until || now > self.game.seconds.into() {
            return None;
        }
        if self.steps.is_empty() {
            let habits =
                ["depart look report", "depart look look look report", "greet pay", "greet", "depart", "chop", "sit"];
            self.steps = habits[self.random.random_range(0..habits.len())].split(' ').rev().collect();
            self.partner = self.random.random_range(0..super::VILLAGERS);
        }
        self.busy_until = now + self.random.random_range(1.0..7.0);
        let action = self.steps.pop().filter(|_| !self.random.random_bool(self.game.dropped))?;
        let field = ["greet", "pay"].contains(&action).then(|| ("target", format!("villager#{}", self.partner)));
        Some(Happening { actor: self.name.clone(), action, field })
    }
}
