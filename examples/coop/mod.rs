//! A small co-op game, in which each player has a companion who knows only the pack, and fetches their next tool.
//!
//! `Helper::wishes` is the part that a game would write. The rest simulates the players, and keeps the score.

mod actors;

use std::collections::BTreeMap;

use anyhow::Result;
use behaviorc::{Change, Event, Expected, Pack, Recognizer};

pub use self::actors::Happening;
use self::actors::{Outcome, Player, Villager};

/// The pack.
pub const RULES: &str = include_str!("village.bhv");
/// The goals that players have.
pub const GOALS: [&str; 4] = ["campfire", "sword", "kettle", "oven"];
/// How many frames there are in a second.
pub const FRAME_RATE: u32 = 30;
const PLAYERS: u64 = 4;
const VILLAGERS: u64 = 30;

/// How a companion decides what to fetch.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Helper {
    /// It fetches nothing.
    Idle,
    /// It acts on the single best reading.
    Reading,
    /// It fetches the tools that are likeliest to be needed next, over all the player's goals.
    Goals,
}

impl Helper {
    /// The tools that `player` may need next, the likeliest first.
    fn wishes(self, recognizer: &mut Recognizer, player: &str) -> Vec<String> {
        match self {
            Self::Idle => Vec::new(),
            Self::Goals => {
                let goals = recognizer.goals_for(player);
                let takes = goals.next_steps().filter(|step| step.action() == "take" && step.probability() > 0.05);
                takes.filter_map(|step| step.get("object").map(str::to_owned)).collect()
            }
            Self::Reading => {
                let reading = recognizer.so_far();
                let own = reading.tasks().filter(|task| task.argument(0) == Some(player) && !task.is_finished());
                // A reading only names a sub-task, so this companion has been told what each begins with.
                let tool = |step: Expected| match step.name() {
                    "take" => step.get("object").map(str::to_owned),
                    task => actors::first_tool(task).map(str::to_owned),
                };
                own.last().into_iter().flat_map(|task| task.expects()).filter_map(tool).collect()
            }
        }
    }
}

/// One game.
#[derive(Clone, Copy, Debug)]
pub struct Game {
    /// Fixes what everyone does.
    pub seed: u64,
    /// How long players go on choosing new goals.
    pub seconds: u32,
    /// The share of events that the game fails to report.
    pub dropped: f64,
    /// What the companions go by.
    pub helper: Helper,
}

/// How a game went.
#[derive(Clone, Debug, Default)]
pub struct Score {
    /// The goals that players finished.
    pub finished: usize,
    /// The seconds that those took them.
    pub seconds: f64,
    /// Those that were the player's likeliest goal, and more likely than not, as they finished.
    pub found: usize,
    /// Those that the final reading has.
    pub read: usize,
    /// The goals that players walked away from.
    pub quits: usize,
    /// Those for which the recognizer said just once that the player gave up.
    pub quits_told_once: usize,
    /// How often it said so of a goal that the player had not left.
    pub false_alarms: usize,
    /// How often a goal was reported as finished, beyond once for each that was.
    pub extra_rewards: usize,
    /// How often a task of a player's was started while they did nothing.
    pub ghosts: usize,
    /// What was reported in each frame.
    pub frames: Vec<Vec<Happening>>,
}

/// What the recognizer has said of one player, since they began their latest goal.
#[derive(Default)]
struct Said {
    gave_up: usize,
    finished: usize,
}

impl Game {
    /// Plays it to the end.
    pub fn play(self, pack: &Pack) -> Result<Score> {
        let (mut recognizer, mut score) = (pack.recognizer()?, Score::default());

        let mut players: Vec<Player> = (0..PLAYERS).map(|number| Player::new(number, self)).collect();
        for player in &players {
            recognizer.follow_goals_for(&player.name);
        }
        let mut villagers: Vec<Villager> = (0..VILLAGERS).map(|number| Villager::new(number, self)).collect();
        let mut said: BTreeMap<String, Said> =
            players.iter().map(|player| (player.name.clone(), Said::default())).collect();
        // After the last goal, there is time for every limit to run out.
        for frame in 0..(self.seconds + 300) * FRAME_RATE {
            let now = f64::from(frame) / f64::from(FRAME_RATE);
            let mut happenings: Vec<Happening> =
                villagers.iter_mut().filter_map(|villager| villager.act(now)).collect();
            let acted: Vec<bool> = players.iter_mut().map(|player| player.act(now, &mut happenings)).collect();
            for happening in &happenings {
                recognizer.observe(&happening.event(now));
            }
            recognizer.advance(now);
            score.listen(&mut recognizer, &happenings, &mut said);

            for (player, _) in players.iter_mut().zip(acted).filter(|(_, has_acted)| *has_acted) {
                player.companion.fetch(self.helper.wishes(&mut recognizer, &player.name), now);
                if let Some(goal) = player.just_finished() {
                    let goals = recognizer.goals_for(&player.name);
                    let likeliest = goals.iter().find(|goal| GOALS.contains(&goal.name()) && goal.probability() > 0.5);
                    score.found += usize::from(likeliest.is_some_and(|likeliest| likeliest.name() == goal));
                }
            }
            for player in &mut players {
                if let Some(outcome) = player.take_outcome(now) {
                    score.add(outcome, said.insert(player.name.clone(), Said::default()).unwrap_or_default());
                }
            }
            recognizer.forget();
            score.frames.push(happenings);
        }
        Ok(score)
    }
}

