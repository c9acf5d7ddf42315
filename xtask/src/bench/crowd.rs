//! One session in which many players play a workload at once.

use std::collections::HashMap;
use std::io::Write;

use anyhow::Result;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::workloads::{Round, Step, Workload};

/// The sizes of crowd that the tables have.
pub(super) const PLAYERS: [usize; 3] = [1, 100, 10_000];

/// How many events a crowd of any size has, or a few more. It is enough for 10,000 players to have a round each.
pub(super) const EVENTS: usize = 150_000;

/// The events of a session, in order, each with its time in seconds.
pub(super) struct Crowd {
    pub events: Vec<(f64, Step)>,
}

impl Crowd {
    /// All start within 20 seconds. A player rests for over a minute after a round, so no time limit spans two.
    pub(super) fn play(workload: &Workload, players: usize, events: usize, seed: u64) -> Self {
        let (mut random, mut numbered) = (ChaCha8Rng::seed_from_u64(seed), 0);
        let mut milliseconds: Vec<u64> = (0..players).map(|_| random.random_range(0..20_000)).collect();
        let mut timed = Vec::new();
        for player in (0..players).cycle() {
            if timed.len() >= events {
                break;
            }
            let mut round =
                Round { player: format!("p{player}"), random: &mut random, numbered: &mut numbered, steps: Vec::new() };
            (workload.play)(&mut round);
            let clock = &mut milliseconds[player];
            for step in round.steps {
                *clock += random.random_range(500..3_000);
                timed.push((*clock, step));
            }
            *clock += random.random_range(61_000..80_000);
        }
        timed.sort_by_key(|&(clock, _)| clock);
        Self { events: timed.into_iter().map(|(clock, step)| (clock as f64 / 1e3, step)).collect() }
    }

    pub(super) fn write_csv(&self, mut file: impl Write) -> Result<()> {
        writeln!(file, "session,time,actor,action,object,target")?;
        for (seconds, Step { actor, verb, object, target, .. }) in &self.events {
            writeln!(file, "crowd,{seconds},{actor},{verb},{object},{target}")?;
        }
        Ok(file.flush()?)
    }

    pub(super) fn write_json_lines(&self, mut file: impl Write) -> Result<()> {
        for (seconds, step) in &self.events {
            write!(file, r#"{{"session":"crowd","time":{seconds},"action":"{}""#, step.verb)?;
            for (field, value) in fields(step) {
                write!(file, r#","{field}":"{value}""#)?;
            }
            writeln!(file, "}}")?;
        }
        Ok(file.flush()?)
    }

    /// The events, as a game would give them, each with its time in seconds.
    pub(super) fn live_events(&self) -> Vec<(f64, behaviorc::Event)> {
        let mut events = Vec::new();
        for (seconds, step) in &self.events {
            let bare = behaviorc::Event::new(*seconds, step.verb);
            events.push((*seconds, fields(step).fold(bare, |event, (field, value)| event.with(field, value))));
        }
        events
    }

    /// How many events have a path in `found` that is not their true one. Instances may be numbered in any way.
    pub(super) fn misread(&self, found: &[String]) -> usize {
        let truth = renumbered(self.events.iter().map(|(_, step)| step.path.as_str()));
        let found = renumbered(found.iter().map(String::as_str));
        truth.len() - truth.iter().zip(&found).filter(|(truth, found)| truth == found).count()
    }
}

/// The fields that have a value.
fn fields(step: &Step) -> impl Iterator<Item = (&str, &str)> {
    let all = [("actor", step.actor.as_str()), ("object", &step.object), ("target", &step.target)];
    all.into_iter().filter(|(_, value)| !value.is_empty())
}

/// Each path as a list of instances, with an instance given by its task and the position of its first event.
fn renumbered<'a>(paths: impl Iterator<Item = &'a str>) -> Vec<Vec<(&'a str, usize)>> {
    let mut firsts = HashMap::new();
    let mut renumbered = Vec::new();
    for (position, path) in paths.enumerate() {
        let mut instances = Vec::new();
        for instance in path.split_terminator('/') {
            let task = instance.split_once('#').map_or(instance, |(task, _)| task);
            instances.push((task, *firsts.entry(instance).or_insert(position)));
        }
        renumbered.push(instances);
    }
    renumbered
}

#[cfg(test)]
mod tests {
    use super::super::workloads::WORKLOADS;
    use super::*;

    fn paths(crowd: &Crowd, rules: &str) -> Vec<String> {
        let mut recognizer = behaviorc::Pack::from_text(rules).unwrap().recognizer().unwrap();
        for (_, event) in crowd.live_events() {
            recognizer.observe(&event);
        }
        let mut paths = vec![String::new(); crowd.events.len()];
        for task in recognizer.finish().tasks() {
            let parent = task.parent().map_or(String::new(), |parent| format!("{}#{}/", parent.name(), parent.id()));
            for &event in task.events() {
                paths[event] = format!("{parent}{}#{}", task.name(), task.id());
            }
        }
        paths
    }

    /// It checks the workloads, not the search, so it keeps to sessions that are short enough to be read exactly.
    #[test]
    fn what_is_played_is_the_reading_that_the_rules_give() {
        for workload in &WORKLOADS {
            let crowds = (0..).map(|seed| Crowd::play(workload, 1, 8, seed));
            for crowd in crowds.filter(|crowd| crowd.events.len() <= 24).take(20) {
                assert_eq!(crowd.misread(&paths(&crowd, workload.rules)), 0, "{}", workload.name);
            }
        }
    }

    #[test]
    fn a_wrong_task_or_instance_or_a_missing_row_is_a_misreading() {
        let carry = WORKLOADS.iter().find(|workload| workload.name == "carry").unwrap();
        let crowd = Crowd::play(carry, 1, 4, 0);
        let misread = |paths: &str| crowd.misread(&paths.split(' ').map(str::to_owned).collect::<Vec<_>>());
        assert_eq!(misread("carry#9 carry#9 carry#3 carry#3"), 0);
        assert_eq!(misread("carry#9 carry#9 haul#3 haul#3"), 2);
        assert_eq!(misread("carry#9 carry#9 carry#9 carry#9"), 2);
        assert_eq!(misread("carry#9 carry#9 carry#3"), 1);
    }
}