impl Score {
    fn listen(&mut self, recognizer: &mut Recognizer, happenings: &[Happening], said: &mut BTreeMap<String, Said>) {
        for update in recognizer.updates() {
            let player = update.arguments().next().flatten().unwrap_or_default();
            let Some(said) = said.get_mut(player) else { continue };
            let is_goal = GOALS.contains(&update.task());
            match update.change() {
                Change::GaveUp => said.gave_up += 1,
                Change::Finished if is_goal => said.finished += 1,
                Change::Closed if is_goal && update.is_final() => self.read += 1,
                Change::Started if happenings.iter().all(|happening| happening.actor != player) => self.ghosts += 1,
                _ => {}
            }
        }
    }

    fn add(&mut self, outcome: Outcome, said: Said) {
        match outcome {
            Outcome::Finished { seconds } => {
                (self.finished, self.seconds) = (self.finished + 1, self.seconds + seconds);
                self.false_alarms += said.gave_up;
                self.extra_rewards += said.finished.saturating_sub(1);
            }
            Outcome::Quit => {
                self.quits += 1;
                self.quits_told_once += usize::from(said.gave_up == 1);
                self.extra_rewards += said.finished;
            }
        }
    }

    /// The mean time that a finished goal took.
    pub fn seconds_a_goal(&self) -> f64 {
        self.seconds / self.finished as f64
    }
}

impl Happening {
    /// As the game reports it.
    pub fn event(&self, seconds: f64) -> Event {
        let event = Event::new(seconds, self.action).with("actor", &self.actor);
        self.field.iter().fold(event, |event, (field, value)| event.with(field, value))
    }
}

/// The pack, with the rule of the goal at `first` in [`GOALS`] before the others'. Ties in a reading go to that one.
pub fn pack(first: usize) -> Result<Pack> {
    let rule = RULES.split_inclusive(';').find(|rule| rule.trim_start().starts_with(GOALS[first])).unwrap_or_default();
    Ok(Pack::from_text(&format!("{rule}\n{}", RULES.replacen(rule, "", 1)))?)
}

#[cfg(test)]
mod tests {
    use super::*;

    const GAME: Game = Game { seed: 1, seconds: 900, dropped: 0.0, helper: Helper::Goals };

    #[test]
    fn each_quit_is_told_once_and_each_goal_pays_once() {
        let score = GAME.play(&pack(0).unwrap()).unwrap();
        assert!(score.quits >= 3 && score.finished >= 20, "{} and {}", score.quits, score.finished);
        assert_eq!((score.quits_told_once, score.found, score.read), (score.quits, score.finished, score.finished));
        assert_eq!((score.false_alarms, score.extra_rewards, score.ghosts), (0, 0, 0));
    }

    #[test]
    fn goals_are_found_though_events_are_lost() {
        let score = Game { dropped: 0.05, ..GAME }.play(&pack(0).unwrap()).unwrap();
        assert!(score.found * 100 >= score.finished * 95, "{} of {}", score.found, score.finished);
    }

    #[test]
    fn a_companion_does_better_by_goals_than_by_the_reading() {
        let seconds = |helper| Game { helper, ..GAME }.play(&pack(0).unwrap()).unwrap().seconds_a_goal();
        let [idle, reading, goals] = [Helper::Idle, Helper::Reading, Helper::Goals].map(seconds);
        assert!(goals < reading && reading < idle, "{goals}, {reading} and {idle}");
    }
}
